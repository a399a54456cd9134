"""The checker's rules, held to the exact evaluator; and the proofs that it must reject."""

import json
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings

from margincheck.checks import conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.kernel import certificates
from margincheck.checks.kernel.checker import Rejected, check
from margincheck.checks.kernel.door import as_fact
from margincheck.checks.kernel.encoding.conditions import sign_test, some
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.kernel.rules.rules import RULES
from margincheck.checks.kernel.rules.written_steps import applied_step
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.errors import InvalidInput, Undecided

LIBRARY = {each.id: each for each in facts()}
NUMBERS, SUMS = ["x, y: real"], ["v: vector(n)", "s(0) = 1", "s(t) = s(t - 1) + v[t]"]
MATRICES = ["A, B: matrix(n, n)", "v: vector(n)", "S: symmetric(n)", "x: real"]
LAW = ["D: distribution", "x, y ~ D", "t: real"]
# Values that a rule's own variable takes, beside those of the case.
FRESH = [Fraction(k, 2) for k in range(-8, 13)]


class Exact(Evaluation):
    def truth(self, node):
        if not isinstance(node, Holds):
            return super().truth(node)
        try:
            return self.truth(node.condition)
        except Undefined:
            return self.every([]).negated()


def step(rule, **arguments):
    return {"rule": rule, "with": arguments}


def over(first="1", last="n"):
    return {"index": "k", "first": first, "last": last}


def goal_of(let, then, given=()):
    return goals_of(conjecture("c", let=let, given=given, then=then))[-1]


def values_of(name, goal, case):
    """A point of a law is one of its atoms, and a vector has small entries."""
    if name in goal.arrays:
        return [tuple(map(Fraction, x)) for x in product((0, 1, -1), repeat=case["n"])]
    if "D.atoms" in case:
        return case["D.atoms"]
    near = [x + Fraction(k, 8) for x in case.values() if isinstance(x, Fraction) for k in (-1, 1)]
    near += [x / 2 for x in case.values() if isinstance(x, Fraction)]
    return [
        x for x in (*FRESH, *near) if goal.numbers[name].admits(int(x) if x == int(x) else x, {})
    ]


def cases_of(goal, case):
    choices = product(*(values_of(name, goal, case) for name in goal.introduced))
    return (case | dict(zip(goal.introduced, each, strict=True)) for each in choices)


def fails(goal, case):
    with suppress(Undefined):
        return Exact(case).every(goal.given).holds and not Exact(case).truth(goal.then).holds
    return False


# Each step's own goals may well be false. Where they are true, so must be what it adds.
STEPS = [
    (NUMBERS, "x > y", step("have", statement="log(x) > y")),
    (NUMBERS, "x > y", step("have", statement="log(x) > y", surely=True)),
    (NUMBERS, "x > y", step("tangent", at="x/y")),
    (NUMBERS, "x > y", step("logarithms", left="x", right="1/y")),
    (NUMBERS, "x > y", step("tangent", at="x", strictly=True)),
    (NUMBERS, "x > y", step("rises", index="s", function="-1/s", low="x", high="y")),
    (NUMBERS, "x > y", step("rises", index="s", function="s^2", low="x", high="y")),
    (NUMBERS, "x > y", step("rises", index="s", function="s + 0/(2*s - 1)", low="x", high="y")),
    (NUMBERS, "x > y", step("rises", index="s", function="x*s", low="0", high="y", strictly=True)),
    (NUMBERS, "x > y", step("rises", index="s", function="-1/s", low="0", high="y")),
    (NUMBERS, "x > y", step("rises", index="s", function="0*s", low="0", high="1", strictly=True)),
    (MATRICES, "trace(A @ B) > v @ v", step("square", left="A", right="B", weight="A")),
    (MATRICES, "trace(A @ B) > v @ v", step("square", left="A^0", weight="A", second_weight="B")),
    (MATRICES, "trace(A @ B) > v @ v", step("square", left="v", right="B @ v", weight="A")),
    (
        MATRICES,
        "trace(S) > 0",
        step("every_vector", index="z", matrix="trace(S)*outer(S[1], S[1])"),
    ),
    (MATRICES, "trace(S) > x", step("fact", lemma="rayleigh", values={"A": "S", "c": "x"})),
    (MATRICES, "trace(A) > 0", step("fact", lemma="determinant-below-mean", values={"A": "A"})),
    (MATRICES, "trace(S) > 0", step("fact", lemma="determinant-below-mean", values={"A": "S"})),
    (MATRICES, "trace(A) > x", step("fact", lemma="operator-norm", values={"A": "A", "c": "x"})),
    (
        MATRICES,
        "trace(S) > 0",
        step("fact", lemma="eigenvalues-descend", values={"A": "S", "i": "n", "j": "1"}),
    ),
    (SUMS, "all(i == floor(i) for i in 1..n)", step("instance", at="3/2")),
    (SUMS, "v[1] > 0", step("termwise", term="v[k]", **over())),
    (SUMS, "v[1] > 0", step("termwise", term="v[k]^2 + 1", strictly=True, **over("2"))),
    (SUMS, "v[1] > 0", step("cauchy_schwarz", left="1", right="k", weight="v[k]", **over())),
    (SUMS, "v[1] > 0", step("every_index", statement="1/v[k] > 0", **over())),
    (SUMS, "v[1] > 0", step("every_index", statement="1/v[k] > 0", surely=True, **over())),
    (SUMS, "s(n) > 0", step("induction", statement="s(k) > 0", **over())),
    (SUMS, "s(n) > 0", step("induction", statement="s(k) < 1 or k > 1", **over("0"))),
    (SUMS, "s(n) > 0", step("induction", statement="sum(v[i] for i in 1..k) >= 0", **over())),
    (SUMS, "s(n) > 0", step("induction", statement="sum(1 for i in 3..k) == k", **over("0"))),
    (SUMS, "s(n) > 0", step("induction", statement="max(v[i] for i in 1..k) <= k!", **over())),
    (SUMS, "max(v) > sum(v) or all(v[i] > 0 for i in 2..n)", step("instance", at="1")),
    (SUMS, "min(v) > 0 or any(1/v[i] > 0 for i in 1..n if i != 2)", step("instance", at="2")),
    (SUMS, "max(i for i in 1..n) > sum(1 - i for i in 1..n)", step("instance", at="3/2")),
    (SUMS, "max(v) > 0", step("attained", index="k", extreme="max(v[i] for i in 2..n)")),
    (SUMS, "max(v) > 0", step("attained", index="k", extreme="all(v[i] > 0 for i in 1..n)")),
    (LAW, "E(x*y) > t", step("termwise", term="x - t")),
    (LAW, "E(x*y) > t", step("cauchy_schwarz", left="1", right="x", weight="x - t")),
]


@pytest.mark.parametrize(
    ("let", "then", "taken"), STEPS, ids=lambda x: getattr(x, "get", str)("rule")
)
def test_what_a_rule_adds_is_true_on_each_case_where_its_own_goals_are(let, then, taken):
    claim = conjecture("c", let=let, then=then)
    goal, sides, *_ = applied_step(goal_of(let, then), taken, LIBRARY)

    @settings(max_examples=40)
    @given(claim.over.strategy.filter(lambda case: case.get("n", 0) <= 4))
    def holds_on(case):
        if any(isinstance(x, Fraction) and abs(x) > 4 for x in case.values()):
            case = {n: x % 4 - 2 if isinstance(x, Fraction) else x for n, x in case.items()}
        with suppress(Undecided):
            if not any(fails(side, each) for side in sides for each in cases_of(side, case)):
                assert any(Exact(each).every(goal.given).holds for each in cases_of(goal, case))

    holds_on()


@pytest.mark.parametrize("word", ["trace_inverse", "lambda_min", "tail_radius2(k)", "radius2"])
def test_the_meaning_of_a_word_is_true(word):
    claim = conjecture("c", over="points", then=f"{word} >= 0")
    goal, *_ = applied_step(goals_of(claim)[-1], step("meaning", word=word), LIBRARY)

    @given(claim.over.strategy)
    def holds_on(case):
        assert Exact(case).every(goal.given).holds

    assert len(goal.given) == 1
    holds_on()


@pytest.mark.parametrize(("premise", "point"), [("P(x > t) == 0", -1), ("P(x < t) == 1", -1)])
def test_a_mean_is_taken_term_by_term_where_its_premises_allow_a_draw(premise, point):
    goal = goal_of(LAW, "E(x) >= t", [premise])
    _, (side,), *_ = applied_step(goal, step("termwise", term="x - t"), LIBRARY)
    law = {"atoms": [str(point)], "weights": ["1"]}
    case = conjecture("c", let=LAW, then="E(x) > t").over.read({"D": law, "t": "0"})
    assert fails(side, case | dict.fromkeys(side.introduced, Fraction(point)))


def test_one_draw_cannot_stand_for_two_that_are_independent():
    lemma = as_fact(conjecture("two", let=LAW, then="E(x*y) == E(x)*E(y)"))
    values = {"x": "x", "y": "x"}
    with pytest.raises(InvalidInput, match="a draw of its own"):
        applied_step(
            goal_of(LAW, "E(x*y) > t"), step("fact", lemma="two", values=values), {"two": lemma}
        )


def test_a_chosen_array_is_not_of_a_narrower_kind_than_its_lemma_says():
    claim = conjecture("c", over="points", let=["y: signs(m)", "w: some signs(d)"], then="y[1] < 2")
    taken = step("fact", lemma="margin-is-reached", values={"y": "y", "w": "w"})
    with pytest.raises(InvalidInput, match="of its kind"):
        applied_step(goals_of(claim)[-1], taken, LIBRARY)


def test_each_other_rule_is_among_those_steps_or_is_one_of_orders():
    """The rules of the standard moves have a file of their own, which makes the same check."""
    own = {name for name, rule in RULES.items() if rule.__module__.endswith((".rules", ".lemmas"))}
    assert {taken["rule"] for _, _, taken in STEPS} == own - {"constant_of", "meaning"}


@pytest.mark.parametrize(
    ("let", "taken"),
    [
        (NUMBERS, step("rises", index="x", function="x", low="0", high="1")),
        (NUMBERS, step("rises", index="s", function="floor(s)", low="0", high="1")),
        (NUMBERS, step("rises", index="s", function="s", low="0", high="s")),
        (NUMBERS, step("tangent", at="x > 0")),
        (NUMBERS, step("constant_of", index="c", statement="x == Otilde(y)")),
        (SUMS, step("induction", statement="k == O(1)", **over())),
        (LAW, step("tangent", at="x")),
        (LAW, step("fact", lemma="bienayme", values={"x": "x", "X": "y"})),
        (LAW, step("fact", lemma="normal-law", values={"x": "x"})),
        (MATRICES, step("fact", lemma="rayleigh", values={"A": "v", "c": "x"})),
        (MATRICES, step("fact", lemma="rayleigh", values={"A": "S", "c": "x", "n": "1"})),
        (MATRICES, step("fact", lemma="rank-of-gram", values={})),
        (SUMS, step("attained", index="k", extreme="sum(v)")),
        (NUMBERS, step("meaning", word="x")),
    ],
)
def test_a_step_that_does_not_fit_its_rule_is_refused(let, taken):
    then = {id(LAW): "E(x*y) > t", id(SUMS): "s(n) > 0", id(MATRICES): "trace(S) > x + v[1]"}
    with pytest.raises(InvalidInput):
        applied_step(goal_of(let, then.get(id(let), "x > y")), taken, LIBRARY)


def leaf(*steps, uses=(), **part):
    parts = [{"relaxed": True, "instances": [], **part}]
    return {"steps": list(steps), "uses": list(uses), "parts": parts}


@pytest.mark.parametrize(
    "tree",
    [
        leaf(),
        leaf({**step("have", statement="x > 0"), "proofs": []}, uses=[0]),
        leaf({**step("have", statement="x > 0"), "proofs": [leaf()]}, uses=[0]),
        {**leaf(), "parts": []},
        {**leaf(), "by_orders": True, "opens_sums": True},
        leaf(certificate={"squares": [], "multiples": []}),
        leaf(certificate={"cases": 0, "each": []}),
        leaf({**step("assume", statement="x > 0"), "proofs": []}, uses=[0]),
        {"steps": "none"},
    ],
)
def test_a_tree_that_proves_nothing_is_rejected(tree):
    with pytest.raises(Rejected):
        check(goal_of("x: real", "x > 0"), tree, LIBRARY)


def side(*terms, relation="<"):
    """The condition that the polynomial is positive, or not negative, or 0."""
    return sign_test(((places, -x) for places, x in terms), relation, False)


def squares(*rows, multiples=()):
    rows = [{"of": of, "times": times, "root": root} for of, times, root in rows]
    return {"squares": rows, "multiples": [{"of": of, "times": x} for of, x in multiples]}


X, MINUS_X, ONE = ((0,), 1), ((0,), -1), [[[], "1"]]
BOTH = squares(([0], "1", ONE), ([1], "1", ONE))


@pytest.mark.parametrize(
    ("conditions", "certificate", "is_valid"),
    [
        ([side(X), side(MINUS_X, relation="<=")], BOTH, True),
        ([side(X, relation="<="), side(MINUS_X, relation="<=")], BOTH, False),
        ([side(X), side(MINUS_X, ((), 1))], BOTH, False),
        ([side(X), side(X)], squares(([0], "1", ONE), ([1], "-1", ONE)), False),
        ([side(X), side(X, relation="=")], squares(([0], "1", ONE), multiples=[(1, ONE)]), True),
        ([side(X), side(X, relation="<=")], squares(([0], "1", ONE), multiples=[(1, ONE)]), False),
        ([side(X)], squares(([0], "1", [])), False),
        ([side(X), some(side(MINUS_X), side(((1,), 1)))], BOTH, False),
        (
            [side(X), side(((0, 1), -1), relation="<="), side(((1,), 1), relation="<=")],
            squares(([0], "1", [[[1], "1"]]), ([1, 2], "1", ONE)),
            False,
        ),
        ([side(MINUS_X)], {"powers": [[0, [[0, 2]]]], "each": [squares()]}, False),
        (
            [side(X), side(((1,), 1)), side(X, ((1,), -1))],
            {"powers": [[0, [[2, 1]]], [1, [[2, 1]]]], "each": [squares()]},
            False,
        ),
        (
            [side(X), side(((1,), 1), MINUS_X)],
            {"powers": [[0, [[1, 1]]]], "each": [squares()]},
            False,
        ),
    ],
)
def test_a_certificate_is_accepted_only_if_it_adds_up(conditions, certificate, is_valid):
    assert certificates.refutes(certificate, conditions) is is_valid


@pytest.mark.parametrize(
    ("let", "then", "old", "new"),
    [
        ("x: positive", "2*x/(2 + x) <= log(1 + x)", "2*x", "2.02*x"),
        ("T: natural", "sum(1/t^2 for t in 1..T) <= 2 - 1/T", "2 - 1/", "2 - 2/"),
        ("a, b, c: positive", "a/(b + c) + b/(a + c) + c/(a + b) >= 3/2", "3/2", "8/5"),
        ("n: large", "sum(1/t for t in 1..n) == O(log(n))", "O(log(n))", "O(log(log(n)))"),
    ],
)
def test_a_saved_proof_replays_until_it_is_edited_into_a_false_one(
    run, folder, let, then, old, new
):
    assert (
        run("prove", "--let", let, "--then", then, "--save", "p.json", "--seconds", 90).status == 0
    )
    text, ran = (folder / "p.json").read_text(), run("replay", "p.json", "--json")
    assert (json.loads(text)["schema_version"], ran.status, ran.json["searched_again"]) == (
        2,
        0,
        False,
    )
    (folder / "p.json").write_text(text.replace(old, new))
    assert run("replay", "p.json").status == 1


@pytest.mark.parametrize("key", ["steps", "uses", "parts", "opens_sums", "matrix"])
def test_a_damaged_tree_of_an_order_is_no_internal_error(run, folder, key):
    words = "--let", "m, k: natural", "--if", "k <= m", "--then", "k == O(m)"
    assert run("prove", *words, "--save", "p.json", "--seconds", 90).status == 0
    whole = json.loads((folder / "p.json").read_text())
    rest = {name: x for name, x in whole["tree"].items() if name != key}
    for tree in (rest, *({**rest, key: junk} for junk in (3, [3], [{}], "x"))):
        (folder / "p.json").write_text(json.dumps({**whole, "tree": tree}))
        assert run("replay", "p.json").status in (0, 1)
