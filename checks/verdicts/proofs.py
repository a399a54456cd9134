"""The proof of one claim: its steps, the lemmas that it uses, and the checker's last word."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from margincheck.checks.formula.opening import unopened
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Chance, Node, Variable, distinct_parts
from margincheck.checks.kernel.audit.failure import LemmaFails
from margincheck.checks.kernel.checker import Theorem, check
from margincheck.checks.kernel.door import as_fact, goal_for, library_with, own_steps, prove
from margincheck.checks.kernel.encoding.finite_means import has_finite_mean
from margincheck.checks.kernel.goal import Goal, goals_of, spelling_facts, with_constants
from margincheck.checks.kernel.library import Fact, facts
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.lemmas import blanks_of
from margincheck.checks.kernel.rules.written_steps import Tree, applied_step
from margincheck.checks.kernel.witnesses import witnessed
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Proof
from margincheck.checks.preludes import PRELUDES
from margincheck.checks.proving.finder import Finder
from margincheck.checks.proving.lines import lines_of, steps_in
from margincheck.checks.proving.methods.method import Use
from margincheck.checks.verdicts.foundations import lemmas_of, require_no_circle, used_claims
from margincheck.checks.verdicts.lemmas import Lemma, as_expected, lemmas_in
from margincheck.checks.verdicts.restating import restates
from margincheck.theory.errors import InvalidInput, Undecided

SEPARATOR = "(reset)\n"
_USUAL_CONSTANTS = (Fraction(4), Fraction(1024))  # for an order whose ratio was not measured
LATE = "the prover did not finish: the clock stopped it"
_NO_PROOF = "no method of the prover closes it"
_MOST_RESTATED = 2
_SAY_NOTHING = {"have", "instance", "meaning", "every_vector", "every_index"}


class Unproved(Exception):
    """Says what stands in the way of a proof.

    If it `is_notable`, even a pass should say so. It `is_cut_short` if a limit of time ended the
    work on a proof that was within reach.
    """

    def __init__(self, reason: str, *, is_notable: bool = True, is_cut_short: bool = False) -> None:
        super().__init__(reason)
        self.is_notable, self.is_cut_short = is_notable, is_cut_short


class _Restated(Unproved):
    """The proof that was found only says again what the library's fact with this `id` says."""

    def __init__(self, id: str, reason: str) -> None:
        super().__init__(reason)
        self.id = id


def _as_proof(theorem: Theorem, lemmas: Sequence[Lemma]) -> Proof:
    """What a result says of a theorem. It assumes all that the proofs of its lemmas do."""
    tree = theorem.tree
    used = [each for each in lemmas if each.claim.id in theorem.facts]
    assumed_facts = set(theorem.facts) - {each.claim.id for each in used if each.proof}
    solvers, certificates = dict(theorem.solvers), theorem.certificates
    assumed: dict[str, str] = {}
    for lemma in used:
        if lemma.proof:
            assumed_facts |= set(lemma.proof.facts)
            assumed |= lemma.proof.assumed
            solvers |= lemma.proof.solvers
            certificates += lemma.proof.certificates
        elif lemma.source:
            prelude = PRELUDES.get(lemma.claim.over.over or "")
            assumed_facts |= spelling_facts(prelude, lemma.claim.formulas)
            assumed[lemma.claim.id] = lemma.source
    return Proof(
        tuple(sorted(assumed_facts)),
        solvers,
        SEPARATOR.join(theorem.texts),
        lines=tuple(lines_of(tree)),
        assumed=assumed,
        certificates=certificates,
        tree=tree,
        lemmas=tuple(each.claim.id for each in used),
    )


def stored_proof(claim: Claim, tree: Tree, deadline: float) -> Proof:
    """Checks a tree from a file. Whoever uses the proof must still judge the lemmas in it."""
    lemmas = [as_expected(each) for each in used_claims(claim).values()]
    proof = _as_proof(prove(claim, tree, (each.claim for each in lemmas), deadline), lemmas)
    own = own_steps(claim, tree)
    rest = [each for each in tree["steps"] if each not in own]
    return replace(proof, lines=tuple(lines_of({**tree, "steps": rest})))


class ProofSearch:
    """The steps are taken in order. One that is left open is assumed, to try the rest."""

    def __init__(self, claim: Claim, known: Proof | None = None) -> None:
        """A proof that is `known` has passed the checker, and leaves nothing to search for."""
        self.claim, self.known, self.is_whole = claim, known, True
        self._steps: list[Mapping[str, Any]] = []
        self._theorems: list[Theorem] = []  # of those steps
        self._known_steps = own_steps(claim, known.tree) if known and known.tree else []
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
    def _lemmas(self) -> dict[str, Lemma]:
        return lemmas_in(self.claim)

    @cached_property
    def _standing(self) -> list[Lemma]:
        return [each for each in self._lemmas.values() if not each.obstacle]

    @cached_property
    def _library(self) -> Mapping[str, Fact]:
        return library_with(self.claim, (each.claim for each in self._standing))

    @cached_property
    def _uses(self) -> list[Use]:
        """Only the lemmas whose verdicts stand are offered to the finder."""
        fallen = {id for id, each in self._lemmas.items() if each.obstacle}
        return [
            Use(self._library[each.id], {name: self._plain(x) for name, x in each.values})
            for each in self.claim.using
            if each.id not in fallen
        ]

    def _finder(
        self, deadline: float, constants: Sequence[Fraction], without: Collection[str] = ()
    ) -> Finder:
        """A lemma in use hides the library's fact of the same id, whether or not it stands."""
        hidden = {*without, *(id for id, each in self._lemmas.items() if each.obstacle)}
        library = {id: x for id, x in self._library.items() if id not in hidden}
        matched = (
            x for x in facts() if not (x.is_automatic or x.needs_naming or x.id in self._lemmas)
        )
        uses = [each for each in self._uses if not each.lemma.chosen]
        uses += [Use(each, {}, is_named=False) for each in matched if each.id in library]
        return Finder(library, uses, deadline, constants, not self._has_failed)

    def _plain(self, formula: Node) -> Node:
        return plain(unopened(with_constants(formula, self.claim)))

    def take(self, statement: Node, deadline: float) -> list[str] | None:
        """Proves the next step, and returns the lines of its proof, or None if it has none."""
        if self.known and self.known.tree:
            return lines_of({"steps": [self._known_steps.pop(0)], "parts": []})
        finder = self._finder(deadline, _USUAL_CONSTANTS)
        before, statement = self.goals[-1], self._plain(statement)
        self.goals[-1], steps = finder.step(before, statement)
        self.obstacle = _obstacle(finder, self.goals[-1].asking(statement))
        if steps:
            # The step is reported as proved even if the conclusion never is.
            (side,) = applied_step(before, steps[0], self._library).sides
            try:
                self._theorems.append(check(side, steps[0]["proofs"][0], self._library, deadline))
            except Undecided as error:
                self.obstacle, steps = _why_unchecked(error), []
        self._steps += steps
        self.is_whole &= bool(steps)
        return lines_of({"steps": steps, "parts": []}) if steps else None

    def assume(self, statement: Node) -> None:
        self.goals[-1], self.is_whole = self.goals[-1].assuming(self._plain(statement)), False

    def by_arithmetic(self, deadline: float) -> Proof:
        """Proves the conclusion with no step and no method, or raises Unproved."""
        finder, goal = Finder(self._library, [], deadline), self.goals[0]
        if tree := finder.by_arithmetic(goal):
            return self.proof(tree, goal, math.inf)
        if finder.stopped_by:
            raise Unproved(f"the prover did not finish: {finder.stopped_by}", is_cut_short=True)
        raise Unproved(finder.obstacle or _NO_PROOF, is_notable=bool(finder.obstacle))

    def conclusion(
        self, deadline: float, constants: Sequence[Fraction] = _USUAL_CONSTANTS
    ) -> Proof:
        """Proves the conclusion. It raises Unproved if it cannot, or if a step was left open."""
        if self.known:
            for id in self.known.lemmas:
                if self._lemmas[id].obstacle:
                    raise Unproved(self._lemmas[id].obstacle)
            if not self.is_whole:
                raise Unproved("the conclusion follows from the steps")
            return self.known
        restated: list[_Restated] = []
        while True:
            # A statement that is an instance of one fact may still follow from the others.
            try:
                return self._found_by(self._finder(deadline, constants, [x.id for x in restated]))
            except _Restated as error:
                if error.id in (each.id for each in restated) or len(restated) == _MOST_RESTATED:
                    raise restated[0] from None
                restated.append(error)
            except Unproved:
                if restated:
                    raise restated[0] from None
                raise

    def _found_by(self, finder: Finder) -> Proof:
        deadline = finder.work.solvers.deadline
        for goal in self.goals:
            if tree := finder.proof(goal):
                break
        else:
            self._has_failed = True
            is_notable = bool(self.claim.steps or self.claim.using)
            raise Unproved(_obstacle(finder, goal), is_notable=is_notable)
        if not self.is_whole:
            raise Unproved("the conclusion follows from the steps")
        proof = self.proof(
            {**tree, "steps": [*self._with_choices[1], *self._steps, *tree["steps"]]},
            goal,
            deadline,
        )
        has_value = finder.shows_a_value(goal, tree)
        return replace(proof, may_be_undefined=not has_value, lines=tuple(lines_of(tree)))

    def with_witnesses(self, texts: Mapping[str, str], deadline: float) -> Proof:
        """Proves the claim with these formulas for its constants, or raises Unproved."""
        finder, goal = self._finder(deadline, ()), witnessed(self.claim, texts).goal
        if (tree := finder.proof(goal)) is None:
            raise Unproved(_obstacle(finder, goal), is_notable=False)
        proof = self._checked({**tree, "witnesses": dict(texts)}, deadline)
        return replace(
            proof,
            may_be_undefined=not finder.shows_a_value(
                goal.asking(goal.then.children[-1]), {"steps": []}
            ),
        )

    def proof(self, tree: Tree, goal: Goal, deadline: float) -> Proof:
        """The proof with this tree, once the checker agrees."""
        tree = {**tree, "matrix": goal.matrix} if goal.matrix else tree
        steps = [each for each in steps_in(tree) if each["rule"] not in _SAY_NOTHING]
        used = {each["with"]["lemma"] for each in steps if each["rule"] == "fact"}
        is_one_fact = len(steps) == 1 and used - self._lemmas.keys()
        if is_one_fact and restates(goal_for(self.claim, tree), steps[0], self._library, deadline):
            reason = f"it is the textbook fact {min(used)}, which the prover only assumes"
            raise _Restated(min(used), reason)
        assumed = (as_fact(x.claim) for x in self._standing if x.source and x.claim.id in used)
        for fact in (*facts(), *assumed):
            is_the_claim = fact.plain == as_fact(self.claim).plain and not fact.is_proved
            if is_the_claim and (
                fact.id in used or fact.is_automatic or not fact.is_in_the_library
            ):
                raise _Restated(fact.id, f"it is {fact.id} itself, which the prover only assumes")
        return self._checked(tree, deadline)

    def _checked(self, tree: Tree, deadline: float) -> Proof:
        lemmas = [each.claim for each in self._standing]
        try:
            theorem = prove(self.claim, tree, lemmas, deadline, self._theorems)
        except Undecided as error:
            raise Unproved(_why_unchecked(error)) from None
        return _as_proof(theorem, self._standing)

    def shows_a_value(self, tree: Tree, deadline: float) -> bool:
        """Whether the conclusion is seen to have a value wherever the premises hold."""
        lemmas = (each.claim for each in self._lemmas.values())
        finder = Finder(library_with(self.claim, lemmas), [], deadline)
        return finder.shows_a_value(goal_for(self.claim, tree), tree)


def require_usable(claim: Claim) -> None:
    """Refuses a `using` that names no lemma, leads in a circle, or chooses an array amiss."""
    require_no_circle(claim)
    if any(isinstance(each, Fact) and each.chosen for each in lemmas_of(claim).values()):
        try:
            ProofSearch(claim).goals  # noqa: B018
        except InvalidInput as error:
            raise InvalidInput(f"{claim.id}: {error}") from None


def _why_unchecked(error: Undecided) -> str:
    return str(error) if isinstance(error, LemmaFails) else f"the checker did not finish: {error}"


def _obstacle(finder: Finder, goal: Goal) -> str:
    for mean in distinct_parts(goal.then):
        if isinstance(mean, Chance) and not has_finite_mean(mean, lambda _: "> 0"):
            return f"the prover cannot show that {text(mean)[:60]} is finite"
    if finder.work.is_late:
        return LATE
    return finder.obstacle or _NO_PROOF
