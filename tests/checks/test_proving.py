from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy

from margincheck.checks import Claim, Domain, Real, catalogue, check, conjecture, points, sharpen
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.kernel import solvers
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import Fact, facts
from margincheck.checks.preludes.points import PRELUDE
from margincheck.checks.preludes.prelude import read
from margincheck.checks.proving import prover
from margincheck.checks.proving.certifying.splitting import Certifier
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.proposers import large_points
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.runs import Runs, from_runs
from margincheck.theory.dimension import symbolic
from margincheck.theory.shattering import symbolic as shattering

PROVED = [claim for claim in catalogue().values() if claim.expected == "proved"]


def test_check_says_held_unless_a_proof_was_asked_for():
    claim = conjecture("c", over="spectra", then="k*eigenvalue(k) <= trace")
    held, proved = check(claim), check(replace(claim, expected="proved"))
    assert (held.verdict, proved.verdict, held.proof) == ("held", "proved", proved.proof)
    assert "proved, given tail-falls, tail-is-convex" in str(held)
    assert held.cases > 40


def test_a_polynomial_claim_on_numbers_needs_no_fact():
    x, y = sympy.symbols("x y")
    over = Domain("reals", x=Real(None, None), y=Real(None, None))
    assert check(Claim("c", over=over, then=2 * x * y <= x**2 + y**2)).proof.facts == ()
    assert check(Claim("c", over=over, then=(x - 3.7) ** 2 + (y + 19) ** 2 >= 0.01)).failure


@pytest.mark.parametrize("id", ["eigenvalue-lemma", "k-below-dimension-and-norm"])
def test_each_fact_of_a_proof_is_needed(id):
    used, problem = check(id).proof.facts, Problem(goals_of(catalogue()[id])[0], facts())
    instances = problem.instances
    for spare in used:
        problem.instances = [each for each in instances if each.fact in set(used) - {spare}]
        assert prover.Prover(problem).search(problem.fails)[-1].model


def test_one_solver_alone_is_no_proof(monkeypatch):
    monkeypatch.setattr(solvers, "_CVC5_WAYS", [("lemmas", 1)])
    monkeypatch.setattr(Certifier, "certificate", lambda self: None)
    result = check(
        conjecture(
            "c", over="spectra", then="k_gamma(gamma/2) <= 4*k_gamma(gamma)", expected="proved"
        )
    )
    assert (result.verdict, result.proof) == ("held", None)
    assert "neither cvc5 nor a certificate" in result.note


def test_a_false_fact_is_an_internal_error_and_never_a_verdict(monkeypatch):
    wrong = Fact("wrong", points.domain, (read("m <= 3", PRELUDE.names),), {}, True)
    monkeypatch.setattr("margincheck.checks.kernel.library.facts", lambda: [wrong])
    with pytest.raises(AssertionError, match="both refuted and proved"):
        check(conjecture("c", over="points", then="m <= 4"))


def test_a_solver_that_overruns_is_stopped_and_replaced(monkeypatch):
    hard = "".join(f"(declare-const {x} Int)(assert (> {x} 1))" for x in ("x0", "x1", "x2"))
    hard += "(assert (= (+ (* x0 x0 x0) (* x1 x1 x1)) (* x2 x2 x2)))(check-sat)"
    with monkeypatch.context() as patch:
        patch.setattr(solvers, "_OVERRUN_SECONDS", 0.5)
        assert solvers.ask("z3", "nlsat", hard, 10**9, np.inf).answer == "stopped"
    assert solvers.ask("z3", "nlsat", hard, 1000, np.inf).answer == "unknown"


def test_runs_are_the_spectrum_that_they_stand_for():
    runs = from_runs([(Fraction(1), 150), (Fraction(7), 2), (Fraction(0), 3), (Fraction(1), 5)])
    plain = (Fraction(7),) * 2 + (Fraction(1),) * 155 + (Fraction(0),) * 3
    assert (type(runs), tuple(runs), [runs[i] for i in range(160)]) == (Runs, plain, list(plain))
    assert all(symbolic.tail(runs, k) == sum(plain[k:]) for k in range(170))


@pytest.mark.parametrize("family", large_points.FAMILIES, ids=lambda family: family.name)
@pytest.mark.parametrize("count", [2, 3, 11])
def test_a_familys_closed_forms_are_those_of_its_members(family, count):
    claim = conjecture("c", over="points", then="k > 0")
    search = large_points.FamilySearch(Tally(claim), family, Budget(0, 0), 0)
    small = ((Fraction(2), Fraction(1), Fraction(0)), (Fraction(-1), Fraction(3), Fraction(1)))
    case = {"points": small, "k": 1, "[t]": count, "[s]": Fraction(3, 2), "[c]": Fraction(1, 3)}
    full = search.in_full(case)
    words = [
        "m",
        "d",
        "k",
        "margin",
        "radius2",
        "lambda_min",
        "lambda_max",
        "trace",
        "trace_inverse",
    ]
    for text in [*words, *(f"tail_radius2({j})" for j in (0, 1, 2, count, 3 * count + 1))]:
        word = read(text, PRELUDE.names)
        assert Evaluation(case).value(search.in_closed_form(word)) == Evaluation(full).value(word)


@pytest.mark.parametrize("coupling", [-1, 2])
def test_structure_gives_the_hardest_labelling_that_enumeration_does(coupling):
    block = np.full((7, 7), coupling) + np.diag(np.arange(20, 27))
    for matrix in (block, np.kron([[3, 0], [0, 1]], block)):
        form = tuple(tuple(map(Fraction, row)) for row in matrix.tolist())
        value, signs = shattering._hardest_by_structure(form)
        assert (
            value == shattering.hardest_labelling(form)[0] == shattering.quadratic_form(form, signs)
        )


@pytest.mark.parametrize(
    ("over", "then"),
    [("spectra", "trace > 0"), ("points", "d > 1 or m > 1"), ("spectra", "alpha < 0.999")],
)
def test_corners_come_first(over, then):
    assert Investigation(conjecture("c", over=over, then=then), Budget(0, 0), 0).refute()


def test_long_spectra_are_tried_where_the_prover_has_no_method():
    result = check(conjecture("c", over="spectra", then="k_gamma(gamma) < 5000 + 1^alpha"))
    assert result.verdict == "refuted"


def test_a_constant_that_is_proved_and_refuted_just_beyond_is_best_possible():
    details = {"over": "spectra", "given": ["d > 1"], "constants": {"c": 3}}
    found = sharpen(
        conjecture("c", then="k_gamma(gamma) <= c*k_gamma(1.5*gamma) + 1", **details),
        profile="quick",
    )
    (constant,), (premise,) = found.constants, found.premises
    assert (constant.proved_at, constant.best_possible) == (Fraction(9, 4), True)
    assert (premise.failure, premise.proof is None) == (None, False)
    assert "best possible" in str(found)
