"""Claims: statements as data, each with its origin and the verdict expected."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import sympy
from sympy.logic.boolalg import Boolean

from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import (
    Definition,
    Quantity,
    definitions_in,
    quantity,
    symbols_in,
)
from margincheck.checks.model.result import Evidence, Verdict
from margincheck.theory import inputs
from margincheck.theory.errors import InvalidInput


class Source(StrEnum):
    PAPER = "stated in the paper"
    RECONSTRUCTED = "reconstructed"
    DERIVED = "not from the paper"
    USER = "your own"


@dataclass(frozen=True)
class Origin:
    """Where a statement comes from. A reconstructed one is not the paper's wording."""

    source: Source = Source.USER
    reference: str = ""

    def __str__(self) -> str:
        return f"{self.source} ({self.reference})" if self.reference else str(self.source)


def in_paper(reference: str = "") -> Origin:
    return Origin(Source.PAPER, reference)


def reconstructed(reference: str = "") -> Origin:
    return Origin(Source.RECONSTRUCTED, reference)


def derived(reference: str = "") -> Origin:
    return Origin(Source.DERIVED, reference)


# Each step is described, and is True only if SymPy established it for all values of its symbols.
Proof: TypeAlias = Callable[[], Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Statement:
    """What every kind of claim has."""

    id: str
    _: KW_ONLY
    says: str = ""
    origin: Origin = Origin()
    expected: Any = Verdict.HELD
    rests_on: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip() or not self.id.isprintable():
            raise InvalidInput(f"a claim's id must be one line of text, not {self.id!r}")
        choices = [verdict for verdict in Verdict if verdict is not Verdict.INCONCLUSIVE]
        if self.expected not in choices:
            raise InvalidInput(f"{self.id}: expected must be one of {', '.join(choices)}")
        object.__setattr__(self, "expected", Verdict(self.expected))
        if isinstance(self.origin, str):
            object.__setattr__(self, "origin", Origin(reference=self.origin))

    @property
    def evidence(self) -> Evidence:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Claim(Statement):
    """For every case of `over` that meets each premise of `given`, `then` holds.

    Premises and conclusion are SymPy relations over quantities, or plain functions whose
    parameters name the domain's variables. A plain SymPy symbol stands for the variable or the
    entry of `constants` with its name. A `proof` must cover the whole statement.
    """

    over: Domain
    then: Any
    given: Sequence[Any] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    proof: Proof | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.over, Domain):
            raise InvalidInput(f"{self.id}: `over` must be a Domain, not {self.over!r:.60}")
        given = self.given if isinstance(self.given, list | tuple) else [self.given]
        constants = {name: inputs.rational_number(c, name) for name, c in self.constants.items()}
        object.__setattr__(self, "given", tuple(self._as_formula(premise) for premise in given))
        object.__setattr__(self, "then", self._as_formula(self.then))
        object.__setattr__(self, "constants", constants)
        if unknown := self.variable_names - set(self.over.variables):
            raise InvalidInput(
                f"{self.id} uses {', '.join(sorted(unknown))}, but the domain {self.over.name}"
                f" has only {', '.join(self.over.variables)}"
            )

    @cached_property
    def definitions(self) -> list[Definition]:
        used = [found for formula in (*self.given, self.then) for found in definitions_in(formula)]
        # SymPy walks a conjunction in hash order, which differs from run to run.
        return sorted(used, key=lambda definition: definition.name)

    @cached_property
    def variable_names(self) -> set[str]:
        plain = {name for formula in (*self.given, self.then) for name in symbols_in(formula)}
        read = {name for definition in self.definitions for name in definition.inputs}
        return (plain - set(self.constants)) | read

    @property
    def evidence(self) -> Evidence:
        bracketed = any(definition.bracketed for definition in self.definitions)
        return Evidence.INTERVAL if bracketed else Evidence.EXACT

    def with_constant(self, name: str, value: Fraction) -> "Claim":
        return replace(self, constants={**self.constants, name: value}, proof=None)

    def _as_formula(self, part: Any) -> sympy.Basic:
        if isinstance(part, bool):
            raise InvalidInput(
                f"{self.id}: a premise or conclusion is already {part}; write Eq(a, b) for a == b"
            )
        if isinstance(part, Quantity | Boolean):
            # A decimal that was typed means that decimal, not the float nearest to it.
            return part.xreplace({x: _typed_decimal(x) for x in part.atoms(sympy.Float)})
        if callable(part) and not isinstance(part, sympy.Basic):
            return quantity(getattr(part, "__name__", "").strip("<>") or "predicate", exact=part)
        raise InvalidInput(f"{self.id}: {part!r:.60} is neither a relation nor a function")


def _typed_decimal(number: sympy.Float) -> sympy.Rational:
    return sympy.Rational(f"{float(number):.15g}")
