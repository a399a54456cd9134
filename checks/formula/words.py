"""Words that are abbreviations. Each is defined in the language itself."""

from collections.abc import Sequence
from typing import NamedTuple

from margincheck.checks.formula.building import described
from margincheck.checks.formula.tree import Node, shape_of
from margincheck.theory.errors import InvalidInput


class Form(NamedTuple):
    """One way to call a word: the number of axes of each parameter, and what it then means."""

    ranks: dict[str, int]
    definition: str


class Abbreviated(NamedTuple):
    usage: str
    forms: Sequence[Form]


WORDS = {
    "pinv": Abbreviated("a matrix", [Form({"A": 2}, "inv(A.T @ A + kernel(A)) @ A.T")]),
}


def form_of(word: str, values: Sequence[Node]) -> Form:
    ranks = [len(shape_of(each)) for each in values]
    for form in WORDS[word].forms:
        if list(form.ranks.values()) == ranks:
            return form
    given = " and ".join(described(shape_of(each)) for each in values) or "nothing"
    raise InvalidInput(f"{word} is given {given}; it takes {WORDS[word].usage}")
