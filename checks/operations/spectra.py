"""Operations that decompose a matrix: its spectrum, inverse, rank and functions."""

from fractions import Fraction
from functools import partial

import numpy as np

from margincheck.checks.operations import exact_spectra as exact
from margincheck.checks.operations import float_spectra as floats
from margincheck.checks.operations import matrix_intervals
from margincheck.checks.operations import spectral_gradients as gradients
from margincheck.checks.operations.arrays import exact_entry, float_entry, gradient_of_entry
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    MATRIX,
    NUMBER,
    SQUARE,
    VECTOR,
    ArrayOperation,
    Bound,
    EntryBound,
    Reordering,
    Rounding,
    Sign,
    Whole,
)
from margincheck.checks.operations.intervals import Interval
from margincheck.theory.arithmetic import arrays

_of_square = partial(ArrayOperation, takes=(SQUARE,), gives=SQUARE, is_cubic=True)
_step = partial(
    _of_square,
    name="",
    rounding=Rounding.FIRST,
    bound=Bound.FIRST_OPERAND,
    entry_bound=EntryBound.SIZE_OF_FIRST_TIMES_COUNT,
)
_of_spectrum = partial(
    ArrayOperation, takes=(SQUARE, NUMBER), gives=NUMBER, rounding=Rounding.FIRST
)

_EIGENVALUES = _step(
    gives=VECTOR,
    exact=exact.eigenvalues,
    floats=floats.eigenvalues,
    gradients=(gradients.of_eigenvalues,),
    intervals=matrix_intervals.real_eigenvalues,
)
_SINGULAR_VALUES = _step(
    takes=(MATRIX,),
    gives=VECTOR,
    exact=exact.singular_values,
    floats=floats.singular_values,
    gradients=(gradients.of_singular_values,),
    intervals=matrix_intervals.singular_values,
)
# Its exact form keeps the matrix, since a tail is often rational where the eigenvalues are not.
_SEMIDEFINITE_SPECTRUM = _step(
    gives=VECTOR,
    exact=exact.semidefinite,
    floats=floats.spectrum,
    gradients=(gradients.of_eigenvalues,),
    intervals=matrix_intervals.eigenvalues,
)

ENTRIES = [
    _EIGENVALUES,
    _SINGULAR_VALUES,
    _SEMIDEFINITE_SPECTRUM,
    _of_spectrum(
        name="eig",
        first_step=_EIGENVALUES,
        exact=exact_entry,
        floats=partial(float_entry, 1),
        gradients=(partial(gradient_of_entry, 1), None),
        latex=r"\lambda_{#2}(#1)",
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_spectrum(
        name="sv",
        takes=(MATRIX, NUMBER),
        first_step=_SINGULAR_VALUES,
        exact=exact_entry,
        floats=partial(float_entry, 1),
        gradients=(partial(gradient_of_entry, 1), None),
        latex=r"\sigma_{#2}(#1)",
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
        reordering=Reordering.IGNORED,
    ),
    _of_spectrum(
        name="opnorm",
        takes=(MATRIX,),
        first_step=_SINGULAR_VALUES,
        exact=lambda values: values[0],
        floats=lambda values: values[..., 0],
        gradients=(gradients.of_largest,),
        intervals=lambda values: values.map(lambda end: end[:, 0]),
        latex=r"\left\|#1\right\|_2",
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
        reordering=Reordering.IGNORED,
    ),
    _of_spectrum(
        name="tail",
        first_step=_SEMIDEFINITE_SPECTRUM,
        exact=exact.tail,
        floats=floats.tail,
        gradients=(gradients.of_tail, None),
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST_TIMES_COUNT,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_spectrum(
        name="k_gamma",
        first_step=_SEMIDEFINITE_SPECTRUM,
        exact=exact.k_gamma,
        floats=floats.k_gamma,
        intervals=matrix_intervals.k_gamma,
        rounding=Rounding.OWN,
        whole=Whole.ALWAYS,
        sign=Sign.POSITIVE,
        bound=Bound.CONSTANT,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="^",
        takes=(SQUARE, NUMBER),
        exact=exact.power,
        floats=floats.power,
        gradients=(gradients.of_base, gradients.of_exponent),
        intervals=matrix_intervals.power,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="inv",
        exact=arrays.inverse,
        floats=floats.inverse,
        gradients=(gradients.of_inverse,),
        latex="&1^{-1}",
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="det",
        gives=NUMBER,
        exact=arrays.determinant,
        floats=floats.determinant,
        gradients=(gradients.of_determinant,),
        intervals=matrix_intervals.determinant,
        domain=EVERYWHERE,
        bound=Bound.POWER_OF_FIRST,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="sqrtm",
        exact=partial(exact.power, exponent=Fraction(1, 2)),
        floats=lambda matrices: floats.power(matrices, 0.5),
        gradients=(gradients.of_square_root,),
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="expm",
        exact=arrays.exponential,
        floats=floats.matrix_exponential,
        gradients=(gradients.of_exponential,),
        domain=EVERYWHERE,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    _of_square(
        name="logm",
        exact=exact.logarithm,
        floats=floats.matrix_logarithm,
        gradients=(gradients.of_logarithm,),
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    ArrayOperation(
        name="rank",
        takes=(MATRIX,),
        gives=NUMBER,
        exact=arrays.rank,
        floats=floats.rank,
        intervals=lambda x: Interval(np.zeros(1), np.full(1, min(x.lower.shape[1:])), True),
        whole=Whole.ALWAYS,
        is_cubic=True,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.CONSTANT,
        reordering=Reordering.IGNORED,
    ),
    _of_square(
        name="kernel",
        takes=(MATRIX,),
        exact=exact.kernel,
        floats=floats.kernel,
        gradients=(gradients.of_kernel,),
        domain=EVERYWHERE,
        bound=Bound.CONSTANT,
    ),
]
