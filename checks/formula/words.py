"""Words that are abbreviations. Each is defined in the language itself."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from margincheck.checks.formula.building import applied, compared, described
from margincheck.checks.formula.tree import Apply, Logic, Named, Node, distinct_parts, shape_of
from margincheck.checks.operations.function_values import MEASURES
from margincheck.theory.errors import InvalidInput


class Form(NamedTuple):
    """One way to call a word: the number of axes of each parameter, and what it then means.

    In the definition, d is the first length of the first array.
    """

    ranks: dict[str, int]
    definition: str


class Abbreviated(NamedTuple):
    usage: str
    forms: Sequence[Form]


WORDS = {
    "pinv": Abbreviated("a matrix", [Form({"A": 2}, "inv(A.T @ A + kernel(A)) @ A.T")]),
    "subgaussian": Abbreviated(
        "a random number and its moment, or a random vector and its moment or moment matrix",
        [
            Form({"x": 0, "B": 0}, "all(E(exp(t*x)) <= exp(t^2*B^2/2) for t in real)"),
            Form({"x": 1, "B": 0}, "all(E(exp(u @ x)) <= exp(B^2*(u @ u)/2) for u in vector(d))"),
            Form({"x": 1, "B": 2}, "all(E(exp(u @ x)) <= exp(u @ B @ u/2) for u in vector(d))"),
        ],
    ),
}


def form_of(word: str, values: Sequence[Node]) -> Form:
    ranks = [len(shape_of(each)) for each in values]
    for form in WORDS[word].forms:
        if list(form.ranks.values()) == ranks:
            if word == "subgaussian" and (values[1].is_random or not values[0].is_random):
                raise InvalidInput(f"{word} takes {WORDS[word].usage}; declare a draw with ~")
            return form
    given = " and ".join(described(shape_of(each)) for each in values) or "nothing"
    raise InvalidInput(f"{word} is given {given}; it takes {WORDS[word].usage}")


class FunctionClass(NamedTuple):
    """In the `definition`, K is the kind that f takes. It is read for a function that is a formula.

    Every such function is measurable, so midpoints say as much as all mixtures do. For a function
    that is a variable, `measured` says the same of its table.
    """

    parameters: tuple[str, ...]
    definition: str
    measured: Callable[..., Node]


def _at_least(measure: str, table: Node, bound: Node | int) -> Node:
    return compared(applied(measure, table), ">=", applied("*", 1, bound))


def _at_most(measure: str, table: Node, bound: Node | int, *points: Node) -> Node:
    return compared(applied(measure, table, *points), "<=", applied("*", 1, bound))


def as_vector(point: Node) -> Node:
    return point if shape_of(point) else applied("one entry", point)


_BEND, _PAIRS = "f(x) + f(y) - 2*f((x + y)/2)", "for x in K for y in K"
CLASSES = {
    "convex": FunctionClass(
        ("f",),
        f"all(f((x + y)/2) <= (f(x) + f(y))/2 {_PAIRS})",
        lambda f: _at_least("least curvature", f, 0),
    ),
    "concave": FunctionClass(
        ("f",),
        f"all(f((x + y)/2) >= (f(x) + f(y))/2 {_PAIRS})",
        lambda f: _at_most("greatest curvature", f, 0),
    ),
    "strongly_convex": FunctionClass(
        ("f", "mu"),
        f"all({_BEND} >= mu*norm(x - y)^2/4 {_PAIRS})",
        lambda f, mu: _at_least("least curvature", f, mu),
    ),
    "smooth": FunctionClass(
        ("f", "L"),
        f"all(-L*norm(x - y)^2/4 <= {_BEND} <= L*norm(x - y)^2/4 {_PAIRS})",
        lambda f, L: Logic(
            "and",
            (
                _at_most("greatest curvature", f, L),
                _at_least("least curvature", f, applied("-", L)),
            ),
        ),
    ),
    "lipschitz": FunctionClass(
        ("f", "L"),
        f"all(f(x) - f(y) <= L*norm(x - y) {_PAIRS})",
        lambda f, L: _at_most("lipschitz constant", f, L),
    ),
    "increasing": FunctionClass(
        ("f",),
        f"all(f(x) <= f(y) {_PAIRS} if x <= y)",
        lambda f: _at_least("least slope", f, 0),
    ),
    "minimises": FunctionClass(
        ("z", "f"),
        "all(f(z) <= f(x) for x in K)",
        lambda f, z: _at_most("excess at", f, 0, as_vector(z)),
    ),
}
WITH_A_GRADIENT = "convex", "concave", "strongly_convex", "smooth"


def class_in(condition: Node) -> Node | None:
    """The table of the function, if the condition says that a variable is in a class."""
    if not (isinstance(condition, Named) and condition.name in CLASSES):
        return None
    said = (x for x in distinct_parts(condition.body) if isinstance(x, Apply))
    return next((x.operands[0] for x in said if x.operation in MEASURES), None)
