"""A bound name means only what its binder says, whatever it is called and whatever is put in."""

from fractions import Fraction

import pytest

from margincheck.checks import check, conjecture, kinds
from margincheck.checks.formula.binding import Captured, bound_to, substituted
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Index, OverKind, Variable, number
from margincheck.checks.kernel.plain import plain
from margincheck.theory.errors import Undecided

N = Variable("n")


def left_of(then, *let):
    return conjecture("c", let=["n: natural", *let], then=f"{then} > 0").conclusion.left


def value(formula, **case):
    return Evaluation(case).value(formula)


@pytest.mark.parametrize(
    ("formula", "let", "index", "at_two"),
    [
        ("sum(n*i for i in 1..3)", [], "i", 12),
        ("sum(i for i in 1..n)", [], "i", 3),
        ("max(sum(n - i*j for j in 1..i) for i in 1..2)", [], "j", 1),
        ("a(3)", ["a(0) = 0", "a(t) = a(t - 1) + n*t"], "t", 12),
        ("a(n)", ["a(0) = n", "a(t) = a(t - 1) + t"], "t", 5),
    ],
)
def test_an_index_that_is_put_in_is_not_captured(formula, let, index, at_two):
    opened = substituted(left_of(formula, *let), {"n": Index(index)})
    assert opened.unbound == (Index(index),)
    assert value(bound_to(opened, {Index(index): number(2)})) == at_two


def test_printing_renames_an_index_that_would_hide_a_name():
    formula = substituted(left_of("sum(n*i for i in 1..3)"), {"n": Variable("i")})
    assert text(formula) == "sum(i*i1 for i1 in 1..3)"


def test_a_draw_is_not_put_inside_a_mean():
    mean = left_of("E(n*g) + E(h)", "g, h ~ gaussian")
    with pytest.raises(Captured):
        substituted(mean, {"n": mean.operands[1].body})


def test_the_ends_of_a_range_lie_outside_it():
    assert value(left_of("sum(sum(i for i in 1..i) for i in 1..n)"), n=3) == 1 + 3 + 6


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("sum(1/t for t in 1..n)", "sum(1/s for s in 1..n)", True),
        (
            "max(sum(i/j for j in 1..i) for i in 1..n)",
            "max(sum(j/i for i in 1..j) for j in 1..n)",
            True,
        ),
        (
            "max(sum(i/j for j in 1..n) for i in 1..n)",
            "max(sum(j/i for j in 1..n) for i in 1..n)",
            False,
        ),
        ("norm(v, 1)", "sum(abs(v[k]) for k in 1..n)", True),
    ],
)
def test_the_prover_reads_formulas_alike_if_only_their_bound_names_differ(one, other, is_same):
    first, second = (plain(left_of(each, "v: vector(n)")) for each in (one, other))
    assert (first is second) == is_same


def test_draws_are_not_taken_in_any_order_because_an_inner_index_has_an_outer_name():
    let = ["D: distribution", "X ~ D(3)", "first = sum(X[i] for i in 1..1)"]
    then = "E(sum(first + 0*X[i] for i in 1..3)) == E(sum(X))"
    assert check(conjecture("c", let=let, then=then), seconds=3).verdict != "refuted"


def over(word, keyword, condition, *sizes):
    declared = kinds.ARRAYS.get(keyword)
    kind = declared.make(("n",) * len(declared.sizes)) if declared else kinds.NUMBERS[keyword]
    index = Index("x", shape=tuple(sizes[i] for i in declared.sizes) if declared else ())
    members = tuple(written(x, x=index) for x in getattr(kind, "conditions", ()))
    return OverKind(
        word, index, kind, keyword, sizes, (), written(condition, x=index, n=N), members
    )


def test_a_witness_settles_a_binder_over_a_kind():
    truths = [
        Evaluation({"n": 2}).truth(each).holds
        for each in (over("any", "real", "x < -n/4"), over("all", "psd", "det(x) > 0", N))
    ]
    assert truths == [True, False]


def test_a_binder_over_a_kind_is_undecided_without_a_witness():
    with pytest.raises(Undecided, match=r"all\(eig\(x, 1\) >= 0 for x in psd\(n\)\)"):
        Evaluation({"n": 2}).truth(over("all", "psd", "eig(x, 1) >= 0", N))


def test_a_binder_over_a_kind_captures_nothing_and_keeps_its_sizes():
    formula = substituted(over("any", "real", "x < n"), {"n": Index("x")})
    assert text(formula) == "any(x1 < x for x1 in real)"
    assert Evaluation({}).truth(bound_to(formula, {Index("x"): number(Fraction(1))})).holds
    larger = substituted(over("any", "psd", "rank(x) == 3", N), {"n": number(3)})
    assert (larger.unbound, Evaluation({}).truth(larger).holds) == ((), True)
