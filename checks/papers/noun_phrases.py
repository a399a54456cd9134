"""Reads the words after "let", "if" or "for all": which names there are, and what each is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from margincheck.checks.language.typeset.cutting import bracketed, has, symbol
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.kinds import USUALLY_WHOLE
from margincheck.checks.language.typeset.laws import base_of_square, drawn_from
from margincheck.checks.language.typeset.model import (
    NATURAL,
    POSITIVE,
    REAL,
    Hypothesis,
    Sort,
    Subject,
    Trait,
)
from margincheck.checks.language.typeset.sets import function_on, membership, sizes_in
from margincheck.checks.language.typeset.subjects import in_passing, subjects_in
from margincheck.checks.papers.phrases import Role, Wording, filled
from margincheck.checks.papers.sentences import Phrase, quoted

_SLOTS = {"positive": POSITIVE, "real": REAL, "point": Trait(Sort.POINT)}
_SILENT = (Role.FILLER, Role.CONTINUES, Role.ANEW, Role.REASON, Role.SURELY)


@dataclass
class _Group:
    """The names of one formula. It `is_bare` if the formula says nothing of them."""

    subjects: tuple[Subject, ...]
    is_bare: bool
    is_compared: bool
    others: tuple[Subject, ...] = ()  # the n of "k ≤ n", which a plural noun speaks of too
    is_described: bool = False
    is_defined: bool = False


@dataclass
class Described:
    """`depends_on` has the names that a constant is said to depend on, if that is said."""

    hypotheses: list[Hypothesis] = field(default_factory=list)
    depends_on: tuple[Subject, ...] | None = None


def described(phrases: Sequence[Phrase]) -> Described:
    reader = _Reader()
    for place, phrase in enumerate(phrases):
        reader.read(phrase, phrases[place + 1 :])
    reader.finish()
    return reader.found


class _Reader:
    def __init__(self) -> None:
        self.found = Described()
        self._groups: list[_Group] = []  # those in a row, with only "and" or commas between
        self._targets: list[Subject] = []  # the names that an adjective is now said of
        self._waiting: list[Phrase] = []  # adjectives whose names may be still to come
        self._shared: list[Phrase] = []  # those before the first of the groups
        self._unknown: list[Phrase] = []
        self._is_predicate = False
        self._is_parted = True
        self._is_naming = False  # as in "let f(x) = … be the logistic loss"

    def read(self, phrase: Phrase, later: Sequence[Phrase]) -> None:
        follows_a_definition = self._groups and self._groups[-1].is_defined and not self._is_parted
        if follows_a_definition and phrase.text.lower().split()[:1] in (
            ["the"],
            ["their"],
            ["its"],
        ):
            self._is_naming = True
        if self._is_naming and phrase.role in (Role.UNKNOWN, Role.TRAIT, Role.REASON):
            return
        self._is_naming = False
        if _is_a_count(phrase, later):
            self.found.hypotheses.append(in_passing(phrase.math.text, NATURAL))
            return
        if phrase.role is Role.MATH and _is_a_shape(phrase):
            phrase = phrase._replace(role=Role.TRAIT, wording=Wording(Trait(), reads="size"))
        if phrase.role in (Role.UNKNOWN, Role.DOUBT, Role.LIMITS):
            self._unknown.append(phrase)
            return
        if phrase.role in (*_SILENT, Role.ARTICLE):
            self._unknown += [phrase] if self._unknown else []
            return
        if self._unknown and phrase.role is Role.TRAIT:
            self._unknown.append(phrase)  # so that "the" is quoted with its noun
        self._leave_unread()
        match phrase.role:
            case Role.MATH:
                self._add_formula(phrase)
            case Role.TRAIT:
                self._add_adjective(phrase)
            case Role.IS | Role.BE:
                self._begin_predicate(phrase, later)
            case Role.AND | Role.COMMA:
                if self._is_predicate:
                    self._say_waiting()
                self._is_parted = True
            case Role.RESTRICTS | Role.HOLDS | Role.SATISFIES | Role.SO_THAT:
                self._say_waiting()
                self._groups, self._shared, self._is_parted = [], [], True
            case Role.DEPENDS if subjects := subjects_in(phrase.math.text):
                self.found.depends_on = subjects
            case _:
                self._unknown.append(phrase)

    def finish(self) -> None:
        self._leave_unread()
        self._say_waiting()

    def _leave_unread(self) -> None:
        if self._unknown:
            self.found.hypotheses.append(Hypothesis(unread=f"“{quoted(self._unknown)}”"))
            self._unknown = []

    def _add_formula(self, phrase: Phrase) -> None:
        hypotheses = _hypotheses_of(phrase.math.text)
        self.found.hypotheses += hypotheses
        subjects = tuple(dict.fromkeys(x for each in hypotheses for x in each.introduced))
        is_bare = not phrase.math.has_a_relation
        group = _Group(subjects, is_bare, any(each.relation for each in hypotheses))
        named = (x for each in hypotheses if each.relation for x in each.subjects)
        group.others = tuple(each for each in dict.fromkeys(named) if each not in subjects)
        if self._is_predicate or not self._groups:
            self._groups, self._shared = [], []
        if self._waiting:
            self._shared, self._waiting, adjectives = self._waiting, [], self._waiting
        else:
            adjectives = self._shared if is_bare or _is_plural(self._shared) else []
        for adjective in adjectives:
            self._say(adjective, _subjects_of([group], on_both_sides=_is_plural(adjectives)))
        group.is_defined = all(each.is_an_equation for each in hypotheses) and bool(subjects)
        group.is_described = bool(adjectives)
        self._groups.append(group)
        self._targets = list(subjects)
        self._is_predicate = self._is_parted = False

    def _add_adjective(self, phrase: Phrase) -> None:
        assert phrase.wording
        if phrase.wording.follows and self._targets and not self._waiting_for_names():
            self._say_waiting()
            self._say(phrase, self._targets if self._is_predicate else self._all_in_a_row())
        elif self._is_parted:
            self._waiting.append(phrase)
        else:
            if not self._is_predicate:
                self._targets, self._is_predicate = self._all_in_a_row(), True
            self._say(phrase, self._targets)

    def _waiting_for_names(self) -> bool:
        return bool(self._waiting) and not self._is_predicate

    def _begin_predicate(self, verb: Phrase, later: Sequence[Phrase]) -> None:
        if not self._is_predicate and self._groups:
            is_singular = verb.role is Role.IS or (bool(later) and later[0].role is Role.ARTICLE)
            words = list(takewhile(lambda each: each.role is not Role.MATH, later))
            groups = self._groups[-1:] if is_singular else self._in_a_row()
            self._targets = _subjects_of(groups, on_both_sides=_is_plural(words))
        self._say_waiting()
        self._is_predicate, self._is_parted = True, False
        # "x is $y$" says something that no adjective does.
        is_a_value = bool(later) and later[0].role is Role.MATH and not later[0].is_a_relation
        if not later or (is_a_value and not _is_a_shape(later[0])):
            self._unknown.append(verb)

    def _all_in_a_row(self) -> list[Subject]:
        return _subjects_of(self._in_a_row()) if self._groups else self._targets

    def _in_a_row(self) -> list[_Group]:
        """In "t > 0 and A, B be symmetric", t is not among those that are symmetric."""
        *earlier, last = self._groups
        found = [last]
        is_several = bool(last.subjects[1:]) or any(x.length is not None for x in last.subjects)
        for group in reversed(earlier):
            is_apart = group.is_compared and (is_several or not last.is_compared)
            if is_apart or group.is_described != last.is_described:
                break
            found.insert(0, group)
        return found

    def _say_waiting(self) -> None:
        for adjective in self._waiting:
            self._say(adjective, self._targets)
        self._waiting = []

    def _say(self, adjective: Phrase, subjects: Sequence[Subject]) -> None:
        said = _said_by(adjective, tuple(subjects)) if subjects else None
        self.found.hypotheses += said or [Hypothesis(unread=f"“{adjective.text}”")]


def _subjects_of(groups: Sequence[_Group], *, on_both_sides: bool = False) -> list[Subject]:
    found: list[Subject] = []
    for group in groups:
        found += group.subjects
        if on_both_sides and not group.subjects[1:]:
            found += group.others
    return found


def _is_a_count(phrase: Phrase, later: Sequence[Phrase]) -> bool:
    """Whether it is the n of "n vectors x_1, …, x_n"."""
    if phrase.role is not Role.MATH or symbol(phrase.math.text) not in USUALLY_WHOLE:
        return False
    return _is_plural(list(takewhile(lambda each: each.role is Role.TRAIT, later)))


def _hypotheses_of(tex: str) -> list[Hypothesis]:
    """A function may be brought in as f(x), or as f(·)."""
    call = bracketed(tex, ["("])
    if call and not call.after.strip() and call.inside.strip() == r"\cdot" and symbol(call.before):
        return [Hypothesis(subjects_in(call.before), (Trait(Sort.FUNCTION),))]
    return list(hypotheses_in(tex))


def _is_a_shape(phrase: Phrase) -> bool:
    tex = phrase.math.text
    return has(tex, {r"\times"}) and not phrase.math.has_a_relation


def _is_plural(adjectives: Sequence[Phrase]) -> bool:
    return any(each.wording and each.wording.is_plural for each in adjectives)


def _said_by(adjective: Phrase, subjects: tuple[Subject, ...]) -> list[Hypothesis] | None:
    wording, slots = adjective.wording, tuple(each.text for each in adjective.maths)
    assert wording
    if any(each.has_a_relation for each in adjective.maths):
        return None
    if wording.law:
        drawn = drawn_from(subjects, filled(wording.law, slots))
        return [*drawn, Hypothesis(subjects, (wording.trait,))] if drawn else None
    match wording.reads:
        case "set":
            return membership(subjects, slots[0])
        case "domain":
            trait = function_on(slots[0])
            return [Hypothesis(subjects, (trait,))] if trait else None
        case "size":
            sizes = sizes_in(slots[0])
            trait = Trait(Sort.MATRIX if sizes[1:] else None, sizes=sizes)
            return None if sizes[2:] else [Hypothesis(subjects, (trait,))]
    parameters = map(_parameter, slots, wording.slots)
    return [*parameters, Hypothesis(subjects, (replace(wording.trait, slots=slots),))]


def _parameter(tex: str, kind: str) -> Hypothesis:
    if kind == "square":
        return in_passing(base_of_square(tex) or tex, POSITIVE)
    return in_passing(tex, _SLOTS[kind])
