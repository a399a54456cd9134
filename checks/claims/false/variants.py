"""Tempting variants that are false. None is the paper's; each must be refuted by search."""

from fractions import Fraction
from functools import partial

import numpy as np

from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import derived
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.preludes.points import inverse_gram
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import points
from margincheck.checks.quantities.points import (
    margin,
)
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.shattering import numeric, symbolic

false_claim = partial(Claim, origin=derived("a tempting variant"), expected="refuted")

WRITTEN = claims_beside(
    __file__, {"k-mixture-fourth-power": Domain("Gaussian mixtures", d=Integer(1, 99), v=Real())}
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
