"""Rows in a kernel's feature space, through scikit-learn."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import MAX_CELLS_IN_MEMORY, Rows
from margincheck.theory.errors import InvalidInput

KERNELS = ("rbf", "poly")
MAX_ROWS = 2000  # their kernel matrix is decomposed in about a second
_DUST = 1e-11  # of the largest eigenvalue


@dataclass(frozen=True)
class Kernel:
    """exp(−scale·‖x − y‖²), or (scale·⟨x,y⟩ + 1)^degree.

    By default the scale is that of scikit-learn's SVC: 1/(columns × the entries' variance).
    """

    name: str
    scale: float | None = None
    degree: int = 3

    def __post_init__(self) -> None:
        if self.name not in KERNELS:
            raise InvalidInput(f"the kernel is {self.name!r}; it must be {' or '.join(KERNELS)}")
        if self.scale is not None and not (
            isinstance(self.scale, numbers.Real) and 0 < self.scale < math.inf
        ):
            raise InvalidInput(
                f"the kernel's scale is {self.scale!r}; it must be a positive number"
            )
        if not isinstance(self.degree, numbers.Integral) or self.degree < 1:
            raise InvalidInput(f"the kernel's degree is {self.degree!r}; it must be 1, 2, 3, …")

    def __str__(self) -> str:
        degree = f" of degree {self.degree}" * (self.name == "poly")
        return f"the {self.name} kernel{degree} with scale {self.scale:.4g}"


@dataclass(frozen=True)
class KernelMatrix:
    """Of the `chosen` rows among `total`."""

    kernel: Kernel
    matrix: Floats
    chosen: np.ndarray
    total: int

    @classmethod
    def of(cls, rows: Rows, steps: Preparation, kernel: Kernel, seed: int) -> "KernelMatrix":
        from sklearn.metrics.pairwise import pairwise_kernels

        prepared, start, blocks = Prepared(rows, steps).rows, 0, []
        total = rows.count or sum(map(len, prepared.chunks()))
        most = min(MAX_ROWS, MAX_CELLS_IN_MEMORY // rows.columns)
        chosen = np.sort(np.random.default_rng(seed).permutation(total)[:most])
        for chunk in prepared.chunks():
            blocks.append(chunk[chosen[(start <= chosen) & (chosen < start + len(chunk))] - start])
            start += len(chunk)
        with np.errstate(all="ignore"):
            points = np.concatenate(blocks) * float(prepared.scale)
            kernel = replace(
                kernel, scale=kernel.scale or float(1 / (points.shape[1] * points.var() or 1))
            )
            # Distances do not depend on the origin, and lose no digits near it.
            points = points - points.mean(axis=0) * (kernel.name == "rbf")
            options = {"gamma": kernel.scale, "degree": kernel.degree, "coef0": 1}
            is_usable = 0 < (kernel.scale or 0) < math.inf
            matrix: Any = is_usable and pairwise_kernels(
                points, metric=kernel.name, filter_params=True, **options
            )
        if not (is_usable and np.isfinite(matrix).all()):
            raise InvalidInput(
                "the kernel's values are past the range of floats; standardise the rows"
            )
        return cls(kernel, (matrix + matrix.T) / 2, chosen, total)

    def features(self) -> Floats:
        """Rows with these inner products."""
        values, vectors = np.linalg.eigh(self.matrix)
        kept = values > _DUST * values[-1]
        return (vectors[:, kept] * np.sqrt(values[kept]))[:, ::-1].copy()

    def as_json(self) -> dict[str, object]:
        return {**vars(self.kernel), "rows_used": len(self.chosen), "rows_in_all": self.total}

    def __str__(self) -> str:
        some = f"{len(self.chosen)} of the {self.total} rows, chosen at random by the seed"
        return f"{self.kernel}, on {some if len(self.chosen) < self.total else 'all rows'}"
