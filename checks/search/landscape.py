"""A claim at fixed sizes, as a height with a gradient. Counterexamples lie where it is above 0."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.floats import FloatEvaluation
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, Range, Variable, applies, number, unnamed
from margincheck.checks.gradients import ranges
from margincheck.checks.gradients.compiling import Compiler
from margincheck.checks.gradients.program import MOST_ENTRIES, NoGradient, Program, Slot
from margincheck.checks.gradients.tables import Table
from margincheck.checks.kinds import Real
from margincheck.checks.kinds.numbers import from_free, slope_of_free
from margincheck.theory.arithmetic.rational import Floats

_NEARLY_ONE = 1 - 1e-12  # so that the logarithm of a ratio stays finite
# The barrier at a premise is a logarithm down to this share of its weight, and a parabola beyond.
_SOFT_EDGE = 0.1
# Measured costs, in ordinary cases: a plain step of a program with its gradient, and an entry.
_A_CALL, _AN_ENTRY = 1 / 22, 1 / 34_000
_CALLS_OF_A_METHOD, _A_COORDINATE = 24, 12  # what L-BFGS adds, in those two units


class Moving(NamedTuple):
    """An array in a landscape: its shape, and its formula as `Coordinates` has it."""

    shape: tuple[int, ...]
    formula: str | Callable[[Node, Node], Node]


@dataclass(frozen=True)
class Starts:
    """A row for each start. `points` move, and the values in `fixed` do not, by their names.

    `barriers` says how strongly each is kept from the edge of a premise.
    """

    points: Floats
    fixed: Mapping[str, Floats]
    barriers: Floats

    def __len__(self) -> int:
        return len(self.points)

    def taking(self, rows: np.ndarray) -> "Starts":
        fixed = {name: values[rows] for name, values in self.fixed.items()}
        return Starts(self.points[rows], fixed, self.barriers[rows])


class View(NamedTuple):
    """What is seen from each start. The heights and the gains are NaN where there is no value.

    A gain is the conclusion's slack with its sign turned. A height is half the logarithm of the
    ratio of its sides, less the barriers.
    """

    heights: Floats
    gains: Floats
    meets_premises: np.ndarray
    gradients: Floats


class Landscape:
    """`conclusion` and `premises` are slacks. `wholes` are numbers that differ only by the start.

    A point has the free coordinates of each of the `arrays`, and then of each of the `reals`.
    """

    def __init__(
        self,
        conclusion: Node,
        premises: Sequence[Node],
        fixed: FloatEvaluation,
        arrays: Mapping[str, Moving],
        reals: Mapping[str, Real],
        wholes: Sequence[str],
    ) -> None:
        self.program = program = Program()
        self._fixed = {name: program.input((), moves=False) for name in wholes}
        self._free, self._variables = list[Slot](), dict(self._fixed)
        with np.errstate(all="ignore"):
            for name, array in arrays.items():
                self._variables[name] = self._array(name, array, fixed)
            for name, kind in reals.items():
                self._free.append(free := program.input((), moves=True))
                pullback = partial(_gradient_by_free, kind)
                self._variables[name] = program.step(
                    partial(from_free, kind), [free], [pullback], calls=3
                )
            compiler = Compiler(program, fixed, self._variables)
            self._conclusion = compiler.value(conclusion, compiler.top)
            self._premises = [x for each in premises for x in _parts(compiler, each, compiler.top)]
        if not self._conclusion.moves:
            raise NoGradient("the conclusion changes only in jumps")
        self.terms = compiler.terms
        self.most_starts = max(MOST_ENTRIES // program.entries, 1)
        ends = list(accumulate((each.sample.size for each in self._free), initial=0))
        self._stretches = [slice(*each) for each in pairwise(ends)]
        self._for_all_starts = _A_CALL * (program.calls + _CALLS_OF_A_METHOD)
        self._for_each_start = _AN_ENTRY * (program.work + _A_COORDINATE * ends[-1])

    def cost(self, starts: int) -> float:
        """The work of one step of a climb, in ordinary cases."""
        return self._for_all_starts + starts * self._for_each_start

    def affordable(self, cost: float) -> int:
        """How many starts can take a step for this cost.

        Where the fixed part of it is large, a few more starts add little.
        """
        spare = max(cost - self._for_all_starts, min(cost, self._for_all_starts) / 4)
        return min(int(spare / self._for_each_start), self.most_starts)

    def view(self, starts: Starts, *, with_gradients: bool = True) -> View:
        values, count = self.values(starts), len(starts)
        gains = -values[self._conclusion.number][:, 0]
        bounded = _NEARLY_ONE * np.clip(gains, -1, 1)
        heights, meets = np.arctanh(bounded), np.isfinite(gains)
        seeds = [(self._conclusion, (-1 / (1 - bounded**2))[:, None])]
        for premise in self._premises:
            slacks = np.minimum(values[premise.number], 1)
            barrier, slopes = _barrier(slacks, starts.barriers[:, None])
            heights, meets = heights + barrier.sum(axis=1), meets & (slacks >= 0).all(axis=1)
            seeds.append((premise, slopes))
        if not with_gradients:
            return View(heights, gains, meets, np.empty(0))
        parts = self.program.gradients(values, seeds, self._free)
        return View(heights, gains, meets, np.hstack([x.reshape(count, -1) for x in parts]))

    def variables(self, starts: Starts) -> dict[str, Floats]:
        """The value of each variable, with a first axis of starts."""
        values = self.values(starts)
        return {name: values[slot.number][:, 0] for name, slot in self._variables.items()}

    def values(self, starts: Starts) -> list[Floats]:
        """The value of every slot of the program."""
        inputs = {slot: starts.fixed[name][:, None] for name, slot in self._fixed.items()}
        for slot, stretch in zip(self._free, self._stretches, strict=True):
            inputs[slot] = starts.points[:, stretch].reshape(-1, *slot.sample.shape[1:])
        return self.program.run(inputs)

    def _array(self, name: str, array: Moving, fixed: FloatEvaluation) -> Slot:
        self._free.append(free := self.program.input(array.shape, moves=True))
        self._fixed[name] = self.program.input(array.shape, moves=False)
        shape = tuple(map(number, array.shape))
        x, y = Variable("x", shape), Variable("y", shape)
        formula = (
            array.formula(x, y) if callable(array.formula) else written(array.formula, x=x, y=y)
        )
        compiler = Compiler(self.program, fixed, {"x": free, "y": self._fixed[name]})
        return compiler.value(formula, compiler.top)


def _parts(compiler: Compiler, slack: Node, table: Table) -> Iterator[Slot]:
    """Takes apart a slack that is the least of several, so that each has a barrier of its own."""
    node = unnamed(slack)
    if applies(node, "min"):
        for operand in node.operands:
            yield from _parts(compiler, operand, table)
    elif isinstance(node, Range) and node.word == "min":
        inner = ranges.opened(compiler, node, table)
        if inner.table.count and inner.filters:
            yield ranges.terms(compiler, inner, compiler.filled(node, 1.0))
        elif inner.table.count:
            yield from _parts(compiler, inner.body, inner.table)
    else:
        yield compiler.value(node, table)


def _barrier(slacks: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The barrier's height at each slack, which is 0 at 1, and its slope."""
    weights = weights / slacks.shape[1]
    edge = _SOFT_EDGE * weights
    inside, beyond = np.maximum(slacks, edge), np.minimum(slacks - edge, 0) / edge
    return weights * (np.log(inside) + beyond - beyond**2 / 2), weights * (1 - beyond) / inside


def _gradient_by_free(kind: Real, upstream: Floats, result: Floats, free: Floats) -> Floats:
    return upstream * slope_of_free(kind, free)
