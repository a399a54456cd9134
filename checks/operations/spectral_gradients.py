"""The gradients of the operations in spectra.py. `Operation.gradients` explains their arguments.

Where eigenvalues or singular values are equal, each gives one of the subgradients.
"""

from collections.abc import Callable

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.checks.operations import float_spectra as floats
from margincheck.checks.operations.arrays import float_norm
from margincheck.checks.operations.entry import lifted
from margincheck.checks.operations.float_spectra import without_nans
from margincheck.theory.arithmetic.rational import Floats

# Between eigenvalues this near, as a share of their size, a secant is taken to be the tangent.
_NEARLY_EQUAL = 1e-7
_OnEigenvalues = Callable[[Floats], Floats]


def of_eigenvalues(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    matrices, is_symmetric = floats.symmetric(matrices)
    right = np.linalg.eigh(matrices)[1][..., ::-1]
    found = (right * upstream[..., None, :]) @ right.mT
    is_lopsided = ~is_symmetric & np.isfinite(result[..., 0])
    if np.any(is_lopsided):
        values, right = np.linalg.eig(matrices[is_lopsided])
        order = np.argsort(-values.real, axis=-1)[..., None, :]
        right = np.take_along_axis(right, order, axis=-1)
        weighted = right * upstream[is_lopsided][..., None, :]
        found[is_lopsided] = (weighted @ np.linalg.pinv(right)).real.mT
    return found


def of_singular_values(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(without_nans(matrices)[0], full_matrices=False)
    return (left * upstream[..., None, :]) @ right


def of_largest(upstream: Floats, result: Floats, values: Floats) -> Floats:
    return lifted(upstream, 1) * (np.arange(values.shape[-1]) == 0)


def of_tail(upstream: Floats, result: Floats, spectra: Floats, skipped: Floats) -> Floats:
    return lifted(upstream, 1) * (np.arange(spectra.shape[-1]) >= lifted(np.rint(skipped), 1))


def of_inverse(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    return -result.mT @ upstream @ result.mT


def of_determinant(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    return lifted(upstream * result, 2) * floats.inverse(matrices).mT


def of_kernel(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    """It holds among the matrices of the same rank."""
    inverses = np.linalg.pinv(without_nans(matrices)[0], rtol=floats.DUST)
    return -inverses.mT @ (upstream + upstream.mT) @ result


def of_square_root(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    return _of_function(upstream, matrices, np.sqrt, lambda x: 0.5 / np.sqrt(x))


def of_logarithm(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    return _of_function(upstream, matrices, np.log, np.reciprocal)


def of_exponential(upstream: Floats, result: Floats, matrices: Floats) -> Floats:
    matrices = np.where(np.isfinite(result), matrices, 0.0)
    if floats.symmetric(matrices)[1].all():
        return _of_function(upstream, matrices, np.exp, np.exp)
    # The exponential of [[M, D], [0, M]] has the derivative at M along D in its upper right corner.
    size, unit = matrices.shape[-1], lifted(float_norm(upstream, 2), 2)
    corner = without_nans(upstream / unit)[0]
    block = np.block([[matrices.mT, corner], [np.zeros_like(matrices), matrices.mT]])
    return scipy.linalg.expm(block)[..., :size, size:] * unit


def of_base(upstream: Floats, result: Floats, matrices: Floats, exponents: Floats) -> Floats:
    is_whole, raised = exponents == np.rint(exponents), lifted(exponents, 1)
    found = np.full_like(upstream, np.nan)
    if not np.all(is_whole):
        found = _of_function(
            upstream, matrices, lambda x: x**raised, lambda x: raised * x ** (raised - 1)
        )
    for whole in floats.whole_exponents(exponents):
        base = floats.inverse(matrices) if whole < 0 else matrices
        own = _of_whole_power(upstream, base, int(min(abs(whole), floats.HIGHEST_POWER)))
        own = of_inverse(own, base, matrices) if whole < 0 else own
        found = np.where(lifted(exponents == whole, 2), own, found)
    return found


def of_exponent(upstream: Floats, result: Floats, matrices: Floats, exponents: Floats) -> Floats:
    return (upstream * (result @ floats.matrix_logarithm(matrices))).sum(axis=(-2, -1))


def _of_whole_power(upstream: Floats, base: Floats, exponent: int) -> Floats:
    """Goes back through the repeated squaring that gives the power."""
    if exponent <= 1:
        return upstream * exponent
    if exponent % 2:
        lower = np.linalg.matrix_power(base, exponent - 1)
        return lower.mT @ upstream + _of_whole_power(upstream @ base.mT, base, exponent - 1)
    root = np.linalg.matrix_power(base, exponent // 2)
    return _of_whole_power(upstream @ root.mT + root.mT @ upstream, base, exponent // 2)


def _of_function(
    upstream: Floats, matrices: Floats, function: _OnEigenvalues, slope: _OnEigenvalues
) -> Floats:
    """Daleckii and Krein's formula: in the eigenbasis, each entry is scaled by a secant."""
    values, vectors = np.linalg.eigh(without_nans(matrices)[0])
    values = floats.without_dust(values, np.True_)
    images, slopes = function(values), slope(values)
    slopes = np.where(np.isinf(slopes), 0.0, slopes)  # a root's, which then keeps to the same rank
    gaps = values[..., :, None] - values[..., None, :]
    secants = np.where(
        np.abs(gaps) <= _NEARLY_EQUAL * np.abs(values[..., None]),
        (slopes[..., :, None] + slopes[..., None, :]) / 2,
        (images[..., :, None] - images[..., None, :]) / gaps,
    )
    return vectors @ (secants * (vectors.mT @ upstream @ vectors)) @ vectors.mT
