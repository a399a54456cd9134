"""Claims of one's own. Run them with `margincheck verify examples/claims.py`, or with pytest."""

from margincheck.checks import Claim, conjecture, points, quantity

# In the language of `margincheck try`.
margin_below_radius = conjecture(
    "margin-below-radius",
    says="m points of length at most B have a margin of at most B/√m.",
    over="points",
    then="m * margin^2 <= radius2",
)

# With a quantity of one's own. `exact` decides; `numeric` lets the optimiser search.
shortest2 = quantity(
    "shortest2",
    meaning="the least ‖x‖²",
    exact=lambda points: min(sum(x * x for x in row) for row in points),
    numeric=lambda points: (points**2).sum(axis=1).min(),
)
margin_below_shortest = Claim(
    "margin-below-shortest",
    says="The same with the shortest point in place of the longest, which is false.",
    over=points.domain,
    then=points.m * points.margin**2 <= shortest2,
    expected="refuted",
)
