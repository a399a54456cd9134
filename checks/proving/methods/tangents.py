"""Logarithms and exponentials: each lies on one side of its tangent at every other.

That gives monotonicity, convexity and the plain bounds. A solution that survives those is cut off
by the tangent at its own point.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations, permutations

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, applies, name_of, number, shape_of
from margincheck.checks.kernel.growth.algebra import is_transcendental
from margincheck.checks.proving.methods.method import Method, Move, Solution, by_logarithms, move
from margincheck.checks.proving.reading import stated
from margincheck.theory.arithmetic.rational import simplest_near

_MOST_VALUES, _MOST_IN_PRODUCTS = 9, 5
_MOST_POINTS = 8  # at which tangents are drawn to cut off a solution
_LARGEST_LOGARITHM = 60


class Tangents(Method):
    points_drawn = 0

    @cached_property
    def _values(self) -> list[Node]:
        """The positive numbers whose logarithms the goal reads."""
        found: list[Node] = []
        for node in self.closed_parts:
            if not is_transcendental(node):
                continue
            if applies(node, "log"):
                found.append(node.operands[0])
            elif applies(node, "exp"):
                found.append(node)
            elif applies(node, "^"):
                found += [node, node.operands[0]]
        has_any = bool(found)
        sides = (x for each in stated([self.goal.then]) for x in each.sides if not shape_of(x))
        # Where powers are compared, so are their logarithms.
        found += [
            x for x in sides if name_of(x) == "*" and any(name_of(y) in ("^", "exp") for y in found)
        ]
        found += [each for each in self.closed_parts if name_of(each) in ("e", "sqrt") and has_any]
        return list(dict.fromkeys(found))[:_MOST_VALUES]

    def hints(self) -> Iterator[Move]:
        powers = [each for each in self._values if applies(each, "^", "exp", "factorial", "det")]
        if any(applies(each, "^") for each in powers):
            yield from (
                by_logarithms(*pair) for pair in combinations(powers[:_MOST_IN_PRODUCTS], 2)
            )
        yield from (move("tangent", at=point) for point in self._points)

    @cached_property
    def _points(self) -> list[Node]:
        values = self._values
        points = [x for u in values for x in (u, written("1/u", u=u))]
        points += [written("u/v", u=u, v=v) for u, v in permutations(values, 2)]
        if self.is_thorough:
            for u, v in permutations(values[:3], 2):
                points += [written(text, u=u, v=v) for text in ("u/(e*v)", "e*u/v")]
        for u, v in combinations(values[:_MOST_IN_PRODUCTS], 2):
            for w in (number(1), *(x for x in values[:_MOST_IN_PRODUCTS] if x not in (u, v))):
                points += [written(text, u=u, v=v, w=w) for text in ("u*v/w", "w/(u*v)")]
        return points

    def answers(self, solution: Solution, taken: Sequence[Node]) -> Iterator[Move]:
        encoding, count = solution.problem.encoding, len(self._values)
        yield from (
            move("tangent", at=x, strictly=True) for x in self._points[: count * (count + 1)]
        )
        for node in self._values if self.is_thorough and self.points_drawn < _MOST_POINTS else ():
            with suppress(ValueError, OverflowError):
                terms = [encoding.finite(x)[1] for x in (node, written("log(u)", u=node))]
                if not all(map(solution.is_read, terms)):
                    continue
                value, logarithm = map(solution.value, terms)
                true = math.log(value) if value > 0 else math.nan
                if not abs(true - logarithm) > 1e-9:
                    continue
                # Between the two, the tangent is nearest to the curve where it is needed.
                middle = max(-_LARGEST_LOGARITHM, min(_LARGEST_LOGARITHM, true))
                width = min(abs(true - logarithm) ** 0.5 / 3, 1)
                place = (
                    simplest_near(middle, width / abs(middle))
                    if abs(middle) > width
                    else Fraction(0)
                )
                self.points_drawn += 1
                for text in ("u/exp(c)", "exp(c)/u"):
                    yield move("tangent", at=written(text, u=node, c=number(place)))
