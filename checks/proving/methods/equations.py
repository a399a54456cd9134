"""Rewrites by the premises' equations, by a sequence's rule, or by each value of a count."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from margincheck.checks.formula.building import applied, compared
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Logic,
    Node,
    Number,
    Range,
    Recurrence,
    Variable,
    distinct_parts,
    is_zero,
    number,
    parts_of_type,
    shape_of,
)
from margincheck.checks.kernel.encoding.abstraction import by_its_rule
from margincheck.checks.kernel.encoding.chains import Chain, Chains, added, scaled
from margincheck.checks.kernel.encoding.terms import ONE, NoMethod, monomial
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kinds import Integer
from margincheck.checks.operations.function_values import GRADIENTS, VALUES
from margincheck.checks.proving.letters import factors_of, formulas_of_letters, product_of
from margincheck.checks.proving.methods.method import Method, Move, Plan, Solution, move
from margincheck.checks.proving.reading import asserted, lower_and_upper, with_part
from margincheck.checks.proving.solving import simplified
from margincheck.theory.errors import InvalidInput

_MOST_CASES, _MOST_REWRITINGS = 8, 48


class Equations(Method):
    def plans(self) -> Iterator[Plan]:
        then = self.conclusion
        if not isinstance(then, Comparison):
            return
        if cases := self._by_cases(then):
            yield cases
        if term := self._latest_term(then):
            rewriting = rewritten_by(self.goal, then, term, plain(by_its_rule(term)))
            yield [move("next_term", term=term), *rewriting]
        opaque = set(distinct_parts(*_arguments_of_functions(then)))
        for left, right in _sides(self.goal.given):
            is_a_definition = isinstance(left, Variable) and left not in distinct_parts(right)
            if is_a_definition and not isinstance(right, Variable) and left in opaque:
                yield rewritten_by(self.goal, then, left, right)
                return

    def hints(self) -> Iterator[Move]:
        """A function of equal arguments has equal values."""
        calls = [x for x in self.closed_parts if _is_opaque(x)]
        for left, right in _sides(self.goal.given):
            for call in calls:
                if left is not call and left in distinct_parts(call):
                    yield equal(self.goal, left, right, call)

    def answers(self, solution: Solution, taken: Sequence[Node]) -> Iterator[Move]:
        """Rewrites each product of arrays that the solver has read, and that has a side's word."""
        equations = [x for x in _equations([*self.goal.given, *taken]) if x.of_arrays]
        if not equations:
            return
        encoding = solution.problem.encoding
        chains, formulas = encoding.shared.chains, formulas_of_letters(encoding, self.closed_parts)
        loops = [x for i, x in chains.of_unknown.items() if solution.is_read(monomial({i: 1}))]
        found: list[Move] = []
        for equation in equations:
            left, right = with_shapes(equation)
            blank = Index(self.goal.new_name("Z"), shape=shape_of(left))
            with suppress(NoMethod):
                forms = [encoding.arrays.form(each).form for each in (left, right)]
                gap = added(forms[0], scaled(forms[1], -ONE))
                words = [x for x in gap if len(x) == max(map(len, gap))]
                for around in (x for loop in loops for x in _around(words, loop, chains)):
                    with suppress(KeyError, InvalidInput):
                        before, after = (factors_of(each, formulas) for each in around)
                        inside = product_of([*before, blank, *after])
                        inside = applied("trace", inside) if shape_of(inside) else inside
                        found.append(
                            move("equal", index=blank, left=left, right=right, inside=inside)
                        )
        yield from sorted(dict.fromkeys(found), key=_length)[:_MOST_REWRITINGS]
        # The square of a long word may be what an equation shortens.
        for loop in (x for x in loops if len(x) > 3 and chains.letters[x[0][0]].columns is None):
            with suppress(KeyError, InvalidInput):
                first, *rest = factors_of(loop, formulas)
                yield move("square", left=first, right=product_of(rest))

    def _by_cases(self, then: Comparison) -> Plan:
        """A whole variable that says how far something goes takes each of its few values."""
        ends = [x.at for x in parts_of_type(Recurrence, then)]
        ends += [x.last for x in parts_of_type(Range, then) if _reads_a_function(x)]
        for count in parts_of_type(Variable, *ends):
            if values := self._values_of(count):
                plan: list[Move] = []
                for value in map(number, values):
                    case = compared(count, "==", value), with_part(then, count, value)
                    plan.append(move("have", statement=Logic("implies", case)))
                    plan += _for_each_side(self.goal, then, count, value)
                return plan
        return ()

    def _values_of(self, count: Variable) -> range:
        kind = self.goal.numbers.get(count.name)
        if not isinstance(kind, Integer) or kind.low is None or count.name in self.goal.introduced:
            return range(0)
        lows, highs = [int(kind.low)], []
        for each in (x for x in self.goal.given if isinstance(x, Comparison)):
            lower, upper = lower_and_upper(each)
            pairs = [(lower, upper), (upper, lower)] if each.sign == "==" else [(lower, upper)]
            for low, high in pairs if each.sign != "!=" else ():
                if low is count and isinstance(bound := constant(high), Fraction):
                    highs.append(bound // 1 if "=" in each.sign else -(-bound // 1) - 1)
                if high is count and isinstance(bound := constant(low), Fraction):
                    lows.append(-(-bound // 1) if "=" in each.sign else bound // 1 + 1)
        values = range(max(lows), min(highs) + 1) if highs else range(0)
        return values if min(highs, default=0) <= _MOST_CASES else range(0)

    def _latest_term(self, then: Comparison) -> Recurrence | None:
        """A term that is read beside the one before it."""
        terms = [x for x in parts_of_type(Recurrence, then) if not x.unbound]
        for term in (each for each in terms if constant(each.at) is None):
            gaps = [
                simplified(written("a - b", a=term.at, b=x.at))
                for x in terms
                if x.rule is term.rule
            ]
            lags = [constant(each) for each in gaps if constant(each) is not None]
            if min(lags) == 0 and max(lags) >= len(term.firsts):
                return term
        return None


def equal(goal: Goal, left: Node, right: Node, part: Node, *, proving: bool = False) -> Move:
    """The step which says that a part is the same with `right` in the place of `left`."""
    blank = Index(goal.new_name("Z"), shape=shape_of(left))
    inside = with_part(part, left, blank)
    return move("equal", index=blank, left=left, right=right, inside=inside, proving=proving)


def rewritten_by(goal: Goal, then: Node, left: Node, right: Node, *, proving: bool = False) -> Plan:
    """Proves the conclusion with `right` in the place of `left`, and carries that over."""
    rewritten = move("have", statement=with_part(then, left, right))
    return [*_for_each_side(goal, then, left, right, proving=proving), rewritten]


def with_shapes(equation: Comparison) -> tuple[Node, Node]:
    """Its sides, with an array in the place of a 0."""
    left, right = equation.sides[:: -1 if is_zero(equation.left) else 1]
    return left, applied("*", 0, left) if is_zero(right) and shape_of(left) else right


def _for_each_side(
    goal: Goal, then: Node, left: Node, right: Node, *, proving: bool = False
) -> list[Move]:
    sides = [each for each in then.children if left in distinct_parts(each)]
    return [equal(goal, left, right, each, proving=proving) for each in sides]


def _equations(premises: Sequence[Node]) -> list[Comparison]:
    found = (x for x in asserted(premises) if isinstance(x, Comparison) and x.sign == "==")
    return [each for each in dict.fromkeys(found) if each.left is not each.right]


def _sides(premises: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """The sides of each equation that is stated outright, in both orders."""
    for each in _equations([x for x in premises if not isinstance(x, Logic)]):
        left, right = with_shapes(each)
        yield from (x for x in [(left, right), (right, left)] if not isinstance(x[0], Number))


def _is_opaque(node: Node) -> bool:
    """Whether the encoding knows it only as some function of its arguments."""
    if isinstance(node, Apply) and any(map(shape_of, node.operands)):
        return node.name not in ("+", "-", "*", "@", ".T", "[]", "", "norm", "trace", "outer")
    return isinstance(node, Recurrence)


def _reads_a_function(formula: Node) -> bool:
    return any(x.name in (*VALUES, *GRADIENTS) for x in parts_of_type(Apply, formula))


def _arguments_of_functions(formula: Node) -> list[Node]:
    calls = (x for x in parts_of_type(Apply, formula) if x.name in (*VALUES, *GRADIENTS))
    return [each.operands[1] for each in calls]


def _around(words: list[Chain], loop: Chain, chains: Chains) -> Iterator[tuple[Chain, Chain]]:
    """What stands before and after each of the words, wherever a trace's chain has one."""
    for chain in (loop, chains.flipped(loop)):
        is_a_number = chains.letters[chain[0][0]].columns is None
        turns = [chain] if is_a_number else [chain[i:] + chain[:i] for i in range(len(chain))]
        for turn in turns:
            for word in words:
                for start in range(len(turn)) if is_a_number else [0]:
                    if turn[start : start + len(word)] == word:
                        yield turn[:start], turn[start + len(word) :]


def _length(step: Move) -> int:
    inside = dict(step.arguments)["inside"]
    assert isinstance(inside, Node)
    return sum(1 for _ in distinct_parts(inside))
