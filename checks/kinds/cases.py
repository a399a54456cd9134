"""The strategy that a domain gets from its variables alone."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.axes import Size, is_free, length_of
from margincheck.checks.kinds.points import PointSet
from margincheck.theory.arithmetic.rational import Matrix, Vector

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

    from margincheck.checks.kinds import Variable

_LONGEST_RANGE = 40


def cases_of(
    variables: Mapping[str, "Variable"],
    start: "SearchStrategy[Mapping[str, object]] | None" = None,
    size_names: Sequence[str] = (),
) -> "SearchStrategy[dict[str, Any]]":
    """Cases with a value for each variable, keeping those that `start` draws."""
    from hypothesis.strategies import composite  # Hypothesis is slow to import

    return composite(_case)(variables, start, size_names)


def _case(
    draw: "DrawFn",
    variables: Mapping[str, "Variable"],
    start: "SearchStrategy[Mapping[str, object]] | None",
    size_names: Sequence[str],
) -> dict[str, Any]:
    from margincheck.checks.strategies import spectral

    case: dict[str, Any] = {} if start is None else dict(draw(start))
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


def _array(draw: "DrawFn", kind: Array, sizes: dict[str, int]) -> Vector | Matrix:
    from hypothesis import assume

    from margincheck.checks.strategies import spectral

    unbounded = kind.low is None and kind.high is None
    if isinstance(kind, PointSet) and unbounded and len(set(kind.axes) - set(sizes)) == 2:
        return draw(strategies.point_sets())
    names = []
    for axis in kind.axes:
        if isinstance(axis, Size):
            names += axis.names
        elif is_free(axis):
            names.append(axis)
    for name in names:
        sizes[name] = sizes.get(name) or draw(spectral.lengths(1, 6))
    assume(all(length_of(axis, sizes) > 0 for axis in kind.axes))
    return kind.drawn(draw, kind.shape_at(sizes))
