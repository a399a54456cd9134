"""Each kind's formula, its quick test and its small values agree. A new kind is one file."""

from itertools import product

import pytest

from margincheck.checks import check, conjecture, kinds
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.small_numbers import small_numbers
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Variable, number
from margincheck.checks.kinds.declared import SQUARE, Declared
from margincheck.checks.kinds.semidefinite import SemidefiniteSpace
from margincheck.theory.arithmetic import rational


def kind_of(keyword):
    declared = kinds.ARRAYS[keyword]
    return declared.make(("n",) * len(declared.sizes))


def small_values(kind):
    for n, seed in product((1, 2, 3), range(16)):
        yield n, kind.small_value([n] * len(kind.axes), small_numbers(seed))


def meets(conditions, value, n, rank):
    x = Variable("x", (number(n),) * rank)
    return Evaluation({"x": value}).every(written(each, x=x, n=n) for each in conditions).holds


@pytest.mark.parametrize("keyword", kinds.ARRAYS)
def test_a_kind_admits_just_the_values_that_meet_its_formula(keyword):
    kind = kind_of(keyword)
    others = [each for each in map(kind_of, kinds.ARRAYS) if len(each.axes) == len(kind.axes)]
    for n, value in (each for other in others for each in small_values(other)):
        is_admitted = kind.admits(value, {"n": n})
        assert is_admitted == meets(kind.formula, value, n, len(kind.axes))
        assert not is_admitted or meets(kind.consequences, value, n, len(kind.axes))


@pytest.mark.parametrize("kind", [*map(kind_of, kinds.ARRAYS), kinds.Spectrum(("n",))])
def test_a_small_array_is_of_its_kind(kind):
    assert all(kind.admits(value, {"n": n}) for n, value in small_values(kind))


@pytest.mark.parametrize("kind", [*kinds.NUMBERS.values(), kinds.Real(0, 1), kinds.Real(None, -3)])
def test_a_small_number_is_of_its_kind(kind):
    assert all(kind.admits(kind.small_value((), small_numbers(seed)), {}) for seed in range(40))


class Density(kinds.Covariance):
    """The example of docs/architecture.md."""

    conditions = (*kinds.Covariance.conditions, "trace(x) == 1")

    def small_value(self, lengths, numbers):
        return with_trace_one(super().small_value(lengths, numbers))

    def drawn(self, draw, shape):
        return with_trace_one(super().drawn(draw, shape))

    def space(self, rng):
        return DensitySpace(rng, self)


class DensitySpace(SemidefiniteSpace):
    def rounded(self, array, count):
        return with_trace_one(kinds.Covariance().space(self.rng).rounded(array, count))


def with_trace_one(matrix):
    matrix = matrix if rational.trace(matrix) else rational.shifted(matrix, 1)
    trace = rational.trace(matrix)
    return tuple(tuple(x / trace for x in row) for row in matrix)


@pytest.mark.parametrize(
    ("then", "verdict"), [("trace(2*R + R.T) == 3", "proved"), ("trace(R @ R) == 1", "refuted")]
)
def test_a_new_kind_is_searched_and_proved_from_its_own_file(monkeypatch, then, verdict):
    monkeypatch.setitem(kinds.ARRAYS, "density", Declared("density", Density, SQUARE))
    claim = conjecture("c", let="R: density(n)", then=then, expected="proved")
    assert check(claim, profile="quick").verdict == verdict
