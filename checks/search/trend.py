"""Follows a statement whose sides come closer as its cases grow, past the usual sizes."""

from collections.abc import Callable, Iterable, Sequence

from margincheck.checks.search.scalars import Candidate

# A gap counts as closing if it is at most this share of the gap at half the size.
_CLOSING = 0.99
_TIE = 1e-9  # a score this near 0 is a tie, which says nothing of a trend
NEAR_A_TIE = 1e-3  # a climb that ends this near 0 is most likely on its way to one


def nearest(candidates: Iterable[Candidate]) -> Candidate | None:
    """The one that comes nearest to failing, of those that meet the premises and are no tie."""
    untied = (each for each in candidates if each.score > -1 and abs(each.score) > _TIE)
    return max(untied, key=lambda each: each.score, default=None)


def is_closing(
    smaller: Candidate | None, larger: Candidate | None, share: float = _CLOSING
) -> bool:
    return bool(smaller and larger and larger.score > share * smaller.score)


def last_two(candidates: Sequence[Candidate]) -> tuple[Candidate | None, Candidate | None]:
    """Picks the candidate nearest to failing among the smaller cases, and among the largest."""
    top = max((each.sketch.size for each in candidates), default=0)
    smaller = (each for each in candidates if top / 16 <= each.sketch.size <= top / 2)
    return nearest(smaller), nearest(each for each in candidates if each.sketch.size > top / 2)


def follow(start: Candidate, enlarged: Callable[[Candidate], Candidate | None]) -> Candidate:
    """Enlarges a case for as long as that closes the gap, and returns the last that did."""
    while start.score < 0 and is_closing(start, larger := enlarged(start)):
        assert larger is not None
        start = larger
    return start
