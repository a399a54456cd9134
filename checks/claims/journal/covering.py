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


@st.composite
def _shattered_after_clipping(draw: st.DrawFn) -> dict[str, object]:
    """f + r lies between 0 and 1, and each member of Z is on the side of r that it must be."""
    signs = draw(st.lists(st.sampled_from([1, -1]), min_size=1, max_size=5))
    f = [Fraction(draw(st.integers(-8, 8)), 4) for _ in signs]
    r = [Fraction(draw(st.integers(1, 7)), 8) - each for each in f]

    def member(sides: list[int]) -> tuple[Fraction, ...]:
        steps = (side * Fraction(draw(st.integers(1, 32)), 16) for side in sides)
        return tuple(witness + step for witness, step in zip(r, steps, strict=True))

    return {
        "f": tuple(f),
        "r": tuple(r),
        "y": tuple(map(Fraction, signs)),
        "z": member(signs),
        "above": member([1] * len(signs)),
        "below": member([-1] * len(signs)),
    }


_OF_LEMMA_8: st.SearchStrategy[dict[str, object]] = st.one_of(_merging_pairs(), st.just({}))

WRITTEN = claims_beside(
    __file__,
    {
        "journal-lemma-8": _OF_LEMMA_8,
        "journal-lemma-8-corrected": _OF_LEMMA_8,
        "journal-lemma-10": _shattered_after_clipping(),
    },
)
