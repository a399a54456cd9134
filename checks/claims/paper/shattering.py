"""Shattering and the Gram matrix: Section 5 of the paper."""

from functools import partial

from margincheck.checks import strategies
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS

_near_the_margin = strategies.point_cases(thresholds=["margin"], max_size=5)
_below = partial(strategies.point_cases, nudges=strategies.AT_MOST, kinds=INDEPENDENT_KINDS)
WRITTEN = claims_beside(
    __file__,
    {
        "gram-gives-separators": _below(thresholds=["margin"], max_size=5).map(
            lambda case: {**case, "g": case["gamma"]}
        ),
        "offsets-do-not-matter": _near_the_margin,
        "exact-margins": _near_the_margin,
        "gram-criterion": _near_the_margin,
        "eigenvalue-lemma": _below(thresholds=["lemma"]),
        "independent-iff-shattered": _near_the_margin,
        "trace-condition": _below(thresholds=["margin"]),
        "sdp-sandwich": strategies.point_cases(kinds=INDEPENDENT_KINDS, max_size=8),
    },
)
