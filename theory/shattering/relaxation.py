"""The SDP relaxation of max yᵀAy through cvxpy, bracketed by rational certificates."""

from fractions import Fraction

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.errors import SolverFailed
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread


class _Relaxation:
    def __init__(self, m: int) -> None:
        self.form = cp.Parameter((m, m))
        self.correlation = cp.Variable((m, m), PSD=True)
        self.unit_diagonal = cp.diag(self.correlation) == 1
        value = cp.sum(cp.multiply(self.form, self.correlation))
        self.problem = cp.Problem(cp.Maximize(value), [self.unit_diagonal])


_program = cached_per_thread(_Relaxation)


def relaxation_value(form: Matrix) -> Bracket:
    """S = max{tr(AY) : Y ⪰ 0, diag Y = 1}: at least tr(AY) for such a Y, at most tr D for D ⪰ A."""
    floats, scale = rational.normalised(form)
    program = _program(len(form))
    program.form.value = floats
    if not propose(program.problem):
        raise SolverFailed

    proposed = np.array(program.correlation.value)
    np.fill_diagonal(proposed, 1)
    correlation = rational.rounded((proposed + proposed.T) / 2)
    lift = rational.lift_to_semidefinite(correlation)
    feasible = [rational.scaled(rational.shifted(correlation, lift), 1 / (1 + lift))]
    # Where the relaxation is tight only a corner yyᵀ attains it, and rounding misses corners.
    for column in np.where(proposed < 0, -1, 1).tolist():
        feasible.append(tuple(tuple(Fraction(a * b) for b in column) for a in column))
    lower = max(rational.trace(rational.multiply(form, candidate)) for candidate in feasible)

    diagonal = [Fraction(x) * scale for x in np.ravel(program.unit_diagonal.dual_value)]
    gap = rational.added(rational.diagonal(diagonal), rational.scaled(form, -1))
    return Bracket(lower, sum(diagonal) + len(form) * rational.lift_to_semidefinite(gap))
