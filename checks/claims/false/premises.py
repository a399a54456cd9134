"""What goes wrong without a premise of the learning theorems. None of these is the paper's."""

import math
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
from hypothesis import strategies as st
from sympy import Rational

from margincheck.checks.claims.false.variants import false_claim
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import derived
from margincheck.checks.model.statistical import Findings, StatisticalClaim
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import laws
from margincheck.checks.statistics.hypotheses import (
    chance_at_least,
    chance_at_most,
    either,
    mean_at_least,
)
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.strategies.numbers import proper_fractions
from margincheck.theory.distributions.laws import Sign
from margincheck.theory.distributions.points import Collapsing, Product
from margincheck.theory.distributions.tasks import GaussianMixture, Separated
from margincheck.theory.learning import convex, intervals, minimisers, thresholds
from margincheck.theory.learning.curves import Experiment
from margincheck.theory.learning.learners import CONSTRUCTION, SVM

_rare = st.builds(pow, proper_fractions(), st.integers(1, 3))
WRITTEN = claims_beside(
    __file__,
    {
        "bernoulli-moment-bounded": Domain(
            "Bernoulli laws",
            st.fixed_dictionaries({"p": _rare, "t": laws.arguments()}),
            p=Real(0, 1),
            t=Real(None),
        ),
        "eigenvalue-with-absolute-moment": Domain(
            "rare coordinates", c=Integer(1, 40), base=Integer(2, 5)
        ),
    },
)


def _least_sign_loss(d: int) -> Fraction:
    # The signed points y·x are (1, ±1, …), each twice.
    rows = tuple(tuple(map(Fraction, (1, *rest))) for rest in product((1, -1), repeat=d - 1))
    return Fraction(minimisers.minimiser(rows, Fraction(1)).losses, len(rows))


sign_example_at_margin_one = false_claim(
    "sign-example-at-margin-one",
    says="Uniform signs with y = x1 have ℓ*γ < ¼ at γ = 1, so that the lower bound applies there.",
    rests_on=["l1-l2-gap"],
    over=Domain("uniform signs", d=Integer(2, 4)),
    then=quantity(
        "least_loss",
        latex=r"\ell^*_1",
        meaning="the least margin loss at γ = 1",
        exact=_least_sign_loss,
    )
    < Rational(1, 4),
)


_D = 300
_GAMMA = 1 - Fraction(1, 2 * _D)
_SIGNS = Product((Sign(),), (Fraction(1),) * _D)


def _could_err(task: Separated, size: int, rng: np.random.Generator) -> bool:
    """e₁ has no margin loss, so no minimiser has any, and the cone program covers them all."""
    points, labels, _ = task.draw(rng, size + 1)
    rows = points * labels[:, None]
    return not convex.no_separator_errs(rows[:-1], rows[-1], _GAMMA)


def _dependence_study(lab: Lab) -> Findings:
    findings, measured = [], {}
    for source, count in (
        (Collapsing(_SIGNS, Fraction(1, 2)), lab.sized(700, 1000, 3000)),
        (_SIGNS, lab.sized(60, 1000, 3000)),
    ):
        task, k = Separated(source), source.k_gamma(_GAMMA)
        # More training points only shrink the set of minimisers, so one size speaks for all above.
        size = math.ceil(k / 20) - 1
        could = lab.trials.named(k).repeat(partial(_could_err, task, size), count)
        findings.append(
            [chance_at_least(f"some minimiser could err at n = {size} for {task}", could, 0.1)]
        )
        measured[f"a bound on every minimiser's error at n = {size}, where kγ = {k}"] = (
            intervals.proportion(int(could.sum()), count)
        )
    return Findings(findings[0], findings[1], measured)


lower_bound_without_independence = StatisticalClaim(
    "lower-bound-without-independence",
    says="Every distribution with ℓ*γ < 3/20 needs kγ/20 examples for error 1/10.",
    latex=r"\ell^*_\gamma < 3/20 \Rightarrow m(1/10,\gamma,D) \geq k_\gamma/20",
    origin=derived("a tempting variant"),
    rests_on=["lower-bound"],
    study=_dependence_study,
    tested="300 signs, all but the first zeroed together with probability ½, at γ = 599/600; a cone"
    " program bounds every minimiser on each sample",
    twin="the same with independent signs",
    expected="refuted",
)


def _svm_study(lab: Lab) -> Findings:
    task, gamma, size = GaussianMixture(Fraction(8), 8000), Fraction(4), 32
    sizes = thresholds.lemma_sizes(task, gamma, 25, lab.trials, 2 * size + 1)
    not_under = chance_at_most(f"λmin ≥ mγ² at m = {2 * size}", sizes > 2 * size, 1 / 2)
    findings, measured = [], {}
    for learner in (SVM, CONSTRUCTION):
        errors = Experiment(task, learner, gamma).outcomes(
            size, lab.sized(150, 300, 1000), lab.trials
        )[:, 0]
        needs_more = mean_at_least(f"{learner.name} error at n = {size} for {task}", errors, 0.1)
        findings.append([either([needs_more, not_under])])
        measured[f"{learner.name} error at n = {size}"] = intervals.mean(errors)
    all_sizes = thresholds.lemma_sizes(task, gamma, 9, lab.trials.named("whole"), 400)
    return Findings(
        findings[0], findings[1], {**measured, "mγ": thresholds.eigenvalue_threshold(all_sizes)}
    )


svm_is_worst_minimiser = StatisticalClaim(
    "svm-is-worst-minimiser",
    says="On the Gaussian mixture with v = 8, γ = 4 and d = 8000, the max-margin SVM needs at least"
    " mγ examples for error 1/10.",
    latex=r"m_{\mathrm{SVM}}(1/10) \geq m_\gamma",
    origin=derived("a tempting variant"),
    rests_on=["threshold-lower-bound"],
    study=_svm_study,
    tested="either the SVM's expected error at 32 examples is 1/10 or more, or mγ is at most 32",
    twin="the same for the paper's constructed minimiser",
    expected="refuted",
)
