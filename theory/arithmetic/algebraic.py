"""Exact real numbers: Fractions, and irrationals that are compared without error.

Rigorous balls settle a comparison unless it is a tie. Only then are minimal polynomials
computed, which settle that too.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpq_mpoly_ctx, fmpq_poly

from margincheck.theory.errors import TooClose, Undecided

MAX_DEGREE = 200
_MOST_ELIMINATION = 10**8  # a polynomial's degree squared, times the bits of its coefficients
PRECISIONS = tuple(64 << step for step in range(10))
_LONGEST_EXPONENT = 1 << 22  # in bits; exp(-10^30) as a fraction would fill the memory
_BALLS_ALONE_UP_TO = 256
_UNPROVABLE_TIE = (
    1024  # bits to which two numbers agree before balls give up, if nothing else helps
)
_LOST_IN_ROUNDING = 64  # bits of those, which a ball may lack
_MOST_FOR_A_DIGIT = 8192  # bits of precision, for a number that has no digit at less
_PRECISION_LOCK = threading.RLock()
_SETTLES_TIES = ContextVar("settles ties", default=True)


@contextmanager
def at_precision(bits: int) -> Iterator[None]:
    """FLINT has one working precision for all threads, so they take turns."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


@contextmanager
def by_balls_alone() -> Iterator[None]:
    """For a while, a comparison that short balls cannot settle is TooClose, which is quick."""
    before = _SETTLES_TIES.set(False)
    try:
        yield
    finally:
        _SETTLES_TIES.reset(before)


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


class Algebraic:
    """A real number, known by shrinking balls and by a polynomial that vanishes at it.

    >>> root = sqrt(Fraction(2))
    >>> (1 + root) * (root - 1) == 1
    True
    """

    def __init__(
        self,
        enclose: Callable[[], arb],
        annihilator: Callable[[], fmpq_poly],
        *,
        irrational: bool = False,
        square: Exact | None = None,
    ) -> None:
        self._enclose = enclose
        self._annihilator = annihilator
        self._balls: dict[int, arb] = {}
        self.irrational = irrational
        self.square = square
        self._negative_of: Algebraic | None = None  # so that x - x is exactly 0

    def ball(self) -> arb:
        """An enclosure at the working precision."""
        if ctx.prec not in self._balls:
            self._balls[ctx.prec] = self._enclose()
        return self._balls[ctx.prec]

    @cached_property
    def minimal_polynomial(self) -> fmpq_poly:
        factors = [factor for factor, _ in self._annihilator().factor()[1]]
        for precision in PRECISIONS:
            if len(factors) == 1:
                return factors[0] / factors[0].leading_coefficient()
            with at_precision(precision):
                factors = [f for f in factors if _horner(f, self.ball()).contains(0)]
        raise TooClose("two algebraic numbers are too close to tell apart")

    def simplified(self) -> Exact:
        """The same number, as a Fraction if it is rational."""
        if self.irrational or self.minimal_polynomial.degree() > 1:
            return self
        return -to_fraction(self.minimal_polynomial[0])

    def __float__(self) -> float:
        enclosure = accurate_ball(self)
        return 0.0 if enclosure.contains(0) else float(enclosure)

    def __floor__(self) -> int:
        for precision in PRECISIONS:
            with at_precision(precision):
                if self.ball().rad() < 0.25:
                    nearest = round(_midpoint(self.ball()))
                    return nearest if self >= nearest else nearest - 1
        raise Undecided("a number is too large to round")

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __add__(self, other: Operand) -> Exact:
        if not isinstance(other, Operand):
            return NotImplemented
        if self._negative_of is other or getattr(other, "_negative_of", None) is self:
            return Fraction(0)
        return Algebraic(
            lambda: self.ball() + ball(other),
            lambda: _eliminate(self, other, product=False),
            irrational=self.irrational and not isinstance(other, Algebraic),
        )

    def __mul__(self, other: Operand) -> Exact:
        if not isinstance(other, Operand):
            return NotImplemented
        if not isinstance(other, Algebraic) and other == 0:
            return Fraction(0)
        product = Algebraic(
            lambda: self.ball() * ball(other),
            lambda: _eliminate(self, other, product=True),
            irrational=self.irrational and not isinstance(other, Algebraic),
        )
        if not isinstance(other, Algebraic) and other == -1:
            product._negative_of = self
        return product

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Exact:
        return self * -1

    def __abs__(self) -> Exact:
        return self if self >= 0 else -self

    def __sub__(self, other: Operand) -> Exact:
        return self + -other

    def __rsub__(self, other: Operand) -> Exact:
        return -self + other

    def __truediv__(self, other: Operand) -> Exact:
        return self * (Fraction(1) / other)

    def __rtruediv__(self, other: Operand) -> Exact:
        if self == 0:
            raise ZeroDivisionError
        reciprocal = Algebraic(
            lambda: 1 / self.ball(),
            lambda: fmpq_poly(self.minimal_polynomial.coeffs()[::-1]),
            irrational=self.irrational,
        )
        return reciprocal * other

    def __pow__(self, exponent: int) -> Exact:
        if exponent < 0:
            return Fraction(1) / self**-exponent
        if self.square is not None and exponent % 2 == 0:
            return self.square ** (exponent // 2)

        def annihilator() -> fmpq_poly:
            # Dividing x^exponent takes a step for each degree, where squaring takes a few.
            reduced = fmpq_poly([1])
            for bit in f"{exponent:b}":
                reduced = (reduced**2).left_shift(int(bit)) % self.minimal_polynomial
            return self.substituted_in(reduced)._annihilator()

        return Algebraic(lambda: self.ball() ** exponent, annihilator)

    def substituted_in(self, polynomial: fmpq_poly) -> Algebraic:
        """The value of a rational polynomial at this number."""

        def annihilator() -> fmpq_poly:
            x, y = _RING.gens()
            reduced, degree = polynomial % self.minimal_polynomial, self.minimal_polynomial.degree()
            _require_few_digits(degree, degree * _height(reduced))
            return _resultant(_horner(self.minimal_polynomial, y), x - _horner(reduced, y))

        return Algebraic(lambda: _horner(polynomial, self.ball()), annihilator)

    def __eq__(self, other: object) -> bool:
        return compare(self, other) == 0 if isinstance(other, Operand) else NotImplemented

    def __lt__(self, other: Operand) -> bool:
        return compare(self, other) < 0

    def __le__(self, other: Operand) -> bool:
        return compare(self, other) <= 0

    def __gt__(self, other: Operand) -> bool:
        return compare(self, other) > 0

    def __ge__(self, other: Operand) -> bool:
        return compare(self, other) >= 0

    def __repr__(self) -> str:
        if isinstance(self.square, Fraction):
            return f"sqrt({to_fmpq(self.square)})"
        if 1e-300 < abs(nearest := float(self)) < math.inf:
            return f"{nearest:.15g}..."
        enclosure = accurate_ball(self)
        return "0..." if enclosure.contains(0) else f"{enclosure.str(15, radius=False)}..."


Exact: TypeAlias = Fraction | Algebraic
Operand: TypeAlias = int | Fraction | Algebraic
_RING = fmpq_mpoly_ctx.get(("x", "y"))


def ball(value: Operand) -> arb:
    return value.ball() if isinstance(value, Algebraic) else arb(to_fmpq(value))


def compare(left: Operand, right: Operand) -> int:
    """-1, 0 or 1, as `left` is below, at or above `right`."""
    if left is right:
        return 0
    tie_possible, obstacle = not _one_is_irrational(left, right), None
    for precision in PRECISIONS:
        with at_precision(precision):
            a, b = ball(left), ball(right)
            if a < b:
                return -1
            if a > b:
                return 1
            if a == b:  # both are balls of radius 0
                return 0
            if precision >= _BALLS_ALONE_UP_TO and not _SETTLES_TIES.get():
                break
            if obstacle and precision >= _UNPROVABLE_TIE and not _needs_more_bits(a, b):
                raise TooClose(_why_undecided(a, b, obstacle))
            if tie_possible and precision >= _BALLS_ALONE_UP_TO:
                try:
                    polynomial = minimal(left)
                    tie_possible = polynomial == minimal(right)
                except TooClose as error:
                    tie_possible, obstacle = False, error
                # Where the derivative keeps its sign there is room for one root only.
                if tie_possible and not _horner(polynomial.derivative(), a.union(b)).contains(0):
                    return 0
    raise TooClose("two algebraic numbers are too close to tell apart")


def _needs_more_bits(a: arb, b: arb) -> bool:
    """Whether one ball has lost its digits, and a precision within reach may find them again.

    That happens to a difference of close numbers. The other ball shows how small it may be.
    """
    blurred, sharp = sorted((a, b), key=arb.rad, reverse=True)
    if not blurred.contains(0) or sharp.contains(0) or ctx.prec >= _MOST_FOR_A_DIGIT:
        return False
    return bool(blurred.rad() < abs(sharp) * arb(2) ** (_MOST_FOR_A_DIGIT - ctx.prec))


def _why_undecided(a: arb, b: arb, obstacle: TooClose) -> str:
    """Says what two balls that overlap do show. They agree only in the digits that they have."""
    both = a.union(b)
    if (bits := both.rel_accuracy_bits()) > 0:
        bits = _UNPROVABLE_TIE if bits >= _UNPROVABLE_TIE - _LOST_IN_ROUNDING else bits
        return f"two numbers are too close to call: they agree to {bits} bits, and {obstacle}"
    if not both.rad() < 1:
        return "a number is too large for even its first digit to be computed"
    return (
        "two numbers are too close to call: one is so near 0 that none of its digits could be"
        f" computed, and {obstacle}"
    )


def root(value: Exact, degree: int) -> Exact:
    """The non-negative `degree`-th root of a non-negative number."""
    if value < 0:
        raise ArithmeticError("the root of a negative number")
    if value == 0:
        return Fraction(0)
    if isinstance(value, Fraction):
        exact = to_fmpq(value)
        guess = Fraction(int(exact.p.root(degree)), int(exact.q.root(degree)))
        if guess**degree == value:
            return guess
    return root_of_positive(value, degree)


def root_of_positive(value: Exact, degree: int) -> Algebraic:
    """A rational `value` must have no rational root."""
    return Algebraic(
        lambda: ball(value).root(degree),
        lambda: minimal(value)(fmpq_poly([0] * degree + [1])),
        irrational=isinstance(value, Fraction),
        square=value if degree == 2 else None,
    )


def sqrt(value: Exact) -> Exact:
    return root(value, 2)


def real_roots(irreducible: fmpq_poly) -> list[Exact]:
    """The real roots of an irreducible polynomial, in ascending order."""
    if irreducible.degree() == 1:
        return [-to_fraction(irreducible[0] / irreducible[1])]

    @cache
    def balls(precision: int) -> list[arb]:
        with at_precision(precision):
            roots = irreducible.numer().complex_roots()
        return sorted((z.real for z, _ in roots if z.imag.is_zero()), key=_midpoint)

    def nth(index: int) -> Algebraic:
        return Algebraic(lambda: balls(ctx.prec)[index], lambda: irreducible, irrational=True)

    return [nth(index) for index in range(len(balls(PRECISIONS[0])))]


def from_balls(
    enclose: Callable[[], arb], *, irrational: bool = False, what: str = "transcendental functions"
) -> Algebraic:
    """A number such as π: comparisons are rigorous, but a tie is undecided.

    `what` names numbers of its kind, for the message about such a tie.
    """

    def unknown() -> fmpq_poly:
        raise TooClose(f"a tie of {what} cannot be decided")

    return Algebraic(enclose, unknown, irrational=irrational)


def accurate_ball(value: Operand, bits: int = 55) -> arb:
    """An enclosure with so many correct bits, unless the number is 0 or all but."""
    for precision in PRECISIONS[:6]:
        with at_precision(precision):
            if (enclosure := ball(value)).rel_accuracy_bits() >= bits:
                break
    return enclosure


def leading_digits(value: Operand, count: int) -> str:
    """Writes a number that is not 0 with up to so many correct digits, however small it is."""
    for precision in PRECISIONS:
        with at_precision(precision):
            if (enclosure := ball(value)).rel_accuracy_bits() > 4 * count:
                break
    return str(enclosure.str(count, radius=False))


# The cache makes equal arguments give one object, which settles their ties.
@lru_cache(maxsize=1024)
def _of_rational(name: str, value: Fraction) -> Algebraic:
    return from_balls(lambda: getattr(ball(value), name)(), irrational=True)


def exp(value: Exact) -> Exact:
    if isinstance(value, Algebraic):
        return from_balls(lambda: value.ball().exp())
    return _of_rational("exp", value) if value else Fraction(1)


def log(value: Exact) -> Exact:
    """Of a positive number."""
    if isinstance(value, Algebraic):
        return from_balls(lambda: value.ball().log())
    return Fraction(0) if value == 1 else _of_rational("log", value)


def log2(value: Exact) -> Exact:
    if isinstance(value, Fraction) and (value.numerator * value.denominator).bit_count() == 1:
        return Fraction(value.numerator.bit_length() - value.denominator.bit_length())
    return log(value) / log(Fraction(2))


def folded(operation: Callable[[Any, Any], Any], values: Iterable[Any]) -> Any:
    """Pairwise, so that many irrationals make a shallow expression, and fractions stay short."""
    terms = list(values)
    while len(terms) > 1:
        terms = [*map(operation, terms[::2], terms[1::2]), *terms[len(terms) // 2 * 2 :]]
    return terms[0]


def approximation(value: Exact, bits: int) -> Fraction:
    """A rational that agrees with `value` to about `bits` binary digits."""
    if isinstance(value, Fraction):
        return value
    with at_precision(bits):
        enclosure = value.ball()
    # A root of what cancels to 0 has no ball at all until the precision is higher.
    enclosure = enclosure if enclosure.is_finite() else accurate_ball(value, bits)
    return _midpoint(enclosure) if enclosure.is_finite() else Fraction(0)


def _midpoint(enclosure: arb) -> Fraction:
    mantissa, exponent = enclosure.mid().man_exp()
    if exponent < -_LONGEST_EXPONENT:
        return Fraction(0)
    if exponent > _LONGEST_EXPONENT:
        raise Undecided("a number is too large to write out")
    return int(mantissa) * Fraction(2) ** int(exponent)


def _one_is_irrational(left: Operand, right: Operand) -> bool:
    known = [value for value in (left, right) if isinstance(value, Algebraic)]
    return len(known) == 1 and known[0].irrational


def minimal(value: Operand) -> fmpq_poly:
    if isinstance(value, Algebraic):
        return value.minimal_polynomial
    return fmpq_poly([-to_fmpq(value), 1])


def _horner(polynomial: fmpq_poly, at: Any) -> Any:
    total = at * 0
    for coefficient in reversed(polynomial.coeffs()):
        total = total * at + coefficient
    return total


def _eliminate(left: Operand, right: Operand, *, product: bool) -> fmpq_poly:
    """A polynomial that vanishes at the sum, or the product, of two numbers."""
    first, second = minimal(left), minimal(right)
    if first.degree() * second.degree() > MAX_DEGREE:
        raise TooClose(f"a tie of algebraic numbers of degree above {MAX_DEGREE} cannot be decided")
    degree = first.degree() * second.degree()
    length = first.degree() * _height(second) + second.degree() * _height(first)
    _require_few_digits(degree, length)
    x, y = _RING.gens()
    if product:
        terms = {(i, second.degree() - i): c for i, c in enumerate(second.coeffs())}
        return _resultant(_horner(first, y), _RING.from_dict(terms))
    return _resultant(_horner(first, y), _horner(second, x - y))


def _require_few_digits(degree: int, bits: int) -> None:
    """A resultant of this degree, with coefficients of so many bits, may take too long."""
    if degree**2 * bits > _MOST_ELIMINATION:
        raise TooClose("a tie of algebraic numbers with so many digits cannot be decided")


def _height(polynomial: fmpq_poly) -> int:
    return int(polynomial.numer().height_bits())


def _resultant(first: Any, second: Any) -> fmpq_poly:
    terms = first.resultant(second, "y").to_dict()
    degree = max(power for power, _ in terms)
    return fmpq_poly([terms.get((power, 0), 0) for power in range(degree + 1)])
