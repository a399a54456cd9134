"""A claim whose P or E is no short sum: its slack on fixed draws, and its test on fresh ones.

Each P and E gets a confidence interval, and the formula is decided with those as brackets. So a
case fails only if it does for every value that the draws leave open.
"""

import math
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import scipy  # `special` loads on first use

from margincheck.checks.language import laws, magnitudes
from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.floats import (
    ROUNDING,
    FloatEvaluation,
    FloatFormula,
    TooMuchWork,
    node_of,
)
from margincheck.checks.language.nodes import Chance, Random, free_indices
from margincheck.checks.language.outcomes import Outcome, Status, decide
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.quantity import Undefined, definitions_in, symbols_in
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import Undecided

MAX_CHANCES = 3  # each doubles the corners at which a formula is evaluated
_SEARCH_DRAWS, _SEARCH_DEVIATIONS = 2000, 1.5
_REMEMBERED_SIZES = 6
_MOST_DRAWS, _MOST_WORK = (
    2_000_000,
    4e7,
)  # of a test; the work is in entries, about a second's worth
_PILOT_SHARE, _PILOT_LEVEL = 1 / 60, 1e-3
_FIRST_CHUNK, _CHUNK_WORK = 500, 2e6
# A mean is left untested if its variance rests on fewer draws than this, as with heavy tails.
_LEAST_EFFECTIVE_DRAWS = 200
_A_DRAW = 8  # entries' worth of work, for the comparison and the tally


def obstacle(claim: Claim) -> str:
    """Why no test is known for it, if none is."""
    chances = laws.chances_in(claim)
    if any(each.shape or free_indices(each) or each.body.has(Chance) for each in chances):
        return "a sampled P or E must be one number, outside any range and any other P or E"
    return f"at most {MAX_CHANCES} of P and E can be sampled" * (len(chances) > MAX_CHANCES)


class SampledFormula(FloatFormula):
    """The slack is that of the most favourable values that the draws leave open."""

    def __init__(self, claim: Claim, seed: int) -> None:
        super().__init__(claim)
        self._seed, self.chances = seed, laws.chances_in(claim)
        self._by_sizes: dict[Any, dict[Any, Any]] = {}
        fixed = {*claim.over.size_names, *claim.constants}
        self._of_sizes = {
            x for x in self.scalar_free if symbols_in(x) <= fixed and not definitions_in(x)
        }

    def slacks(self, values: Mapping[str, Any], memo: dict[Any, Any]) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            ends = [self._ends(chance, values, memo) for chance in self.chances]
        corners = (dict(zip(self.chances, corner, strict=True)) for corner in product(*ends))
        premises, conclusions = zip(
            *(FloatFormula.slacks(self, values, x) for x in corners), strict=True
        )
        return reduce(np.minimum, premises), reduce(np.maximum, conclusions)

    def terms(
        self, chance: Chance, values: Mapping[str, Any], known: dict[Any, Any], count: int, rng: Any
    ) -> Floats:
        """The slack of the event, or the value, for each draw. `known` gains what was computed."""
        evaluation = FloatEvaluation(self, values, {})
        drawn = {}
        for random, own in zip(chance.randoms, rng.spawn(len(chance.randoms)), strict=True):
            if random not in known:
                evaluation.spend((count, *(int(evaluation.value(x)) for x in random.shape)), 2)
            drawn[random] = (
                known[random]
                if random in known
                else laws.drawn(random, evaluation.value, count, own)
            )
        with evaluation.binding(known | drawn):
            found = (evaluation.slack if chance.label == "P" else evaluation.value)(chance.body)
            evaluation.spend(np.shape(found), _A_DRAW)
            known |= evaluation.known
        return np.broadcast_to(found, np.broadcast_shapes(np.shape(found), (count, 1, 1)))

    def _ends(
        self, chance: Chance, values: Mapping[str, Any], memo: dict[Any, Any]
    ) -> tuple[Any, Any]:
        sizes = chance, *(values[name] for name in self.claim.over.size_names)
        known = self._by_sizes.pop(sizes, {}) | memo.get(chance, {})
        terms = self.terms(chance, values, known, _SEARCH_DRAWS, np.random.default_rng(self._seed))
        memo[chance], self._by_sizes[sizes] = (
            _kept(known, x) for x in (self.scalar_free, self._of_sizes)
        )
        if len(self._by_sizes) > _REMEMBERED_SIZES:
            del self._by_sizes[next(iter(self._by_sizes))]
        spread = _SEARCH_DEVIATIONS / math.sqrt(_SEARCH_DRAWS)
        if chance.label == "E":
            mean, error = terms.mean(axis=0), spread * terms.std(axis=0)
            return mean - error, mean + error
        # Wilson's interval, which stays honest where the event was never seen.
        share = (terms > 0).mean(axis=0) + np.where(np.isnan(terms).all(axis=0), np.nan, 0)
        error = spread * np.sqrt(share * (1 - share) + spread**2 / 4)
        lower, upper = ((share + spread**2 / 2 + x) / (1 + spread**2) for x in (-error, error))
        return np.where(share == 0, 0, lower), np.where(share == 1, 1, upper)


def _kept(known: Mapping[Any, Any], nodes: set[Any]) -> dict[Any, Any]:
    return {
        key: value
        for key, value in known.items()
        if node_of(key) in nodes and all(isinstance(x, Random) for x in free_indices(node_of(key)))
    }


@dataclass(frozen=True)
class Sampled:
    """One test. Its outcome is HOLDS unless the draws reject the case, or cannot speak of it."""

    outcome: Outcome
    draws: int = 0
    brackets: Mapping[Chance, Bracket] | None = None
    means: Mapping[Chance, Fraction] | None = None
    is_approximate: bool = False
    least_probability: float = 1.0
    was_cut_short: bool = False


def sample(
    formula: SampledFormula,
    case: Case,
    level: float,
    share: float = 1.0,
    deadline: float = math.inf,
) -> Sampled:
    """A case that holds is rejected with probability at most `level`. The case picks the draws."""
    claim = formula.claim
    if unmet := _unmet_without_draws(claim, case):
        return Sampled(unmet)
    seed = zlib.crc32(repr((sorted(claim.over.as_json(case).items()), share)).encode())
    values = {name: np.array(x, dtype=float) for name, x in case.items()}
    values = {name: x[None, None] if x.ndim else x[()] for name, x in values.items()}
    tail = level / (2 * len(formula.chances))
    brackets, means, is_blind, is_approximate, draws = {}, {}, False, False, _MOST_DRAWS
    was_cut_short = False
    for number, chance in enumerate(formula.chances):
        stop = time.monotonic() + (deadline - time.monotonic()) / (len(formula.chances) - number)
        with np.errstate(all="ignore"):
            chunks = _chunks(formula, chance, values, share, [seed, number])
            terms = _joined(chunks, stop)
            was_cut_short |= time.monotonic() > stop
            if np.isnan(terms).all() or (chance.label == "E" and not np.isfinite(terms).all()):
                return Sampled(Outcome(Status.UNDEFINED, reason="it has no value on some draws"))
            if chance.label == "P":
                mean, ends = _probability(terms, tail, any(map(laws.is_continuous, chance.randoms)))
                is_blind |= mean in (0, 1)
            else:
                bound = magnitudes.largest_norm(chance.body, FloatEvaluation(formula, values, {}))
                is_approximate |= not bound < math.inf
                mean, ends = float(terms.mean()), _mean(terms, tail, bound)
        if not all(map(math.isfinite, ends)):
            return Sampled(
                Outcome(Status.TOO_CLOSE, reason="too few draws carry a mean's variance")
            )
        brackets[chance], means[chance] = Bracket(*map(Fraction, ends)), Fraction(mean)
        draws = min(draws, len(terms))
    least = -math.expm1(math.log(tail) / draws)
    outcome = _outcome(claim, case, brackets, means, is_blind=is_blind)
    return Sampled(outcome, draws, brackets, means, is_approximate, least, was_cut_short)


def _unmet_without_draws(claim: Claim, case: Case) -> Outcome | None:
    """Such a premise may be what gives the draws a value, as m ≤ n does for sv(Z, m)."""
    certain = [premise for premise in claim.given if not premise.has(Chance)]
    with suppress(Undefined, Undecided):  # `decide` reports these
        met = Evaluation({**case, **claim.constants}).every(certain, True, guarded=False)
        return None if met.holds else Outcome(Status.PREMISE_UNMET, -met.room)
    return None


def _joined(chunks: Iterator[Floats], stop: float) -> Floats:
    """The first, and as many more as there is time for."""
    drawn = []
    for chunk in chunks:
        drawn.append(chunk)
        if time.monotonic() > stop:
            break
    return np.concatenate(drawn)


def _chunks(
    formula: SampledFormula, chance: Chance, values: Any, share: float, seed: Any
) -> Iterator[Floats]:
    rng, before = np.random.default_rng(seed), formula.work
    yield formula.terms(chance, values, {}, _FIRST_CHUNK, rng).ravel()
    work = (formula.work - before) / _FIRST_CHUNK
    left, step = (
        int(share * min(_MOST_DRAWS, _MOST_WORK / work)) - _FIRST_CHUNK,
        1 + int(_CHUNK_WORK / work),
    )
    for done in range(0, left, step):
        yield formula.terms(chance, values, {}, min(step, left - done), rng).ravel()


def _probability(
    slacks: Floats, tail: float, ties_are_doubtful: bool
) -> tuple[float, tuple[float, float]]:
    """Clopper and Pearson's interval. A draw that floats cannot judge counts both ways."""
    doubtful = np.isnan(slacks) | (ties_are_doubtful & (np.abs(slacks) <= ROUNDING))
    count, sure = len(slacks), int(np.sum((slacks > 0) & ~doubtful))
    most, inverse = sure + int(doubtful.sum()), scipy.special.betaincinv
    lower = inverse(sure, count - sure + 1, tail) if sure else 0.0
    upper = 1 - inverse(count - most, most + 1, tail) if most < count else 1.0
    return float(np.mean(slacks > 0)), (lower, upper)


def _mean(terms: Floats, tail: float, bound: float) -> tuple[float, float]:
    """Maurer and Pontil's empirical Bernstein bound if the terms are bounded, else the normal's."""
    count, mean = len(terms), terms.mean()
    error = terms.std(ddof=1) / math.sqrt(count)
    if bound < math.inf:
        doubt = math.log(2 / tail)
        error = error * math.sqrt(2 * doubt) + 14 * bound * doubt / (3 * (count - 1))
    else:
        squares = np.square((terms - mean) / error)
        is_spread = squares.sum() ** 2 >= _LEAST_EFFECTIVE_DRAWS * np.square(squares).sum()
        error = -scipy.special.ndtri(tail) * error if is_spread else math.inf
    error += ROUNDING * abs(mean)
    return mean - error, mean + error


def _outcome(claim: Claim, case: Case, brackets: Any, means: Any, *, is_blind: bool) -> Outcome:
    """Its slack is the estimate's distance from failing, beside the width of the intervals."""
    sure, likely = decide(claim, case, brackets), decide(claim, case, means)
    if likely.status not in (Status.HOLDS, Status.FAILS):
        return likely
    if sure.status is Status.TOO_CLOSE and is_blind:
        return Outcome(Status.TOO_CLOSE, reason="a bound was too near 0 or 1 for the draws to test")
    if sure.status not in (Status.HOLDS, Status.FAILS, Status.TOO_CLOSE):
        return sure
    ends = product(*((each.lower, each.upper) for each in brackets.values()))
    slacks = [decide(claim, case, dict(zip(brackets, x, strict=True))).slack for x in ends]
    width = max((abs(slack - likely.slack) for slack in slacks if slack == slack), default=0)
    slack = likely.slack / (abs(likely.slack) + width or 1)
    return Outcome(Status.FAILS if sure.status is Status.FAILS else Status.HOLDS, slack)


class PilotTally(Tally):
    """Its outcomes come from small samples. They guide the search, and no verdict rests on them."""

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.formula = SampledFormula(claim, 0)
        self.unseen: list[Case] = []  # which a larger sample may yet decide

    def _outcome(self, case: Case) -> Outcome:
        try:
            outcome = sample(self.formula, case, _PILOT_LEVEL, _PILOT_SHARE).outcome
        except TooMuchWork:
            return Outcome(Status.UNDECIDED, reason="the draws are too large to hold")
        self.unseen += [case] * (outcome.status is Status.TOO_CLOSE)
        return outcome
