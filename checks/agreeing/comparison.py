"""Whether a function's answer on some floats is right, and how a wrong one is shown."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import astuple, dataclass
from itertools import groupby, islice, product

import numpy as np

from margincheck.checks.formula.evaluation import Evaluation, Explained
from margincheck.checks.formula.tree import Node
from margincheck.checks.kinds import Integer, Signs, Spectrum
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.wording import REPRODUCE
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.errors import Undecided

_RANDOM_DIRECTIONS, _MOST_CORNERS = 4, 8
_SMALL_WHOLE, _FEW_ENTRIES = 100, 200


@dataclass(frozen=True)
class Comparison:
    function: Callable[..., object]
    parameters: Mapping[str, str]
    stated: Claim
    reference: Node
    is_condition: bool
    rtol: float
    exact_ties: bool

    @property
    def name(self) -> str:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else "function"

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that the function or the statement reads."""
        read = {*self.parameters.values(), *self.stated.variable_names}
        return tuple(self.stated.over.restricted_to(read))

    def meets(self, premise: Node) -> Callable[[Case], bool]:
        return lambda floats: self._evaluation(floats).truth(premise).holds

    def judged(self, floats: Case) -> Explained:
        expected = self._expected(floats)
        try:
            returned = self._returned(floats)
        except Exception as error:  # whatever it is, it is the function's answer
            shown, is_right = f"{type(error).__name__}: {error}", False
        else:
            shown, is_right = _shown(returned), self._is_right(returned, expected, floats)
        if is_right:
            return Explained(True, [])
        arguments = ", ".join(
            f"{p}={_literal(floats[name])}" for p, name in self.parameters.items()
        )
        right = _shown(bool(expected) if self.is_condition else expected)
        return Explained(
            False,
            [(self.call, shown), (self.reference, right), (REPRODUCE, f"{self.name}({arguments})")],
        )

    def _returned(self, floats: Case) -> object:
        """Calls the function on copies of the floats, since it may sort them in place."""
        arguments = {parameter: copy(floats[name]) for parameter, name in self.parameters.items()}
        by_position = [
            p
            for p, x in inspect.signature(self.function).parameters.items()
            if x.kind is x.POSITIONAL_ONLY
        ]
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return self.function(
                *(arguments.pop(p) for p in by_position if p in arguments), **arguments
            )

    def _is_right(self, returned: object, expected: Floats, floats: Case) -> bool:
        if isinstance(returned, Bracket):
            lower, upper = (np.array(end, dtype=float) for end in astuple(returned))
            are_right = all(self._is_right(end, expected, floats) for end in (lower, upper))
            return are_right and bool(np.all((lower <= expected) & (expected <= upper)))
        try:
            answer = np.array(returned, dtype=float)
        except (TypeError, ValueError):
            return False
        if (
            isinstance(returned, str)
            or answer.shape != np.shape(expected)
            or np.isnan(answer).any()
        ):
            return False
        if np.array_equal(answer, expected):
            return True
        error = np.abs(answer - expected).max()
        tolerance = self.rtol * np.abs(expected).max()
        if error <= tolerance < math.inf:
            return True
        if self.is_condition and answer not in (0, 1):
            return False
        if self.exact_ties and _are_small_whole(floats):
            return False
        seen = [expected]
        for moved in self._moved(floats):
            try:
                seen.append(self._expected(moved))
            except (Undefined, Undecided):
                continue
            if answer.shape == () and min(seen) <= answer <= max(seen):
                return True
            # Where the reference is smooth, a move the other way would change it as much.
            is_smooth = np.isfinite(seen).all() and not np.array_equal(seen, np.rint(seen))
            if is_smooth and error <= tolerance + np.abs(seen[-1] - expected).max():
                return True
        return False

    def _expected(self, floats: Case) -> Floats:
        evaluation = self._evaluation(floats)
        if self.is_condition:
            return np.array(evaluation.truth(self.reference).holds, dtype=float)[()]
        exact = evaluation.value(self.reference)
        near = np.reshape([inputs.nearest_float(x) for x in np.ravel(exact)], np.shape(exact))[()]
        if not isinstance(exact, float) and np.isinf(near).any():
            raise Undefined("the reference is past the range of floats")
        return near

    def _evaluation(self, floats: Case) -> Evaluation:
        kinds = self.stated.over.variables
        ordered = {
            n: np.sort(x)[::-1] if isinstance(kinds[n], Spectrum) else x for n, x in floats.items()
        }
        return Evaluation({name: kinds[name].read(value, name) for name, value in ordered.items()})

    def _moved(self, floats: Case) -> Iterator[Case]:
        """Yields nearby cases: each variable is scaled as a whole, and then entry by entry."""
        kinds = self.stated.over.variables
        free = [name for name in floats if not isinstance(kinds[name], Integer | Signs)]
        for signs in islice(product((1, -1), repeat=len(free)), _MOST_CORNERS):
            for way in (1, -1) if 2 ** len(free) > _MOST_CORNERS else (1,):
                yield {
                    **floats,
                    **{
                        n: floats[n] * (1 + way * s * self.rtol)
                        for n, s in zip(free, signs, strict=True)
                    },
                }
        rng = np.random.default_rng(0)
        for turn in range(_RANDOM_DIRECTIONS):
            steps = {name: self.rtol * _step(floats[name], rng, is_shift=not turn) for name in free}
            for way in (1, -1):
                yield {**floats, **{name: floats[name] + way * steps[name] for name in free}}


def _step(value: Floats, rng: np.random.Generator, *, is_shift: bool) -> Floats:
    """A random direction of the value's own size. A shift moves only a matrix's diagonal."""
    signs = rng.choice([-1.0, 1.0], np.shape(value))
    if np.ndim(value) < 2:
        return value * signs
    if is_shift:
        signs = np.eye(*value.shape)
    elif np.array_equal(value, value.T):
        signs = np.triu(signs) + np.triu(signs, 1).T
    return np.abs(value).max() * signs


def _are_small_whole(floats: Case) -> bool:
    values = np.concatenate([np.ravel(value) for value in floats.values()])
    return len(values) <= _FEW_ENTRIES and all(
        x == round(x) and abs(x) <= _SMALL_WHOLE for x in values
    )


def _shown(value: object) -> str:
    if isinstance(value, Bracket):
        return f"from {_shown(value.lower)} to {_shown(value.upper)}"
    plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(plain, float) and plain.is_integer() and abs(plain) < 2**53:
        plain = int(plain)
    return f"{plain!r:.2000}"


def _literal(value: int | Floats) -> str:
    """Writes Python code that gives the very same floats."""
    if isinstance(value, int):
        return repr(value)
    if not np.ndim(value):
        return f"np.float64({float(value)!r})"
    runs = [(entry, len(list(run))) for entry, run in groupby(value.tolist())]
    if value.ndim == 1 and 4 * len(runs) < len(value):
        return "np.repeat({}, {})".format(*map(list, zip(*runs, strict=True)))
    return f"np.array({value.tolist()})"
