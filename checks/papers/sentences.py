"""Cuts a text into sentences, and each sentence into the phrases that we know."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from margincheck.checks.language.typeset.cutting import RELATIONS, cut, has, spelt
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.papers.displays import Math, taken_apart
from margincheck.checks.papers.document import (
    Break,
    Citation,
    Foreign,
    Formula,
    Layout,
    Piece,
    Place,
    Reference,
    Word,
)
from margincheck.checks.papers.phrases import FORMULA, Role, Wording, phrasebook, phrases_of

_Item: TypeAlias = Word | Math | Reference | Foreign | Break
_HYPHENS = {"-", "–", "—", "--"}
_MARKS = {",": Role.COMMA, ":": Role.COMMA, ";": Role.COMMA, ".": Role.STOP}
_LABEL = re.compile(r"[a-h]|[ivx]{1,4}")  # of an item, as in (ii)
_POINTER = re.compile(r"\((\\[a-z]+)*([a-h]|[ivx]+|\d|\*)\)|\(\\(star|dagger)\)")  # to a line
_BRACKETS = {"(", ")", "[", "]"}
_OPENERS = {Role.ASSUME, Role.CHOOSE, Role.CONDITION, Role.FOR_ALL, Role.FOR, Role.THEN}
_OPENERS |= {Role.CONTINUES, Role.ANEW, Role.WHERE, Role.EXISTS, Role.HOLDS, Role.REASON}
_SUPPOSING = (Role.ASSUME, Role.CHOOSE, Role.CONDITION)
_BEFORE_A_CLAUSE = (Role.COMMA, Role.THEN, Role.CONTINUES)
_IN_A_LIST = (Role.COMMA, Role.AND)
_LONGEST_NOUN = 3  # words, as in "the gradient step"
_CONNECTIVES = {Role.OR: r"\lor", Role.IFF: r"\iff"}


class Phrase(NamedTuple):
    """`text` is as printed. `maths` has the formula that it is, or those in its gaps."""

    role: Role
    text: str
    place: Place
    maths: tuple[Math, ...] = ()
    wording: Wording | None = None

    @property
    def math(self) -> Math:
        return self.maths[0]

    @property
    def is_a_relation(self) -> bool:
        return self.role is Role.MATH and self.math.has_a_relation


Sentence: TypeAlias = list[Phrase]


def sentences_in(pieces: Sequence[Piece], *, in_a_proof: bool) -> Iterator[Sentence | Layout]:
    """Yields each sentence, and each beginning, item and end of a list."""
    sentence: Sentence = []
    may_end = False  # a display or a paragraph may end a sentence without a full stop
    for each in _phrases_in(list(_items_in(pieces)), in_a_proof=in_a_proof):
        if each is Layout.PARAGRAPH:
            may_end = True
            continue
        if isinstance(each, Layout):
            ends = True
        else:
            begins = may_end and each.role in _OPENERS and each.text[:1].isupper()
            ends = begins or each.role is Role.STOP
        if ends and sentence:
            yield _joined_up(sentence)
            sentence = []
        if isinstance(each, Layout):
            yield each
        elif each.role is not Role.STOP:
            sentence.append(each)
            is_displayed = each.role is Role.MATH and each.math.formula.is_displayed
            may_end = is_displayed or each.text.endswith(".") or each.role is Role.COMMA
    if sentence:
        yield _joined_up(sentence)


def quoted(phrases: Iterable[Phrase]) -> str:
    return " ".join(each.text for each in phrases).replace(" ,", ",").strip(" ,")


def _items_in(pieces: Sequence[Piece]) -> Iterator[_Item]:
    for piece in pieces:
        if isinstance(piece, Formula):
            yield from taken_apart(piece)
        elif not isinstance(piece, Citation) and getattr(piece, "text", "") not in _HYPHENS:
            yield piece


def _phrases_in(items: Sequence[_Item], *, in_a_proof: bool) -> Iterator[Phrase | Layout]:
    book, keys, place = phrasebook(in_a_proof=in_a_proof), list(map(_key, items)), 0
    while place < len(items):
        item = items[place]
        if isinstance(item, Break):
            yield item.layout
        elif (
            keys[place] == "("
            and keys[place + 2 : place + 3] == [")"]
            and _LABEL.fullmatch(keys[place + 1])
        ):
            yield Phrase(Role.REASON if in_a_proof else Role.ANEW, "", item.place)
            place += 2
        elif keys[place] == "(" and _has_a_relation(items[place + 1 : place + 2]):
            yield Phrase(
                Role.FOR, "(", item.place
            )  # a formula in brackets limits what is before it
        elif found := book.longest(keys, place):
            meaning, end = found
            yield _phrase(meaning, items[place:end])
            place = end - 1
        elif keys[place] not in _BRACKETS:
            role = _role_of(item, in_a_proof=in_a_proof)
            yield Phrase(role, _text(item), item.place, (item,) if isinstance(item, Math) else ())
        place += 1


def _has_a_relation(items: Sequence[_Item]) -> bool:
    return any(isinstance(each, Math) and each.has_a_relation for each in items)


def _key(item: _Item) -> str:
    if isinstance(item, Word):
        return item.text.lower()
    return FORMULA if isinstance(item, Math) else ""


def _text(item: _Item) -> str:
    if isinstance(item, Math):
        return f"${item.text}$"
    if isinstance(item, Reference):
        return f"[{item.key}]"
    return "" if isinstance(item, Break) else item.text


def _phrase(meaning: Role | Wording, items: Sequence[_Item]) -> Phrase:
    text = " ".join(map(_text, items)).replace(" . ", ".").replace(" .", ".")
    maths = tuple(each for each in items if isinstance(each, Math))
    if isinstance(meaning, Wording):
        return Phrase(Role.TRAIT, text, items[0].place, maths, meaning)
    return Phrase(meaning, text, items[0].place, maths)


def _role_of(item: _Item, *, in_a_proof: bool) -> Role:
    if isinstance(item, Math):
        return Role.REASON if in_a_proof and _POINTER.fullmatch(spelt(item.text)) else Role.MATH
    if isinstance(item, Word) and item.text in _MARKS:
        return _MARKS[item.text]
    if in_a_proof and isinstance(item, Reference):
        supposes = phrases_of("proofs", "suppositions").is_among(item.kind.split())
        return Role.UNKNOWN if supposes or not item.kind else Role.REASON
    is_a_name = isinstance(item, Word) and item.text[0].isupper() and item.text[-2:] in ("'s", "’s")
    return Role.REASON if in_a_proof and is_a_name else Role.UNKNOWN


def _joined_up(sentence: Sentence) -> Sentence:
    return _with_implications(_with_connectives(_with_comparisons(sentence)))


def _with_comparisons(sentence: Sentence) -> Sentence:
    """Makes one formula of "A is at most B"."""
    found: Sentence = []
    for phrase in sentence:
        sign = phrase.wording.compares if phrase.wording else ""
        if sign and found and found[-1].role is Role.MATH and not found[-1].is_a_relation:
            left = found.pop()
            tex = f"{left.math.text} {sign} {phrase.math.text}"
            phrase = left._replace(text=f"${tex}$", maths=(left.math._replace(tex=tex),))
        elif sign:
            phrase = phrase._replace(role=Role.UNKNOWN)
        found.append(phrase)
    return found


def _with_implications(sentence: Sentence) -> Sentence:
    """Turns "A implies B" into "if A then B". After anything but a formula, "implies" asserts."""
    found: Sentence = []
    for phrase in sentence:
        is_a_verb = phrase.role in (Role.IMPLIES, Role.SATISFIES)
        if is_a_verb and (start := _start_of_a_definition(found)) is not None:
            found[start:-1] = [phrase._replace(role=Role.CHOOSE, text="")]
            phrase = phrase._replace(role=Role.THEN)
        elif phrase.role is Role.IMPLIES:
            if (start := _start_of_a_condition(found)) is not None:
                found.insert(start, phrase._replace(role=Role.CONDITION, text=""))
            phrase = phrase._replace(role=Role.HOLDS)
        found.append(phrase)
    return found


def _start_of_a_definition(phrases: Sentence) -> int | None:
    """Where "the point y = …" begins, if the phrases end with such words."""
    if not phrases or not phrases[-1].is_a_relation:
        return None
    if not all(x.is_an_equation and x.subjects for x in hypotheses_in(phrases[-1].math.text)):
        return None
    for start in reversed(range(max(len(phrases) - 1 - _LONGEST_NOUN, 0), len(phrases) - 1)):
        if phrases[start].role not in (Role.UNKNOWN, Role.TRAIT, Role.REASON):
            return None
        if phrases[start].text.lower().split()[:1] == ["the"]:
            begins_a_clause = not start or phrases[start - 1].role in _BEFORE_A_CLAUSE
            return start if begins_a_clause else None
    return None


def _start_of_a_condition(phrases: Sentence) -> int | None:
    """Where the formulas before an "implies" begin, unless they are supposed or shown already."""
    if not phrases or not phrases[-1].is_a_relation:
        return None
    markers = [x for x, each in enumerate(phrases) if each.role in (Role.THEN, Role.HOLDS)]
    if any(each.role in _SUPPOSING for each in phrases[markers[-1] if markers else 0 :]):
        return None
    last = phrases[-1].math
    is_an_equation = [each.text for each in cut(last.text, RELATIONS).signs] == ["="]
    if last.formula.is_displayed and not (is_an_equation and not markers):
        return None
    start = len(phrases) - 1
    while start > 1 and phrases[start - 2].is_a_relation and phrases[start - 1].role in _IN_A_LIST:
        start -= 2
    return start


def _with_connectives(sentence: Sentence) -> Sentence:
    """Makes one formula of "A or B", and of "A if and only if B", where their reach is plain."""
    found: Sentence = []
    place = 0
    while place < len(sentence):
        phrase, following = sentence[place], sentence[place + 1 : place + 3]
        if phrase.role in _CONNECTIVES and _joins(found, phrase.role, following):
            left, right = found.pop(), following[0]
            tex = f"{left.math.text} {_CONNECTIVES[phrase.role]} {right.math.text}"
            found.append(left._replace(text=f"${tex}$", maths=(left.math._replace(tex=tex),)))
            place += 2
        else:
            is_loose = phrase.role in _CONNECTIVES
            found.append(phrase._replace(role=Role.DOUBT) if is_loose else phrase)
            place += 1
    return found


def _joins(before: Sentence, role: Role, following: Sentence) -> bool:
    if not (before and following and before[-1].is_a_relation and following[0].is_a_relation):
        return False
    if before[1:] and before[-2].role is Role.AND:
        return False
    if any(has(each.math.tex, {r"\iff"}) for each in (before[-1], following[0])):
        return False
    closers = (Role.OR, Role.COMMA, Role.THEN) if role is Role.OR else ()
    return not following[1:] or following[1].role in closers
