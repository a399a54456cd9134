"""Learners and bounds that are cone programs, through cvxpy. Rows are signed points y·x."""

from fractions import Fraction

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread


def least_l1_separator(rows: Floats) -> Floats | None:
    """The w of least ‖w‖₁ with every margin at least 1; None if the rows are not separable."""
    predictor = cp.Variable(rows.shape[1])
    problem = cp.Problem(cp.Minimize(cp.norm1(predictor)), [rows @ predictor >= 1])
    return np.asarray(predictor.value) if propose(problem, 1e-7) else None


class _LeastTestMargin:
    def __init__(self, count: int, width: int) -> None:
        self.training, self.test = cp.Parameter((count, width)), cp.Parameter(width)
        self.gamma, predictor = cp.Parameter(), cp.Variable(width)
        self.margins = self.training @ predictor >= self.gamma
        constraints = [self.margins, cp.norm(predictor) <= 1]
        self.problem = cp.Problem(cp.Minimize(self.test @ predictor), constraints)


_program = cached_per_thread(_LeastTestMargin)


def no_separator_errs(training: Floats, test: Floats, gamma: Fraction) -> bool:
    """Whether every w in the ball with training margins over γ surely gets `test` right.

    The cone program's multipliers λ ≥ 0 give ⟨w,t⟩ ≥ γ·Σλ − ‖t − Σ λi·zi‖, checked in rationals.
    """
    rows = np.vstack([training, test])
    in_span = np.transpose(np.linalg.qr(rows.T, mode="r"))
    program = _program(len(training), in_span.shape[1])
    program.training.value, program.test.value = in_span[:-1], in_span[-1]
    program.gamma.value = float(gamma)
    if not propose(program.problem, 1e-7):
        return False
    multipliers = [Fraction(max(x, 0)) for x in np.ravel(program.margins.dual_value)]
    points = rational.from_floats(rows)
    miss = rational.to_flint([[*multipliers, -1]]) * points
    return bool((miss * miss.transpose())[0, 0] < rational.to_fmpq(gamma * sum(multipliers)) ** 2)
