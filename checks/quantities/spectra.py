"""Spectra with a margin γ, a factor α in (0,1) and an index k: `margincheck try --over spectra`."""

from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import Undefined, quantity
from margincheck.checks.model.written import symbols
from margincheck.checks.quantities.indexing import index, look_up
from margincheck.checks.variables import Integer, Real, Spectrum
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.dimension import numeric, symbolic

domain = Domain(
    "spectra",
    strategies.spectrum_cases(),
    spectrum=Spectrum(),
    gamma=Real(),
    alpha=Real(0, 1),
    k=Integer(1, "d"),
)
domain.over, domain.admits_all = domain.name, True


def _k_gamma(spectrum: Vector, g: Any) -> int:
    if isinstance(g, float) or g <= 0:
        raise Undefined("k_gamma of a margin that is not a positive number")
    return symbolic.k_gamma(spectrum, g**2)


def _eigenvalue(spectrum: Vector, j: Any) -> Fraction:
    position = index(j, least=1)
    return spectrum[position - 1] if position <= len(spectrum) else Fraction(0)


def _float_eigenvalue(spectrum: Floats, j: Any) -> Floats:
    return look_up(np.concatenate([spectrum, 0 * spectrum[..., :1]], axis=-1), j - 1)


gamma, alpha, k = symbols("gamma alpha k")
d = quantity(
    "d",
    latex="d",
    meaning="the number of eigenvalues",
    exact=lambda spectrum: len(spectrum),
    numeric=lambda spectrum: spectrum.shape[-1],
    integer=True,
    batched=True,
)
trace = quantity(
    "trace",
    latex=r"\mathrm{tr}\,\Sigma",
    meaning="the sum of the eigenvalues",
    exact=lambda spectrum: symbolic.tail(spectrum, 0),
    numeric=lambda spectrum: spectrum.sum(axis=-1),
    batched=True,
)
tail = quantity(
    "tail",
    meaning="the sum of the eigenvalues past the first j",
    exact=lambda spectrum, j: symbolic.tail(spectrum, index(j)),
    numeric=lambda spectrum, j: look_up(numeric.tails(spectrum), j),
    arguments=1,
    batched=True,
)
eigenvalue = quantity(
    "eigenvalue",
    latex=r"\lambda_{%s}",
    meaning="the j-th largest eigenvalue, from 1, and 0 past d",
    exact=_eigenvalue,
    numeric=_float_eigenvalue,
    arguments=1,
    batched=True,
)
k_gamma = quantity(
    "k_gamma",
    latex="k_{%s}",
    meaning="the adapted dimension at margin g",
    exact=_k_gamma,
    numeric=lambda spectrum, g: np.where(g > 0, numeric.k_gamma(spectrum, g), np.nan),
    arguments=1,
    integer=True,
    batched=True,
)

__all__ = ["alpha", "d", "domain", "eigenvalue", "gamma", "k", "k_gamma", "tail", "trace"]
