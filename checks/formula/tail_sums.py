"""The probability of a tail: the mass of each stretch on which its event holds."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any, TypeVar

import numpy as np
from flint import arb, ctx, fmpq_poly, fmpz

from margincheck.checks.formula.known_laws import BINOMIAL, MAX_COUNT, KnownLaw
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import End, Undefined
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import TooClose, Undecided

_GUARD_BITS = 64  # the logarithm of a factorial loses up to 35 at the most trials
_MOST_WORK = 10**9  # for a binomial sum as a fraction: its terms, times the bits of each
# Whether the event holds at this value of Q.
Event = Callable[[Fraction], bool]
Edge = TypeVar("Edge")


def exact_probability(
    law: KnownLaw, parameters: Sequence[Exact], turns: Sequence[Exact], holds: Event
) -> Exact:
    if parameters and parameters[0] > MAX_COUNT:
        raise Undecided(f"a tail is limited to {MAX_COUNT} trials, or as many Gaussians")
    least, most = law.support(*parameters)
    if law.is_whole:
        if not 0 <= (chance := parameters[1]) <= 1:
            raise Undefined("a probability that is not from 0 to 1")
        if chance in (0, 1):
            return Fraction(holds(most if chance == 1 else Fraction(0)))
        edges: list[Any] = _whole_edges(turns, 0, int(most))
        points = list(map(Fraction, edges[:-1]))
    else:
        edges = _edges(turns, least if isinstance(least, float) else Fraction(least), most)
        points = [_between(*pair) for pair in pairwise(edges)]
    stretches = list(_stretches(edges, list(map(holds, points))))
    if stretches in ([], [(edges[0], edges[-1])]):
        return Fraction(len(stretches))
    centre = algebraic.approximation(Fraction(1) * law.centre(*parameters), 64)

    def side(function: Callable[..., arb], x: Any) -> arb:
        is_end = x is edges[0] or x is edges[-1]
        return arb(0) if is_end else function(*map(algebraic.ball, (*parameters, x)))

    def mass(start: Any, stop: Any) -> arb:
        if start is not edges[0] and algebraic.ball(start) > algebraic.ball(centre):
            return side(law.above, start) - side(law.above, stop)
        if stop is not edges[-1] and algebraic.ball(stop) < algebraic.ball(centre):
            return side(law.below, stop) - side(law.below, start)
        return 1 - side(law.below, start) - side(law.above, stop)

    def enclose() -> arb:
        with algebraic.at_precision(ctx.prec + _GUARD_BITS):
            return sum((mass(*each) for each in stretches), arb(0))

    if law.is_whole and isinstance(parameters[1], Fraction):
        return _rational_probability(int(most), parameters[1], stretches, enclose)
    return algebraic.from_balls(enclose)


def _rational_probability(
    trials: int, chance: Fraction, stretches: Sequence[tuple[int, int]], enclose: Callable[[], arb]
) -> Exact:
    """A binomial probability. Its fraction is long, so that is worked out only to settle a tie."""
    if chance == Fraction(1, 2):
        # The law is symmetric, so an event is as likely as its mirror image.
        mirrored = [(trials + 1 - stop, trials + 1 - start) for start, stop in stretches]
        starts, stops = zip(*sorted([*stretches, *mirrored]), strict=True)
        if (*starts, trials + 1) == (0, *stops):
            return Fraction(1, 2)
    if trials * trials * chance.denominator.bit_length() > _MOST_WORK:
        return algebraic.from_balls(enclose, what="long binomial sums")

    def annihilator() -> fmpq_poly:
        hit, miss = chance.numerator, chance.denominator - chance.numerator
        term, below = fmpz(miss) ** trials, {0: fmpz(0)}
        edges, total = {edge for each in stretches for edge in each}, fmpz(0)
        for count in range(max(edges)):
            total += term
            term = term * ((trials - count) * hit) // ((count + 1) * miss)
            if count + 1 in edges:
                below[count + 1] = total
        weight = sum(below[stop] - below[start] for start, stop in stretches)
        return fmpq_poly([-weight, fmpz(chance.denominator) ** trials])

    return Algebraic(enclose, annihilator)


def on_two_atoms(
    atoms: Sequence[Exact],
    weights: Sequence[Exact],
    draws: Fraction,
    turns: Sequence[Exact],
    holds: Event,
) -> Exact:
    """For a Q that is a sum of draws from one atom or two, by how many take the last."""
    first, last = atoms[0], atoms[-1]
    if not (isinstance(first, Fraction) and isinstance(last, Fraction)):
        raise Undefined("a law whose atoms or weights are not rational")
    least, step = draws * first, last - first
    if not step:
        return Fraction(holds(least))
    counts = [(turn - least) / step for turn in turns]
    parameters = [draws, weights[-1]]
    return exact_probability(BINOMIAL, parameters, counts, lambda x: holds(least + x * step))


def listed_probability(
    weights: Mapping[int, int], unit: Fraction, turns: Sequence[Exact], holds: Event
) -> Fraction:
    """For a Q that is `unit` times a whole number, each of which has a weight."""
    edges = _whole_edges([turn / unit for turn in turns], min(weights), max(weights))
    masses = dict.fromkeys(edges[:-1], 0)
    for value, weight in weights.items():
        start = edges[bisect_right(edges, value) - 1]
        masses[start] += weight
    total = sum(mass for start, mass in masses.items() if mass and holds(start * unit))
    return Fraction(total, sum(masses.values()))


def _whole_edges(turns: Sequence[Exact], least: int, most: int) -> list[int]:
    """Each whole number near a turn is a stretch by itself, so no tie has to be settled here."""
    edges, bits = {least, most + 1}, 64 + max(abs(least), abs(most)).bit_length()
    for turn in turns:
        with algebraic.at_precision(bits):
            size = algebraic.accurate_ball(turn, bits)
            if size < least - 2 or size > most + 2:
                continue
            if not size.rad() < 0.5:
                raise TooClose("a threshold is too close to call")
            near = int(size.mid().floor().unique_fmpz())
        edges |= {each for each in range(near - 1, near + 3) if least < each <= most}
    return sorted(edges)


def _edges(turns: Sequence[Exact], least: End, most: End) -> list[End]:
    ordered = sorted([least, *turns, most], key=exact_numbers.BY_SIZE)
    inner = [
        b
        for a, b in pairwise(ordered)
        if exact_numbers.order(a, b) and exact_numbers.order(least, b) < 0
    ]
    return [least, *inner]


def _between(low: End, high: End) -> Fraction:
    """A rational strictly between two edges, and near the finite one if the other is infinite."""
    if isinstance(low, float):
        if isinstance(high, float):
            return Fraction(0)
        near = algebraic.approximation(high, 128)
        point = near - (abs(near) + 1)
    elif isinstance(high, float):
        near = algebraic.approximation(low, 128)
        point = near + (abs(near) + 1)
    else:
        point = algebraic.approximation((low + high) / 2, 512)
    if exact_numbers.order(low, point) >= 0 or exact_numbers.order(point, high) >= 0:
        raise TooClose("two thresholds are too close to tell apart")
    return point


def _stretches(edges: Sequence[Edge], answers: Sequence[bool]) -> Iterator[tuple[Edge, Edge]]:
    """Joins the neighbouring stretches on which the event holds."""
    for holds, run in groupby(range(len(answers)), answers.__getitem__):
        if holds and (places := list(run)):
            yield edges[places[0]], edges[places[-1] + 1]


def float_stretches_on_two_atoms(
    parameters: Sequence[Floats], turns: Sequence[Floats], axes: int
) -> tuple[Floats, Floats]:
    """As `float_stretches`, for the Q of `on_two_atoms`."""
    atoms, weights, draws = parameters
    least, step = draws * atoms[..., 0], atoms[..., -1] - atoms[..., 0]
    counts = [(turn - least) / step for turn in turns]
    points, masses = float_stretches(BINOMIAL, [draws, weights[..., -1]], counts, axes)
    return least + points * step, masses


def float_stretches(
    law: KnownLaw, parameters: Sequence[Floats], turns: Sequence[Floats], axes: int
) -> tuple[Floats, Floats]:
    """Returns a point of each stretch and its mass, along a new axis before the `axes` of cases."""
    least, most = law.support(*parameters)
    if law.is_whole:
        turns, most = [np.floor(turn) + step for turn in turns for step in (0, 1, 2)], most + 1
    *ends, _ = np.broadcast_arrays(least, most, *turns, sum(parameters, np.zeros((1,) * axes)))
    edges = np.sort(np.fmin(np.fmax(np.stack(ends), least), most), axis=0)
    low, high = edges[:-1], edges[1:]
    is_upper, is_inside = edges > law.centre(*parameters), (edges > least) & (edges < most)
    nearer = np.where(
        is_upper, law.float_above(*parameters, edges), law.float_below(*parameters, edges)
    )
    # The distribution function is 1 - nearer in the upper half. Its 1s cancel exactly this way.
    signed = np.where(is_inside, np.where(is_upper, -nearer, nearer), 0)
    masses = np.diff(signed, axis=0) + np.diff(1.0 * (is_upper | (edges == most)), axis=0)
    if parameters:
        is_valid = (parameters[0] <= MAX_COUNT) & (
            not law.is_whole or np.abs(parameters[1] - 0.5) <= 0.5
        )
        masses = np.where(is_valid, masses, np.nan)
    if law.is_whole:
        return low, masses
    middle = np.where(
        np.isinf(low),
        np.fmin(high, 0) - np.abs(np.where(np.isinf(high), 0, high)) - 1,
        low / 2 + high / 2,
    )
    return np.where(np.isfinite(low), np.fmin(middle, low + np.abs(low) + 1), middle), masses
