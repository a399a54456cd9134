"""Turns a_1 + … + a_n into a range, where the pattern is plain."""

import re
from collections.abc import Sequence
from itertools import chain, count
from typing import TYPE_CHECKING

from margincheck.checks.formula.printing import Binding
from margincheck.checks.formula.tex import terms
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tex.vocabulary import Vocabulary
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

DOTS = Term("…")
_NOT_PLAIN = r"the pattern of these dots is not plain; write it with \sum, \prod or \max"
_NUMERAL = re.compile(r"(?<![\w.])([0-9]+)(?![\w.])")
_SHIFTED = r"\([^\W\d]\w* [-+] [0-9]+\)"
_PLAIN_END = re.compile(rf"[^\W\d]\w*|{_SHIFTED}")


def in_a_sum(
    vocabulary: Vocabulary, signs: list[str], found: list[Term]
) -> tuple[list[str], list[Term]]:
    while DOTS in found:
        first, last, whole = _as_a_range(vocabulary, "sum", found)
        if "-" in signs[max(first - 1, 0) : last]:
            raise InvalidInput(_NOT_PLAIN)
        signs, found = signs[:first] + signs[last:], [*found[:first], whole, *found[last + 1 :]]
    return signs, found


def in_a_product(
    parser: "Parser", found: list[tuple[Token, str, Term]]
) -> list[tuple[Token, str, Term]]:
    while DOTS in (factors := [factor for _, _, factor in found]):
        with parser.blaming(found[factors.index(DOTS)][0]):
            first, last, whole = _as_a_range(parser.vocabulary, "prod", factors)
            signs = {sign for _, sign, _ in found[first : last + 1]}
            if whole.shape or not signs <= {"", r"\cdot", r"\times"}:
                raise InvalidInput(_NOT_PLAIN)
        found = [*found[:first], (*found[first][:2], whole), *found[last + 1 :]]
    return found


def in_a_list(vocabulary: Vocabulary, word: str, found: list[Term]) -> list[Term]:
    while DOTS in found:
        first, last, whole = _as_a_range(vocabulary, word, found)
        found = [*found[:first], whole, *found[last + 1 :]]
    return found


def _as_a_range(vocabulary: Vocabulary, word: str, found: Sequence[Term]) -> tuple[int, int, Term]:
    """The places of the first and the last term that the dots join, and the range of them all."""
    at = found.index(DOTS)
    if at in (0, len(found) - 1):
        raise InvalidInput("dots need a first and a last term; an infinite sum is not read")
    before, after = found[at - 1], found[at + 1]
    terms.require_values(before, after)
    is_a_first_power = not before.is_numeral and after.plain.startswith(f"{before.text}^")
    written = f"{before.text}^1" if is_a_first_power else before.plain
    template, start, end = _pattern(written, after.plain)
    first = at - 1
    while first and found[first - 1].plain in _spellings(template.format(start - 1)):
        first, start = first - 1, start - 1
    # Any other term of this form, as in a_1 + a_3 + …, shows that the step is not 1.
    of_this_form = re.escape(template).replace(r"\{0\}", "[0-9]+")
    has_another_step = first and re.fullmatch(of_this_form, found[first - 1].plain)
    is_a_subscript = re.search(r"\w[\[(]\{0\}[\]),]|, \{0\}\]", template)
    # The 1 of 1 + x + … shows the step. It stays outside the range, since x may be 0.
    follows_a_one = is_a_first_power and first and found[first - 1].plain == "1"
    is_plain = is_a_subscript or ((first < at - 1 or follows_a_one) and _PLAIN_END.fullmatch(end))
    # The ends 1 and 2n - 1, or 2 and 2n, hint at a step of 2.
    hints_at_a_step = "*" in end and first == at - 1 and (start != 1 or " " in end)
    goes_down = end.isdecimal() and int(end) <= start
    if has_another_step or hints_at_a_step or goes_down or not is_plain:
        raise InvalidInput(_NOT_PLAIN)
    letters = chain("ijkl", (f"i{n}" for n in count(1)))
    taken = {*vocabulary.names, *re.findall(r"\w+", template + " " + end)}
    index = next(each for each in letters if each not in taken)
    written = f"{word}({template.format(index)} for {index} in {start}..{end})"
    return first, at + 1, terms.like(before, written, Binding.ATOM, after)


def _spellings(term: str) -> tuple[str, str]:
    """A term, and the same without a power or a denominator that is 1."""
    return term, re.sub(r"(/1(\^\w+)?|\^1)(?![\w.^!])", "", term)


def _pattern(before: str, after: str) -> tuple[str, int, str]:
    """The common form of two terms, with {0} where they differ, and what each has there."""
    pieces = _NUMERAL.split(before)
    numerals = pieces[1::2]
    pattern = rf"([^\[\](),]+?|{_SHIFTED})".join(map(re.escape, pieces[::2]))
    if not (match := re.fullmatch(pattern, after)):
        raise InvalidInput(_NOT_PLAIN)
    pairs = list(zip(numerals, match.groups(), strict=True))
    changes = {pair for pair in pairs if pair[0] != pair[1]}
    if len(changes) != 1:
        raise InvalidInput(_NOT_PLAIN)
    pieces[1::2] = ("{0}" if pair in changes else pair[0] for pair in pairs)
    start, end = changes.pop()
    return "".join(pieces), int(start), end
