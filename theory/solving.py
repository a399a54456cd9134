"""The one place that calls a cvxpy solver."""

import warnings

import cvxpy as cp


def propose(problem: cp.Problem, accuracy: float = 1e-9) -> bool:
    """Solve, and say whether the variables hold a candidate. It is never evidence by itself."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            # A warm start would make the answer depend on what was solved before.
            problem.solve(
                solver=cp.CLARABEL,
                warm_start=False,
                max_threads=1,  # a forked worker would wait for ever on its parent's threads
                tol_gap_abs=accuracy,
                tol_gap_rel=accuracy,
                tol_feas=accuracy,
            )
        except cp.SolverError:
            return False
    return problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)
