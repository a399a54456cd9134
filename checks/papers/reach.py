"""Follows a text from sentence to sentence, and keeps what is supposed at each point."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from margincheck.checks.language.typeset.cutting import letters_in, spelt
from margincheck.checks.language.typeset.model import FLIPPED, Binding, Hypothesis, introduced_by
from margincheck.checks.papers.document import Layout, Piece
from margincheck.checks.papers.grammar import Assertion, Meaning, Supposed, meaning_of
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.sentences import Sentence, sentences_in
from margincheck.checks.papers.stretches import ASSERTS, LASTING

_OPPOSITES = {"<": r"\ge", r"\le": ">", "=": r"\ne"}
_OPPOSITES |= {other: sign for sign, other in _OPPOSITES.items()}
_SUPPOSING = (Role.ASSUME, Role.CONDITION, Role.WHERE, Role.RESTRICTS)
_KEEPS = (*LASTING, Role.WHERE, Role.EXISTS)  # what these bring in lasts beyond its sentence
_INTRODUCING = (*LASTING, Role.FOR_ALL, Role.WHERE, Role.EXISTS)


class Passage:
    """`supposed` holds at the point that has been reached. It `has_forgotten` if some did before.

    In a proof, the first `fixed` of them are its result's, and are never dropped.
    """

    def __init__(self, supposed: Sequence[Supposed] = (), *, in_a_proof: bool = False) -> None:
        self.supposed = list(supposed)
        self.has_forgotten = False
        self._fixed, self._in_a_proof = len(supposed), in_a_proof
        self._lists: list[tuple[Role, list[Supposed]]] = []  # how each open list began
        self._role_at_the_end = ASSERTS

    def meanings(self, pieces: Sequence[Piece]) -> Iterator[Meaning]:
        """Yields each sentence's meaning. Its assertions have all that is supposed for them."""
        for each in sentences_in(pieces, in_a_proof=self._in_a_proof):
            if isinstance(each, Layout):
                self._follow(each)
            else:
                yield self._read(each)

    def define(self, hypotheses: Iterable[Hypothesis]) -> None:
        self.supposed += [Supposed(each, Role.ASSUME) for each in hypotheses]

    @property
    def known(self) -> set[str]:
        return {name for each in self.supposed for name in each.hypothesis.names}

    def _follow(self, layout: Layout) -> None:
        if layout is Layout.LIST_BEGINS:
            self._lists.append((self._role_at_the_end, list(self.supposed)))
        elif layout is Layout.ITEM and self._lists:
            role, supposed = self._lists[-1]
            if role is ASSERTS and not self._in_a_proof:
                self.has_forgotten |= len(self.supposed) > len(supposed)
                self.supposed = list(supposed)
        elif layout is Layout.LIST_ENDS and self._lists:
            self._lists.pop()

    def _read(self, sentence: Sentence) -> Meaning:
        first = self._lists[-1][0] if self._lists else ASSERTS
        meaning = meaning_of(sentence, self.known, first=first, in_a_proof=self._in_a_proof)
        defined = {
            x for each in self.supposed if _is_an_equation(each) for x in each.hypothesis.names
        }
        limited = introduced_by(x.hypothesis for x in meaning.supposed if x.role is Role.FOR_ALL)
        if meaning.assertions and not self._in_a_proof:
            meaning.unchecked += (f"what is said of {name}" for name in sorted(defined & limited))
        goes_on = meaning.continues or self._in_a_proof
        for assertion in meaning.assertions:
            self._complete(assertion, goes_on=goes_on)
        kept = self._kept_beside(meaning.supposed, goes_on=goes_on)
        self.has_forgotten |= kept != self.supposed
        self.has_forgotten |= any(
            x.supposed[len(kept) :] != meaning.supposed for x in meaning.assertions
        )
        self.supposed = kept + meaning.supposed
        self._role_at_the_end = _role_of_a_list_after(sentence)
        return meaning

    def _complete(self, assertion: Assertion, *, goes_on: bool) -> None:
        own = assertion.supposed
        assertion.supposed = self._kept_beside(own, goes_on=goes_on) + own

    def _kept_beside(self, own: Sequence[Supposed], *, goes_on: bool) -> list[Supposed]:
        """What was supposed before, but for the conditions that the new ones take the place of."""
        new = [each for each in own if self._in_a_proof or each.role not in _KEEPS]
        kept = self.supposed[: self._fixed]
        for old in self.supposed[self._fixed :]:
            may_go = self._in_a_proof or old.role not in _KEEPS
            if not may_go or not self._is_replaced(old, new, goes_on=goes_on):
                kept.append(old)
        return kept

    def _is_replaced(self, old: Supposed, new: Sequence[Supposed], *, goes_on: bool) -> bool:
        if any(_are_opposite(old.hypothesis, each.hypothesis) for each in new):
            return True
        if self._in_a_proof:
            return False
        names = introduced_by([old.hypothesis])
        rivals = [each for each in new if introduced_by([each.hypothesis]) & names]
        if any(each.role is Role.FOR_ALL and _gives_a_kind(each.hypothesis) for each in rivals):
            return True
        if goes_on or not old.hypothesis.relation:
            return False
        if names:
            return any(each.hypothesis.relation for each in rivals)
        letters = letters_in(str(old.hypothesis.relation))
        conditions = (each.hypothesis.relation for each in new if each.role is old.role)
        return any(letters & letters_in(str(each)) for each in conditions if each)


def hypotheses_of(supposed: Iterable[Supposed]) -> tuple[Hypothesis, ...]:
    """In the order in which the names depend on each other, and each one once."""
    ordered = sorted(supposed, key=lambda each: not each.comes_first)
    return tuple(dict.fromkeys(map(_bound, ordered)))


def _bound(supposed: Supposed) -> Hypothesis:
    """ "If κ > 1" may speak of a κ that the paper has defined, and "let κ > 1" does not."""
    hypothesis = supposed.hypothesis
    if supposed.role in _INTRODUCING or hypothesis.binding is not Binding.ANY:
        return hypothesis
    return replace(hypothesis, binding=Binding.MENTIONED)


def _is_an_equation(supposed: Supposed) -> bool:
    relation = supposed.hypothesis.relation
    return supposed.role in _KEEPS and relation is not None and relation.sign in ("=", ":=")


def _gives_a_kind(hypothesis: Hypothesis) -> bool:
    return any(trait.sort or "real" in trait.kinds for trait in hypothesis.traits)


def _are_opposite(old: Hypothesis, new: Hypothesis) -> bool:
    """Whether they are two cases, such as x ≤ 1 and x > 1, or x ≤ 1 and x ≥ 1."""
    if not (old.relation and new.relation) or old.under or new.under:
        return False
    sides = [(spelt(each.left), spelt(each.right)) for each in (old.relation, new.relation)]
    opposite = (_OPPOSITES.get(old.relation.sign), FLIPPED.get(old.relation.sign))
    return sides[0] == sides[1] and new.relation.sign in opposite


def _role_of_a_list_after(sentence: Sentence) -> Role:
    """The items after "Suppose that:" are supposed, and those after "Then:" are asserted."""
    roles = [each.role for each in sentence]
    openers = [x for x, role in enumerate(roles) if role in (Role.THEN, *_SUPPOSING)]
    if not openers or roles[openers[-1]] is Role.THEN:
        return ASSERTS
    if roles[openers[-1]] is Role.RESTRICTS and Role.EXISTS in roles and Role.ASSUME not in roles:
        return ASSERTS
    rest = sentence[openers[-1] + 1 :]
    while rest and rest[-1].role in (Role.COMMA, Role.FILLER):
        rest.pop()
    if rest and rest[-1].role in (Role.MATH, Role.TRAIT):
        return ASSERTS  # the supposition is complete without the list
    is_a_conclusion = rest[1:] and rest[-1].role is Role.HOLDS and rest[-2].role is Role.COMMA
    return ASSERTS if is_a_conclusion else Role.ASSUME
