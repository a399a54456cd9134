"""Chooses the declaration for a name, from its description.

Where the words leave a choice, the narrowest reading is taken. A counterexample to that is one to
every other reading too.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex.translation import translated
from margincheck.checks.language.typeset.descriptions import Description
from margincheck.checks.language.typeset.model import Relation, Sort
from margincheck.theory.errors import InvalidInput

USUALLY_WHOLE = frozenset("dijkmnKNT")
_OF_ANY_SIGN = frozenset("abuvwxyz")
# Each kind of matrix, narrowest first, with the other words that it makes true.
_MATRICES = {
    "pd": {"psd", "symmetric"},
    "projection": {"psd", "symmetric"},
    "psd": {"symmetric"},
    "orthogonal": set[str](),
    "symmetric": set[str](),
}
# How to say a kind as a premise, where the declaration does not say it.
_OF_A_NUMBER = {"positive": "{x} > 0", "nonnegative": "{x} >= 0", "whole": "floor({x}) == {x}"}
_OF_A_VECTOR = {"positive": "min({x}) > 0", "nonnegative": "min({x}) >= 0"}
_OF_A_VECTOR |= {"weights": "min({x}) >= 0 and sum({x}) == 1", "signs": "{x}*{x} == 1 + 0*{x}"}
_OF_A_MATRIX = {"symmetric": "{x} == {x}.T", "psd": "{x} == {x}.T and {x} >> 0"}
_OF_A_MATRIX |= {"pd": "{x} == {x}.T and {x} >> 0 and det({x}) > 0"}
_OF_A_MATRIX |= {"projection": "{x} == {x}.T @ {x}", "orthogonal": "{x}.T == inv({x})"}
AS_PREMISES = (_OF_A_NUMBER, _OF_A_VECTOR, _OF_A_MATRIX)  # by the number of axes


@dataclass
class Choice:
    """`covered` are the description's kinds that `kind` makes true."""

    kind: str
    covered: set[str] = field(default_factory=set)
    convention: str = ""
    guess: str = ""


def of_a_number(own: Description, *, is_wide: bool) -> Choice:
    kinds, letter = own.kinds, own.name.partition("_")[0]
    lower = [each for each in own.bounds if each.sign in (">", r"\ge")]
    is_positive = "positive" in kinds or any(map(_makes_positive, lower))
    ends = [value for each in own.bounds if (value := number_in(each.right)) is not None]
    has_whole_ends = all(each.denominator == 1 and each >= 0 for each in ends)
    is_a_fraction = any(x.sign in ("<", r"\le") and number_in(x.right) == 1 for x in own.bounds)
    counts_steps = letter == "t" and any(x.sign == r"\ge" and _makes_positive(x) for x in lower)
    may_be_whole = (letter in USUALLY_WHOLE or counts_steps) and "real" not in kinds
    # A count is seldom said to be "> 0", so that may well be any positive number.
    if (
        is_wide
        and letter in "dkmK"
        and ("positive" in kinds or any(x.sign == ">" and not number_in(x.right) for x in lower))
    ):
        may_be_whole = False
    if own.is_a_size:
        return Choice("natural", {"whole", "positive", "nonnegative"})
    if "whole" in kinds or (may_be_whole and has_whole_ends and not is_a_fraction):
        convention = "" if "whole" in kinds else f"{own.name} is taken to be a whole number"
        if is_positive or not (lower or kinds):
            return Choice("natural", {"whole", "positive", "nonnegative"}, convention)
        if kinds == {"whole"} and not lower and letter in USUALLY_WHOLE:
            convention = f"{own.name} is taken to be positive"
            return Choice("natural", {"whole"}, convention)
        return Choice("integer", {"whole"}, convention)
    if is_positive:
        return Choice("positive", {"positive", "nonnegative"})
    is_signed = lower or kinds or any(each.sign == r"\ne" for each in own.bounds)
    if is_signed or letter in _OF_ANY_SIGN or any(each <= 0 for each in ends):
        return Choice("real")
    return Choice("positive", convention=f"{own.name} is taken to be positive")


def of_an_array(own: Description, sort: Sort, sizes: list[str], count: str | None) -> Choice:
    """`count` is the number of members, if there are several."""
    kinds, several = own.kinds, f"[{count}]" if count else ""
    if sort is Sort.MATRIX:
        word = next((each for each in _MATRICES if each in kinds), None)
        if word and sizes[0] == sizes[-1]:
            return Choice(f"{word}({sizes[0]}){several}", {word, *_MATRICES[word]})
        return Choice(f"matrix({sizes[0]}, {sizes[-1]}){several}")
    if sort is Sort.NUMBER:
        sizes, several = [count or ""], ""
    lower = [each for each in own.bounds if each.sign in (">", r"\ge")]
    if "weights" in kinds or "signs" in kinds:
        word = "weights" if "weights" in kinds else "signs"
        return Choice(f"{word}({sizes[0]}){several}", {word})
    if not several and ("positive" in kinds or any(map(_makes_positive, lower))):
        return Choice(f"positive[{sizes[0]}]", {"positive", "nonnegative"})
    if kinds & {"positive", "nonnegative"} or any(number_in(x.right) == 0 for x in lower):
        return Choice(f"nonnegative({sizes[0]}){several}", {"nonnegative"})
    return Choice(f"vector({sizes[0]}){several}")


def is_implied(relation: Relation, kind: str) -> bool:
    """Whether a bound on a name, or on each of its entries, follows from this declaration."""
    bound = number_in(relation.right)
    if bound is None or relation.sign not in (">", r"\ge"):
        return False
    if kind.endswith("natural"):
        return bound < 1 or (bound == 1 and relation.sign == r"\ge")
    if kind.removeprefix("some ").startswith("positive"):
        return bound <= 0
    return kind.startswith("nonnegative") and bound == 0 and relation.sign == r"\ge"


def _makes_positive(bound: Relation) -> bool:
    value = number_in(bound.right)
    return value is not None and (value > 0 or (value == 0 and bound.sign == ">"))


@lru_cache(1024)
def number_in(tex: str) -> Fraction | None:
    """The formula's value, if it is a rational with no names."""
    try:
        source = Source(translated(tex, Scope()).text)
        value = constant(Reader(source, Scope()).value(source.tree))
    except InvalidInput:
        return None
    return value if isinstance(value, Fraction) else None
