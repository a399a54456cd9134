"""From a solver's model to candidate cases. The facts describe a spectrum completely."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.model.domain import Case
from margincheck.checks.preludes import spectra
from margincheck.checks.proving.prover import Answer
from margincheck.theory.arithmetic.algebraic import MAX_DEGREE, Exact
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.arithmetic.roots import nth_root
from margincheck.theory.arithmetic.runs import MAX_LENGTH, from_runs

_NEARLY = 1e-24  # a model's irrational values come to 30 digits


def cases_of(problem: Problem, answer: Answer) -> Iterator[Case]:
    """Yields the cases of a solution: first rounded, which reads better, and then as it is."""
    if (model := answer.model) is None:
        return
    rounded = [x if x.denominator < 1 / _NEARLY else simplest_near(x, _NEARLY) for x in model]
    yield from _cases(problem, rounded, {})
    roots = {
        place: nth_root(coefficients, position)
        for place, coefficients, position in answer.reply.roots
        if len(coefficients) <= MAX_DEGREE + 1
    }
    yield from _cases(problem, model, roots)


def _cases(
    problem: Problem, model: Sequence[Fraction], roots: Mapping[int, Exact]
) -> Iterator[Case]:
    """Builds cases from a solution. Points get none, since the facts do not describe them fully."""
    kinds = problem.goal.numbers
    scalars = {
        name: kinds[name].read(roots.get(term.position, term.at(model)), name)
        for name, term in problem.scalars.items()
    }
    if not problem.goal.definitions:
        yield scalars
    if problem.array != "spectrum":
        return
    vocabulary = problem.vocabulary
    d = int(vocabulary.size("d").at(model))
    if d > MAX_LENGTH:
        return

    def read(place: Term) -> tuple[Fraction, ...]:
        words = spectra.tail, spectra.eigenvalue
        return tuple(vocabulary.at(word, place).at(model) for word in words)

    known = {int(place.at(model)): read(place) for place in list(vocabulary.places.values())}
    places = sorted(place for place in known if 0 <= place <= d)
    # First flat between the places. Then with the eigenvalue that the model gives after each.
    for own in (0, 1):
        runs = []
        for start, end in pairwise(places):
            (tail, first), rest = known[start], end - start - own
            runs += [(first, own), ((tail - known[end][0] - own * first) / max(rest, 1), rest)]
        yield from problem.goal.cases_with(from_runs(runs), scalars)
