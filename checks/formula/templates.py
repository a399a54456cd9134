"""Formulas that our own code writes in the language, with other formulas in their blanks."""

from functools import cache

from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tree import Node, number


def written(text: str, **values: Node | int) -> Node:
    """A formula of the language, with these formulas in the place of its names."""
    names = {name: x if isinstance(x, Node) else number(x) for name, x in values.items()}
    source = _source(text)
    return Reader(source, Scope(dict(names))).either(source.tree)


@cache
def _source(text: str) -> Source:
    return Source(text)
