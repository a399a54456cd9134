"""The degenerate cases that a statement most often forgets. They are tried first."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from margincheck.checks.kinds import Array
from margincheck.checks.kinds.weights import Weights
from margincheck.checks.model.domain import Case
from margincheck.checks.search.tally import Tally

_VECTORS = [[0], [1], [0, 0], [1, 0], [1, 1], [1, -1], [0, 0, 0], [1, 0, 0], [1, 1, 1]]
_MATRICES = [[[0]], [[1]], [[1, 0]], [[0, 1]], [[1], [1]], [[1], [-1]], [[1], [0]]]
_MATRICES += [[[0, 0], [0, 0]], [[1, 0], [0, 1]], [[1, 0], [0, 0]], [[1, 1], [1, 1]]]
_MATRICES += [[[1, 0], [0, 1], [1, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]]
_MOST_OF_EACH = 27  # values of the scalars for one array, as for three with three corners each
_MOST_ARRAYS = 60


class Corners:
    """Each turn goes on from the last, until the exact checks have cost its `effort`."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._cases = tally, corner_cases(tally)
        self.is_done = False

    def propose(self, effort: float) -> Iterator[None]:
        stop = self._tally.work + effort
        for case in self._cases:
            self._tally.check(case, if_decidable=True)
            if self._tally.work > stop:
                return
            yield
        self.is_done = True


def _corners_of(kind: Array) -> Sequence[object]:
    if isinstance(kind, Weights):
        return [*_VECTORS, ["1/2", "1/2"]]
    return _VECTORS if len(kind.axes) == 1 else _MATRICES


def corner_cases(tally: Tally) -> Iterator[Case]:
    """Yields zeros, one point, dependent points, and each bound of each variable."""
    arrays = {name: kind for name, kind in tally.variables.items() if isinstance(kind, Array)}
    named, size_names = (
        [axis for kind in arrays.values() for axis in kind.axes],
        tally.domain.size_names,
    )
    in_formulas = [x for x in size_names if any(x in getattr(axis, "names", ()) for axis in named)]
    axes = [x for x in size_names if x in named or x in in_formulas]
    scalars = {
        name: kind
        for name, kind in tally.variables.items()
        if not isinstance(kind, Array) and name not in axes
    }
    choices = [
        [kind.read(value, name) for value in _corners_of(kind)] for name, kind in arrays.items()
    ]
    starts: list[dict[str, object]] = [
        dict.fromkeys(in_formulas, n) for n in ((1, 2, 3) if in_formulas else (1,))
    ]
    for name, values in zip(arrays, choices, strict=True):
        longer = (start | {name: value} for start in starts for value in values)
        starts = [start for start in longer if not tally.domain.misfit(start)]
        starts = starts[:: 1 + len(starts) // _MOST_ARRAYS]
    for start in starts:
        sizes = tally.domain.sizes(start)
        start |= {axis: sizes[axis] for axis in axes}
        values = [kind.corners(sizes) for kind in scalars.values()]
        # One variable at a time comes first, so that each bound is met however many there are.
        usual = [each[0] for each in values]
        singly = [(*usual[:i], x, *usual[i + 1 :]) for i, each in enumerate(values) for x in each]
        for chosen in dict.fromkeys([*singly, *islice(product(*values), _MOST_OF_EACH)]):
            yield start | dict(zip(scalars, chosen, strict=True))
