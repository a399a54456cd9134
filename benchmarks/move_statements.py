"""Statements for the moves of probability and convexity. A third are true lemmas with one slip."""

import random
import tomllib

from method_statements import ROOT, grown, slipped

FILES = ["examples/moves.toml", "benchmarks/move_lemmas.toml"]
LEMMAS = [
    lemma
    for name in FILES
    for lemma in tomllib.loads((ROOT / name).read_text(encoding="utf-8")).values()
]
_NUMBERS = "0; 1; 2; ({n} + {n}); {n}*{n}"
_CLASSES = """convex(f); smooth(f, L); concave(f); strongly_convex(f, L - 1); lipschitz(f, L);
    minimises(z, f); grad(f, z) == 0; u == z"""
# For each move: its declarations, and a grammar. {c} is a conclusion, and {p} a premise.
GRAMMARS = {
    "inverses": (
        ["A: pd(d)", "B: matrix(d, d)", "u, v: vector(d)"],
        {
            "c": "{m} == {m}; {m} @ {m} == {m}; {n} <= {n}; {n} == {n}; {m} @ u == {m} @ u",
            "p": "A @ B == B @ A; B @ B.T == A; B @ u == v; det(B) != 0; B @ B == B; u == v",
            "m": """A; B; I(d); inv(A); inv(A + outer(u, v)); inv(A + B); inv(B); B.T; inv({m});
            ({m} @ {m}); ({m} + {m}); ({m} - {m})""",
            "n": f"""{_NUMBERS}; det({{m}}); u @ {{m}} @ v; u @ {{m}} @ u; trace({{m}});
            opnorm({{m}})""",
        },
    ),
    "geometric sums and maxima": (
        ["r: real", "u, v: vector(n)"],
        {
            "c": "{n} <= {n}; {n} <= {n}; {n} == {n}",
            "p": "r > 0; r < 1; r > 1; -1 < r < 0; min(v) >= 0",
            "n": f"""{_NUMBERS}; n; r^n; r^(n + 1); 1/(1 - r); (r^n - 1)/(r - 1); max(v); min(v);
            sum(r^i for i in 0..n - 1); sum(i*r^i for i in 1..n); sum(r^(-i) for i in 1..n); u @ v;
            norm(v, 1); norm(v, oo); norm(v); sum(v); max(u + v); log(sum(exp(v)))""",
        },
    ),
    "moments and symmetry": (
        [
            *("D: distribution(d)", "g, h ~ D", "G ~ D(d)", "s ~ rademacher(d)"),
            *("S ~ rademacher(d, d)", "b ~ bernoulli(1/3, d)", "a: vector(d)", "A: matrix(d, d)"),
        ],
        {
            "c": "{n} <= {n}; {n} == {n}; E({r}) == E({r}); E({r}) <= E({r}); E({v}) == E({v})",
            "p": "E(g) == 0; E(outer(g, g)) == I(d); E(g) == a",
            "n": f"""{_NUMBERS}; d; a @ a; trace(A); E({{r}}); Var({{r}});
            norm(E({{v}}))^2; max(E({{v}}))""",
            "r": "a @ s; g @ h; g @ g; {v} @ {v}; a @ {v}; max({v}); norm({v}); {r}*{r}; abs({r})",
            "v": """g; h; s; b; -s; -b; -g; G[1]; G @ a; S @ a; S @ S @ a; S.T @ {v};
            (A @ {v}); ({v} - a)""",
        },
    ),
    "independence and the union bound": (
        ["D: distribution", "x ~ D", "X ~ D(n)", "C: distribution(n)", "g ~ C", "t: real"],
        {
            "c": "{e} <= {n}; {e} == {n}; {e} >= {n}",
            "p": "P(0 <= x <= 1) == 1; t > 0; E(x) == 0",
            "e": """P(max({v}) >= t); P(max({v}) <= t); P(min({v}) >= t); E(prod({v}));
            Var(sum({v}));
            P(all({v}[i] > t for i in 1..n)); P(any({v}[i] > t for i in 1..n)); E(exp(sum({v})))""",
            "v": "X; g",
            "n": """P(x >= t)^n; P(x <= t)^n; P(x > t)^n; n*P(x >= t); n*P(x > t);
            E(x)^n; n*Var(x); 1;
            sum(P({v}[i] >= t) for i in 1..n); prod(E({v}[i]) for i in 1..n);
            E(exp(x))^n; (1 - {n});
            sum(Var({v}[i]) for i in 1..n); prod(P({v}[i] > t) for i in 1..n)""",
        },
    ),
    "Chernoff's method": (
        ["D: distribution", "x ~ D", "X ~ D(n)", "s ~ rademacher(n)", "z ~ gaussian", "t: real"],
        {
            "c": "P({r} >= t) <= {b}; P(abs({r}) >= t) <= 2*{b}; E(exp(t*{r})) <= 1/{b}",
            "p": "t > 0; t > 0 and P(-1 <= x <= 1) == 1; t > 0 and subgaussian(x, 1)",
            "r": "x; z; s[1]; sum(s); (x - E(x)); (sum(X) - n*E(x)); sum(X); (z + x); 2*z; (x + x)",
            "b": "exp(-t^2/2); exp(-t^2/(2*n)); exp(-t^2); exp(-t^2/4); exp(-t^2/8); exp(-2*t^2/n)",
        },
    ),
    "quantifiers": (
        ["a: real", "b: positive", "v: vector(d)"],
        {
            "c": """{w}({e} for y in {k}) {s} {n}; any({e} {s} {n} for y in {k});
            {w}({e} for y in {k} if {e} <= {n}) {s} {n}; {n} {s} {n};
            {w}(w @ v for w in vector(d) if norm(w) <= {n}) {s} {n}*norm(v)""",
            "p": "all({e} >= {n} for y in {k}); a > 0; sup({e} for y in {k}) <= {n}",
            "w": "sup; inf",
            "s": "<=; >=; ==; <",
            "k": "real; positive; natural",
            "e": """y; y^2; a*y; b/y; a*y - y^2; b*y + 1/y; sqrt(y); log(y); ({e} + {e});
            ({e} - {n})""",
            "n": "0; 1; a; b; a^2/4; 2*sqrt(b); -a",
        },
    ),
    "classes of functions": (
        ["f: function(d)", "u, z: vector(d)", "L: positive"],
        {
            "c": "{n} <= {n}; {n} <= {n} + {n}; f({v}) - f({v}) <= {n}; {n} < {n}",
            "p": _CLASSES,
            "n": """0; f(u); f(z); f({v}); {g} @ ({v} - {v}); L*norm({v} - {v})^2/2; norm({g})^2/L;
            L*norm({v} - {v}); norm({g})^2/(2*L); -{n}""",
            "g": "grad(f, u); grad(f, z); (grad(f, u) - grad(f, z))",
            "v": "u; z; (u + z)/2; (u - grad(f, u)/L)",
        },
    ),
}


def statement(rng: random.Random) -> tuple[str, list[str], list[str], str]:
    """The kind of statement, its declarations, its premises and its conclusion."""
    if rng.random() < 1 / 3:
        return "a lemma with a slip", *slipped(rng, rng.choice(LEMMAS))
    move = rng.choice(list(GRAMMARS))
    let, rules = GRAMMARS[move]
    count = rng.choice([1, 2, 3] if rules["p"] is _CLASSES else [0, 1, 1])
    given = [grown(rng, rules, "p", 3) for _ in range(count)]
    return move, let, given, grown(rng, rules, "c", 3)
