"""The cases of the claims in eigenvalue.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.journal.laws import TIGHT_MOMENTS, law_of, tight_entries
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


@st.composite
def _sparse_entries(draw: st.DrawFn) -> dict[str, object]:
    """A coordinate of Yx is small most often if the entries are mostly at their mean."""
    d = draw(st.integers(2, 3))
    rare = [Fraction(1, draw(st.sampled_from([2, 3, 4, 8, 20]))) for _ in range(d)]
    values = draw(st.sampled_from([(-1, 0, 1), (0, 1, 1)]))
    law = parts_of("D")
    return {
        law.atoms: (tuple(map(Fraction, values)),) * d,
        law.weights: tuple((each / 2, 1 - each, each / 2) for each in rare),
        "lam": tuple(Fraction(draw(st.integers(2, 4)), 4) for _ in range(d)),
        "x": tuple(Fraction(draw(st.integers(1, 3))) for _ in range(draw(st.integers(1, 4 - d)))),
    }


@st.composite
def _levels_that_are_reached(draw: st.DrawFn) -> dict[str, object]:
    """The entries have no smaller moment than B, and t runs up to the largest norm."""
    d, moment = draw(st.integers(1, 3)), draw(st.sampled_from(TIGHT_MOMENTS))
    return {
        **tight_entries(d, moment),
        "m": draw(st.integers(1, 2 if d == 2 else 1)),
        "lam": tuple(Fraction(draw(st.integers(1, 4)), 4) for _ in range(d)),
        "B": moment,
        "t": Fraction(draw(st.integers(2, 8)), 4),
        "eps": Fraction(1, draw(st.sampled_from([2, 10, 100]))),
    }


WRITTEN = claims_beside(
    __file__,
    {
        "journal-lemma-27": _levels_that_are_reached(),
        # An identity ties on every case, so it is drawn as usual, and the optimiser is spared.
        "journal-lemma-27-moment-matrix": st.just({}),
        "journal-lemma-28": _sparse_entries(),
        "journal-lemma-29": _zero_or_just_past(),
        "journal-lemma-30-corrected": _unit_variances(),
    },
)
