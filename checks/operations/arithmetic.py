"""Arithmetic, rounding and constants. A difference is a sum, and a quotient is a product."""

import math
from fractions import Fraction
from functools import reduce

import numpy as np
from flint import arb

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    Bound,
    EntryBound,
    Function,
    Rounding,
    Sign,
    Whole,
    unchanged,
)
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats

# Floats this near each other, as a share of their size, may well be equal but for rounding.
ROUNDING = 1e-13
# The gradients of the least or the greatest of two. A tie goes to the first.
_BY_THE_ONE_CHOSEN = lambda up, f, x, y: up * (f == x), lambda up, f, x, y: up * (f != x)


def _float_power(base: Floats, exponent: Floats) -> Floats:
    if np.ndim(exponent) == 0 and exponent >= 0:
        return base**exponent
    return np.where((base == 0) & (exponent < 0), np.nan, base**exponent)


def _constant(name: str, value: Exact | float, latex: str) -> Function:
    return Function(
        name=name, operands=0, exact=lambda: value, floats=lambda: np.float64(value), latex=latex
    )


ENTRIES = [
    Function(
        name="+",
        operands=None,
        exact=lambda *terms: exact.total(list(terms)),
        floats=lambda *terms: reduce(np.add, terms),
        gradients=(unchanged, unchanged),
        intervals=lambda *terms: reduce(intervals.add, terms),
        rounding=Rounding.SUM,
        whole=Whole.IF_OPERANDS_ARE,
        on_matrices=True,
        exact_takes_arrays=True,
        advice="for a multiple of the identity, write c*I(n)",
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    Function(
        name="-",
        exact=lambda x: exact.product([x, Fraction(-1)]),
        floats=np.negative,
        gradients=(lambda up, f, x: -up,),
        intervals=intervals.negative,
        rounding=Rounding.FIRST,
        whole=Whole.IF_OPERANDS_ARE,
        on_matrices=True,
        exact_takes_arrays=True,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    Function(
        name="*",
        operands=None,
        exact=lambda *factors: exact.product(list(factors)),
        floats=lambda *factors: reduce(np.multiply, factors),
        gradients=(lambda up, f, x, y: up * y, lambda up, f, x, y: up * x),
        intervals=lambda *factors: reduce(intervals.multiply, factors),
        rounding=Rounding.RELATIVE,
        whole=Whole.IF_OPERANDS_ARE,
        on_matrices=True,
        exact_takes_arrays=True,
        advice="* is entry by entry, and @ is the matrix product",
        domain=EVERYWHERE,
        bound=Bound.PRODUCT,
    ),
    Function(
        name="/",
        exact=lambda x: exact.power(x, Fraction(-1)),
        floats=lambda x: np.where(x == 0, np.nan, 1 / x),
        gradients=(lambda up, f, x: -up * f * f,),
        intervals=intervals.reciprocal,
        rounding=Rounding.RELATIVE,
        on_matrices=True,
        domain="x != 0",
    ),
    Function(
        name="^",
        operands=2,
        exact=exact.power,
        floats=_float_power,
        intervals=intervals.power,
        derivatives=("y*x^(y - 1)", "x^y*log(x)"),
        advice="only a square matrix has a power",
    ),
    Function(
        name="%",
        operands=2,
        exact=exact.remainder,
        floats=np.mod,
        gradients=(unchanged, lambda up, f, x, y: -up * np.floor(x / y)),
        intervals=intervals.remainder,
        whole=Whole.IF_OPERANDS_ARE,
        domain="y != 0",
    ),
    Function(
        name="sqrt",
        exact=lambda x: exact.power(x, Fraction(1, 2)),
        floats=np.sqrt,
        intervals=intervals.square_root,
        derivatives=("1/(2*sqrt(x))",),
        latex=r"\sqrt{#1}",
        advice="for a matrix, write sqrtm",
        domain="x >= 0",
        sign=Sign.NEVER_NEGATIVE,
    ),
    Function(
        name="abs",
        exact=exact.absolute,
        floats=np.abs,
        gradients=(lambda up, f, x: up * np.sign(x),),
        intervals=intervals.absolute,
        latex=r"\left|#1\right|",
        rounding=Rounding.FIRST,
        whole=Whole.IF_OPERANDS_ARE,
        on_matrices=True,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    Function(
        name="sign",
        exact=lambda x: exact.monotone(lambda end: Fraction(exact.order(end, Fraction(0))), x),
        floats=np.sign,
        intervals=lambda x: intervals.Interval(np.sign(x.lower), np.sign(x.upper), True),
        whole=Whole.ALWAYS,
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
    ),
    Function(
        name="min",
        operands=None,
        exact=exact.least,
        floats=lambda *values: reduce(np.minimum, values),
        gradients=_BY_THE_ONE_CHOSEN,
        intervals=lambda *values: reduce(intervals.least, values),
        whole=Whole.IF_OPERANDS_ARE,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    Function(
        name="max",
        operands=None,
        exact=exact.greatest,
        floats=lambda *values: reduce(np.maximum, values),
        gradients=_BY_THE_ONE_CHOSEN,
        intervals=lambda *values: reduce(intervals.greatest, values),
        whole=Whole.IF_OPERANDS_ARE,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    Function(
        name="floor",
        exact=exact.floor,
        floats=lambda x: np.floor(x + ROUNDING * np.abs(x)),
        intervals=intervals.floor,
        latex=r"\left\lfloor #1\right\rfloor",
        whole=Whole.ALWAYS,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        estimates=("abs(f - x) < 1", "f <= x", "f > 0 iff x >= 1", "f < 0 iff x < 0"),
    ),
    Function(
        name="ceil",
        exact=exact.ceiling,
        floats=lambda x: np.ceil(x - ROUNDING * np.abs(x)),
        intervals=intervals.ceiling,
        latex=r"\left\lceil #1\right\rceil",
        whole=Whole.ALWAYS,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        estimates=("abs(f - x) < 1", "f >= x", "f > 0 iff x > 0", "f < 0 iff x <= -1"),
    ),
    _constant("pi", algebraic.from_balls(arb.pi, irrational=True), r"\pi"),
    _constant("e", algebraic.exp(Fraction(1)), "e"),
    _constant("oo", math.inf, r"\infty"),
]
