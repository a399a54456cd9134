"""Measures an order's ratio where it is largest, and says whether that is still growing."""

import math
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import Any, NamedTuple

from margincheck.checks import kinds
from margincheck.checks.formula.building import joined
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Node, Order, Variable, number
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Verdict
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.proving.plain import written
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

THRESHOLD = 16  # from which a number counts as large in a measurement
_OF_A_PREMISE = 4  # the constant that an order in a premise gets there
_A_RUNG, _MOST_RUNGS = 3, 8  # a constant that fails gives way to this multiple of its ratio
_BY_SIZE, _BY_NUMBERS = 1.1, 1.25  # by which the largest ratio must exceed that of ordinary cases
_ORDINARY_DIGITS = 4


class Measured(NamedTuple):
    ratio: float
    case: Case


def explicit(
    claim: Claim, constant: Any, of_premises: int = _OF_A_PREMISE, threshold: int = THRESHOLD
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


def _with_constant(formula: Node, constant: Any) -> Node:
    if not isinstance(formula, Order):
        return formula
    values = ({"a": a, "b": b, "c": number(constant)} for a, b in _bounds(formula))
    return joined("and", [written("abs(a) <= c*b", **each) for each in values])


class Ratios:
    """`without_bound` is a case whose bound is 0 though the other side is not, or is negative."""

    def __init__(self, claim: Claim, seed: int, search: type[Investigation]) -> None:
        self._claim, self._seed, self._search = claim, seed, search
        self.measured: list[Measured] = []
        self.without_bound: Case | None = None
        self.is_negative, self.rungs = False, 0
        self.last: Investigation | None = None

    @property
    def largest(self) -> Measured | None:
        return max(self.measured, key=lambda each: round(each.ratio, 9), default=None)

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
            self.last = self._search(claim, budget, self._seed + self.rungs)
            if self.largest:
                self.last.replay([self.largest.case])
            is_refuted = self.last.refute()
            for case in (*self.last.tally.holding, *self.last.tally.failures):
                with suppress(Undefined, Undecided):
                    self._note(case, self.last.tally)
            if not is_refuted:
                return
            self.rungs += 1

    def growth(self) -> str:
        """How the largest ratio is still growing, if it is."""
        if (largest := self.largest) is None:
            return ""
        over = self._claim.over

        def size(each: Measured) -> int:
            return max([0, *(over.sizes(each.case) | over.counts(each.case)).values()])

        # Past the optimiser's own sizes only a few cases are tried, and they may show nothing.
        hunted = self.last.hunter.schedule.limit if self.last and self.last.hunter else 0
        top = max(size(largest), min(hunted, max(map(size, self.measured))))
        sizes = [each for each in (top // 16, top // 4, top) if each]
        ratios = [max((x.ratio for x in self.measured if size(x) <= n), default=0) for n in sizes]
        if top >= 8 and ratios[-1] > _BY_SIZE * ratios[-2] > 0:
            return ", ".join(
                f"{r:.4g} up to size {n}" for r, n in zip(ratios, sizes, strict=True) if r
            )
        ordinary = max((x.ratio for x in self.measured if self._is_ordinary(x.case)), default=0)
        if largest.ratio > _BY_NUMBERS * ordinary > 0:
            return f"{ordinary:.4g} with numbers from 10⁻⁴ to 10⁴, and {largest.ratio:.4g} beyond"
        is_unchecked = self.is_unbounded or (self.last and self.last.tally.failures)
        return f"each constant failed in turn, up to {largest.ratio:.4g}" * bool(is_unchecked)

    def _is_ordinary(self, case: Case) -> bool:
        numbers = (abs(x) for name, x in case.items() if name not in self._claim.over.arrays)
        return all(
            not x or Fraction(1, 10**_ORDINARY_DIGITS) <= x <= 10**_ORDINARY_DIGITS for x in numbers
        )

    def _note(self, case: Case, tally: Tally) -> None:
        estimates = tally.estimates(case) if isinstance(tally, PilotTally) else None
        evaluation, order = (
            Evaluation({**case, **self._claim.constants}, estimates),
            self._claim.conclusion,
        )
        for pair in _bounds(order):  # type: ignore[arg-type]
            a, b = (Bracket.of(evaluation.value(each)).upper for each in pair)
            if b < 0 or (b == 0 and a != 0) or (isinstance(a, float) and not isinstance(b, float)):
                if estimates is None:
                    simpler = min(self.without_bound or case, case, key=tally.complexity)
                    self.without_bound, self.is_negative = simpler, self.is_negative or b < 0
            elif b != 0 and not isinstance(b, float):
                ratio = algebraic.accurate_ball(abs(a) / b)
                self.measured.append(Measured(min(float(ratio), 1e300), case))


def round_up(value: float) -> Fraction:
    """The least number of two digits that is not clearly below the value."""
    unit = Fraction(10) ** (math.floor(math.log10(value or 1)) - 1)
    return max(math.ceil(Fraction(value) / unit * Fraction(999_999, 10**6)), 1) * unit
