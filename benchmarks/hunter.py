"""The hunter against plain Hypothesis and SciPy's differential evolution, with equal time.

Each is timed to its first counterexample that exact arithmetic confirms, without shrinking. The
peers steer by the hunter's own slack, and build each kind of array from plain entries.

With --hard, the statements are those of examples/hard_lemmas.toml, and the peer is PyTorch, from
the extra `benchmarks`. That is told a size with a witness, and stops at a violation in floats.
Usage: python benchmarks/hunter.py [--hard] [--seeds N] [--seconds S] [--only SEARCH] [ID ...]
"""

import argparse
import contextlib
import math
import statistics
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

from margincheck.checks import Claim, catalogue, kinds
from margincheck.checks.language.outcomes import Status, decide
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import timed_profile
from margincheck.checks.search.tally import Tally
from margincheck.checks.stored import lemma_files

HARD_ROWS = {"fat-plain-sum-plus-one": 3}  # times the usual allowance
LEMMAS = Path(__file__).parents[1] / "examples" / "lemmas.toml"
HARD_LEMMAS = LEMMAS.with_name("hard_lemmas.toml")
REACH = 10  # of an entry, and of a number's logarithm


class Finished(BaseException):
    pass


def hunter(claim: Claim, seed: int, seconds: float) -> bool:
    cases = 120 if can_hunt(Tally(claim)) else 10**6
    return Investigation(claim, Budget(cases, math.inf).within(seconds), seed).refute()


class Peer:
    """A case is its sizes and a row of entries. `score` is positive on a violation."""

    def __init__(self, claim: Claim, seconds: float) -> None:
        self.claim, self.is_refuted = claim, False
        self.kinds = claim.over.restricted_to(claim.variable_names)
        is_spectral = isinstance(next(iter(self.kinds.values())), kinds.Spectrum)
        self.largest = 64 if is_spectral else 16
        self._deadline = time.monotonic() + seconds
        is_numeric = all(found.numeric for found in claim.definitions)
        self._formula = FloatClaim(claim) if is_numeric else None

    def lengths(self, sizes: dict[str, int]) -> dict[str, int]:
        return {
            name: math.prod(kind.shape_at(sizes)) if isinstance(kind, kinds.Array) else 1
            for name, kind in self.kinds.items()
            if name not in self.claim.over.size_names
        }

    def score(self, sizes: dict[str, int], entries: Any) -> float:
        if time.monotonic() > self._deadline:
            raise Finished
        if self._formula:
            case = self._case(sizes, np.array(entries, dtype=float))
            floats = {name: np.array(x, dtype=float)[None, None] for name, x in case.items()}
            floats |= {name: np.float64(sizes[name]) for name in self.claim.over.size_names}
            premises, conclusion = self._formula.slacks(floats, {})
            score = np.nan_to_num(np.minimum(premises, -conclusion), nan=-1).item()
            if score < 0:
                return score
        exact = self._case(sizes, np.array([Fraction(x) for x in entries], dtype=object))
        case = self.claim.over.read(exact, exact)
        outcome = decide(self.claim, case)
        if outcome.status is Status.FAILS and not self.claim.over.misfit(case):
            self.is_refuted = True
            raise Finished
        return -abs(outcome.slack) if math.isfinite(outcome.slack) else -1.0

    def _case(self, sizes: dict[str, int], entries: np.ndarray) -> dict[str, Any]:
        lengths = self.lengths(sizes)
        parts = np.split(entries, np.cumsum(list(lengths.values()))[:-1])
        case = {n: member(self.kinds[n], x, sizes) for n, x in zip(lengths, parts, strict=True)}
        return case | {name: sizes[name] for name in self.claim.over.size_names}


def member(kind: Any, entries: np.ndarray, sizes: dict[str, int]) -> Any:
    if isinstance(kind, kinds.Integer):
        return kind.low + int(
            abs(entries[0]) / (REACH + 1e-9) * (kind.highest(sizes) + 1 - kind.low)
        )
    if isinstance(kind, kinds.Real):
        size = Fraction(2.0 ** float(entries[0]))
        return size * kind.high / (1 + size) if kind.high else size
    array = entries.reshape(kind.shape_at(sizes))
    if isinstance(kind, kinds.Signs):
        return np.where(array < 0, -1, 1)
    if isinstance(kind, kinds.Spectrum):
        return np.sort(abs(array))[::-1]
    if isinstance(kind, kinds.Covariance):
        return array @ array.T
    return array + array.T if isinstance(kind, kinds.Symmetric) else array


def plain(claim: Claim, seed: int, seconds: float) -> bool:
    peer = Peer(claim, seconds)

    def test(data: st.DataObject) -> None:
        sizes = {axis: data.draw(st.integers(1, peer.largest)) for axis in claim.over.axes}
        is_whole, count = data.draw(st.booleans()), sum(peer.lengths(sizes).values())
        entry = st.integers(-REACH, REACH) if is_whole else st.floats(-REACH, REACH, width=32)
        entries = data.draw(st.lists(entry, min_size=count, max_size=count))
        hypothesis.target(peer.score(sizes, entries))

    settings = hypothesis.settings(
        max_examples=1000,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with contextlib.suppress(Finished):
        for restart in range(10**6):
            hypothesis.seed(seed * 10**6 + restart)(settings(hypothesis.given(st.data())(test)))()
    return peer.is_refuted


def evolution(claim: Claim, seed: int, seconds: float) -> bool:
    """It needs a fixed dimension, so it restarts at sizes that are uniform in their logarithm."""
    peer, rng = Peer(claim, seconds), np.random.default_rng(seed)
    with contextlib.suppress(Finished):
        while True:
            sizes = {axis: int((peer.largest + 1) ** rng.random()) for axis in claim.over.axes}
            bounds = [(-REACH, REACH)] * sum(peer.lengths(sizes).values())
            start = rng.uniform(-REACH, REACH, (30, len(bounds)))
            differential_evolution(
                lambda x, sizes=sizes: -peer.score(sizes, x),
                bounds,
                init=start,
                maxiter=60,
                rng=rng,
                polish=False,
            )
    return peer.is_refuted


SEARCHES = {"hunter": hunter, "hypothesis": plain, "evolution": evolution}


def times_of(
    search: Callable[..., bool], subject: Claim | str, seeds: int, seconds: float
) -> list[float]:
    times = []
    for seed in range(seeds):
        started = time.monotonic()
        times.append(time.monotonic() - started if search(subject, seed, seconds) else math.inf)
    return times


def cells_of(times: list[float], seconds: float) -> str:
    median = statistics.median(times)
    shown = f"{median:.2f}" if median < math.inf else f"over {seconds:g}"
    return f"{sum(t <= seconds for t in times)}/{len(times)} | {shown}"


def as_in_try(claim: Claim, seed: int, seconds: float) -> bool:
    return Investigation(claim, timed_profile(seconds).budget, seed).refute()


def against_pytorch(ids: list[str], seeds: int, seconds: float) -> None:
    """Each first has a run that is not timed, which leaves its start-up out."""
    from gradient_peer import RATIOS, climbs_past_one

    print("| false claim | hunter | s | PyTorch | s | ratio |\n|---|---|---|---|---|---|")
    ratios = []
    for id, claim in lemma_files.read(HARD_LEMMAS).items():
        if ids and id not in ids:
            continue
        as_in_try(claim, seeds, seconds)
        ours, of_peer = times_of(as_in_try, claim, seeds, seconds), "| |"
        if id in RATIOS:
            climbs_past_one(id, seeds, seconds)
            theirs = times_of(climbs_past_one, id, seeds, seconds)
            ratios.append(statistics.median(ours) / min(statistics.median(theirs), seconds))
            of_peer = f"{cells_of(theirs, seconds)} | {ratios[-1]:.1f}"
        print(f"| `{id}` | {cells_of(ours, seconds)} | {of_peer} |", flush=True)
    if ratios:
        print(f"The median ratio is {statistics.median(ratios):.1f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--only", action="append", choices=list(SEARCHES))
    parser.add_argument("--hard", action="store_true")
    options = parser.parse_args()
    if options.hard:
        against_pytorch(options.ids, options.seeds, options.seconds)
        return
    names = options.only or list(SEARCHES)
    print(f"| false claim | {' | s | '.join(names)} | s |\n|---|{'---|---|' * len(names)}")
    for id, claim in {**catalogue(), **lemma_files.read(LEMMAS)}.items():
        chosen = id in options.ids or (not options.ids and claim.expected == "refuted")
        if chosen and isinstance(claim, Claim):
            seconds = options.seconds * HARD_ROWS.get(id, 1)
            times = [times_of(SEARCHES[name], claim, options.seeds, seconds) for name in names]
            cells = [cells_of(each, seconds) for each in times]
            print(f"| `{id}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
