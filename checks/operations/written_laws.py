"""Laws that are written out, and laws with independent entries.

A law of the second sort is given by two matrices, with a row for each entry: the values that it
takes, and their weights. Its own atoms are all the ways to choose one value from each row.
"""

from functools import partial, reduce

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.operations.entry import (
    MATRIX,
    NUMBER,
    VECTOR,
    ArrayOperation,
    lifted,
    unchanged,
)
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import Undecided

MAX_JOINT_ATOMS = 4096
_SUBJECT = "a law that is written out"


def _exact_weights(weights: Exacts) -> Exacts:
    for row in np.atleast_2d(weights):
        if any(each < 0 for each in row) or exact.total(list(row)) != 1:
            raise Undefined("a law whose weights are negative, or do not sum to 1")
    return weights


def _float_weights(rank: int, weights: Floats) -> Floats:
    is_valid = (weights >= 0) & (np.abs(weights.sum(axis=-1, keepdims=True) - 1) < 100 * ROUNDING)
    return np.where(lifted(is_valid.all(axis=tuple(range(-rank, 0))), rank), weights, np.nan)


def _choices(table: np.ndarray) -> np.ndarray:
    """A row for each way to choose a column in every row of the table."""
    entries, values = table.shape[-2:]
    return np.arange(values**entries)[:, None] // values ** np.arange(entries)[::-1] % values


def _chosen(table: np.ndarray, count: object = None) -> np.ndarray:
    return table[..., np.arange(table.shape[-2]), _choices(table)]


def _require_few_atoms(count: Exact) -> None:
    if count > MAX_JOINT_ATOMS:
        raise Undecided(f"a law with independent entries is limited to {MAX_JOINT_ATOMS} atoms")


def _exact_atoms(table: Exacts, count: Exact) -> Exacts:
    _require_few_atoms(count)
    return _chosen(table)


def _exact_joint_weights(table: Exacts, count: Exact) -> Exacts:
    _require_few_atoms(count)
    return reduce(np.multiply.outer, table).ravel()


def _gradient_of_atoms(upstream: Floats, result: Floats, table: Floats, count: Floats) -> Floats:
    is_chosen = _choices(table)[..., None] == np.arange(table.shape[-1])
    return np.einsum("...ae,aev->...ev", upstream, is_chosen * 1.0)


def _gradient_of_weights(upstream: Floats, result: Floats, table: Floats, count: Floats) -> Floats:
    factors = _chosen(table)[..., None, :]
    others = np.where(np.eye(table.shape[-2], dtype=bool), 1, factors).prod(axis=-1)
    return _gradient_of_atoms(lifted(upstream, 1) * others, result, table, count)


ENTRIES = [
    *(
        ArrayOperation(
            name="as weights",
            takes=(axes,),
            gives=axes,
            exact=_exact_weights,
            floats=partial(_float_weights, len(axes)),
            gradients=(unchanged,),
            beyond_the_prover=_SUBJECT,
        )
        for axes in (VECTOR, MATRIX)
    ),
    ArrayOperation(
        name="joint atoms",
        takes=(MATRIX, NUMBER),
        gives=("#2", "m"),
        exact=_exact_atoms,
        floats=_chosen,
        gradients=(_gradient_of_atoms, None),
    ),
    ArrayOperation(
        name="joint weights",
        takes=(MATRIX, NUMBER),
        gives=("#2",),
        exact=_exact_joint_weights,
        floats=lambda table, count: _chosen(table).prod(axis=-1),
        gradients=(_gradient_of_weights, None),
    ),
]
