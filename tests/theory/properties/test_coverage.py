"""Whether our ranges and intervals hold the truth as often as they say."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from margincheck.checks.claims.comparing import statistical_check
from margincheck.checks.model.statistical import Findings
from margincheck.checks.statistics.hypotheses import chance_at_least
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.strategies import distributional
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.distributions.laws import (
    Gaussian,
)
from margincheck.theory.distributions.points import (
    Product,
)
from margincheck.theory.distributions.shapes import SHAPES
from margincheck.theory.learning import intervals

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile


def _range_trial(source: Product, rows: int, rng: np.random.Generator) -> tuple[int, int, int]:
    (found,) = adapted_dimension(source.sample(rng, rows), 1, seed=int(rng.integers(2**31))).results
    assert found.distribution is not None
    return found.distribution.lower, found.distribution.upper, found.k_lower


def _coverage_study(lab: Lab) -> Findings:
    tests, twin, coverages = [], [], []
    laws = [Gaussian(), *lab.generated(distributional.laws(), lab.sized(0, 2, 5))]
    # Just under and just over a threshold, where a range is most likely to miss.
    spectra = [(Fraction(9), *[x] * 3) for x in (Fraction(33, 100), Fraction(34, 100))]
    spectra += [
        SHAPES[shape](10)
        for shape in lab.sized(["flat"], *[["flat", "spiked", "power-law", "faint"]] * 2)
    ]
    spectra += lab.sized([], [], [(Fraction(1),) * 200])
    for law in dict.fromkeys(laws):
        for number, variances in enumerate(spectra):
            for rows in lab.sized([40], [20, 200], [20, 60, 200, 2000]):
                source, count = Product((law,), variances), lab.sized(60, 100, 200)
                trial = partial(_range_trial, source, rows)
                lower, upper, own = lab.trials.named(law, number, rows).repeat(trial, count).T
                k, what = source.k_gamma(Fraction(1)), f"{rows} rows of {source}"
                covered = (lower <= k) & (k <= upper)
                tests.append(chance_at_least(f"the range holds kγ, on {what}", covered, 0.95))
                twin.append(
                    chance_at_least(f"the rows' own kγ is right, on {what}", own == k, 0.95)
                )
                coverages.append(intervals.proportion(int(covered.sum()), count))
    total = sum(round(found.value * count) for found in coverages)
    measured = {
        "the coverage over all": intervals.proportion(total, count * len(coverages)),
        "the least coverage of one distribution": min(coverages, key=lambda found: found.value),
    }
    return Findings(tests, twin, measured)


range_covers = statistical_check(
    "range-covers",
    says="For independent rows with light tails, so that no few rows carry the tail, the range that"
    " `dimension` gives holds the distribution's kγ 95 times in 100.",
    rests_on=["range-agrees"],
    study=_coverage_study,
    tested="its coverage on known sub-Gaussian distributions, near thresholds too, from 20 rows up",
    twin="the sample's own kγ is right as often",
)


def _interval_trial(rng: np.random.Generator) -> list[bool]:
    sizes = np.arange(1, 9)
    noisy = sizes**1.5 * np.exp(rng.normal(size=8) / 4)
    found = [
        (intervals.proportion(int(rng.binomial(60, 0.3)), 60), 0.3),
        (intervals.median(rng.exponential(size=41)), math.log(2)),
        (intervals.mean(0.5 + rng.normal(size=12) / 20), 0.5),
        (intervals.exponent(sizes, noisy), 1.5),
    ]
    return [
        estimate.value + share * (estimate.lower - estimate.value)
        <= truth
        <= estimate.value + share * (estimate.upper - estimate.value)
        for share in (1, 0.6)
        for estimate, truth in found
    ]


def _interval_study(lab: Lab) -> Findings:
    covered = lab.trials.repeat(_interval_trial, lab.sized(1000, 4000, 20_000)).T
    names = ["a proportion", "a median", "a mean", "an exponent"]
    tests = [
        chance_at_least(f"the interval holds {name}", row, 0.95)
        for name, row in zip(2 * names, covered, strict=True)
    ]
    # An interval that always covers would pass as well, so a narrower one must sometimes miss.
    wide = [
        chance_at_least(f"a narrowed one misses {name}", ~row, 0.08)
        for name, row in zip(names, covered[4:], strict=True)
    ]
    return Findings(tests[:4] + wide, tests[4:])


intervals_cover = statistical_check(
    "intervals-cover",
    says="The confidence intervals hold the truth 95 times in 100, and are not needlessly wide.",
    study=_interval_study,
    tested="each kind of interval, on data with a known answer",
    twin="so do intervals narrowed to three fifths",
)
