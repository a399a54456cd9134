"""Recognises a P whose event depends on one random quantity Q, whose law is known.

The event can only change at a few values of Q, which are found by solving each comparison for Q.
So its probability is a sum over the stretches between those values, and needs no draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.known_laws import BINOMIAL, CHI_SQUARED, NORMAL, KnownLaw
from margincheck.checks.formula.laws import TOTAL, trials_of
from margincheck.checks.formula.linear_forms import (
    UnknownLaw,
    always_has_a_value,
    entry_at,
    gaussian,
    mean_and_variance,
)
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Comparison,
    Index,
    Logic,
    Node,
    Number,
    Random,
    Range,
    applies,
    name_of,
    number,
    shape_of,
    unnamed,
)

Q = Index("[Q]")
_ZERO, _ONE = number(0), number(1)
_SOLVABLE = {"+", "-", "*", "/", "^", "abs", "sqrt", "exp", "log", "min", "max"}
# The random parts that Q may stand for, each with its law and that law's parameters.
_Cores = dict[Node, tuple[KnownLaw | None, tuple[Node, ...]]]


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


@lru_cache(maxsize=1024)
def tail_of(chance: Chance) -> Tail | None:
    cores: _Cores = {}
    turns: list[Node] = []

    def in_q(node: Node) -> Node:
        if not (node := unnamed(node)).is_random:
            return node
        if isinstance(node, Logic):
            return node.mapped(in_q)
        if not isinstance(node, Comparison):
            raise UnknownLaw
        left, right = node.sides
        if node.of_arrays:
            if unnamed(left) is not unnamed(right) or not always_has_a_value(left):
                raise UnknownLaw
            return Comparison(_ZERO, "!=" if node.sign == "!=" else "==", _ZERO)
        if left.is_random and right.is_random:
            left, right = chained(left, "-", right), _ZERO
        left, right = (_with_q(side, cores) for side in (left, right))
        for side, target in ((left, right), (right, left)):
            if Q in side.unbound:
                turns.extend(_solutions(side, target))
        return Comparison(left, node.sign, right)

    if chance.word != "P":
        return None
    try:
        event = in_q(chance.body)
        # A name may have cancelled out of the event, but its law must still be one that exists.
        for random in chance.randoms:
            if random.parameters and random not in cores:
                _with_q(random, cores)
    except UnknownLaw:
        return None
    if len(cores) > 1:
        return None
    # If nothing random is left, Q may have any law.
    core, (law, parameters) = next(iter(cores.items()), (chance.randoms[0], (NORMAL, ())))
    return Tail(event, tuple(dict.fromkeys(turns)), law, parameters, core)


def _with_q(node: Node, cores: _Cores) -> Node:
    """Goes down through what can be solved for, and writes the part below that in terms of Q."""
    if not (node := unnamed(node)).is_random:
        return node
    if applies(node, *_SOLVABLE):
        inner = [each for each in node.operands if each.is_random]
        if len(inner) == 1 and not shape_of(inner[0]):
            return node.mapped(lambda each: _with_q(each, cores))
        if node.name == "*" and len(set(map(unnamed, inner))) == 1 and not node.shape:
            others = [each for each in node.operands if not each.is_random]
            return _with_q(applied("*", applied("^", inner[0], len(inner)), _ONE, *others), cores)
    if isinstance(node, Random) and node.law in ("binomial", "bernoulli", TOTAL) and not node.shape:
        cores[node] = (None, node.parameters) if node.law == TOTAL else (BINOMIAL, trials_of(node))
        return Q
    if (squared := _squared_gaussians(node)) is not None:
        cores[squared] = CHI_SQUARED, (applied("*", _ONE, *squared.shape),)
        return applied("sqrt", Q) if name_of(node) == "norm" else Q
    mean, variance = mean_and_variance(node)
    if variance is None:
        return mean
    cores[node] = NORMAL, ()
    return applied("+", mean, applied("*", applied("sqrt", variance), Q))


def _solutions(node: Node, target: Node) -> Iterator[Node]:
    """Formulas for every Q at which the node equals the target, has a pole, or loses its value."""
    if node is Q:
        yield target
        return
    assert isinstance(node, Apply)  # `_with_q` leaves Q under operations alone
    (inner,) = (each for each in node.operands if Q in each.unbound)
    others = [each for each in node.operands if each is not inner]
    negative = applied("-", target)
    targets: list[Node]
    match node.name:
        case "+" | "*":
            rest = applied(node.name, *others) if others[1:] else others[0]
            targets = [chained(target, "-" if node.name == "+" else "/", rest)]
        case "-":
            targets = [negative]
        case "abs":
            targets = [negative, target]
        case "^" if inner is node.operands[0]:
            root = applied("^", applied("abs", target), applied("/", others[0]))
            targets = [root, applied("-", root), _ZERO]
        case "^":
            if not (isinstance(others[0], Number) and others[0].value > 0):
                raise UnknownLaw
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


def _squared_gaussians(node: Node) -> Random | None:
    """The array whose norm or squared norm the node is, if that is a Gaussian one."""
    if applies(node, "norm", "@") and shape_of(node.operands[0]):
        is_square = node.name == "norm" and not node.operands[1:]
        is_square |= len(node.operands) == 2 and len(set(map(unnamed, node.operands))) == 1
        return gaussian(node.operands[0]) if is_square else None
    if applies(node, "sum"):
        base = _base_of_square(node.operands[0])
        return None if base is None else gaussian(base)
    if isinstance(node, Range) and node.word == "sum" and not node.filters:
        base = _base_of_square(node.body)
        vector = None if base is None else entry_at(base, node.index)
        if vector and node.first is _ONE and (unnamed(node.last),) == vector.shape:
            return vector
    return None


def _base_of_square(node: Node) -> Node | None:
    """The x of x*x or of x^2, where that squares each entry. A matrix's x^2 does not."""
    term = unnamed(node)
    if not applies(term, "*", "^"):
        return None
    base, *others = map(unnamed, term.operands)
    if term.name == "*":
        return base if others == [base] else None
    is_two = isinstance(others[0], Number) and others[0].value == 2
    return base if is_two and len(shape_of(base)) < 2 else None
