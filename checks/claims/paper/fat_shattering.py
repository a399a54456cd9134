"""The cases of the claims in fat_shattering.toml."""

from margincheck.checks import strategies
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.preludes import points
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS

_shattered_sets = points.PRELUDE.domain.drawn_from(
    strategies.point_cases(
        thresholds=["margin"], nudges=strategies.AT_MOST, kinds=(*INDEPENDENT_KINDS, "limited")
    )
)
_OF_POINTS = ["norm-bound", "limited-bound", "adapted-bound", "linear-bound"]
_OF_POINTS += ["limited-bound-sharp", "adapted-bound-sharp"]

WRITTEN = claims_beside(__file__, {f"fat-{name}": _shattered_sets for name in _OF_POINTS})
