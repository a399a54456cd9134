"""What keeps a long recurrence affordable: terms that grow too long are replaced by balls."""

from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.operations.entry import lifted
from margincheck.checks.operations.exact_numbers import Value, bits_of
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats

MAX_STEPS = 20_000
_LONGEST = 4096  # bits of a rational term; a(t - 1) + 1/a(t - 1) doubles them at each step
_BALL_BITS = 1024
_EXACT_STEPS = 4  # of irrational terms, whose formulas nest more deeply at each step


def shortened(term: Any, step: int) -> Value | Exacts:
    """The term, or a fixed ball around it. Such a ball cannot settle a tie."""

    def one(value: Value) -> Value:
        if isinstance(value, Fraction):
            if bits_of(value) <= _LONGEST:
                return value
        elif not isinstance(value, Algebraic) or step <= _EXACT_STEPS:
            return value
        with algebraic.at_precision(_BALL_BITS):
            ball = algebraic.ball(value)
        return algebraic.from_balls(lambda: ball)

    return np.frompyfunc(one, 1, 1)(term)


def float_terms_at(terms: list[Floats], positions: Floats, rank: int) -> Floats:
    """Picks each case's own term, counting from 0. It is NaN where there is no such term."""
    at = np.rint(positions)
    is_valid = (np.abs(positions - at) < 1e-9) & (at >= 0) & (at < len(terms))
    table: np.ndarray = np.empty((len(terms), *np.broadcast_shapes(*set(map(np.shape, terms)))))
    for place, term in enumerate(terms):
        table[place] = term
    table = np.moveaxis(table, 0, -1)
    chosen = lifted(np.where(is_valid, at, 0).astype(int), rank + 1)
    axes = max(table.ndim, chosen.ndim)
    table, chosen = (x.reshape((1,) * (axes - x.ndim) + x.shape) for x in (table, chosen))
    found = np.take_along_axis(table, chosen, axis=-1)[..., 0]
    return np.where(lifted(is_valid, rank), found, np.nan)
