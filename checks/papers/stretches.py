"""Cuts a sentence into the stretches that suppose something and those that assert something."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.model import introduced_by
from margincheck.checks.papers.displays import links_of
from margincheck.checks.papers.phrases import Role, is_one_of
from margincheck.checks.papers.predicates import as_formulas
from margincheck.checks.papers.sentences import Phrase, Sentence

ASSERTS = Role.THEN
QUANTIFIERS = (Role.FOR_ALL, Role.FOR)
LASTING = (Role.ASSUME, Role.CHOOSE)
CHANCES = (Role.AT_LEAST, Role.AT_MOST)
JOINERS = (Role.AND, Role.COMMA, Role.ANEW, Role.CONTINUES)
_OPENERS = (*LASTING, Role.CONDITION, *QUANTIFIERS, Role.WHERE, Role.EXISTS, Role.LIMITS)
_PREMISES = (*LASTING, Role.CONDITION, Role.WHERE)


@dataclass
class Stretch:
    """`opener` is the phrase that begins it. If `is_apart`, an "and" or a "while" came before."""

    role: Role
    opener: Phrase | None = None
    phrases: list[Phrase] = field(default_factory=list)
    is_apart: bool = False
    is_nested: bool = False  # it begins inside a premise, with no comma or "and" before it
    is_supposed: bool = False  # it is a "for all" or a "there is" that belongs to a premise
    awaits_its_formula: bool = False  # as that of "suppose that for all x, we have …" does

    @property
    def has_a_relation(self) -> bool:
        return any(each.is_a_relation for each in self.phrases)

    @property
    def asserts(self) -> bool:
        return self.role is ASSERTS and self.has_a_relation


def new_names_in(phrase: Phrase, known: Collection[str]) -> set[str]:
    """The names that a formula would bring in, if it were supposed."""
    if phrase.role is not Role.MATH:
        return set()
    return {x for x in introduced_by(hypotheses_in(phrase.math.text)) if x not in known}


def marked_stretches(
    sentence: Sentence, known: Collection[str], first: Role, *, in_a_proof: bool
) -> list[Stretch]:
    """The stretches that words begin. The first has the role that the sentence begins in."""
    found = [Stretch(first)]
    for place, phrase in enumerate(sentence):
        current, later = found[-1], sentence[place + 1 :]
        role = _role_begun_by(phrase, current, later)
        if in_a_proof and role in _PREMISES and _presents_a_chain(phrase, later, known):
            role = ASSERTS
        if role is None:
            current.phrases.append(phrase)
        elif role in CHANCES:
            found += [Stretch(role, phrase), Stretch(ASSERTS, phrase)]
        else:
            found.append(_begun_after(current, role, phrase, later))
    if in_a_proof:
        return found
    return [each for stretch in found for each in _with_its_predicate(stretch)]


def _begun_after(current: Stretch, role: Role, opener: Phrase, later: Sequence[Phrase]) -> Stretch:
    last = [each.role for each in current.phrases[-2:]]
    follows_a_pause = bool(last) and last[-1] in JOINERS
    is_apart = follows_a_pause and bool({Role.AND, Role.ANEW} & set(last))
    is_nested = current.role is not ASSERTS and not follows_a_pause
    is_in_a_premise = current.role in _PREMISES or current.is_supposed
    # In "If x > 0, there is c such that …", the premise ends at the comma.
    goes_on = is_nested or any(each.role is Role.THEN for each in later)
    goes_on |= current.role in LASTING if role is Role.EXISTS else current.has_a_relation
    is_supposed = role in (*QUANTIFIERS, Role.EXISTS) and is_in_a_premise and goes_on
    follows_a_formula = bool(last) and last[-1] is Role.MATH
    awaits_its_formula = is_supposed and is_nested and not follows_a_formula
    return Stretch(role, opener, [], is_apart, is_nested, is_supposed, awaits_its_formula)


def _role_begun_by(phrase: Phrase, current: Stretch, later: Sequence[Phrase]) -> Role | None:
    """The role of the stretch that the phrase begins, or None if the current one goes on."""
    if phrase.role in (*_OPENERS, Role.THEN, *CHANCES):
        return phrase.role
    if phrase.role in (Role.RESTRICTS, Role.SO_THAT):
        if current.role is Role.EXISTS and phrase.text.lower() != "with":
            return None if current.is_supposed else ASSERTS
        is_trailing = current.role is ASSERTS and phrase.role is Role.RESTRICTS
        return Role.WHERE if is_trailing else None
    if phrase.role in (Role.HOLDS, Role.SATISFIES) and _ends_the_premises(phrase, current, later):
        return ASSERTS
    return None


def _ends_the_premises(marker: Phrase, current: Stretch, later: Sequence[Phrase]) -> bool:
    """Whether a "we have" or a "satisfies" begins an assertion. It may be a part of a premise."""
    if current.role is ASSERTS or not current.phrases:
        return False
    if any(each.role is Role.THEN for each in later) or current.phrases[-1].role is Role.AND:
        return False
    roles = [each.role for each in current.phrases]
    if marker.role is Role.SATISFIES:
        if current.is_supposed or any(each.role is Role.HOLDS for each in later):
            return False
        # "Every A satisfies …" asserts, and so does "If x > 0, f satisfies …".
        follows_a_comma = roles[-2:] == [Role.COMMA, Role.MATH] and current.role is Role.CONDITION
        return current.role in QUANTIFIERS or (follows_a_comma and current.has_a_relation)
    if current.awaits_its_formula:
        return False
    if current.role in (Role.ASSUME, Role.WHERE):
        return roles[-1] in JOINERS
    return True


def _presents_a_chain(opener: Phrase, later: Sequence[Phrase], known: Collection[str]) -> bool:
    """Whether words such as "write" or "as" lead to a calculation, and not to a definition."""
    following = next((each for each in later if each.role is not Role.COMMA), None)
    if not (following and following.is_a_relation) or new_names_in(following, known):
        return False
    is_a_display = following.math.formula.is_displayed and following.math.begins_a_row
    if is_a_display and is_one_of(opener.text, "proofs", "before_a_display"):
        return True
    if not is_a_display and not is_one_of(opener.text, "proofs", "before_any_chain"):
        return False
    return is_one_of(opener.text, "proofs", "before_a_chain") and bool(links_of(following.math)[1:])


def _with_its_predicate(stretch: Stretch) -> list[Stretch]:
    found = as_formulas(stretch.phrases) if stretch.role is ASSERTS else None
    if found is None:
        return [stretch]
    defined = [Stretch(Role.CHOOSE, None, [found.definition])] if found.definition else []
    return [*defined, replace(stretch, phrases=found.phrases)]
