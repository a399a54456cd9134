"""Each entry's gradients, and each way of laying out a formula, against finite differences.

test_whole_language.py does the same on generated statements.
"""

import numpy as np
import pytest

from margincheck.checks import conjecture, operations
from margincheck.checks.gradients.compiling import Compiler
from margincheck.checks.gradients.operation_steps import gradients_of
from margincheck.checks.gradients.program import NoGradient, Program
from margincheck.checks.operations import fitted_functions, function_values, learning
from margincheck.checks.operations.entry import ArrayOperation, Whole
from margincheck.checks.search.float_claim import FloatClaim

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")

STEP = 1e-6
# Those that only fit some shapes are held to their slopes in whole formulas, further down.
SHAPED = {"a part", "in rows", "a block", "squares of blocks", "as weights"}
WITH_GRADIENTS = [x for x in operations.ALL if any(gradients_of(x)) and x.name not in SHAPED]


def test_only_a_labellings_margin_a_functions_table_and_learning_lack_a_gradient():
    moving = (
        x for x in operations.ALL if x.whole is not Whole.ALWAYS and getattr(x, "operands", 1) != 0
    )
    lacking = (each for each in moving if not gradients_of(each))
    on_tables = [*function_values.ENTRIES, *fitted_functions.ENTRIES]
    known = [*on_tables, *learning.ENTRIES]
    assert [x.name for x in lacking if x not in known] == ["svm_margin"]


def operands_for(operation, rng):
    """Operands inside its domain. A square matrix, and a step along one, are positive definite."""
    if not isinstance(operation, ArrayOperation):
        return [rng.uniform(0.1, 0.9, 2) for _ in range(operation.operands or 2)]
    takes = list(operation.takes)
    if operation.first_step:
        takes[0] = operation.first_step.gives
    found = []
    for axes, pullback in zip(takes, operation.gradients, strict=True):
        values = rng.uniform(0.1, 0.9, (2, *(3 if axis == "n" else 2 for axis in axes)))
        values = values @ values.mT + np.eye(3) / 9 if axes == ("n", "n") else values
        found.append(values if pullback or axes else np.array([1.0, 2.0]))
    return found


@pytest.mark.parametrize("operation", WITH_GRADIENTS, ids=lambda each: each.name or "a first step")
def test_an_entrys_gradients_are_its_slopes(operation):
    rng = np.random.default_rng(0)
    operands, steps = operands_for(operation, rng), operands_for(operation, rng)
    result = operation.floats(*operands)
    upstream = rng.normal(size=result.shape)
    for position, pullback in enumerate(gradients_of(operation)):
        if pullback is None:
            continue
        ends = [list(operands), list(operands)]
        for end, sign in zip(ends, (1, -1), strict=True):
            end[position] = end[position] + sign * STEP * steps[position]
        change = (operation.floats(*ends[0]) - operation.floats(*ends[1])) / (2 * STEP)
        slope = np.sum(pullback(upstream, result, *operands) * steps[position])
        assert slope == pytest.approx(np.sum(upstream * change), rel=1e-5)


LET = [
    "v, w: vector(n)",
    "A: matrix(n, n)",
    "x: real",
    "s ~ rademacher(n)",
    "b ~ bernoulli(x^2/9, 2)",
]
LET += ["a(0) = x", "a(t) = x*a(t - 1)/t - (a(t - 1) - v[t])"]
LET += ["c(1) = x", "c(2) = 1", "c(t) = sin(c(t - 1))*a(t - 1) + (c(t - 2) if t > 3 else v[t - 2])"]
LET += ["u(0) = v", "u(t) = w*u(t - 1) + t*x", "M(0) = A", "M(t) = x*M(t - 1) + A.T"]
LET += ["z(0) = w", "z(t) = tanh(A @ z(t - 1)) + sum(z(t - 1)[i]*v for i in 1..t)"]
LET += [
    "r(0) = 0",
    "r(t) = r(t - 1)*x + s[t]*v[t]",
    "q(0) = x",
    "q(t) = q(t - 1)^2 if q(t - 1) < 1 else w[t]",
]
LET += ["B = [A, outer(v, w)]", "g(0) = x", "H(0) = A", "g(t) = sin(sum(H(t - 1)))"]
LET += ["H(t) = g(t)*H(t - 1) + A.T", "p = exp(w)/sum(exp(w))", "D = law(v, p)", "y ~ D"]
LET += ["C = law(A[1..2], [p, p])", "o ~ C"]


def compiled(formula):
    claim = conjecture("c", let=LET, then=f"{formula} <= 0")
    program, shapes = Program(), {"v": (5,), "w": (5,), "A": (5, 5), "x": ()}
    slots = {name: program.input(shape, moves=True) for name, shape in shapes.items()}
    compiler = Compiler(program, FloatClaim(claim).evaluation({"n": np.float64(5)}), slots)
    return claim, program, slots, compiler.value(claim.conclusion.left, compiler.top)


@pytest.mark.parametrize(
    "formula",
    [
        "sum(sum(v[j] for j in 1..i)^2 for i in 1..n)",
        "sum(sum(v[j] for j in i..n)^2/i for i in 1..n + 2)",
        "sum(prod(v[j] for j in 2..i)*w[i] for i in 1..n)",
        "sum(sum(A[l, j] for j in 1..i - 1)^2*w[l] for i in 1..n for l in 1..3)",
        "sum(sum(v[j] for j in i..i + 2)^2 for i in 1..n - 2)",
        "sum(norm(sum(A[j] for j in 1..i)) for i in 1..n)",
        "sum(max(v[j]*w[i] for j in 1..i) for i in 1..n)",
        "sum(v[i]*w[j]*A[j, l] for i in 1..n for j in 1..n for l in 1..n if i != j and l < j)",
        "sum(prod(w[j] for j in 1..n if v[j] > v[i]) for i in 1..n)",
        "sum(v[i - 1] if i > 1 else x^2 for i in 1..n)",
        "sum(sqrt(v[i]) if v[i] > 0 else v[i] for i in 1..n)",
        "sum(v[i] for i in 1..n if any(w[j] > v[i] for j in 1..i))",
        "v[1 + floor(abs(x)) % n]",
        "a(2)*a(n) + sum(a(t)^2 for t in 0..n)",
        "c(3) + c(n)*c(n + 1)",
        "u(n) @ u(2)",
        "trace(M(3) @ M(n))",
        "norm(z(n))",
        "E(r(n)^4)",
        "q(n)",
        "E((v @ s)^4*exp(b[1] - x*b[2]))",
        "P(b[1] + s[1] > v[1]) + x",
        "E(abs(v @ s - E(max(w*s))))",
        "trace(expm(A/3) @ A^-2) + sum(A^5)",
        "eig((A @ A.T) @ diag(exp(v)), 2)",
        "sum(logm(A @ A.T + I(n))) + trace((A @ A.T + I(n))^x)",
        "w @ kernel(outer(w, v)) @ w",
        "sum(norm(v[i..i + 1]*[x, i]) for i in 1..n - 1)",
        "norm(stack(A[2..n], v) @ w) + rademacher_complexity(A)",
        "sum(trace(B[t]^t) for t in 1..2)",
        "g(n) + trace(H(3))",
        "E(y^2) + E(exp(o[1]*o[2]))",
    ],
)
def test_a_formula_has_the_value_and_the_slope_that_the_float_evaluator_gives(formula):
    rng = np.random.default_rng(1)
    with np.errstate(all="ignore"):
        claim, program, slots, result = compiled(formula)
        at, along = (
            {n: rng.normal(size=(4, *x.sample.shape[1:])) for n, x in slots.items()} for _ in "ab"
        )
        values = program.run({slots[name]: x for name, x in at.items()})
        gradients = program.gradients(values, [(result, np.ones((4, 1)))], list(slots.values()))

    def value(step):
        moved = {name: at[name] + step * along[name] for name in at}
        return FloatClaim(claim).value(claim.conclusion.left, moved | {"n": np.float64(5)})[:, 0]

    slopes = sum(
        (x * y).reshape(4, -1).sum(axis=1) for x, y in zip(gradients, along.values(), strict=True)
    )
    assert values[result.number][:, 0] == pytest.approx(value(0))
    assert slopes == pytest.approx((value(STEP) - value(-STEP)) / (2 * STEP), rel=1e-4, abs=1e-7)
    assert np.abs(slopes).max() > 1e-3


@pytest.mark.parametrize("formula", ["svm_margin(A, sign(v))", "sum(v[1] for i in 1..floor(x))"])
def test_a_formula_without_a_gradient_says_so(formula):
    with pytest.raises(NoGradient), np.errstate(all="ignore"):
        compiled(formula)
