"""Settles the formulas that no word marks, from their commas and their shape.

"For x > 0, A ≤ B" asserts its last formula, and "A ≤ B, x > 0" supposes it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import (
    ORDERS,
    RELATIONS,
    cut,
    has,
    letters_in,
    spelt,
    tokens_of,
)
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.subjects import subjects_in
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.sentences import Phrase, Sentence
from margincheck.checks.papers.stretches import (
    ASSERTS,
    JOINERS,
    QUANTIFIERS,
    Stretch,
    marked_stretches,
    new_names_in,
)


class _Spot(NamedTuple):
    """A formula's place: the number of its stretch, and its own number in that."""

    stretch: int
    phrase: int


def stretches_of(
    sentence: Sentence, known: Collection[str], first: Role, *, in_a_proof: bool
) -> list[Stretch]:
    """`known` are the names that were brought in before. `first` is the role that it begins in."""
    found = marked_stretches(sentence, known, first, in_a_proof=in_a_proof)
    if first is ASSERTS and not any(each.asserts for each in found):
        found = _with_an_assertion(found, known)
    return _with_trailing_formulas(found, known)


def clauses_of(sentence: Sentence, known: Collection[str], *, in_a_proof: bool) -> list[Sentence]:
    """Cuts "For x ≥ 0, A, and for x ≤ 0, B" in two, since each half asserts something."""

    def asserts(clause: Sentence) -> bool:
        return any(x.asserts for x in stretches_of(clause, known, ASSERTS, in_a_proof=in_a_proof))

    clauses, start = [], 0
    for place in range(1, len(sentence) - 1):
        before, after = sentence[start:place], sentence[place:]
        if _may_begin_a_clause(before, after) and asserts(before) and asserts(after):
            clauses.append(before)
            start = place
    return [*clauses, sentence[start:]]


def _may_begin_a_clause(before: Sentence, after: Sentence) -> bool:
    if not before or after[0].role not in (Role.COMMA, Role.AND) or before[-1].role in JOINERS:
        return False
    joiners = next((place for place, x in enumerate(after) if x.role not in JOINERS), len(after))
    if after[0].text == ";" or any(each.role is Role.CONTINUES for each in after[:joiners]):
        return not any(each.role is Role.THEN for each in after[joiners : joiners + 1])
    is_joined = any(each.role in (Role.AND, Role.ANEW) for each in after[:joiners])
    opener = after[joiners].role if after[joiners:] else None
    if not is_joined or opener not in (*QUANTIFIERS, Role.CONDITION):
        return False
    if any(each.role in (Role.THEN, Role.HOLDS) for each in before):
        return True
    # With no marker, only two conditions on one name show that the halves are parallel.
    ours, theirs = (
        next((new_names_in(x, ()) for x in half if x.role is Role.MATH), set())
        for half in (before, after)
    )
    return bool(ours & theirs)


def may_be_assertions(stretch: Stretch, known: Collection[str]) -> Iterator[Phrase]:
    """The formulas of a "for all" that were supposed, and yet look like assertions."""
    if stretch.role not in QUANTIFIERS or stretch.is_supposed:
        return
    known = set(known)
    for before, phrase in pairwise(stretch.phrases):
        known |= new_names_in(before, known)
        if before.role in (Role.RESTRICTS, Role.SATISFIES):
            return
        if not phrase.is_a_relation or before.role not in (*JOINERS, Role.HOLDS):
            continue
        has_a_number = _gives_values(phrase) or not all(
            map(letters_in, cut(phrase.math.text, RELATIONS).pieces)
        )
        if not (has_a_number or new_names_in(phrase, known) or _compares_names(phrase)):
            yield phrase


def may_be_a_condition(first: Phrase, between: Phrase, second: Phrase) -> bool:
    """A short formula after a long one and a comma may limit it, as in "…, a + b = 1"."""
    if not (first.is_a_relation and between.role is Role.COMMA) or between.text == ";":
        return False
    if second.math.formula.is_displayed and second.math.begins_a_row:
        return False
    return 3 * len(tokens_of(second.math.text)) <= 2 * len(tokens_of(first.math.text))


def _with_an_assertion(found: list[Stretch], known: Collection[str]) -> list[Stretch]:
    """The first display is the assertion, or else the last formula that follows a comma."""
    if any(each.role is Role.ASSUME and each.opener for each in found):
        return found
    spots = _possible_assertions(found, known)
    if not spots:
        return found
    displayed = [x for x in spots if found[x.stretch].phrases[x.phrase].math.formula.is_displayed]
    number, place = displayed[0] if displayed else _last_before_any_trailing_words(spots, found)
    stretch = found[number]
    halves = replace(stretch, phrases=stretch.phrases[:place]), Stretch(ASSERTS)
    halves[1].phrases = stretch.phrases[place:]
    return [*found[:number], *halves, *found[number + 1 :]]


def _possible_assertions(found: Sequence[Stretch], known: Collection[str]) -> list[_Spot]:
    """One that brings in a name is seldom an assertion, and counts only if there is no other."""
    known, plain, introducing = set(known), list[_Spot](), list[_Spot]()
    for number, stretch in enumerate(found):
        for place, phrase in enumerate(stretch.phrases):
            new = new_names_in(phrase, known)
            known |= new
            if not place or stretch.role is ASSERTS or not phrase.is_a_relation:
                continue
            before = stretch.phrases[place - 1].role
            is_bound = before in (Role.AND, Role.RESTRICTS, Role.SATISFIES, Role.HOLDS)
            stands_apart = before is Role.COMMA or (
                phrase.math.formula.is_displayed and not is_bound
            )
            if stands_apart and not (new and _gives_values(phrase)):
                (introducing if new else plain).append(_Spot(number, place))
    return plain or introducing[-1:]


def _last_before_any_trailing_words(spots: list[_Spot], found: list[Stretch]) -> _Spot:
    """In "For x > 0, F whenever A, B" that is F. Conditions that lead are parted by commas."""
    last = spots[0].stretch
    for before, stretch in pairwise(found[last:]):
        if not before.phrases or before.phrases[-1].role is not Role.COMMA:
            break
        if stretch.role is Role.WHERE:
            break
        last += 1
    return [each for each in spots if each.stretch <= last][-1]


def _with_trailing_formulas(found: list[Stretch], known: Collection[str]) -> list[Stretch]:
    """After an assertion, a formula with no word before it may be a condition on it, or another."""
    known, done, has_asserted = set(known), list[Stretch](), False
    for number, stretch in enumerate(found):
        following = found[number + 1].role if found[number + 1 :] else None
        if done and done[-1].role is ASSERTS:
            stretch = replace(stretch, is_nested=False, is_supposed=False)
        done.append(replace(stretch, phrases=[]))
        for place, phrase in enumerate(stretch.phrases):
            current, new = done[-1], new_names_in(phrase, known)
            before = current.phrases[-1].role if current.phrases else None
            is_last = not any(each.role is Role.MATH for each in stretch.phrases[place + 1 :])
            if phrase.is_a_relation and before is Role.COMMA and current.asserts:
                if new or _gives_values(phrase) or _limits_by_names(phrase, current.phrases):
                    done.append(Stretch(Role.FOR_ALL))
            elif phrase.is_a_relation and before in JOINERS and current.role is not ASSERTS:
                if before is Role.COMMA and is_read_at(new, _texts_of(current.phrases)):
                    done.append(Stretch(Role.FOR_ALL, is_supposed=True))
                elif has_asserted and not new and _begins_a_row(phrase, current):
                    done.append(Stretch(ASSERTS, is_apart=True))
                elif has_asserted and is_last and not new and following is stretch.role:
                    adds = any(each.role is Role.CONTINUES for each in found[number + 1].phrases)
                    done.append(Stretch(ASSERTS, is_apart=not adds))
            done[-1].phrases.append(phrase)
            known |= set() if done[-1].role is ASSERTS else new
            has_asserted |= done[-1].asserts
    return done


def _begins_a_row(phrase: Phrase, stretch: Stretch) -> bool:
    """Whether it is a further row of the display that a condition stands beside."""
    beside = [each.math.formula for each in stretch.phrases if each.role is Role.MATH]
    is_in_the_same = bool(beside) and beside[-1] is phrase.math.formula
    is_beside = is_in_the_same and not next(x for x in stretch.phrases if x.maths).math.begins_a_row
    return is_beside and phrase.math.begins_a_row


def _gives_values(phrase: Phrase) -> bool:
    """Whether it just says what values some names take, as "x > 0" and "i ∈ [n]" do."""
    tex = phrase.math.text
    if has(tex, {r"\in"}) or (has(tex, {","}) and not has(tex, ORDERS)):
        return True
    return all(
        each.subjects and not (each.relation and letters_in(each.relation.right))
        for each in hypotheses_in(tex)
    )


def _compares_names(phrase: Phrase) -> bool:
    """Whether each side is a name or a number, as in 1 ≤ k ≤ n."""
    sides = cut(phrase.math.text, RELATIONS).pieces
    return all(subjects_in(each) or not letters_in(each) for each in sides)


def _limits_by_names(phrase: Phrase, earlier: Sequence[Phrase]) -> bool:
    assertion = next(each for each in reversed(earlier) if each.is_a_relation)
    return has(phrase.math.text, ORDERS) and _compares_names(phrase) > _compares_names(assertion)


def _texts_of(phrases: Sequence[Phrase]) -> list[str]:
    return [each.math.text for each in phrases if each.role is Role.MATH]


def is_read_at(names: Collection[str], formulas: Sequence[str]) -> bool:
    """Whether one of the names is an index or an argument, as i is in x_i > 0."""
    forms = [form.format(name) for name in names for form in ("_{}", "({})", r"(\{})")]
    return any(form in spelt(tex) for form in forms for tex in formulas)
