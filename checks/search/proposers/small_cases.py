"""Arrays of small whole numbers at the smallest sizes, where exact coincidences are found.

A statement such as A @ A != -I(n) fails only on such a coincidence, and no optimiser lands on one.
"""

import math
from collections.abc import Iterator
from itertools import accumulate, islice, product

import numpy as np

from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.search.climbing import score
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.joint_space import JointSpace, Sketch

_SIZES = 1, 2, 3
_CASES = 750  # the most that are tried of each shape
_SLOWER = 8  # the cases are this many times fewer if real numbers must be fitted to each
_CHECKS = 6  # this many of the cases that fail in floats are checked exactly
_MOST_SHAPES = 9
# The entries come from the first of these sets that is small enough to try every case.
_ENTRIES = (0, 1, -1, 2, -2), (0, 1, -1)


class SmallCases:
    """Each small size gets a turn of its own, as if the statement had fixed it."""

    def __init__(self, hunter: Hunter) -> None:
        self._hunter = hunter

    def propose(self, effort: float) -> Iterator[None]:
        hunter, space, solver = self._hunter, self._hunter.rounder.space, self._hunter.solver
        if hunter.is_timed or space.main or not space.kinds or is_sampled(hunter.tally.claim):
            return
        spent = solver.spent
        for sketches in _sketches(space, _CASES // (_SLOWER if solver.reals else 1)):
            failing = [each for each in hunter.evaluate(sketches) if each.score > 0]
            for candidate in sorted(failing, key=score, reverse=True)[:_CHECKS]:
                hunter.examiner.check_plainly(candidate)
            solver.spent = spent  # they are far cheaper than ordinary cases
            yield


def _sketches(space: JointSpace, count: int) -> Iterator[list[Sketch]]:
    """Yields for each small shape every such case, or a sample if there are over `count`."""
    choices = (
        tuple(zip(space.axes, x, strict=True)) for x in product(_SIZES, repeat=len(space.axes))
    )
    for sizes in map(dict, islice(filter(space.allows, islice(choices, 1000)), _MOST_SHAPES)):
        shapes = {name: kind.shape_at(sizes) for name, kind in space.kinds.items()}
        ends = list(accumulate(map(math.prod, shapes.values())))
        if ends[-1] > count:
            continue
        entries = next((each for each in _ENTRIES if len(each) ** ends[-1] <= count), None)
        rows = (
            np.array(list(product(entries, repeat=ends[-1])))
            if entries
            else space.rng.choice(_ENTRIES[0], (count, ends[-1]), p=[0.4, 0.25, 0.25, 0.05, 0.05])
        )
        parts = zip(shapes, np.split(rows.astype(float), ends[:-1], axis=1), strict=True)
        arrays = {name: part.reshape(-1, *shapes[name]) for name, part in parts}
        yield [
            space.conformed(sizes, {name: stack[i] for name, stack in arrays.items()})
            for i in range(len(rows))
        ]
