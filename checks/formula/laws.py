"""The laws of random names.

A finite law that is built in is a count of successes, scaled and shifted. A declared law has the
parameters: its atoms, their weights, and the number of draws.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
import scipy  # `special` and `stats` load on first use

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Named,
    Node,
    Random,
    Range,
    applies,
    distinct_parts,
    number,
    parts,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats

# From a declared law: one draw, several as a vector or as rows, and the sum of several numbers.
DRAW, DRAWS, TOTAL = "draw", "draws", "total"
PARAMETERS = {"gaussian": "", "rademacher": "", "uniform": "", "bernoulli": "p", "binomial": "np"}
Counts = TypeVar("Counts", int, Floats)
_CONTINUOUS = ("gaussian", "uniform")
_ONE, _HALF = number(1), number(Fraction(1, 2))


def chances_in(*formulas: Node) -> list[Chance]:
    return list(dict.fromkeys(x for x in parts(*formulas) if isinstance(x, Chance)))


def sizes_of_draws(*formulas: Node) -> list[Node]:
    """What must be 1 or more for their random names to exist, where a size is such as n - 2.

    An array needs entries, but a sum of no trials is 0.
    """
    sizes: list[Node] = []
    for random in (x for x in distinct_parts(*formulas) if isinstance(x, Random)):
        sizes += [x for x in random.shape if isinstance(x, Apply)]
        trials = random.parameters[-1] if is_declared(random) else trials_of(random)[0]
        if isinstance(trials, Apply) and not trials.unbound:
            sizes.append(chained(trials, "+", 1))
    return list(dict.fromkeys(sizes))


def is_continuous(random: Random) -> bool:
    return random.law in _CONTINUOUS


def is_declared(random: Random) -> bool:
    return random.law in (DRAW, DRAWS, TOTAL)


def is_symmetric(random: Random) -> bool:
    """Whether its negative has the same law."""
    return random.law in ("rademacher", *_CONTINUOUS)


def has_independent_entries(random: Random) -> bool:
    """Whether the entries of a vector are independent, or the rows of a matrix."""
    return is_of_a_product(random) if random.law == DRAW else bool(random.shape)


def is_of_a_product(random: Random) -> bool:
    """Whether its law was declared as a `product`."""
    return is_declared(random) and applies(random.parameters[0], "joint atoms")


def one_entry(random: Random) -> Random | None:
    """A draw from the law that all entries of a vector have, or all rows of a matrix."""
    if random.law == DRAWS:
        return Random(random.name, random.shape[1:], DRAW, (*random.parameters[:2], _ONE))
    if is_declared(random) or not random.shape:
        return None
    return Random(random.name, random.shape[1:], random.law, random.parameters)


def drawn_array_of(entry: Node) -> Random | None:
    """The random vector of which this is an entry at a fixed place, or the matrix of such a row."""
    if not applies(entry, "[]") or len(entry.operands) != 2 or entry.operands[1].unbound:
        return None
    return array if isinstance(array := entry.operands[0], Random) else None


def trials_of(random: Random) -> tuple[Node, ...]:
    """The number of trials behind each entry, and the chance of success, as formulas."""
    if random.law == "rademacher":
        return _ONE, _HALF
    return (_ONE, *random.parameters)[-2:]  # only a binomial gives its own number of trials


def from_counts(random: Random, counts: Counts) -> Counts:
    return 2 * counts - 1 if random.law == "rademacher" else counts


def outcomes_first(values: Floats, rank: int, axes: int) -> Floats:
    """Moves the axis before the last `rank` to the front, and before all the `axes` of cases."""
    moved = np.moveaxis(values, -rank - 1, 0)
    return np.expand_dims(moved, tuple(range(1, 2 + axes + rank - moved.ndim)))


def atoms_at(random: Random, atoms: Floats, chosen: np.ndarray, axes: int) -> Floats:
    """The values of draws from a declared law. `chosen` has a row of positions for each outcome."""
    width = len(shape_of(random.parameters[0])) - 1
    positions = chosen if random.law == DRAWS else chosen[:, 0]
    return outcomes_first(np.take(atoms, positions, axis=-1 - width), len(random.shape), axes)


def drawn_positions(
    weights: Floats, count: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The position of the atom that each draw takes, for each law along the axes of `weights`."""
    luck = rng.random((count, *[1] * (weights.ndim - 1), draws, 1))
    return np.asarray((luck >= np.cumsum(weights, axis=-1)[..., None, :-1]).sum(axis=-1))


def _drawn_from_declared(
    random: Random, value: Callable[[Node], Any], count: int, rng: np.random.Generator
) -> Floats:
    atoms, weights, draws = map(value, random.parameters)
    chosen, width = (
        drawn_positions(weights, count, int(draws), rng),
        len(shape_of(random.parameters[0])) - 1,
    )
    values = np.take_along_axis(atoms[None], lifted(chosen, width), axis=-1 - width)
    return values if random.law == DRAWS else values.sum(axis=-1 - width)


def drawn(
    random: Random, value: Callable[[Node], Any], count: int, rng: np.random.Generator
) -> Floats:
    """Draws values along a new first axis. One seed gives the same luck for all parameters."""
    if is_declared(random):
        return _drawn_from_declared(random, value, count, rng)
    shape = (count, 1, 1, *(int(value(length)) for length in random.shape))
    if is_continuous(random):
        return rng.standard_normal(shape) if random.law == "gaussian" else rng.uniform(-1, 1, shape)
    trials, chance = map(value, trials_of(random))
    chance, luck = lifted(chance, len(random.shape)), rng.random(shape)
    counts = (luck < chance) * 1.0 if trials == 1 else scipy.stats.binom.ppf(luck, trials, chance)
    return np.where((chance < 0) | (chance > 1), np.nan, from_counts(random, counts))


def with_totals(body: Node) -> Node:
    """Replaces a random vector that is only ever summed by its sum, which has fewer outcomes."""

    def changed(node: Node) -> Node:
        if (random := _summed(node)) is None or random.law not in (
            "rademacher",
            "bernoulli",
            DRAWS,
        ):
            # An inner P or E has draws of its own.
            return node if isinstance(node, Chance) else node.mapped(changed)
        if random.law == DRAWS:
            return Named("", Random(random.name, (), TOTAL, random.parameters), (node,))
        (length,), (_, chance) = random.shape, trials_of(random)
        total: Node = Random(random.name, (), "binomial", (length, chance))
        if random.law == "rademacher":
            total = chained(applied("*", 2, total), "-", length)
        return Named("", total, (node,))

    simpler = changed(body)
    names = [random.name for random in Chance("E", simpler).randoms]
    return simpler if len(set(names)) == len(names) else body


def _summed(node: Node) -> Random | None:
    """The random vector whose entries the node adds up, if it does just that."""
    if applies(node, "sum"):
        vector = unnamed(node.operands[0])
    elif (
        isinstance(node, Range) and node.word == "sum" and applies(term := unnamed(node.body), "[]")
    ):
        vector, *at = map(unnamed, term.operands)
        is_whole = node.first is _ONE and (unnamed(node.last),) == shape_of(vector)
        if node.filters or not is_whole or at != [node.index]:
            return None
    else:
        return None
    return vector if isinstance(vector, Random) and len(vector.shape) == 1 else None
