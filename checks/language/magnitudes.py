"""An upper bound on a random value's norm, whatever is drawn. It is often loose, or infinite."""

import math
from typing import Any

import numpy as np
import sympy

from margincheck.checks.language import laws
from margincheck.checks.language.floats import FloatEvaluation
from margincheck.checks.language.nodes import Applied, Index, Random, Range, free_indices, unnamed
from margincheck.checks.language.operations import OPERATIONS


def largest_norm(node: Any, evaluation: FloatEvaluation) -> float:
    node = unnamed(node)

    def of(part: Any) -> float:
        return largest_norm(part, evaluation)

    def entries(part: Any) -> float:
        return math.prod(map(of, getattr(unnamed(part), "shape", ())))

    if not free_indices(node):
        return float(np.linalg.norm(np.ravel(evaluation.value(node))))
    if isinstance(node, Index) or (isinstance(node, Random) and node.law == "gaussian"):
        return math.inf
    if isinstance(node, Random):
        return math.sqrt(entries(node)) * (
            1 if node.law == "uniform" else of(laws.trials_of(node)[0])
        )
    if isinstance(node, Range) and node.label != "prod":
        return of(node.body) * (1 + sum(map(of, node.ends)) if node.label == "sum" else 1)
    if isinstance(node, Applied):
        operation, first = OPERATIONS[node.label], node.operands[0]
        if operation.rounding == "product":
            return math.prod(map(of, node.operands))
        if operation.rounding == "sum":  # a number beside a vector counts for each entry
            return math.sqrt(entries(node)) * sum(map(of, node.operands))
        if operation.name in ("sum", "trace", "tail"):
            return (
                math.sqrt(entries(first)) * of(first)
                if free_indices(first) == free_indices(node)
                else math.inf
            )
        is_part = operation.name in ("[]", "diag") or (
            operation.name in ("min", "max") and not node.shape
        )
        return of(first) if is_part or operation.rounding == "first" else math.inf
    return _of_numbers(node, list(map(of, node.args))) if node.func in _KNOWN else math.inf


_KNOWN = (sympy.Add, sympy.Mul, sympy.Pow, sympy.exp, sympy.Abs, sympy.Min, sympy.Max)


def _of_numbers(node: Any, bounds: list[float]) -> float:
    if node.is_Add or node.is_Mul:
        return sum(bounds) if node.is_Add else math.prod(bounds)
    with np.errstate(over="ignore"):
        if node.is_Pow:
            return (
                float(np.power(bounds[0], bounds[1]))
                if node.exp.is_Rational and node.exp > 0
                else math.inf
            )
        return float(np.exp(bounds[0])) if isinstance(node, sympy.exp) else max(bounds)
