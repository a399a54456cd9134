"""Reads a formula as linear in its random parts, or as a polynomial along one vector's line."""

from dataclasses import replace
from typing import NamedTuple

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Apply, Index, Node, Range, applies, number, shape_of
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, Term, monomial
from margincheck.checks.kernel.growth.algebra import Algebra, is_function_of_numbers
from margincheck.theory.errors import InvalidInput


class Linear(NamedTuple):
    """The `constant`, plus each part times its coefficient."""

    constant: Node
    coefficients: dict[Node, Node]

    @property
    def varying(self) -> Node:
        return total([times(factor, part) for part, factor in self.coefficients.items()])


def total(terms: list[Node]) -> Node:
    return applied("+", *terms) if terms[1:] else terms[0] if terms else number(0)


def times(factor: Node, value: Node) -> Node:
    return value if factor is number(1) else applied("*", factor, value)


def linear_in(formula: Node, index: Index | None = None) -> Linear:
    """Its parts are the products of whatever reads the index, or without one a draw."""
    algebra = Algebra()
    term = algebra.term(formula)
    varying = {
        algebra.term(each).position
        for each in algebra.atoms_in(term)
        if (index in each.unbound if index else each.is_random)
    }
    moving = ONE
    for factor, power in Term(term.below).factors()[1]:
        if varying & factor.positions:
            moving *= factor**power
    fixed = Term(term.below) * moving**-1
    found: dict[Term, Term] = {}
    for powers, scale in term.monomials():
        part = monomial({i: n for i, n in powers.items() if i in varying}) * moving**-1
        rest = monomial({i: n for i, n in powers.items() if i not in varying}) * Term.of(scale)
        found[part] = found.get(part, ZERO) + rest * fixed**-1
    constant = algebra.formula(found.pop(ONE, ZERO))
    return Linear(constant, {algebra.formula(x): algebra.formula(y) for x, y in found.items()})


def coefficient_of(formula: Node, vector: Node) -> Node:
    """The vector c for which a number is c @ vector. It raises if the number is not plainly so."""
    if applies(formula, "[]") and len(formula.operands) == 2:
        array, place = formula.operands
        return _pulled_back(array, applied("[]", applied("I", shape_of(array)[0]), place), vector)
    if isinstance(formula, Range) and formula.word == "sum" and not formula.filters:
        return replace(formula, body=coefficient_of(formula.body, vector))
    if applies(formula, "+", "-"):
        return applied(formula.name, *(coefficient_of(x, vector) for x in formula.operands))
    if applies(formula, "*", "@"):
        moving, others = _split(formula, vector)
        if formula.name == "@":
            return _pulled_back(moving, others[0], vector)
        return applied("*", *others, coefficient_of(moving, vector))
    raise InvalidInput("it is not linear")


def _split(product: Apply, vector: Node) -> tuple[Node, list[Node]]:
    """The one factor that reads the vector, and the others."""
    moving = [each for each in product.operands if vector in each.unbound]
    if len(moving) != 1:
        raise InvalidInput("it is not linear")
    return moving[0], [each for each in product.operands if each is not moving[0]]


def _pulled_back(image: Node, weights: Node, vector: Node) -> Node:
    """The coefficient of the vector in `weights @ image`."""
    if image is vector:
        return weights
    if applies(image, "+", "-") and all(vector in each.unbound for each in image.operands):
        return applied(image.name, *(_pulled_back(x, weights, vector) for x in image.operands))
    if applies(image, "*", "@"):
        moving, others = _split(image, vector)
        if image.name == "*":
            return _pulled_back(moving, applied("*", *others, weights), vector)
        text = "A @ c" if moving is image.operands[0] else "c @ A"
        if len(shape_of(moving)) == 1:
            return _pulled_back(moving, written(text, A=others[0], c=weights), vector)
    raise InvalidInput("it is not linear")


def along(formula: Node, vector: Index, direction: Node, step: Node) -> Node:
    """A number at `vector = step*direction`, with the step, if positive, outside its arrays."""
    if vector not in formula.unbound:
        return formula
    is_a_square = applies(formula, "^") and formula.operands[1] is number(2)
    if is_a_square and applies(base := formula.children[0], "norm"):
        return along(written("v @ v", v=base.operands[0]), vector, direction, step)
    if is_function_of_numbers(formula):
        return applied(formula.name, *(along(x, vector, direction, step) for x in formula.operands))
    if applies(formula, "@"):
        left, right = (_on_the_line(x, vector, direction, step) for x in formula.operands)
        return total([applied("*", a, b, applied("@", u, v)) for a, u in left for b, v in right])
    if applies(formula, "norm") and _on_the_line(formula.operands[0], vector, direction, step)[1:]:
        square = written("v @ v", v=formula.operands[0])
        return applied("sqrt", along(square, vector, direction, step))
    return applied("*", step, bound_to(formula, {vector: direction}))  # as for any norm


def _on_the_line(
    array: Node, vector: Index, direction: Node, step: Node
) -> list[tuple[Node, Node]]:
    """An array as a sum of fixed arrays, each with its factor."""
    if vector not in array.unbound:
        return [(number(1), array)]
    if applies(array, "+"):
        return [x for each in array.operands for x in _on_the_line(each, vector, direction, step)]
    if applies(array, "-", "*", "@"):
        moving = _split(array, vector)[0]
        return [
            (factor, applied(array.name, *(own if x is moving else x for x in array.operands)))
            for factor, own in _on_the_line(moving, vector, direction, step)
        ]
    return [(step, bound_to(array, {vector: direction}))]
