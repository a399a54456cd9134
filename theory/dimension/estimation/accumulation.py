"""One pass over rows, in memory that depends on the number of columns alone."""

from dataclasses import replace

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import LAPACK_FACTOR, UNIT
from margincheck.theory.data.preparation import TOO_UNEVEN
from margincheck.theory.data.rows import MAX_CELLS_IN_MEMORY, Rows
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation.given import MAX_SIDE
from margincheck.theory.dimension.estimation.sampling import HeldOut, Reservoir
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import InvalidInput, LimitExceeded


def require_size(count: int, columns: int) -> None:
    side = min(count, columns)
    if side > MAX_SIDE or side * columns > MAX_CELLS_IN_MEMORY:
        most = min(MAX_SIDE, MAX_CELLS_IN_MEMORY // columns)
        raise LimitExceeded(
            f"dense data with {columns:,} columns is limited to {most:,} rows; with at most"
            f" {MAX_SIDE:,} columns there is no limit, and sparse data may be wider"
        )


class Accumulator:
    """Keeps the rows while they are fewer than the columns, and from then on XᵀX."""

    def __init__(self, columns: int, seed: int | None = None) -> None:
        self.columns, self.count = columns, 0
        self._kept: list[Floats] = []
        self._product: Floats | None = None
        self._longest = self._additions = 0
        self._reservoir = None if seed is None else Reservoir(columns, seed)

    def add(self, chunk: Floats) -> None:
        require_size(self.count + len(chunk), self.columns)
        self.count += len(chunk)
        if self._reservoir:
            self._reservoir.offer(chunk)
        if self._product is None:
            self._kept.append(chunk.copy())
            if self.count < self.columns:
                return
            chunk, self._kept = np.concatenate(self._kept), []
            self._product = np.zeros((self.columns, self.columns))
        with np.errstate(all="ignore"):
            self._product += chunk.T @ chunk
        self._longest = max(self._longest, len(chunk))
        self._additions += 1

    def gram(self) -> Floats:
        """The smaller of XᵀX/n and XXᵀ/n."""
        with np.errstate(all="ignore"):
            product = self._rows() @ self._rows().T if self._product is None else self._product
        if not np.abs(product).max() < 1e280:
            raise InvalidInput(TOO_UNEVEN)
        return product / self.count

    def tails(self, unit: float) -> Tails:
        terms = self.columns if self._product is None else self._longest + self._additions
        return numeric.matrix_tails(self.gram(), 2 * unit + (terms + 4) * UNIT)

    def held_out(self) -> HeldOut | None:
        """Rows chosen at random, against the principal directions of all the others."""
        if self._reservoir is None or not HeldOut.possible(self.count):
            return None
        positions, held = self._reservoir.chosen()
        if self._product is None:
            fitted = np.delete(self._rows(), positions, axis=0)
            directions = np.linalg.svd(fitted, full_matrices=False)[2].T
        else:
            directions = np.linalg.eigh(self._product - held.T @ held)[1][:, ::-1]
            directions = directions[:, : self.count - len(held)]
        found = HeldOut.of(held @ directions, np.square(held).sum(axis=1), self.columns)
        return replace(found, overall_variation=self._reservoir.variation())

    def _rows(self) -> Floats:
        self._kept = [np.concatenate(self._kept)] if len(self._kept) > 1 else self._kept
        return self._kept[0]


def triangular_factor(rows: Rows) -> tuple[Floats, float]:
    """F with FᵀF = Σ, by QR in a further pass, and its relative rounding error."""
    factor, count, operations = np.empty((0, rows.columns)), 0, 0
    for number, chunk in enumerate(rows.chunks()):
        count += len(chunk)
        factor = np.concatenate([factor, chunk])
        if len(factor) > rows.columns:
            operations = max(operations, len(factor) + number * rows.columns)
            factor = np.linalg.qr(factor, mode="r")  # type: ignore[assignment]
    return factor / count**0.5, (LAPACK_FACTOR * operations + 4) * UNIT
