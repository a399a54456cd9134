"""What it says of a name that it is in a set, or maps one set to another."""

import re
from collections.abc import Sequence
from dataclasses import replace

from margincheck.checks.language.typeset.cutting import bracketed, cut, listed, scripted, spelt
from margincheck.checks.language.typeset.model import (
    NATURAL,
    NUMBER,
    REAL,
    WHOLE,
    Hypothesis,
    Relation,
    Sort,
    Subject,
    Trait,
)
from margincheck.checks.language.typeset.subjects import compared, ends_of, in_passing

# What the values of a function may be. One that has a formula has whatever values that gives.
BOUNDED, NOT_OF_NUMBERS = "limited in its values", "a map to something other than numbers"
_FONT = r"(?:\\(?:mathbb|mathbbm|mathds|mathbf|Bbb|mathrm)|\\text)"
_POSITIVE = ("+", "++", ">0", "*", r"\ast", "+*")
_SIGNS = {"-1,1", "-1,+1", "+1,-1", "1,-1", r"\pm1"}
_MATRICES = {"": "symmetric", "+": "psd", "++": "pd"}
_INFINITY = (r"\infty", r"+\infty", r"-\infty")


def membership(subjects: Sequence[Subject], tex: str) -> list[Hypothesis] | None:
    """What it means to be in the set, or None if it is no set that we know."""
    subjects = tuple(subjects)
    if trait := _named_set(tex):
        return [Hypothesis(subjects, (trait,))]
    found = bracketed(tex)
    if not found or spelt(found.before):
        return None
    if spelt(found.after):
        return _power_of_a_set(subjects, tex)
    entries = listed(found.inside)
    if found.opening == r"\{":
        return _finite_set(subjects, found.inside)
    if len(entries) == 1 and (found.opening, found.closing) == ("[", "]"):
        return whole_numbers(subjects, "1", found.inside)
    if len(entries) != 2:
        return None
    signs = r"\ge" if found.opening == "[" else ">", r"\le" if found.closing == "]" else "<"
    return [Hypothesis(subjects, (Trait(kinds=("real",)),)), *_bounds(subjects, signs, entries)]


def whole_numbers(subjects: tuple[Subject, ...], first: str, last: str) -> list[Hypothesis]:
    ends = [in_passing(last, WHOLE)] if last else []
    bounds = _bounds(subjects, (r"\ge", r"\le"), (first, last or _INFINITY[0]))
    return [*ends, Hypothesis(subjects, (WHOLE,)), *bounds]


def mapping(tex: str) -> Trait | None:
    """The trait of a function from one set to another, as in \\R^d \\to \\R."""
    ends = cut(tex, {r"\to", r"\mapsto", r"\longrightarrow"}).pieces
    if len(ends) != 2:
        return None
    taken = function_on(ends[0]) or Trait(Sort.FUNCTION, (f"on {ends[0]}",))
    if _named_set(ends[1]) == REAL:
        return taken
    values = function_on(ends[1])
    is_of_numbers = values is not None and values.sizes == ()
    return replace(taken, kinds=(*taken.kinds, BOUNDED if is_of_numbers else NOT_OF_NUMBERS))


def function_on(tex: str) -> Trait | None:
    """The trait of a function with this domain. One on an interval is taken on the whole line."""
    trait = _named_set(tex)
    if trait and trait.sort is Sort.VECTOR and trait.kinds == ("real",):
        return Trait(Sort.FUNCTION, sizes=trait.sizes)
    if trait == REAL:
        return Trait(Sort.FUNCTION, sizes=())
    ends = bracketed(tex, ["(", "["])
    is_an_interval = ends and len(listed(ends.inside)) == 2 and not spelt(ends.before + ends.after)
    if is_an_interval or (trait and trait.sort is Sort.NUMBER and "whole" not in trait.kinds):
        return Trait(Sort.FUNCTION, ("on a part of the line",), ())
    return None


def sizes_in(tex: str) -> tuple[str, ...]:
    return cut(tex, {r"\times"}).pieces


def _bounds(
    subjects: Sequence[Subject], signs: Sequence[str], ends: Sequence[str]
) -> list[Hypothesis]:
    return [
        compared(subject, sign, end)
        for subject in subjects
        for sign, end in zip(signs, ends, strict=True)
        if spelt(end) not in _INFINITY
    ]


def _finite_set(subjects: tuple[Subject, ...], inside: str) -> list[Hypothesis] | None:
    if ends := ends_of(inside):
        return whole_numbers(subjects, *ends)
    if spelt(inside) in _SIGNS and all(subject.length for subject in subjects):
        return [Hypothesis(subjects, (Trait(Sort.NUMBER, ("signs",)),))]
    values = ["-1", "1"] if spelt(inside) in _SIGNS else list(map(spelt, listed(inside)))
    if not all(re.fullmatch(r"[-+]?\d+", each) for each in values):
        return None
    kind = Trait(Sort.NUMBER, ("whole", "real")) if subjects[0].length is None else NUMBER
    found = [Hypothesis(subjects, (kind,))]
    for subject in subjects:
        choices = [compared(subject, "=", each) for each in values]
        either = r" \lor ".join(str(each.relation) for each in choices)
        found.append(Hypothesis(relation=Relation(either), under=choices[0].under))
    return found


def _power_of_a_set(subjects: tuple[Subject, ...], tex: str) -> list[Hypothesis] | None:
    """A vector with each of its entries in a set is the same as that many numbers."""
    power = scripted(tex)
    if not power or power.below or sizes_in(power.above)[1:]:
        return None
    if any(subject.length is not None for subject in subjects):
        return None
    return membership([each._replace(length=power.above) for each in subjects], power.base)


def _named_set(tex: str) -> Trait | None:
    found = scripted(tex)
    if not found:
        return None
    below, above = spelt(found.below), spelt(found.above)
    if above in _POSITIVE:
        below, above = below + above, ""
    sizes = sizes_in(found.above) if above else ()
    base = re.sub(r"[{} ]", "", spelt(found.base))
    letter = re.fullmatch(rf"{_FONT}(\w)", base)
    if base == r"\Re" or (letter and letter[1] == "R"):
        return _reals(below, sizes)
    if letter and letter[1] in "NZ" and not sizes:
        return _integers(letter[1], below)
    if re.fullmatch(rf"(?:{_FONT}|\\mathcal)?S", base) and len(sizes) == 1:
        if above.endswith("-1") and not below:
            length = cut(found.above, {"-"}).pieces[0]
            return Trait(Sort.VECTOR, sizes=(length,), premise="norm({x}) == 1")
        if letter and below in _MATRICES:
            guess = "" if below else f"{tex} may be a sphere, and was read as symmetric matrices"
            return Trait(Sort.MATRIX, (_MATRICES[below],), sizes * 2, guess=guess)
    if base == r"\Delta" and bool(below) != bool(above):
        length = found.below or found.above
        if spelt(length).endswith("-1"):
            length = cut(length, {"-"}).pieces[0]
        return Trait(Sort.VECTOR, ("weights",), (length,))
    return None


def _reals(below: str, sizes: tuple[str, ...]) -> Trait | None:
    kinds = {"": "real", r"\ge0": "nonnegative"} | dict.fromkeys(_POSITIVE, "positive")
    if below not in kinds or len(sizes) > 2:
        return None
    if not sizes:
        return Trait(Sort.NUMBER, (kinds[below],))
    return Trait(Sort.MATRIX if sizes[1:] else Sort.VECTOR, (kinds[below],), sizes)


def _integers(letter: str, below: str) -> Trait | None:
    """Whether ℕ has 0 is left to the reader, so it is taken without."""
    if below in ("0", r"\ge0"):
        return Trait(Sort.NUMBER, ("whole", "nonnegative"))
    if below in (*_POSITIVE, r"\ge1") or (letter == "N" and not below):
        return NATURAL
    return None if below else Trait(Sort.NUMBER, ("whole", "real"))
