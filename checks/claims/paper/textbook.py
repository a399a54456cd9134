"""The prover's facts that the catalogue does not have already."""

from margincheck.checks.claims.paper import facts

CLAIMS = facts.TEXTBOOK
