"""The LaTeX that is printed for a formula reads back as the same tree."""

import random
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import Claim, catalogue
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.latex import latex
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import FUNCTIONS
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex import factors, terms
from margincheck.checks.formula.tex.layout import RELATIONS
from margincheck.checks.formula.tex.translation import translated
from margincheck.checks.formula.tree import (
    Named,
    Number,
    Word,
    applies,
    number,
    rewritten,
    shape_of,
)
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.description import as_typed
from margincheck.checks.model.typeset import mathml
from margincheck.checks.preludes import PRELUDES
from margincheck.theory import InvalidInput

LET = ["x, y, eps, x_hat, y1, w_star, L_max, lambda, δ: real", "T: natural", "u, v, w_0: vector(n)"]
LET += ["A, B: matrix(n, n)", "S: psd(n)[T]", "s ~ rademacher(n)", "D: distribution(n)", "z ~ D"]
LET += ["f: function(n)", "g: function", "r = x - y", "my_long_name = x*y", "h(t) = t^2 + 1"]
LET += ["top(j) = all(v[i] <= v[j] for i in 1..n)", "a(0) = 1", "a(t) = a(t - 1)/2"]
LET += ["b(0) = u", "b(t) = A @ b(t - 1)"]
# Forms by the kind of their value: x a number, k a place, v a vector, M a matrix, C a condition,
# R a random number, and W a whole statement. The first entry lists the leaves. A part stands in
# brackets or not at random, so both a*(b*c) and a*b*c occur.
FORMS = {
    "x": "x, y, r, n, T, 2, 12, 0.50, 1e-3, e, pi, eps, x_hat, y1, w_star, L_max, lambda, δ, i, t,"
    " my_long_name; {x} + {x}; {x} - {x}; {x}*{x}; {x}/{x}; {x}*{x}/{x}; {x}/{x}*{x}/{x};"
    " {x}/{x}/{x}; {x} % {x}; -{x}; {x}^{x}; {x}!; sqrt({x}); abs({x}); floor({x}); ceil({x});"
    " log({x}); log2({x}); exp({x}); tanh({x}); Phi({x}); Gamma({x}); lambertw({x}); sign({x});"
    " binom({x}, {x}); xlogy({x}, {x}); kl({v}, {v}); max({x}, {x}); min({v}); sum({v}); prod({M});"
    " norm({x}); norm({v}); norm({v}, {x}); norm({v}, oo); norm({M}); opnorm({M}); {v} @ {v};"
    " {v} @ {M} @ {v}; {v}[{k}]; {M}[{k}, {k}]; eig({M}, {k}); sv({M}, {k}); trace({M}); det({M});"
    " rank({M}); k_gamma({M}, {x}); tail({M}, {k}); shattering_margin({M}); svm_margin({M}, {v});"
    " rademacher_complexity({M}); ramp_complexity({M}, {x}); least_margin_loss(D, {x});"
    " f({v}); g({x}); h({x}); grad(g, {x}); grad(h, x); a({k}); ({x} if {C} else {x});"
    " P({R} > {x}); P({R} > 0 and {C}); E({R}); Var({R}); [{x}, {x}] @ [1, {x}]; [{x}][1];"
    " det([[{x}, 1], [2, {x}]]); norm([{v}, {v}]); sum([[{x}, {x}]]); sum({v}[2..n]);"
    " norm(stack({M}, {v})); sum({x} for i in 1..{k}); sum({x}*v[i] for i in {k}..n if {C});"
    " prod(v[i]*{x} for i in 1..n); max(v[i]*{x} for i in 1..n for j in i..n if {C} if j > 1);"
    " min({x} for i in 0..n); sup({x} for t in real if {C}); inf({x}*t for t in positive);"
    " sup(u @ {v} for u in vector(n) if norm(u) <= 1); inf(trace(A @ {M}) for A in psd(n))",
    "k": "1, 2, 12, n, i, T; {k} + 1; n - {k}; 2*{k}; n*T",
    "v": "u, v, w_0; {v} + {v}; {v} - {v}; -{v}; {x}*{v}; {v}*{x}; {v}*{v}; {v}/{x}; {v}/{v};"
    " {v} + {x}; {M} @ {v}; {v} @ {M}; {v}.T; {v}^{x}; {x}^{v}; exp({v}); abs({v}); sqrt({v});"
    " g({v}); {M}[{k}]; diag({M}); grad(f, {v}); b({k}); E(z*{x}); max({v}, 0);"
    " sum({v} for i in 1..n); ({v} if {C} else {v})",
    "M": "A, B, I(n); {M} + {M}; {M} - {M}; -{M}; {M}.T; {M}^-1; {M}^T; {M}^-T; {M}^{x};"
    " {M} @ {M}; {M}*{M}; {M}/{M}; {x}*{M}; {M}/{x}; outer({v}, {v}); inv({M});"
    " pinv({M}); sqrtm({M}); expm({M}); logm({M}); abs({M}); kernel({M}); diag({v});"
    " S[{k}]; sum({M} for i in 1..T)",
    "R": "s[1], sum(s), norm(z); {R}*{x}; {R} + {R}; {R}^2; z @ {v}; abs({R}); {R} - E({R})",
    "C": "x > 0, top(1), convex(f); {x} <= {x}; {x} < {x} != {x}; {x} >= {x}; {x} == {x};"
    " {v} == {v}; {M} << {M}; {M} >> 0; not {C}; {C} and {C}; {C} or {C}; {C} implies {C};"
    " {C} iff {C}; all({C} for i in 1..n if {C}); any({C} for t in integer); smooth(g, {x});"
    " all({C} for u in signs(n)); minimises({v}, f); strongly_convex(f, {x}); subgaussian(z, {x})",
    "W": "x > 0; {C}; {C}; {x} <= {x}; {x} == O({x}); {x} == Thetatilde({x}); {x} ≳ {x}",
}


def scope_of(over, let, constants=()):
    declarations = Declarations(PRELUDES.get(over))
    for name in constants:
        declarations.add_constant(name)
    declarations.add_all(let)
    declarations.sequences.finish()
    return declarations.scope


def tree(typed, scope):
    source = Source(typed)
    with scope.uncounted():
        return Reader(source, scope).either(source.tree)


def generated(rng, forms, kind, depth):
    leaves, *others = forms[kind].split("; ")
    form = rng.choice(others if depth and rng.random() < 0.9 else leaves.split(", "))

    def part(found):
        inner = generated(rng, forms, found[1], depth - 1)
        return f"({inner})" if rng.random() < 0.6 else inner

    return re.sub(r"\{(\w)\}", part, form)


def in_normal_form(formula):
    """Removes the five differences that docs/latex.md lists. None of them changes a value."""

    def changed(node):
        if isinstance(node, Number):
            return number(node.value)
        if applies(node, ".T") and len(node.shape) == 1:
            return node.operands[0]
        if applies(node, "^") and len(node.shape) == 2 and text(node.operands[1]) == "-1":
            return applied("inv", node.operands[0])
        if applies(node, "norm") and node.operands[1:] == (number(2),):
            return applied("norm", node.operands[0])
        is_a_phrase = isinstance(node, Named) and re.search(r"\w\w_\D|_.*_", node.name)
        if is_a_phrase and not node.arguments and latex(node) == latex(node.body):
            return node.body
        return node

    return rewritten(formula, changed)


def assert_reads_back(formula, scope):
    printed = latex(formula)
    read_back = tree(translated(printed, scope).text, scope)
    found, wanted = map(in_normal_form, (read_back, formula))
    assert text(found) == text(wanted), printed
    assert found is wanted, printed


def some_formulas(seed, scope, forms=FORMS, count=10):
    rng = random.Random(seed)
    while count:
        try:
            formula = tree(generated(rng, forms, "W", rng.choice([2, 3, 3, 4])), scope)
        except InvalidInput:
            continue  # Without brackets, the shapes may not fit.
        if len(latex(formula)) < 2000:
            count -= 1
            yield formula


@pytest.fixture(scope="module")
def scope():
    return scope_of(None, [*LET, "i: natural", "t: real"])


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_printed_latex_reads_back_as_the_same_tree(scope, seed):
    for formula in some_formulas(seed, scope):
        assert_reads_back(formula, scope)


def test_printed_latex_can_be_drawn(scope):
    for formula in some_formulas(0, scope, count=100):
        assert "<code>" not in mathml(latex(formula)), latex(formula)


def forms_over(over):
    numbers, conditions, calls = ["2", "x"], ["x > 0"], []
    for name, meaning in PRELUDES[over].names.items():
        if isinstance(meaning, Word) or not getattr(meaning, "arguments", 0):
            if not shape_of(meaning):
                (conditions if meaning.is_condition else numbers).append(name)
        else:
            calls.append(f"{name}({{x}})")
    signs = "{x} + {x}; {x} - {x}; {x}*{x}; {x}/{x}; -{x}; {x}^{x}; sqrt({x}); log({x})"
    of_arrays = "trace({x}*A); eig({x}*(A + A), 1); k_gamma(A, {x}); tail(A, {x})"
    return {
        "x": "; ".join([", ".join(numbers), signs, of_arrays, *calls]),
        "C": ", ".join(conditions) + "; {x} <= {x}; {C} and {C}; not {C}; {C} implies {C}",
        "W": "x > 0; {C}; {x} <= {x}",
    }


@pytest.mark.parametrize("over", PRELUDES)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_a_preludes_words_read_back(over, seed):
    scope = scope_of(over, ["x: real", "A: psd(d)"])
    for formula in some_formulas(seed, scope, forms_over(over)):
        assert_reads_back(formula, scope)


def test_every_claim_that_the_language_can_say_reads_back():
    typed = [as_typed(claim) for claim in catalogue().values() if isinstance(claim, Claim)]
    sayable = list(filter(None, typed))
    assert len(sayable) > 100
    for each in sayable:
        scope = scope_of(each["over"], each.get("let", []), each["constants"])
        for formula in [*each["given"], each["then"], *each.get("steps", [])]:
            assert_reads_back(tree(formula, scope), scope)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"ln", "Γ"}))
def test_every_function_of_the_language_reads_back(scope, name):
    arguments = ["x", "n", "A", "u", "x, y", "A, 1", "A, u", "u, v", "f", "g", "f, x", "f, u"]
    arguments += ["u, f", "z, x", "s[1]", "s[1] > 0", "D, x", "D, A, x", "D, x, y, y"]
    arguments += ["x for t in real", "x > t for t in real"]
    formulas = []
    for each in arguments:
        try:
            formulas.append(tree(f"{name}({each})", scope))
        except InvalidInput:
            continue
    assert formulas
    for formula in formulas:
        assert_reads_back(formula, scope)


def _without_a_transpose(term):
    return replace(term, is_row=not term.is_row) if term.is_vector else term


@pytest.mark.parametrize(
    "fault",
    [
        lambda patch: patch.setitem(RELATIONS, r"\le", "<"),
        lambda patch: patch.setattr(terms, "transposed", _without_a_transpose),
        lambda patch: patch.setattr(terms, "in_brackets", lambda inner: inner),
        lambda patch: patch.setitem(factors._MATRIX_NORMS, "2", "norm"),
    ],
    ids=["a strict sign", "no transpose", "no brackets", "another norm"],
)
def test_the_round_trip_notices_a_broken_reader(scope, monkeypatch, fault):
    fault(monkeypatch)

    def read_all():
        for formula in some_formulas(0, scope, count=600):
            assert_reads_back(formula, scope)

    with pytest.raises(AssertionError):
        read_all()
