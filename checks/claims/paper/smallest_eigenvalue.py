"""The smallest eigenvalue of a random Gram matrix: Section 6 of the paper."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import sympy
from sympy import And, Eq, Rational

from margincheck.checks.kinds import Real
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import confirmed, derived, reconstructed
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.statistics.hypotheses import chance_at_least, chance_at_most
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.statistics.scaling import GAMMA, extreme
from margincheck.checks.strategies import distributional
from margincheck.theory.distributions import limits
from margincheck.theory.distributions.laws import Gaussian, HeavyTailed, Law, Sign
from margincheck.theory.distributions.points import Product
from margincheck.theory.distributions.shapes import SHAPES
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.learning import intervals, thresholds

_LIMIT_TRIALS, _LIMIT_BAND = 30, (0.95, 1.1)


def _least_singular_value(law: Law, m: int, d: int, rng: np.random.Generator) -> float:
    points = law.sample(rng, (m, d))
    return math.sqrt(np.linalg.eigvalsh(points @ points.T)[0])


def _limit_study(lab: Lab) -> Findings:
    def draws(law: Law, m: int, d: int, count: int) -> np.ndarray:
        return lab.trials.named(law, m, d).repeat(partial(_least_singular_value, law, m, d), count)

    tails = []
    for d, share in product(lab.sized([40], [40, 160], [40, 160, 640]), (10, 2)):
        m, values = d // share, draws(Gaussian(), d // share, d, lab.sized(200, 400, 1000))
        for t in (0.5, 1, 2, 3):
            what, bound = f"√λmin ≤ √d − √m − {t} at m = {m}, d = {d}", math.exp(-(t**2) / 2)
            tails.append(chance_at_most(what, values <= math.sqrt(d) - math.sqrt(m) - t, bound))
    d = lab.sized(600, 1000, 4000)
    ratios = {
        (law, share): draws(law, int(share * d), d, _LIMIT_TRIALS) ** 2 / d
        for law in (Gaussian(), Sign(), HeavyTailed())
        for share in (Rational(1, 10), Rational(1, 4))
    }

    def about(limit: Callable[[Fraction], float | Fraction]) -> list[Test]:
        """Tests the limit from both sides. At a finite size λmin is a few per cent above it."""
        tests = []
        for (law, share), values in ratios.items():
            low, high = (float(limit(share)) * factor for factor in _LIMIT_BAND)
            what = f"for {law.name} entries, m/d = {share}, d = {d}"
            tests.append(chance_at_least(f"λmin/d ≥ {low:.4g} {what}", values >= low, 1 / 2))
            tests.append(chance_at_least(f"λmin/d ≤ {high:.4g} {what}", values <= high, 1 / 2))
        return tests

    near = {
        "the limit 1 − β": about(lambda share: 1 - share),
        "the limit 1 − √β": about(lambda share: 1 - sympy.sqrt(share)),
        "a limit 1.2 times as large": about(lambda share: 1.2 * limits.eigenvalue_limit(share)),
        "a limit 1.2 times as small": about(lambda share: limits.eigenvalue_limit(share) / 1.2),
    }
    measured = {
        f"λmin/d over its limit, {law.name} entries, m/d = {share}, d = {d}": intervals.median(
            values / float(limits.eigenvalue_limit(share))
        )
        for (law, share), values in ratios.items()
    }
    tests = [*tails, *about(limits.eigenvalue_limit)]
    return Findings(tests, near["the limit 1 − β"], measured, near=near)


smallest_eigenvalue_limit = StatisticalClaim(
    "smallest-eigenvalue-limit",
    title="λmin/d tends to σ²(1 − √β)²",
    says="For i.i.d. entries with a fourth moment and m/d → β < 1, λmin/d → σ²(1 − √β)².",
    latex=r"\lambda_{\min}/d \to \sigma^2(1-\sqrt{\beta})^2",
    origin=confirmed("Theorem 6.1", "Theorem 22", 2135),
    study=_limit_study,
    tested="from d = 600, the median of λmin/d is 0.95 to 1.1 times the limit, for three laws; and"
    " for Gaussian entries, P[√λmin ≤ √d − √m − t] ≤ exp(−t²/2)",
    twin="the limit is 1 − β",
    order_of_growth=True,
)

_t = sympy.Symbol("t")
_share, _ratio = limits.threshold_share(_t), limits.threshold_ratio(_t)


isotropic_threshold_algebra = Claim(
    "isotropic-threshold-algebra",
    says="With t = γ/σ, the limit meets mγ² at mγ/d = 1/(2(1 + t)²), and mγ/kγ lies in [¼, ½].",
    origin=derived(),
    rests_on=["k-isotropic"],
    over=Domain("ratios γ/σ", t=Real()),
    then=And(
        Eq(limits.eigenvalue_limit(2 * _share), 2 * _share * _t**2),
        Eq(_ratio / (1 + _t**2), _share),
        _ratio >= Rational(1, 4),
        _ratio <= Rational(1, 2),
    ),
    expected="proved",
)


def _isotropic_study(lab: Lab) -> Findings:
    tests: list[Test] = []
    twin: list[Test] = []
    near: list[Test] = []
    measured, rows = {}, []
    for d in lab.sized([400], [250, 800], [125, 250, 500, 1000, 2000]):
        for t in lab.sized(
            [Fraction(1), Fraction(3)], *[[Fraction(1, 2), Fraction(1), Fraction(3)]] * 2
        ):
            source = Product((Gaussian(),), (1 / t**2,) * d)
            k, limit = source.k_gamma(GAMMA), float(limits.threshold_ratio(Rational(t)))
            trials = lab.trials.named(d, t)
            sizes = thresholds.lemma_sizes(
                Separated(source), GAMMA, 31, trials, round(2.6 * limit * k)
            )
            found = thresholds.eigenvalue_threshold(sizes).scaled(1 / k)
            measured[f"mγ/kγ over its limit, γ/σ = {t}"] = found.scaled(1 / limit)
            rows.append({"d": d, "t": float(t), "limit": limit, **vars(found)})
            if d >= 400:
                for hypotheses, centre in ((tests, limit * k), (twin, k / 2), (near, k / 4)):
                    low, high = math.ceil(1.8 * centre) - 1, math.floor(2.2 * centre)
                    what = f"λmin ≥ mγ² at d = {d}, γ/σ = {t}, m = "
                    hypotheses.append(chance_at_least(f"{what}{low}", sizes > low, 1 / 2))
                    hypotheses.append(chance_at_most(f"{what}{high}", sizes > high, 1 / 2))
    named = {f"{name}, d = {d}": found for name, found in measured.items()}
    return Findings(tests, twin, named, {"isotropic": rows}, {"the limit ¼ whatever t is": near})


isotropic_threshold = StatisticalClaim(
    "isotropic-threshold",
    title="mγ/kγ tends to between ¼ and ½",
    says="For Σ = σ²I and t = γ/σ, as d grows mγ/kγ tends to (1 + t²)/(2(1 + t)²).",
    latex=r"m_\gamma/k_\gamma \to \frac{1+t^2}{2(1+t)^2}",
    origin=reconstructed("Section 6"),
    rests_on=["smallest-eigenvalue-limit", "isotropic-threshold-algebra"],
    study=_isotropic_study,
    tested="for Gaussian entries and d ≥ 400, mγ/kγ is within 10% of that limit",
    twin="mγ/kγ is within 10% of ½ whatever t is",
    order_of_growth=True,
)


def _finite_sample_study(lab: Lab) -> Findings:
    tests: list[Test] = []
    twin: list[Test] = []
    near: list[Test] = []
    shares = []
    laws = lab.generated(distributional.laws(), lab.sized(2, 5, 11))
    for law, shape, aim in product(laws, SHAPES, lab.sized([24], [24, 64], [24, 64, 256])):
        variances = tuple(min(x, Fraction(1)) for x in SHAPES[shape](aim) if x)
        trace = float(sum(variances))
        task, trials = Separated(Product((law,), variances)), lab.trials.named(law, shape, aim)
        sizes = thresholds.lemma_sizes(task, GAMMA, 30, trials, math.ceil(trace))
        for hypotheses, m in (
            (tests, int(trace / 8)),
            (twin, int(trace / 2)),
            (near, int(trace / 4)),
        ):
            what = f"λmin ≥ m = {m} for a clipped {shape} spectrum of trace {trace:.4g}, {law}"
            hypotheses.append(chance_at_least(what, sizes > m, 0.9))
        shares.append(intervals.median(sizes - 1).scaled(1 / trace))
    return Findings(
        tests,
        twin,
        {"β at δ = ½, the least over spectra and laws": extreme(min, shares)},
        near={"β = 1/4": near},
    )


finite_sample_eigenvalue = StatisticalClaim(
    "finite-sample-eigenvalue",
    title="λmin ≥ m up to β·tr Σ points",
    says="Independent coordinates of bounded relative moment with Σ ⪯ I and a large trace have"
    " λmin ≥ m, with high probability, for all m ≤ β tr Σ.",
    latex=r"m \leq \beta\,\mathrm{tr}\,\Sigma \Rightarrow P[\lambda_{\min} \geq m] \geq 1-\delta",
    origin=reconstructed("Theorem 6.2"),
    rests_on=["relative-moments"],
    study=_finite_sample_study,
    tested="β = 1/8, δ = 1/10 and L0 = 24, for ρ ≤ 1.2",
    twin="β = 1/2",
    order_of_growth=True,
)
