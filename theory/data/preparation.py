"""Centring, standardising and normalising, in floats and exactly. None is done unless asked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data import inputs
from margincheck.theory.data.rows import Rows
from margincheck.theory.errors import InvalidInput


@dataclass(frozen=True)
class Preparation:
    """In this order: columns lose their means, get variance 1, and rows get length 1.

    Standardising centres as well. A constant column and a zero row stay 0.
    """

    center: bool = False
    standardize: bool = False
    normalize: bool = False

    @property
    def centres(self) -> bool:
        return self.center or self.standardize

    def exact_moment(self, points: Matrix) -> Matrix:
        """A rational matrix, on the smaller side, with the non-zero eigenvalues of Σ.

        Scaled entries are irrational, but Σ is similar to XᵀWXD for rational diagonal W and D.
        """
        count, columns = len(points), rational.transpose(points)
        if self.centres:
            means = [sum(column) / Fraction(count) for column in columns]
            columns = tuple(tuple(x - m for x in c) for c, m in zip(columns, means, strict=True))
        weighted = columns
        if self.standardize:
            variances = [rational.dot(column, column) / count or 1 for column in columns]
            weighted = tuple(
                tuple(x / v for x in c) for c, v in zip(columns, variances, strict=True)
            )
        left, right = rational.transpose(columns), rational.transpose(weighted)
        if self.normalize:
            lengths2 = [rational.dot(a, b) or 1 for a, b in zip(left, right, strict=True)]
            right = tuple(tuple(x / n for x in r) for r, n in zip(right, lengths2, strict=True))
        if count < len(columns):
            return rational.scaled(rational.multiply(right, columns), Fraction(1, count))
        return rational.scaled(rational.multiply(columns, right), Fraction(1, count))


class Prepared:
    """Prepared rows. After a pass, `error` bounds the root mean square of their rounding."""

    def __init__(self, rows: Rows, preparation: Preparation) -> None:
        unitless = preparation.standardize or preparation.normalize
        if unitless and rows.has_vanished:
            raise InvalidInput(TOO_UNEVEN)
        if preparation.centres:
            rows = _with_blurred_columns_moved(rows)
        if preparation.centres or not unitless:
            rows = _at_safe_scale(rows) if unitless else rows.at_safe_scale()
        self._source, self._preparation = rows, preparation
        self._means: Floats | float = 0.0
        self._factors: Floats | float = 1.0
        self._row_error = self.error = 0.0
        if preparation.centres:
            with np.errstate(all="ignore"):
                self._measure_columns()
        self.rows = replace(rows, scale=Fraction(1)) if unitless else rows
        if preparation != Preparation():
            self.rows = replace(self.rows, chunks=self._chunks, sparse=None)

    def _measure_columns(self) -> None:
        # Sums of distances from the first row, merged pairwise, lose nothing to a large offset.
        origin = self._source.head[0]
        count, mean, scatter = 0, np.zeros(len(origin)), np.zeros(len(origin))
        spread, additions = np.zeros(len(origin)), 8
        for number, chunk in enumerate(self._source.chunks()):
            moved = chunk - origin
            step = moved.mean(axis=0) - mean
            scatter += len(moved) * (moved.var(axis=0) + step**2 * count / (count + len(moved)))
            count += len(moved)
            mean += step * len(moved) / count
            spread = np.maximum(spread, np.abs(moved).max(axis=0))
            additions = max(additions, 8 + len(moved) + 4 * number)
        if not np.isfinite(scatter).all():
            raise InvalidInput(TOO_UNEVEN)
        self._means = origin + mean
        stored = 2 * (self._source.unit + 2 * UNIT) * (np.abs(origin) + spread)
        errors = np.where(spread > 0, stored + 2 * additions * UNIT * spread, 0)
        if self._preparation.standardize:
            deviations = np.sqrt(scatter / count)
            if ((spread > 0) & (deviations < 1e-140)).any():
                raise InvalidInput(TOO_UNEVEN)
            self._factors = 1 / np.where(spread > 0, deviations, np.inf)
            errors = 2 * errors * self._factors
        self._row_error = self.error = float(np.linalg.norm(errors))

    def _chunks(self) -> Iterator[Floats]:
        count, error2 = 0, 0.0
        for chunk in self._source.chunks():
            chunk = (chunk - self._means) * self._factors
            if self._preparation.normalize:
                sizes = np.abs(chunk).max(axis=1)
                chunk /= np.where(sizes > 0, sizes, 1)[:, None]
                chunk /= np.maximum(np.linalg.norm(chunk, axis=1), 1)[:, None]
                # A row near the mean has a direction that is mostly rounding.
                turned = 2 * self._row_error / np.maximum(sizes, self._row_error or 1)
                count += len(chunk)
                error2 += np.square(turned + (chunk.shape[1] + 4) * UNIT).sum()
                self.error = (error2 / count) ** 0.5
            yield chunk


def _at_safe_scale(rows: Rows) -> Rows:
    """Refuses if an entry would vanish, since a step that removes units makes it count again."""
    safe = rows.at_safe_scale()
    if safe is not rows:
        for before, after in zip(rows.chunks(), safe.chunks(), strict=True):
            if ((before != 0) & (np.abs(after) < 1e-300)).any():
                raise InvalidInput(TOO_UNEVEN)
    return safe


def _with_blurred_columns_moved(rows: Rows) -> Rows:
    """Floats blur a column that varies little beside its size, as timestamps do.

    Such a column loses its first entry exactly, before it is rounded. Centring undoes that.
    """
    if rows.cells is None:
        return rows
    origin = rows.head[0]
    is_blurred = origin != 0
    for chunk in chain([rows.head], rows.chunks()):
        is_blurred &= np.abs(chunk / 2 - origin / 2).max(axis=0) <= _BLURRED * np.abs(origin)
        if not is_blurred.any():
            return rows
    chosen = np.flatnonzero(is_blurred).tolist()
    exact = ([inputs.exact_number(x) for x in row] for row in rows.cells(chosen))
    first = next(exact)
    moved = np.fromiter(
        (
            _difference(x, y, rows.scale)
            for row in chain([first], exact)
            for x, y in zip(row, first, strict=True)
        ),
        float,
    ).reshape(-1, len(chosen))

    def patched(chunks: Iterable[Floats]) -> Iterator[Floats]:
        start = 0
        for chunk in map(np.array, chunks):
            chunk[:, chosen] = moved[start : (start := start + len(chunk))]
            yield chunk

    return replace(rows, chunks=lambda: patched(rows.chunks()), head=next(patched([rows.head])))


def _difference(entry: Exact, origin: Exact, scale: Fraction) -> float:
    if entry == origin:
        return 0.0
    if abs(difference := float((entry - origin) / scale)) < 1e-300:
        raise InvalidInput(TOO_UNEVEN)
    return difference


# A column that varies by less than this share of its size keeps under ten digits as floats.
_BLURRED = 1e-6
TOO_UNEVEN = "the numbers differ in size by more than about 1e90, which floats cannot square"
