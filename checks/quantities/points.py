"""Point sets with a margin γ and a number k of coordinates: `margincheck try --over points`."""

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import quantity
from margincheck.checks.model.written import symbols
from margincheck.checks.quantities.indexing import index, look_up
from margincheck.checks.variables import Integer, PointSet, Real
from margincheck.theory.arithmetic import rational
from margincheck.theory.shattering import numeric, symbolic

domain = Domain(
    "points", strategies.point_cases(), points=PointSet(), gamma=Real(), k=Integer(1, "d")
)
domain.over, domain.admits_all = domain.name, True

gamma, k = symbols("gamma k")
m = quantity(
    "m",
    latex="m",
    meaning="the number of points",
    exact=lambda points: len(points),
    numeric=lambda points: points.shape[-2],
    integer=True,
    batched=True,
)
d = quantity(
    "d",
    latex="d",
    meaning="the number of coordinates",
    exact=lambda points: len(points[0]),
    numeric=lambda points: points.shape[-1],
    integer=True,
    batched=True,
)
margin = quantity(
    "margin",
    meaning="the largest γ at which the points are shattered, by the Gram criterion",
    exact=symbolic.margin,
    numeric=numeric.margin,
    batched=True,
)
radius2 = quantity(
    "radius2",
    latex="B^2",
    meaning="the largest ‖x‖²",
    exact=lambda points: symbolic.tail_radius2(points, 0),
    numeric=lambda points: numeric.tail_radii2(points)[..., 0],
    batched=True,
)
tail_radius2 = quantity(
    "tail_radius2",
    latex="B_{%s}^2",
    meaning="the largest ‖x‖² outside the first j coordinates",
    exact=lambda points, j: symbolic.tail_radius2(points, index(j)),
    numeric=lambda points, j: look_up(numeric.tail_radii2(points), j),
    arguments=1,
    batched=True,
)
lambda_min = quantity(
    "lambda_min",
    latex=r"\lambda_{\min}",
    meaning="the smallest of the m eigenvalues of G = XXᵀ",
    exact=symbolic.lambda_min,
    numeric=numeric.lambda_min,
    batched=True,
)
lambda_max = quantity(
    "lambda_max",
    latex=r"\lambda_{\max}",
    meaning="the largest eigenvalue of G",
    exact=symbolic.lambda_max,
    numeric=numeric.lambda_max,
    batched=True,
)
trace = quantity(
    "trace",
    latex=r"\mathrm{tr}\,G",
    meaning="the trace of G",
    exact=lambda points: rational.trace(symbolic.gram(points)),
    numeric=lambda points: np.square(points).sum(axis=(-2, -1)),
    batched=True,
)
trace_inverse = quantity(
    "trace_inverse",
    latex=r"\mathrm{tr}\,G^{-1}",
    meaning="the trace of G⁻¹, infinite for dependent points",
    exact=symbolic.trace_inverse,
    numeric=numeric.trace_inverse,
    batched=True,
)

__all__ = [
    "d",
    "domain",
    "gamma",
    "k",
    "lambda_max",
    "lambda_min",
    "m",
    "margin",
    "radius2",
    "tail_radius2",
    "trace",
    "trace_inverse",
]
