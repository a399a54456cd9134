"""The strategy that a domain gets from its variables alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from margincheck.checks.kinds import Array, PointSet, Variable
from margincheck.checks.kinds.axes import is_free, length_of
from margincheck.checks.strategies import geometric, spectral

_LONGEST_RANGE = 40


@st.composite
def cases_of(
    draw: st.DrawFn,
    variables: Mapping[str, Variable],
    start: st.SearchStrategy[Any] | None = None,
    size_names: Sequence[str] = (),
) -> dict[str, Any]:
    """Cases with a value for each variable, keeping those that `start` draws."""
    case = {} if start is None else dict(draw(start))
    sizes = {name: case[name] for name in size_names if name in case}
    for name, kind in variables.items():
        if isinstance(kind, Array):
            if name not in case:
                case[name] = _array(draw, kind, sizes)
            sizes.update(zip(kind.axes, kind.shape(case[name]), strict=True))
    for name, kind in variables.items():
        if name not in case and name in size_names:
            case[name] = sizes.get(name) or draw(spectral.lengths(1, _LONGEST_RANGE))
        elif name not in case and not isinstance(kind, Array):
            case[name] = kind.drawn(draw, sizes)
    return case


def _array(draw: st.DrawFn, kind: Array, sizes: dict[str, int]) -> Any:
    unbounded = kind.low is None and kind.high is None
    if isinstance(kind, PointSet) and unbounded and len(set(kind.axes) - set(sizes)) == 2:
        return draw(geometric.point_sets())
    for name in (x for axis in kind.axes for x in getattr(axis, "names", [axis] * is_free(axis))):
        sizes[name] = sizes.get(name) or draw(spectral.lengths(1, 6))
    assume(all(length_of(axis, sizes) > 0 for axis in kind.axes))
    return kind.drawn(draw, kind.shape_at(sizes))
