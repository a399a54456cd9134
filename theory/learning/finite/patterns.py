"""What the w of the unit ball can do on a few points, in rationals.

Some w has ⟨w,z⟩ > γ on a set K and ⟨w,z⟩ ≤ 0 on a set E just if the shortest v with ⟨v,z⟩ ≥ 1 on K
and ⟨v,z⟩ ≤ 0 on E has γ‖v‖ < 1. That v is also the shortest that meets some independent ones of
its constraints with equality. So it is found by putting each independent set of points at the
levels 0 and 1, in every way. No solver is needed, and the list serves every γ.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, product

from flint import fmpq, fmpq_mat

from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.errors import Undecided
from margincheck.theory.learning.finite.problem import Pattern, worst_patterns

MAX_CANDIDATES = 3**11  # which is enough for 11 points in any dimension, or 51 in three


def feasible_patterns(gram: Matrix, gamma: Exact) -> tuple[Pattern, ...]:
    """The worst patterns of the unit ball, on points with these inner products."""
    squared = gamma * gamma
    if not isinstance(squared, algebraic.Algebraic):
        return _at_a_rational_margin(gram, squared)
    shortest = _shortest_by_pattern(gram).items()
    found = (x for x, length in shortest if squared * algebraic.to_fraction(length) < 1)
    return worst_patterns(found, len(gram))


@lru_cache(maxsize=256)
def _at_a_rational_margin(gram: Matrix, squared: Fraction) -> tuple[Pattern, ...]:
    limit = algebraic.to_fmpq(1 / squared)
    found = (x for x, length in _shortest_by_pattern(gram).items() if length < limit)
    return worst_patterns(found, len(gram))


@lru_cache(maxsize=64)
def _shortest_by_pattern(gram: Matrix) -> dict[Pattern, fmpq]:
    shortest = {Pattern(0, (1 << len(gram)) - 1): fmpq(0)}  # v = 0 errs on every point
    for pattern, length in _candidates(gram):
        if pattern not in shortest or length < shortest[pattern]:
            shortest[pattern] = length
    return shortest


def _candidates(gram: Matrix) -> Iterator[tuple[Pattern, fmpq]]:
    """Yields the pattern of each candidate v, and ‖v‖²."""
    inner, count = rational.to_flint(gram), len(gram)
    rank, rows = inner.rank(), inner.tolist()
    if sum(math.comb(count, size) * 2**size for size in range(rank + 1)) > MAX_CANDIDATES:
        raise Undecided(f"{count} distinct points in {rank} dimensions have too many patterns")
    for size in range(1, rank + 1):
        levels = _levels(size)
        for active in combinations(range(count), size):
            block = fmpq_mat([[rows[i][j] for j in active] for i in active])
            if block.det() == 0:
                continue
            # Each row of these gives one v, as a combination of the active points.
            factors = levels * block.inv()
            values, one = (factors * fmpq_mat([rows[i] for i in active])).numer_denom()
            lists = zip(levels.tolist(), factors.tolist(), values.tolist(), strict=True)
            for own_levels, own_factors, own_values in lists:
                length = sum(x for x, level in zip(own_factors, own_levels, strict=True) if level)
                kept = erred = 0
                for i, value in enumerate(own_values):
                    if value >= one:
                        kept |= 1 << i
                    elif value <= 0:
                        erred |= 1 << i
                yield Pattern(kept, erred), length


@cache
def _levels(size: int) -> fmpq_mat:
    """A row for each way to put so many points at 0 or 1, but for all at 0."""
    return fmpq_mat([list(row) for row in product((0, 1), repeat=size) if any(row)])
