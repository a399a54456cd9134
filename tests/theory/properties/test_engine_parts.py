"""The engine's parts, each by itself. Later stages would make up for a fault in an earlier one."""

import math
from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import Claim, check
from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Integer
from margincheck.checks.model.domain import Domain
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.shattering import numeric, relaxation, symbolic
from margincheck.theory.shattering.engine import inversion, local_search, precise, ties
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.interior_point import Sphere, iterates, sphere
from margincheck.theory.shattering.engine.search import Effort
from margincheck.theory.shattering.fat import fat_shattering_dimension
from margincheck.theory.shattering.margin import (
    effort_of,
)

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile


def inverses_are_enclosed(m: int, seed: int) -> bool:
    """Floats invert well-conditioned points, and find the dependence of others."""
    size = min(m, 7)
    rows = np.random.default_rng(seed).integers(-9, 10, (size, size + seed % 2)) + 70 * np.eye(
        size, size + seed % 2
    )
    truth = symbolic.inverse(symbolic.gram(rational.from_flint(rational.from_floats(rows))))
    assert truth is not None
    dependent = np.insert(rows, 2 + seed % (size - 1), rows[0] - 2 * rows[1], axis=0)
    for input, matrix in (("rows", lambda x: x), ("kernel", lambda x: x @ x.T)):
        gram = Gram.of(matrix(rows), input)
        for form in (
            inversion.float_inverse(gram),
            precise.inverse(gram.exact, Effort(math.inf, 1))[0],
        ):
            if form is None:
                return False
            exact = np.array(rational.scaled(truth, 1 / form.scale))
            missed = np.abs(np.vectorize(Fraction)(form.matrix) - exact).sum()
            if not missed <= form.error < 1e-11 * np.trace(form.matrix):
                return False
        vector, norm2 = inversion.near_dependence(Gram.of(matrix(dependent), input))
        if not (norm2 < 1e-9 and np.allclose(np.sort(np.abs(vector))[-3:], [0.25, 0.25, 0.5])):
            return False
    return True


engine_parts_agree = cross_check(
    "engine-parts-agree",
    says="Both of the engine's inverses are within their error bounds of the exact one.",
    rests_on=["sdp-sandwich"],
    over=Domain("random problems", m=Integer(6, 14), seed=Integer(0, 999)),
    then=inverses_are_enclosed,
)


def _planted_factor(m: int, rng: np.random.Generator) -> np.ndarray:
    """Sparse, with odd pivots, and such that one labelling costs nothing."""
    planted = np.append(1, rng.choice([1, -1], m - 1))
    factor = 2 * np.tril(rng.integers(-2, 3, (m, m)) * (rng.random((m, m)) < 4 / m), -1)
    factor[np.arange(1, m), rng.integers(np.arange(1, m))] += 1
    return np.asarray(factor - np.diag(planted * (factor @ planted)))


def _cheapest(factor: np.ndarray, count: int) -> tuple[np.ndarray, int]:
    """Breadth first, in whole numbers: all labellings up to a cost that leaves about so many."""
    signs, costs, limit = np.ones((1, 1), dtype=int), np.zeros(1, dtype=int), 10**6
    for row in range(1, len(factor)):
        signs = np.block([[signs, np.full((len(signs), 1), sign)] for sign in (1, -1)])
        costs = np.tile(costs, 2) + (signs @ factor[row, : row + 1]) ** 2
        limit = min(limit, np.sort(costs)[count]) if len(costs) > count else limit
        signs, costs = signs[costs <= limit], costs[costs <= limit]
    return signs, int(costs.max())


def decoder_lists_the_sphere(m: int, seed: int) -> bool:
    from margincheck.theory.shattering.engine.decoder import Decoder

    rng = np.random.default_rng(seed)
    factor, order = _planted_factor(m, rng), rng.permutation(m)
    inside, limit = _cheapest(factor, 1500)
    # Sevenths do not fit float32, so some leaves on the limit are rounded past it.
    sphere = Sphere(order, factor / 7, 0.0, 0.0)
    for in_lanes in (True, False):
        decoder = Decoder(sphere, threads=2, capacity=len(inside), in_lanes=in_lanes)
        found = decoder.sweep(limit / 49 + 1e-11, -math.inf, -math.inf, math.inf)
        listed = sorted(map(bytes, found.labellings[:, order].astype(np.int8, order="C")))
        if not found.complete or listed != sorted(map(bytes, inside.astype(np.int8))):
            return False
    return True


decoder_is_complete = cross_check(
    "decoder-is-complete",
    says="On up to 80 signs, the compiled decoder lists just what a plain exact search lists.",
    over=Domain("planted lattices", m=Integer(2, 80), seed=Integer(0, 999)),
    then=decoder_lists_the_sphere,
)


def _couplings(m: int, seed: int) -> Floats:
    upper = np.triu(np.random.default_rng(seed).integers(-99, 100, (m, m)) | 1, 1)
    return np.asarray((upper + upper.T) / 64)


def _share_of_optimal_chains(m: int, seed: int) -> float:
    couplings, rng = _couplings(m, seed), np.random.default_rng(seed)
    starts = local_search.roundings(np.eye(m), rng)
    ends = local_search.tabu_search(couplings, starts, 20 * m, rng, lambda: False)
    values = np.einsum("ij,ij->i", ends @ couplings, ends)
    return float(np.mean(values == numeric.largest_form(couplings)))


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


ON_RANDOM_PROBLEMS = [
    Claim(each.__name__, over=engine_parts_agree.over, then=each)
    for each in (
        interior_point_reaches_cvxpys_value,
        tabu_search_reaches_the_optimum,
        branching_breaks_hidden_ties,
        greedy_subset_is_largest,
    )
]


def test_the_evidence_of_engine_parts_agree_is_float():
    assert check(engine_parts_agree).evidence == "float"
