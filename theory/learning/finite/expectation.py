"""The conference paper's sample complexity: from it on, the expected test error is within ℓ* + ε.

The minimiser sees as many unlabelled test points as training points, and knows the law. Among the
hypotheses with the least training loss, the worst one takes that which it expects to err on most of
those points.
"""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np

from margincheck.theory.learning.finite import excess, sizes, sums
from margincheck.theory.learning.finite.problem import Problem, is_within, largest_sets, members
from margincheck.theory.learning.finite.sizes import Sizes
from margincheck.theory.learning.finite.sums import Work

Choices: TypeAlias = tuple[int, ...]  # the largest sets of atoms on which a minimiser may err
_A_SET = 40  # steps of work for one look at a set of atoms
_SETS_A_CODE = 30


@lru_cache(maxsize=1024)
def sample_complexity(problem: Problem, epsilon: Fraction, steps: float) -> Sizes:
    allowed = problem.least_margin_loss + epsilon
    if problem.chance(_union([each.erred for each in problem.patterns])) <= allowed:
        return sizes.ONE
    fails = partial(_errs_too_much, problem, allowed)
    if _is_never_better_than(problem, allowed) and fails(1, Work(math.inf)):
        # Some single draw leaves the error above what is allowed. A sample of any size may repeat
        # that draw, and no other sample makes up for it.
        return sizes.NEVER
    horizon, passes = excess.passing_sizes(problem, allowed, steps / 2)
    if len(problem.largest_kept) == 1:
        # More training points leave fewer minimisers, and more test points leave less to exploit.
        lower, upper = sizes.by_bisection(fails, steps)
        return Sizes(lower, min(upper, horizon))
    return sizes.by_descent(fails, horizon, passes, 0, steps)


def _union(sets: Sequence[int]) -> int:
    return reduce(or_, sets, 0)


def _is_never_better_than(problem: Problem, error: Fraction) -> bool:
    """Whether every sample has a minimiser with at least this error."""
    enough = {each.kept for each in problem.patterns if problem.chance(each.erred) >= error}
    return enough.issuperset(problem.largest_kept)


def _errs_too_much(problem: Problem, allowed: Fraction, size: int, work: Work) -> bool:
    """Sums over test samples only while they matter, and in rationals only near a tie."""
    chances = _chances_of_choices(problem, size, work, is_exact=False)
    # The test error is at least that of the worst choice, and at most that of all of them at once.
    low = {x: max(map(problem.share, x)) / problem.whole for x in chances}
    high = {x: problem.share(_union(x)) / problem.whole for x in chances}
    unsummed = [x for x in chances if len(x) > 1]
    unsummed.sort(key=lambda x: chances[x] * (high[x] - low[x]))
    while True:
        ends = [math.fsum(chances[x] * end[x] for x in chances) for end in (low, high)]
        answer = sums.compare(ends[0], ends[1], sums.float_error(problem, size), allowed)
        if answer is not None:
            return answer
        if not unsummed:
            return exact_test_error(problem, size, work) > allowed
        choices = unsummed.pop()
        low[choices] = high[choices] = _float_error_of(problem, choices, size, work)


def exact_test_error(problem: Problem, size: int, work: Work) -> Fraction:
    """The worst minimiser's expected test error."""
    chances = _chances_of_choices(problem, size, work, is_exact=True)
    terms = (chance * _exact_error_of(problem, x, size, work) for x, chance in chances.items())
    return sum(terms, Fraction(0))


def _chances_of_choices(
    problem: Problem, size: int, work: Work, *, is_exact: bool
) -> dict[Choices, Any]:
    """The chance of each list of choices that a training sample can leave."""
    if len(problem.largest_kept) == 1:
        shares, whole = _by_support(problem, size, work), problem.whole**size
        return {x: Fraction(own, whole) if is_exact else own / whole for x, own in shares.items()}
    kept = sorted({each.kept for each in problem.patterns})
    samples, scores = sums.scores(problem, kept, size, work)
    work.spend(scores.size + 6 * scores.shape[1])
    is_best = scores == scores.max(axis=0)
    examples, groups = _equal_columns(is_best)
    work.spend(_A_SET * len(examples) * len(problem.patterns))
    chances: Any
    if is_exact:
        work.spend(len(examples) * len(groups))
        chances = [samples.exact_mean((groups == i) * 1, work) for i in range(len(examples))]
    else:
        chances = np.bincount(groups, samples.float_chances()).tolist()
    found: Counter[Choices] = Counter()
    for column, chance in zip(is_best[:, examples].T.tolist(), chances, strict=True):
        best = {each for each, flag in zip(kept, column, strict=True) if flag}
        found[tuple(largest_sets(x.erred for x in problem.patterns if x.kept in best))] += chance
    return found


def _equal_columns(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the distinct columns. Returns a place of each, and the number of every column."""
    examples = groups = np.zeros(flags.shape[1], dtype=np.int64)
    for start in range(0, len(flags), _SETS_A_CODE):
        codes = groups
        for row in flags[start : start + _SETS_A_CODE]:
            codes = 2 * codes + row
        distinct = np.unique(codes)
        groups = np.searchsorted(distinct, codes)
        examples = np.empty(len(distinct), dtype=np.int64)
        examples[groups] = np.arange(len(groups))
    return examples, groups


def _by_support(problem: Problem, size: int, work: Work) -> dict[Choices, int]:
    """Where one kept set holds all others, only which of its atoms were drawn matters.

    The chances are given as shares of whole^size.
    """
    (best,) = problem.largest_kept
    words = 1 + size * problem.whole.bit_length() / 500
    work.spend(_A_SET * 2 ** best.bit_count() * (best.bit_count() * words + words**1.6))
    choices = _choices_by_support(problem)
    outside = problem.whole - problem.share(best)
    shares = {seen: (outside + problem.share(seen)) ** size for seen in choices}
    # So far each share is that of seeing no other atoms. Take away that of missing one of its own.
    for atom in members(best):
        for seen in shares:
            if seen >> atom & 1:
                shares[seen] -= shares[seen ^ 1 << atom]
    found = sums.merged(choices.values(), shares.values())
    return {each: share for each, share in found.items() if share}


@lru_cache(maxsize=8)
def _choices_by_support(problem: Problem) -> dict[int, Choices]:
    supports = [0]
    for atom in members(problem.largest_kept[0]):
        supports += [seen | 1 << atom for seen in supports]
    return {
        seen: tuple(largest_sets(x.erred for x in problem.patterns if is_within(seen, x.kept)))
        for seen in supports
    }


@lru_cache(maxsize=1024)
def _kinds_of_points(problem: Problem, choices: Choices) -> dict[tuple[Fraction, ...], int]:
    """A point's kind is the chance that each choice errs on it, over its unseen label."""
    kinds = (
        tuple(Fraction(problem.share(erred & point), problem.share(point)) for erred in choices)
        for point in problem.points
    )
    return sums.merged(kinds, map(problem.share, problem.points))


def _float_error_of(problem: Problem, choices: Choices, size: int, work: Work) -> float:
    kinds = _kinds_of_points(problem, choices)
    samples = sums.all_samples(list(kinds.values()), size, len(kinds) + len(choices), work)
    errors = (np.array(list(kinds), dtype=float).T @ samples.counts).max(axis=0)
    return float(errors @ samples.float_chances()) / size


def _exact_error_of(problem: Problem, choices: Choices, size: int, work: Work) -> Fraction:
    if len(choices) == 1:
        return problem.chance(choices[0])
    kinds = _kinds_of_points(problem, choices)
    width = _A_SET * len(kinds) * len(choices) // 4
    samples = sums.all_samples(list(kinds.values()), size, width, work)
    scale = math.lcm(*(chance.denominator for kind in kinds for chance in kind))
    table = np.array([[int(chance * scale) for chance in kind] for kind in kinds], dtype=object)
    errors = (table.T @ samples.counts.astype(object)).max(axis=0)
    return samples.exact_mean(errors, work) / (scale * size)
