"""From the encoding's letters back to formulas that a step can name."""

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Chance, Node, applies, shape_of
from margincheck.checks.kernel.encoding.abstraction import Abstraction
from margincheck.checks.kernel.encoding.chains import Chain
from margincheck.checks.kernel.encoding.terms import ONE, NoMethod


def formulas_of_letters(encoding: Abstraction, parts: Iterable[Node]) -> dict[int, Node]:
    """A formula for each letter that has one, by its place. `parts` are the goal's closed ones."""
    for part in parts:
        with suppress(NoMethod):
            if shape_of(part):
                encoding.arrays.form(part)
            if applies(part, "[]"):
                array, *positions = part.operands
                for length, position in zip(shape_of(array), positions, strict=False):
                    encoding.arrays.form(applied("[]", applied("I", length), position))
    found: dict[int, Node] = {}
    for node, (_, form) in encoding.arrays.forms.items():
        match list(form.items()):
            case [(((place, False),), factor)] if factor == ONE:
                found.setdefault(place, node)
    for place, letter in enumerate(encoding.shared.chains.letters):
        is_a_moment = not (letter.depends or letter.pulled_out) and place not in found
        if is_a_moment and isinstance(letter.formula, Chance):
            found[place] = letter.formula
    return found


def factors_of(chain: Chain, formulas: dict[int, Node]) -> list[Node]:
    """It raises a KeyError if a letter has no formula."""
    nodes = ((formulas[place], is_turned) for place, is_turned in chain)
    return [applied(".T", x) if is_turned and shape_of(x)[1:] else x for x, is_turned in nodes]


def product_of(factors: Iterable[Node]) -> Node:
    return reduce(lambda left, right: applied("@", left, right), factors)
