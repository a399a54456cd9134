"""Markov's inequality for a power, as in Chebyshev's: a moment bounds a tail."""

from collections.abc import Iterator

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Chance, Node, applies, number, parts_of_type
from margincheck.checks.kernel.plain import opposite, plain
from margincheck.checks.proving.methods.chernoff import as_a_tail, gaps_of
from margincheck.checks.proving.methods.laws import Laws
from margincheck.checks.proving.methods.method import Method, Plan, move
from margincheck.checks.proving.reading import bound_on, indicator


class Markov(Method):
    def plans(self) -> Iterator[Plan]:
        means = [x.body for x in self.closed_parts if isinstance(x, Chance) and x.word == "E"]
        powers = {x.operands[1] for x in means if applies(x, "^")}
        for chance in parts_of_type(Chance, self.conclusion):
            if chance.word != "P" or not (found := bound_on(chance, self.conclusion)):
                continue
            gaps = gaps_of(chance.body if found.is_upper else opposite(chance.body))
            if len(gaps) == 2 or (gaps and number(2) in powers):
                own = indicator(chance.body)
                yield self._by_its_square(own if found.is_upper else chained(1, "-", own), gaps)

    def _by_its_square(self, own: Node, gaps: list[Node]) -> Plan:
        """`own` is 1 where one of the gaps is not negative."""
        value, level = as_a_tail(gaps[0])
        if gaps[1:]:
            # The event is that the value's distance from some centre passes a level.
            names = {"v": value, "a": level, "b": as_a_tail(gaps[1])[1]}
            value, level = (written(each, **names) for each in ("v - (a - b)/2", "(a + b)/2"))
        square = plain(applied("^", value, 2))
        term = written("s - u^2*i", s=square, u=level, i=own)
        return [move("termwise", term=term), *Laws(self.goal, ()).written_out(Chance("E", square))]
