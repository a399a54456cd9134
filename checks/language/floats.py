"""A claim's formula on many cases at once, in floats: the signed slack that guides the search."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.quantity import Quantity, QuantityCall, definitions_in, symbols_in
from margincheck.checks.variables import Array, Integer
from margincheck.theory.arithmetic.rational import Floats

# Slack this small is rounding: the sides count as equal, and the relation's strictness decides.
ROUNDING = 1e-13
_OPERATIONS = {sympy.Add: np.add, sympy.Mul: np.multiply, sympy.Min: np.minimum}
_OPERATIONS[sympy.Max] = np.maximum


class FloatFormula:
    """Evaluates a claim over broadcast arrays of cases. NaN stands for undefined."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.ranks = {name: len(kind.axes) for name, kind in claim.over.arrays.items()}
        formulas = (*claim.given, claim.then)
        nodes = {node for formula in formulas for node in sympy.preorder_traversal(formula)}
        self.integers = {node for node in nodes if self._is_integer(node)}
        self._scalar_free = {node for node in nodes if not self._reads_scalars(node)}

    def slacks(
        self, values: Mapping[str, Any], memo: dict[sympy.Basic, Any]
    ) -> tuple[Floats, Floats]:
        """The slack of the tightest premise and of the conclusion: from −1 to 1, positive if met.

        `memo` keeps what depends on the arrays alone, for further calls with the same arrays.
        """
        evaluation = _Evaluation(self, values, memo)
        with np.errstate(all="ignore"):
            premises = reduce(np.minimum, map(evaluation.slack, self.claim.given), np.float64(1))
            conclusion = evaluation.slack(self.claim.then)
        if not memo:
            memo.update({n: v for n, v in evaluation.known.items() if n in self._scalar_free})
        return np.asarray(premises), np.asarray(conclusion)

    def _reads_scalars(self, node: sympy.Basic) -> bool:
        names = symbols_in(node).union(*(found.inputs for found in definitions_in(node)))
        kinds = [self.claim.over.variables.get(name) for name in names - set(self.claim.constants)]
        return not all(isinstance(kind, Array) for kind in kinds)

    def _is_integer(self, node: Any) -> bool:
        if isinstance(node, Quantity | QuantityCall):
            return bool(node.definition.integer)
        if node.is_Symbol:
            return isinstance(self.claim.over.variables.get(node.name), Integer)
        if node.func in (*_OPERATIONS, sympy.Abs):
            return all(map(self._is_integer, node.args))
        if node.is_Pow:
            return bool(node.exp.is_Integer and node.exp >= 0) and self._is_integer(node.base)
        return isinstance(node, sympy.Integer | sympy.ceiling | sympy.floor)


class _Evaluation:
    def __init__(
        self, formula: FloatFormula, values: Mapping[str, Any], memo: Mapping[sympy.Basic, Any]
    ) -> None:
        self._formula = formula
        self._values = values
        self.known = dict(memo)

    def slack(self, node: Any) -> Any:
        if isinstance(node, Relational):
            return self._relation(node)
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
        slack = gap / size
        if not np.isfinite(slack).all():
            # Sides that are both 0, or infinite, are not near changing.
            slack = np.where(np.isinf(size), np.sign(gap), slack)
            slack = np.where((left == right) & np.isnan(slack), at_tie, slack)
        return np.where(np.abs(slack) < ROUNDING, at_tie * ROUNDING, slack)

    def _magnitude(self, node: Any) -> Any:
        """The size that a value would have if nothing in it cancelled."""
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
        arguments = [self.value(argument) for argument in node.args]
        if node.func in _OPERATIONS:
            return reduce(_OPERATIONS[node.func], arguments)
        if node.is_Pow:
            base, exponent = arguments
            if np.ndim(exponent) == 0 and exponent >= 0:
                return base**exponent
            return np.where((base == 0) & (exponent < 0), np.nan, base**exponent)
        if isinstance(node, sympy.Abs):
            return np.abs(arguments[0])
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


def _both(first: Any, second: Any) -> Any:
    """The slack of `and`: a false first operand guards an undefined second."""
    return np.where(first < 0, np.fmin(first, second), np.minimum(first, second))
