"""No true row may be refuted, whatever the seed. Usage: python benchmarks/seeds.py [ID ...]"""

import sys
from collections import Counter

from joblib import Parallel, delayed

from margincheck.checks import Claim, Verdict, catalogue, check


def verdicts_at(seed: int, ids: list[str]) -> Counter[str]:
    results = {id: check(id, seed=seed) for id in ids}
    for id, result in results.items():
        if not result.as_expected:
            print(f"seed {seed}: {id} is {result.verdict}: {result.note}", flush=True)
    return Counter(result.verdict.value for result in results.values())


def main() -> int:
    seeds = 20
    chosen = [catalogue()[id] for id in sys.argv[1:] or catalogue()]
    true_rows = [c.id for c in chosen if isinstance(c, Claim) and c.expected != "refuted"]
    runs = Parallel(n_jobs=-1)(delayed(verdicts_at)(seed, true_rows) for seed in range(seeds))
    verdicts: Counter[str] = sum(runs, Counter())
    print(f"{len(true_rows)} true claims, {seeds} seeds: {dict(verdicts)}")
    return int(verdicts[Verdict.REFUTED] > 0)


if __name__ == "__main__":
    sys.exit(main())
