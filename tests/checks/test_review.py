"""A result's verdict comes from its parts alone."""

import pytest

from margincheck.checks import Evidence, Result, Verdict
from margincheck.checks.papers.document import Place, Theorem
from margincheck.checks.papers.reading import Reading
from margincheck.checks.papers.review import Finding, ReviewedResult

PLACE = Place("paper.tex", 1)


def finding(verdict):
    if verdict is None:
        return Finding(Reading(PLACE, "x"))
    result = Result("id", Verdict(verdict), Verdict.HELD, Evidence.EXACT)
    return Finding(Reading(PLACE, "x"), "x > 0", result)


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ([None, "inconclusive", "refuted"], "refuted"),
        ([None, None], None),
        ([None, "proved"], "inconclusive"),
        (["held", "inconclusive"], "inconclusive"),
        (["proved", "held"], "held"),
        (["held", "consistent"], "consistent"),
        (["proved"], "proved"),
    ],
)
def test_the_verdict_of_a_result(parts, verdict):
    theorem = Theorem("lemma-1", "lemma", None, "", PLACE, "", ())
    result = ReviewedResult(theorem, tuple(map(finding, parts)), (finding("refuted"),))
    assert result.verdict == verdict
