"""Named quantities: the words that a claim's formula is written in."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from margincheck.checks.model import float_watch
from margincheck.checks.model.written import KeepsWriting
from margincheck.theory.arithmetic.bracket import Bracket as Bracket
from margincheck.theory.errors import InvalidInput


class Undefined(ArithmeticError):
    """Raised by a quantity that has no value on a case, which is then no counterexample.

    Parameters
    ----------
    *args
        Why it has none.

    Examples
    --------
    >>> str(Undefined("the inverse of a singular matrix"))
    'the inverse of a singular matrix'
    """


@dataclass(frozen=True, eq=False)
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
    # Its value is a float that is itself under test, and so counts as the number that it holds.
    tests_floats: bool = False
    _met_floats: set[bool] = field(default_factory=set, init=False, repr=False)

    @property
    def in_floats(self) -> bool:
        """Whether `exact` passes through floats, as far as its code and its calls have shown."""
        return self.tests_floats or bool(self._met_floats) or self._mentions_floats

    def call(self, *arguments: Any) -> Any:
        if self._is_ours:
            return self.exact(*arguments)
        returned, met_floats = float_watch.watched_call(self.exact, arguments)
        if met_floats or (isinstance(returned, float | np.floating) and math.isfinite(returned)):
            self._met_floats.add(True)
        return returned

    @cached_property
    def _is_ours(self) -> bool:
        return float_watch.is_ours(self.exact)

    @cached_property
    def _mentions_floats(self) -> bool:
        return float_watch.mentions_floats(self.exact)


class Quantity(KeepsWriting, sympy.Dummy):
    """A quantity that takes no argument, such as `margin`."""

    definition: Definition


class QuantityCall(KeepsWriting, sympy.Function):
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
