"""The cases of the claims in shattering.toml."""

from margincheck.checks.claims.written import claims_beside

WRITTEN = claims_beside(__file__)
