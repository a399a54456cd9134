"""The laws of random names. Each finite one is a count of successes, scaled and shifted."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import scipy  # `special` and `stats` load on first use
import sympy
from sympy.core.symbol import Str

from margincheck.checks.language.float_arrays import lifted
from margincheck.checks.language.nodes import Applied, Chance, Named, Random, Range, parts, unnamed
from margincheck.checks.model.claim import Claim
from margincheck.theory.arithmetic.rational import Floats

MAX_OUTCOMES = 1024  # of one exact sum
PARAMETERS = {"gaussian": "", "rademacher": "", "uniform": "", "bernoulli": "p", "binomial": "np"}
_CONTINUOUS = ("gaussian", "uniform")
_ONE, _HALF = sympy.S.One, sympy.S.Half


def chances_in(claim: Claim) -> list[Chance]:
    return list(dict.fromkeys(x for x in parts(*claim.given, claim.then) if isinstance(x, Chance)))


def is_continuous(random: Random) -> bool:
    return random.law in _CONTINUOUS


def trials_of(random: Random) -> tuple[Any, Any]:
    """The number of trials behind each entry, and the chance of success, as formulas."""
    return (_ONE, _HALF) if random.law == "rademacher" else (_ONE, *random.parameters)[-2:]


def from_counts(random: Random, counts: Any) -> Any:
    return 2 * counts - 1 if random.law == "rademacher" else counts


def outcomes(chance: Chance, length: Callable[[Any], int]) -> float:
    if any(map(is_continuous, chance.randoms)):
        return math.inf
    bits = (
        math.log2(length(trials_of(x)[0]) + 1) * math.prod(map(length, x.shape))
        for x in chance.randoms
    )
    return round(2 ** min(sum(bits), 64))


def exact_outcomes(trials: int, chance: Any, entries: int) -> Iterator[tuple[Any, Any]]:
    """The counts of each outcome that can happen, and its probability."""
    most = trials * entries
    of_total = [chance**total * (1 - chance) ** (most - total) for total in range(most + 1)]
    for counts in product(range(trials + 1), repeat=entries):
        if not isinstance(share := of_total[sum(counts)], Fraction) or share:
            yield counts, math.prod(math.comb(trials, count) for count in counts) * share


def float_outcomes(
    randoms: Sequence[Random], value: Callable[[Any], Any], axes: int
) -> tuple[dict[Random, Floats], Floats]:
    """Every joint outcome along a new first axis, and the probabilities."""
    shapes = [[int(value(length)) for length in x.shape] for x in randoms]
    laws = [(int(value(trials)), value(chance)) for trials, chance in map(trials_of, randoms)]
    widths = [
        trials + 1 for (trials, _), s in zip(laws, shapes, strict=True) for _ in range(math.prod(s))
    ]
    grid = np.indices(widths, dtype=float).reshape(len(widths), math.prod(widths)).T
    columns = np.split(grid, np.cumsum([math.prod(shape) for shape in shapes])[:-1], axis=1)
    special, values, logarithm = scipy.special, {}, lifted(np.zeros(len(grid)), axes)
    for random, shape, (trials, chance), counts in zip(
        randoms, shapes, laws, columns, strict=False
    ):
        values[random] = from_counts(random, counts).reshape(len(grid), *[1] * axes, *shape)
        ways = -special.betaln(counts + 1, trials - counts + 1) - math.log(trials + 1)
        successes, failures = (lifted(x.sum(axis=1), axes) for x in (counts, trials - counts))
        logarithm = logarithm + lifted(ways.sum(axis=1), axes) + special.xlogy(successes, chance)
        logarithm += special.xlog1py(failures, -chance) + np.where(
            (chance < 0) | (chance > 1), np.nan, 0
        )
    return values, np.exp(logarithm)


def drawn(
    random: Random, value: Callable[[Any], Any], count: int, rng: np.random.Generator
) -> Floats:
    """Along a new first axis. One seed gives the same luck, whatever the parameters are."""
    shape = (count, 1, 1, *(int(value(length)) for length in random.shape))
    if is_continuous(random):
        return rng.standard_normal(shape) if random.law == "gaussian" else rng.uniform(-1, 1, shape)
    trials, chance = map(value, trials_of(random))
    chance, luck = lifted(chance, len(random.shape)), rng.random(shape)
    counts = (luck < chance) * 1.0 if trials == 1 else scipy.stats.binom.ppf(luck, trials, chance)
    return np.where((chance < 0) | (chance > 1), np.nan, from_counts(random, counts))


def with_totals(body: Any) -> Any:
    """A vector of signs or bits that is only ever summed is one binomial, at any length."""

    def changed(node: Any) -> Any:
        if (random := _summed(node)) is None or random.law not in ("rademacher", "bernoulli"):
            # An inner P or E has draws of its own.
            inner = [] if isinstance(node, Chance) else list(map(changed, node.args))
            is_same = all(new is old for new, old in zip(inner, node.args, strict=False))
            return node if is_same else node.func(*inner, evaluate=False)
        (length,), (_, chance) = random.shape, trials_of(random)
        total = Random.of(random.label, (), Str("binomial"), length, chance)
        if random.law == "rademacher":
            twice, less = (sympy.Mul(*x, evaluate=False) for x in ((2, total), (-1, length)))
            total = sympy.Add(twice, less, evaluate=False)
        return Named.of("", total, node)

    simpler = changed(body)
    labels = [random.label for random in Chance.of("", (), simpler).randoms]
    return simpler if len(set(labels)) == len(labels) else body


def _summed(node: Any) -> Random | None:
    if isinstance(node, Applied) and node.label == "sum n>":
        return vector if isinstance(vector := unnamed(node.operands[0]), Random) else None
    if not (isinstance(node, Range) and node.label == "sum" and not node.filters):
        return None
    if not (isinstance(term := unnamed(node.body), Applied) and term.label == "[] n,>"):
        return None
    vector, at = term.operands
    is_whole = isinstance(vector, Random) and node.ends == (1, *vector.shape) and at == node.index
    return vector if is_whole else None
