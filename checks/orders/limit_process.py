"""One limit by SymPy, run as a script: a question in JSON comes in, and true or false goes out.

SymPy has no limit of time, and some short formulas keep it busy for hours.
"""

import ctypes
import json
import signal
import sys

import sympy

_PARENT_DEATH_SIGNAL = 1  # Linux's prctl
_T = sympy.Symbol("t", positive=True)
_NAMES = {
    "t": _T,
    "e": sympy.E,
    "binom": lambda n, k: sympy.factorial(n) / (sympy.factorial(k) * sympy.factorial(n - k)),
    "log2": lambda x: sympy.log(x, 2),
    "Phi": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
}


def is_unbounded(ratio: str, logarithm: str | None) -> bool:
    """Whether the ratio outgrows every constant, or every power of the logarithm if there is one.

    The texts are our own printing of formulas in t alone.
    """
    formula = sympy.Mul(*map(_by_stirling, sympy.Mul.make_args(_read(ratio))))
    if logarithm is None:
        return sympy.limit(formula, _T, sympy.oo) in (sympy.oo, -sympy.oo)
    power = sympy.expand_log(sympy.log(abs(formula))) / sympy.log(1 + _read(logarithm))
    return sympy.limit(power, _T, sympy.oo) is sympy.oo


def _read(text: str) -> sympy.Expr:
    return sympy.sympify(text, _NAMES, rational=True)


def _by_stirling(factor: sympy.Expr) -> sympy.Expr:
    """Puts Stirling's formula for a fixed power of a growing factorial. Their ratio tends to 1.

    That keeps the limit of a product. It would not keep that of a sum, whose terms may cancel.
    """
    base, power = factor.as_base_exp()
    if not (isinstance(base, sympy.factorial) and power.is_Rational):
        return factor
    if sympy.limit(n := base.args[0], _T, sympy.oo) is not sympy.oo:
        return factor
    return (2 * sympy.pi * n) ** (power / 2) * sympy.exp(power * n * (sympy.log(n) - 1))


def serve() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    question = json.load(sys.stdin)
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, question["processor_seconds"])
    try:
        answer = is_unbounded(question["ratio"], question["logarithm"])
    except (NotImplementedError, ValueError, sympy.PoleError):
        answer = False
    print(json.dumps(answer))


if __name__ == "__main__":
    serve()
