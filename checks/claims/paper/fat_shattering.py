"""The cases of the claims in fat_shattering.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks import strategies
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.model.domain import Case
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic import rational
from margincheck.theory.shattering.symbolic import tail_radius2

_shattered = strategies.point_cases(
    thresholds=["margin"], nudges=strategies.AT_MOST, kinds=(*INDEPENDENT_KINDS, "limited")
)
_OF_POINTS = ["norm-bound", "limited-bound", "adapted-bound", "linear-bound"]
_OF_POINTS += ["limited-bound-sharp", "adapted-bound-sharp"]


@st.composite
def _with_a_place(draw: st.DrawFn) -> Case:
    case = draw(_shattered)
    return {**case, "j": draw(st.integers(0, len(case["points"])))}


@st.composite
def _limited(draw: st.DrawFn) -> dict[str, object]:
    """Points, the projection that drops j coordinates, and the least b, all turned alike."""
    case = draw(_with_a_place())
    points, j = case["points"], case["j"]
    turn = draw(strategies.rotations(d := len(points[0])))
    kept = rational.multiply(rational.diagonal([int(i >= j) for i in range(d)]), turn)
    return {
        "X": rational.multiply(points, turn),
        "P": rational.multiply(rational.transpose(kept), kept),
        "b": tail_radius2(points, j),
        "k": Fraction(j),
    }


WRITTEN = claims_beside(
    __file__,
    {
        "few-long-directions": _limited(),
        "small-eigenvalues-of-limited-set": _with_a_place(),
        "small-eigenvalues-at-set-k": _shattered,
        **{f"fat-{name}": _shattered for name in _OF_POINTS},
    },
)
