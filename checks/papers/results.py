"""Reads a result of a paper: its statement, and the lines of its proof."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby

from margincheck.checks.formula.tree import Chance, Node, parts_of_type
from margincheck.checks.language.statements import read_statement
from margincheck.checks.language.typeset.cutting import has
from margincheck.checks.language.typeset.lines import supplied_lines
from margincheck.checks.language.typeset.model import Binding, Hypothesis, Subject, Undeclared
from margincheck.checks.papers.assertions import Asserted, Setting
from margincheck.checks.papers.document import Citation, Paper, Piece, Place, Theorem, Word
from margincheck.checks.papers.meaning import Assertion, Supposed
from margincheck.checks.papers.phrases import Role, phrases_of, words_of
from margincheck.checks.papers.proofs import ProofReader
from margincheck.checks.papers.reach import Passage, hypotheses_of
from margincheck.checks.papers.reading import Reading, ReadResult, Supplied
from margincheck.checks.papers.surroundings import Surroundings
from margincheck.theory.errors import InvalidInput

_NOTHING = Supplied()
# A statement whose kinds are guessed is worth a search only if so few passages are left over.
_FEW = 2
MAX_PIECES, MAX_ASSERTIONS = 2000, 50  # the words and formulas of one statement
_A_RELATION = re.compile(r"[<>=]|\\(le|ge|leq|geq|in)\b")
_LONGEST_TITLE = 16  # pieces, of one that stands in brackets at the start of the text


def read_results(paper: Paper) -> list[ReadResult]:
    return [read_result(theorem, paper) for theorem in paper.theorems]


def read_result(theorem: Theorem, paper: Paper, supplied: Supplied = _NOTHING) -> ReadResult:
    """A fault in what is `supplied` is raised. No text of the paper is."""
    statement = _Statement(theorem, _surroundings_of(_Same(paper)), supplied)
    parts = statement.parts()
    return ReadResult(theorem, tuple(parts), tuple(statement.steps()))


class _Same:
    """A paper as a key that is quick to compare."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper

    def __hash__(self) -> int:
        return id(self.paper)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.paper is self.paper


@lru_cache(1)
def _surroundings_of(key: _Same) -> Surroundings:
    return Surroundings(key.paper.prose)


class _Statement:
    def __init__(self, theorem: Theorem, surroundings: Surroundings, supplied: Supplied) -> None:
        self._theorem, self._supplied = theorem, supplied
        self._lines, self._own = supplied_lines(supplied.let)
        self._passage = Passage()
        self._assertions: list[Assertion] = []
        self._unread: list[str] = []
        self._unchecked: list[str] = []
        self._guessed: set[str] = set()
        self._hypotheses_of_parts: list[tuple[Hypothesis, ...]] = []
        self._wider: list[Reading] = []
        title, body = _with_title_apart(theorem)
        if len(body) > MAX_PIECES:
            self._unread.append(f"it has over {MAX_PIECES} words")
        else:
            self._read(body)
        if _is_limiting(title):
            self._unread.append(f"its title, “{title}”")
        self._hints = " ".join(each.math.text for each in self._assertions)
        self._setting_for = partial(
            Setting, hints=self._hints, surroundings=surroundings, position=theorem.prose_before
        )

    def _read(self, body: Sequence[Piece]) -> None:
        afterwards: list[Supposed] = []  # what is supposed after the last assertion
        for meaning in self._passage.meanings(body):
            self._unread += meaning.unread
            self._unchecked += meaning.unchecked
            if meaning.assertions:
                self._assertions += meaning.assertions
                afterwards = []
                continue
            explaining = [each for each in meaning.supposed if each.role is Role.WHERE]
            for assertion in self._assertions if explaining else ():
                assertion.supposed += meaning.supposed
            if not explaining:
                afterwards += meaning.supposed
        if afterwards and self._assertions:
            self._unchecked.append("its last sentence, in which no assertion was found")
            for assertion in self._assertions:
                assertion.supposed += afterwards
        if any(each.chance for each in self._assertions[:-1]):
            self._unread += [
                f"${each.math.text}$ may hold only with that probability"
                for each in self._assertions
                if not each.chance
            ]

    def parts(self) -> list[Reading]:
        if len(self._assertions) > MAX_ASSERTIONS:
            return [self._not_read([f"it has over {MAX_ASSERTIONS} assertions"])]
        found: list[Reading] = []
        for (hypotheses, _), alike in groupby(self._assertions, key=_circumstances):
            found += self._parts_under(hypotheses, list(alike))
        if self._supplied.then is not None:
            return self._with_the_supplied_conclusion(found, self._supplied.then)
        if not found:
            reasons = ["no assertion was found in it", *self._words_of_hypotheses(), *self._unread]
            return [self._not_read(reasons)]
        if self._unchecked:
            found.append(self._not_read(self._unchecked))
        wider = [] if self._supplied.given is not None else self._wider
        return [*self._with_all_unread(found), *wider]

    def _not_read(self, reasons: Sequence[str]) -> Reading:
        return Reading(self._theorem.place, "", unread=tuple(dict.fromkeys(reasons)))

    def steps(self) -> Iterator[Reading]:
        unread = [*self._unread, *self._unchecked, *map(str, self._theorem.problems)]
        supposed = self._passage.supposed
        if self._passage.has_forgotten:
            unread.append("its result has parts with premises of their own")
        if any(each.chance for each in self._assertions):
            unread.append("its result holds only with some probability")
        if any(has(x.math.text, {r"\iff"}) and not x.math.is_in_words for x in self._assertions):
            unread.append("its result is an equivalence, so either side may be supposed")
        guessed = (Hypothesis((Subject(name, name),)) for name in sorted(self._guessed))
        supposed = [*supposed, *(Supposed(each, Role.FOR_ALL) for each in guessed)]
        return ProofReader(supposed, unread, self._setting_for).lines(self._theorem.proof)

    def _words_of_hypotheses(self) -> list[str]:
        return [x.hypothesis.unread for x in self._passage.supposed if x.hypothesis.unread]

    def _with_the_supplied_conclusion(self, found: list[Reading], then: str) -> list[Reading]:
        """The parts, with the user's conclusion in the place of that of the one that is meant."""
        chosen = self._supplied.part
        if chosen is None and len(set(self._hypotheses_of_parts)) > 1:
            raise InvalidInput("its parts differ in their premises; say which is meant, with part")
        if chosen is not None and not 1 <= chosen <= max(len(found), 1):
            raise InvalidInput(f"there is no part {chosen} with premises; it has {len(found)}")
        place = (chosen or 1) - 1
        hypotheses = (self._hypotheses_of_parts or [hypotheses_of(self._passage.supposed)])[place]
        own = self._reading(self._setting(hypotheses), self._theorem.place, then, then)
        (own,) = self._with_all_unread([own])
        return [own] if chosen is None else [*found[:place], own, *found[place + 1 :]]

    def _setting(self, hypotheses: Sequence[Hypothesis], *, is_wide: bool = False) -> Setting:
        return self._setting_for((*self._own, *hypotheses), supplied=self._lines, is_wide=is_wide)

    def _parts_under(
        self, hypotheses: tuple[Hypothesis, ...], assertions: Sequence[Assertion]
    ) -> list[Reading]:
        """One part for them all, if that can be read. Otherwise one for each."""
        first = assertions[0]
        formulas = tuple(each.math.text for each in assertions)
        asserted = Asserted(first.math.place, formulas, first.chance, first.inside)
        setting = self._setting(hypotheses)
        try:
            then = setting.conclusion(asserted, may_guess=True)
            if formulas[1:] and _is_better_apart(
                first, hypotheses, setting.context.variables.node(then)
            ):
                return [x for each in assertions for x in self._parts_under(hypotheses, [each])]
            found = self._read_part(asserted, then, setting)
        except InvalidInput as error:
            if formulas[1:]:
                return [x for each in assertions for x in self._parts_under(hypotheses, [each])]
            unread = tuple(dict.fromkeys([str(error), *setting.context.unread, *self._unread]))
            is_mendable = isinstance(error, Undeclared)
            found = Reading(asserted.place, asserted.printed, unread=unread)
            found = replace(found, lacks_a_declaration=is_mendable)
        else:
            if first.fewer is not None or setting.context.variables.has_a_wider_reading:
                self._add_a_wider_reading(
                    asserted,
                    hypotheses_of(first.supposed if first.fewer is None else first.fewer),
                    found,
                )
        self._hypotheses_of_parts.append(hypotheses)
        return [found]

    def _add_a_wider_reading(
        self, asserted: Asserted, hypotheses: Sequence[Hypothesis], narrow: Reading
    ) -> None:
        """Only the narrow reading can refute the result, but a pass needs the wide one too."""
        setting = self._setting(hypotheses, is_wide=True)
        with suppress(InvalidInput):
            then = setting.conclusion(asserted, may_guess=True)
            found = self._reading(setting, asserted.place, asserted.printed, then)
            if (found.let, found.given) != (narrow.let, narrow.given):
                self._wider.append(replace(found, unread=("whether it is meant so widely",)))

    def _read_part(self, asserted: Asserted, then: str, setting: Setting) -> Reading:
        found = self._reading(setting, asserted.place, asserted.printed, then)
        guessed, left = setting.context.variables.guessed, [*setting.context.unread, *self._unread]
        if guessed and left and self._supplied.given is None:
            # The words that were left over may say that the names are something else.
            reason = f"it is not said, in words that were read, what {min(guessed)} is"
            if left[_FEW:]:
                raise Undeclared(reason)
            self._unchecked.append(reason)
        claims_existence = any(": some " in line for line in found.let)
        if claims_existence and left and self._supplied.given is None:
            self._unchecked.append("the words left over may ask more of what is said to exist")
        self._guessed |= guessed
        return found

    def _reading(self, setting: Setting, place: Place, printed: str, then: str) -> Reading:
        """A statement that the language refuses is raised."""
        found = setting.reading(place, printed, then, self._supplied.given or ())
        read_statement(over=None, let=found.let, given=found.given, then=then)
        return replace(found, unread=(*setting.context.unread, *found.unread))

    def _with_all_unread(self, parts: list[Reading]) -> list[Reading]:
        """A result is refuted only if every word of it was read, in whichever part it stands."""
        problems = tuple(map(str, self._theorem.problems))
        everything = [*self._unread, *(text for part in parts for text in part.unread)]
        if self._supplied.given is not None:
            everything = []  # the user's premises stand for those words
        unread = tuple(dict.fromkeys([*everything, *problems]))
        return [replace(part, unread=unread) if part.then else part for part in parts]


def _is_better_apart(first: Assertion, hypotheses: Sequence[Hypothesis], together: Node) -> bool:
    """Each probability is searched best by itself, unless they share an event or a constant."""
    are_tied = first.chance or any(each.binding is Binding.SOME for each in hypotheses)
    return not are_tied and any(each.word == "P" for each in parts_of_type(Chance, together))


def _circumstances(assertion: Assertion) -> tuple[tuple[Hypothesis, ...], object]:
    has_two_readings = assertion.fewer is not None
    return hypotheses_of(assertion.supposed), (assertion.chance, assertion.inside, has_two_readings)


def _with_title_apart(theorem: Theorem) -> tuple[str, Sequence[Piece]]:
    """Some authors put the title in round brackets at the start of the text."""
    body = theorem.body
    texts = [each.text if isinstance(each, Word) else "" for each in body[:_LONGEST_TITLE]]
    if texts[:1] != ["("] or ")" not in texts:
        return theorem.title, body
    end = texts.index(")")
    if not all(isinstance(each, Word | Citation) for each in body[:end]):
        return theorem.title, body
    return " ".join([theorem.title, *texts[1:end]]).strip(), body[end + 1 :]


def _is_limiting(title: str) -> bool:
    has_a_word = phrases_of("paper", "limiting_titles").is_among(words_of(title.lower()))
    return has_a_word or bool(_A_RELATION.search(title))
