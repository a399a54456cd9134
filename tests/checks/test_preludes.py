"""Two spellings of one statement get one verdict."""

from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import Undefined, check, conjecture, strategies
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Variable
from margincheck.checks.preludes import PRELUDES, spectra
from margincheck.checks.preludes.prelude import rules_of
from margincheck.theory.arithmetic import rational

BLANKS = st.sampled_from([Fraction(x) for x in ("-1", "0", "1/2", "1", "2", "3", "19/2", "40")])


def value_or_none(node, case):
    with suppress(Undefined):
        return Evaluation(case).value(node)


@pytest.mark.parametrize("over", PRELUDES)
@settings(max_examples=60)
@given(data=st.data(), blank=BLANKS)
def test_each_words_fast_route_agrees_with_its_text(over, data, blank):
    small = strategies.point_cases(max_size=4) if over == "points" else strategies.spectrum_cases()
    case = {**data.draw(small), "j": blank, "g": blank}
    for rule in PRELUDES[over].rules:
        assert value_or_none(rule.pattern, case) == value_or_none(rule.meaning, case)


@settings(max_examples=60)
@given(st.data(), strategies.spectra(max_size=4), BLANKS)
def test_a_matrix_has_the_words_of_its_spectrum(data, spectrum, blank):
    turn = data.draw(strategies.rotations(len(spectrum)))
    scaled = rational.multiply(turn, rational.diagonal(spectrum))
    case = {"S": rational.multiply(scaled, rational.transpose(turn)), "spectrum": spectrum}
    names = spectra.PRELUDE.names | {"S": Variable("S", spectra.PRELUDE.array.shape * 2)}
    for rule in rules_of(spectra.OF_A_MATRIX, names):
        found = [
            value_or_none(x, case | dict.fromkeys("jg", blank))
            for x in (rule.pattern, rule.meaning)
        ]
        assert found[0] == found[1]


def proved(then, **statement):
    return check(conjecture("c", then=then, expected="proved", **statement))


@pytest.mark.sweep("let0-trace(G) <= m*eig(G, 1)")
@pytest.mark.parametrize(
    "then", ["trace <= m*lambda_max", "trace(G) <= m*eig(G, 1)", "norm(X)^2 <= m*opnorm(X @ X.T)"]
)
@pytest.mark.parametrize("let", [[], ["v: vector(d)", "B: psd(q)"]])
def test_the_spelling_and_an_unused_variable_make_no_difference(then, let):
    assert proved(then, over="points", let=let).verdict == "proved"


@pytest.mark.sweep(
    "let5-trace(S) <= 3*opnorm(S)", "let6-p*shattering_margin(Z)^2 <= eig(Z @ Z.T, 1)"
)
@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["S: psd(n)", "g: positive"], "k_gamma(S, g) <= min(n, max(1, ceil(trace(S)/g^2)))"),
        (["S: psd(n)", "g: positive"], "k_gamma(S, g/2) <= 4*k_gamma(S, g)"),
        (["S: psd(n)", "j: natural"], "j > n or j*eig(S, j) <= trace(S)"),
        (["S: psd(n)"], "sum(min(1, eig(S, i)) for i in 1..n) <= trace(S)"),
        (["S: pd(n)"], "trace(S) > (n - 1)*eig(S, n)"),
        (["S: psd(3)"], "trace(S) <= 3*opnorm(S)"),
        (["Z: matrix(p, q)"], "p*shattering_margin(Z)^2 <= eig(Z @ Z.T, 1)"),
    ],
)
def test_a_declared_matrix_is_proved_of_as_a_prelude_is(let, then):
    found = proved(then, let=let)
    assert (found.verdict, found.proof.may_be_undefined) == ("proved", False)


@pytest.mark.sweep(
    "let0-trace(S) > (n - 1)*eig(S, n)",
    "let1-trace(S) >= 0",
    "let4-shattering_margin(Z) == 0 or q <= p",
)
@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["S: psd(n)"], "trace(S) > (n - 1)*eig(S, n)"),
        (["S: symmetric(n)"], "trace(S) >= 0"),
        (["S: psd(4)"], "trace(S) <= 3*opnorm(S)"),
        (["S: psd(n)", "g: positive"], "k_gamma(S, g) <= 150"),
        (["Z: matrix(p, q)"], "shattering_margin(Z) == 0 or q <= p"),
        (["Z: matrix(p, p)"], "trace(Z @ Z.T) <= 2*eig(Z @ Z.T, 1)"),
    ],
)
def test_a_false_one_is_refuted(let, then):
    assert proved(then, let=let).verdict == "refuted"


def test_a_counterexample_too_large_to_write_out_is_no_pass():
    found = check(conjecture("c", let=["S: psd(n)", "g: positive"], then="k_gamma(S, g) <= 5000"))
    assert (found.verdict, "Z3 has a counterexample" in found.note) == ("inconclusive", True)


def test_large_cases_are_tried_beside_an_unused_variable(run):
    lemma = ["--over", "points", "--let", "v: signs(m)", "--if", "shattering_margin(X) >= gamma"]
    found = run("try", *lemma, "--then", "m <= 40", "--json", "--save", "c.json").json
    assert len(found["counterexample"]["v"]) == len(found["counterexample"]["points"]) > 40
    assert run("replay", "c.json").status == 0
