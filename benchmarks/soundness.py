"""Generated statements, through the prover and through the hunter. None may be both.

With --methods they have logarithms, matrices, means or sums.

With --moves they need the standard moves of probability and convexity.

With --orders they are orders of growth, and each verdict must agree with the ratio at 10¹⁰⁰⁰.

With --sampled they have a P or an E whose value is known, and no true one may be refuted.
"""

import argparse
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from unittest import mock

import order_statements
from method_statements import statement as method_statement
from move_statements import statement as move_statement
from sampled_statements import false_statement, true_statement

from margincheck.checks import check, conjecture
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.language import description
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import without_unread
from margincheck.checks.orders.family_search import FamilySearch
from margincheck.checks.proving import finder
from margincheck.checks.proving.prover import Prover
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved
from margincheck.theory.errors import InvalidInput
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


_SECONDS_A_PROOF, _SECONDS_FOR_A_MOVE, _SECONDS_FOR_A_TAIL, _SECONDS_A_SEARCH = 0.6, 0.35, 1.0, 1.0
Generator = Callable[[random.Random], tuple[str, list[str], list[str], str]]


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
        prover = Prover(problem := Problem(goals_of(claim)[0], facts()))
        answers = prover.search(problem.fails)
        proved = "no proof"
        if all(answer.is_impossible for answer in answers):
            proved = "confirmed" if prover.closed(answers) else "Z3 alone"
    except NoMethod:
        proved = "no method"
    refuted = Investigation(claim, Budget(cases=30, searched=600), number).refute()
    if refuted and proved in ("confirmed", "Z3 alone"):
        print("UNSOUND:", number, description.statement(claim), flush=True)
    return proved, "refuted" if refuted else "not refuted"


def method_outcome(
    number: int, statement: Generator = method_statement, seconds: float = _SECONDS_A_PROOF
) -> tuple[str, str]:
    """Neither the hunter nor the prover's own samples keep it from trying a false statement."""
    rng = random.Random(number)
    while True:
        kind, let, given, then = statement(rng)
        with suppress(InvalidInput):
            claim = without_unread(conjecture(str(number), let=let, given=given, then=then))
            break
    if claim.chances and any(word in then for word in ("exp(", "log(")):
        seconds = _SECONDS_FOR_A_TAIL
    proof = None
    try:
        with (
            suppress(NoMethod, Unproved),
            mock.patch.multiple(finder.Samples, looks_false=False, fails_on_a_small_case=False),
        ):
            proof = ProofSearch(claim).conclusion(time.monotonic() + seconds)
    except Exception as error:
        print("CRASHED:", number, description.statement(claim), f"{error!r:.300}", flush=True)
        return kind, "failed its audit" if isinstance(error, AuditFailed) else "crashed"
    if proof is None:
        return kind, "no proof"
    if is_sampled(claim):
        refuted = check(claim, profile="quick", seconds=4 * _SECONDS_A_SEARCH).verdict == "refuted"
    else:
        budget = Budget(cases=15, searched=400).within(_SECONDS_A_SEARCH)
        refuted = Investigation(claim, budget, number).refute()
    if refuted:
        print("UNSOUND:", number, description.statement(claim), flush=True)
    return kind, "proved and refuted" if refuted else "proved, and not refuted"


def order_outcome(number: int) -> tuple[str, str]:
    """The prover and the search for a family each run, whatever the other has found."""
    left, right, subtracts = order_statements.statement(rng := random.Random(number))
    claim = conjecture(str(number), let=order_statements.LET, then=f"{left} == O({right})")
    claim, proof = without_unread(claim), None
    with suppress(Unproved):
        proof = ProofSearch(claim).conclusion(math.inf, ())
    family = FamilySearch(goals_of(claim)[-1], time.monotonic() + 10).refuting()
    is_wrong = proof and (family or not order_statements.stays_bounded(left, right, rng))
    if is_wrong or (family and not order_statements.grows(left, right, dict(family.case))):
        print("UNSOUND:", number, description.statement(claim), flush=True)
    elif not (proof or family):
        print("open:", number, description.statement(claim), flush=True)
    verdict = "proved" if proof else "refuted" if family else "open"
    return f"an order with{'' if subtracts else 'out'} a subtraction", verdict


def sampled_outcome(number: int) -> tuple[str, str]:
    """One statement in six is false."""
    is_true = number % 6 != 5
    let, then = (true_statement if is_true else false_statement)(random.Random(number))
    verdict = check(conjecture(str(number), let=let, then=then)).verdict
    if (verdict == "refuted") == is_true:
        print("UNSOUND:" if is_true else "MISSED:", number, let, then, flush=True)
    return "sampled and true" if is_true else "sampled and false", str(verdict)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, help="[first] last statement")
    parser.add_argument("--sampled", action="store_true", help="those with a known P or E")
    parser.add_argument("--methods", action="store_true", help="those for the prover's methods")
    parser.add_argument("--moves", action="store_true", help="those for its standard moves")
    parser.add_argument("--orders", action="store_true", help="orders of growth")
    options = parser.parse_args()
    judge, usual = (sampled_outcome, 600) if options.sampled else (outcome, 2000)
    judge, usual = (method_outcome, 5000) if options.methods else (judge, usual)
    if options.moves:
        judge = partial(method_outcome, statement=move_statement, seconds=_SECONDS_FOR_A_MOVE)
        usual = 5000
    judge, usual = (order_outcome, 1000) if options.orders else (judge, usual)
    with one_blas_thread():
        counts = Counter(map(judge, range(*options.numbers or [usual])))
    for (kind, verdict), count in sorted(counts.items()):
        print(f"{kind}, {verdict}: {count}")
