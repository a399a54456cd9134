"""What the entry of an operation on arrays says of it is true of its exact form.

A new entry is covered as soon as it is added.
"""

import random
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import Undefined, operations
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Variable, number
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    ArrayOperation,
    EntryBound,
    Reordering,
    Sign,
    Whole,
)
from margincheck.checks.operations.function_values import VALUES
from margincheck.theory.errors import Undecided

SIDE = 3
ROUNDING = 1e-12  # the exact values are compared as floats
ENTRIES = [x for x in operations.ALL if isinstance(x, ArrayOperation) and x.name]


def each_entry(says_something):
    chosen = [entry for entry in ENTRIES if says_something(entry)]
    return pytest.mark.parametrize("entry", chosen, ids=lambda x: f"{x.name}{x.takes}")


def drawn(axes, seed):
    """Some matrices are definite, since many operations have a value only on those."""
    chance = random.Random(f"{seed} {len(axes)}")
    if not axes:
        return np.array(Fraction(1 + seed % 2))
    if seed == 0:
        return np.full([SIDE] * len(axes), Fraction(1))  # here the bounds by a count are met
    entries = [Fraction(chance.randint(-6, 6), 2) for _ in range(SIDE ** len(axes))]
    array = np.reshape(entries, [SIDE] * len(axes))
    if len(axes) == 2 and seed % 3:
        return array @ array.T + np.eye(SIDE, dtype=int)
    return array


def as_tuples(array):
    return tuple(map(as_tuples, array)) if np.ndim(array) else np.asarray(array).item()


def value(entry, operands):
    """The exact value, as an array of floats."""
    nodes = [
        Variable(f"a{i}", (number(SIDE),) * x.ndim) if x.ndim else number(x.item())
        for i, x in enumerate(operands)
    ]
    node = applied(entry.name, *nodes)
    assert node.operation is entry
    case = {f"a{i}": as_tuples(x) for i, x in enumerate(operands)}
    return np.vectorize(float)(Evaluation(case).value(node))


def cases(entry):
    """The operands on which it has a value, each with that value."""
    found = []
    for seed in range(6):
        operands = [drawn(axes, seed) for axes in entry.takes]
        if entry.name == "svm_margin":
            operands[1] = np.array([Fraction(1), Fraction(-1), Fraction(1)])
        if entry.name == "worst error":
            operands[2] = np.array([Fraction(1, 2), Fraction(1, 3), Fraction(1, 6)])
        with suppress(Undefined, Undecided):
            found.append((operands, value(entry, operands)))
    assert len(found) == 6 if entry.domain == EVERYWHERE else len(found) >= 3
    return found


# The value of a function needs a table of its own form, so test_functions.py holds its domain.
@each_entry(
    lambda x: (
        x.name not in VALUES
        and (x.sign is not Sign.ANY or x.whole is Whole.ALWAYS or x.domain is not None)
    )
)
def test_its_domain_its_sign_and_its_wholeness(entry):
    for _, found in cases(entry):
        assert entry.sign is not Sign.NEVER_NEGATIVE or np.all(found >= 0)
        assert entry.sign is not Sign.POSITIVE or np.all(found > 0)
        assert entry.whole is not Whole.ALWAYS or np.all(found % 1 == 0)


# The value of a function needs a table of its own form, so test_functions.py holds its bound.
@each_entry(lambda x: x.entry_bound not in (EntryBound.UNKNOWN, EntryBound.SQUARE_OF_SECOND))
def test_the_bound_on_its_entries(entry):
    def bound(operation, sizes, count):
        return {
            EntryBound.SUM_OF_SIZES: sum(sizes),
            EntryBound.SIZE_OF_FIRST: sizes[0],
            EntryBound.SIZE_OF_FIRST_TIMES_COUNT: sizes[0] * count,
        }[operation.entry_bound]

    for operands, found in cases(entry):
        sizes, count = [float(np.max(abs(x))) for x in operands], operands[0].size
        if entry.first_step:
            sizes[0], count = bound(entry.first_step, sizes[:1], count), SIDE
        assert np.max(abs(found)) <= bound(entry, sizes, count) + ROUNDING


@each_entry(lambda x: x.reordering is not Reordering.UNKNOWN and x.takes[0])
@pytest.mark.parametrize("order", [[1, 2, 0], [1, 0, 2]], ids=["turned", "swapped"])
def test_what_reordering_its_operand_does(entry, order):
    def along_all_axes(array):
        return array[np.ix_(*[order] * array.ndim)] if array.ndim else array

    for (first, *rest), found in cases(entry):
        if entry.reordering is Reordering.FOLLOWS_ALL_AXES:
            moved = value(entry, [along_all_axes(first), *rest])
            assert moved == pytest.approx(along_all_axes(found), rel=ROUNDING)
        else:
            for axis in range(1 if entry.reordering is Reordering.ROWS_IGNORED else first.ndim):
                moved = value(entry, [first.take(order, axis), *rest])
                assert moved == pytest.approx(found, rel=ROUNDING)
