"""A formula as text. Reading that text gives the same tree again."""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from itertools import count

from margincheck.checks.formula.binding import SomeIndexed, new_index, with_index
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Earlier,
    Index,
    Logic,
    Named,
    Node,
    Notation,
    Number,
    Order,
    OverKind,
    Random,
    Range,
    Recurrence,
    Variable,
    Word,
    applies,
    distinct_parts,
    name_of,
    number,
    rewritten,
)
from margincheck.checks.operations.function_values import GRADIENTS, VALUES


class Binding(IntEnum):
    """How tightly a form holds together, loosest first, as in grammar.lark."""

    CHOICE = auto()
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    NEGATIVE = auto()
    POWER = auto()
    ATOM = auto()


_OPERATORS = {"+": Binding.SUM, "-": Binding.NEGATIVE, "^": Binding.POWER}
_OPERATORS |= dict.fromkeys("*/@%", Binding.PRODUCT)


def text(formula: Node, constants: Mapping[str, Fraction] | None = None) -> str:
    return _printed(with_values(formula, constants) if constants else formula)


def with_values(formula: Node, constants: Mapping[str, Fraction]) -> Node:
    """Puts in the named constants' values, and leaves out such a factor if it is 1."""
    ones = [Variable(name) for name, value in constants.items() if value == 1]

    def without_ones(node: Node) -> Node:
        if not applies(node, "*"):
            return node
        kept = tuple(x for x in node.operands if x not in ones)
        if not kept or name_of(kept[0]) == "/":
            return node
        return Apply(node.operation, kept, node.shape) if len(kept) > 1 else kept[0]

    def valued(node: Node) -> Node:
        if isinstance(node, Variable) and node.name in constants:
            return number(constants[node.name])
        return node

    return rewritten(rewritten(formula, without_ones), valued)


def as_written(node: Node) -> Node:
    """Passes over the nodes that stand for a step of the computation, and are not printed."""
    if isinstance(node, Named) and not node.name:
        return as_written(node.arguments[0])
    return as_written(node.operands[0]) if isinstance(node, Apply) and not node.name else node


def binding(node: Node) -> Binding:
    match node := as_written(node):
        case Number(_, written) if "/" in written:
            return Binding.PRODUCT
        case Number(value) if value < 0:
            return Binding.NEGATIVE
        case Apply():
            return _OPERATORS.get(node.name, Binding.ATOM)
        case Logic(word):
            return Binding[word.upper()]
        case Order():
            return Binding.COMPARISON
        case Comparison() | Choice():
            return Binding[type(node).__name__.upper()]
    return Binding.ATOM


def inside(node: Node, least: int) -> str:
    """The text of an operand, in brackets if it binds less tightly than it must."""
    return _printed(node) if binding(node) >= least else f"({_printed(node)})"


def _printed(node: Node) -> str:
    match node := as_written(node):
        case Number(_, written):
            return written
        case Apply():
            return _applied(node.name, node.operands)
        case Word(definition, arguments):
            return _call(definition.name, arguments)
        case Notation(spelling, _, [leading, *others]):
            least = Binding.ATOM if spelling.startswith("{") else Binding.CHOICE
            ends = Binding.SUM if ".." in spelling else Binding.CHOICE
            return spelling.format(inside(leading, least), *(inside(x, ends) for x in others))
        case Named(name, _, arguments):
            return _call(name, arguments)
        case Recurrence():
            return _call(node.name, [node.at])
        case Chance(word, body):
            return _call(word, [body])
        case Choice(then, condition, otherwise):
            first, test = (inside(each, Binding.IFF) for each in (then, condition))
            return f"{first} if {test} else {_printed(otherwise)}"
        case Range() | OverKind():
            node = hiding_nothing(node)
            tests = "".join(f" if {inside(each, Binding.IFF)}" for each in node.filters)
            clause = f"for {node.index.name} in {_values_of(node)}{tests}"
            return f"{node.word}({_printed(node.body)} {clause})"
        case Order(left, word, right):
            called = f"{word}tilde" if node.is_tilde else word
            return f"{inside(left, Binding.SUM)} == {_call(called, [right])}"
        case Comparison(_, sign):
            return f" {sign} ".join(inside(side, Binding.SUM) for side in node.sides)
        case Logic("not", [operand]):
            return f"not {inside(operand, Binding.NOT)}"
        case Logic(word, operands):
            return f" {word} ".join(inside(each, binding(node) + 1) for each in operands)
        case Variable() | Index() | Random() | Earlier():
            return node.name
    # The kernel adds forms that cannot be typed. A message may still have to show one.
    return _call(getattr(node, "word", type(node).__name__.lower()), node.children)


def named_parts(formula: Node) -> Iterator[tuple[str, Node]]:
    """Yields each name that the formula's text reads, in order, with the part that it stands for.

    A range's own index is left out where that range binds it.
    """
    match node := as_written(formula):
        case Range() | OverKind():
            for part in node.inside:
                yield from (pair for pair in named_parts(part) if pair[1] is not node.index)
            inner = node.outside
        case Word(definition, inner):
            yield definition.name, node
        case Named(name, _, inner):
            yield name, node
        case Apply(_, inner):
            if node.name.isidentifier():
                yield node.name, node
        case Recurrence():
            inner = (node.at,)
            yield node.name, node
        case Variable() | Index() | Random() | Earlier():
            inner = ()
            yield node.name, node
        case Order(left, _, right):
            inner = left, right
        case _:
            inner = node.children
    for part in inner:
        yield from named_parts(part)


def _values_of(node: Range | OverKind) -> str:
    if isinstance(node, OverKind):
        return _call(node.keyword, node.sizes)
    return "..".join(inside(end, Binding.SUM) for end in (node.first, node.last))


def hiding_nothing(node: SomeIndexed) -> SomeIndexed:
    """The same range, with its index renamed if that would hide a name that its terms read."""
    hidden = {
        name
        for part in node.inside
        for name, meaning in named_parts(part)
        if meaning is not node.index
    }
    if node.index.name not in hidden:
        return node
    taken = hidden | {each.name for each in distinct_parts(node) if isinstance(each, Index)}
    names = (f"{node.index.name}{n}" for n in count(1))
    name = next(each for each in names if each not in taken)
    return with_index(node, new_index(name, node.inside, node.index.shape))


def _call(name: str, arguments: Sequence[Node]) -> str:
    return f"{name}({', '.join(map(_printed, arguments))})" if arguments else name


def _applied(name: str, operands: Sequence[Node]) -> str:
    if name in VALUES:
        return _call(_printed(operands[0]), operands[1:])
    if name in GRADIENTS:
        return _call("grad", operands)
    if name not in (*_OPERATORS, "[]", ".T"):
        return _call(name, operands)
    first, *others = operands
    if name in ("[]", ".T"):
        suffix = f"[{', '.join(map(_printed, others))}]" if others else name
        return inside(first, Binding.ATOM) + suffix
    if name == "^":
        return f"{inside(first, Binding.ATOM)}^{inside(others[0], Binding.NEGATIVE)}"
    if not others:
        return {"-": "-", "/": "1/"}[name] + inside(first, Binding.NEGATIVE)
    least: int = _OPERATORS[name]
    if name in ("+", "*") and applies(as_written(first), name):
        least += 1  # without brackets, (a + b) + c would be read back as one sum of three terms
    printed = inside(first, least)
    inverse = {"+": "-", "*": "/"}.get(name)
    for each in others:
        sign, operand = name, each
        if inverse and applies(each, inverse):
            sign, operand = inverse, each.operands[0]
        printed += (sign if sign in "*/" else f" {sign} ") + inside(operand, _OPERATORS[name] + 1)
    return printed
