"""The words of learning. Each takes the name of a law, which is read as that of y·x."""

from collections.abc import Sequence

from margincheck.checks.formula.building import applied, are_equal, described
from margincheck.checks.formula.tree import Named, Node, shape_of, variables_in
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning.finite.symbolic import BRIEF, THOROUGH

# The ways to call each word, by the names of the arguments that follow the law.
OF_A_LAW: dict[str, list[tuple[str, ...]]] = {
    "least_margin_loss": [("g",)],
    "worst_error": [("X", "g")],
    "sample_complexity": [("g", "eps", "delta"), ("g", "eps")],
    "class_sample_complexity": [("g", "eps", "delta")],
}


def usage(word: str) -> str:
    return " or ".join(f"{word}(D, {', '.join(form)})" for form in OF_A_LAW[word])


def of_a_law(word: str, name: str, atoms: Node, weights: Node, values: Sequence[Node]) -> Named:
    """The word applied to the law of this name, and to these further arguments."""
    sample, numbers = (values[:1], values[1:]) if word == "worst_error" else ([], values)
    if len(values) not in map(len, OF_A_LAW[word]) or any(map(shape_of, numbers)):
        given = " and ".join(["a law", *(described(shape_of(each)) for each in values)])
        raise InvalidInput(f"{word} is given {given}; write {usage(word)}")
    rows = as_rows(atoms)
    for each in sample:
        if not shape_of(each) or not are_equal(shape_of(as_rows(each))[1:], shape_of(rows)[1:]):
            raise InvalidInput(
                f"{word} is given {described(shape_of(each))} as its sample, and an atom of {name}"
                f" is {described(shape_of(atoms)[1:])}; give a row for each point, as X ~ {name}(m)"
                " does"
            )
    operands: list[Node | int] = [*map(as_rows, sample), rows, weights, *numbers]
    if word.endswith("sample_complexity"):
        # A search meets many cases, so each gets little work. A single number can have far more.
        is_single = not variables_in(atoms, weights, *numbers)
        operands.append(THOROUGH if is_single else BRIEF)
    return Named(word, applied(word.replace("_", " "), *operands), (Named(name, atoms), *values))


def as_rows(points: Node) -> Node:
    """Numbers are points in one dimension."""
    if len(shape_of(points)) != 1:
        return points
    return Named("", applied("outer", points, applied("one entry", 1)), (points,))
