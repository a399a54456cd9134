"""A proof as the checker has gone through it, with terms in the place of its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from margincheck.checks.kernel.encoding.problem import Instance, Problem
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.magnitudes import Magnitudes
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.rules.rules import Applied


class Step(NamedTuple):
    """One use of a rule on the goal `before`, with the proofs of the goals that it asks for."""

    rule: str
    lemma: Fact | None
    before: Goal
    applied: Applied
    proofs: Sequence["Derivation"]


class ByArithmetic(NamedTuple):
    """No values of the unknowns meet the goal's conditions and these instances of facts."""

    goal: Goal
    problem: Problem
    instances: Sequence[Instance]


class ByOrders(NamedTuple):
    """No signs and exponents meet the goal's conditions."""

    goal: Goal
    magnitudes: Magnitudes


@dataclass(frozen=True, eq=False)
class Derivation:
    """After the steps, the goal is closed from the premises at the places in `uses`."""

    goal: Goal
    steps: Sequence[Step]
    uses: Sequence[int]
    closing: ByArithmetic | ByOrders

    @cached_property
    def premises_used(self) -> frozenset[int]:
        """The places of the premises that it reads, in any of its goals."""
        inner = (proof.premises_used for step in self.steps for proof in step.proofs)
        return frozenset(self.uses).union(*inner)

    @cached_property
    def holds_only_far_out(self) -> bool:
        """Whether it rests on a variable being large or small."""
        if isinstance(self.closing, ByOrders) and self.closing.magnitudes.limits:
            return True
        return any(proof.holds_only_far_out for step in self.steps for proof in step.proofs)
