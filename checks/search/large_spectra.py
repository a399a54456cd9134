"""Spectra too long for the optimiser: a few levels with large counts, each decided exactly."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.quantities import spectra
from margincheck.checks.strategies.numbers import AROUND, margin_near
from margincheck.theory.arithmetic.runs import from_runs
from margincheck.theory.dimension import symbolic

USUAL_SIZE = 10**9


def is_in_language(claim: Claim) -> bool:
    """A function of one's own expects a plain tuple."""
    words = [getattr(getattr(spectra, name), "definition", None) for name in spectra.__all__]
    has_its_variables = claim.over.variables == spectra.domain.variables
    return has_its_variables and all(definition in words for definition in claim.definitions)


def long_cases(limit: int, rng: np.random.Generator) -> Iterator[Case]:
    """With k at the end of a level or anywhere, and γ or αγ near a threshold."""

    def up_to(most: int) -> int:
        return max(1, min(most, round(math.exp(rng.uniform(0, math.log(most + 1))))))

    while True:
        d = limit if rng.random() < 1 / 4 else up_to(limit)
        ends = sorted({d, *(up_to(d) for _ in range(rng.integers(3)))})
        levels = [Fraction(int(rng.random() > 0.1)), *(Fraction(up_to(d + 9)) for _ in ends[1:])]
        counts = [end - start for start, end in zip([0, *ends], ends, strict=False)]
        spectrum = from_runs(zip(sorted(levels, reverse=True), counts, strict=True))
        k, j = (int(rng.choice([*ends, up_to(d), d + 1 - up_to(d), -(-d // 2)])) for _ in "kj")
        threshold = symbolic.tail(spectrum, j) / j if rng.random() < 3 / 4 else spectrum[j - 1]
        alpha = 1 / (1 + Fraction(up_to(1000), up_to(10)))
        gamma = margin_near(threshold or Fraction(1), AROUND[rng.integers(len(AROUND))])
        gamma /= alpha if rng.random() < 1 / 4 else 1
        yield {"spectrum": spectrum, "gamma": gamma, "alpha": alpha, "k": k}
