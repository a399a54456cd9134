"""Each kind of input, reduced to estimates of its spectrum."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data import matrices
from margincheck.theory.data.preparation import TOO_UNEVEN, Preparation, Prepared
from margincheck.theory.data.rows import Rows
from margincheck.theory.dimension import numeric, symbolic
from margincheck.theory.dimension.estimation import given
from margincheck.theory.dimension.estimation.accumulation import (
    Accumulator,
    require_size,
    triangular_factor,
)
from margincheck.theory.dimension.estimation.sampling import HeldOut
from margincheck.theory.dimension.estimation.settling import Estimates, ExactTail
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import InvalidInput, LimitExceeded


@dataclass(frozen=True)
class Source:
    """`held_out` takes the number of directions wanted, where not all can be afforded."""

    estimates: Estimates
    rows: int | None
    columns: int | None
    held_out: Callable[[int], HeldOut | None] = lambda directions: None
    accumulator: Accumulator | None = None  # to which further rows can be added


def of_spectrum(rows: Rows) -> Source:
    estimates = given.of_spectrum(rows)
    return Source(estimates, None, len(estimates.attempt(0).spectrum))


def of_covariance(rows: Rows) -> Source:
    return Source(given.of_matrix(rows, "the covariance", per_row=False)[0], None, rows.columns)


def of_kernel(rows: Rows, seed: int) -> Source:
    estimates, kernel = given.of_matrix(rows, "the kernel matrix", per_row=True)
    return Source(estimates, len(kernel), None, lambda _: _kernel_held_out(kernel, seed))


def of_rows(rows: Rows, preparation: Preparation, seed: int | None) -> Source:
    if rows.sparse is not None and math.prod(rows.sparse.shape) > matrices.MAX_EXACT_CELLS:
        if not preparation.centres:
            return _of_sparse(rows, preparation, seed or 0)
        if rows.columns > given.MAX_SIDE:
            raise LimitExceeded(
                f"centring makes sparse data dense, so it is limited to {given.MAX_SIDE:,} columns"
            )
    require_size(rows.count or 1, rows.columns)
    prepared = Prepared(rows, preparation)
    accumulator = Accumulator(rows.columns, seed)
    for chunk in prepared.rows.chunks():
        accumulator.add(chunk)
    tiny = np.trace(accumulator.gram()) < 1e-200
    if tiny and any(chunk.any() for chunk in prepared.rows.chunks()):
        raise InvalidInput(TOO_UNEVEN)
    unit = rows.unit + 2 * UNIT

    def by_singular_values() -> Tails:
        factor, rounding = triangular_factor(prepared.rows)
        return numeric.factor_tails(factor, rounding + unit).widened(prepared.error)

    @cache
    def exact() -> ExactTail:
        given.require_exact_size(accumulator.gram(), accumulator.count * rows.columns)
        moment = preparation.exact_moment(matrices.require_rational(rows.exact(), "the data"))
        return partial(symbolic.matrix_tail, moment)

    floats = [lambda: accumulator.tails(unit).widened(prepared.error), by_singular_values]
    estimates = Estimates(floats, exact, rows.unit, prepared.rows.scale**2)
    unscaled = accumulator if prepared.rows.scale == 1 else None
    return replace(of_stream(accumulator, rows.unit), estimates=estimates, accumulator=unscaled)


def of_stream(accumulator: Accumulator, unit: float) -> Source:
    """For rows that were seen once, and are gone."""

    def exact() -> ExactTail:
        raise LimitExceeded("the rows were seen only once, so there is no second pass")

    estimates = Estimates([lambda: accumulator.tails(unit + 2 * UNIT)], exact, unit)
    count, columns = accumulator.count, accumulator.columns
    return Source(estimates, count, columns, lambda _: accumulator.held_out(), accumulator)


def _of_sparse(rows: Rows, preparation: Preparation, seed: int) -> Source:
    from margincheck.theory.dimension.estimation import sparse

    matrix = sparse.compacted(rows.sparse, normalize=preparation.normalize)
    held_out = partial(sparse.held_out, matrix, rows.columns, seed=seed)
    return Source(sparse.estimates(matrix, rows.unit), rows.count, rows.columns, held_out)


def _kernel_held_out(kernel: Floats, seed: int) -> HeldOut | None:
    count = len(kernel)
    if not HeldOut.possible(count):
        return None
    held, fitted = np.split(np.random.default_rng(seed).permutation(count), [count // 2])
    values, vectors = np.linalg.eigh(kernel[np.ix_(fitted, fitted)])
    usable = np.flatnonzero(values > 1e-9 * values[-1])[::-1]
    coordinates = kernel[np.ix_(held, fitted)] @ (vectors[:, usable] / np.sqrt(values[usable]))
    # A kernel's estimates are in units of its own eigenvalues, n times those of Σ.
    return HeldOut.of(coordinates * count**0.5, np.diag(kernel)[held] * count, math.inf)
