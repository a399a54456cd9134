"""The cases of the claims in eigenvalue.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.journal.laws import law_of
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds.distribution import parts_of


@st.composite
def _unit_variances(draw: st.DrawFn) -> dict[str, object]:
    """Each coordinate is a sign, or is mostly 0 and rarely large. B is as small as it may be."""
    root = draw(st.integers(1, 3))
    usual = [[1] * root**2, [root] + [0] * (root**2 - 1)]
    columns = [
        draw(st.permutations(draw(st.sampled_from(usual)))) for _ in range(draw(st.integers(1, 4)))
    ]
    return {**law_of(zip(*columns, strict=True), [1] * root**2), "B": Fraction(root**2, 48)}


@st.composite
def _zero_or_just_past(draw: st.DrawFn) -> dict[str, object]:
    """The hardest variables are 0 as often as they may be, and otherwise barely pass θ = 1."""
    chances = draw(st.lists(st.integers(1, 9), min_size=1, max_size=6))
    law, past = parts_of("D"), 1 + Fraction(1, draw(st.integers(1, 100)))
    return {
        law.atoms: tuple((Fraction(0), past) for _ in chances),
        law.weights: tuple((Fraction(each, 10), Fraction(10 - each, 10)) for each in chances),
        "theta": Fraction(1),
    }


WRITTEN = claims_beside(
    __file__,
    {
        # An identity ties on every case, so it is drawn as usual, and the optimiser is spared.
        "journal-lemma-27-moment-matrix": st.just({}),
        "journal-lemma-29": _zero_or_just_past(),
        "journal-lemma-30-corrected": _unit_variances(),
    },
)
