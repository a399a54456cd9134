"""The exact evaluator on one small case, taught the few forms that only the kernel writes."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from margincheck.checks.formula import laws
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.evaluation import Truth, Unmeasured
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Index,
    Node,
    Order,
    OverKind,
    Random,
    Word,
    applies,
    distinct_parts,
)
from margincheck.checks.formula.words import CLASSES
from margincheck.checks.kernel.audit import stand_ins
from margincheck.checks.kernel.encoding.meanings import OrOne
from margincheck.checks.kernel.plain import Holds, InClass
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.operations.function_values import VALUES
from margincheck.checks.preludes import PRELUDES
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.errors import LimitExceeded, Undecided

MOST_ENTRIES = 150  # of an array
_OUR_WORDS = {word for prelude in PRELUDES.values() for word in prelude.words}


class Missing(Enum):
    NO_VALUE = "no value"
    UNDECIDED = "undecided"


Given: TypeAlias = int | Exact | Vector | Matrix  # the value of a variable
Found: TypeAlias = Exact | float | Exacts | bool | Missing


class Case(Unmeasured):
    """`seed` says which of the audit's cases it is. An array that is given as () has no value.

    An order of growth is read along the sequence that stays at this case: it holds if some
    constant serves here.
    """

    most_terms = 1500  # of work on one formula; past that it counts as undecided
    most_steps = 100  # of a recurrence

    def __init__(self, values: Mapping[str, Given], seed: int, *, is_thorough: bool = False):
        """Only a case that `is_thorough` runs the convex programs behind some words."""
        super().__init__(values)
        self.seed, self.is_thorough = seed, is_thorough
        self._found: dict[Node, Found] = {}

    def with_values(self, values: Mapping[str, Given]) -> "Case":
        """The same case with further variables."""
        wider = Case({**self.values, **values}, self.seed, is_thorough=self.is_thorough)
        wider.known = dict(self.known)
        wider._found = {node: x for node, x in self._found.items() if node.free.isdisjoint(values)}
        return wider

    def find(self, node: Node) -> Found:
        """The value of a formula, or the truth of a condition. An open index is 1 or 2."""
        if node not in self._found:
            self._found[node] = self._evaluated(node)
        return self._found[node]

    def _evaluated(self, node: Node) -> Found:
        if not all(isinstance(each, Index) and not each.shape for each in node.unbound):
            return Missing.UNDECIDED
        self._bound, self._terms = dict.fromkeys(node.unbound, 1 + self.seed % 2), 0
        self.compared = {}
        try:
            with algebraic.by_balls_alone():
                found = self.truth(node).holds if node.is_condition else self.value(node)
        except Undefined:
            return Missing.NO_VALUE
        except (Undecided, LimitExceeded):
            return Missing.UNDECIDED
        return Missing.UNDECIDED if isinstance(found, Bracket) else found

    def __str__(self) -> str:
        def shown(value: Given) -> str:
            return f"[{', '.join(map(shown, value))}]" if isinstance(value, tuple) else str(value)

        pairs = ", ".join(f"{name} = {shown(value)}" for name, value in self.values.items())
        return f"at {pairs}" if pairs else "on its one case"

    def truth(self, node: Node) -> Truth:
        match self._found.get(node) if not node.unbound else None:
            case bool(holds):
                return Truth(holds, 1.0)
            case Missing.NO_VALUE:
                raise Undefined("it had no value before")
            case Missing.UNDECIDED:
                raise Undecided("it was undecided before")
        if isinstance(node, Holds):
            try:
                return self.truth(node.condition)
            except Undefined:
                return Truth(False, 1.0)
        if isinstance(node, InClass):
            return self.truth(CLASSES[node.word].measured(**node.named))
        if isinstance(node, OverKind):
            self._require_typed(node)
        if isinstance(node, Order):
            if any(isinstance(self.value(side), float) for side in (node.left, node.right)):
                raise Undecided("a side of an order is infinite")
            return self.every(
                written("b > 0 or a == 0 and b == 0", a=a, b=b) for a, b in node.bounds
            )
        return super().truth(node)

    def _require_typed(self, node: OverKind) -> None:
        """The bounds on a range over a kind know no stand-in law, and no form of the kernel's.

        On a function that is a variable they take seconds.
        """
        for part in distinct_parts(node):
            has_a_stand_in = isinstance(part, Random) and laws.is_continuous(part)
            if has_a_stand_in or isinstance(part, Holds | InClass) or applies(part, *VALUES):
                raise Undecided("the audit cannot bound this range over a kind")

    def _of_arrays(self, node: Comparison) -> Truth:
        if node.sign in ("<<", ">>") and not all(
            arrays.is_rational(np.atleast_1d(self._plain(x))) for x in node.sides
        ):
            raise Undecided("the eigenvalues of an irrational matrix take too long")
        return super()._of_arrays(node)

    def every(self, nodes: Iterable[Node], wanted: bool = True, *, in_order: bool = False) -> Truth:
        """An undecided operand may have no value, so in order no later one settles the whole."""
        if in_order:
            return Truth(all(self.truth(each).holds == wanted for each in nodes), 1.0)
        return super().every(nodes, wanted)

    def _compute(self, node: Node) -> Value | Exacts:
        if isinstance(node, OverKind):
            self._require_typed(node)
        if not isinstance(node, OrOne):
            return super()._compute(node)
        try:
            found = self.value(node.formula)
        except Undefined:
            return Fraction(1)
        return Fraction(1) if isinstance(found, float) else found

    def _variable(self, name: str) -> Value | Exacts:
        if name not in self.values:
            raise Undecided(f"the audit has no value for {name}")
        if isinstance(self.values[name], tuple) and not self.values[name]:
            raise Undefined("an array with no entries")
        return super()._variable(name)

    def _call(self, node: Word) -> object:
        if not self._may_call(node.definition):
            raise Undecided(f"the audit does not compute {node.definition.name} here")
        return super()._call(node)

    def _may_call(self, word: Definition) -> bool:
        is_quick = word.numeric is not None
        has_inputs = all(name in self.values for name in word.inputs)
        return word in _OUR_WORDS and has_inputs and (is_quick or self.is_thorough)

    def _chance(self, node: Chance) -> Value | Exacts:
        if any(self.value(size) < 1 for size in laws.sizes_of_draws(*node.randoms)):
            raise Undecided("a random name does not exist on this case")
        if any(math.prod(self.lengths(each)) > MOST_ENTRIES for each in node.randoms):
            raise Undecided("a random array is too large for the audit")
        if node.randoms and not any(map(laws.is_continuous, node.randoms)):
            return super()._chance(node)
        return stand_ins.mean(node, self)

    def _random(self, node: Random) -> Value | Exacts:
        if laws.is_continuous(node):
            return self._bound[node].value(self.lengths(node))
        return super()._random(node)

    def at_outcome(self, node: Node, outcome: Mapping[Random, object]) -> Value | Exacts:
        """The value of a formula where its draws have this outcome. A condition is 1 or 0."""
        with self.binding(outcome):
            self.spend(1)
            return Fraction(self.decides([node])) if node.is_condition else self.value(node)
