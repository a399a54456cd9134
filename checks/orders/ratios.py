"""Measures an order's ratio where it is largest, and says whether that is still growing."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from margincheck.checks import kinds
from margincheck.checks.formula.building import joined
from margincheck.checks.formula.evaluation import Evaluation, constant
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Node,
    Order,
    Variable,
    distinct_parts,
    number,
    rewritten,
    shape_of,
)
from margincheck.checks.kinds.distribution import parts_of
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Coverage
from margincheck.checks.model.result import Comparison, Side, Verdict, Witness
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.orders.growth import (
    Point,
    beyond_a_constant,
    beyond_logarithms,
    is_largest_at,
    is_steep,
    past_a_peak,
    sizes_to_fit,
)
from margincheck.checks.orders.logarithms import without_logarithms
from margincheck.checks.orders.pushing import Pushing
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

THRESHOLD = 16  # from which a number counts as large in a measurement
_OF_A_PREMISE = 4  # the constant that an order in a premise gets there
_A_RUNG = 3  # when a case refutes a constant, the next constant is this multiple of its ratio
_MOST_RUNGS = 8  # once so many constants have failed, the ratio counts as unbounded
_BY_NUMBERS = 1.25  # a ratio is growing if huge or tiny numbers raise it by this factor
_ORDINARY_DIGITS = 4
# A size is far past a statement's own numbers from this multiple of the largest one's square.
_FAR_SIZE = 8
_LARGEST = 1e300  # a larger ratio is noted as this


class Measured(NamedTuple):
    """A tilde's `ratio` is over the square of its logarithm.

    Its `bare` ratio is not, and is without the logarithms that the statement writes out.
    """

    ratio: float
    case: Case
    bare: float


def explicit(
    claim: Claim,
    constant: Fraction | int,
    of_premises: int = _OF_A_PREMISE,
    threshold: int = THRESHOLD,
) -> Claim:
    """The claim with numbers for its constants, and for the points from which things are large."""
    domain, limits = copy(claim.over), []
    domain.variables = dict(domain.variables)
    for name, kind in claim.over.variables.items():
        if isinstance(kind, kinds.Large | kinds.Small):
            is_large = isinstance(kind, kinds.Large)
            domain.variables[name] = kinds.Integer(1, None) if is_large else kinds.Real()
            limits.append(
                written("x >= n" if is_large else "x <= 1/n", x=Variable(name), n=threshold)
            )
    premises = [*limits, *(_with_constant(each, of_premises) for each in claim.premises)]
    changes = {"steps": (), "using": (), "expected": Verdict.HELD, "over": domain}
    return variant(
        claim, premises=premises, conclusion=_with_constant(claim.conclusion, constant), **changes
    )


def _bounds(order: Order) -> Iterator[tuple[Node, Node]]:
    for small, large in order.bounds:
        yield small, written("b*g^2", b=large, g=order.logarithm) if order.is_tilde else large  # type: ignore[arg-type]


def _with_constant(formula: Node, constant: Fraction | int) -> Node:
    """Puts the constant in each order. A deduction has them inside an `implies`."""

    def as_inequalities(part: Node) -> Node:
        if not isinstance(part, Order):
            return part
        values = ({"a": a, "b": b, "c": number(constant)} for a, b in _bounds(part))
        return joined("and", [written("abs(a) <= c*b", **each) for each in values])

    return rewritten(formula, as_inequalities)


def _searched(claim: Claim, budget: Budget, seed: int, first: Sequence[Case]) -> Investigation:
    search = Investigation(claim, budget, seed)
    search.replay(first)
    search.refute()
    return search


# Tries some cases first, searches a claim within a budget and from a seed, and returns that search.
Search: TypeAlias = Callable[[Claim, Budget, int, Sequence[Case]], Investigation]


class Ratios:
    """`without_bound` is a case whose bound is 0 though the other side is not, or is negative."""

    def __init__(self, claim: Claim, seed: int, search: Search = _searched) -> None:
        self._claim, self._seed, self._search = claim, seed, search
        self.measured: list[Measured] = []
        self.without_bound: Case | None = None
        self.is_negative, self.rungs = False, 0
        self.last: Investigation | None = None
        self._longest_to_fail = 0  # the most cases that it took to refute a constant
        self._longest_to_stand = 0  # and the most that the last constant has withstood
        self._is_cut_short = False  # by the clock
        self._growing_from = 1  # a larger size, if growth only shows past a peak among small ones
        self._noted: set[tuple[object, ...]] = set()
        assert isinstance(claim.conclusion, Order)
        self._order, self._bare = claim.conclusion, claim.conclusion.bounds
        if self._order.is_tilde:
            self._bare = [(without_logarithms(a), without_logarithms(b)) for a, b in self._bare]

    @property
    def largest(self) -> Measured | None:
        return max(self.measured, key=lambda each: round(each.ratio, 9), default=None)

    @property
    def barest(self) -> Measured:
        """Where the bare ratio is largest. Under a tilde it is the case that shows any growth."""
        return max(self._from_size(self._growing_from), key=lambda each: each.bare)

    def shown(self, *, is_bare: bool = False) -> Witness:
        """The case of the largest ratio, or of the largest bare one, with that ratio."""
        best = self.barest if is_bare else self.largest
        assert best is not None
        side = Side("the ratio", f"{best.bare if is_bare else best.ratio:.6g}...")
        relation = Comparison(text(self._order, self._claim.constants), True, (side,))
        return Witness(self._claim.over.as_json(best.case), 0.0, (relation,))

    @property
    def coverage(self) -> Coverage:
        """How much the last constant was searched."""
        if self.last is None:
            return Coverage()
        tally = self.last.tally
        return Coverage(
            tally.cases, tally.nontrivial, searched=self.last.searched, sizes=tally.sizes
        )

    @property
    def constant(self) -> Fraction:
        """A round number that is safely above every ratio so far."""
        return round_up(_A_RUNG * self.largest.ratio) if self.largest else Fraction(1)

    @property
    def is_unbounded(self) -> bool:
        return self.rungs >= _MOST_RUNGS

    def measure(self, budget: Budget) -> None:
        """Raises the constant for as long as the hunter refutes it."""
        while not (budget.expired or self.without_bound) and not self.is_unbounded:
            claim = explicit(self._claim, self.constant)
            first = [self.largest.case] if self.largest else []
            self.last = self._search(claim, budget, self._seed + self.rungs, first)
            is_refuted = bool(self.last.tally.failures)
            if not is_refuted and (hunter := self.last.hunter):
                for size in sizes_to_fit(hunter.schedule.limit, is_tilde=self._order.is_tilde):
                    hunter.check_best_at(size)
                is_refuted = bool(self.last.tally.failures)
            self._note_all(self.last.tally)
            if not is_refuted and self.largest and not self._is_ordinary(self.largest.case):
                # The hunter may have found its best case only with extreme numbers, by chance.
                self.last.tally.check(self._made_ordinary(self.largest.case), if_decidable=True)
                self._note_all(self.last.tally)
            if not is_refuted:
                self._longest_to_stand = max(self._longest_to_stand, self.last.searched)
                self._is_cut_short = budget.expired
                return
            self.rungs, self._longest_to_stand = self.rungs + 1, 0
            self._longest_to_fail = max(self._longest_to_fail, self.last.searched)

    @property
    def is_at_limit(self) -> bool:
        """Whether the ratio was largest at the greatest size that was searched."""
        if self.last is None or self.largest is None:
            return False
        if self.last.hunter and self.last.hunter.schedule.is_complete:
            return False
        points = [Point(self._size(each), each.ratio) for each in self.measured]
        ties = [x for x in self.measured if x.ratio >= self.largest.ratio * (1 - 1e-9)]
        has_most_atoms = all(self.last.has_the_most_atoms(each.case) for each in ties)
        return has_most_atoms or is_largest_at(points, self._reach)

    def growth(self, budget: Budget) -> str:
        """How the largest ratio is still growing, if it is."""
        if not self.measured:
            return ""
        return self._by_size() or self._by_numbers(budget) or self._by_effort()

    @property
    def is_steep_so_far(self) -> bool:
        return bool(self.measured) and is_steep(self._points, self._reach)

    def steep_growth(self, budget: Budget) -> str:
        """How the ratio grows like a power, far past the statement's own numbers, if it does.

        Only this much outweighs a proof, since a ratio that has a bound may rise for long.
        """
        if not self.measured:
            return ""
        room = _largest_number_in(self._claim) ** 2
        is_far = self._reach >= _FAR_SIZE * room and self.is_steep_so_far
        if is_far and (growth := beyond_logarithms(self._points, self._reach)):
            return growth
        pushing = Pushing(explicit(self._claim, 1), self._bare, self._order.logarithm, room)
        return pushing.growth(self.barest.case, budget)

    @property
    def _points(self) -> list[Point]:
        return [Point(self._size(each), each.bare) for each in self.measured]

    def _by_size(self) -> str:
        judge = beyond_logarithms if self._order.is_tilde else beyond_a_constant
        found = judge(self._points, self._reach)
        # A law's atoms have a limit of their own, which the other sizes may go far past.
        for count in (parts_of(law).count for law in self._claim.over.laws):
            points = [Point(x.case[count], x.bare) for x in self.measured if count in x.case]
            found = found or judge(points, max((each.size for each in points), default=0))
        least = past_a_peak(self._reach, is_tilde=self._order.is_tilde)
        later = [each for each in self._points if each.size >= least]
        if not found and (found := judge(later, self._reach)):
            self._growing_from = least
            return f"from size {least} on, {found}"
        return found

    def _from_size(self, least: int) -> list[Measured]:
        return [each for each in self.measured if self._size(each) >= least]

    def _size(self, measured: Measured) -> int:
        over = self._claim.over
        return max([1, *(over.sizes(measured.case) | over.counts(measured.case)).values()])

    @property
    def _reach(self) -> int:
        """The largest size that was measured, of those that the optimiser searches in full."""
        largest = max(map(self._size, self.measured))
        hunter = self.last.hunter if self.last and self._claim.over.axes else None
        return min(hunter.schedule.limit, largest) if hunter else largest

    def _by_numbers(self, budget: Budget) -> str:
        largest = max(self.measured, key=lambda each: each.ratio)
        barest = self.barest
        usual = [each for each in self.measured if self._is_ordinary(each.case)]
        ratio = max((each.ratio for each in usual), default=0)
        bare = max((each.bare for each in usual), default=0)
        if largest.ratio > _BY_NUMBERS * ratio > 0 and barest.bare > _BY_NUMBERS * bare:
            return f"{ratio:.4g} with numbers from 10⁻⁴ to 10⁴, and {largest.ratio:.4g} beyond"
        if is_sampled(self._claim):
            return ""
        pushing = Pushing(explicit(self._claim, 1), self._bare, self._order.logarithm)
        return pushing.growth(barest.case, budget)

    def _by_effort(self) -> str:
        """The last constant must outlast a longer search than any that refuted an earlier one."""
        assert self.last is not None
        ratio = max(each.ratio for each in self.measured)
        is_cut_short = self._is_cut_short and self._longest_to_stand < self._longest_to_fail
        if self.is_unbounded or self.last.tally.failures or is_cut_short:
            return f"each constant failed in turn, up to {ratio:.4g}"
        return f"it passed {_LARGEST:.0e}" if ratio >= _LARGEST else ""

    def _is_ordinary(self, case: Case) -> bool:
        return self._made_ordinary(case) == case

    def _made_ordinary(self, case: Case) -> Case:
        """The case with each number that is huge or tiny brought back to an ordinary size."""
        others, most = (
            {*self._claim.over.arrays, *self._claim.over.size_names},
            10**_ORDINARY_DIGITS,
        )
        found = dict(case)
        for name, x in case.items():
            if name in others or x == 0:
                continue
            sign = 1 if x > 0 else -1
            if abs(x) > most:
                found[name] = sign * most if isinstance(x, int) else Fraction(sign * most)
            elif abs(x) < Fraction(1, most):
                found[name] = Fraction(sign, most)
        return found

    def _note_all(self, tally: Tally) -> None:
        for case in (*tally.holding, *tally.failures):
            with suppress(Undefined, Undecided):
                self._note(case, tally)

    def _note(self, case: Case, tally: Tally) -> None:
        estimates = tally.estimates(case) if isinstance(tally, PilotTally) else None
        if estimates is None and tuple(case.values()) in self._noted:
            return
        self._noted.add(tuple(case.values()))
        evaluation = Evaluation({**case, **self._claim.constants}, estimates)
        for pair, bare_pair in zip(_bounds(self._order), self._bare, strict=True):
            a, b = (Bracket.of(evaluation.value(each)).upper for each in pair)
            if b < 0 or (b == 0 and a != 0) or (isinstance(a, float) and not isinstance(b, float)):
                if estimates is None:
                    simpler = min(self.without_bound or case, case, key=tally.complexity)
                    self.without_bound, self.is_negative = simpler, self.is_negative or b < 0
            elif b != 0 and not isinstance(b, float):
                bare = ratio = _quotient(a, b)
                with suppress(Undefined, Undecided):
                    a, b = (Bracket.of(evaluation.value(each)).upper for each in bare_pair)
                    bare = _quotient(a, b) if b > 0 else ratio
                self.measured.append(Measured(ratio, case, bare))


def _largest_number_in(claim: Claim) -> float:
    """The largest numerator or denominator of a rational that it writes, and at least 2."""
    parts = distinct_parts(*claim.formulas)
    values = (constant(each) for each in parts if not (each.is_condition or shape_of(each)))
    rationals = [x for x in (*values, *claim.constants.values()) if isinstance(x, Fraction)]
    largest = max([2, *(max(abs(x.numerator), x.denominator) for x in rationals)])
    return float(min(largest, 10**100))


def _quotient(a: Exact, b: Exact) -> float:
    return min(float(algebraic.accurate_ball(abs(a) / b)), _LARGEST)


def round_up(value: float) -> Fraction:
    """The least number of two digits that is not clearly below the value."""
    unit = Fraction(10) ** (math.floor(math.log10(value or 1)) - 1)
    return max(math.ceil(Fraction(value) / unit * Fraction(999_999, 10**6)), 1) * unit
