"""The rules for equations, quantifiers and draws, and the moments that the encoding knows."""

import time
from unittest import mock

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula import laws
from margincheck.checks.kernel.audit.case import Missing
from margincheck.checks.kernel.audit.cases import cases_for, with_new_variables
from margincheck.checks.kernel.audit.encoding import audit_encoding
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.checker import Rejected
from margincheck.checks.kernel.door import as_fact, goal_for
from margincheck.checks.kernel.encoding import moments
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import ONE, NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.kernel.rules.rules import RULES
from margincheck.checks.kernel.rules.written_steps import applied_step
from margincheck.checks.model.claim import without_unread
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.python.creation import unregistered
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved
from margincheck.theory.errors import InvalidInput

LIBRARY = {each.id: each for each in facts()}
COCOERCIVE = "(grad(f, x) - grad(f, y)) @ (x - y) >= norm(grad(f, x) - grad(f, y))^2"
SAUER = "sum(binom(m, i) for i in 0..vc_dimension(F))"
DRAWS = [
    *("D: distribution", "x, y ~ D", "X ~ D(n)", "C: distribution(n)", "g, h ~ C", "G ~ C(n)"),
    *("Q: product(n)", "q ~ Q", "s ~ rademacher(n)", "S ~ rademacher(n, n)", "r ~ rademacher"),
    *("b ~ bernoulli(1/3)", "B ~ bernoulli(1/3, n, n)", "k ~ binomial(n, 1/3)", "z ~ gaussian"),
    *("w ~ gaussian(n)", "u ~ uniform(n)", "a, c: vector(n)", "A, M: matrix(n, n)", "t: real"),
    *("f: function", "p(0) = t", "p(j) = p(j - 1)/t + j"),
]


@unregistered()
def goal_reading(*texts):
    """A goal that has the names which these texts read."""
    then = " and ".join(f"{each} == {each}" for each in texts)
    return goals_of(conjecture("c", let=DRAWS, then=then))[-1]


def step(rule, **arguments):
    return {"rule": rule, "with": arguments}


def on_a_mean(rule, mean, **arguments):
    drawn = [f"E({each})" for each in arguments.values()]
    return goal_reading(mean, *drawn), step(rule, mean=mean, **arguments)


def over_a_kind(rule, extreme, **arguments):
    value = f"(1 if {extreme} else 0)" if extreme.startswith(("all", "any")) else extreme
    return goal_reading(value, "t", "a"), step(rule, extreme=extreme, **arguments)


STEPS = [
    on_a_mean("same_law", "E(max(A @ s + a))", draw="s", other="-s"),
    on_a_mean("same_law", "P(z + r > t)", draw="z", other="-z"),
    on_a_mean("same_law", "E(x^2/(y - t))", draw="x", other="y"),
    on_a_mean("same_law", "E(X[2]^3*y)", draw="X[2]", other="x"),
    on_a_mean("exchange", "E(sum(abs(g[i] - t) for i in 2..n))"),
    on_a_mean("independent", "E(prod(a[i] + X[i]*s[i] for i in 1..n))"),
    on_a_mean("independent", "E(prod(X[i] - t for i in 2..n))", draw="x"),
    on_a_mean("independent", "P(all(q[i] > t for i in 1..n))"),
    on_a_mean("independent", "P(all(G[i] @ a > t for i in 1..n))", draw="g"),
    on_a_mean("independent", "E(sum(abs(u[i] - a[i]) for i in 1..n)^2)"),
    on_a_mean("two_outcomes", "E(abs(b - t*x))", draw="b"),
    on_a_mean("two_outcomes", "P(r > 1/t)", draw="r"),
    over_a_kind("at_value", "sup(t*v - v^2 for v in positive)", at="t/2"),
    over_a_kind("at_value", "inf(v @ a for v in weights(n))", at="a/sum(a)"),
    over_a_kind("at_value", "all(1/v > t for v in natural if v < 3)", at="t"),
    over_a_kind("at_value", "any(sqrt(v) < t for v in real)", at="t - 1"),
    over_a_kind("every_value", "sup(-v^2 for v in real if v > t)", index="v", bound="0"),
    over_a_kind("every_value", "all(1/v^2 > 0 for v in real)", index="v"),
    (goal_reading("t"), step("any_positive", index="v", statement="v > 0", at="t", also="1/t")),
    (goal_reading("f(t)", "a"), step("equal", index="v", left="t", right="a[1]", inside="f(1/v)")),
    (goal_reading("A", "a"), step("equal", index="v", left="A @ a", right="a", inside="max(v)")),
    (goal_reading("A", "a"), step("multiplied", statement="inv(A) @ A @ a == a", before="A")),
    (goal_reading("p(n)"), step("next_term", term="p(n - 1)")),
]


def test_each_of_these_rules_is_among_those_steps():
    others = {
        name for name, rule in RULES.items() if rule.__module__.endswith((".rules", ".lemmas"))
    }
    assert {taken["rule"] for _, taken in STEPS} == RULES.keys() - others


@pytest.mark.parametrize(("goal", "taken"), STEPS, ids=[taken["rule"] for _, taken in STEPS])
def test_what_a_rule_adds_is_true_on_each_case(goal, taken):
    """The goals that these steps ask for are all true."""
    after, sides, *_ = applied_step(goal, taken, LIBRARY)
    cases = cases_for(goal)
    found = {case.find(each) for case in cases for each in after.given[len(goal.given) :]}
    assert found - {Missing.UNDECIDED} == {True}
    for side in sides:
        for case in (with_new_variables(each, side) for each in cases):
            assert not all(case.find(x) is True for x in side.given) or case.find(side.then)


def test_the_exponential_of_independent_terms_factors():
    """A tie of exponentials is never decided, so each side is held to the other within a hair."""
    goal, taken = on_a_mean("independent", "E(exp(sum(a[i]*X[i] for i in 1..n)))", draw="x")
    (added,) = applied_step(goal, taken, LIBRARY).goal.given[len(goal.given) :]
    left, right = added.operands[0].condition.operands[0].sides
    for case in cases_for(goal):
        assert float(case.find(left)) == pytest.approx(float(case.find(right)), rel=1e-12)


@pytest.mark.parametrize(
    ("goal", "taken"),
    [
        on_a_mean("same_law", "E(b)", draw="b", other="-b"),
        on_a_mean("same_law", "E(x)", draw="x", other="-x"),
        on_a_mean("same_law", "E(x*z)", draw="x", other="z"),
        on_a_mean("same_law", "E(X[1]*X[2])", draw="X[1]", other="x"),
        on_a_mean("same_law", "E(X[1]*x)", draw="X[1]", other="x"),
        on_a_mean("same_law", "E(g[1])", draw="g[1]", other="x"),
        on_a_mean("exchange", "E(sum(1/w[i] for i in 1..n))"),
        on_a_mean("independent", "E(prod(g[i] for i in 1..n))"),
        on_a_mean("independent", "E(prod(X[i]*x for i in 1..n))"),
        on_a_mean("independent", "E(prod(X[i]*X[1] for i in 1..n))"),
        on_a_mean("independent", "E(prod(X[i]*sum(X) for i in 1..n))"),
        on_a_mean("independent", "E(prod(X[i] for i in 1..n))", draw="z"),
        on_a_mean("independent", "E(prod(q[i] for i in 1..n))", draw="x"),
        on_a_mean("independent", "E(exp(sum(w[i]^2 for i in 1..n)))"),
        on_a_mean("two_outcomes", "E(k)", draw="k"),
        over_a_kind("at_value", "sup(v for v in real if v < t)", at="a"),
        over_a_kind("every_value", "sup(v for v in real if v < t)", index="v", bound="v"),
        over_a_kind("every_value", "all(v < t for v in real)", index="t"),
        (goal_reading("E(x)"), step("equal", index="v", left="x", right="0", inside="v")),
        (goal_reading("A", "f(t)"), step("fact", lemma="increasing-pair", values={"f": "A"})),
    ],
)
def test_a_step_is_refused_where_its_rule_does_not_apply(goal, taken):
    with pytest.raises(InvalidInput):
        applied_step(goal, taken, LIBRARY)


def test_a_lemma_on_a_product_is_of_no_use_for_dependent_entries():
    lemma = as_fact(conjecture("own", let=DRAWS, then="E(prod(q)) == prod(E(q))"))
    taken = step("fact", lemma="own", values={"q": "g"})
    with pytest.raises(InvalidInput):
        applied_step(goal_reading("E(g)"), taken, {"own": lemma})


MEANS = [
    *(
        "E(a @ g)",
        "E(g @ A @ h)",
        "E((a @ g)*(c @ g)*(a @ h))",
        "E(g @ A @ g)",
        "E(outer(g, g) @ a)",
    ),
    *("E((a @ X)^2)", "E(X @ A @ X*x)", "E(q @ A @ q)", "E((s @ a)*(s @ c))", "E(s @ A @ s)"),
    *("E(a @ G @ A @ G @ c)", "E(a @ G @ A @ G.T @ c)", "E(trace(G @ A)*(a @ G @ c))"),
    *("E(a @ B @ A @ B @ c)", "E(trace(B.T @ A @ B @ M))", "E(trace(B)*trace(B @ A))"),
    *("E(G.T @ G)", "E(G @ G.T)", "E(A @ B @ B.T)", "E(norm(S @ a)^2)", "E(G.T @ X)"),
    *("E(w @ A @ w)", "E((u @ a)^2)", "E(z^3 + z^2)", "E(k^2 + k)", "E(b^3*r^2 + r^3)"),
    *("sum(a[i]*A[i] for i in 1..n)", "sum(outer(A[i], M[i]) for i in 1..n)"),
    *("sum(outer(c, A[i])/t for i in 1..n)", "sum(A for i in 1..n)"),
]


@pytest.mark.parametrize("mean", MEANS)
def test_a_mean_of_low_degree_is_written_out_as_the_evaluator_has_it(mean):
    problem = Problem(goal := goal_reading(mean), ())
    assert not any(x.name.startswith(("atommean", "atomtotal")) for x in problem.unknowns.all)
    audit_encoding(problem, (), cases_for(goal))


def proof_of(then):
    return ProofSearch(conjecture("c", let=DRAWS, then=then)).conclusion(float("inf"))


@pytest.mark.parametrize(
    ("module", "name", "slip", "then"),
    [
        (moments, "_VARIANCES", {"uniform": ONE}, "E((u @ a)^2) == a @ a"),
        (laws, "is_symmetric", lambda draw: True, "E(b) == 0"),
        (laws, "has_independent_entries", bool, "E(prod(g)) == prod(E(g[i]) for i in 1..n)"),
    ],
)
def test_the_audit_catches_a_slip_in_what_the_kernel_knows_of_a_law(
    monkeypatch, module, name, slip, then
):
    with pytest.raises(Unproved):
        proof_of(then)
    monkeypatch.setattr(module, name, slip)
    with pytest.raises(AuditFailed):
        proof_of(then)


@pytest.mark.parametrize(
    ("given", "then", "formula"),
    [
        ([], "c > p*x", "p*x + 1"),  # it reads a later name
        ([], "c > p", "E(y) + p"),  # so does its law
        ("c < p", "x^2 >= 0", "p"),  # a premise limits it
        ([], "c > p", "c + 1"),
    ],
)
def test_a_formula_for_a_constant_may_read_only_earlier_names(given, then, formula):
    let = ["p: real", "c: some positive", "x: real", "D: distribution", "y ~ D"]
    claim = conjecture("c", let=let, given=given, then=f"{then} and E(y^2) >= 0")
    with pytest.raises(Rejected):
        goal_for(claim, {"witnesses": {"c": formula}})


@pytest.mark.parametrize("formula", ["1/abs(p)", "-1/(p^2 + 1)"])
def test_a_formula_for_a_constant_must_be_of_its_kind_even_where_a_premise_fails(formula):
    """The claim is false at p = 0, where the first has no value and the second is not positive."""
    let = ["p: real", "c: some positive", "x: positive"]
    search = ProofSearch(conjecture("c", let=let, given="x < c", then="p != 0"))
    with pytest.raises(Unproved):
        search.with_witnesses({"c": formula}, float("inf"))


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        # A range over a kind leaves out the points where the typed body has no value.
        ("a: real", "a > 50", "any(xlogy(q + a, sqrt(q)) == 0 and q < -50 for q in real)"),
        ("a: real", [], "any(xlogy(q + 1, sqrt(q)) == 0 and q < -a^2 for q in real)"),
        ("a: real", "all(sqrt(v)[1] >= 0 implies v[2] >= a for v in vector(2))", "a < 0"),
        ("a: real", "a > 50", "sup(-q for q in real if xlogy(q + a, sqrt(q)) == 0) >= a"),
        # A sum of no draws is 0, so these fail at n = 1 alone.
        ("s ~ rademacher(n - 1)", [], "E(abs(sum(s)) + n - 2) >= 0"),
        ("b ~ bernoulli(1/2, n - 1)", [], "P(sum(b) >= 2 - n) == 1"),
    ],
)
def test_nothing_is_proved_through_points_that_only_one_form_of_a_formula_has(let, given, then):
    claim = conjecture("c", let=let, given=given, then=then)
    with (
        mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False),
        pytest.raises((Unproved, NoMethod)),
    ):
        ProofSearch(claim).conclusion(time.monotonic() + 2)


def test_a_step_may_not_rule_out_a_case_by_a_draw_that_does_not_exist_there():
    claim = conjecture("c", let="s ~ rademacher(n - 2)", then="n > 1", steps="E(s @ s) >= 0")
    with pytest.raises(NoMethod, match="n - 2 >= 1"):
        goals_of(claim)


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        ("s ~ rademacher(n - 1)", [], "E(s @ s) == n - 1"),
        ("g ~ gaussian(n - 1)", "t > 0", "P(sum(g) >= t) <= exp(-t^2/(2*(n - 1)))"),
        ("s ~ rademacher(n + 1)", "t > 0", "P(sum(s) >= t) <= exp(-t^2/(2*(n + 1)))"),
        ("f: function(n)", "convex(f) and smooth(f, 1)", COCOERCIVE),
        ("f: function(3)", "convex(f) and smooth(f, 1)", COCOERCIVE),
        ("F: signs(m)[N]", [], f"packing_number(F, 1) < 1 + {SAUER}"),
    ],
)
def test_a_move_is_made_whatever_the_size_is_called(let, given, then):
    let = [let, "t: real", "x, y: vector(3)" if "3" in let else "x, y: vector(n)"]
    claim = without_unread(conjecture("c", let=let, given=given, then=then))
    assert ProofSearch(claim).conclusion(time.monotonic() + 60)


@pytest.mark.parametrize(
    "limit", ["any(c < t and t < 1 for t in positive)", "inf(t for t in real if t >= c) < 1"]
)
def test_a_limit_on_a_constant_may_have_a_quantifier(limit):
    claim = conjecture("c", let=["p: positive", "c: some positive"], given=limit, then="p <= c")
    with pytest.raises(Rejected):
        goal_for(claim, {"witnesses": {"c": "p"}})
    assert check(claim, profile="quick").verdict in ("refuted", "inconclusive")


def test_a_lemmas_own_draw_is_not_taken_for_the_signs_of_a_rademacher_complexity():
    let = ["F: matrix(N, m)", "signs_m ~ bernoulli(1, m)", "s ~ rademacher(m)"]
    then = "E(max(F @ signs_m)) == max(F @ E(signs_m)) and rademacher_complexity(F) >= 0"
    lemma = as_fact(conjecture("o", let=let[:2], then=then))
    goal = goals_of(conjecture("c", let=let[::2], then="E(max(F @ s)) == 0"))[-1]
    with pytest.raises(NoMethod, match="signs_m"):
        applied_step(goal, step("fact", lemma="o", values={"F": "F", "signs_m": "s"}), {"o": lemma})
