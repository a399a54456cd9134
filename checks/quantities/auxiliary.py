"""Quantities outside the language of `try` that the prover has facts about."""

from fractions import Fraction

import numpy as np

from margincheck.checks.model.quantity import Undefined, quantity
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix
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
# Each has a finite, non-negative value on every case.
FINITE = [set_k]
