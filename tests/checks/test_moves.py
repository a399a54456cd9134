"""What the moves of probability and convexity prove, and what they must not."""

import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType
from unittest import mock

import pytest

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.language.description import as_typed
from margincheck.checks.model.claim import without_unread
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.python.creation import unregistered
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved

ROOT = Path(__file__).parents[2]
with unregistered():
    # The plugin would run the claims of a plain dict as tests of their own.
    MOVES = MappingProxyType(lemma_files.read(ROOT / "examples" / "moves.toml"))
    FURTHER = MappingProxyType(lemma_files.read(ROOT / "benchmarks" / "move_lemmas.toml"))
OPEN = {
    *("parallel-sum", "similar-determinants", "fourth-norm-below-second", "variance-of-lipschitz"),
    *("stationary-is-least", "dual-of-sum", "best-signs", "no-successes", "mean-near-median"),
    "fourth-moment-of-sub-gaussian",
}
DESCENT = [
    *("f: function(d)", "v, z: vector(d)", "L: positive", "x(0) = v"),
    "x(t) = x(t - 1) - grad(f, x(t - 1))/L",
]
SMOOTH = ["convex(f)", "smooth(f, L)", "minimises(z, f)"]
SAMPLE = ["D: distribution", "x ~ D", "X ~ D(n)", "t: positive"]


def proof_of(claim, seconds=float("inf")):
    with suppress(Unproved):
        return ProofSearch(without_unread(claim)).conclusion(time.monotonic() + seconds)
    return None


@pytest.mark.parametrize("id", [id for id, claim in MOVES.items() if not claim.existing])
def test_each_move_is_proved(id):
    assert proof_of(MOVES[id])


def test_a_constant_gets_a_formula_whose_proof_can_be_replayed(run, tmp_path):
    typed, path = as_typed(MOVES["archimedes"]), tmp_path / "proof.json"
    flags = [*(f"--let={x}" for x in typed["let"]), f"--if={typed['given'][0]}", "--seconds=60"]
    assert (
        "N = ceil(1/eps) serves"
        in run("prove", *flags, "--then", typed["then"], "--save", path).out
    )
    assert run("replay", path, "--seconds=60").out.startswith("confirmed")


@pytest.mark.parametrize("name", ["hoeffding", "gradient_descent"])
def test_each_example_in_steps_is_proved(name):
    (claim,) = lemma_files.read(ROOT / "examples" / f"{name}.toml").values()
    search = ProofSearch(claim)
    assert all(search.take(step, float("inf")) for step in claim.steps)
    assert search.conclusion(float("inf")).facts


@pytest.mark.sweep(
    *("woodbury", "leverage-after-update", "weighted-geometric-sum", "bernstein", "weak-law"),
    *("all-draws-miss", "variance-of-a-batch", "variance-under-a-product", "linear-rate"),
    *("average-of-linear-class", "mean-of-gaussian-maximum", "best-step-contracts", "slopes-rise"),
    *("interpolation", "best-weights", "reciprocals-vanish", "stochastic-step", "ghost-draw"),
    *("chi-squared-tail", "half-gaussian-tail", "uniform-convergence", "online-gradient-descent"),
)
@pytest.mark.parametrize("id", [each for each in FURTHER if each not in OPEN])
def test_further_lemmas_are_proved(id):
    assert proof_of(FURTHER[id])


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("geometric-sum", "r^n - 1", "r^n - 1.01"),
        ("push-through", "inv(I(m)", "inv(1.01*I(m)"),
        ("same-gram-matrix", "<= norm(v)", "<= 0.99*norm(v)"),
        ("norm-below-largest-entry", "sqrt(n)", "0.99*sqrt(n)"),
        ("signs-have-mean-zero", "== 0", "== 0.01"),
        ("mean-is-linear", "== norm", "== 1.01*norm"),
        ("jensen-for-a-norm", "<= E", "<= 0.99*E"),
        ("symmetry-of-signs", "== E", "== 1.01*E"),
        ("union-bound", "<= sum", "<= 0.99*sum"),
        ("generating-function-of-signs", "^2/2", "^2/2.02"),
        ("tail-of-signs", "t^2/2", "t^2/1.4"),
        ("gaussian-tail", "t^2/2", "t^2/1.98"),
        ("massart", "sqrt(2*", "sqrt(0.7*"),
        ("tail-from-every-rate", "t^2/2", "t^2/1.98"),
        ("norm-as-a-sup", "<= 1)", "<= 1.01)"),
        ("co-coercivity", "^2/L", "^2/(0.99*L)"),
        ("jensen", "<= E", "<= -0.01 + E"),
        ("five-steps-of-gradient-descent", "4*n + 2", "4*n + 2.01"),
    ],
)
def test_a_move_with_a_wrong_constant_is_not_proved(id, old, new):
    """Samples would end some of these searches at once, and leave the checker untried."""
    typed = as_typed(MOVES[id])
    assert old in typed["then"]
    claim = conjecture(
        "c", let=typed["let"], given=typed["given"], then=typed["then"].replace(old, new)
    )
    with mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False):
        assert proof_of(claim, 2) is None


def test_a_witness_does_not_serve_for_a_wrong_constant():
    typed, witnesses = as_typed(MOVES["archimedes"]), {"N": "ceil(1/eps)"}
    false = conjecture("c", let=typed["let"], given=typed["given"], then="1/n <= eps - 0.01")
    with mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False):
        assert ProofSearch(MOVES["archimedes"]).with_witnesses(witnesses, float("inf"))
        with pytest.raises(Unproved):
            ProofSearch(false).with_witnesses(witnesses, time.monotonic() + 2)


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        # True only of independent entries, or of a symmetric law.
        (["D: distribution(d)", "g ~ D"], [], "Var(sum(g)) == sum(Var(g[i]) for i in 1..d)"),
        (["D: distribution(d)", "g ~ D"], [], "E(prod(g)) == prod(E(g[i]) for i in 1..d)"),
        (SAMPLE, "subgaussian(x, 1)", "E(exp(t*(x + x))) <= exp(t^2)"),
        (["b ~ bernoulli(1/3, n)"], [], "E(max(b)) == E(max(-b))"),
        (SAMPLE, [], "P(sum(X)/n - E(x) >= t) <= exp(-2*n*t^2)"),
        # True only of another class of functions.
        (DESCENT, "smooth(f, L)", "(grad(f, v) - grad(f, z)) @ (v - z) >= 0"),
        (DESCENT, ["convex(f)", "minimises(z, f)"], "grad(f, z) == 0"),
        (DESCENT, ["strongly_convex(f, -L)", "concave(f)"], "f(v) >= f(z) + grad(f, z) @ (v - z)"),
        # True only if an extreme is attained, or is finite.
        ("a: real", [], "any(1/y <= 0*a for y in positive)"),
        ("a: positive", [], "inf(a/y for y in positive) > 0"),
        ("a: real", [], "sup(a*y for y in real) - 1 < sup(a*y for y in real)"),
    ],
)
def test_a_move_is_not_made_where_its_conditions_fail(let, given, then):
    with mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False):
        assert proof_of(conjecture("c", let=let, given=given, then=then), 2) is None


def test_a_proof_lists_the_named_theorems_that_it_uses():
    assert proof_of(FURTHER["hoeffding"]).facts == ("hoeffding-lemma",)
    assert proof_of(FURTHER["log-det-of-update"]).facts == ("determinant-lemma",)


@pytest.mark.parametrize(
    ("let", "given", "then", "fact"),
    [
        ("u, v: vector(n)", [], "u @ v <= norm(u, 3)*norm(v, 3/2)", "holder"),
        ("B, C: matrix(k, k)", [], "det(C)*det(B) == det(B @ C)", "determinant-of-product"),
        (["y ~ gaussian", "s: real"], [], "E(exp(s*y)) == exp(s^2/2)", "gaussian-generating"),
    ],
)
def test_a_named_theorem_is_reported_as_that_and_is_not_proved(let, given, then, fact):
    search = ProofSearch(conjecture("c", let=let, given=given, then=then))
    with pytest.raises(Unproved, match=f"{fact}.* which the prover only assumes"):
        search.conclusion(time.monotonic() + 5)


def test_an_instance_of_one_fact_is_proved_if_it_follows_from_others():
    assert proof_of(FURTHER["interpolation"]).facts == ("convex-tangent", "smooth-pair")


def test_a_potential_may_be_said_to_fall_at_each_step():
    let = [*DESCENT, "n: natural", "V(t) = t*(f(x(t)) - f(z)) + L*norm(x(t) - z)^2/2"]
    then, step = "f(x(n)) - f(z) <= L*norm(v - z)^2/(2*n)", "all(V(t) <= V(t - 1) for t in 1..n)"
    claim = conjecture("c", let=let, given=SMOOTH, then=then, steps=step, expected="proved")
    assert check(claim, profile="quick").verdict == "proved"


def test_the_prover_gives_up_at_once_where_the_classes_do_not_imply_the_claim():
    claim = conjecture("c", let=DESCENT, given=SMOOTH, then="f(x(2)) - f(z) <= L*norm(v - z)^2/11")
    with mock.patch("margincheck.checks.kernel.solvers.ask") as solvers:
        assert proof_of(claim) is None
    solvers.assert_not_called()


@pytest.mark.parametrize(
    ("then", "stated", "best"),
    [
        ("f(x(2)) - f(z) <= c*L*norm(v - z)^2", 1, Fraction(1, 10)),
        ("f(x(1)) - f(z) <= L*norm(v - z)^2/c", 2, 6),
        ("norm(grad(f, x(1))) <= c*L*norm(v - z)", 1, Fraction(1, 2)),
    ],
)
def test_sharpen_finds_the_best_constant_of_a_method_and_proves_it(then, stated, best):
    given = " and ".join(SMOOTH)
    claim = conjecture("c", let=DESCENT, given=given, then=then, constants={"c": stated})
    (found,) = sharpen(claim, profile="quick").constants
    assert (found.proved_at, found.best_possible) == (best, True)
    assert found.failure


def test_a_sampled_statement_is_proved_and_still_tested():
    let, then = ["z ~ gaussian", "t: real"], "E(exp(t*z)) <= exp(t^2)"
    result = check(conjecture("c", let=let, then=then, expected="proved"), profile="quick")
    assert (result.verdict, result.proof.facts) == ("proved", ("gaussian-generating",))
    assert result.sampling.draws > 0
