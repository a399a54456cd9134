"""A claim's landscapes, and the way from its candidates to points in them and back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.evaluation import MAX_TERMS, constant
from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Node,
    OverKind,
    Range,
    Variable,
    Word,
    conjuncts,
    distinct_parts,
    has,
    unnamed,
)
from margincheck.checks.gradients.program import MOST_ENTRIES, NoGradient
from margincheck.checks.gradients.slack import Slacks
from margincheck.checks.kinds import Real, Spectrum
from margincheck.checks.kinds.numbers import from_free, to_free
from margincheck.checks.operations.entry import Whole
from margincheck.checks.preludes import points
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.joint_space import Batch, JointSpace
from margincheck.checks.search.landscape import Landscape, Moving, Starts
from margincheck.checks.search.scalars import Candidate, ScalarSolver
from margincheck.theory.arithmetic.rational import Floats

_BARRIERS = 1e-2, 1e-3, 1e-4  # a weak one lets a climb come near a premise's edge, but slowly
_KEPT_LANDSCAPES = 24
_STEPS_TO_BUILD, _A_REFUSAL = 6, 200  # the costs of a landscape, and of one that is too large
_CHECKABLE = 0.9  # of the terms that an exact check may have; a find with more would be of no use
_HUGE = 10**6  # a number that spread evenly up to such a bound would seldom be of ordinary size
_FARTHEST = 30  # of a number's free coordinate


class Site(NamedTuple):
    """What all the starts of one climb share: the sizes, and the integers that have few values."""

    size: int
    sizes: Mapping[str, int]
    integers: tuple[float, ...]


class Terrain:
    """It raises NoGradient for a claim that no climb can follow, at any size."""

    def __init__(self, formula: FloatClaim, space: JointSpace, solver: ScalarSolver) -> None:
        self._formula, self._space, self._solver = formula, space, solver
        *premises, self._conclusion = map(points.PRELUDE.spelt_out, formula.claim.formulas)
        if any(has(each, Word) for each in (*premises, self._conclusion)):
            raise NoGradient("a quantity in Python has no gradient")
        if any(has(each, OverKind) for each in (*premises, self._conclusion)):
            raise NoGradient("a range over a kind has no gradient")
        self._reals = {n: kind for n, kind in solver.reals.items() if isinstance(kind, Real)}
        self._wholes = [name for name in solver.reals if name not in self._reals]
        self._moving = {*space.kinds, *self._reals}
        self._premises = [
            each
            for each in conjuncts(*premises)
            if not each.free.isdisjoint({*self._moving, *self._wholes})
            and not self._becomes_a_bound(each)
        ]
        read = distinct_parts(self._conclusion, *self._premises)
        if self._conclusion.free.isdisjoint(self._moving):
            raise NoGradient("the conclusion reads only whole numbers")
        if self._is_an_equation(unnamed(self._conclusion)):
            raise NoGradient("only rounding errors could be climbed, if the equation is true")
        if any(map(self._is_an_equation, self._premises)):
            raise NoGradient("a climb does not end exactly on an equation")
        # Without this, some changes of the case reach the claim only in jumps.
        self.is_smooth = not (space.main or self._wholes or any(map(self._jumps, read)))
        self.numbers = len(solver.reals)
        self._landscapes: dict[object, Landscape | None] = {}
        self.spent = 0.0  # on building them, in ordinary cases

    def moving(self, site: Site, *, by_factors: bool) -> dict[str, Moving]:
        found = {}
        for name, kind in self._space.kinds.items():
            shape = kind.shape_at(site.sizes)
            own = self._space.spaces[name].coordinates(np.ones((0, *shape)), by_factors=by_factors)
            found[name] = Moving(shape, own.formula)
        return found

    def starts(
        self, arrays: Mapping[str, Floats], reals: Floats, jolts: Floats, *, by_factors: bool
    ) -> Starts:
        """A start near each of these cases, moved at random by about its row of `jolts`.

        `reals` are as a candidate has them. They are NaN for numbers that are to be drawn afresh.
        """
        rng, count, spaces = self._space.rng, len(jolts), self._space.spaces
        own = {n: spaces[n].coordinates(x, by_factors=by_factors) for n, x in arrays.items()}
        fresh = rng.normal(size=reals.shape) * rng.choice([1, 1, 2, 4], (count, 1))
        columns, fixed = [], {name: each.fixed for name, each in own.items()}
        for (name, kind), given, drawn in zip(
            self._solver.reals.items(), reals.T, fresh.T, strict=True
        ):
            if name in self._reals:
                inside = _within(self._reals[name], from_free(kind, given))
                columns.append(np.where(np.isnan(inside), drawn, inside)[:, None])
            else:
                fixed[name] = from_free(kind, np.where(np.isnan(given), drawn, given))
        free = np.hstack([*(each.free.reshape(count, -1) for each in own.values()), *columns])
        free = free + jolts[:, None] * rng.normal(size=free.shape)
        return Starts(free, fixed, rng.choice(_BARRIERS, count))

    def landscape(
        self, site: Site, arrays: Mapping[str, Moving], *, is_deep: bool = False
    ) -> Landscape | None:
        """It is None where the claim has no gradient. It raises TooMuchWork past the limits."""
        key = *site.sizes.values(), *site.integers, *arrays.values(), is_deep
        if key not in self._landscapes:
            if sum(x.program.entries for x in self._landscapes.values() if x) > MOST_ENTRIES / 2:
                self._landscapes.clear()
            elif len(self._landscapes) >= _KEPT_LANDSCAPES:
                del self._landscapes[next(iter(self._landscapes))]
            self._landscapes[key] = self._built(site, arrays, is_deep=is_deep)
        return self._landscapes[key]

    def candidates(self, site: Site, landscape: Landscape, starts: Starts) -> list[Candidate]:
        """The cases at these points, scored as any others are."""
        values, space = landscape.variables(starts), self._space
        arrays = {name: own.projected(values[name]) for name, own in space.spaces.items()}
        reals = [[to_free(kind, x) for x in values[n]] for n, kind in self._solver.reals.items()]
        batch = Batch(site.size, site.sizes, arrays, len(starts))
        numbers = np.reshape(reals, (-1, len(starts))).T
        return self._solver.scored(batch, numbers, np.array(site.integers))

    def _built(
        self, site: Site, arrays: Mapping[str, Moving], *, is_deep: bool
    ) -> Landscape | None:
        numbers = {**site.sizes, **dict(zip(self._solver.integers, site.integers, strict=True))}
        fixed = self._formula.evaluation({name: np.float64(x) for name, x in numbers.items()})
        slacks = Slacks(self._moving, is_deep=is_deep)
        try:
            conclusion = slacks.of(self._conclusion, ignores_ties=True)
            premises = [slacks.of(each, ignores_ties=True) for each in self._premises]
            landscape = Landscape(conclusion, premises, fixed, arrays, self._reals, self._wholes)
        except NoGradient:
            return None
        except TooMuchWork:
            self.spent += _A_REFUSAL
            raise
        self.spent += _STEPS_TO_BUILD * landscape.cost(1)
        if landscape.terms > _CHECKABLE * MAX_TERMS:
            raise TooMuchWork
        return landscape

    def _jumps(self, node: Node) -> bool:
        if node.free.isdisjoint(self._moving):
            return False
        if isinstance(node, Variable):
            return isinstance(self._space.kinds.get(node.name), Spectrum)
        if isinstance(node, Choice | Range):
            conditions = [node.condition] if isinstance(node, Choice) else node.filters
            return any(not each.free.isdisjoint(self._moving) for each in conditions)
        if isinstance(node, Apply):
            return node.operation.whole is Whole.ALWAYS
        return isinstance(node, Chance) and node.word == "P"

    def _is_an_equation(self, condition: Node) -> bool:
        is_equality = isinstance(condition, Comparison) and condition.sign == "=="
        return is_equality and not condition.free.isdisjoint(self._moving)

    def _becomes_a_bound(self, premise: Node) -> bool:
        """Narrows a number's range, if the premise compares it with a constant."""
        if not isinstance(premise, Comparison) or premise.sign not in ("<", "<=", ">", ">="):
            return False
        smaller, larger = map(unnamed, premise.sides[:: 1 if premise.sign[0] == "<" else -1])
        for own, other, end in ((smaller, larger, "high"), (larger, smaller, "low")):
            if not (isinstance(own, Variable) and (kind := self._reals.get(own.name))):
                continue
            bound = constant(other)
            if isinstance(bound, Fraction) and abs(bound) < _HUGE and kind.admits(bound, {}):
                self._reals[own.name] = replace(kind, **{end: bound})
                return True
        return False


def _within(kind: Real, values: Sequence[float] | Floats) -> Floats:
    """The free coordinate of each value, and NaN for one that is outside the range."""
    low = -np.inf if kind.low is None else float(kind.low)
    high = np.inf if kind.high is None else float(kind.high)
    found = [to_free(kind, x) if low <= x <= high else np.nan for x in map(float, values)]
    return np.clip(found, -_FARTHEST, _FARTHEST)
