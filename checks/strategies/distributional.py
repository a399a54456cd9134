"""Strategies for distributions. Hypothesis chooses them; NumPy generators draw from them."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.strategies.numbers import vectors
from margincheck.checks.strategies.spectral import rotations
from margincheck.theory.distributions.laws import (
    Bernoulli,
    Gaussian,
    Law,
    Sign,
    TwoGaussians,
    Uniform,
)
from margincheck.theory.distributions.points import Distribution, Product
from margincheck.theory.distributions.shapes import SHAPES, signal_task
from margincheck.theory.distributions.tasks import Separated

_PROBABILITIES = [Fraction(1, 5), Fraction(1, 3), Fraction(3, 4)]


def laws() -> st.SearchStrategy[Law]:
    """Sub-Gaussian laws of one coordinate, with relative moments of at most 1.2.

    Returns
    -------
    SearchStrategy
        Of laws with mean 0 and variance 1.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(laws(), lambda law: True).relative_moment2() >= 1
    True
    """
    return st.one_of(
        st.sampled_from([Gaussian(), Sign(), Uniform()]),
        st.builds(Bernoulli, st.sampled_from(_PROBABILITIES)),
        st.builds(TwoGaussians, st.integers(1, 5).map(Fraction)),
    )


@st.composite
def products(
    draw: st.DrawFn, *, max_size: int = 5, coordinates: st.SearchStrategy[Law] | None = None
) -> Product:
    """Small product distributions, half of them rotated.

    Parameters
    ----------
    max_size : int
        The most coordinates.
    coordinates : SearchStrategy, optional
        Of their laws. By default, `laws()`.

    Returns
    -------
    SearchStrategy
        Of distributions.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(products(max_size=3), lambda found: found.dimension > 2).dimension
    3
    """
    size = draw(st.integers(2, max_size))
    chosen = tuple(draw(laws() if coordinates is None else coordinates) for _ in range(size))
    variances = tuple(Fraction(draw(st.integers(1, 8)), 4) for _ in range(size))
    return Product(chosen, variances, draw(st.none() | rotations(size)))


@st.composite
def signal_tasks(draw: st.DrawFn, *, min_k: int = 4, max_k: int = 12) -> Separated:
    """Labelled distributions with ℓ*γ = 0 at γ = 1, over every shape of spectrum and every law.

    Parameters
    ----------
    min_k, max_k : int
        Bounds on kγ at γ = 1.

    Returns
    -------
    SearchStrategy
        Of tasks.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(signal_tasks(min_k=8), lambda task: True).distribution.k_gamma(Fraction(1))
    8
    """
    shape = draw(st.sampled_from(list(SHAPES)))
    return signal_task(shape, draw(laws()), draw(st.integers(min_k, max_k)))


@st.composite
def labelled(
    draw: st.DrawFn, distribution: Distribution, *, gap: Fraction = Fraction(0)
) -> Separated:
    """Labels from a separator in any direction, with or without noise."""
    separator = draw(vectors(min(distribution.dimension, 8), 3).filter(any))
    noise = draw(st.sampled_from([Fraction(0), Fraction(1, 10)]))
    return Separated(distribution, separator, gap, noise)
