"""The float forms of the operations in spectra.py, for many cases along the leading axes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.checks.operations import real_spectra
from margincheck.checks.operations.arrays import float_entry, float_norm
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.dimension import numeric as dimension

Flags: TypeAlias = np.ndarray | np.bool_  # one for each matrix of a batch
DUST = 1e-14  # of the largest singular value: a smaller one is taken for 0
_WORST_CONDITION = 1e6  # so that an inverse's error stays below what the search calls a violation
_LOPSIDED = 1e-9  # asymmetry that rounding does not explain
_MOST_EXPONENTS = 40  # different whole ones in one batch
HIGHEST_POWER = 2**20
_LARGEST_GROWTH = 300  # of a matrix whose exponential is still a float


def eigenvalues(matrices: Floats) -> Floats:
    """Descending, and NaN unless they are all real."""
    found = symmetric_eigenvalues(matrices)
    matrices, is_finite = without_nans(matrices)
    is_lopsided = is_finite & np.isnan(found[..., 0])
    if np.any(is_lopsided) and matrices.shape[-1] <= real_spectra.MAX_SIDE:
        values = np.linalg.eigvals(lopsided := matrices[is_lopsided])
        is_real = np.abs(values.imag).max(axis=-1) <= _LOPSIDED * float_norm(lopsided, 2)
        found[is_lopsided] = without_dust(np.sort(values.real)[..., ::-1], is_real)
    return found


def symmetric_eigenvalues(matrices: Floats) -> Floats:
    matrices, valid = symmetric(matrices)
    return without_dust(np.linalg.eigvalsh(matrices)[..., ::-1], valid)


def least_eigenvalue(matrices: Floats) -> Floats:
    """The least eigenvalue of each matrix's symmetric part."""
    return symmetric_eigenvalues((matrices + matrices.mT) / 2)[..., -1]


def spectrum(matrices: Floats) -> Floats:
    values = symmetric_eigenvalues(matrices)
    return np.where(values[..., -1:] >= 0, values, np.nan)


def singular_values(matrices: Floats) -> Floats:
    matrices, valid = without_nans(matrices)
    return without_dust(np.linalg.svd(matrices, compute_uv=False), valid)


def rank(matrices: Floats) -> Floats:
    values = singular_values(matrices)
    return (values > 0).sum(axis=-1) + 0 * values[..., 0]


def determinant(matrices: Floats) -> Floats:
    values = singular_values(matrices)
    is_clear = values[..., -1] * _WORST_CONDITION > values[..., 0]
    found = np.where(is_clear, np.linalg.det(without_nans(matrices)[0]), np.nan)
    return np.where(values[..., -1] == 0, 0.0, np.where(np.isinf(found), np.nan, found))


def inverse(matrices: Floats) -> Floats:
    valid = np.linalg.slogdet(without_nans(matrices)[0])[0] != 0
    found = np.linalg.inv(np.where(lifted(valid, 2), matrices, np.eye(matrices.shape[-1])))
    valid &= float_norm(matrices, 2) * float_norm(found, 2) < _WORST_CONDITION * matrices.shape[-1]
    return np.where(lifted(valid, 2), found, np.nan)


def matrix_function(matrices: Floats, function: Callable[[Floats], Floats]) -> Floats:
    matrices, valid = symmetric(matrices)
    values, vectors = np.linalg.eigh(matrices)
    values = without_dust(values, valid)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def matrix_exponential(matrices: Floats) -> Floats:
    matrices = np.where(lifted(float_norm(matrices, 2) < _LARGEST_GROWTH, 2), matrices, np.nan)
    matrices, valid = without_nans(matrices)
    if (symmetric(matrices)[1] | ~valid).all():
        return np.where(lifted(valid, 2), matrix_function(matrices, np.exp), np.nan)
    return np.where(lifted(valid, 2), scipy.linalg.expm(matrices), np.nan)


def matrix_logarithm(matrices: Floats) -> Floats:
    return matrix_function(matrices, lambda values: np.log(_conditioned(values)))


def power(matrices: Floats, exponents: Floats | float) -> Floats:
    is_whole = exponents == np.rint(exponents)
    found: Floats | float = np.nan
    if not np.all(is_whole):
        raised = lifted(exponents, 1)
        found = matrix_function(
            matrices, lambda x: np.where((x == 0) & (raised > 0), 0, _conditioned(x) ** raised)
        )
    for whole in whole_exponents(exponents):
        base = inverse(matrices) if whole < 0 else matrices
        own = np.linalg.matrix_power(base, int(min(abs(whole), HIGHEST_POWER)))
        found = np.where(lifted(exponents == whole, 2), own, found)
    return np.where(np.isinf(found), np.nan, found)


def whole_exponents(exponents: Floats | float) -> Floats:
    return np.unique(np.asarray(exponents)[exponents == np.rint(exponents)])[:_MOST_EXPONENTS]


def tail(spectra: Floats, skipped: Floats) -> Floats:
    return float_entry(1, dimension.tails(spectra), np.minimum(skipped, spectra.shape[-1]) + 1)


def k_gamma(spectra: Floats, margin: Floats) -> Floats:
    return np.where(margin > 0, dimension.k_gamma(spectra, margin), np.nan) + 0 * spectra[..., 0]


def kernel(matrices: Floats) -> Floats:
    matrices, valid = without_nans(matrices)
    _, values, directions = np.linalg.svd(matrices, full_matrices=False)
    values = without_dust(values, valid)
    spanned = directions * np.where(values == 0, 0, _conditioned(values) * 0 + 1)[..., None]
    return np.eye(matrices.shape[-1]) - spanned.mT @ spanned


def without_nans(matrices: Floats) -> tuple[Floats, Flags]:
    """Puts zeros for each matrix that is not finite, and says which matrices were finite.

    LAPACK would fail on a whole batch for one NaN.
    """
    valid = np.isfinite(matrices).all(axis=(-2, -1))
    return matrices if valid.all() else np.where(lifted(valid, 2), matrices, 0.0), valid


def symmetric(matrices: Floats) -> tuple[Floats, Flags]:
    """As `without_nans`, but says which matrices are finite and symmetric."""
    matrices, valid = without_nans(matrices)
    return matrices, valid & (
        float_norm(matrices - matrices.mT, 2) <= _LOPSIDED * float_norm(matrices, 2)
    )


def without_dust(values: Floats, valid: Flags) -> Floats:
    is_dust = np.abs(values) <= DUST * np.abs(values).max(axis=-1, keepdims=True)
    return np.where(lifted(valid, 1), np.where(is_dust, 0.0, values), np.nan)


def _conditioned(values: Floats) -> Floats:
    return np.where(values * _WORST_CONDITION > values.max(axis=-1, keepdims=True), values, np.nan)
