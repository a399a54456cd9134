"""A claim's formula on many cases at once, in floats: the signed slack that guides the search."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from margincheck.checks.language import float_arrays, laws
from margincheck.checks.language.float_ranges import Terms, without_unused_axes
from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS
from margincheck.checks.language.nodes import (
    Applied,
    Chance,
    Index,
    Log2,
    Named,
    Ordered,
    Quantified,
    Random,
    Range,
    free_indices,
    unnamed,
)
from margincheck.checks.language.operations import OPERATIONS
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.quantity import Quantity, QuantityCall, definitions_in, symbols_in
from margincheck.checks.variables import Array, Integer
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import InvalidInput

# Slack this small is rounding: the sides count as equal, and the relation's strictness decides.
ROUNDING = 1e-13
_OPERATIONS = {sympy.Add: np.add, sympy.Mul: np.multiply, sympy.Min: np.minimum}
_OPERATIONS[sympy.Max] = np.maximum
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sympy.Abs: np.abs,
    sympy.exp: float_arrays.exponential,
    sympy.log: float_arrays.logarithm,
    Log2: lambda x: float_arrays.logarithm(x) / np.log(2),
    sympy.Mod: np.mod,
}
_MOST_ENTRIES = 2**23  # of one intermediate array: 64 MB
_A_COMPARISON = 4  # entries' worth of work, for each outcome of a P or an E
_CUBE_A_UNIT = 16  # LAPACK does so many of a decomposition's n³ steps in the time of one entry


class TooMuchWork(Exception):
    """An intermediate array would be too large."""


class FloatFormula:
    """Evaluates a claim over broadcast arrays of cases. NaN stands for undefined."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.ranks = {name: len(kind.axes) for name, kind in claim.over.arrays.items()}
        formulas = (*claim.given, claim.then)
        nodes = {node for formula in formulas for node in sympy.preorder_traversal(formula)}
        self.integers = {node for node in nodes if self._is_integer(node)}
        self.scalar_free = {node for node in nodes if not self._reads_scalars(node)}
        self.has_operations = any(
            isinstance(node, Applied | Range | Quantified | Chance) for node in nodes
        )
        # Quantities are computed with care, and the rest may lose digits, which is then tracked.
        self.tracks_errors = self.has_operations or not claim.definitions
        self.tracks_errors |= any(node.func in _FUNCTIONS.keys() - {sympy.Abs} for node in nodes)
        self.is_dear = any(
            isinstance(node, Applied | Range) and len(node.shape) == 2
            for node in nodes - self.scalar_free
        )
        self.work = 0.0  # entries computed by operations and ranges

    def slacks(
        self, values: Mapping[str, Any], memo: dict[sympy.Basic, Any]
    ) -> tuple[Floats, Floats]:
        """The slack of the tightest premise and of the conclusion: from −1 to 1, positive if met.

        `memo` keeps what depends on the arrays alone, for further calls with the same arrays.
        """
        evaluation = FloatEvaluation(self, values, memo)
        with np.errstate(all="ignore"):
            premises = reduce(np.minimum, map(evaluation.slack, self.claim.given), np.float64(1))
            conclusion = evaluation.slack(self.claim.then)
        if not memo:
            for key, value in evaluation.known.items():
                if node_of(key) in self.scalar_free and not free_indices(node_of(key)):
                    memo[key] = value
        return np.asarray(premises), np.asarray(conclusion)

    def value(self, node: sympy.Basic, values: Mapping[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            return FloatEvaluation(self, values, {}).value(node)

    def rank(self, node: Any) -> int:
        node = unnamed(node)
        if isinstance(node, Applied | Range | Random | Chance):
            return len(node.shape)
        return (
            self.ranks.get(node.name, 0) if node.is_Symbol and not isinstance(node, Quantity) else 0
        )

    def _reads_scalars(self, node: sympy.Basic) -> bool:
        names = symbols_in(node).union(*(found.inputs for found in definitions_in(node)))
        fixed = {*self.claim.constants, *self.claim.over.size_names}
        kinds = [self.claim.over.variables.get(name) for name in names - fixed]
        return not all(isinstance(kind, Array) for kind in kinds)

    def _is_integer(self, node: Any) -> bool:
        if isinstance(node, Quantity | QuantityCall):
            return bool(node.definition.integer)
        if node.is_Symbol:
            return isinstance(self.claim.over.variables.get(node.name), Integer)
        if isinstance(node, Applied):
            return OPERATIONS[node.label].is_integer
        if isinstance(node, Random):
            return not (node.shape or laws.is_continuous(node))
        if isinstance(node, Named | Range):
            return self._is_integer(node.body)
        if node.func in (*_OPERATIONS, sympy.Abs, sympy.Mod):
            return all(map(self._is_integer, node.args))
        if node.is_Pow:
            return bool(node.exp.is_Integer and node.exp >= 0) and self._is_integer(node.base)
        return isinstance(node, sympy.Integer | sympy.ceiling | sympy.floor | Index)


class FloatEvaluation:
    def __init__(
        self, formula: FloatFormula, values: Mapping[str, Any], memo: Mapping[sympy.Basic, Any]
    ) -> None:
        self._formula = formula
        self._values = values
        self.known: dict[Any, Any] = dict(memo)
        self._axes = 2  # of cases; each open range puts one more before them

    def slack(self, node: Any) -> Any:
        if isinstance(node, Relational):
            return self._relation(node)
        if isinstance(node, Ordered):
            return self._order(node)
        if isinstance(node, Quantified):
            sign = 1 if node.label == "all" else -1
            with self._opened(node) as terms:
                return sign * terms.joined(np.min, sign * self.slack(node.body), 1.0)
        if isinstance(node, BooleanAtom):
            return np.float64(1 if node else -1)
        if isinstance(node, Quantity):
            return 2.0 * self.value(node) - 1
        parts = [self.slack(part) for part in node.args]
        if isinstance(node, CONJUNCTIONS):
            return reduce(_both, parts)
        if isinstance(node, DISJUNCTIONS):
            return -reduce(_both, [-part for part in parts])
        if isinstance(node, sympy.Implies):
            return -_both(parts[0], -parts[1])
        if isinstance(node, sympy.Equivalent):
            return np.maximum(reduce(np.minimum, parts), -reduce(np.maximum, parts))
        return -parts[0]

    def value(self, node: Any) -> Any:
        if node not in self.known:
            self.known[node] = self._compute(node)
        return self.known[node]

    def _relation(self, node: Relational) -> Any:
        left, right = self.value(node.lhs), self.value(node.rhs)
        size = self._magnitude(node.lhs) + self._magnitude(node.rhs)
        gap = right - left if node.rel_op[0] == "<" else left - right
        if node.rel_op in ("==", "!="):
            gap = -np.abs(gap) if node.rel_op == "==" else np.abs(gap)
        at_tie = 1.0 if node.rel_op in ("<=", ">=", "==") else -1.0
        if {node.lhs, node.rhs} <= self._formula.integers:
            # Between integers nothing happens, so a tie is half a step from changing.
            return (gap + at_tie / 2) / (size + 1)
        if self._formula.tracks_errors:
            reach = self._reach(node.lhs) + self._reach(node.rhs)
            gap = np.where(np.abs(gap) < ROUNDING * reach, np.where(np.isinf(gap), gap, 0), gap)
            # Against 0 alone, the slack would be ±1 and show no way.
            size = reach if sympy.S.Zero in node.args else size
        slack = gap / size
        if not np.isfinite(slack).all():
            # Sides that are both 0, or infinite, are not near changing.
            slack = np.where(np.isinf(size), np.sign(gap), slack)
            slack = np.where((left == right) & np.isnan(slack), at_tie, slack)
        return np.where(np.abs(slack) < ROUNDING, at_tie * ROUNDING, slack)

    def _order(self, node: Ordered) -> Any:
        left, right = map(self.value, node.sides)
        gap, rank = right - left if node.label == "<<" else left - right, len(node.shape)
        size = sum(map(self._reach, node.sides))
        at_tie = -1.0 if node.label == "!=" else 1.0
        if node.label in ("==", "!="):
            slack = -at_tie * float_arrays.norm(gap, rank) / size
        else:
            self.spend(gap.shape, gap.shape[-1] / _CUBE_A_UNIT)
            slack = float_arrays.least_eigenvalue(gap) / size
        slack = np.where(size == 0, at_tie, slack)
        return np.where(np.abs(slack) < ROUNDING, at_tie * ROUNDING, slack)

    def _reach(self, node: Any) -> Any:
        """A size of which rounding has changed the value by about a unit in the last place."""
        if (node, "reach") not in self.known:
            own = float_arrays.norm(self.value(node), self._formula.rank(node))
            self.known[node, "reach"] = np.fmax(own, self._inherited(node, own))
        return self.known[node, "reach"]

    def _inherited(self, node: Any, own: Any) -> Any:
        if isinstance(node, Applied):
            rounding = OPERATIONS[node.label].rounding
            if rounding in ("own", "first"):
                return own if rounding == "own" else self._reach(node.operands[0])
            return reduce(
                np.add if rounding == "sum" else np.multiply, map(self._reach, node.operands)
            )
        if isinstance(node, Named):
            return self._reach(node.body)
        if isinstance(node, Range):
            return self.known.get((node, "reach"), own)
        if node.is_Add or isinstance(node, sympy.Abs):
            return sum(map(self._reach, node.args))
        if isinstance(node, sympy.exp):
            return own * self._reach(node.args[0])
        if node.is_Mul or node.is_Pow or isinstance(node, sympy.log | Log2):
            factors = node.args[: None if node.is_Mul else 1]
            relative = sum(self._reach(x) / np.abs(self.value(x)) for x in factors)
            if node.is_Pow:
                relative = relative * np.abs(self.value(node.exp))
            return relative * own if node.is_Mul or node.is_Pow else relative
        return own

    @contextmanager
    def _opened(self, node: Any) -> Iterator[Terms]:
        """Within it the index is an array along a new first axis, and so is what depends on it."""
        lengths = [self._values[name] for name in self._formula.claim.over.size_names]
        lengths += [
            max(np.shape(self._values[x])[-rank:])
            for x, rank in self._formula.ranks.items()
            if x in self._values
        ]
        first, last = map(self.value, node.ends)
        terms = Terms(first, last, self._axes, max(lengths, default=0))
        self.spend(terms.chosen.shape)
        with self.binding({node.index: terms.positions}):
            for condition in node.filters:
                terms.keep(self.slack(condition))
            yield terms

    @contextmanager
    def binding(self, values: Mapping[Any, Floats]) -> Iterator[None]:
        outer = self.known
        self.known = {
            key: value
            for key, value in outer.items()
            if values.keys().isdisjoint(free_indices(node_of(key)))
        }
        self.known, self._axes = self.known | dict(values), self._axes + 1
        try:
            yield
        finally:
            self._axes -= 1
            closed = (key for key in self.known if not free_indices(node_of(key)))
            self.known = outer | {key: self.known[key] for key in closed}

    def _chance(self, node: Chance) -> Any:
        if laws.outcomes(node, lambda length: int(self.value(length))) > laws.MAX_OUTCOMES:
            raise TooMuchWork
        values, shares = laws.float_outcomes(node.randoms, self.value, self._axes)
        with self.binding(values):
            terms = (
                np.heaviside(self.slack(node.body), 0)
                if node.label == "P"
                else self.value(node.body)
            )
        shares = float_arrays.lifted(shares, len(node.shape))
        self.spend(np.broadcast_shapes(shares.shape, np.shape(terms)), _A_COMPARISON)
        terms = np.where(shares == 0, 0, shares * terms)
        reach = float_arrays.norm(terms, len(node.shape)).sum(axis=0)
        self.known[node, "reach"] = without_unused_axes(reach, 0)
        return without_unused_axes(terms.sum(axis=0), len(node.shape))

    def _range(self, node: Range) -> Any:
        with self._opened(node) as terms:
            body, rank = self.value(node.body), len(node.shape)
            self.spend(terms.shape_with(body, rank, is_sum=node.label == "sum"))
            if node.label == "sum":
                self.known[node, "reach"] = terms.joined(np.sum, self._reach(node.body), 0.0)
                return terms.summed(body, rank)
            if node.label == "prod":
                return terms.joined(np.prod, body, 1.0)
            sign = 1 if node.label == "min" else -1
            least = terms.joined(np.min, sign * body, np.inf)
            return np.where(terms.joined(np.sum, 1.0, 0.0) > 0, sign * least, np.nan)

    def _applied(self, node: Applied) -> Any:
        operation, values = OPERATIONS[node.label], list(map(self.value, node.operands))
        ranks = list(map(self._formula.rank, node.operands))
        cases = np.broadcast_shapes(
            *(np.shape(x)[: np.ndim(x) - r] for x, r in zip(values, ranks, strict=True))
        )
        core = [int(self.value(length)) for length in node.shape]
        if operation.is_cubic:
            core = list(np.shape(values[0])[-2:])
        self.spend((*cases, *core), 1 + operation.is_cubic * min(core or [0]) / _CUBE_A_UNIT)
        return operation.numeric(*values)

    def spend(self, shape: Sequence[int], weight: float = 1) -> None:
        self._formula.work += math.prod(shape) * weight
        if math.prod(shape) > _MOST_ENTRIES:
            raise TooMuchWork

    def _magnitude(self, node: Any) -> Any:
        """The size that a value would have if nothing in it cancelled."""
        node = unnamed(node)
        if node.is_Add or node.is_Mul:
            return reduce(_OPERATIONS[node.func], map(self._magnitude, node.args))
        if isinstance(node, sympy.Abs):
            return self._magnitude(node.args[0])
        return np.abs(self.value(node))

    def _compute(self, node: Any) -> Any:
        if isinstance(node, Quantity | QuantityCall):
            return self._call(node)
        if node.is_Symbol:
            constants = self._formula.claim.constants
            if node.name in constants:
                return np.float64(constants[node.name])
            return self._values[node.name]
        if node.is_Atom:
            return np.float64(node if node.is_extended_real else np.nan)
        if isinstance(node, Named | Chance):
            return self._chance(node) if isinstance(node, Chance) else self.value(node.body)
        if isinstance(node, Applied | Range):
            return self._applied(node) if isinstance(node, Applied) else self._range(node)
        arguments = [self.value(argument) for argument in node.args]
        if node.func in _FUNCTIONS:
            return _FUNCTIONS[node.func](*arguments)
        if node.func in _OPERATIONS:
            return reduce(_OPERATIONS[node.func], arguments)
        if node.is_Pow:
            base, exponent = arguments
            if np.ndim(exponent) == 0 and exponent >= 0:
                return base**exponent
            return np.where((base == 0) & (exponent < 0), np.nan, base**exponent)
        if not isinstance(node, sympy.ceiling | sympy.floor):
            raise InvalidInput(
                f"{type(node).__name__} cannot be used in a formula; define a quantity"
            )
        direction = 1 if isinstance(node, sympy.ceiling) else -1
        return direction * np.ceil(direction * arguments[0] - ROUNDING * np.abs(arguments[0]))

    def _call(self, node: Any) -> Any:
        definition = node.definition
        arguments = [self._values[name] for name in definition.inputs]
        arguments += [self.value(argument) for argument in node.args]
        if definition.batched:
            return np.asarray(definition.numeric(*arguments), dtype=float)
        ranks = [self._formula.ranks.get(name, 0) for name in definition.inputs]
        cores = [",".join(f"a{i}_{j}" for j in range(rank)) for i, rank in enumerate(ranks)]
        signature = ",".join(f"({core})" for core in cores + [""] * len(node.args)) + "->()"

        def one_case(*values: Any) -> float:
            try:
                return float(definition.numeric(*values))
            except (ArithmeticError, np.linalg.LinAlgError):
                return np.nan

        return np.vectorize(one_case, signature=signature, otypes=[float])(*arguments)


def node_of(key: Any) -> Any:
    """An evaluation knows values by their node, and their reach by a pair."""
    return key[0] if isinstance(key, tuple) else key


def _both(first: Any, second: Any) -> Any:
    """The slack of `and`: a false first operand guards an undefined second."""
    return np.where(first < 0, np.fmin(first, second), np.minimum(first, second))
