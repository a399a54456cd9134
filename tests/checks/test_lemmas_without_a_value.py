"""A lemma says nothing where it has no value, however the prover rewrites its formulas."""

import math

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.kernel.checker import Rejected
from margincheck.checks.verdicts.proofs import stored_proof
from margincheck.theory.errors import Undecided

VECTOR, NUMBER = ["v: vector(2)"], ["x: real"]
ENTRIES = ["v[1] == 1", "v[2] == {}"]
LATE_FIRST = ["x: real", "a(0) = 1", "a(1) = sqrt(x)", "a(t) = a(t - 2)"]
SKIPPED_TERM = ["x: real", "a(0) = 1", "a(t) = sqrt(x) if t == 1 else 1"]
LATE_VECTOR = ["x: real", "u: vector(2)", "a(0) = u", "a(1) = u*sqrt(x)", "a(t) = a(t - 2)"]

# Each row has declarations, a number that has a value only where `needed` holds, that condition,
# and premises that meet it if {} is 1, and fail it if {} is -1.
ROWS = [
    (VECTOR, "sqrt(v)[1]", "v[2] >= 0", ENTRIES),
    (VECTOR, "(2*log(v) + 1)[1]", "v[2] > 0", ENTRIES),
    (["v: vector(2)", "w = sqrt(v)"], "abs(w)[1]", "v[2] >= 0", ENTRIES),
    (VECTOR, "sum(xlogy(0*v, sqrt(v)))", "v[2] >= 0", ENTRIES),
    (VECTOR, "min(v, 1 if v[2] > 0 else oo)[1]", "v[2] > 0", ENTRIES),
    (NUMBER, "xlogy(0, sqrt(x))", "x >= 0", ["x == {}"]),
    (NUMBER, "min(1, cosh(1 if x > 0 else oo))", "x > 0", ["x == {}"]),
    (LATE_FIRST, "a(0)", "x >= 0", ["x == {}"]),
    (LATE_FIRST, "a(2)", "x >= 0", ["x == {}"]),
    (SKIPPED_TERM, "a(2)", "x >= 0", ["x == {}"]),
    (LATE_VECTOR, "a(2)[1]", "x >= 0", ["x == {}"]),
    (["x: real", "b ~ bernoulli(x)"], "E(b)", "x >= 0", ["x == {}"]),
    (["x: real", "b ~ binomial(3, x)"], "P(b > 1)", "x >= 0", ["x == {}"]),
]
each_row = pytest.mark.parametrize(
    ("let", "number", "needed", "given"), ROWS, ids=[row[1] for row in ROWS]
)


def user_of_a_lemma(let, number, needed, given):
    """The lemma is true: where its number has a value, `needed` holds.

    Its other half is beyond the prover, so only the lemma can give its user a proof.
    """
    let, beyond = [*let, "z: real"], "erf(z) <= 2"
    has_a_value = f"{number} < 100 or {number} >= 100"
    lemma = conjecture("L", let=let, given=has_a_value, then=f"{needed} and {beyond}", cited="book")
    # The step makes the user read each name of the lemma.
    mine = {"let": let, "given": given, "steps": f"1 > 0 or {number} > 0", "then": beyond}
    return conjecture("U", **mine, using=lemma, expected="proved")


def inside_and_outside(let, number, needed, given):
    return [
        user_of_a_lemma(let, number, needed, [each.format(sign) for each in given])
        for sign in (1, -1)
    ]


@each_row
def test_it_is_of_use_just_where_it_has_a_value(let, number, needed, given):
    inside, outside = inside_and_outside(let, number, needed, given)
    found = check(inside, seconds=60)
    assert found.proof.assumed == {"L": "book"}
    # With no clock, the checker takes that proof where the number has a value, and only there.
    assert stored_proof(inside, found.proof.tree, math.inf).assumed == {"L": "book"}
    with pytest.raises((Rejected, Undecided)):
        stored_proof(outside, found.proof.tree, math.inf)


@pytest.mark.sweep("sqrt(v)[1]", "xlogy(0, sqrt(x))", "E(b)")
@each_row
def test_the_search_finds_no_other_proof_where_it_has_none(let, number, needed, given):
    """That search could run for minutes. It gets longer than this machine takes for the proof."""
    inside, outside = inside_and_outside(let, number, needed, given)
    found = check(inside, seconds=60)
    assert found.proof
    assert check(outside, seconds=max(1, 1.5 * found.seconds)).proof is None


def test_a_lemma_on_every_norm_says_nothing_of_a_negative_order():
    let = ["v: vector(n)", "p: real"]
    lemma = conjecture("L", let=let, then="norm(v, p) >= norm(v, oo)", cited="book")
    false = {"let": ["a: positive", "v: vector(2)"], "then": "sin(a) <= 1 - 1/10^30"}
    use = {"given": ["v[1] == 1", "v[2] == 1"], "using": [lemma, "L(v = v, p = -1)"]}
    assert check(conjecture("U", **false, **use, expected="proved"), seconds=5).proof is None
