"""No true row may be refuted, whatever the seed. Usage: python benchmarks/seeds.py [ID ...]"""

import sys
from collections import Counter

from margincheck.checks import Claim, Verdict, catalogue, check


def main() -> int:
    seeds = 20
    chosen = [catalogue()[id] for id in sys.argv[1:] or catalogue()]
    true_rows = [c for c in chosen if isinstance(c, Claim) and c.expected != "refuted"]
    verdicts: Counter[str] = Counter()
    for seed in range(seeds):
        for claim in true_rows:
            result = check(claim, seed=seed)
            verdicts[result.verdict.value] += 1
            if not result.as_expected:
                print(f"seed {seed}: {claim.id} is {result.verdict}: {result.note}", flush=True)
    print(f"{len(true_rows)} true claims, {seeds} seeds: {dict(verdicts)}")
    return int(verdicts[Verdict.REFUTED] > 0)


if __name__ == "__main__":
    sys.exit(main())
