"""The steps for a recurrence. Its terms are blocks of rows, one block for each place."""

from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.recurrences import MAX_STEPS
from margincheck.checks.formula.rules import with_blanks
from margincheck.checks.formula.tree import (
    Node,
    Recurrence,
    applies,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.gradients import row_steps
from margincheck.checks.gradients.program import Slot
from margincheck.checks.gradients.ranges import are_whole
from margincheck.checks.gradients.tables import Column, Table

if TYPE_CHECKING:
    from margincheck.checks.gradients.compiling import Compiler

_ZERO, _ONE = number(0), number(1)


def term(compiler: "Compiler", node: Recurrence, table: Table) -> tuple[Slot, np.ndarray]:
    """Returns all the terms that are known, and the row among them of each that is asked for."""
    whole = node.term(_ZERO)
    outer, rows = table.narrowed(whole.unbound)
    wanted = compiler.constants(node.at, table) - node.start
    is_valid = are_whole(wanted) & (wanted >= 0) & (wanted <= MAX_STEPS)
    places = np.where(is_valid, np.rint(wanted), 0).astype(int)
    if (key := (whole, outer.key)) not in compiler.sequences:
        firsts = [compiler.in_every_row(each, outer) for each in node.firsts]
        compiler.sequences[key] = row_steps.stacked(compiler.program, firsts)
    known = compiler.sequences[key]
    if len(missing := np.arange(known.rows // outer.count, places.max() + 1) + node.start):
        compiler.terms += len(missing) * outer.count
        known = compiler.sequences[key] = _continued(compiler, node, outer, known, missing)
    at = places * outer.count + rows
    if is_valid.all():
        return known, at
    padded = row_steps.stacked(compiler.program, [known, compiler.filled(node, np.nan)])
    return padded, np.where(is_valid, at, known.rows)


def _continued(
    compiler: "Compiler", node: Recurrence, outer: Table, known: Slot, places: np.ndarray
) -> Slot:
    """The known terms, and after them those at these places."""
    program, block = compiler.program, np.arange(outer.count)
    steps = outer.at_each(node.index, places)
    latest = [compiler.picked(known, known.rows - x.lag * len(block) + block) for x in node.earlier]
    if len(latest) == 1 and (parts := _linear_parts(node.rule, node.earlier[0])):
        rank = len(shape_of(node))
        factors, offsets = (
            row_steps.with_rank(program, compiler.in_every_row(each, steps), rank) for each in parts
        )
        unused = program.constant(np.zeros((1, outer.count, *factors.sample.shape[2:])))
        terms = row_steps.linear_recurrence(
            program,
            row_steps.stacked(program, [unused, factors]),
            row_steps.stacked(program, [latest[0], offsets]),
            len(places) + 1,
        )
        if known.rows == outer.count:
            return terms
        new = compiler.picked(terms, np.arange(outer.count, terms.rows))
        return row_steps.stacked(program, [known, new])
    rule, blanks = with_blanks(node)
    given = {blank: compiler.value(part, steps) for part, blank in blanks.items()}
    blocks = [known]
    for step, place in enumerate(places):
        columns: dict[Node, Column] = {node.index: Column(np.full(outer.count, place))}
        columns |= {x: Column(block, slot) for x, slot in zip(node.earlier, latest, strict=True)}
        rows = step * outer.count + block
        columns |= {x: Column(rows % slot.rows, slot) for x, slot in given.items()}
        blocks.append(compiler.in_every_row(rule, outer.taking(block, columns)))
        latest = [blocks[-1], *latest[:-1]]
    return row_steps.stacked(program, blocks)


def _linear_parts(rule: Node, earlier: Node) -> tuple[Node, Node] | None:
    """Returns a and b, if the rule is a times the earlier term plus b, entry by entry."""
    if earlier not in (node := unnamed(rule)).unbound:
        return _ZERO, node
    if node is earlier:
        return _ONE, _ZERO
    if not applies(node, "+", "-", "*"):
        return None
    moving = [each for each in node.operands if earlier in each.unbound]
    others = [each for each in node.operands if earlier not in each.unbound]
    found = [parts for each in moving if (parts := _linear_parts(each, earlier))]
    if len(found) < len(moving) or (node.name == "*" and len(moving) > 1):
        return None
    factors, offsets = map(list, zip(*found, strict=True))
    if node.name == "-":
        return applied("-", factors[0]), applied("-", offsets[0])
    if node.name == "*":
        offset = _ZERO if offsets[0] is _ZERO else _joined("*", [*others, *offsets], _ONE)
        return _joined("*", [*others, *factors], _ONE), offset
    ranks = {len(shape_of(each)) for each in factors}
    if 2 in ranks and len(ranks) > 1:  # the language adds no number to a matrix
        return None
    return _joined("+", factors, _ZERO), _joined("+", [*others, *offsets], _ZERO)


def _joined(name: str, operands: list[Node], neutral: Node) -> Node:
    kept = [each for each in operands if each is not neutral] or [neutral]
    return applied(name, *kept) if len(kept) > 1 else kept[0]
