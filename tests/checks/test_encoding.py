"""The prover's encoding against the exact evaluator, on generated formulas and cases."""

from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from margincheck.checks import conjecture, points, spectra
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.kernel.audit.case import Case
from margincheck.checks.kernel.audit.encoding import audit_encoding
from margincheck.checks.kernel.audit.true_values import TrueValues
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.tally import Tally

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


def audit_on(claim, cases):
    """Holds the encoding, and every instance of a fact, to the evaluator. Returns the problem."""
    problem = Problem(goals_of(claim)[0], facts())
    cases = [Case(each, seed) for seed, each in enumerate(cases)]
    audit_encoding(problem, problem.instances, cases)
    return problem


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
        audit_on(claim, cases)


OPERANDS = ["(gamma - 1)", "(gamma + 1)", "(-gamma - 1)", "(m - 2)", "k", "trace_inverse"]
OPERANDS += ["(-trace_inverse)"]


@pytest.mark.parametrize("form", [*FORMS, *PAIRS, "tail_radius2({})"])
def test_each_operation_has_the_evaluators_value_on_each_kind_of_operand(form):
    case = {"points": ((Fraction(1), Fraction(2)),) * 2, "gamma": Fraction(1, 4), "k": 1}
    for operands in product(OPERANDS, repeat=form.count("{}")):
        number = form.format(*operands)
        ends = ["-2", "-1", "-0.5", "0", "0.5", "1", "2"]
        for then in (f"{number} <= {end}" for end in (ends if len(operands) == 1 else ends[::3])):
            claim = conjecture("c", over="points", then=then)
            if "%" in form and "inverse" in number:
                with pytest.raises(NoMethod):
                    audit_on(claim, [case])
            else:
                audit_on(claim, [case])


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
        problem = audit_on(conjecture("c", over="spectra", then=f"{total} == {value}"), [case])
        unknowns, answers = problem.unknowns, set()
        places = [i for i, each in enumerate(unknowns.all) if each.name.startswith("cut_")]
        definitions = set(unknowns.definitions) - {each.condition for each in problem.scalings}
        for cuts in product(range(len(spectrum) + 3), repeat=len(places)):
            at_the_cuts = Case(case, 0)
            at_the_cuts.known |= zip(
                map(unknowns.stands_for, places), map(Fraction, cuts), strict=True
            )
            is_met = TrueValues(unknowns, at_the_cuts).is_met
            if all(map(is_met, definitions)):
                answers.add((is_met(problem.holds), is_met(problem.fails)))
        assert answers == {(True, False)}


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
