"""A claim as an SMT problem: its unknowns, its own truth, and the facts that bind them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from flint import fmpz_mat

from margincheck.checks.claims.paper import facts
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Evidence
from margincheck.checks.proving import conditions
from margincheck.checks.proving.conditions import Condition, every, negation, some
from margincheck.checks.proving.encoding import Encoding, Truth, all_of
from margincheck.checks.proving.terms import ONE, ZERO, NoMethod, Term, Unknowns
from margincheck.checks.proving.vocabulary import Vocabulary
from margincheck.checks.variables import Integer, PointSet, Real, Spectrum
from margincheck.theory.data import inputs

MAX_PLACES = 12  # facts are stated for each pair of them
_FACTS = {"spectrum": (Spectrum(), facts.OF_SPECTRA), "points": (PointSet(), facts.OF_POINTS)}


class Instance(NamedTuple):
    """One part of a fact, at some values of its variables."""

    fact: str
    condition: Condition


class Problem:
    """Every case of the claim gives values that meet `unknowns.definitions` and `instances`."""

    def __init__(self, claim: Claim) -> None:
        if claim.evidence is Evidence.FLOAT:
            raise NoMethod("it passes through floats")
        self.claim, self.unknowns = claim, Unknowns()
        self.vocabulary = Vocabulary(self.unknowns)
        self.array = next(iter(claim.over.arrays), None)
        kind, listed = _FACTS.get(self.array or "", (None, []))
        if list(claim.over.arrays.values()) not in ([], [kind]):
            raise NoMethod("it knows nothing of vectors and matrices")
        variables = claim.over.variables
        scalars = [name for name in variables if name in claim.variable_names - {self.array}]
        self.scalars = {name: self._scalar(name, variables[name]) for name in scalars}
        self.premises, self.conclusion = self._encoded(claim, self.scalars)
        # Facts lie at the bottom of every proof, and none may help to prove another.
        usable = [] if claim in facts.ALL else [f for f in listed if facts.bears_on(f, claim)]
        found = {part: None for fact in usable for part in self._instances(fact)}
        self.instances = sorted(found, key=lambda each: _weight(each.condition))
        self._fix_the_scale()

    @property
    def fails(self) -> Condition:
        return every(self.premises.holds, self.conclusion.fails)

    @property
    def holds(self) -> Condition:
        return every(self.premises.holds, self.conclusion.holds)

    def text(self, goal: Condition, chosen: Iterable[Instance], *, relaxed: bool) -> str:
        """SMT-LIB that asks for values that meet the goal. If `relaxed`, none need be whole."""
        has_integers = not relaxed and any(unknown.is_whole for unknown in self.unknowns.all)
        lines = [f"(set-logic {'QF_NIRA' if has_integers else 'QF_NRA'})"]
        for name, is_whole, _ in self.unknowns.all:
            if is_whole and has_integers:
                lines.append(f"(declare-const {name}.n Int)")
                lines.append(f"(define-fun {name} () Real (to_real {name}.n))")
            else:
                lines.append(f"(declare-const {name} Real)")
        chosen = list(chosen)
        used = [goal, *(each.condition for each in chosen)]
        lines += map(self.assertion, self._needed(used) if relaxed else self.unknowns.definitions)
        lines += [f"{self.assertion(each.condition)} ; {each.fact}" for each in chosen]
        return "\n".join([*lines, f"{self.assertion(goal)} ; the goal", "(check-sat)", ""])

    def assertion(self, condition: Condition) -> str:
        return f"(assert {conditions.smtlib(condition, [x.name for x in self.unknowns.all])})"

    def _needed(self, used: Sequence[Condition]) -> list[Condition]:
        """Without those of floors, roots and cuts that nothing reads, which only slow a solver."""
        read, kept = _unknowns_in(*used), []
        for definition in reversed(self.unknowns.definitions):
            own = max(_unknowns_in(definition), default=None)
            if (
                own is None
                or own in read
                or not self.unknowns.all[own].name.startswith(("floor_", "root_", "cut_"))
            ):
                read |= _unknowns_in(definition)
                kept.append(definition)
        return kept[::-1]

    def _scalar(self, name: str, kind: object) -> Term:
        assert isinstance(kind, Real | Integer)
        is_whole = isinstance(kind, Integer)
        is_positive = kind.low is not None and kind.low >= is_whole
        term = self.unknowns.get(name, is_whole=is_whole, sign="> 0" * is_positive)
        for end, relation in ((kind.low, ">"), (kind.high, "<")):
            if end is not None:
                bound = (
                    self.vocabulary.size(end)
                    if isinstance(end, str)
                    else Term.of(inputs.rational_number(end))
                )
                self.unknowns.define(self.unknowns.compare(term, relation + "=" * is_whole, bound))
        return term

    def _encoded(self, claim: Claim, values: Mapping[str, Term]) -> tuple[Truth, Truth]:
        constants = {name: Term.of(value) for name, value in claim.constants.items()}
        encoding = Encoding(self.unknowns, {**values, **constants}, self.vocabulary.call)
        return all_of(list(map(encoding.truth, claim.given))), encoding.truth(claim.then)

    def _instances(self, fact: Claim) -> Iterator[Instance]:
        for values in self._values_for(fact):
            premises, conclusion = self._encoded(fact, values)
            for failure in conditions.pieces(conclusion.fails, "or"):
                if (part := some(negation(premises.holds), negation(failure))) is not True:
                    yield Instance(fact.id, part)

    def _values_for(self, fact: Claim) -> Sequence[Mapping[str, Term]]:
        """A fact is used at each margin of kγ, or each place or pair of places that was read."""
        if "g" in fact.variable_names:
            return [{"g": margin} for margin in list(self.vocabulary.margins.values())]
        indices = [name for name in "ij" if name in fact.variable_names]
        ends = [ZERO, self.vocabulary.size("d")] if self.array == "spectrum" else [ZERO]
        places = {place.key: place for place in (*ends, *self.vocabulary.places.values())}
        if len(places) > MAX_PLACES:
            raise NoMethod(f"it reads more than {MAX_PLACES} places")
        return [
            {**self.scalars, **dict(zip(indices, chosen, strict=True))}
            for chosen in permutations(places.values(), len(indices))
        ]

    def _fix_the_scale(self) -> None:
        """Sets a positive variable to 1, if scaling it with other unknowns changes no condition.

        That is so if the unknowns can be given weights, the whole numbers 0 and this one not,
        under which every polynomial is homogeneous.
        """
        known = self.unknowns.all
        parts = [*self.unknowns.definitions, *self.premises, *self.conclusion]
        parts += [instance.condition for instance in self.instances]
        rows = {_powers((i,), len(known)) for i, unknown in enumerate(known) if unknown.is_whole}
        for found in {found for part in parts for found in conditions.atoms(part)}:
            first, *others = (_powers(monomial, len(known)) for monomial, _ in found.polynomial)
            rows |= {tuple(a - b for a, b in zip(first, row, strict=True)) for row in others}
        for term in self.scalars.values():
            own = tuple(map(int, term.above.monoms()[0][: len(known)]))
            ranks = [fmpz_mat(list(map(list, each))).rank() for each in (rows, rows | {own})]
            if known[own.index(1)].sign == "> 0" and ranks[0] < ranks[1]:
                self.unknowns.define(self.unknowns.compare(term, "==", ONE))
                rows.add(own)


def _unknowns_in(*parts: Condition) -> set[int]:
    found = (each for part in parts for each in conditions.atoms(part))
    return {position for each in found for monomial, _ in each.polynomial for position in monomial}


def _powers(monomial: Sequence[int], count: int) -> tuple[int, ...]:
    return tuple(monomial.count(position) for position in range(count))


def _weight(condition: Condition) -> tuple[int, int]:
    """Low degrees first, since solvers manage those best."""
    degrees = [len(m) for found in conditions.atoms(condition) for m, _ in found.polynomial]
    return max(degrees, default=0), len(degrees)
