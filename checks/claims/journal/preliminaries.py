"""The cases of the claims in preliminaries.toml."""

from fractions import Fraction

from hypothesis import strategies as st

from margincheck.checks.claims.journal.laws import law_of
from margincheck.checks.claims.written import claims_beside


@st.composite
def _losses_at_the_cited_bounds(draw: st.DrawFn) -> dict[str, object]:
    """At δ = ½, each cited bound is met exactly, or else fails on a quarter of the samples."""
    root = draw(st.integers(10, 99))
    of_all, of_one, whole = Fraction(4, root), Fraction(4, 5 * root), Fraction(27, 5 * root)
    least_loss, complexity = (Fraction(draw(st.integers(0, 4)), 20) for _ in range(2))
    atoms = []
    for uneven, unlucky in ((0, 0), (draw(st.integers(0, 1)), 0), (0, draw(st.integers(0, 1)))):
        on_the_sample = least_loss + of_one + unlucky
        ramp = on_the_sample + 2 * complexity + of_all + uneven
        atoms.append([ramp, ramp, on_the_sample, on_the_sample, on_the_sample])
    return {
        **law_of(atoms, [2, 1, 1]),
        "least_loss": least_loss,
        "R": complexity,
        "m": root**2,
        "delta": Fraction(1, 2),
        "of_all": of_all,
        "of_one": of_one,
        "whole": whole,
    }


@st.composite
def _small_samples(draw: st.DrawFn) -> dict[str, object]:
    """A law with a few whole atoms in the plane, and a size at which the complexity is summed."""
    entries = st.integers(-3, 3)
    atoms = draw(st.lists(st.tuples(entries, entries), min_size=2, max_size=3))
    return {
        **law_of(atoms, [draw(st.integers(1, 4)) for _ in atoms]),
        "m": draw(st.integers(1, 3)),
        "gamma": Fraction(draw(st.integers(1, 6)), 2),
        "delta": Fraction(draw(st.integers(1, 9)), 10),
    }


WRITTEN = claims_beside(
    __file__,
    {
        "journal-proposition-3": _small_samples(),
        "journal-proposition-3-corrected": _losses_at_the_cited_bounds(),
    },
)
