"""Recognises a P whose event depends on one random quantity Q, whose law is known.

The event can only change at a few values of Q, which are found by solving each comparison for Q.
So its probability is a sum over the stretches between those values, and needs no draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.known_laws import BINOMIAL, CHI_SQUARED, NORMAL, KnownLaw
from margincheck.checks.formula.laws import TOTAL, trials_of
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Index,
    Logic,
    Node,
    Number,
    Random,
    Range,
    name_of,
    number,
    shape_of,
    unnamed,
)

Q = Index("[Q]", -1)
_ZERO, _ONE = number(0), number(1)
_SOLVABLE = {"+", "-", "*", "/", "^", "abs", "sqrt", "exp", "log", "min", "max"}


@dataclass(frozen=True)
class Tail:
    """`event` is a condition on Q, and is constant between any two neighbouring `turns`.

    A turn may have no value, and is then left out. `law` is None for a sum of draws from a declared
    law, which `random` then is.
    """

    event: Node
    turns: tuple[Node, ...]
    law: KnownLaw | None
    parameters: tuple[Node, ...]
    random: Node

    @property
    def formulas(self) -> tuple[Node, ...]:
        return self.event, *self.turns, *self.parameters


class _Unknown(Exception):
    """The event is not of this form."""


@lru_cache(maxsize=1024)
def tail_of(chance: Chance) -> Tail | None:
    cores: dict[Node, Any] = {}
    turns: list[Node] = []

    def in_q(node: Any) -> Node:
        if not (node := unnamed(node)).is_random:
            return node
        if isinstance(node, Logic):
            return node.mapped(in_q)
        if not isinstance(node, Comparison) or node.of_arrays:
            raise _Unknown
        left, right = node.sides
        if left.is_random and right.is_random:
            left, right = chained(left, "-", right), _ZERO
        left, right = (_with_q(side, cores) for side in (left, right))
        turns.extend(_solutions(*((left, right) if Q in left.unbound else (right, left))))
        return Comparison(left, node.sign, right)

    try:
        event = in_q(chance.body) if chance.word == "P" else chance
        ((core, (law, parameters)),) = cores.items()
    except (_Unknown, ValueError):  # the second means no Q, or several
        return None
    return Tail(event, tuple(dict.fromkeys(turns)), law, parameters, core)


def _with_q(node: Any, cores: dict[Node, Any]) -> Node:
    """Goes down through what can be solved for, and writes the part below that in terms of Q."""
    if not (node := unnamed(node)).is_random:
        return node
    if name_of(node) in _SOLVABLE:
        inner = [each for each in node.operands if each.is_random]
        if len(inner) == 1 and not shape_of(inner[0]):
            return node.mapped(lambda each: _with_q(each, cores))
    if isinstance(node, Random) and node.law in ("binomial", "bernoulli", TOTAL):
        cores[node] = (None, node.parameters) if node.law == TOTAL else (BINOMIAL, trials_of(node))
        return Q
    if (squared := _squared_gaussians(node)) is not None:
        cores[squared] = CHI_SQUARED, (applied("*", _ONE, *squared.shape),)
        return applied("sqrt", Q) if name_of(node) == "norm" else Q
    mean, variance = _linear_form(node, _ONE)
    cores[node] = NORMAL, ()
    return applied("+", mean, applied("*", applied("sqrt", variance), Q))


def _solutions(node: Any, target: Node) -> Iterator[Node]:
    """Formulas for every Q at which the node equals the target, has a pole, or loses its value."""
    if node is Q:
        yield target
        return
    (inner,) = (each for each in node.operands if Q in each.unbound)
    others = [each for each in node.operands if each is not inner]
    negative = applied("-", target)
    targets: list[Node]
    match node.name:
        case "+" | "*":
            rest = applied(node.name, *others) if others[1:] else others[0]
            targets = [chained(target, "-" if node.name == "+" else "/", rest)]
        case "-" | "abs":
            targets = [negative, *[target] * (node.name == "abs")]
        case "^" if inner is node.operands[0]:
            root = applied("^", applied("abs", target), applied("/", others[0]))
            targets = [root, applied("-", root), _ZERO]
        case "^":
            if not (isinstance(others[0], Number) and others[0].value > 0):
                raise _Unknown
            targets = [chained(applied("log", target), "/", applied("log", others[0]))]
        case "min" | "max":
            targets = [target]
        case "exp":
            targets = [applied("log", target)]
        case _:
            inverse = {"/": "/", "log": "exp"}.get(node.name)
            targets = [applied(inverse, target) if inverse else applied("^", target, 2), _ZERO]
    for each in targets:
        yield from _solutions(inner, each)


def _gaussian(node: Node) -> Random | None:
    inner = unnamed(node)
    return inner if isinstance(inner, Random) and inner.law == "gaussian" else None


def _squared_gaussians(node: Any) -> Random | None:
    """The array whose norm or squared norm the node is, if that is a Gaussian one."""
    if name_of(node) in ("norm", "@") and shape_of(node.operands[0]):
        is_square = node.name == "norm" and not node.operands[1:]
        is_square |= len(node.operands) == 2 and len(set(map(unnamed, node.operands))) == 1
        return _gaussian(node.operands[0]) if is_square else None
    is_range = isinstance(node, Range) and node.word == "sum" and not node.filters
    if not (is_range or name_of(node) == "sum"):
        return None
    term = unnamed(node.body if is_range else node.operands[0])
    base, *others = map(unnamed, getattr(term, "operands", [term]))
    is_square = name_of(term) == "*" and others == [base]
    is_square |= (
        name_of(term) == "^" and len(shape_of(base)) < 2 and getattr(others[0], "value", 0) == 2
    )
    if not (is_square and is_range):
        return _gaussian(base) if is_square else None
    vector = _entry_at(base, node.index)
    return (
        vector if vector and (node.first, (unnamed(node.last),)) == (_ONE, vector.shape) else None
    )


def _entry_at(node: Any, index: Index) -> Random | None:
    is_entry = name_of(node) == "[]" and list(map(unnamed, node.operands[1:])) == [index]
    return _gaussian(node.operands[0]) if is_entry and not node.shape else None


def _linear_form(node: Any, weight: Node, index: Index | None = None) -> tuple[Node, Node]:
    """The mean and the variance of Σ weight·node, for a node that is linear in Gaussians.

    Each Gaussian may occur once, so that the parts of a sum are independent. Within a range, it
    must be the entry at `index`, so that the terms are independent too.
    """
    node, name = unnamed(node), name_of(unnamed(node))
    if not node.is_random:
        return _total(applied("*", weight, node), shape_of(node)), _ZERO
    if not index and _gaussian(node):
        return _ZERO, _total(applied("*", weight, weight), node.shape)
    if name == "[]" and not node.shape and (array := _gaussian(node.operands[0])):
        if any(at.is_random for at in node.operands[1:]) or (index and not _entry_at(node, index)):
            raise _Unknown
        return _ZERO, applied(
            "*", weight, weight, *map(_one_if_an_index, node.operands[1:], array.shape)
        )
    if isinstance(node, Range) and node.word == "sum" and not (index or shape_of(node)):
        if any(each.is_random for each in node.filters):
            raise _Unknown
        limits = node.index, node.first, node.last, node.filters
        mean, variance = _linear_form(node.body, weight, node.index)
        return Range("sum", *limits, mean), Range("sum", *limits, variance)
    operands: Any = getattr(node, "operands", ())
    inner = [each for each in operands if each.is_random]
    names = [x for each in inner for x in each.unbound if isinstance(x, Random)]
    if (
        name == "+"
        and len(set(names)) == len(names)
        and all(shape_of(x) == node.shape for x in operands)
    ):
        means, variances = zip(*(_linear_form(x, weight, index) for x in operands), strict=True)
        return applied("+", *means), applied("+", *variances)
    if len(inner) != 1:
        raise _Unknown
    others = [each for each in operands if not each.is_random]
    if name in ("-", "*") and shape_of(inner[0]) == node.shape:
        factor = applied("*", weight, *others) if others else applied("-", weight)
        return _linear_form(inner[0], factor, index)
    if name == "sum" or (name == "@" and not node.shape):
        return _linear_form(inner[0], applied("*", weight, *others or [_ONE]), index)
    if (
        name == "@"
        and inner[0] is operands[1]
        and len(shape_of(weight)) == len(shape_of(inner[0])) == 1
    ):
        return _linear_form(inner[0], applied("@", weight, others[0]), index)
    raise _Unknown


def _one_if_an_index(at: Node, length: Node) -> Node:
    """Has no value where the entry at this index has none."""
    tests = (_ONE, "<=", at), (at, "<=", length), (at, "==", applied("floor", at))
    return Choice(_ONE, Logic("and", tuple(Comparison(*each) for each in tests)), applied("/", 0))


def _total(value: Node, shape: tuple[Node, ...]) -> Node:
    """The sum over an array of this shape. A number stands for equal entries."""
    return applied("sum", value) if shape_of(value) else applied("*", value, _ONE, *shape)
