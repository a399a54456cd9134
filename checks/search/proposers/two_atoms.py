"""Laws on two atoms, with up to 10⁹ draws. A tail of their sum is then a binomial's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from margincheck.checks.formula.tree import Comparison, Variable, number
from margincheck.checks.language.sizes import is_sampled, with_two_atoms
from margincheck.checks.model.claim import variant
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.constructions import constructed, restated
from margincheck.checks.search.hunter import Hunter, with_efforts
from margincheck.checks.search.tally import Tally


class TwoAtoms:
    """The optimiser, on a variant of the claim whose number of draws is searched as a number."""

    def __init__(self, tally: Tally, budget: Budget, seed: int) -> None:
        self._tally, self._budget, self._seed = tally, budget, seed
        self.hunters: list[Hunter] = []

    def propose(self, effort: float) -> Iterator[None]:
        self.hunters = self.hunters or self._new_hunters()
        for hunter, own in with_efforts(self.hunters, effort):
            yield from hunter.propose(own)

    def _new_hunters(self) -> list[Hunter]:
        claim = self._tally.claim
        if is_sampled(claim) or (on_two := with_two_atoms(claim)) is None:
            return []
        if most := self._budget.max_size:
            counts = map(Variable, on_two.over.count_names)
            bounds = [Comparison(count, "<=", number(most)) for count in counts]
            on_two = variant(on_two, premises=[*on_two.premises, *bounds])
        plain = restated(self._tally, on_two)
        tallies = [constructed(plain, np.random.default_rng(self._seed)), plain]
        budget = replace(self._budget, cases=0, max_size=None)
        return [Hunter(tally, budget, self._seed) for tally in tallies if tally]
