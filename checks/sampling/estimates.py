"""What fresh draws show of one P or E. A draw counts only as far as rigorous arithmetic says."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from margincheck.checks.formula import laws
from margincheck.checks.formula.tree import Chance, Node, Random, name_of, parts
from margincheck.checks.model.domain import Case
from margincheck.checks.operations import intervals
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.operations.intervals import Interval
from margincheck.checks.sampling import confidence
from margincheck.checks.sampling.draws import Enclosure, OnDraws
from margincheck.checks.sampling.growth import Growth, growth
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.inputs import nearest_float
from margincheck.theory.errors import Undecided

MOST_DRAWS = 2_000_000
# Work is counted in entries of arrays.
_MOST_WORK = 4e7  # for one estimate, which then takes a second or two
_CHUNK_WORK = 1e6  # for one chunk of draws
_A_STEP = 1500  # Python's own work on one operation takes as long as so many entries
_SCOUTS = 100  # draws that measure the work, and are then set aside
# Draws that intervals leave in doubt are decided exactly, up to so many entries in all.
_EXACT_ENTRIES = 40_000
_AN_EXACT_DRAW = 10  # each such draw counts as so many entries more than it has
_BLUR = 2.0**-48  # a float from a continuous law stands for any real number this near it
_RADII = 4, 5, 6, 7, 8, 10, 13, 16, 20, 26, 34  # at which the Gaussians may be cut off
# The interval `likely` leaves this chance at each end, which is so many standard deviations.
_HINT_TAIL, _HINT_DEVIATIONS = 1e-3, 3.1


@dataclass(frozen=True)
class Estimate:
    """What draws show of a P or an E.

    The interval `sure` holds the true value at the stated error rate. The narrower `likely` only
    raises suspicion.
    """

    value: Value
    sure: Value
    likely: Value
    draws: int = 0
    was_cut_short: bool = False


class _InFloats(NamedTuple):
    """The value and the two intervals of an `Estimate`, before they are made exact."""

    value: float
    sure: tuple[float, float]
    likely: tuple[float, float]


def estimate(
    chance: Chance, values: Case, tail: float, seed: Sequence[int], share: float, deadline: float
) -> Estimate:
    """Samples a P or an E, with this `share` of the usual draws.

    Each end of its interval is wrong with chance `tail`.
    """
    with np.errstate(all="ignore"):
        sampler = _Sampler(chance, values, np.random.default_rng(seed))
        chunks, was_cut_short = [], share < 1
        for chunk in sampler.chunks(share):
            chunks.append(chunk)
            if time.monotonic() > deadline:
                was_cut_short = True
                break
        lower = np.concatenate([chunk.lower for chunk in chunks])
        upper = np.concatenate([chunk.upper for chunk in chunks])
        if chance.word == "P":
            found = _probability(lower, upper, tail)
        else:
            found = sampler.mean(lower, upper, tail)
    sure, likely = (Bracket(*map(_exact, ends)) for ends in (found.sure, found.likely))
    return Estimate(_exact(found.value), sure, likely, len(lower), was_cut_short)


def _exact(number: float) -> Fraction | float:
    return Fraction(number) if math.isfinite(number) else float(number)


def _probability(lower: Floats, upper: Floats, tail: float) -> _InFloats:
    """Estimates a probability. A draw in doubt widens the interval at both ends."""
    surely, possibly, count = int(lower.sum()), int(upper.sum()), len(lower)
    decided = count - (possibly - surely)
    return _InFloats(
        surely / decided if decided else 0.5,
        confidence.probability(surely, possibly, count, tail),
        confidence.probability(surely, possibly, count, _HINT_TAIL),
    )


class _Sampler:
    """Gives an interval for each draw: of the value under an E, or of 0 or 1 for a P."""

    def __init__(self, chance: Chance, values: Case, rng: np.random.Generator) -> None:
        self._chance, self._rng = chance, rng
        self._enclosure, self._exact = Enclosure(values), OnDraws(values)
        self._shapes = {random: self._exact.lengths(random) for random in chance.randoms}
        totals = (
            int(self._exact.value(x.parameters[2])) for x in self._shapes if x.law == laws.TOTAL
        )
        self._entries = sum(map(math.prod, self._shapes.values())) + sum(totals)
        # Rounding can read the last digits of a draw, which a float does not have.
        has_rounding = any(
            name_of(part) in ("floor", "ceil", "%", "sin", "cos") and part.is_random
            for part in parts(chance.body)
        )
        is_coarse = has_rounding and any(map(laws.is_continuous, chance.randoms))
        self._exact_draws = 0 if is_coarse else _EXACT_ENTRIES // (self._entries + _AN_EXACT_DRAW)

    def chunks(self, share: float) -> Iterator[Interval]:
        """Yields the draws' intervals. Their number is fixed before the first of them is seen."""
        in_doubt = self._in_doubt(self._enclosed(self._drawn(_SCOUTS))).mean()
        work = self._entries + self._enclosure.entries
        step = max(1, min(int(_CHUNK_WORK / self._entries), int(4 * _CHUNK_WORK / work)))
        count = min(MOST_DRAWS, _MOST_WORK / (work + _A_STEP * self._enclosure.steps / step))
        if in_doubt and self._exact_draws:
            count = min(count, self._exact_draws / in_doubt)
        count = max(2, int(share * count))
        for done in range(0, count, step):
            drawn = self._drawn(min(step, count - done))
            found = self._enclosed(drawn)
            for position in np.flatnonzero(self._in_doubt(found))[: self._exact_draws]:
                self._exact_draws -= 1
                try:
                    exact = self._exactly({name: x[position] for name, x in drawn.items()})
                except Undecided:
                    continue
                except Undefined:
                    # For a P the draw stays in doubt, and counts both ways. An E has no value.
                    if self._chance.word == "P":
                        continue
                    raise
                found.lower[position], found.upper[position] = exact.lower[0], exact.upper[0]
            yield found

    def mean(self, lower: Floats, upper: Floats, tail: float) -> _InFloats:
        middles = np.nan_to_num(lower / 2 + upper / 2, posinf=0, neginf=0)
        unit = float(np.abs(middles).max()) or 1.0
        mean, deviation = (float(x(middles / unit)) * unit for x in (np.mean, np.std))
        error = _HINT_DEVIATIONS * deviation / math.sqrt(len(lower)) + np.mean(upper - lower)
        (floor, loss), (ceiling, gain) = self._cut_offs(math.log(1 / tail) / len(lower))
        least = confidence.least_mean(lower, floor, tail) - loss
        most = gain - confidence.least_mean(-upper, ceiling, tail)
        if loss + gain:  # taking these into account was rounded
            least, most = math.nextafter(least, -math.inf), math.nextafter(most, math.inf)
        return _InFloats(mean, (least, most), (mean - error, mean + error))

    def _cut_offs(self, price: float) -> list[tuple[float, float]]:
        """Picks a floor for the value and one for its negative.

        Each comes with a bound on what raising the value to it adds to the mean.

        A floor that lies further down widens the interval by about `price` times the distance.
        """
        body, whole = self._chance.body, self._within(math.inf)
        choices = [[(whole.lower.item(), 0.0)], [(-whole.upper.item(), 0.0)]]
        gaussians = sum(math.prod(x) for name, x in self._shapes.items() if name.law == "gaussian")
        size = growth(body, self._enclosure) if gaussians else Growth(math.inf)
        for radius in _RADII if math.isfinite(size.beyond(_RADII[-1], gaussians or 1)) else ():
            inner = self._within(radius)
            for own, floor in zip(choices, (inner.lower.item(), -inner.upper.item()), strict=True):
                own.append((floor, size.plus(Growth(abs(floor))).beyond(radius, gaussians)))
        return [min(own, key=lambda pair: pair[1] - price * pair[0]) for own in choices]

    def _within(self, radius: float) -> Interval:
        """The values on all the draws whose Gaussians are at most this large."""
        ranges = {}
        for random, shape in self._shapes.items():
            if laws.is_declared(random):
                ranges[random] = self._range_of_atoms(random)
                continue
            most = radius if random.law == "gaussian" else 1.0
            is_count = random.law in ("bernoulli", "binomial")
            ends = (0, self._exact.value(laws.trials_of(random)[0])) if is_count else (-most, most)
            lower, upper = (np.full((1, *shape), float(end)) for end in ends)
            ranges[random] = Interval(lower, upper)
        self._enclosure.draw(ranges)
        return self._enclosure.interval(self._chance.body)

    def _range_of_atoms(self, random: Random) -> Interval:
        atoms, _, draws = map(self._exact.value, random.parameters)
        times = draws if random.law == laws.TOTAL else 1
        ends = (intervals.of_exact(x * times) for x in (atoms.min(axis=0), atoms.max(axis=0)))
        return intervals.hull(*ends).map(lambda x: np.broadcast_to(x, (1, *self._shapes[random])))

    def _interval_of(self, random: Random, drawn: np.ndarray) -> Interval:
        if not laws.is_declared(random):
            is_real = laws.is_continuous(random)
            return (
                Interval(drawn - _BLUR, drawn + _BLUR) if is_real else Interval(drawn, drawn, True)
            )
        atoms = intervals.of_exact(self._exact.value(random.parameters[0]))
        chosen = atoms.map(lambda end: end[0][drawn[:, 0] if random.law == laws.DRAW else drawn])
        return intervals.total(chosen) if random.law == laws.TOTAL else chosen

    def _value_of(self, random: Random, draw: np.ndarray) -> Fraction | np.ndarray:
        if not laws.is_declared(random):
            return np.frompyfunc(Fraction, 1, 1)(draw)
        chosen = self._exact.value(random.parameters[0])[draw]
        return chosen if random.law == laws.DRAWS else chosen.sum(axis=0)

    def _drawn(self, count: int) -> dict[Random, np.ndarray]:
        def number(node: Node) -> np.float64:
            return np.float64(nearest_float(self._exact.value(node)))

        drawn = {}
        for name in self._shapes:
            if laws.is_declared(name):  # its atoms need not be floats, so their positions are kept
                _, weights, draws = map(self._exact.value, name.parameters)
                drawn[name] = laws.drawn_positions(
                    weights.astype(float), count, int(draws), self._rng
                )
            else:
                drawn[name] = laws.drawn(name, number, count, self._rng)[:, 0, 0]
        if any(np.isnan(each).any() for each in drawn.values()):
            raise Undefined("a probability that is not from 0 to 1")
        return drawn

    def _enclosed(self, drawn: Mapping[Random, np.ndarray]) -> Interval:
        self._enclosure.draw({name: self._interval_of(name, x) for name, x in drawn.items()})
        if self._chance.word == "P":
            holds, fails = self._enclosure.certainty(self._chance.body)
            found = Interval(np.where(holds, 1.0, 0.0), np.where(fails, 0.0, 1.0))
        else:
            found = self._enclosure.interval(self._chance.body)
        count = len(next(iter(drawn.values())))
        return found.map(lambda end: np.broadcast_to(end, count).copy())

    def _in_doubt(self, found: Interval) -> NDArray[np.bool_]:
        if self._chance.word == "P":
            return found.lower != found.upper
        is_narrow = found.upper - found.lower <= np.maximum(found.size, 1e-290) / 100
        return ~is_narrow | np.isinf(found.size)

    def _exactly(self, draw: Mapping[Random, np.ndarray]) -> Interval:
        exact, body = self._exact, self._chance.body
        exact.draw({name: self._value_of(name, x) for name, x in draw.items()})
        is_event = self._chance.word == "P"
        return intervals.of_exact(int(exact.truth(body).holds) if is_event else exact.value(body))
