"""The tree of a formula. Each node is a condition, or a value whose shape is known.

Nodes never change, and equal ones are the same object. So `is` compares whole trees, and a
dictionary of values by node computes a repeated part once.

A `Binder` gives names a meaning inside some of its parts. binding.py substitutes without capture.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self, TypeAlias, TypeGuard, TypeVar, runtime_checkable
from weakref import WeakValueDictionary

from margincheck.checks.formula.definition import Definition
from margincheck.checks.operations.entry import Operation
from margincheck.theory.data import inputs

Shape: TypeAlias = tuple["Node", ...]  # the length of each axis, and so () for a number
_MADE: "WeakValueDictionary[tuple[object, ...], Node]" = WeakValueDictionary()
_MAKING = threading.Lock()
SomeNode = TypeVar("SomeNode", bound="Node")


class _MadeOnce(type):
    def __call__(cls, *values: object, **named: object) -> Any:
        node = super().__call__(*values, **named)
        with _MAKING:
            return _MADE.setdefault((cls, *node.contents), node)


@dataclass(frozen=True, eq=False)
class Node(metaclass=_MadeOnce):
    @cached_property
    def contents(self) -> tuple[object, ...]:
        return tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def children(self) -> tuple["Node", ...]:
        return nodes_in(self.contents)

    @cached_property
    def unbound(self) -> tuple["Node", ...]:
        """The indices and random names that its value reads, and no binder inside it binds."""
        return tuple(dict.fromkeys(x for child in self.children for x in child.unbound))

    @cached_property
    def free(self) -> frozenset["Node | str"]:
        """All that a substitution can reach: the unbound names, and each variable's name.

        It covers the parts that are only printed too, such as an abbreviation's arguments.
        """
        found = frozenset[Node | str]().union(*(each.free for each in nodes_in(self.contents)))
        if isinstance(self, Variable):
            return found | {self.name}
        if isinstance(self, Index | Random | Earlier):
            return found | {self}
        return found

    @property
    def is_random(self) -> bool:
        return any(isinstance(each, Random) for each in self.unbound)

    @property
    def is_condition(self) -> bool:
        return False

    def mapped(self, change: Callable[["Node"], "Node"]) -> Self:
        """The same node, with `change` applied to each node directly below it."""

        def changed(part: object) -> object:
            if type(part) is tuple:
                return tuple(map(changed, part))
            return change(part) if isinstance(part, Node) else part

        return type(self)(*map(changed, self.contents))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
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
    """A binder's own variable. `copy` tells it from others that were typed with the same name."""

    name: str
    copy: int = 0
    shape: Shape = ()

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        return (self,)


@dataclass(frozen=True, eq=False)
class Random(Node):
    """A random name, with independent entries of one law."""

    name: str
    shape: Shape
    law: str
    parameters: tuple[Node, ...]

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        return (self,)


@dataclass(frozen=True, eq=False)
class Apply(Node):
    operation: Operation
    operands: tuple[Node, ...]
    shape: Shape = ()

    @property
    def name(self) -> str:
        return self.operation.name


@dataclass(frozen=True, eq=False)
class Word(Node):
    """A quantity that Python computes, such as `margin` or `tail(k)`."""

    definition: Definition
    arguments: tuple[Node, ...] = ()

    @property
    def is_condition(self) -> bool:
        return self.definition.is_condition


@dataclass(frozen=True, eq=False)
class Named(Node):
    """An abbreviation. It is evaluated as its body, and printed as its name and arguments.

    Without a name, it is printed as its one argument, which is another way to write the body.
    """

    name: str
    body: Node
    arguments: tuple[Node, ...] = ()

    @cached_property
    def children(self) -> tuple[Node, ...]:
        return (self.body,)

    @property
    def is_condition(self) -> bool:
        return self.body.is_condition


# The name of a 0 in a gradient, which has no value where the chain rule may be wrong.
AT_A_KINK = "[at a kink]"


@dataclass(frozen=True, eq=False)
class Notation(Named):
    """An abbreviation with a spelling of its own. Its name has a {} for each argument."""


@dataclass(frozen=True, eq=False)
class Choice(Node):
    """`then if condition else otherwise`. Only the branch that is taken needs a value."""

    then: Node
    condition: Node
    otherwise: Node


@dataclass(frozen=True, eq=False)
class Binder(Node):
    """A node that binds some names in the fields that `scope` lists, and in no others."""

    scope: ClassVar[tuple[str, ...]]

    def binds(self, name: Node | str) -> bool:
        raise NotImplementedError

    @cached_property
    def inside(self) -> tuple[Node, ...]:
        """The parts in which its names are bound."""
        return nodes_in([getattr(self, name) for name in self.scope])

    @cached_property
    def outside(self) -> tuple[Node, ...]:
        """Its other parts, such as a range's ends. Its own index is not one of them."""
        names = (each.name for each in fields(self))
        return nodes_in([getattr(self, x) for x in names if x not in (*self.scope, "index")])

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        outer = (name for part in self.outside for name in part.unbound)
        inner = (name for part in self.inside for name in part.unbound if not self.binds(name))
        return tuple(dict.fromkeys([*outer, *inner]))

    @cached_property
    def free(self) -> frozenset[Node | str]:
        outer = (name for part in self.outside for name in part.free)
        inner = (name for part in self.inside for name in part.free if not self.binds(name))
        return frozenset([*outer, *inner])


@dataclass(frozen=True, eq=False)
class Range(Binder):
    """A sum, prod, min, max, all or any, over the indices that pass the filters."""

    word: str
    index: Index
    first: Node
    last: Node
    filters: tuple[Node, ...]
    body: Node

    scope = ("filters", "body")

    @property
    def is_condition(self) -> bool:
        return self.word in ("all", "any")

    def binds(self, name: Node | str) -> bool:
        return name is self.index


class Kind(Protocol):
    """What a formula needs to know of a kind of variable."""

    @property
    def low(self) -> Fraction | int | None: ...

    @property
    def is_whole(self) -> bool: ...

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Hashable: ...


@runtime_checkable
class FiniteKind(Kind, Protocol):
    def every_value(self, lengths: Sequence[int]) -> Iterator[Hashable]: ...


@dataclass(frozen=True, eq=False)
class OverKind(Binder):
    """An all, any, sup or inf, over the values of a kind that pass the filters.

    `keyword` and `sizes` are those that declare the kind, as in psd(n). `members` are the
    conditions that the index meets for being of that kind.
    """

    word: str
    index: Index
    kind: Kind
    keyword: str
    sizes: Shape
    filters: tuple[Node, ...]
    body: Node
    members: tuple[Node, ...] = ()

    scope = ("filters", "body", "members")

    @cached_property
    def is_finite(self) -> bool:
        return isinstance(self.kind, FiniteKind)

    def every_value(self, lengths: Sequence[int]) -> Iterator[Hashable]:
        assert isinstance(self.kind, FiniteKind)
        return self.kind.every_value(lengths)

    @property
    def is_condition(self) -> bool:
        return self.word in ("all", "any")

    def binds(self, name: Node | str) -> bool:
        return name is self.index


@dataclass(frozen=True, eq=False)
class Chance(Binder):
    """A P or an E, over all the random names in its body."""

    word: str
    body: Node

    scope = ("body",)

    def binds(self, name: Node | str) -> bool:
        return isinstance(name, Random)

    @cached_property
    def randoms(self) -> list[Random]:
        return [each for each in self.body.unbound if isinstance(each, Random)]


@dataclass(frozen=True, eq=False)
class Earlier(Node):
    """In the rule of a recurrence, its own term so many places back."""

    name: str
    lag: int
    shape: Shape

    @cached_property
    def unbound(self) -> tuple[Node, ...]:
        return (self,)


@dataclass(frozen=True, eq=False)
class Recurrence(Binder):
    """The term `at` of a sequence. Its `firsts` count from `start`, and `rule` gives the rest.

    A term has no value if the first ones, or any before it, have none.
    """

    name: str
    start: int
    firsts: tuple[Node, ...]
    index: Index
    rule: Node
    at: Node

    scope = ("rule",)

    def binds(self, name: Node | str) -> bool:
        return name is self.index or (isinstance(name, Earlier) and name.name == self.name)

    @cached_property
    def earlier(self) -> list[Earlier]:
        shape = shape_of(self.firsts[0])
        return [Earlier(self.name, lag + 1, shape) for lag in range(len(self.firsts))]

    def term(self, at: Node) -> "Recurrence":
        return replace(self, at=at)


@dataclass(frozen=True, eq=False)
class Comparison(Node):
    """Compares two numbers, or two arrays by ==, !=, << or >>. An array may be compared with 0."""

    left: Node
    sign: str
    right: Node

    @property
    def is_condition(self) -> bool:
        return True

    @property
    def sides(self) -> tuple[Node, Node]:
        return (self.left, self.right)

    @cached_property
    def of_arrays(self) -> bool:
        return bool(shape_of(self.left) or shape_of(self.right))


@dataclass(frozen=True, eq=False)
class Order(Node):
    """`left == O(right)`, or the same with Omega or Theta.

    With a `logarithm` it is the form with a tilde, and holds up to a fixed power of that.
    """

    left: Node
    word: str
    right: Node
    logarithm: Node | None = None

    @property
    def is_condition(self) -> bool:
        return True

    @property
    def is_tilde(self) -> bool:
        return self.logarithm is not None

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

    @property
    def is_condition(self) -> bool:
        return True


Indexed: TypeAlias = Range | OverKind | Recurrence  # the binders that have an index


def nodes_in(values: Sequence[object]) -> tuple[Node, ...]:
    """The nodes among some fields' values, each of which may be a tuple of nodes."""
    found: list[Node] = []
    for value in values:
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple:
            found += (each for each in value if isinstance(each, Node))
    return tuple(found)


def number(value: Fraction | int) -> Number:
    return Number(Fraction(value), inputs.as_text(Fraction(value)))


def shape_of(node: Node) -> Shape:
    match node:
        case Variable() | Index() | Random() | Apply() | Earlier():
            return node.shape
        case Recurrence():
            return shape_of(node.firsts[0])
        case Named(_, inner) | Choice(inner) | Range(body=inner) | Chance(_, inner):
            return shape_of(inner)
    return ()


def unnamed(node: Node) -> Node:
    return unnamed(node.body) if isinstance(node, Named) else node


def is_zero(node: Node) -> bool:
    return isinstance(node, Number) and not node.value


def name_of(node: Node) -> str | None:
    """The name of the operation that a node applies, if it applies one."""
    return node.operation.name if isinstance(node, Apply) else None


def applies(node: Node, *names: str) -> TypeGuard[Apply]:
    """Whether the node applies an operation with one of these names."""
    return isinstance(node, Apply) and node.operation.name in names


def parts(*formulas: Node) -> Iterator[Node]:
    """Every node of the formulas, each before those below it."""
    pending = list(reversed(formulas))
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def distinct_parts(*formulas: Node) -> Iterator[Node]:
    """As `parts`, but a repeated part comes once, and is gone through once."""
    pending, seen = list(reversed(formulas)), set()
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending += reversed(node.children)


def parts_of_type(wanted: type[SomeNode], *formulas: Node) -> Iterator[SomeNode]:
    """The distinct parts of the formulas that are of one class, such as each `Range`."""
    return (node for node in distinct_parts(*formulas) if isinstance(node, wanted))


def variables_in(*formulas: Node) -> set[str]:
    """The names of the variables and constants that are written, and not just read by a word."""
    return {node.name for node in distinct_parts(*formulas) if isinstance(node, Variable)}


def definitions_in(*formulas: Node) -> list[Definition]:
    return list(
        dict.fromkeys(x.definition for x in distinct_parts(*formulas) if isinstance(x, Word))
    )


def has(formula: Node, kind: type) -> bool:
    return any(isinstance(node, kind) for node in distinct_parts(formula))


def rewritten(formula: Node, change: Callable[[Node], Node]) -> Node:
    """Applies `change` to each node, from the leaves up."""
    done: dict[Node, Node] = {}

    def visit(node: Node) -> Node:
        if node not in done:
            done[node] = change(node.mapped(visit))
        return done[node]

    return visit(formula)


def conjuncts(*conditions: Node) -> Iterator[Node]:
    """The conditions, with each `and` taken apart."""
    for each in conditions:
        inner = unnamed(each)
        if isinstance(inner, Logic) and inner.word == "and":
            yield from conjuncts(*inner.operands)
        else:
            yield inner


def without_implies(node: Logic) -> Logic:
    if node.word != "implies":
        return node
    return Logic("or", (Logic("not", node.operands[:1]), node.operands[1]))
