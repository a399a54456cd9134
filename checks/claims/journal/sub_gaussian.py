"""The cases of the claims in sub_gaussian.toml."""

from margincheck.checks.claims.written import claims_beside

WRITTEN = claims_beside(__file__)
