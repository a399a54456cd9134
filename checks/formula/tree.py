"""The tree of a formula. Each node is a condition, or a value whose shape is known.

Nodes never change, and equal ones are the same object. So `is` compares whole trees, and a
dictionary of values by node computes a repeated part once.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from margincheck.checks.formula.definition import Definition
from margincheck.checks.operations.entry import Operation
from margincheck.theory.data import inputs

Shape: TypeAlias = tuple["Node", ...]  # the length of each axis, and so () for a number
_MADE: "WeakValueDictionary[Any, Node]" = WeakValueDictionary()
_MAKING = threading.Lock()


class _MadeOnce(type):
    def __call__(cls, *values: Any, **named: Any) -> Any:
        node = super().__call__(*values, **named)
        with _MAKING:
            return _MADE.setdefault((cls, *node.contents), node)


@dataclass(frozen=True, eq=False)
class Node(metaclass=_MadeOnce):
    @cached_property
    def contents(self) -> tuple[Any, ...]:
        return tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def children(self) -> tuple["Node", ...]:
        flat = (x for each in self.contents for x in (each if type(each) is tuple else [each]))
        return tuple(each for each in flat if isinstance(each, Node))

    @cached_property
    def unbound(self) -> tuple["Node", ...]:
        """The indices and random names that no range, P or E inside this node gives a value."""
        return tuple(dict.fromkeys(x for child in self.children for x in child.unbound))

    @property
    def is_random(self) -> bool:
        return any(isinstance(each, Random) for each in self.unbound)

    @property
    def is_condition(self) -> bool:
        return False

    def mapped(self, change: Callable[["Node"], "Node"]) -> Any:
        """The same node, with `change` applied to each node directly below it."""

        def changed(part: Any) -> Any:
            if type(part) is tuple:
                return tuple(map(changed, part))
            return change(part) if isinstance(part, Node) else part

        return type(self)(*changed(self.contents))

    def __reduce__(self) -> Any:
        return type(self), self.contents


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: Fraction
    text: str  # as it was written


@dataclass(frozen=True, eq=False)
class Variable(Node):
    """A variable of the case, or a named constant."""

    name: str
    shape: Shape = ()


@dataclass(frozen=True, eq=False)
class Index(Node):
    """A range's own variable. Its depth tells it from an outer one of the same name."""

    name: str
    depth: int

    unbound = property(lambda self: (self,))


@dataclass(frozen=True, eq=False)
class Random(Node):
    """A random name, with independent entries of one law."""

    name: str
    shape: Shape
    law: str
    parameters: tuple[Node, ...]

    unbound = property(lambda self: (self,))


@dataclass(frozen=True, eq=False)
class Apply(Node):
    operation: Operation
    operands: tuple[Node, ...]
    shape: Shape = ()

    name = property(lambda self: self.operation.name)


@dataclass(frozen=True, eq=False)
class Word(Node):
    """A quantity that Python computes, such as `margin` or `tail(k)`."""

    definition: Definition
    arguments: tuple[Node, ...] = ()

    is_condition = property(lambda self: self.definition.is_condition)


@dataclass(frozen=True, eq=False)
class Named(Node):
    """An abbreviation. It is evaluated as its body, and printed as its name and arguments.

    Without a name, it is printed as its one argument, which is another way to write the body.
    """

    name: str
    body: Node
    arguments: tuple[Node, ...] = ()

    children = property(lambda self: (self.body,))
    is_condition = property(lambda self: self.body.is_condition)


@dataclass(frozen=True, eq=False)
class Choice(Node):
    """`then if condition else otherwise`. Only the branch that is taken needs a value."""

    then: Node
    condition: Node
    otherwise: Node


@dataclass(frozen=True, eq=False)
class Range(Node):
    """A sum, prod, min, max, all or any, over the indices that pass the filters."""

    word: str
    index: Index
    first: Node
    last: Node
    filters: tuple[Node, ...]
    body: Node

    is_condition = property(lambda self: self.word in ("all", "any"))

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        found = (x for child in self.children for x in child.unbound if x is not self.index)
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True, eq=False)
class Chance(Node):
    """A P or an E, over all the random names in its body."""

    word: str
    body: Node

    @cached_property
    def randoms(self) -> list[Random]:
        return [each for each in self.body.unbound if isinstance(each, Random)]

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        return tuple(each for each in self.body.unbound if not isinstance(each, Random))


@dataclass(frozen=True, eq=False)
class Earlier(Node):
    """In the rule of a recurrence, its own term so many places back."""

    name: str
    lag: int
    shape: Shape

    unbound = property(lambda self: (self,))


@dataclass(frozen=True, eq=False)
class Recurrence(Node):
    """The term `at` of a sequence. Its `firsts` count from `start`, and `rule` gives the rest.

    A term has no value if the first ones, or any before it, have none.
    """

    name: str
    start: int
    firsts: tuple[Node, ...]
    index: Index
    rule: Node
    at: Node

    @cached_property
    def earlier(self) -> list[Earlier]:
        shape = shape_of(self.firsts[0])
        return [Earlier(self.name, lag + 1, shape) for lag in range(len(self.firsts))]

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        own = self.index, *self.earlier
        found = (x for part in (*self.firsts, self.rule) for x in part.unbound if x not in own)
        return tuple(dict.fromkeys([*found, *self.at.unbound]))

    def term(self, at: Node) -> "Recurrence":
        return replace(self, at=at)


@dataclass(frozen=True, eq=False)
class Comparison(Node):
    """Compares two numbers, or two arrays by ==, !=, << or >>. An array may be compared with 0."""

    left: Node
    sign: str
    right: Node

    is_condition = property(lambda self: True)
    sides = property(lambda self: (self.left, self.right))
    of_arrays = property(lambda self: bool(shape_of(self.left) or shape_of(self.right)))


@dataclass(frozen=True, eq=False)
class Order(Node):
    """`left == O(right)`, or the same with Omega or Theta.

    With a `logarithm` it is the form with a tilde, and holds up to a fixed power of that.
    """

    left: Node
    word: str
    right: Node
    logarithm: Node | None = None

    is_condition = property(lambda self: True)
    is_tilde = property(lambda self: self.logarithm is not None)

    @property
    def bounds(self) -> list[tuple[Node, Node]]:
        """The pairs in which the first is at most a constant times the second."""
        pairs = [(self.left, self.right), (self.right, self.left)]
        return {"O": pairs[:1], "Omega": pairs[1:]}.get(self.word, pairs)


@dataclass(frozen=True, eq=False)
class Logic(Node):
    """An and, or, not, implies or iff.

    If `in_order`, an operand with no value leaves the whole without one, whatever comes after it.
    SymPy does not keep the order of operands, so its And and Or are not in order.
    """

    word: str
    operands: tuple[Node, ...]
    in_order: bool = True

    is_condition = property(lambda self: True)


def number(value: Fraction | int) -> Number:
    return Number(Fraction(value), inputs.as_text(Fraction(value)))


def shape_of(node: Node) -> Shape:
    match node:
        case Variable() | Random() | Apply() | Earlier():
            return node.shape
        case Recurrence():
            return shape_of(node.firsts[0])
        case Named(_, inner) | Choice(inner) | Range(body=inner) | Chance(_, inner):
            return shape_of(inner)
    return ()


def unnamed(node: Node) -> Any:
    return unnamed(node.body) if isinstance(node, Named) else node


def is_zero(node: Node) -> bool:
    return isinstance(node, Number) and not node.value


def name_of(node: Node) -> str | None:
    """The name of the operation that a node applies, if it applies one."""
    return node.operation.name if isinstance(node, Apply) else None


def parts(*formulas: Node) -> Iterator[Any]:
    """Every node of the formulas, each before those below it."""
    pending = list(reversed(formulas))
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def distinct_parts(*formulas: Node) -> Iterator[Any]:
    """As `parts`, but a repeated part comes once, and is gone through once."""
    pending, seen = list(reversed(formulas)), set()
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending += reversed(node.children)


def variables_in(*formulas: Node) -> set[str]:
    """The names of the variables and constants that are written, and not just read by a word."""
    return {node.name for node in distinct_parts(*formulas) if isinstance(node, Variable)}


def definitions_in(*formulas: Node) -> list[Definition]:
    return list(
        dict.fromkeys(x.definition for x in distinct_parts(*formulas) if isinstance(x, Word))
    )


def has(formula: Node, kind: type) -> bool:
    return any(isinstance(node, kind) for node in distinct_parts(formula))


def rewritten(formula: Node, change: Callable[[Any], Node]) -> Any:
    """Applies `change` to each node, from the leaves up."""
    done: dict[Node, Node] = {}

    def visit(node: Node) -> Node:
        if node not in done:
            done[node] = change(node.mapped(visit))
        return done[node]

    return visit(formula)


def substituted(formula: Node, values: Mapping[str, Node]) -> Any:
    """Puts a formula in the place of each named variable. No range captures an index of those."""
    free = {name for value in values.values() for name in value.unbound}

    def apart(node: Node) -> Node:
        return _clear_of(node, free) if isinstance(node, Range) else node

    def filled(node: Node) -> Node:
        return values.get(node.name, node) if isinstance(node, Variable) else node

    return rewritten(rewritten(formula, apart) if free else formula, filled)


def bound_to(formula: Node, values: Mapping[Any, Node]) -> Any:
    """Puts formulas in the place of indices or random names, wherever those are unbound.

    No range captures an index of those formulas.
    """
    if not (own := {name: x for name, x in values.items() if name in formula.unbound}):
        return formula
    if formula in own:
        return own[formula]
    if isinstance(formula, Recurrence):
        inner = {k: x for k, x in own.items() if k not in (formula.index, *formula.earlier)}
        return formula.mapped(lambda x: bound_to(x, inner)).term(bound_to(formula.at, own))
    if isinstance(formula, Range):
        formula = _clear_of(formula, {name for value in own.values() for name in value.unbound})
    return formula.mapped(lambda part: bound_to(part, own))


def with_index(node: Range, index: Index) -> Range:
    """The same range with another index, which must occur nowhere in it."""
    return rewritten(node, lambda part: index if part is node.index else part)


def _clear_of(node: Range, free: Set[Node]) -> Range:
    """The same range, with an index that is none of the `free` ones."""
    if node.index not in free:
        return node
    depths = (each.depth for each in (*free, *distinct_parts(node)) if isinstance(each, Index))
    return with_index(node, Index(node.index.name, min(depths) - 1))


def conjuncts(*conditions: Node) -> Iterator[Any]:
    """The conditions, with each `and` taken apart."""
    for each in conditions:
        inner = unnamed(each)
        is_and = isinstance(inner, Logic) and inner.word == "and"
        yield from conjuncts(*inner.operands) if is_and else [inner]


def without_implies(node: Logic) -> Logic:
    if node.word != "implies":
        return node
    return Logic("or", (Logic("not", node.operands[:1]), node.operands[1]))
