"""Learning from a finite law of signed points y·x, which is given as its atoms and their weights.

The words that take a law's name are in `formula/learning_words.py`. The last operand of a sample
complexity is the work that it may take, past which it is a bracket.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import (
    MATRIX,
    NUMBER,
    ArrayOperation,
    Reordering,
    SearchLimit,
    Sign,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.operations.intervals import Interval
from margincheck.theory.arithmetic import algebraic, arrays, rational
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.capacity import ramp
from margincheck.theory.errors import Undecided
from margincheck.theory.learning.finite import numeric, symbolic
from margincheck.theory.learning.finite.problem import Problem

_SUBJECT = "learning from a law"
FEW_ATOMS = SearchLimit(0, 0, "atoms of a law", 5, most_if_derived=9)
_MAX_POINTS, _MAX_ATOMS_OF_A_CLASS = 300, 16
_A_CALL, _A_PATTERN = (
    12_000,
    1500,
)  # entries' worth of time, for one case and for a pattern's margin


def _rational(value: Exact, what: str) -> Fraction:
    found = value.simplified() if isinstance(value, Algebraic) else value
    if isinstance(found, Algebraic):
        raise Undecided(f"learning is only decided where {what} are rational")
    return Fraction(found)


def _require_margin(gamma: Exact) -> None:
    if gamma <= 0:
        raise Undefined("a margin that is not positive")


def _distinct(points: Exacts) -> tuple[Matrix, list[int]]:
    """The inner products of the distinct rows, and the place of each row among those."""
    is_rational = arrays.is_rational(points)
    if is_rational:
        rows = list(map(tuple, points.tolist()))
    else:
        # Two points are equal if their inner products with all the points are.
        what = "the points' inner products"
        rows = [tuple(_rational(x, what) for x in row) for row in points @ points.T]
    places: dict[Vector, int] = {}
    numbers = [places.setdefault(row, len(places)) for row in rows]
    if len(places) > _MAX_POINTS:
        raise Undecided(f"learning is limited to {_MAX_POINTS} distinct points")
    if is_rational:
        return symbolic.gram_of(tuple(places)), numbers
    firsts = [numbers.index(place) for place in range(len(places))]
    return rational.submatrix(tuple(rows), firsts), numbers


def _with_weight(atoms: Exacts, weights: Exacts) -> tuple[Exacts, Vector]:
    """The atoms whose weight is not 0, and their weights."""
    shares = [_rational(each, "the weights") for each in weights]
    return atoms[[bool(each) for each in shares]], tuple(filter(None, shares))


def _totals(places: Sequence[int], weights: Vector, count: int) -> Vector:
    totals = [Fraction(0)] * count
    for place, weight in zip(places, weights, strict=True):
        totals[place] += weight
    return tuple(totals)


def _linear_problem(atoms: Exacts, weights: Exacts, gamma: Exact) -> Problem:
    _require_margin(gamma)
    atoms, shares = _with_weight(atoms, weights)
    gram, places = _distinct(atoms)
    return symbolic.linear_problem(gram, _totals(places, shares, len(gram)), gamma)


def _class_problem(atoms: Exacts, weights: Exacts, gamma: Exact) -> Problem:
    _require_margin(gamma)
    atoms, shares = _with_weight(atoms, weights)
    if len(atoms) > _MAX_ATOMS_OF_A_CLASS:
        raise Undecided(f"class_sample_complexity is limited to {_MAX_ATOMS_OF_A_CLASS} atoms")
    return symbolic.class_problem(atoms.tolist(), shares, gamma)


def _exact_worst_error(sample: Exacts, atoms: Exacts, weights: Exacts, gamma: Exact) -> Fraction:
    _require_margin(gamma)
    atoms, shares = _with_weight(atoms, weights)
    gram, places = _distinct(np.vstack([atoms, sample]))
    drawn = Counter(places[len(atoms) :])
    counts = [drawn[place] for place in range(len(gram))]
    totals = _totals(places[: len(atoms)], shares, len(gram))
    return symbolic.worst_error(gram, totals, counts, gamma)


def _around(value: Exact) -> tuple[Fraction, Fraction]:
    """Rationals just below and just above an ε or a δ, or else that number twice."""
    if not 0 <= value <= 1:
        raise Undefined("an epsilon or a delta that is not from 0 to 1")
    if isinstance(value, Algebraic):
        with suppress(Undecided):
            value = value.simplified()
    if not isinstance(value, Algebraic):
        return value, value
    near, room = algebraic.approximation(value, 128), Fraction(1, 2**100)
    below, above = near * (1 - room), min(near * (1 + room), Fraction(1))
    return (below, above) if 0 <= below <= value <= above else (Fraction(0), Fraction(1))


def _exact_complexity(problem_of: Callable[..., Problem]) -> Callable[..., Value]:
    def complexity(atoms: Exacts, weights: Exacts, gamma: Exact, *numbers: Exact) -> Value:
        epsilon, *confidence, steps = numbers
        epsilons, deltas = _around(epsilon), _around(*confidence) if confidence else (None, None)
        problem = problem_of(atoms, weights, gamma)
        # It never rises with ε or δ.
        lower = symbolic.sample_complexity(problem, epsilons[1], deltas[1], float(steps)).lower
        upper = symbolic.sample_complexity(problem, epsilons[0], deltas[0], float(steps)).upper
        return exact.as_value(Bracket(lower, upper), "a sample complexity")

    return complexity


def _exact_ramp_complexity(points: Exacts, gamma: Exact) -> Value:
    _require_margin(gamma)
    if arrays.is_rational(points):
        points = np.array(sorted(points.tolist()), dtype=object)  # so that any order is one case
    gram, places = _distinct(points)
    squared_margin = _rational(gamma * gamma, "the squares of margins")
    return _ramp_complexity(gram, tuple(places), squared_margin)


@lru_cache(maxsize=4096)
def _ramp_complexity(distinct: Matrix, places: tuple[int, ...], squared_margin: Fraction) -> Value:
    gram = rational.scaled(distinct, 1 / squared_margin)
    terms = []
    for surds in ramp.contenders(gram, places):
        values = (base + sign * algebraic.sqrt(square) for base, sign, square in sorted(surds))
        terms.append(exact.absolute(exact.greatest(*values)))
    return exact.product([exact.total(terms), Fraction(1, len(terms) * len(places))])


def _on_each_case(function: Callable[..., float], signature: str) -> Callable[..., Floats]:
    def guarded(*operands: Floats) -> float:
        if not math.isfinite(sum(each.sum() if each.ndim else each for each in operands)):
            return math.nan
        try:
            return function(*operands)
        except RuntimeError:  # the least squares did not converge
            return math.nan

    return np.vectorize(guarded, signature=f"{signature}->()", otypes=[float])


def _float_least_loss(atoms: Floats, weights: Floats, gamma: float) -> float:
    atoms, weights = numeric.distinct(atoms, weights)
    if gamma <= 0 or not 0 < len(atoms) <= numeric.MAX_POINTS:
        return math.nan
    return numeric.least_margin_loss(numeric.linear_hypotheses(atoms, gamma), weights)


def _float_worst_error(sample: Floats, atoms: Floats, weights: Floats, gamma: float) -> float:
    points, shares, counts = numeric.distinct(
        np.vstack([atoms, sample]),
        np.append(weights, np.zeros(len(sample))),
        np.append(np.zeros(len(atoms)), np.ones(len(sample))),
    )
    if gamma <= 0 or len(points) > numeric.MAX_POINTS:
        return math.nan
    return float(numeric.worst_error(numeric.linear_hypotheses(points, gamma), shares, counts))


def _worst_errors_of_draws(samples: Floats, atoms: Floats, weights: Floats, gamma: float) -> Floats:
    """For one law and many samples. If their rows are its atoms, they share its patterns."""
    if np.isfinite([atoms.sum(), weights.sum(), gamma]).all() and gamma > 0:
        points, shares, _ = numeric.distinct(atoms, weights, np.ones(len(atoms)))
        is_atom = (samples[:, :, None] == points).all(axis=-1)
        if is_atom.any(axis=-1).all() and len(points) <= numeric.MAX_POINTS:
            with suppress(RuntimeError):
                hypotheses = numeric.linear_hypotheses(points, gamma)
                return numeric.worst_error(hypotheses, shares, is_atom.sum(axis=1))
    return _each_worst_error(samples, atoms, weights, gamma)


_each_worst_error = _on_each_case(_float_worst_error, "(k,n),(m,n),(m),()")
_of_each_law = np.vectorize(
    _worst_errors_of_draws, signature="(s,k,n),(m,n),(m),()->(s)", otypes=[float]
)


def _has_outcomes(sample: Floats, atoms: Floats, weights: Floats, gamma: Floats) -> bool:
    """Whether the sample has a first axis that the others lack, as the outcomes of a P do."""
    return sample.ndim - 2 > max(atoms.ndim - 2, weights.ndim - 1, np.ndim(gamma))


def _float_worst_errors(sample: Floats, *others: Floats) -> Floats:
    if not _has_outcomes(sample, *others):
        return _each_worst_error(sample, *others)
    return np.moveaxis(_of_each_law(np.moveaxis(sample, 0, -3), *others), -1, 0)


def _float_complexity(hypotheses_of: Callable[..., numeric.Hypotheses]) -> Callable[..., float]:
    def complexity(atoms: Floats, weights: Floats, gamma: float, *numbers: float) -> float:
        epsilon, *confidence, _ = numbers
        atoms, weights = numeric.distinct(atoms, weights)
        is_valid = gamma > 0 and all(0 <= x <= 1 for x in (epsilon, *confidence))
        if not is_valid or not 0 < len(atoms) <= numeric.MAX_POINTS or weights.min() <= 0:
            return math.nan
        delta = next(iter(confidence), None)
        hypotheses = hypotheses_of(atoms, gamma)
        return numeric.sample_complexity(hypotheses, atoms, weights, epsilon, delta)

    return complexity


def _float_ramp_complexity(points: Floats, gamma: Floats) -> Floats:
    scaled = points / lifted(np.where(gamma > 0, gamma, np.nan), 2)
    is_valid = (np.abs(scaled) < 1e100).all(axis=(-2, -1))
    if scaled.shape[-2] > ramp.MAX_POINTS:
        return np.full(is_valid.shape, np.nan)
    found = ramp.complexity_in_floats(np.where(lifted(is_valid, 2), scaled, 0))
    return np.where(is_valid, found, np.nan)


def _work_of_patterns(points: int, laws: Sequence[Floats], others: Sequence[Floats]) -> float:
    """The cases that have the same points share their patterns."""
    if points > numeric.MAX_POINTS:
        return _A_CALL
    distinct = np.broadcast_shapes(*(each.shape[:-2] for each in laws))
    cases = np.broadcast_shapes(distinct, *map(np.shape, others))
    return float(_A_CALL + _A_PATTERN * 3**points * math.prod(distinct) / max(math.prod(cases), 1))


def _work_of_worst_error(sample: Floats, atoms: Floats, weights: Floats, gamma: Floats) -> float:
    """Outcomes are taken to be draws from the law, which add no points to its atoms."""
    if _has_outcomes(sample, atoms, weights, gamma) and atoms.shape[-2] <= numeric.MAX_POINTS:
        shared = _work_of_patterns(atoms.shape[-2], [atoms], [gamma]) / len(sample)
        return float(shared + 3 ** atoms.shape[-2] + 3 * math.prod(sample.shape[-2:]))
    return _work_of_patterns(atoms.shape[-2] + sample.shape[-2], [atoms, sample], [gamma])


def _work_of_complexity(passes: int, *, is_linear: bool = True) -> Callable[..., float]:
    """`passes` is about how often the float route goes over its list of samples, for each atom."""

    def work(atoms: Floats, weights: Floats, *numbers: Floats) -> float:
        count = atoms.shape[-2]
        if count > numeric.MAX_POINTS:
            return _A_CALL
        patterns = _work_of_patterns(count, [atoms], numbers) if is_linear else _A_CALL
        return patterns + passes * _A_CALL + passes * count * numeric.entries_of_a_sum(count)

    return work


def _from_0_to_1(*operands: Interval) -> Interval:
    return Interval(np.zeros(()), np.ones(()))


def _limits_of_a_law(operand: int, *, columns: int = 5) -> tuple[SearchLimit, ...]:
    return (
        FEW_ATOMS._replace(operand=operand),
        SearchLimit(operand, 1, "entries of an atom", columns, most_if_derived=columns),
    )


def _complexity(name: str, numbers: int, passes: int, *, is_linear: bool) -> ArrayOperation:
    hypotheses = numeric.linear_hypotheses if is_linear else numeric.class_hypotheses
    return ArrayOperation(
        name=name,
        takes=(MATRIX, ("m",), *[NUMBER] * numbers),
        gives=NUMBER,
        exact=_exact_complexity(_linear_problem if is_linear else _class_problem),
        floats=_on_each_case(_float_complexity(hypotheses), "(m,n),(m)" + ",()" * numbers),
        intervals=lambda *_: intervals.not_negative(intervals.unknown()),
        work=_work_of_complexity(passes, is_linear=is_linear),
        searched=_limits_of_a_law(0, columns=5 if is_linear else 32),
        beyond_the_prover=_SUBJECT,
    )


ENTRIES = [
    ArrayOperation(
        name="least margin loss",
        takes=(MATRIX, ("m",), NUMBER),
        gives=NUMBER,
        exact=lambda *operands: _linear_problem(*operands).least_margin_loss,
        floats=_on_each_case(_float_least_loss, "(m,n),(m),()"),
        intervals=_from_0_to_1,
        work=lambda atoms, weights, gamma: _work_of_patterns(atoms.shape[-2], [atoms], [gamma]),
        searched=_limits_of_a_law(0),
        beyond_the_prover=_SUBJECT,
    ),
    ArrayOperation(
        name="worst error",
        takes=(("k", "n"), MATRIX, ("m",), NUMBER),
        gives=NUMBER,
        exact=_exact_worst_error,
        floats=_float_worst_errors,
        intervals=_from_0_to_1,
        work=_work_of_worst_error,
        searched=(
            SearchLimit(0, 0, "rows of a sample", 4, most_if_derived=25),
            *_limits_of_a_law(1),
        ),
        reordering=Reordering.ROWS_IGNORED,
        beyond_the_prover=_SUBJECT,
    ),
    _complexity("sample complexity", 4, 1, is_linear=True),
    _complexity("sample complexity", 3, 10, is_linear=True),
    _complexity("class sample complexity", 4, 1, is_linear=False),
    ArrayOperation(
        name="ramp_complexity",
        takes=(MATRIX, NUMBER),
        gives=NUMBER,
        exact=_exact_ramp_complexity,
        floats=_float_ramp_complexity,
        intervals=_from_0_to_1,
        work=lambda points, gamma: 100 + 2 * 7 ** min(points.shape[-2], ramp.MAX_POINTS + 1),
        searched=(
            SearchLimit(0, 0, "rows", ramp.MAX_POINTS, most_if_derived=ramp.MAX_POINTS),
            SearchLimit(0, 1, "columns", 5, most_if_derived=5),
        ),
        sign=Sign.NEVER_NEGATIVE,
        reordering=Reordering.IGNORED,
        beyond_the_prover="the complexity of the ramp losses",
    ),
]
