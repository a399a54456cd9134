"""Laws that are declared with = or as `product`, in the form that a draw reads."""

from collections.abc import Sequence

from margincheck.checks.formula.building import applied, are_equal, described
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.scope import Law
from margincheck.checks.formula.tree import Chance, Node, has, shape_of
from margincheck.theory.errors import InvalidInput

_FAR_TOO_MANY = 2**40  # atoms; a larger count would overflow a float


def written_law(values: Sequence[Node]) -> Law:
    """`law(ATOMS, WEIGHTS)`. Two matrices give a law with independent entries, a row for each."""
    shapes = list(map(shape_of, values))
    is_pair = len(values) == 2 and all(shapes)
    if not (is_pair and are_equal(shapes[0][: len(shapes[1])], shapes[1])):
        given = " and ".join(map(described, shapes)) or "nothing"
        raise InvalidInput(
            f"law is given {given}; it takes the atoms, as a vector or as rows, and a weight for"
            " each, as in law([-1, 1], [1/2, 1/2])"
        )
    if any(each.unbound or has(each, Chance) for each in values):
        raise InvalidInput("the atoms and weights of a law cannot be random, or read a P or an E")
    atoms, weights = values[0], applied("as weights", values[1])
    if constant(values[1]) is not None and constant(weights) is None:
        raise InvalidInput("the weights of a law must sum to 1, and none may be negative")
    return product_law(atoms, weights) if shapes[1][1:] else Law(atoms, weights)


def product_law(atoms: Node, weights: Node) -> Law:
    """The law of a vector whose independent entries have these rows of atoms and of weights."""
    entries, values = shape_of(atoms)
    count = applied("min", applied("^", values, entries), _FAR_TOO_MANY)
    return Law(applied("joint atoms", atoms, count), applied("joint weights", weights, count))
