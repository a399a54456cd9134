"""`--over points`: m points in d dimensions, a margin γ, and a number k of coordinates."""

from fractions import Fraction
from importlib import import_module
from types import ModuleType

import numpy as np

from margincheck.checks.formula.definition import Definition
from margincheck.checks.kinds import Integer, PointSet, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.operations.exact_numbers import Undefined, whole_number
from margincheck.checks.preludes.prelude import Prelude, look_up
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.shattering import numeric, symbolic

ABBREVIATIONS = ["X = points", "G = X @ X.T"]
SPELLINGS = {
    "margin = shattering_margin(X)": "",
    "radius2 = max(norm(X[i])^2 for i in 1..m)": "",
    "radius2 = max(diag(G))": "gram-diagonal",
    "tail_radius2(j) = max(sum(X[i, c]^2 for c in j + 1..d) for i in 1..m)": "",
    "lambda_min = eig(G, m)": "",
    "lambda_max = eig(G, 1)": "",
    "lambda_max = eig(X.T @ X, 1)": "largest-singular-value",
    "lambda_max = opnorm(G)": "largest-singular-value",
    "sqrt(lambda_max) = opnorm(X)": "largest-singular-value",
    "sqrt(lambda_max) = sv(X, 1)": "largest-singular-value",
    "trace = trace(G)": "",
    "trace = trace(X.T @ X)": "gram-diagonal",
    "trace = sum(norm(X[i])^2 for i in 1..m)": "gram-diagonal",
    "sqrt(trace) = norm(X)": "gram-diagonal",
    "trace_inverse = trace(inv(G)) if rank(X) == m else oo": "",
    "trace_inverse if trace_inverse < oo else 1/0 = trace(inv(G))": "gram-determinant",
    "trace_inverse if trace_inverse < oo else 1/0 = trace(G^-1)": "gram-determinant",
}


def _theory(name: str) -> ModuleType:
    """Imports a module of theory/ only when it is needed, since cvxpy takes seconds to load."""
    return import_module(f"margincheck.theory.{name}")


def inverse_gram(points: Matrix) -> Matrix:
    if (form := symbolic.inverse(symbolic.gram(points))) is None:
        raise Undefined("G⁻¹ of dependent points")
    return form


def _fits_every_labelling(points: Matrix, gamma: Fraction) -> bool:
    fits = (symbolic.least_norm_fit(points, y) for y in symbolic.labellings(len(points)))
    return all(w is not None and gamma**2 * rational.dot(w, w) <= 1 for w in fits)


m = Definition(
    name="m",
    latex="m",
    meaning="the number of points",
    exact=lambda points: len(points),
    numeric=lambda points: points.shape[-2],
    integer=True,
)
d = Definition(
    name="d",
    latex="d",
    meaning="the number of coordinates",
    exact=lambda points: len(points[0]),
    numeric=lambda points: points.shape[-1],
    integer=True,
)
margin = Definition(
    name="margin",
    meaning="the largest γ at which the points are shattered",
    exact=symbolic.margin,
    numeric=numeric.margin,
)
radius2 = Definition(
    name="radius2",
    latex="B^2",
    meaning="the largest ‖x‖²",
    exact=lambda points: symbolic.tail_radius2(points, 0),
    numeric=lambda points: numeric.tail_radii2(points)[..., 0],
)
tail_radius2 = Definition(
    name="tail_radius2",
    latex="B_{%s}^2",
    meaning="the largest ‖x‖² outside the first j coordinates",
    exact=lambda points, j: symbolic.tail_radius2(points, whole_number(j)),
    numeric=lambda points, j: look_up(numeric.tail_radii2(points), j),
    arguments=1,
)
lambda_min = Definition(
    name="lambda_min",
    latex=r"\lambda_{\min}",
    meaning="the smallest of the m eigenvalues of G = XXᵀ",
    exact=symbolic.lambda_min,
    numeric=numeric.lambda_min,
)
lambda_max = Definition(
    name="lambda_max",
    latex=r"\lambda_{\max}",
    meaning="the largest eigenvalue of G",
    exact=symbolic.lambda_max,
    numeric=numeric.lambda_max,
)
trace = Definition(
    name="trace",
    latex=r"\mathrm{tr}\,G",
    meaning="the trace of G",
    exact=lambda points: rational.trace(symbolic.gram(points)),
    numeric=lambda points: np.square(points).sum(axis=(-2, -1)),
)
trace_inverse = Definition(
    name="trace_inverse",
    latex=r"\mathrm{tr}\,G^{-1}",
    meaning="the trace of G⁻¹, infinite for dependent points",
    exact=symbolic.trace_inverse,
    numeric=numeric.trace_inverse,
)
BASIC_WORDS = [m, d, margin, radius2, tail_radius2, lambda_min, lambda_max, trace, trace_inverse]

# The rest follow the paper's definitions, over all labellings or through a convex program.
hardest_form = Definition(
    name="hardest_form",
    latex=r"\max_y y^\top G^{-1} y",
    meaning="max yᵀG⁻¹y over all labellings",
    exact=lambda points: symbolic.hardest_labelling(inverse_gram(points))[0],
    numeric=lambda points: np.where((x := numeric.margin(points)) > 0, x, np.nan) ** -2,
)
set_k = Definition(
    name="set_k",
    latex=r"k_\gamma(X)",
    meaning="kγ of the set, between a weighting's lower bound and a subspace's upper bound",
    exact=lambda points, gamma: _theory("dimension.convex").set_k_gamma(points, gamma**2),
    integer=True,
    bracketed=True,
)
shattered = Definition(
    name="shattered",
    latex=r"X \text{ is } \gamma\text{-shattered}",
    meaning="each labelling has a separator at margin γ, by a cone program and its certificate",
    exact=lambda points, gamma: _theory("shattering.convex").decide(points, gamma**2).shattered,
    is_condition=True,
)
shattered_with_offsets = Definition(
    name="shattered_with_offsets",
    latex=r"X \text{ is } \gamma\text{-shattered with offsets}",
    meaning="some offsets work for all labellings, by one joint program and its certificate",
    exact=lambda points, gamma: _theory("shattering.offsets").decide(points, gamma**2).shattered,
    is_condition=True,
)
fits_exactly = Definition(
    name="fits_exactly",
    latex=r"\forall y\;\exists\,\|w\|\le 1: Xw=\gamma y",
    meaning="each y has a w in the ball with Xw = γy, by elimination on X",
    exact=_fits_every_labelling,
    is_condition=True,
)
margin_by_definition = Definition(
    name="margin_by_definition",
    latex=r"\min_y \max_{\|w\| \le 1} \min_i y_i \langle w, x_i \rangle",
    meaning="the least, over labellings, of the best margin that the cone program reaches",
    exact=lambda points: algebraic.sqrt(_theory("shattering.convex").margin_squared(points)),
)
sdp_value = Definition(
    name="sdp_value",
    latex="S",
    meaning="max tr(G⁻¹Y) over Y ⪰ 0 with diag Y = 1, between primal and dual certificates",
    exact=lambda points: _theory("shattering.relaxation").relaxation_value(inverse_gram(points)),
    bracketed=True,
)

PRELUDE = Prelude(
    Domain.built_in("points", "point_cases", points=PointSet(), gamma=Real(), k=Integer(1, "d")),
    [
        *BASIC_WORDS,
        *(hardest_form, set_k, shattered, shattered_with_offsets, fits_exactly),
        *(margin_by_definition, sdp_value),
    ],
    ABBREVIATIONS,
    SPELLINGS,
)
