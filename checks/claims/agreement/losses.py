"""The exact and the float losses, against the definition."""

from margincheck.checks.claims.comparing import FEW_ROUNDINGS, exactly, float_check
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.learning import numeric, symbolic

_LOST = "lost(g) = sum(weights[i] for i in 1..m if labels[i]*(points[i] @ predictor) <= g)"
_LOSS, _ERROR = "lost(gamma)/sum(weights)", "lost(0)/sum(weights)"


def float_error(points: Floats, labels: Floats, predictor: Floats, weights: Floats) -> float:
    return numeric.margin_loss(points, labels, predictor, 0, weights)


def loss_at_most(
    points: Floats, labels: Floats, predictor: Floats, gamma: float, weights: Floats
) -> float:
    return max(numeric.margin_loss_bounds(points, labels, predictor, gamma, weights))


losses_agree = float_check(
    "losses-agree",
    [
        (numeric.margin_loss, _LOSS),
        (loss_at_most, _LOSS),
        (exactly(symbolic.margin_loss, "exact_loss"), _LOSS),
        (float_error, _ERROR),
        (exactly(symbolic.error, "exact_error"), _ERROR),
    ],
    says="The exact and float losses agree, and both count a point on the margin as a loss.",
    let=[
        "points: matrix(m, d)",
        "predictor: vector(d)",
        "labels: signs(m)",
        "weights: nonnegative(m)",
        "gamma: positive",
        _LOST,
    ],
    given=[
        "sum(weights) > 0",
        # Where a product cancels to nothing, floats cannot know its sign.
        "min(abs(points @ predictor) - abs(points) @ abs(predictor)/10^9) >= 0",
    ],
    rtol=float(FEW_ROUNDINGS),
    exact_ties=True,
)
