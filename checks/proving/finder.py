"""Searches for a proof tree. Nothing here is trusted, since the checker has the last word."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Index,
    Logic,
    Node,
    Order,
    Range,
    Recurrence,
    applies,
    distinct_parts,
    has,
)
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.magnitudes import ways_to_fail
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import Holds, has_value, plain
from margincheck.checks.kernel.rules.rules import instances
from margincheck.checks.kernel.rules.written_steps import Tree, applied_step
from margincheck.checks.proving.closing import Closing, Work, is_hopeless
from margincheck.checks.proving.methods import METHODS
from margincheck.checks.proving.methods.cases import Cases
from margincheck.checks.proving.methods.facts import Facts
from margincheck.checks.proving.methods.method import Argument, Move, Use, move
from margincheck.checks.proving.methods.orders import Orders
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.prover import Prover
from margincheck.theory.errors import InvalidInput

_DEPTH = 3  # of derivatives, inductions and the like, one inside another
_MOST_PLACES, _MOST_IN_ORDERS = 4, 12
_MOST_FAILED_HINTS = 5
Steps = list[dict[str, Any]]


class Finder:
    """`obstacle` says what last kept a goal from being encoded or confirmed, if anything did."""

    def __init__(
        self,
        library: Mapping[str, Fact],
        uses: Sequence[Use],
        deadline: float = math.inf,
        constants: Sequence[Fraction] = (),
        opens_sums: bool = True,
    ) -> None:
        """Without `constants` to try, a goal with an order is left to its exponents."""
        self._constants, self._opens_sums = constants, opens_sums
        self._library, self._uses, self.work = library, uses, Work(deadline)
        self._proved: dict[Hashable, Tree] = {}
        self._failed: set[Hashable] = set()
        self._is_thorough = False
        self.obstacle = ""
        self.stopped_by = ""  # the limit of time that ended the last try at closing a goal, if any

    def proof(self, goal: Goal) -> Tree | None:
        """Tries shallow proofs first, since most wrong turns are long ones."""
        trees = (self._proof(goal, depth) for depth in range(1, _DEPTH + 1))
        if found := next(filter(None, trees), None):
            return found
        self._is_thorough = True
        found, self._is_thorough = self._proof(goal, 1), False
        return found

    def by_arithmetic(self, goal: Goal) -> Tree | None:
        """Tries only the proof that has no steps, and that uses all of the premises."""
        return self._leaf(goal, [], list(range(len(goal.given))))

    def step(self, goal: Goal, statement: Node) -> tuple[Goal, Steps]:
        """Proves a statement, so that the goal may use it. With no proof it is only assumed."""
        for surely in (True, False):
            step = {"rule": "have", "with": {"statement": text(statement), "surely": surely}}
            with suppress(InvalidInput):
                after, (side,), *_ = applied_step(goal, step, self._library)
                if tree := self.proof(side) if surely else self._proof(side, 1):
                    return after, [{**step, "proofs": [tree]}]
        return goal.assuming(statement), []

    def shows_a_value(self, goal: Goal, tree: Tree) -> bool:
        """Whether the conclusion is quickly seen to have a value wherever the premises hold."""
        then = goal.then
        sides = (then.left, then.right) if isinstance(then, Order) else (then,)
        wanted = Holds(Logic("and", tuple(map(has_value, sides))))
        for step in tree["steps"]:
            goal = applied_step(goal, step, self._library).goal
        if self._closed(goal := self._with_instances(goal.asking(wanted))[0], [], 0):
            return True
        for node in distinct_parts(wanted):
            if isinstance(node, Range) and not (node.unbound or node.filters):
                index = Index(goal.new_name("k"))
                term = has_value(bound_to(node.body, {node.index: index}))
                ends = {"index": index, "first": node.first, "last": node.last}
                found = self.taken(
                    goal, [move("every_index", statement=term, surely=True, **ends)], 0
                )
                goal = found[0] if found else goal
        return bool(self._closed(goal, [], 0))

    def _proof(self, goal: Goal, depth: int) -> Tree | None:
        key = goal.formulas, *goal.numbers.items()
        if key not in self._proved and (key, depth, self._is_thorough) not in self._failed:
            self._failed.add((key, depth, self._is_thorough))
            if not self.work.is_spent and (tree := self._searched(goal, depth)):
                self._proved[key] = tree
        return self._proved.get(key)

    def _searched(self, goal: Goal, depth: int) -> Tree | None:
        if Samples(goal).looks_false:
            return None
        goal, start = self._with_instances(goal)
        is_compound = isinstance(getattr(goal.then, "condition", goal.then), Logic)
        if tree := self._closed(goal, start, 0, has_hints=not is_compound):
            return tree
        if goal.is_asymptotic and not self._constants:
            return None
        is_order = has(goal.then, Order)
        for kind in [Orders] if is_order else [Cases] if is_compound else METHODS:
            # Taking a conclusion apart makes no goal harder.
            deeper = depth if kind in (Cases, Orders) else depth - 1
            method = kind(goal, self._uses, constants=self._constants)
            for attempt in method.attempts() if deeper >= 0 else ():
                found = None if self.work.is_spent else self.taken(goal, attempt, deeper)
                if found and (tree := self._closed(found[0], start + found[1], depth)):
                    return tree
                if is_compound and not found:
                    return None
        return self._closed(goal, start, depth)

    def taken(
        self, goal: Goal, moves: Sequence[Move], depth: int = _DEPTH
    ) -> tuple[Goal, Steps] | None:
        """Applies the moves as the checker will, and proves the goals that they ask for."""
        steps, sides = [], []
        try:
            for each in moves:
                steps.append(step := {"rule": each.rule, "with": _as_text(each), "proofs": []})
                goal, own, *_ = applied_step(goal, step, self._library)
                sides += [(step["proofs"], side) for side in own]
        except InvalidInput:
            return None
        if any(is_hopeless(side, moves[0], self._is_thorough) for _, side in sides):
            return None
        for proofs, side in sides:
            if (tree := self._proof(side, depth)) is None:
                return None
            proofs.append(tree)  # type: ignore[attr-defined]
        return goal, steps

    def _with_instances(self, goal: Goal) -> tuple[Goal, Steps]:
        steps: Steps = []
        for each in _instances(goal):
            if each.rule == "attained":
                each = move("attained", index=Index(goal.new_name("j")), **dict(each.arguments))
            if found := self.taken(goal, [each]):
                goal, steps = found[0], steps + found[1]
        return goal, steps

    def _closed(
        self, goal: Goal, steps: Steps, depth: int, *, has_hints: bool = True
    ) -> Tree | None:
        """Closes a goal by arithmetic, with the hints that it needs."""
        if (key := (goal.formulas, has_hints, depth > 0, self._is_thorough)) in self._failed:
            return None
        self._failed.add(key)
        try:
            if goal.is_asymptotic:
                tree = self._closed_by_orders(goal, steps, opens_sums=False)
                if not tree and self._opens_sums and any(has(x, Range) for x in goal.formulas):
                    tree = self._closed_by_orders(goal, steps, opens_sums=True)
                if tree:
                    self._failed.remove(key)
                    return tree
            if has(goal.then, Order):
                return None
            methods = []
            if has_hints:
                methods = [kind(goal, self._uses, self._is_thorough) for kind in METHODS]
            closing = Closing(goal, methods, self._library, self.work, self._is_thorough)
            for _ in range(_MOST_FAILED_HINTS):
                if (found := closing.sufficient(with_sides=depth > 0)) is None:
                    return None
                uses, hints, current, own = list(found[0]), found[1], goal, Steps()
                for hint in hints:
                    if (taken := self.taken(current, hint, 0)) is None:
                        closing.give_up(hint)
                        break
                    uses += range(len(current.given), len(taken[0].given))
                    current, own = taken[0], own + taken[1]
                else:
                    tree = self._leaf(current, steps + own, uses)
                    if tree:
                        self._failed.discard(key)
                    return tree
        except NoMethod as error:
            self.obstacle = f"the prover has no method for this: {error}"
        return None

    def _closed_by_orders(self, goal: Goal, steps: Steps, opens_sums: bool) -> Tree | None:
        """All the instances of named lemmas are taken at once, since linear arithmetic is quick."""

        def closes(hints: Sequence[Move], ways: int = 1) -> tuple[Goal, Steps] | None:
            self.work.questions += 1
            with suppress(NoMethod):
                if (found := self.taken(goal, hints)) is not None:
                    problem = ways_to_fail(found[0], opens_sums=opens_sums)
                    replies = islice(self.work.solvers.linear(problem), ways)
                    return found if all(reply.answer == "unsat" for _, reply in replies) else None
            return None

        named = [each for each in self._uses if each.is_named]
        hints = [each for each in Facts(goal, named).hints() if self.taken(goal, [each])]
        hints = [] if closes([]) else hints[:_MOST_IN_ORDERS]
        if hints and not closes(hints):
            return None
        for spare in hints[::-1]:
            rest = [each for each in hints if each is not spare]
            hints = rest if closes(rest) else hints
        if (found := closes(hints, ways=2)) is None:
            return None
        uses = list(range(len(found[0].given)))
        return {
            "steps": steps + found[1],
            "uses": uses,
            "parts": [],
            "by_orders": True,
            "opens_sums": opens_sums,
        }

    def _leaf(self, goal: Goal, steps: Steps, uses: list[int]) -> Tree | None:
        problem = Problem(goal.using(uses), list(self._library.values()))
        prover = Prover(problem, self.work.solvers.deadline)
        answers = prover.search(problem.fails, is_quick=not problem.array)
        if (found := prover.closed(answers)) is not None:
            return {"steps": steps, "uses": uses, "parts": found}
        self.stopped_by = prover.solvers.stopped_by
        if all(answer.is_impossible for answer in answers):
            self.obstacle = "Z3 closes a step, but neither cvc5 nor a certificate confirms it"
        return None


def _instances(goal: Goal) -> Iterator[Move]:
    """Yields the steps that say what the goal's ranges mean at the places that it reads."""
    closed = [x for x in distinct_parts(goal.then, *goal.given) if not x.unbound]
    ranges = [
        each
        for each in closed
        if isinstance(each, Range) and each.word != "prod" and not isinstance(each.body, Holds)
    ]
    places = [x.at for x in closed if isinstance(x, Recurrence)]
    places += [each for x in closed if applies(x, "[]") for each in x.operands[1:]]
    wanted = set(distinct_parts(goal.then))
    places += [
        end for x in ranges if x.word != "sum" and not goal.introduced for end in (x.first, x.last)
    ]
    if ranges:
        for place in list(dict.fromkeys(places))[:_MOST_PLACES]:
            if not set(map(plain, instances(goal, place))) <= set(goal.given):
                yield move("instance", at=place)
    for each in [x for x in ranges if x.word in ("min", "max") and x in wanted][:2]:
        yield move("attained", extreme=each)
    for each in (x for x in goal.given if isinstance(x, Range) and x.word == "any"):
        yield move("attained", extreme=each)


def _as_text(chosen: Move) -> dict[str, object]:
    def one(value: Argument) -> object:
        if isinstance(value, tuple):
            return {name: one(each) for name, each in value}
        if isinstance(value, Node):
            return value.name if isinstance(value, Index) else text(value)
        return value

    return {name: one(value) for name, value in chosen.arguments}
