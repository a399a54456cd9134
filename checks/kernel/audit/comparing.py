"""Compares what was found on a case. A difference counts only if it is beyond doubt."""

from fractions import Fraction

import numpy as np

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Node
from margincheck.checks.kernel.audit.case import Found, Missing
from margincheck.theory.arithmetic import algebraic

BITS = 192  # of the balls in which irrational values are compared
_LONGEST = 200  # characters of a formula in a message


def differ(one: Found, other: Found) -> bool:
    if one is Missing.UNDECIDED or other is Missing.UNDECIDED:
        return False
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.shape != other.shape or any(
            map(differ, *(x.ravel().tolist() for x in (one, other)))
        )
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return True
    if isinstance(one, Missing | bool) or isinstance(other, Missing | bool):
        return one is not other
    if isinstance(one, float) or isinstance(other, float):
        return not (isinstance(one, float) and isinstance(other, float) and one == other)
    if isinstance(one, Fraction) and isinstance(other, Fraction):
        return one != other
    with algebraic.at_precision(BITS):
        gap = algebraic.ball(one) - algebraic.ball(other)
        return bool(gap > 0 or gap < 0)


def described(found: Found) -> str:
    if isinstance(found, Missing):
        return "has no value"
    if isinstance(found, bool):
        return "holds" if found else "fails"
    if isinstance(found, np.ndarray):
        return f"has the entries {', '.join(map(str, found.flat))}"[:_LONGEST]
    return f"is {found}"[:_LONGEST]


def shown(formula: Node) -> str:
    return text(formula)[:_LONGEST]
