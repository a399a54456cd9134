"""What the prose before a result may mean for it: standing assumptions, and names with a meaning.

None of that is read. It is only noticed, and then keeps a counterexample from being an accusation.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import (
    COMPARISONS,
    RELATIONS,
    cut,
    has,
    letters_in,
    spelt,
    symbol,
)
from margincheck.checks.language.typeset.formulas import clauses_in, hypotheses_in
from margincheck.checks.language.typeset.kinds import is_implied
from margincheck.checks.language.typeset.model import Hypothesis, Relation
from margincheck.checks.language.typeset.subjects import subjects_in
from margincheck.checks.papers.document import Break, Formula, Layout, Piece, Place, Word
from margincheck.checks.papers.phrases import FORMULA, phrases_of

_LONGEST_QUOTE = 160
_LONGEST_FORMULA = 200  # a longer one is a calculation, and no convention
_NEAR = 3  # words, between a name and the word that defines it
# How the declarations show that a statement has one of these.
_NOUNS = {"matrices": "matrix|psd|pd|symmetric", "vectors": "vector", "functions": "function"}
_NOUNS |= {
    "traces": "trace",
    "variables": "~",
    "numbers": "real|integer",
    "quantities": "real|integer",
}
_A_PLAIN_LOG = re.compile(r"\\log(\(?(\\cdot|[a-z])\)?)?($|:?=(?!\\ln(\(?[a-z]\)?)?$))")
_A_BARE_NORM = re.compile(r"\\\|(\\cdot|\\?[A-Za-z]+)\\\|")


class Remark(NamedTuple):
    """A sentence of the prose. It is at `position` among the prose's pieces."""

    position: int
    pieces: Sequence[Word | Formula]

    def __str__(self) -> str:
        texts = (x.text if isinstance(x, Word) else f"${x.tex.strip()}$" for x in self.pieces)
        text = " ".join(" ".join(texts).split()).replace(" ,", ",").removesuffix(" .")
        text = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
        return f"“{text}” at {self.pieces[0].place}"


class Assumption(NamedTuple):
    """`bound` is what it says of the name, if it just compares that with something."""

    remark: Remark
    bound: Relation | None = None


class Definition(NamedTuple):
    """`reads` has the letters of its formula, or is None if it is given in words."""

    remark: Remark
    reads: set[str] | None


class Surroundings:
    def __init__(self, prose: Sequence[Piece]) -> None:
        self._assumptions: dict[str, list[Assumption]] = defaultdict(list)
        self._of_all: dict[str, Remark] = {}  # as in "all matrices are symmetric", by the noun
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        self._other_base: Remark | None = None
        self._other_norm: Remark | None = None
        self.has_an_operator_norm = False
        for remark in _remarks_in(prose):
            self._notice(remark)

    def doubts(
        self, position: int, kinds: Mapping[str, str], in_passing: Collection[str], text: str
    ) -> Iterator[str]:
        """Says what in the prose before this position may bear on a statement.

        It has this `text` in the language, and names of these `kinds`. Those `in_passing` are never
        brought in by "let" or "for all".
        """
        for name, kind in kinds.items():
            for remark, bound in self._assumptions.get(name, ()):
                if remark.position < position and not (bound and is_implied(bound, kind)):
                    yield f"{remark} may hold here too"
                    break
        for noun, remark in self._of_all.items():
            if remark.position < position and re.search(_NOUNS[noun], text):
                yield f"{remark} may hold here too"
        for name in in_passing:
            for remark, reads in self._definitions.get(name, ()):
                if remark.position < position and (
                    reads is None or (reads & kinds.keys()) - {name}
                ):
                    yield f"{name} may be as in {remark}"
                    break
        if self._other_base and "log(" in text:
            yield f"log was taken to be natural, but see {self._other_base}"
        if self._other_norm and "norm(" in text:
            yield f"a norm was taken to be the usual one, but see {self._other_norm}"

    def _notice(self, remark: Remark) -> None:
        words = [x.text.lower() if isinstance(x, Word) else FORMULA for x in remark.pieces]
        formulas = {
            place: piece.tex.replace("&", " ").strip(" .,;\n")
            for place, piece in enumerate(remark.pieces)
            if isinstance(piece, Formula) and len(piece.tex) <= _LONGEST_FORMULA
        }
        if _has(words, "standing"):
            self._notice_assumptions(remark, words, formulas)
        if _is_of_another_base(words, list(formulas.values())):
            self._other_base = self._other_base or remark
        if "trace" in words and _has(words, "other_trace"):
            self._of_all.setdefault("traces", remark)
        for place, tex in formulas.items():
            is_named = _has(words[max(place - _NEAR, 0) : place + _NEAR], "defining")
            self._notice_a_definition(remark, tex, is_named=is_named)
            if "norm" in words or (r"\cdot" in tex and is_named) or "=" in tex:
                self._notice_a_norm(remark, words, tex)

    def _notice_assumptions(
        self, remark: Remark, words: Sequence[str], formulas: Mapping[int, str]
    ) -> None:
        for place, word in enumerate(words):
            if word in _NOUNS and _has(words[max(place - _NEAR, 0) : place], "of_all"):
                self._of_all.setdefault(word, remark)
        for place, tex in formulas.items():
            is_described = _has(words[place + 1 : place + 2], "describing")
            for _, clause in clauses_in(tex):
                for hypothesis in hypotheses_in(clause.strip()):
                    for name in _limited_by(hypothesis, is_described=is_described):
                        is_its_bound = hypothesis.subjects and hypothesis.subjects[0].name == name
                        bound = hypothesis.relation if is_its_bound else None
                        self._assumptions[name].append(Assumption(remark, bound))

    def _notice_a_definition(self, remark: Remark, tex: str, *, is_named: bool) -> None:
        if is_named and (name := symbol(tex)):
            self._definitions[name].append(Definition(remark, None))
        elif "=" in tex or "coloneq" in tex or "triangleq" in tex:
            sides, signs = cut(tex, RELATIONS)
            if not signs or (signs[0].text, bool(symbol(sides[1]))) == ("=", True):
                return  # A = B compares two names, and defines neither
            if signs[0].text in ("=", ":=") and (name := symbol(sides[0])):
                self._definitions[name].append(Definition(remark, letters_in(sides[1])))

    def _notice_a_norm(self, remark: Remark, words: Sequence[str], tex: str) -> None:
        if "|" not in tex and "Vert" not in tex:
            return
        sides, signs = cut(tex, RELATIONS)
        is_defined = not signs or (signs[0].text in ("=", ":=") and _has(words, "notation"))
        if not (is_defined and _A_BARE_NORM.fullmatch(spelt(sides[0]))):
            return
        written = " ".join(x.tex for x in remark.pieces if isinstance(x, Formula))
        if _has(words, "operator_norm"):
            self.has_an_operator_norm = True
        elif not (_has(words, "usual_norm") or r"\ell_2" in spelt(written) or r"\sqrt" in tex):
            self._other_norm = self._other_norm or remark


def _has(words: Sequence[str], key: str) -> bool:
    return phrases_of("paper", key).is_among(words)


def _is_of_another_base(words: Sequence[str], formulas: Sequence[str]) -> bool:
    is_of_logarithms = any(each.startswith(("log", r"\log")) for each in (*words, *formulas))
    is_natural = "natural" in words or "e" in formulas
    is_redefined = _has(words, "notation") and any(_A_PLAIN_LOG.match(spelt(x)) for x in formulas)
    return not is_natural and (is_redefined or (is_of_logarithms and _has(words, "other_base")))


def _limited_by(hypothesis: Hypothesis, *, is_described: bool) -> set[str]:
    """The names whose values it narrows. To be a vector, or to have a formula, is no limit."""
    relation = hypothesis.relation
    if relation is None:
        kinds = {kind for trait in hypothesis.traits for kind in trait.kinds}
        return hypothesis.names if is_described or kinds - {"real", "whole"} else set()
    if relation.sign in ("=", ":=") and subjects_in(relation.left):
        return hypothesis.names if not letters_in(relation.right) else set()
    if not has(str(relation), COMPARISONS):
        return set()
    return hypothesis.names or letters_in(str(relation))


def _remarks_in(prose: Sequence[Piece]) -> Iterator[Remark]:
    start = 0
    for end, piece in enumerate([*prose, Break(Layout.PARAGRAPH, Place("", 0))], 1):
        if _ends_a_sentence(piece, prose[end - 2] if end > 1 else piece):
            if pieces := [each for each in prose[start:end] if isinstance(each, Word | Formula)]:
                yield Remark(start, pieces)
            start = end


def _ends_a_sentence(piece: Piece, before: Piece) -> bool:
    if isinstance(piece, Word):
        is_short = isinstance(before, Word) and len(before.text) == 1 and before.text.isalpha()
        return piece.text == "." and not is_short
    if isinstance(piece, Formula):
        return piece.tex.rstrip().endswith(".")
    return isinstance(piece, Break) and piece.layout is Layout.PARAGRAPH
