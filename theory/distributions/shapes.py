"""Spectra of several shapes with a chosen kγ at γ = 1, and the tasks of the experiments."""

from collections.abc import Callable
from fractions import Fraction

from margincheck.theory.arithmetic.rational import Vector
from margincheck.theory.distributions.laws import Law, Sign
from margincheck.theory.distributions.points import Product
from margincheck.theory.distributions.tasks import Separated

_SIGNAL = Fraction(4)  # the variance of the first coordinate, a sign times 2γ
_GRID = 1 << 16


def _with_tail(k: int, values: list[float]) -> Vector:
    """Scaled so that the spectrum, with the signal among its first k, crosses at k − ½."""
    factor = (k - 0.5) / sum(values[k - 1 :])
    return tuple(Fraction(round(x * factor * _GRID), _GRID) for x in values)


def _flat(k: int) -> Vector:
    return (Fraction(1),) * (2 * k - 1)


SHAPES: dict[str, Callable[[int], Vector]] = {
    "flat": _flat,
    "spiked": lambda k: (Fraction(4000),) * (k // 4) + _flat(k)[k // 4 :],
    "power-law": lambda k: _with_tail(k, [1 / (i + 1) for i in range(4 * k - 1)]),
    "exponential": lambda k: _with_tail(k, [0.25 ** (i / k) for i in range(3 * k - 1)]),
    "faint": lambda k: _with_tail(k, [1.0] * (6 * k - 1)),
    "padded": lambda k: _flat(k) + (Fraction(0),) * (398 * k),
}


def signal_task(shape: str, law: Law, k: int) -> Separated:
    """Coordinate 1 is ±2 and the label its sign, so that ℓ*γ = 0 at γ = 1; the others follow."""
    return Separated(Product((Sign(), law), (_SIGNAL, *SHAPES[shape](k))))


def sign_task(d: int) -> Separated:
    """x is uniform on {±1}^d, and y = x1."""
    return Separated(Product((Sign(),), (Fraction(1),) * d))
