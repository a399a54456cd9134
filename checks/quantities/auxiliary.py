"""Quantities outside the language of `try` that the prover has facts about."""

from fractions import Fraction

import numpy as np

from margincheck.checks.model.quantity import Undefined, quantity
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.dimension import numeric, symbolic
from margincheck.theory.shattering import numeric as float_shattering
from margincheck.theory.shattering import symbolic as shattering


def inverse_gram(points: Matrix) -> Matrix:
    form = shattering.inverse(shattering.gram(points))
    if form is None:
        raise Undefined("G⁻¹ of dependent points")
    return form


def _set_k(points: Matrix, gamma: Fraction) -> Bracket:
    from margincheck.theory.dimension import convex  # cvxpy is slow to import

    return convex.set_k_gamma(points, gamma**2)


def _best_cut(spectrum: Vector, gamma: Fraction) -> int:
    return min(range(len(spectrum) + 1), key=lambda j: j + symbolic.tail(spectrum, j) / gamma**2)


hardest_form = quantity(
    "hardest_form",
    latex=r"\max_y y^\top G^{-1} y",
    meaning="max yᵀG⁻¹y over all labellings",
    exact=lambda points: shattering.hardest_labelling(inverse_gram(points))[0],
    numeric=lambda points: np.where((x := float_shattering.margin(points)) > 0, x, np.nan) ** -2,
    batched=True,
)
set_k = quantity(
    "set_k",
    latex=r"k_\gamma(X)",
    meaning="kγ of the set, between a weighting's lower bound and a subspace's upper bound",
    exact=_set_k,
    integer=True,
    bracketed=True,
)
clipped_sum = quantity(
    "clipped_sum",
    latex=r"\sum_i \min(1, \lambda_i/\gamma^2)",
    meaning="Σ min(1, λi/γ²)",
    exact=lambda spectrum, gamma: sum(min(1, x / gamma**2) for x in spectrum),
    numeric=lambda spectrum, gamma: np.minimum(1, spectrum / gamma[..., None] ** 2).sum(axis=-1),
    batched=True,
)
best_split = quantity(
    "best_split",
    latex=r"\min_{j \ge 0}\,(j + \mathrm{tail}(j)/\gamma^2)",
    meaning="the least of j + tail(j)/γ² over j ≥ 0",
    exact=lambda spectrum, gamma: min(
        j + symbolic.tail(spectrum, j) / gamma**2 for j in range(len(spectrum) + 1)
    ),
    numeric=lambda spectrum, gamma: (
        np.arange(spectrum.shape[-1] + 1) + numeric.tails(spectrum) / gamma[..., None] ** 2
    ).min(axis=-1),
    batched=True,
)
large_eigenvalues = quantity(
    "large_eigenvalues",
    latex=r"\#\{i : \lambda_i > \gamma^2\}",
    meaning="the number of eigenvalues above γ²",
    exact=lambda spectrum, gamma: sum(value > gamma**2 for value in spectrum),
    numeric=lambda spectrum, gamma: (spectrum > gamma[..., None] ** 2).sum(axis=-1),
    integer=True,
    batched=True,
)
best_cut = quantity(
    "best_cut",
    meaning="the first j at which j + tail(j)/γ² is least",
    exact=_best_cut,
    integer=True,
)
# Each has a finite, non-negative value on every case.
FINITE = [set_k, clipped_sum, best_split, large_eigenvalues, best_cut]
