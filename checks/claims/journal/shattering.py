"""The cases of the claims in shattering.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.written import claims_beside
from margincheck.checks.strategies import point_cases
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic.rational import Matrix


def _with_the_same_gram_matrix(points: Matrix) -> dict[str, object]:
    """Y has the first coordinate of X split over two axes, in the ratio 3 to 4."""
    split = tuple((x[0] * Fraction(3, 5), *x[1:], x[0] * Fraction(4, 5)) for x in points)
    return {"X": points, "Y": split}


_INDEPENDENT = point_cases(kinds=INDEPENDENT_KINDS)
_SMALL: st.SearchStrategy[Matrix] = _INDEPENDENT.map(lambda case: case["points"][:4])

WRITTEN = claims_beside(__file__, {"journal-lemma-16": _SMALL.map(_with_the_same_gram_matrix)})
