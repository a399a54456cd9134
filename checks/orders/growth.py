"""Whether the largest ratio that was measured is still growing with the size of its case."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_RISE = 1.1  # by which the largest ratio must exceed that of smaller cases
_STEEP_RISE = 4 ** (1 / 3)  # how much a cube root rises when the size is multiplied by 4
_LEAST_TOP = 8  # smaller sizes show no trend
# A tilde's ratio is fitted as size^a·(1 + log size)^p.
_MOST_LOGARITHMS = 4  # the largest p
_LEAST_EXPONENT = 0.06  # the least a that counts as growth like a power
# Each fit reads the ratio at three sizes, which are these powers of the largest size. The second
# fit starts further out, so small cases sway it less.
_FITS = (1 / 3, 2 / 3, 1), (1 / 2, 3 / 4, 1)


class Point(NamedTuple):
    size: int
    ratio: float


def beyond_a_constant(points: Sequence[Point], reach: int) -> str:
    """How the ratio grows, if it does. `reach` is the largest size that was searched in full."""
    top = _top(points, reach)
    sizes = [each for each in (top // 16, top // 4, top) if each]
    ratios = [_best(points, size).ratio for size in sizes]
    if top >= _LEAST_TOP and ratios[-1] > _RISE * ratios[-2] > 0:
        return _listed([Point(*each) for each in zip(sizes, ratios, strict=True)])
    return ""


def is_steep(points: Sequence[Point], reach: int) -> bool:
    """Whether the ratio still rises as fast as a cube root of the size."""
    top = _top(points, reach)
    return _best(points, top).ratio > _STEEP_RISE * _best(points, top // 4).ratio > 0


def beyond_logarithms(points: Sequence[Point], reach: int) -> str:
    """How the ratio grows, if it does so like a power of the size."""
    if (top := _top(points, reach)) < _LEAST_TOP:
        return ""
    for powers in _FITS:
        first, middle, last = (_best(points, round(top**each)) for each in powers)
        is_rising = last.ratio > _RISE * middle.ratio > 0
        if is_rising and (exponent := _exponent(first, middle, last)) > _LEAST_EXPONENT:
            return f"{_listed([first, middle, last])}, like the size to the power {exponent:.2g}"
    return ""


def sizes_to_fit(top: int, *, is_tilde: bool) -> list[int]:
    """The sizes at which the largest ratio is needed, to see whether it grows."""
    if is_tilde:
        return sorted({round(top**power) for powers in _FITS for power in powers})
    return [top // 4, top] if top >= _LEAST_TOP else []


def past_a_peak(reach: int, *, is_tilde: bool) -> int:
    """The least size that shows a trend. A high ratio below it may hide the growth above."""
    return sizes_to_fit(reach, is_tilde=True)[0] if is_tilde else reach // 8 + 1


def is_largest_at(points: Sequence[Point], reach: int) -> bool:
    """Whether the ratio is largest near the greatest size that was searched, and only there."""
    best = _best(points, math.inf)
    return best.size >= max(0.9 * reach, _LEAST_TOP)


def _top(points: Sequence[Point], reach: int) -> int:
    # Past the optimiser's own sizes only a few cases are tried, and they may show nothing.
    return max(_best(points, math.inf).size, reach)


def _best(points: Sequence[Point], size: float) -> Point:
    """The point of the largest ratio up to a size. Of those that tie, it is the smallest."""
    within = [each for each in points if each.size <= size]
    most = max((each.ratio for each in within), default=0.0)
    return min((each for each in within if each.ratio >= most * (1 - 1e-9)), default=Point(0, 0.0))


def _exponent(first: Point, middle: Point, last: Point) -> float:
    """The a of the fit. A power rises alike from step to step, and a logarithm less and less."""
    late = _rises(middle, last)
    power = 0.0
    if first.ratio > 0 and first.size < middle.size:
        early = _rises(first, middle)
        slowing = early.ratio / early.size - late.ratio / late.size
        power = slowing / (early.logarithm / early.size - late.logarithm / late.size)
    return (late.ratio - min(max(power, 0), _MOST_LOGARITHMS) * late.logarithm) / late.size


class _Rises(NamedTuple):
    """The logarithms of the factors by which three things grow from one point to another."""

    ratio: float
    size: float
    logarithm: float


def _rises(one: Point, other: Point) -> _Rises:
    low, high = math.log(one.size), math.log(other.size)
    ratio = math.log(other.ratio) - math.log(one.ratio)
    return _Rises(ratio, high - low, math.log((1 + high) / (1 + low)))


def _listed(points: Sequence[Point]) -> str:
    return ", ".join(f"{x.ratio:.4g} up to size {x.size}" for x in dict.fromkeys(points) if x.ratio)
