"""Finds values for a claim's constants that no short search refutes, and that have little to spare.

Each constant mostly eases the claim in one direction. All then move along one ray, by one scale.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from margincheck.checks import kinds
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, Variable, parts_of_type
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.language import existence
from margincheck.checks.language.existence import Values
from margincheck.checks.language.outcomes import Status
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.joint_space import Sketch
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.rational import simplest_between
from margincheck.theory.errors import InvalidInput

# The scale is this ratio to the power of a step, from -FARTHEST to FARTHEST: 1/4096 to 4096.
RATIO, FARTHEST = 2 ** (1 / 12), 144
_PROBE = Budget(cases=0, searched=500, seeks_the_worst=True)
_REMEMBERED, _PUSHED, _MOST_GUESSES = 6, 3, 10
# A value with more digits is likely to serve only because no search reaches past it.
_LONGEST_GUESS = 10**6
_PLAIN = [
    *map(Fraction, ["1", "2", "1/2", "3", "1/3", "2/3", "3/2", "3/4", "4", "1/4"]),
    *map(Fraction, ["9/10", "10", "1/10", "99/100", "100"]),
]


class Reach(NamedTuple):
    """Limits on a search: its sizes, and how far from 1 its numbers and its arrays' norms lie."""

    size: float = math.inf
    spread: float = math.inf

    def premises(self, claim: Claim) -> Iterator[Node]:
        domain = claim.over
        for name in domain.size_names if self.size < math.inf else ():
            yield written("n <= most", n=Variable(name), most=int(self.size))
        for each in parts_of_type(Variable, *claim.formulas) if self.spread < math.inf else ():
            kind = domain.variables.get(each.name)
            if kind and each.name not in domain.size_names and not isinstance(kind, FunctionTable):
                limits = "norm(x) <= most and (norm(x) >= 1/most or norm(x) == 0)"
                yield written(limits, x=each, most=int(self.spread))


class Failure(NamedTuple):
    values: Values
    witness: Witness


class Serving:
    """`failures` has, for each of the values that were refuted, a case on which they fail."""

    def __init__(self, claim: Claim, budget: Budget, seed: int) -> None:
        self._claim, self._seed = claim, seed
        self._budget = replace(_PROBE, deadline=budget.deadline, max_size=budget.max_size)
        self._cases: list[Case] = []
        self._starts: dict[Reach, list[Sketch]] = {}
        self._directions: tuple[int, ...] = ()
        self.failures: list[Failure] = []
        self.had_cases = False  # whether any case met the premises, at the last values that served

    def values_at(self, step: float) -> Values:
        scale = RATIO**step
        pairs = zip(self._claim.existing.items(), self._directions, strict=True)
        return {name: _value(each.kind, scale, direction) for (name, each), direction in pairs}

    def with_room(self, step: int, least: float, most: float) -> Values:
        """The simplest values that lie so many steps beyond these, on the side that eases."""
        near, far = self.values_at(step + least), self.values_at(step + most)
        return {name: simplest_between(*sorted([near[name], far[name]])) for name in near}

    def remember(self, values: Values, failure: Witness) -> None:
        self.failures.append(Failure(values, failure))
        with suppress(InvalidInput):  # a family is no case
            self._cases.append(self._claim.over.read(failure.case, self._claim.variable_names))

    def finds_directions(self, reach: Reach) -> bool:
        """Whether some ray has an end that fails, and another that mends that."""
        for directions in product((1, -1), repeat=len(self._claim.existing)):
            self._directions = directions
            one_end_fails = self._cases or not self._survives(self.values_at(-FARTHEST), reach)
            if one_end_fails and self._passes_known(self.values_at(FARTHEST), reach):
                return True
        return False

    def least_step(self, reach: Reach, budget: Budget) -> int | None:
        """The first step along the ray that serves within the reach, or None if none does.

        If the time runs out, it is the first that is not known to fail.
        """
        self.had_cases = True
        failing, serving, stride = self._last_known_failure(reach), FARTHEST + 1, 1
        while serving - failing > 1 and not budget.expired:
            is_open = serving > FARTHEST
            step = min(failing + stride, FARTHEST) if is_open else (failing + serving) // 2
            if self._survives(self.values_at(step), reach):
                serving = step
            else:
                failing, stride = max(step, self._last_known_failure(reach)), 2 * stride
                serving = serving if serving > failing else FARTHEST + 1
        return failing + 1 if failing < FARTHEST else None

    def guess(self, reach: Reach) -> Values | None:
        """Values that serve where there is no such ray, as where a constant must be just right."""
        for _ in range(_MOST_GUESSES):
            values = next((x for x in self._guesses() if self._passes_known(x, reach)), None)
            if values is None or self._budget.expired:
                return None
            if self._survives(values, reach):
                return values
        return None

    def _guesses(self) -> Iterator[Values]:
        """Plain numbers, and then the values that the last failing case asks for."""
        existing = self._claim.existing
        numbers = [*_PLAIN[: 30 // len(existing) ** 2], Fraction(0), Fraction(-1), Fraction(-2)]
        options = [[x for x in numbers if admits(each.kind, x)] for each in existing.values()]
        yield from (dict(zip(existing, own, strict=True)) for own in product(*options))
        is_exact = self._cases and not is_sampled(self._claim)
        if is_exact and (found := existence.values_for(self._claim, self._cases[-1])):
            heights = (max(abs(x.numerator), x.denominator) for x in found.values())
            if max(heights) <= _LONGEST_GUESS:
                yield found

    def holds_further_out(self, values: Values) -> bool:
        """Decides the last failing cases with their numbers taken further from 1.

        Floats may see nothing there, as where both sides underflow.
        """
        tally, numbers = self._tally(values, Reach()), self._claim.over.variables
        for case in self._cases[-_PUSHED:]:
            lengths = self._claim.over.size_names
            names = [
                x for x in case if x not in lengths and not isinstance(numbers[x], kinds.Array)
            ]
            for chosen, power in product([names, *([each] for each in names)], (2, 3, 6)):
                if self._budget.expired:
                    return True
                other = {**case, **{name: case[name] ** power for name in chosen}}
                if tally.check(other, if_decidable=True).status is Status.FAILS:
                    self._note(values, other, tally)
                    return False
        return True

    def _tally(self, values: Values, reach: Reach) -> Tally:
        claim = self._within(reach, values)
        return PilotTally(claim) if is_sampled(claim) else Tally(claim)

    def _note(self, values: Values, case: Case, tally: Tally) -> None:
        is_estimated = isinstance(tally, PilotTally)
        shown = Witness(tally.domain.as_json(case), 0.0, ()) if is_estimated else tally.shown(case)
        self.failures.append(Failure(values, shown))
        self._cases.append(case)

    def _within(self, reach: Reach, values: Values) -> Claim:
        claim = existence.with_values(self._claim, values)
        return variant(claim, premises=[*reach.premises(claim), *claim.premises])

    def _passes_known(self, values: Values, reach: Reach) -> bool:
        tally, decided = self._tally(values, reach), 0
        for case in reversed(self._cases):
            if (status := tally.check(case, if_decidable=True).status) is Status.FAILS:
                return False
            if (decided := decided + (status is Status.HOLDS)) >= _REMEMBERED:
                break
        return True

    def _last_known_failure(self, reach: Reach) -> int:
        failing, passing = -FARTHEST - 1, FARTHEST + 1
        while passing - failing > 1:
            middle = (failing + passing) // 2
            if self._passes_known(self.values_at(middle), reach):
                passing = middle
            else:
                failing = middle
        return failing

    def _survives(self, values: Values, reach: Reach) -> bool:
        search = Investigation(
            self._within(reach, values), self._budget, self._seed + len(self.failures)
        )
        if search.hunter:
            search.hunter.adopt(self._starts.get(reach, ()))
        fails = search.tally.simplest is not None or search.refute()
        if search.hunter:
            self._starts[reach] = [each.sketch for each in search.hunter.best_candidates()][-16:]
        if fails:
            assert search.tally.worst is not None
            self._note(values, search.tally.worst, search.tally)
        else:
            self.had_cases = search.tally.cases > 0
        return not fails


def admits(kind: kinds.Real | kinds.Integer, value: Fraction) -> bool:
    return kind.admits(kind.read(value, ""), {})  # type: ignore[arg-type]


def _value(kind: kinds.Real | kinds.Integer, scale: float, direction: int) -> Fraction:
    if kind.is_whole:
        return Fraction(math.ceil(scale**direction - 1e-9))
    own = Fraction(scale**direction if kind.low is not None else direction * (scale - 1 / scale))
    return simplest_between(*sorted([own * Fraction(99, 100), own * Fraction(101, 100)]))


def shown(values: Mapping[str, object]) -> str:
    return " and ".join(f"{name} = {value}" for name, value in values.items())
