"""Sums and means: an inequality between them follows from one between their terms.

For a function of sums, that is its tangent at their present values, as in Jensen's inequality.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice, product

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.derivatives import derivative
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Index,
    Node,
    Number,
    Order,
    Range,
    applies,
    conjuncts,
    distinct_parts,
    name_of,
    number,
    parts_of_type,
    rewritten,
    shape_of,
)
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod
from margincheck.checks.kernel.growth.algebra import (
    Algebra,
    is_function_of_numbers,
    leaves,
    replaced,
)
from margincheck.checks.kernel.plain import over_entries, plain
from margincheck.checks.proving.methods.method import Method, Move, Plan, move
from margincheck.checks.proving.reading import gap_of, squared, stated
from margincheck.theory.errors import InvalidInput

_MOST_FACTORS, _MOST_WEIGHTS, _MOST_PREMISES = 7, 2, 2
_MOST_GROUPS = 3
Ends = tuple[Node, ...]  # of a sum, and none for a mean


class Termwise(Method):
    plans_late = True

    def plans(self) -> Iterator[Plan]:
        """A mean over a draw's entries may come to a sum that a premise bounds term by term."""
        draws = (x for each in parts_of_type(Chance, self.goal.then) for x in each.randoms)
        for length in dict.fromkeys(each.shape[0] for each in draws if each.shape):
            ends = number(1), length
            yield [move("termwise", term=x, **self._over(ends)) for x in self._known_signs(ends)]

    def hints(self) -> Iterator[Move]:
        # At one term of a sum, the whole sum is seldom what is missing.
        is_inner = self.goal.introduced and not self.is_thorough
        for ends in self._groups(
            list(leaves_of(self.goal.then)) if is_inner else self.closed_parts
        ):
            over = self._over(ends)
            bodies = [x for each in self.closed_parts if (x := self._body(each, ends))]
            known, events = self._known_signs(ends), self._events(bodies)
            factors = [number(1), *(x for body in bodies for x in _factors(body))]
            signed = [*bodies, *known, *(applied("*", a, b) for a, b in combinations(known, 2))]
            for event, gap in events:
                outside = chained(1, "-", event)
                signed += [applied("*", gap, event), applied("*", applied("-", gap), outside)]
                factors += [outside, gap]
            most = _MOST_FACTORS + 2 if events else _MOST_FACTORS
            factors = list(dict.fromkeys(factors))[:most]
            for left, right in combinations(factors, 2):
                yield move("cauchy_schwarz", left=left, right=right, **over)
            yield from (move("termwise", term=term, **over) for term in dict.fromkeys(signed))
            yield from (move("termwise", term=term, strictly=True, **over) for term in bodies)
            for weight in factors[1 : 1 + _MOST_WEIGHTS]:
                for left, right in combinations_with_replacement(factors[:4], 2):
                    if weight not in (left, right):
                        yield move("cauchy_schwarz", left=left, right=right, weight=weight, **over)

    def attempts(self) -> Iterator[Sequence[Move]]:
        if (gap := gap_of(self.conclusion)) is None:
            return
        for ends in self._groups(list(leaves(gap))):
            is_strict = getattr(self.conclusion, "sign", "=") in "<>"
            with suppress(NoMethod, InvalidInput):
                for term in self._terms(gap, ends):
                    yield [move("termwise", term=term, strictly=is_strict, **self._over(ends))]

    def _terms(self, gap: Node, ends: Ends) -> Iterator[Node]:
        """Yields terms whose total has the gap's sign, given the premises on such totals."""
        premises = list(islice(self._premises(ends), _MOST_PREMISES))
        choices = product(*([0, 1, -1] if is_equation else [0, -1] for _, is_equation in premises))
        for factors in sorted(choices, key=lambda each: sum(map(abs, each))):
            pairs = zip(factors, premises, strict=True)
            extra = (applied("*", x, own) for x, (own, _) in pairs if x)
            yield self._tangent(applied("+", gap, 0, *extra), ends)
        # Where weights sum to 1, they may share out what is no sum.
        totals = (
            x.left
            for x in self.goal.given
            if isinstance(x, Comparison | Order) and x.right is number(1)
        )
        for weight in filter(None, (self._body(each, ends) for each in totals if ends)):
            yield (term := self._tangent(gap, ends, weight))
            for sign in "-+":
                yield written(
                    f"t {sign} (w - 1/(b - a + 1))", t=term, w=weight, a=ends[0], b=ends[1]
                )

    def _tangent(self, gap: Node, ends: Ends, weight: Node | None = None) -> Node:
        """A term whose total is the gap. Without a weight, it may be that times the count."""
        algebra, hole, slopes = Algebra(), Index("[total]"), []
        for leaf in dict.fromkeys(leaves(gap)):
            if name_of(leaf) == "norm" and self._body(leaf, ends):
                squares = written("v @ v", v=leaf.children[0])
                gap = replaced(gap, applied("^", leaf, 2), squares)
                gap = replaced(gap, leaf, applied("sqrt", squares))
        rest = algebra.term(gap)
        for leaf in dict.fromkeys(leaves(gap)):
            if body := self._body(leaf, ends):
                slope = bound_to(derivative(replaced(gap, leaf, hole), hole), {hole: leaf})
                slopes.append((algebra.term(slope), body))
                rest -= slopes[-1][0] * algebra.term(leaf)
        count = ONE
        if ends and rest != ZERO and not weight:
            count = algebra.term(written("b - a + 1", a=ends[0], b=ends[1]))
        pairs = [*((slope * count, body) for slope, body in slopes), (rest, weight)]
        terms = [_times(algebra.formula(x), body) for x, body in pairs if x != ZERO] or [number(0)]
        return applied("+", *terms) if terms[1:] else terms[0]

    def _groups(self, nodes: Sequence[Node]) -> list[Ends]:
        """The ends of the sums among the nodes, and () if there is a mean."""
        nodes = [_pulled_out(each) or each for each in nodes]
        found: list[Ends] = [() for x in nodes if isinstance(x, Chance) and not shape_of(x)]
        found += [(x.first, x.last) for x in nodes if isinstance(x, Range) and x.word == "sum"]
        if any(isinstance(each, Range) for each in self.closed_parts):
            found += [(total.first, total.last) for x in nodes if (total := _as_sum(x))]
        return list(dict.fromkeys(found))[:_MOST_GROUPS]

    def _over(self, ends: Ends) -> dict[str, Node]:
        return {"index": self.new_index("j"), "first": ends[0], "last": ends[1]} if ends else {}

    def _body(self, node: Node, ends: Ends) -> Node | None:
        """The term of a total over these ends, at the new index. None if it is no such total."""
        node = _pulled_out(node) or _as_sum(node) or node
        if shape_of(node) or node.unbound:
            return None
        if isinstance(node, Chance) and not ends:
            return Choice(number(1), node.body, number(0)) if node.word == "P" else node.body
        if not (isinstance(node, Range) and node.word == "sum" and (node.first, node.last) == ends):
            return None
        body = node.body
        for test in reversed(node.filters):
            body = Choice(body, test, number(0))
        return plain(bound_to(body, {node.index: self.new_index("j")}))

    def _premises(self, ends: Ends) -> Iterator[tuple[Node, bool]]:
        """The premises on such totals, each as what is 0 or not negative, and whether it is 0."""
        for each in (x for x in self.goal.given if isinstance(x, Comparison) and not x.of_arrays):
            gap = chained(each.left, "-", each.right) if each.sign == "==" else gap_of(each)
            totals = [x for x in leaves(gap or number(0)) if self._body(x, ends)]
            if gap and totals and not all(getattr(x, "word", "") == "P" for x in totals):
                yield gap, each.sign == "=="

    def _known_signs(self, ends: Ends) -> list[Node]:
        """What a premise says is not negative, at every index or almost every draw."""
        found: list[Node] = []
        for node in (each for each in distinct_parts(*self.goal.given) if not each.unbound):
            if isinstance(node, Chance) and node.word == "P" and not ends:
                found += conjuncts(node.body)
            elif isinstance(node, Range) and node.word == "all" and (node.first, node.last) == ends:
                found += conjuncts(bound_to(node.body, {node.index: self.new_index("j")}))
        # A bound on a norm is of more use as one on its square.
        sizes = [x for x in found if isinstance(x, Comparison) and name_of(x.left) == "norm"]
        found += [Comparison(squared(x.left), x.sign, squared(x.right)) for x in sizes]
        return [gap for each in dict.fromkeys(found) if (gap := gap_of(each))][:4]

    def _events(self, bodies: Sequence[Node]) -> list[tuple[Choice, Node]]:
        """The indicators of the conclusion, each with what is not negative where it is 1."""
        wanted = {x.body for x in distinct_parts(self.goal.then) if isinstance(x, Chance)}
        events = (x for x in bodies if isinstance(x, Choice) and x.condition in wanted)
        return [(x, gap) for x in events if (gap := gap_of(x.condition))][:2]


def leaves_of(condition: Node) -> Iterator[Node]:
    return (leaf for each in stated([condition]) for side in each.sides for leaf in leaves(side))


def _times(factor: Node, body: Node | None) -> Node:
    if body is None or factor is number(1):
        return body or factor
    return applied("-", body) if factor is applied("-", 1) else applied("*", factor, body)


def _pulled_out(node: Node) -> Range | Chance | None:
    """A product or a trace that has one sum or mean of arrays, as a sum or a mean of numbers."""

    def factors(part: Node) -> list[Node]:
        if applies(part, "@", ".T", "trace", "*", "-"):
            return [x for each in part.operands for x in factors(each)]
        return [part]

    totals = [x for x in factors(node) if isinstance(x, Range | Chance) and shape_of(x)]
    if shape_of(node) or name_of(node) not in ("@", "trace") or len(totals) != 1:
        return None
    total = totals[0]
    return replace(total, body=rewritten(node, lambda x: total.body if x is total else x))


def _as_sum(node: Node) -> Range | None:
    """An inner product as a sum over entries; and a norm too, for its square."""
    if applies(node, "@", "norm") and not node.shape and len(shape_of(node.operands[0])) == 1:
        return over_entries("sum", node.operands[0], node.operands[-1], text="x*y")
    return None


def _factors(body: Node) -> list[Node]:
    """Formulas whose products may give the body, or its neighbours in degree."""
    if not applies(body, "*", "^") or not is_function_of_numbers(body):
        return [body]
    varying = [each for each in body.operands if each.unbound]
    power = None
    if body.name == "^" and isinstance(exponent := body.operands[1], Number):
        power = exponent.value
    if power in (4, 6):
        return [*varying, applied("^", varying[0], power // 2)]
    if body.name == "*" or power == 2:
        return [x for each in varying for x in _factors(each)]
    return [body, *varying]
