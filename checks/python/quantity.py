"""Quantities as SymPy symbols, so that a claim can be written with Python's operators."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import sympy

from margincheck.checks.formula.definition import Definition
from margincheck.checks.python.watched import WatchedDefinition
from margincheck.checks.python.written import KeepsWriting
from margincheck.theory.errors import InvalidInput


class Quantity(KeepsWriting, sympy.Dummy):
    """A quantity that takes no argument, such as `margin`."""

    definition: Definition


class QuantityCall(KeepsWriting, sympy.Function):
    """A quantity applied to arguments, such as `tail(k)`."""

    definition: Definition


def quantity(
    name: str,
    *,
    exact: Callable[..., object],
    numeric: Callable[..., object] | None = None,
    latex: str | None = None,
    meaning: str = "",
    arguments: int = 0,
    integer: bool = False,
    batched: bool = False,
    bracketed: bool = False,
) -> sympy.Expr | sympy.FunctionClass:
    """Define a quantity for use in formulas.

    Parameters
    ----------
    name : str
        How it is printed.
    exact : callable
        Its parameters name the variables that it reads, which it gets as Fractions in tuples. It
        returns an exact number, a bool or a Bracket. If it passes through floats, a claim's
        evidence is `float`.
    numeric : callable, optional
        The same on floats and arrays, for the optimiser.
    latex, meaning : str
        How a report typesets it and explains it.
    arguments : int
        So many last parameters take the formula's arguments, in place of variables.
    integer : bool
        Whether its value is always whole.
    batched : bool
        Whether `numeric` broadcasts over leading axes.
    bracketed : bool
        Whether `exact` may return a Bracket.

    Returns
    -------
    SymPy symbol or function
        A function if it takes arguments.

    Examples
    --------
    >>> corner = quantity("corner", exact=lambda points: points[0][0])
    >>> corner.definition.inputs
    ('points',)
    """
    definition = WatchedDefinition(
        name=name,
        exact=exact,
        numeric=numeric,
        latex=latex or "",
        meaning=meaning,
        arguments=arguments,
        batched=batched,
        integer=integer,
        bracketed=bracketed,
    )
    if arguments > len(replace(definition, arguments=0).inputs):
        raise InvalidInput(f"{name} takes {arguments} arguments, but `exact` has fewer parameters")
    return as_sympy(definition)


@cache
def as_sympy(definition: Definition) -> sympy.Expr | sympy.FunctionClass:
    """The SymPy symbol or function that stands for it."""
    if definition.arguments:
        members = {"definition": definition, "nargs": definition.arguments}
        return type(definition.name, (QuantityCall,), members)
    symbol = Quantity(definition.name)
    symbol.definition = definition
    return symbol
