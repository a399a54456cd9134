"""The cases of the claims in hardness.toml."""

from fractions import Fraction
from itertools import product

from hypothesis import strategies as st

from margincheck.checks.claims.journal.laws import law_of
from margincheck.checks.claims.written import claims_beside


@st.composite
def _shattering_classes(draw: st.DrawFn, points: int) -> dict[str, object]:
    """A hypothesis for each labelling, which lies on the margin or past it at all of its points."""
    gamma = Fraction(draw(st.integers(1, 3)))
    rows = []
    for signs in product((1, -1), repeat=points - 1):
        is_right = -1 not in signs
        height = gamma * draw(st.sampled_from([2, 1] if is_right else [1, 1, 1, 1, 1, 1, 1, 2]))
        rows.append(tuple(height * sign for sign in (1, *signs)))
    return {"H": tuple(rows), "p": (Fraction(1, points),) * points, "gamma": gamma}


def _with_sample(case: dict[str, object]) -> dict[str, object]:
    return {**case, "m": 4, "eps": Fraction(1, 4)}


@st.composite
def _nearly_orthogonal_laws(draw: st.DrawFn, counts: list[int]) -> dict[str, object]:
    """Four points are the fewest for which the bound says anything. At length 2γ they tie."""
    count, gamma = draw(st.sampled_from(counts)), Fraction(draw(st.integers(1, 3)))
    lengths = st.sampled_from([2, 2, 3, 4])
    atoms = [[Fraction(0)] * 4 for _ in range(count)]
    for place, atom in enumerate(atoms):
        atom[place] = gamma * draw(lengths)
    if atoms[0][0] > 2 * gamma:
        atoms[0][-1] = gamma * draw(st.sampled_from([-1, 0, 1])) / 2
    shares = [draw(st.integers(1, 4)) for _ in atoms]
    return {
        **law_of(atoms, shares),
        "m": 4,
        "gamma": gamma,
        "eps": Fraction(draw(st.integers(1, 9)), 20),
    }


@st.composite
def _errors_on_two_samples(draw: st.DrawFn) -> dict[str, object]:
    """Each sample is bad with one chance. The two are shattered as often as they can be."""
    error, half = Fraction(draw(st.integers(0, 3)), 8), Fraction(1, 2)
    bad, good = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    atoms = [[half] * 4 + [1], [1 - error, error] * 2 + [1], [error, 1 - error] * 2 + [1]]
    return {
        **law_of([*atoms, [0, 0, 0, 1, 0]], [bad * bad, bad * good, good * bad, good * good]),
        "least_loss": Fraction(1, 8),
        "eps": Fraction(draw(st.integers(0, 2)), 8),
        "delta": (1 - Fraction(good, bad + good) ** 2) / 2,
    }


WRITTEN = claims_beside(
    __file__,
    {
        "journal-theorem-13": _shattering_classes(4).map(_with_sample),
        "journal-theorem-13-chain": _shattering_classes(2),
        "journal-theorem-13-corrected": _errors_on_two_samples(),
        "journal-theorem-13-linear": _nearly_orthogonal_laws([4]),
        "journal-theorem-18": _nearly_orthogonal_laws([4]),
        "journal-theorem-18-at-zero": _nearly_orthogonal_laws([1, 2, 3, 4]),
    },
)
