"""Tempting variants that are false. None is the paper's; each must be refuted by search."""

from fractions import Fraction
from functools import partial

import numpy as np
import sympy
from sympy import Eq, Rational, ceiling

from margincheck.checks.language.parser import conjecture
from margincheck.checks.model.claim import Claim, derived
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import Undefined, quantity
from margincheck.checks.quantities import points, spectra
from margincheck.checks.quantities.auxiliary import set_k
from margincheck.checks.quantities.definitions import inverse_gram
from margincheck.checks.quantities.moments import uniform_k
from margincheck.checks.quantities.points import lambda_min, m, margin, tail_radius2, trace_inverse
from margincheck.checks.quantities.spectra import alpha, gamma, k, k_gamma, tail, trace
from margincheck.checks.variables import Integer, Real
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.dimension import symbolic as dimension
from margincheck.theory.shattering import numeric, symbolic

false_claim = partial(Claim, origin=derived("a tempting variant"), expected="refuted")
false_lemma = partial(conjecture, origin=derived("a tempting variant"), expected="refuted")

k_norm_without_ceiling = false_claim(
    "k-norm-without-ceiling",
    says="The norm bound on kγ holds without rounding up.",
    rests_on=["k-below-dimension-and-norm"],
    over=spectra.domain,
    given=[trace >= gamma**2],
    then=k_gamma(gamma) <= trace / gamma**2,
)

k_margin_change_without_ceiling = false_claim(
    "k-margin-change-without-ceiling",
    says="The sharp bound on a change of margin holds without rounding up.",
    rests_on=["k-margin-change-sharp"],
    over=spectra.domain,
    then=k_gamma(alpha * gamma) <= k_gamma(gamma) / alpha**2,
)

k_margin_change_linear = false_claim(
    "k-margin-change-linear",
    says="kγ grows only like 1/α as the margin shrinks.",
    rests_on=["k-margin-change"],
    over=spectra.domain,
    then=k_gamma(alpha * gamma) <= 2 * k_gamma(gamma) / alpha + 1,
)

k_strict_tail = false_claim(
    "k-strict-tail",
    says="At kγ the tail is strictly below the line.",
    rests_on=["k-from-spectrum"],
    over=spectra.domain,
    then=tail(k_gamma(gamma)) < gamma**2 * k_gamma(gamma),
)

k_counts_large_eigenvalues = false_lemma(
    "k-counts-large-eigenvalues",
    says="kγ just counts the eigenvalues above γ².",
    rests_on=["k-as-sum"],
    over="spectra",
    then="k_gamma(gamma) <= 1 + sum(1 for i in 1..d if eigenvalue(i) > gamma^2)",
)


k_shift_invariant = false_lemma(
    "k-shift-invariant",
    says="Adding a constant vector to x leaves kγ unchanged.",
    rests_on=["k-invariance"],
    over="points",
    let=["shift: vector(d)", "moment(v) = sum(outer(X[i] + v, X[i] + v) for i in 1..m)/m"],
    then="k_gamma(moment(shift), gamma) == k_gamma(X.T @ X/m, gamma)",
)

k_set_equals_distribution = false_claim(
    "k-set-equals-distribution",
    says="A finite set has the kγ of the uniform distribution on it.",
    rests_on=["k-distribution-below-set"],
    over=points.domain,
    then=Eq(set_k, uniform_k),
)

mixture_k = quantity(
    "mixture_k",
    latex="k_{v/2}",
    meaning="kγ at γ = v/2 of the mixture, whose spectrum is 1 + v², 1, …, 1",
    exact=lambda d, v: dimension.k_gamma((1 + v**2, *[Fraction(1)] * (d - 1)), v**2 / 4),
)
k_mixture_fourth_power = false_claim(
    "k-mixture-fourth-power",
    says="At γ = v/2 the Gaussian mixture has kγ = ⌈d/(1 + v⁴)⌉.",
    rests_on=["k-isotropic"],
    over=Domain("Gaussian mixtures", d=Integer(1, 99), v=Real()),
    then=Eq(mixture_k, ceiling(sympy.Symbol("d") / (1 + sympy.Symbol("v") ** 4))),
)

eigenvalue_lemma_converse = false_claim(
    "eigenvalue-lemma-converse",
    says="Shattered implies λmin ≥ mγ².",
    rests_on=["eigenvalue-lemma"],
    over=points.domain,
    given=[margin >= gamma],
    then=lambda_min >= m * gamma**2,
)

eigenvalue_lemma_weaker = false_claim(
    "eigenvalue-lemma-weaker",
    says="From five points on, the eigenvalue lemma has a thousandth to spare.",
    rests_on=["eigenvalue-lemma"],
    over=points.domain,
    given=[lambda_min >= Rational(999, 1000) * m * gamma**2, m >= 5],
    then=margin >= gamma,
)

trace_condition_converse = false_claim(
    "trace-condition-converse",
    says="tr G⁻¹ ≤ 1/γ² implies shattered.",
    rests_on=["trace-condition"],
    over=points.domain,
    given=[trace_inverse <= 1 / gamma**2],
    then=margin >= gamma,
)


def _eigenvector_form(points: Matrix) -> Fraction:
    signs = symbolic.weakest_direction_signs(points)
    if signs is None or 0 in signs:
        raise Undefined("λmin is not simple, or its eigenvector has a zero entry")
    return symbolic.quadratic_form(inverse_gram(points), signs)


def _float_eigenvector_form(points: Floats) -> Floats:
    forms = numeric.inverse_gram(points)
    values, vectors = np.linalg.eigh(np.nan_to_num(forms))
    weakest = vectors[..., -1]
    simple = (values > 0.999 * values[..., -1:]).sum(axis=-1) == 1
    signs = np.where(simple[..., None] & (np.abs(weakest) > 1e-6), np.sign(weakest), np.nan)
    return np.einsum("...i,...ij,...j", signs, forms, signs)


eigenvector_form = quantity(
    "eigenvector_form",
    latex=r"s^\top G^{-1} s",
    meaning="sᵀG⁻¹s for the signs s of λmin's eigenvector, if λmin is simple and no sign is 0",
    exact=_eigenvector_form,
    numeric=_float_eigenvector_form,
    batched=True,
)
eigenvector_signs_are_hardest = false_claim(
    "eigenvector-signs-are-hardest",
    says="The signs of λmin's eigenvector are the hardest labelling.",
    rests_on=["gram-criterion"],
    over=points.domain,
    then=eigenvector_form * margin**2 >= 1,
)

per_labelling_gram_criterion = false_lemma(
    "per-labelling-gram-criterion",
    says="The Gram criterion holds for each labelling by itself.",
    rests_on=["gram-criterion"],
    over="points",
    let=["labels: signs(m)"],
    given=["rank(X) == m", "svm_margin(X, labels) >= gamma"],
    then="labels @ inv(G) @ labels <= 1/gamma^2",
)

fat_plain_sum = false_claim(
    "fat-plain-sum",
    says="Shattered points of a (B²,k)-limited set number at most B²/γ² + k.",
    rests_on=["fat-limited-bound"],
    over=points.domain,
    given=[margin >= gamma],
    then=m <= tail_radius2(k) / gamma**2 + k,
)

fat_plain_sum_plus_one = false_claim(
    "fat-plain-sum-plus-one",
    says="Shattered points of a (B²,k)-limited set number at most B²/γ² + k + 1.",
    rests_on=["fat-limited-bound"],
    over=points.domain,
    given=[margin >= gamma],
    then=m <= tail_radius2(k) / gamma**2 + k + 1,
)
