"""The words of learning, as a statement reads them."""

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula.latex import latex
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.symmetry import ignores_order
from margincheck.checks.language.outcomes import Status, decide
from margincheck.theory.errors import InvalidInput

LAWS = [
    "D = law([[2, 0], [0, 2]], [1/2, 1/2])",
    "N = law([2, -2], [3/4, 1/4])",
    "Repeated = law([[2, 0], [0, 2], [2, 0], [-5, 1]], [1/4, 1/2, 1/4, 0])",
    "Turned = law([[sqrt(2), sqrt(2)], [sqrt(2), -sqrt(2)]], [1/2, 1/2])",
    "Zero = law([[2, 0], [0, 0]], [1/2, 1/2])",
    "Square = law([[2, 2], [-1, 1]], [[1/2, 1/2], [1/2, 1/2]])",
    "X ~ D(3)",
    "Y ~ N(7)",
]


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ("least_margin_loss(N, 1) == 1/4 and least_margin_loss(D, 1) == 0", "HOLDS"),
        ("least_margin_loss(D, sqrt(2)) == 1/2 and least_margin_loss(D, pi/3) == 0", "HOLDS"),
        ("least_margin_loss(Square, 2) == 1/2 == least_margin_loss(Zero, 1)", "HOLDS"),
        ("sample_complexity(N, 1, 1/10, 1/10) == 9", "HOLDS"),
        ("sample_complexity(N, 1, 1/10, 1/10) == 7", "FAILS"),
        ("P(worst_error(N, Y, 1) > 1/4 + 1/10) <= 1/10", "HOLDS"),
        ("P(worst_error(D, X, 1) == 1/2) == 1/4", "HOLDS"),
        ("worst_error(D, [[2, 2]], 5/2) == 0 and worst_error(D, [[2, 2]], 3/2) == 1/2", "HOLDS"),
        ("worst_error(D, [[0, 0]], 1) == 1", "HOLDS"),
        (
            "sample_complexity(Repeated, 1, 1/10) == 4 == sample_complexity(Turned, 1, 1/10)",
            "HOLDS",
        ),
        ("sample_complexity(D, 1, 1/pi, exp(-3)) == 6", "HOLDS"),
        ("sample_complexity(D, 1, 0, 0) == oo and sample_complexity(D, 1, 1, 0) == 1", "HOLDS"),
        ("sample_complexity(D, 1, 1/2, 0) == 1 == sample_complexity(D, 1, 0, 1)", "HOLDS"),
        ("sample_complexity(Zero, 1, 1/10, 1/8) == 3", "HOLDS"),
        ("class_sample_complexity(D, 1, 0, 0) == 1", "HOLDS"),
        ("class_sample_complexity(Repeated, 1, 0, 0) == 1", "HOLDS"),
        ("sample_complexity(D, 1, 2, 1/2) > 0", "UNDEFINED"),
        ("sample_complexity(D, 1, 1/2, -1/2) > 0", "UNDEFINED"),
        ("sample_complexity(D, 0, 1/2) > 0", "UNDEFINED"),
        ("ramp_complexity([[1]], 2) == 1/2*(1 + 1/2)", "HOLDS"),
        ("ramp_complexity([0, 0], 1) == 1/2", "HOLDS"),
        # The suprema are 2, 1/2, 1/2 and −(2 − √2/2).
        ("ramp_complexity(I(2), 2) == (5 - sqrt(2)/2)/8", "HOLDS"),
        # With a repeated row they are 3, 3/2, 0, −(3 − √5/2), and twice each 1 and −1/2.
        ("ramp_complexity([[1, 0], [0, 1], [1, 0]], 2) == (21 - sqrt(5))/48", "HOLDS"),
        ("E(ramp_complexity(X, 1)) < 1", "HOLDS"),
        ("ramp_complexity(I(5), 1) < 1", "UNDECIDED"),
    ],
)
def test_values(then, status):
    claim = conjecture("c", let=LAWS, then=then)
    assert decide(claim, {}).status is Status[status]
    again = conjecture("c", let=LAWS, then=text(claim.conclusion))
    assert again.conclusion is claim.conclusion
    assert latex(claim.conclusion)


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("least_margin_loss(I(2), 1) > 0", "takes the name of a law first"),
        ("E(least_margin_loss(X, 1)) > 0", "takes the name of a law first"),
        ("sample_complexity(D, 1) > 0", r"write sample_complexity\(D, g, eps, delta\) or"),
        ("class_sample_complexity(D, 1, 1/2) > 0", "is given a law and a number and a number"),
        ("least_margin_loss(D, [1, 2]) > 0", r"is given a law and vector\(2\)"),
        ("worst_error(D, I(3), 1) > 0", r"an atom of D is vector\(2\)"),
        ("worst_error(N, 1, 1) > 0", "give a row for each point"),
    ],
)
def test_bad_arguments(then, message):
    with pytest.raises(InvalidInput, match=message):
        conjecture("c", let=LAWS, then=then)


def test_only_the_order_of_a_samples_rows_is_ignored():
    def is_ignored(body):
        let = ["D: distribution(d)", "X ~ D(d)"]
        (chance,) = conjecture("c", let=let, then=f"E({body}) > 0").chances
        return ignores_order(chance.body, *chance.randoms)

    assert is_ignored("worst_error(D, X, 1)")
    assert not is_ignored("worst_error(D, X.T, 1)")


def test_a_true_statement_holds_and_a_false_one_names_its_law():
    let, given = ["Law: distribution(d)", "g, eps: positive"], ["eps <= 1"]
    true = conjecture("c", let=let, given=given, then="sample_complexity(Law, g, eps, 1/4) >= 1")
    assert str(check(true).verdict) == "held"
    false = conjecture("c", let=let, given=given, then="sample_complexity(Law, g, eps) <= 3")
    found = check(false)
    assert set(found.counterexample["Law"]) == {"atoms", "weights"}
    assert found.failure.comparisons[0].sides[0].formula == "sample_complexity(Law, g, eps)"
