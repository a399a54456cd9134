"""A range over a kind is used at the values where it says most, or is shown at any value.

A value is guessed: where a derivative vanishes, where a filter or an equation is met, or among the
goal's own terms. For a vector that is done along the lines that its body suggests.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, are_equal, chained
from margincheck.checks.formula.patterns import Rule
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Comparison,
    Index,
    Node,
    OverKind,
    Range,
    Variable,
    applies,
    conjuncts,
    distinct_parts,
    has,
    number,
    parts_of_type,
    shape_of,
)
from margincheck.checks.kernel.growth.algebra import leaves
from margincheck.checks.kernel.plain import opposite, plain
from margincheck.checks.proving.linear import along, coefficient_of
from margincheck.checks.proving.methods.method import Method, Move, Plan, move
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.reading import bound_on, lower_and_upper, with_part
from margincheck.checks.proving.solving import roots, simplified, stationary_points
from margincheck.theory.errors import InvalidInput

_MOST_VALUES, _MOST_INSIDE, _MOST_WITNESSES, _MOST_IN_ALL = 14, 5, 3, 60
_STEP = Index("[step]")


class Quantifiers(Method):
    def plans(self) -> Iterator[Plan]:
        then = self.conclusion
        if isinstance(then, OverKind):
            yield from self._for_a_condition(then)
        elif isinstance(then, Comparison):
            for part in (leaf for side in then.sides for leaf in leaves(side)):
                if isinstance(part, OverKind):
                    yield from self._for_an_extremum(part)
                elif isinstance(part, Chance) and part.word == "E":
                    yield self._for_a_mean(part)
        for inner in parts_of_type(OverKind, then):
            if then is opposite(inner) and inner.word == "any":
                yield [move("every_value", index=self._name_for(inner), extreme=inner)]

    def hints(self) -> Iterator[Move]:
        nodes = [each for each in self.closed_parts if isinstance(each, OverKind)]
        steps = (step for each in nodes for step in self._instances(each, _MOST_VALUES))
        return islice(steps, _MOST_IN_ALL)

    def _instances(self, node: OverKind, most: int) -> Iterator[Move]:
        for value in self._values(node)[: _MOST_INSIDE if has(node.body, OverKind) else most]:
            yield move("at_value", extreme=node, at=value)
            for each in parts_of_type(OverKind, _body_at(node, value)):
                if not each.unbound:
                    yield from self._instances(each, _MOST_INSIDE)

    def _name_for(self, node: OverKind) -> Index:
        return self.new_index("w" if node.index.shape else "y")

    def _for_a_condition(self, node: OverKind) -> Iterator[Plan]:
        if node.word == "all":
            steps = [move("at_value", extreme=node, at=x) for x in self._values(node)[-2:]]
            yield [move("every_value", index=self._name_for(node), extreme=node), *steps]
            return
        samples = Samples(self.goal)
        likely = (x for x in self._values(node) if samples.may_hold(_body_at(node, x)))
        for value in islice(likely, _MOST_WITNESSES):
            shown = move("have", statement=_body_at(node, value), surely=True)
            yield [shown, move("at_value", extreme=node, at=value)]

    def _for_an_extremum(self, node: OverKind) -> Iterator[Plan]:
        """One side is shown at any value, and the other by a witness."""
        if (found := bound_on(node, self.conclusion)) is None:
            return
        if found.is_upper == (node.word == "sup"):
            name = self._name_for(node)
            yield [move("every_value", index=name, extreme=node, bound=found.bound)]
            return
        for value in self._values(node)[:_MOST_WITNESSES]:
            use = move("at_value", extreme=node, at=value)
            own = [plain(bound_to(x, {node.index: value})) for x in (*node.members, *node.filters)]
            if not any(has(each, Range) for each in own):
                yield [use]
                continue
            # What is said entry by entry needs a proof of its own.
            own.append(with_part(self.conclusion, node, _body_at(node, value)))
            yield [*(move("have", statement=each, surely=True) for each in own), use]

    def _for_a_mean(self, mean: Chance) -> Plan:
        """Inside a mean, a linear form over a ball is at most its dual norm."""
        for node in (each for each in leaves(mean.body) if isinstance(each, OverKind)):
            if node.word == "sup" and (dual := _dual_norm(node)) is not None:
                larger = with_part(mean.body, node, dual)
                return [
                    move("termwise", term=chained(larger, "-", mean.body)),
                    move("have", statement=with_part(self.conclusion, mean, Chance("E", larger))),
                ]
        return ()

    def _values(self, node: OverKind) -> list[Node]:
        """The values to try, the likeliest first."""
        index, own = node.index, list[Node]()
        if not index.shape:
            own = best_numbers(_levels(node), index, is_whole=node.kind.is_whole)
        for inner in (x for x in parts_of_type(OverKind, node.body) if not x.index.shape):
            levels = [bound_to(x, {inner.index: index}) for x in _levels(inner)]
            own += [] if index.shape else best_numbers(levels, index, is_whole=node.kind.is_whole)
        if len(index.shape) == 1:
            own += self._corners(node)
        for direction in _directions(node) if len(index.shape) == 1 else ():
            with suppress(InvalidInput):
                levels = [along(each, index, direction, _STEP) for each in _levels(node)]
                own += [applied("*", x, direction) for x in best_numbers(levels, _STEP)]
        names = [x for x in self.closed_parts if isinstance(x, Variable | Chance)]
        names = [each for each in names if are_equal(shape_of(each), index.shape)]
        plainest: list[Node] = [number(0), number(1)]
        if index.shape:
            plainest = (
                []
                if index.shape[1:]
                else [applied("*", 0, applied("[]", applied("I", *index.shape), 1))]
            )
        found = map(plain, [*own, *self._matches(node), *names])
        return [*list(dict.fromkeys(found))[: _MOST_VALUES - 2], *plainest]

    def _corners(self, node: OverKind) -> Iterator[Node]:
        """Where a linear body is greatest on a cube, a cross-polytope or a simplex."""
        limits = {each.word for each in parts_of_type(Range, *node.filters, *node.members)}
        with suppress(InvalidInput):
            coefficient = coefficient_of(node.body, node.index)
            if "max" in limits:
                yield applied("sign", coefficient)
            for name in self.goal.introduced if "sum" in limits else ():
                if name in self.goal.numbers:
                    unit = applied("[]", applied("I", *node.index.shape), place := Variable(name))
                    sign = applied("sign", applied("[]", coefficient, place))
                    yield unit if node.members else applied("*", sign, unit)

    def _matches(self, node: OverKind) -> Iterator[Node]:
        """The values with which some part of its body becomes a part of the goal."""
        blank = Variable("[value]", node.index.shape)
        for pattern in distinct_parts(plain(bound_to(node.body, {node.index: blank}))):
            is_telling = isinstance(pattern, Apply | Chance | Range) and not pattern.unbound
            if (
                is_telling
                and blank.name in pattern.free
                and not applies(pattern, "+", "-", "*", "/")
            ):
                rule = Rule(pattern, pattern, (blank.name,))
                for match in filter(None, map(rule.match, self.closed_parts)):
                    if not match[blank].unbound and are_equal(shape_of(match[blank]), blank.shape):
                        yield match[blank]


def _body_at(node: OverKind, value: Node) -> Node:
    return plain(bound_to(node.body, {node.index: value}))


def _levels(node: OverKind) -> list[Node]:
    """Numbers that matter where they are at their best, or 0: the body, and each gap."""
    own: list[Node] = [] if node.is_condition else [node.body]
    return own + [x for each in (node.body, *node.filters) for x in gaps_in(each, node.index)]


def gaps_in(formula: Node, index: Index) -> list[Node]:
    """The difference of the sides of each comparison of numbers that reads the index."""
    comparisons = (x for x in parts_of_type(Comparison, formula) if index in x.unbound)
    return [chained(x.left, "-", x.right) for x in comparisons if not x.of_arrays]


def best_numbers(levels: list[Node], index: Index, *, is_whole: bool = False) -> list[Node]:
    best = [x for each in levels for x in stationary_points(each, index)]
    ends = list(dict.fromkeys(x for each in levels for x in roots(each, index)))
    ends = [each for each in ends if not each.unbound]
    found = [*best, *ends]
    if ends[1:]:
        found.append(simplified(written("(a + b)/2", a=ends[0], b=ends[-1])))
    texts = ["x + 1", "x - 1", "x/2", "2*x"]
    if is_whole:
        found = [applied(word, each) for each in found for word in ("ceil", "floor")]
        texts = ["floor(abs(x)) + 1"]
    found += [simplified(written(text, x=each)) for each in ends[:2] for text in texts]
    return [each for each in dict.fromkeys(found) if not each.unbound and each is not number(0)]


def _directions(node: OverKind) -> list[Node]:
    """The coefficients of its linear parts, and those times the inverse of each quadratic form."""
    index, found, forms = node.index, list[Node](), list[Node]()
    for part in distinct_parts(node.body, *node.filters):
        if part.unbound != (index,):
            continue
        with suppress(InvalidInput):
            found += [] if shape_of(part) or part.is_condition else [coefficient_of(part, index)]
        if applies(part, "+") and are_equal(part.shape, index.shape):
            found += [applied("-", x) for x in part.operands if index not in x.unbound]
        if applies(part, "@") and index in part.operands:
            forms += [x for x in part.operands if are_equal(shape_of(x), index.shape * 2)]
    found = list(dict.fromkeys(found))[:2]
    solved = [written("inv(A) @ c", A=x, c=each) for x in dict.fromkeys(forms) for each in found]
    return [*solved, *found]


def _dual_norm(node: OverKind) -> Node | None:
    """The greatest value of a linear body, if the one filter bounds a norm."""
    filters = list(conjuncts(*node.filters))
    if len(filters) != 1 or not isinstance(filters[0], Comparison) or not node.index.shape:
        return None
    size, radius = lower_and_upper(filters[0])
    body = node.body.operands[0] if applies(node.body, "abs") else node.body
    for own, dual in (("2", "2"), ("1", "oo"), ("oo", "1")):
        if size is plain(written(f"norm(w, {own})", w=node.index)):
            return written(f"r*norm(c, {dual})", r=radius, c=coefficient_of(body, node.index))
    return None
