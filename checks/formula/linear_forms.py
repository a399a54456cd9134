"""A random number that is linear in Gaussians, as formulas for its mean and its variance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from margincheck.checks.formula.building import applied, polynomial
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Index,
    Logic,
    Named,
    Node,
    Number,
    Random,
    Range,
    Variable,
    applies,
    name_of,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import EVERYWHERE

_ZERO, _ONE = number(0), number(1)


class UnknownLaw(Exception):
    """The formula is not of a form whose law is known."""


class _Term(NamedTuple):
    """What a weight multiplies: all of a random value, or the entry of it at some positions.

    Within a range it is the sum of the entries at the range's index. `within` is then that range,
    with 0 for its body.
    """

    source: Node
    positions: tuple[Node, ...] = ()
    within: Range | None = None


_Weighted = tuple[_Term, Node]


def gaussian(node: Node) -> Random | None:
    inner = unnamed(node)
    return inner if isinstance(inner, Random) and inner.law == "gaussian" else None


def entry_at(node: Node, index: Index) -> Random | None:
    """The Gaussian vector whose entry at this index the node is, if there is one."""
    if not applies(node, "[]") or node.shape:
        return None
    array, *positions = node.operands
    return gaussian(array) if list(map(unnamed, positions)) == [index] else None


def always_has_a_value(formula: Node) -> bool:
    """Whether its form shows that it has a finite value on every case and every draw."""
    if isinstance(formula, Named):
        return always_has_a_value(formula.body)
    if isinstance(formula, Number | Variable | Random):
        return True
    if not isinstance(formula, Apply):
        return False
    operands = formula.operands
    if formula.name == "^":
        exponent = polynomial(operands[1]) or {}
        is_defined = list(exponent) == [()] and exponent[()] > 0
    elif formula.name == "/":
        divisor = polynomial(operands[0]) or {}
        is_defined = list(divisor) == [()] and divisor[()] != 0
    elif not operands:
        is_defined = formula.name != "oo"  # the other constants are finite
    else:
        is_defined = formula.operation.domain == EVERYWHERE
    return is_defined and all(map(always_has_a_value, operands))


def mean_and_variance(node: Node) -> tuple[Node, Node | None]:
    """The variance is None if all that is random cancels, as in x - x, whatever its law is."""
    mean, written = _split(node, _ONE, None)
    if any(term.within and term.within.index in node.unbound for term, _ in written):
        raise UnknownLaw  # that range would take an outer index of the same name for its own
    # A number cannot be added to a matrix, so weights of different ranks are kept apart.
    weights: dict[tuple[_Term, int], list[Node]] = defaultdict(list)
    for term, weight in written:
        weights[term, len(shape_of(weight))].append(weight)
    terms = [(term, _added(own)) for (term, _), own in weights.items() if not _cancels(term, own)]
    if not all(gaussian(term.source) for term, _ in terms):
        raise UnknownLaw
    if not terms:
        return mean, None
    own = [_covariance(each, each) for each in terms]
    shared = [
        applied("*", 2, _covariance(one, other))
        for one, other in combinations(terms, 2)
        if one[0].source is other[0].source
    ]
    # Where terms cancel, rounding can leave their sum a little below 0.
    return mean, applied("max", 0, _added(own + shared)) if shared else _added(own)


def _cancels(term: _Term, weights: list[Node]) -> bool:
    """Whether the weights add up to 0 by their form alone, and hide nothing that has no value."""
    if term.positions or not all(map(always_has_a_value, [term.source, *weights])):
        return False
    totals: dict[frozenset[tuple[Node, int]], Fraction] = defaultdict(Fraction)
    for weight in weights:
        factors = list(_factors(weight))
        others = Counter(each for each in factors if not isinstance(each, Number))
        numbers = (each.value for each in factors if isinstance(each, Number))
        totals[frozenset(others.items())] += math.prod(numbers)
    return not any(totals.values())


def _factors(product: Node) -> Iterator[Node]:
    node = unnamed(product)
    if name_of(node) == "-":
        yield number(-1)
    if applies(node, "-", "*"):
        for operand in node.operands:
            yield from _factors(operand)
    else:
        yield node


def _split(node: Node, weight: Node, within: Range | None) -> tuple[Node, list[_Weighted]]:
    """Writes Σ weight·node as a part that is not random, and terms with their weights."""
    node, name = unnamed(node), name_of(unnamed(node))
    if not node.is_random:
        return _total(applied("*", weight, node), shape_of(node)), []
    if applies(node, "[]") and not node.shape and (array := gaussian(node.operands[0])):
        positions = tuple(map(unnamed, node.operands[1:]))
        if any(at.is_random for at in positions) or (within and not entry_at(node, within.index)):
            raise UnknownLaw
        return _ZERO, [(_Term(array, positions, within), weight)]
    if isinstance(node, Range) and node.word == "sum" and not (within or shape_of(node)):
        if any(each.is_random for each in node.filters):
            raise UnknownLaw
        limits = replace(node, body=_ZERO)
        mean, terms = _split(node.body, weight, limits)
        return replace(limits, body=mean), terms
    operands = node.operands if isinstance(node, Apply) else ()
    shape = shape_of(node)
    if name == "+" and all(shape_of(x) == shape for x in operands):
        means, found = zip(*(_split(x, weight, within) for x in operands), strict=True)
        return applied("+", *means), [each for own in found for each in own]
    inner = [each for each in operands if each.is_random]
    others = [each for each in operands if not each.is_random]
    if len(inner) == 1:
        if name in ("-", "*") and shape_of(inner[0]) == shape:
            factor = applied("*", weight, *others) if others else applied("-", weight)
            return _split(inner[0], factor, within)
        if name == "sum" or (name == "@" and not shape):
            return _split(inner[0], applied("*", weight, *others or [_ONE]), within)
        are_vectors = len(shape_of(weight)) == len(shape_of(inner[0])) == 1
        if name == "@" and inner[0] is operands[1] and are_vectors:
            return _split(inner[0], applied("@", weight, others[0]), within)
    if within:
        raise UnknownLaw
    return _ZERO, [(_Term(node), weight)]


def _covariance(one: _Weighted, other: _Weighted) -> Node:
    """Of two terms of one Gaussian. It has no value where an entry of theirs has none."""
    (first, weight), (second, factor) = sorted((one, other), key=lambda x: len(x[0].positions))
    shape = shape_of(first.source)
    if not second.positions:
        return _total(applied("*", weight, factor), shape)
    if first.within and second.within and first.within is not second.within:
        raise UnknownLaw
    if not first.positions and shape_of(weight):
        weight = applied("[]", weight, *second.positions)
    found: Node = applied("*", weight, factor)
    if first.positions and first.positions != second.positions:
        pairs = zip(first.positions, second.positions, strict=True)
        found = Choice(found, Logic("and", tuple(Comparison(a, "==", b) for a, b in pairs)), _ZERO)
    found = applied("*", found, *map(_one_if_an_index, second.positions, shape))
    within = first.within or second.within
    return replace(within, body=found) if within else found


def _one_if_an_index(at: Node, length: Node) -> Node:
    """Has no value where the entry at this index has none."""
    tests = (_ONE, "<=", at), (at, "<=", length), (at, "==", applied("floor", at))
    return Choice(_ONE, Logic("and", tuple(Comparison(*each) for each in tests)), applied("/", 0))


def _added(values: list[Node]) -> Node:
    return applied("+", *values) if values[1:] else values[0]


def _total(value: Node, shape: tuple[Node, ...]) -> Node:
    """The sum over an array of this shape. A number stands for equal entries."""
    return applied("sum", value) if shape_of(value) else applied("*", value, _ONE, *shape)
