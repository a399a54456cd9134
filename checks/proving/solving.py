"""Guesses where a formula of one number vanishes, or is at its best. A guess is never trusted."""

from collections.abc import Iterator
from contextlib import suppress

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.derivatives import derivative
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Index, Node, applies, rewritten
from margincheck.checks.kernel.encoding.terms import ZERO, NoMethod, Term
from margincheck.checks.kernel.growth.algebra import Algebra, replaced
from margincheck.theory.errors import InvalidInput

# What a function's argument is, if its value is y.
_INVERSES = {"exp": ["log(y)"], "log": ["exp(y)"], "sqrt": ["y^2"], "abs": ["y", "-y"]}


def simplified(formula: Node) -> Node:
    with suppress(NoMethod):
        return Algebra().simplified(formula)
    return formula


def at(formula: Node, index: Index, value: Node) -> Node:
    return simplified(rewritten(simplified(bound_to(formula, {index: value})), _undone))


def _undone(node: Node) -> Node:
    """The x of exp(log(x)), and the 1/x of exp(-log(x))."""
    if not applies(node, "exp"):
        return node
    (inner,) = node.operands
    if applies(inner, "-") and applies(inner.operands[0], "log"):
        return applied("/", inner.operands[0].operands[0])
    return inner.operands[0] if applies(inner, "log") else node


def roots(formula: Node, index: Index) -> list[Node]:
    """Values of the index at which the formula may be 0."""
    with suppress(NoMethod, InvalidInput):
        algebra = Algebra()
        factors = Term(algebra.term(formula).above).factors()[1]
        return list(dict.fromkeys(x for each, _ in factors for x in _roots(algebra, each, index)))
    return []


def stationary_points(formula: Node, index: Index) -> list[Node]:
    with suppress(InvalidInput):
        return roots(derivative(simplified(formula), index), index)
    return []


def solved_for(gap: Node, part: Node) -> Node | None:
    """The value of a part at which a formula is 0, if that formula is linear in it."""
    blank = Index("[part]")
    found = roots(replaced(gap, part, blank), blank)
    return found[0] if len(found) == 1 else None


def _roots(algebra: Algebra, factor: Term, index: Index) -> Iterator[Node]:
    varying = [each for each in algebra.atoms_in(factor) if index in each.unbound]
    if len(varying) != 1:
        return
    (atom,) = varying
    for value in _of_a_polynomial(algebra, algebra.coefficients(factor, atom)):
        if atom is index:
            yield value
        elif applies(atom, *_INVERSES) and not atom.operands[1:]:
            for text in _INVERSES[atom.name]:
                yield from roots(chained(atom.operands[0], "-", written(text, y=value)), index)


def _of_a_polynomial(algebra: Algebra, coefficients: list[Term]) -> Iterator[Node]:
    lowest, *middle, highest = coefficients
    ratio = algebra.formula(-lowest * highest**-1)
    if not middle:
        yield ratio
    elif all(each == ZERO for each in middle):
        root = written("x^(1/k)", x=ratio, k=len(middle) + 1)
        root = applied("sqrt", ratio) if len(middle) == 1 else root
        yield from (root, applied("-", root))
    elif len(middle) == 1:
        centre = algebra.formula(-middle[0] * (highest + highest) ** -1)
        spread = applied("sqrt", simplified(written("c^2 + r", c=centre, r=ratio)))
        yield from (chained(centre, sign, spread) for sign in "+-")
