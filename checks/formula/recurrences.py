"""What keeps a long recurrence affordable: terms that grow too long are replaced by balls."""

from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.formula.tree import Apply, Node, parts_of_type
from margincheck.checks.operations.entry import lifted
from margincheck.checks.operations.exact_numbers import Value, bits_of
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats

MAX_STEPS = 20_000
_LONGEST = 4096  # bits of a rational term; a(t - 1) + 1/a(t - 1) doubles them at each step
BALL_BITS = 1024
# A ball widens at each step where terms cancel, as under momentum. The sequence is then begun again
# with more bits, up to these. The second is for a rule with functions that are slow on long balls.
_MOST_BITS, _MOST_BITS_OF_FUNCTIONS = 2**15, 2**12
_FEW_BITS = 48  # that are still right in a ball which is about to lose them all
_ALL_BUT_ZERO = 2.0**-200
_EXACT_STEPS = 4  # of irrational terms, whose formulas nest more deeply at each step


def shortened(term: Any, step: int, bits: int) -> Value | Exacts:
    """The term, or a fixed ball around it. Such a ball cannot settle a tie."""

    def one(value: Value) -> Value:
        if isinstance(value, Fraction):
            if bits_of(value) <= _LONGEST:
                return value
        elif not isinstance(value, Algebraic) or step <= _EXACT_STEPS:
            return value
        with algebraic.at_precision(bits):
            ball = algebraic.ball(value)
        return algebraic.from_balls(lambda: ball)

    return np.frompyfunc(one, 1, 1)(term)


def is_losing_digits(term: Any) -> bool:
    """Whether a shortened term has a wide ball, beside its largest entry.

    One that has all but reached 0 has no digits to lose, and is as near a tie as can be told.
    """
    entries = term.flat if isinstance(term, np.ndarray) else [term]
    balls = [each.ball() for each in entries if isinstance(each, Algebraic)]
    widest = max((each.rad() for each in balls), default=0)
    largest = max([_ALL_BUT_ZERO, *(each.abs_upper() for each in balls)])
    return not widest * 2**_FEW_BITS <= largest


def more_bits(rule: Node, bits: int, share: float) -> int | None:
    """The precision for a new start, where `bits` lasted for only this `share` of the steps.

    It is None if the most that is allowed would not last either.
    """
    operations = (each.operation for each in parts_of_type(Apply, rule))
    is_slow = any(getattr(each, "is_transcendental", False) for each in operations)
    most = _MOST_BITS_OF_FUNCTIONS if is_slow else _MOST_BITS
    needed = bits / share
    return min(4 * bits + int(1.2 * needed), most) if max(bits, needed) < most else None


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
