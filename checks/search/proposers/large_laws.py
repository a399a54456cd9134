"""Laws with as many atoms as the search may give them."""

from collections.abc import Iterator, Mapping
from itertools import product

from margincheck.checks.kinds.distribution import USUAL_ATOMS
from margincheck.checks.search.climbing import score
from margincheck.checks.search.hunter import Hunter

_SKETCHES = 12  # for each shape


class LargeLaws:
    """The optimiser grows one size at a time, and seldom gets to many atoms in many dimensions."""

    def __init__(self, hunter: Hunter) -> None:
        self._hunter = hunter

    def propose(self, effort: float) -> Iterator[None]:
        hunter, space = self._hunter, self._hunter.rounder.space
        for sizes in self._shapes():
            spent = hunter.solver.spent
            found = hunter.evaluate([space.sample(sizes) for _ in range(_SKETCHES)])
            # Of those that come equally close, one with few values is the quickest to check.
            best = max(found, key=lambda x: (score(x), x.sketch.has_few_values), default=None)
            if best and (best.score <= 0 or not hunter.examiner.confirms(best)):
                hunter.examiner.check_if_affordable(best)
            hunter.solver.spent = spent
            yield

    def _shapes(self) -> Iterator[Mapping[str, int]]:
        """The number of atoms doubles up to its limit, since a smaller case is easier to check."""
        space = self._hunter.rounder.space
        if not space.counts_of_atoms:
            return
        most, fewest, limit = min(space.most_atoms, self._hunter.schedule.limit), 1, USUAL_ATOMS
        while fewest <= most:
            limit = min(limit, most)
            shapes = (self._with_atoms(atoms) for atoms in range(limit, fewest - 1, -1))
            if (sizes := next(filter(None, shapes), None)) is None:
                return
            yield sizes
            fewest, limit = limit + 1, 2 * limit

    def _with_atoms(self, atoms: int) -> Mapping[str, int] | None:
        """Sizes that the claim allows, with few draws and, if it can be, a dimension an atom."""
        space = self._hunter.rounder.space
        lengths = {axis for kind in space.kinds.values() for axis in kind.axes}
        for width, draws in product((atoms, 2, 1), (1, 2)):
            sizes = {axis: width if axis in lengths else draws for axis in space.axes}
            sizes |= dict.fromkeys(space.counts_of_atoms, atoms)
            if space.allows(tuple(sizes.items())):
                return sizes
        return None
