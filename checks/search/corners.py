"""The degenerate cases that a statement most often forgets. They are always tried first."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice, product
from typing import Any

from margincheck.checks.model.domain import Case
from margincheck.checks.search.tally import Tally
from margincheck.checks.variables import Array, Integer, Real

_VECTORS = [[0], [1], [0, 0], [1, 0], [1, 1], [1, -1], [0, 0, 0], [1, 0, 0], [1, 1, 1]]
_MATRICES = [[[0]], [[1]], [[1, 0]], [[0, 1]], [[1], [1]], [[1], [-1]], [[1], [0]]]
_MATRICES += [[[0, 0], [0, 0]], [[1, 0], [0, 1]], [[1, 0], [0, 0]], [[1, 1], [1, 1]]]
_MATRICES += [[[1, 0], [0, 1], [1, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]]
_NEAR = Fraction(1, 1000)  # to an open bound, and its reciprocal stands for no bound
_MOST_OF_EACH = 27  # values of the scalars for one array, as for three with three corners each
_MOST_ARRAYS = 60


def corner_cases(tally: Tally) -> Iterator[Case]:
    """Zeros, one point, dependent points, and each bound of each variable."""
    arrays = {name: kind for name, kind in tally.variables.items() if isinstance(kind, Array)}
    axes = {axis for kind in arrays.values() for axis in kind.axes} & set(tally.domain.size_names)
    scalars = {name: kind for name, kind in tally.variables.items() if name not in (*arrays, *axes)}
    choices = [
        [kind.read(value, name) for value in (_VECTORS if len(kind.axes) == 1 else _MATRICES)]
        for name, kind in arrays.items()
    ]
    starts: list[dict[str, Any]] = [{}]
    for name, values in zip(arrays, choices, strict=True):
        longer = (start | {name: value} for start in starts for value in values)
        starts = [start for start in longer if not tally.domain.misfit(start)]
        starts = starts[:: 1 + len(starts) // _MOST_ARRAYS]
    for start in starts:
        sizes = tally.domain.sizes(start)
        start |= {axis: sizes[axis] for axis in axes}
        values = [_corners(kind, sizes) for kind in scalars.values()]
        # One variable at a time comes first, so that each bound is met however many there are.
        usual = [each[0] for each in values]
        singly = [(*usual[:i], x, *usual[i + 1 :]) for i, each in enumerate(values) for x in each]
        for chosen in dict.fromkeys([*singly, *islice(product(*values), _MOST_OF_EACH)]):
            yield start | dict(zip(scalars, chosen, strict=True))


def _corners(kind: Any, sizes: Mapping[str, int]) -> list[Any]:
    if isinstance(kind, Integer):
        ends = [end for end in (kind.low, kind.highest(sizes)) if end is not None]
        inner = [0, 1, -1, 2] if len(ends) < 2 else [0]
        return [*ends, *(value for value in inner if kind.admits(value, sizes))]
    assert isinstance(kind, Real)
    low, high = (None if end is None else Fraction(end) for end in (kind.low, kind.high))
    if low is not None and high is not None:
        values = [low + (high - low) * share for share in (Fraction(1, 2), _NEAR, 1 - _NEAR)]
    else:
        signs = [1] * (high is None) + [-1] * (low is None)
        values = [
            (low or high or 0) + s * x for s in signs for x in (Fraction(1), _NEAR, 1 / _NEAR)
        ]
    return [*values, *[Fraction(0)] * kind.admits(Fraction(0), sizes)]
