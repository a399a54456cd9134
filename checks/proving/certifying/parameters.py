"""The squares of a combination, with weights that are polynomials in its parameters.

A solution at one setting says which rows to use, and which vectors the squares leave out. Those
conditions are linear, and mostly determine the multipliers. The squares are what those leave.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import TypeAlias

from margincheck.checks.kernel.encoding.terms import ZERO, Term

# The coefficient of each inner product, by its two vectors, and of each number, by itself.
Coefficients: TypeAlias = dict[tuple[int, ...], Term]
_HALF = Term.of(Fraction(1, 2))


def squares_for(
    target: Coefficients,
    rows: Sequence[Coefficients],
    flat: Collection[int],
    guesses: Sequence[Term],
) -> list[dict[int, Term]]:
    """The weight of each vector in each square that is left, once the rows are taken away.

    No square reads the `flat` vectors. A multiplier that is left free keeps its guess.
    """
    keys = dict.fromkeys(key for each in (target, *rows) for key in each)
    wanted: list[tuple[int, ...]] = [key for key in keys if len(key) == 1]
    wanted += [key for key in keys if len(key) == 2 and not set(key).isdisjoint(flat)]
    equations = [[each.get(key, ZERO) for each in (*rows, target)] for key in wanted]
    multipliers = _solution(equations, guesses)
    rest = dict.fromkeys(keys, ZERO) | target
    for factor, row in zip(multipliers, rows, strict=True):
        rest |= {key: rest[key] - factor * x for key, x in row.items()}
    form: Coefficients = {
        pair: x if key[0] == key[1] else x * _HALF
        for key, x in rest.items()
        if len(key) == 2
        for pair in (key, key[::-1])
    }
    return _squares(form)


def _solution(equations: list[list[Term]], guesses: Sequence[Term]) -> list[Term]:
    """Each equation ends with its right side. One that contradicts those before it is dropped."""
    solved: dict[int, list[Term]] = {}
    for equation in equations:
        for place, row in solved.items():
            equation = _less(equation, equation[place], row)
        pivot = next((i for i, x in enumerate(equation[:-1]) if x != ZERO), None)
        if pivot is not None:
            unit = [x * equation[pivot] ** -1 for x in equation]
            solved = {i: _less(row, row[pivot], unit) for i, row in solved.items()} | {pivot: unit}
    free = {i: x for i, x in enumerate(guesses) if i not in solved}
    given = {i: sum((-row[j] * x for j, x in free.items()), row[-1]) for i, row in solved.items()}
    return [x for _, x in sorted((free | given).items())]


def _less(row: list[Term], factor: Term, other: list[Term]) -> list[Term]:
    return row if factor == ZERO else [x - factor * y for x, y in zip(row, other, strict=True)]


def _squares(form: Coefficients) -> list[dict[int, Term]]:
    """Completes the squares, and clears the divisors of each."""
    found, vectors = [], sorted({first for first, _ in form})
    for vector in vectors:
        if (pivot := form.get((vector, vector), ZERO)) != ZERO:
            row = {x: form[vector, x] for x in vectors if form.get((vector, x), ZERO) != ZERO}
            weights = {x: y * pivot**-1 for x, y in row.items()}
            for each in row:
                weights = {x: y * Term(weights[each].below) for x, y in weights.items()}
            found.append(weights)
            for a in row:
                form |= {(a, b): form.get((a, b), ZERO) - row[a] * row[b] * pivot**-1 for b in row}
    return found
