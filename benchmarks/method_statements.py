"""Statements for each of the prover's methods. Half are true lemmas with one slip in them."""

import random
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = [
    "examples/appendix.toml",
    "benchmarks/textbook_lemmas.toml",
    "benchmarks/inequalities.toml",
]
LEMMAS = [
    lemma
    for name in FILES
    for lemma in tomllib.loads((ROOT / name).read_text(encoding="utf-8")).values()
]
SLIPS = [
    (r"(?<![\w.^])(\d+)(?![\w.\]])", r"(\1*1.01)"),
    (r"(?<![\w.^])(\d+)(?![\w.\]])", r"(\1*0.99)"),
    (r" (<=|>=) ", r" \1 1.01*"),
    (r" (<=|>=) ", r" \1 0.99*"),
    (r" (<|>)= ", r" \1 "),
    (r" (<|>)= ", " == "),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r"\^2", "^3"),
    (r"\b1\.\.", "0.."),
    (r"\b1\.\.", "2.."),
    (r"(\w) @ (\w)", r"\2 @ \1"),
    ("positive", "real"),
    ("natural", "integer"),
    ("nonnegative|weights", "vector"),
    (r"\bps?d\b", "symmetric"),
    (r"\bpd\b|projection", "psd"),
    (r"symmetric\(n\)", "matrix(n, n)"),
    (r"\bconvex\b", "concave"),
    (r"\bproduct\b", "distribution"),
    (r"\bmax\b", "min"),
    (r"\bsup\b", "inf"),
    (r"rademacher\(", "bernoulli(1/2, "),
]
# For each method: its declarations, and a grammar. {n} is a number, and the other letters vary.
GRAMMARS = {
    "logarithms": (
        ["x: positive", "y: real"],
        {
            "n": """x; y; 1; 2; 1/2; log({n}); exp({n}); ({n} + {n}); ({n} - {n}); {n}*{n};
            {n}/({n}); sqrt({n}); ({n})^2; x^({n}); abs({n}); xlogy({n}, {n}); log(1 + x);
            tanh({n}); 1/(y - 1)"""
        },
    ),
    "squares": (
        ["A: psd(d)", "B: symmetric(d)", "C: matrix(d, d)", "Q: projection(d)", "u, v: vector(d)"],
        {
            "n": """0; d; {v} @ {v}; trace({m}); norm({v})^2; norm({m}); {n}*{n}; ({n} + {n});
            2*{n}; eig(B, 1); opnorm({m}); u[1]; u[2]^2""",
            "v": "u; v; ({m} @ {v}); ({v} - {v}); C[1]",
            "m": """A; B; C; Q; I(d); ({m} @ {m}); C.T; ({m} + {m}); inv({m}); outer({v}, {v});
            sqrtm({m}); kernel({m})""",
        },
    ),
    "means": (
        ["D: distribution", "x, y ~ D", "t: positive"],
        {
            "n": """0; t; 1; E({r}); Var({r}); P({r} >= {n}); {n}*{n}; ({n} + {n}); {n}/t;
            exp({n}); log({n})""",
            "r": """x; y; abs({r}); ({r})^2; ({r} - {n}); {r}*{r}; exp({r}); 1/({r}); max({r}, 0);
            log({r})""",
        },
    ),
    "sums": (
        ["a: nonnegative(n)", "v: vector(n)", "s(0) = 1", "s(t) = s(t - 1)/2 + a[t]"],
        {
            "n": """0; 1; n; sum({t} for i in 1..n); sum({t} for i in 2..n);
            sum({t} for i in 1..n - 1); max({t} for i in 1..n); prod({t} for i in 1..n); a[1];
            v[n]; s(n); {n}*{n}; ({n} + {n}); log({n}); a @ v; norm(v, 1); 2^n; n!""",
            "t": """1; i; a[i]; v[i]; 1/({t}); ({t})^2; abs({t}); {t}*{t}; ({t} - {t}); log({t});
            s(i)""",
        },
    ),
}


def grown(rng: random.Random, rules: dict[str, str], letter: str, depth: int) -> str:
    forms = re.split(r";\s+", rules[letter])
    leaves = [each for each in forms if "{" not in each]
    form = rng.choice(leaves if leaves and rng.random() >= depth / 2.2 else forms)
    return re.sub(r"\{(\w)\}", lambda found: grown(rng, rules, found[1], depth - 1), form)


def statement(rng: random.Random) -> tuple[str, list[str], list[str], str]:
    """The kind of statement, its declarations, its premises and its conclusion."""
    if rng.random() < 0.5:
        return "a lemma with a slip", *slipped(rng, rng.choice(LEMMAS))
    method = rng.choice(list(GRAMMARS))
    let, rules = GRAMMARS[method]

    def relation() -> str:
        if method == "squares" and rng.random() < 0.3:
            return f" {rng.choice(['<<', '=='])} ".join(grown(rng, rules, "m", 2) for _ in range(2))
        sign = rng.choice(["<=", "<=", "<=", "<", "==", "!="])
        return f" {sign} ".join(grown(rng, rules, "n", rng.choice([2, 3])) for _ in range(2))

    return method, let, [relation() for _ in range(rng.choice([0, 0, 1]))], relation()


def slipped(rng: random.Random, lemma: dict[str, str]) -> tuple[list[str], list[str], str]:
    let, given = (
        [x] if isinstance(x, str) else list(x) for x in (lemma["let"], lemma.get("if", []))
    )
    if given and rng.random() < 0.2:
        return let, given[1:], lemma["then"]
    lines = [*let, *given, lemma["then"]]
    places = [
        (number, found, new)
        for number, line in enumerate(lines)
        for old, new in SLIPS
        for found in re.finditer(old, line)
    ]
    if not places:
        return let, given, f"not ({lemma['then']})"
    number, found, new = rng.choice(places)
    lines[number] = (
        lines[number][: found.start()] + found.expand(new) + lines[number][found.end() :]
    )
    return lines[: len(let)], lines[len(let) : -1], lines[-1]
