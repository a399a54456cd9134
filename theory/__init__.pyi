from .dimension.analysis import DimensionAnalysis, DimensionResult, adapted_dimension, k_gamma
from .dimension.estimator import AdaptedDimension
from .errors import InvalidInput, LimitExceeded, MargincheckError, Undecided

__all__ = [
    "AdaptedDimension",
    "DimensionAnalysis",
    "DimensionResult",
    "InvalidInput",
    "LimitExceeded",
    "MargincheckError",
    "Undecided",
    "adapted_dimension",
    "k_gamma",
]
