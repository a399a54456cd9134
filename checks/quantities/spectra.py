"""The words of `--over spectra` as SymPy symbols, for claims that are written in Python."""

from margincheck.checks.preludes import spectra
from margincheck.checks.python.quantity import as_sympy
from margincheck.checks.python.written import symbols

domain = spectra.PRELUDE.domain
gamma, alpha, k = symbols("gamma alpha k")
d, trace, tail, eigenvalue, k_gamma = map(as_sympy, spectra.PRELUDE.words)

__all__ = ["alpha", "d", "domain", "eigenvalue", "gamma", "k", "k_gamma", "tail", "trace"]
