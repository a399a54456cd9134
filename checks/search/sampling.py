"""The search of a claim whose P or E is no short sum: slacks on fixed draws, and pilots."""

import math
from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula import laws
from margincheck.checks.formula.floats import TooMuchWork, node_of
from margincheck.checks.formula.tree import Chance, Node, Random
from margincheck.checks.kinds.distribution import is_certain
from margincheck.checks.language.outcomes import Outcome, Status, decide
from margincheck.checks.language.sizes import sampled_chances
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.sampling import confidence
from margincheck.checks.sampling.moments import exact_mean
from margincheck.checks.sampling.testing import TOO_RARE, seed_of, unmet_without_draws
from margincheck.checks.search.float_claim import FloatClaim, FloatValues, Memo
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.inputs import nearest_float
from margincheck.theory.errors import Undecided

_SEARCH_ENTRIES, _FEWEST_DRAWS, _MOST_DRAWS = 150_000, 400, 12_000  # small cases get more draws
_SEARCH_DEVIATIONS = 1.5
_REMEMBERED_SIZES = 6
_FIRST_CHUNK, _PILOT_DRAWS, _PILOT_WORK = 200, 33_000, 7e5  # the work is in entries
_PILOT_TAIL, _PILOT_DEVIATIONS = 5e-6, 4.5  # a failure ends the search, so few may be false
_PILOT_TERMS = 3000  # of a polynomial whose mean is computed exactly
_PILOT_STREAM = 99  # so that a test's own draws played no part in choosing its case
_A_MATRIX = 4  # matrices take this many times their counted work: LAPACK is called for each draw
_A_DRAW = 8  # entries' worth of work, for the comparison and the tally


class _Estimate(NamedTuple):
    """A pilot's estimate of a P or an E, and the ends of its interval."""

    mean: Exact
    lower: Exact
    upper: Exact


class SampledFormula(FloatClaim):
    """The slack is that of the most favourable values that the draws leave open."""

    def __init__(self, claim: Claim, seed: int) -> None:
        super().__init__(claim)
        self._seed, self.chances = seed, sampled_chances(claim)
        self.has_matrices = any(len(x.shape) == 2 for each in self.chances for x in each.randoms)
        self.is_costly = True  # each value of the numbers costs thousands of draws
        self._by_sizes: dict[Hashable, Memo] = {}
        self._of_sizes = self.reading_only({*claim.over.size_names})

    def slacks(self, values: FloatValues, memo: Memo) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            ends = [self._ends(chance, values, memo) for chance in self.chances]
        corners: Iterator[Memo] = (
            dict(zip(self.chances, corner, strict=True)) for corner in product(*ends)
        )
        premises, conclusions = zip(
            *(FloatClaim.slacks(self, values, x) for x in corners), strict=True
        )
        return reduce(np.minimum, premises), reduce(np.maximum, conclusions)

    def terms(
        self, chance: Chance, values: FloatValues, known: Memo, count: int, rng: np.random.Generator
    ) -> Floats:
        """The slack of the event, or the value, for each draw. `known` gains what was computed."""
        evaluation = self.evaluation(values)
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
            found = (evaluation.slack if chance.word == "P" else evaluation.value)(chance.body)
            evaluation.spend(np.shape(found), _A_DRAW)
            known |= evaluation.known
        return np.broadcast_to(found, np.broadcast_shapes(np.shape(found), (count, 1, 1)))

    def _ends(self, chance: Chance, values: FloatValues, memo: Memo) -> tuple[Floats, Floats]:
        sizes = chance, *(int(values[name]) for name in self.claim.over.size_names)
        known = self._by_sizes.pop(sizes, {}) | memo.get(chance, {})
        lengths = self.evaluation(values).value
        entries = sum(math.prod(map(lengths, random.shape)) for random in chance.randoms)
        count = int(np.clip(_SEARCH_ENTRIES / entries, _FEWEST_DRAWS, _MOST_DRAWS))
        terms = self.terms(chance, values, known, count, np.random.default_rng(self._seed))
        memo[chance], self._by_sizes[sizes] = (
            _kept(known, x) for x in (self.of_arrays_alone, self._of_sizes)
        )
        if len(self._by_sizes) > _REMEMBERED_SIZES:
            del self._by_sizes[next(iter(self._by_sizes))]
        spread = _SEARCH_DEVIATIONS / math.sqrt(count)
        if chance.word == "E":
            mean, error = terms.mean(axis=0), spread * terms.std(axis=0)
            return mean - error, mean + error
        # Wilson's interval, which stays honest where the event was never seen.
        share = (terms > 0).mean(axis=0) + np.where(np.isnan(terms).all(axis=0), np.nan, 0)
        error = spread * np.sqrt(share * (1 - share) + spread**2 / 4)
        lower, upper = ((share + spread**2 / 2 + x) / (1 + spread**2) for x in (-error, error))
        return np.where(share == 0, 0, lower), np.where(share == 1, 1, upper)


def _kept(known: Memo, nodes: set[Node]) -> Memo:
    return {
        key: value
        for key, value in known.items()
        if node_of(key) in nodes and all(isinstance(x, Random) for x in node_of(key).unbound)
    }


class PilotTally(Tally):
    """A tally whose outcomes come from small samples in floats, with rough intervals.

    They guide the search, and no verdict rests on them. A slack is the estimate's distance from
    failing, as a share of that distance plus the intervals' width.
    """

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.formula = SampledFormula(claim, 0)
        self.unseen: list[Case] = []  # which a larger sample may yet decide

    def _outcome(self, case: Case) -> Outcome:
        if unmet := unmet_without_draws(self.claim, case):
            return unmet
        if any(is_certain(case, law) for law in self.domain.laws):
            # That is a tie of most bounds, and no sample can settle a tie.
            return Outcome(Status.UNDEFINED, reason="a law of one value is not sampled")
        try:
            with np.errstate(all="ignore"):
                found = {chance: self._estimated(chance, case) for chance in self.formula.chances}
        except TooMuchWork:
            return Outcome(Status.UNDECIDED, reason="the draws are too large to hold")
        except Undefined as error:
            return Outcome(Status.UNDEFINED, reason=str(error))
        except Undecided as error:
            outcome = Outcome(Status.TOO_CLOSE, reason=str(error))
        else:
            outcome = self._judged(case, found)
        if outcome.status is Status.TOO_CLOSE:
            self.unseen.append(case)
        return outcome

    def estimates(self, case: Case) -> dict[Chance, Exact]:
        with np.errstate(all="ignore"):
            return {chance: self._estimated(chance, case).mean for chance in self.formula.chances}

    def _estimated(self, chance: Chance, case: Case) -> _Estimate:
        if (
            exact := exact_mean(chance, {**case, **self.claim.constants}, _PILOT_TERMS)
        ) is not None:
            return _Estimate(exact, exact, exact)
        terms = np.concatenate(list(self._chunks(chance, case)))
        if np.isnan(terms).all() or (chance.word == "E" and not np.isfinite(terms).all()):
            raise Undecided("floats gave it no value on some draws")
        if chance.word == "P":
            sure, possible = int(np.sum(terms > 0)), int(np.sum(~(terms < 0)))
            ends = confidence.probability(sure, possible, len(terms), _PILOT_TAIL)
            return _Estimate(Fraction(sure, len(terms)), *map(Fraction, ends))
        unit = float(np.abs(terms).max()) or 1.0
        mean, deviation = float(np.mean(terms / unit)), float(np.std(terms / unit))
        error = _PILOT_DEVIATIONS * deviation / math.sqrt(len(terms)) + ROUNDING
        scaled = mean, mean - error, mean + error
        return _Estimate(*(Fraction(x) * Fraction(unit) for x in scaled))

    def _chunks(self, chance: Chance, case: Case) -> Iterator[Floats]:
        formula, before = self.formula, self.formula.work
        rng = np.random.default_rng([seed_of(self.claim, case), _PILOT_STREAM])
        arrays = {
            name: np.vectorize(nearest_float, otypes=[float])(np.array(x, dtype=object))
            for name, x in case.items()
        }
        values = {name: x[None, None] if x.ndim else x[()] for name, x in arrays.items()}
        yield formula.terms(chance, values, {}, _FIRST_CHUNK, rng).ravel()
        affordable = _PILOT_WORK * _FIRST_CHUNK / (formula.work - before)
        affordable /= _A_MATRIX if formula.has_matrices else 1
        if (more := int(min(_PILOT_DRAWS, affordable)) - _FIRST_CHUNK) > 0:
            yield formula.terms(chance, values, {}, more, rng).ravel()

    def _judged(self, case: Case, found: Mapping[Chance, _Estimate]) -> Outcome:
        def decided(*values: Exact | Bracket) -> Outcome:
            return decide(self.claim, case, dict(zip(found, values, strict=True)))

        likely = decided(*(mean for mean, _, _ in found.values()))
        sure = decided(*(a if a is b else Bracket(a, b) for _, a, b in found.values()))
        if likely.status not in (Status.HOLDS, Status.FAILS):
            return likely
        is_blind = any(chance.word == "P" and x.mean in (0, 1) for chance, x in found.items())
        if sure.status is Status.TOO_CLOSE and is_blind:
            return Outcome(Status.TOO_CLOSE, reason=TOO_RARE)
        slacks = [decided(*ends).slack for ends in product(*(x[1:] for x in found.values()))]
        width = max((abs(slack - likely.slack) for slack in slacks if slack == slack), default=0)
        slack = likely.slack / (abs(likely.slack) + width or 1)
        return Outcome(Status.FAILS if sure.status is Status.FAILS else Status.HOLDS, slack)
