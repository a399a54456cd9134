"""Checks a proof tree. All of a tree is text and numbers, as a saved proof has it.

A tree has `steps`. Each names a `rule`, gives its arguments under `with`, and has `proofs` of the
goals that the rule asks for. The goal that is left is closed by arithmetic: `uses` picks its
premises, and `parts` says how each way to fail it is ruled out. With `by_orders`, it is closed by
the exponents of its numbers instead.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import InitVar, dataclass, field
from itertools import starmap

from margincheck.checks.kernel import certificates
from margincheck.checks.kernel.audit.steps import audit
from margincheck.checks.kernel.derivation import ByArithmetic, ByOrders, Derivation, Step
from margincheck.checks.kernel.encoding.problem import Instance, Problem, parts_of
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.magnitudes import encoded
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.rules.written_steps import Tree, applied_step
from margincheck.checks.kernel.solvers import Reply, Solvers
from margincheck.theory.errors import InvalidInput, Undecided

_SEAL = object()


class Rejected(Exception):
    """The tree is no proof of the goal."""


@contextmanager
def rejecting_a_malformed_tree() -> Iterator[None]:
    """A tree from a file may hold anything, so a failure to read it is a rejection."""
    try:
        yield
    except (InvalidInput, NoMethod) as error:
        raise Rejected(str(error)) from None
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise Rejected(f"it is not in the form of a proof: {error!r:.80}") from None


@dataclass(frozen=True)
class Theorem:
    """A goal that is proved and audited. Only `check` can make one.

    It assumes the `facts`. `texts` is what the `solvers`, with their versions, found impossible.
    """

    facts: frozenset[str]
    texts: tuple[str, ...]
    solvers: Mapping[str, str]
    certificates: int
    tree: Tree
    derivation: Derivation
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only the kernel's `check` can make a Theorem")


def check(
    goal: Goal,
    tree: Tree,
    library: Mapping[str, Fact],
    deadline: float = math.inf,
    known: Sequence[Theorem] = (),
) -> Theorem:
    """Raises Rejected if the tree is no proof, and Undecided if a solver cannot tell.

    It raises AuditFailed if the exact evaluator disagrees with the kernel on some case. A part of
    the tree that is a `known` theorem's, for the same goal, is not gone through again.
    """
    checker = _Checker(library, deadline, known)
    with rejecting_a_malformed_tree():
        derivation = checker.derivation(goal, tree)
    audit(derivation, [each.derivation for each in known])
    facts, texts = frozenset(checker.facts | goal.spellings), tuple(checker.texts)
    return Theorem(facts, texts, checker.solvers, checker.certificates, tree, derivation, _SEAL)


@dataclass
class _Checker:
    """Notes what the trees that it has gone through assume, and what the solvers were given."""

    library: Mapping[str, Fact]
    deadline: float
    known: Sequence[Theorem]
    facts: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    solvers: dict[str, str] = field(default_factory=dict)
    certificates: int = 0

    def derivation(self, start: Goal, tree: Tree) -> Derivation:
        for theorem in self.known:
            if theorem.tree is tree and theorem.derivation.goal.says_the_same(start):
                self.facts |= theorem.facts
                self.texts += theorem.texts
                self.solvers |= theorem.solvers
                self.certificates += theorem.certificates
                return theorem.derivation
        goal, steps = start, []
        for written in tree["steps"]:
            steps.append(step := self._step(goal, written))
            goal = step.applied.goal
        uses = [range(len(goal.given))[i] for i in tree["uses"]]
        if tree.get("by_orders") is True:
            by_orders = self._close_by_orders(goal.using(uses), tree["opens_sums"] is True)
            return Derivation(start, steps, uses, by_orders)
        return Derivation(start, steps, uses, self._close(goal.using(uses), tree["parts"]))

    def _step(self, goal: Goal, written: Tree) -> Step:
        applied, lemma = applied_step(goal, written, self.library), None
        if written["rule"] == "fact":
            self.facts.add(written["with"]["lemma"])
            lemma = self.library[written["with"]["lemma"]]
        pairs = zip(applied.sides, written["proofs"], strict=True)
        return Step(written["rule"], lemma, goal, applied, list(starmap(self.derivation, pairs)))

    def _close(self, goal: Goal, parts: Iterable[Tree]) -> ByArithmetic:
        problem, instances = Problem(goal, list(self.library.values())), list[Instance]()
        for way, part in zip(parts_of(problem.fails), parts, strict=True):
            chosen = [problem.instances[i] for i in part["instances"]]
            relaxed, instances = part["relaxed"] is True, [*instances, *chosen]
            self.facts |= {each.fact for each in chosen}
            self.texts.append(text := problem.text(way, chosen, relaxed=relaxed))
            if "certificate" not in part:
                self._require_no_solution(Solvers(self.deadline).both(text, relaxed=relaxed))
            elif certificates.refutes(part["certificate"], problem.conditions(way, chosen)):
                self.certificates += 1
            else:
                raise Rejected("a certificate does not add up to a contradiction")
        return ByArithmetic(goal, problem, list(dict.fromkeys(instances)))

    def _close_by_orders(self, goal: Goal, opens_sums: bool) -> ByOrders:
        magnitudes, text = encoded(goal, opens_sums=opens_sums)
        self.texts.append(text)
        self._require_no_solution(Solvers(self.deadline).linear(text))
        return ByOrders(goal, magnitudes)

    def _require_no_solution(self, replies: Iterable[tuple[str, Reply]]) -> None:
        for name, reply in replies:
            if reply.answer == "sat":
                raise Rejected("a solver finds that one of its steps does not follow")
            if reply.answer != "unsat":
                raise Undecided(reply.cause or "a solver reached its limit of work")
            self.solvers[name] = reply.version
