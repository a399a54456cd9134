"""Substitution, and the renaming of bound names. No binder can capture a name that is put in."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from itertools import count
from typing import TypeVar

from margincheck.checks.formula.tree import (
    Binder,
    Index,
    Indexed,
    Node,
    OverKind,
    Range,
    Recurrence,
    Shape,
    Variable,
)
from margincheck.theory.errors import InvalidInput

SomeIndexed = TypeVar("SomeIndexed", bound=Range | OverKind | Recurrence)
SomeBinder = TypeVar("SomeBinder", bound=Binder)
Fields = dict[str, object]
BoundName = TypeVar("BoundName", bound=Node)


class Captured(InvalidInput):
    """A draw would come to stand inside a P or an E, which is over all the draws in it."""


def substituted(formula: Node, values: Mapping[str, Node]) -> Node:
    """Puts a formula in the place of each named variable."""
    return _Substitution(values.items()).of(formula)


def bound_to(formula: Node, values: Mapping[BoundName, Node]) -> Node:
    """Puts formulas in the place of indices or random names, wherever those are unbound."""
    return _Substitution(values.items()).of(formula)


def new_index(name: str, beside: Iterable[Node], shape: Shape = ()) -> Index:
    """An index with this name that is free in none of these formulas."""
    taken = {each for formula in beside for each in formula.free if isinstance(each, Index)}
    candidates = (Index(name, copy, shape) for copy in count())
    return next(each for each in candidates if each not in taken)


def with_index(binder: SomeIndexed, index: Index) -> SomeIndexed:
    """The same binder with another index, which must not be free in it."""
    if index is binder.index:
        return binder
    if any(index in part.free for part in binder.inside):
        raise ValueError(f"the index {index.name} is already in use")
    renaming = _Substitution([(binder.index, index)])
    return _with_fields(binder, {**renaming.in_scope(binder), "index": index})


def with_usual_index(binder: SomeIndexed) -> SomeIndexed:
    """Names the index by how many binders lie one inside another below it.

    When that is done throughout, formulas that differ only in their bound names are one object.
    """
    others = {name for part in binder.inside for name in part.free} - {binder.index}
    candidates = (Index("i", copy, binder.index.shape) for copy in count(_nesting(binder)))
    return with_index(binder, next(each for each in candidates if each not in others))


def _nesting(binder: Binder) -> int:
    depth, level = 0, {binder}
    while level:
        depth += 1
        level = {inner for each in level for inner in _outermost_binders(each.inside)}
    return depth


def _outermost_binders(formulas: Iterable[Node]) -> set[Binder]:
    found: set[Binder] = set()
    pending, seen = list(formulas), set()
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, Indexed):
            found.add(node)
            pending += node.outside
        else:
            pending += node.children
    return found


class _Substitution:
    """`values` has a variable by its name, and any other name by its node."""

    def __init__(self, values: Iterable[tuple[Node | str, Node]]) -> None:
        self._values = dict(values)
        self._done: dict[Node, Node] = {}

    def of(self, node: Node) -> Node:
        if self._values.keys().isdisjoint(node.free):
            return node
        if node not in self._done:
            self._done[node] = self._changed(node)
        return self._done[node]

    def in_scope(self, binder: Binder) -> Fields:
        """Substitutes in the fields where the binder's names are bound."""
        return {name: self._of_field(getattr(binder, name)) for name in binder.scope}

    def _of_field(self, value: object) -> object:
        if type(value) is tuple:
            return tuple(map(self._of_field, value))
        return self.of(value) if isinstance(value, Node) else value

    def _changed(self, node: Node) -> Node:
        name = node.name if isinstance(node, Variable) else node
        if name in self._values:
            return self._values[name]
        return self._of_binder(node) if isinstance(node, Binder) else node.mapped(self.of)

    def _of_binder(self, binder: Binder) -> Node:
        read = {name for part in binder.inside for name in part.free if not binder.binds(name)}
        inner = {name: value for name, value in self._values.items() if name in read}
        arriving = {name for value in inner.values() for name in value.free}
        if isinstance(binder, Indexed) and binder.index in arriving:
            beside = [*binder.inside, *inner.values()]
            binder = with_index(binder, new_index(binder.index.name, beside, binder.index.shape))
        if any(binder.binds(name) for value in inner.values() for name in value.unbound):
            raise Captured("a value that is random cannot be put inside a P or an E")
        changes = _Substitution(inner.items()).in_scope(binder)
        if isinstance(binder, Indexed):
            # The sizes in an index's shape may change, as they have wherever it is read.
            changes["index"] = binder.index.mapped(self.of)
        for name in {each.name for each in fields(binder)} - changes.keys():
            changes[name] = self._of_field(getattr(binder, name))
        return _with_fields(binder, changes)


def _with_fields(binder: SomeBinder, changes: Fields) -> SomeBinder:
    return replace(binder, **changes)
