"""Literals, parts, several of a kind, written laws, and sequences that read each other."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.printing import text
from margincheck.checks.language.description import description
from margincheck.checks.model.typeset import mathml
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory.errors import InvalidInput

LET = ["v: vector(n)", "A: matrix(n, 2)", "S: symmetric(2)[T]", "x: real"]
CASE = {
    "n": 3,
    "T": 2,
    "x": Fraction(1, 2),
    "v": (1, 2, 4),
    "A": ((1, 2), (2, 4), (0, 0)),
    "S": ((1, 2), (2, 3), (5, 0), (0, 7)),
}
VALUES = {
    "[3, x]": [3, 0.5],
    "[[1, x], [2, 3]] @ [1, 2]": [2, 8],
    "[v, 2*v][2]": [2, 4, 8],
    "v[2..n]": [2, 4],
    "A[1..n - 1]": [[1, 2], [2, 4]],
    "sum(v[i..i + 1] for i in 1..n - 1)": [3, 6],
    "stack(A[2..2], [x, 1], S[2])": [[2, 4], [0.5, 1], [5, 0], [0, 7]],
    "sum(S[t] for t in 1..T)": [[6, 2], [2, 10]],
    "S[1][2, 2]": 3,
    "pinv(A)": np.linalg.pinv(np.array(CASE["A"])),
}


@pytest.mark.parametrize(("typed", "expected"), VALUES.items(), ids=VALUES)
def test_a_form_has_its_value_exactly_and_in_floats_and_is_printed_as_typed(typed, expected):
    claim = conjecture("c", let=LET, then=f"{typed} == 0")
    node = claim.conclusion.left
    exact = Evaluation(claim.over.read(CASE)).value(node)
    floats = FloatClaim(claim).value(node, {n: np.array(x, float)[()] for n, x in CASE.items()})
    assert np.array(exact, float) == pytest.approx(np.array(expected))
    assert np.squeeze(floats) == pytest.approx(np.array(expected))
    assert text(node) == typed
    assert "<code>" not in mathml(description(claim)["latex"]["then"][0])


@pytest.mark.parametrize("then", ["v[n..n + 1] == 0", "v[2..1 + n] == 0", "S[T + 1] == 0"])
def test_a_part_past_the_end_has_no_value(then):
    result = check(conjecture("c", let=LET, then=then), profile="quick")
    assert (result.verdict, result.cases) == ("inconclusive", 0)


def terms(let, *places):
    claim = conjecture("c", let=let, then=" + ".join(places) + " == 0")
    return [Evaluation({}).value(each) for each in claim.conclusion.left.operands]


def test_rules_read_each_other_at_earlier_places_and_at_the_same_place():
    a, b = [Fraction(1)], [Fraction(2)]
    for t in range(1, 7):
        a.append(a[-1] + t * b[-1])
        b.append(a[-1] - b[-1] / 2 + a[0])
    let = ["a(0) = 1", "a(t) = a(t - 1) + t*b(t - 1)", "b(0) = 2*a(0)"]
    let += ["b(s + 1) = a(s + 1) - b(s)/2 + a(0)"]
    assert terms(let, "a(6)", "b(6)", "b(0)") == [a[6], b[6], b[0]]


def test_sequences_may_start_at_different_places_and_have_different_shapes():
    x, s, m = {0: np.array([1, 2]), 1: np.array([0, 1])}, {2: 5}, {0: np.eye(2, dtype=int)}
    for t in range(1, 6):
        m[t] = m[t - 1] + np.outer(x[t - 1], [1, -1])
        x.setdefault(t, m[t] @ x.get(t - 2, x[0]))
        if t > 2:
            s[t] = s[t - 1] + x[t][0]
    let = ["x(0) = [1, 2]", "x(1) = [0, 1]", "M(0) = I(2)", "y(t) = outer(x(t), [1, -1])"]
    let += ["M(t) = M(t - 1) + y(t - 1)", "x(t) = M(t) @ x(t - 2)"]
    let += ["s(2) = 5", "s(t) = s(t - 1) + x(t)[1]"]
    assert terms(let, "x(5)[2]", "M(1)[2, 1]", "s(5)") == [x[5][1], m[1][1, 0], s[5]]


def test_a_sequence_has_no_term_before_its_start():
    let = ["a(0) = 1", "a(1) = 1", "b(1) = 1", "a(t) = b(t - 1)", "b(t) = a(t - 1)"]
    assert check(conjecture("c", let=let, then="b(0) == 5")).undefined == 1


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["D = law([-1, 2], [2/3, 1/3])", "x, y ~ D"], "Var(x + y) == 4"),
        (["D = law([[0, 1], [2, 3]], [1/2, 1/2])", "x ~ D"], "E(x[1]*x[2]) == 3"),
        (["D = law([[0, 2], [1, 3]], [[1/2, 1/2], [1/2, 1/2]])", "x ~ D"], "E(x[1]*x[2]) == 2"),
        (["x ~ chi2(2)"], "abs(P(x > 2) - 1/e) < 1e-30"),
        (["A = [I(2), [[1, 2], [3, 4]]]"], "trace(A[2] - A[1]) == 3"),
        ([], "abs(Γ(1/2)^2 - pi) < 1e-30 and Gamma(5) == 24 and abs(lambertw(e) - 1) < 1e-30"),
    ],
)
def test_what_is_written_out_is_decided(let, then):
    assert check(conjecture("c", let=let, then=then)).verdict in ("proved", "consistent")
    assert check(conjecture("c", let=let, then=f"not ({then})")).verdict == "refuted"


def test_a_mean_of_irrational_arrays_over_many_outcomes_is_decided():
    then = "2.449 < max(E((s + sqrt(2))*sqrt(3))) < 2.450"
    claim = conjecture("c", let="s ~ rademacher(10)", then=then)
    assert Evaluation({}).truth(claim.conclusion).holds


def test_several_matrices_are_shown_as_a_list_and_each_is_of_its_kind():
    claim = conjecture("c", let="A: psd(d)[3]", then="trace(A[1] @ A[2] @ A[3]) >= 0")
    matrices = np.vectorize(Fraction)(check(claim, profile="quick").counterexample["A"])
    assert matrices.shape == (3, 2, 2)
    assert np.trace(matrices[0] @ matrices[1] @ matrices[2]) < 0
    assert all(m[0, 1] == m[1, 0] and m[0, 0] * m[1, 1] >= m[0, 1] ** 2 for m in matrices)


def test_a_step_on_draws_is_attacked_as_holding_almost_surely():
    let, steps = ["D: distribution", "x ~ D"], ["x^2 >= 2*x - 1", "x^2 >= x"]
    claim = conjecture("c", let=let, steps=steps, then="E(x^2) >= 2*E(x) - 1")
    first, second = check(claim, profile="quick").steps
    assert (first.statement, first.verdict, second.verdict) == (steps[0], "proved", "refuted")


@pytest.mark.parametrize(
    ("let", "then", "advice"),
    [
        (["a(0) = 1", "b(0) = 1", "a(t) = b(t)", "b(t) = a(t)"], "a(2) > 0", "in a circle"),
        (["a(0) = 1", "b(0) = 1", "a(t) = b(t - 2)", "b(t) = a(t)"], "a(2) > 0", r"needs b\(-1\)"),
        (["a(0) = 1", "b(0) = 1", "a(t) = b(t - 1)"], "a(2) > 0", "b has no rule yet"),
        (["a(0) = 1", "a(t) = sum(a(i) for i in 0..t - 1)"], "a(2) > 0", "running total"),
        (["A: psd(d)[T]"], "trace(A) > 0", r"write A\[t\]"),
        (["D: distribution[3]"], "1 > 0", r"write product\(n\)"),
        (["D = law([1, 2], [1, 1])"], "1 > 0", "must sum to 1"),
        (["D = law([1, 2], [1])"], "1 > 0", "a weight for each"),
        (LET, "[v, x] == 0", "rows of one length"),
        (LET, "stack(A, v) == 0", "of one width"),
        (LET, "v[1:2] == 0", r"v\[i..j\]"),
        (LET, "v[3..2] == 0", "is empty"),
        (LET, "v[1..x] == 0", "naturals only"),
        (LET, "chi2(x) > 0", "chi2 is a law"),
        (LET, "gamma(x) > 0", "did you mean Gamma"),
    ],
)
def test_bad_input_says_what_to_write(let, then, advice):
    with pytest.raises(InvalidInput, match=advice):
        conjecture("c", let=let, then=then)


@pytest.mark.parametrize("name", ["chi_2", "Chi2", "digamma", "loggamma", "Gama", "beta", "zeta"])
def test_no_special_function_is_taken_for_k_gamma(name):
    with pytest.raises(InvalidInput) as error:
        conjecture("c", let="x: real", then=f"{name}(x) > 0")
    assert "k_gamma" not in str(error.value)


@pytest.mark.parametrize(
    ("given", "true", "false"),
    [
        (
            ["all(E(x[i]) == 0 and E(x[i]^2) == 1 for i in 1..d)"],
            "E((a @ x)^2) == norm(a)^2",
            "E((a @ x)^4) <= 3*norm(a)^4",
        ),
        (
            ["E(x) == 0", "all(Var(x[i]) == a[i]^2 for i in 1..d)"],
            "E(abs(sum(x))) <= norm(a)",
            "E(abs(sum(x))) >= norm(a)/2",
        ),
        (
            ["E(x) == 0", "E(outer(x, x)) == I(d)"],
            "E(abs(a @ x)) <= norm(a)",
            "E(abs(a @ x)) >= norm(a)/2",
        ),
    ],
)
def test_the_search_meets_the_second_moments_of_independent_entries(given, true, false):
    let = ["D: product(d)", "x ~ D", "a: vector(d)"]
    claims = (conjecture("c", let=let, given=given, then=each) for each in (true, false))
    assert [check(each, profile="quick").verdict for each in claims] == ["held", "refuted"]
