"""A matrix of any size and source, read a chunk at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded

ExactRows: TypeAlias = tuple[tuple[Exact, ...], ...]
MAX_CELLS_IN_MEMORY = 250_000_000
_CELLS_PER_CHUNK = 1 << 20
# Within 2^±this, squares and their sums neither overflow nor vanish.
_SAFE_EXPONENT = 200
_LEAST_FLOAT = np.finfo(float).smallest_normal


@dataclass(frozen=True)
class Rows:
    """`chunks()` yields finite float64 blocks, which are the rows divided by `scale`.

    A block is valid until the next is asked for. `unit` is the rounding of the binary format that
    the numbers came in, and 0 if they are exact: then `exact()` holds more than the floats do.
    """

    columns: int
    chunks: Callable[[], Iterator[Floats]]
    exact: Callable[[], ExactRows]
    head: Floats  # the first few rows
    unit: float = 0.0
    count: int | None = None  # if it is known without reading
    scale: Fraction = Fraction(1)
    sparse: Any = None  # the same rows as a SciPy matrix, if they came as one
    # The exact entries of some columns, row by row, where floats may not hold them.
    cells: Callable[[Sequence[int]], Iterable[Iterable[Any]]] | None = None
    has_vanished: bool = False  # an entry is too small beside the largest for its float to hold it

    def gathered(self, most_rows: float = math.inf, purpose: str = "this") -> Floats:
        limit = int(min(most_rows, MAX_CELLS_IN_MEMORY // self.columns))
        refusal = LimitExceeded(f"{purpose} is limited to {limit:,} rows of {self.columns:,}")
        if self.count is not None and self.count > limit:
            raise refusal
        blocks, count = [], 0
        for chunk in self.chunks():
            blocks.append(chunk.copy())
            if (count := count + len(chunk)) > limit:
                raise refusal
        return np.concatenate(blocks)

    def at_safe_scale(self, sample: Floats | None = None) -> "Rows":
        """The same rows, moved by a power of two if `sample`'s squares would leave float64."""
        exponent = int(np.frexp(np.abs(self.head if sample is None else sample).max())[1])
        if abs(exponent) <= _SAFE_EXPONENT:
            return self
        return replace(
            self,
            chunks=lambda: (np.ldexp(chunk, -exponent) for chunk in self.chunks()),
            head=np.ldexp(self.head, -exponent),
            scale=self.scale * Fraction(2) ** exponent,
            sparse=None,
        )


def chunk_length(columns: int) -> int:
    """Rows to a chunk: small enough to stay in cache, and enough to keep BLAS busy."""
    return max(1, min(max(_CELLS_PER_CHUNK // columns, 1024), 16 * _CELLS_PER_CHUNK // columns))


def rows_of(values: Any, name: str, *, vector: bool = False) -> Rows:
    """From lists, arrays, data frames or sparse matrices. A `vector` becomes one column."""
    if isinstance(values, Rows):
        return values
    if hasattr(values, "tocsr") and not vector:
        return _from_sparse(values, name)
    array = inputs.entries(values, 1, name)[:, None] if vector else inputs.entries(values, 2, name)
    if array.dtype.kind in "fiub" and array.dtype.itemsize <= 8:
        rows = _from_floats(array, array, name, unit_of(array.dtype))
        return rows if rows.unit else replace(rows, cells=lambda chosen: array[:, chosen])
    if array.dtype == object and set(map(type, array.flat)) <= {float, np.float64}:
        return _from_floats(array.astype(float), array, name, unit_of(np.dtype(float)))
    exact = inputs.exact_rows(array, name)
    near = [[algebraic.approximation(x, 128) if x != 0 else 0 for x in row] for row in exact]
    largest = Fraction(max(max(max(row), -min(row)) for row in near))
    exponent = largest.numerator.bit_length() - largest.denominator.bit_length()
    scale = Fraction(2) ** (exponent if abs(exponent) > _SAFE_EXPONENT else 0)
    floats = np.array(near if scale == 1 else [[x / scale for x in row] for row in near], float)
    unit = max(map(inputs.rounding_unit, array.flat))
    return replace(
        _from_floats(floats, array, name, unit),
        exact=lambda: exact,
        scale=scale,
        cells=lambda chosen: ([row[j] for j in chosen] for row in exact),
        has_vanished=bool(((np.abs(floats) < _LEAST_FLOAT) & (np.array(near) != 0)).any()),
    )


def unit_of(dtype: np.dtype) -> float:
    return float(np.finfo(dtype).eps) / 2 if dtype.kind == "f" else 0.0


def _from_floats(array: np.ndarray, original: np.ndarray, name: str, unit: float) -> Rows:
    step = chunk_length(array.shape[1])

    def chunks() -> Iterator[Floats]:
        for start in range(0, len(array), step):
            chunk = np.asarray(array[start : start + step], dtype=float)
            inputs.require_finite(chunk, start + 1)
            yield chunk

    exact = cache(lambda: inputs.exact_rows(original, name))
    return Rows(array.shape[1], chunks, exact, next(chunks()), unit, len(array))


def require_sums_that_fit(matrix: Any) -> None:
    """Refuses whole entries that are given twice, if SciPy's sum of them would wrap around."""
    if matrix.format != "coo" or matrix.dtype.kind not in "iu" or not matrix.nnz:
        return
    places = matrix.row, matrix.col
    wide, own = (
        type(matrix)((values, places), shape=matrix.shape).tocsr().data
        for values in (matrix.data.astype(float), matrix.data)
    )
    if (np.abs(wide - own) > np.iinfo(matrix.dtype).max / 2).any():
        raise InvalidInput(
            f"an entry that is given twice adds up to more than {matrix.dtype} holds;"
            " give the entries as real numbers"
        )


def _from_sparse(values: Any, name: str) -> Rows:
    from scipy.sparse import csr_array

    if len(values.shape) != 2 or 0 in values.shape or values.dtype.kind not in "fiub":
        raise InvalidInput(f"{name} must be a non-empty matrix of real numbers")
    require_sums_that_fit(values)
    matrix = csr_array(values, dtype=float, copy=True)
    matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        position = int(np.flatnonzero(~np.isfinite(matrix.data))[0])
        row = np.searchsorted(matrix.indptr, position, side="right")
        raise InvalidInput(
            f"row {row}, column {matrix.indices[position] + 1} is {matrix.data[position]};"
            " it must be a finite number"
        )
    count, columns = matrix.shape
    step = chunk_length(columns)
    return Rows(
        columns,
        lambda: (matrix[start : start + step].toarray() for start in range(0, count, step)),
        lambda: inputs.exact_rows(values, name),
        matrix[: max(1, _CELLS_PER_CHUNK // columns)].toarray(),
        unit_of(values.dtype),
        count,
        sparse=matrix,
        cells=None if values.dtype.kind == "f" else lambda js: values.tocsr()[:, js].toarray(),
    )
