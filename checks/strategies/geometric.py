"""Strategies for point sets and finite distributions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from hypothesis import strategies as st

from margincheck.checks.strategies.numbers import margins, positive_rationals, scales, vectors
from margincheck.checks.strategies.spectral import lengths, rotations
from margincheck.checks.strategies.thresholds import AROUND, margin_near
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Matrix, Vector, with_gram_scaled
from margincheck.theory.shattering import symbolic

INDEPENDENT_KINDS = ("random", "orthogonal", "near-duplicate", "limited", "mixed-scales")
KINDS = (*INDEPENDENT_KINDS, "rank-deficient", "crowded")

# The square of the γ at which each statement about a point set changes.
THRESHOLDS: dict[str, Callable[[Matrix], Exact]] = {
    "margin": symbolic.margin_squared,
    "lemma": lambda points: symbolic.lambda_min(points) / len(points),
    "trace": lambda points: Fraction(1 / symbolic.trace_inverse(points)),
    "radius": lambda points: symbolic.tail_radius2(points, 0) / len(points),
}


@st.composite
def point_sets(
    draw: st.DrawFn, *, min_size: int = 1, max_size: int = 6, kinds: Sequence[str] = KINDS
) -> Matrix:
    """Rational point sets.

    Parameters
    ----------
    min_size, max_size : int
        Bounds on the number of points.
    kinds : sequence of str
        Of "random", "orthogonal", "near-duplicate", "limited" and "mixed-scales", which are
        linearly independent, and "rank-deficient" and "crowded".

    Returns
    -------
    SearchStrategy
        Of tuples of rows.

    Examples
    --------
    >>> from hypothesis import find
    >>> len(find(point_sets(min_size=3, max_size=3), lambda points: True))
    3
    """
    kind, m = draw(st.sampled_from(kinds)), draw(lengths(min_size, max_size))
    d = draw(st.integers(1, max(1, m - 1)) if kind == "crowded" else st.integers(m, m + 2))
    rows = [draw(vectors(d)) for _ in range(m)]
    if kind in INDEPENDENT_KINDS:
        rows = list(_made_independent(tuple(rows)))
    match kind:
        case "orthogonal":
            equal = draw(st.booleans())
            norms = [Fraction(1) if equal else draw(positive_rationals(5)) for _ in range(m)]
            rows = list(rational.multiply(rational.diagonal(norms), draw(rotations(d))[:m]))
        case "near-duplicate" if m > 1:
            gap = Fraction(1, 10 ** draw(st.sampled_from([2, 6, 9, 15])))
            rows[-1] = tuple(a + gap * b for a, b in zip(rows[0], rows[-1], strict=True))
        case "rank-deficient":
            mixture = (*draw(vectors(m - 1, 2)), Fraction(0))
            rows[-1] = rational.multiply((mixture,), tuple(rows))[0]
        case "limited":
            k, huge = draw(st.integers(1, d)), draw(st.sampled_from([10, 1000, 10**6]))
            rows = [tuple(x * huge if j < k else x for j, x in enumerate(row)) for row in rows]
        case "mixed-scales":
            rows = [rational.scaled((row,), draw(scales()))[0] for row in rows]
    return rational.scaled(tuple(rows), draw(scales()))


@st.composite
def point_cases(
    draw: st.DrawFn,
    *,
    thresholds: Sequence[str] = tuple(THRESHOLDS),
    nudges: Sequence[Fraction] = AROUND,
    **options: Any,
) -> dict[str, Any]:
    """Cases of `points.domain`, with γ on, just under or just over a threshold.

    Parameters
    ----------
    thresholds : sequence of str
        Of "margin", "lemma", "trace" and "radius".
    nudges : sequence of Fraction
        Relative distances of γ from the threshold, such as `ON` or `AROUND`.
    **options
        Those of `point_sets`.

    Returns
    -------
    SearchStrategy
        Of dictionaries.

    Examples
    --------
    >>> from hypothesis import find
    >>> sorted(find(point_cases(), lambda case: True))
    ['gamma', 'k', 'points']
    """
    points = draw(point_sets(**options))
    threshold2 = THRESHOLDS[draw(st.sampled_from(thresholds))](points)
    if threshold2 == 0:
        gamma = draw(margins(threshold2))
    else:
        nudge = draw(st.sampled_from(nudges))
        irrational = not isinstance(algebraic.sqrt(threshold2), Fraction)
        if not nudge and irrational and isinstance(threshold2, Fraction) and len(points[0]) <= 4:
            points, threshold2 = with_gram_scaled(points, 1 / threshold2), Fraction(1)
        gamma = margin_near(threshold2, nudge)
    return {"points": points, "gamma": gamma, "k": draw(st.integers(1, len(points[0])))}


@st.composite
def finite_distributions(draw: st.DrawFn, **options: Any) -> tuple[Matrix, Vector]:
    """Distributions on a few rational points.

    Parameters
    ----------
    **options
        Those of `point_sets`.

    Returns
    -------
    SearchStrategy
        Of pairs: a support, and positive probabilities that sum to 1.

    Examples
    --------
    >>> from hypothesis import find
    >>> sum(find(finite_distributions(), lambda found: True)[1])
    Fraction(1, 1)
    """
    support = draw(point_sets(**options))
    odds = [1 + abs(x) for x in draw(vectors(len(support)))]
    return support, tuple(x / sum(odds) for x in odds)


def _made_independent(points: Matrix) -> Matrix:
    identity = rational.diagonal([1] * len(points[0]))[: len(points)]
    shifted = (rational.added(points, rational.scaled(identity, step)) for step in count())
    return next(candidate for candidate in shifted if rational.rank(candidate) == len(points))
