"""Each door that takes the language takes LaTeX too."""

import subprocess
import sys

import pytest

from margincheck.checks import agrees, check, conjecture
from margincheck.checks.formula.printing import text
from margincheck.theory import InvalidInput


def test_a_formula_is_tried_and_shown_as_it_was_read(run):
    ran = run("try", "--let", "x: positive", "--then", r"\frac{x}{1+x} \le \ln(1+x)")
    assert (ran.status, "x/(1 + x) <= log(1 + x)" in ran.out) == (0, True)


def test_a_counterexample_is_saved_and_replayed(run):
    let = ["--let", r"\epsilon: positive", "--let", r"\hat r = \frac{1}{\epsilon}"]
    statement = ["--if", r"\epsilon < 1", "--then", r"\hat{r}^2 \le \hat{r}"]
    assert run("try", *let, *statement, "--save", "c.json").status == 1
    assert run("replay", "c.json").status == 0


def test_a_proof_with_a_step_is_saved_and_replayed(run):
    statement = ["--let", "a, b: real", "--then", r"2ab \le a^2 + b^2"]
    assert run("prove", *statement, "--step", r"(a-b)^2 \ge 0", "--save", "p.json").status == 0
    assert run("replay", "p.json").status == 0


def test_a_constant_is_sharpened(run):
    statement = ["--let", "a, b: real", "--then", r"(a+b)^2 \le c(a^2 + b^2)"]
    assert run("sharpen", *statement, "--constant", "c=3", "--seconds", "5").status == 0


def test_a_file_of_lemmas_takes_latex(run, folder):
    lemma = "[mine]\nlet = ['v: vector(n)']\nthen = '\\|v\\|_2 \\le \\|v\\|_1'\n"
    (folder / "lemmas.toml").write_text(lemma)
    assert run("verify", "lemmas.toml").status == 0


def test_the_values_of_a_lemma_take_latex():
    using = [r"other(\hat u = \sum_{i,j=1}^n v_i v_j, w = \frac{1}{2})"]
    claim = conjecture("c", let="v: vector(n)", then="v @ v >= 0", using=using)
    assert [(name, text(value)) for name, value in claim.using[0].values] == [
        ("u_hat", "sum(sum(v[i]*v[j] for j in 1..n) for i in 1..n)"),
        ("w", "1/2"),
    ]


def test_a_reference_takes_latex():
    claim = agrees("square", lambda v: v @ v, r"\sum_i v_i^2", let=["v: vector(n)"])
    assert check(claim).verdict != "refuted"


@pytest.mark.parametrize(
    ("let", "kept"),
    [
        ([r"\epsilon, \hat x, y: positive"], ["epsilon, x_hat, y: positive"]),
        ([r"$\lambda_{\max}$: some positive"], ["lambda_max: some positive"]),
        (["x', x^*: vector(d)"], ["x_prime, x_star: vector(d)"]),
        ([r"\Sigma: psd(2\ell)[T_{0}]"], ["Sigma: psd(2*ell)[T_0]"]),
        ([r"\xi ~ bernoulli(\theta, n)"], ["xi ~ bernoulli(theta, n)"]),
        (
            [r"\mathcal{D}: distribution", r"x \sim \mathcal{D}"],
            ["D_cal: distribution", "x ~ D_cal"],
        ),
        (["a, b: real", r"r := \frac{a}{b}"], ["a, b: real", "r = a/b"]),
        (["A, B: psd(n)", "C = AB"], ["A, B: psd(n)", "C = A @ B"]),
        (["v: vector(n)", r"\hat v = 2*v[1]"], ["v: vector(n)", "v_hat = 2*v[1]"]),
        ([r"f(x) = \ln(1+e^x)"], ["f(x) = log(1 + e^x)"]),
        (["A: psd(n)", r"f(X) = \frac12 XA"], ["A: psd(n)", "f(X) = 1/2*X·A"]),
        (
            ["A: psd(n)", r"\phi(w: vector(n)) = w^\top A w"],
            ["A: psd(n)", "phi(w: vector(n)) = w @ A @ w"],
        ),
        (["a_0 = 1", r"a_{t+1} = \frac{a_t}{2}"], ["a(0) = 1", "a(t + 1) = a(t)/2"]),
        (["a_1 = 1", "a_t = t a_{t-1}"], ["a(1) = 1", "a(t) = t*a(t - 1)"]),
        (["a(0) = 1", r"a(t) = \sqrt{a(t-1)}"], ["a(0) = 1", "a(t) = sqrt(a(t - 1))"]),
        (["a_0 = 1", r"b = \sqrt{a_0}"], ["a_0 = 1", "b = sqrt(a_0)"]),
    ],
)
def test_a_declaration_is_kept_in_the_language(let, kept):
    assert list(conjecture("c", let=let, then="1 > 0").over.let) == kept


LET = ["a, b, x: real", "A, B: psd(n)", "v: vector(n)", "x_star: real"]


@pytest.mark.parametrize(
    ("then", "read"),
    [
        ("|x| < 1", "abs(x) < 1"),
        ("a + b = 1", "a + b == 1"),
        ("AB = BA", "A @ B == B @ A"),
        ("2v_1 ≤ x^*", "2*v[1] <= x_star"),
        ("a/b*x < 1", "a/b*x < 1"),
        ("A*B == B^2", "A*B == B^2"),
        ("x^10 > 0", "x^10 > 0"),
    ],
)
def test_only_what_the_language_refuses_is_tried_as_latex(then, read):
    assert text(conjecture("c", let=LET, then=then).conclusion) == read


@pytest.mark.parametrize(
    ("then", "advice"),
    [
        ("2x <= a", "write a product with *"),
        ("|v| < 1", "write abs(x), norm(v)"),
        ("a(n) > 0", "a is not a function"),
        ("trace(exp(A)) > 0", "expm"),
        (r"\sqrt{y} > 0", "unknown name y"),
        (r"\|Av\| + A = 1", "that is how the LaTeX"),
    ],
)
def test_the_refusal_fits_what_was_typed(then, advice):
    with pytest.raises(InvalidInput) as refusal:
        conjecture("c", let=LET, then=then)
    assert advice in str(refusal.value)


def test_a_statement_in_the_language_does_not_load_the_translator():
    program = (
        "import sys; from margincheck.checks import conjecture;"
        "conjecture('c', let='x: real', then='x^2 >= 0');"
        "print('margincheck.checks.formula.tex' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.strip() == "False"
