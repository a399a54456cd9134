"""Sums over a spectrum, piece by piece.

Where a term is linear in the eigenvalue, its sum is a count and a difference of tails. A min, max,
abs or filter changes sides at most once along a descending spectrum, so it is one more place.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.evaluation import is_eigenvalue_at, reads_eigenvalues_only
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Node,
    Range,
    Variable,
    Word,
    conjuncts,
    distinct_parts,
    has,
    name_of,
    number,
    rewritten,
    unnamed,
)
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation, some
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.plain import opposite
from margincheck.checks.preludes import spectra

if TYPE_CHECKING:
    from margincheck.checks.kernel.encoding.numbers import Encoding

LEVEL = Variable("[eigenvalue]")
_NO_PLAIN_ENDS = "a sum's ends are not plainly whole numbers, from 1 up"
_NOT_LINEAR = "a sum's terms are not linear in the eigenvalue between thresholds"


class SpectralSum:
    """Encodes a sum over a spectrum. `at_level` gives the encoding for one value of LEVEL."""

    def __init__(self, unknowns: Unknowns, at_level: Callable[[Term], "Encoding"]) -> None:
        self._unknowns, self._at_level = unknowns, at_level

    def of(self, node: Range) -> Iterator[tuple[Condition, Term]]:
        if node.word != "sum" or not reads_eigenvalues_only(node):
            raise NoMethod("it knows only short ranges, and sums of a function of eigenvalue(i)")
        body, *filters = (self._in_levels(x, node) for x in (node.body, *conjuncts(*node.filters)))
        compare, ends = (
            self._unknowns.compare,
            map(self._at_level(ZERO).value, (node.first, node.last)),
        )
        for (p, first), (q, last) in product(*ends):
            if isinstance(first, float) or isinstance(last, float):
                raise NoMethod(_NO_PLAIN_ENDS)
            are_whole = self._unknowns.is_whole(first) and self._unknowns.is_whole(last)
            if not are_whole or compare(first, ">=", ONE) is not True:
                raise NoMethod(_NO_PLAIN_ENDS)
            is_forward = compare(last + ONE, ">=", first)
            yield every(p, q, negation(is_forward)), ZERO
            yield every(p, q, is_forward), self._sum(body, filters, first, last)

    def _in_levels(self, formula: Node, node: Range) -> Node:
        if has(formula, Range):
            raise NoMethod("it knows nothing of a range inside a sum")
        return rewritten(
            formula, lambda x: LEVEL if is_eigenvalue_at(x, node.index) else unnamed(x)
        )

    def _sum(self, body: Node, filters: Sequence[Node], first: Term, last: Term) -> Term:
        if filters:
            _, kept = self._split(filters[0], first, last)
            return self._sum(body, filters[1:], *kept)
        # The innermost comes first.
        if (bend := next(filter(_is_bend, reversed(list(distinct_parts(body)))), None)) is None:
            offset, slope = self._line(body)
            tails = self._read(spectra.tail, first - ONE) - self._read(spectra.tail, last)
            return offset * (last - first + ONE) + slope * tails
        assert isinstance(bend, Apply)
        one, *others = bend.operands
        other, *rest = others or [applied("-", one)]  # abs has one operand
        # At the threshold either side will do. With a strict test, like thresholds share a place.
        is_rising = self._gap(one, other)[2]
        one, other = (one, other) if is_rising else (other, one)
        relation = Comparison(one, ">", other)
        one, other = (other, one) if bend.name == "min" else (one, other)
        total = ZERO
        for chosen, ends in zip((other, one), self._split(relation, first, last), strict=True):
            piece = applied(bend.name, chosen, *rest) if rest else chosen
            total += self._sum(_replaced(body, bend, piece), (), *ends)
        return total

    def _split(self, relation: Node, first: Term, last: Term) -> list[tuple[Term, Term]]:
        """The ends of the run on which the relation fails, and of that on which it holds."""
        if not isinstance(relation, Comparison) or relation.sign in ("==", "!="):
            raise NoMethod(_NOT_LINEAR)
        unknowns, compare = self._unknowns, self._unknowns.compare
        offset, slope, is_rising = self._gap(*relation.sides)
        holds_early = is_rising == (relation.sign[0] == ">")
        has_threshold = compare(slope, "!=") is True
        place = [offset * slope**-1] if has_threshold else [offset, slope]
        is_strict = holds_early == ("=" not in relation.sign)
        keys = (
            *(first, last, *place),
            is_strict,
            has_threshold or holds_early,
        )

        def last_early_place() -> Node:
            index, (start, end) = Index("position"), map(unknowns.formula, (first, last))
            test = substituted(relation, {LEVEL.name: Word(spectra.eigenvalue, (index,))})
            is_early = test if holds_early else opposite(test)
            count = Range("sum", index, start, end, (is_early,), number(1))
            return written("start - 1 + count", start=start, count=count)

        cut = unknowns.get("cut", *keys, is_whole=True, sign=">= 0", means=last_early_place)

        def sides(position: Term) -> tuple[Condition, Condition]:
            truth = self._at_level(self._read(spectra.eigenvalue, position)).truth(relation)
            return truth if holds_early else truth.negated()

        is_cut = every(
            compare(cut + ONE, ">=", first),
            compare(cut, "<=", last),
            some(compare(cut, "<", first), sides(cut)[0]),
            some(compare(cut, ">=", last), sides(cut + ONE)[1]),
        )
        unknowns.define(some(compare(last + ONE, "<", first), is_cut))
        runs = [(first, cut), (cut + ONE, last)]
        return runs[::-1] if holds_early else runs

    def _gap(self, one: Node, other: Node) -> tuple[Term, Term, bool]:
        """The line of their difference, and whether it rises with the eigenvalue."""
        offset, slope = (a - b for a, b in zip(self._line(one), self._line(other), strict=True))
        is_rising = self._unknowns.compare(slope, ">=") is True
        if not is_rising and self._unknowns.compare(slope, "<=") is not True:
            raise NoMethod("it cannot tell on which side of a sum's threshold the large terms lie")
        return offset, slope, is_rising

    def _line(self, formula: Node) -> tuple[Term, Term]:
        """Returns the offset and the slope of a formula that is linear in the eigenvalue.

        It must have a value on every case, since a sum of no terms has one.
        """
        anywhere = self._unknowns.get("level", None, means=lambda: number(1))

        def at(level: Term) -> Term:
            match self._at_level(level).value(formula):
                case [(True, Term() as value)]:
                    return value
            raise NoMethod(_NOT_LINEAR)

        offset, at_one, general = map(at, (ZERO, ONE, anywhere))
        if (offset + (at_one - offset) * anywhere - general).constant != 0:
            raise NoMethod(_NOT_LINEAR)
        return offset, at_one - offset

    def _read(self, word: Definition, position: Term) -> Term:
        """Reads a word at a position.

        Any value will do where that is no index, since a test or an empty run then hides it.
        """
        found = self._at_level(position).value(Word(word, (LEVEL,)))
        return next((x for _, x in found if isinstance(x, Term)), ZERO)


def _is_bend(node: Node) -> bool:
    return name_of(node) in ("min", "max", "abs") and LEVEL in distinct_parts(node)


def _replaced(formula: Node, old: Node, new: Node) -> Node:
    return rewritten(formula, lambda node: new if node is old else node)
