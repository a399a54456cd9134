"""What the declarations say of the draws: symmetry, equal laws, independence, and known moments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from margincheck.checks.formula import laws
from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.tree import (
    Chance,
    Node,
    Random,
    Range,
    applies,
    distinct_parts,
    is_zero,
    number,
    parts_of_type,
    shape_of,
)
from margincheck.checks.kernel.growth.algebra import leaves
from margincheck.checks.proving.linear import coefficient_of
from margincheck.checks.proving.methods.cumulants import single_draw_for
from margincheck.checks.proving.methods.equations import rewritten_by
from margincheck.checks.proving.methods.method import Method, Move, Plan, fact, move
from margincheck.checks.proving.reading import gap_of, indicator, with_part
from margincheck.checks.proving.solving import simplified

_MOST_MEANS, _HIGHEST_MOMENT = 6, 16


class Laws(Method):
    @cached_property
    def _means(self) -> list[Chance]:
        return [each for each in self.closed_parts if isinstance(each, Chance)][:_MOST_MEANS]

    def plans(self) -> Iterator[Plan]:
        wanted = [x for x in self._means if x in distinct_parts(self.conclusion)]
        yield [step for mean in wanted for step in self.written_out(mean)]

    def attempts(self) -> Iterator[Sequence[Move]]:
        """The conclusion with a part in another form, in which it may hold draw by draw."""
        then = self.conclusion
        for part in (x for x in distinct_parts(then) if not x.unbound and gap_of(then)):
            if isinstance(part, Range) and isinstance(part.body, Chance) and part.word == "sum":
                term = part.body.body if part.body.word == "E" else indicator(part.body.body)
                mean = Chance("E", replace(part, body=term))
                yield [move("exchange", mean=mean), *rewritten_by(self.goal, then, part, mean)]
        maxima = [x for x in self._means if x in distinct_parts(then) and isinstance(x.body, Range)]
        for mean in maxima[-1:] if maxima[1:] and gap_of(then) else ():
            for draw in filter(laws.is_symmetric, mean.randoms):
                mirrored = Chance(mean.word, bound_to(mean.body, {draw: applied("-", draw)}))
                if not any(applies(x, "-") and draw in x.operands for x in distinct_parts(then)):
                    step = move("same_law", mean=mean, draw=draw, other=applied("-", draw))
                    yield [step, move("have", statement=with_part(then, mean, mirrored))]

    def hints(self) -> Iterator[Move]:
        draws = [each for each in self.goal.names.values() if isinstance(each, Random)]
        for mean in self._means:
            for draw in mean.randoms:
                if laws.is_symmetric(draw):
                    yield move("same_law", mean=mean, draw=draw, other=applied("-", draw))
                for other in draws:
                    if other is not draw and other.contents[1:] == draw.contents[1:]:
                        yield move("same_law", mean=mean, draw=draw, other=other)
            if single := single_draw_for(mean, self.goal):
                entries = filter(laws.drawn_array_of, distinct_parts(mean.body))
                yield from (move("same_law", mean=mean, draw=x, other=single) for x in entries)

    def written_out(self, mean: Chance) -> Iterator[Move]:
        """The steps that give a mean in terms of simpler ones."""
        body, single = mean.body, single_draw_for(mean, self.goal)
        are_independent = all(map(laws.has_independent_entries, mean.randoms))
        if isinstance(body, Range) and body.word == "sum":
            yield move("exchange", mean=mean)
            yield from self._term_by_term(body, single)
        elif are_independent and isinstance(body, Range) and body.word in ("prod", "all"):
            yield move("independent", mean=mean, draw=single)
            yield from self._of_opposites(body, single)
        elif are_independent and applies(body, "^") and body.operands[1] is number(2):
            yield from self._variance_of(body.operands[0], mean, single)
        elif are_independent and mean.word == "P":
            yield from self._for_each_entry(mean, single)
        for draw in mean.randoms:
            if not draw.shape and draw.law in ("rademacher", "bernoulli"):
                yield move("two_outcomes", mean=mean, draw=draw)
        yield from _moments_in(mean)

    def _of_opposites(self, whole: Range, single: Random | None) -> Iterator[Move]:
        """A premise may give the chance that one draw fails, where all are asked to succeed."""
        if single is None or whole.word != "all":
            return
        entry = applied("[]", Chance("P", whole).randoms[0], whole.index)
        event = with_part(whole.body, entry, single)
        for other in (x.body for x in self._means if x.word == "P" and x.randoms == [single]):
            one, another = gap_of(event), gap_of(other)
            if one and another and is_zero(simplified(chained(one, "+", another))):
                both = chained(indicator(event), "+", indicator(other))
                yield move("termwise", term=chained(1, "-", both))
                yield move("termwise", term=chained(both, "-", 1))

    def _term_by_term(self, whole: Range, single: Random | None) -> Iterator[Move]:
        """Each term of a sum has the mean that it has on a single draw."""
        if single is None or whole.filters or shape_of(whole):
            return
        index = self.new_index("k")
        term = bound_to(whole.body, {whole.index: index})
        alike = with_part(term, applied("[]", Chance("E", term).randoms[0], index), single)
        ends = {"index": index, "first": whole.first, "last": whole.last}
        for a, b in ((term, alike), (alike, term)) if alike is not term else ():
            yield move("termwise", term=chained(Chance("E", a), "-", Chance("E", b)), **ends)

    def _variance_of(self, value: Node, mean: Chance, single: Random | None) -> Iterator[Move]:
        """The encoding knows this of a linear form, unless its entries have laws of their own."""
        for part in dict.fromkeys(each for each in leaves(value) if each.is_random):
            if not isinstance(part, Range) and laws.is_of_a_product(draw := mean.randoms[0]):
                index = self.new_index("k")
                factors = (applied("[]", x, index) for x in (coefficient_of(part, draw), draw))
                part = Range("sum", index, number(1), draw.shape[0], (), applied("*", *factors))
            if isinstance(part, Range) and part.word == "sum":
                yield move("independent", mean=Chance("E", applied("^", part, 2)), draw=single)
                yield move("exchange", mean=Chance("E", part))
                yield from self._term_by_term(part, single)

    def _for_each_entry(self, chance: Chance, single: Random | None) -> Iterator[Move]:
        """A bound on the largest or the least entry may be the same bound on each of them."""
        for part in parts_of_type(Range, gap_of(chance.body) or number(0)):
            if part.word in ("min", "max") and part.is_random:
                each = replace(part, word="all", body=with_part(chance.body, part, part.body))
                for a, b in ((each, chance.body), (chance.body, each)):
                    yield move("termwise", term=chained(indicator(a), "-", indicator(b)))
                yield move("independent", mean=Chance("P", each), draw=single)
                yield from self._of_opposites(each, single)
                return


def _moments_in(mean: Chance) -> Iterator[Move]:
    """The library's facts on the higher moments of the continuous draws that a mean reads."""
    powers = (constant(x.operands[1]) for x in distinct_parts(mean.body) if applies(x, "^"))
    highest = sum(int(each) for each in powers if isinstance(each, Fraction) and each > 0)
    for part in distinct_parts(mean.body):
        draw = part if isinstance(part, Random) else laws.drawn_array_of(part)
        if draw is None or shape_of(part) or not laws.is_continuous(draw):
            continue
        for power in range(4, min(highest, _HIGHEST_MOMENT) + 1, 2):
            if draw.law == "gaussian":
                yield fact("stein-identity", z=part, k=number(power - 2))
            else:
                yield fact("uniform-moments", u=part, k=number(power // 2))
        if draw.law == "gaussian" and applied("abs", part) in distinct_parts(mean.body):
            yield fact("gaussian-size", z=part)
