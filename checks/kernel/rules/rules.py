"""The rules of a proof. Each adds premises to a goal, and may ask for other goals first.

A rule is sound if what it adds is true on every case that meets the goal's premises, once those
other goals are proved. A condition may have no value, so each rule says which it means: that the
condition `Holds`, or only that it `never_fails`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from margincheck.checks import kinds
from margincheck.checks.formula import laws
from margincheck.checks.formula.binding import bound_to, new_index, substituted
from margincheck.checks.formula.building import applied, chained, compared
from margincheck.checks.formula.derivatives import derivative
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Index,
    Logic,
    Node,
    Number,
    Order,
    Random,
    Range,
    Variable,
    applies,
    distinct_parts,
    number,
    shape_of,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import Holds, has_value, never_fails, opposite
from margincheck.checks.kernel.rules.stepping import stepped
from margincheck.theory.errors import InvalidInput

_ANY_REAL = kinds.Real(None, None)
_RANGES = {
    "rademacher": "x^2 == 1",
    "uniform": "-1 <= x <= 1",
    "bernoulli": "x^2 == x",
    "binomial": "0 <= x <= n",
}


class Applied(NamedTuple):
    """A goal with the premises that a rule adds, and the `sides` that must be proved first.

    The rest is for the audit. `witness` is a formula for a number that the rule says exists, and
    `values` has what a lemma's variables stand for, wherever the `guards` hold.
    """

    goal: Goal
    sides: Sequence[Goal] = ()
    witness: Node | None = None
    values: Mapping[str, Node] = MappingProxyType({})
    guards: Sequence[Node] = ()


RULES: dict[str, Callable[..., Applied]] = {}


def rule(function: Callable[..., Applied]) -> Callable[..., Applied]:
    RULES[function.__name__] = function
    return function


class Span(NamedTuple):
    """An index, and the ends of the range that it runs over."""

    at: Index
    first: Node
    last: Node


def _span(
    index: Node | None = None, first: Node | None = None, last: Node | None = None
) -> Span | None:
    """The range that a step names, or None if it is about a mean."""
    if index is None:
        return None
    if not isinstance(index, Index) or first is None or last is None:
        raise InvalidInput("a range needs an index and two ends")
    return Span(index, first, last)


def whenever(conditions: Sequence[Node], consequence: Node) -> Node:
    """The consequence, on the cases where all the conditions hold."""
    if not conditions:
        return consequence
    return Logic("implies", (Logic("and", tuple(map(Holds, conditions))), consequence))


@rule
def have(goal: Goal, statement: Node, surely: bool = False) -> Applied:
    """A statement that is proved first may be used afterwards."""
    if surely:
        return Applied(goal.assuming(Holds(statement)), [goal.asking(Holds(statement))])
    return Applied(goal.assuming(never_fails(statement)), [goal.asking(statement)])


@rule
def tangent(goal: Goal, at: Node, strictly: bool = False) -> Applied:
    """The logarithm lies below its tangent at 1, and touches it only there."""
    text = "w == oo or w == 1 or log(w) < w - 1" if strictly else "log(w) <= w - 1"
    return Applied(goal.assuming(never_fails(written(text, w=at))))


@rule
def logarithms(goal: Goal, left: Node, right: Node) -> Applied:
    """Two positive numbers are in the order of their logarithms. The solvers find this easier."""
    text = "(a <= b iff log(a) <= log(b)) and (a >= b iff log(a) >= log(b))"
    return Applied(goal.assuming(never_fails(written(text, a=left, b=right))))


@rule
def rises(
    goal: Goal, index: Index, function: Node, low: Node, high: Node, strictly: bool = False
) -> Applied:
    """A function rises if it has a value on an interval, and inside a derivative that is ≥ 0."""
    point, sign = Variable(index.name), ">" if strictly else ">="
    ends = {"a": low, "s": point, "b": high}
    varying = [each for each in distinct_parts(function) if index in each.unbound]
    fixed = [x for each in varying for x in each.children if index not in x.unbound]
    # Only with a positive base is a power continuous in its exponent.
    powers = [x.operands for x in varying if applies(x, "^") and index in x.operands[1].unbound]
    fixed = [each for each in fixed if not isinstance(each, Number | Variable)]
    is_continuous = [written("-oo < x < oo", x=each) for each in (function, *fixed)]
    is_continuous += [written("x > 0", x=base) for base, _ in powers]
    slope = compared(derivative(function, index), sign, number(0))
    sides = [
        goal.with_variable(point, _ANY_REAL)
        .assuming(written(between, **ends))
        .asking(Holds(bound_to(wanted, {index: point})))
        for between, wanted in (
            ("a <= s <= b", Logic("and", tuple(dict.fromkeys(is_continuous)))),
            ("a < s < b", slope),
        )
    ]
    first, last = (bound_to(function, {index: end}) for end in (low, high))
    known = whenever([written("-oo < a < b < oo", **ends)], Holds(compared(last, sign, first)))
    is_level = whenever([written("a == b", **ends)], never_fails(compared(last, "==", first)))
    return Applied(goal.assuming(known, is_level), sides)


@rule
def square(
    goal: Goal,
    left: Node,
    right: Node | None = None,
    weight: Node | None = None,
    second_weight: Node | None = None,
) -> Applied:
    """For semidefinite p and q, trace(aᵀ·p·b·q) is an inner product of the arrays a and b."""
    weights = {n: x for n, x in (("p", weight), ("q", second_weight)) if x is not None}
    middle = "((p + p.T)/2) @ b" if weight else "b"
    if second_weight:
        middle += " @ ((q + q.T)/2)"
    text = f"trace(a.T @ {middle})" if shape_of(left)[1:] else f"a @ {middle}"
    if not shape_of(left) or (second_weight and not shape_of(left)[1:]):
        raise InvalidInput("a square takes matrices, or vectors with one weight")
    known = _inner_products(lambda a, b: written(text, a=a, b=b, **weights), left, right)
    conditions = [compared(each, ">>", number(0)) for each in weights.values()]
    return Applied(goal.assuming(whenever(conditions, known)))


@rule
def every_vector(goal: Goal, index: Index, matrix: Node) -> Applied:
    """A matrix p is semidefinite if z @ p @ z is never negative."""
    vector = Variable(index.name, shape_of(matrix)[:1])
    side = goal.with_variable(vector, kinds.Array(("",)))
    side = side.asking(written("z @ p @ z >= 0", z=vector, p=matrix))
    return Applied(goal.assuming(never_fails(compared(matrix, ">>", number(0)))), [side])


@rule
def termwise(goal: Goal, term: Node, strictly: bool = False, **over: Node) -> Applied:
    """A sum or a mean of what is never negative is not negative."""
    sign, span = ">" if strictly else ">=", _span(**over)
    side = _at_any_point(goal, compared(term, sign, number(0)), span)
    has_terms = [compared(span.first, "<=", span.last)] if span and strictly else []
    known = never_fails(compared(_total(term, span), sign, number(0)))
    return Applied(goal.assuming(whenever(has_terms, known)), [side])


@rule
def cauchy_schwarz(
    goal: Goal, left: Node, right: Node, weight: Node | None = None, **over: Node
) -> Applied:
    """The sum or the mean of p·a·b is an inner product of the numbers a and b, if p ≥ 0."""
    weights, span = [weight] if weight else [], _span(**over)
    if any(map(shape_of, (left, right, *weights))):
        raise InvalidInput("Cauchy–Schwarz for a sum or a mean takes numbers")
    known = _inner_products(lambda a, b: _total(applied("*", *weights, a, b), span), left, right)
    sides = [_at_any_point(goal, compared(each, ">=", number(0)), span) for each in weights]
    return Applied(goal.assuming(known), sides)


@rule
def every_index(
    goal: Goal, statement: Node, index: Index, first: Node, last: Node, surely: bool = False
) -> Applied:
    """What is proved at any index of a range is so at all of them."""
    span = Span(index, first, last)
    side = _at_any_point(goal, Holds(statement) if surely else statement, span)
    known = _throughout(statement, *span) if surely else never_fails(_all(statement, *span))
    return Applied(goal.assuming(known), [side])


@rule
def induction(goal: Goal, index: Index, first: Node, last: Node, statement: Node) -> Applied:
    """The premises stay those of the whole range, so none is assumed of a shorter one."""
    base = goal.assuming(compared(first, "<=", last), *instances(goal, first))
    base = base.asking(Holds(bound_to(statement, {index: first})))
    step, place = _with_index(goal, index, first)
    after, conditions = stepped(statement, index, place)
    step = step.assuming(written("a <= k < b", a=first, k=place, b=last))
    step = step.assuming(*instances(goal, place), *instances(goal, chained(place, "+", 1)))
    step = step.assuming(bound_to(statement, {index: place}))
    step = step.asking(Holds(Logic("and", (*conditions, after)) if conditions else after))
    return Applied(goal.assuming(_throughout(statement, index, first, last)), [base, step])


@rule
def constant_of(goal: Goal, index: Index, statement: Node) -> Applied:
    """Names the constant of an order that holds."""
    if not isinstance(statement, Order) or statement.is_tilde:
        raise InvalidInput("only an order without a tilde has a constant")
    goal = goal.with_variable(name := Variable(index.name), kinds.Real(1, None))
    bounds = tuple(written("abs(a) <= c*b", a=a, b=b, c=name) for a, b in statement.bounds)
    known = whenever([statement], Holds(Logic("and", bounds)))
    ratios = (written("ceil(abs(a)/b) if b > 0 else 0", a=a, b=b) for a, b in statement.bounds)
    witness = applied("+", 2, *ratios)
    return Applied(goal.assuming(Order(name, "O", number(1)), known), witness=witness)


@rule
def instance(goal: Goal, at: Node) -> Applied:
    """What the goal's ranges say of one index."""
    return Applied(goal.assuming(*instances(goal, at)))


@rule
def attained(goal: Goal, index: Index, extreme: Node) -> Applied:
    """Names an index at which a min or a max is met, an `any` holds, or an `all` fails."""
    if not isinstance(extreme, Range) or extreme.word in ("sum", "prod"):
        raise InvalidInput("only a min, a max, an `any` or an `all` is attained")
    goal, place = _with_index(goal, index, extreme.first)
    body, conditions = _at(extreme, place)
    if extreme.is_condition:
        cause, effect = (x if extreme.word == "any" else opposite(x) for x in (extreme, body))
    else:
        cause, effect = has_value(extreme), compared(extreme, "==", body)
    is_met = Holds(Logic("and", (*conditions, effect)))
    goal = goal.assuming(whenever([cause], is_met))
    at_index = substituted(is_met, {place.name: index})
    witness = Range("min", index, extreme.first, extreme.last, (at_index,), index)
    return Applied(instance(goal, place).goal, witness=witness)


def instances(goal: Goal, place: Node) -> Iterator[Node]:
    for node in dict.fromkeys(x for x in distinct_parts(*goal.formulas) if isinstance(x, Range)):
        # A range of `Holds` is only a rule's own condition.
        if node.unbound or shape_of(node) or node.word == "prod" or isinstance(node.body, Holds):
            continue
        body, conditions = _at(node, place)
        if node.is_condition:
            whole, part = (x if node.word == "all" else opposite(x) for x in (node, body))
            yield whenever([*conditions, whole], Holds(part))
            yield whenever([*conditions, opposite(part)], Holds(opposite(whole)))
        elif node.word == "sum":
            terms = Range(
                "all",
                node.index,
                node.first,
                node.last,
                node.filters,
                Holds(compared(node.body, ">=", number(0))),
            )
            yield whenever([*conditions, terms], never_fails(compared(body, "<=", node)))
        else:
            bound = compared(node, "<=" if node.word == "min" else ">=", body)
            yield whenever([*conditions, has_value(node)], Holds(bound))


def _inner_products(inner: Callable[[Node, Node], Node], left: Node, right: Node | None) -> Node:
    if right is None:
        return never_fails(compared(inner(left, left), ">=", number(0)))
    values = {"a": inner(left, left), "b": inner(right, right), "c": inner(left, right)}
    # The last two follow from the others, and spare the solvers a nonlinear step.
    text = "a >= 0 and b >= 0 and c^2 <= a*b and 2*c <= a + b and -2*c <= a + b"
    return whenever([written("a + b < oo", **values)], never_fails(written(text, **values)))


def _total(term: Node, span: Span | None) -> Range | Chance:
    """The sum over a range, or without one the mean."""
    return Range("sum", *span, (), term) if span else Chance("E", term)


def _all(statement: Node, index: Index, first: Node, last: Node) -> Range:
    return Range("all", index, first, last, (), statement)


def _throughout(statement: Node, index: Index, first: Node, last: Node) -> Node:
    has_ends = _all(Holds(written("1 > 0")), index, first, last)
    return whenever([has_ends], Holds(_all(statement, index, first, last)))


def _at(node: Range, place: Node) -> tuple[Node, list[Node]]:
    """A range's term at a place, and the conditions under which that is one of its terms."""
    ends = {"a": node.first, "k": place, "b": node.last}
    inside = written(
        "-oo < a <= k <= b < oo and a == floor(a) and k == floor(k) and b == floor(b)", **ends
    )
    body, *filters = (bound_to(x, {node.index: place}) for x in (node.body, *node.filters))
    return body, [inside, *filters]


def _with_index(goal: Goal, index: Index, first: Node) -> tuple[Goal, Variable]:
    low = constant(first)
    kind = kinds.Integer(int(low) if low in (0, 1) else None, None)
    return goal.with_variable(place := Variable(index.name), kind), place


def _at_any_point(goal: Goal, statement: Node, span: Span | None) -> Goal:
    """The goal of proving a statement at any index of a range, or at almost every draw."""
    if span:
        index, first, last = span
        side, place = _with_index(goal, index, first)
        side = side.assuming(written("a <= k <= b", a=first, k=place, b=last))
        return side.assuming(*instances(goal, place)).asking(bound_to(statement, {index: place}))
    side, points = goal, {}
    for draw in Chance("P", statement).randoms:
        points[draw] = point = Variable(side.new_name(f"{draw.name}_"), draw.shape)
        side = side.with_variable(point, _kind_of(draw))
    chances = (x for x in distinct_parts(*goal.given) if isinstance(x, Chance) and x.word == "P")
    for chance in dict.fromkeys(x for x in chances if not x.unbound):
        for event in _events(chance, points):
            for value, sure in ((1, event), (0, opposite(event))):
                side = side.assuming(whenever([written("p == v", p=chance, v=value)], Holds(sure)))
    for draw, point in points.items():
        side = side.assuming(*_within_its_range(draw, point))
    return side.asking(bound_to(statement, points))


def _kind_of(draw: Random) -> kinds.Variable:
    """A kind that has each value of the draw."""
    if draw.law == "rademacher" and len(draw.shape) == 1:
        return kinds.Signs(("",))
    return kinds.Array(("",)) if draw.shape else _ANY_REAL


def _within_its_range(draw: Random, point: Node) -> list[Node]:
    """What a built-in law says of a number that is drawn, or of each entry of a vector."""
    if draw.law not in _RANGES or draw.shape[1:] or isinstance(_kind_of(draw), kinds.Signs):
        return []
    text, trials = _RANGES[draw.law], laws.trials_of(draw)[0]
    if not draw.shape:
        return [written(text, x=point, n=trials)]
    text = f"all({text.replace('x', 'v[i]')} for i in 1..d)"
    return [written(text, v=point, n=trials, d=draw.shape[0])]


def _events(chance: Chance, points: Mapping[Random, Variable]) -> list[Node]:
    """The event at the points. One on a single draw is so for each other draw of that law."""
    if len(chance.randoms) != 1:
        return [bound_to(chance.body, points)] if set(chance.randoms) <= points.keys() else []
    (own,) = chance.randoms
    alike = (x for draw, x in points.items() if draw.contents[1:] == own.contents[1:])
    found = [bound_to(chance.body, {own: point}) for point in alike]
    for draw, point in points.items():
        if (entry := laws.one_entry(draw)) and entry.contents[1:] == own.contents[1:]:
            index = new_index("i", [chance.body])
            event = bound_to(chance.body, {own: applied("[]", point, index)})
            found.append(_all(event, index, number(1), draw.shape[0]))
    return found
