"""Where climbs begin: at good cases of other sizes, at special values, and anywhere."""

from collections.abc import Sequence

import numpy as np

from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.landscape import Landscape, Starts
from margincheck.checks.search.scalars import Candidate
from margincheck.checks.search.terrain import Site, Terrain
from margincheck.theory.arithmetic.rational import Floats

FEWEST_STARTS, _FIRST_STARTS, _MOST_STARTS = 2, 8, 64
_SPARE = 3  # times as many are drawn, since some miss the premises or have no slope
_STRUCTURED = 5  # one start in so many has the kinds' special values
_JOLTS = 0.003, 0.05, 0.3  # special values are often stationary points, so they are moved a little
_BY_FACTORS = 0.35  # the chance that a climb moves each entry of a vector by a factor
_FLAT = 1 - 1e-9  # from this slack on the sides have opposite signs, and there is no slope
_A_SAMPLE = 0.5  # ordinary cases that drawing one special array costs


class Starter:
    def __init__(self, terrain: Terrain, space: JointSpace) -> None:
        self._terrain, self._space = terrain, space
        self.spent = 0.0

    def laid_out(
        self, site: Site, known: Sequence[Candidate], each_step: float, climbs: int
    ) -> tuple[Landscape, Starts] | None:
        """A landscape, and as many starts as cost `each_step`. None if there is no gradient.

        `climbs` is how many there have been at about this size.
        It raises TooMuchWork if the site is too large.
        """
        space, terrain = self._space, self._terrain
        by_factors = climbs > 0 and space.chance(_BY_FACTORS)
        moving = terrain.moving(site, by_factors=by_factors)
        if (landscape := terrain.landscape(site, moving)) is None:
            return None
        most = min(_FIRST_STARTS * (1 + climbs) ** 2, _MOST_STARTS)
        count = min(max(landscape.affordable(each_step), FEWEST_STARTS), most)
        drawn = min(_SPARE * count, max(landscape.most_starts, count))
        arrays, reals, jolts, warm = self._cases(site, known, drawn, (count + 1) // 2)
        with np.errstate(all="ignore"):
            starts = terrain.starts(arrays, reals, jolts, by_factors=by_factors)
            view = landscape.view(starts, with_gradients=False)
        self.spent += landscape.cost(drawn) / 2
        has_value, is_flat = np.isfinite(view.heights), view.gains < -_FLAT
        is_inside = view.meets_premises | (np.arange(drawn) < warm)
        chosen = np.lexsort((is_flat, ~is_inside, ~has_value))[:count]
        if 2 * is_flat[chosen].sum() > count:
            landscape = terrain.landscape(site, moving, is_deep=True) or landscape
        return landscape, starts.taking(chosen)

    def _cases(
        self, site: Site, known: Sequence[Candidate], count: int, most_warm: int
    ) -> tuple[dict[str, Floats], Floats, Floats, int]:
        """Returns the arrays, the reals and the jolts, and how many come from the `known` cases."""
        space, rng = self._space, self._space.rng
        shapes = {name: kind.shape_at(site.sizes) for name, kind in space.kinds.items()}
        arrays = {n: space.spaces[n].unstructured(count, shape) for n, shape in shapes.items()}
        # A statement that is not homogeneous may fail only on large arrays, or on small ones.
        scales = np.where(rng.random(count) < 0.3, 10 ** rng.normal(size=count), 1)
        for name, own in space.spaces.items():
            arrays[name] = own.projected((arrays[name].T * scales).T)
        reals, jolts = np.full((count, self._terrain.numbers), np.nan), np.zeros(count)
        ways = ([(x, each) for x in space.carried_to(each.sketch, site.sizes)] for each in known)
        warm = [pair for pairs in zip(*ways, strict=True) for pair in pairs][:most_warm]
        for row, (sketch, candidate) in enumerate(warm):
            reals[row], jolts[row] = candidate.reals, space.pick(_JOLTS[: 1 + row])
            for name, array in sketch.arrays.items():
                arrays[name][row] = array
        for row in range(len(warm) + 1, count, _STRUCTURED) if arrays else ():
            sketch, jolts[row] = space.sample(site.sizes), space.pick(_JOLTS)
            for name, array in space.conformed(site.sizes, sketch.arrays).arrays.items():
                arrays[name][row] = array
            self.spent += _A_SAMPLE * len(arrays)
        return arrays, reals, jolts, len(warm)
