"""What the names of a statement stand for, and the limits on its size."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

from lark import ParseTree

from margincheck.checks import operations
from margincheck.checks.formula.building import polynomial
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.laws import PARAMETERS
from margincheck.checks.formula.learning_words import OF_A_LAW
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tree import Kind, Node, Shape, number, unnamed, variables_in
from margincheck.checks.formula.words import CLASSES, WORDS
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_PARTS = 5000  # of a statement with its abbreviations written out
MAX_SIDE, MAX_ENTRIES = 128, 10_000  # of a matrix and of a vector, where their size is a number
RANGES = ("sum", "prod", "min", "max", "all", "any", "sup", "inf")
# Each order's word, by the name that calls it. Then its own sign, and those that may precede it.
ORDERS = {"O": "O", "Omega": "Omega", "Theta": "Theta", "Ω": "Omega", "Θ": "Theta"}
ORDERS |= {f"{word}tilde": word for word in ("O", "Omega", "Theta")} | {"Õ": "O"}
ORDER_SIGNS = {"O": ("≲", "==", "<="), "Omega": ("≳", "==", ">="), "Theta": ("≍", "==")}
CONSTANTS = [each.name for each in operations.ALL if getattr(each, "operands", 1) == 0]
_CALLED = [x.name for x in operations.ALL if x.name.isidentifier() and x.name not in CONSTANTS]
OTHER_NAMES = {"ln": "log", "Γ": "Gamma"}
FUNCTIONS = list(dict.fromkeys([*_CALLED, *OTHER_NAMES, *RANGES, "P", "E", "Var", "stack"]))
FUNCTIONS += [*WORDS, "grad", *CLASSES, *OF_A_LAW]
# What to write in place of a name that is not known, where a guess by its letters would mislead.
_MEANT = {"T": "A.T", "gamma": "Gamma", "W": "lambertw", "minimizes": "minimises"}
_LAW_NAMES = (*PARAMETERS, "chi2")


@dataclass(frozen=True)
class Abbreviation:
    """An abbreviation's text. Each use reads it again, with the names declared before it."""

    parameters: tuple[str, ...]
    source: Source
    names: Mapping[str, "Meaning"]
    argument: Shape | None = None  # the shape of its one parameter, if that was declared


@dataclass(frozen=True)
class FunctionVariable:
    """Any function: the variable that holds its table, and the shape that it takes."""

    table: Node
    argument: Shape


@dataclass(frozen=True)
class Law:
    """A declared law, as the variables that hold its atoms and their weights."""

    atoms: Node
    weights: Node


@dataclass(frozen=True)
class Terms:
    """A recurrence. `term` builds the node for a place. `firsts` are its first terms."""

    term: Callable[[Node], Node]
    firsts: Sequence[Node] = field(default=(), compare=False)


@dataclass(frozen=True)
class Several:
    """Several matrices, as one matrix that has them one under another."""

    stacked: Node
    height: Node


class SizeReader(Protocol):
    def __call__(self, tree: ParseTree, source: Source, *, is_side: bool) -> Node: ...


class BoundKind(NamedTuple):
    """A kind that a name is bound to. `members` gives the conditions that such a name meets."""

    kind: Kind
    keyword: str
    sizes: Shape
    shape: Shape
    members: Callable[[Node], tuple[Node, ...]]


# What a name may stand for.
Meaning: TypeAlias = Node | Abbreviation | Law | Terms | Several | FunctionVariable | Definition


@dataclass
class Scope:
    """The names that a statement has declared so far, and how much of it has been read."""

    names: dict[str, Meaning] = field(default_factory=dict)
    own_names: set[str] = field(default_factory=set)  # which hide the functions that have them
    naturals: set[str] = field(default_factory=set)  # the names that may be a size
    declared: list[str] = field(default_factory=list)
    size_names: list[str] = field(default_factory=list)  # the naturals that are used as one
    parts_read: int = 0
    # Reads the kind after `in`, with this reader of its sizes. Only a statement's scope has one.
    kind_reader: Callable[[ParseTree, Source, "SizeReader"], "BoundKind"] | None = None
    logarithm: Node | None = None  # what a tilde hides a power of, once that is known

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """The parts that are read meanwhile count towards the limit only until it ends."""
        before = self.parts_read
        try:
            yield
        finally:
            self.parts_read = before

    def count_parts(self, count: int = 1) -> None:
        self.parts_read += count
        if self.parts_read > MAX_PARTS:
            raise LimitExceeded(
                f"a statement is limited to {MAX_PARTS} parts, with its abbreviations written out"
            )

    def as_size(self, node: Node, written: str, *, is_side: bool, most: int = 0) -> Node:
        """The length of an axis. The search holds it fixed for a whole batch of cases."""
        terms, limit = polynomial(node) or {}, most or (MAX_SIDE if is_side else MAX_ENTRIES)
        names = {name for term in terms for name in term}
        if not names <= self.naturals or max(terms.values(), default=0) < 1:
            raise InvalidInput(
                f"{written} cannot be a size; give a whole number from 1, a natural's name, or a"
                " sum of products of those"
            )
        if max(terms.values()) > limit:
            what = "a matrix's side" if is_side else "a vector's length"
            raise LimitExceeded(f"{what} is limited to {limit}, and {written} is more")
        self._use_as_sizes(variables_in(node))
        return unnamed(node) if names else number(terms[()])

    def lengthens(self, formula: Node) -> None:
        """Marks the formula's declared naturals as sizes, since they set a case's work."""
        self._use_as_sizes(variables_in(formula) & self.naturals & set(self.declared))

    def _use_as_sizes(self, names: set[str]) -> None:
        self.size_names += sorted(names - set(self.size_names))


def unknown(name: str, names: Mapping[str, Meaning], *, is_called: bool = False) -> InvalidInput:
    if name in _LAW_NAMES:
        return InvalidInput(f"{name} is a law; declare a draw from it, as in 'x ~ {name}(n)'")
    if name == "law":
        return InvalidInput("a law has a declaration of its own: 'D = law(ATOMS, WEIGHTS)'")
    hint = _nearest(name, names, is_called=is_called)
    known = f"known names: {', '.join(names) or 'none'}; get others from --let or --over"
    return InvalidInput(
        f"unknown name {name}; " + (f"did you mean {hint}? K{known[1:]}" if hint else known)
    )


def _nearest(name: str, names: Mapping[str, Meaning], *, is_called: bool) -> str:
    """A known name that this may be a slip for. It must begin with the same letter."""
    if name in _MEANT and (is_called or _MEANT[name] not in FUNCTIONS):
        return _MEANT[name]
    known = [*names, *FUNCTIONS]
    alike = {each.lower(): each for each in reversed(known) if each[0].lower() == name[0].lower()}
    nearest = difflib.get_close_matches(name.lower(), alike, n=1, cutoff=0.6)
    return "".join(alike[each] for each in nearest)
