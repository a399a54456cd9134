"""What a formula supposes, where it stands after "let", "if" or "for all"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, product

from margincheck.checks.language.typeset.cutting import (
    COMPARISONS,
    CONNECTIVES,
    MATRIX_ORDERS,
    ORDERS,
    RELATIONS,
    bracketed,
    cut,
    has,
    listed,
    spelt,
    symbol,
    tokens_of,
)
from margincheck.checks.language.typeset.laws import drawn_from
from margincheck.checks.language.typeset.model import (
    FLIPPED,
    NUMBER,
    Hypothesis,
    Relation,
    Sort,
    Subject,
    Trait,
)
from margincheck.checks.language.typeset.sets import mapping, membership, whole_numbers
from margincheck.checks.language.typeset.subjects import (
    DOTS,
    compared,
    ends_of,
    is_constant,
    is_listable,
    subjects_in,
)

_DEFINITE = {r"\succeq": "psd", r"\succ": "pd"}
_DEFINING_NOTE = re.compile(r"def|Delta|triangle")
# What only sets the letters of "argmin", and what is left of "argmin of f(x) over x" without it.
_SETTING = re.compile(r"\\(?:operatorname|mathop|mathrm|text|rm)|[*{} ,]")
_LEAST_POINT = re.compile(
    r"\\?arg\\?min(?:_(?P<x>\\?[A-Za-z]+?)(?:\\in\\math[a-z]+R(?:\^\w)?)?)?"
    r"(?P<f>[A-Za-z]|\\[a-z]+)(?:\((?P=x)\))?"
)


def clauses_in(tex: str) -> list[tuple[int, str]]:
    """Cuts at the commas that part two relations, and not at those in "a, b > 0" or "1, …, n".

    Each clause comes with its offset.
    """
    pieces, commas = cut(tex, {","})
    starts = [0]
    for place, comma in enumerate(commas, 1):
        if not _goes_on(tex[starts[-1] : comma.start], pieces[place], pieces[place + 1 :][:3]):
            starts.append(comma.start + 1)
    ends = [*(start - 1 for start in starts[1:]), len(tex)]
    return [(a, tex[a:b]) for a, b in zip(starts, ends, strict=True) if spelt(tex[a:b])]


@lru_cache(1024)
def hypotheses_in(tex: str) -> tuple[Hypothesis, ...]:
    """Reads one clause. What cannot be read is among them too, as `unread`."""
    return tuple(_hypotheses_in(tex))


def _hypotheses_in(tex: str) -> list[Hypothesis]:
    if has(tex, CONNECTIVES):
        return [Hypothesis(relation=Relation(tex))]
    named = cut(tex, {":", r"\colon"}).pieces
    if len(named) == 2 and (functions := subjects_in(named[0])):
        if trait := mapping(named[1]):
            return [Hypothesis(functions, (trait,))]
        return [Hypothesis(functions, unread=f"${tex}$")]
    sides, signs = cut(tex, RELATIONS)
    if not signs:
        subjects = subjects_in(tex)
        return [Hypothesis(subjects, unread="" if subjects else f"${tex}$")]
    texts = [_as_meant(sign.text, sign.written) for sign in signs]
    if texts[0] in ("=", ":=") and (entries := _vector_with_entries(sides[0], sides[1])):
        rest = tex[signs[1].start :] if signs[1:] else ""
        return [entries, *(hypotheses_in(f"{sides[0]} {rest}") if rest else [])]
    if any(spelt(each) == DOTS for each in sides):
        return _in_order(sides, texts) or [Hypothesis(unread=f"${tex}$")]
    found: list[Hypothesis] = []
    links = [Relation(x, sign, y) for (x, y), sign in zip(pairwise(sides), texts, strict=True)]
    if links[1:] and links[0].sign in FLIPPED and subjects_in(sides[1]):
        links[0] = links[0].turned()  # a ≤ x ≤ b is about x
    for left, sign, right, is_turned in links:
        # In "x = a + b > 0" and "0 < x \in \R", each link is about the name.
        is_about_first = sign in (r"\in", r"\sim") and not subjects_in(left)
        link = _link(sides[0] if is_about_first else left, sign, right)
        link = _turned(link) if link and is_turned else link
        found += link or [Hypothesis(subjects_in(left), unread=f"${tex}$")]
    return found


def _in_order(sides: Sequence[str], signs: Sequence[str]) -> list[Hypothesis] | None:
    """Reads 0 < a_1 ≤ … ≤ a_n ≤ 1, in which either bound may be missing."""
    if not set(signs) <= ORDERS or len(set(map(_is_rising, signs))) > 1:
        return None
    for first, end in product((0, 1), (len(sides), len(sides) - 1)):
        several = subjects_in(", ".join(sides[first:end]))
        if len(several) != 1 or not several[0].length or len(set(signs[first : end - 1])) != 1:
            continue
        (subject,) = several
        index = compared(subject, "<", subject.length or "").under[0].subjects[0]
        member, following = f"{subject.tex}_{index.tex}", f"{subject.tex}_{{{index.tex}+1}}"
        places = tuple(whole_numbers((index,), "1", f"{subject.length} - 1"))
        found = [Hypothesis(several, (NUMBER,))]
        found.append(Hypothesis(relation=Relation(member, signs[first], following), under=places))
        if first:
            found += _turned([compared(subject, FLIPPED[signs[0]], sides[0])])
        if end < len(sides):
            found.append(compared(subject, signs[-1], sides[-1]))
        return found
    return None


def _as_meant(sign: str, written: str) -> str:
    return ":=" if sign == "=" and _DEFINING_NOTE.search(written) else sign


def _goes_on(before: str, piece: str, later: Sequence[str]) -> bool:
    sides, signs = cut(before, {*RELATIONS, ":", r"\colon"})
    if not signs:
        return all(map(is_listable, listed(before)))
    own = cut(piece, RELATIONS)
    if not own.signs:
        is_counting = signs[-1].text == "=" and r"\dots" in spelt(",".join([before, piece, *later]))
        if is_counting:
            return not (ends := ends_of(sides[-1])) or not ends[1]
        if not is_listable(piece):
            return False
    # In "0 < a, b < 1" and "0 < a, b", the last side is a list that the piece goes on with.
    return (
        signs[-1].text in {*ORDERS, *MATRIX_ORDERS}
        and len(signs) == 1
        and not subjects_in(sides[0])
        and all(map(is_listable, listed(sides[-1])))
        and not _has_letters(sides[0])
        and is_listable(own.pieces[0])
        and (not own.signs or _is_rising(own.signs[0].text) == _is_rising(signs[-1].text))
    )


def _has_letters(tex: str) -> bool:
    return any(symbol(each.text) for each in tokens_of(tex))


def _is_rising(sign: str) -> bool | None:
    return sign in ("<", r"\le", r"\prec", r"\preceq") if sign in FLIPPED else None


def _vector_with_entries(left: str, right: str) -> Hypothesis | None:
    """x = (x_1, …, x_n) says no more than that x is a vector of that length."""
    entries = subjects_in(right.removesuffix(r"^\top").removesuffix("^T"))
    if len(entries) != 1 or not entries[0].length or entries[0].name != symbol(left):
        return None
    return Hypothesis(subjects_in(left), (Trait(Sort.VECTOR, sizes=(entries[0].length,)),))


def _link(left: str, sign: str, right: str) -> list[Hypothesis] | None:
    subjects = subjects_in(left)
    if subjects and sign in ("=", ":=", r"\in") and (least := _least_point(right)):
        return [Hypothesis(subjects, (least,))]
    if sign == r"\in":
        if subjects:
            return membership(subjects, right)
        ranges = membership([Subject("", left)], right) or []
        is_an_interval = len(ranges) > 1 and ranges[0].traits == (Trait(kinds=("real",)),)
        return [Hypothesis(relation=x.relation) for x in ranges[1:]] if is_an_interval else None
    if sign == r"\sim":
        return drawn_from(subjects, right) if subjects else None
    if sign == "=" and subjects and (ends := ends_of(right)):
        return whole_numbers(subjects, *ends)
    if sign == "=:":
        return _link(right, ":=", left)
    if sign in ("=", ":="):
        return [Hypothesis(_defined_by(left), relation=Relation(left, sign, right))]
    if sign not in COMPARISONS:
        return None
    if spelt(right) in (r"\infty", r"+\infty") or spelt(left) == r"-\infty":
        return [Hypothesis(subjects or subjects_in(right))]
    return list(_comparisons(left, sign, right))


def _defined_by(left: str) -> tuple[Subject, ...]:
    """The name that an equation may define: r in "r = …", and f in "f(x) = …"."""
    if name := symbol(left):
        return (Subject(name, left),)
    call = bracketed(left, ["("])
    is_a_call = call and not spelt(call.after) and subjects_in(call.inside)
    return subjects_in(call.before)[:1] if call and is_a_call else ()


def _comparisons(left: str, sign: str, right: str) -> Iterator[Hypothesis]:
    """A name on either side is brought in by it. Where a side lists names, each is compared."""
    ours, theirs = ([x for x in subjects_in(side) if not is_constant(x)] for side in (left, right))
    if theirs and not ours and sign in FLIPPED:
        yield from _turned(_comparisons(right, FLIPPED[sign], left))
        return
    traits: tuple[Trait, ...] = ()
    if sign in MATRIX_ORDERS:
        if ours and spelt(right).removeprefix(r"\mathbf") == "0" and sign in _DEFINITE:
            yield Hypothesis(tuple(ours), (Trait(Sort.MATRIX, (_DEFINITE[sign],)),))
            return
        traits = (Trait(Sort.MATRIX, ("symmetric",)),)
    if not ours:
        yield Hypothesis(_in_bars(left), (Trait(kinds=("real",)),), Relation(left, sign, right))
    for subject in ours:
        if any(other.length is not None for other in theirs):
            yield Hypothesis((subject,), unread=f"${left} {sign} {right}$")
            continue
        for other in [each.tex for each in theirs] or [right]:
            yield replace(compared(subject, sign, other), traits=traits)
    if ours and not theirs and (measured := _in_bars(right)):
        yield Hypothesis(measured, (Trait(kinds=("real",)),))


def _turned(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """The same hypotheses, of a relation that was printed the other way round."""
    return [
        replace(each, relation=each.relation._replace(is_turned=not each.relation.is_turned))
        if each.relation
        else each
        for each in hypotheses
    ]


def _in_bars(tex: str) -> tuple[Subject, ...]:
    """x, if the formula is |x|."""
    found = tokens_of(tex)
    if len(found) < 3 or (found[0].text, found[-1].text) != ("|", "|"):
        return ()
    return subjects_in(tex[found[0].end : found[-1].start].removesuffix(r"\right"))[:1]


def _least_point(tex: str) -> Trait | None:
    found = _LEAST_POINT.fullmatch(_SETTING.sub("", spelt(tex)))
    if not found or not symbol(found["f"]):
        return None
    return Trait(Sort.POINT, premise="minimises({x}, {0})", slots=(found["f"],))
