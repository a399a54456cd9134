"""Cases that break float code: any order, zeros, near ties, extreme scales, low rank, length."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.tree import Node
from margincheck.checks.kinds import Array, Integer, PointSet, Real, Spectrum
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.search import rounding
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.joint_space import JointSpace, Sketch
from margincheck.checks.search.sole_array import space_of
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, simplest_between

LONGEST = 6000  # entries of a vector
WIDEST = 12  # the side of a matrix
MOST_POINTS = 10  # few, since the reference may go through all their labellings
_LONG_EVERY = 30  # one case in so many is long
_SHORT_AT_FIRST = 72  # so many first cases are short, so that the first failure is a small one
_SCALES = (0, 0, 0, 0, 10, -10, 20, -20, 40, -40)  # powers of two, which floats hold exactly
# Beyond this, sound algorithms that square a matrix lose more digits than a tolerance allows.
_WORST_CONDITION = 1e4
_GRID = np.linspace(-60, 60, 241)
_BISECTIONS = 56


class Stress:
    """Draws hard cases for float code. It puts numbers where `reference` jumps."""

    def __init__(self, claim: Claim, reference: Node, rtol: float, *, is_condition: bool) -> None:
        self._claim, self._reference, self._is_condition = claim, reference, is_condition
        self._formula = FloatClaim(claim)
        self.variables = claim.over.variables
        self._nudges = [0, 0, 4 * rtol, 20 * rtol, 1e-6, 1e-3, 0.03, 0.3]

    def cases(self, rng: np.random.Generator, max_size: int | None) -> Iterator[Case]:
        space = space_of(self._claim, self.variables, rng)
        is_long = all(len(kind.axes) == 1 for kind in space.kinds.values())
        has_points = any(isinstance(kind, PointSet) for kind in space.kinds.values())
        usual = min(
            MOST_POINTS if has_points else 5 * WIDEST if is_long else WIDEST, max_size or LONGEST
        )
        longest = min(max_size or LONGEST, 20 * LONGEST) if is_long else usual
        for number in count(1):
            size = int((min(usual, 2 + number // 8) + 1) ** rng.random() ** 0.6)
            if number > _SHORT_AT_FIRST and number % _LONG_EVERY == 0:
                size = space.pick([longest, longest, int((longest + 1) ** rng.uniform(0.5, 1))])
            sketches = space.survey(size, 1)
            yield self._case(space, sketches[0]) if sketches else {}

    def _case(self, space: JointSpace, sketch: Sketch) -> Case:
        is_whole = space.chance(0.25) and sketch.size <= WIDEST
        scale = 2.0 ** space.pick(_SCALES) if not is_whole else 1
        arrays = {}
        for name, array in sketch.arrays.items():
            if is_whole:
                entries = space.rng.integers(-2, 5, array.shape)
                is_kept = space.rng.random(array.shape) < 0.7
                array = np.where(is_kept, entries, 0).astype(float)
            arrays[name] = space.spaces[name].projected(array)
        sketch = Sketch(sketch.size, sketch.sizes, arrays)
        form = dict(
            rounding.recognised(space, sketch)
            or rounding.decimal(space, sketch, space.pick([2, 12]))
        )
        for name, kind in space.kinds.items():
            floats = np.array(list(form[name]), dtype=float)
            if floats.ndim == 2 and not _is_fair(floats):
                return {}
            scaled = kind.read(floats * scale, name)
            form[name] = scaled if kind.admits(scaled, sketch.sizes) else tuple(form[name])
        case = self._with_numbers(space, form, sketch.sizes, is_whole=is_whole)
        for name, kind in space.kinds.items():
            if isinstance(kind, Spectrum):
                order = space.pick(
                    [case[name], case[name][::-1], *[space.rng.permutation(case[name])] * 2]
                )
                case[name] = tuple(order)
        return case

    def _with_numbers(
        self, space: JointSpace, form: Case, sizes: Mapping[str, int], *, is_whole: bool
    ) -> dict[str, Any]:
        case, rng = dict(form), space.rng
        for name, kind in self.variables.items():
            if isinstance(kind, Integer) and name not in case:
                high = kind.highest(sizes)
                low = (high or 0) - 20 if kind.low is None else kind.low
                case[name] = int(
                    rng.integers(low, max(low, low + 40 if high is None else high) + 1)
                )
            elif isinstance(kind, Real):
                value = Fraction(float(from_free(kind, rng.normal() * space.pick([1, 2, 8, 24]))))
                small = Fraction(int(rng.integers(-2, 4)))
                case[name] = (
                    small if is_whole and kind.admits(small, sizes) else _short(value, 1e-2)
                )
        read = self._claim.variable_names
        reals = [
            name for name, kind in self.variables.items() if isinstance(kind, Real) and name in read
        ]
        if reals and not is_whole and space.chance(0.85):
            name = space.pick(reals)
            if (jump := self._jump(case, name, rng)) is not None:
                nudge = space.pick(self._nudges) * space.pick([1, -1])
                case[name] = _short(Fraction(jump * (1 + nudge)), abs(nudge) / 4 or 1e-16)
        return case

    def _jump(self, case: Case, name: str, rng: np.random.Generator) -> float | None:
        """A value of this variable at which the reference changes, by bisection in floats."""
        kind = self.variables[name]
        assert isinstance(kind, Real)
        values = {n: np.array(x, dtype=float) for n, x in case.items()}
        values = {
            n: x[None, None] if isinstance(self.variables[n], Array) else x[()]
            for n, x in values.items()
        }

        def answers(free: Floats) -> Floats:
            given = {**values, name: from_free(kind, free)[None]}
            if self._is_condition:
                return np.sign(np.broadcast_to(self._formula.slacks(given, {})[1], (1, len(free))))[
                    0
                ]
            return np.broadcast_to(self._formula.value(self._reference, given), (1, len(free)))[0]

        if not (self._is_condition or self._formula.is_whole(self._reference)):
            return None
        grid = _GRID
        for _ in range(_BISECTIONS // 7):
            try:
                changes = np.flatnonzero(np.abs(np.diff(answers(grid))) > 0)
            except TooMuchWork:
                return None
            if not len(changes):
                return None if grid is _GRID else float(from_free(kind, grid[0]))
            at = rng.choice(changes)
            grid = np.linspace(grid[at], grid[at + 1], 129)
        return float(from_free(kind, grid[0]))


def _is_fair(matrix: Floats) -> bool:
    """Whether sound code can manage the matrix: it is well conditioned, or of low rank."""
    values = np.linalg.svd(matrix, compute_uv=False)
    clear = int((values * _WORST_CONDITION > values[0]).sum())
    return clear == len(values) or clear == rational.from_floats(matrix).rank()


def _short(value: Fraction, share: float) -> Fraction:
    room = abs(value) * Fraction(share)
    return simplest_between(value - room, value + room) if math.isfinite(value) else value
