"""Any function of a number or a vector. The search draws those of theory/piecewise, as tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.layouts import of_value
from margincheck.checks.formula.templates import written
from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.axes import Sizes
from margincheck.checks.kinds.space import Chart, Space, stretch
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput
from margincheck.theory.piecewise.formulas import formula
from margincheck.theory.piecewise.symbolic import PiecewiseFunction, function_of
from margincheck.theory.piecewise.table import COLUMNS, KNOTS, OF_A_NUMBER, PLANES, WIDTHS

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_TRIALS = [
    Fraction(sign * 7, 11) * Fraction(3) ** power for power in range(-4, 8) for sign in (1, -1)
]
# Each of these is tried as a whole when a counterexample is made simpler.
_GROUPS = [("turn",), ("planes", "offsets"), ("offsets",), ("jumps",), ("curvatures",), ("knots",)]
_GROUPS += [("centre",), ("value",), ("slope",)]


@dataclass(frozen=True)
class FunctionTable(Array):
    @property
    def of_a_number(self) -> bool:
        return self.axes[1] == str(OF_A_NUMBER)

    def shown(self, value: Matrix, sizes: Sizes) -> dict[str, object]:
        """Its formula, and the parts of its table by name."""
        found: dict[str, object] = {
            "of": "real" if self.of_a_number else f"vector({len(value)})",
            "formula": formula(function_of(value), of_a_number=self.of_a_number),
        }
        own = {name: columns for name, columns in COLUMNS.items() if columns.start < len(value[0])}
        return found | {name: [row[columns] for row in value] for name, columns in own.items()}

    def read(self, value: object, name: str) -> Matrix:
        if not isinstance(value, Mapping):
            return super().read(value, name)
        table = table_in(value, name)
        if len(table[0]) == int(self.axes[1]) and not self._agree(table, str(value.get("formula"))):
            raise InvalidInput(f"the formula of {name} is not the function that its parts give")
        return table

    def _agree(self, table: Matrix, text: str) -> bool:
        if text == formula(function := function_of(table), of_a_number=self.of_a_number):
            return True
        for x in _trial_points(function):
            point = of_value(x[0] if self.of_a_number else x)
            if constant(written(text, x=point)) != function.value(x):
                return False
        return True

    def is_trivial(self, value: Matrix) -> bool:
        """A constant is in nearly every class, and meets nearly every bound."""
        # Its parts need not be 0 for that, since they may cancel.
        steepest = function_of(value).lipschitz_constant().upper
        return isinstance(steepest, Fraction) and steepest == 0

    def plainest(self, sizes: Sizes) -> Matrix:
        return tuple(map(tuple, arrays.zeros(self.shape_at(sizes))))

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        """Few tables are in any class, so most of these are made convex, and some smooth too."""
        table = arrays.array(super().small_value(lengths, numbers))
        if (turn := next(numbers)) != -1:
            for name in ("curvatures", "jumps"):
                table[:, COLUMNS[name]] = abs(table[:, COLUMNS[name]]) / 6
        if turn not in (-1, 2):
            for name in ("jumps", "planes"):
                table[:, COLUMNS[name]] = Fraction(0)
        return tuple(map(tuple, table))

    def plain_ones(self) -> list[Matrix]:
        """The functions x, -x²/2 and x²/2. There are none for a function of a vector."""
        tables = []
        for part, level in (("slope", 1), ("curvatures", -1), ("curvatures", 1)):
            table = arrays.zeros((1, OF_A_NUMBER))
            table[:, COLUMNS[part]] = Fraction(level)
            tables.append(tuple(map(tuple, table)))
        return tables if self.of_a_number else []

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        """Its entries depend too much on each other to be drawn one by one."""
        space = self.space(np.random.default_rng(draw(strategies.numbers.integers(0, 10**6))))
        return space.rounded(space.sample(*shape), 2)

    def space(self, rng: np.random.Generator) -> Space:
        return FunctionSpace(rng, self)


def table_in(shown: Mapping[str, object], name: str) -> Matrix:
    """The table of a function as output and files have it."""
    wanted = [x for x in WIDTHS if shown.get("of") != "real" or COLUMNS[x].start < OF_A_NUMBER]
    if missing := [each for each in wanted if each not in shown]:
        raise InvalidInput(f"the function {name} lacks its {missing[0]}")
    parts = [inputs.rational_matrix(shown[each], f"the {each} of {name}") for each in wanted]
    shapes = [(len(each), len(each[0])) for each in parts]
    if shapes != [(len(parts[0]), WIDTHS[each]) for each in wanted]:
        raise InvalidInput(f"the parts of the function {name} have the wrong sizes")
    return tuple(tuple(x for part in rows for x in part) for rows in zip(*parts, strict=True))


def _trial_points(function: PiecewiseFunction) -> Iterator[np.ndarray]:
    cuts = [cut + step for each in function.splines for cut in each.cuts for step in _TRIALS[:2]]
    for place in range(len(values := [*cuts, *_TRIALS])):
        y = arrays.array(
            [values[(place + 5 * i) % len(values)] for i in range(len(function.centre))]
        )
        yield function.centre + function.turned(y)


class FunctionSpace(Space):
    """A class's construction reads a curvature of 0 as its least, and one of 1 as its greatest."""

    def sample(self, size: int, width: int | None = None) -> Floats:
        assert width is not None
        table, unit = np.zeros((size, width)), self.pick([1, 1, 1, self.ratio(), 1 / self.ratio()])
        is_kinked, has_planes = self.chance(0.4), width > OF_A_NUMBER and self.chance(0.2)
        sorts = [
            self._row(unit, is_kinked=is_kinked) for _ in range(self.pick([1, 2, min(size, 6)]))
        ]
        table[:, :OF_A_NUMBER] = [sorts[row % len(sorts)] for row in range(size)]
        if has_planes:
            kept = self.pick([(), ("slope",), ("curvatures",)])
            for name in {"knots", "curvatures", "jumps", "slope"}.difference(kept):
                table[:, COLUMNS[name]] = 0
            count = int(self.rng.integers(1, PLANES + 1))
            table[:, COLUMNS["planes"]][:, :count] = self._numbers((size, count))
            table[0, COLUMNS["offsets"]][:count] = self.pick([0, unit]) * self._numbers((count,))
        elif width > OF_A_NUMBER and size > 1 and self.chance(0.3):
            table[:, COLUMNS["turn"]] = self._numbers((size, 1))
        return table + 0.0

    def _numbers(self, shape: Sequence[int]) -> Floats:
        if self.chance(0.5):
            return np.floor(5 * self.rng.random(shape)) - 2
        return self.rng.normal(size=shape)

    def _row(self, unit: float, *, is_kinked: bool) -> Floats:
        row = np.zeros(OF_A_NUMBER)
        knots = self._knots() * unit
        count = len(knots)
        # The knots that are left over lie on the last one, and part stretches with nothing in them.
        row[COLUMNS["knots"]] = [*knots, *[knots[-1]] * (KNOTS - count)]
        curvatures = self._curvatures(count + 1) * (not is_kinked or self.chance(0.3))
        row[COLUMNS["curvatures"]] = [*curvatures, *[curvatures[-1]] * (KNOTS - count)]
        if is_kinked:
            jumps = self.pick(
                [np.full(count, 2.0), 2 * (-1.0) ** np.arange(count), self._numbers([count])]
            )
            row[COLUMNS["jumps"]][:count] = jumps
            # The slope is then -1 on the far left, or lies halfway between those of the two ends.
            row[COLUMNS["slope"]] = jumps[knots <= 0].sum() - self.pick([1, jumps.sum() / 2, 0])
        for name in ("slope", "value", "centre"):
            if self.chance(0.25):
                row[COLUMNS[name]] = unit * self._numbers([1])
        return row

    def _knots(self) -> Floats:
        count = 1 + self.below(KNOTS)
        near = [math.exp(self.rng.normal())]
        while len(near) < KNOTS:
            near.append(near[-1] * (1 + self.rng.exponential()))
        match self.below(7):
            case 0:
                knots = [0.0]
            case 1:
                knots = [-near[0], near[0]]
            case 2 | 3:
                knots = near[:2]
            case 4:
                knots = [near[0], near[1], -near[0], -near[1]]
            case 5:
                knots = [0.0, *(each * self.pick([1, -1]) for each in near[: count - 1])]
            case _:
                knots = self._numbers([count]).tolist()
        return np.sort(np.array(knots) * self.pick([1, -1]))

    def _curvatures(self, count: int) -> Floats:
        match self.below(7):
            case 0:
                return np.arange(count) % 2.0
            case 1 | 2:
                return 1 - np.arange(count) % 2.0
            case 3:
                return np.rint(self.rng.random(count))
            case 4:
                return self.rng.random(count)
            case 5:
                return np.full(count, float(self.pick([0, 1, 1, -1, self.rng.random()])))
        return self._numbers([count])

    def mutate(self, array: Floats, size: int) -> Floats:
        table, row = array.copy(), self.rng.integers(size)
        name = self.pick([x for x in COLUMNS if COLUMNS[x].start < array.shape[1]] + ["knots"] * 3)
        part = table[row, COLUMNS[name]]
        at = self.rng.integers(len(part))
        match self.rng.integers(5):
            case 0:
                table[row] = self.sample(1, array.shape[1])[0]
            case 1:
                part *= self.pick([0, self.ratio(), 1 / self.ratio()])
            case 2:
                part[part == part[at]] *= np.exp(self.rng.normal() / 2)
            case 3:
                part[part == part[at]] = self.pick([0, 1, -part[at]])
            case _:
                part[at] = self.pick([0, 1, part[at] + self.rng.normal()])
        return table + 0.0

    def chart(self, array: Floats) -> Chart:
        """A factor for all the knots, and a step for each entry in use. Equal ones move as one."""
        names = self.pick([["knots"], ["knots", "curvatures", "jumps", "slope"], list(COLUMNS)])
        moves = []
        for name in names:
            part = array[:, COLUMNS[name]]
            for row, level in sorted({(i, x) for i, own in enumerate(part.tolist()) for x in own}):
                if level or name == "curvatures":
                    moves.append(np.zeros_like(array))
                    moves[-1][row, COLUMNS[name]] = (part[row] == level) * (abs(level) or 1) / 2
        steps = np.reshape(moves, (len(moves), array.size))

        def moved(z: Floats) -> Floats:
            tables = array + (z[:, 1:] @ steps).reshape(-1, *array.shape)
            tables[..., COLUMNS["knots"]] *= stretch(z[:, :1, None])
            return tables

        return Chart(1 + len(moves), moved)

    def joined(self, blocks: Sequence[Floats]) -> Floats:
        return np.vstack(blocks)

    def local_scales(self, array: Floats) -> Floats:
        return np.abs(array)

    def log_ranges(self, arrays: Floats) -> Floats:
        """The constants of a class are mostly near 1, or far apart."""
        return np.tile([-1.0, 1.0], (len(arrays), 1)) * self.pick([1, 2, 4])

    def plainer(self, exact: Any) -> Iterator[Matrix]:
        for names in _GROUPS:
            table = arrays.array(exact)
            for name in names:
                table[:, COLUMNS[name]] = Fraction(0)
            yield tuple(map(tuple, table))
