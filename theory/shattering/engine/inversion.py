"""G⁻¹ in floats, with a bound on its error that is measured after the fact."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.shattering.engine.gram import Gram


@dataclass(frozen=True)
class Form:
    """For every labelling, yᵀG⁻¹y is within `scale·error` of `scale·yᵀ·matrix·y`."""

    matrix: Floats
    error: float
    scale: Fraction


def float_inverse(gram: Gram) -> Form | None:
    """None unless the floats prove that G is positive definite.

    With any W and ‖WGWᵀ − I‖ ≤ η < 1, yᵀG⁻¹y is within a share η/(1 − η) of ‖Wy‖².
    """
    m, terms = gram.floats.shape
    if m > terms:
        return None
    with np.errstate(all="ignore"):
        try:
            whitener, defect = (
                _of_kernel(gram.floats) if gram.is_kernel else _of_points(gram.floats)
            )
        except np.linalg.LinAlgError:
            return None
        matrix = whitener.T @ whitener
        largest = np.square(np.abs(whitener).sum(axis=1)).sum()
    if not (defect < 0.25 and largest < 1e280):
        return None
    return Form((matrix + matrix.T) / 2, (2 * defect + _rounding(m)) * largest, 1 / gram.scale)


def near_dependence(gram: Gram) -> tuple[Floats, float]:
    """Coefficients v with ‖v‖₁ = 1 on few points, and a bound on ‖Σ vi·xi‖² in the floats' units.

    The margin is the least such norm, so this bounds it even where G cannot be inverted.
    """
    from scipy.linalg import cho_solve
    from scipy.linalg.lapack import dpotrf

    leading = gram.subset(range(min(len(gram), gram.dimension + 1)))
    products = leading.products()
    factor, failed_at = dpotrf(products, lower=True)
    sound = failed_at - 1 if failed_at else len(products)
    shares = np.append(
        np.diag(factor)[:sound] ** 2 / np.diag(products)[:sound], [0] * bool(failed_at)
    )
    last = int(np.maximum(shares, 1e-12).argmin())
    vector = np.zeros(len(gram))
    vector[last] = -1
    if last:
        vector[:last] = cho_solve((factor[:last, :last], True), products[:last, last])
    vector /= np.abs(vector).sum()
    sizes = np.abs(vector) @ np.abs(gram.floats)
    if gram.is_kernel:
        norm2 = max(vector @ gram.floats @ vector, 0) + _rounding(len(gram)) * sizes @ np.abs(
            vector
        )
    else:
        norm2 = np.square(np.abs(vector @ gram.floats) + _rounding(len(gram)) * sizes).sum()
    return vector, float(norm2) * (1 + _rounding(gram.floats.size)) + 1e-300


def has_exact_signs(gram: Gram, vector: Floats, norm2: float) -> bool:
    """Whether a near dependence of the first d + 1 points in d dimensions has a true one's signs.

    Mending its first d coefficients moves them by at most √(norm2/λmin), and 1/λmin ≤ tr G⁻¹.
    """
    d = gram.dimension
    form = float_inverse(gram.subset(range(d))) if len(gram) > d and vector[d] else None
    if form is None:
        return False
    return bool(np.square(vector[:d]).min() > 2 * norm2 * (np.trace(form.matrix) + form.error))


def _of_points(points: Floats) -> tuple[Floats, float]:
    m, d = points.shape
    whitener = np.linalg.inv(np.linalg.qr(points.T, mode="r")).T
    whitened = whitener @ points
    moved = _rounding(m) * np.linalg.norm(np.abs(whitener) @ np.abs(points))
    defect = np.linalg.norm(whitened @ whitened.T - np.eye(m)) + _rounding(d) * m
    return whitener, float(defect + 3 * moved)


def _of_kernel(kernel: Floats) -> tuple[Floats, float]:
    m = len(kernel)
    whitener = np.linalg.inv(np.linalg.cholesky(kernel).T).T
    sizes = np.abs(whitener) @ np.abs(kernel) @ np.abs(whitener).T
    defect = np.linalg.norm(whitener @ kernel @ whitener.T - np.eye(m))
    return whitener, float(defect + 2 * _rounding(m) * np.linalg.norm(sizes))


def _rounding(terms: int) -> float:
    """Covers a sum of so many products, the rounding of the input, and of the bound itself."""
    return 1.5 * (terms + 6) * UNIT
