"""As many draws from a declared law as can be summed, for each small number of atoms."""

from collections.abc import Iterator

from margincheck.checks.kinds.distribution import parts_of
from margincheck.checks.search.climbing import score
from margincheck.checks.search.hunter import Hunter

_ATOMS = 2, 5, 3
_MOST_DRAWS = 256  # the exact sum's work grows as the cube of this
_SKETCHES = 4  # for each number of atoms


class LargeSamples:
    """The optimiser grows one size at a time, and seldom gets to many draws of several atoms."""

    def __init__(self, hunter: Hunter) -> None:
        self._hunter = hunter

    def propose(self, effort: float) -> Iterator[None]:
        hunter, space = self._hunter, self._hunter.rounder.space
        counts = [parts_of(law).count for law in hunter.tally.domain.laws]
        lengths = {axis for kind in space.kinds.values() for axis in kind.axes}
        spent, most = hunter.solver.spent, min(_MOST_DRAWS, hunter.schedule.ceiling)
        for atoms in _ATOMS if counts and set(space.axes) - lengths else ():
            choices = (
                {x: atoms if x in counts else 2 if x in lengths else draws for x in space.axes}
                for draws in range(most, 0, -1)
            )
            if sizes := next((x for x in choices if space.allows(tuple(x.items()))), None):
                found = hunter.evaluate([space.sample(sizes) for _ in range(_SKETCHES)])
                for candidate in sorted(found, key=score)[-1:]:
                    if candidate.score <= 0 or not hunter.examiner.confirms(candidate):
                        hunter.examiner.check_plainly(candidate)
            hunter.solver.spent = spent
            yield
