"""Bounds between a maximum, a sum and a norm, on the entries of the same vectors."""

from collections.abc import Iterator, Sequence

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.tree import (
    Index,
    Node,
    Range,
    applies,
    distinct_parts,
    number,
    shape_of,
)
from margincheck.checks.kernel.plain import Holds, plain
from margincheck.checks.proving.linear import times
from margincheck.checks.proving.methods.method import Method, Move, Plan, move
from margincheck.checks.proving.reading import bound_on, with_part

_MOST_RANGES = 2


class Extremes(Method):
    def plans(self) -> Iterator[Plan]:
        wanted = [each for each in distinct_parts(self.conclusion) if not each.unbound]
        ranges = [x for x in wanted if isinstance(x, Range) and not (x.filters or shape_of(x))]
        ranges = [each for each in ranges if not isinstance(each.body, Holds)]
        products = [
            each
            for each in wanted
            if applies(each, "norm", "@") and len(shape_of(each.operands[0])) == 1
            if not shape_of(each)
        ]
        if len(ranges) + len(products) > 1:
            for own in ranges[:_MOST_RANGES]:
                yield list(self._steps(own, ranges, products))

    def _steps(self, own: Range, ranges: list[Range], products: Sequence[Node]) -> Iterator[Move]:
        """Each term is at most the maximum, and at most the sum if none is negative."""
        index = self.new_index("j")
        over = {"index": index, "first": own.first, "last": own.last}
        term = plain(bound_to(own.body, {own.index: index}))
        room = chained(term, "-", own) if own.word == "min" else chained(own, "-", term)
        is_a_size = applies(term, "abs", "norm")
        if own.word not in ("min", "max") and not (own.word == "sum" and is_a_size):
            return
        for summand in map(plain, self._summands(own, index, [*ranges, *products])):
            factors = _factors(summand)
            if (
                own.word != "sum"
                and not applies(summand, "*", "^")
                and term in distinct_parts(summand)
            ):
                larger, smaller = (with_part(summand, term, own), summand)[
                    :: -1 if own.word == "min" else 1
                ]
                yield move("termwise", term=chained(larger, "-", smaller), **over)
                continue
            weights: list[Node] = [number(1)] if own.word != "sum" else []
            weights += [applied("abs", x) for x in factors if term not in (x, applied("abs", x))][
                :1
            ]
            if is_a_size and any(term in (each, applied("abs", each)) for each in factors):
                weights += [term, chained(own, "+", term)]
            yield from (move("termwise", term=times(each, room), **over) for each in weights)

    def _summands(self, own: Range, index: Index, totals: list[Node]) -> Iterator[Node]:
        """The terms of the other totals over the same entries, if those need an upper bound."""
        for each in (x for x in totals if x is not own):
            found = bound_on(each, self.conclusion)
            if found and not found.is_upper and own.word != "min":
                continue
            if isinstance(each, Range):
                if each.word == "sum" and (each.first, each.last) == (own.first, own.last):
                    yield bound_to(each.body, {each.index: index})
            elif shape_of(each.children[0]) == (own.last,) and own.first is number(1):
                yield applied("*", *(applied("[]", each.children[i], index) for i in (0, -1)))


def _factors(term: Node) -> list[Node]:
    if applies(term, "*"):
        return list(term.operands)
    return [term.operands[0]] if applies(term, "^") else [term]
