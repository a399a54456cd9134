"""A quantity that a Python function computes from a case. To a formula it is one opaque word."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Definition:
    """The parameters of `exact` name the variables that it reads; `quantity` explains the rest."""

    name: str
    exact: Callable[..., Any]
    numeric: Callable[..., Any] | None = None
    latex: str = ""
    meaning: str = ""
    arguments: int = 0
    batched: bool = True
    integer: bool = False
    bracketed: bool = False
    is_condition: bool = False
    # Its value is the eigenvalue at its argument, so a range need only visit each distinct one.
    is_eigenvalue: bool = False
    # Its value is a float that is itself under test, and so counts as the number that it holds.
    tests_floats: bool = False
    reads: tuple[str, ...] = ()  # the variables, where the parameters do not name them

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        if self.reads:
            return self.reads
        parameters = inspect.signature(self.exact).parameters.values()
        names = tuple(each.name for each in parameters if each.default is each.empty)
        return names[: len(names) - self.arguments]

    @property
    def in_floats(self) -> bool:
        """Whether `exact` passes through floats."""
        return self.tests_floats

    @property
    def is_ours(self) -> bool:
        """Whether margincheck's own code computes it, and not a user's."""
        return True

    def call(self, *values: Any) -> Any:
        return self.exact(*values)
