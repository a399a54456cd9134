"""A list of steps on arrays, which is run forwards for values and backwards for gradients.

Each array has an axis of starts, then an axis of rows, and then those of its own shape. A row is
one choice of the indices that the value reads. Either of the first two axes may have length 1.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.operations.entry import Pullback
from margincheck.theory.arithmetic.rational import Floats

MOST_ENTRIES = 2**22  # that all starts hold together: 32 MB, and as much again for gradients
_MOST_STEPS = 6000


class NoGradient(Exception):
    """The formula has a part that a climb cannot follow."""


@dataclass(eq=False)
class Slot:
    """One array of a program. `sample` is its value at one start, and gives its shape."""

    number: int
    sample: Floats
    is_constant: bool  # the same at every start
    moves: bool  # whether a gradient passes through it

    @property
    def rows(self) -> int:
        return self.sample.shape[1]


class SomeRows(NamedTuple):
    """A gradient that is 0 outside these rows."""

    rows: slice
    gradient: Floats


class _Step(NamedTuple):
    result: int
    operands: tuple[int, ...]
    forward: Callable[..., Floats]
    pullbacks: tuple[tuple[int, Callable[..., Floats | SomeRows]], ...]  # by the operands that move


class Program:
    def __init__(self) -> None:
        self._constants: list[Floats | None] = []
        self._steps: list[_Step] = []
        self.entries = 0  # that it holds for each start
        self.work = 0.0  # for each start, in the time of one entry
        self.calls = 0.0  # the work that does not grow with the starts, in the time of a plain step
        self._has_met_infinities = False

    def constant(self, value: Floats) -> Slot:
        return self._slot(value, is_constant=True, moves=False)

    def input(self, shape: Sequence[int], *, moves: bool) -> Slot:
        return self._slot(np.ones((1, 1, *shape)), is_constant=False, moves=moves)

    def step(
        self,
        forward: Callable[..., Floats],
        operands: Sequence[Slot],
        pullbacks: Sequence[Pullback] = (),
        *,
        calls: float = 1,
        work: float = 1,
    ) -> Slot:
        """Adds a step, or takes it now if its operands are constant.

        The `pullbacks` are as an operation's `gradients`. It costs as much as so many plain
        `calls`, and `work` for each entry of its largest array.
        """
        sample = forward(*(each.sample for each in operands))
        if all(each.is_constant for each in operands):
            return self.constant(sample)
        pairs = zip(operands, pullbacks, strict=False)
        needed = tuple((each.number, pull) for each, pull in pairs if pull and each.moves)
        slot = self._slot(sample, is_constant=False, moves=bool(needed))
        self._steps.append(_Step(slot.number, tuple(x.number for x in operands), forward, needed))
        self.calls += calls
        self.work += work * max(sample.size, *(each.sample.size for each in operands))
        if len(self._steps) > _MOST_STEPS:
            raise TooMuchWork
        return slot

    def require_room(self, entries: float) -> None:
        if self.entries + entries > MOST_ENTRIES:
            raise TooMuchWork

    def run(self, inputs: Mapping[Slot, Floats]) -> list[Floats]:
        """Returns the value of every slot, by its number."""
        values: list = list(self._constants)
        for slot, value in inputs.items():
            values[slot.number] = value
        for result, operands, forward, _ in self._steps:
            values[result] = forward(*[values[each] for each in operands])
        return values

    def gradients(
        self, values: Sequence[Floats], seeds: Sequence[tuple[Slot, Floats]], inputs: Sequence[Slot]
    ) -> list[Floats]:
        """The gradient by each input, given the `seeds`, which are those by some of the values.

        An infinite slope, as a root has at 0, counts as none. So does that of a branch that is not
        taken and has no value. Looking for those is slow, so it starts once one has been met.
        """
        found = self._backwards(values, seeds)
        gradients = [found.get(x.number, 0 * values[x.number]) for x in inputs]
        if self._has_met_infinities:
            return gradients
        has_values = np.all(
            [np.isfinite(values[x.number]).all(axis=1) for x, _ in seeds if x.moves], axis=0
        )
        if all(np.isfinite(each[has_values]).all() for each in gradients):
            return gradients
        self._has_met_infinities = True
        return self.gradients(values, seeds, inputs)

    def _backwards(
        self, values: Sequence[Floats], seeds: Sequence[tuple[Slot, Floats]]
    ) -> dict[int, Floats]:
        found: dict[int, Floats] = {}
        writable: set[int] = set()  # the gradients that share their memory with no other

        def add(number: int, part: Floats | SomeRows) -> None:
            shape = values[number].shape
            if isinstance(part, SomeRows):
                if number not in writable:
                    found[number] = np.zeros(shape) + found.get(number, 0.0)
                    writable.add(number)
                found[number][:, part.rows] += part.gradient
                return
            if self._has_met_infinities:
                part = np.where(np.isfinite(part), part, 0.0)
            if part.shape != shape:
                part = _fitted(part, shape)
            found[number] = found[number] + part if number in found else part

        for slot, seed in seeds:
            if slot.moves:
                add(slot.number, seed)
        for result, operands, _, pullbacks in reversed(self._steps):
            if (upstream := found.pop(result, None)) is not None:
                arguments = [values[each] for each in operands]
                for number, pullback in pullbacks:
                    add(number, pullback(upstream, values[result], *arguments))
        return found

    def _slot(self, sample: Floats, *, is_constant: bool, moves: bool) -> Slot:
        self._constants.append(sample if is_constant else None)
        if not is_constant:
            self.require_room(sample.size)
            self.entries += sample.size
        return Slot(len(self._constants) - 1, sample, is_constant, moves)


def _fitted(gradient: Floats, shape: tuple[int, ...]) -> Floats:
    """Sums over the axes along which the operand was repeated, and repeats along the others."""
    if repeated := tuple(i for i, n in enumerate(shape) if n == 1 and gradient.shape[i] > 1):
        gradient = gradient.sum(axis=repeated, keepdims=True)
    return gradient if gradient.shape == shape else np.broadcast_to(gradient, shape)
