"""Follows a text from sentence to sentence, and keeps what is supposed at each point."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import letters_in, spelt
from margincheck.checks.language.typeset.kinds import number_in
from margincheck.checks.language.typeset.model import FLIPPED, Binding, Hypothesis, introduced_by
from margincheck.checks.papers.document import Layout, Piece
from margincheck.checks.papers.grammar import meaning_of, under
from margincheck.checks.papers.meaning import Meaning, Supposed
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.sentences import Sentence, quoted, sentences_in
from margincheck.checks.papers.stretches import ASSERTS, LASTING
from margincheck.checks.papers.unmarked import clauses_of, is_read_at

MAX_PHRASES = 400  # in one sentence
_OPPOSITES = {"<": r"\ge", r"\le": ">", "=": r"\ne"}
_OPPOSITES |= {other: sign for sign, other in _OPPOSITES.items()}
_SUPPOSING = (Role.ASSUME, Role.CONDITION, Role.WHERE, Role.RESTRICTS)
_KEEPS = (*LASTING, Role.WHERE, Role.EXISTS)  # what these bring in lasts beyond its sentence
_INTRODUCING = (*_KEEPS, Role.FOR_ALL)


class _List(NamedTuple):
    """`role` is that in which each item begins, and `heading` what is supposed for them all."""

    role: Role
    heading: list[Supposed]


class Passage:
    """`supposed` holds at the point that has been reached. It `has_forgotten` if some did before.

    In a proof, the first of them are its result's, and are never dropped.
    """

    def __init__(self, supposed: Sequence[Supposed] = (), *, in_a_proof: bool = False) -> None:
        self.supposed = list(supposed)
        self.has_forgotten = False
        self._fixed, self._in_a_proof = list(supposed), in_a_proof
        self._lists: list[_List] = []
        self._role_of_a_list = ASSERTS
        self._unconfirmed = ""  # the last sentence, if it asserted something with no "then"

    def meanings(self, pieces: Sequence[Piece]) -> Iterator[Meaning]:
        """Yields each clause's meaning. Its assertions have all that is supposed for them."""
        for each in sentences_in(pieces, in_a_proof=self._in_a_proof):
            if isinstance(each, Layout):
                self._follow(each)
            elif len(each) > MAX_PHRASES:
                (meaning := Meaning()).doubt(f"a sentence of over {MAX_PHRASES} words")
                yield meaning
            elif self._lists and self._lists[-1].role is not ASSERTS:
                yield self._read(each, self._lists[-1].role)
            else:
                clauses = clauses_of(each, self.known, in_a_proof=self._in_a_proof)
                yield from (self._read(clause, ASSERTS) for clause in clauses)

    def define(self, hypotheses: Iterable[Hypothesis]) -> None:
        self.supposed += [Supposed(each, Role.ASSUME) for each in hypotheses]

    @property
    def known(self) -> set[str]:
        return {name for each in self.supposed for name in each.hypothesis.names}

    @property
    def _heading(self) -> list[Supposed]:
        """The hypotheses that no sentence here can take back."""
        return self._lists[-1].heading if self._lists and not self._in_a_proof else self._fixed

    def _follow(self, layout: Layout) -> None:
        if layout is Layout.LIST_BEGINS:
            self._lists.append(_List(self._role_of_a_list, list(self.supposed)))
        elif layout is Layout.ITEM and self._lists:
            role, heading = self._lists[-1]
            if role is ASSERTS and not self._in_a_proof:
                self.has_forgotten |= len(self.supposed) > len(heading)
                self.supposed = list(heading)
        elif layout is Layout.LIST_ENDS and self._lists:
            self._lists.pop()

    def _read(self, sentence: Sentence, first: Role) -> Meaning:
        meaning = meaning_of(sentence, self.known, first=first, in_a_proof=self._in_a_proof)
        if not self._in_a_proof:
            self._check_a_statement(sentence, meaning)
        opening = [each.role for each in sentence[:4]]
        goes_on = self._in_a_proof or Role.CONTINUES in opening or Role.AND in opening[:2]
        for assertion in meaning.assertions:
            own = assertion.supposed
            kept, rivals = self._kept_beside(own)
            assertion.supposed = kept + own
            if Role.ANEW in opening[:2]:
                rivals = [x for x in kept if x.role not in _KEEPS and x not in self._heading]
            if goes_on and not any(_is_explicit(each, sentence) for each in own):
                rivals = []
            if rivals or assertion.fewer is not None:
                fewer = own if assertion.fewer is None else assertion.fewer
                assertion.fewer = [each for each in kept if each not in rivals] + fewer
            self.has_forgotten |= own != meaning.supposed
        kept, _ = self._kept_beside(meaning.supposed)
        self.has_forgotten |= len(kept) < len(self.supposed)
        if self._in_a_proof:
            meaning.closed = _of_a_finished_case(sentence, meaning)
        self.supposed = kept + [each for each in meaning.supposed if each not in meaning.closed]
        self._role_of_a_list = _role_of_a_list_after(sentence)
        return meaning

    def _check_a_statement(self, sentence: Sentence, meaning: Meaning) -> None:
        """Notes an assertion that may be a premise, and a condition that may be an assertion."""
        if sentence[0].role is Role.THEN and self._unconfirmed:
            meaning.doubt(f"“{self._unconfirmed}” may be one more premise")
        is_confirmed = not meaning.assertions or any(each.role is Role.THEN for each in sentence)
        self._unconfirmed = "" if is_confirmed else quoted(sentence)
        equations = (x for x in self.supposed if x.role in _KEEPS and x.hypothesis.is_an_equation)
        defined = {name for each in equations for name in each.hypothesis.names}
        limited = introduced_by(x.hypothesis for x in meaning.supposed if x.role is Role.FOR_ALL)
        for name in sorted(defined & limited) if meaning.assertions else ():
            meaning.doubt(f"what is said of {name}")

    def _kept_beside(self, own: Sequence[Supposed]) -> tuple[list[Supposed], list[Supposed]]:
        """What still holds beside some new hypotheses, and those of it that they may replace."""
        fixed = self._heading
        new = [each.hypothesis for each in own if self._in_a_proof or each.role not in _KEEPS]
        redeclared = introduced_by(
            x.hypothesis for x in own if x.role is Role.FOR_ALL and _gives_a_kind(x.hypothesis)
        )
        kept, rivals = self.supposed[: len(fixed)], []
        for old in self.supposed[len(fixed) :]:
            if self._in_a_proof or old.role not in _KEEPS:
                if any(_are_two_cases(old.hypothesis, each) for each in new):
                    continue
                if not self._in_a_proof and introduced_by([old.hypothesis]) & redeclared:
                    continue
                if any(_may_replace(each, old.hypothesis) for each in new):
                    rivals.append(old)
            kept.append(old)
        return kept, rivals


def _of_a_finished_case(sentence: Sentence, meaning: Meaning) -> list[Supposed]:
    """The conditions of "If x = 0, the claim follows", of a base case, and of "A implies B"."""
    conditions = [x for x in meaning.supposed if x.role not in _KEEPS and x.hypothesis.relation]
    is_implied = any(each.role is Role.CONDITION and not each.text for each in sentence)
    has_more_to_say = sentence[-1].role in (Role.COMMA, Role.MATH) and not meaning.looks_back
    if is_implied or not (meaning.assertions or has_more_to_say):
        return conditions
    return [each for each in conditions if each.hypothesis.is_an_equation and meaning.assertions]


def hypotheses_of(supposed: Sequence[Supposed]) -> tuple[Hypothesis, ...]:
    """In the order in which the names depend on each other, and each one once."""
    ordered = sorted(_with_free_names_bound(supposed), key=lambda each: not each.comes_first)
    return tuple(dict.fromkeys(map(_bound, ordered)))


def _with_free_names_bound(supposed: Sequence[Supposed]) -> Iterator[Supposed]:
    """In "Let |a_i| ≤ 1. Then for all i, …", the premise is of every i, and not of that one."""
    later = [each.hypothesis for each in supposed if each.role is Role.FOR_ALL]
    unseen = introduced_by(later)
    for each in supposed:
        hypothesis = each.hypothesis
        if unseen and hypothesis.relation and each.role is not Role.FOR_ALL:
            is_a_definition = hypothesis.is_an_equation and hypothesis.subjects
            candidates = unseen - introduced_by(hypothesis.under)
            free = {x for x in candidates if is_read_at([x], [str(hypothesis.relation)])}
            if free and not is_a_definition:
                quantifier = [_only_of(free, x) for x in later if introduced_by([x]) & free]
                each = each._replace(hypothesis=under(hypothesis, quantifier))
        unseen -= hypothesis.names
        yield each


def _only_of(names: set[str], hypothesis: Hypothesis) -> Hypothesis:
    if hypothesis.relation:
        return hypothesis
    return replace(hypothesis, subjects=tuple(x for x in hypothesis.subjects if x.name in names))


def _bound(supposed: Supposed) -> Hypothesis:
    """The words "if κ > 1" may speak of a κ that the paper has defined, and "let κ > 1" do not."""
    hypothesis = supposed.hypothesis
    if supposed.role in _INTRODUCING or hypothesis.binding is not Binding.ANY:
        return hypothesis
    return replace(hypothesis, binding=Binding.MENTIONED)


def _is_explicit(supposed: Supposed, sentence: Sentence) -> bool:
    """Whether it comes from a "for all", which says more plainly than "for" that it starts anew."""
    return supposed.role is Role.FOR_ALL and any(each.role is Role.FOR_ALL for each in sentence)


def _gives_a_kind(hypothesis: Hypothesis) -> bool:
    return any(trait.sort or "real" in trait.kinds for trait in hypothesis.traits)


def _may_replace(new: Hypothesis, old: Hypothesis) -> bool:
    """Whether both are conditions on the same names."""
    if old.relation is None:
        return False
    if names := introduced_by([old]):
        return bool(names & introduced_by([new]))
    return bool(letters_in(str(old.relation)) & letters_in(str(new.relation or "")))


def _are_two_cases(old: Hypothesis, new: Hypothesis) -> bool:
    """Whether they share an end at most, as x ≤ 1 and x ≥ 1 do, or n = 1 and n ≥ 2."""
    if not (old.relation and new.relation) or old.under or new.under:
        return False
    first, second = old.relation, new.relation
    if spelt(first.left) != spelt(second.left):
        return False
    if spelt(first.right) == spelt(second.right):
        is_strict = (first.sign, second.sign) in (("=", "<"), ("=", ">"), ("<", "="), (">", "="))
        return is_strict or second.sign in (_OPPOSITES.get(first.sign), FLIPPED.get(first.sign))
    ours, theirs = number_in(first.right), number_in(second.right)
    if ours is None or theirs is None:
        return False
    lower, higher = (first, second) if ours < theirs else (second, first)
    return lower.sign in ("<", r"\le", "=") and higher.sign in (">", r"\ge", "=")


def _role_of_a_list_after(sentence: Sentence) -> Role:
    """The items after "Suppose that:" are supposed, and those after "Then:" are asserted."""
    roles = [each.role for each in sentence]
    openers = [x for x, role in enumerate(roles) if role in (Role.THEN, *_SUPPOSING)]
    if not openers or roles[openers[-1]] is Role.THEN:
        return ASSERTS
    if roles[openers[-1]] is Role.RESTRICTS and Role.EXISTS in roles and Role.ASSUME not in roles:
        return ASSERTS
    rest = roles[openers[-1] + 1 :]
    while rest and rest[-1] in (Role.COMMA, Role.FILLER):
        rest.pop()
    if rest and rest[-1] in (Role.MATH, Role.TRAIT):
        return ASSERTS  # the supposition is complete without the list
    is_a_conclusion = rest[-2:] == [Role.COMMA, Role.HOLDS]
    return ASSERTS if is_a_conclusion else Role.ASSUME
