"""The best constant of five methods, by the whole of `sharpen` and by a script for PEPit.

PEPit is in the extra `benchmarks`. Each side runs as a process of its own, start-up included.
Usage: python benchmarks/performance_estimation.py [N ...]
"""

import json
import subprocess
import sys
import time
from fractions import Fraction
from typing import Any, NamedTuple


class Method(NamedTuple):
    """x(t) = y − step·∇f(p)/L, with y = x(t − 1) + momentum·(x(t − 1) − x(t − 2)).

    The point p is y if it `looks_ahead`, and otherwise x(t − 1). With a `condition` number, f is
    strongly convex, and the measure is the squared distance in the place of the excess value.
    """

    step: str = "1"
    momentum: str = "0"
    looks_ahead: bool = False
    condition: int = 0


METHODS = {
    "gradient descent": Method(),
    "long steps": Method(step="3/2"),
    "the fast gradient method": Method(momentum="(t - 2)/(t + 1)", looks_ahead=True),
    "the heavy ball": Method(step="1/2", momentum="1/4"),
    "strongly convex descent": Method(condition=10),
}
_AGREE = 2e-4  # `sharpen` rounds a constant that is no simple fraction to its safe side


def by_sharpen(method: Method, n: int) -> dict[str, Any]:
    y, start = "x(t - 1)", ["x(0) = v"]
    if method.momentum != "0":
        # A sequence cannot start below 0, so each term comes one place later.
        momentum, n = method.momentum.replace("t", "(t - 1)"), n + 1
        y, start = f"{y} + {momentum}*(x(t - 1) - x(t - 2))", [*start, "x(1) = v"]
    point = y if method.looks_ahead else "x(t - 1)"
    rule = f"x(t) = {y} - {method.step}*grad(f, {point})/L"
    let = ["f: function(d)", "v, z: vector(d)", "L: positive", *start, rule]
    given, then = "convex(f)", f"f(x({n})) - f(z) <= c*L*norm(v - z)^2"
    if method.condition:
        given = f"strongly_convex(f, L/{method.condition})"
        then = f"norm(x({n}) - z)^2 <= c*norm(v - z)^2"
    command = [sys.executable, "-m", "margincheck.cli.main", "sharpen", "--json", "--constant=c=1"]
    command += [f"--let={each}" for each in let]
    command += [f"--if={given} and smooth(f, L) and minimises(z, f)", f"--then={then}"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    return dict(json.loads(printed)["constants"][0])


def by_pepit(method: Method, n: int) -> float:
    from PEPit import PEP
    from PEPit.functions import SmoothConvexFunction, SmoothStronglyConvexFunction

    problem = PEP()
    if method.condition:
        f = problem.declare_function(SmoothStronglyConvexFunction, L=1, mu=1 / method.condition)
    else:
        f = problem.declare_function(SmoothConvexFunction, L=1)
    z, earlier = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((earlier - z) ** 2 <= 1)
    x = earlier
    for t in range(1, n + 1):
        momentum = (t - 2) / (t + 1) if "t" in method.momentum else float(Fraction(method.momentum))
        y = x + momentum * (x - earlier)
        slope = f.gradient(y if method.looks_ahead else x)
        earlier, x = x, y - float(Fraction(method.step)) * slope
    problem.set_performance_metric((x - z) ** 2 if method.condition else f(x) - f(z))
    return float(problem.solve(wrapper="cvxpy", solver="CLARABEL", verbose=0))


def compare(name: str, n: int) -> str:
    started = time.monotonic()
    peer = [sys.executable, __file__, "--peer", name, str(n)]
    best, solving = json.loads(subprocess.run(peer, capture_output=True, check=True).stdout)
    theirs, started = time.monotonic() - started, time.monotonic()
    found = by_sharpen(METHODS[name], n)
    ours, proved = time.monotonic() - started, found["proved_at"]
    agrees = proved is not None and abs(float(Fraction(proved)) / best - 1) < _AGREE
    constants = (
        f"{best:.6f} | {proved} | {found['refuted_at']} | {agrees and found['best_possible']}"
    )
    times = f"{theirs:.1f} | {solving:.2f} | {ours:.1f} | {ours / theirs:.1f}"
    return f"| {name} | {n} | {constants} | {times} |"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        import cvxpy  # noqa: F401
        import PEPit  # noqa: F401  # loaded before the clock starts

        begun = time.monotonic()
        print(
            json.dumps([by_pepit(METHODS[sys.argv[2]], int(sys.argv[3])), time.monotonic() - begun])
        )
    else:
        print("| method | n | PEPit | proved | refuted | agree | its s | solving | ours | ratio |")
        print("|---" * 10 + "|")
        for name in METHODS:
            for steps in map(int, sys.argv[1:] or range(1, 6)):
                print(compare(name, steps), flush=True)
