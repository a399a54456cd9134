"""Turns formulas into a program, once their sizes and whole numbers are fixed.

Each part is computed only for the choices of its own indices at which it is needed. So a product in
a sum with a filter costs one row for each term that passes, and terms share their common factors.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.floats import FloatEvaluation
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Logic,
    Named,
    Node,
    Range,
    Recurrence,
    Variable,
    applies,
    number,
    shape_of,
    without_implies,
)
from margincheck.checks.gradients import means, ranges, row_steps, sequences
from margincheck.checks.gradients.operation_steps import operated
from margincheck.checks.gradients.program import NoGradient, Program, Slot
from margincheck.checks.gradients.tables import Table
from margincheck.theory.arithmetic.rational import Floats

_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    ">=": np.greater_equal,
    ">": np.greater,
}
_LOGIC = {"and": np.logical_and, "or": np.logical_or, "iff": np.equal}


class _Rows(NamedTuple):
    """These rows of a slot. They are copied out only when an operation needs them."""

    slot: Slot
    at: np.ndarray


class Compiler:
    """`fixed` evaluates all that reads none of the `variables`, whose values are in slots.

    A formula must have no `Word`, since that may read a variable without naming it.
    """

    def __init__(
        self, program: Program, fixed: FloatEvaluation, variables: Mapping[str, Slot]
    ) -> None:
        self.program, self.variables, self._fixed = program, dict(variables), fixed
        self.top = Table(1, {})
        self.sequences: dict[object, Slot] = {}  # the terms of each recurrence, as far as needed
        self.terms = 0  # of all ranges and sequences, which is about the work of an exact check
        self._done: dict[object, _Rows] = {}
        self._picked: dict[tuple[Slot, bytes], Slot] = {}

    def value(self, node: Node, table: Table) -> Slot:
        """The value or the truth of a formula in each row, or in one row that stands for all."""
        slot, at = self._rows(node, table)
        return slot if slot.rows == 1 else self.picked(slot, at)

    def in_every_row(self, node: Node, table: Table) -> Slot:
        slot, at = self._rows(node, table)
        return self.picked(slot, at)

    def picked(self, slot: Slot, at: np.ndarray) -> Slot:
        if (key := (slot, at.tobytes())) not in self._picked:
            self._picked[key] = row_steps.picked(self.program, slot, at)
        return self._picked[key]

    def constants(self, node: Node, table: Table) -> Floats:
        """The value in each row, of a number that shapes the program, as a range's end does."""
        slot, at = self._rows(node, table)
        if not slot.is_constant:
            raise NoGradient("a range or a place depends on a variable that moves")
        return slot.sample[0, at]

    def filled(self, node: Node, value: float) -> Slot:
        """A constant with the formula's shape."""
        return self.program.constant(np.full((1, 1, *self.lengths(shape_of(node))), value))

    def lengths(self, shape: Sequence[Node]) -> list[int]:
        return [max(int(self._fixed.value(length)), 1) for length in shape]

    def _rows(self, node: Node, table: Table) -> _Rows:
        own, at = table.narrowed(node.unbound)
        if (key := (node, own.key)) not in self._done:
            self.program.require_room(own.count * math.prod(self.lengths(shape_of(node))))
            found = self._compute(node, own)
            if isinstance(found, Slot):
                found = _Rows(found, np.arange(own.count) % found.rows)
            self._done[key] = found
        slot, own_at = self._done[key]
        return _Rows(slot, own_at[at])

    def _compute(self, node: Node, table: Table) -> Slot | _Rows:
        if node in table.columns:
            at, source = table.columns[node]
            return _Rows(source, at) if source else self.program.constant(1.0 * at[None])
        if not node.unbound and node.free.isdisjoint(self.variables):
            return self._of_fixed(node)
        match node:
            case Variable(name):
                return self.variables[name]
            case Named(_, body):
                return self._rows(body, table)
            case Apply():
                return self._applied(node, table)
            case Choice():
                return self._choice(node, table)
            case Range(word="all" | "any"):
                return self._quantified(node, table)
            case Range():
                return ranges.joined(self, node, table)
            case Chance():
                return means.mean(self, node, table)
            case Recurrence():
                return _Rows(*sequences.term(self, node, table))
            case Comparison(left, sign, right) if not node.of_arrays:
                sides = [self.value(left, table), self.value(right, table)]
                return self.program.step(_COMPARISONS[sign], sides)
            case Logic():
                return self._logic(without_implies(node), table)
        raise NoGradient(f"{type(node).__name__} has no gradient")

    def _of_fixed(self, node: Node) -> Slot:
        found = self._fixed.slack(node) > 0 if node.is_condition else self._fixed.value(node)
        shape = np.shape(found)[np.ndim(found) - len(shape_of(node)) :]
        return self.program.constant(np.reshape(found, (1, 1, *shape)))

    def _applied(self, node: Apply, table: Table) -> Slot | _Rows:
        if applies(node, "[]"):
            places = [self._rows(each, table) for each in node.operands[1:]]
            if all(each.slot.is_constant for each in places):
                return self._entries(node, table)
        operands = [self.value(each, table) for each in node.operands]
        return operated(self.program, node.operation, operands)

    def _entries(self, node: Apply, table: Table) -> _Rows:
        """Makes each entry a row, and picks those. An index outside the array gives NaN."""
        slot, at = self._rows(node.operands[0], table)
        lengths, is_valid = slot.sample.shape[2:], np.ones(table.count, bool)
        for place, length in zip(node.operands[1:], lengths, strict=False):
            wanted = self.constants(place, table)
            is_valid &= ranges.are_whole(wanted) & (np.abs(wanted - (length + 1) / 2) < length / 2)
            at = at * length + np.where(is_valid, np.rint(wanted) - 1, 0).astype(int)
        rest = lengths[len(node.operands) - 1 :]
        if (key := (slot, rest)) not in self._done:
            shape = slot.sample.size // math.prod(rest), *rest
            self._done[key] = _Rows(row_steps.reshaped(self.program, slot, shape), at[:0])
        entries = self._done[key].slot
        if is_valid.all():
            return _Rows(entries, at)
        padded = row_steps.stacked(self.program, [entries, self.filled(node, np.nan)])
        return _Rows(padded, np.where(is_valid, at, entries.rows))

    def _choice(self, node: Choice, table: Table) -> Slot | _Rows:
        holds = self.value(node.condition, table)
        if not holds.is_constant:
            branches = (self.value(each, table) for each in (node.then, node.otherwise))
            return row_steps.chosen(self.program, holds, *branches)
        is_met = np.broadcast_to(holds.sample[0], table.count)
        slots, at = list[Slot](), np.zeros(table.count, int)
        for branch, is_taken in ((node.then, is_met), (node.otherwise, ~is_met)):
            if is_taken.any():
                slot, own = self._rows(branch, table.taking(np.flatnonzero(is_taken)))
                at[is_taken] = own + sum(each.rows for each in slots)
                slots.append(slot)
        return _Rows(row_steps.stacked(self.program, slots), at)

    def _quantified(self, node: Range, table: Table) -> _Rows:
        """Counts the indices that would settle it."""
        settles = Logic("not", (node.body,)) if node.word == "all" else node.body
        one = Choice(number(1), settles, number(0))
        count = Range("sum", node.index, node.first, node.last, node.filters, one)
        return self._rows(Comparison(count, "==" if node.word == "all" else ">", number(0)), table)

    def _logic(self, node: Logic, table: Table) -> Slot:
        operands = [self.value(each, table) for each in node.operands]
        if node.word == "not":
            return self.program.step(np.logical_not, operands)
        return self.program.step(lambda *truths: reduce(_LOGIC[node.word], truths), operands)
