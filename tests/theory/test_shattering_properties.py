"""The plugin runs each property below on the cases of the self-test that it is listed with."""

import math
from fractions import Fraction

import numpy as np

from margincheck.checks import Claim, catalogue
from margincheck.checks.claims.selftests.engine import _answers, finds_hardest_labelling
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.shattering import numeric, offsets, relaxation, symbolic
from margincheck.theory.shattering.engine import local_search, ties
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.interior_point import iterates, sphere
from margincheck.theory.shattering.fat import fat_shattering_dimension
from margincheck.theory.shattering.margin import (
    effort_of,
)


def _couplings(m: int, seed: int) -> Floats:
    upper = np.triu(np.random.default_rng(seed).integers(-99, 100, (m, m)) | 1, 1)
    return np.asarray((upper + upper.T) / 64)


def interior_point_reaches_cvxpys_value(m: int, seed: int) -> bool:
    couplings = _couplings(min(m, 8), seed)
    value = relaxation.relaxation_value(rational.from_flint(rational.from_floats(couplings)))
    steps, found = next((i, each) for i, each in enumerate(iterates(couplings)) if each.gap < 1e-6)
    factored, signs = sphere(couplings, found.dual, ordered=True), numeric.sign_rows(len(couplings))
    assert factored is not None
    costs = np.square(signs[:, factored.order] @ factored.factor.T).sum(axis=1)
    misses = np.einsum("ij,ij->i", signs @ couplings, signs) - (factored.radius - costs)
    return bool(
        steps <= 30
        and value.lower <= found.dual.sum() <= float(value.upper) * (1 + 1e-5)
        and np.allclose(np.diag(found.primal), 1)
        and np.abs(misses).max() <= factored.error < 1e-9
    )


def _share_of_optimal_chains(m: int, seed: int) -> float:
    couplings, rng = _couplings(m, seed), np.random.default_rng(seed)
    starts = local_search.roundings(np.eye(m), rng)
    ends = local_search.tabu_search(couplings, starts, 20 * m, rng, lambda: False)
    values = np.einsum("ij,ij->i", ends @ couplings, ends)
    return float(np.mean(values == numeric.largest_form(couplings)))


def tabu_search_reaches_the_optimum(m: int, seed: int) -> bool:
    """From random starts nearly every chain does, and most on the rare problem that traps some."""
    shares = [_share_of_optimal_chains(m, (seed + step) % 1000) for step in range(3)]
    couplings = _couplings(m, seed)
    polished = local_search.polished(couplings, np.ones(m), 0)
    is_local_optimum = (polished * (couplings @ polished)).min() >= 0
    return bool(min(shares) > 1 / 2 and np.mean(shares) >= 3 / 4 and is_local_optimum)


def branching_breaks_hidden_ties(seed: int) -> bool:
    """On ten points, 126 balanced labellings differ by far less than floats can see."""
    rng = np.random.default_rng(seed)
    upper, flips = np.triu(rng.integers(-99, 100, (10, 10)), 1), rng.choice([1, -1], 10)
    coarse, fine = 20 * np.eye(10, dtype=int) - np.outer(flips, flips), upper + upper.T
    form = coarse.astype(object) * 10**20 + fine
    kernel = symbolic.inverse(tuple(tuple(map(Fraction, row)) for row in form))
    labelling, value = ties.hardest_exactly(Gram.of(kernel, "kernel"), effort_of(math.inf, 1))
    signs, found = numeric.sign_rows(10).astype(int), labelling.astype(int)
    return bool(value == found @ form @ found == (signs @ form * signs).sum(axis=1).max())


def greedy_subset_is_largest(m: int, seed: int) -> bool:
    """Among 40 orthogonal points the longest are best, and there are too many subsets to try."""
    lengths2 = np.random.default_rng(seed).permutation(np.where(np.arange(40) < m + 2, m + 0.5, 1))
    gamma = Fraction(1 + seed % 3, 2)
    found = fat_shattering_dimension(np.diag(np.sqrt(lengths2)) * float(gamma), gamma)
    return found.dimension == len(found.subset) == m


def separator_reaches_margin(points: Matrix) -> bool:
    """Up to its rounding to floats, w has length 1 and gives Xw = margin·y."""
    found, of_kernel = _answers(points)
    if found.separator is None or of_kernel.separator is None:
        return found.margin == of_kernel.margin == 0
    floats, separator = np.array(points, dtype=float), np.array(found.separator)
    misses = floats @ separator - found.margin * np.array(found.hardest_labelling)
    kernel, coefficients = floats @ floats.T, np.array(of_kernel.separator)
    kernel_misses = kernel @ coefficients - found.margin * np.array(of_kernel.hardest_labelling)
    return bool(
        abs(separator @ separator - 1) < 1e-8
        and (np.abs(misses) <= 1e-8 * np.linalg.norm(floats, axis=1)).all()
        and (
            np.abs(kernel_misses) <= 1e-8 * np.abs(kernel).max() * np.abs(coefficients).sum()
        ).all()
    )


def near_dependence_is_resolved(m: int, seed: int) -> bool:
    """Two points so close that the first precisions tried cannot invert G."""
    near = 1 + Fraction(1, 10 ** (10 * m))
    rows: list[list[int | Fraction]] = [[3, 1, 0], [3, near, 0], [1, seed, 1]]
    return finds_hardest_labelling(tuple(tuple(map(Fraction, row)) for row in rows))


def weakest_direction_is_numpys(points: Matrix) -> bool:
    floats = np.array(points, dtype=float)
    values, vectors = np.linalg.eigh(floats @ floats.T)
    found = symbolic.weakest_direction_signs(points)
    if values[1] - values[0] < 1e-9:
        return found is None
    signs = np.sign(vectors[:, 0].round(9))
    return found in (tuple(signs), tuple(-signs))


def joint_program_decides(points: Matrix) -> bool:
    """Away from the tie, the joint program needs no help from the solution at the origin."""
    margin2 = symbolic.margin_squared(points)
    candidates = list(offsets.solver_candidates(points))
    verdicts = [
        [found.shattered for found in candidates if found.check(points, margin2 * factor)]
        for factor in (Fraction(99, 100), Fraction(101, 100))
    ]
    return verdicts == [[True], [False]]


PROPERTIES = [
    Claim(each.__name__, over=catalogue()[id].over, given=catalogue()[id].given, then=each)
    for id, properties in [
        (
            "engine-parts-agree",
            [
                interior_point_reaches_cvxpys_value,
                tabu_search_reaches_the_optimum,
                branching_breaks_hidden_ties,
                greedy_subset_is_largest,
            ],
        ),
        ("engine-agrees-with-brute-force", [separator_reaches_margin]),
        ("small-points-agree", [weakest_direction_is_numpys]),
        ("offsets-agree", [joint_program_decides]),
        ("engine-resolves-near-ties", [near_dependence_is_resolved]),
    ]
    for each in properties
]
