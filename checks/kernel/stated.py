"""All that the kernel reads of a claim."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Protocol

from margincheck.checks.formula.tree import Node
from margincheck.checks.model.domain import Domain


class Identified(Protocol):
    @property
    def id(self) -> str: ...


class Stated(Identified, Protocol):
    @property
    def over(self) -> Domain: ...

    @property
    def formulas(self) -> Sequence[Node]:
        """The premises, and last the conclusion."""

    @property
    def steps(self) -> Sequence[Node]: ...

    @property
    def all_formulas(self) -> Sequence[Node]:
        """Its formulas, its steps, and the values at which it uses lemmas."""

    @property
    def using(self) -> Sequence[Identified]: ...

    @property
    def constants(self) -> Mapping[str, Fraction]: ...

    @property
    def variable_names(self) -> set[str]: ...

    @property
    def passes_through_floats(self) -> bool: ...
