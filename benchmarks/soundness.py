"""Generated statements, through the prover and through the hunter. None may be both."""

import random
import sys
from collections import Counter

from margincheck.checks import conjecture
from margincheck.checks.proving.problem import Problem
from margincheck.checks.proving.prover import Prover
from margincheck.checks.proving.terms import NoMethod
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.theory.threads import one_blas_thread

# Counts, and sizes of the dimension of γ². Comparing like with like makes many statements true.
WORDS = {
    "spectra": (
        ["d", "k", "1", "k_gamma(gamma)", "k_gamma(alpha*gamma)", "k_gamma(2*gamma)", "alpha"],
        ["gamma^2", "trace", "tail({})", "eigenvalue({})", "tail(k)", "eigenvalue(1)"],
    ),
    "points": (
        ["m", "d", "k", "1", "2"],
        ["gamma^2", "margin^2", "lambda_min", "lambda_max", "trace", "radius2", "tail_radius2({})"]
        + ["(1/trace_inverse)"] * 2,
    ),
}
COUNTS = ["({c} + {c})", "({c} - {c})", "({c}*{c})", "({s}/{s})", "ceil({s}/{s})", "floor({c}/2)"]
COUNTS += ["min({c}, {c})", "max({c}, {c})", "sqrt({c})"]
SIZES = ["({s} + {s})", "({s} - {s})", "({c}*{s})", "({s}/{c})", "abs({s} - {s})", "min({s}, {s})"]


def expression(rng: random.Random, over: str, is_size: bool, depth: int) -> str:
    is_leaf = rng.random() >= depth / 3
    form = rng.choice(WORDS[over][is_size] if is_leaf else [COUNTS, SIZES][is_size])
    while "{" in form:
        before, _, rest = form.partition("{")
        kind, _, after = rest.partition("}")
        form = before + expression(rng, over, kind == "s", depth - 1) + after
    return form


def relation(rng: random.Random, over: str) -> str:
    is_size, sign = rng.random() < 0.5, rng.choice(["<=", "<=", "<=", "<", "!=", "=="])
    return f" {sign} ".join(expression(rng, over, is_size, 2) for _ in range(2))


def outcome(number: int) -> tuple[str, str]:
    rng = random.Random(number)
    over = rng.choice(list(WORDS))
    given = [relation(rng, over) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    claim = conjecture(str(number), over=over, given=given, then=relation(rng, over))
    try:
        prover = Prover(problem := Problem(claim))
        answers = prover.search(problem.fails)
        proved = "no proof"
        if all(answer.is_impossible for answer in answers):
            proved = "both solvers" if prover.proof(answers) else "Z3 alone"
    except NoMethod:
        proved = "no method"
    refuted = Investigation(claim, Budget(cases=30, searched=600), number).refute()
    if refuted and proved in ("both solvers", "Z3 alone"):
        print("UNSOUND:", number, over, given, claim.then, flush=True)
    return proved, "refuted" if refuted else "not refuted"


if __name__ == "__main__":
    with one_blas_thread():
        counts = Counter(map(outcome, range(*map(int, sys.argv[1:] or [2000]))))
    for (proved, refuted), count in sorted(counts.items()):
        print(f"{proved}, {refuted}: {count}")
