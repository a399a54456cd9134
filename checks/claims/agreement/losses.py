"""The exact and the float losses, against each other."""

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st
from sympy import And

from margincheck.checks.claims.comparing import FEW_ROUNDINGS, computed, cross_check, within
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import quantity
from margincheck.checks.strategies.generic import cases_of
from margincheck.checks.strategies.numbers import vectors
from margincheck.checks.variables import Array, PointSet, Real, Signs, Variable, Weights
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.learning import numeric as float_losses
from margincheck.theory.learning import symbolic as exact_losses

_labelled: dict[str, Variable] = {
    "points": PointSet(),
    "weights": Weights(),
    "labels": Signs(),
    "predictor": Array(("d",)),
    "gamma": Real(),
}


@st.composite
def _loss_cases(draw: st.DrawFn) -> dict[str, Any]:
    """Small integers, which floats hold exactly, so that points land on the margin."""
    d = draw(st.integers(1, 3))
    sample = tuple(draw(st.lists(vectors(d, 2), min_size=3, max_size=8)))
    margin = Fraction(draw(st.integers(1, 4)))
    return {"points": sample, "predictor": draw(vectors(d, 2)), "gamma": margin}


def _float_loss(name: str, read: Any) -> Any:
    return computed(
        name,
        lambda points, labels, predictor, gamma, weights: read(
            points, labels, predictor, gamma, weights
        ),
    )


def are_small_integers(points: Matrix, predictor: Vector, gamma: Fraction) -> bool:
    numbers = (*predictor, gamma, *(x for row in points for x in row))
    return all(x.denominator == 1 and abs(x) < 1000 for x in numbers)


_loss = quantity(
    "margin_loss",
    exact=lambda points, labels, predictor, gamma, weights: exact_losses.margin_loss(
        points, labels, predictor, gamma, weights
    ),
)
_exact_error = quantity(
    "error",
    exact=lambda points, labels, predictor, weights: exact_losses.error(
        points, labels, predictor, weights
    ),
)
_float_error = _float_loss(
    "float_error", lambda x, y, w, _, weights: float_losses.margin_loss(x, y, w, 0, weights)
)
_loss_lower = _float_loss("loss_lower", lambda *case: float_losses.margin_loss_bounds(*case)[0])
_loss_upper = _float_loss("loss_upper", lambda *case: float_losses.margin_loss_bounds(*case)[1])
losses_agree = cross_check(
    "losses-agree",
    says="The exact and float losses agree, and both count a point on the margin as a loss.",
    over=Domain("labelled samples", cases_of(_labelled, _loss_cases()), **_labelled),
    given=[are_small_integers],
    then=And(
        within(_float_loss("float_loss", float_losses.margin_loss), _loss, FEW_ROUNDINGS),
        within(_float_error, _exact_error, FEW_ROUNDINGS),
        _loss_lower <= _loss + FEW_ROUNDINGS,
        within(_loss_upper, _loss, FEW_ROUNDINGS),
    ),
)
