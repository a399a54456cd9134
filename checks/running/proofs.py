"""The proof of one claim: its steps, the lemmas that it uses, and the checker's last word."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Node, Variable, number, substituted
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, without_unread
from margincheck.checks.model.result import Proof, Verdict
from margincheck.checks.orders.family_search import FamilySearch
from margincheck.checks.proving.checking.checker import Checker, Rejected, Tree, applied_step
from margincheck.checks.proving.checking.lemmas import blanks_of
from margincheck.checks.proving.finder import Finder
from margincheck.checks.proving.goal import Goal, goals_of
from margincheck.checks.proving.library import Fact, facts, library_for
from margincheck.checks.proving.lines import lines_of, steps_in
from margincheck.checks.proving.methods.method import Use
from margincheck.checks.proving.plain import plain
from margincheck.checks.proving.terms import NoMethod
from margincheck.checks.running.foundations import lemmas_of
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import GLANCE
from margincheck.theory.errors import InvalidInput, Undecided

SEPARATOR = "(reset)\n"
_USUAL_CONSTANTS = (Fraction(4), Fraction(1024))  # for an order whose ratio was not measured
_NO_PROOF = "no method of the prover closes it"
_SAY_NOTHING = {"have", "instance", "meaning", "every_vector", "every_index"}


class Unproved(Exception):
    """Says what stands in the way of a proof. If it `is_notable`, even a pass should say so."""

    def __init__(self, reason: str, *, is_notable: bool = True) -> None:
        super().__init__(reason)
        self.is_notable = is_notable


@dataclass(frozen=True)
class Lemma:
    """A lemma as a proof holds it. One with a `source` is assumed, for that reason."""

    claim: Claim
    tree: Tree | None = None
    source: str = ""

    def as_json(self) -> dict[str, Any]:
        """It is only named, so that no file can change what a claim of the catalogue says."""
        return {
            "id": self.claim.id,
            **({"tree": self.tree} if self.tree else {"assumed": self.source}),
        }


def as_fact(claim: Claim) -> Fact:
    constants = {name: number(value) for name, value in claim.constants.items()}
    formulas = tuple(substituted(each, constants) for each in claim.formulas)
    return Fact(claim.id, claim.over, formulas, {})


def of_the_catalogue(claim: Claim) -> Lemma:
    """One that is proved has a proof of its own, which `verify` checks."""
    return Lemma(
        claim, source=(claim.cited or "only tested") * (claim.expected is not Verdict.PROVED)
    )


def checked(claim: Claim, tree: Tree, lemmas: Sequence[Lemma], deadline: float = math.inf) -> Proof:
    """Runs the checker on each lemma in turn, and then on the claim. It raises if they fail."""
    checker, known = Checker({}, deadline), dict[str, Fact]()
    for own in (*lemmas, Lemma(claim, tree)):
        if own.tree is not None:
            goals = {goal.matrix: goal for goal in goals_of(without_unread(own.claim))}
            if (goal := goals.get(str(own.tree.get("matrix", "")))) is None:
                raise Rejected("it reads a matrix that the statement does not have")
            checker.library = library_for(own.claim, known)
            checker.check(goal, own.tree)
        known[own.claim.id] = as_fact(own.claim)
    proved = {each.claim.id for each in lemmas if each.tree is not None}
    return Proof(
        tuple(sorted(checker.facts - proved)),
        checker.solvers,
        SEPARATOR.join(checker.texts),
        tuple((part["relaxed"], tuple(part["instances"])) for part in tree["parts"]),
        lines=tuple(lines_of(tree)),
        assumed={x.claim.id: x.source for x in lemmas if x.source and x.claim.id in checker.facts},
        certificates=checker.certificates,
        tree=tree,
        lemmas=tuple(lemmas),
    )


class ProofSearch:
    """The steps are taken in order. One that is left open is assumed, to try the rest."""

    def __init__(self, claim: Claim, known: Proof | None = None) -> None:
        """A proof that is `known` has passed the checker, and leaves nothing to search for."""
        self.claim, self.known, self.is_whole = claim, known, True
        self._steps: list[Mapping[str, Any]] = []
        self.obstacle = ""
        self._has_failed = False  # on the conclusion, so that its slowest part is not repeated

    @cached_property
    def goals(self) -> list[Goal]:
        """The ways to read the claim. The last has all that was proved so far."""
        return [*goals_of(self.claim)[:-1], self._with_choices[0]]

    @property
    def of_the_chosen(self) -> Sequence[Node]:
        """What the lemmas say of the arrays that they choose."""
        return self._with_choices[0].given[len(goals_of(self.claim)[-1].given) :]

    @cached_property
    def _with_choices(self) -> tuple[Goal, list[Mapping[str, Any]]]:
        """The lemmas that choose an array come first, before any step speaks of that."""
        goal, steps = goals_of(self.claim)[-1], list[Mapping[str, Any]]()
        for use in (each for each in self._uses if each.lemma.chosen):
            values = {name: Variable(name) for name in blanks_of(use.lemma) if name in goal.names}
            typed = {name: text(x) for name, x in (values | dict(use.values)).items()}
            step = {"rule": "fact", "with": {"lemma": use.lemma.id, "values": typed}, "proofs": []}
            goal, steps = applied_step(goal, step, self._library).goal, [*steps, step]
        return goal, steps

    @cached_property
    def _named(self) -> dict[str, Claim | Fact]:
        return lemmas_of(self.claim)

    @cached_property
    def _library(self) -> dict[str, Fact]:
        claims = {id: as_fact(x) for id, x in self._named.items() if isinstance(x, Claim)}
        return library_for(self.claim, claims)

    @cached_property
    def _uses(self) -> list[Use]:
        return [
            Use(self._library[each.id], {name: self._plain(x) for name, x in each.values})
            for each in self.claim.using
        ]

    def _finder(self, deadline: float, constants: Sequence[Fraction]) -> Finder:
        matched = (x for x in facts() if not (x.is_automatic or x.needs_naming))
        uses = [each for each in self._uses if not each.lemma.chosen]
        uses += [Use(each, {}, is_named=False) for each in matched]
        return Finder(self._library, uses, deadline, constants, not self._has_failed)

    def _plain(self, formula: Node) -> Any:
        constants = {name: number(value) for name, value in self.claim.constants.items()}
        return plain(substituted(formula, constants))

    def take(self, statement: Node, deadline: float) -> list[str] | None:
        """Proves the next step, and returns the lines of its proof, or None if it has none."""
        finder = self._finder(deadline, _USUAL_CONSTANTS)
        self.goals[-1], steps = finder.step(self.goals[-1], self._plain(statement))
        self._steps += steps
        self.is_whole &= bool(steps)
        self.obstacle = _obstacle(finder)
        return lines_of({"steps": steps, "parts": []}) if steps else None

    def assume(self, statement: Node) -> None:
        self.goals[-1], self.is_whole = self.goals[-1].assuming(self._plain(statement)), False

    def conclusion(
        self, deadline: float, constants: Sequence[Fraction] = _USUAL_CONSTANTS
    ) -> Proof:
        """Proves the conclusion. It raises Unproved if it cannot, or if a step was left open."""
        if self.known:
            return self.known
        finder = self._finder(deadline, constants)
        for goal in self.goals:
            if tree := finder.proof(goal):
                break
        else:
            self._has_failed = True
            raise Unproved(_obstacle(finder), is_notable=bool(self.claim.steps or self.claim.using))
        if not self.is_whole:
            raise Unproved("the conclusion follows from the steps")
        proof = self.proof(
            {**tree, "steps": [*self._with_choices[1], *self._steps, *tree["steps"]]},
            goal,
            deadline,
        )
        has_value = finder.shows_a_value(goal, tree)
        return replace(proof, may_be_undefined=not has_value, lines=tuple(lines_of(tree)))

    def proof(self, tree: Tree, goal: Goal, deadline: float) -> Proof:
        """The proof with this tree, once its lemmas stand and the checker agrees."""
        tree = {**tree, "matrix": goal.matrix} if goal.matrix else tree
        steps = [each for each in steps_in(tree) if each["rule"] not in _SAY_NOTHING]
        used = list(
            dict.fromkeys(each["with"]["lemma"] for each in steps if each["rule"] == "fact")
        )
        lemmas: dict[str, Lemma] = {}
        for base in (self._named.get(id) for id in used):
            if isinstance(base, Claim):
                lemmas |= {each.claim.id: each for each in _standing(base, deadline)}
        if len(steps) == len(used) == 1 and used[0] not in lemmas:
            raise Unproved(f"it is the textbook fact {used[0]}, which the prover only assumes")
        for fact in (*facts(), *(as_fact(x.claim) for x in lemmas.values() if x.source)):
            if fact.plain == as_fact(self.claim).plain and not fact.is_proved:
                raise Unproved(f"it is {fact.id} itself, which the prover only assumes")
        try:
            return checked(self.claim, tree, list(lemmas.values()), deadline)
        except Undecided as error:
            raise Unproved(f"the checker did not finish: {error}") from None


def require_usable(claim: Claim) -> None:
    """Refuses a claim whose `using` names no lemma, or fills in one that chooses an array amiss."""
    chooses = any(getattr(each, "chosen", None) for each in lemmas_of(claim).values())
    if chooses and claim.group == "own":
        try:
            ProofSearch(claim).goals  # noqa: B018
        except InvalidInput as error:
            raise InvalidInput(f"{claim.id}: {error}") from None


def _obstacle(finder: Finder) -> str:
    if finder.work.is_late:
        return "the prover did not finish: the clock stopped it"
    return finder.obstacle or _NO_PROOF


def _is_refuted_at_a_glance(claim: Claim, deadline: float) -> bool:
    if claim.is_asymptotic:
        with suppress(NoMethod):
            return FamilySearch(goals_of(claim)[-1], deadline).refuting() is not None
        return False
    investigation = Investigation(
        without_unread(claim), replace(GLANCE.budget, deadline=deadline), 0
    )
    return investigation.refute() and not is_sampled(claim)


def _standing(base: Claim, deadline: float) -> list[Lemma]:
    """The lemma, after those that its own proof uses. It raises Unproved unless it may be used."""
    if base.expected is Verdict.REFUTED:
        raise Unproved(f"it uses {base.id}, which is refuted")
    if base.group != "own":
        return [of_the_catalogue(base)]
    if base.cited:
        if _is_refuted_at_a_glance(base, deadline):
            raise Unproved(f"it uses {base.id}, which is refuted")
        return [Lemma(base, source=base.cited)]
    search = ProofSearch(without_unread(base))
    for step in base.steps:
        search.take(step, deadline)
    try:
        proof = search.conclusion(deadline)
    except Unproved:
        raise Unproved(
            f"it uses {base.id}, which has no proof; prove that, or mark it as cited"
        ) from None
    return [*proof.lemmas, Lemma(base, proof.tree)]
