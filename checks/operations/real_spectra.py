"""The exact eigenvalues of a matrix that is not symmetric, where they are all real."""

from functools import cache, partial

from flint import acb_mat, arb, ctx

from margincheck.theory.arithmetic import algebraic, arrays, rational
from margincheck.theory.arithmetic.algebraic import PRECISIONS, Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.errors import Undecided

MAX_SIDE = 32  # the roots of a longer characteristic polynomial take seconds to tell apart
# Such a case is Undecided. If it were skipped, a claim could pass on the few that remain.
_NOT_REAL = "a matrix has eigenvalues that are not real; use sv, or (A + A.T)/2"


def eigenvalues(matrix: Exacts) -> list[Exact]:
    """Descending, with their multiplicities. It raises Undecided unless all are real."""
    if len(matrix) > MAX_SIDE:
        raise Undecided(f"eig of a matrix that is not symmetric is limited to {MAX_SIDE} rows")
    return _of_rationals(matrix) if arrays.is_rational(matrix) else _by_balls(matrix)


def _of_rationals(matrix: Exacts) -> list[Exact]:
    _, factors = rational.to_flint(arrays.rows(matrix)).charpoly().factor()
    roots = [root for factor, count in factors for root in algebraic.real_roots(factor) * count]
    if len(roots) < len(matrix):
        raise Undecided(_NOT_REAL)
    return sorted(roots, reverse=True)


def _by_balls(matrix: Exacts) -> list[Exact]:
    @cache
    def at_precision(bits: int) -> list[arb]:
        return _isolated(matrix)

    def enclose(position: int) -> arb:
        return at_precision(max(ctx.prec, PRECISIONS[0]))[position]

    with algebraic.at_precision(PRECISIONS[0]):
        enclose(0)
    return [algebraic.from_balls(partial(enclose, position)) for position in range(len(matrix))]


def _isolated(matrix: Exacts) -> list[arb]:
    """A ball for each eigenvalue, if balls tell them apart and show them to be real.

    An eigenvalue's conjugate is one too. So it is real if its conjugate lies in no other ball.
    """
    try:
        found = acb_mat([list(map(algebraic.ball, row)) for row in matrix]).eig()
    except ValueError:
        raise Undecided(
            "a matrix that is not symmetric has irrational entries, and eigenvalues that are too"
            " close to tell apart"
        ) from None
    for ball in found:
        if any(other is not ball and ball.conjugate().overlaps(other) for other in found):
            raise Undecided(_NOT_REAL)
    return sorted((ball.real for ball in found), key=arb.mid, reverse=True)
