"""The one exception family. Messages show the offending value and the remedy."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


class MargincheckError(Exception):
    """The base of every error that margincheck raises on purpose.

    Parameters
    ----------
    *args
        The message, which names the cause.

    Examples
    --------
    >>> from margincheck import theory
    >>> try:
    ...     theory.k_gamma([], 1)
    ... except theory.MargincheckError as error:
    ...     print(error)
    the spectrum is empty
    """


class InvalidInput(MargincheckError, ValueError):
    """The input is malformed, or outside the domain of the definition. It is a ValueError too.

    Parameters
    ----------
    *args
        The message, which names the cause.

    Examples
    --------
    >>> from margincheck import theory
    >>> try:
    ...     theory.k_gamma([1], 0)
    ... except theory.InvalidInput as error:
    ...     print(error)
    gamma is 0; the margin must be positive
    """


class LimitExceeded(InvalidInput):
    """The input is past a stated limit of size.

    Parameters
    ----------
    *args
        The message, which names the cause.

    Examples
    --------
    >>> from margincheck import theory
    >>> try:
    ...     theory.k_gamma([1], "1e9999")
    ... except theory.LimitExceeded as error:
    ...     print(error)
    gamma is 1e9999; exponents are limited to ±1000
    """


class Undecided(MargincheckError):
    """The answer is not known.

    Parameters
    ----------
    message : str
        What was in the way.
    lower, upper : number, optional
        Bounds on the answer.

    Examples
    --------
    >>> Undecided("too large for exact arithmetic", 3, 4).upper
    4
    """

    def __init__(self, message: str, lower: Any = None, upper: Any = None) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper


class TooClose(Undecided):
    """Two values could not be told apart. No limit of size was in the way."""


class SolverFailed(Undecided):
    """A numeric solver gave no candidate, which says nothing about the answer."""

    def __init__(self, message: str = "a solver gave no candidate", *ends: Any) -> None:
        super().__init__(message, *ends)


def raise_all(errors: Iterable[InvalidInput]) -> None:
    """Raises these errors, if there are any, as one that has a line for each."""
    if found := list(errors):
        lines = dict.fromkeys(map(str, found))
        raise found[0] if len(lines) == 1 else InvalidInput("\n".join(lines))


def for_each(read: Callable[[_Item], _Value], items: Iterable[_Item]) -> list[_Value]:
    """Reads every item. A faulty one does not hide the next: one error names them all."""
    values, errors = [], []
    for item in items:
        try:
            values.append(read(item))
        except InvalidInput as error:
            errors.append(error)
    raise_all(errors)
    return values
