"""A function's classes, each as its inequality between two of the points that the goal reads.

What is left is linear in the values and in the inner products of the points and the gradients. So
a semidefinite program picks the inequalities and the squares that add up to the conclusion.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import permutations

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Node,
    Range,
    Recurrence,
    applies,
    distinct_parts,
    has,
    number,
    shape_of,
)
from margincheck.checks.kernel.encoding.abstraction import UNFOLDED_TERMS, by_its_rule
from margincheck.checks.kernel.library import IN_ONE_VARIABLE
from margincheck.checks.kernel.plain import InClass, plain
from margincheck.checks.operations.function_values import GRADIENTS, VALUES
from margincheck.checks.proving.methods.combination import Combination
from margincheck.checks.proving.methods.inner_products import terms_of
from margincheck.checks.proving.methods.method import Hopeless, Method, Move, Plan, fact
from margincheck.checks.proving.reading import asserted
from margincheck.checks.proving.solving import simplified
from margincheck.theory.piecewise.table import OF_A_NUMBER

_MOST_POINTS, _MOST_FOR_HINTS = 12, 4
Words = Mapping[str, Mapping[str, Node]]  # the arguments of each class that one function is in


class Classes(Method):
    def plans(self) -> Iterator[Plan]:
        if not any(
            applies(x, *VALUES, *GRADIENTS) for x in distinct_parts(self.conclusion)
        ) and not has(self.conclusion, Recurrence):
            return
        if not self._classes:
            return
        yield (last := self.combination()).plan()
        # The joint facts say all that a class does of some points. Others may need further points.
        smooth = [words for words in self._classes.values() if "smooth" in words]
        has_joint_facts = all(words.keys() & {"convex", "strongly_convex"} for words in smooth)
        if smooth and not (has_joint_facts and "smooth-convex-pair" in self.library):
            yield (last := self.combination(adds_points=True)).plan()
        if last.is_ruled_out and all(map(_takes_vectors, self._classes)):
            raise Hopeless

    def combination(self, *, adds_points: bool = False) -> Combination:
        steps = (x for table in self._classes for x in self._steps(table, adds_points))
        usable = [each for each in steps if dict(each.arguments)["lemma"] in self.library]
        return Combination(self.goal, usable, self.closed_parts)

    def hints(self) -> Iterator[Move]:
        for table in self._classes:
            if len(self._points(table)) <= _MOST_FOR_HINTS:
                yield from self._steps(table, adds_points=self.is_thorough)

    @cached_property
    def _classes(self) -> dict[Node, Words]:
        found: dict[Node, dict[str, Mapping[str, Node]]] = {}
        for each in asserted(self.goal.given):
            if isinstance(each, InClass):
                found.setdefault(each.named["f"], {})[each.word] = each.named
        return dict(found)

    def _points(self, table: Node) -> list[Node]:
        """Where the function is read, also by the rules of the sequences that are written out."""
        parts = list(distinct_parts(*self.closed_parts))
        for each in [x for x in parts if isinstance(x, Range) and not x.unbound]:
            parts += distinct_parts(*terms_of(each))
        for term in [x for x in parts if isinstance(x, Recurrence) and not x.unbound]:
            last = constant(term.at)
            if last in range(first := term.start + len(term.firsts), first + UNFOLDED_TERMS):
                places = map(number, range(first, int(last or 0) + 1))
                parts += distinct_parts(*(plain(by_its_rule(term.term(x))) for x in places))
        calls = (x for x in parts if applies(x, *VALUES, *GRADIENTS) and not x.unbound)
        found = [each.operands[1] for each in calls if each.operands[0] is table]
        found += [x["z"] for word, x in self._classes[table].items() if word == "minimises"]
        rank = int(_takes_vectors(table))
        points = (_tidied(each) for each in found if len(shape_of(each)) == rank)
        return list(dict.fromkeys(points))[:_MOST_POINTS]

    def _steps(self, table: Node, adds_points: bool) -> Iterator[Move]:
        words, points = self._classes[table], self._points(table)
        ending = "" if _takes_vectors(table) else IN_ONE_VARIABLE
        numbers = {"L": words["smooth"]["L"]} if "smooth" in words else {}
        if adds_points and numbers:
            points += _steps_downhill(table, points[:2], numbers["L"])
        for id, own in _inequalities(words, "smooth-convex-pair" + ending in self.library):
            for x, y in permutations(points, 2):
                yield fact(id + ending, f=table, x=x, y=y, **own)
        if "increasing" in words:
            yield from (
                fact("increasing-pair", f=table, x=x, y=y) for x, y in permutations(points, 2)
            )
        if "lipschitz" in words and words.keys() & {
            "convex",
            "concave",
            "strongly_convex",
            "smooth",
        }:
            other = words.get("strongly_convex", {}).get("mu") or numbers.get("L") or number(0)
            own = {"L": words["lipschitz"]["L"], "B": other}
            yield from (fact("lipschitz-gradient" + ending, f=table, x=x, **own) for x in points)
        if {"smooth", "strongly_convex"} <= words.keys():
            yield fact("curvature-in-order" + ending, **words["strongly_convex"], **numbers)
        if "minimises" in words:
            yield from _at_the_minimiser(words, points, ending)


def _inequalities(words: Words, has_joint_fact: bool) -> Iterator[tuple[str, dict[str, Node]]]:
    """The facts on two points that these classes have, each with its numbers."""
    smooth, strong = (
        {name: x for name, x in words.get(word, {}).items() if name != "f"}
        for word in ("smooth", "strongly_convex")
    )
    if strong:
        yield "strongly-convex-tangent", strong
    if smooth and strong:
        yield "smooth-strongly-convex-pair", smooth | strong
    if smooth and "convex" in words and has_joint_fact:
        yield "smooth-convex-pair", smooth
    else:
        yield from [("smooth-pair", smooth)] if smooth else []
        yield from [("convex-tangent", {})] if "convex" in words else []
    if "concave" in words:
        yield "concave-tangent", {}
    if "lipschitz" in words:
        yield "lipschitz-pair", {"L": words["lipschitz"]["L"]}


def _at_the_minimiser(words: Words, points: list[Node], ending: str) -> Iterator[Move]:
    own = words["minimises"]
    if "smooth" in words:
        yield fact("fermat" + ending, **own, L=words["smooth"]["L"])
    for x in (each for each in points if each is not own["z"]):
        yield fact("least-value" + ending, **own, x=x)
        if "strongly_convex" in words:
            yield fact("quadratic-growth" + ending, **own, x=x, mu=words["strongly_convex"]["mu"])


def _steps_downhill(table: Node, points: list[Node], smoothness: Node) -> list[Node]:
    """Where one gradient step leads, on f or on f less its tangent at the other point."""
    name = GRADIENTS[0 if _takes_vectors(table) else 1]
    slopes = {x: applied(name, table, x) for x in points}
    moves = [
        *slopes.items(),
        *((x, chained(slopes[x], "-", slopes[y])) for x, y in permutations(points, 2)),
    ]
    return [written("x - g/L", x=x, g=slope, L=smoothness) for x, slope in moves]


def _takes_vectors(table: Node) -> bool:
    return constant(shape_of(table)[1]) != OF_A_NUMBER


def _tidied(point: Node) -> Node:
    """A term of a sequence with its place as a number, or as its first term if it is that."""
    if not isinstance(point, Recurrence):
        return point
    place = constant(point.at)
    if place in range(point.start, point.start + len(point.firsts)):
        return point.firsts[int(place or 0) - point.start]
    return point.term(simplified(point.at))
