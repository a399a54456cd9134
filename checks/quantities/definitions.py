"""Shattering by its definition, through cvxpy and checked certificates."""

from fractions import Fraction

from margincheck.checks.model.quantity import quantity
from margincheck.checks.quantities.auxiliary import inverse_gram
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.shattering import convex, offsets, relaxation, symbolic


def _fits_every_labelling(points: Matrix, gamma: Fraction) -> bool:
    fits = (symbolic.least_norm_fit(points, y) for y in symbolic.labellings(len(points)))
    return all(w is not None and gamma**2 * rational.dot(w, w) <= 1 for w in fits)


shattered = quantity(
    "shattered",
    meaning="each labelling has a separator at margin γ, by a cone program and its certificate",
    exact=lambda points, gamma: convex.decide(points, gamma**2).shattered,
)
shattered_with_offsets = quantity(
    "shattered_with_offsets",
    meaning="some offsets work for all labellings, by one joint program and its certificate",
    exact=lambda points, gamma: offsets.decide(points, gamma**2).shattered,
)
margin_by_definition = quantity(
    "margin_by_definition",
    meaning="the least, over labellings, of the best margin that the cone program reaches",
    exact=lambda points: algebraic.sqrt(convex.margin_squared(points)),
)
fits_exactly = quantity(
    "fits_exactly",
    latex=r"\forall y\;\exists\,\|w\|\le 1: Xw=\gamma y",
    meaning="each y has a w in the ball with Xw = γy, by elimination on X",
    exact=_fits_every_labelling,
)
rank = quantity(
    "rank",
    latex=r"\mathrm{rank}\,X",
    meaning="the rank of X",
    exact=lambda points: rational.rank(points),
)
sdp_value = quantity(
    "sdp_value",
    latex="S",
    meaning="max tr(G⁻¹Y) over Y ⪰ 0 with diag Y = 1, between primal and dual certificates",
    exact=lambda points: relaxation.relaxation_value(inverse_gram(points)),
    bracketed=True,
)
