"""Gathers all that the hypotheses say of each name, and sets the other conditions apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import (
    ORDERS,
    bracketed,
    letters_in,
    scripted,
    spelt,
    symbol,
)
from margincheck.checks.language.typeset.model import (
    NUMBER,
    Binding,
    Hypothesis,
    Relation,
    Sort,
    Subject,
    Trait,
    introduced_by,
)
from margincheck.checks.language.typeset.subjects import is_constant, subjects_in

INDICES = ("i", "j", "k", "m", "n", "r", "s", "t")
FIRST_PLACES = (0, 1, 2)
_AN_ORDER = re.compile(r"(\\(mathcal|tilde|widetilde|mathrm))*(O|\\Omega|\\Theta)\(")
_NEXT_PLACE = re.compile(r"([a-z])(\+[12])?")


class Formula(NamedTuple):
    """What a name stands for. `head` is the left side of its declaration, as in f(x)."""

    head: str
    tex: str
    parameters: tuple[str, ...] = ()
    is_a_rule: bool = False


@dataclass
class Description:
    """`of_each` are the traits of its entries, or of its members if it is several."""

    subject: Subject
    binding: Binding
    traits: list[Trait] = field(default_factory=list)
    of_each: list[Trait] = field(default_factory=list)
    bounds: list[Relation] = field(default_factory=list)
    formula: Formula | None = None
    is_a_size: bool = False
    is_introduced: bool = False  # by "let" or "for all", and not just in passing

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def kinds(self) -> set[str]:
        return {kind for trait in (*self.traits, *self.of_each) for kind in trait.kinds}

    @property
    def sorts(self) -> set[Sort]:
        """Those of its members, if it is several."""
        traits = self.traits if self.subject.length is None else self.of_each
        return {trait.sort for trait in traits if trait.sort}

    @property
    def sizes(self) -> tuple[str, ...] | None:
        traits = self.traits if self.subject.length is None else self.of_each
        return next((each.sizes for each in traits if each.sizes is not None), None)

    @property
    def is_an_array(self) -> bool:
        return self.subject.length is not None or bool(self.sorts & {Sort.VECTOR, Sort.MATRIX})


class Gathered:
    """`described` has the names in order. `conditions` are the hypotheses with a relation."""

    def __init__(self, hypotheses: Sequence[Hypothesis]) -> None:
        self.described: dict[str, Description] = {}
        self.conditions: list[Hypothesis] = []
        self.unread: list[Hypothesis] = []
        self._arrays = {
            subject.name
            for each in hypotheses
            for subject in each.subjects
            if subject.length is not None
            or any(trait.sort in (Sort.VECTOR, Sort.MATRIX) for trait in each.traits)
        }
        for hypothesis in hypotheses:
            self._add(hypothesis)
        self._rename_first_terms()

    def _rename_first_terms(self) -> None:
        """x_0 is to mean the first term of the recurrence x, so its value needs another name."""
        rules = [x.name for x in self.described.values() if x.formula and x.formula.is_a_rule]
        names = {f"{x}_{place}": first_term(x, place) for x in rules for place in FIRST_PLACES}
        for own in self.described.values():
            if name := names.get(own.name):
                own.subject = own.subject._replace(name=name)
                own.formula = own.formula and own.formula._replace(head=name)
        self.described = {own.name: own for own in self.described.values()}

    def _add(self, hypothesis: Hypothesis) -> None:
        if hypothesis.unread:
            self.unread.append(hypothesis)
        if self._is_taken_as_a_definition(hypothesis):
            return
        local = introduced_by(hypothesis.under)
        for parameter in hypothesis.under:
            if parameter.binding is Binding.MENTIONED and not parameter.relation:
                self._add(parameter)
        for place, named in enumerate(hypothesis.subjects):
            subject = self._as_meant(named, hypothesis.under)
            if subject is None or subject.name in local:
                if subject is None and any(
                    x.law or x.premise or x.kinds for x in hypothesis.traits
                ):
                    self._leave_unread(hypothesis, f"what is said of {named.tex}")
                continue
            if not _is_an_equation(hypothesis.relation):
                self._describe(subject, hypothesis, is_first=not (place and hypothesis.relation))
        if hypothesis.relation:
            self.conditions.append(hypothesis)

    def _leave_unread(self, hypothesis: Hypothesis, text: str) -> None:
        if not hypothesis.relation:
            self.unread.append(Hypothesis(unread=text))

    def _describe(self, subject: Subject, hypothesis: Hypothesis, *, is_first: bool) -> None:
        for size in _sizes_in(subject, hypothesis.traits):
            self._entry(Subject(size, size), Binding.MENTIONED).is_a_size = True
        own = self._entry(subject, hypothesis.binding)
        if hypothesis.binding is Binding.SOME:
            own.binding = Binding.SOME
        own.is_introduced |= is_first and hypothesis.binding is not Binding.MENTIONED
        is_of_each = subject.length is not None
        if is_of_each and not own.subject.length and not own.sorts & {Sort.VECTOR, Sort.MATRIX}:
            own.subject = subject
        (own.of_each if is_of_each else own.traits).extend(hypothesis.traits)
        relation = hypothesis.relation
        if relation and relation.sign in ("=", r"\lesssim", r"\gtrsim", r"\asymp"):
            own.traits.append(NUMBER)  # it has an order of growth
        if relation and relation.sign in (*ORDERS, r"\ne"):
            own.bounds.append(relation if is_first else relation.turned())

    def _entry(self, subject: Subject, binding: Binding) -> Description:
        return self.described.setdefault(subject.name, Description(subject, binding))

    def _as_meant(self, subject: Subject, under: Sequence[Hypothesis]) -> Subject | None:
        """a_i may be a name, or stand for all the entries of a. None means some of its entries."""
        parts = scripted(subject.tex)
        if subject.length is not None or not (parts and parts.below) or parts.above:
            return subject
        base, index = symbol(parts.base), spelt(parts.below).replace(",", "")
        if base is None or subject.name in self.described:
            return subject
        known, count = self.described.get(base), _count_of(index, under)
        is_local = index in introduced_by(under)
        if base not in self._arrays and not (known and known.is_an_array):
            return Subject(base, parts.base, count or "") if is_local else subject
        if not set(index) <= set(INDICES):
            is_a_member = known and known.subject.length is not None and index.isdecimal()
            return None if is_a_member or (index.isdecimal() and not _is_start(index)) else subject
        if known is None:
            return Subject(base, parts.base, count or "")
        length = known.subject.length or next(iter(known.sizes or ()), "")
        has_a_range = any(x.relation for x in under if x.names & set(index))
        is_all = spelt(count or "?") == spelt(length) if has_a_range else True
        if not is_all or (not is_local and self.described.keys() & set(index)):
            return None
        return Subject(base, parts.base, length)

    def _is_taken_as_a_definition(self, hypothesis: Hypothesis) -> bool:
        relation = hypothesis.relation
        if not relation or not _is_an_equation(relation):
            return False
        backwards = Relation(relation.right, "=", relation.left)
        found = self._definition(relation) or self._plain_definition(backwards)
        if found is None:
            return False
        subject, formula = found
        own = self._entry(subject, Binding.ANY)
        own.formula, own.is_introduced = formula, True
        # A definition comes after the names that stand before it in the text.
        self.described[own.name] = self.described.pop(own.name)
        return True

    def _definition(self, relation: Relation) -> tuple[Subject, Formula] | None:
        left, right = relation.left, relation.right
        parts = scripted(left)
        if parts and not parts.above and (base := symbol(parts.base)):
            if base in self._arrays and parts.below:
                return None
            if place := _NEXT_PLACE.fullmatch(spelt(parts.below)):
                subject, head = Subject(base, parts.base), f"{base}({place[0]})"
                if base in letters_in(right) and f"{spelt(parts.base)}_" in spelt(right):
                    return subject, Formula(head, right, (place[1],), is_a_rule=True)
                is_general = place[1] in letters_in(right) or place[1] not in self.described
                if place[0] in INDICES and is_general and base not in self.described:
                    return subject, Formula(head, right, (place[1],))
        call = bracketed(left, ["("])
        if call and not spelt(call.after) and (name := symbol(call.before)):
            parameters = [each.name for each in subjects_in(call.inside)]
            if parameters and self._may_define_a_function(name, parameters, relation):
                head = f"{name}({', '.join(parameters)})"
                return Subject(name, call.before), Formula(head, right, tuple(parameters))
            return None
        return self._plain_definition(relation)

    def _may_define_a_function(self, name: str, parameters: list[str], relation: Relation) -> bool:
        if (known := self.described.get(name)) is None:
            return name not in ("E", "P", "Var")
        if known.formula or known.sorts - {Sort.FUNCTION}:
            return False
        if relation.sign == ":=" or not self.described.keys() & set(parameters):
            return True
        has_a_class = any(trait.premise for trait in known.traits)
        return not has_a_class and bool(letters_in(relation.right) & set(parameters))

    def _plain_definition(self, relation: Relation) -> tuple[Subject, Formula] | None:
        if not (name := symbol(relation.left)):
            return None
        subject, known = Subject(name, relation.left), self.described.get(name)
        parts = scripted(relation.left)
        if parts and parts.below and symbol(parts.base) in self._arrays:
            return None
        if known is None:
            is_new = relation.sign == ":=" or not is_constant(subject)
        else:
            is_new = not (known.formula or known.is_a_size or known.binding is Binding.SOME)
            is_new &= relation.sign == ":=" or not (known.traits or known.bounds or known.of_each)
        if not is_new or name in letters_in(relation.right):
            return None
        return subject, Formula(name, relation.right)


def first_term(name: str, place: int) -> str:
    return f"{name}_at_{place}"


def as_premise(hypothesis: Hypothesis) -> Hypothesis:
    """A definition of a name that has a meaning already can only be a condition on it."""
    relation = hypothesis.relation
    if relation and relation.sign == ":=":
        return replace(hypothesis, relation=relation._replace(sign="="))
    return hypothesis


def _is_an_equation(relation: Relation | None) -> bool:
    if relation is None or relation.sign not in ("=", ":="):
        return False
    return not _AN_ORDER.match(spelt(relation.right))


def _is_start(index: str) -> bool:
    """x_0 is no entry of a vector x, since entries count from 1."""
    return index == "0"


def _count_of(index: str, under: Sequence[Hypothesis]) -> str | None:
    """n, if the quantifier takes the index from 1 to n and says nothing else of it."""
    said = [each.relation for each in under if each.relation and index in each.names]
    bounds = {each.sign: each.right for each in said if symbol(each.left) == index}
    if len(bounds) < len(said) or spelt(bounds.pop(r"\ge", "1")) != "1":
        return None
    return bounds[r"\le"] if bounds.keys() == {r"\le"} else None


def _sizes_in(subject: Subject, traits: Sequence[Trait]) -> Iterator[str]:
    sizes = [subject.length or "", *(size for trait in traits for size in trait.sizes or ())]
    for size in sizes:
        name = symbol(size)
        yield from [name] if name else sorted(letters_in(size))
