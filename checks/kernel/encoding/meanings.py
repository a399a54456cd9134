"""Formulas for what the unknowns stand for. The audit evaluates them, and no solver sees them.

Each is built only when it is asked for, since most problems are never audited.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Apply, Choice, Index, Node, Shape, number
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.operations.entry import ArrayOperation
from margincheck.checks.operations.exact_numbers import whole_number
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.arrays import Exacts

Meaning: TypeAlias = Callable[[], Node]
NO_VALUE = applied("/", 0)
_SOME_SHAPE = number(1), number(1)  # of a matrix on the way to a value, which nothing reads


@dataclass(frozen=True, eq=False)
class OrOne(Node):
    """The formula's value where that is a finite number, and 1 elsewhere.

    An unknown has a value on every case, even where what it stands for has none.
    """

    formula: Node


def indicator(condition: Node) -> Node:
    return Choice(number(1), Holds(condition), number(0))


def index_at(level: int) -> Index:
    """The index of a range at this level. No name that can be typed has a space."""
    return Index("open index", level)


def joined(name: str, operands: Sequence[Node]) -> Node:
    """A sum or a product of any number of operands."""
    if not operands:
        return number(0 if name == "+" else 1)
    return applied(name, *operands) if len(operands) > 1 else operands[0]


def ones(length: Node) -> Node:
    return Apply(_ONES, (length,), (length,))


def unit(length: Node, place: Node) -> Node:
    return applied("[]", applied("I", length), place)


def product(factors: Sequence[tuple[Node, bool]]) -> Node:
    """A product of arrays, each of which may be transposed. A vector is one column."""
    matrices = [
        Apply(_AS_ROWS if is_turned else _AS_COLUMNS, (x,), _SOME_SHAPE) for x, is_turned in factors
    ]
    return Apply(_PRODUCT, tuple(matrices), _SOME_SHAPE)


def trace(matrix: Node) -> Node:
    return applied("trace", matrix)


def combination(terms: Sequence[tuple[Node, Node]], shape: Shape) -> Node:
    """An array of this shape: the sum of each number times its product."""
    total = Apply(_ZEROS, shape, shape)
    for factor, matrix in terms:
        total = Apply(_PLUS_MULTIPLE, (total, factor, matrix), shape)
    return total


def _operation(name: str, exact: Callable[..., Exacts]) -> ArrayOperation:
    return ArrayOperation(name=name, exact=exact, floats=exact, takes=(), gives=())


_AS_COLUMNS = _operation("matrix", lambda x: x.reshape(len(x), -1))
_AS_ROWS = _operation("transposed", lambda x: x.reshape(len(x), -1).T)
_PRODUCT = _operation("product", lambda *factors: reduce(arrays.product, factors))
_ZEROS = _operation("zeros", lambda *sizes: arrays.zeros([whole_number(x, 1) for x in sizes]))
_PLUS_MULTIPLE = _operation("plus", lambda total, c, x: total + x.reshape(total.shape) * c)
_ONES = _operation("ones", lambda size: arrays.zeros([whole_number(size, 1)]) + 1)
