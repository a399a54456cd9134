"""What one sentence supposes and asserts, and how far each supposition reaches."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import (
    ORDERS,
    RELATIONS,
    cut,
    letters_in,
    symbol,
    tokens_of,
)
from margincheck.checks.language.typeset.model import (
    Binding,
    Hypothesis,
    Subject,
    Trait,
    introduced_by,
)
from margincheck.checks.papers.displays import Link, Math, links_of
from margincheck.checks.papers.noun_phrases import described
from margincheck.checks.papers.phrases import Role, phrases_of, words_of
from margincheck.checks.papers.sentences import Phrase, Sentence, quoted
from margincheck.checks.papers.stretches import (
    ASSERTS,
    CHANCES,
    LASTING,
    QUANTIFIERS,
    Stretch,
    new_names_in,
    stretches_of,
)

_SILENT = (Role.FILLER, Role.CONTINUES, Role.ANEW, Role.AND, Role.COMMA, Role.HOLDS, Role.SURELY)
_SILENT_IN_PROOFS = (Role.REASON, Role.ARTICLE, Role.IS, Role.BE, Role.MATH)
_SAID_OF_EQUALITY = {Role.EQUAL_IFF: r"\iff", Role.EQUAL_IF: r"\implies"}


class Supposed(NamedTuple):
    """A hypothesis, and the role of the words that brought it in."""

    hypothesis: Hypothesis
    role: Role
    comes_first: bool = False  # it is a constant that depends on no other name


class Chance(NamedTuple):
    """The assertion has a probability that stands so to the bound."""

    sign: str
    bound: str


@dataclass
class Assertion:
    """`supposed` are those of its own sentence. `inside` is a "for all" within its probability."""

    math: Math
    links: list[Link]
    supposed: list[Supposed]
    chance: Chance | None = None
    inside: tuple[Hypothesis, ...] = ()


@dataclass
class Meaning:
    """`supposed` is what still holds where the sentence ends.

    `unread` are words that were left over outside its hypotheses. `unchecked` are those among all
    its words that may assert something more, or turn the sense round.
    """

    assertions: list[Assertion] = field(default_factory=list)
    supposed: list[Supposed] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    continues: bool = False


def meaning_of(
    sentence: Sentence, known: Collection[str], *, first: Role = ASSERTS, in_a_proof: bool = False
) -> Meaning:
    stretches = stretches_of(sentence, known, first, in_a_proof=in_a_proof)
    reader = _Reader(set(known), in_a_proof=in_a_proof)
    for place, stretch in enumerate(stretches):
        reader.read(stretch, stretches[:place], stretches[place + 1 :])
    meaning = reader.meaning
    meaning.continues = any(each.role is Role.CONTINUES for each in sentence[:4])
    if any(each.role is Role.DOUBT for each in sentence):
        meaning.unchecked.append(f"“{quoted(sentence)}”")
    if first is not ASSERTS and meaning.assertions:
        meaning.unchecked.append(f"“{quoted(sentence)}” is a condition with parts of its own")
        meaning.assertions, meaning.supposed = [], []
    return meaning


class _Reader:
    def __init__(self, known: set[str], *, in_a_proof: bool) -> None:
        self.meaning = Meaning()
        self._known, self._in_a_proof = known, in_a_proof
        self._open: list[Assertion] = []  # those that a trailing condition would apply to
        self._own_from = 0  # where their conditions begin, among the supposed
        self._chance: Chance | None = None
        self._inside: list[Hypothesis] = []
        self._premise: list[int] = []  # the places of the last stretch's hypotheses

    def read(self, stretch: Stretch, before: Sequence[Stretch], after: Sequence[Stretch]) -> None:
        if stretch.role is ASSERTS:
            self._assert(stretch)
        elif stretch.role in CHANCES:
            self._add_chance(stretch, after)
        else:
            begins_anew = stretch.is_apart or stretch.role is Role.CONDITION
            if self._open and begins_anew and _leads_to_an_assertion(stretch, after):
                self._begin_anew()
            self._suppose(stretch, before, after)

    def _begin_anew(self) -> None:
        """In "A if x < 0, and B if x > 0", the first condition does not reach the second."""
        kept = self.meaning.supposed[: self._own_from]
        own = self.meaning.supposed[self._own_from :]
        self.meaning.supposed = kept + [each for each in own if each.role in (*LASTING, Role.WHERE)]
        self._open, self._premise = [], []

    def _assert(self, stretch: Stretch) -> None:
        if stretch.is_apart and stretch.opener is None and self._open:
            self._begin_anew()
        unknown: list[Phrase] = []
        for place, phrase in enumerate(stretch.phrases):
            if phrase.is_a_relation:
                if place > 1 and _may_be_a_condition(*stretch.phrases[place - 2 : place + 1]):
                    self.meaning.unread.append(f"{phrase.text} may be a condition")
                self._add_assertion(phrase.math, links_of(phrase.math))
            elif phrase.role in _SAID_OF_EQUALITY and self._open:
                self._add_equality(phrase, stretch.phrases[place + 1 :])
            elif not self._is_silent(phrase, stretch.phrases[place + 1 :]) or unknown:
                unknown.append(phrase)
                continue
            self._leave_unread(unknown)
        self._leave_unread(unknown)
        if stretch.has_a_relation:
            self._premise = []

    def _is_silent(self, phrase: Phrase, later: Sequence[Phrase]) -> bool:
        if phrase.role in _SILENT:
            return True
        if phrase.role is Role.MATH and later and later[0].role is Role.HOLDS:
            return bool(symbol(phrase.math.text))
        if not self._in_a_proof:
            return False
        is_a_reason = phrases_of("proofs", "reasons").is_among(words_of(phrase.text.lower()))
        return phrase.role in _SILENT_IN_PROOFS or (phrase.role is Role.TRAIT and is_a_reason)

    def _leave_unread(self, unknown: list[Phrase]) -> None:
        if unknown:
            self.meaning.unread.append(f"“{quoted(unknown)}”")
            self.meaning.unchecked.append(f"“{quoted(unknown)}”")
            unknown.clear()

    def _add_assertion(self, math: Math, links: list[Link]) -> None:
        if not self._open:
            self._own_from = len(self.meaning.supposed)
        supposed = list(self.meaning.supposed)
        assertion = Assertion(math, links, supposed, self._chance, tuple(self._inside))
        self.meaning.assertions.append(assertion)
        self._open.append(assertion)

    def _add_equality(self, phrase: Phrase, later: Sequence[Phrase]) -> None:
        """ "A ≤ B, with equality if C" also asserts that C gives A = B."""
        sides, signs = cut(self._open[-1].math.text, RELATIONS)
        is_plain = len(signs) == 1 and signs[0].text in ORDERS and phrase.math.has_a_relation
        if later or not is_plain or self._chance:
            self._leave_unread([phrase])
            return
        tex = f"{phrase.math.text} {_SAID_OF_EQUALITY[phrase.role]} {sides[0]} = {sides[1]}"
        self._add_assertion(phrase.math._replace(tex=tex), [Link(tex, phrase.math.place)])

    def _add_chance(self, stretch: Stretch, after: Sequence[Stretch]) -> None:
        assert stretch.opener
        chance = Chance(">=" if stretch.role is Role.AT_LEAST else "<=", stretch.opener.math.text)
        if any(each.asserts for each in after):
            self._chance, self._inside = chance, []
        elif self._open and not any(each.chance for each in self._open):
            for assertion in self._open:
                own = assertion.supposed[self._own_from :]
                inside = [each for each in own if _may_be_inside(each, chance)]
                assertion.supposed = [each for each in assertion.supposed if each not in inside]
                assertion.chance = chance
                assertion.inside = tuple(each.hypothesis for each in inside)
        else:
            self._leave_unread([stretch.opener])

    def _suppose(
        self, stretch: Stretch, before: Sequence[Stretch], after: Sequence[Stretch]
    ) -> None:
        phrases, body = stretch.phrases, list[Phrase]()
        outer = next((x for x in reversed(before) if x.phrases or x.opener), None)
        is_in_a_premise = outer is not None and outer.role in (*LASTING, Role.CONDITION, Role.WHERE)
        if stretch.role in QUANTIFIERS and (is_in_a_premise or stretch.is_nested):
            phrases, body = self._with_its_body_apart(phrases)
        if stretch.role is Role.LIMITS and stretch.opener:
            phrases = [stretch.opener, *phrases]
        found = described(phrases)
        hypotheses = found.hypotheses
        self._known |= {name for each in hypotheses for name in each.names}
        is_a_clause = stretch.role is Role.CONDITION and stretch.is_nested
        if (is_a_clause and outer and outer.role not in QUANTIFIERS and not self._in_a_proof) or (
            is_a_clause and outer and outer.has_a_relation and outer.role not in QUANTIFIERS
        ):
            self._leave_a_clause_unread(stretch)
        if self._asserts_existence(stretch, hypotheses, is_in_a_premise):
            self._add_existence(stretch, hypotheses, found.depends_on)
        elif stretch.role in QUANTIFIERS:
            self._add_quantifier(hypotheses, body, outer, after)
        else:
            if stretch.role is Role.EXISTS and outer and any(x.role in QUANTIFIERS for x in before):
                self.meaning.unread.append("a “there is” inside a premise with a “for all”")
            self._premise = self._add(hypotheses, stretch.role)

    def _leave_a_clause_unread(self, stretch: Stretch) -> None:
        text = f"“{quoted([*filter(None, [stretch.opener]), *stretch.phrases])}” inside a premise"
        self.meaning.unread.append(text)
        self.meaning.unchecked.append(text)

    def _with_its_body_apart(self, phrases: Sequence[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
        """In "if for all x > 0, f(x) ≤ 1", the second formula is what is supposed of every x."""
        known = set(self._known)
        for place, phrase in enumerate(phrases):
            new = new_names_in(phrase, known)
            if place and phrase.is_a_relation and not new:
                is_displayed = phrase.math.formula.is_displayed
                if phrases[place - 1].role in (Role.COMMA, Role.HOLDS) or (
                    is_displayed and phrases[place - 1].role not in (Role.RESTRICTS, Role.AND)
                ):
                    return list(phrases[:place]), list(phrases[place:])
            known |= new
        return list(phrases), []

    def _add(
        self, hypotheses: Iterable[Hypothesis], role: Role, *, comes_first: bool = False
    ) -> list[int]:
        """Supposes them from here on, and for the assertions that they trail."""
        start = len(self.meaning.supposed)
        added = [Supposed(each, role, comes_first) for each in hypotheses]
        self.meaning.supposed += added
        for assertion in self._open:
            assertion.supposed += added
        return list(range(start, len(self.meaning.supposed)))

    def _add_quantifier(
        self,
        hypotheses: list[Hypothesis],
        body: Sequence[Phrase],
        outer: Stretch | None,
        after: Sequence[Stretch],
    ) -> None:
        names = introduced_by(hypotheses)
        supposed = self.meaning.supposed
        reached = [x for x in self._premise if _reads(supposed[x].hypothesis, names)]
        if outer and outer.role in QUANTIFIERS:
            reached = [x for x in reached if not introduced_by([supposed[x].hypothesis]) & names]
        role = outer.role if outer and outer.role in LASTING else Role.CONDITION
        if reached and not body:
            # In "x_i > 0 for all i, and t > 0", the "for all" says nothing of t.
            names = {x for x in names if any(_reads(supposed[y].hypothesis, [x]) for y in reached)}
            others = [x for x in hypotheses if introduced_by([x]) and not _reads(x, names)]
            hypotheses = [each for each in hypotheses if each not in others]
            self._add(others, role)
        for place in reached:
            self._replace(place, _under(supposed[place].hypothesis, hypotheses))
        if body:
            own = described(body).hypotheses
            self._known |= {name for each in own for name in each.names}
            self._add((_under(x, hypotheses) if _reads(x, names) else x for x in own), role)
        asserted = [each.math.text for each in self._open]
        asserted += [x.math.text for each in after for x in each.phrases if x.is_a_relation]
        if (reached or body) and not any(names & letters_in(each) for each in asserted):
            return
        if self._chance and all(
            _may_be_inside(Supposed(x, Role.FOR_ALL), self._chance) for x in hypotheses
        ):
            self._inside += hypotheses
            for assertion in self._open:
                assertion.inside += tuple(hypotheses)
                self.meaning.unread.append("a last “for all” was taken inside the probability")
        else:
            places = self._add(hypotheses, Role.FOR_ALL)
            self._premise = [*self._premise, *places] if reached else places

    def _replace(self, place: int, hypothesis: Hypothesis) -> None:
        old = self.meaning.supposed[place]
        new = self.meaning.supposed[place] = old._replace(hypothesis=hypothesis)
        for assertion in self._open:
            assertion.supposed = [new if each is old else each for each in assertion.supposed]

    def _asserts_existence(
        self, stretch: Stretch, hypotheses: Sequence[Hypothesis], is_in_a_premise: bool
    ) -> bool:
        kinds = {kind for each in hypotheses for trait in each.traits for kind in trait.kinds}
        if "absolute" in kinds:
            return True
        if stretch.role is Role.EXISTS:
            is_supposed = is_in_a_premise and (stretch.is_nested or not self._open)
            return not is_supposed
        return (
            "constant" in kinds
            and stretch.role in (Role.WHERE, Role.FOR)
            and not any(each.relation and each.relation.sign in ("=", ":=") for each in hypotheses)
        )

    def _add_existence(
        self, stretch: Stretch, hypotheses: list[Hypothesis], depends_on: tuple[Subject, ...] | None
    ) -> None:
        def kinds_of(name: str) -> set[str]:
            own = (each for each in hypotheses if name in each.names)
            return {kind for each in own for trait in each.traits for kind in trait.kinds}

        names = introduced_by(hypotheses)
        if stretch.role is not Role.EXISTS:
            names = {name for name in names if kinds_of(name) & {"constant", "absolute"}}
        is_absolute = any("absolute" in kinds_of(name) for name in names)
        is_placed = stretch.role is Role.EXISTS and not self._open
        if not (is_absolute or is_placed or depends_on):
            listed = ", ".join(sorted(names))
            self.meaning.unread.append(f"{listed} was taken to depend on no other name")
        comes_first = is_absolute or not is_placed or bool(depends_on)
        if depends_on:
            mention = Hypothesis(depends_on, binding=Binding.MENTIONED)
            self._add([mention], Role.ASSUME, comes_first=True)
        for hypothesis in hypotheses:
            constants = tuple(each for each in hypothesis.introduced if each.name in names)
            if constants:
                traits = (Trait(kinds=("absolute",)),) if comes_first else ()
                exists = Hypothesis(constants, traits, binding=Binding.SOME)
                self._add([exists], Role.ASSUME, comes_first=comes_first)
            self._add([hypothesis], Role.ASSUME)
        self._premise = []


def _may_be_a_condition(first: Phrase, between: Phrase, second: Phrase) -> bool:
    """A short formula after a long one and a comma may limit it, as in "…, a + b = 1"."""
    if not (first.is_a_relation and between.role is Role.COMMA):
        return False
    return 3 * len(tokens_of(second.math.text)) <= 2 * len(tokens_of(first.math.text))


def _leads_to_an_assertion(stretch: Stretch, after: Sequence[Stretch]) -> bool:
    following = next((each for each in after if each.role is ASSERTS), None)
    if following is None or not any(each.asserts for each in after):
        return False
    is_marked = following.opener is not None or not following.is_apart
    return stretch.is_apart or is_marked


def _reads(hypothesis: Hypothesis, names: Collection[str]) -> bool:
    sides = (hypothesis.relation.left, hypothesis.relation.right) if hypothesis.relation else ()
    texts = [str(hypothesis.relation or ""), *(each.tex for each in hypothesis.subjects)]
    is_named = any(symbol(side) in names for side in sides)
    return is_named or any(letters_in(each).intersection(names) for each in texts)


def _under(hypothesis: Hypothesis, quantifier: Sequence[Hypothesis]) -> Hypothesis:
    return replace(hypothesis, under=(*quantifier, *hypothesis.under))


def _may_be_inside(supposed: Supposed, chance: Chance) -> bool:
    """A "for all" whose names the bound reads must stand outside the probability."""
    names = introduced_by([supposed.hypothesis])
    return supposed.role is Role.FOR_ALL and not names & letters_in(chance.bound)
