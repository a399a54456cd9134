"""The prover's encoding against the exact evaluator, on generated formulas and cases."""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import product
from unittest import mock

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from margincheck.checks import conjecture, points, spectra
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.kernel.encoding.conditions import Junction, SignTest
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.language.outcomes import Status, decide
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.tally import Tally
from margincheck.theory import Undecided
from margincheck.theory.arithmetic import algebraic

WORDS = {
    "spectra": (["d", "k", "gamma", "alpha", "trace"], ["tail", "eigenvalue", "k_gamma"]),
    "points": (
        ["m", "d", "k", "gamma", "margin", "trace", "radius2", "lambda_min"],
        ["tail_radius2"],
    ),
}
FORMS = [
    "(-{})",
    "({})^2",
    "({})^0",
    "({})^-1",
    "({})^(-3/2)",
    "sqrt({})",
    "ceil({})",
    "floor({})",
    "abs({})",
    "sign({})",
]
PAIRS = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "min({}, {})", "max({}, {})"]
PAIRS += ["({} % {})", "({} if k > gamma + 1 else {})", "(1 if {} > 0 else {})"]


def formulas(over):
    names, functions = WORDS[over]
    leaves = [
        *names,
        "0",
        "1",
        "2",
        "(1/2)",
        "(k - 1)",
        *["trace_inverse"] * 4 * (over == "points"),
    ]
    forms = FORMS + [f"{name}({{}})" for name in functions] * 3
    numbers = st.recursive(
        st.sampled_from(leaves),
        lambda inner: (
            st.builds(str.format, st.sampled_from(forms), inner)
            | st.builds(str.format, st.sampled_from(PAIRS), inner, inner)
        ),
        max_leaves=4,
    )
    signs = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])
    relations = st.builds("{} {} {}".format, numbers, signs, numbers)
    logic = st.sampled_from(
        ["{}", "{}", "not {}", "{} and {}", "{} or {}", "{} implies {}", "{} iff {}"]
    )
    return st.builds(str.format, logic, relations, relations)


def encoded(claim):
    """The problem, with what each unknown stands for."""
    meanings, get = [], Unknowns.get

    def recording(self, name, *keys, **options):
        term = get(self, name, *keys, **options)
        meanings.extend([(name, keys)] * (len(self.all) - len(meanings)))
        return term

    with (
        mock.patch.object(Unknowns, "get", recording),
        mock.patch.object(Problem, "_fix_the_scale"),
    ):
        return Problem(goals_of(claim)[0], facts()), meanings


def true_values(meanings, case, language, cuts=()):
    """Each unknown's value on the case; 1 where it has none, since any value must then do."""
    values, cuts = [], iter(cuts)

    def at(polynomial):
        terms = zip(
            polynomial.monoms(), map(algebraic.to_fraction, polynomial.coeffs()), strict=True
        )
        return sum(
            (
                math.prod((x ** int(n) for x, n in zip(values, powers, strict=False) if n), start=c)
                for powers, c in terms
            ),
            Fraction(0),
        )

    def value(name, keys):
        array = case.get("points", case.get("spectrum"))
        arguments = [at(key.above) / at(key.below) for key in keys[:1] if isinstance(key, Term)]
        if name in ("cut", "level"):
            return next(cuts) if name == "cut" else 1
        if not keys:
            return case[name]
        if name in ("floor", "root"):
            return (
                math.floor(*arguments) if name == "floor" else algebraic.root(*arguments, keys[1])
            )
        if name == "dependent":
            return int(points.margin.definition.exact(array) == 0)
        word = getattr(language, name)
        found = word.definition.exact(array, *(x + (name == "eigenvalue") for x in arguments))
        return 1 if isinstance(found, float) else found

    for meaning in meanings:
        try:
            found = value(*meaning)
        except ArithmeticError:
            found = 1
        values.append(Fraction(found) if isinstance(found, int) else found)
    return values


def is_met(condition, values):
    if isinstance(condition, Junction):
        return (all if condition.word == "and" else any)(is_met(p, values) for p in condition.parts)
    if not isinstance(condition, SignTest):
        return condition
    total = sum(
        math.prod((values[i] for i in m), start=Fraction(c)) for m, c in condition.polynomial
    )
    return {"<": total.__lt__, "<=": total.__le__, "=": total.__eq__}[condition.relation](0)


@pytest.mark.parametrize("over", WORDS)
@settings(max_examples=150, phases=[Phase.generate])
@given(data=st.data())
def test_the_encoding_agrees_with_the_exact_evaluator(over, data):
    language = {"spectra": spectra, "points": points}[over]
    premises = data.draw(st.lists(formulas(over), max_size=1))
    claim = conjecture("c", over=over, given=premises, then=data.draw(formulas(over)))
    corners = st.sampled_from(list(corner_cases(Tally(claim))))
    cases = data.draw(st.tuples(corners, corners, corners, language.domain.strategy))
    with suppress(NoMethod):
        assert disagreements(claim, cases, language) == []


OPERANDS = ["(gamma - 1)", "(gamma + 1)", "(-gamma - 1)", "(m - 2)", "k", "trace_inverse"]
OPERANDS += ["(-trace_inverse)"]


@pytest.mark.parametrize("form", [*FORMS, *PAIRS, "tail_radius2({})"])
def test_each_operation_has_the_evaluators_value_on_each_kind_of_operand(form):
    case = {"points": ((Fraction(1), Fraction(2)),) * 2, "gamma": Fraction(1, 4), "k": 1}
    for operands in product(OPERANDS, repeat=form.count("{}")):
        number = form.format(*operands)
        ends = ["-2", "-1", "-0.5", "0", "0.5", "1", "2"]
        for then in (f"{number} <= {end}" for end in (ends if len(operands) == 1 else ends[::3])):
            with suppress(*[NoMethod] * ("%" in form and "inverse" in number)):
                assert (
                    disagreements(conjecture("c", over="points", then=then), [case], points) == []
                )


@pytest.mark.parametrize("ends", ["1..d", "k + 1..d", "2..k", "1..d + 2"])
@pytest.mark.parametrize(
    "term",
    [
        "3 - 2*L for",
        "min(1, L/gamma^2) for",
        "max(gamma - L, 0) for",
        "abs(2 - L) for",
        "min(L, 1.5, 5 - L) for",
        "max(1, min(L, 3)) for",
        "L for / if L > gamma",
        "L for / if gamma >= L",
        "1 for / if -L <= -2",
        "min(L, 3) for / if L < 4",
    ],
)
def test_a_sum_over_a_spectrum_has_the_evaluators_value_at_every_valid_cut(term, ends):
    body, _, condition = term.replace("L", "eigenvalue(i)").partition(" for")
    total = f"sum({body} for i in {ends}{condition.removeprefix(' /')})"
    for spectrum, k in (((5, 2, 2, 0), 3), ((4, 3, 1), 1), ((1,), 1)):
        case = {"spectrum": tuple(map(Fraction, spectrum)), "gamma": Fraction(2), "k": k}
        value = Evaluation(case).value(
            conjecture("c", over="spectra", then=f"{total} > 0").conclusion.left
        )
        problem, meanings = encoded(conjecture("c", over="spectra", then=f"{total} == {value}"))
        count, answers = sum(name == "cut" for name, _ in meanings), set()
        for cuts in product(range(len(spectrum) + 3), repeat=count):
            values = true_values(meanings, case, spectra, cuts)
            if all(is_met(each, values) for each in problem.unknowns.definitions):
                answers.add((is_met(problem.holds, values), is_met(problem.fails, values)))
        assert answers == {(True, False)}


def disagreements(claim, cases, language):
    """Also each definition or fact that a case breaks."""
    (problem, meanings), found = encoded(claim), []
    assumed = [*problem.unknowns.definitions, *(each.condition for each in problem.instances)]
    for case in cases:
        if (status := decide(claim, case).status) in (Status.UNDECIDED, Status.TOO_CLOSE):
            continue
        with suppress(Undecided):
            values = true_values(meanings, case, language)
            found += [each for each in assumed if not is_met(each, values)]
            met = [is_met(each, values) for each in (problem.holds, problem.fails)]
            found += [(claim.conclusion, case)] * (
                met != [status is Status.HOLDS, status is Status.FAILS]
            )
    return found


@pytest.mark.parametrize(
    ("then", "is_fixed"),
    [
        ("k_gamma(gamma) <= ceil(trace/gamma^2)", True),
        ("k_gamma(alpha*gamma) >= sqrt(trace)/gamma", True),
        ("k_gamma(gamma) <= trace/gamma", False),
        ("k_gamma(gamma) <= ceil(gamma)", False),
        ("k_gamma(gamma) > 1 or trace <= 5", False),
    ],
)
def test_the_margin_is_set_to_one_only_where_the_scale_does_not_matter(then, is_fixed):
    problem = Problem(goals_of(conjecture("c", over="spectra", then=then))[0], facts())
    text = problem.text(True, [], relaxed=True)
    assert ("(assert (= gamma_0 1.0))" in text, "(= alpha" in text) == (is_fixed, False)
