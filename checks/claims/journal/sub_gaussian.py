"""The cases of the claims in sub_gaussian.toml."""

from hypothesis import strategies as st

from margincheck.checks.claims.written import claims_beside

# An identity ties on every case, so it is drawn as usual, and the optimiser is spared.
WRITTEN = claims_beside(__file__, {"journal-lemma-20-integrands": st.just({})})
