"""Domains: the cases that a claim speaks of."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from hypothesis.strategies import SearchStrategy

from margincheck.checks.strategies.generic import cases_of
from margincheck.checks.variables import Array, Integer, Real, Variable
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput

Case: TypeAlias = Mapping[str, Any]
NONTRIVIAL_SIZE = 3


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

    def __init__(
        self, name: str, strategy: SearchStrategy[Any] | None = None, /, **variables: Variable
    ) -> None:
        self.name = name
        self.variables = variables
        self.arrays = {n: v for n, v in variables.items() if isinstance(v, Array)}
        axes = {axis for array in self.arrays.values() for axis in array.axes}
        for key, kind in variables.items():
            if not isinstance(kind, Real | Integer | Array):
                raise InvalidInput(f"variable {key} is {kind!r}; use Real, Integer or an Array")
            if isinstance(kind, Integer) and isinstance(kind.high, str) and kind.high not in axes:
                raise InvalidInput(f"variable {key} is bounded by {kind.high}, which is no axis")
        self.strategy = cases_of(variables) if strategy is None else strategy

    def drawn_from(self, strategy: SearchStrategy[Any]) -> "Domain":
        """The same cases, generated another way, such as one that meets a claim's premises."""
        return Domain(self.name, strategy, **self.variables)

    def restricted_to(self, names: Iterable[str]) -> dict[str, Variable]:
        """The named variables, and the first array, which gives a case its size."""
        kept = {*names, *list(self.arrays)[:1]}
        return {name: kind for name, kind in self.variables.items() if name in kept}

    def sizes(self, case: Case) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for name, kind in self.arrays.items():
            if name in case:
                sizes = dict(zip(kind.axes, kind.shape(case[name]), strict=True)) | sizes
        return {axis: sizes[axis] for axis in self._axes() if axis in sizes}

    def size(self, case: Case) -> int | None:
        """The number of points, or else of dimensions; None for a case of numbers alone."""
        return next(iter(self.sizes(case).values()), None)

    def is_nontrivial(self, case: Case) -> bool:
        size = self.size(case)
        return size is None or size >= NONTRIVIAL_SIZE

    def misfit(self, case: Case) -> str | None:
        """The first variable whose value is outside the domain."""
        sizes = self.sizes(case)
        return next((n for n, v in case.items() if not self.variables[n].admits(v, sizes)), None)

    def read(self, values: Any, names: Iterable[str] | None = None) -> Case:
        """A case in exact numbers, from JSON or from a strategy."""
        if not isinstance(values, Mapping):
            raise InvalidInput(f"a case of {self.name} must be a dictionary, not {values!r:.60}")
        wanted = self.variables if names is None else self.restricted_to(names)
        if missing := [name for name in wanted if name not in values]:
            raise InvalidInput(f"a case of {self.name} lacks {', '.join(missing)}")
        return {name: kind.read(values[name], name) for name, kind in wanted.items()}

    def _axes(self) -> list[str]:
        return [axis for kind in self.arrays.values() for axis in kind.axes]


def as_json(value: Any) -> Any:
    """A case with its rationals as strings."""
    if isinstance(value, Mapping):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    return value if isinstance(value, int) else inputs.as_text(value)
