"""Domains: the cases that a claim speaks of."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from numpy.random import Generator

from margincheck.checks.formula.tree import Node
from margincheck.checks.kinds import Array, Integer, Real, Spectrum, Variable
from margincheck.checks.kinds.axes import Size, is_free
from margincheck.checks.kinds.distribution import packed, unpacked
from margincheck.theory.arithmetic.runs import Runs
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The type of each value is that of its variable's kind, which only the domain knows.
Case: TypeAlias = Mapping[str, Any]
NONTRIVIAL_SIZE = 3
_LISTED_UP_TO = 100_000  # entries of a spectrum; a longer one is written as runs


class Chosen(NamedTuple):
    """An array that is declared with `some`. It may depend on the `earlier` names only."""

    variable: Node
    kind: Array
    earlier: tuple[str, ...]


class Existing(NamedTuple):
    """A constant that is declared with `some`. It may depend on the `earlier` variables only."""

    kind: Real | Integer
    earlier: tuple[str, ...]


class Domain:
    """The cases that a claim speaks of.

    Parameters
    ----------
    name : str
        What to call them.
    strategy : Hypothesis strategy, optional
        Draws dictionaries of the variables' values. By default one is derived from them.
    **variables : Real, Integer or Array
        The kind of each variable, by its name.

    Examples
    --------
    >>> Domain("pairs", x=Real(), n=Integer(1, 9)).read({"x": "0.5", "n": 2})
    {'x': Fraction(1, 2), 'n': 2}
    """

    # Of a domain that is written in the language: its built-in part, and its declarations.
    over: str | None = None
    let: tuple[str, ...] = ()
    declared: tuple[str, ...] = ()
    size_names: tuple[str, ...] = ()  # whole numbers that are the length of an axis or of a range
    count_names: tuple[str, ...] = ()  # sizes that only a known law reads, such as its trials
    laws: tuple[str, ...] = ()  # each is held as the variables of kinds.distribution
    products: tuple[str, ...] = ()  # laws with independent entries, which have a row for each
    unread: Mapping[str, Variable] = MappingProxyType({})  # declared, and left out of the search
    chosen: Mapping[str, Chosen] = MappingProxyType({})  # a proof picks these, and no case has them
    existing: Mapping[str, Existing] = MappingProxyType({})  # no case has these either
    # In place of the strategy: endless cases, from a NumPy generator and a largest size.
    generator: Callable[[Generator, int | None], Iterator[Case]] | None = None

    def __init__(
        self, name: str, strategy: "SearchStrategy[Case] | None" = None, /, **variables: Variable
    ) -> None:
        self.name = name
        self.variables = variables
        axes = {axis for array in self.arrays.values() for axis in array.axes}
        for key, kind in variables.items():
            if not isinstance(kind, Real | Integer | Array):
                raise InvalidInput(f"variable {key} is {kind!r}; use Real, Integer or an Array")
            if isinstance(kind, Integer) and isinstance(kind.high, str) and kind.high not in axes:
                raise InvalidInput(f"variable {key} is bounded by {kind.high}, which is no axis")
        # A strategy of one's own may keep to cases that the variables alone do not describe.
        self.admits_all = strategy is None
        self._strategy, self._start = strategy, ""

    @classmethod
    def built_in(cls, name: str, start: str, /, **variables: Variable) -> "Domain":
        """A prelude's domain. `start` names the strategy that draws its variables."""
        domain = cls(name, **variables)
        domain.over, domain._start = name, start
        return domain

    @property
    def strategy(self) -> "SearchStrategy[Case]":
        """Draws the cases. Hypothesis is slow to import, so it is built when it is asked for."""
        from margincheck.checks import strategies
        from margincheck.checks.kinds.cases import cases_of

        if self._strategy is not None:
            return self._strategy
        start = getattr(strategies, self._start)() if self._start else None
        return (
            start
            if start is not None and not self.declared
            else cases_of(self.variables, start, self.size_names)
        )

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: kind for name, kind in self.variables.items() if isinstance(kind, Array)}

    def drawn_from(self, strategy: "SearchStrategy[Case]") -> "Domain":
        """The same cases, generated another way, such as one that meets a claim's premises."""
        other = copy(self)
        other._strategy, other.admits_all = strategy, False
        return other

    def with_chosen(self, names: Iterable[str]) -> "Domain":
        """The cases in which these chosen arrays take any value, as variables do."""
        if not (added := {name: self.chosen[name].kind for name in self.chosen if name in names}):
            return self
        other = copy(self)
        other.variables, other.declared = self.variables | added, (*self.declared, *added)
        other.chosen, other.admits_all, other._strategy = {}, True, None
        return other

    def without_unread(self, read: set[str]) -> "Domain":
        """The same cases, less the declared variables that a claim does not read."""
        # A size such as n - 1 says something of n, even if its array is not read.
        is_bound = any(isinstance(x, Size) for kind in self.arrays.values() for x in kind.axes)
        unread = {name: self.variables[name] for name in self.declared if name not in read}
        if is_bound or not (unread and read and self.admits_all):
            return self
        other = copy(self)
        other.variables = {n: kind for n, kind in self.variables.items() if n not in unread}
        other.declared = tuple(name for name in self.declared if name not in unread)
        other.size_names = tuple(name for name in self.size_names if name not in unread)
        other.unread = unread
        return other

    def restricted_to(self, names: Iterable[str]) -> dict[str, Variable]:
        """The named variables, the declared ones, and the first array, which gives the size."""
        kept = {*names, *list(self.arrays)[:1], *self.declared, *self.size_names}
        return {name: kind for name, kind in self.variables.items() if name in kept}

    def sizes(self, case: Case) -> dict[str, int]:
        sizes = {name: case[name] for name in self.size_names if name in case}
        for name, kind in self.arrays.items():
            if name in case:
                sizes = dict(zip(kind.axes, kind.shape(case[name]), strict=True)) | sizes
        return {axis: sizes[axis] for axis in self.axes if axis in sizes}

    @property
    def axes(self) -> list[str]:
        """The names of the lengths that vary."""
        named = [axis for kind in self.arrays.values() for axis in kind.axes]
        return [axis for axis in dict.fromkeys([*named, *self.size_names]) if is_free(axis)]

    def size(self, case: Case) -> int | None:
        """The number of points, or else of dimensions; None for a case of numbers alone."""
        sizes = list(self.sizes(case).values())
        return max(sizes[:1] if self.over or not self.let else sizes, default=None)

    def counts(self, case: Case) -> dict[str, int]:
        return {name: case[name] for name in self.count_names if name in case}

    def is_nontrivial(self, case: Case, largest_allowed: float | None = None) -> bool:
        if any(name in case and kind.is_trivial(case[name]) for name, kind in self.arrays.items()):
            return False
        size = self.size(case)
        return size is None or size >= NONTRIVIAL_SIZE or size == largest_allowed

    def misfit(self, case: Case) -> str | None:
        """The first variable whose value is outside the domain."""
        sizes = self.sizes(case)
        return next((n for n, v in case.items() if not self.variables[n].admits(v, sizes)), None)

    def read(self, values: object, names: Iterable[str] | None = None) -> Case:
        """A case in exact numbers, from JSON or from a strategy."""
        if not isinstance(values, Mapping):
            raise InvalidInput(f"a case of {self.name} must be a dictionary, not {values!r:.60}")
        values = unpacked(values, (*self.laws, *self.products))
        wanted = self.variables if names is None else self.restricted_to(names)
        for name, kind in wanted.items():
            if isinstance(kind, Spectrum) and name not in values and f"{name}_runs" in values:
                values = {**values, name: kind.read_runs(values[f"{name}_runs"], f"{name}_runs")}
        if missing := [name for name in wanted if name not in values]:
            raise InvalidInput(f"a case of {self.name} lacks {', '.join(missing)}")
        return {name: kind.read(values[name], name) for name, kind in wanted.items()}

    def as_json(self, case: Case) -> dict[str, object]:
        """Declared whole numbers are text too. An unread variable gets its plainest value."""
        sizes = defaultdict(lambda: 1, {**case, **self.sizes(case)})
        whole = {
            n: Fraction(x) for n, x in case.items() if n in self.declared and isinstance(x, int)
        }
        plain = {name: kind.plainest(sizes) for name, kind in self.unread.items()}
        known = {name: value for name, value in plain.items() if value is not None}
        values = {**case, **whole, **known}
        for name, kind in {**self.variables, **self.unread}.items():
            if isinstance(kind, Array) and name in values:
                values[name] = kind.shown(values[name], sizes)
        return as_json(packed(values, (*self.laws, *self.products)))


def as_json(value: Any) -> Any:
    """A case with its rationals as strings."""
    if isinstance(value, Mapping):
        found = {}
        for name, part in value.items():
            if isinstance(part, Runs) and len(part) > _LISTED_UP_TO:
                found[f"{name}_runs"] = as_json(part.runs)
            else:
                found[name] = as_json(part)
        return found
    if isinstance(value, Runs):
        return [text for level, count in value.runs for text in [as_json(level)] * count]
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    return value if isinstance(value, int | str) else inputs.as_text(value)
