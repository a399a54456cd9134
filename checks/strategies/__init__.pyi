from . import numbers as numbers
from .distributional import laws, products, signal_tasks
from .geometric import finite_distributions, point_cases, point_sets
from .numbers import margins
from .spectral import covariances, rotations, spectra, spectrum_cases
from .thresholds import AROUND, AT_MOST, ON, OVER, UNDER

__all__ = [
    "AROUND",
    "AT_MOST",
    "ON",
    "OVER",
    "UNDER",
    "covariances",
    "finite_distributions",
    "laws",
    "margins",
    "point_cases",
    "point_sets",
    "products",
    "rotations",
    "signal_tasks",
    "spectra",
    "spectrum_cases",
]
