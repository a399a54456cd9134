"""The kernel's door: from a claim and a tree to a Theorem that the claim holds."""

import math
from collections.abc import Iterable, Mapping, Sequence

from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.checker import Rejected, Theorem, check, rejecting_a_malformed_tree
from margincheck.checks.kernel.goal import Goal, goals_of, steps_of, with_constants
from margincheck.checks.kernel.library import Fact, library_for
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.written_steps import Tree
from margincheck.checks.kernel.stated import Stated
from margincheck.checks.kernel.witnesses import witnessed


def prove(
    claim: Stated,
    tree: Tree,
    lemmas: Iterable[Stated],
    deadline: float = math.inf,
    known: Sequence[Theorem] = (),
) -> Theorem:
    """Checks and audits a proof of the claim and of each of its steps, as `check` does.

    The theorem lists the `lemmas` that it assumes. Whoever reports it must judge those.
    """
    theorem = check(goal_for(claim, tree), tree, library_with(claim, lemmas), deadline, known)
    own_steps(claim, tree)
    return theorem


def library_with(claim: Stated, lemmas: Iterable[Stated]) -> Mapping[str, Fact]:
    return library_for(claim, {each.id: as_fact(each) for each in lemmas})


def as_fact(claim: Stated) -> Fact:
    return Fact(claim.id, claim.over, tuple(with_constants(x, claim) for x in claim.formulas), {})


def goal_for(claim: Stated, tree: Tree) -> Goal:
    """The way to read the claim that the tree is for."""
    if "witnesses" in tree:
        with rejecting_a_malformed_tree():
            return witnessed(claim, tree["witnesses"]).goal
    goals = {goal.matrix: goal for goal in goals_of(claim)}
    if (goal := goals.get(str(tree.get("matrix", "")))) is None:
        raise Rejected("it reads a matrix that the statement does not have")
    return goal


def own_steps(claim: Stated, tree: Tree) -> list[Tree]:
    """The steps of a tree that prove the claim's own, in order. It raises if they prove others."""
    found = [each for each in tree["steps"] if each["rule"] == "have"][: len(claim.steps)]
    wanted = [text(plain(each)) for each in steps_of(claim)]
    if [each["with"]["statement"] for each in found] != wanted:
        raise Rejected("its tree proves other steps than its statement has")
    return found
