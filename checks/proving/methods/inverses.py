"""Inverses: an equation is multiplied through, and an inverse of a sum is written out."""

from collections.abc import Iterator
from contextlib import suppress

from margincheck.checks.formula.building import applied, are_equal
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Node,
    Variable,
    applies,
    parts,
    parts_of_type,
    shape_of,
)
from margincheck.checks.proving.methods.equations import rewritten_by
from margincheck.checks.proving.methods.method import Method, Plan, move
from margincheck.theory.errors import InvalidInput

_MOST_FACTORS = 2  # that are tried on each side
_SHERMAN_MORRISON = "inv(A) - c*inv(A) @ outer(u, v) @ inv(A)/(1 + c*(v @ inv(A) @ u))"


class Inverses(Method):
    def plans(self) -> Iterator[Plan]:
        then = self.conclusion
        if not isinstance(then, Comparison):
            return
        inverses = [x for x in parts_of_type(Apply, then) if _is_an_inverse(x) and not x.unbound]
        inverses.sort(key=lambda each: -sum(1 for _ in parts(each)))
        if then.of_arrays and then.sign == "==":
            yield from self._multiplied(then, inverses)
            return
        for inverse in inverses:
            if (written_out := _of_an_update(inverse.operands[0])) is not None:
                yield rewritten_by(self.goal, then, inverse, written_out, proving=True)
                return

    def _multiplied(self, then: Comparison, inverses: list[Apply]) -> Iterator[Plan]:
        """The encoding cancels a matrix against its inverse, once the two stand side by side."""
        shape = shape_of(then.left) or shape_of(then.right)
        matrices = [x.operands[0] for x in inverses if not isinstance(x.operands[0], Variable)]
        for key, place in (("before", 0), ("after", -1)):
            outer = {x for side in then.sides for x in _outermost(side, place)}
            fitting = [x for x in matrices if are_equal(shape_of(x)[:1], (shape[place],))]
            fitting = [x for x in fitting if any(y.operands[0] is x for y in outer)]
            for matrix in fitting[:_MOST_FACTORS]:
                yield [move("multiplied", statement=then, **{key: matrix})]


def _is_an_inverse(node: Apply) -> bool:
    is_power = node.name == "^" and len(node.shape) == 2 and constant(node.operands[1]) == -1
    return is_power or node.name == "inv"


def _outermost(node: Node, place: int) -> Iterator[Apply]:
    """The inverses with which some term of a sum of products begins, or ends."""
    if isinstance(node, Apply) and _is_an_inverse(node):
        yield node
    elif applies(node, "@"):
        yield from _outermost(node.operands[place], place)
    elif applies(node, "+", "-", "*"):
        yield from (x for each in node.operands if shape_of(each) for x in _outermost(each, place))


def _of_an_update(matrix: Node) -> Node | None:
    """The inverse of A + c·uvᵀ, by Sherman and Morrison's formula."""
    for place, term in enumerate(matrix.operands if applies(matrix, "+") else ()):
        assert isinstance(matrix, Apply)
        factor: Node = written("1")
        while applies(term, "-", "*") and sum(bool(shape_of(x)) for x in term.operands) == 1:
            numbers = [-1] if term.name == "-" else [x for x in term.operands if not shape_of(x)]
            factor, term = applied("*", factor, *numbers), next(filter(shape_of, term.operands))
        if applies(term, "outer"):
            others = matrix.operands[:place] + matrix.operands[place + 1 :]
            rest, (u, v) = applied("+", *others) if others[1:] else others[0], term.operands
            with suppress(InvalidInput):
                return written(_SHERMAN_MORRISON, A=rest, c=factor, u=u, v=v)
    return None
