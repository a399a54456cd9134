"""A goal as an SMT problem: its unknowns, its own truth, and the facts that bind them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from flint import fmpz_mat

from margincheck.checks.formula.tree import Node, Variable
from margincheck.checks.kernel.encoding import conditions
from margincheck.checks.kernel.encoding.abstraction import Abstraction, Shared
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    Junction,
    every,
    negation,
    pieces,
    simplified,
    some,
    unknowns_in,
)
from margincheck.checks.kernel.encoding.numbers import Truth, all_of
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.encoding.vocabulary import Vocabulary
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.preludes import spectra
from margincheck.theory.data import inputs

_DERIVED = ("floor_", "root_", "cut_")
_MOST_PARTS = 12
MAX_PLACES = 12  # facts are stated for each pair of them


class Instance(NamedTuple):
    """One part of a fact, at some values of its variables."""

    fact: str
    condition: Condition


class Scaling(NamedTuple):
    """The unknown at `place` is taken to be 1, which is the `condition`.

    No other condition changes if each unknown is multiplied by a positive number to its weight.
    """

    place: int
    weights: Sequence[int]
    condition: Condition


class Problem:
    """A goal as conditions on unknowns. Each true case meets all `instances` and definitions.

    To one that `is_open`, further formulas may be added.
    """

    def __init__(self, goal: Goal, library: Sequence[Fact], *, is_open: bool = False) -> None:
        self.goal, self.array, self.unknowns = goal, goal.array, Unknowns()
        self.vocabulary = Vocabulary(self.unknowns, goal.array)
        self.scalars = {name: self._scalar(name, kind) for name, kind in goal.numbers.items()}
        self._shared = Shared(self.unknowns, self.vocabulary, goal.arrays)
        self.encoding = Abstraction(self._shared, self.scalars)
        self.premises, self.conclusion = _encoded(goal.formulas, self.encoding)
        self.has_atoms = bool(goal.arrays) or any(each.is_atom for each in self.unknowns.all)
        self.instances = [] if is_open else self.instances_of(library)
        self.scalings: list[Scaling] = []
        if not is_open:
            self._fix_the_scale()

    def instances_of(self, library: Sequence[Fact]) -> list[Instance]:
        usable = [fact for fact in library if fact.bears_on(self.goal)]
        found = {part: None for fact in usable for part in self._instances(fact)}
        return sorted(found, key=lambda each: weight(each.condition))

    @property
    def fails(self) -> Condition:
        return every(self.premises.holds, self.conclusion.fails)

    @property
    def holds(self) -> Condition:
        return every(self.premises.holds, self.conclusion.holds)

    @property
    def is_undefined(self) -> Condition:
        return negation(some(self.premises.fails, self.holds, self.fails))

    def text(self, goal: Condition, chosen: Iterable[Instance], *, relaxed: bool) -> str:
        """SMT-LIB that asks for values that meet the goal. If `relaxed`, none need be whole."""
        has_integers = not relaxed and any(unknown.is_whole for unknown in self.unknowns.all)
        lines = [f"(set-logic {'QF_NIRA' if has_integers else 'QF_NRA'})"]
        for name, is_whole, *_ in self.unknowns.all:
            if is_whole and has_integers:
                lines.append(f"(declare-const {name}.n Int)")
                lines.append(f"(define-fun {name} () Real (to_real {name}.n))")
            else:
                lines.append(f"(declare-const {name} Real)")
        lines += map(self.assertion, self.conditions(goal, chosen, relaxed=relaxed))
        return "\n".join([*lines, "(check-sat)", ""])

    def conditions(
        self, goal: Condition, chosen: Iterable[Instance], *, relaxed: bool = True
    ) -> list[Condition]:
        """All that a solution must meet. Only one that is to be a case needs every definition."""
        used = [*(each.condition for each in chosen), goal]
        is_a_case = not (relaxed or self.has_atoms)
        return simplified(
            [*(self.unknowns.definitions if is_a_case else self._needed(used)), *used]
        )

    def assertion(self, condition: Condition) -> str:
        return f"(assert {conditions.smtlib(condition, [x.name for x in self.unknowns.all])})"

    def _needed(self, used: Sequence[Condition]) -> list[Condition]:
        """Lists the definitions, less those of unread atoms, floors, roots and cuts."""
        read, known = unknowns_in(*used), self.unknowns.all
        owners = {each: max(unknowns_in(each), default=0) for each in self.unknowns.definitions}
        kept: set[Condition] = set()
        read |= {i for i, x in enumerate(known) if not (x.is_atom or x.name.startswith(_DERIVED))}
        while added := {each for each, own in owners.items() if own in read} - kept:
            kept, read = kept | added, read | unknowns_in(*added)
        return [each for each in owners if each in kept]

    def _scalar(self, name: str, kind: object) -> Term:
        assert isinstance(kind, Real | Integer)
        is_whole = isinstance(kind, Integer)
        is_positive = kind.low is not None and kind.low >= (1 if is_whole else 0)
        sign = ">= 0" if kind.low == 0 else ""
        if is_positive:
            sign = "> 0"
        term = self.unknowns.get(name, is_whole=is_whole, sign=sign, means=lambda: Variable(name))
        relations = (">=", "<=") if is_whole else (">", "<")
        for end, relation in zip((kind.low, kind.high), relations, strict=True):
            if end is not None:
                bound = (
                    self.vocabulary.size(end)
                    if isinstance(end, str)
                    else Term.of(inputs.rational_number(end))
                )
                self.unknowns.define(self.unknowns.compare(term, relation, bound))
        return term

    def _instances(self, fact: Fact) -> Iterator[Instance]:
        for values in self._values_for(fact):
            premises, conclusion = _encoded(
                fact.assumed, Abstraction(self._shared, self.scalars | values)
            )
            for failure in conditions.pieces(conclusion.fails, "or"):
                if (part := some(negation(premises.holds), negation(failure))) is not True:
                    yield Instance(fact.id, part)

    def _values_for(self, fact: Fact) -> list[dict[str, Term]]:
        """A fact's own variables take the values at which the goal reads the same words."""
        if margins := fact.arguments_of(spectra.k_gamma):
            return [dict.fromkeys(margins, each) for each in list(self.vocabulary.margins.values())]
        ends = [ZERO, self.vocabulary.size("d")] if self.array == "spectrum" else [ZERO]
        places = {place.key: place for place in (*ends, *self.vocabulary.places.values())}
        if len(places) > MAX_PLACES:
            raise NoMethod(f"it reads more than {MAX_PLACES} places")
        choices = permutations(places.values(), len(fact.variables))
        return [dict(zip(fact.variables, chosen, strict=True)) for chosen in choices]

    def _fix_the_scale(self) -> None:
        """Sets a positive variable to 1, if scaling it with other unknowns changes no condition.

        That is so if the unknowns can be given weights, the whole numbers 0 and this one not,
        under which every polynomial is homogeneous.
        """
        known = self.unknowns.all
        parts = [*self.unknowns.definitions, *self.premises, *self.conclusion]
        parts += [instance.condition for instance in self.instances]
        rows = {_powers((i,), len(known)) for i, unknown in enumerate(known) if unknown.is_whole}
        for found in {found for part in parts for found in conditions.sign_tests(part)}:
            first, *others = (_powers(monomial, len(known)) for monomial, _ in found.polynomial)
            rows |= {tuple(a - b for a, b in zip(first, row, strict=True)) for row in others}
        for term in self.scalars.values():
            if known[term.position].sign != "> 0":
                continue
            if weights := _weights(rows, term.position, len(known)):
                fixed = self.unknowns.compare(term, "==", ONE)
                self.unknowns.define(fixed)
                self.scalings.append(Scaling(term.position, weights, fixed))
                rows.add(_powers((term.position,), len(known)))


def _weights(rows: set[tuple[int, ...]], place: int, count: int) -> list[int] | None:
    """Whole numbers to which each row is orthogonal, and which are not 0 at this place."""
    basis, nullity = fmpz_mat([[0] * count, *map(list, rows)]).nullspace()
    for column in range(nullity):
        if basis[place, column]:
            return [int(basis[row, column]) for row in range(count)]
    return None


def parts_of(goal: Condition) -> list[Condition]:
    """Splits the goal's last `or`: the ways in which a conclusion can fail are easier apart."""
    *common, last = pieces(goal)
    is_split = isinstance(last, Junction) and len(last.parts) <= _MOST_PARTS
    return [every(*common, part) for part in pieces(last, "or")] if is_split else [goal]


def _encoded(formulas: Sequence[Node], encoding: Abstraction) -> tuple[Truth, Truth]:
    *premises, conclusion = map(encoding.truth, formulas)
    return all_of(premises), conclusion


def _powers(monomial: Sequence[int], count: int) -> tuple[int, ...]:
    return tuple(monomial.count(position) for position in range(count))


def weight(condition: Condition) -> tuple[int, int]:
    """Orders conditions by their degree, since the solvers manage low degrees best."""
    degrees = [len(m) for found in conditions.sign_tests(condition) for m, _ in found.polynomial]
    return max(degrees, default=0), len(degrees)
