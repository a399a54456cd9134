"""Turns assertions, under all that is supposed for them, into statements of the language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from margincheck.checks.language.typeset.context import Context
from margincheck.checks.language.typeset.model import Hypothesis
from margincheck.checks.papers.document import Place
from margincheck.checks.papers.meaning import Chance
from margincheck.checks.papers.reading import Reading
from margincheck.checks.papers.surroundings import Surroundings


class Asserted(NamedTuple):
    """Formulas that hold together, or with a `chance`. `inside` is a "for all" within that."""

    place: Place
    formulas: tuple[str, ...]
    chance: Chance | None = None
    inside: tuple[Hypothesis, ...] = ()

    @property
    def printed(self) -> str:
        return r" \quad\text{and}\quad ".join(self.formulas)


class Setting:
    """The hypotheses at one point of a paper. `position` is that point in its prose."""

    def __init__(
        self,
        hypotheses: Sequence[Hypothesis],
        hints: str,
        surroundings: Surroundings,
        position: int,
        supplied: Mapping[str, Sequence[str]] | None = None,
        *,
        is_wide: bool = False,
    ) -> None:
        self.context = Context(hypotheses, hints, supplied, is_wide=is_wide)
        self._surroundings, self._position = surroundings, position
        self._own_names = {name for names in (supplied or {}).values() for name in names}

    def conclusion(self, asserted: Asserted, *, may_guess: bool) -> str:
        texts = [
            self.context.condition(
                tex, asserted.inside, is_sure=not asserted.chance, may_guess=may_guess
            )
            for tex in asserted.formulas
        ]
        if texts[1:]:
            texts = [f"({x})" if re.search(r" (or|implies|iff) ", x) else x for x in texts]
        text = " and ".join(texts)
        if asserted.chance:
            text = f"P({text}) {asserted.chance.sign} {self.context.value(asserted.chance.bound)}"
        self.context.require_readable(text)
        return text

    def reading(self, place: Place, printed: str, then: str, given: Sequence[str] = ()) -> Reading:
        """Its `unread` has only the guesses."""
        variables = self.context.variables
        let, given = tuple(variables.let), (*self.context.premises, *given)
        guesses = (*self._guesses(), *self._doubts(" ".join([*let, *given, then])))
        conventions = tuple(dict.fromkeys(variables.conventions))
        return Reading(place, printed, let, given, then, tuple(dict.fromkeys(guesses)), conventions)

    def _guesses(self) -> Iterator[str]:
        variables = self.context.variables
        for guess in variables.guesses:
            if not ("its operator norm" in guess and self._surroundings.has_an_operator_norm):
                yield guess
        for name, spellings in variables.spellings.items():
            if len(spellings) > 1:
                yield f"{name} is set in two ways, which were taken for one name"

    def _doubts(self, text: str) -> Iterator[str]:
        variables = self.context.variables
        names = [name for name in variables.described if name not in self._own_names]
        kinds = {name: variables.kind_of.get(name, "") for name in names}
        in_passing = [name for name in names if not variables.described[name].is_introduced]
        return self._surroundings.doubts(self._position, kinds, in_passing, text)
