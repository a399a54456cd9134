"""Sums and means as unknowns.

The body is encoded once, at an unknown index or draw. It is then a polynomial, and the total of
each monomial is an unknown. So sums and means are linear. moments.py knows the means of the
lowest degrees, and nothing else is known of them.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Chance, Choice, Node, Random, Range, number
from margincheck.checks.kernel.encoding import meanings
from margincheck.checks.kernel.encoding.chains import Chain, Chains, Form, added, scaled
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    SignTest,
    every,
    negation,
    pieces,
    some,
)
from margincheck.checks.kernel.encoding.logarithms import Logarithms
from margincheck.checks.kernel.encoding.meanings import Meaning
from margincheck.checks.kernel.encoding.moments import Moments
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term, monomial
from margincheck.checks.kernel.encoding.unknowns import Depends, Unknowns


@dataclass(frozen=True)
class Run:
    """An index that runs between whole ends. An inner one has a higher `level` than it reads."""

    level: int
    index: Term
    first: Term
    last: Term


Over = Run | Sequence[Random]


class Totals:
    def __init__(self, unknowns: Unknowns, chains: Chains, logarithms: Logarithms) -> None:
        self._unknowns, self._chains, self._logarithms = unknowns, chains, logarithms
        self.moments = Moments(unknowns, chains)
        # By an unknown's place: its square, or its reciprocal.
        self.squares: dict[int, Term] = {}
        self.inverses: dict[int, Term] = {}

    def run(self, first: Term, last: Term, outer: Depends) -> Run:
        level = 1 + max((each for each in outer if isinstance(each, int)), default=0)
        sign = self._unknowns.sign_of(first)
        index = self._unknowns.get(
            "atom index",
            level,
            sign,
            is_whole=True,
            sign=sign,
            depends=[level],
            means=lambda: meanings.index_at(level),
        )
        return Run(level, index, first, last)

    def is_empty(self, run: Run) -> Condition:
        return self._unknowns.compare(run.last, "<", run.first)

    def always(self, condition: Condition, over: Over) -> Condition:
        """The condition that this one holds at every index, or with probability 1."""
        found, is_empty = [], isinstance(over, Run) and self.is_empty(over)
        for part in pieces(condition):
            if self._unknowns.depends(part).isdisjoint(_names(over)):
                found.append(part)
            elif isinstance(over, Run) and (ends := self._at_ends(part, over)) is not None:
                found.append(ends)
            else:
                found.append(self._flag_always(part, over))
        return every(*(some(is_empty, each) for each in found))

    def _flag_always(self, condition: Condition, over: Over) -> Condition:
        def means() -> Node:
            statement = self._unknowns.statement(condition)
            if isinstance(over, Run):
                return meanings.indicator(self.formula("all", statement, over))
            return meanings.indicator(written("p == 1", p=Chance("P", statement)))

        return self._unknowns.compare(self.opaque("flag always", condition, over, means), ">")

    def formula(self, word: str, body: Node, over: Over, *filters: Node) -> Node:
        """The range or the mean of a formula for a term or a condition."""
        if not isinstance(over, Run):
            return Chance(word, body)
        first, last = map(self._unknowns.formula, (over.first, over.last))
        return Range(word, meanings.index_at(over.level), first, last, filters, body)

    def opaque(
        self,
        name: str,
        part: Hashable,
        over: Over,
        means: Meaning,
        sign: str = "",
        depends: Depends = frozenset(),
    ) -> Term:
        """An unknown that is some function of `part` over all the indices or draws."""
        ends = (over.first, over.last) if isinstance(over, Run) else ()
        depends = (self._unknowns.depends(part) | depends) - _names(over)
        # The key is text, so that the unknown does not depend on what it runs over.
        return self._unknowns.get(
            name, _as_text(part), depends, *ends, sign=sign, depends=depends, means=means
        )

    def total(self, term: Term, over: Over) -> Term:
        """The sum or the mean of a polynomial, whose coefficients may be any terms."""
        names, found = _names(over), ZERO
        if not self._unknowns.depends(Term(term.below)).isdisjoint(names):
            raise NoMethod("a divisor inside a sum or a mean is beyond it")
        for powers, factor in term.monomials():
            own = {i: n for i, n in powers.items() if self._unknowns.all[i].depends & names}
            rest = monomial({i: n for i, n in powers.items() if i not in own}) * Term.of(factor)
            found += rest * self._of_monomial(own, over)
        found *= Term(term.below) ** -1
        if isinstance(over, Run) and self._may_lack_a_value(term, over):
            return self._zero_if_empty(found, over)
        return found

    def of_form(self, form: Form, over: Over) -> Form | None:
        """The sum or the mean of an array, if it needs no new letter."""
        if not isinstance(over, Run):
            return self.moments.of_form(form)
        if over.first != ONE or self.is_empty(over) is not False:
            return None
        found: Form = {}
        for chain, factor in form.items():
            divisor = Term(factor.below)
            for powers, scale in factor.monomials():
                own = {
                    i: n for i, n in powers.items() if over.level in self._unknowns.all[i].depends
                }
                total = self._contracted_chain(chain, own, over)
                if total is None or over.level in self._unknowns.depends(divisor):
                    return None
                rest = monomial({i: n for i, n in powers.items() if i not in own})
                found = added(found, scaled(total, rest * Term.of(scale) * divisor**-1))
        return found

    def _contracted_chain(self, chain: Chain, powers: dict[int, int], run: Run) -> Form | None:
        """Over all places, unit vectors add up to ones, v[i] times them to v, and squares to I."""
        chains, numbers = self._chains, Counter(powers).elements()
        ((unit, _),) = next(iter(chains.unit(run.last, run.index)))
        loops = [chains.of_unknown.get(place, ()) for place in numbers]
        inside, beside = (
            [i for each in own for i, _ in each if run.level in chains.letters[i].depends]
            for own in ([chain], loops)
        )
        if not all(loops) or {*inside, *beside} - {unit}:
            return None
        if not (inside or beside):
            return {chain: run.last}
        if not inside:
            return None
        at = [place for place, _ in chain].index(unit)
        before, (_, is_turned), after = chain[:at], chain[at], chain[at + 1 :]
        if len(inside) == 2 and not (beside or is_turned) and after[:1] == ((unit, True),):
            return chains.product({before: ONE}, chains.identity(run.last), {after[1:]: ONE})
        if len(inside) > 1 or len(beside) > 1:
            return None
        vector = chains.ones(run.last)
        for loop in loops:
            vector = {(loop if loop[0][0] == unit else chains.flipped(loop))[1:]: ONE}
        vector = chains.transposed(vector) if is_turned else vector
        return chains.product({before: ONE}, vector, {after: ONE})

    def _may_lack_a_value(self, term: Term, run: Run) -> bool:
        """Whether the sum may be empty where a divisor, logarithm or root of its term fails."""
        if self.is_empty(run) is False:
            return False
        unknowns = self._unknowns
        needed = [unknowns.has_value(term)]
        for place in term.positions:
            if run.level in unknowns.all[place].depends:
                continue
            if operand := self.inverses.get(place) or self._logarithms.arguments.get(place):
                needed.append(unknowns.compare(operand, "!="))
            if place in unknowns.radicands:
                needed.append(unknowns.compare(unknowns.radicands[place][0], ">="))
        return any(each is not True for each in needed)

    def _zero_if_empty(self, total: Term, run: Run) -> Term:
        """An unknown for a sum whose formula is right only where its terms have a value.

        An empty sum is 0 even where they have none, as the sum of 1/(n - 1) from 2 to n is at 1.
        """
        unknowns, is_empty = self._unknowns, self.is_empty(run)
        sign = ">= 0" if unknowns.sign_of(total) else ""

        def means() -> Node:
            return Choice(number(0), unknowns.statement(is_empty), unknowns.formula(total))

        found = unknowns.get("atom guarded", total, run.first, run.last, sign=sign, means=means)
        unknowns.define(some(negation(is_empty), unknowns.compare(found, "==")))
        has_terms = every(negation(is_empty), unknowns.has_value(total))
        unknowns.define(some(negation(has_terms), unknowns.compare(found, "==", total)))
        return found

    def _of_monomial(self, powers: dict[int, int], over: Over) -> Term:
        for place, power in powers.items():
            if power > 1 and (square := self._square(place)):
                return self.total(monomial({**powers, place: power - 2}) * square, over)
            if (other := self.inverses.get(place, ZERO).place) in powers:
                return self.total(
                    monomial({**powers, place: power - 1, other: powers[other] - 1}), over
                )
        if not isinstance(over, Run):
            return math.prod(
                (self._mean(x, over) for x in self._independent(powers, over)), start=ONE
            )
        count = over.last - over.first + ONE
        if not powers and self._unknowns.sign_of(count):
            return count
        if (inner := self._contracted(powers, over)) is not None:
            return inner
        return self._sum(monomial(powers), over, count)

    def _sum(self, body: Term, run: Run, count: Term) -> Term:
        unknowns, is_empty = self._unknowns, self.is_empty(run)
        has_terms = unknowns.compare(count, ">")

        def means() -> Node:
            whole = self.formula("sum", unknowns.formula(body), run)
            total = unknowns.formula(count) if body == ONE else whole
            return Choice(total, unknowns.statement(has_terms), number(0))

        sign = unknowns.sign_of(body)
        if sign and is_empty is not False:
            sign = ">= 0"
        found = self.opaque("atom sum", body, run, means, sign)
        unknowns.define(some(has_terms, unknowns.compare(found, "==")))
        if body == ONE:
            unknowns.define(some(is_empty, unknowns.compare(found, "==", count)))
        return found

    def _square(self, place: int) -> Term | None:
        radicand, degree = self._unknowns.radicands.get(place, (None, 0))
        if self._chains.is_a_sign(self._chains.of_unknown.get(place, ())):
            return ONE
        return radicand if degree == 2 else self.squares.get(place)

    def _independent(self, powers: dict[int, int], draws: Sequence[Random]) -> list[dict[int, int]]:
        """Splits a monomial into parts that share no draw."""
        groups: list[tuple[set[int | Node], dict[int, int]]] = []
        for place, power in powers.items():
            names, own = set(self._unknowns.all[place].depends & set(draws)), {place: power}
            for other in [each for each in groups if each[0] & names]:
                groups.remove(other)
                names, own = names | other[0], own | other[1]
            groups.append((names, own))
        return [own for _, own in groups]

    def _mean(self, powers: dict[int, int], draws: Sequence[Random]) -> Term:
        if (simpler := self.moments.of_monomial(powers)) is not None:
            return self.total(simpler, draws)
        sign = self._unknowns.sign_of(body := monomial(powers))

        def means() -> Node:
            return Chance("E", self._unknowns.formula(body))

        return self.opaque("atom mean", body, draws, means, sign)

    def _contracted(self, powers: dict[int, int], run: Run) -> Term | None:
        """A sum over all entries of u[i]*v[i] is u @ v, of A[i, i] a trace, and of v[i] 1 @ v.

        A unit vector can only stand at an end of a loop, since a loop is cut wherever it narrows to
        a number. An array has entries wherever it has a value, so the range is not empty there.
        """
        chains = self._chains
        loops = [chains.of_unknown.get(i, ()) for i in Counter(powers).elements()]
        ((unit, _),) = next(iter(chains.unit(run.last, run.index)))
        varying = [i for loop in loops for i, _ in loop if run.level in chains.letters[i].depends]
        if run.first != ONE or not all(loops) or varying not in ([unit], [unit] * 2):
            return None
        first, *others = (x if x[-1][0] == unit else chains.flipped(x) for x in loops)
        if others:
            return chains.trace({first[:-1] + chains.flipped(others[0])[1:]: ONE})
        if first[0][0] == unit:
            return chains.trace({first[1:-1]: ONE})
        return chains.trace(chains.product({first[:-1]: ONE}, chains.ones(run.last)))

    def _at_ends(self, part: Condition, run: Run) -> Condition | None:
        """A condition that is linear in the index holds throughout if it does at both ends."""
        index = run.index.position
        if not isinstance(part, SignTest):
            return None
        offset = slope = ZERO
        for places, factor in part.polynomial:
            rest = monomial(Counter(i for i in places if i != index)) * Term.of(factor)
            if places.count(index) > 1 or run.level in self._unknowns.depends(rest):
                return None
            offset, slope = (offset, slope + rest) if index in places else (offset + rest, slope)
        relation = "==" if part.relation == "=" else part.relation
        ends = (offset + slope * end for end in (run.first, run.last))
        return every(*(self._unknowns.compare(end, relation) for end in ends))


def _names(over: Over) -> Depends:
    return frozenset([over.level] if isinstance(over, Run) else over)


def _as_text(part: Hashable) -> Hashable:
    if isinstance(part, tuple):
        return tuple(map(_as_text, part))
    return part.key if isinstance(part, Term) else repr(part)
