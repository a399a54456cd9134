"""Section 7.4. Theorems 22 and 23 are about large random matrices, and so are studies."""

from dataclasses import replace

from margincheck.checks.claims.paper import smallest_eigenvalue
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.model.origin import Origin, Source

theorem_22 = replace(
    smallest_eigenvalue.smallest_eigenvalue_limit,
    id="journal-theorem-22",
    origin=Origin(Source.JOURNAL, "Theorem 22", 2135),
    rests_on=[],
)

theorem_23 = replace(
    smallest_eigenvalue.finite_sample_eigenvalue,
    id="journal-theorem-23",
    title="λmin ≥ m up to β·tr Σ − C points",
    says="For each ρ and δ, some β and C give a sub-Gaussian product distribution with Σ ⪯ I"
    " a chance of at least δ that λmin ≥ m, for all m ≤ β tr Σ − C.",
    latex=r"m \leq \beta\,\mathrm{tr}\,\Sigma - C \Rightarrow P[\lambda_{\min} \geq m] \geq \delta",
    origin=Origin(Source.JOURNAL, "Theorem 23", 2136),
    rests_on=["journal-lemma-27", "journal-lemma-28", "journal-equation-16", "journal-equation-18"],
    tested="β = 1/8 at δ = 9/10, for ρ ≤ 1.2 and traces from 24",
)

WRITTEN = claims_beside(__file__)
