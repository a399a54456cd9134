"""Takes out of a formula the logarithms that a tilde is sure to hide."""

from dataclasses import replace

from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, Range, name_of, shape_of

# If each operand changes by at most a power of the logarithms, so does the result.
_STEADY = {"*", "/", "sqrt", "abs", "min", "max", "+"}


def without_logarithms(formula: Node) -> Node:
    """Caps at 1 each logarithm of a polynomial that is a factor, or a term that nothing cancels.

    At the sizes that a search reaches, log(n)^3 grows faster than sqrt(n), so no measurement could
    tell the two apart. This is only for measuring: no proof or refutation reads it.
    """
    if shape_of(formula):
        return formula
    if name_of(formula) in ("log", "log2") and _is_tame(formula.children[0]):
        return written("min(x, 1)", x=formula)
    if isinstance(formula, Range) and formula.word in ("sum", "min", "max"):
        return replace(formula, body=without_logarithms(formula.body))
    return formula.mapped(without_logarithms) if _is_steady(formula) else formula


def _is_steady(node: Node) -> bool:
    if name_of(node) == "^":
        return constant(node.children[1]) is not None
    is_difference = name_of(node) == "+" and any(name_of(x) == "-" for x in node.children)
    return name_of(node) in _STEADY and not is_difference


def _is_tame(node: Node) -> bool:
    """Whether it is at most a power of the numbers that are read, and of their inverses."""
    if shape_of(node):
        return False
    if not node.children:
        return True
    is_rising = name_of(node) in ("log", "log2", "ceil", "floor")
    return (is_rising or _is_steady(node)) and all(map(_is_tame, node.children))
