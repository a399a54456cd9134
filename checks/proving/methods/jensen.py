"""Jensen's inequality for a function that is a variable, for a norm, and for a maximum.

Each is a tangent at the mean, which is then summed. termwise.py does the same for a formula of
numbers.
"""

from collections.abc import Iterator
from itertools import permutations

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, are_equal, chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Node,
    Range,
    Variable,
    applies,
    distinct_parts,
    number,
    shape_of,
)
from margincheck.checks.kernel.plain import InClass, plain
from margincheck.checks.operations.function_values import GRADIENTS, VALUES
from margincheck.checks.proving.linear import linear_in, times
from margincheck.checks.proving.methods.method import Method, Move, Plan, move
from margincheck.checks.proving.reading import asserted

_MOST_CENTRES, _MOST_MEANS = 2, 4


class Jensen(Method):
    def plans(self) -> Iterator[Plan]:
        wanted = [each for each in distinct_parts(self.conclusion) if not each.unbound]
        totals = (x for x in wanted if isinstance(x, Chance | Range) and x.word in ("E", "sum"))
        for whole in (each for each in totals if not shape_of(each)):
            index, body, over = None, whole.body, dict[str, Node]()
            if isinstance(whole, Range):
                body = plain(bound_to(body, {whole.index: (index := self.new_index("j"))}))
                over = {"index": index, "first": whole.first, "last": whole.last}
            for product in linear_in(body, index).coefficients:
                for part, weight in _with_weights(product):
                    terms = list(self._gaps_to_tangents(part, wanted))[:_MOST_CENTRES]
                    yield [move("termwise", term=times(weight, x), **over) for x in terms]

    def hints(self) -> Iterator[Move]:
        means = [x for x in self.closed_parts if isinstance(x, Chance) and x.word == "E"]
        yield from self._of_maxima(means)
        yield from self._of_second_moments(means)
        for inner, outer in permutations([each.body for each in means[:_MOST_MEANS]], 2):
            # One argument may be the other's mean over some of its draws.
            if applies(inner, "abs", "exp") and applies(outer, inner.name) and not shape_of(inner):
                slope = "sign(a)" if inner.name == "abs" else "u"
                names = {"a": inner.operands[0], "b": outer.operands[0], "u": inner, "v": outer}
                if set(inner.unbound) < set(outer.unbound):
                    yield move("termwise", term=written(f"v - u - {slope}*(b - a)", **names))

    def _of_second_moments(self, means: list[Chance]) -> Iterator[Move]:
        """A random vector's variance is not negative, along each vector of the goal."""
        vectors = [x for x in self.closed_parts if isinstance(x, Variable) and len(x.shape) == 1]
        for value in (x.body.operands[0] for x in means if applies(x.body, "outer")):
            for each in (x for x in vectors if are_equal(x.shape, shape_of(value))):
                centred = chained(value, "-", Chance("E", value))
                yield move("termwise", term=written("(u @ x)^2", u=each, x=centred))

    def _of_maxima(self, means: list[Chance]) -> Iterator[Move]:
        """The mean of a maximum is at least that of each term."""
        maxima = [x.body for x in means if isinstance(x.body, Range) and x.body.word == "max"]
        for one, other in permutations(maxima[:2], 2):
            # All terms of the one may exceed those of the other by the same amount.
            u, v = (bound_to(each.body, {each.index: each.first}) for each in (one, other))
            yield move("termwise", term=written("a - b - (u - v)", a=one, b=other, u=u, v=v))
        places = [x.operands[1] for x in self.closed_parts if applies(x, "[]")]
        for largest in (each.body for each in means if isinstance(each.body, Range)):
            for place in dict.fromkeys([*places[:2], largest.first]):
                term = bound_to(largest.body, {largest.index: place})
                if largest.word in ("min", "max"):
                    upper, lower = (largest, term)[:: 1 if largest.word == "max" else -1]
                    yield move("termwise", term=chained(upper, "-", lower))

    def _gaps_to_tangents(self, part: Node, wanted: list[Node]) -> Iterator[Node]:
        """How far the part lies above its tangent, at each place where its function is read."""
        is_squared = applies(part, "^") and part.operands[1] is number(2)
        if applies(size := part.children[0] if is_squared else part, "norm"):
            (point, *_), text = size.operands, "norm(m)*norm(x) - m @ x"
            for centre in (each.operands[0] for each in wanted if applies(each, "norm")):
                if len(shape_of(point)) == 1 and are_equal(shape_of(centre), shape_of(point)):
                    yield written("norm(x - m)^2" if is_squared else text, x=point, m=centre)
        elif applies(part, *VALUES):
            table, point = part.operands
            for value in (x for x in wanted if applies(x, *VALUES) and x.operands[0] is table):
                centre = value.operands[1]
                slope = applied(GRADIENTS[VALUES.index(part.name)], table, centre)
                step = applied("@" if shape_of(point) else "*", slope, chained(point, "-", centre))
                gap = written("a - b - s", a=part, b=value, s=step)
                yield from self._by_its_class(table, gap, chained(point, "-", centre))

    def _by_its_class(self, table: Node, gap: Node, step: Node) -> Iterator[Node]:
        texts = {
            "convex": "g",
            "concave": "-g",
            "strongly_convex": "g - mu*norm(s)^2/2",
            "smooth": "L*norm(s)^2/2 - g",
        }
        for each in asserted(self.goal.given):
            if isinstance(each, InClass) and each.named["f"] is table and each.word in texts:
                yield written(texts[each.word], g=gap, s=step, **each.named)


def _with_weights(product: Node) -> Iterator[tuple[Node, Node]]:
    """Each factor of a product, with all the others as its weight."""
    factors = product.operands if applies(product, "*") else (product,)
    for place, part in enumerate(factors):
        others = factors[:place] + factors[place + 1 :]
        yield part, applied("*", *others) if others[1:] else others[0] if others else number(1)
