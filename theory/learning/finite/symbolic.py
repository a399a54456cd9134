"""The exact route: the least loss, the worst minimiser's error, and sample complexities.

A law is that of the signed points y·x, and is given by the atoms' inner products and weights.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import lru_cache

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.learning.finite import confidence, expectation
from margincheck.theory.learning.finite.patterns import feasible_patterns
from margincheck.theory.learning.finite.problem import (
    Pattern,
    Problem,
    members,
    set_of,
    shares_of,
    worst_patterns,
)
from margincheck.theory.learning.finite.sizes import Sizes

# The steps of work that one sample complexity may take: a few seconds, and about 10 ms.
THOROUGH, BRIEF = 6 * 10**8, 2 * 10**6


def linear_problem(gram: Matrix, weights: Vector, gamma: Exact) -> Problem:
    """The problem of the unit ball. The atoms must be distinct, and their weights positive."""
    points = []
    for i, row in enumerate(gram):
        # Two atoms are one point with both labels if their sum has no length.
        is_same = (j == i or row[i] + 2 * row[j] + gram[j][j] == 0 for j in range(len(gram)))
        points.append(set_of(is_same))
    return Problem(shares_of(weights), feasible_patterns(gram, gamma), tuple(dict.fromkeys(points)))


def with_points(problem: Problem, parts: Sequence[tuple[int, Hashable, Fraction]]) -> Problem:
    """The same problem, where it is known which unlabelled point each share of an atom is.

    Each part has the place of its atom, its point and its weight, and becomes an atom of its own.
    """

    def in_parts(atoms: int) -> int:
        return set_of(atoms >> place & 1 for place, _, _ in parts)

    patterns = tuple(Pattern(in_parts(kept), in_parts(erred)) for kept, erred in problem.patterns)
    points = (set_of(other == point for _, other, _ in parts) for _, point, _ in parts)
    shares = shares_of([weight for _, _, weight in parts])
    return Problem(shares, patterns, tuple(dict.fromkeys(points)))


def class_problem(values: Sequence[Sequence[Exact]], weights: Vector, gamma: Exact) -> Problem:
    """A finite class. `values` has y·h(x), in a row for each atom and a column for each h."""
    patterns = (
        Pattern(set_of(x > gamma for x in column), set_of(x <= 0 for x in column))
        for column in zip(*values, strict=True)
    )
    return Problem(shares_of(weights), worst_patterns(patterns, len(weights)))


def worst_error(gram: Matrix, weights: Vector, counts: Sequence[int], gamma: Exact) -> Fraction:
    """Each point has a weight in the law and a count in the sample. Either may be 0."""
    patterns = feasible_patterns(gram, gamma)
    scores = [sum(counts[i] for i in members(each.kept)) for each in patterns]
    best = max(scores)
    erred = {each.erred for each, score in zip(patterns, scores, strict=True) if score == best}
    return max(sum((weights[i] for i in members(each)), Fraction(0)) for each in erred)


def sample_complexity(
    problem: Problem, epsilon: Fraction, delta: Fraction | None, steps: float = THOROUGH
) -> Sizes:
    """The journal's form, or without δ the conference paper's."""
    if delta is None:
        return expectation.sample_complexity(problem, epsilon, steps)
    return confidence.sample_complexity(problem, epsilon, delta, steps)


@lru_cache(maxsize=256)
def gram_of(points: Matrix) -> Matrix:
    return rational.Large(rational.multiply(points, rational.transpose(points)))
