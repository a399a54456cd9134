"""Meets the premises on a function's class by construction, as a formula in a free table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Logic,
    Named,
    Node,
    Variable,
    applies,
    is_zero,
    number,
    shape_of,
    unnamed,
    variables_in,
)
from margincheck.checks.formula.words import as_vector, class_in


class Fitted(NamedTuple):
    """`left` has the premises that are still to be met, in terms of the fitted tables."""

    tables: dict[str, Node]
    left: list[Node]


def fitted(premises: Sequence[Node], tables: Sequence[Variable]) -> Fitted:
    found = Fitted({}, list(premises))
    for table in tables:
        said = {each: own for each in found.left if (own := _said_of(table, each))}
        if said:
            met, found.tables[table.name], needs = _fitted(table, said)
            found.left[:] = [*(each for each in found.left if each not in met), *needs]
    return found


def on_the_class_of(table: Variable, premises: Iterable[Node]) -> list[Node]:
    return [each for each in premises if _said_of(table, each)]


def with_class_words(premises: Iterable[Node]) -> Iterator[Node]:
    """The premises with each `and` taken apart, but for one inside the word for a class."""
    for each in premises:
        if class_in(each):
            yield each
        elif isinstance(each, Named):
            yield from with_class_words([each.body])
        elif isinstance(each, Logic) and each.word == "and":
            yield from with_class_words(each.operands)
        else:
            yield each


def _said_of(table: Variable, premise: Node) -> tuple[str, Node] | None:
    """The word that the premise says of this function, with its other argument or else 0."""
    if isinstance(premise, Named) and class_in(premise) is table:
        word, others = premise.name, [x for x in premise.arguments if x is not table]
    elif isinstance(premise, Comparison) and premise.sign == "==" and is_zero(premise.right):
        side = unnamed(premise.left)
        if not (applies(side, "gradient at", "slope at each") and side.operands[0] is table):
            return None
        word, others = "level", [side.operands[1]]
        if len(shape_of(others[0])) != (side.name == "gradient at"):
            return None
    else:
        return None
    if table.name in variables_in(*others):
        return None
    return word, next(iter(others), number(0))


def _fitted(
    table: Variable, said: dict[Node, tuple[str, Node]]
) -> tuple[set[Node], Node, list[Node]]:
    """The premises that are met, the table that meets them, and what it needs of constants."""

    def given(*words: str) -> list[Node]:
        return [value for word, value in said.values() if word in words]

    def joined(word: str, values: Sequence[Node]) -> Node:
        return applied(word, *values) if values[1:] else values[0]

    lows = [*given("convex", "strongly_convex"), *(applied("-", x) for x in given("smooth"))]
    highs = given("concave", "smooth")
    found: Node = table
    needs = [written("x >= 0", x=each) for each in given("lipschitz")]
    if lows and highs:
        low, high = joined("max", lows), joined("min", highs)
        found = applied("curved between", found, low, high)
        needs.append(written("low <= high", low=low, high=high))
    elif lows or highs:
        found = applied(
            "curved above" if lows else "curved below",
            found,
            joined("max" if lows else "min", lows or highs),
        )
    if points := given("minimises", "level"):
        found = applied("level at", found, as_vector(points[0]))
    if given("increasing"):
        found = applied("made to rise", found)
    if limits := given("lipschitz"):
        found = applied("no steeper", found, joined("min", limits), int(not given("smooth")))
    is_convex = bool(given("convex", "strongly_convex"))
    unsure = {"level"} if len(points) < 2 and is_convex else {"level", "minimises"}
    met = {premise for premise, (word, _) in said.items() if word not in unsure}
    return met, found, needs
