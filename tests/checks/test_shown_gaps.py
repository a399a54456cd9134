"""A counterexample shows that its two sides differ, however near they are."""

import pytest

from margincheck.checks import check, conjecture


def test_the_command_prints_the_gap(run):
    let = "x ~ binomial(100001, 1/2 + 10^-25)"
    ran = run("try", "--let", let, "--then", "P(x >= 50001) <= 1/2")
    # The slope of the tail in p is n·C(n − 1, k)/2ⁿ⁻¹, or about sqrt(2n/π) = 252.31.
    assert "= 0.5..., left minus right = 2.5231" in ran.out


@pytest.mark.parametrize(
    ("let", "then", "shown"),
    [
        ("x ~ binomial(2000, 1/2)", "P(x >= 1) >= 1", "left minus right = -8.70981e-603..."),
        ("x ~ binomial(2000, 1/2)", "P(x >= 2000) <= 0", "= 8.70980981621722e-603..."),
        ([], "sqrt(2) >= 665857/470832", "left minus right = -1.59486e-12..."),
        ([], "10^50 + 1 <= 10^50", "left minus right = 1"),
        ([], "1 + exp(-5000) <= 1", "left minus right = 3.36969e-2172..."),
        ([], "not (1 + exp(-100) > 1)", "left minus right = 3.72008e-44..."),
        ([], "sqrt(2) + sqrt(3) < sqrt(5 + 2*sqrt(6))", "left minus right = 0"),
    ],
)
def test_sides_that_print_alike_come_with_their_gap(let, then, shown):
    assert shown in str(check(conjecture("c", let=let, then=then)))


@pytest.mark.parametrize("then", ["pi <= 3", "1/2 < 1/2"])
def test_sides_that_speak_for_themselves_come_alone(then):
    assert len(check(conjecture("c", then=then)).failure.comparisons[0].sides) == 2
