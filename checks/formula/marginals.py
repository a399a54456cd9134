"""A mean over a law with independent entries, where each entry's own law is enough.

With d entries of k atoms each, it then takes k terms, where the joint law has k to the power d.
"""

from fractions import Fraction
from functools import lru_cache

from margincheck.checks.formula import laws
from margincheck.checks.formula.tree import Chance, Named, Node, Random, applies, shape_of
from margincheck.theory.arithmetic.arrays import Exacts


def _draw_from_a_product(chance: Chance) -> Random | None:
    if len(chance.randoms) != 1:
        return None
    (random,) = chance.randoms
    is_one_draw = random.law == laws.DRAW and laws.is_of_a_product(random)
    if not (is_one_draw and applies(weights := random.parameters[1], "joint weights")):
        return None
    return None if weights.unbound else random


def _is_entrywise(node: Node, random: Random) -> bool:
    """Whether each entry reads only that entry of the random vector.

    Only sums and products count. Those have a value on every outcome if they have on one, so
    that no outcome which is left out could have made the mean undefined.
    """
    if node is random or random not in node.unbound:
        return True
    if isinstance(node, Named):
        return _is_entrywise(node.body, random)
    return applies(node, "+", "-", "*") and all(_is_entrywise(x, random) for x in node.operands)


@lru_cache(maxsize=256)
def is_entry_by_entry(chance: Chance) -> bool:
    """Whether it is the mean of a vector such as x*x."""
    random = _draw_from_a_product(chance)
    if random is None or chance.word != "E" or shape_of(chance) != random.shape:
        return False
    return _is_entrywise(chance.body, random)


@lru_cache(maxsize=256)
def only_place_read(chance: Chance) -> Node | None:
    """The i of a P or an E that reads its random vector only as x[i], or as (2*x)[i]."""
    if (random := _draw_from_a_product(chance)) is None:
        return None
    places: set[Node] = set()
    waiting = [chance.body]
    seen = set(waiting)
    for node in waiting:
        if node is random:
            return None
        if applies(node, "[]") and len(node.operands) == 2:
            vector, place = node.operands
            if shape_of(vector) == random.shape and _is_entrywise(vector, random):
                if random in place.unbound:
                    return None
                if random in vector.unbound:
                    places.add(place)
                continue
        further = [x for x in node.children if random in x.unbound and x not in seen]
        seen.update(further)
        waiting += further
        # An index that is bound inside may take several values, even if it has an outer one's name.
        if not set().union(*(x.unbound for x in node.children)) <= set(node.unbound):
            return None
    return places.pop() if len(places) == 1 else None


def table_of_weights(chance: Chance) -> Node:
    """The matrix with a row of probabilities for each entry."""
    return chance.randoms[0].parameters[1].children[0]


def table_of_atoms(chance: Chance) -> Node:
    """The matrix with a row of values for each entry."""
    return chance.randoms[0].parameters[0].children[0]


def joint_position(choices: list[int], atoms: int) -> int:
    """The position of the joint atom in which each entry has the atom that is chosen for it."""
    position = 0
    for choice in choices:
        position = position * atoms + choice
    return position


def outcomes_of_entry(weights: Exacts, entry: int) -> list[tuple[int, Fraction]]:
    """For each atom that this entry can take: a joint atom that has it, and its probability."""
    choices = [next(at for at, weight in enumerate(row) if weight) for row in weights]
    found = []
    for choice, weight in enumerate(weights[entry]):
        if weight:
            choices[entry] = choice
            found.append((joint_position(choices, weights.shape[1]), weight))
    return found
