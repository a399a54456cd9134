"""Writes a formula in the few forms that the prover's rules speak of.

Abbreviations go, and so do the functions that have a short definition. A plain formula has the same
value as the original wherever that has one. It may have one elsewhere too: see narrowing.py.
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from margincheck.checks.formula.binding import new_index, with_usual_index
from margincheck.checks.formula.building import applied, compared, polynomial
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    AT_A_KINK,
    Apply,
    Chance,
    Choice,
    Indexed,
    Logic,
    Named,
    Node,
    OverKind,
    Random,
    Range,
    applies,
    distinct_parts,
    number,
    rewritten,
    shape_of,
)
from margincheck.checks.formula.words import CLASSES, class_in
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.narrowing import may_be_infinite, needs
from margincheck.checks.operations.entry import Function
from margincheck.checks.operations.function_values import AT_EACH_ENTRY, MEASURES
from margincheck.checks.operations.functions import DIVERGENCE


@dataclass(frozen=True, eq=False)
class Holds(Node):
    """True if the condition has a value and is true, and false otherwise."""

    condition: Node

    @property
    def is_condition(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class InClass(Node):
    """A word such as `smooth(f, L)`, said of a function that is a variable."""

    word: str
    arguments: tuple[Node, ...]

    @property
    def is_condition(self) -> bool:
        return True

    @property
    def named(self) -> dict[str, Node]:
        """Its arguments by their names in the word's entry. The function is f."""
        return dict(zip(CLASSES[self.word].parameters, self.arguments, strict=True))


def opposite(condition: Node) -> Node:
    return Logic("not", (condition,))


def has_value(node: Node) -> Node:
    """True where a value or a condition has a value. Elsewhere it has none."""
    return Logic("or", (node, opposite(node))) if node.is_condition else compared(node, "==", node)


def never_fails(condition: Node) -> Node:
    """True if the condition holds or has no value."""
    return opposite(Holds(opposite(condition)))


@lru_cache(maxsize=16_384)
def plain(node: Node) -> Node:
    if isinstance(node, Named):
        if node.name == AT_A_KINK:
            raise NoMethod("it knows nothing of the gradient of a formula with kinks")
        if class_in(node) is not None:
            return InClass(node.name, tuple(map(plain, node.arguments)))
        if not node.name and node.is_random:
            return _total_of_draws(node.arguments[0])
        return plain(node.body)
    if isinstance(node, Apply) and node.operation.beyond_the_prover:
        raise NoMethod(f"it knows nothing of {node.operation.beyond_the_prover}")
    node = node.mapped(_exactly_plain if isinstance(node, OverKind) else plain)
    if isinstance(node, Indexed) and (renamed := with_usual_index(node)) is not node:
        return plain(renamed)
    simpler = _simpler(node) if isinstance(node, Apply) else None
    return node if simpler is None else plain(simpler)


def _total_of_draws(spelt: Node) -> Node:
    """A sum of n - 1 draws is 0 at n = 1, where the vector of those draws does not exist."""
    (draw,) = Chance("E", spelt).randoms
    if may_be_empty(size := draw.shape[0]):
        raise NoMethod(f"it knows nothing of a sum of {text(size)} draws, which may be none")
    return plain(spelt)


def may_be_empty(size: Node) -> bool:
    return isinstance(size, Apply) and min((polynomial(size) or {(): -1}).values()) < 0


def narrow_plain(formula: Node) -> Node:
    """The formula in plain form, with no value wherever the typed one has none."""
    return plain(rewritten(formula, _guarded))


def _exactly_plain(formula: Node) -> Node:
    """The formula in plain form, with a value just where the typed one has."""
    for part in distinct_parts(formula):
        if _lost_conditions(part) and any(map(may_be_infinite, part.children)):
            raise NoMethod(f"it cannot tell at which points {text(part)[:60]} has a value")
    return narrow_plain(formula)


def _guarded(node: Node) -> Node:
    conditions = _lost_conditions(node)
    return Choice(node, Logic("and", conditions), written("1/0")) if conditions else node


def _lost_conditions(node: Node) -> tuple[Node, ...]:
    if not isinstance(node, Apply) or node.shape or node.operation in MEASURES:
        return ()
    return () if plain(node) is node.mapped(plain) else tuple(dict.fromkeys(needs(node)))


def over_entries(word: str, *vectors: Node, text: str = "x") -> Range:
    """A range over the entries of vectors, which `text` calls x and y."""
    index = new_index("i", vectors)
    entries = {name: plain(applied("[]", x, index)) for name, x in zip("xy", vectors, strict=False)}
    return Range(word, index, number(1), shape_of(vectors[0])[0], (), written(text, **entries))


def _simpler(node: Apply) -> Node | None:
    name, operands = node.name, node.operands
    ranks = [len(shape_of(each)) for each in operands]
    if node.operation.definition and not any(ranks):
        return written(node.operation.definition, **dict(zip("xy", operands, strict=False)))
    if name == "norm" and ranks == [0]:
        return applied("abs", *operands)
    if name == "rademacher_complexity" and not node.unbound:
        return written("E(max(F @ s))/m", F=operands[0], **_signs_for(operands[0]))
    if name == "[]" and isinstance(operands[0], Random) and operands[2:]:
        # The rows of a random matrix are independent, and the rules find a row only if it is read.
        return applied("[]", applied("[]", *operands[:2]), operands[2])
    if name == "[]" and ranks[0] == 1:
        return _entry(*operands)
    if name == "sum" and isinstance(product := operands[0], Apply) and product.name == "*":
        factors = product.operands
        if [len(shape_of(each)) for each in factors] == [2, 2]:
            return written("trace(A.T @ B)", A=factors[0], B=factors[1])
    if node.shape or not ranks or ranks[0] != 1:
        return None
    if name in ("sum", "prod", "min", "max"):
        return over_entries(name, *operands)
    if name == "kl":
        return over_entries("sum", *operands, text=DIVERGENCE.format("x", "y"))
    if name == "@" and any(map(_is_entrywise, operands)):
        return over_entries("sum", *operands, text="x*y")
    return _norm(*operands) if name == "norm" else None


def _signs_for(matrix: Node) -> dict[str, Node]:
    """The number m of a matrix's columns, and a draw s of so many signs."""
    count = shape_of(matrix)[1]
    name = "signs_" + "_".join(re.findall(r"\w+", text(count)))
    return {"m": count, "s": Random(name, (count,), "rademacher", ())}


def _norm(vector: Node, order: Node | None = None) -> Node | None:
    if order is None:
        squares = over_entries("sum", vector, text="x^2")
        return applied("sqrt", squares) if _is_entrywise(vector) else None
    known = constant(order)
    if isinstance(known, float) and known > 0:
        return over_entries("max", vector, text="abs(x)")
    if isinstance(known, Fraction) and known == 1:
        return over_entries("sum", vector, text="abs(x)")
    if isinstance(known, Fraction) and known == 2:
        return applied("norm", vector)
    if may_be_infinite(order):
        return None
    powers = over_entries("sum", applied("^", applied("abs", vector), order))
    return written("s^(1/p)", s=powers, p=order)


def _entry(vector: Node, place: Node) -> Node | None:
    if isinstance(vector, Apply) and vector.name == "diag":
        return applied("[]", vector.operands[0], place, place)
    if applies(vector, *AT_EACH_ENTRY):
        table, points = vector.operands
        return applied(vector.name, table, applied("[]", points, place))
    if not (isinstance(vector, Apply) and isinstance(vector.operation, Function)):
        return None
    entries = (applied("[]", x, place) if shape_of(x) else x for x in vector.operands)
    return applied(vector.name, *entries)


def _is_entrywise(node: Node) -> bool:
    """Whether a vector applies a function to entries, which no word in vectors can say."""
    if applies(node, *AT_EACH_ENTRY):
        return True
    if not (isinstance(node, Apply) and isinstance(node.operation, Function) and node.shape):
        return False
    arrays = [each for each in node.operands if shape_of(each)]
    is_linear = node.name in ("+", "-") or (node.name == "*" and len(arrays) == 1)
    return not is_linear or any(map(_is_entrywise, arrays))
