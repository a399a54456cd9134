"""The steps for a sum, a product, a minimum or a maximum over a range."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.building import joined as conjoined
from margincheck.checks.formula.tree import Node, Range, Variable, number, unnamed
from margincheck.checks.gradients import row_steps
from margincheck.checks.gradients.operation_steps import operated
from margincheck.checks.gradients.program import NoGradient, Slot
from margincheck.checks.gradients.tables import Column, Table, require_few_rows
from margincheck.theory.arithmetic.rational import Floats

if TYPE_CHECKING:
    from margincheck.checks.gradients.compiling import Compiler

_NEUTRAL = {"sum": 0.0, "prod": 1.0, "min": np.inf, "max": -np.inf}
_ANY_VECTOR = Variable("v", (number(1),))


class Opened(NamedTuple):
    """A row for each term of a range. `owners` says which row outside the range each belongs to.

    `filters` are those that depend on the variables, and so could not be applied to the rows.
    """

    table: Table
    owners: np.ndarray
    filters: tuple[Node, ...]
    body: Node


def are_whole(values: Floats) -> np.ndarray:
    return np.abs(values - np.rint(values)) < 1e-9


def joined(compiler: "Compiler", node: Range, table: Table) -> Slot:
    if (found := _as_a_running_total(compiler, node, table)) is not None:
        return found
    inner = opened(compiler, node, table)
    # Inner ranges with filters leave many rows with no terms, so they are joined all at once.
    while isinstance(body := unnamed(inner.body), Range) and _continues(node, inner, body):
        deeper = opened(compiler, body, inner.table)
        inner = deeper._replace(owners=inner.owners[deeper.owners])
    neutral = compiler.filled(node, _NEUTRAL[node.word])
    if not inner.table.count:
        return neutral
    values = terms(compiler, inner, neutral)
    if node.word == "sum":
        return row_steps.summed(compiler.program, values, inner.owners, table.count)
    # The terms of each row become a vector, and the shorter ones are filled up.
    counts = np.bincount(inner.owners, minlength=table.count)
    places, starts = np.arange(counts.max()), np.cumsum(counts) - counts
    if counts.min() < len(places):
        at = np.where(places < counts[:, None], starts[:, None] + places, values.rows)
        values = compiler.picked(row_steps.stacked(compiler.program, [values, neutral]), at.ravel())
    vectors = row_steps.reshaped(compiler.program, values, (table.count, len(places)))
    return operated(compiler.program, applied(node.word, _ANY_VECTOR).operation, [vectors])


def opened(compiler: "Compiler", node: Range, table: Table) -> Opened:
    first, last = _ends(compiler, node, table)
    counts = np.maximum(last - first + 1, 0)
    require_few_rows(counts.sum())
    compiler.terms += int(counts.sum())
    owners = np.repeat(np.arange(table.count), counts)
    places = np.arange(len(owners)) + (first - np.cumsum(counts) + counts)[owners]
    inner, left = table.taking(owners, {node.index: Column(places)}), []
    for condition in node.filters:
        if not inner.count:
            break
        if (holds := compiler.value(condition, inner)).is_constant:
            kept = np.flatnonzero(np.broadcast_to(holds.sample[0], inner.count))
            inner, owners = inner.taking(kept), owners[kept]
        else:
            left.append(condition)
    return Opened(inner, owners, tuple(left), node.body)


def terms(compiler: "Compiler", inner: Opened, neutral: Slot) -> Slot:
    """The term in each row, or the `neutral` value where a filter leaves it out."""
    values = compiler.in_every_row(inner.body, inner.table)
    if not inner.filters:
        return values
    passes = compiler.value(conjoined("and", inner.filters), inner.table)
    return row_steps.chosen(compiler.program, passes, values, neutral)


def _continues(node: Range, inner: Opened, body: Range) -> bool:
    if body.word != node.word or inner.filters or not inner.table.count:
        return False
    return bool(body.filters) or isinstance(unnamed(body.body), Range)


def _ends(compiler: "Compiler", node: Range, table: Table) -> tuple[np.ndarray, np.ndarray]:
    first, last = (compiler.constants(end, table) for end in (node.first, node.last))
    if not (are_whole(first) & are_whole(last)).all():
        raise NoGradient("a range has an end that is no whole number")
    require_few_rows(max(np.abs(first).max(), np.abs(last).max()))
    return np.rint(first).astype(int), np.rint(last).astype(int)


def _as_a_running_total(compiler: "Compiler", node: Range, table: Table) -> Slot | None:
    """Sums or products that share their terms and one of their ends need those terms just once."""
    shared, rows = table.narrowed(x for x in node.body.unbound if x is not node.index)
    if node.word not in ("sum", "prod") or node.filters or shared.count == table.count:
        return None
    first, last = _ends(compiler, node, table)
    places, program = np.arange(first.min(), last.max() + 1), compiler.program
    if not len(places) or (np.ptp(first) and np.ptp(last)):
        return None
    if np.ptp(first):
        places = places[::-1]
    counts = np.maximum(last - first + 1, 0)
    # The exact evaluator works out a product afresh each time that its start moves.
    is_afresh = node.word == "prod" and np.ptp(first)
    compiler.terms += int(counts.sum()) if is_afresh else len(places) * shared.count
    values = compiler.in_every_row(node.body, shared.at_each(node.index, places))
    at_first = np.zeros(shared.count, int)
    neutral = compiler.picked(compiler.filled(node, _NEUTRAL[node.word]), at_first)
    if node.word == "sum" and counts.all():
        totals, counts = row_steps.running_totals(program, values, len(places)), counts - 1
    elif node.word == "sum":
        values = row_steps.stacked(program, [neutral, values])
        totals = row_steps.running_totals(program, values, len(places) + 1)
    else:
        values = row_steps.stacked(program, [neutral, values])
        ones = program.constant(1.0 * (np.arange(values.rows) < shared.count)[None])
        totals = row_steps.linear_recurrence(program, values, ones, len(places) + 1)
    return compiler.picked(totals, counts * shared.count + rows)
