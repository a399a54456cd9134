"""Spectra too long for the optimiser: a few levels with large counts, each decided exactly."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.language.evaluation import reads_levels_only
from margincheck.checks.language.nodes import Quantified, Range, parts
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.quantities import spectra
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.corners import corner_cases
from margincheck.checks.search.tally import Tally
from margincheck.checks.strategies.numbers import AROUND, margin_near
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.runs import from_runs
from margincheck.theory.dimension import symbolic

USUAL_SIZE = 10**9
_CHOICES = 24  # at least as many as a case takes
_TIE = 1e-7
_SHORTER, _TRIES_AT_EACH = (512, 4096, 65_536), 250
_TERM_BY_TERM = 300  # where a range's terms cannot be taken a level at a time


def is_in_language(claim: Claim) -> bool:
    """A function of one's own expects a plain tuple."""
    words = [getattr(getattr(spectra, name), "definition", None) for name in spectra.__all__]
    domain = claim.over
    has_its_variables = spectra.domain.variables.items() <= domain.variables.items()
    has_its_variables &= len(domain.arrays) == 1 and not domain.size_names
    return has_its_variables and all(definition in words for definition in claim.definitions)


def limit_for(claim: Claim, asked: int | None) -> int:
    ranges = [x for x in parts(*claim.given, claim.then) if isinstance(x, Range | Quantified)]
    is_free = all(map(reads_levels_only, ranges))
    return (asked or USUAL_SIZE) if is_free else min(asked or _TERM_BY_TERM, _TERM_BY_TERM)


class LongSpectra:
    """A case is decoded from numbers in [0, 1]. Those of the closest so far are often varied."""

    def __init__(self, tally: Tally, limit: int, rng: np.random.Generator) -> None:
        self._tally, self._limit, self._rng = tally, limit, rng
        self._others = next(corner_cases(tally))
        self._best = math.inf, rng.random(_CHOICES)

    def try_one(self) -> None:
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
                self.try_one()

    def _decoded(self, choices: Floats) -> Case:
        """With k at the end of a level or anywhere, and γ or αγ near a threshold."""
        draw = iter(choices.tolist()).__next__

        def up_to(most: int) -> int:
            return max(1, min(most, round((most + 1) ** draw())))

        def one_of(*options: Any) -> Any:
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
        gamma = margin_near(threshold or Fraction(1), one_of(*AROUND)) / one_of(alpha, 1, 1, 1)
        return {"spectrum": spectrum, "gamma": gamma, "alpha": alpha, "k": k}
