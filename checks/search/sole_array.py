"""The moves of a claim whose only array is points or a spectrum.

Nothing else depends on that array's shape, so its own kind may choose the width, pad a batch, and
change the size as it goes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from margincheck.checks.kinds import Variable
from margincheck.checks.kinds.distribution import USUAL_ATOMS
from margincheck.checks.kinds.space import Space
from margincheck.checks.model.claim import Claim
from margincheck.checks.search.joint_space import Batch, JointSpace, Sketch
from margincheck.theory.arithmetic.rational import Floats


def space_of(
    claim: Claim,
    variables: Mapping[str, Variable],
    rng: np.random.Generator,
    max_size: int | None = None,
) -> JointSpace:
    space = JointSpace(claim, variables, rng, max_size or USUAL_ATOMS)
    is_sole = space.main and len(space.kinds) == 1 and not space.size_names
    return SoleArraySpace(claim, variables, rng) if is_sole else space


class SoleArraySpace(JointSpace):
    is_sole_array = True

    @property
    def _own(self) -> Space:
        return self.spaces[self.main]

    def survey(self, size: int, count: int) -> list[Sketch]:
        return [self._of_main(self._own.sample(size)) for _ in range(count)]

    def mutations(self, sketch: Sketch, size: int, count: int) -> list[Sketch]:
        return [
            self._of_main(self._own.mutate(sketch.arrays[self.main], size)) for _ in range(count)
        ]

    def direct_sum(self, blocks: Sequence[Sketch]) -> Sketch:
        return self._of_main(self._own.direct_sum([block.arrays[self.main] for block in blocks]))

    def chart(self, sketch: Sketch) -> tuple[int, Callable[[Floats], Batch]]:
        chart = self._own.chart(sketch.arrays[self.main])
        return chart.dimension, lambda z: self._batch(chart.arrays(z[:, : chart.dimension]))

    def batches(self, sketches: Sequence[Sketch]) -> list[Batch]:
        arrays = [sketch.arrays[self.main] for sketch in sketches]
        return list(map(self._batch, self._own.batches(arrays))) if arrays else []

    def log_ranges(self, batch: Batch) -> Floats:
        return self._own.log_ranges(batch.arrays[self.main])

    def equivalents(self, sketch: Sketch) -> Iterator[Sketch]:
        return map(self._of_main, self._own.equivalents(sketch.arrays[self.main]))

    def _batch(self, arrays: Floats) -> Batch:
        first = self._of_main(arrays[0])
        return Batch(first.size, first.sizes, {self.main: arrays}, len(arrays))
