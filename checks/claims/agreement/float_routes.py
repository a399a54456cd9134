"""The routes that users' floats take, against the exact definitions."""

from functools import partial

from margincheck.checks.agreeing.claim import agrees
from margincheck.checks.model.origin import derived
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.dimension.estimation.analysis import adapted_dimension, k_gamma
from margincheck.theory.shattering import numeric

_agrees = partial(agrees, origin=derived("a cross-check of implementations"))

k_gamma_agrees = _agrees(
    "k-gamma-agrees",
    lambda spectrum, gamma: k_gamma(spectrum, gamma),
    "k_gamma(gamma)",
    says="kγ of thousands of floats, in any order and at any scale, is the exact one.",
    over="spectra",
    exact_ties=True,
)


def _k_of_rows(X: Floats, gamma: float) -> int | None:
    return adapted_dimension(X, gamma, with_range=False).results[0].k_gamma


rows_k_gamma_agrees = _agrees(
    "rows-k-gamma-agrees",
    _k_of_rows,
    "k_gamma(X.T @ X/m, gamma)",
    says="So is kγ of rows.",
    let=["X: matrix(m, d)", "gamma: positive"],
)

labelled_margin_agrees = _agrees(
    "labelled-margin-agrees",
    numeric.labelled_margin,
    "svm_margin(X, labels)",
    says="The float margin of one labelling is the exact one.",
    over="points",
    let=["labels: signs(m)"],
)
