"""The hardest labelling where floats see only ties: on the exact inverse, in whole numbers.

Signs that a heavy coupling forces are merged, which uncovers the smaller scales. The values lie
on a grid, so a bound under the next grid point ends a search among exact ties. What is still
crowded after that is split on its heaviest coupling.
"""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.errors import LimitExceeded, Undecided
from margincheck.theory.shattering.engine.gram import MAX_EXACT_POINTS, Gram
from margincheck.theory.shattering.engine.inversion import Form
from margincheck.theory.shattering.engine.search import Effort, Search

# Points⁴ × bits of an entry: FLINT cannot be interrupted, and inverts this much in seconds.
_MOST_WORK = 2e10


def hardest_exactly(gram: Gram, effort: Effort) -> tuple[Floats, Fraction]:
    """A hardest labelling, and its yᵀG⁻¹y."""
    labelling, value = np.ones(len(gram)), Fraction(0)
    for block in gram.blocks():
        if len(block) > MAX_EXACT_POINTS:
            raise LimitExceeded(f"exact arithmetic is limited to {MAX_EXACT_POINTS} points")
        part = fmpq_mat([[gram.exact[i, j] for j in block] for i in block])
        bits = max(x.bit_length() for x in part.numer_denom()[0].entries())
        if len(block) ** 4 * bits > _MOST_WORK:
            raise LimitExceeded("the exact inverse of so many long numbers is out of reach")
        numerators, denominator = part.inv().numer_denom()
        form = np.array([list(map(int, row)) for row in numerators.tolist()], dtype=object)
        labelling[block] = signs = _hardest(form - np.diag(np.diag(form)), None, effort)
        value += Fraction(_value(form, signs), int(denominator))
    return labelling * labelling[0], value


def _value(form: np.ndarray, signs: Floats) -> int:
    whole = signs.astype(int).astype(object)
    return int(whole @ form @ whole)


def _hardest(couplings: np.ndarray, to_beat: int | None, effort: Effort) -> Floats:
    """A hardest labelling, or any labelling if none is worth more than `to_beat`."""
    sizes = np.abs(couplings)
    if not sizes.any():
        return np.ones(len(couplings))
    if effort.expired():
        raise Undecided("the time ran out among tied labellings")
    heaviest = sizes.max(axis=1)
    if len(forced := np.flatnonzero(2 * heaviest >= sizes.sum(axis=1))):
        follower = int(forced[0])
        leader = int(sizes[follower].argmax()) if heaviest[follower] else int(not follower)
        sign = 1 if couplings[leader, follower] > 0 else -1
        return _merged(couplings, leader, follower, sign, to_beat, effort)

    scale = 1 << int(heaviest.max()).bit_length()
    floats = (couplings / scale).astype(float)
    form = Form(floats, 2 * UNIT * np.abs(floats).sum(), Fraction(scale))
    search = Search(form, effort, step=Fraction(4 * math.gcd(*couplings.flat)))
    search.run(floor=None if to_beat is None else Fraction(to_beat))
    if search.rivals is not None:
        return max(search.rivals, key=lambda signs: _value(couplings, signs))
    if to_beat is not None and search.upper <= to_beat:
        return search.best

    leader, follower = divmod(int(sizes.argmax()), len(sizes))
    best: Floats = search.best
    agreed = int(best[leader] * best[follower])
    for sign in (agreed, -agreed):
        reached = _value(couplings, best)
        bar = reached if to_beat is None else max(reached, to_beat)
        found = _merged(couplings, leader, follower, sign, bar, effort)
        best = found if _value(couplings, found) > reached else best
    return best


def _merged(
    couplings: np.ndarray,
    leader: int,
    follower: int,
    sign: int,
    to_beat: int | None,
    effort: Effort,
) -> Floats:
    """The same among labellings in which the follower's sign is `sign` times the leader's."""
    merged = couplings.copy()
    merged[leader] += sign * merged[follower]
    merged[:, leader] += sign * merged[:, follower]
    constant, merged[leader, leader] = merged[leader, leader], 0
    merged = np.delete(np.delete(merged, follower, axis=0), follower, axis=1)
    signs = _hardest(merged, None if to_beat is None else to_beat - constant, effort)
    return np.insert(signs, follower, sign * signs[leader - (leader > follower)])
