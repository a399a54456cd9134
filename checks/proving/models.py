"""From a solver's model to candidate cases. The facts describe a spectrum completely."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from margincheck.checks.model.domain import Case
from margincheck.checks.proving.problem import Problem
from margincheck.checks.proving.terms import Term
from margincheck.checks.quantities import spectra
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.arithmetic.runs import MAX_LENGTH, from_runs

_NEARLY = 1e-24  # a model's irrational values come to 30 digits


def cases_of(problem: Problem, model: Sequence[Fraction]) -> Iterator[Case]:
    """None for points, which the facts do not describe completely."""
    model = [x if x.denominator < 1 / _NEARLY else simplest_near(x, _NEARLY) for x in model]
    kinds = problem.claim.over.variables
    scalars = {
        name: kinds[name].read(term.at(model), name) for name, term in problem.scalars.items()
    }
    if problem.array is None:
        yield scalars
    if problem.array != "spectrum":
        return
    vocabulary = problem.vocabulary
    d = int(vocabulary.size("d").at(model))

    if d > MAX_LENGTH:
        return

    def read(place: Term) -> tuple[Fraction, ...]:
        words = spectra.tail, spectra.eigenvalue
        return tuple(vocabulary.at(word.definition, place).at(model) for word in words)

    known = {int(place.at(model)): read(place) for place in list(vocabulary.places.values())}
    places = sorted(place for place in known if 0 <= place <= d)
    # First flat between the places. Then with the eigenvalue that the model gives after each.
    for own in (0, 1):
        runs = []
        for start, end in pairwise(places):
            (tail, first), rest = known[start], end - start - own
            runs += [(first, own), ((tail - known[end][0] - own * first) / max(rest, 1), rest)]
        yield {**scalars, "spectrum": from_runs(runs)}
