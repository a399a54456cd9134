"""How a cross-check compares a float with the exact value."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, wraps

import numpy as np
import sympy

from margincheck.checks.agreeing.claim import all_agree
from margincheck.checks.formula.definition import Definition
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.origin import derived
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.python.quantity import as_sympy
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.data import inputs

cross_check = partial(Claim, origin=derived("a cross-check of implementations"))
float_check = partial(all_agree, origin=derived("a cross-check of implementations"))
statistical_check = partial(StatisticalClaim, origin=derived("a cross-check of implementations"))

# For results with no cancellation in them: about 500 roundings of float64.
FEW_ROUNDINGS = sympy.Rational(1, 10**13)


def computed(name: str, function: Callable[..., object], meaning: str = "") -> sympy.Expr:
    """What a numeric routine returns on the case rounded to floats, taken as an exact number."""

    @wraps(function)
    def exact(*values: int | Fraction | Vector | Matrix) -> Exact | float:
        floats = (v if isinstance(v, int) else np.array(v, dtype=float) for v in values)
        result = np.asarray(function(*floats)).item()
        return result if result == np.inf else inputs.exact_number(result, name)

    return under_test(name, exact, meaning or "computed in floats")


def exactly(function: Callable[..., object], name: str) -> Callable[..., object]:
    """An exact routine as float code: it gets the floats' own values as fractions."""

    @wraps(function)
    def on_floats(**floats: Floats) -> object:
        return function(**{key: _as_fractions(value) for key, value in floats.items()})

    on_floats.__name__ = name
    return on_floats


def _as_fractions(value: Floats | float) -> Fraction | tuple[object, ...]:
    return tuple(map(_as_fractions, value)) if isinstance(value, np.ndarray) else Fraction(value)


def under_test(name: str, exact: Callable[..., object], meaning: str = "") -> sympy.Expr:
    """A float result whose own digits are compared, with no allowance for rounding."""
    return as_sympy(Definition(name=name, exact=exact, meaning=meaning, tests_floats=True))


def within(approximate: sympy.Expr, exact: sympy.Expr, bound: sympy.Expr) -> sympy.Basic:
    return sympy.Abs(approximate - exact) <= bound


def closed_form(formula: Callable[..., sympy.Expr], *values: Fraction | int) -> sympy.Expr:
    return formula(*map(sympy.Rational, values))
