"""How far exact sample complexities reach: drawn laws, by their atoms and their least loss.

Run `python benchmarks/learning.py [LAWS]`, with the number of laws for each line (default 10).
"""

import random
import sys
import time
from fractions import Fraction

from margincheck import theory

SMALL_ANSWER = 25


def drawn_law(rng, count, *, is_separable):
    """Distinct whole atoms, and their weights. The least loss is 0 just if it `is_separable`."""
    while True:
        width = rng.choice([2, 3, count])
        atoms = [[rng.randint(-3, 3) for _ in range(width)] for _ in range(count)]
        if is_separable:
            atoms = [[rng.randint(2, 3), *atom[1:]] for atom in atoms]
        elif rng.random() < 1 / 3:
            atoms[-1] = [-x for x in atoms[0]]
        weights = [rng.choice([1, 1, 1, 2, 3, 5]) for _ in atoms]
        if len(set(map(tuple, atoms))) < count:
            continue
        # The test is at another scale, so that the timed call finds nothing in a cache.
        if is_separable or theory.least_margin_loss([[2 * x for x in a] for a in atoms], 2) > 0:
            return atoms, weights


def line(count, laws, *, is_separable, has_delta):
    rng, found, slowest = random.Random(f"{count} {is_separable} {has_delta}"), [], 0.0
    for _ in range(laws):
        atoms, weights = drawn_law(rng, count, is_separable=is_separable)
        epsilon = Fraction(1, rng.choice([10, 20, 50]))
        delta = Fraction(1, rng.choice([4, 10, 20])) if has_delta else None
        started = time.process_time()
        found.append(theory.exact_sample_complexity(atoms, 1, epsilon, delta, weights=weights))
        slowest = max(slowest, time.process_time() - started)
    exact = [each.upper for each in found if each.is_exact]
    open_and_small = sum(not x.is_exact and x.lower <= SMALL_ANSWER for x in found)
    cells = [count, "0" if is_separable else "> 0", "yes" if has_delta else "no"]
    cells += [f"{len(exact)} of {laws}", max(exact, default=""), open_and_small, f"{slowest:.2f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(laws):
    print(
        f"| atoms | ℓ* | δ | exact | largest | brackets from {SMALL_ANSWER} or less | most CPU s |"
    )
    print("|---" * 7 + "|")
    for is_separable, counts in ((True, (4, 8, 10)), (False, (3, 4, 6, 8))):
        for count in counts:
            for has_delta in (True, False):
                line(count, laws, is_separable=is_separable, has_delta=has_delta)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
