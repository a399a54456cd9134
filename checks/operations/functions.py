"""Logarithms, exponentials and other functions of numbers, whose exact values are balls."""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
import scipy  # `special` loads on first use
from flint import arb, fmpz

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    NUMBER,
    VECTOR,
    ArrayOperation,
    Bound,
    Function,
    Operation,
    Rounding,
    Sign,
    Theorem,
    Whole,
    lifted,
)
from margincheck.checks.operations.exact_numbers import End, Undefined, Value
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import TooClose, Undecided

_MOST_FACTORS = 10_000  # that are multiplied out; a longer product is a ball
# One term of kl, for the probabilities {0} and {1}.
DIVERGENCE = (
    "{0}*log({0}/{1}) if {0} > 0 and {1} > 0"
    " else 1/0 if {0} < 0 or {1} < 0 else 0 if {0} == 0 else oo"
)
_SINE_AND_COSINE = Theorem(
    id="sine-and-cosine",
    title="The range of sine and cosine",
    says="A sine and a cosine lie from −1 to 1.",
    then="abs(sin(x)) <= 1 and abs(cos(x)) <= 1",
)


def by_balls(
    enclose: Callable[[arb], arb], *, at_zero: int | str | None = None, rises: bool = False
) -> Callable[[Value], Value]:
    """The exact form of a function that has a value at every number, from its form on balls.

    `at_zero` is its value at 0, if that is rational.
    """
    # Equal arguments then give one object, which settles their ties.
    of_rational = lru_cache(maxsize=256)(lambda x: of_any(x))

    def of_any(x: End) -> Value:
        if isinstance(x, float):
            raise Undefined("a function of an infinity")
        return algebraic.from_balls(lambda: enclose(algebraic.ball(x)))

    def at(x: Value) -> Value:
        if isinstance(x, Bracket):
            raise TooClose("a number is only known to within a bracket")
        if isinstance(x, Fraction):
            return of_rational(x) if x or at_zero is None else Fraction(at_zero)
        return of_any(x)

    return partial(exact.monotone, at) if rises else at


def finite(function: Callable[..., Floats]) -> Callable[..., Floats]:
    """A float form that gives NaN where it overflows, since the true value is not infinite."""

    def guarded(*values: Floats) -> Floats:
        found = function(*values)
        return np.where(np.isinf(found) & np.isfinite(values[0]), np.nan, found)

    return guarded


def _float_logarithm(x: Floats) -> Floats:
    return np.log(np.where(x > 0, x, np.nan))


def _is_count(x: Floats) -> np.ndarray:
    return (x >= 0) & (np.abs(x - np.rint(x)) < 1e-9)


def _factorial(number: Value) -> Value:
    if (n := exact.whole_number(number, 0, "a factorial of what")) <= _MOST_FACTORS:
        return Fraction(math.factorial(n))
    return algebraic.from_balls(lambda: arb(n + 1).gamma())


def _gamma(x: Value) -> Value:
    if isinstance(x, Fraction) and x.denominator == 1:
        if x <= 0:
            raise Undefined("Gamma of 0 or of a negative whole number")
        return _factorial(x - 1)
    if isinstance(x, Algebraic) and x <= 0 and x == math.floor(x):
        raise Undefined("Gamma of 0 or of a negative whole number")
    return _gamma_by_balls(x)


def _float_gamma(x: Floats) -> Floats:
    return np.where(_is_count(-x), np.nan, scipy.special.gamma(x))


def _lambert(x: Value) -> Value:
    """The principal branch, which begins at -1/e."""
    if exact.order(x, -algebraic.exp(Fraction(-1))) < 0:
        raise Undefined("lambertw of a number below -1/e")
    return _lambert_by_balls(x)


def _float_lambert(x: Floats) -> Floats:
    return np.where(x >= -1 / np.e, np.real(scipy.special.lambertw(x)), np.nan)


_gamma_by_balls = by_balls(arb.gamma)
_lambert_by_balls = by_balls(arb.lambertw, at_zero=0, rises=True)


def _binomial(above: Value, below: Value) -> Value:
    n = exact.whole_number(above, 0, "a binomial of what")
    k = exact.whole_number(below, None, "a binomial of what")
    if (factors := min(k, n - k)) < 0:
        return Fraction(0)
    if factors <= _MOST_FACTORS and factors * n.bit_length() <= exact.MAX_WRITTEN_BITS:
        # FLINT is far faster, but takes only what fits in a machine word.
        return Fraction(int(fmpz.bin_uiui(n, k)) if n <= sys.maxsize else math.comb(n, k))
    return algebraic.from_balls(
        lambda: arb(n + 1).gamma() / arb(k + 1).gamma() * arb(n - k + 1).rgamma()
    )


def _float_binomial(n: Floats, k: Floats) -> Floats:
    found = scipy.special.comb(np.rint(n), np.rint(k))
    return np.where(_is_count(n) & _is_count(np.abs(k)), found, np.nan)


def _xlogy(a: Value, b: Value) -> Value:
    return a if exact.order(a, Fraction(0)) == 0 else exact.product([a, exact.logarithm(b)])


def _divergence(p: Sequence[Exact] | Exacts, q: Sequence[Exact] | Exacts) -> Value:
    if any(x < 0 for x in (*p, *q)):
        raise Undefined("kl of what is not a probability")
    if any(x > 0 and y == 0 for x, y in zip(p, q, strict=True)):
        return math.inf
    terms: list[Value] = [x * algebraic.log(x / y) for x, y in zip(p, q, strict=True) if x > 0]
    return exact.total(terms)


def _divergence_of_weights(p: Exacts, q: Exacts) -> Value:
    # Undefined would skip such cases, and a claim could then pass on the few that remain.
    if any(exact.total(list(each)) != 1 for each in (p, q)):
        raise Undecided("kl takes weights whose sum is 1")
    return _divergence(p, q)


def _float_divergence(p: Floats, q: Floats) -> Floats:
    is_valid = (p >= 0) & (q >= 0)
    return np.where(is_valid, scipy.special.rel_entr(p, q), np.nan)


ENTRIES: list[Operation] = [
    Function(
        name="exp",
        exact=exact.exponential,
        floats=finite(np.exp),
        intervals=intervals.exponential,
        derivatives=("exp(x)",),
        advice="for a matrix, write expm",
        domain=EVERYWHERE,
        sign=Sign.POSITIVE,
        is_transcendental=True,
    ),
    Function(
        name="log",
        exact=exact.logarithm,
        floats=_float_logarithm,
        intervals=intervals.logarithm,
        derivatives=("1/x",),
        advice="for a matrix, write logm",
        domain="x > 0",
        is_transcendental=True,
    ),
    Function(
        name="log2",
        exact=partial(exact.logarithm, binary=True),
        floats=lambda x: _float_logarithm(x) / np.log(2),
        intervals=intervals.binary_logarithm,
        derivatives=("1/(x*log(2))",),
        latex=r"\log_2\left(#1\right)",
        domain="x > 0",
        definition="log(x)/log(2)",
    ),
    Function(
        name="xlogy",
        operands=2,
        exact=_xlogy,
        floats=lambda a, b: np.where(a == 0, 0 * b, a * _float_logarithm(b)),
        derivatives=("log(y)", "x/y"),
        domain="x == 0 or y > 0",
        definition="0 if x == 0 else x*log(y)",
    ),
    Function(
        name="sin",
        exact=by_balls(arb.sin, at_zero=0),
        floats=np.sin,
        intervals=partial(intervals.wave, np.sin),
        derivatives=("cos(x)",),
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
        is_transcendental=True,
        estimates=("abs(f) <= min(1, abs(x))", "not 0 < x < 1 or f >= x/2"),
        facts=(_SINE_AND_COSINE,),
    ),
    Function(
        name="cos",
        exact=by_balls(arb.cos, at_zero=1),
        floats=np.cos,
        intervals=partial(intervals.wave, np.cos),
        derivatives=("-sin(x)",),
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
        is_transcendental=True,
        estimates=("abs(f) <= 1", "abs(x) > 1 or f >= 1/2"),
        facts=(_SINE_AND_COSINE,),
    ),
    Function(
        name="sinh",
        exact=by_balls(arb.sinh, at_zero=0, rises=True),
        floats=finite(np.sinh),
        intervals=partial(intervals.rising, np.sinh),
        derivatives=("cosh(x)",),
        domain=EVERYWHERE,
        definition="(exp(x) - exp(-x))/2",
    ),
    Function(
        name="cosh",
        exact=by_balls(arb.cosh, at_zero=1),
        floats=finite(np.cosh),
        intervals=lambda x: intervals.rising(np.cosh, intervals.absolute(x)),
        derivatives=("sinh(x)",),
        domain=EVERYWHERE,
        sign=Sign.POSITIVE,
        definition="(exp(x) + exp(-x))/2",
    ),
    Function(
        name="tanh",
        exact=by_balls(arb.tanh, at_zero=0, rises=True),
        floats=np.tanh,
        intervals=partial(intervals.rising, np.tanh),
        derivatives=("1/cosh(x)^2",),
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
        definition="(exp(2*x) - 1)/(exp(2*x) + 1)",
    ),
    Function(
        name="erf",
        exact=by_balls(arb.erf, at_zero=0, rises=True),
        floats=lambda x: scipy.special.erf(x),
        intervals=lambda x: intervals.rising(scipy.special.erf, x),
        derivatives=("2*exp(-x^2)/sqrt(pi)",),
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
        is_transcendental=True,
        estimates=("min(1, abs(x))/2 <= abs(f) <= 2*min(1, abs(x))", "sign(f) == sign(x)"),
    ),
    Function(
        name="Phi",
        exact=by_balls(lambda x: (-x / arb(2).sqrt()).erfc() / 2, at_zero="1/2", rises=True),
        floats=lambda x: scipy.special.ndtr(x),
        # Far out, SciPy's value errs by up to 1e-13 of itself.
        intervals=lambda x: intervals.outward(
            *x.map(scipy.special.ndtr)[:2], error=intervals.TINY, share=1e-11
        ),
        derivatives=("exp(-x^2/2)/sqrt(2*pi)",),
        latex=r"\Phi\left(#1\right)",
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.CONSTANT,
        is_transcendental=True,
        estimates=("0 < f < 1", "x < 0 or f >= 1/2"),
        facts=(
            Theorem(
                id="normal-law",
                title="The normal distribution function",
                says="Φ is a probability.",
                then="0 <= Phi(x) <= 1",
            ),
        ),
    ),
    Function(
        name="factorial",
        exact=_factorial,
        floats=finite(lambda n: np.where(_is_count(n), scipy.special.gamma(n + 1), np.nan)),
        latex="&1!",
        whole=Whole.ALWAYS,
        domain="x == floor(x) and x >= 0",
        sign=Sign.POSITIVE,
        estimates=("f >= 1", "x < 2 or x*log(x)/4 <= log(f) <= x*log(x)", "x >= 2 or f == 1"),
    ),
    Function(
        name="Gamma",
        exact=_gamma,
        floats=finite(_float_gamma),
        gradients=(lambda up, f, x: up * f * scipy.special.digamma(x),),
        latex=r"\Gamma\left(#1\right)",
        domain="x > 0 or x != floor(x)",
        is_transcendental=True,
    ),
    Function(
        name="lambertw",
        exact=_lambert,
        floats=_float_lambert,
        derivatives=("exp(-lambertw(x))/(1 + lambertw(x))",),
        is_transcendental=True,
    ),
    Function(
        name="binom",
        operands=2,
        exact=_binomial,
        floats=finite(_float_binomial),
        latex=r"\binom{#1}{#2}",
        whole=Whole.ALWAYS,
        domain="x == floor(x) and y == floor(y) and x >= 0",
        sign=Sign.NEVER_NEGATIVE,
    ),
    ArrayOperation(
        name="kl",
        takes=(VECTOR, VECTOR),
        gives=NUMBER,
        exact=_divergence_of_weights,
        floats=lambda p, q: _float_divergence(p, q).sum(axis=-1),
        gradients=(
            lambda up, f, p, q: lifted(up, 1) * (np.log(p / q) + 1),
            lambda up, f, p, q: -lifted(up, 1) * p / q,
        ),
        rounding=Rounding.SUM,
    ),
    ArrayOperation(
        name="kl",
        takes=(NUMBER, NUMBER),
        gives=NUMBER,
        exact=lambda p, q: _divergence((p, 1 - p), (q, 1 - q)),
        floats=lambda p, q: _float_divergence(p, q) + _float_divergence(1 - p, 1 - q),
        gradients=(
            lambda up, f, p, q: up * np.log(p * (1 - q) / (q * (1 - p))),
            lambda up, f, p, q: up * (q - p) / (q * (1 - q)),
        ),
        rounding=Rounding.SUM,
        definition=f"({DIVERGENCE.format('x', 'y')}) + ({DIVERGENCE.format('(1 - x)', '(1 - y)')})",
    ),
]
