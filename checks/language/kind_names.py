"""Reads the name of a kind, such as psd(n) or signs(m)[N], in a declaration or after `in`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lark import Token, Tree

from margincheck.checks import kinds
from margincheck.checks.formula.building import applied, polynomial, simplest_size
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.scope import BoundKind, SizeReader
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Apply, Node, Shape, shape_of
from margincheck.checks.kinds import ARRAYS, NUMBERS
from margincheck.checks.kinds.axes import Size
from margincheck.checks.kinds.positives import Positives
from margincheck.checks.kinds.several import Stacked
from margincheck.theory.errors import InvalidInput

KINDS = [*NUMBERS, *(f"{k}({'m, n' if max(x.sizes) else 'n'})" for k, x in ARRAYS.items())]
KINDS += ["distribution", "distribution(d)", "product(d)", "function", "function(d)"]
_OF_NUMBERS: dict[str, Callable[[tuple[str, ...]], kinds.Array]] = {
    "real": kinds.Array,
    "positive": Positives,
}


class NamedKind(NamedTuple):
    """`height` is that of one matrix, where several are held one under another."""

    kind: kinds.Variable
    shape: Shape
    height: Node | None = None


def read_kind(tree: Tree[Token], source: Source, size: SizeReader) -> NamedKind:
    if tree.data == "entry" and len(tree.children) == 2:
        each, count = (child for child in tree.children if isinstance(child, Tree))
        return _several(each, count, source, size)
    word, arguments = call_in(tree)
    if word in NUMBERS and tree.data == "name":
        return NamedKind(NUMBERS[word], ())
    if word in ARRAYS and len(arguments) == max(axes := ARRAYS[word].sizes) + 1:
        sizes = [size(each, source, is_side=len(axes) == 2) for each in arguments]
        shape = tuple(sizes[axis] for axis in axes)
        return NamedKind(ARRAYS[word].make(axes_of(shape)), shape)
    raise InvalidInput(
        f"{source.of(tree)!r} is no kind of variable; choose from {', '.join(KINDS)}"
    )


def bound_kind(tree: Tree[Token], source: Source, size: SizeReader) -> BoundKind:
    """The kind after `in`."""
    word, arguments = call_in(tree)
    if word in ("large", "small") or word not in (*NUMBERS, *ARRAYS):
        raise InvalidInput(
            f"a range cannot run over {source.of(tree)!r}; give both of its ends, as in 1..n, or a"
            " kind of number, vector or matrix, such as real or vector(d)"
        )
    kind, shape, _ = read_kind(tree, source, size)
    return BoundKind(kind, word, shape[: len(arguments)], shape, partial(members_of, kind))


def members_of(kind: kinds.Variable, index: Node) -> tuple[Node, ...]:
    """The conditions that a bound name meets for being of this kind."""
    if isinstance(kind, kinds.Array):
        return tuple(written(each, x=index, n=shape_of(index)[0]) for each in kind.formula or ())
    if kind.low is None:
        return ()
    return (written(f"x {'>=' if kind.is_whole else '>'} {kind.low}", x=index),)


def _several(tree: Tree[Token], number: Tree[Token], source: Source, size: SizeReader) -> NamedKind:
    word = call_in(tree)[0]
    if word in _OF_NUMBERS and tree.data == "name":
        shape: Shape = (size(number, source, is_side=False),)
        return NamedKind(_OF_NUMBERS[word](axes_of(shape)), shape)
    if word not in ARRAYS:
        raise InvalidInput(
            f"there cannot be several of {source.of(tree)!r}; [n] follows a kind of vector or"
            " matrix, real or positive. For independent draws with laws of their own, write"
            " product(n)"
        )
    each, own, _ = read_kind(tree, source, size)
    assert isinstance(each, kinds.Array)
    count = size(number, source, is_side=True)
    if len(own) == 2:
        shape = simplest_size(applied("*", count, own[0])), own[1]
        return NamedKind(Stacked(axes_of(shape), each.low, each.high, each), shape, own[0])
    shape = count, own[0]
    if word == "vector":
        return NamedKind(kinds.Array(axes_of(shape)), shape)
    return NamedKind(Stacked(axes_of(shape), each.low, each.high, each), shape)


def call_in(tree: Tree[Token]) -> tuple[str, list[Tree[Token]]]:
    """The word and the arguments of a kind or a law."""
    if tree.data not in ("name", "call"):
        return "", []
    first, *others = tree.children
    return plain_name(str(first)), [each for each in others if isinstance(each, Tree)]


def axes_of(shape: Shape) -> tuple[str, ...]:
    return tuple(
        Size(text(each), polynomial(each) or {}) if isinstance(each, Apply) else text(each)
        for each in shape
    )
