"""Takes a formula apart into its chains of relations and the words between them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.language.typeset.cutting import (
    CONNECTIVES,
    RELATIONS,
    bracketed,
    cut,
    has,
    outermost,
    spelt,
    tokens_of,
)
from margincheck.checks.language.typeset.formulas import clauses_in
from margincheck.checks.papers.document import Formula, Place, Word
from margincheck.checks.papers.phrases import phrasebook, words_of

_ROWS = re.compile(r"\\(?:begin|end)\s*\{(?:aligned(?:at)?|split|gathered|multlined)\}(?:\[\w\])?")
_JOINING = {*RELATIONS, *CONNECTIVES, "+", "-", r"\cdot", r"\times", "/"} - {r"\implies"}
_SIGNS = {*RELATIONS, *CONNECTIVES}
_A_NOTE = re.compile(r"\(\s*\\(text|mbox)")
_MARKS = (".", ",", ";")
_SPACES = {r"\\", r"\quad", "&"}
_IN_WORDS = {r"\forall": "for all", r"\exists": "there is"}


class Math(NamedTuple):
    """One clause of a formula. `tex` stands at `start` in it, with its spaces and rows blanked."""

    tex: str
    formula: Formula
    start: int = 0
    begins_a_row: bool = False
    is_in_words: bool = False  # it stands for an assertion such as "f is convex"

    @property
    def place(self) -> Place:
        return self.formula.place_at(self.start + len(self.tex) - len(self.tex.lstrip()))

    @property
    def text(self) -> str:
        return " ".join(self.tex.split())

    @property
    def has_a_relation(self) -> bool:
        return self.is_in_words or has(self.tex, _SIGNS)


class Link(NamedTuple):
    """One relation of a chain, with the side before it."""

    tex: str
    place: Place

    @property
    def sides(self) -> tuple[str, ...]:
        return cut(self.tex, RELATIONS).pieces


def links_of(math: Math) -> list[Link]:
    sides, signs = cut(math.tex, RELATIONS)
    if has(math.tex, CONNECTIVES) or not signs:
        return [Link(math.text, math.place)]
    return [
        Link(
            " ".join(f"{left} {sign.written} {right}".split()),
            math.formula.place_at(math.start + sign.start),
        )
        for left, sign, right in zip(sides, signs, sides[1:], strict=False)
    ]


def taken_apart(formula: Formula) -> list[Math | Word]:
    """A note beside one row of a chain comes after the whole chain."""
    tex = _ROWS.sub(lambda found: " " * len(found[0]), formula.tex)
    tex = _without_brackets_round_notes(_without_points_of_alignment(tex))
    found = _Chains(formula, tex)
    start, before = 0, ""
    for token in _breaks_in(tex):
        found.add_stretch(start, token.start, before)
        before = token.text if spelt(tex[start : token.start]) else before + token.text
        found.add_break(token)
        start = token.end
    found.add_stretch(start, len(tex), before)
    return found.finished()


class _Chains:
    def __init__(self, formula: Formula, tex: str) -> None:
        self._formula, self._tex = formula, tex
        self._done: list[Math | Word] = []
        self._spans: list[tuple[int, int]] = []  # of the chain that is open
        self._notes: list[Math | Word] = []  # what has come after its last row
        self._is_beside = False  # whether words have come since this row began
        self._is_implied = False
        self._doubts: list[Math | Word] = []

    def add_break(self, token: Token) -> None:
        place = self._formula.place_at(token.start)
        if token.text == r"\\":
            self._is_beside = False
        elif token.text == r"\implies":
            self._add_implication(place)
        elif token.text not in _SPACES:
            self._is_beside = True
            text = _IN_WORDS.get(token.text) or ("," if token.text == ":" else _words_in(token))
            text = f"({text}" if text.lstrip().startswith("$") else text  # as a note in brackets is
            for number, piece in enumerate(text.split("$")):
                if number % 2:
                    self._notes += taken_apart(Formula(piece, place))
                else:
                    self._notes += [Word(each, place) for each in words_of(piece.replace("~", " "))]

    def add_stretch(self, start: int, end: int, before: str) -> None:
        """`before` has the spaces and row ends that came just before it."""
        found = tokens_of(self._tex[start:end])
        mark = found[-1] if found and found[-1].text in _MARKS else None
        if mark:
            end = start + mark.start
        tex = self._tex[start:end]
        if spelt(tex):
            if self._spans and self._is_in_doubt(start, end, before):
                self._doubts.append(
                    Word("[a row that begins with a minus]", self._formula.place_at(start))
                )
            if self._spans and self._goes_on(tex, before, self._formula.tex[start:end]):
                self._spans.append((start, end))
                self._notes = [x for x in self._notes if getattr(x, "text", "") not in _MARKS]
            elif self._spans and r"\\" not in before:
                self._notes += [*self._comma(start), *self._clauses([(start, end)], is_a_note=True)]
                self._is_beside = True
            else:
                self._close()
                self._done += self._comma(start) if r"\\" in before and self._done else []
                self._spans = [(start, end)]
        if mark:
            self._notes.append(Word(mark.text, self._formula.place_at(end)))

    def finished(self) -> list[Math | Word]:
        self._close()
        return self._done + self._doubts

    def _add_implication(self, place: Place) -> None:
        """ "A ⟹ B ⟹ C" is "if A then B, hence C"."""
        is_first = bool(self._spans) and not self._is_implied
        first = len(self._done)
        self._close()
        if is_first:
            self._done.insert(first, Word("if", place))
        self._done.append(Word("then" if is_first or self._is_implied else "implies", place))
        self._is_implied = True

    def _is_in_doubt(self, start: int, end: int, before: str) -> bool:
        """Whether a row such as "- c ≤ d" may be the rest of the last one, or a formula itself."""
        tex, is_aligned = self._tex[start:end], "&" in self._formula.tex[start:end]
        if tokens_of(tex)[0].text != "-" or r"\\" not in before or self._notes or is_aligned:
            return False
        return has(tex, _SIGNS) and has(self._text(self._spans), _SIGNS) and r"\quad" not in before

    def _goes_on(self, tex: str, before: str, as_typed: str) -> bool:
        first, so_far = tokens_of(tex)[0].text, self._text(self._spans)
        begins_with_a_sign = not spelt(cut(tex, _SIGNS).pieces[0])
        is_a_new_row = r"\\" in before
        if self._is_beside or (self._notes and not is_a_new_row):
            return False
        if begins_with_a_sign or tokens_of(so_far)[-1].text in _JOINING:
            return True
        if first == "-" and has(tex, _SIGNS):
            is_aligned = "&" in as_typed and has(so_far, _SIGNS)
            return is_a_new_row and not (self._notes or is_aligned)
        if first in _JOINING:
            return True
        return is_a_new_row and not has(so_far, _SIGNS) and not self._notes

    def _comma(self, offset: int) -> list[Word]:
        """A comma to part two formulas, unless a word parts them already."""
        before = self._notes if self._spans else self._done
        if before and isinstance(before[-1], Word):
            return []
        return [Word(",", self._formula.place_at(offset))]

    def _close(self) -> None:
        if self._spans:
            self._done += self._clauses(self._spans)
        self._done += self._notes
        self._spans, self._notes, self._is_beside = [], [], False

    def _text(self, spans: list[tuple[int, int]]) -> str:
        text, first = "", spans[0][0]
        for start, end in spans:
            text = text.ljust(start - first) + self._tex[start:end]
        return text

    def _clauses(
        self, spans: list[tuple[int, int]], *, is_a_note: bool = False
    ) -> Iterator[Math | Word]:
        tex, start = self._text(spans), spans[0][0]
        place = self._formula.place_at(start)
        aside = bracketed(tex, ["("]) if is_a_note else None
        if aside and not spelt(aside.before + aside.after) and has(aside.inside, RELATIONS):
            yield from (Word("(", place), *taken_apart(Formula(aside.inside, place)))
            return
        for number, (offset, clause) in enumerate(clauses_in(tex)):
            if number:
                yield Word(",", place)
            yield Math(clause, self._formula, start + offset, not (number or is_a_note))


def _without_points_of_alignment(tex: str) -> str:
    """Blanks each & that stands inside a formula. Those that begin a row or a column are kept."""
    if "&" not in tex:
        return tex
    found, is_first = outermost(tex), True
    for place, token in enumerate(found):
        if token.text == "\\\\":
            is_first = True
        if token.text != "&":
            continue
        before = tex[found[place - 1].end if place else 0 : token.start]
        begins_a_row = not spelt(before) and (not place or found[place - 1].text in _SPACES)
        beside = {each.text for each in found[max(place - 1, 0) : place + 2]}
        is_doubled = found[place + 1 :] and found[place + 1].text == "&"
        if not begins_a_row and not is_doubled and (is_first or beside & _SIGNS):
            tex = f"{tex[: token.start]} {tex[token.end :]}"
        is_first = False
    return tex


def _without_brackets_round_notes(tex: str) -> str:
    """Blanks the brackets of a note such as (\\text{by convexity}), to free its words."""
    if not _A_NOTE.search(tex):
        return tex
    found, opened = tokens_of(tex), list[int]()
    for place, token in enumerate(found):
        if token.text == "(":
            opened.append(place)
        elif token.text == ")" and opened:
            first = opened.pop()
            before = found[first - 1].text if first else ""
            is_apart = not opened and before in _SPACES and _is_prose(found[first + 1])
            for bracket in (found[first], token) if is_apart else ():
                tex = tex[: bracket.start].ljust(bracket.end) + tex[bracket.end :]
    return tex


def _breaks_in(tex: str) -> Iterator[Token]:
    is_quantified = False
    for token in outermost(tex):
        is_quantified |= token.text in _IN_WORDS
        is_a_colon = token.text == ":" and is_quantified and not has(tex, {r"\to"})
        is_a_sign = token.text in (*_SPACES, *_IN_WORDS, r"\implies")
        is_prose = _is_prose(token) and not tex[: token.start].rstrip().endswith(("_", "^"))
        if is_a_colon or is_a_sign or is_prose:
            yield token


def _words_in(token: Token) -> str:
    return token.text.partition("{")[2].removesuffix("}")


def _is_prose(token: Token) -> bool:
    """Whether \\text{…} holds words of the sentence, and not a name such as Var."""
    if not token.text.startswith(r"\text{"):
        return False
    text = _words_in(token)
    words = words_of(text.lower())
    if len(words) != 1:
        return True
    meaning = phrasebook(in_a_proof=False).longest(words, 0)
    is_an_opener = meaning is not None and isinstance(meaning[0], str) and len(words[0]) > 1
    return is_an_opener or not words[0].isalnum() or (text[0].isspace() and text[-1].isspace())
