from .dimension.estimation.analysis import (
    DimensionAnalysis,
    DimensionResult,
    adapted_dimension,
    k_gamma,
)
from .dimension.estimation.estimator import AdaptedDimension
from .errors import InvalidInput, LimitExceeded, MargincheckError, Undecided
from .shattering.fat import FatDimension, fat_shattering_dimension
from .shattering.margin import Interrupted, ShatteringResult, shattering_margin

__all__ = [
    "AdaptedDimension",
    "DimensionAnalysis",
    "DimensionResult",
    "FatDimension",
    "Interrupted",
    "InvalidInput",
    "LimitExceeded",
    "MargincheckError",
    "ShatteringResult",
    "Undecided",
    "adapted_dimension",
    "fat_shattering_dimension",
    "k_gamma",
    "shattering_margin",
]
