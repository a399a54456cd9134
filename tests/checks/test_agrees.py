"""Float code against the language: what passes, what is caught, and what a failure shows."""

import math
from pathlib import Path

import numpy as np
import pytest

from margincheck.checks import agrees, check
from margincheck.checks.running.selection import claims_of_file
from margincheck.theory import Bracket, InvalidInput

EXAMPLES = Path(__file__).parents[2] / "examples" / "claims_float_code.py"
SLIPS = ["no-sort", "float32", "off-by-one", "gamma-for-its-square", "floor", "truncation"]


@pytest.mark.sweep("no-sort", "off-by-one", "floor")
@pytest.mark.parametrize("id", ["my-k", "my-shattering", *SLIPS])
def test_right_code_passes_and_each_slip_is_caught(id):
    result = check(claims_of_file(EXAMPLES)[id], profile="ci")
    assert result.verdict == ("refuted" if id in SLIPS else "held")
    assert id != "my-k" or result.sizes["d"] >= 5000


def strictly(spectrum, gamma):
    ordered = sorted(spectrum, reverse=True)
    return next(k for k in range(1, len(ordered) + 1) if math.fsum(ordered[k:]) < gamma**2 * k)


@pytest.mark.parametrize(("exact_ties", "verdict"), [(False, "held"), (True, "refuted")])
def test_a_tie_may_go_either_way_unless_asked(exact_ties, verdict):
    claim = agrees("c", strictly, "k_gamma(gamma)", over="spectra", exact_ties=exact_ties)
    assert check(claim, max_size=40).verdict == verdict


@pytest.mark.parametrize(
    ("function", "reference", "let", "given", "verdict"),
    [
        (lambda A: np.linalg.inv(A), "inv(A)", "A: pd(n)", [], "held"),
        (lambda A: np.linalg.inv(A).T, "inv(A)", "A: matrix(n, n)", [], "refuted"),
        (lambda A: np.linalg.eigvalsh(A)[0], "eig(A, n)", "A: psd(n)", [], "held"),
        (lambda v: v.sum(), "sum(v)", "v: vector(n)", [], "held"),
        (lambda v: v.astype(np.float32).sum(), "sum(v)", "v: nonnegative(n)", [], "refuted"),
        (lambda x: np.log1p(x), "log(1 + x)", "x: positive", [], "held"),
        (lambda x: np.log(1 + x), "log(1 + x)", "x: positive", [], "refuted"),
        (lambda x: np.log(1 + x), "log(1 + x)", "x: positive", ["x > 0.001"], "held"),
        (lambda x: x, "x > 0", "x: real", [], "refuted"),
    ],
)
def test_declared_variables(function, reference, let, given, verdict):
    assert (
        check(agrees("c", function, reference, let=let, given=given), max_size=9).verdict == verdict
    )


def test_a_failure_shows_both_answers_and_a_line_that_reproduces_it():
    def top(spectrum):
        return spectrum[0]

    text = str(check(agrees("c", top, "eigenvalue(1)", over="spectra")))
    assert "top(spectrum) = 0, eigenvalue(1) = 1" in text
    assert eval(text.partition("To reproduce it: ")[2].splitlines()[0]) == 0


@pytest.mark.parametrize(
    ("function", "shown"),
    [
        (lambda spectrum: spectrum.sum() + spectrum[1] * 0, "IndexError"),
        (lambda spectrum: spectrum.sum() ** 2 / spectrum.sum(), "nan"),
        (lambda spectrum: None, "None"),
    ],
)
def test_an_exception_or_a_nan_is_a_failure(function, shown):
    result = check(agrees("c", function, "trace", over="spectra"))
    assert (result.verdict, result.crash, shown in str(result)) == ("refuted", None, True)


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [
        ((1 - 1e-12, 1 + 1e-12), "held"),
        ((1 + 1e-12, 1 + 2e-12), "refuted"),
        ((1 - 1e-3, 1 + 1e-12), "refuted"),
    ],
)
def test_a_bracket_must_hold_the_reference_and_be_narrow(ends, verdict):
    def total(v):
        return Bracket(*(v.sum() * end for end in ends))

    assert (
        check(agrees("c", total, "sum(v)", let="v: nonnegative(n)"), max_size=9).verdict == verdict
    )


def test_a_parameter_that_is_no_variable_is_refused():
    with pytest.raises(InvalidInput, match="takes eigenvalues, but the variables are spectrum"):
        agrees("c", lambda eigenvalues: 1, "trace", over="spectra")
