"""Guesses a formula for a constant that exists, in the names that come before it."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Index,
    Node,
    Variable,
    distinct_parts,
    shape_of,
    variables_in,
)
from margincheck.checks.proving.methods.quantifiers import best_numbers, gaps_in
from margincheck.checks.proving.solving import at, roots, simplified, stationary_points
from margincheck.theory.errors import InvalidInput

_MOST_TERMS = 3
_OF_A_TERM = "x", "1/x", "abs(x) + 1", "x^2 + 1", "1/x^2", "1/(abs(x) + 1)"


def formulas_for(
    name: str, conclusion: Node, earlier: Collection[str], *, is_whole: bool
) -> list[Node]:
    """The likeliest come first: where the conclusion is tight, at its hardest later numbers."""
    index = Index("[constant]")
    gaps = gaps_in(substituted(conclusion, {name: index}), index)
    found = best_numbers(gaps, index, is_whole=is_whole)
    for tight in (x for gap in gaps for x in roots(gap, index)):
        for hardest in _at_the_hardest(tight, earlier):
            found += [hardest, simplified(written("x + 1", x=hardest))]
    for term in list(_terms(conclusion, earlier))[:_MOST_TERMS]:
        found += [written(each, x=term) for each in _OF_A_TERM]
    found = [written("ceil(x)", x=each) if is_whole else each for each in found]
    return [x for x in dict.fromkeys(found) if variables_in(x) <= {*earlier} and not x.unbound]


def _at_the_hardest(value: Node, earlier: Collection[str]) -> Iterator[Node]:
    """The value at the stationary points of each later number in turn."""
    later = sorted(variables_in(value) - {*earlier})
    if not later:
        yield value
    elif Variable(later[0]) in distinct_parts(value):
        index = Index("[later]")
        function = substituted(value, {later[0]: index})
        for point in stationary_points(function, index):
            yield from _at_the_hardest(at(function, index, point), earlier)


def _terms(conclusion: Node, earlier: Collection[str]) -> Iterator[Node]:
    """The earlier numbers that the conclusion reads, and the norm of each earlier array."""
    for part in distinct_parts(conclusion):
        if isinstance(part, Variable) and part.name in earlier:
            with suppress(InvalidInput):
                yield written("norm(x)", x=part) if shape_of(part) else part
