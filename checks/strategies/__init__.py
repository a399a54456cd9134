"""Hypothesis strategies for exact cases, built to meet premises instead of filtering for them."""

from margincheck.checks.strategies.distributional import laws, products, signal_tasks
from margincheck.checks.strategies.geometric import finite_distributions, point_cases, point_sets
from margincheck.checks.strategies.numbers import AROUND, AT_MOST, ON, OVER, UNDER, margins
from margincheck.checks.strategies.spectral import covariances, rotations, spectra, spectrum_cases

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
