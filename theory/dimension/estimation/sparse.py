"""Tails of large sparse data from its trace and leading eigenvalues, never making it dense."""

import math
from functools import partial
from typing import Any, NoReturn

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data.preparation import TOO_UNEVEN
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation.sampling import HeldOut
from margincheck.theory.dimension.estimation.settling import Estimates
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_EIGENVALUES = 256
MAX_SIDE = 1_000_000
_SMALL_SIDE = 3000
_BATCH = 32
_HELD_ROWS = 8192


def compacted(matrix: Any, *, normalize: bool) -> Any:
    """Without its empty columns, and with rows of length 1 if asked."""
    used, indices = np.unique(matrix.indices, return_inverse=True)
    shape = matrix.shape[0], max(1, len(used))
    if min(shape) > MAX_SIDE:
        raise LimitExceeded(f"sparse data is limited to {MAX_SIDE:,} on its shorter side")
    compact = csr_array((matrix.data, indices, matrix.indptr), shape=shape)
    if not normalize:
        if matrix.data.any() and not 1e-90 < np.abs(matrix.data).max() < 1e90:
            raise InvalidInput(TOO_UNEVEN)
        return compact
    # Each row's largest entry becomes 1 first, since its square may not fit a float.
    largest = np.repeat(abs(compact).max(axis=1).toarray().ravel(), np.diff(compact.indptr))
    compact.data = compact.data / np.where(largest > 0, largest, 1)
    lengths = np.sqrt(compact.power(2).sum(axis=1))
    return diags_array(1 / np.where(lengths > 0, lengths, 1)) @ compact


def estimates(matrix: Any, unit: float, small_side: int = _SMALL_SIDE) -> Estimates:
    count = matrix.shape[0]
    tall = csr_array(matrix if count >= matrix.shape[1] else matrix.T) / math.sqrt(count)
    rounding = 2 * unit + (max(matrix.shape) + 8) * UNIT
    if tall.shape[1] <= small_side:
        tails = numeric.matrix_tails((tall.T @ tall).toarray(), rounding)
        return Estimates([lambda: tails], _not_exactly, unit)
    leading = _Leading(tall, rounding)
    counts = [0, 8, *range(_BATCH, MAX_EIGENVALUES + 1, _BATCH)]
    steps = [partial(leading.tails, count) for count in counts]
    return Estimates(steps, _not_exactly, unit, reach=MAX_EIGENVALUES)


def held_out(matrix: Any, columns: int, directions: int, seed: int) -> HeldOut | None:
    """A few power iterations are enough: the bound is valid for any subspace."""
    if not HeldOut.possible(matrix.shape[0]):
        return None
    rng = np.random.default_rng(seed)
    order = rng.permutation(matrix.shape[0])
    split = min(len(order) // 2, _HELD_ROWS)
    held, fitted = matrix[order[:split]], matrix[order[split:]]
    affordable = max(1, (1 << 26) // max(fitted.shape))
    width = min(2 * directions + 8, MAX_EIGENVALUES + _BATCH, affordable, *fitted.shape)
    basis = rng.normal(size=(fitted.shape[1], width))
    for _ in range(2):
        basis = scipy.linalg.lu(fitted.T @ (fitted @ basis), permute_l=True)[0]
    basis = np.linalg.qr(fitted.T @ (fitted @ basis))[0]
    image = fitted @ basis
    rotation = np.linalg.eigh(image.T @ image)[1][:, ::-1]
    return HeldOut.of(held @ basis @ rotation, held.power(2).sum(axis=1), columns)


def _not_exactly() -> NoReturn:
    raise LimitExceeded(
        f"large sparse data gets at most {MAX_EIGENVALUES} eigenvalues, and no exact arithmetic"
    )


class _Leading:
    """Eigenvalues of XᵀX in batches, each from what the earlier ones leave.

    Lanczos can miss copies of a repeated eigenvalue, so nothing is assumed about a batch. The
    bounds use only the largest eigenvalue of the remainder, found from a fresh random start.
    """

    def __init__(self, tall: Any, rounding: float) -> None:
        self._tall, self._wide = tall, csr_array(tall.T)
        self._size = tall.shape[1]
        self._trace = float(np.square(tall.data).sum())
        self._rounding = rounding
        self._vectors = np.zeros((0, self._size))
        self._values: Floats = np.zeros(0)
        self._coupling2 = 0.0
        self._rng = np.random.default_rng(0)

    def tails(self, count: int) -> Tails:
        for reached in range(len(self._values), count, _BATCH):
            self._extend(min(_BATCH, count - reached))
        found = np.sort(self._values)[::-1]
        left, k = self._size - len(found), np.arange(self._size + 1)
        least = max(self._trace - found.sum(), 0) / left
        error = np.sqrt(np.minimum(k, len(found)) * self._coupling2) * 2
        error = error + (1 + np.sqrt(k)) * self._rounding * self._trace

        def tails_with(rest: float) -> Floats:
            spectrum = np.sort(np.concatenate([found, np.full(left, rest)]))[::-1]
            return self._trace - np.concatenate([[0], np.cumsum(spectrum)])

        lower = np.maximum(tails_with(self._largest_left()) - error, 0)
        return Tails(found, lower, np.minimum.accumulate(tails_with(least) + error) * (k < k[-1]))

    def _remainder(self, vector: Floats) -> Floats:
        image = self._wide @ (self._tall @ vector)
        return image - self._vectors.T @ (self._vectors @ image)

    def _eigenvectors(self, count: int, tolerance: float) -> Floats:
        start = self._rng.normal(size=self._size)
        start -= self._vectors.T @ (self._vectors @ start)
        # The shift keeps the operator from vanishing once the rank is used up.
        shift = self._trace / self._size or 1.0
        operator = LinearOperator(
            (self._size,) * 2, lambda v: self._remainder(v) + shift * v, dtype=float
        )
        try:
            options = {"which": "LA", "v0": start, "tol": tolerance, "maxiter": 300}
            return eigsh(operator, count, ncv=2 * count + 20, **options)[1]
        except ArpackNoConvergence as stalled:
            return stalled.eigenvectors

    def _largest_left(self) -> float:
        vectors = self._eigenvectors(1, 1e-6)
        if not vectors.size:
            return self._trace
        image = self._remainder(vectors[:, 0])
        value = float(vectors[:, 0] @ image)
        return value + float(np.linalg.norm(image - value * vectors[:, 0]))

    def _extend(self, count: int) -> None:
        vectors = self._eigenvectors(count, 1e-7)
        for _ in range(2):
            vectors = np.linalg.qr(vectors - self._vectors.T @ (self._vectors @ vectors))[0]
        images = self._wide @ (self._tall @ vectors)
        values = np.einsum("ij,ij->j", vectors, images)
        self._coupling2 += float(np.square(images - vectors * values).sum())
        self._vectors = np.concatenate([self._vectors, vectors.T])
        self._values = np.concatenate([self._values, values])
