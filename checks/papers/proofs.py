"""Reads the lines of a proof, each under its result's premises and what the proof has supposed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from margincheck.checks.language.typeset.cutting import RELATIONS, cut, letters_in
from margincheck.checks.language.typeset.descriptions import Gathered
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.model import Hypothesis
from margincheck.checks.papers.assertions import Asserted, Setting
from margincheck.checks.papers.displays import Link
from margincheck.checks.papers.document import Piece
from margincheck.checks.papers.meaning import Assertion, Supposed
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.reach import Passage, hypotheses_of
from margincheck.checks.papers.reading import Reading
from margincheck.theory.errors import InvalidInput

_QUOTED = 4  # of all that was left over before a line, so many are shown with it
MAX_SUPPOSED = 300  # no line is read after a proof has supposed more


class ProofReader:
    """`unread` is all that was left over so far, the result's own words included."""

    def __init__(
        self,
        supposed: Sequence[Supposed],
        unread: Sequence[str],
        setting_for: Callable[[tuple[Hypothesis, ...]], Setting],
    ) -> None:
        self._passage = Passage(supposed, in_a_proof=True)
        self._unread = dict.fromkeys(unread)
        self._setting_for = setting_for
        self._last: tuple[tuple[Hypothesis, ...], Setting] | None = None

    def lines(self, proof: Sequence[Piece]) -> Iterator[Reading]:
        for meaning in self._passage.meanings(proof):
            self._unread |= dict.fromkeys([*meaning.unread, *meaning.unchecked])
            if len(self._passage.supposed) > MAX_SUPPOSED and meaning.assertions:
                math = meaning.assertions[0].math
                reason = f"the proof has over {MAX_SUPPOSED} suppositions, and is read no further"
                yield Reading(math.place, math.text, unread=(reason,))
                return
            defined: list[Supposed] = []
            for assertion in meaning.assertions:
                is_a_chain = assertion.math.formula.is_displayed or assertion.links[1:]
                if meaning.unchecked and not is_a_chain:
                    continue  # it is a part of a sentence that was not read
                for link in assertion.links:
                    line = self._line(assertion, link, defined)
                    if line and (line.then or is_a_chain):
                        yield line
                    elif line:
                        self._unread[f"${link.tex}$"] = None
            if any(each.chance for each in meaning.assertions):
                self._unread["an earlier line holds only with some probability"] = None

    def _line(self, assertion: Assertion, link: Link, defined: list[Supposed]) -> Reading | None:
        """None if it defines a new name. That is then added to `defined`."""
        hypotheses = hypotheses_of([*assertion.supposed, *defined])
        self._unread |= dict.fromkeys(each.unread for each in hypotheses if each.unread)
        hypotheses = _bearing_on_its_names(hypotheses)
        if self._last is None or self._last[0] != hypotheses:
            self._last = hypotheses, self._setting_for(hypotheses)
        setting = self._last[1]
        asserted = Asserted(link.place, (link.tex,), assertion.chance, assertion.inside)
        try:
            with setting.context.apart():
                then = setting.conclusion(asserted, may_guess=False)
                found = setting.reading(link.place, link.tex, then)
        except InvalidInput as error:
            if definition := _definition_in(link, hypotheses):
                defined += (Supposed(each, Role.ASSUME) for each in definition)
                self._passage.define(definition)
                return None
            return Reading(link.place, link.tex, unread=(str(error),))
        unread = list(dict.fromkeys([*self._unread, *setting.context.unread, *found.unread]))
        if unread[_QUOTED + 1 :]:
            unread = [f"{len(unread) - _QUOTED} earlier passages", *unread[-_QUOTED:]]
        return replace(found, unread=tuple(unread))


def _bearing_on_its_names(hypotheses: Sequence[Hypothesis]) -> tuple[Hypothesis, ...]:
    """Leaves out a fact that is quoted in letters of its own, as in "using 1 + u ≤ e^u"."""
    letters = {x for each in hypotheses for one in each.subjects for x in letters_in(one.tex)}
    return tuple(
        each
        for each in hypotheses
        if each.subjects or (each.relation and letters & letters_in(str(each.relation)))
    )


def _definition_in(link: Link, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The equation, if it is marked as a definition of a name that has no meaning yet."""
    if [each.text for each in cut(link.tex, RELATIONS).signs] not in ([":="], ["=:"]):
        return []
    own = hypotheses_in(link.tex)
    before, after = (Gathered(each).described for each in (hypotheses, [*hypotheses, *own]))
    return list(own) if after.keys() - before.keys() else []
