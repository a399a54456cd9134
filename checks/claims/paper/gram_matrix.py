"""The cases of the claims in gram_matrix.toml."""

from margincheck.checks.claims.written import claims_beside
from margincheck.checks.strategies import point_cases
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS

_OF_INDEPENDENT = ["rayleigh-quotient", "harmonic-below-arithmetic"]

WRITTEN = claims_beside(
    __file__, dict.fromkeys(_OF_INDEPENDENT, point_cases(kinds=INDEPENDENT_KINDS))
)
