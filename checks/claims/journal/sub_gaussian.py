"""The cases of the claims in sub_gaussian.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.journal.laws import TIGHT_MOMENTS, tight_entries
from margincheck.checks.claims.written import claims_beside


@st.composite
def _images_of_tight_entries(draw: st.DrawFn) -> dict[str, object]:
    """t is at most 1/(4 tr B), and so meets the premise. With one row it may be the largest t."""
    k, moment = draw(st.integers(1, 3)), draw(st.sampled_from(TIGHT_MOMENTS))
    row = st.tuples(*[st.integers(-3, 3).map(Fraction)] * k).filter(any)
    rows = draw(st.lists(row, min_size=1, max_size=3))
    trace = moment**2 * sum(entry**2 for each in rows for entry in each)
    return {
        **tight_entries(k, moment),
        "b": (moment,) * k,
        "A": tuple(rows),
        "t": 1 / (4 * trace * draw(st.sampled_from([1, 1, 2, 10]))),
    }


WRITTEN = claims_beside(
    __file__,
    {
        "journal-lemma-20": _images_of_tight_entries(),
        # An identity ties on every case, so it is drawn as usual, and the optimiser is spared.
        "journal-lemma-20-integrands": st.just({}),
    },
)
