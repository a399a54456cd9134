"""The parts of a formula that SymPy has no node for, or would simplify."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import sympy
from sympy.core.symbol import Str
from sympy.logic.boolalg import BooleanFunction

Shape: TypeAlias = tuple[Any, ...]  # a node for each axis's length; () for a number


class _Labelled:
    """Its first argument is a name."""

    args: tuple[Any, ...]

    @classmethod
    def of(cls: Any, label: str, *parts: Any) -> Any:
        return cls(Str(label), *(sympy.Tuple(*p) if isinstance(p, tuple) else p for p in parts))

    @property
    def label(self) -> str:
        return str(self.args[0].name)


class _Value(_Labelled, sympy.Expr):
    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any, **options: Any) -> Any:
        return sympy.Expr.__new__(cls, *args)


class Index(_Value):
    """A range's own variable. A serial number tells apart those with one name."""


class Named(_Value):
    """An abbreviation: what it stands for, and then the arguments that it is printed with.

    Without a name, it is printed as its one argument.
    """

    body = property(lambda self: self.args[1])


class Applied(_Value):
    """An entry of `OPERATIONS`, with the shape of its value."""

    shape = property(lambda self: tuple(self.args[1]))
    operands = property(lambda self: self.args[2:])


class Random(_Value):
    """A random name, with independent entries of one law. A Chance binds it."""

    shape = property(lambda self: tuple(self.args[1]))
    law = property(lambda self: str(self.args[2].name))
    parameters = property(lambda self: self.args[3:])


class Chance(_Value):
    """A P or an E, over all the random names in its body."""

    shape = property(lambda self: tuple(self.args[1]))
    body = property(lambda self: self.args[2])

    @property
    def randoms(self) -> list[Random]:
        return [each for each in free_indices(self.body) if isinstance(each, Random)]


class _Ranging(_Labelled):
    shape = property(lambda self: tuple(self.args[1]))
    index = property(lambda self: self.args[2])
    ends = property(lambda self: self.args[3:5])
    filters = property(lambda self: tuple(self.args[5]))
    body = property(lambda self: self.args[6])


class Range(_Ranging, _Value):
    """A sum, prod, min or max."""


class Quantified(_Ranging, BooleanFunction):
    """An all or any."""


class Ordered(_Labelled, BooleanFunction):
    """`<<`, `>>`, `==` or `!=`, between arrays of the given shape."""

    shape = property(lambda self: tuple(self.args[1]))
    sides = property(lambda self: self.args[2:])


class Log2(sympy.Function):
    nargs = 1


def unnamed(node: Any) -> Any:
    return unnamed(node.body) if isinstance(node, Named) else node


def parts(*formulas: Any) -> Iterator[Any]:
    for formula in formulas:
        yield from sympy.preorder_traversal(formula)


@lru_cache(maxsize=1 << 14)
def free_indices(node: Any) -> tuple[Any, ...]:
    """The indices and random names that nothing inside the node binds."""
    if isinstance(node, Index | Random):
        return (node,)
    own = [node.index] if isinstance(node, _Ranging) else getattr(node, "randoms", [])
    inner = [node.body] if isinstance(node, Named) else node.args
    return tuple(dict.fromkeys(x for part in inner for x in free_indices(part) if x not in own))
