"""Assertions in words, such as "f is convex" and "A + B is positive definite", as formulas."""

from collections.abc import Sequence
from typing import NamedTuple

from margincheck.checks.language.typeset.formulas import hypotheses_in
from margincheck.checks.language.typeset.model import Sort
from margincheck.checks.papers.phrases import Role, filled
from margincheck.checks.papers.sentences import Phrase

_BETWEEN = (Role.AND, Role.COMMA, Role.ARTICLE)


class Predicated(NamedTuple):
    """`definition` is the subject, if it defines a function, as "f(x) = x² is convex" does."""

    definition: Phrase | None
    phrases: list[Phrase]


def as_formulas(phrases: Sequence[Phrase]) -> Predicated | None:
    """None, unless the phrases end with a subject, a verb, and adjectives to assert."""
    verb = next((place for place, each in enumerate(phrases) if each.role is Role.IS), 0)
    if not verb or phrases[verb - 1].role is not Role.MATH:
        return None
    *before, subject = phrases[:verb]
    said = [
        each for each in phrases[verb + 1 :] if each.role not in _BETWEEN and not _is_a_noun(each)
    ]
    if not said or not all(each.wording and each.wording.asserts for each in said):
        return None
    tex, definition = subject.math.text, None
    if subject.is_a_relation:
        first, *others = hypotheses_in(tex)
        is_a_call = (
            first.relation and first.subjects and first.relation.left != first.subjects[0].tex
        )
        if (
            others
            or not is_a_call
            or first.relation is None
            or first.relation.sign not in ("=", ":=")
        ):
            return None
        tex, definition = first.subjects[0].tex, subject
    found = [each for each in before if not _is_a_noun(each)]
    for adjective in said:
        assert adjective.wording
        formula = filled(adjective.wording.asserts, [each.text for each in adjective.maths])
        formula = formula.replace("#x", tex)
        math = subject.math._replace(tex=formula, is_in_words=True)
        found += [subject._replace(maths=(math,)), subject._replace(role=Role.AND, text="and")]
    return Predicated(definition, found)


def _is_a_noun(phrase: Phrase) -> bool:
    """Whether it is "function" or "matrix", which adds nothing to what is asserted."""
    trait = phrase.wording.trait if phrase.wording else None
    is_plain = trait is not None and not (trait.kinds or trait.premise)
    return is_plain and trait is not None and trait.sort in (Sort.FUNCTION, Sort.MATRIX)
