"""What the names of a statement stand for."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sympy

from margincheck.checks.language.nodes import Log2, parts, unnamed
from margincheck.checks.language.operations import OPERATIONS
from margincheck.checks.language.source import Source
from margincheck.checks.variables import Integer, Variable
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_PARTS = 5000  # of a statement with its abbreviations written out
MAX_SIDE, MAX_ENTRIES = 128, 10_000  # of a matrix and of a vector, where their size is a number
OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "ceil": sympy.ceiling,
    "floor": sympy.floor,
    "abs": sympy.Abs,
    "sqrt": sympy.sqrt,
    "min": sympy.Min,
    "max": sympy.Max,
    "log": sympy.log,
    "ln": sympy.log,
    "log2": Log2,
    "exp": sympy.exp,
}
OF_RANGES = ("sum", "prod", "min", "max", "all", "any")
OF_ARRAYS = [x.name for x in OPERATIONS.values() if x.name.isidentifier() and x.name != "negative"]
FUNCTIONS = list(dict.fromkeys([*OF_NUMBERS, *OF_RANGES, *OF_ARRAYS, "P", "E"]))


@dataclass(frozen=True)
class Abbreviation:
    """It is read again at each use, with the names that were known where it was declared."""

    parameters: tuple[str, ...]
    source: Source
    names: Mapping[str, Any]


@dataclass
class Scope:
    """`names` holds a Shaped for a value, an Abbreviation, or a quantity that takes arguments."""

    names: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)
    own_names: set[str] = field(default_factory=set)  # which hide the functions that have them
    size_names: list[str] = field(default_factory=list)
    axes: dict[str, Any] = field(default_factory=dict)  # of the built-in array, as quantities
    parts_read: int = 0

    def count_part(self) -> int:
        self.parts_read += 1
        if self.parts_read > MAX_PARTS:
            raise LimitExceeded(
                f"a statement is limited to {MAX_PARTS} parts, with its abbreviations written out"
            )
        return self.parts_read

    def as_size(self, node: Any, written: str, *, is_side: bool) -> Any:
        """A length of an axis, which the search holds fixed for a whole batch of cases."""
        node, limit = unnamed(node), MAX_SIDE if is_side else MAX_ENTRIES
        if node.is_Integer and node > limit:
            what = "a matrix's side" if is_side else "a vector's length"
            raise LimitExceeded(f"{what} is limited to {limit}, and {written} is more")
        if self._is_natural(node):
            self.size_names += [node.name] * (node.name not in self.size_names)
        elif not (node.is_Integer and node > 0) and not any(node is x for x in self.axes.values()):
            raise InvalidInput(
                f"{written} cannot be a size; give a whole number from 1, or a natural's name"
            )
        return node

    def lengthens(self, formula: Any) -> None:
        """Its declared naturals set the work of a case, and so grow as sizes do."""
        for node in filter(self._is_natural, parts(formula)):
            if node.name in self.declared:
                self.as_size(node, node.name, is_side=False)

    def _is_natural(self, node: Any) -> bool:
        kind = self.variables.get(node.name) if node.is_Symbol else None
        return isinstance(kind, Integer) and kind.low == 1


def unknown(name: str, names: Mapping[str, Any]) -> InvalidInput:
    close = partial(difflib.get_close_matches, n=1, cutoff=0.4)
    nearest = close(name.lower(), [*names, *FUNCTIONS])
    hint = {"e": "exp(1)", "T": "A.T"}.get(name) or "".join(nearest)
    known = f"known names: {', '.join(names) or 'none'}; get others from --let or --over"
    return InvalidInput(
        f"unknown name {name}; " + (f"did you mean {hint}? K{known[1:]}" if hint else known)
    )
