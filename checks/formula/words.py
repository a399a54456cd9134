"""Words that are abbreviations. Each is defined in the language itself."""

from collections.abc import Sequence
from typing import NamedTuple

from margincheck.checks.formula.building import described
from margincheck.checks.formula.tree import Node, shape_of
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
