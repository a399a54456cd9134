"""The union bound: if an event needs one of many to happen, its chance is at most their sum."""

from collections.abc import Iterator

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Chance, Index, Node, Range, parts_of_type
from margincheck.checks.kernel.growth.algebra import leaves, replaced
from margincheck.checks.kernel.plain import opposite
from margincheck.checks.proving.methods.method import Method, Plan, move
from margincheck.checks.proving.reading import bound_on, gap_of, indicator, with_part
from margincheck.checks.proving.solving import simplified


class Union(Method):
    def plans(self) -> Iterator[Plan]:
        for chance in parts_of_type(Chance, self.conclusion):
            if chance.word == "P" and (found := bound_on(chance, self.conclusion)):
                yield from self._for(chance, found.bound, is_upper=found.is_upper)

    def _for(self, chance: Chance, bound: Node, *, is_upper: bool) -> Iterator[Plan]:
        """A lower bound is an upper bound on the opposite event."""
        index, own = self.new_index("k"), indicator(chance.body)
        if (found := _one_of(chance.body, index, is_negated=not is_upper)) is None:
            return
        over, event = found
        if not is_upper:
            event, own, bound = opposite(event), chained(1, "-", own), chained(1, "-", bound)
        count = Range("sum", index, over.first, over.last, (), indicator(event))
        plan = [
            move("termwise", term=chained(count, "-", own)),
            move("exchange", mean=Chance("E", count)),
        ]
        ends = {"index": index, "first": over.first, "last": over.last}
        share = chained(_share_of(bound, count), "-", Chance("P", event))
        yield [*plan, move("termwise", term=share, **ends)]


def _one_of(event: Node, index: Index, *, is_negated: bool) -> tuple[Range, Node] | None:
    """A range, one of whose terms settles that the event happens, or else that it does not.

    It comes with the event that has the term in the place of the range.
    """
    gap = gap_of(event)
    for part in [event] if gap is None else leaves(gap):
        if not isinstance(part, Range) or part.filters or not part.is_random:
            continue
        found = bound_on(part, event)
        needs_one = (
            part.word in ("any", "max") if not (found and found.is_upper) else part.word == "min"
        )
        if part.word not in ("sum", "prod") and needs_one != is_negated:
            return part, with_part(event, part, bound_to(part.body, {part.index: index}))
    return None


def _share_of(bound: Node, count: Range) -> Node:
    """What each event may have of the bound: a term of the bound's own sum, or an equal share."""
    size = written("b - a + 1", a=count.first, b=count.last)
    for part in dict.fromkeys(leaves(bound)):
        is_a_sum = isinstance(part, Range) and part.word == "sum" and not part.filters
        if isinstance(part, Range) and is_a_sum and part.last is count.last:
            term = bound_to(part.body, {part.index: count.index})
            bound = replaced(bound, part, chained(size, "*", term))
    return simplified(chained(bound, "/", size))
