"""Named quantities: the words that a claim's formula is written in."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy

from margincheck.theory.errors import InvalidInput


class Undefined(ArithmeticError):
    """A quantity has no value on this case. The case is counted, and is no counterexample."""


@dataclass(frozen=True)
class Definition:
    name: str
    latex: str
    meaning: str
    inputs: tuple[str, ...]
    arguments: int
    exact: Callable[..., Any]
    numeric: Callable[..., Any] | None
    batched: bool
    integer: bool
    bracketed: bool


class Quantity(sympy.Dummy):
    """A quantity that takes no argument, such as `margin`."""

    definition: Definition


class QuantityCall(sympy.Function):
    """A quantity applied to arguments, such as `tail(k)`."""

    definition: Definition


def quantity(
    name: str,
    *,
    exact: Callable[..., Any],
    numeric: Callable[..., Any] | None = None,
    latex: str | None = None,
    meaning: str = "",
    arguments: int = 0,
    integer: bool = False,
    batched: bool = False,
    bracketed: bool = False,
) -> Any:
    """Define a quantity for use in formulas.

    The parameters of `exact` name the variables that it reads, and its last `arguments`
    parameters take the formula's arguments. It gets Fractions in tuples, and returns an exact
    number, a bool, or (if `bracketed`) a Bracket. `numeric` gets the same values as floats and
    arrays, with leading axes to broadcast over if `batched`; without it there is no optimisation.

    >>> corner = quantity("corner", exact=lambda points: points[0][0])
    >>> corner.definition.inputs
    ('points',)
    """
    parameters = inspect.signature(exact).parameters.values()
    names = tuple(p.name for p in parameters if p.default is p.empty)
    if arguments > len(names):
        raise InvalidInput(f"{name} takes {arguments} arguments, but `exact` has fewer parameters")
    inputs = names[: len(names) - arguments]
    definition = Definition(
        name, latex or "", meaning, inputs, arguments, exact, numeric, batched, integer, bracketed
    )
    if arguments:
        return type(name, (QuantityCall,), {"definition": definition, "nargs": arguments})
    symbol = Quantity(name)
    symbol.definition = definition
    return symbol


def definitions_in(formula: sympy.Basic) -> list[Definition]:
    nodes = sympy.preorder_traversal(formula)
    return [node.definition for node in nodes if isinstance(node, Quantity | QuantityCall)]


def symbols_in(formula: sympy.Basic) -> set[str]:
    """The names of the plain symbols, which stand for variables and named constants."""
    return {s.name for s in formula.atoms(sympy.Symbol) if not isinstance(s, Quantity)}
