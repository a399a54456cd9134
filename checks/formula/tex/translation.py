"""From the LaTeX of a condition or a value to the language's own text."""

from collections.abc import Mapping
from typing import NamedTuple

from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import checked_text, is_latex
from margincheck.checks.formula.tex.errors import Ambiguous, UnknownName
from margincheck.checks.formula.tex.large_signs import with_a_last_quantifier
from margincheck.checks.formula.tex.layout import bare
from margincheck.checks.formula.tex.parser import Parser
from margincheck.checks.formula.tex.terms import OPEN_SIZE, unsized
from margincheck.checks.formula.tex.vocabulary import Vocabulary
from margincheck.checks.formula.tree import Index, Shape

__all__ = ["Ambiguous", "Translation", "UnknownName", "is_latex", "translated"]


class Translation(NamedTuple):
    """`guesses` are sentences on the conventions that were assumed, and could be wrong.

    `spellings` says how each declared name was set, apart from its entries: "plain", "bold" or
    "arrow", followed by " variant" for a letter such as \\varepsilon.
    """

    text: str
    guesses: tuple[str, ...]
    spellings: Mapping[str, frozenset[str]]


def translated(
    tex: str, scope: Scope, parameters: Mapping[str, Shape | None] | None = None
) -> Translation:
    """The same formula in the language. What is not understood is refused, with its place.

    `parameters` are further names that it may read, each with its shape if that is known. The
    scope is not changed. Sizes are checked only when the text is read.
    """
    tex, parameters = checked_text(tex), parameters or {}
    bound = {name: Index(name, shape=shape or ()) for name, shape in parameters.items()}
    vocabulary = Vocabulary(scope, bound)
    open_names = [name for name, shape in parameters.items() if shape is None]
    of_notes: list[str] = []
    parser = Parser(tex, bare(tex, of_notes), vocabulary, open_names)
    parser.guesses += of_notes
    with parser.blaming(parser.peek()):
        found = with_a_last_quantifier(parser)
        if OPEN_SIZE in found.shape:
            raise unsized()
    spellings = {name: frozenset(ways) for name, ways in vocabulary.spellings.items()}
    return Translation(found.plain, tuple(dict.fromkeys(parser.guesses)), spellings)
