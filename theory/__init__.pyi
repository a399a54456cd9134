from .arithmetic.bracket import Bracket
from .dimension.estimation.analysis import (
    DimensionAnalysis,
    DimensionResult,
    adapted_dimension,
    k_gamma,
)
from .dimension.estimation.estimator import AdaptedDimension
from .dimension.estimation.sampling import Range
from .dimension.estimation.staircase import Step
from .errors import InvalidInput, LimitExceeded, MargincheckError, Undecided
from .learning.advice import SampleComplexity, sample_complexity
from .learning.finite.answers import (
    ExactComplexity,
    exact_sample_complexity,
    least_margin_loss,
    worst_error,
)
from .learning.intervals import Estimate
from .learning.trade import Margin
from .shattering.certificates import DiagonalBound, Obstruction
from .shattering.fat import FatDimension, fat_shattering_dimension
from .shattering.margin import Interrupted, ShatteringResult, shattering_margin

__all__ = [
    "AdaptedDimension",
    "Bracket",
    "DiagonalBound",
    "DimensionAnalysis",
    "DimensionResult",
    "Estimate",
    "ExactComplexity",
    "FatDimension",
    "Interrupted",
    "InvalidInput",
    "LimitExceeded",
    "Margin",
    "MargincheckError",
    "Obstruction",
    "Range",
    "SampleComplexity",
    "ShatteringResult",
    "Step",
    "Undecided",
    "adapted_dimension",
    "exact_sample_complexity",
    "fat_shattering_dimension",
    "k_gamma",
    "least_margin_loss",
    "sample_complexity",
    "shattering_margin",
    "worst_error",
]
