"""Ranges for the prover: short ones term by term, and sums over a spectrum piece by piece.

Where a term is linear in the eigenvalue, its sum is a count and a difference of tails. A min, max,
abs or filter changes sides at most once along a descending spectrum, so it is one more place.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import sympy
from sympy.core.relational import Relational

from margincheck.checks.language.evaluation import constant, reads_levels_only
from margincheck.checks.language.logic import conjuncts
from margincheck.checks.language.nodes import Named, Quantified, parts
from margincheck.checks.model.decimals import rewritten
from margincheck.checks.proving.conditions import Condition, every, negation, some
from margincheck.checks.proving.terms import ONE, ZERO, NoMethod, Term, Unknowns
from margincheck.checks.quantities import spectra

_MOST_TERMS = 12
LEVEL = sympy.Symbol("[eigenvalue]")
_NOT_LINEAR = "a sum's terms are not linear in the eigenvalue between thresholds"


def written_out(node: Any) -> Any:
    """None unless the range is short, and its ends are numbers."""
    first, last = map(constant, node.ends)
    if first is None or last is None or node.filters or not 0 <= last - first < _MOST_TERMS:
        return None
    if first != int(first) or last != int(last):
        return None
    places = map(sympy.Integer, range(int(first), int(last) + 1))
    terms = [_replaced(node.body, node.index, place) for place in places]
    if isinstance(node, Quantified):
        return (sympy.And if node.label == "all" else sympy.Or)(*terms, evaluate=False)
    kind = {"sum": sympy.Add, "prod": sympy.Mul, "min": sympy.Min, "max": sympy.Max}[node.label]
    return kind(*terms, evaluate=False)


class SpectralSum:
    """`at_level` gives the encoding in which LEVEL has that value."""

    def __init__(self, unknowns: Unknowns, at_level: Callable[[Term], Any]) -> None:
        self._unknowns, self._at_level = unknowns, at_level

    def of(self, node: Any) -> Iterator[tuple[Condition, Term]]:
        if node.label != "sum" or node.shape or not reads_levels_only(node):
            raise NoMethod("it knows only short ranges, and sums of a function of eigenvalue(i)")
        body, *filters = (self._in_levels(x, node) for x in (node.body, *conjuncts(*node.filters)))
        compare, ends = self._unknowns.compare, map(self._at_level(ZERO).value, node.ends)
        for (p, first), (q, last) in product(*ends):
            are_whole = all(
                isinstance(x, Term) and self._unknowns.is_whole(x) for x in (first, last)
            )
            if not are_whole or compare(first, ">=", ONE) is not True:
                raise NoMethod("a sum's ends are not plainly whole numbers, from 1 up")
            is_forward = compare(last + ONE, ">=", first)
            yield every(p, q, negation(is_forward)), ZERO
            yield every(p, q, is_forward), self._sum(body, filters, first, last)

    def _in_levels(self, formula: Any, node: Any) -> Any:
        def changed(part: Any) -> Any:
            is_level = isinstance(part, spectra.eigenvalue) and part.args[0] == node.index
            return LEVEL if is_level else part.body if isinstance(part, Named) else part

        if any(hasattr(part, "filters") for part in parts(formula)):
            raise NoMethod("it knows nothing of a range inside a sum")
        return rewritten(formula, changed)

    def _sum(self, body: Any, filters: Sequence[Any], first: Term, last: Term) -> Term:
        if filters:
            _, kept = self._split(filters[0], first, last)
            return self._sum(body, filters[1:], *kept)
        bends = (x for x in sympy.postorder_traversal(body) if _is_bend(x) and x.has(LEVEL))
        if (bend := next(bends, None)) is None:
            offset, slope = self._line(body)
            tails = self._read(spectra.tail, first - ONE) - self._read(spectra.tail, last)
            return offset * (last - first + ONE) + slope * tails
        one, other, *rest = (
            (*bend.args, -bend.args[0]) if isinstance(bend, sympy.Abs) else bend.args
        )
        # At the threshold either side will do. With a strict test, like thresholds share a place.
        is_rising = self._gap(one, other)[2]
        one, other = (one, other) if is_rising else (other, one)
        relation = sympy.Gt(one, other, evaluate=False)
        one, other = (other, one) if isinstance(bend, sympy.Min) else (one, other)
        total = ZERO
        for chosen, ends in zip((other, one), self._split(relation, first, last), strict=True):
            piece = bend.func(chosen, *rest, evaluate=False) if rest else chosen
            total += self._sum(_replaced(body, bend, piece), (), *ends)
        return total

    def _split(self, relation: Any, first: Term, last: Term) -> list[tuple[Term, Term]]:
        """The ends of the run on which the relation fails, and of that on which it holds."""
        if not isinstance(relation, Relational) or relation.rel_op in ("==", "!="):
            raise NoMethod(_NOT_LINEAR)
        unknowns, compare = self._unknowns, self._unknowns.compare
        offset, slope, is_rising = self._gap(*relation.args)
        holds_early = is_rising == (relation.rel_op[0] == ">")
        has_threshold = compare(slope, "!=") is True
        place = [offset * slope**-1] if has_threshold else [offset, slope]
        is_strict = holds_early == ("=" not in relation.rel_op)
        keys = (
            *(term.key for term in (first, last, *place)),
            is_strict,
            has_threshold or holds_early,
        )
        cut = unknowns.get("cut", *keys, is_whole=True, sign=">= 0")

        def sides(position: Term) -> tuple[Condition, Condition]:
            truth = self._at_level(self._read(spectra.eigenvalue, position)).truth(relation)
            return tuple(truth if holds_early else truth.negated())

        is_cut = every(
            compare(cut + ONE, ">=", first),
            compare(cut, "<=", last),
            some(compare(cut, "<", first), sides(cut)[0]),
            some(compare(cut, ">=", last), sides(cut + ONE)[1]),
        )
        unknowns.define(some(compare(last + ONE, "<", first), is_cut))
        runs = [(first, cut), (cut + ONE, last)]
        return runs[::-1] if holds_early else runs

    def _gap(self, one: Any, other: Any) -> tuple[Term, Term, bool]:
        """The line of their difference, and whether it rises with the eigenvalue."""
        offset, slope = (a - b for a, b in zip(self._line(one), self._line(other), strict=True))
        is_rising = self._unknowns.compare(slope, ">=") is True
        if not is_rising and self._unknowns.compare(slope, "<=") is not True:
            raise NoMethod("it cannot tell on which side of a sum's threshold the large terms lie")
        return offset, slope, is_rising

    def _line(self, formula: Any) -> tuple[Term, Term]:
        """It must have a value on every case, since a sum of no terms has one."""
        anywhere = self._unknowns.get("level", None)
        values = [self._at_level(level).value(formula) for level in (ZERO, ONE, anywhere)]
        if any(len(x) != 1 or x[0][0] is not True or isinstance(x[0][1], float) for x in values):
            raise NoMethod(_NOT_LINEAR)
        offset, at_one, general = (x[0][1] for x in values)
        if (offset + (at_one - offset) * anywhere - general).constant != 0:
            raise NoMethod(_NOT_LINEAR)
        return offset, at_one - offset

    def _read(self, word: Any, position: Term) -> Term:
        """Any value will do at a position that is none, where a guard or an empty run hides it."""
        found = self._at_level(position).value(word(LEVEL))
        return found[0][1] if found else ZERO


def _is_bend(node: Any) -> bool:
    return isinstance(node, sympy.Min | sympy.Max | sympy.Abs)


def _replaced(formula: Any, old: Any, new: Any) -> Any:
    """Unlike `xreplace`, it evaluates nothing; and an inner range keeps its own index."""
    if formula == old:
        return new
    if getattr(formula, "filters", None) is not None and formula.index == old:
        return formula
    inner = [_replaced(part, old, new) for part in formula.args]
    is_same = all(a is b for a, b in zip(inner, formula.args, strict=True))
    return formula if is_same else formula.func(*inner, evaluate=False)
