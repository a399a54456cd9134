"""Claims: statements as data, each with its origin and the verdict expected."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import sympy

from margincheck.checks.model.creation import Creation, maker_frame, record
from margincheck.checks.model.decimals import FromFloat, meant_constant
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.formulas import as_formula
from margincheck.checks.model.proofreading import proofread
from margincheck.checks.model.quantity import (
    Definition,
    definitions_in,
    symbols_in,
)
from margincheck.checks.model.result import Evidence, Verdict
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


# Each step is described, and is True if it holds for all values. The steps are taken on trust.
Steps: TypeAlias = Callable[[], Mapping[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    """What every claim has, whether it is deterministic or statistical.

    Parameters
    ----------
    id : str
        One line of text that names it.
    says, title : str
        What it says, in a sentence and in a few words.
    origin : str
        Where it comes from.
    expected : {"held", "proved", "refuted", "consistent"}
        The verdict that passes a gate.
    rests_on : sequence of str
        The ids of the claims that it builds on.

    Examples
    --------
    >>> from margincheck.checks import catalogue
    >>> claim = catalogue()["lower-bound"]
    >>> isinstance(claim, Statement), claim.group
    (True, 'paper')
    """

    id: str
    _: KW_ONLY
    says: str = ""
    title: str = ""
    origin: Origin = Origin()
    expected: Any = Verdict.HELD
    rests_on: Sequence[str] = ()
    creation: Creation = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._validate()
        object.__setattr__(self, "creation", record(self))

    def _validate(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip() or not self.id.isprintable():
            raise InvalidInput(f"a claim's id must be one line of text, not {self.id!r}")
        choices = [verdict for verdict in Verdict if verdict is not Verdict.INCONCLUSIVE]
        if self.expected not in choices:
            raise InvalidInput(f"{self.id}: expected must be one of {', '.join(choices)}")
        object.__setattr__(self, "expected", Verdict(self.expected))
        if isinstance(self.origin, str):
            object.__setattr__(self, "origin", Origin(reference=self.origin))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id!r}>"

    @property
    def group(self) -> str:
        """The catalogue's folder that it is in, or "own"."""
        found = re.match(r"margincheck\.checks\.claims\.(\w+)", self.creation.module)
        return found[1] if found else "own"

    @property
    def evidence(self) -> Evidence:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Claim(Statement):
    """For every case of `over` that meets each premise of `given`, `then` holds.

    Parameters
    ----------
    id : str
        One line of text that names it.
    says, title : str
        What it says, in a sentence and in a few words.
    origin : str
        Where it comes from.
    expected : {"held", "proved", "refuted", "consistent"}
        The verdict that passes a gate.
    rests_on : sequence of str
        The ids of the claims that it builds on.
    over : Domain
        The cases.
    then : SymPy relation or function
        The conclusion. A function's parameters name the domain's variables, and a plain symbol
        stands for the variable or constant with its name.
    given : sequence of the same
        The premises.
    constants : dict
        Named numbers, which `sharpen` may move.
    proof : callable, optional
        Returns descriptions of steps, each with True if it stands. They must cover the whole
        statement, and are taken on trust.

    Examples
    --------
    >>> from margincheck.checks import check, points
    >>> print(check(Claim("wide", over=points.domain, then=points.m <= points.d)).verdict)
    refuted
    """

    over: Domain
    then: sympy.Basic
    given: Sequence[sympy.Basic] = ()
    constants: Mapping[str, Fraction | sympy.Rational] = field(default_factory=dict)
    proof: Steps | None = None

    def _validate(self) -> None:
        super()._validate()
        if not isinstance(self.over, Domain):
            raise InvalidInput(f"{self.id}: `over` must be a Domain, not {self.over!r:.60}")
        given = self.given if isinstance(self.given, list | tuple) else [self.given]
        constants = {name: meant_constant(c, name) for name, c in self.constants.items()}
        try:
            *given, then = (
                as_formula(part, self.over.variables, constants) for part in (*given, self.then)
            )
            proofread(maker_frame())
        except InvalidInput as error:
            raise InvalidInput(f"{self.id}: {error}") from None
        object.__setattr__(self, "given", tuple(given))
        object.__setattr__(self, "then", then)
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
        """It can turn to `float` in a run, when a function is first seen to use floats."""
        if (
            any(definition.in_floats for definition in self.definitions)
            or any(isinstance(value, FromFloat) for value in self.constants.values())
            or any(formula.atoms(sympy.Float) for formula in (*self.given, self.then))
        ):
            return Evidence.FLOAT
        bracketed = any(definition.bracketed for definition in self.definitions)
        return Evidence.INTERVAL if bracketed else Evidence.EXACT

    def with_constant(self, name: str, value: Fraction) -> "Claim":
        return replace(self, constants={**self.constants, name: value}, proof=None)
