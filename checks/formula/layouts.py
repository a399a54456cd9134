"""The forms that put arrays together or take them apart: literals, parts and stacks."""

from collections.abc import Sequence

import numpy as np

from margincheck.checks.formula.building import (
    applied,
    are_equal,
    chained,
    described,
    polynomial,
    simplest_size,
)
from margincheck.checks.formula.scope import Several
from margincheck.checks.formula.tree import (
    Named,
    Node,
    Notation,
    Shape,
    distinct_parts,
    number,
    shape_of,
)
from margincheck.theory.arithmetic.algebraic import folded
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput


def literal(entries: Sequence[Node]) -> Node:
    """A vector of these numbers, or a matrix with these rows."""
    shape = shape_of(entries[0])
    for each in entries:
        if not are_equal(shape, shape_of(each)):
            raise InvalidInput(
                f"this list has {described(shape)} and {described(shape_of(each))}; give numbers"
                " for a vector, or rows of one length for a matrix"
            )
    if len(shape) == 2:
        raise InvalidInput(
            "a list of matrices stands only in a declaration of its own, as in 'A = [B, C]';"
            " for rows under rows, write stack(B, C)"
        )
    pieces = [_as_rows(each) if shape else applied("one entry", each) for each in entries]
    spelling = f"[{', '.join(['{}'] * len(entries))}]"
    return Notation(spelling, _end_to_end(pieces), tuple(entries))


def of_value(value: object) -> Node:
    """A rational, or an array of those, as a formula."""
    if isinstance(value, tuple | list | np.ndarray):
        return literal([of_value(each) for each in value])
    return number(inputs.rational_number(value, "an entry"))


def stack(arrays: Sequence[Node]) -> Node:
    """Rows under rows. A vector is one row."""
    shapes = list(map(shape_of, arrays))
    if len(arrays) < 2 or not all(x and are_equal(x[-1:], shapes[0][-1:]) for x in shapes):
        given = " and ".join(map(described, shapes)) or "nothing"
        raise InvalidInput(
            f"stack is given {given}; it takes two or more matrices or vectors of one width"
        )
    return Named("stack", _end_to_end(list(map(_as_rows, arrays))), tuple(arrays))


def several(name: str, matrices: Sequence[Node]) -> Several:
    if not all(are_equal(shape_of(each), shape_of(matrices[0])) for each in matrices):
        raise InvalidInput(f"the matrices of {name} must all have one shape")
    return Several(_end_to_end(matrices), shape_of(matrices[0])[0])


def one_of(name: str, meaning: Several, place: Node) -> Node:
    block = applied("a block", meaning.stacked, place, meaning.height)
    return Notation(f"{name}[{{}}]", block, (place,))


def part(array: Node, first: Node, last: Node) -> Node:
    """The entries of a vector, or the rows of a matrix, from `first` to `last`."""
    if not shape_of(array):
        raise InvalidInput("a number has no parts; write v[i..j] for a vector or a matrix")
    length = chained(chained(last, "-", first), "+", 1)
    if (terms := polynomial(length)) is None:
        raise InvalidInput(
            "the length of a part must be a sum of products of whole numbers and naturals"
        )
    if max(terms.values(), default=0) < 1:
        raise InvalidInput("this part is empty; both of its ends are included, and count from 1")
    body = applied("a part", array, first, simplest_size(length))
    return Notation("{}[{}..{}]", body, (array, first, last))


def packed(values: Sequence[Node]) -> Node:
    """All the entries of these numbers and arrays, as one vector."""
    return _end_to_end(list(map(_entries_of, values)))


def unpacked(vector: Node, shapes: Sequence[Shape], position: int) -> Node:
    """One of the values that were `packed`, given the shapes of them all."""
    lengths = [simplest_size(applied("*", 1, 1, *shape)) for shape in shapes]
    first, shape = simplest_size(applied("+", 1, 0, *lengths[:position])), shapes[position]
    if not shape:
        return applied("[]", vector, first)
    entries = applied("a part", vector, first, lengths[position])
    return applied("in rows", entries, *shape) if shape[1:] else entries


def has_a_moving_shape(*formulas: Node) -> bool:
    """Whether the length of some array depends on a range's index, as that of v[1..i] does."""
    return any(length.unbound for each in distinct_parts(*formulas) for length in shape_of(each))


def _as_rows(array: Node) -> Node:
    shape = shape_of(array)
    return array if shape[1:] else applied("in rows", array, 1, *shape)


def _entries_of(value: Node) -> Node:
    rank = len(shape_of(value))
    return value if rank == 1 else applied("all entries" if rank else "one entry", value)


def _end_to_end(arrays: Sequence[Node]) -> Node:
    return folded(lambda first, second: applied("end to end", first, second), arrays)
