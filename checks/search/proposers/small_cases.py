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
from margincheck.checks.search.joint_space import Batch, JointSpace, Sketch
from margincheck.checks.search.scalars import WORK_A_CASE

_SIZES = 1, 2, 3
_SLOWER = 8  # the cases are this many times fewer if real numbers must be fitted to each
_CHECKS = 6  # this many of the cases that fail in floats are checked exactly
_MOST_SHAPES = 9
_A_BATCH = 125
# The entries come from the first of these sets that is small enough to try every case.
_ENTRIES = (0, 1, -1, 2, -2), (0, 1, -1)


class SmallCases:
    """Each small size gets a turn of its own, as if the statement had fixed it.

    Each call goes on from the last, until the work on arrays has cost its `effort`.
    It tries at `most` so many cases of each shape.
    """

    def __init__(self, hunter: Hunter, most: int) -> None:
        self._hunter = hunter
        count = most // (_SLOWER if hunter.solver.reals else 1)
        self._batches = _sketches(hunter.rounder.space, count)

    def propose(self, effort: float) -> Iterator[None]:
        hunter, space, solver = self._hunter, self._hunter.rounder.space, self._hunter.solver
        if hunter.is_timed or space.main or not space.kinds or is_sampled(hunter.tally.claim):
            return
        stop = solver.formula.work + effort * WORK_A_CASE
        for sketches in self._batches:
            spent = solver.spent
            failing = [each for each in hunter.evaluate(sketches) if each.score > 0]
            for candidate in sorted(failing, key=score, reverse=True)[:_CHECKS]:
                hunter.examiner.check_plainly(candidate)
            solver.spent = spent  # they are far cheaper than ordinary cases
            if solver.formula.work > stop:
                return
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
        members = {name: space.spaces[name].projected(x) for name, x in arrays.items()}
        sketches = list(Batch(space.size_of(sizes), sizes, members, len(rows)))
        for start in range(0, len(sketches), _A_BATCH):
            yield sketches[start : start + _A_BATCH]
