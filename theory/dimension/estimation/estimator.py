"""kγ as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.data.rows import Rows, rows_of
from margincheck.theory.dimension.estimation import sources
from margincheck.theory.dimension.estimation.accumulation import Accumulator
from margincheck.theory.dimension.estimation.analysis import analyse
from margincheck.theory.errors import InvalidInput

_DTYPES = [np.float64, np.float32, np.int64]


class AdaptedDimension(BaseEstimator):
    """The γ-adapted dimension of rows, as a scikit-learn estimator.

    Rows are not centred: put a scaler before it for that. `partial_fit` sees each row once, so it
    cannot go on by QR or exactly where `fit` would.

    Parameters
    ----------
    gamma : number
        The margin.
    random_state : int, RandomState or None
        Picks the rows that the range holds out.

    Attributes
    ----------
    dimension_ : int or None
        The rows' own kγ, or None if only a bracket is known.
    bracket_ : tuple of int
        That bracket.
    range_ : tuple of int or None
        For the distribution behind the rows, or None if they are too few.

    Examples
    --------
    >>> AdaptedDimension(gamma=0.5).fit([[3, 0], [3, 1], [3, -1]]).dimension_
    2
    """

    def __init__(self, gamma: Any = 1.0, *, random_state: Any = 0) -> None:
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "AdaptedDimension":
        inputs.margin_squared(self.gamma)
        rows = self._rows(X, reset=True)
        source = sources.of_rows(rows, Preparation(), self._seed())
        self._streamed, self._unit = source.accumulator, rows.unit
        return self._fitted_to(source)

    def partial_fit(self, X: Any, y: Any = None) -> "AdaptedDimension":
        """Adds rows to those of earlier calls, in memory that does not grow with them."""
        inputs.margin_squared(self.gamma)
        first = not hasattr(self, "dimension_")
        rows = self._rows(X, reset=first)
        if first:
            self._streamed, self._unit = Accumulator(rows.columns, self._seed()), 0.0
        if self._streamed is None:
            raise InvalidInput("large sparse or extreme rows given to `fit` cannot be added to")
        self._unit = max(self._unit, rows.unit)
        for chunk in rows.chunks():
            self._streamed.add(chunk if rows.scale == 1 else chunk * float(rows.scale))
        return self._fitted_to(sources.of_stream(self._streamed, self._unit))

    def _rows(self, X: Any, *, reset: bool) -> Rows:
        """scikit-learn's conversion, unless it rounded a Fraction or a long integer."""
        array = validate_data(self, X, accept_sparse="csr", dtype=_DTYPES, reset=reset)
        if (
            isinstance(array, np.ndarray)
            and (given := inputs.entries(X, 2, "X")).dtype.kind in "Ou"
        ):
            array = array if (given == array.astype(object)).all() else given
        return rows_of(array, "X")

    def _seed(self) -> int:
        if isinstance(self.random_state, int):
            return self.random_state
        return int(check_random_state(self.random_state).randint(2**31))

    def _fitted_to(self, source: sources.Source) -> "AdaptedDimension":
        (result,) = analyse(source, [self.gamma], with_range=True).results
        found = result.distribution
        self.dimension_ = result.k_gamma
        self.bracket_ = result.k_lower, result.k_upper
        self.range_ = found and (found.lower, found.upper)
        self.near_tie_ = result.near_tie
        self.n_samples_seen_ = source.rows
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
