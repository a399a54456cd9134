"""The rules that rest on how the draws were declared: their laws, and their independence."""

from collections.abc import Mapping

from margincheck.checks.formula import laws
from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, compared
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Logic,
    Node,
    Number,
    Random,
    Range,
    applies,
    number,
    shape_of,
)
from margincheck.checks.kernel.encoding.finite_means import has_finite_mean
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import has_value, never_fails
from margincheck.checks.kernel.rules.equations import are_the_same
from margincheck.checks.kernel.rules.rules import Applied, rule, whenever
from margincheck.theory.errors import InvalidInput


@rule
def same_law(goal: Goal, mean: Node, draw: Node, other: Node) -> Applied:
    """A mean is unchanged if a draw is replaced by something of the same law.

    That is its negative, if its law is symmetric; or another draw, with which it changes places.
    One entry of a vector may become a draw by itself, if no other entry is read.
    """
    mean, conditions = _as_a_mean(mean), []
    if isinstance(draw, Random) and other is applied("-", draw) and laws.is_symmetric(draw):
        body = bound_to(mean.body, {draw: other})
    elif isinstance(draw, Random) and isinstance(other, Random) and _are_alike(draw, other):
        body = bound_to(mean.body, {draw: other, other: draw})
    elif (vector := laws.drawn_array_of(draw)) is not None:
        _require_like_an_entry(other, vector)
        body = _with_entries(mean.body, {draw: other})
        if vector in body.unbound:
            raise InvalidInput("the mean reads other entries too")
        if other in mean.randoms:
            raise InvalidInput("the mean already reads the other draw")
        conditions.append(written("p == 1", p=Chance("P", has_value(draw))))
    else:
        raise InvalidInput("these two are not known to have the same law")
    changed = Chance(mean.word, body)
    # A draw of size n - 1 may not exist, and then the two means need not be alike.
    conditions += [written("n >= 1", n=size) for size in laws.sizes_of_draws(mean, changed)]
    return Applied(goal.assuming(are_the_same(mean, changed, *conditions)))


@rule
def exchange(goal: Goal, mean: Node) -> Applied:
    """The mean of a sum is the sum of the means."""
    mean = _finite(mean)
    total = mean.body
    if not (isinstance(total, Range) and total.word == "sum") or total.filters:
        raise InvalidInput("only a mean and a sum with no filter change places")
    return _equation(goal, mean, _over("sum", total, _mean_of(total.body)))


@rule
def independent(goal: Goal, mean: Node, draw: Node | None = None) -> Applied:
    """The terms of a range are independent, if each reads only its own entry of each vector.

    So the mean of their product is the product of their means, and their variances add up. With
    a `draw` from the law of the entries, each term's own mean reads that in the place of its entry.
    """
    mean = _finite(mean)
    body = total = mean.body
    if applies(body, "exp") or (applies(body, "^") and _is_two(body.operands[1])):
        total = body.operands[0]
    words = ("prod", "all") if total is body else ("sum",)
    if not isinstance(total, Range) or total.word not in words or total.filters or shape_of(total):
        raise InvalidInput("independence takes a product, an `all`, or a sum's exp or square")
    term = _term_of_independent(total, draw)
    if total is body:
        factor = _mean_of(term)
        if total.index in factor.unbound:
            return _equation(goal, mean, _over("prod", total, factor))
        power = written("x^(b - a + 1)", x=factor, a=total.first, b=total.last)
        return _equation(goal, mean, power, compared(total.first, "<=", total.last))
    if applies(body, "exp"):
        logarithms = _over("sum", total, applied("log", _mean_of(applied("exp", term))))
        return _equation(goal, mean, applied("exp", logarithms))
    for each in (total, applied("^", term, 2)):
        _finite(Chance("E", each))
    variance = written("s - m^2", s=_mean_of(applied("^", term, 2)), m=_mean_of(term))
    variances = _over("sum", total, variance)
    return _equation(goal, mean, written("m^2 + v", m=Chance("E", total), v=variances))


@rule
def two_outcomes(goal: Goal, mean: Node, draw: Node) -> Applied:
    """A mean over one sign, or one Bernoulli trial, has a term for each outcome."""
    mean = _as_a_mean(mean)
    if not isinstance(draw, Random) or draw.shape or draw.law not in ("rademacher", "bernoulli"):
        raise InvalidInput("only a sign or a Bernoulli trial has two outcomes")
    outcomes = (number(laws.from_counts(draw, count)) for count in (1, 0))
    high, low = (_mean_of(bound_to(mean.body, {draw: each})) for each in outcomes)
    chance = laws.trials_of(draw)[1]
    return _equation(goal, mean, written("p*a + (1 - p)*b", p=chance, a=high, b=low))


def _equation(goal: Goal, left: Node, right: Node, *conditions: Node) -> Applied:
    return Applied(goal.assuming(whenever(conditions, never_fails(compared(left, "==", right)))))


def _as_a_mean(node: Node) -> Chance:
    if not isinstance(node, Chance):
        raise InvalidInput("this step is for a P or an E")
    return node


def _finite(node: Node) -> Chance:
    if not has_finite_mean(mean := _as_a_mean(node), lambda _: ""):
        raise InvalidInput("this step needs a mean that is shown to be finite")
    return mean


def _mean_of(term: Node) -> Node:
    """The mean of a value or the chance of a condition, which need not be random."""
    if term.is_random:
        return Chance("P" if term.is_condition else "E", term)
    return Choice(number(1), term, number(0)) if term.is_condition else term


def _over(word: str, total: Range, term: Node) -> Range:
    return Range(word, total.index, total.first, total.last, (), term)


def _is_two(node: Node) -> bool:
    return isinstance(node, Number) and node.value == 2


def _are_alike(one: Random, other: Random) -> bool:
    return (one.shape, one.law, one.parameters) == (other.shape, other.law, other.parameters)


def _require_like_an_entry(draw: Node, vector: Random) -> None:
    entry = laws.one_entry(vector)
    if not (isinstance(draw, Random) and entry and _are_alike(draw, entry)):
        raise InvalidInput(f"that is no draw from the law of each entry of {vector.name}")


def _term_of_independent(total: Range, draw: Node | None) -> Node:
    """The range's term, with the draw in the place of the entry that it reads, if one is given."""
    vectors = Chance("E", total).randoms
    if not vectors or not all(map(laws.has_independent_entries, vectors)):
        raise InvalidInput("the entries of these draws were not declared to be independent")
    entries: list[Node] = [applied("[]", each, total.index) for each in vectors]
    if _with_entries(total.body, dict.fromkeys(entries, number(0))).is_random:
        raise InvalidInput("a term reads more than its own entries")
    if draw is None:
        return total.body
    if vectors[1:]:
        raise InvalidInput("one draw stands for the entries of just one vector")
    _require_like_an_entry(draw, vectors[0])
    return _with_entries(total.body, {entries[0]: draw})


def _with_entries(node: Node, values: Mapping[Node, Node]) -> Node:
    """Replaces entries of draws, but not inside an inner mean or where their place is rebound."""
    own = {entry: x for entry, x in values.items() if set(entry.unbound) <= set(node.unbound)}
    if node in own:
        return own[node]
    if isinstance(node, Range):
        own = {entry: x for entry, x in own.items() if node.index not in entry.unbound}
    elif not isinstance(node, Apply | Choice | Comparison | Logic):
        return node
    return node.mapped(lambda part: _with_entries(part, own)) if own else node
