"""A chain of abbreviations is no nesting of one expression, and has a limit of its own."""

import pytest

from margincheck.checks import check, conjecture
from margincheck.theory.errors import LimitExceeded


def chain(step, length, first="x: real"):
    return [first, "a0 = x", *(f"a{i + 1} = {step.format(f'a{i}')}" for i in range(length))]


def flags(declarations):
    return [word for each in declarations for word in ("--let", each)]


def test_the_command_takes_a_chain_of_45(run):
    ran = run("try", *flags(chain("{} + 1", 45)), "--then", "a45 <= x + 44")
    assert (ran.status, ran.out.split(":")[0]) == (1, "refuted")


@pytest.mark.sweep(
    "x: real-{}-98-a98 > x-refuted", "x ~ gaussian-{} + 1-72-P(a72 > 72) == 1/2-consistent"
)
@pytest.mark.parametrize(
    ("first", "step", "length", "then", "verdict"),
    [
        ("x: real", "{}", 98, "a98 > x", "refuted"),
        ("x: real", "2*{} + 1", 45, "a45 + 1 == 2^45*(x + 1)", "proved"),
        ("x: real", "1 - (2 - (3 - (4 - (5 - (6 - {})))))", 11, "a11 == x - 33", "proved"),
        ("x ~ gaussian", "{} + 1", 72, "P(a72 > 72) == 1/2", "consistent"),
    ],
)
def test_a_chain_up_to_the_limit_gets_its_verdict(first, step, length, then, verdict):
    claim = conjecture("c", let=chain(step, length, first), then=then, expected=verdict)
    assert check(claim).verdict == verdict


def test_a_chain_past_the_limit_is_refused_for_its_abbreviations(run):
    ran = run("try", *flags(chain("{} + 1", 90)), "--then", "a90 > x")
    assert ran.refuses("abbreviations written out", "150 deep", "recurrence")


def test_an_argument_counts_where_it_is_written_out():
    let = ["x: real", f"f(y) = {'abs(' * 30}y{')' * 30}"]
    with pytest.raises(LimitExceeded, match="abbreviations written out"):
        conjecture("c", let=let, then=f"{'f(' * 9}x{')' * 9} >= 0")


def test_one_expression_keeps_its_own_limit():
    with pytest.raises(LimitExceeded, match="nested at most 40 deep"):
        conjecture("c", let=["x: real", f"a = {'abs(' * 45}x{')' * 45}"], then="a >= 0")
