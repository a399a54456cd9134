"""The steps for a P or an E over finite laws. Each joint outcome is a row."""

from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks.formula import laws, summing
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Chance, Choice, Node, Random, number
from margincheck.checks.gradients import row_steps
from margincheck.checks.gradients.operation_steps import operated
from margincheck.checks.gradients.program import NoGradient, Slot
from margincheck.checks.gradients.tables import Column, Table, require_few_rows
from margincheck.theory.arithmetic.rational import Floats

if TYPE_CHECKING:
    from margincheck.checks.gradients.compiling import Compiler

_TIMES = applied("*", 1, 1).operation
_NEVER = 1e-300  # in the place of a chance of 0, whose logarithm is not finite


def mean(compiler: "Compiler", node: Chance, table: Table) -> Slot:
    def length(size: Node) -> int:
        return int(compiler.constants(size, compiler.top)[0])

    if (count := summing.count(node, length)) > summing.MAX_OUTCOMES:
        raise NoGradient("a P or an E is no short sum")
    require_few_rows(count * table.count)
    listings = [summing.listing(node, random, length) for random in node.randoms]
    owners, *outcomes = np.indices([table.count, *(len(x.counts) for x in listings)])
    columns: dict[Node, Column] = {}
    shares = []
    for random, listing, at in zip(node.randoms, listings, outcomes, strict=True):
        columns[random] = Column(at.ravel(), _values(compiler, random, listing))
        shares.append(compiler.picked(_shares(compiler, random, listing), at.ravel()))
    compiler.terms += owners.size
    body = node.body if node.word == "E" else Choice(number(1), node.body, number(0))
    values = compiler.value(body, table.taking(owners.ravel(), columns))
    terms = operated(compiler.program, _TIMES, [*shares, values])
    return row_steps.summed(compiler.program, terms, owners.ravel(), table.count)


def _values(compiler: "Compiler", random: Random, listing: summing.Listing) -> Slot:
    """The value of a random name on each of its outcomes."""
    program, counts = compiler.program, 1.0 * listing.counts
    if not laws.is_declared(random):
        assert listing.values is not None
        return program.constant(listing.values[None])
    atoms = compiler.value(random.parameters[0], compiler.top)
    if listing.values is None:
        return program.step(
            lambda x: x[:, 0] @ counts.T, [atoms], [lambda up, f, x: (up @ counts)[:, None]]
        )
    rows = row_steps.reshaped(program, atoms, atoms.sample.shape[2:])
    drawn = compiler.picked(rows, listing.values.ravel())
    return row_steps.reshaped(program, drawn, (len(counts), *compiler.lengths(random.shape)))


def _shares(compiler: "Compiler", random: Random, listing: summing.Listing) -> Slot:
    """The probability of each outcome."""
    program, counts = compiler.program, 1.0 * listing.counts
    if laws.is_declared(random):
        chances = compiler.value(random.parameters[1], compiler.top)
    else:
        chances = program.step(
            lambda p: np.stack([p, 1 - p], axis=-1),
            [compiler.value(laws.trials_of(random)[1], compiler.top)],
            [lambda up, f, p: up[..., 0] - up[..., 1]],
        )

    def shares(each: Floats) -> Floats:
        return np.exp(np.log(each[:, 0] + _NEVER) @ counts.T + listing.ways)

    def by_chances(upstream: Floats, result: Floats, each: Floats) -> Floats:
        return ((upstream * result) @ counts)[:, None] / (each + _NEVER)

    return program.step(shares, [chances], [by_chances], calls=3, work=4)
