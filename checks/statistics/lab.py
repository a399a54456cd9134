"""The means of one study: its random streams, its size, and distributions from Hypothesis."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from margincheck.checks.search.profiles import PROFILES
from margincheck.theory.learning.trials import Trials

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Lab:
    """What a study is given. It must draw all its randomness from here.

    Attributes
    ----------
    trials : Trials
        `trials.rng()` is a NumPy generator, and `trials.named(...)` an independent stream.
        `trials.repeat(trial, count)` calls `trial` with a new generator each time.
    profile : str
        `sized(quick, ci, deep)` picks one of three values by it.

    Examples
    --------
    >>> Lab(Trials(0), "ci").sized(10, 100, 1000)
    100
    """

    trials: Trials
    profile: str

    def sized(self, quick: _Value, ci: _Value, deep: _Value) -> _Value:
        return (quick, ci, deep)[list(PROFILES).index(self.profile)]

    def generated(self, strategy: "SearchStrategy[_Value]", count: int) -> list[_Value]:
        """Distinct draws. Hypothesis starts with its simplest, so they are picked from more."""
        from margincheck.checks.search.drawing import for_each_draw  # Hypothesis loads slowly

        drawn: dict[_Value, None] = {}

        def keep(value: _Value) -> None:
            drawn[value] = None

        for_each_draw(strategy, keep, 3 * count + 10, self.trials.seed)
        order = self.trials.named("generated").rng().permutation(len(drawn))
        return [list(drawn)[index] for index in order[:count]]
