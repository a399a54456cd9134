"""Cuts a sentence into the stretches that suppose something and those that assert something."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from margincheck.checks.language.typeset.cutting import ORDERS, has, letters_in, spelt
from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.model import introduced_by
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.predicates import as_formulas
from margincheck.checks.papers.sentences import Phrase, Sentence

ASSERTS = Role.THEN
QUANTIFIERS = (Role.FOR_ALL, Role.FOR)
LASTING = (Role.ASSUME, Role.CHOOSE)
CHANCES = (Role.AT_LEAST, Role.AT_MOST)
_OPENERS = (*LASTING, Role.CONDITION, *QUANTIFIERS, Role.WHERE, Role.EXISTS, Role.LIMITS)
_JOINERS = (Role.AND, Role.COMMA, Role.ANEW, Role.CONTINUES)


@dataclass
class Stretch:
    """`opener` is the phrase that begins it. If `is_apart`, an "and" or a "while" came before."""

    role: Role
    opener: Phrase | None = None
    phrases: list[Phrase] = field(default_factory=list)
    is_apart: bool = False
    is_nested: bool = False  # it begins inside a premise, with no comma or "and" before it

    @property
    def has_a_relation(self) -> bool:
        return any(each.is_a_relation for each in self.phrases)

    @property
    def asserts(self) -> bool:
        return self.role is ASSERTS and self.has_a_relation


def stretches_of(
    sentence: Sentence, known: Collection[str], first: Role, *, in_a_proof: bool
) -> list[Stretch]:
    """`known` are the names that were brought in before. `first` is the role that it begins in."""
    found = _at_openers(sentence, first)
    if not in_a_proof:
        found = [each for stretch in found for each in _with_its_predicate(stretch)]
    if first is ASSERTS and not any(each.asserts for each in found):
        found = _with_an_unmarked_assertion(found, known)
    return _with_trailing_formulas(found, known)


def new_names_in(phrase: Phrase, known: Collection[str]) -> set[str]:
    """The names that a formula would bring in, if it were supposed."""
    if phrase.role is not Role.MATH:
        return set()
    return {x for x in introduced_by(hypotheses_in(phrase.math.text)) if x not in known}


def _at_openers(sentence: Sentence, first: Role) -> list[Stretch]:
    found = [Stretch(first)]
    for place, phrase in enumerate(sentence):
        current = found[-1]
        role = _role_begun_by(phrase, found, sentence[place + 1 :])
        if role is None:
            current.phrases.append(phrase)
            continue
        last = [each.role for each in current.phrases[-2:]]
        is_apart = bool({Role.AND, Role.ANEW} & set(last)) and last[-1] in _JOINERS
        is_nested = current.role is not ASSERTS and not (last and last[-1] in _JOINERS)
        if phrase.role in CHANCES:
            found.append(Stretch(phrase.role, phrase))
            role = ASSERTS
        found.append(Stretch(role, phrase, [], is_apart, is_nested))
    return found


def _with_its_predicate(stretch: Stretch) -> list[Stretch]:
    found = as_formulas(stretch.phrases) if stretch.role is ASSERTS else None
    if found is None:
        return [stretch]
    defined = [Stretch(Role.CHOOSE, None, [found.definition])] if found.definition else []
    return [*defined, replace(stretch, phrases=found.phrases)]


def _role_begun_by(
    phrase: Phrase, found: Sequence[Stretch], later: Sequence[Phrase]
) -> Role | None:
    current = found[-1]
    if phrase.role in (*_OPENERS, Role.THEN, *CHANCES):
        return phrase.role
    if phrase.role is Role.RESTRICTS:
        if current.role is Role.EXISTS and phrase.text.lower() != "with":
            outer = [each.role for each in found[:-1] if each.phrases or each.opener][-1:]
            is_supposed = outer and outer[0] in (*LASTING, Role.CONDITION)
            return None if is_supposed else ASSERTS
        return Role.WHERE if current.role is ASSERTS else None
    if phrase.role is not Role.HOLDS or current.role is ASSERTS:
        return None
    if any(each.role is Role.THEN for each in later) or not current.phrases:
        return None
    supposes = any(each.role is Role.ASSUME for each in found)
    is_after_a_pause = current.phrases[-1].role in _JOINERS
    if supposes and not (is_after_a_pause and current.role is not Role.FOR_ALL):
        return None if current.role is Role.ASSUME or _is_inside_a_premise(found) else ASSERTS
    return ASSERTS


def _is_inside_a_premise(found: Sequence[Stretch]) -> bool:
    """Whether the last stretch is a "for all" that comes straight after "suppose that"."""
    return len(found) > 1 and found[-2].role is Role.ASSUME and not found[-2].has_a_relation


def _with_an_unmarked_assertion(found: list[Stretch], known: Collection[str]) -> list[Stretch]:
    """Finds the assertion of "For x > 0, A ≤ B", which no word marks."""
    known, candidates, introducing = set(known), list[tuple[int, int]](), list[tuple[int, int]]()
    for number, stretch in enumerate(found):
        if stretch.role is Role.ASSUME and stretch.opener:
            return found
        for place, phrase in enumerate(stretch.phrases):
            new = new_names_in(phrase, known)
            if place and stretch.role is not ASSERTS and phrase.is_a_relation:
                before = stretch.phrases[place - 1].role
                is_displayed = phrase.math.formula.is_displayed and before is not Role.AND
                is_displayed &= before is not Role.RESTRICTS
                if (is_displayed or before is Role.COMMA) and not _is_a_range(phrase, new):
                    (introducing if new else candidates).append((number, place))
            known |= new
    if not (candidates := candidates or introducing[-1:]):
        return found
    displayed = [x for x in candidates if found[x[0]].phrases[x[1]].math.formula.is_displayed]
    number, place = displayed[0] if displayed else _last_in_a_row(candidates, found)
    stretch = found[number]
    rest = Stretch(ASSERTS, None, stretch.phrases[place:])
    stretch.phrases = stretch.phrases[:place]
    return [*found[: number + 1], rest, *found[number + 1 :]]


def _last_in_a_row(candidates: list[tuple[int, int]], found: list[Stretch]) -> tuple[int, int]:
    """The last candidate before the conditions that trail, as in "…, F whenever A, B"."""
    number = candidates[0][0]
    for later in range(number + 1, len(found)):
        before = found[later - 1].phrases
        goes_on = before and before[-1].role is Role.COMMA and found[later].role is not Role.WHERE
        if not goes_on:
            break
        number = later if any(each[0] == later for each in candidates) else number
    return [each for each in candidates if each[0] == number][-1]


def _with_trailing_formulas(found: list[Stretch], known: Collection[str]) -> list[Stretch]:
    """After an assertion, a formula with no word before it may be a condition on it, or another."""
    known, done, has_asserted = set(known), list[Stretch](), False
    for number, stretch in enumerate(found):
        following = found[number + 1].role if found[number + 1 :] else None
        is_nested = stretch.is_nested and done[-1].role is not ASSERTS
        done.append(replace(stretch, phrases=[], is_nested=is_nested))
        for place, phrase in enumerate(stretch.phrases):
            current, new = done[-1], new_names_in(phrase, known)
            before = current.phrases[-1].role if current.phrases else None
            is_last = not any(each.role is Role.MATH for each in stretch.phrases[place + 1 :])
            if phrase.is_a_relation and before in _JOINERS:
                if current.asserts and before is Role.COMMA and _is_a_condition(phrase, new):
                    done.append(Stretch(Role.FOR_ALL))
                elif current.role is ASSERTS:
                    pass
                elif before is Role.COMMA and _was_read_at(new, current.phrases):
                    done.append(Stretch(Role.FOR_ALL))
                elif has_asserted and is_last and not new and following is stretch.role:
                    done.append(Stretch(ASSERTS, is_apart=True))
            done[-1].phrases.append(phrase)
            known |= set() if done[-1].role is ASSERTS else new
            has_asserted |= done[-1].asserts
    return done


def _is_a_range(phrase: Phrase, new: Collection[str]) -> bool:
    """Whether it just says what values some new names take, as "x > 0" and "i ∈ [n]" do."""
    return bool(new) and _gives_values(phrase)


def _is_a_condition(phrase: Phrase, new: Collection[str]) -> bool:
    """Whether a formula that follows an assertion and a comma limits it."""
    return bool(new) or _gives_values(phrase)


def _gives_values(phrase: Phrase) -> bool:
    if has(phrase.math.text, {r"\in"}) or (
        has(phrase.math.text, {","}) and not has(phrase.math.text, ORDERS)
    ):
        return True
    return all(
        each.subjects and not (each.relation and letters_in(each.relation.right))
        for each in hypotheses_in(phrase.math.text)
    )


def _was_read_at(names: Collection[str], earlier: Sequence[Phrase]) -> bool:
    """Whether a name was an index or an argument before, as i is in "x_i > 0, i ∈ [n]"."""
    texts = [spelt(each.math.text) for each in earlier if each.role is Role.MATH]
    forms = [form.format(name) for name in names for form in ("_{}", "({})", r"(\{})")]
    return any(form in text for form in forms for text in texts)
