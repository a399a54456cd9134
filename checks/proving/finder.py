"""Searches for a proof tree. Nothing here is trusted, since the checker has the last word."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from typing import Any

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Chance,
    Index,
    Logic,
    Node,
    Order,
    Range,
    Recurrence,
    distinct_parts,
    has,
    name_of,
)
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.algebra import is_transcendental
from margincheck.checks.kernel.growth.magnitudes import ways_to_fail
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import Holds, has_value
from margincheck.checks.kernel.rules.written_steps import Tree, applied_step
from margincheck.checks.proving.closing import Closing, Work, is_hopeless
from margincheck.checks.proving.instances import instance_steps
from margincheck.checks.proving.methods import METHODS
from margincheck.checks.proving.methods.cases import Cases
from margincheck.checks.proving.methods.facts import Facts
from margincheck.checks.proving.methods.method import (
    Hopeless,
    Move,
    Plan,
    Sufficient,
    Use,
    move,
)
from margincheck.checks.proving.methods.orders import Orders
from margincheck.checks.proving.methods.plans import after_all, as_text, plan_for, variables_of
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.methods.sequences import having_values
from margincheck.checks.proving.prover import Prover
from margincheck.theory.errors import InvalidInput

_DEPTH = 3  # of derivatives, inductions and the like, one inside another
_MOST_IN_ORDERS = 12
_MOST_FAILED_HINTS, _MOST_NESTED_PLANS = 5, 7
_DEPTH_IN_A_PLAN = {"have": 2}  # of the goal that a step asks for; it is 1 for other rules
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
        self._is_thorough, self._plans_under_way = False, 0
        self.obstacle = ""
        self.stopped_by = ""  # the limit of time that ended the last try at closing a goal, if any

    def proof(self, goal: Goal) -> Tree | None:
        """Tries shallow proofs first, since most wrong turns are long ones."""
        deepest = _DEPTH if _may_need_depth(goal) else 1
        trees = (self._proof(goal, depth) for depth in range(1, deepest + 1))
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

    def _proof(self, goal: Goal, depth: int, plan: Plan = ()) -> Tree | None:
        key = goal.formulas, *goal.numbers.items(), *goal.arrays.items()
        if key in self._failed:
            return None
        if key not in self._proved and (key, depth, plan, self._is_thorough) not in self._failed:
            self._failed.add((key, depth, plan, self._is_thorough))
            try:
                if not self.work.is_spent and (tree := self._searched(goal, depth, plan)):
                    self._proved[key] = tree
            except Hopeless:
                self._failed.add(key)
        return self._proved.get(key)

    def _searched(self, goal: Goal, depth: int, plan: Plan) -> Tree | None:
        if Samples(goal).looks_false:
            return None
        typed, (goal, start) = goal, self._with_instances(goal)
        is_compound = isinstance(getattr(goal.then, "condition", goal.then), Logic)
        own = tuple(each for each in plan if variables_of(each) <= goal.names.keys())
        early = chain([own], () if is_compound else self._plans_for(goal, is_late=False))
        if tree := self._planned(goal, start, early):
            return tree
        if tree := self._closed(goal, start, 0, has_hints=not is_compound):
            return tree
        if Samples(typed).fails_on_a_small_case:
            raise Hopeless
        if not is_compound and (
            tree := self._planned(goal, start, self._plans_for(goal, is_late=True))
        ):
            return tree
        # Between means, hints with goals of their own succeed more often than attempts do.
        is_of_means = depth and not is_compound and has(goal.then, Chance)
        if is_of_means and (tree := self._closed(goal, start, depth)):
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

    def _planned(self, goal: Goal, steps: Steps, plans: Iterable[Plan]) -> Tree | None:
        if self._plans_under_way >= _MOST_NESTED_PLANS or has(goal.then, Order):
            return None
        self._plans_under_way += 1
        try:
            for plan in filter(None, plans):
                if self.work.is_spent:
                    break
                if isinstance(plan, Sufficient) and (tree := self._added_up(goal, steps, plan)):
                    return tree
                if tree := self._closed(goal, steps, 0, plan=tuple(plan)):
                    return tree
        finally:
            self._plans_under_way -= 1
        return None

    def _added_up(self, goal: Goal, steps: Steps, plan: Plan) -> Tree | None:
        if (found := self.taken(goal, plan, 0)) is None:
            return None
        with suppress(NoMethod):
            problem = Problem(found[0], list(self._library.values()))
            if (
                parts := Prover(problem, self.work.solvers.deadline).closed_by_products()
            ) is not None:
                uses = list(range(len(found[0].given)))
                return {"steps": steps + found[1], "uses": uses, "parts": parts}
        return None

    def _plans_for(self, goal: Goal, *, is_late: bool) -> Iterator[Plan]:
        """The plans of the methods that read this goal. None is made twice for one that failed."""
        if (key := (goal.formulas, "plans", is_late)) in self._failed:
            return
        for kind in (each for each in METHODS if each.plans_late == is_late):
            with suppress(NoMethod, InvalidInput):
                yield from kind(goal, self._uses, library=self._library).plans()
        self._failed.add(key)

    def taken(
        self, goal: Goal, moves: Sequence[Move], depth: int = _DEPTH, *, is_planned: bool = False
    ) -> tuple[Goal, Steps] | None:
        """Applies the moves as the checker will, and proves the goals that they ask for."""
        steps, sides = [], []
        try:
            for each in moves:
                steps.append(step := {"rule": each.rule, "with": as_text(each), "proofs": []})
                goal, own, *_ = applied_step(goal, step, self._library)
                sides += [(step["proofs"], side, plan_for(side, each)) for side in own]
        except InvalidInput:
            return None
        if any(is_hopeless(x, moves[0], self._is_thorough or is_planned) for _, x, _ in sides):
            return None
        for proofs, side, plan in sides:
            depths = range(1, depth + 1) if is_planned else [depth]
            trees = (self._proof(side, each, plan) for each in depths)
            if (tree := next(filter(None, trees), None)) is None:
                return None
            proofs.append(tree)  # type: ignore[attr-defined]
        return goal, steps

    def _with_instances(self, goal: Goal) -> tuple[Goal, Steps]:
        steps: Steps = []
        for moves in having_values(goal):
            if found := self.taken(goal, moves, 0):
                goal, steps = found[0], steps + found[1]
        for each in instance_steps(goal):
            if each.rule == "attained":
                each = move("attained", index=Index(goal.new_name("j")), **dict(each.arguments))
            if found := self.taken(goal, [each]):
                goal, steps = found[0], steps + found[1]
        return goal, steps

    def _closed(
        self, goal: Goal, steps: Steps, depth: int, *, has_hints: bool = True, plan: Plan = ()
    ) -> Tree | None:
        """Closes a goal by arithmetic, with the hints that it needs."""
        if (key := (goal.formulas, has_hints, depth > 0, plan, self._is_thorough)) in self._failed:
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
                after = after_all(plan, goal, self._library)
                methods = [
                    kind(after, self._uses, self._is_thorough, library=self._library)
                    for kind in METHODS
                ]
            closing = Closing(goal, methods, self._library, self.work, self._is_thorough, plan)
            for _ in range(_MOST_FAILED_HINTS):
                if (found := closing.sufficient(with_sides=depth > 0)) is None:
                    return None
                uses, hints, current, own = list(found[0]), found[1], goal, Steps()
                for hint in hints:
                    is_planned = hint[0] in plan
                    effort = _DEPTH_IN_A_PLAN.get(hint[0].rule, 1) if is_planned else 0
                    taken = self.taken(current, hint, effort, is_planned=is_planned)
                    if taken is None and is_planned:
                        return None
                    if taken is None:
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


def _may_need_depth(goal: Goal) -> bool:
    """Methods lie one inside another only where there is a derivative, an induction or a mean."""
    return goal.is_asymptotic or any(
        is_transcendental(each)
        or isinstance(each, Recurrence | Chance)
        or name_of(each) == "factorial"
        or (isinstance(each, Range) and each.word in ("sum", "prod", "all"))
        for each in distinct_parts(goal.then)
    )
