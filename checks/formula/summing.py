"""The outcomes of a P or an E over finite laws, and their probabilities: exact, and in floats."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, combinations, combinations_with_replacement, product
from operator import mul
from typing import Any, NamedTuple

import numpy as np
import scipy  # `special` loads on first use

from margincheck.checks.formula import laws
from margincheck.checks.formula.laws import DRAWS, TOTAL
from margincheck.checks.formula.symmetry import ignores_order
from margincheck.checks.formula.tails import tail_of
from margincheck.checks.formula.tree import Chance, Node, Random, shape_of
from margincheck.checks.operations.entry import lifted
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, from_balls
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import Undecided

MAX_OUTCOMES = 1024  # of one exact sum
MAX_TOTALS = 50_000  # the same for a tail of a sum of draws, whose terms need no evaluation
FEW_IRRATIONALS = 32  # terms of a sum, whose ties can be settled
_MOST_WORK = 2 * 10**13  # the outcomes of a sum, times the square of the bits of their weights
_MANY_BITS = 64  # of a count of outcomes, past which it is not worked out
_NEVER = 1e-290  # a float probability below this is that of an atom with no weight

Length = Callable[[Node], int]
# An outcome of one random name, with its weight.
Weighted = tuple[tuple[int, ...] | Fraction, Exact | int]


def count(chance: Chance, length: Length) -> float:
    """The number of outcomes to sum over."""
    if any(map(laws.is_continuous, chance.randoms)):
        return math.inf
    bits = 0.0
    for random in chance.randoms:
        if not laws.is_declared(random):
            entries = math.prod(map(length, random.shape))
            bits += entries * math.log2(length(laws.trials_of(random)[0]) + 1)
            continue
        atoms, draws = length(shape_of(random.parameters[0])[0]), length(random.parameters[2])
        is_multiset = _as_multisets(chance, random)
        if min(atoms - 1, draws) > _MANY_BITS:
            return 2**_MANY_BITS
        bits += (
            math.log2(math.comb(draws + atoms - 1, draws))
            if is_multiset
            else draws * math.log2(atoms)
        )
    return round(2 ** min(bits, _MANY_BITS))


def is_summable(chance: Chance, length: Length) -> bool:
    if is_binomial(chance, length):
        return True
    return count(chance, length) <= (MAX_TOTALS if is_tail_of_a_total(chance) else MAX_OUTCOMES)


def is_binomial(chance: Chance, length: Length) -> bool:
    """Whether it is a tail of a sum of draws from at most two atoms.

    That sum is settled by how many draws take the second atom, which is a binomial.
    """
    if (tail := tail_of(chance)) is None or tail.law is not None:
        return False
    return length(shape_of(tail.parameters[0])[0]) <= 2


def is_tail_of_a_total(chance: Chance) -> bool:
    return bool((tail := tail_of(chance)) and tail.law is None)


def _as_multisets(chance: Chance, random: Random) -> bool:
    return random.law == TOTAL or (random.law == DRAWS and ignores_order(chance.body, random))


def exact_outcomes(
    chance: Chance, random: Random, value: Callable[[Node], Any]
) -> tuple[list[Weighted], int]:
    """Returns the outcomes that can happen, each with a weight, and the sum of all weights.

    An outcome is a tuple of counts or of atoms' positions, or the value of a total. The weights are
    whole where they can be, since those add up far faster than long fractions do.
    """
    if not laws.is_declared(random):
        trials, success = map(value, laws.trials_of(random))
        entries = math.prod(int(value(length)) for length in random.shape)
        return _of_trials(int(trials), success, entries)
    atoms, shares, draws = map(value, random.parameters)
    if random.law == TOTAL:
        weights, unit = totals(atoms, shares, int(draws))
        return [(total * unit, weight) for total, weight in weights.items()], sum(weights.values())
    odds, _ = _as_wholes(shares)
    outcomes = min(count(chance, lambda length: int(value(length))), MAX_OUTCOMES)
    _require_affordable(int(outcomes), int(draws) * sum(odds).bit_length())
    possible = [position for position, each in enumerate(odds) if each]
    is_multiset = _as_multisets(chance, random)
    choices = (
        combinations_with_replacement(possible, int(draws))
        if is_multiset
        else product(possible, repeat=int(draws))
    )
    if draws == 1:
        return [((position,), odds[position]) for position in possible], sum(odds)
    found: list[Weighted] = []
    for chosen in choices:
        counts = Counter(chosen)
        ways = math.factorial(len(chosen)) // math.prod(map(math.factorial, counts.values()))
        found.append(
            (
                chosen,
                math.prod(odds[i] ** n for i, n in counts.items()) * (ways if is_multiset else 1),
            )
        )
    return found, sum(odds) ** int(draws)


def totals(
    atoms: Sequence[Fraction], shares: Sequence[Fraction], draws: int
) -> tuple[dict[int, int], Fraction]:
    """The law of a sum of draws: a weight for each whole multiple of a unit."""
    (steps, unit), (odds, _) = _as_wholes(atoms), _as_wholes(shares)
    *others, (last_step, last_odd) = (each for each in zip(steps, odds, strict=True) if each[1])
    _require_affordable(math.comb(draws + len(others), draws), draws * sum(odds).bit_length())
    # Each atom in turn takes some of the draws that are left, and the last one takes the rest.
    partial = {(draws, 0): 1}
    for step, odd in others:
        before, partial = partial, Counter()
        for (left, total), weight in before.items():
            for taken in range(left + 1):
                partial[left - taken, total + taken * step] += weight
                weight = weight * ((left - taken) * odd) // (taken + 1)
    powers = list(accumulate([last_odd] * draws, mul, initial=1))
    weights = Counter[int]()
    for (left, total), weight in partial.items():
        weights[total + left * last_step] += weight * powers[left]
    return weights, unit


def _require_affordable(outcomes: int, bits: int) -> None:
    """Refuses a sum beforehand, if its outcomes' weights of so many bits would take too long."""
    if outcomes * bits**2 > _MOST_WORK:
        raise Undecided("the probabilities of an exact sum have too many digits")


def _as_wholes(values: Sequence[Exact]) -> tuple[list[int], Fraction]:
    fractions = [each for each in values if isinstance(each, Fraction)]
    if len(fractions) < len(values):
        raise Undefined("a law whose atoms or weights are not rational")
    scale = math.lcm(*(each.denominator for each in fractions))
    return [each.numerator * (scale // each.denominator) for each in fractions], Fraction(1, scale)


def _of_trials(trials: int, chance: Exact, entries: int) -> tuple[list[Weighted], int]:
    if not 0 <= chance <= 1:
        raise Undefined("a probability that is not from 0 to 1")
    most, whole = trials * entries, getattr(chance, "denominator", 1)
    success = chance.numerator if isinstance(chance, Fraction) else chance
    if isinstance(chance, Algebraic) and most > FEW_IRRATIONALS:
        # A tie of so many irrational terms would take minutes to settle.
        success = from_balls(chance.ball, what="long sums of irrationals")
    _require_affordable(most + 1, most * whole.bit_length())
    of_total = [success**total * (whole - success) ** (most - total) for total in range(most + 1)]
    weighted: list[Weighted] = [
        (counts, math.prod(math.comb(trials, count) for count in counts) * weight)
        for counts in product(range(trials + 1), repeat=entries)
        if not isinstance(weight := of_total[sum(counts)], int) or weight
    ]
    return weighted, whole**most


def float_outcomes(
    chance: Chance, value: Callable[[Node], Floats], axes: int
) -> tuple[dict[Random, Floats], Floats]:
    """Returns every joint outcome and its probability, along a new first axis."""
    each = []
    for random in chance.randoms:
        outcomes = listing(chance, random, lambda length: int(value(length)))
        of_its_law = _float_draws if laws.is_declared(random) else _float_trials
        each.append(of_its_law(random, outcomes, value, axes))
    grid = np.indices([len(values) for values, _ in each]).reshape(len(each), -1)
    if len(each) > 1:
        each = [
            (values[at], logarithm[at]) for (values, logarithm), at in zip(each, grid, strict=True)
        ]
    shares = np.exp(sum(logarithm for _, logarithm in each))
    values = {random: own for random, (own, _) in zip(chance.randoms, each, strict=True)}
    return values, np.where(shares < _NEVER, 0, shares)


class Listing(NamedTuple):
    """The outcomes of one random name, a row for each.

    `counts` says how often each has each atom, or else success and failure. Its probability is the
    product of their chances to those powers, times the exponential of `ways`. `values` has those
    of a law that is built in, and the positions of the atoms for a declared one. A total has none.
    """

    counts: np.ndarray
    ways: Floats
    values: np.ndarray | None


def listing(chance: Chance, random: Random, length: Length) -> Listing:
    if not laws.is_declared(random):
        shape, trials = list(map(length, random.shape)), length(laws.trials_of(random)[0])
        hits = _sequences(trials + 1, math.prod(shape)) * 1.0
        ways = -scipy.special.betaln(hits + 1, trials - hits + 1) - math.log(trials + 1)
        counts = np.stack([hits.sum(axis=1), (trials - hits).sum(axis=1)], axis=1)
        values = laws.from_counts(random, hits).reshape(len(hits), *shape)
        return Listing(counts, ways.sum(axis=1), values)
    size, draws = length(shape_of(random.parameters[0])[0]), length(random.parameters[2])
    if not _as_multisets(chance, random):
        chosen = _sequences(size, draws)
        return Listing((chosen[..., None] == np.arange(size)).sum(axis=1), np.zeros(1), chosen)
    counts, ways = _multisets(size, draws)
    if random.law == TOTAL:
        return Listing(counts, ways, None)
    chosen = np.repeat(np.tile(np.arange(size), len(counts)), counts.ravel())
    return Listing(counts, ways, chosen.reshape(len(counts), draws))


def _float_trials(
    random: Random, outcomes: Listing, value: Callable[[Node], Floats], axes: int
) -> tuple[Floats, Floats]:
    assert outcomes.values is not None
    success, special = value(laws.trials_of(random)[1]), scipy.special
    ways, hits, misses = (lifted(x, axes) for x in (outcomes.ways, *outcomes.counts.T))
    logarithm = ways + special.xlogy(hits, success) + special.xlog1py(misses, -success)
    values = np.expand_dims(outcomes.values, tuple(range(1, 1 + axes)))
    return values, np.where((success < 0) | (success > 1), np.nan, logarithm)


def _float_draws(
    random: Random, outcomes: Listing, value: Callable[[Node], Floats], axes: int
) -> tuple[Floats, Floats]:
    atoms, shares = map(value, random.parameters[:2])
    logarithm = np.log(np.maximum(shares, 1e-300)) @ outcomes.counts.T + outcomes.ways
    if outcomes.values is None:
        values = laws.outcomes_first(atoms @ outcomes.counts.T, 0, axes)
    else:
        values = laws.atoms_at(random, atoms, outcomes.values, axes)
    return values, laws.outcomes_first(logarithm, 0, axes)


def _sequences(values: int, length: int) -> np.ndarray:
    """A row for each sequence of this length."""
    if values <= 1:
        return np.zeros((1, length), int)
    return np.indices([values] * length).reshape(length, -1).T


@lru_cache(maxsize=32)
def _multisets(atoms: int, draws: int) -> tuple[np.ndarray, Floats]:
    """How often each multiset has each atom, and the logarithm of the number of its orders."""
    bars = [
        (-1, *each, draws + atoms - 1) for each in combinations(range(draws + atoms - 1), atoms - 1)
    ]
    counts = np.diff(bars, axis=1) - 1
    return counts, math.lgamma(draws + 1) - scipy.special.gammaln(counts + 1).sum(axis=1)
