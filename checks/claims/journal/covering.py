"""The cases of the claims in covering.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.written import claims_beside


@st.composite
def _merging_pairs(draw: st.DrawFn) -> dict[str, object]:
    """On a line, G has two pairs of points that move as fast as they may, and meet at a point of F.

    A cover changes in jumps, and is tightest where points coincide. No climb finds such a case.
    """
    speed, ends = draw(st.integers(1, 6)), (-1, 1)
    starts, slopes = [], []
    for place in (0, draw(st.integers(0, 8)) * speed):
        meeting = draw(st.sampled_from(ends))
        starts += [place - slope * meeting for slope in (-speed, speed)]
        slopes += [-speed, speed]
    return {
        "f1": (Fraction(ends[0]),),
        "f2": (Fraction(ends[1]),),
        "A": tuple((Fraction(each),) for each in starts),
        "b": tuple(map(Fraction, slopes)),
        "c": Fraction(speed),
        "eta": Fraction(2 + speed * draw(st.integers(1, 2))),
    }


_OF_LEMMA_8 = ["journal-lemma-8", "journal-lemma-8-corrected"]

WRITTEN = claims_beside(
    __file__, dict.fromkeys(_OF_LEMMA_8, st.one_of(_merging_pairs(), st.just({})))
)
