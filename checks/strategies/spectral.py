"""Strategies for spectra, exact rotations and covariance matrices."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from hypothesis import strategies as st

from margincheck.checks.strategies.numbers import (
    positive_rationals,
    proper_fractions,
    scales,
    vectors,
)
from margincheck.checks.strategies.thresholds import AROUND
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix, Vector

SHAPES = ("flat", "spiked", "power-law", "exponential", "tied", "random")


@cache
def lengths(least: int, most: int) -> st.SearchStrategy[int]:
    """Lengths that shrink towards `least`, but are seldom trivial."""
    trivial = range(least, min(3, most + 1))
    return st.sampled_from([*trivial, *sorted([*range(max(least, 3), most + 1)] * 3)])


@st.composite
def spectra(
    draw: st.DrawFn, *, min_size: int = 1, max_size: int = 24, shapes: Sequence[str] = SHAPES
) -> Vector:
    """Descending rational spectra, with ties and trailing zeros.

    Parameters
    ----------
    min_size, max_size : int
        Bounds on the number of eigenvalues.
    shapes : sequence of str
        By default, all of them.

    Returns
    -------
    SearchStrategy
        Of tuples.

    Examples
    --------
    >>> from hypothesis import find
    >>> len(find(spectra(min_size=2, max_size=2), lambda spectrum: True))
    2
    """
    d = draw(lengths(min_size, max_size))
    nonzero = d - draw(st.one_of(st.just(0), st.just(0), st.integers(0, d - 1)))
    values: list[Fraction]
    match draw(st.sampled_from(shapes)):
        case "flat":
            values = [Fraction(1)] * nonzero
        case "spiked":
            spikes, height = draw(st.integers(1, nonzero)), draw(st.sampled_from([2, 10, 10**6]))
            values = [Fraction(height if i < spikes else 1) for i in range(nonzero)]
        case "power-law":
            exponent = draw(st.integers(1, 3))
            values = [Fraction(1, (i + 1) ** exponent) for i in range(nonzero)]
        case "exponential":
            ratio = draw(proper_fractions())
            values = [ratio**i for i in range(nonzero)]
        case "tied":
            values = [abs(x) for x in draw(vectors(nonzero, 3))]
        case _:
            values = draw(st.lists(positive_rationals(30), min_size=nonzero, max_size=nonzero))
    scale = draw(scales())
    return tuple(sorted((x * scale for x in values), reverse=True)) + (Fraction(0),) * (d - nonzero)


@st.composite
def spectrum_cases(
    draw: st.DrawFn, *, nudges: Sequence[Fraction] = AROUND, **options: Any
) -> dict[str, Any]:
    """Cases of `spectra.domain`, with a threshold of kγ at, or near, γ or αγ.

    Parameters
    ----------
    nudges : sequence of Fraction
        Relative distances of γ from the threshold, such as `ON` or `AROUND`.
    **options
        Those of `spectra`.

    Returns
    -------
    SearchStrategy
        Of dictionaries.

    Examples
    --------
    >>> from hypothesis import find
    >>> sorted(find(spectrum_cases(), lambda case: True))
    ['alpha', 'gamma', 'k', 'spectrum']
    """
    spectrum = draw(spectra(**options))
    gamma = draw(positive_rationals()) * draw(scales())
    alpha = draw(proper_fractions())
    k, j = draw(st.integers(1, len(spectrum))), draw(st.integers(1, len(spectrum)))
    crossing = sum(spectrum[k:], Fraction(0)) / k
    threshold = draw(
        st.sampled_from(
            [crossing, crossing, crossing, crossing / alpha**2, spectrum[j - 1], sum(spectrum) / j]
        )
    )
    if threshold:
        factor = gamma**2 / threshold / (1 + draw(st.sampled_from(nudges)))
        spectrum = tuple(x * Fraction(factor) for x in spectrum)
    return {"spectrum": spectrum, "gamma": gamma, "alpha": alpha, "k": k}


def reflection(normal: Vector) -> Matrix:
    """The reflection in the plane perpendicular to `normal`; the identity if that is 0."""
    length2 = rational.dot(normal, normal) or 1
    return rational.shifted(
        tuple(tuple(-2 * a * b / length2 for b in normal) for a in normal), Fraction(1)
    )


def rotations(d: int) -> st.SearchStrategy[Matrix]:
    """Exactly orthogonal rational matrices, each a product of two reflections.

    Parameters
    ----------
    d : int
        The dimension.

    Returns
    -------
    SearchStrategy
        Of tuples of rows.

    Examples
    --------
    >>> from hypothesis import find
    >>> sum(x * x for x in find(rotations(3), lambda matrix: matrix[0][1] != 0)[0])
    Fraction(1, 1)
    """
    reflections = vectors(d, 2).map(reflection)
    return st.builds(rational.multiply, reflections, reflections)


def rotated(matrix: Matrix, rotation: Matrix) -> Matrix:
    return rational.multiply(rational.multiply(rotation, matrix), rational.transpose(rotation))


@st.composite
def covariances(draw: st.DrawFn, *, min_size: int = 1, max_size: int = 6) -> Matrix:
    """Rational covariances, with rational or irrational eigenvalues.

    Some have a spike apart, so that irrational eigenvalues add up to a rational tail.

    Parameters
    ----------
    min_size, max_size : int
        Bounds on the dimension.

    Returns
    -------
    SearchStrategy
        Of tuples of rows.

    Examples
    --------
    >>> from hypothesis import find
    >>> len(find(covariances(min_size=2, max_size=2), lambda matrix: True))
    2
    """
    if draw(st.booleans()):
        d = draw(lengths(min_size, max_size))
        factor = tuple(draw(st.lists(vectors(d), min_size=max(1, d - 2), max_size=d + 1)))
        if draw(st.booleans()):
            zero = Fraction(0)
            factor = ((Fraction(30), *[zero] * (d - 1)), *((zero, *row[1:]) for row in factor))
        return rational.multiply(rational.transpose(factor), factor)
    spectrum = draw(spectra(min_size=min_size, max_size=max_size))
    return rotated(rational.diagonal(spectrum), draw(rotations(len(spectrum))))
