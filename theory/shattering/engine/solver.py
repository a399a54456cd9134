"""One set's margin: floats first, then higher precision, then rationals, each only if needed."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.errors import LimitExceeded, Undecided
from margincheck.theory.shattering.engine import inversion, precise, ties
from margincheck.theory.shattering.engine.gram import MAX_EXACT_POINTS, Gram
from margincheck.theory.shattering.engine.inversion import Form
from margincheck.theory.shattering.engine.search import MAX_SEARCHED, Effort, Search

_ACCURATE = 1e-9
# Input with so few numbers also gets its margin as a fraction, which costs next to nothing.
_FEW_DECIMALS = 20_000
_FEW_FLOATS = 100
DEPENDENT = "the points are linearly dependent"
_INDEFINITE = "the kernel matrix is singular or indefinite to within rounding"


class Solver:
    """After `solve`, or an interruption of it, `bracket()` holds the square of the margin."""

    def __init__(self, gram: Gram, gamma2: Exact | None, effort: Effort) -> None:
        self.gram, self.gamma2, self._effort = gram, gamma2, effort
        self.form: Form | None = None
        self.search: Search | None = None
        self.precision = 0  # the bits that G⁻¹ needed, if floats were not enough
        self.obstacle = ""
        # Set together, where the points are dependent or nearly so: v, and ‖Σ vi·xi‖²/‖v‖₁².
        self.dependence: tuple[Vector, Fraction] | None = None
        self._exact: tuple[Floats, Fraction] | None = None

    def solve(self) -> None:
        try:
            self._invert()
            if self.form:
                self._maximise(self.form)
        except (LimitExceeded, Undecided) as error:
            self.obstacle = str(error)

    @property
    def labelling(self) -> Floats:
        if self._exact:
            return self._exact[0]
        if self.search:
            return self.search.best
        coefficients = self.dependence[0] if self.dependence else [1] * len(self.gram)
        signs = np.array([-1.0 if x < 0 else 1.0 for x in coefficients])
        return signs * signs[0]

    @property
    def exact_margin2(self) -> Fraction | None:
        if self._exact:
            return 1 / self._exact[1]
        return Fraction(0) if self.bracket()[2] == 0 else None

    @property
    def is_hardest(self) -> bool:
        if self.search:
            rivals = self.search.rivals
            return self._exact is not None or (rivals is not None and len(rivals) == 1)
        return self.dependence is not None and self.dependence[1] == 0

    def bracket(self) -> tuple[Fraction, Fraction, Fraction]:
        """Of the margin's square: a lower bound, the labelling's own, and an upper bound."""
        if self._exact:
            return (1 / self._exact[1],) * 3
        if len(self.gram) > self.gram.dimension:
            return (Fraction(0),) * 3
        floats = self.gram.floats[0]
        first = abs(floats[0]) if self.gram.is_kernel else floats @ floats
        upper = Fraction(first * (1 + 1e-6) + 1e-300) * self.gram.scale
        if self.search:
            upper = 1 / max(self.search.lower, 1 / upper)
            return 1 / self.search.upper, min(1 / self.search.estimate, upper), upper
        upper = min(upper, self.dependence[1]) if self.dependence else upper
        return Fraction(0), upper, upper

    @property
    def shattered(self) -> bool | None:
        if self.gamma2 is None:
            return None
        lower, _, upper = self.bracket()
        return True if lower >= self.gamma2 else False if upper < self.gamma2 else None

    @property
    def is_settled(self) -> bool:
        return self.is_hardest if self.gamma2 is None else self.shattered is not None

    def reason(self) -> str:
        """What settled it, or what was in the way."""
        if not self.is_settled:
            if self.obstacle:
                return self.obstacle
            if len(self.gram) > MAX_SEARCHED and not self._effort.expired():
                return f"past {MAX_SEARCHED} points the search ends only if the SDP is nearly tight"
            return "the time ran out"
        if not self.search:
            is_exact = self.exact_margin2 == 0
            return DEPENDENT if is_exact else self.obstacle or "the points are nearly dependent"
        if self.gamma2 is not None and not self.shattered:
            return "the trace" if self.search.mean * self.gamma2 > 1 else "a hard labelling"
        if self.search.crowded and self._exact:
            return "a search in whole numbers"
        return self.search.bounded_by

    def _invert(self) -> None:
        gram = self.gram
        self._effort.between_steps()
        form = self.form = inversion.float_inverse(gram)
        # The error bound of well-conditioned points grows with their number too.
        accurate = max(_ACCURATE, 16 * len(gram) * gram.floats.size * UNIT)
        if form and form.error <= accurate * np.trace(form.matrix):
            return
        suspects = list(range(min(len(gram), gram.dimension + 1)))
        if not form:
            vector, norm2 = inversion.near_dependence(gram)
            self.dependence = tuple(map(Fraction, vector)), Fraction(norm2) * gram.scale
            if len(suspects) > MAX_EXACT_POINTS:
                if inversion.has_exact_signs(gram, vector, norm2):
                    self.dependence = self.dependence[0], Fraction(0)
                    return
                suspects = np.flatnonzero(np.abs(vector) > 1e-9).tolist()
        with suppress(*([LimitExceeded, Undecided] if form else [])):
            self._effort.require_time()
            if len(suspects) <= MAX_EXACT_POINTS and self._is_dependent(suspects):
                return
            if len(gram) > MAX_EXACT_POINTS:
                raise LimitExceeded(
                    "the points are too nearly dependent for floats, and higher precision is"
                    f" limited to {MAX_EXACT_POINTS} points"
                )
            self.form, self.precision = precise.inverse(gram.exact, self._effort)

    def _is_dependent(self, suspects: list[int]) -> bool:
        part = self.gram if len(suspects) == len(self.gram) else self.gram.subset(suspects)
        if not (found := precise.dependence(part.exact, self._effort)):
            return False
        by_point = dict(zip(suspects, found, strict=True))
        vector, norm2 = tuple(by_point.get(i, Fraction(0)) for i in range(len(self.gram))), 0.0
        if part.is_kernel and any((rational.to_flint([found]) * part.exact).entries()):
            # No points have these inner products, so rounding hides whether theirs are dependent.
            self.obstacle, norm2 = _INDEFINITE, self.gram.rounding * np.abs(self.gram.floats).max()
        self.dependence = vector, Fraction(norm2) * self.gram.scale
        return True

    def _maximise(self, form: Form) -> None:
        search = self.search = Search(form, self._effort)
        level = None if self.gamma2 is None else 1 / algebraic.approximation(self.gamma2, 256)
        search.run(level, level)
        if search.rivals is not None and not self.is_settled:
            self._settle_rivals(search.rivals)
        elif search.crowded and not self.is_settled:
            self._exact = ties.hardest_exactly(self.gram, self._effort)
        elif search.rivals is not None:
            is_small = self.gram.floats.size <= (_FEW_FLOATS if self.gram.binary else _FEW_DECIMALS)
            with suppress(LimitExceeded, Undecided):
                if is_small and precise.is_cheap_to_solve(self.gram.exact):
                    self._settle_rivals(search.rivals)

    def _settle_rivals(self, rivals: Floats) -> None:
        self._effort.require_time()
        solutions = zip(rivals.astype(int).tolist(), self.gram.solved(rivals), strict=True)
        values = [rational.dot(signs, solution) for signs, solution in solutions]
        self._exact = rivals[values.index(max(values))], max(values)
