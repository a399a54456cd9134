"""The hunter against a plain Hypothesis test, on each false row, with equal time.

Both are timed to their first counterexample that exact arithmetic confirms, without shrinking.
The plain test draws floats and small integers up to the hunter's sizes, and steers by `target`
on the same slack. Usage: python benchmarks/hunter.py [--seeds N] [--seconds S] [ID ...]
"""

import argparse
import contextlib
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from margincheck.checks import Array, Claim, Integer, Signs, Spectrum, catalogue
from margincheck.checks.language.evaluation import Status, decide
from margincheck.checks.language.floats import FloatFormula
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.tally import Tally

HARD_ROWS = {"fat-plain-sum-plus-one": 3}  # times the usual allowance


class Finished(BaseException):
    pass


def hunter(claim: Claim, seed: int, seconds: float) -> bool:
    cases = 120 if can_hunt(Tally(claim)) else 10**6
    return Investigation(claim, Budget(cases, math.inf).within(seconds), seed).refute()


@st.composite
def plain_cases(draw: st.DrawFn, claim: Claim) -> dict[str, Any]:
    variables = claim.over.restricted_to(claim.variable_names)
    spectral = any(isinstance(kind, Spectrum) for kind in variables.values())
    sizes = {"m": draw(st.integers(1, 16)), "d": draw(st.integers(1, 64 if spectral else 16))}
    whole = draw(st.booleans())
    case = {}
    for name, kind in variables.items():
        if isinstance(kind, Array):
            low = -10 if kind.low is None else kind.low
            entries: Any = st.integers(low, 10) if whole else st.floats(low, 10, width=32)
            entries = st.sampled_from([1, -1]) if isinstance(kind, Signs) else entries
            for axis in reversed(kind.axes):
                entries = st.lists(entries, min_size=sizes[axis], max_size=sizes[axis])
            drawn = draw(entries)
            case[name] = sorted(drawn, reverse=True) if isinstance(kind, Spectrum) else drawn
        elif isinstance(kind, Integer):
            case[name] = draw(st.integers(kind.low, kind.highest(sizes)))
        else:
            floats = st.floats(2**-7, float(kind.high or 16), exclude_max=True)
            case[name] = draw(floats if kind.high else floats | st.integers(1, 10))
    return case


def plain(claim: Claim, seed: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    formula = FloatFormula(claim) if all(found.numeric for found in claim.definitions) else None
    confirmed = []

    def test(case: dict[str, Any]) -> None:
        if time.monotonic() > deadline:
            raise Finished
        if formula:
            floats = {name: np.array(value, dtype=float) for name, value in case.items()}
            premises, conclusion = formula.slacks(floats, {})
            score = float(np.nan_to_num(np.minimum(premises, -conclusion), nan=-1))
            hypothesis.target(score)
            if score < 0:
                return
        outcome = decide(claim, claim.over.read(case, case))
        if not formula:
            hypothesis.target(-1.0 if math.isnan(outcome.slack) else -outcome.slack)
        if outcome.status is Status.FAILS:
            confirmed.append(case)
            raise Finished

    settings = hypothesis.settings(
        max_examples=1000,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with contextlib.suppress(Finished):
        for restart in range(10**6):
            given = hypothesis.given(plain_cases(claim))(test)
            hypothesis.seed(seed * 10**6 + restart)(settings(given))()
    return bool(confirmed)


def measured(search: Callable[..., bool], claim: Claim, seeds: int, seconds: float) -> str:
    times = []
    for seed in range(seeds):
        started = time.monotonic()
        times.append(time.monotonic() - started if search(claim, seed, seconds) else math.inf)
    median = statistics.median(times)
    shown = f"{median:.2f}" if median < math.inf else f"over {seconds:g}"
    return f"{sum(t <= seconds for t in times)}/{seeds} | {shown}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    print("| false row | hunter | median s | plain Hypothesis | median s |\n|---|---|---|---|---|")
    for id, claim in catalogue().items():
        chosen = id in options.ids or (not options.ids and claim.expected == "refuted")
        if chosen and isinstance(claim, Claim):
            seconds = options.seconds * HARD_ROWS.get(id, 1)
            cells = [measured(search, claim, options.seeds, seconds) for search in (hunter, plain)]
            print(f"| `{id}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
