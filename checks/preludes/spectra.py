"""`--over spectra`: d eigenvalues, a margin γ, a factor α between 0 and 1, and an index k."""

from fractions import Fraction

import numpy as np

from margincheck.checks.formula.definition import Definition
from margincheck.checks.kinds import Integer, Real, Spectrum
from margincheck.checks.model.domain import Domain
from margincheck.checks.operations.exact_numbers import Undefined, Value, whole_number
from margincheck.checks.preludes.prelude import Prelude, look_up
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.dimension import numeric, symbolic

SPELLINGS = {
    "trace = sum(spectrum)": "",
    "tail(j) = sum(spectrum[i] for i in j + 1..d)": "",
    "eigenvalue(j) = sum(spectrum[i] for i in j..min(j, d))": "",
    "eigenvalue(j) if j <= d else 1/0 = spectrum[j]": "",
    "k_gamma(g) = min(i for i in 1..d if g > 0 and tail(i) <= g^2*i)": "",
}
# The same words, for a positive semidefinite matrix S whose eigenvalues are the spectrum.
OF_A_MATRIX = {
    "trace = trace(S)": "spectral-theorem",
    "tail(j) = tail(S, j)": "",
    "eigenvalue(1) = opnorm(S)": "spectral-theorem",
    "eigenvalue(j) if j <= d else 1/0 = eig(S, j)": "",
    "eigenvalue(j) if j <= d else 1/0 = sv(S, j)": "spectral-theorem",
    "k_gamma(g) = k_gamma(S, g)": "",
}


def _k_gamma(spectrum: Vector, g: Exact | float) -> int:
    if isinstance(g, float) or g <= 0:
        raise Undefined("k_gamma of a margin that is not a positive number")
    return symbolic.k_gamma(spectrum, g**2)


def _eigenvalue(spectrum: Vector, j: Value) -> Fraction:
    position = whole_number(j, least=1)
    return spectrum[position - 1] if position <= len(spectrum) else Fraction(0)


def _float_eigenvalue(spectrum: Floats, j: Floats) -> Floats:
    return look_up(np.concatenate([spectrum, 0 * spectrum[..., :1]], axis=-1), j - 1)


d = Definition(
    name="d",
    latex="d",
    meaning="the number of eigenvalues",
    exact=lambda spectrum: len(spectrum),
    numeric=lambda spectrum: spectrum.shape[-1],
    integer=True,
)
trace = Definition(
    name="trace",
    latex=r"\mathrm{tr}\,\Sigma",
    meaning="the sum of the eigenvalues",
    exact=lambda spectrum: symbolic.tail(spectrum, 0),
    numeric=lambda spectrum: spectrum.sum(axis=-1),
)
tail = Definition(
    name="tail",
    meaning="the sum of the eigenvalues past the first j",
    exact=lambda spectrum, j: symbolic.tail(spectrum, whole_number(j)),
    numeric=lambda spectrum, j: look_up(numeric.tails(spectrum), j),
    arguments=1,
)
eigenvalue = Definition(
    name="eigenvalue",
    latex=r"\lambda_{%s}",
    meaning="the j-th largest eigenvalue, from 1, and 0 past d",
    exact=_eigenvalue,
    numeric=_float_eigenvalue,
    arguments=1,
    is_eigenvalue=True,
)
k_gamma = Definition(
    name="k_gamma",
    latex="k_{%s}",
    meaning="the adapted dimension at margin g",
    exact=_k_gamma,
    numeric=lambda spectrum, g: np.where(g > 0, numeric.k_gamma(spectrum, g), np.nan),
    arguments=1,
    integer=True,
)

PRELUDE = Prelude(
    Domain.built_in(
        "spectra",
        "spectrum_cases",
        spectrum=Spectrum(),
        gamma=Real(),
        alpha=Real(0, 1),
        k=Integer(1, "d"),
    ),
    [d, trace, tail, eigenvalue, k_gamma],
    [],
    SPELLINGS,
)
