"""The cases of the claims in limitations.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.written import claims_beside


@st.composite
def _spectra_of_the_mixture(draw: st.DrawFn) -> dict[str, object]:
    gamma = Fraction(draw(st.integers(1, 12)), 4)
    others = [Fraction(1)] * draw(st.integers(1, 30))
    return {"spectrum": (1 + 4 * gamma**2, *others), "gamma": gamma}


WRITTEN = claims_beside(__file__, {"journal-example-2": _spectra_of_the_mixture()})
