"""How the sentences of a result, and the lines of its proof, are read."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from margincheck.checks.language.description import statement
from margincheck.checks.language.parser import conjecture
from margincheck.checks.papers.reading import Supplied
from margincheck.checks.papers.results import read_result
from margincheck.checks.papers.source.paper import read_paper
from margincheck.theory.errors import InvalidInput

PREAMBLE = r"""\documentclass{article}\newtheorem{lemma}{Lemma}\newtheorem{assumption}{Assumption}
\newcommand{\R}{\mathbb{R}}\newcommand{\N}{\mathbb{N}}\newcommand{\E}{\mathbb{E}}
\DeclareMathOperator{\tr}{tr}\DeclareMathOperator*{\argmin}{arg\,min}\begin{document}
"""


@pytest.fixture
def read(tmp_path):
    def read(statement, proof="", before="", supplied=None):
        proof = proof and rf"\begin{{proof}}{proof}\end{{proof}}"
        text = rf"{before}\begin{{lemma}}{statement}\end{{lemma}}{proof}\end{{document}}"
        (path := tmp_path / "paper.tex").write_text(PREAMBLE + text, encoding="utf-8")
        paper = read_paper(path)
        return read_result(paper.theorems[0], paper, supplied or Supplied())

    return read


def shown(reading):
    return " | ".join(["; ".join(reading.let), "; ".join(reading.given), str(reading.then)])


WHOLLY_READ = {
    r"For all $x > 0$, $\frac{x}{1+x} \le \ln(1+x)$.": "x: positive |  | x/(1 + x) <= log(1 + x)",
    r"$\ln(1+x) \le x$ for all $x > -1$.": "x: real | x > -1 | log(1 + x) <= x",
    r"\[ \log(1+x) \le x, \qquad x > -1. \]": "x: real | x > -1 | log(1 + x) <= x",
    r"\[ x \le x^2, \quad \forall x \in [1, \infty). \]": "x: positive | x >= 1 | x <= x^2",
    r"\[ x \le x^2 \text{ for $x \ge 1$.} \]": "x: positive | x >= 1 | x <= x^2",
    r"$\forall x \in (0,1]: x^2 \le x$.": "x: positive | x <= 1 | x^2 <= x",
    r"For every integer $T \ge 1$, \[ \sum_{t=1}^T t \le T^2. \]": (
        "T: natural |  | sum(t for t in 1..T) <= T^2"
    ),
    r"If $a, b \ge 0$ and $a + b = 1$, then $ab \le 1/4$.": (
        "a: real; b: real | a >= 0; b >= 0; a + b == 1 | a*b <= 1/4"
    ),
    r"For $0 < a, b < 1$, \[ ab < 1. \]": "a: positive; b: positive | a < 1; b < 1 | a*b < 1",
    r"Let $k \le n$ be positive integers. Then $k \le n^2$.": (
        "k: natural; n: natural | k <= n | k <= n^2"
    ),
    r"Let $t > 0$ and $n$ be a positive integer. Then $nt > 0$.": (
        "t: positive; n: natural |  | n*t > 0"
    ),
    r"Let $A \in \R^{n \times n}$ be positive definite and $x \in \R^n$. Then $x^\top Ax \ge 0$.": (
        "n: natural; A: pd(n); x: vector(n) |  | x @ A @ x >= 0"
    ),
    r"Let $A, B$ be $n \times n$ psd matrices with $A \preceq B$. Then $\tr A \le \tr B$.": (
        "n: natural; A: psd(n); B: psd(n) | A << B | trace(A) <= trace(B)"
    ),
    r"Every positive definite matrix $A$ satisfies $\det A > 0$.": (
        "dim: natural; A: pd(dim) |  | det(A) > 0"
    ),
    r"Let $a_1, \dots, a_n$ be positive reals. Then $S > 0$, where $S = \sum_{i=1}^n a_i$.": (
        "n: natural; a: positive[n]; S = sum(a[i] for i in 1..n) |  | S > 0"
    ),
    r"Let $x_1,\dots,x_n \in \R^d$ with $\|x_i\| \le 1$ for all $i$, and $c > 1$."
    r" Then $\|x_1\| < c$.": (
        "n: natural; d: natural; x: vector(d)[n]; c: positive"
        " | all(norm(x[i]) <= 1 for i in 1..n); c > 1 | norm(x[1]) < c"
    ),
    r"Let $a_1,\dots,a_n \in [0,1]$ and $i \in [n]$. Then $a_1 \le 1 + a_i$.": (
        "n: natural; a: nonnegative(n); i: natural"
        " | all(a[i] <= 1 for i in 1..n); i <= n | a[1] <= 1 + a[i]"
    ),
    r"Let $f:\R\to\R$. Suppose that $|f(x)| \le M$ for all $x \in \R$. Then $f(0) \le M$.": (
        "f: function; M: real | all(abs(f(x)) <= M for x in real) | f(0) <= M"
    ),
    r"Let $f:\R\to\R$. If for all $x > 0$, $f(x) \le 1$, then $f(2) \le 1$.": (
        "f: function | all(f(x) <= 1 for x in positive) | f(2) <= 1"
    ),
    r"Let $f:\R^d\to\R$ be convex and $L$-smooth, with minimizer $x^*$."
    r" Then $\nabla f(x^*) = 0$.": (
        "d: natural; f: function(d); L: positive; x_star: vector(d)"
        " | convex(f); smooth(f, L); minimises(x_star, f) | grad(f, x_star) == 0"
    ),
    r"The function $f(x) = x^2$ is convex and $2$-smooth.": (
        "f(x) = x^2 |  | convex(f) and smooth(f, 2)"
    ),
    r"Let $a_0 = 1$ and $a_{t+1} = 2a_t$ for $t \ge 0$. Then $a_n > n$ for every $n \in \N$.": (
        "n: natural; a_at_0 = 1; a(0) = a_at_0; a(t+1) = 2*a(t) |  | a(n) > n"
    ),
    r"Let $Z \sim N(0,1)$. For every $t > 0$, we have $\Pr(Z \ge t) \le 1/t$.": (
        "Z ~ gaussian; t: positive |  | P(Z >= t) <= 1/t"
    ),
    r"Let $X \sim \mathcal{N}(\mu, \sigma^2)$. Then $\E X = \mu$.": (
        "mu: real; sigma: positive; X_standard ~ gaussian; X = mu + sigma*X_standard"
        " |  | E(X) == mu"
    ),
    r"Let $g \sim N(0, I_d)$. For $\delta > 0$,"
    r" with probability at least $1-\delta$, $\|g\| \le d$.": (
        "d: natural; g ~ gaussian(d); delta: positive |  | P(norm(g) <= d) >= 1 - delta"
    ),
    r"Let $X$ be a nonnegative random variable. For any $a>0$, $\Pr(X \ge a) \le \E[X]/a$.": (
        "X_law: distribution; X ~ X_law; a: positive | P(X >= 0) == 1 | P(X >= a) <= E(X)/a"
    ),
    r"Let $X, Y$ be random variables. Then $\E[XY] = 0$.": (
        "X_Y_law: distribution(2); X_Y ~ X_Y_law; X = X_Y[1]; Y = X_Y[2] |  | E(X*Y) == 0"
    ),
    r"Let $X, Y$ be i.i.d. random variables. Then $\E[XY] \ge 0$.": (
        "X_Y_law: distribution; X, Y ~ X_Y_law |  | E(X*Y) >= 0"
    ),
    r"There is a constant $c > 0$ such that for all $x>0$, $\log x \le cx$.": (
        "c: some positive; x: positive |  | log(x) <= c*x"
    ),
    r"For all $x>0$, $\log x \le Cx$, where $C > 0$ is an absolute constant.": (
        "C: some positive; x: positive |  | log(x) <= C*x"
    ),
    r"Let $x, p > 0$. Then $\log x \le cx^p$ for some $c>0$ depending only on $p$.": (
        "p: positive; c: some positive; x: positive |  | log(x) <= c*x^p"
    ),
    r"Let $x > 0$. Suppose that there is $c > 0$ such that $x \le c$. Then $x^2 \le c^2$.": (
        "x: positive; c: positive | x <= c | x^2 <= c^2"
    ),
    r"For $x \in \R$, $0 \le x^2$, with equality if and only if $x = 0$.": (
        "x: real |  | 0 <= x^2 and (x == 0 iff 0 == x^2)"
    ),
    r"For $x \in \R$, $x^3 > 0$ if and only if $x > 0$.": "x: real |  | x^3 > 0 iff x > 0",
    r"Suppose that: \begin{itemize}\item $a > 0$; \item $b \ge a$.\end{itemize} Then $b > 0$.": (
        "a: positive; b: real | b >= a | b > 0"
    ),
    r"For $x > 0$ such that \begin{itemize}\item $x^2 < 1$, \end{itemize} we have $x < 1$.": (
        "x: positive | x^2 < 1 | x < 1"
    ),
    r"Let $x$ be real. \begin{enumerate}\item If $x < 0$, then $x^3 < 0$.\end{enumerate}": (
        "x: real | x < 0 | x^3 < 0"
    ),
    r"Let $\eta_t = 1/t$. For all $T \in \N$, $\sum_{t=1}^T \eta_t \le T$.": (
        "T: natural; eta(t) = 1/t |  | sum(eta(t) for t in 1..T) <= T"
    ),
    r"Let $a_1 \ge \dots \ge a_d > 0$ and $a^+ = 2a_1$. Then $a_d < a^+$.": (
        "d: natural; a: positive[d]; a_plus = 2*a[1]"
        " | all(a[i] >= a[i + 1] for i in 1..d - 1) | a[d] < a_plus"
    ),
    r"Let $X_1, \dots, X_n$ be i.i.d. with mean $\mu$. Then $\E X_1 = \mu$.": (
        "n: natural; X_law: distribution; X ~ X_law(n); mu: real; X_any ~ X_law"
        " | E(X_any) == mu | E(X[1]) == mu"
    ),
    r"Let $X$ be uniform on $[-1, 1]$. Then $\E X = 0$.": "X ~ uniform |  | E(X) == 0",
    r"If a random variable $X$ satisfies $\E X = 0$, we have $\E X^2 \ge 0$.": (
        "X_law: distribution; X ~ X_law | E(X) == 0 | E(X^2) >= 0"
    ),
    r"Let $a, b \in \R$ be such that for every $t > 0$, it holds that $a \le b + t$."
    r" Then $a \le b$.": "a: real; b: real | all(a <= b + t for t in positive) | a <= b",
    r"Let $f : \R \to \R$ satisfy $|f(x)| \le 1$. Then $f(x) \le 1$ for all $x \in \R$.": (
        "f: function; x: real | all(abs(f(x)) <= 1 for x in real) | f(x) <= 1"
    ),
    r"Let $x, y \in \R$. Then $x^2 \le y^2$, $0 \le x \le y$.": (
        "x: real; y: real | 0 <= x; x <= y | x^2 <= y^2"
    ),
    r"Let $x > 0$. Then $x^2 \le x$ ($x \le 1$).": "x: positive | x <= 1 | x^2 <= x",
    r"Let $x > 0$. Then $x^2 > 0$, so that $2x > 0$.": "x: positive |  | x^2 > 0 and 2*x > 0",
    r"Let $x \ge y$ and $u \ge v$ be positive numbers. Then $xu \ge yv$.": (
        "x: positive; y: positive; u: positive; v: positive | x >= y; u >= v | x*u >= y*v"
    ),
    r"If $p > 0$, there is $c > 0$ such that $cp \le 1$.": (
        "p: positive; c: some positive |  | c*p <= 1"
    ),
    r"Let $\ell(z) = z^2$ be the squared loss. For $z \ge 1$, $z$ is at most $\ell(z)$.": (
        "z: positive; ell(z) = z^2 | z >= 1 | z <= ell(z)"
    ),
    r"Let $x > 0$. Then $x \le 1$ implies $x^2 \le x$.": "x: positive | x <= 1 | x^2 <= x",
    r"Given $n$ points $x_1, \dots, x_n \in \R^d$, $\|x_1\| \ge 0$.": (
        "n: natural; d: natural; x: vector(d)[n] |  | norm(x[1]) >= 0"
    ),
    r"Let $a > 0$. Then \begin{align} (a+1)^2 &\ge a^2 \\ (a-1)^2 &\le a^2 + 1, \\"
    r" -a^2 &\le 2a & a^3 &\ge -a^2. \end{align}": (
        "a: positive |  | (a + 1)^2 >= a^2 and (a - 1)^2 <= a^2 + 1 and -a^2 <= 2*a and a^3 >= -a^2"
    ),
    r"Let $a > 0$. Then \begin{eqnarray} a & \le & a^2 + 1 \\ & & - a \end{eqnarray}": (
        "a: positive |  | a <= a^2 + 1 - a"
    ),
    r"Let $a, b \in \R$. Then $a \ge 1$ and $b \ge 1$ $\Rightarrow$ $ab \ge 1$.": (
        "a: positive; b: positive | a >= 1; b >= 1 | a*b >= 1"
    ),
    r"For $x > 0$, the point $y = x/2$ satisfies $y < x$.": "x: positive; y = x/2 |  | y < x",
    r"Any two reals $a, b$ satisfy $a \le |a + b|$.": "a: real; b: real |  | a <= abs(a + b)",
    r"Let $x > 0$. Then \[ x^2 \le x \tag{$x \le 1$} \]": "x: positive | x <= 1 | x^2 <= x",
    r"Let $w^{(0)}, \Delta^{\text{opt}} > 0$. Then $w^{(0)} \Delta^{\text{opt}} > 0$.": (
        "w_up_0: positive; Delta_up_opt: positive |  | w_up_0*Delta_up_opt > 0"
    ),
    r"Let $x^0 > 0$. Then $x^0 \le 1$.": "x_up_0: positive |  | x_up_0 <= 1",
    # Where a paper leaves a choice, the narrowest reading is taken.
    r"For $x \ge -1$ and $n \ge 0$, $(1+x)^n \ge 1 + nx$.": (
        "x: real; n: integer | x >= -1; n >= 0 | (1 + x)^n >= 1 + n*x"
    ),
    r"Let $L > 0$ and $\eta \le 1/L$. Then $\eta^2 L \le \eta$.": (
        "L: positive; eta: positive | eta <= 1/L | eta^2*L <= eta"
    ),
}


@pytest.mark.parametrize(("statement", "expected"), WHOLLY_READ.items())
def test_a_usual_sentence_is_read_whole(read, statement, expected):
    (part,) = read(statement).parts
    assert (shown(part), part.unread) == (expected, ())


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            r"Let $x \in \R$. If $x \ge 0$ then $|x| = x$. If $x < 0$ then $|x| = -x$.",
            ["x: real | x >= 0 | abs(x) == x", "x: real | x < 0 | abs(x) == -x"],
        ),
        (
            r"For $x > 0$ we have $x \le x^2$ if $x \ge 1$, and $x \ge x^2$ if $x \le 1$.",
            ["x: positive | x >= 1 | x <= x^2", "x: positive | x <= 1 | x >= x^2"],
        ),
        (
            r"For $x \ge 0$, $x^3 \ge 0$. Moreover, for $x \le 1$, $x^2 \le x$.",
            ["x: real | x >= 0 | x^3 >= 0", "x: real | x >= 0; x <= 1 | x^2 <= x"],
        ),
        (
            r"Let $x \in \R$. \begin{enumerate} \item If $x \le 0$, then $x^3 \le 0$."
            r" \item $x^2 \ge 0$. \end{enumerate}",
            ["x: real | x <= 0 | x^3 <= 0", "x: real |  | x^2 >= 0"],
        ),
        (
            r"For all $x \ge 0$: \begin{enumerate} \item $x^3 \ge 0$;"
            r" \item $x^2 \le x$ if $x \le 1$. \end{enumerate}",
            ["x: real | x >= 0 | x^3 >= 0", "x: real | x >= 0; x <= 1 | x^2 <= x"],
        ),
        (
            r"For $x \ge 0$, $x^3 \ge -x$, and for $x \le -1$, $x^3 \le -x^2$.",
            ["x: real | x >= 0 | x^3 >= -x", "x: real | x <= -1 | x^3 <= -x^2"],
        ),
        (
            r"Let $X \sim N(0,1)$. With probability at least $1/2$, $X \ge 0$,"
            r" and with probability at least $1/2$, $X \le 0$.",
            ["X ~ gaussian |  | P(X >= 0) >= 1/2", "X ~ gaussian |  | P(X <= 0) >= 1/2"],
        ),
        (
            r"Let $x \in \R$. Then \begin{align} |x| &= x & x &\ge 0 \\ |x| &= -x & x &\le 0"
            r" \end{align}",
            ["x: real | x >= 0 | abs(x) == x", "x: real | x <= 0 | abs(x) == -x"],
        ),
    ],
)
def test_each_assertion_gets_the_premises_that_reach_it(read, statement, expected):
    assert list(map(shown, read(statement).parts)) == expected


@pytest.mark.parametrize(
    ("statement", "before", "left_over"),
    [
        (r"Under Assumption 2, $x^2 \le x$ for all $x > 0$.", "", "Under Assumption 2"),
        (r"For sufficiently small $x > 0$, $x^2 \le x$.", "", "sufficiently small"),
        (r"Let $\eta > 0$ be the step size. Then $\eta \le 1$.", "", "step size"),
        (r"Let $x > 0$ with $x \in \mathcal{X}$. Then $x \le 1$.", "", r"\mathcal{X}"),
        (r"For $x > 0$, $x \le 1$.\footnote{We take $x$ small.}", "", "small"),
        (r"Let $a, b > 0$. Then \[ a^2 + b^2 + ab \le 1, \quad a + b = 1. \]", "", "a condition"),
        (r"[Case $x \le 1$] Let $x > 0$. Then $x^2 \le x$.", "", "its title"),
        (r"Let $x > 0$. Then $e^x = 1 + xe^\xi$, where $\xi \in [0, x]$.", "", "some value"),
        (r"Let $x > 0$. Then $\log x \le Cx$, where $C > 0$.", "", "some value"),
        (r"Let $a, b > 0$. Moreover, $b > a$. Then $b^2 > a^2$.", "", "one more premise"),
        (r"Let $X$ be a continuous random variable. Then $\Pr(X = 0) = 0$.", "", "continuous"),
        (r"Let $x > 0$. Then \[ x^2 \le x \] \[ + x^2 \le 1. \]", "", "the rest of"),
        (r"Let $a > 0$. Then \[ a \le 0 \iff a \le t \quad \forall t > 0. \]", "", "which side"),
        (r"Let $a > 0$. Then $a = 1 \iff a \le 1$ and $a \ge 1$.", "", "how far"),
        (r"Let $a > 0$. Then \begin{align} &-a \le a \\ &-2a \le a \end{align}", "", "a minus"),
        (r"Let $a > 0$. Then $a/3 = 0.333a$.", "", "rounded"),
        (r"For $n \in \N$, $\log(2^n) = n$.", r"We write $\log$ for $\log_2$.", "natural"),
        (r"For $v \in \R^n$, $\|v\| = \|v\|_1$.", r"We write $\|x\| = \|x\|_1$.", "usual one"),
        (r"[Informal] For $x > 0$, $x \le 1$.", "", "Informal"),
        (r"For $x > 0$, $x \le c$.", "", "c is given no kind"),
        (r"For $x > 0$, $x \le C$ for some constant $C$.", "", "depend on no other"),
        (r"Let $A \in \R^{n \times n}$. Then $\|A\| \le \tr A$.", "", "operator norm"),
        (r"Let $\mathbf{x} \in \R^n$. Then $\|\mathbf{x}\| \le \|x\|_1/2$.", "", "two ways"),
        (r"Let $x, y > 0$. Suppose $x \le 1$ whenever $y \le 1$. Then $x \le y$.", "", "whenever"),
        (r"For $x > 0$, $x^2 \le x$.", r"Throughout, we assume that $x \le 1$.", "Throughout"),
        (r"For $x > 0$, $\log(1+x) \le x/2$.", "All logarithms are to base 2.", "base 2"),
        (
            r"Let $A \in \R^{n \times n}$. Then $A = A^\top$.",
            "From now on all matrices are symmetric.",
            "symmetric",
        ),
        (
            r"Let $v \in \R^n$. Then $\|v\| \le \|v\|_\infty$.",
            r"We write $\|\cdot\|$ for the maximum norm.",
            "maximum norm",
        ),
        (
            r"If $\kappa \ge 1$ and $L > 0$, then $L \le \kappa$.",
            r"Put $\kappa = L + 1$.",
            "kappa may be as in",
        ),
    ],
)
def test_what_may_limit_a_statement_is_left_over(read, statement, before, left_over):
    part, *_ = read(statement, before=before).parts
    assert part.then
    assert left_over in " ".join(part.unread)


@pytest.mark.parametrize(
    "before",
    [
        r"Throughout, $x > 0$ and $y \le 1$.",
        r"Throughout, $x \in \R^d$ denotes an input.",
        r"Logarithms are natural, with base $e$.",
        r"Put $x = 2y$ in the last section.",
    ],
)
def test_prose_that_cannot_limit_it_is_passed_over(read, before):
    assert read(r"For all $x > 0$, $\log x \le x$.", before=before).parts[0].unread == ()


@pytest.mark.parametrize(
    "statement",
    [
        r"It is false that $x \le x + 1$ for $x > 0$.",
        r"For $x > 0$, $x \le x + 1$, and the algorithm stops.",
        r"For $x > 0$, $x \le x + 1$. This bound is tight.",
        r"For $x > 0$, $x \le x + 1$ and $\int_0^x t \, dt \le 1$.",
        r"For $x > 0$, $\log x \le 1 - x$, $\log x \le x - 1$.",
        r"Let $X \sim N(0,1)$. Then $X \le 1$, and $X \le 3$ with probability at least $1/2$.",
        r"Let $z$ be a quaternion. Then $z^2 \ge 0$.",
        r"Let $x \in \R$. If $x > 1$ or $x < 0$ and $x \ne 3$, then $x^2 > x$.",
        r"Let $x > 0$. There exists a feasible step size $c > 0$ such that $c \le x$.",
    ],
)
def test_a_result_that_may_say_more_has_a_part_that_is_not_read(read, statement):
    assert None in [part.then for part in read(statement).parts]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        (r"For $T \ge 1$, $R_T \le \sqrt{T}$.", "R_T is not declared"),
        (r"For all $A, B$, $AB = BA$.", "it is not said what A is"),
        (r"Every tree has a leaf.", "no assertion"),
        (r"Let $f : \R^n \to \R^n$ and $x \in \R^n$. Then $f(x) = 0$.", "other than numbers"),
    ],
)
def test_what_is_not_read_says_why(read, statement, reason):
    part, *_ = read(statement).parts
    assert part.then is None
    assert reason in " ".join(part.unread)


def test_a_user_supplies_what_is_missing(read):
    statement = r"Under Assumption 2, for $x \ge 2$, $\gamma x \le x$."
    assert read(statement).parts[0].then is None
    (part,) = read(statement, supplied=Supplied(("gamma: positive",))).parts
    assert part.unread == ("“Under Assumption 2”",)
    (part,) = read(statement, supplied=Supplied((r"\gamma > 0",), ("gamma <= 1",))).parts
    assert shown(part) == "gamma: positive; x: positive | x >= 2; gamma <= 1 | gamma*x <= x"
    assert part.unread == ()


def test_each_link_of_a_chain_is_a_line_with_its_own_number(read):
    proof = r"""We have
    \begin{align*}
      (a+b)^2 &= a^2 + 2ab \\
              &\quad + b^2 && (\text{by expanding}) \\
              &\overset{(i)}{\ge} 4ab > 0,
    \end{align*}
    which proves the claim."""
    steps = read(r"Let $a, b > 0$. Then $a + b > 0$.", proof).steps
    assert [(each.place.line, each.then, each.unread) for each in steps] == [
        (6, "(a + b)^2 == a^2 + 2*a*b + b^2", ()),
        (8, "a^2 + 2*a*b + b^2 >= 4*a*b", ()),
        (8, "4*a*b > 0", ()),
    ]
    assert {each.let for each in steps} == {("a: positive", "b: positive")}


def test_a_line_has_what_the_proof_has_supposed(read):
    proof = r"""Let $u = x^2$. If $x \le 1$, then \[ u \le x. \]
    If $x > 1$, then by Jensen's inequality \[ u \ge x. \] Hence \[ u \ge 1. \]"""
    steps = read(r"For $x > 0$, $x^2 > 0$.", proof).steps
    assert [(shown(each), each.unread) for each in steps] == [
        ("x: positive; u = x^2 | x <= 1 | u <= x", ()),
        ("x: positive; u = x^2 | x > 1 | u >= x", ()),
        ("x: positive; u = x^2 | x > 1 | u >= 1", ()),
    ]


@pytest.mark.parametrize(
    "proof",
    [
        r"We may rescale the variable. Then \[ x \le 1. \]",
        r"$x < 1$: we have \[ x \le 1. \]",
        r"In $(0, 1]$ we have \[ x \le 1. \]",
        r"We have \[ x \le 1. \] This holds for $x \in [0, 1]$.",
        r"If $x > 1$, we are done. So \[ x \le 1. \]",
        r"By symmetry, \[ x \le 1. \]",
        r"It suffices to show that \[ x \le 1. \]",
        r"By Assumption~\ref{a}, \[ x \le 1. \]",
        r"By \ref{a}, \[ x \le 1. \]",
        r"We have \[ x \le 1 \] in the first regime.",
    ],
)
def test_a_line_beside_prose_that_was_not_read_says_so(read, proof):
    before = r"\begin{assumption}\label{a} All is well. \end{assumption}"
    (step,) = read(r"For $x > 0$, $x^2 > 0$.", proof, before).steps
    assert step.then == "x <= 1"
    assert step.unread


@pytest.mark.parametrize(
    ("proof", "expected"),
    [
        (r"Plugging in $x = 1$ gives $x^2 = 1$.", ["x: positive | x == 1 | x^2 == 1"]),
        (r"Note that $x \le 1$ implies $x^2 \le 1$.", ["x: positive | x <= 1 | x^2 <= 1"]),
        (r"We bound it as \[ x \le x^2 + 1. \]", ["x: positive |  | x <= x^2 + 1"]),
        (r"Using $1 + u \le e^u$, \[ x \le e^x. \]", ["x: positive |  | x <= e^x"]),
        (
            r"It follows from \[ x < 2x < 3x. \] The last step uses $x > 0$ and $2x \le x + 2x$.",
            ["x: positive |  | x < 2*x", "x: positive |  | 2*x < 3*x"],
        ),
        (
            r"\begin{align} x &< 2x \intertext{and so} &< 3x, \end{align} where $(a)$ is Jensen's.",
            ["x: positive |  | x < 2*x", "x: positive |  | 2*x < 3*x"],
        ),
        (r"The roots are $x = 1$ and $x = 2$.", []),
    ],
)
def test_a_proof_tells_its_lines_from_its_suppositions(read, proof, expected):
    steps = read(r"For $x > 0$, $x^2 > 0$.", proof).steps
    assert [(shown(each), each.unread) for each in steps] == [(each, ()) for each in expected]


def test_the_proof_of_an_equivalence_may_suppose_either_side(read):
    (step,) = read(r"For $a, b > 0$, $a \le b \iff a^2 \le b^2$.", r"\[ a^2 \le b^2. \]").steps
    assert step.unread


@pytest.mark.parametrize(
    ("statement", "narrow", "wide"),
    [
        (r"For $m > 0$, $m^2 \ge m$.", "m: natural |  | m^2 >= m", "m: positive |  | m^2 >= m"),
        (
            r"If $x \le 1$, then $x \le 2$. For all $x > 0$, $x^2 \le x$.",
            "x: positive | x <= 1 | x^2 <= x",
            "x: positive |  | x^2 <= x",
        ),
        (
            r"Let $x \in \R$. Then $x \le 1$, and $x^3 < 0$ for $x < 0$.",
            "x: real | x < 0 | x^3 < 0",
            "x: real |  | x <= 1",
        ),
    ],
)
def test_only_a_narrow_reading_refutes_but_a_pass_needs_the_wide_one(read, statement, narrow, wide):
    *_, first, second = read(statement).parts
    assert (shown(first), first.unread) == (narrow, ())
    assert (shown(second), bool(second.unread)) == (wide, True)


def test_a_supplied_conclusion_gets_the_premises_of_its_part(read):
    statement = r"Let $x > 0$. Then $x > -1$. If $x > 1$, then $x^2 > x$."
    first, _ = read(statement, supplied=Supplied(then="x^3 > x", part=1)).parts
    assert shown(first) == "x: positive |  | x^3 > x"
    with pytest.raises(InvalidInput, match="which is meant"):
        read(statement, supplied=Supplied(then="x^3 > x"))


@pytest.mark.parametrize("sentence", [r"Let $x > 0$. Then $x > 0$. ", "word "])
def test_a_statement_past_the_limits_is_not_read(read, sentence):
    (part,) = read(sentence * 3000).parts
    assert "over" in " ".join(part.unread)


WORDS = sorted({word for each in WHOLLY_READ for word in re.findall(r"\$.*?\$|\w+|[,.:]", each)})


@settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(st.sampled_from(WORDS), max_size=25), st.sampled_from(sorted(WHOLLY_READ)))
def test_any_jumble_of_usual_words_is_read_or_says_why_not(read, words, statement):
    jumble = " ".join(words)
    for result in (read(jumble, statement), read(statement, jumble)):
        assert result.parts
        assert all(each.then or each.unread for each in (*result.parts, *result.steps))


def test_a_line_that_cannot_be_read_is_listed(read):
    steps = read(r"For $x > 0$, $x > 0$.", r"\[ x = \int_0^x dt \ge \frac{x}{2} > 0. \]").steps
    assert [each.then for each in steps] == [None, None, "x/2 > 0"]
    assert all(each.unread for each in steps[:2])


@pytest.mark.parametrize(
    ("let", "expected"),
    [
        ([r"x \in (0, 1)"], "let x: positive; if x < 1, then"),
        (["d: natural", r"x \in \mathbb{R}^d"], "let d: natural; let x: vector(d);"),
        ([r"f: \mathbb{R} \to \mathbb{R}"], "let f: function;"),
        ([r"Z \sim \mathcal{N}(0, 1)"], "let Z ~ gaussian;"),
        ([r"\epsilon > 0, \; 0 \le t \le \epsilon"], "if 0 <= t and t <= epsilon, then"),
    ],
)
def test_a_declaration_may_be_written_as_a_paper_would(let, expected):
    assert expected in statement(conjecture("mine", let=["y: real", *let], then="y^2 >= 0"))


@pytest.mark.parametrize("line", [r"x \in \mathcal{X}", r"y \in \mathbb{R}^2", r"x \le 2\eta"])
def test_such_a_declaration_is_refused_if_anything_is_left_over(line):
    with pytest.raises(InvalidInput):
        conjecture("mine", let=["y: real", line], then="y^2 >= 0")
