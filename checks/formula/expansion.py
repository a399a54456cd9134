"""A formula on one case, as an expression in the unknowns that stand for some bound names."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from margincheck.checks.extrema import conditions
from margincheck.checks.extrema.conditions import Condition, every, negation, some, test
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown, choice, total, unknown
from margincheck.checks.formula.expanded_operations import Operations
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Index,
    Logic,
    Named,
    Node,
    OverKind,
    Range,
    without_implies,
)
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.errors import TooClose

if TYPE_CHECKING:
    from margincheck.checks.formula.evaluation import Evaluation

_MOST_STEPS = 20_000


class Sides(NamedTuple):
    """Where a condition holds, and where it fails. Anywhere else it has no value."""

    holds: Condition
    fails: Condition

    def negated(self) -> "Sides":
        return Sides(self.fails, self.holds)


class Expansion:
    """A value is an Expression, or an array of those."""

    def __init__(self, evaluation: "Evaluation") -> None:
        self._evaluation, self._steps = evaluation, 0
        self._needs: list[Condition] = []  # for the values so far to exist
        self._operations = Operations(lambda condition: self._needs.append(condition))
        self.symbols: dict[Node, Any] = {}  # the unknowns of each bound name
        self.unknowns: list[Atom] = []
        self.wholes: frozenset[Atom] = frozenset()

    def opened(self, binders: Sequence[OverKind]) -> Condition:
        """Gives each index its unknowns. Returns the condition that they are allowed."""
        allowed = []
        for each in binders:
            shape, first = self._evaluation.lengths(each.index), len(self.unknowns)
            own = [unknown(first + place) for place in range(math.prod(shape))]
            self.unknowns += own
            self.wholes |= frozenset(own if each.kind.is_whole else ())
            self.symbols[each.index] = _as_array(list(map(Expression.of, own))).reshape(shape)[()]
            allowed.append(self._all(iter((*each.members, *each.filters))).holds)
            if allowed[-1] is False:
                break
        return every(allowed)

    def with_needs(self, node: Node) -> tuple[Any, Condition]:
        """Its value, and the condition under which it has one."""
        with self._collecting() as needs:
            found = self._value(node)
        return found, every(needs)

    def sides(self, node: Node) -> Sides:
        if not self._reads_unknowns(node):
            holds = self._evaluation.decides([node])
            return Sides(holds, not holds)
        match node:
            case Named(_, body):
                return self.sides(body)
            case Comparison():
                return self._comparison(node)
            case Logic():
                return self._logic(without_implies(node))
            case Range() | OverKind():
                return self._quantified(node)
        raise Unshown("it reads a quantity in Python")

    @contextmanager
    def _collecting(self) -> Iterator[list[Condition]]:
        outer, self._needs = self._needs, []
        try:
            yield self._needs
        finally:
            self._needs = outer

    def _reads_unknowns(self, node: Node) -> bool:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unshown("it has too many terms")
        return any(each in self.symbols for each in node.unbound)

    def _positions(self, node: Range) -> closing[Generator[int, None, None]]:
        if any(map(self._reads_unknowns, (node.first, node.last))):
            raise Unshown("the end of a range reads its variable")
        return closing(self._evaluation.positions(node))

    def _comparison(self, node: Comparison) -> Sides:
        with self._collecting() as needs:
            left, right = map(self._value, node.sides)
        gap = right - left if node.sign[0] == ">" else left - right
        if node.sign in ("<<", ">>"):
            holds = conditions.semidefinite((-gap - gap.T).tolist())
        elif node.of_arrays:
            holds = every(test(each, "==") for each in gap.flat)
            differs = test(total((gap * gap).flat), "!=")
            sides = Sides(every([*needs, holds]), every([*needs, differs]))
            return sides if node.sign == "==" else sides.negated()
        else:
            holds = test(gap, node.sign.replace(">", "<"))
        return Sides(every([*needs, holds]), every([*needs, negation(holds)]))

    def _logic(self, node: Logic) -> Sides:
        if node.word == "not":
            return self.sides(node.operands[0]).negated()
        if node.word == "iff":
            holds, fails = zip(*map(self.sides, node.operands), strict=True)
            has_value = every(map(some, zip(holds, fails, strict=True)))
            mixed = every([has_value, some(holds), some(fails)])
            return Sides(some([every(holds), every(fails)]), mixed)
        if node.word == "and":
            return self._all(iter(node.operands))
        return self._all(Logic("not", (each,)) for each in node.operands).negated()

    def _all(self, nodes: Iterator[Node]) -> Sides:
        """An `and`, in which an operand is read only if those before it hold."""
        holding: list[Condition] = []
        failing: list[Condition] = []
        doubtful: list[Condition] = []  # the operands so far that may have no value
        for node in nodes:
            own = self.sides(node)
            failing.append(every([*doubtful, own.fails]))
            holding.append(own.holds)
            if own.holds is False:
                break
            if own.fails != negation(own.holds):
                doubtful = list(holding)
        return Sides(every(holding), some(failing))

    def _quantified(self, node: Range | OverKind) -> Sides:
        body = node.body if node.word == "all" else Logic("not", (node.body,))
        if isinstance(node, Range):
            left_out = [Logic("not", (each,)) for each in node.filters]
            instance = Logic("or", (*left_out, body)) if left_out else body
            with self._positions(node) as positions:
                own = [self.sides(instance) for _ in positions]
            found = Sides(every(x.holds for x in own), some(x.fails for x in own))
        else:
            fails = self._some_value_fails(node, body)
            found = Sides(negation(fails), fails)
        return found if node.word == "all" else found.negated()

    def _some_value_fails(self, node: OverKind, body: Node) -> Condition:
        outer, first = dict(self.symbols), len(self.unknowns)
        try:
            allowed = self.opened([node])
            fails = allowed is not False and every([allowed, self.sides(body).fails])
        finally:
            self.symbols = outer
        own = self.unknowns[first : first + math.prod(self._evaluation.lengths(node.index))]
        return conditions.exists(own, self.wholes.intersection(own), fails)

    def _value(self, node: Node) -> Any:
        if not self._reads_unknowns(node):
            return _as_expressions(self._evaluation.value(node))
        match node:
            case Index():
                return self.symbols[node]
            case Named(_, body):
                return self._value(body)
            case Apply():
                return self._operations.applied(node, list(map(self._operand, node.operands)))
            case Choice(then, condition, otherwise):
                return self._chosen(self.sides(condition), then, otherwise)
            case Range():
                return self._range(node)
            case Chance():
                return self._mean(node)
        raise Unshown("a sequence, or a sup inside another, reads its variable")

    def _operand(self, node: Node) -> Any:
        """The p of a norm may be infinite."""
        if not self._reads_unknowns(node) and isinstance(x := self._evaluation.value(node), float):
            return x
        return self._value(node)

    def _chosen(self, sides: Sides, then: Node, otherwise: Node | Any) -> Any:
        """`otherwise` is a formula, or a value."""
        branches, needs = [], []
        for where, branch in zip(sides, (then, otherwise), strict=True):
            is_read = isinstance(branch, Node) and where is not False
            value, own = self.with_needs(branch) if is_read else (branch, True)
            branches.append(value)
            needs.append(every([where, own]))
        if needs[0] != negation(needs[1]):
            self._needs.append(some(needs))
        if sides.holds is False and sides.fails is False:
            raise Unshown("it has no value anywhere")
        if sides.holds is False or sides.fails is False:
            return branches[1 if sides.holds is False else 0]
        return np.frompyfunc(lambda a, b: choice(sides.holds, a, b), 2, 1)(*branches)

    def _range(self, node: Range) -> Any:
        neutral, terms = Expression.of(int(node.word == "prod")), []
        with self._positions(node) as positions:
            for _ in positions:
                passes = self._all(iter(node.filters))
                if not isinstance(passes.holds, bool) and node.word in ("min", "max"):
                    raise Unshown("the filter of a min or a max reads its variable")
                if passes != (False, True):
                    terms.append(self._chosen(passes, node.body, neutral))
        return self._operations.joined(node.word, terms, self._evaluation.lengths(node))

    def _mean(self, node: Chance) -> Any:
        terms = []
        with closing(self._evaluation.outcomes(node)) as outcomes:
            for share in outcomes:
                if node.word == "E":
                    terms.append(self._value(node.body) * share)
                else:
                    own = self.sides(node.body)
                    self._needs.append(own.holds == negation(own.fails) or some(own))
                    terms.append(choice(own.holds, Expression.of(share), Expression.of(0)))
        return self._operations.joined("sum", terms, self._evaluation.lengths(node))


def _as_array(entries: list[Expression]) -> np.ndarray:
    return np.array(entries, dtype=object)


def _as_expression(value: object) -> Expression:
    if not isinstance(value, Exact):
        raise Unshown("a number beside its variable is infinite, or only known within bounds")
    if isinstance(value, Algebraic) and value.square is None:
        with suppress(TooClose):
            value = value.simplified()
    return Expression.of(value)


_as_expressions = np.frompyfunc(_as_expression, 1, 1)
