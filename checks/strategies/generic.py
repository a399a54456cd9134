"""The strategy that a domain gets from its variables alone."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from hypothesis import strategies as st

from margincheck.checks.strategies import geometric, numbers, spectral
from margincheck.checks.variables import (
    Array,
    Covariance,
    Definite,
    Integer,
    Orthogonal,
    PointSet,
    Probabilities,
    Projection,
    Real,
    Signs,
    Spectrum,
    Symmetric,
    Variable,
    Weights,
)
from margincheck.theory.arithmetic import rational
from margincheck.theory.dimension.symbolic import complement_projection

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
        elif name not in case and isinstance(kind, Integer):
            case[name] = draw(_integers(kind.low, kind.highest(sizes)))
        elif name not in case and isinstance(kind, Real):
            case[name] = draw(_reals(kind))
    return case


def _integers(low: int | None, high: int | None) -> st.SearchStrategy[int]:
    if low is not None and high is not None:
        return st.integers(low, max(low, high))
    distances = st.one_of(st.integers(0, 12), st.integers(0, 200), st.integers(0, 2000))
    if low is None and high is None:
        return st.builds(mul, distances, st.sampled_from([1, -1]))
    return distances.map(lambda distance: (high or 0) - distance if low is None else low + distance)


def _reals(kind: Real) -> st.SearchStrategy[Fraction]:
    low, high = kind.low, kind.high
    distances = st.builds(lambda a, b: a * b, numbers.positive_rationals(30), numbers.scales())
    if low is not None and high is not None:
        return distances.map(lambda odds: low + (high - low) * odds / (1 + odds))
    if low is not None:
        return distances.map(lambda distance: low + distance)
    if high is not None:
        return distances.map(lambda distance: high - distance)
    return st.builds(lambda a, sign: a * sign, distances, st.sampled_from([1, -1, 1, -1, 0]))


def _array(draw: st.DrawFn, kind: Array, sizes: Mapping[str, int]) -> Any:
    unbounded = kind.low is None and kind.high is None
    if isinstance(kind, PointSet) and unbounded and len(set(kind.axes) - set(sizes)) == 2:
        return draw(geometric.point_sets())
    free = [axis for axis in kind.axes if not axis.isdecimal()]
    shape = kind.shape_at({axis: sizes.get(axis) or draw(spectral.lengths(1, 6)) for axis in free})
    first, last = shape[0], shape[-1]
    if isinstance(kind, Definite):
        lift = draw(numbers.positive_rationals())
        return rational.shifted(draw(spectral.covariances(min_size=first, max_size=first)), lift)
    if isinstance(kind, Orthogonal):
        return draw(spectral.rotations(first))
    if isinstance(kind, Projection):
        removed = draw(st.lists(numbers.vectors(first, 2), min_size=1, max_size=first))
        return complement_projection(tuple(removed))
    if isinstance(kind, Covariance):
        return draw(spectral.covariances(min_size=first, max_size=first))
    if isinstance(kind, Spectrum):
        return draw(spectral.spectra(min_size=first, max_size=first))
    rows = st.lists(_entries(kind), min_size=last, max_size=last).map(tuple)
    if len(kind.axes) == 1:
        row = draw(rows)
        return tuple(x / sum(row) for x in row) if isinstance(kind, Probabilities) else row
    matrix = tuple(draw(rows) for _ in range(first))
    if isinstance(kind, Symmetric):
        return tuple(tuple(matrix[min(i, j)][max(i, j)] for j in range(last)) for i in range(first))
    return matrix


def _entries(kind: Array) -> st.SearchStrategy[Fraction]:
    if isinstance(kind, Signs):
        return st.sampled_from([Fraction(1), Fraction(-1)])
    if isinstance(kind, Weights):
        return st.integers(1, 6).map(Fraction)
    if kind.low is not None and kind.high is not None:
        return st.fractions(kind.low, kind.high, max_denominator=8)
    low = kind.low if kind.low is not None else (6 if kind.high is None else kind.high) - 12
    return st.integers(low, low + 12).map(Fraction)
