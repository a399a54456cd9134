"""What the prover's methods prove, and what they must not."""

import random
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.model.claim import without_unread
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.prover import Prover
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved
from margincheck.theory.errors import InvalidInput

EXAMPLES = Path(__file__).parents[2] / "examples"
APPENDIX = lemma_files.read(EXAMPLES / "appendix.toml")
LAW, ABC = ["D: distribution", "x ~ D", "t: positive"], "a, b, c: positive"


def proof_of(claim, seconds=float("inf")):
    with suppress(Unproved):
        return ProofSearch(claim).conclusion(time.monotonic() + seconds)
    return None


@pytest.mark.parametrize("id", APPENDIX)
def test_each_lemma_of_the_appendix_is_proved(id):
    assert set(proof_of(APPENDIX[id]).facts) <= {"rayleigh"}


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        # False by a hair.
        ("x: positive", [], "2.02*x/(2 + x) <= log(1 + x)"),
        ("x: positive", "x < 3", "exp(x) - 1 - x <= 0.99*x^2/(2*(1 - x/3))"),
        (["p: positive", "t: real"], "p < 1", "log(1 - p + p*exp(t)) <= p*t + t^2/8.08"),
        ("x: real", [], "exp(x) > 1 + x"),
        (LAW, [], "P(abs(x - E(x)) >= t) <= 0.99*Var(x)/t^2"),
        ("T: natural", [], "sum(1/t^2 for t in 1..T) <= 2 - 1.01/T"),
        ("p, q: weights(n)", "min(q) > 0", "kl(p, q) > 0"),
        (ABC, [], "a/(b + c) + b/(a + c) + c/(a + b) >= 1.5001"),
        # Past a pole, or on premises with a gap.
        ("x: positive", [], "exp(x) - 1 - x <= x^2/(2*(1 - x/3))"),
        ("x: positive", "x < 1 or x > 3", "log(x + 1) + 1/(2 - x) >= 1/2"),
        (["x: real", "n: natural"], [], "(1 + x)^n >= 1 + n*x"),
        ("n: natural", "n != 3 and n != 4", "2^n > n^2"),
        (LAW, [], "P(x >= t) <= E(x)/t"),
        # True only if matrices commute, or are semidefinite.
        ("A, B: psd(n)", "A << B", "A^2 << B^2"),
        ("A, B: psd(n)", [], "A @ B + B @ A >> 0"),
        ("A, B, C: psd(n)", [], "trace(A @ B @ C) >= 0"),
        ("A: matrix(n, n)", [], "trace(A @ A) >= 0"),
        ("A, B: matrix(n, n)", ["A >> 0", "B >> 0"], "trace(A @ B) >= 0"),
        ("A: psd(n)", [], "trace(A @ inv(A + I(n))) > 0"),
        # True only of independent draws, or of a sum with terms.
        (LAW, [], "E(x*x) == E(x)*E(x)"),
        ("n: natural", [], "sum(1/t for t in 2..n) > 0"),
    ],
)
def test_a_false_lemma_is_not_proved(let, given, then):
    """Samples would end most of these searches at once, and leave the checker untried."""
    with mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False):
        assert proof_of(conjecture("c", let=let, given=given, then=then), 2) is None


@pytest.mark.parametrize(
    ("given", "then"),
    [
        ([], "a/(b + c) + b/(a + c) + c/(a + b) >= 3/2"),
        ([], "(a*b + b*c + c*a)*(1/(a + b)^2 + 1/(b + c)^2 + 1/(c + a)^2) >= 9/4"),
        ("a + b + c == 3", "a/(1 + b^2) + b/(1 + c^2) + c/(1 + a^2) >= 3/2"),
        ("a*b*c == 1", "(a - 1 + 1/b)*(b - 1 + 1/c)*(c - 1 + 1/a) <= 1"),
    ],
)
def test_a_certificate_does_what_the_second_solver_cannot(given, then):
    found = check(conjecture("c", let=ABC, given=given, then=then, expected="proved"))
    assert (found.verdict, found.proof.certificates > 0) == ("proved", True)
    assert "squares" in str(found)


def test_a_proof_names_its_method_and_says_where_it_may_have_no_value(run):
    ran = run("prove", "--let", "x: real", "--then", "log(1 + x) >= x/(1 + x)", "--seconds", 60)
    assert (ran.status, "tangent" in ran.out, "wherever it has a value" in ran.out) == (
        0,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("let", "then"),
    [("x: real", "sin(x) <= 1"), ("A: symmetric(n)", "A @ I(n) << eig(A, 1)*I(n)")],
)
def test_a_fact_in_other_words_is_not_proved(let, then):
    found = check(conjecture("c", let=let, then=then, expected="proved"))
    assert (found.proof, "textbook fact" in found.note) == (None, True)


@pytest.mark.parametrize("seed", range(40))
def test_a_generated_statement_that_is_refuted_has_a_solution(root, monkeypatch, seed):
    """The unknowns' true values on a counterexample meet all that the encoding says of them."""
    monkeypatch.syspath_prepend(root / "benchmarks")
    from method_statements import statement

    with suppress(InvalidInput, NoMethod):
        _, let, given, then = statement(random.Random(seed))
        claim = without_unread(conjecture("c", let=let, given=given, then=then))
        problem = Problem(goals_of(claim)[-1], ())
        answers = Prover(problem).search(problem.fails, is_quick=True)
        is_impossible = all(each.is_impossible for each in answers)
        assert not (is_impossible and Investigation(claim, Budget(10, 300), 0).refute())
