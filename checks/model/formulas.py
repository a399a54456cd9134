"""From a premise or conclusion as Python hands it over, to the formula that is checked."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean, BooleanAtom

from margincheck.checks.model.decimals import meant_numbers, rewritten
from margincheck.checks.model.quantity import Quantity, quantity
from margincheck.checks.model.written import PythonComparison, Unsimplified
from margincheck.checks.variables import Integer, Real, Variable
from margincheck.theory.errors import InvalidInput

AS_TEXT = "or state it as text with conjecture(...), which is checked as it is typed"
_USUAL = ("positive", "negative", "integer")
USE_EQ = f"write Eq(a, b) for a == b and Ne(a, b) for a != b, {AS_TEXT}"


def as_formula(
    part: Any, variables: Mapping[str, Variable], constants: Mapping[str, Fraction]
) -> sympy.Basic:
    """Refuses what Python or SymPy has changed beyond recovery."""
    if isinstance(part, int):
        raise InvalidInput(f"a premise or conclusion is already {part}; {USE_EQ}")
    if callable(part) and not isinstance(part, sympy.Basic):
        return quantity(getattr(part, "__name__", "").strip("<>") or "predicate", exact=part)
    if not isinstance(part, Quantity | Boolean):
        raise InvalidInput(f"{part!r:.60} is neither a relation nor a function")

    def restored(node: Any) -> Any:
        if isinstance(node, PythonComparison):
            raise InvalidInput(f"Python made == or != True or False, for all cases; {USE_EQ}")
        if isinstance(node, BooleanAtom):
            raise InvalidInput(
                f"a part was already {node} when the claim got it, since Python or SymPy settled"
                f" it; use symbols without assumptions, {USE_EQ}"
            )
        if node.is_Symbol and not isinstance(node, Quantity):
            _require_assumptions(node, variables.get(node.name), constants.get(node.name))
        return node.args[0] if isinstance(node, Unsimplified) else node

    return meant_numbers(rewritten(part, restored))


def _require_assumptions(symbol: Any, kind: Variable | None, constant: Fraction | None) -> None:
    """SymPy has simplified with the symbol's assumptions, so they must hold on every case."""
    if constant is not None:
        known = sympy.Rational(constant)
    elif isinstance(kind, Real | Integer):
        known = _any_value(kind)
    else:
        return
    assumed = symbol.assumptions0
    if unmet := [name for name in assumed if getattr(known, f"is_{name}") is not assumed[name]]:
        names = [name for name in unmet if assumed[name]] or [f"not {name}" for name in unmet]
        plainest = min(names, key=lambda name: (name not in _USUAL, len(name)))
        raise InvalidInput(
            f"SymPy was told that {symbol} is {plainest}, which the domain does not"
            f" give; use Symbol({symbol.name!r}) without assumptions, {AS_TEXT}"
        )


def _any_value(kind: Real | Integer) -> sympy.Symbol:
    """A symbol that assumes just what holds for all values of a variable."""
    whole = isinstance(kind, Integer)
    facts = {"integer" if whole else "real": True}
    if kind.low is not None and kind.low >= 0:
        facts["nonnegative" if whole and kind.low == 0 else "positive"] = True
    elif not isinstance(kind.high, str | None) and kind.high <= 0:
        facts["nonpositive" if whole and kind.high == 0 else "negative"] = True
    return sympy.Dummy(**facts)
