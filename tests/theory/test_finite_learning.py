"""Learning from a finite law, against a brute force that follows the definitions.

The brute force uses nothing of the routes. In the plane it finds what w can do by trying the
directions between all those at which something changes, and it sums over samples in fractions.
"""

import math
import random
from collections import Counter
from fractions import Fraction as F
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from margincheck.theory.capacity import ramp
from margincheck.theory.learning.finite import excess, expectation, races, sums, symbolic
from margincheck.theory.learning.finite.problem import members

HALF = F(1, 2)


def as_rows(atoms):
    return tuple(tuple(map(F, atom)) for atom in atoms)


def problem_of(atoms, weights, gamma):
    return symbolic.linear_problem(symbolic.gram_of(as_rows(atoms)), tuple(weights), F(gamma))


def behaviours(atoms, gamma):
    """Each (kept, erred) that some w in the plane has. No atom may be at exactly the margin."""
    normals = [(sign * y, -sign * x) for x, y in atoms if x or y for sign in (1, -1)]
    angles = np.linspace(0, 2 * math.pi, 20_000)
    directions = np.array([*normals, *zip(np.cos(angles), np.sin(angles), strict=True)])
    values = directions @ np.array(atoms, dtype=float).T
    values /= np.linalg.norm(directions, axis=1, keepdims=True)
    flags = np.unique(np.hstack([values > float(gamma), values <= 0]), axis=0).tolist()
    count = len(atoms)
    found = {(tuple(row[:count]), tuple(row[count:])) for row in flags}
    return [*found, ((False,) * count, (True,) * count)]


def mass(flags, weights):
    return sum(weight for flag, weight in zip(flags, weights, strict=True) if flag)


@cache
def samples(weights, size):
    found = []
    for drawn in combinations_with_replacement(range(len(weights)), size):
        counts = [drawn.count(i) for i in range(len(weights))]
        ways = math.factorial(size) // math.prod(map(math.factorial, counts))
        found.append((counts, ways * math.prod(map(pow, weights, counts))))
    return found


def minimisers(hypotheses, counts):
    scores = [mass(kept, counts) for kept, _ in hypotheses]
    best = max(scores)
    return frozenset(x[1] for x, score in zip(hypotheses, scores, strict=True) if score == best)


def least_loss(hypotheses, weights):
    return 1 - max(mass(kept, weights) for kept, _ in hypotheses)


def chance_of_failing(hypotheses, weights, epsilon, size):
    allowed = least_loss(hypotheses, weights) + epsilon
    bad = {erred for _, erred in hypotheses if mass(erred, weights) > allowed}
    return sum(p for counts, p in samples(weights, size) if bad & minimisers(hypotheses, counts))


def expected_error(hypotheses, atoms, weights, size):
    def unseen(erred, atom):
        same = [other in (atom, tuple(-x for x in atom)) for other in atoms]
        return mass(np.logical_and(same, erred), weights) / mass(same, weights)

    chances = Counter()
    for counts, chance in samples(weights, size):
        chances[minimisers(hypotheses, counts)] += chance
    total = 0
    for choices, chance in chances.items():
        rows = {tuple(unseen(erred, atom) for atom in atoms) for erred in choices}
        for counts, other in samples(weights, size):
            total += chance * other * max(sum(map(F.__mul__, row, counts)) for row in rows) / size
    return total


def drawn_law(seed, most=4):
    rng = random.Random(seed)
    atoms = [(rng.randint(-3, 3), rng.randint(-3, 3)) for _ in range(rng.randint(2, most))]
    if rng.random() < 0.3:
        atoms[-1] = (-atoms[0][0], -atoms[0][1])
    atoms = list(dict.fromkeys(atoms))
    shares = [rng.choice([1, 1, 1, 2, 3, 7]) for _ in atoms]
    return atoms, tuple(F(x, sum(shares)) for x in shares), F(rng.choice([37, 93, 171]), 101)


@pytest.mark.parametrize(
    ("atoms", "weights", "gamma", "delta", "expected"),
    [
        ([[2, 0], [0, 2]], [HALF, HALF], 1, F(1, 4), 3),
        ([[2, 0], [0, 2]], [HALF, HALF], 1, None, 4),
        ([[2], [-2]], [F(3, 4), F(1, 4)], 1, F(1, 10), 9),
        ([[3, 1], [1, 3], [-2, 1]], [HALF, F(3, 10), F(1, 5)], F(9, 10), F(1, 10), 11),
        ([[2, 0], [0, 2]], [HALF, HALF], 1, F(0), math.inf),
        ([[2, 0], [0, 2]], [HALF, HALF], 1, F(1), 1),
        ([[2, 0], [2, 1]], [HALF, HALF], 1, F(0), 1),
        # 2·2⁻ᵐ meets δ exactly, far past what floats hold.
        ([[2, 0], [0, 2]], [HALF, HALF], 1, F(1, 2**4999), 5000),
    ],
)
def test_sample_complexities_that_are_known(atoms, weights, gamma, delta, expected):
    found = symbolic.sample_complexity(problem_of(atoms, weights, gamma), F(1, 10), delta)
    assert found == (expected, expected)


def test_a_point_exactly_on_the_margin_is_a_loss():
    def loss(gamma):
        return problem_of([[3, 4], [3, -4]], [HALF, HALF], gamma).least_margin_loss

    tiny = F(1, 10**40)
    assert [loss(3 - tiny), loss(3), loss(5 - tiny), loss(5)] == [0, HALF, HALF, 1]


@pytest.mark.parametrize("seed", range(4))
def test_the_patterns_are_those_of_the_unit_ball(seed):
    for atoms, weights, gamma in (drawn_law(f"{seed} {i}", most=6) for i in range(10)):
        every = [[set(np.flatnonzero(x)) for x in each] for each in behaviours(atoms, gamma)]
        worst = [
            x for x in every if not any(x != y and x[0] <= y[0] and x[1] <= y[1] for y in every)
        ]
        found = [
            [set(members(x)) for x in own] for own in problem_of(atoms, weights, gamma).patterns
        ]
        assert all(x in found for x in worst)
        assert all(x in worst for x in found)


@pytest.mark.parametrize("seed", range(6))
def test_the_journals_form_is_the_last_size_that_fails(seed):
    """Each δ is the chance of failing at some size, or just below it."""
    decided = 0
    for atoms, weights, gamma in (drawn_law(f"{seed} {i}") for i in range(6)):
        hypotheses, problem = behaviours(atoms, gamma), problem_of(atoms, weights, gamma)
        epsilon = F(seed % 3, 10)
        chances = [chance_of_failing(hypotheses, weights, epsilon, m) for m in range(1, 15)]
        for delta in {x * factor for x in chances[:7] for factor in (1, 1 - F(1, 10**30))}:
            lower, upper = symbolic.sample_complexity(problem, epsilon, delta)
            failing = [m for m, chance in enumerate(chances, 1) if chance > delta]
            assert lower > max(failing, default=0)
            if lower <= 15:
                assert lower == upper == max(failing, default=0) + 1
                decided += lower > 1
    assert decided > 10


@pytest.mark.parametrize("seed", range(6))
def test_the_conference_form_is_the_last_size_that_fails(seed):
    decided = 0
    for atoms, weights, gamma in (drawn_law(f"test {seed} {i}") for i in range(6)):
        hypotheses, problem = behaviours(atoms, gamma), problem_of(atoms, weights, gamma)
        errors = [expected_error(hypotheses, atoms, weights, m) for m in range(1, 7)]
        work = sums.Work(math.inf)
        assert errors == [expectation.exact_test_error(problem, m, work) for m in range(1, 7)]
        errors += [expectation.exact_test_error(problem, m, work) for m in range(7, 15)]
        excesses = [error - least_loss(hypotheses, weights) for error in errors]
        for epsilon in {x * own for x in excesses[:6] if x > 0 for own in (1, 1 - F(1, 10**30))}:
            lower, upper = symbolic.sample_complexity(problem, epsilon, None)
            failing = [m for m, own in enumerate(excesses, 1) if own > epsilon]
            assert lower == upper > max(failing, default=0)
            if lower <= 15:
                assert lower == max(failing, default=0) + 1
                decided += 1
    assert decided > 5


def test_the_bound_on_the_test_error_never_passes_a_size_that_fails():
    passed = 0
    for atoms, weights, gamma in (drawn_law(f"bound {i}") for i in range(60)):
        problem = problem_of(atoms, weights, gamma)
        for size in (1, 2, 5, 12):
            error = expectation.exact_test_error(problem, size, sums.Work(math.inf))
            if (allowed := error - F(1, 10**6)) >= problem.least_margin_loss:
                horizon, passes = excess.passing_sizes(problem, allowed, 10**7)
                assert horizon > size
                assert not passes[size - 1 : size].any()
                passed += horizon < 100
    assert passed > 50


@pytest.mark.parametrize("race", [(0, 3), (1, 9), (4, 5), (5, 5), (1, 1), (1, 2), (0, 10), (0, 0)])
def test_a_race_and_its_falling_bound(race):
    race, weights = races.Race(*race), tuple(F(x, 10) for x in (*race, 10 - sum(race)))
    walked = races.walked([race], 10, 300)
    for size in (1, 2, 7, 20):
        gaps = [(own - rival, chance) for (own, rival, _), chance in samples(weights, size)]
        expected = [sum(p for gap, p in gaps if gap >= 0), sum(p for gap, p in gaps if gap == 0)]
        assert [x[0, size - 1] for x in walked] == pytest.approx(list(map(float, expected)))
    bounds = races.falling_bounds([race], 10, np.arange(1.0, 301))
    for chances, bound in zip(walked, bounds, strict=True):
        from_there_on = np.maximum.accumulate(chances[0, ::-1])[::-1]
        assert (from_there_on <= bound[0] * (1 + races.ROUNDING)).all()


def test_little_work_gives_a_bracket_around_the_answer():
    wide = 0
    for atoms, weights, gamma in (drawn_law(f"bracket {i}") for i in range(30)):
        problem = problem_of(atoms, weights, gamma)
        for delta in (F(1, 20), None):
            lower, upper = symbolic.sample_complexity(problem, F(1, 20), delta, 30_000)
            whole = symbolic.sample_complexity(problem, F(1, 20), delta, 3 * 10**7)
            assert lower <= whole.lower <= whole.upper <= upper < math.inf
            wide += lower < upper
    assert wide > 10


@pytest.mark.parametrize("seed", range(3))
def test_a_finite_class(seed):
    rng, weights = random.Random(seed), (F(1, 10), F(1, 5), F(3, 10), F(2, 5))
    values = [[F(rng.choice([-1, 0, 1, 2, 2])) for _ in range(6)] for _ in weights]
    columns = list(zip(*values, strict=True))
    hypotheses = [(tuple(x > 1 for x in own), tuple(x <= 0 for x in own)) for own in columns]
    chances = [chance_of_failing(hypotheses, weights, F(0), m) for m in range(1, 17)]
    problem = symbolic.class_problem(values, weights, F(1))
    expected = max((m for m, x in enumerate(chances, 1) if x > chances[5]), default=0) + 1
    assert chances[5] > 0
    assert symbolic.sample_complexity(problem, F(0), chances[5]) == (expected, expected)


def test_without_any_room_the_test_error_may_never_be_small_enough():
    def complexity(atoms, weights):
        return symbolic.sample_complexity(problem_of(atoms, weights, 1), F(0), None)

    assert complexity([[2], [-2]], [F(3, 4), F(1, 4)]) == (math.inf, math.inf)
    assert complexity([[2], [-2]], [HALF, HALF]) == (1, 1)
    # Two kept sets are best, and only one errs as much as it loses. Each wins half of the time.
    assert complexity([[1], [-3], [3], [0]], [F(1, 4)] * 4) == (2, 2)


@pytest.mark.parametrize("seed", range(12))
def test_the_ramp_complexity_is_that_of_a_fine_grid(seed):
    rng = random.Random(seed)
    points = [[F(rng.randint(-4, 4), 2) for _ in range(2)] for _ in range(1 + seed % 4)]
    if seed >= 8:
        points[-1] = points[0]
    rows = tuple(dict.fromkeys(as_rows(points)))
    radii, angles = np.meshgrid(np.linspace(0, 1, 150), np.linspace(0, 2 * math.pi, 900))
    grid = np.array([radii * np.cos(angles), radii * np.sin(angles)]).reshape(2, -1)
    floats = np.array(points, dtype=float)
    signs = np.array(list(product((1, -1), repeat=len(points))))
    on_the_grid = (signs @ np.clip(1 - floats @ grid, 0, 1)).max(axis=1)
    found = [
        max(base + sign * math.sqrt(square) for base, sign, square in surds)
        for surds in ramp.contenders(
            symbolic.gram_of(rows), [rows.index(x) for x in as_rows(points)]
        )
    ]
    assert (on_the_grid - 1e-12 <= found).all()
    assert (found <= on_the_grid + 0.03).all()
    assert ramp.complexity_in_floats(floats) == pytest.approx(np.abs(found).mean() / len(points))
