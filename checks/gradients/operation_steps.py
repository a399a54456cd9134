"""The step for an operation, with the gradients that its entry gives."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np

from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Apply, Node, Variable, unnamed
from margincheck.checks.gradients.program import NoGradient, Program, Slot
from margincheck.checks.gradients.row_steps import with_rank
from margincheck.checks.operations.entry import (
    ArrayOperation,
    Function,
    Operation,
    Pullback,
    Whole,
    past_its_limit,
)
from margincheck.theory.arithmetic.rational import Floats

_OPERANDS = Variable("x"), Variable("y")
# What each costs, beside a plain step and a plain entry. They were measured, and are rough.
_WORK_OF_A_FUNCTION = 4
# A product of matrices costs so much for each pair, and for each entry as its side over so many.
_A_MATRIX, _SIDE_A_UNIT = 70, 32
_CALLS_OF_A_DECOMPOSITION, _PRODUCTS_A_DECOMPOSITION = 10, 12


def operated(program: Program, operation: Operation, operands: Sequence[Slot]) -> Slot:
    pullbacks = gradients_of(operation)
    if not pullbacks and operation.whole is not Whole.ALWAYS and any(x.moves for x in operands):
        raise NoGradient(f"{operation.name} has no gradient")
    if isinstance(operation, ArrayOperation):
        return _of_arrays(program, operation, operands)
    assert isinstance(operation, Function)
    rank = max(each.sample.ndim for each in operands) - 2
    if operation.operands is None:
        # The smallest are joined first, and so most of the joining is on few entries.
        def join(x: Slot, y: Slot) -> Slot:
            own = max(x.sample.ndim, y.sample.ndim) - 2
            pair = [with_rank(program, each, own) for each in (x, y)]
            return program.step(operation.floats, pair, pullbacks)

        return reduce(join, sorted(operands, key=lambda x: (not x.is_constant, x.sample.size)))
    forward, operands = operation.floats, [with_rank(program, x, rank) for x in operands]
    if len(operands) == 2 and operands[1].is_constant and operands[1].sample.size == 1:
        # NumPy is far quicker on such as a square, if it is given the exponent as a plain number.
        second = np.float64(operands[1].sample.item())
        first = pullbacks[0] if pullbacks else None
        pull = first and (lambda up, f, x: first(up, f, x, second))
        return program.step(lambda x: forward(x, second), operands[:1], [pull], calls=2, work=2)
    is_plain = not operation.derivatives
    return program.step(
        forward,
        operands,
        pullbacks,
        calls=1 if is_plain else 2,
        work=1 if is_plain else _WORK_OF_A_FUNCTION,
    )


@cache
def gradients_of(operation: Operation) -> tuple[Pullback, ...]:
    """Those of its entry, or else those that the entry's `derivatives` give."""
    if operation.gradients or not isinstance(operation, Function):
        return operation.gradients
    names = {each.name: each for each in _OPERANDS}
    return tuple(_chained(_in_floats(written(x, **names))) for x in operation.derivatives)


def _of_arrays(program: Program, operation: ArrayOperation, operands: Sequence[Slot]) -> Slot:
    rank = len(operation.gives)

    def forward(*values: Floats) -> Floats:
        found = operation.floats(*values)
        return found if found.ndim == rank + 2 else found[None, None]  # it reads only the shapes

    calls, work = 1.5, 1.0
    if operation.work:
        if past_its_limit(operation, operands[0].sample.shape[-2:]):
            raise TooMuchWork
        each = operation.work(*(operand.sample for operand in operands))
        program.require_room(int(each) * operands[0].rows)
        work = each / math.prod(operands[0].sample.shape[-2:])
    elif operation.is_cubic:
        rows, columns = operands[0].sample.shape[-2:]
        work = _A_MATRIX / (rows * columns) + min(rows, columns) / _SIDE_A_UNIT
        if list(map(len, operation.takes)) != [2, 2]:
            calls, work = _CALLS_OF_A_DECOMPOSITION, _PRODUCTS_A_DECOMPOSITION * (work + 4)
    return program.step(forward, operands, operation.gradients, calls=calls, work=work)


def _chained(slope: Callable[..., Floats]) -> Pullback:
    return lambda upstream, result, *operands: upstream * slope(*operands)


def _in_floats(formula: Node) -> Callable[..., Floats]:
    """A function of x and y, from a formula that only applies functions to them."""
    if (value := constant(node := unnamed(formula))) is not None:
        number = np.float64(float(value))
        return lambda *operands: number  # type: ignore[return-value]
    if not isinstance(node, Apply):
        position = _OPERANDS.index(node)
        return lambda *operands: operands[position]
    function, parts = node.operation.floats, list(map(_in_floats, node.operands))
    return lambda *operands: function(*[part(*operands) for part in parts])
