"""Several arrays of one kind, held in one matrix: as its rows, or one under another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Node
from margincheck.checks.kinds.arrays import Array, MatrixSpace
from margincheck.checks.kinds.axes import Sizes, length_of
from margincheck.checks.kinds.semidefinite import Covariance
from margincheck.checks.kinds.space import Chart, Coordinates, Space
from margincheck.checks.kinds.weights import Probabilities
from margincheck.theory.arithmetic.rational import Floats, Matrix

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_PLAIN = Array()


@dataclass(frozen=True)
class Stacked(Array):
    """`each` is the kind of one member. A kind of matrix with conditions of its own is square."""

    each: Array = _PLAIN

    @property
    def of_matrices(self) -> bool:
        return len(self.each.axes) == 2

    def member_shape(self, width: int) -> tuple[int, ...]:
        """The shape in which the members are drawn. Plain matrices are drawn row by row."""
        if not self.of_matrices:
            return (width,)
        return (1 if type(self.each) is Array else width, width)

    def members(self, rows: Any) -> list[Any]:
        if not self.of_matrices:
            return list(rows)
        height = self.member_shape(len(rows[0]))[0]
        return [rows[start : start + height] for start in range(0, len(rows), height)]

    def joined(self, members: Sequence[Any]) -> Matrix:
        return tuple(row for each in members for row in (each if self.of_matrices else [each]))

    def read(self, value: object, name: str) -> Any:
        """It takes a list of matrices, as well as their rows."""
        if self.of_matrices and np.ndim(np.array(value, dtype=object)) == 3:
            assert isinstance(value, Sequence)
            value = self.joined(value)
        return super().read(value, name)

    def shown(self, value: Any, sizes: Sizes) -> Any:
        if not self.of_matrices:
            return value
        height = length_of(self.each.axes[0], sizes)
        return tuple(value[start : start + height] for start in range(0, len(value), height))

    def meets_conditions(self, value: Matrix) -> bool:
        return all(map(self.each.meets_conditions, self.members(value)))

    def plainest(self, sizes: Sizes) -> Matrix:
        return self.small_value(self.shape_at(sizes), repeat(Fraction(1)))

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        shape, count = self.member_shape(lengths[1]), self.count_in(lengths)
        return self.joined([self.each.small_value(shape, numbers) for _ in range(count)])

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        own = self.member_shape(shape[1])
        return self.joined([self.each.drawn(draw, own) for _ in range(self.count_in(shape))])

    def count_in(self, shape: Sequence[int]) -> int:
        return shape[0] // self.member_shape(shape[1])[0] if self.of_matrices else shape[0]

    def space(self, rng: np.random.Generator) -> Space:
        if type(self.each) is Array:
            return MatrixSpace(rng, self)
        return StackedSpace(rng, self)


def _scaled_squares(factors: Node, scales: Node) -> Node:
    return applied("*", scales, applied("squares of blocks", factors))


class StackedSpace(Space):
    """Each member is drawn, moved and rounded by the space of its own kind."""

    kind: Stacked

    def __init__(self, rng: np.random.Generator, kind: Stacked) -> None:
        super().__init__(rng, kind)
        self._own = kind.each.space(rng)

    def _split(self, array: Floats) -> Floats:
        """Gives the members an axis of their own."""
        return array.reshape(-1, *self.kind.member_shape(array.shape[-1]))

    def sample(self, size: int, width: int | None = None) -> Floats:
        """The members are all alike, or of two sorts, or all different."""
        assert width is not None
        count, shape = self.kind.count_in((size, width)), self.kind.member_shape(width)
        if self.chance(0.3):
            return self._own.unstructured(count, shape).reshape(size, width)
        sorts = [self._own.sample(*shape) for _ in range(self.pick([1, 2, min(count, 8)]))]
        return np.stack([sorts[i % len(sorts)] for i in range(count)]).reshape(size, width)

    def mutate(self, array: Floats, size: int) -> Floats:
        members = self._split(array).copy()
        one, other = self.rng.integers(len(members), size=2)
        changed = self._own.mutate(members[one], len(members[one]))
        members[one] = members[other] if self.chance(0.2) else changed
        return members.reshape(array.shape)

    def chart(self, array: Floats) -> Chart:
        charts = list(map(self._own.chart, self._split(array)))
        ends = np.cumsum([each.dimension for each in charts])

        def moved(z: Floats) -> Floats:
            own = zip(charts, np.split(z, ends[:-1], axis=1), strict=True)
            members = np.stack([chart.arrays(part) for chart, part in own], axis=1)
            return members.reshape(len(z), *array.shape)

        return Chart(int(ends[-1]), moved)

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        """Only semidefinite matrices and weights move in a climb."""
        members = arrays.reshape(-1, *self.kind.member_shape(arrays.shape[-1]))
        own = self._own.coordinates(members, by_factors=False)
        free, fixed = own.free.reshape(arrays.shape), own.fixed.reshape(arrays.shape)
        if isinstance(self.kind.each, Covariance):
            return Coordinates(_scaled_squares, free, fixed)
        if isinstance(self.kind.each, Probabilities):
            return Coordinates("x*x/outer(diag(x @ x.T), 0*x[1] + 1)", free, fixed)
        return super().coordinates(arrays, by_factors=by_factors)

    def unstructured(self, count: int, shape: Sequence[int]) -> Floats:
        members = count * self.kind.count_in(shape)
        found = self._own.unstructured(members, self.kind.member_shape(shape[1]))
        return self.rng.permutation(found).reshape(count, *shape)

    def projected(self, arrays: Floats) -> Floats:
        members = arrays.reshape(-1, *self.kind.member_shape(arrays.shape[-1]))
        return self._own.projected(members).reshape(arrays.shape)

    def rounded(self, array: Floats, count: int) -> Matrix:
        return self.kind.joined([self._own.rounded(each, count) for each in self._split(array)])

    def repaired(self, exact: Matrix) -> Matrix:
        return self.kind.joined(list(map(self._own.repaired, self.kind.members(exact))))
