"""Finds the names that a formula lists: x, y; a_1, …, a_n; and (a_i) from i = 1 to n."""

from collections.abc import Sequence

from margincheck.checks.language.typeset.cutting import (
    bracketed,
    cut,
    letters_in,
    listed,
    scripted,
    spelt,
    symbol,
)
from margincheck.checks.language.typeset.model import Binding, Hypothesis, Relation, Subject, Trait

DOTS = r"\dots"
_CONSTANTS = ("e", "pi", "I")


def subjects_in(tex: str) -> tuple[Subject, ...]:
    """The names that it lists, or none if it is anything but a list of names."""
    entries, found = list(_with_dots_apart(listed(tex))), list[Subject]()
    while entries:
        if several := _with_dots(entries):
            subject, used = several
            found.append(subject)
            del entries[:used]
        elif one := _one(entries.pop(0)):
            found.append(one)
        else:
            return ()
    return tuple(found)


def is_listable(tex: str) -> bool:
    """Whether it can be an entry of such a list, or of one like 1, …, n."""
    return all(spelt(x) == DOTS or _one(x) for x in _with_dots_apart([tex]))


def is_constant(subject: Subject) -> bool:
    """Whether a name means e, π or the identity, unless it is declared."""
    return subject.length is None and subject.name.partition("_")[0] in _CONSTANTS


def ends_of(tex: str) -> tuple[str, str] | None:
    """The first and last numbers of a list such as 1, 2, …, n. The last is "" if there is none."""
    entries = list(_with_dots_apart(listed(tex)))
    texts = list(map(spelt, entries))
    if DOTS not in texts[1:] or len(texts) > texts.index(DOTS) + 2:
        return None
    leading = texts[: texts.index(DOTS)]
    if leading[1:]:
        if not leading[0].isdecimal():
            return None
        if leading != [str(int(leading[0]) + step) for step in range(len(leading))]:
            return None
    return entries[0], "" if texts[-1] == DOTS else entries[-1]


def compared(subject: Subject, sign: str, other: str) -> Hypothesis:
    """The hypothesis that the subject, or each of its members, stands so to the other side."""
    named = subject, *(each for each in subjects_in(other) if not is_constant(each))
    if subject.length is None:
        return Hypothesis(named, relation=Relation(subject.tex, sign, other))
    taken = letters_in(f"{subject.tex} {other}")
    index = next((each for each in "ijklrs" if each not in taken), "q")
    relation = Relation(f"{subject.tex}_{{{index}}}", sign, other)
    return Hypothesis(named, relation=relation, under=(Hypothesis((Subject(index, index),)),))


def in_passing(tex: str, trait: Trait) -> Hypothesis:
    """What a parameter is, if it is a name: the n of "i ∈ [n]", or the L of "L-smooth"."""
    named = tuple(each for each in subjects_in(tex) if not is_constant(each))
    return Hypothesis(named, (trait,), binding=Binding.MENTIONED)


def _with_dots_apart(entries: Sequence[str]) -> list[str]:
    """Authors often leave out a comma beside the dots."""
    apart = []
    for entry in entries:
        pieces = cut(entry, {DOTS}).pieces
        with_dots = [each for piece in pieces for each in (DOTS, piece)][1:]
        apart += [each for each in with_dots if spelt(each)] if pieces[1:] else [entry]
    return apart


def _one(tex: str) -> Subject | None:
    if name := symbol(tex):
        return Subject(name, tex)
    return _in_brackets(tex)


def _with_dots(entries: Sequence[str]) -> tuple[Subject, int] | None:
    """The sequence that the entries begin with, and the number of them that it takes."""
    first = scripted(entries[0])
    if not first or first.above or not (name := symbol(first.base)) or spelt(first.below) != "1":
        return None
    places: list[str] = []
    for entry in entries:
        if places and places[-1] != DOTS and DOTS in places:
            break
        if spelt(entry) == DOTS:
            places.append(DOTS)
        elif (each := scripted(entry)) and not each.above and symbol(each.base) == name:
            places.append(each.below)
        else:
            break
    ends = ends_of(",".join(places))
    return (Subject(name, first.base, ends[1]), len(places)) if ends else None


def _in_brackets(tex: str) -> Subject | None:
    """A sequence that is written (a_1, …, a_n), or (a_i) with the values of i after it."""
    found = bracketed(tex, ["(", r"\{"])
    if not found or spelt(found.before):
        return None
    if not spelt(found.after):
        inner = subjects_in(found.inside) if found.opening == "(" else ()
        return inner[0] if len(inner) == 1 and inner[0].length else None
    term, limits = scripted(found.inside), scripted(found.after)
    if not (term and limits and symbol(term.below) and (name := symbol(term.base))):
        return None
    if spelt(limits.base) or term.above:
        return None
    index, values = spelt(term.below), spelt(limits.below)
    if values == f"{index}=1" and limits.above:
        return Subject(name, term.base, "" if spelt(limits.above) == r"\infty" else limits.above)
    if values == rf"{index}\ge1":
        return Subject(name, term.base, "")
    up_to = bracketed(limits.below, ["["])
    if up_to and spelt(up_to.before) == rf"{index}\in" and not spelt(up_to.after):
        return Subject(name, term.base, up_to.inside)
    return None
