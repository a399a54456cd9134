"""LaTeX gives the tree that the same formula gives when it is typed in the language."""

# ruff: noqa: E501

import copy
import pickle
import time

import pytest

from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex.names import name_of
from margincheck.checks.formula.tex.tokens import tokens
from margincheck.checks.formula.tex.translation import Ambiguous, UnknownName, translated
from margincheck.checks.language.declarations import Declarations
from margincheck.theory.errors import InvalidInput, LimitExceeded

LET = [
    "a, b, c, t, mu, lambda, x_0, x_hat, L_max, y1: real",
    "eps, δ, p: positive",
    "u, v: vector(n)",
    "z: vector(m)",
    "q, r: weights(n)",
    "A, B: pd(n)",
    "M: matrix(m, n)",
    "S: psd(n)[K]",
    "f: function(n)",
    "g: function",
    "X, Y ~ gaussian",
    "h(s) = s^2 + 1",
    "C = A @ B",
    "s(0) = 1",
    "s(k) = s(k - 1)/2",
]


def scope_of(*lines):
    declarations = Declarations(None)
    for line in lines:
        declarations.add(line)
    return declarations.scope


def tree(text, scope):
    source = Source(text)
    with scope.uncounted():
        return Reader(source, scope).either(source.tree)


def rows(table):
    return [tuple(x.strip() for x in line.split(" ⟶ ")) for line in table.strip().splitlines()]


@pytest.fixture(scope="module")
def scope():
    return scope_of(*LET)


SAME = r"""
\frac{a}{1+a} \le \ln(1+a) ⟶ a/(1 + a) <= log(1 + a)
$2ab \leq a^2+b^2$. ⟶ 2*a*b <= a^2 + b^2
\[ 0 < a <= b \neq 1, \] ⟶ 0 < a <= b != 1
\frac12 a - \tfrac{a b}{2c} + a/b \cdot c ⟶ 1/2*a - a*b/(2*c) + a/b*c
-\frac{a+b}{2} \times 1.5 ⟶ -(a + b)/2*1.5
{a \over b} + {n \choose 2} + \binom{n}{m} n! ⟶ a/b + binom(n, 2) + binom(n, m)*n!
a^{b^2} e^{-t^2/2} \pi ⟶ a^(b^2)*e^(-t^2/2)*pi
\sqrt{a} \sqrt[3]{p} \lfloor a \rfloor \lceil b \rceil ⟶ sqrt(a)*p^(1/3)*floor(a)*ceil(b)
\epsilon \delta + eps + \mathrm{eps} ⟶ eps*δ + eps + eps
x_0 + \hat{x} + L_{\text{max}} + y_1 ⟶ x_0 + x_hat + L_max + y1
|a||b| + \big||a| - |b|\big| + \left|a\left|b\right|\right| ⟶ abs(a)*abs(b) + abs(abs(a) - abs(b)) + abs(a*abs(b))
a(b+1) + g(b+1) + h(a)^2 ⟶ a*(b + 1) + g(b + 1) + h(a)^2
AB - B^\top A^T + A^{-1} + A^{-\top} ⟶ A @ B - B.T @ A.T + inv(A) + inv(A).T
A^{1/2} M^\dagger z ⟶ A^(1/2) @ pinv(M) @ z
u^\top A v + 2 u^T v + u \cdot v + \langle u, Cv \rangle ⟶ u @ A @ v + 2*u @ v + u @ v + u @ (C @ v)
n^{(1-\mu)} > 0 ⟶ n^(1 - mu) > 0
\operatorname{tr} S^{(1)} > 0 ⟶ trace(S[1]) > 0
A^{+/2} \succeq 0 ⟶ sqrtm(pinv(A)) >> 0
\mathbb{E}_{}[X] = 0 ⟶ E(X) == 0
A \prec B ⟶ B >> A and det(B - A + (B - A).T) > 0
\langle u, v \rangle_A = 0 ⟶ u @ A @ v == 0
\mathbf{{Pr}}[X > 0] \le \E X^2 ⟶ P(X > 0) <= E(X^2)
uu^{\mathsf{T}} + \lambda I \succeq I_n ⟶ outer(u, u) + lambda*I(n) >> I(n)
(MM^\top + I)^{-1} z ⟶ inv(M @ M.T + I(m)) @ z
A \circ B \preceq e^{A} ⟶ A*B << expm(A)
u_1 + u_{n-1} + A_{12} + A_{nm} + A_{n,1} + u^2_n + (Au)_1 ⟶ u[1] + u[n - 1] + A[1, 2] + A[n, m] + A[n, 1] + u[n]^2 + (A @ u)[1]
M_1^\top u + s_n + s(n+1) ⟶ M[1] @ u + s(n) + s(n + 1)
\|u\| + \|u\|_2^2 + \|u\|_1 + \lVert u \rVert_p + ||u||_\infty ⟶ norm(u) + norm(u)^2 + norm(u, 1) + norm(u, p) + norm(u, oo)
\|u\|_{A^{-1}} + \|A\|_F + \|A\|_2 + \|M\|_{\mathrm{op}} ⟶ sqrt(u @ inv(A) @ u) + norm(A) + opnorm(A) + opnorm(M)
\log a \log b + \log\log n + \log\frac{a}{b} + \log a^2 ⟶ log(a)*log(b) + log(log(n)) + log(a/b) + log(a^2)
\log^2 a + \log(a)^2 + \log_2 n + \log_b a + \log a / \log b ⟶ log(a)^2 + log(a)^2 + log2(n) + log(a)/log(b) + log(a)/log(b)
\exp\left\{-t\right\} + \exp{(a)} + \log{2n} ⟶ exp(-t) + exp(a) + log(2*n)
\log\det A + \operatorname{tr}(AB) + {\rm rank}(M) ⟶ log(det(A)) + trace(A @ B) + rank(M)
\lambda_{\max}(A) \lambda_{\min}(A) \lambda_2(A) \sigma_{\min}(M) ⟶ eig(A, 1)*eig(A, n)*eig(A, 2)*sv(M, min(m, n))
\sum_{i=1}^n u_i v_i + a ⟶ sum(u[i]*v[i] for i in 1..n) + a
\sum_{i \in [n]} u_i \sum_{1 \le i \le n} v_i ⟶ sum(u[i] for i in 1..n)*sum(v[i] for i in 1..n)
\max_i u_i / \min_i u_i ⟶ max(u[i] for i in 1..n)/min(u[i] for i in 1..n)
\sum_{i,j=1}^n A_{ij} ⟶ sum(A[i, j] for i in 1..n for j in 1..n)
\sum_{i,j} M_{ij}^2 ⟶ sum(M[i, j]^2 for i in 1..m for j in 1..n)
\sum_{i<j} u_i u_j ⟶ sum(u[i]*u[j] for i in 1..n for j in 1..n if i < j)
\sum_{1 \le i < j \le n} u_i ⟶ sum(u[i] for i in 1..n for j in 1..n if i < j)
\sum_i \sum_{j \ne i} A_{ij} ⟶ sum(sum(A[i, j] for j in 1..n if j != i) for i in 1..n)
\sum_{0 \le i < n} 2^i ⟶ sum(2^i for i in 0..n - 1)
\sum_k S_k ⟶ sum(S[k] for k in 1..K)
\prod_{i=1}^n (1 + u_i) ⟶ prod(1 + u[i] for i in 1..n)
u_1^2 + u_2^2 + \dots + u_n^2 \ge u_1 \cdots u_n ⟶ sum(u[i]^2 for i in 1..n) >= prod(u[i] for i in 1..n)
1 + 2 + \ldots + n = \max(u_1, \dots, u_n) ⟶ sum(i for i in 1..n) == max(u[i] for i in 1..n)
\max\{a, b\} + \min(a, b) + (a \vee b) + (a - b)_+ ⟶ max(a, b) + min(a, b) + max(a, b) + max(a - b, 0)
a \wedge b \le c ⟶ min(a, b) <= c
a > 0 \wedge b > 0 \implies \neg (a < 0) \lor b = 1 ⟶ a > 0 and b > 0 implies not a < 0 or b == 1
a \in (0, 1] \iff b \in [0, \infty) ⟶ 0 < a <= 1 iff b >= 0
\nabla f(u)^\top v + g'(a) ⟶ grad(f, u) @ v + grad(g, a)
\begin{cases} a, & \text{if } a > 0 \\ 0 & \text{otherwise.} \end{cases} ⟶ a if a > 0 else 0
\begin{cases} a & a > 0 \\ b & \text{if $a \le 0$} \end{cases} ⟶ a if a > 0 else b
\begin{pmatrix} a & b \\ b & c \end{pmatrix} \begin{bmatrix} 1 \\ 2 \end{bmatrix} ⟶ [[a, b], [b, c]] @ [1, 2]
\mathbb{1}\{a > 0\} + \mathbf{1}[a = b] + \mathbb{I}_{\{a < 1\}} ⟶ (1 if a > 0 else 0) + (1 if a == b else 0) + (1 if a < 1 else 0)
\Pr[X > t, Y > t] + \mathbb{P}\{|X| > t\} + P(X > 0)^2 ⟶ P(X > t and Y > t) + P(abs(X) > t) + P(X > 0)^2
\mathbb{E}[X]^2 + \mathbb{E} X^2 + \mathbb{E}|X|^p + \mathrm{Var}(X) ⟶ E(X)^2 + E(X^2) + E(abs(X)^p) + Var(X)
\mathbb{E} XY - \mathbb{E} X \mathbb{E}_Y Y ⟶ E(X*Y) - E(X)*E(Y)
\sup_{\|w\| \le 1} \langle w, z \rangle ⟶ sup(w @ z for w in vector(m) if norm(w) <= 1)
\inf_{w \in \mathbb{R}^n} f(w) + \inf_{t > 0} g(t) ⟶ inf(f(w) for w in vector(n)) + inf(g(t) for t in positive)
\sup_{t \in [0, 1]} g(t) ⟶ sup(g(t) for t in real if 0 <= t <= 1)
\forall t \in \mathbb{R}: \exists y > 0, y > t ⟶ all(any(y > t for y in positive) for t in real)
u_i \ge 0 \quad \forall i \in \{1, \dots, n\} ⟶ all(u[i] >= 0 for i in 1..n)
g(t) \ge 0 \text{ for all $t > 0$} ⟶ all(g(t) >= 0 for t in positive)
\forall n \ge 1: n > 0 ⟶ all(n > 0 for n in natural)
\underset{i = 1, 2, \dots, n}{\max} u_i ⟶ max(u[i] for i in 1..n)
\sup_{-\infty < t < \infty} g(t) ⟶ sup(g(t) for t in real)
\textbf{E}[X \textbf{1}_{X > 0}] + \mathbf{{Var}}(I_{\{Y > 0\}}) ⟶ E(X*(1 if X > 0 else 0)) + Var(1 if Y > 0 else 0)
(1-p)^{(1-p)} + e^{(a)} + [a]_+ ⟶ (1 - p)^(1 - p) + e^a + max(a, 0)
\max_i \{u_i\} + v (A)_{12} ⟶ max(u[i] for i in 1..n) + v*A[1, 2]
A = I(n) ⟶ A == I(n)
\frac1n uu^\top + M_{:,1}^\top z A ⟶ 1/n*outer(u, u) + M.T[1] @ z*A
\begin{cases} a & a > 1 \\ b & a < 0 \end{cases} ⟶ a if a > 1 else b if a < 0 else 0*a/0
a = \mathcal{O}(n) ⟶ a == O(n)
a = \tilde{\Omega}(n) ⟶ a == Omegatilde(n)
a \lesssim n ⟶ a == O(n)
\mathrm{KL}(q \| r) + D_{KL}(q \,||\, r) ⟶ kl(q, r) + kl(q, r)
\operatorname{smooth}(f, p) ⟶ smooth(f, p)
a &\overset{(a)}{\le} b \\ &\quad + c \nonumber \\ &= \underbrace{a b}_{\ge 0} ⟶ a <= b + c == a*b
A_{12}^2 + M^2_{12} + (A^2)_{12} + (A_{12})^{-1} ⟶ A[1, 2]^2 + M[1, 2]^2 + (A^2)[1, 2] + A[1, 2]^-1
\E[XY]^2 + \E[|X|^p]^{1/p} + \E[X^2 + 1]^{\frac12} ⟶ E(X*Y)^2 + E(abs(X)^p)^(1/p) + E(X^2 + 1)^(1/2)
1 + \frac12 + \dots + \frac1n ⟶ sum(1/i for i in 1..n)
1 + \frac{1}{2^2} + \dots + \frac{1}{n^2} ⟶ sum(1/i^2 for i in 1..n)
1 + a + \dots + a^n ⟶ 1 + sum(a^i for i in 1..n)
1 + a + a^2 + \dots + a^{n-1} ⟶ 1 + sum(a^i for i in 1..n - 1)
a + a^2 + \dots + a^n ⟶ sum(a^i for i in 1..n)
a \nleq b \land a \not\ge c \land a \not< t \land a \ngtr 1 ⟶ a > b and a < c and a >= t and a <= 1
a \notin [0, 1] \lor b \not\in (0, 1) ⟶ not 0 <= a <= 1 or not 0 < b < 1
h^2(a) + g^{3}(a + 1) ⟶ h(a)^2 + g(a + 1)^3
a \mathrel{\le} b \hiderel{<} c {\color{red}\le} t {=} 1 ⟶ a <= b < c <= t == 1
\mathbf{1}^\top u + \langle z, \mathbf{1} \rangle ⟶ diag(I(n)) @ u + z @ diag(I(m))
M\mathbf{1} = \mathbf{1} + \mathbf{1}_m ⟶ M @ diag(I(n)) == diag(I(m)) + diag(I(m))
e_1^\top M e_2 ⟶ I(m)[1] @ M @ I(n)[2]
"""


@pytest.mark.parametrize(("tex", "typed"), rows(SAME))
def test_latex_gives_the_tree_of_the_same_formula_in_the_language(scope, tex, typed):
    assert tree(translated(tex, scope).text, scope) is tree(typed, scope)


AMBIGUOUS = r"""
a/bc ⟶ a/(b*c) ⟶ a/b*c
1/2a ⟶ 1/(2*a) ⟶ 1/2*a
\log ab ⟶ log(a*b) ⟶ log(a)*b
\log 2n ⟶ log(2*n) ⟶ log(2)*n
\log n/\delta ⟶ log(n/δ) ⟶ log(n)/δ
a^10 ⟶ a^10 ⟶ a^1*0
2\frac{1}{2} ⟶ 2 + 1/2 ⟶ 2*1/2
\frac{a}{b} < 1e-3 ⟶ 1e-3 ⟶ 1*e -3
\sin^{-1} a ⟶ 1/sin(…) ⟶ the inverse function of sin
\log(a+b)^2 ⟶ log(a + b)^2 ⟶ log((a + b)^2)
\mathbb{E}[X-\mu]^2 ⟶ E(X - mu)^2 ⟶ E((X - mu)^2)
\mathbb{E}(X-a)(Y-b) ⟶ E((X - a)*(Y - b)) ⟶ E(X - a)*(Y - b)
\mathrm{tr}(AB)^2 ⟶ trace(A @ B)^2 ⟶ trace((A @ B)^2)
\prod_i u_i b ⟶ prod(u[i]*b for i in 1..n) ⟶ prod(u[i] for i in 1..n)*…
\max_i u_i + v_i ⟶ max(u[i] + v[i] for i in 1..n) ⟶ max(u[i] for i in 1..n) + v[i]
\sup_{t > 0} g(t) - t ⟶ sup(g(t) - t for t in positive) ⟶ sup(g(t) for t in positive) - t
1/\sum_i u_i b ⟶ sum(u[i]*b for i in 1..n) ⟶ sum(u[i] for i in 1..n)*…
|u| ⟶ abs(u) ⟶ norm(u)
|A| ⟶ abs(A) ⟶ det(A)
u^2 ⟶ u^2 ⟶ norm(u)^2
u(n) ⟶ u[n] ⟶ u*n
A_{12}^{-1} ⟶ A[1, 2]^-1 ⟶ (A^-1)[1, 2]
A^2_{12} ⟶ A[1, 2]^2 ⟶ (A^2)[1, 2]
(A+B)^n_{11} ⟶ (A + B)[1, 1]^n ⟶ ((A + B)^n)[1, 1]
\E[\sum_i u_i X]^2 ⟶ E(sum(u[i]*X for i in 1..n))^2 ⟶ E((sum(u[i]*X for i in 1..n))^2)
\sum_{T=1}^n A^T ⟶ A.T ⟶ A^T
\log \mathbb{E} e^X / t ⟶ E(e^X/t) ⟶ E(e^X)*…
\sum_i u_i / 2 \sum_i v_i ⟶ u[i]/(2*sum(v[i] for i in 1..n)) ⟶ u[i]/2*sum(v[i] for i in 1..n)
\sqrt{a}^eps ⟶ sqrt(a)^eps ⟶ sqrt(a)^e*…
{a+b}^2 ⟶ (a + b) ⟶ a + b
0 \le a \wedge b \le 1 ⟶ 0 <= a and b <= … ⟶ 0 <= min(a, b) <= …
"""


@pytest.mark.parametrize(("tex", "one", "other"), rows(AMBIGUOUS))
def test_what_has_two_readings_is_refused_with_both(scope, tex, one, other):
    with pytest.raises(Ambiguous, match="▸") as refusal:
        translated(tex, scope)
    assert f"`{one}` or `{other}`" in str(refusal.value)


REFUSED = r"""
a \approx b ⟶ no exact meaning
a \pm b ⟶ two formulas
\int_0^1 t ⟶ integrals
\lim_{n \to \infty} a ⟶ limits
\sum_{i=1}^\infty 2^{-i} ⟶ infinite sum
1 + a + \dots ⟶ infinite sum
u_1 + u_3 + \dots + u_n ⟶ not plain
u_1 - \dots - u_n ⟶ not plain
\arg\min_t g(t) ⟶ argmin
a^{(t)} ⟶ label
u_{(1)} ⟶ order statistic
A \ge 0 ⟶ succeq
uv ⟶ a transpose may be missing
u + v^\top ⟶ a row and a column
u[1] ⟶ write an entry
\frac{1}{A} ⟶ divided by a matrix
A \circ B A ⟶ add brackets
\|A\|_1 ⟶ norms of a matrix
\det(I) ⟶ gives its size
a(b, c) ⟶ not a function
\mathbb{P}(X > 0 \mid Y > 0) ⟶ conditioning
\mathbb{E}[X | Y] ⟶ conditioning
\mathbb{E}_X[XY] ⟶ all the random names
X \overset{d}{=} Y ⟶ change the meaning
a \stackrel{?}{\le} b ⟶ change the meaning
a \le b, \quad b > 0 ⟶ several formulas
a = b \\ -c = b ⟶ several formulas
a \le b \text{ for large } n ⟶ words
|a| < 1 and b > 0 ⟶ word of the language
1\,000 ⟶ side by side
\max(1,000, a) ⟶ without commas
\sum_i i ⟶ give both ends
\sum_i (u_{i+1} - u_i) ⟶ give both ends
u_5 + \dots + u_1 ⟶ not plain
u_2 + \dots + u_{2n} ⟶ not plain
\sum_{i \ge 1} u_i ⟶ give both ends
\sum_i u_i \wedge 1 ⟶ add brackets
\|X\|_2 ⟶ random number
\|u\|_{ab} ⟶ is not known
\frac{d}{dt} t ⟶ derivative
\{a\} < 1 ⟶ may mean a set
a^+ ⟶ no power
a - \\ - b ⟶ cannot read
a \text{ where } b ⟶ words
\foo{a} ⟶ \foo is not known
\frac{a}{b ⟶ not closed
(a + b ⟶ ends too soon
3a - - a ⟶ repeated
a + \\ + b ⟶ repeated
1 + a^2 + \dots + a^n ⟶ not plain
1 + 2 + \dots + 2^n ⟶ not plain
1 + \frac13 + \dots + \frac1n ⟶ not plain
1 - a + \dots + a^n ⟶ not plain
h^{-1}(a) ⟶ may be no power
u \nleq v ⟶ is for numbers
u \mathbf{1}^\top ⟶ gives its size
A + \mathbf{1} ⟶ gives its size
a + e_1 ⟶ unknown name
a % b ⟶ cannot stand here
"""


@pytest.mark.parametrize(("tex", "reason"), rows(REFUSED))
def test_what_is_not_understood_is_refused_with_its_place(scope, tex, reason):
    with pytest.raises(InvalidInput, match="▸") as refusal:
        translated(tex, scope)
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    ("let", "tex"),
    [
        (["x: vector(n)", "x_1: real"], "x_1"),
        (["a, b, ab: real"], "ab"),
        (["A: psd(n)", "T: natural"], "A^T"),
    ],
)
def test_declarations_can_make_a_symbol_ambiguous(let, tex):
    with pytest.raises(Ambiguous):
        translated(tex, scope_of(*let))


def test_a_declared_name_does_not_vary_with_an_index():
    with pytest.raises(InvalidInput, match="cannot vary"):
        translated(r"\sum_{i=1}^n x_i", scope_of("x_i: real", "n: natural"))


def test_an_unknown_name_is_described(scope):
    with pytest.raises(UnknownName, match=r"a \+ ▸\\hat") as refusal:
        translated(r"a + \hat{w}_{t}(b)", scope)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.name, error.base, error.subscript) == ("w_hat_t", "w_hat", "t")
    assert error.is_called


@pytest.mark.parametrize(
    "tex",
    [
        r"\|A\|",
        "c(n)",
        "c(n/2)",
        "c^{-1}(a)",
        r"\sup_{t \ge 1} g(t)",
        r"\lambda_2(A)",
        r"\max_i u_i b",
        r"\underbrace{a^2}_{a \le 1}",
        r"\underbrace{a^2}_{\le a \text{ if small}}",
        r"a^2 \le a \tag{if $a \le 1$}",
        "A_1",
        r"\|u\|_n",
        r"\prod_{i=n}^{1} u_i",
        r"n = m \bmod 2",
        "h^2(a)",
        "a^0",
        r"u^\top e_1",
    ],
)
def test_a_convention_that_could_be_wrong_is_listed(scope, tex):
    assert len(translated(tex, scope).guesses) == 1


def test_the_ways_that_a_name_is_set_are_listed(scope):
    found = translated(r"\mathbf{u}^\top u + \bm v^\top \bm v + v_1 + \epsilon\varepsilon", scope)
    assert found.spellings == {
        "u": {"bold", "plain"},
        "v": {"bold"},
        "eps": {"plain", "plain variant"},
    }
    assert not found.guesses


@pytest.mark.parametrize(
    "tex",
    [
        "c(a + b)",
        "c(a/b)^2",
        r"\sup_{t > 0} g(t)",
        r"A(Bu)",
        r"\underbrace{a^2}_{\ge 0}",
        r"A_{1,:}",
        r"n \bmod 2 = 1",
    ],
)
def test_what_is_plain_needs_no_guess(scope, tex):
    assert not translated(tex, scope).guesses


def test_the_scope_is_not_changed():
    scope = scope_of("k: natural", "r = k + 1", "h(x) = sum(x for i in 1..k)")
    before = copy.copy(scope), list(scope.size_names), dict(scope.names)
    translated(r"h(r) I_k", scope)
    assert (scope, scope.size_names, scope.names) == before


@pytest.mark.parametrize(
    "tex",
    [
        "{a+" * 400 + "a" + "}" * 400,
        "(" * 900 + "a" + ")" * 900,
        r"\log" * 400 + " a",
        r"\neg" * 400 + " a",
        "u_{" * 400 + "1" + "}" * 400,
        r"\sum_{i=1}^{" * 100 + "n" + "} i" * 100,
        r"\sup_{\|w\|\le 1}" * 30 + " a",
        "a+" * 1000 + "a",
    ],
    ids=lambda tex: tex[:12],
)
def test_a_huge_formula_is_refused_quickly(scope, tex):
    start = time.process_time()
    with pytest.raises(InvalidInput) as refusal:
        translated(tex, scope)
    assert time.process_time() - start < 2
    assert tex.startswith(r"\sup") or isinstance(refusal.value, LimitExceeded)


NAMES = r"""
\epsilon ⟶ epsilon
\varepsilon ⟶ varepsilon
λ ⟶ lambda
\widehat x ⟶ x_hat
\overline{x}_n ⟶ x_bar_n
x' ⟶ x_prime
x^\star ⟶ x_star
x_* ⟶ x_star
{x}_{0} ⟶ x_0
L_{\max} ⟶ L_max
L_\text{max} ⟶ L_max
\mathcal{F} ⟶ F_cal
{\bf x} ⟶ x
\boldsymbol{\theta}^*_i ⟶ theta_star_i
"""


@pytest.mark.parametrize(("tex", "name"), rows(NAMES))
def test_a_symbol_has_a_name(tex, name):
    assert name_of(tex) == name


@pytest.mark.parametrize("tex", ["", "xy", "x^2", "2", "x_{t+1}", r"\mathbb{R}", r"\log", "f(x)"])
def test_anything_else_has_no_name(tex):
    assert name_of(tex) is None


def test_tokens_have_one_spelling_and_no_spacing():
    tex = r"\left.\dfrac12\,x^23\right| \leqslant 12.5\qquad\mbox{ if $y$} \begin{cases}"
    assert [each.text for each in tokens(tex)] == [
        *(r"\frac", "1", "2", "x", "^", "2", "3", "|", r"\le", "12.5", r"\quad"),
        *(r"\text{ if $y$}", r"\begin{cases}"),
    ]
