"""What the engines that work on one claim are given, and what they share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeAlias, TypeVar

from margincheck.checks.formula.tree import Comparison, conjuncts
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.library import facts_for, is_a_fact
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim, Statement, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import (
    Dossier,
    Piece,
    Proved,
    ShippedProof,
    Standing,
    Vacuous,
)
from margincheck.checks.model.result import Proof, Result, Verdict
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK, Profile, lightened
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.checks.verdicts.proofs import ProofSearch
from margincheck.theory.learning.trials import Pool

# A search that is expected to succeed stops when it does, so it can afford to go on for longer.
_PERSISTENCE = 10
_LARGEST_OF_A_FACT = 8

Subject = TypeVar("Subject", bound=Statement)


@dataclass
class Inquiry(Generic[Subject]):
    """One claim, the settings of its run, and the evidence that was `found` so far."""

    claim: Subject
    profile: Profile
    seed: int
    saved: Sequence[Case] = ()  # earlier counterexamples, which are tried first
    false_alarm: float = false_alarm_of_each(1)
    keep: Callable[[Result], object] | None = None  # gets drafts, in case the work is stopped
    tell: Callable[[Standing], object] | None = None  # hears how far the search has got
    pool: Pool | None = None  # shares out the trials of a study
    known: Proof | None = None  # it has passed the checker, and spares the search for one
    simplifies: bool = True  # whether a counterexample is made as small as it can be
    found: Dossier = field(default_factory=Dossier)

    def consult(self, engine: "Engine[Subject]", budget: Budget | None = None) -> None:
        """Runs an engine to its end, by default with the whole budget, and keeps its evidence."""
        for piece in engine(self, budget or self.profile.budget):
            self.found.add(piece)

    def about(self, claim: Claim, profile: Profile, saved: Sequence[Case] = ()) -> "Inquiry[Claim]":
        """A new inquiry in the same run, into a claim that was derived from this one."""
        return Inquiry(without_unread(claim), profile, self.seed, saved, self.false_alarm)

    @cached_property
    def search(self) -> Investigation:
        """The search of exact cases. Every engine has its cases decided by this one's tally."""
        return Investigation(self._formula, self._budget_of_the_search(), self.seed, self.tell)

    @cached_property
    def prover(self) -> ProofSearch:
        """The proof so far, which has the steps that were taken."""
        return ProofSearch(self._formula, self.known)

    @cached_property
    def problem(self) -> Problem:
        """The statement as the solvers read it. It raises NoMethod if they cannot."""
        return Problem(self.prover.goals[0], facts_for(self._formula))

    @property
    def asks_for_a_proof(self) -> bool:
        claim = self._formula
        return bool(claim.expected is Verdict.PROVED or claim.steps or claim.using)

    @property
    def has_a_case(self) -> bool:
        """Whether the search has seen a case that meets the premises."""
        tally = self.search.tally
        has_a_tie = tally.counts[Status.TOO_CLOSE] > 0
        return tally.cases > 0 or (has_a_tie and not self._formula.premises)

    @property
    def is_settled(self) -> bool:
        """Whether further work on exact cases, or on a proof, is of no use."""
        if self.search.tally.simplest is not None or self.found.has(Vacuous):
            return True
        return self.profile.budget.stops_at_proof and self.found.has(Proved) and self.has_a_case

    @property
    def _formula(self) -> Claim:
        assert isinstance(self.claim, Claim), "a study has no formula"
        return self.claim

    def _budget_of_the_search(self) -> Budget:
        claim, budget = self._formula, self.profile.budget
        budget = replace(budget, seeks_the_worst=not self.simplifies)
        if is_a_fact(claim) and _small_cases_suffice(claim) and not budget.max_size:
            budget = replace(budget, max_size=_LARGEST_OF_A_FACT)
        # A caller that has given the profile another budget gets all of that.
        is_brief = self.profile.is_brief and budget.searched == QUICK.budget.searched
        is_shipped = self.found.has(ShippedProof)
        is_a_true_line = claim.origin.is_inside_a_proof and claim.expected is not Verdict.REFUTED
        if is_brief and (is_shipped or is_a_true_line or is_a_fact(claim)):
            budget = replace(lightened(budget), has_a_proof=is_shipped)
        if claim.expected is Verdict.REFUTED:
            budget = replace(budget, searched=budget.searched * _PERSISTENCE)
            if not can_hunt(Tally(claim)):
                budget = replace(budget, cases=budget.cases * _PERSISTENCE)
        return budget


def _small_cases_suffice(fact: Claim) -> bool:
    """A fact that is miscopied fails on a small matrix, and an identity ties on each large case.

    An inequality of numbers alone is cheap at any size, and has few small cases.
    """
    parts = conjuncts(fact.conclusion)
    is_identity = any(isinstance(each, Comparison) and each.sign == "==" for each in parts)
    return not fact.over.over and (bool(fact.over.arrays) or is_identity)


Engine: TypeAlias = Callable[[Inquiry[Subject], Budget], Iterable[Piece]]
# Gathers the evidence on a derived claim, such as a step, with all the engines that suit it.
Examine: TypeAlias = Callable[[Inquiry[Claim]], None]
