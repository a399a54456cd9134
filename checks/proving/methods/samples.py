"""Values that meet a goal's premises, mostly in floats. They only steer the search for a proof."""

from functools import cache

import numpy as np

from margincheck.checks import kinds
from margincheck.checks.formula.floats import FloatEvaluation, Setting
from margincheck.checks.formula.laws import is_continuous
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Logic,
    Node,
    Number,
    Random,
    Range,
    Variable,
    applies,
    is_zero,
    name_of,
    parts_of_type,
)
from margincheck.checks.kernel.audit.cases import small_cases
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.algebra import is_function_of_numbers, leaves
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.kinds.arrays import OF_SIGNS

_COUNT = 4000
_CLEARLY = 1e-7  # a slack that rounding does not explain


class Samples:
    """Whatever is no function of numbers, such as a sum or a trace, is a free variable here."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._rng = goal, np.random.default_rng(0)
        self._evaluation = FloatEvaluation(Setting({}, (), ()), {})
        self._truth = cache(self._truth)  # type: ignore[method-assign]
        self._is_faithful = not goal.is_asymptotic  # each sample is a true case
        self._is_free = True  # the parts that are drawn freely may well take any values
        with np.errstate(all="ignore"):
            fails = self._truth(goal.then)[1]
            is_free = self._is_free
            is_met = np.all([self._truth(x)[0] for x in goal.given] or True, axis=0)
        self.looks_unlikely = is_free and bool(np.any(is_met & fails))
        self._is_refuted = self._is_faithful and self.looks_unlikely
        self._chosen = np.broadcast_to(is_met & ~fails, (1, _COUNT))

    @property
    def looks_false(self) -> bool:
        return self._is_refuted

    @property
    def fails_on_a_small_case(self) -> bool:
        """This takes longer, but sees arrays, sums and finite laws as they are."""
        goal = self._goal
        draws = parts_of_type(Random, *goal.formulas)
        if goal.is_asymptotic or goal.choices or any(map(is_continuous, draws)):
            return False
        return any(
            case.find(goal.then) is False and all(case.find(each) is True for each in goal.given)
            for case in small_cases(goal)
        )

    def of(self, node: Node) -> np.ndarray:
        """The values of a formula on the samples that meet the premises, where it has one."""
        with np.errstate(all="ignore"):
            self._draw_leaves(node)
            found = np.broadcast_to(self._evaluation.value(node), (1, _COUNT))[self._chosen]
        return found[np.isfinite(found)]

    def may_hold(self, condition: Node) -> bool:
        """Whether no sample clearly breaks it."""
        with np.errstate(all="ignore"):
            return not np.any(self._truth(condition)[1] & self._chosen)

    def _truth(self, node: Node) -> tuple[np.ndarray, np.ndarray]:
        """Where it holds, and where it clearly fails. What samples cannot say is taken to hold."""
        nowhere = np.zeros((1, _COUNT), bool)
        if isinstance(node, Holds):
            return self._truth(node.condition)
        if isinstance(node, Comparison) and not node.of_arrays:
            is_free = all(isinstance(x, Variable) for side in node.sides for x in leaves(side))
            if node.sign == "==" and not is_free:
                self._is_faithful = False
                is_impossible = isinstance(node.left, Chance) and is_zero(node.right)
                return nowhere | (not is_impossible), nowhere | is_impossible
            self._draw_leaves(node)
            slack = self._evaluation.slack(node)
            return nowhere | (slack > 0), nowhere | (slack < -_CLEARLY)
        if not isinstance(node, Logic) or node.word == "iff":
            self._is_faithful = False
            return ~nowhere, nowhere
        holds, fails = map(list, zip(*map(self._truth, node.operands), strict=True))
        if node.word in ("not", "implies"):
            inner = node.operands[0]
            is_two_valued = node.word == "implies" or isinstance(inner, Holds)
            holds[0], fails[0] = ~holds[0] if is_two_valued else fails[0], holds[0]
        if node.word in ("and", "not"):
            return np.all(holds, axis=0), np.any(fails, axis=0)
        return np.any(holds, axis=0), np.all(fails, axis=0)

    def _draw_leaves(self, node: Node) -> None:
        is_inner = isinstance(node, Choice) and _is_of_numbers(node.condition)
        if is_inner or is_function_of_numbers(node) or node.is_condition:
            for child in node.children:
                self._draw_leaves(child)
        elif node not in self._evaluation.known and not isinstance(node, Number):
            kind: kinds.Variable | None = None
            if isinstance(node, Variable):
                kind = self._goal.numbers.get(node.name)
            if applies(node, "[]") and isinstance(array := node.operands[0], Variable):
                kind = self._goal.arrays.get(array.name)
            self._is_faithful &= isinstance(node, Variable)
            is_a_total = isinstance(node, Range | Chance) and node.word not in ("min", "max")
            self._is_free &= is_a_total or isinstance(node, Variable) or name_of(node) == "[]"
            self._evaluation.known[node] = self._drawn(kind)
            self._evaluation.known[node, "error"] = np.abs(self._evaluation.known[node])

    def _drawn(self, kind: kinds.Variable | None) -> np.ndarray:
        rng, low, high = self._rng, getattr(kind, "low", None), getattr(kind, "high", None)
        if isinstance(kind, kinds.Array) and OF_SIGNS in kind.conditions:
            return rng.choice([-1.0, 1.0], (1, _COUNT))
        sizes = [rng.random(_COUNT), 3 * rng.random(_COUNT), np.exp(rng.normal(0, 2, _COUNT))]
        found = np.choose(rng.integers(0, 3, _COUNT), sizes)
        if isinstance(kind, kinds.Integer):
            found = np.floor(3 * found)
        if low is None:
            found *= rng.choice([-1, 1], _COUNT)
        found += float(low or 0)
        self._is_faithful &= not isinstance(high, str)
        if high is not None and not isinstance(high, str):
            found = np.where(found < high, found, np.nan)
            self._is_faithful &= low is not None
        return found[None]


def _is_of_numbers(condition: Node) -> bool:
    """Whether it only compares numbers."""
    if isinstance(condition, Logic):
        return all(map(_is_of_numbers, condition.operands))
    return isinstance(condition, Comparison) and not condition.of_arrays
