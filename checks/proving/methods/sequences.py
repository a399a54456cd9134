"""Inductions along a sequence: that its terms have values, that a potential falls, or contracts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, are_equal, chained, compared, joined
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Index,
    Node,
    Range,
    Recurrence,
    Variable,
    applies,
    distinct_parts,
    is_zero,
    number,
    parts_of_type,
    rewritten,
    shape_of,
)
from margincheck.checks.kernel.encoding.abstraction import by_its_rule
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import Holds, has_value, plain
from margincheck.checks.kernel.rules.stepping import stepped
from margincheck.checks.operations.function_values import GRADIENTS
from margincheck.checks.proving.linear import linear_in, times, total
from margincheck.checks.proving.methods.equations import equal
from margincheck.checks.proving.methods.method import Method, Move, move
from margincheck.checks.proving.reading import (
    asserted,
    gap_of,
    lower_and_upper,
    premises_of,
    with_part,
)
from margincheck.checks.proving.solving import simplified


class Sequences(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        if self.goal.introduced:
            return
        for premise in asserted(self.goal.given):
            if isinstance(premise, Range) and premise.word == "all" and not premise.filters:
                yield from self._telescoped(premise)
        if isinstance(self.conclusion, Comparison) and gap_of(self.conclusion) is not None:
            yield from self._contracted(self.conclusion)
            yield from self._with_distance_left(self.conclusion)

    def _telescoped(self, premise: Range) -> Iterator[Sequence[Move]]:
        """The premise is added up. What it says of a sequence's latest terms is the potential."""
        if (gap := gap_of(premise.body)) is None:
            return
        index, place = premise.index, self.new_index("k")
        gap = _with_plain_places(gap)
        terms = [x for x in parts_of_type(Recurrence, gap) if index in x.unbound]
        leads = {x: constant(simplified(chained(x.at, "-", index))) for x in terms}
        if len(set(leads.values())) < 2 or None in leads.values():
            return
        latest = {x for x in terms if leads[x] == max(leads.values())}
        parts = linear_in(applied("-", gap), index).coefficients.items()
        potential = total([times(x, part) for part, x in parts if latest & {*distinct_parts(part)}])

        def at(formula: Node, value: Node) -> Node:
            return plain(_with_plain_places(bound_to(formula, {index: value})))

        before = at(potential, chained(index, "-", 1))
        rest = simplified(written("g + a - b", g=gap, a=potential, b=before))
        own = replace(premise, word="sum", last=place, body=rest)
        start = at(potential, chained(premise.first, "-", 1))
        statement = compared(at(potential, place), "<=", chained(start, "+", own))
        # The induction writes out the newest terms by their rules, and the premise does not.
        after, plan = chained(Variable(place.name), "+", 1), list[Move]()
        for term in (x for each in latest if isinstance(x := at(each, after), Recurrence)):
            plan += [move("next_term", term=term)]
            plan += [equal(self.goal, term, by_its_rule(term), at(potential, after))]
        ends = {"index": place, "first": premise.first, "last": premise.last}
        yield [
            move("induction", plan, statement=statement, **ends),
            move("instance", at=premise.last),
        ]

    def _with_distance_left(self, then: Comparison) -> Iterator[Sequence[Move]]:
        """A sum along a sequence may be paid for by the fall of a squared distance."""
        (lower, upper), index = lower_and_upper(then), self.new_index("k")
        for whole in (x for x in parts_of_type(Range, lower) if x.word == "sum" and not x.unbound):
            terms = [x for x in parts_of_type(Recurrence, whole) if x.at is whole.index]
            counts = list(parts_of_type(Variable, whole.last))
            if len(counts) != 1 or not terms or len(shape_of(terms[0])) != 1:
                continue
            first, final = terms[0].firsts[0], terms[0].term(chained(whole.last, "+", 1))
            for square in (x for x in distinct_parts(upper) if _is_a_squared_norm(x)):
                start = square.children[0].children[0]
                is_from_zero = applies(first, "*") and any(map(is_zero, first.operands))
                left = (
                    chained(final, "-", start) if is_from_zero else with_part(start, first, final)
                )
                if left is not start and are_equal(shape_of(left), shape_of(first)):
                    spent = with_part(upper, square, written("s - norm(x)^2", s=square, x=left))
                    statement = with_part(compared(lower, "<=", spent), counts[0], index)
                    ends = {"index": index, "first": number(1), "last": counts[0]}
                    induction = move("induction", statement=_with_plain_places(statement), **ends)
                    yield [induction, move("instance", at=counts[0])]

    def _contracted(self, then: Comparison) -> Iterator[Sequence[Move]]:
        """A bound with a factor r^n may come from a factor r in each step."""
        lower, upper = lower_and_upper(then)
        index = self.new_index("k")
        for power in (x for x in distinct_parts(upper) if applies(x, "^")):
            ratio, count = power.operands
            terms = [x for x in parts_of_type(Recurrence, lower) if x.at is count]
            if terms and isinstance(count, Variable):
                now, earlier = (with_part(lower, count, x) for x in (index, chained(index, "-", 1)))
                shrinks = compared(now, "<=", applied("*", ratio, earlier))
                one_step = stepped(shrinks, index, Variable(index.name))[0]
                plan = [move("have", statement=x) for x in (one_step, written("r >= 0", r=ratio))]
                ends = {"index": index, "first": number(terms[0].start), "last": count}
                statement = with_part(then, count, index)
                yield [
                    move("induction", plan, statement=statement, **ends),
                    move("instance", at=count),
                ]


def _is_a_squared_norm(node: Node) -> bool:
    is_a_square = applies(node, "^") and node.operands[1] is number(2) and not node.unbound
    return is_a_square and applies(node.children[0], "norm")


def having_values(goal: Goal) -> Iterator[Sequence[Move]]:
    """The steps by which a sequence with gradients has values, if the goal needs that."""
    if not isinstance(goal.then, Holds):
        return
    known = {x.rule for x in parts_of_type(Recurrence, *premises_of(goal)) if not x.unbound}
    terms = [x for x in parts_of_type(Recurrence, goal.then) if not x.unbound]
    for term in (x for x in terms if constant(x.at) is None and x.rule not in known):
        if any(applies(each, *GRADIENTS) for each in distinct_parts(term.rule)):
            known.add(term.rule)
            index = Index(goal.new_name("t"))
            places = [each.at for each in terms if each.rule is term.rule]
            last = max(places, key=lambda x: constant(simplified(chained(x, "-", term.at))) or 0)
            lags = (term.term(chained(index, "-", lag)) for lag in range(len(term.firsts)))
            statement = joined("and", [has_value(_with_plain_places(each)) for each in lags])
            first = number(term.start + len(term.firsts) - 1)
            induction = move("induction", index=index, first=first, last=last, statement=statement)
            yield [induction, *(move("instance", at=each) for each in places)]


def _with_plain_places(formula: Node) -> Node:
    """Writes each place in a sequence in one way, so that x(t + 1 - 1) is x(t)."""
    return rewritten(
        formula, lambda x: x.term(simplified(x.at)) if isinstance(x, Recurrence) else x
    )
