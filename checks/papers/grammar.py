"""Reads one sentence: what it supposes and asserts, and how far each supposition reaches."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from margincheck.checks.language.typeset.cutting import (
    ORDERS,
    RELATIONS,
    cut,
    has,
    letters_in,
    symbol,
    tokens_of,
)
from margincheck.checks.language.typeset.model import Hypothesis, introduced_by
from margincheck.checks.papers.constants import asserts_existence, existing, possible_witnesses
from margincheck.checks.papers.displays import Link, Math, links_of
from margincheck.checks.papers.meaning import Assertion, Chance, Meaning, Supposed
from margincheck.checks.papers.noun_phrases import described
from margincheck.checks.papers.phrases import Role, is_one_of
from margincheck.checks.papers.sentences import Phrase, Sentence, quoted
from margincheck.checks.papers.stretches import (
    ASSERTS,
    CHANCES,
    JOINERS,
    LASTING,
    QUANTIFIERS,
    Stretch,
    new_names_in,
)
from margincheck.checks.papers.unmarked import (
    is_read_at,
    may_be_a_condition,
    may_be_assertions,
    stretches_of,
)

_MARKERS = (Role.HOLDS, Role.SATISFIES, Role.SO_THAT)
_SILENT = (*JOINERS, *_MARKERS, Role.FILLER, Role.SURELY)
_SILENT_IN_PROOFS = (Role.REASON, Role.ARTICLE, Role.IS, Role.BE)
_SAID_OF_EQUALITY = {Role.EQUAL_IFF: r"\iff", Role.EQUAL_IF: r"\implies"}
_ROUNDED = re.compile(r"\d\.\d(\d\d|[1-46-9])")  # as 0.63 may be, and 0.25 is not
_CARRYING_ON = ("+", r"\cdot", r"\times")  # a formula that begins so is the rest of another


def meaning_of(
    sentence: Sentence, known: Collection[str], *, first: Role = ASSERTS, in_a_proof: bool = False
) -> Meaning:
    stretches = stretches_of(sentence, known, first, in_a_proof=in_a_proof)
    reader = _Reader(set(known), in_a_proof=in_a_proof)
    for place, stretch in enumerate(stretches):
        reader.read(stretch, stretches[:place], stretches[place + 1 :])
    meaning = reader.meaning
    first_words = next((each.role for each in sentence if each.role not in JOINERS), None)
    meaning.looks_back = first_words not in (*LASTING, Role.CONDITION, *QUANTIFIERS)
    if any(each.role is Role.DOUBT for each in sentence):
        meaning.unchecked.append(f"“{quoted(sentence)}”")
    if first is not ASSERTS and meaning.assertions:
        meaning.doubt(f"“{quoted(sentence)}” is a condition with parts of its own")
        meaning.assertions, meaning.supposed = [], []
    return meaning


class _Reader:
    def __init__(self, known: set[str], *, in_a_proof: bool) -> None:
        self.meaning = Meaning()
        self._known, self._in_a_proof = known, in_a_proof
        self._open: list[Assertion] = []  # those that a trailing condition would apply to
        self._trailing: list[Supposed] = []  # the conditions that have come after those
        self._last_premises: list[Supposed] = []  # what a "for all" that came next would be about
        self._before_a_comma: list[Assertion] = []  # those that a comma parts from the last
        self._known_when_asserted: set[str] = set()
        self._chance: Chance | None = None
        self._inside: list[Hypothesis] = []

    def read(self, stretch: Stretch, before: Sequence[Stretch], after: Sequence[Stretch]) -> None:
        if stretch.role is ASSERTS:
            self._assert(stretch)
        elif stretch.role in CHANCES:
            self._add_chance(stretch, after)
        else:
            if self._open and _leads_to_another_assertion(stretch, after):
                self._open, self._last_premises = [], []
            self._suppose(stretch, before, after)

    def _assert(self, stretch: Stretch) -> None:
        if stretch.is_apart and stretch.opener is None and self._open:
            self._forget_trailing_conditions(stretch)
        phrases, unknown = stretch.phrases, list[Phrase]()
        for place, phrase in enumerate(phrases):
            if phrase.is_a_relation:
                self._check_its_place(phrases[:place], phrase, phrases[place + 1 :])
                if any(each.role is Role.COMMA for each in phrases[max(place - 2, 0) : place]):
                    self._before_a_comma = list(self._open)
                self._known_when_asserted = set(self._known)
                self._add_assertion(phrase.math, links_of(phrase.math))
            elif phrase.role in _SAID_OF_EQUALITY and self._open:
                self._add_equality(phrase, phrases[place + 1 :])
            elif unknown or not self._is_silent(phrase, phrases[place + 1 :]):
                unknown.append(phrase)
                continue
            self._leave_unread(unknown)
        self._leave_unread(unknown)
        if stretch.has_a_relation:
            self._last_premises = []

    def _forget_trailing_conditions(self, stretch: Stretch) -> None:
        """In "A if x < 0, and B if x > 0", the first condition does not reach the second."""
        dropped = [each for each in self._trailing if each.role not in (*LASTING, Role.WHERE)]
        self.meaning.supposed = [each for each in self.meaning.supposed if each not in dropped]
        self._open, self._trailing, self._last_premises = [], [], []

    def _check_its_place(
        self, earlier: Sequence[Phrase], phrase: Phrase, later: Sequence[Phrase]
    ) -> None:
        """Notes a formula that stands where an assertion would, and may yet be none."""
        if earlier[1:] and may_be_a_condition(earlier[-2], earlier[-1], phrase):
            self.meaning.unread.append(f"{phrase.text} may be a condition")
        if tokens_of(phrase.math.text)[0].text in _CARRYING_ON:
            self.meaning.doubt(f"{phrase.text} may be the rest of another formula")
        neighbours = [each.role for each in (*earlier[-1:], *later[:1])]
        if has(phrase.math.text, {r"\iff"}) and Role.AND in neighbours:
            self.meaning.doubt(f"how far the equivalence in {phrase.text} reaches")
        if has(phrase.math.text, {"="}) and _ROUNDED.search(phrase.math.text):
            self.meaning.unread.append(f"a number in {phrase.text} may be rounded")
        if self._in_a_proof and not phrase.math.formula.is_displayed:
            is_an_object = bool(earlier) and earlier[-1].role in _SILENT_IN_PROOFS
            is_a_heading = bool(later) and later[0].text == ":"
            if is_a_heading or (is_an_object and not links_of(phrase.math)[1:]):
                self.meaning.doubt(f"{phrase.text} may be supposed, and not asserted")

    def _is_silent(self, phrase: Phrase, later: Sequence[Phrase]) -> bool:
        if phrase.role in _SILENT:
            return True
        if phrase.role is Role.MATH:
            is_a_subject = bool(later) and later[0].role in _MARKERS and symbol(phrase.math.text)
            return bool(is_a_subject) or (self._in_a_proof and not phrase.math.formula.is_displayed)
        if not self._in_a_proof:
            return False
        is_a_reason = phrase.role is Role.TRAIT and is_one_of(phrase.text, "proofs", "reasons")
        return is_a_reason or phrase.role in _SILENT_IN_PROOFS

    def _leave_unread(self, unknown: list[Phrase]) -> None:
        if unknown:
            self.meaning.doubt(f"“{quoted(unknown)}”")
            unknown.clear()

    def _add_assertion(self, math: Math, links: list[Link]) -> None:
        if not self._open:
            self._trailing = []
        supposed = list(self.meaning.supposed)
        assertion = Assertion(math, links, supposed, self._chance, tuple(self._inside))
        self.meaning.assertions.append(assertion)
        self._open.append(assertion)

    def _add_equality(self, phrase: Phrase, later: Sequence[Phrase]) -> None:
        """The words "with equality if C" after A ≤ B assert that C gives A = B."""
        sides, signs = cut(self._open[-1].math.text, RELATIONS)
        is_plain = len(signs) == 1 and signs[0].text in ORDERS and phrase.math.has_a_relation
        if later or not is_plain or self._chance:
            self._leave_unread([phrase])
            return
        tex = f"{phrase.math.text} {_SAID_OF_EQUALITY[phrase.role]} {sides[0]} = {sides[1]}"
        math = phrase.math._replace(tex=tex, is_in_words=True)
        self._add_assertion(math, [Link(tex, math.place)])

    def _add_chance(self, stretch: Stretch, after: Sequence[Stretch]) -> None:
        assert stretch.opener
        chance = Chance(">=" if stretch.role is Role.AT_LEAST else "<=", stretch.opener.math.text)
        if any(each.asserts for each in after):
            self._chance, self._inside, self._open = chance, [], []
            return
        if not self._open or any(each.chance for each in self._open):
            self._leave_unread([stretch.opener])
            return
        if self._open[1:]:
            self.meaning.doubt(f"how far back “{stretch.opener.text}” reaches")
        inside = [each for each in self._trailing if _may_be_inside(each, chance)]
        for assertion in self._open:
            assertion.supposed = [each for each in assertion.supposed if each not in inside]
            assertion.chance = chance
            assertion.inside = tuple(each.hypothesis for each in inside)

    def _suppose(
        self, stretch: Stretch, before: Sequence[Stretch], after: Sequence[Stretch]
    ) -> None:
        outer = next((x for x in reversed(before) if x.phrases or x.opener), None)
        self._check_a_premise(stretch, outer, before)
        phrases, body = stretch.phrases, list[Phrase]()
        if stretch.role in QUANTIFIERS and (stretch.is_supposed or stretch.is_nested):
            phrases, body = self._with_its_body_apart(phrases)
        if stretch.role is Role.LIMITS and stretch.opener:
            phrases = [stretch.opener, *phrases]
        found = described(phrases)
        hypotheses, known = found.hypotheses, set(self._known)
        self._known |= {name for each in hypotheses for name in each.names}
        if asserts_existence(stretch, hypotheses):
            supposed, guess = existing(stretch, found, trails=bool(self._open))
            self.meaning.unread += filter(None, [guess])
            self._add(supposed)
            self._last_premises = []
        elif stretch.role in QUANTIFIERS:
            if stretch.opener and not hypotheses and not self._in_a_proof:
                self.meaning.doubt(f"“{quoted([stretch.opener, *phrases])}”")
            self._add_quantifier(hypotheses, body, outer, after)
        else:
            self._last_premises = self._add(Supposed(each, stretch.role) for each in hypotheses)
            if stretch.role is Role.WHERE:
                names = possible_witnesses(
                    hypotheses, known, self._open, in_a_proof=self._in_a_proof
                )
                self.meaning.unread += (f"{name} may be some value, and not any" for name in names)

    def _check_a_premise(
        self, stretch: Stretch, outer: Stretch | None, before: Sequence[Stretch]
    ) -> None:
        """Notes the forms of a premise that cannot be read as a plain list of conditions."""
        whole = f"“{quoted([*filter(None, [stretch.opener]), *stretch.phrases])}”"
        if stretch.role is Role.CONDITION and stretch.is_nested and outer:
            # "Suppose A whenever B" is one premise. In a proof, "by Jensen since B" is two reasons.
            is_harmless = outer.role in QUANTIFIERS or (
                self._in_a_proof and not outer.has_a_relation
            )
            if not is_harmless:
                self.meaning.doubt(f"{whole} inside a premise")
        is_quantified = any(each.role in QUANTIFIERS for each in before)
        if stretch.role is Role.EXISTS and stretch.is_supposed and is_quantified:
            self.meaning.unread.append(f"{whole} inside a premise with a “for all”")
        has_a_marker = any(each.role is Role.HOLDS for each in stretch.phrases)
        if stretch.role is Role.WHERE and has_a_marker and not self._in_a_proof:
            self.meaning.doubt(f"{whole} may be an assertion")
        for phrase in () if self._in_a_proof else may_be_assertions(stretch, self._known):
            self.meaning.doubt(f"{phrase.text} may be an assertion")

    def _with_its_body_apart(self, phrases: Sequence[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
        """In "if for all x > 0, f(x) ≤ 1", the second formula is what is supposed of every x."""
        known = set(self._known)
        for place, phrase in enumerate(phrases):
            new = new_names_in(phrase, known)
            if place and phrase.is_a_relation and not new:
                before = phrases[place - 1].role
                is_bound = before in (Role.RESTRICTS, Role.AND)
                if before in (Role.COMMA, *_MARKERS) or (
                    phrase.math.formula.is_displayed and not is_bound
                ):
                    return list(phrases[:place]), list(phrases[place:])
            known |= new
        return list(phrases), []

    def _add(self, supposed: Iterable[Supposed]) -> list[Supposed]:
        """Supposes them from here on, and for the assertions that they trail."""
        added = list(supposed)
        self.meaning.supposed += added
        self._trailing += added
        for assertion in self._open:
            if assertion.fewer is None and self._may_stop_short_of(assertion, added):
                assertion.fewer = list(assertion.supposed)
            assertion.supposed += added
        return added

    def _may_stop_short_of(self, assertion: Assertion, added: Sequence[Supposed]) -> bool:
        """In "A, and B for x < 0", the condition may be B's alone, if x was known before."""
        is_a_condition = bool(added) and all(each.role not in LASTING for each in added)
        names = {name for each in added for name in each.hypothesis.names}
        is_earlier = any(each is assertion for each in self._before_a_comma)
        return is_earlier and is_a_condition and bool(names) and names <= self._known_when_asserted

    def _add_quantifier(
        self,
        hypotheses: list[Hypothesis],
        body: Sequence[Phrase],
        outer: Stretch | None,
        after: Sequence[Stretch],
    ) -> None:
        """A "for all" binds its names in the premises beside it that read them."""
        names = introduced_by(hypotheses)
        reached = [x for x in self._last_premises if _depends_on(x.hypothesis, names)]
        if outer and outer.role in QUANTIFIERS:
            reached = [x for x in reached if not introduced_by([x.hypothesis]) & names]
        role = outer.role if outer and outer.role in LASTING else Role.CONDITION
        if reached and not body:
            # In "x_i > 0 for all i, and t > 0", the "for all" says nothing of t.
            names = {x for x in names if any(_reads(each.hypothesis, [x]) for each in reached)}
            others = [x for x in hypotheses if introduced_by([x]) and not _depends_on(x, names)]
            hypotheses = [each for each in hypotheses if each not in others]
            self._add(Supposed(each, role) for each in others)
        for each in reached:
            self._replace(each, each._replace(hypothesis=under(each.hypothesis, hypotheses)))
        own = described(body).hypotheses
        self._known |= {name for each in own for name in each.names}
        self._add(Supposed(under(x, hypotheses) if _reads(x, names) else x, role) for x in own)
        asserted = [each.math.text for each in self._open]
        asserted += [x.math.text for each in after for x in each.phrases if x.is_a_relation]
        if not (reached or body) or any(names & letters_in(each) for each in asserted):
            self._quantify_the_assertions([Supposed(each, Role.FOR_ALL) for each in hypotheses])

    def _quantify_the_assertions(self, supposed: list[Supposed]) -> None:
        chance, names = self._chance, introduced_by(each.hypothesis for each in supposed)
        for tex in (each.math.text for each in self._open):
            sides = cut(tex, {r"\iff"}).pieces
            if sides[1:] and not all(names & letters_in(each) for each in sides):
                self.meaning.doubt(f"which side of ${tex}$ the “for all” belongs to")
        if not (chance and all(_may_be_inside(each, chance) for each in supposed)):
            self._last_premises = self._add(supposed)
            return
        hypotheses = tuple(each.hypothesis for each in supposed)
        self._inside += hypotheses
        for assertion in self._open:
            assertion.inside += hypotheses
            self.meaning.unread.append("a last “for all” was taken inside the probability")

    def _replace(self, old: Supposed, new: Supposed) -> None:
        own = (each.supposed for each in self._open)
        for supposed in (self.meaning.supposed, self._trailing, self._last_premises, *own):
            supposed[:] = [new if each is old else each for each in supposed]


def _leads_to_another_assertion(stretch: Stretch, after: Sequence[Stretch]) -> bool:
    """Whether a condition after an assertion is the next one's, as in "A, and if B then C"."""
    following = next((each for each in after if each.role is ASSERTS), None)
    if following is None or not any(each.asserts for each in after):
        return False
    is_marked = following.opener is not None or not following.is_apart
    return stretch.is_apart or (is_marked and stretch.role is Role.CONDITION)


def _reads(hypothesis: Hypothesis, names: Collection[str]) -> bool:
    sides = (hypothesis.relation.left, hypothesis.relation.right) if hypothesis.relation else ()
    texts = [str(hypothesis.relation or ""), *(each.tex for each in hypothesis.subjects)]
    is_named = any(symbol(side) in names for side in sides)
    return is_named or any(letters_in(each).intersection(names) for each in texts)


def _depends_on(hypothesis: Hypothesis, names: Collection[str]) -> bool:
    """A definition such as y = 2x is of one x. Only f(x) = 2x is of them all."""
    if hypothesis.is_an_equation and hypothesis.relation and symbol(hypothesis.relation.left):
        return is_read_at(names, [hypothesis.relation.left])
    return _reads(hypothesis, names)


def under(hypothesis: Hypothesis, quantifier: Sequence[Hypothesis]) -> Hypothesis:
    return replace(hypothesis, under=(*quantifier, *hypothesis.under))


def _may_be_inside(supposed: Supposed, chance: Chance) -> bool:
    """A "for all" whose names the bound reads must stand outside the probability."""
    names = introduced_by([supposed.hypothesis])
    return supposed.role is Role.FOR_ALL and not names & letters_in(chance.bound)
