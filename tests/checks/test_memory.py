"""A search and a proof keep their memory within bounds."""

import tracemalloc
from fractions import Fraction

import numpy as np
import psutil
import pytest

from margincheck.checks import conjecture
from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.kernel.encoding.terms import ONE, Term, monomial
from margincheck.checks.search.float_claim import FloatClaim

MEGABYTE = 2**20


def test_a_chance_on_too_many_cases_is_refused_before_its_terms_are_computed():
    let = ["D: distribution", "X ~ D(n)", "t: positive"]
    claim = conjecture("c", let=let, then="P(sum(X) >= t) <= 1")
    # 14 draws of 7 atoms have 38,760 outcomes. On 1,000 values of t, one array takes 296 MB.
    values = {"n": np.float64(14), "atoms of D": np.float64(7), "t": np.linspace(1, 9, 1000)[None]}
    values |= {"D.atoms": np.arange(7.0)[None, None], "D.weights": np.full((1, 1, 7), 1 / 7)}
    tracemalloc.start()
    try:
        with pytest.raises(TooMuchWork):
            FloatClaim(claim).slacks(values, {})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 64 * MEGABYTE


def test_a_terms_key_is_its_text_and_leaks_little():
    x, y = monomial({0: 1}), monomial({15: 1})
    square = (x - y * Term.of(Fraction(1, 3)) + ONE) ** 2
    for term in (Term.of(0), Term.of(Fraction(-2, 3)), y, -square, square * y**-3):
        assert term.key == f"{term.above} / {term.below}"
    before = psutil.Process().memory_info().rss
    assert len({Term(square.above).key for _ in range(10_000)}) == 1
    assert psutil.Process().memory_info().rss - before < 16 * MEGABYTE  # `str` leaks 60 MB
