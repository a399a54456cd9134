"""The cases of the claims in limitations.toml."""

from margincheck.checks.claims.written import claims_beside

WRITTEN = claims_beside(__file__)
