"""Spectra too long for the optimiser: a few levels with large counts, each decided exactly."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeVar

import numpy as np

from margincheck.checks.formula.evaluation import reads_eigenvalues_only
from margincheck.checks.formula.tree import Range, parts
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.tally import Tally
from margincheck.checks.strategies.thresholds import AROUND, margin_near
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.runs import from_runs
from margincheck.theory.dimension import symbolic

USUAL_SIZE = 10**9
_LEAST_TRIES = 100  # in each turn
_CHOICES = 24  # a case is built from at most this many random numbers
_Option = TypeVar("_Option")
_TIE = 1e-7
_SHORTER, _TRIES_AT_EACH = (512, 4096, 65_536), 250
_TERM_BY_TERM = 300  # the longest spectrum, if a sum over it must be taken term by term


def _limit_for(claim: Claim, asked: int | None) -> int:
    ranges = [x for x in parts(*claim.formulas) if isinstance(x, Range)]
    is_free = all(map(reads_eigenvalues_only, ranges))
    return (asked or USUAL_SIZE) if is_free else min(asked or _TERM_BY_TERM, _TERM_BY_TERM)


class LongSpectra:
    """Tries long spectra. Each comes from a few random numbers, and the best are varied."""

    def __init__(self, tally: Tally, asked: int | None, rng: np.random.Generator) -> None:
        self._tally, self._limit, self._rng = tally, _limit_for(tally.claim, asked), rng
        self._others = next(corner_cases(tally))
        self._best = math.inf, rng.random(_CHOICES)

    def propose(self, effort: float) -> Iterator[None]:
        for _ in range(_LEAST_TRIES + int(effort)):
            self._try_one()
            yield

    def _try_one(self) -> None:
        choices, (least, best) = self._rng.random(_CHOICES), self._best
        if self._rng.random() < 1 / 2:
            steps = self._rng.normal(size=_CHOICES) * 10 ** self._rng.uniform(-2.5, -0.3)
            choices = np.clip(best + steps * (self._rng.random(_CHOICES) < 1 / 4), 0, 1 - 1e-9)
        others = self._tally.closest or self._others
        outcome = self._tally.check({**others, **self._decoded(choices)}, if_decidable=True)
        # A tie leads nowhere.
        if outcome.status is Status.HOLDS and _TIE < outcome.slack <= least:
            self._best = outcome.slack, choices
        elif outcome.status is Status.FAILS:
            self._best = math.inf, choices

    def shorten(self, budget: Budget) -> None:
        """Looks for the same kind of counterexample within each of a few lengths."""
        _, choices = self._best
        for self._limit in _SHORTER:
            self._best = math.inf, choices
            for _ in range(_TRIES_AT_EACH):
                if len((self._tally.simplest or {})["spectrum"]) <= self._limit or budget.expired:
                    return
                self._try_one()

    def _decoded(self, choices: Floats) -> Case:
        """Builds a case from numbers in [0, 1]. It often puts k and γ where kγ changes."""
        draw = iter(choices.tolist()).__next__

        def up_to(most: int) -> int:
            return max(1, min(most, round((most + 1) ** draw())))

        def one_of(*options: _Option) -> _Option:
            return options[int(draw() * len(options))]

        d = one_of(self._limit, *[up_to(self._limit)] * 3)
        cuts = [up_to(d), one_of(1, up_to(d))]
        ends = sorted({d, *cuts[one_of(0, 1, 1, 2) :]})
        levels = [Fraction(draw() > 0.1), *(Fraction(up_to((d + 9) ** one_of(1, 2))) for _ in cuts)]
        counts = [end - start for start, end in zip([0, *ends], ends, strict=False)]
        spectrum = from_runs(zip(sorted(levels[: len(ends)], reverse=True), counts, strict=True))
        k, j = (one_of(*ends, up_to(d), d + 1 - up_to(d), -(-d // 2)) for _ in "kj")
        threshold = one_of(spectrum[j - 1], *[symbolic.tail(spectrum, j) / j] * 3)
        alpha = 1 / (1 + Fraction(up_to(1000), up_to(10)))
        gamma = margin_near(threshold or Fraction(1), one_of(*AROUND)) / one_of(
            alpha, *[Fraction(1)] * 3
        )
        return {"spectrum": spectrum, "gamma": gamma, "alpha": alpha, "k": k}
