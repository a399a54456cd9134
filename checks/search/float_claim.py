"""A claim in floats: the slack of its premises and of its conclusion, which guides the search."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from margincheck.checks.formula.floats import FloatEvaluation, Key, Setting, node_of
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Node,
    OverKind,
    Range,
    Variable,
    Word,
    name_of,
    parts,
    shape_of,
)
from margincheck.checks.kinds import Integer
from margincheck.checks.model.claim import Claim
from margincheck.checks.operations.entry import ArrayOperation
from margincheck.theory.arithmetic.rational import Floats

# A prelude's quantities are computed accurately, and these operations lose few of their digits. A
# formula made of these alone need not track its rounding errors.
_HARMLESS = {
    None,
    "+",
    "-",
    "*",
    "/",
    "^",
    "sqrt",
    "abs",
    "min",
    "max",
    "floor",
    "ceil",
    "pi",
    "oo",
}


# A batch of values for each variable, by name.
FloatValues: TypeAlias = Mapping[str, Floats | np.float64]
# What a formula has computed from one batch of arrays. Each kind of formula keeps its own things.
Memo: TypeAlias = dict[Key, Any]


class FloatClaim(Setting):
    """Evaluates a claim on arrays of cases: a row for each choice of its arrays, and a column for
    each choice of its numbers."""

    def __init__(self, claim: Claim) -> None:
        self.claim, domain = claim, claim.over
        nodes = list(dict.fromkeys(parts(*claim.formulas)))
        self.has_operations = any(
            isinstance(x, Range | Chance | OverKind)
            or (isinstance(x, Apply) and (x.shape or isinstance(x.operation, ArrayOperation)))
            for x in nodes
        )
        is_harmless = claim.definitions and set(map(name_of, nodes)) <= _HARMLESS
        super().__init__(
            ranks={name: len(kind.axes) for name, kind in domain.arrays.items()},
            whole_names={n for n, kind in domain.variables.items() if isinstance(kind, Integer)},
            size_names=domain.size_names,
            tracks_errors=self.has_operations or not is_harmless,
        )
        self._constants = {name: np.float64(value) for name, value in claim.constants.items()}
        self.of_arrays_alone = self.reading_only({*domain.arrays, *domain.size_names})
        # If a matrix depends on the numbers, each value of those costs a matrix operation.
        self.is_costly = any(
            isinstance(x, Apply | Range) and len(shape_of(x)) == 2
            for x in nodes
            if x not in self.of_arrays_alone
        )
        self.is_costly |= any(
            isinstance(x, OverKind)
            or (isinstance(x, Apply) and bool(getattr(x.operation, "largest", ())))
            or (isinstance(x, Apply) and bool(getattr(x.operation, "searched", ())))
            for x in nodes
            if x not in self.of_arrays_alone
        )

    def reading_only(self, names: set[str]) -> set[Node]:
        """The parts of the claim that depend on no other variables than these."""
        names, found = {*names, *self.claim.constants}, set[Node]()
        for node in reversed(list(parts(*self.claim.formulas))):
            read = node.definition.inputs if isinstance(node, Word) else ()
            read = (node.name,) if isinstance(node, Variable) else read
            if names.issuperset(read) and found.issuperset(node.children):
                found.add(node)
        return found

    def evaluation(self, values: FloatValues, known: Memo | None = None) -> FloatEvaluation:
        return FloatEvaluation(self, {**values, **self._constants}, known)

    def slacks(self, values: FloatValues, memo: Memo) -> tuple[Floats, Floats]:
        """Returns the slack of the tightest premise, and that of the conclusion.

        `memo` keeps what depends on the arrays alone, for further calls with the same arrays.
        """
        evaluation = self.evaluation(values, memo)
        with np.errstate(all="ignore"):
            premises: Floats | np.float64 = np.float64(1)
            for premise in self.claim.premises:
                premises = np.minimum(premises, _kept_slack(evaluation, premise))
            conclusion = _kept_slack(evaluation, self.claim.conclusion)
        for key, value in () if memo else evaluation.known.items():
            if node_of(key) in self.of_arrays_alone and not node_of(key).unbound:
                memo[key] = value
        return np.asarray(premises), np.asarray(conclusion)

    def value(self, node: Node, values: FloatValues) -> Floats:
        with np.errstate(all="ignore"):
            return self.evaluation(values).value(node)


def _kept_slack(evaluation: FloatEvaluation, condition: Node) -> Floats:
    """The slack is kept with the values, so that a memo has it if it reads the arrays alone."""
    if (condition, "slack") not in evaluation.known:
        evaluation.known[condition, "slack"] = evaluation.slack(condition)
    return evaluation.known[condition, "slack"]
