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
    scalars = {name: kind for name, kind in tally.variables.items() if name not in arrays}
    choices = [
        [kind.read(value, name) for value in (_VECTORS if len(kind.axes) == 1 else _MATRICES)]
        for name, kind in arrays.items()
    ]
    starts = (dict(zip(arrays, chosen, strict=True)) for chosen in product(*choices))
    fitting = (start for start in islice(starts, _MOST_ARRAYS**2) if not tally.domain.misfit(start))
    for start in islice(fitting, _MOST_ARRAYS):
        values = [_corners(kind, tally.domain.sizes(start)) for kind in scalars.values()]
        # One variable at a time comes first, so that each bound is met however many there are.
        usual = [each[0] for each in values]
        singly = [(*usual[:i], x, *usual[i + 1 :]) for i, each in enumerate(values) for x in each]
        for chosen in dict.fromkeys([*singly, *islice(product(*values), _MOST_OF_EACH)]):
            yield start | dict(zip(scalars, chosen, strict=True))


def _corners(kind: Any, sizes: Mapping[str, int]) -> list[Any]:
    if isinstance(kind, Integer):
        return [kind.low, kind.highest(sizes), *[0] * kind.admits(0, sizes)]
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
