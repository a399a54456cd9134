"""The language's operations on arrays, in floats, for many cases along the leading axes.

NaN stands for a value that is undefined, or of which rounding would leave too few digits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.dimension import numeric as dimension
from margincheck.theory.shattering import numeric as shattering

_DUST = 1e-14  # of the largest singular value: a smaller one is taken for 0
_WORST_CONDITION = 1e6  # so that an inverse's error stays below what the search calls a violation
_LOPSIDED = 1e-9  # asymmetry that rounding does not explain
_MOST_EXPONENTS = 40
_MOST_POINTS = 14  # whose labellings are enumerated
_LARGEST_GROWTH = 300  # of a matrix whose exponential is still a float


def entry(rank: int) -> Callable[..., Floats]:
    def at(values: Floats, *positions: Any) -> Floats:
        batch, core = values.shape[:-rank], values.shape[-rank:]
        flat: Any = np.arange(np.prod(batch, dtype=int)).reshape(batch)
        valid: Any = True
        for position, length in zip(positions, core, strict=False):
            whole = np.rint(position)
            valid = valid & (whole >= 1) & (whole <= length) & (np.abs(position - whole) < 1e-9)
            flat = flat * length + np.where(valid, whole - 1, 0).astype(int)
        rest = core[len(positions) :]
        return np.where(lifted(valid, len(rest)), values.reshape(-1, *rest)[flat], np.nan)

    return at


def lifted(numbers: Any, rank: int) -> Floats:
    return np.reshape(numbers, np.shape(numbers) + (1,) * rank)


def norm(values: Any, rank: int) -> Floats:
    return np.sqrt(np.square(values).sum(axis=tuple(range(-rank, 0)))) if rank else np.abs(values)


def quotient(above: Any, below: Any) -> Floats:
    return np.where(below == 0, np.nan, above / below)


def exponential(values: Any) -> Floats:
    result = np.exp(values)
    return np.where(np.isinf(result) & np.isfinite(values), np.nan, result)


def logarithm(values: Any) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def eigenvalues(matrices: Floats) -> Floats:
    matrices, valid = _symmetric(matrices)
    return _without_dust(np.linalg.eigvalsh(matrices)[..., ::-1], valid)


def least_eigenvalue(matrices: Floats) -> Floats:
    """Of the symmetric part."""
    return eigenvalues((matrices + matrices.mT) / 2)[..., -1]


def spectrum(matrices: Floats) -> Floats:
    values = eigenvalues(matrices)
    return np.where(values[..., -1:] >= 0, values, np.nan)


def singular_values(matrices: Floats) -> Floats:
    matrices, valid = _finite(matrices)
    return _without_dust(np.linalg.svd(matrices, compute_uv=False), valid)


def rank(matrices: Floats) -> Floats:
    values = singular_values(matrices)
    return (values > 0).sum(axis=-1) + 0 * values[..., 0]


def determinant(matrices: Floats) -> Floats:
    values = singular_values(matrices)
    is_clear = values[..., -1] * _WORST_CONDITION > values[..., 0]
    found = np.where(is_clear, np.linalg.det(_finite(matrices)[0]), np.nan)
    return np.where(values[..., -1] == 0, 0.0, np.where(np.isinf(found), np.nan, found))


def inverse(matrices: Floats) -> Floats:
    valid = np.linalg.slogdet(_finite(matrices)[0])[0] != 0
    found = np.linalg.inv(np.where(lifted(valid, 2), matrices, np.eye(matrices.shape[-1])))
    valid &= norm(matrices, 2) * norm(found, 2) < _WORST_CONDITION * matrices.shape[-1]
    return np.where(lifted(valid, 2), found, np.nan)


def matrix_function(matrices: Floats, function: Callable[[Floats], Floats]) -> Floats:
    matrices, valid = _symmetric(matrices)
    values, vectors = np.linalg.eigh(matrices)
    values = _without_dust(values, valid)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def matrix_exponential(matrices: Floats) -> Floats:
    matrices = np.where(lifted(norm(matrices, 2) < _LARGEST_GROWTH, 2), matrices, np.nan)
    matrices, valid = _finite(matrices)
    if (_symmetric(matrices)[1] | ~valid).all():
        return np.where(lifted(valid, 2), matrix_function(matrices, np.exp), np.nan)
    return np.where(lifted(valid, 2), scipy.linalg.expm(matrices), np.nan)


def matrix_logarithm(matrices: Floats) -> Floats:
    return matrix_function(matrices, lambda values: np.log(_conditioned(values)))


def power(matrices: Floats, exponents: Any) -> Floats:
    is_whole = exponents == np.rint(exponents)
    found: Any = np.nan
    if not np.all(is_whole):
        raised = lifted(exponents, 1)
        found = matrix_function(
            matrices, lambda x: np.where((x == 0) & (raised > 0), 0, _conditioned(x) ** raised)
        )
    for whole in np.unique(np.asarray(exponents)[is_whole])[:_MOST_EXPONENTS]:
        base = inverse(matrices) if whole < 0 else matrices
        own = np.linalg.matrix_power(base, int(min(abs(whole), 2**20)))
        found = np.where(lifted(exponents == whole, 2), own, found)
    return np.where(np.isinf(found), np.nan, found)


def tail(spectra: Floats, skipped: Any) -> Floats:
    return entry(1)(dimension.tails(spectra), np.minimum(skipped, spectra.shape[-1]) + 1)


def k_gamma(spectra: Floats, margin: Any) -> Floats:
    return np.where(margin > 0, dimension.k_gamma(spectra, margin), np.nan) + 0 * spectra[..., 0]


def shattering_margin(points: Floats) -> Floats:
    points, valid = _finite(points)
    if _MOST_POINTS < points.shape[-2] <= points.shape[-1]:
        return np.full(valid.shape, np.nan)
    return np.where(valid, shattering.margin(points), np.nan)


def svm_margin(points: Floats, labels: Floats) -> Floats:
    def of_one(rows: Floats, signs: Floats) -> float:
        valid = np.isfinite(rows).all() and (np.abs(signs) == 1).all()
        return shattering.labelled_margin(rows, signs) if valid else np.nan

    return np.vectorize(of_one, signature="(m,d),(m)->()")(points, labels)


def unit_rows(values: Floats, *, keeps_short: bool) -> Floats:
    return values / np.maximum(norm(values, 1), keeps_short)[..., None]


def first_place(values: Floats, rank: int) -> Floats:
    return np.eye(1, int(np.prod(values.shape[-rank:]))).reshape(values.shape[-rank:])


def _finite(matrices: Floats) -> tuple[Floats, Any]:
    """LAPACK fails on a whole batch for one NaN."""
    valid = np.isfinite(matrices).all(axis=(-2, -1))
    return matrices if valid.all() else np.where(lifted(valid, 2), matrices, 0.0), valid


def _symmetric(matrices: Floats) -> tuple[Floats, Any]:
    matrices, valid = _finite(matrices)
    return matrices, valid & (norm(matrices - matrices.mT, 2) <= _LOPSIDED * norm(matrices, 2))


def _without_dust(values: Floats, valid: Any) -> Floats:
    is_dust = np.abs(values) <= _DUST * np.abs(values).max(axis=-1, keepdims=True)
    return np.where(lifted(valid, 1), np.where(is_dust, 0.0, values), np.nan)


def _conditioned(values: Floats) -> Floats:
    return np.where(values * _WORST_CONDITION > values.max(axis=-1, keepdims=True), values, np.nan)
