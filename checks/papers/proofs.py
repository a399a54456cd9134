"""Reads the lines of a proof, each under its result's premises and what the proof has supposed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from margincheck.checks.language.typeset.cutting import RELATIONS, cut, letters_in, spelt, symbol
from margincheck.checks.language.typeset.descriptions import Gathered
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.model import Hypothesis, Relation
from margincheck.checks.papers.assertions import Asserted, Setting
from margincheck.checks.papers.displays import Link
from margincheck.checks.papers.document import Piece
from margincheck.checks.papers.meaning import Assertion, Meaning, Supposed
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
        self._last_side = ""
        self._last: tuple[tuple[Hypothesis, ...], Setting] | None = None

    def lines(self, proof: Sequence[Piece]) -> Iterator[Reading]:
        held: list[Reading] = []  # those of the last sentence, which the next may still limit
        for meaning in self._passage.meanings(proof):
            conditions = _new_ranges_in(meaning, self._passage.supposed)
            if conditions and meaning.looks_back and not meaning.assertions:
                doubt = f"${conditions[0]}$ in the next sentence may be a condition on it"
                held = [replace(x, unread=(*x.unread, doubt)) if x.then else x for x in held]
            yield from held
            if len(self._passage.supposed) > MAX_SUPPOSED and meaning.assertions:
                math = meaning.assertions[0].math
                reason = f"the proof has over {MAX_SUPPOSED} suppositions, and is read no further"
                yield Reading(math.place, math.text, unread=(reason,))
                return
            held = list(self._lines_of(meaning))
        yield from held

    def _lines_of(self, meaning: Meaning) -> Iterator[Reading]:
        self._unread |= dict.fromkeys([*meaning.unread, *meaning.unchecked])
        defined: list[Supposed] = []
        for assertion in meaning.assertions:
            is_a_chain = assertion.math.formula.is_displayed or assertion.links[1:]
            if meaning.unchecked and not is_a_chain:
                continue  # it is a part of a sentence that was not read
            for link in assertion.links:
                line = self._line(assertion, self._with_its_left_side(link), defined)
                if line and (line.then or is_a_chain):
                    yield line
                elif line and letters_in(link.tex) & self._passage.known:
                    self._unread[f"${link.tex}$"] = None
        if any(each.chance for each in meaning.assertions):
            self._unread["an earlier line holds only with some probability"] = None
        for each in meaning.closed:
            self._unread[f"whether ${each.hypothesis.relation}$ still holds, or has failed"] = None

    def _with_its_left_side(self, link: Link) -> Link:
        """A chain may go on after some words, with a row that begins with its sign."""
        if not spelt(link.sides[0]):
            link = link._replace(tex=f"{self._last_side} {link.tex}".strip())
        self._last_side = link.sides[-1]
        return link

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
        if _may_be_a_choice(link, setting):
            self._unread[f"${link.tex}$ may be a choice, and not a claim"] = None
        unread = list(dict.fromkeys([*self._unread, *setting.context.unread, *found.unread]))
        if unread[_QUOTED + 1 :]:
            unread = [f"{len(unread) - _QUOTED} earlier passages", *unread[-_QUOTED:]]
        return replace(found, unread=tuple(unread))


def _new_ranges_in(meaning: Meaning, supposed: Sequence[Supposed]) -> list[Relation]:
    """Its conditions such as λ = t and x ≤ 1, but for those that were supposed already."""

    def spelling(relation: Relation) -> tuple[str, ...]:
        return spelt(relation.left), relation.sign, spelt(relation.right)

    own = {id(each) for each in meaning.supposed}
    earlier = [each.hypothesis.relation for each in supposed if id(each) not in own]
    known = {spelling(each) for each in earlier if each}
    return [
        each.relation
        for each in (one.hypothesis for one in meaning.supposed)
        if each.relation and each.subjects and spelling(each.relation) not in known
        if each.is_an_equation or not letters_in(each.relation.right)
    ]


def _may_be_a_choice(link: Link, setting: Setting) -> bool:
    """Whether it gives a value to a variable, as "optimising gives λ = t" does."""
    if [each.text for each in cut(link.tex, RELATIONS).signs] != ["="]:
        return False
    name = symbol(link.sides[0])
    own = setting.context.variables.described.get(name or "")
    return own is not None and not own.formula and name not in letters_in(link.sides[1])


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
