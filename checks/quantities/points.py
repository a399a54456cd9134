"""The words of `--over points` as SymPy symbols, for claims that are written in Python."""

from margincheck.checks.preludes import points
from margincheck.checks.python.quantity import as_sympy
from margincheck.checks.python.written import symbols

domain = points.PRELUDE.domain
gamma, k = symbols("gamma k")
m, d, margin, radius2, tail_radius2, lambda_min, lambda_max, trace, trace_inverse = map(
    as_sympy, points.BASIC_WORDS
)
hardest_form, set_k, shattered, margin_by_definition = map(
    as_sympy, (points.hardest_form, points.set_k, points.shattered, points.margin_by_definition)
)

__all__ = ["d", "domain", "gamma", "k", "lambda_max", "lambda_min", "m", "margin", "radius2"]
__all__ += ["tail_radius2", "trace", "trace_inverse"]
