"""A formula on many cases at once, in floats. NaN stands for no value.

A condition gives its slack: from −1 to 1, positive if it holds, and near 0 if it nearly changes.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul
from typing import Any, TypeAlias, TypeVar

import numpy as np

from margincheck.checks.formula import float_quantifiers, laws, marginals, recurrences, summing
from margincheck.checks.formula.derivatives import partial_derivatives
from margincheck.checks.formula.float_ranges import Terms, TooMuchWork, without_unused_axes
from margincheck.checks.formula.float_steps import Stepper
from margincheck.checks.formula.tail_sums import float_stretches, float_stretches_on_two_atoms
from margincheck.checks.formula.tails import Q, Tail, tail_of
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Logic,
    Named,
    Node,
    Number,
    OverKind,
    Range,
    Recurrence,
    Variable,
    Word,
    applies,
    is_zero,
    shape_of,
    unnamed,
    variables_in,
    without_implies,
)
from margincheck.checks.formula.wholes import Wholes
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.operations.arrays import float_entry, float_norm
from margincheck.checks.operations.entry import Function, Rounding, lifted, past_its_limit
from margincheck.checks.operations.float_spectra import least_eigenvalue
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.inputs import nearest_float

_MOST_ENTRIES = 2**23  # of one intermediate array: 64 MB
_A_COMPARISON = 4  # entries' worth of work, for each outcome of a P or an E
_A_TAIL = 20  # more of those, for each stretch of a known law
_FEW_DRAWS = 64  # whose outcomes take no longer to sum than a binomial's tail does
_VARYING_STEPS = 256  # where cases differ, so that one of them does not slow its whole batch
_CUBE_A_UNIT = 16  # LAPACK does so many of a decomposition's n³ steps in the time of one entry
# A node, for its value; or a node and a label, such as "error", for something else about it.
Key: TypeAlias = Node | tuple[Node, str]
SomeKey = TypeVar("SomeKey", bound=Key)


@dataclass
class Setting:
    """What all evaluations of one statement share."""

    ranks: Mapping[str, int]  # the number of axes of each array variable
    whole_names: Collection[str]
    size_names: Collection[str]
    tracks_errors: bool = True  # whether a gap that rounding could explain counts as a tie
    work: float = 0.0  # entries computed so far, by operations on arrays and by ranges

    def __post_init__(self) -> None:
        self.is_whole = Wholes(self.whole_names).is_whole


class FloatEvaluation:
    """`known[node]` is a node's value, and `known[node, "error"]` is the scale of its rounding."""

    def __init__(
        self, setting: Setting, values: Mapping[str, Any], known: Mapping[Any, Any] | None = None
    ) -> None:
        self._setting, self._values = setting, values
        self.known: dict[Key, Any] = dict(known or {})
        self.axes = 2  # of cases; each open range puts one more before them

    def slack(self, node: Node) -> Floats:
        match node:
            case Comparison():
                return self._of_arrays(node) if node.of_arrays else self._of_numbers(node)
            case Logic():
                return self._logic(without_implies(node))
            case Range():
                sign = 1 if node.word == "all" else -1
                with self._opened(node) as terms:
                    return sign * terms.joined(np.min, sign * self.slack(node.body), 1.0)
            case OverKind():
                return float_quantifiers.slack(self, node)
            case Named(_, body):
                return self.slack(body)
        return 2.0 * self.value(node) - 1

    def value(self, node: Node) -> Floats:
        if node not in self.known:
            self.known[node] = self._compute(node)
        return self.known[node]

    def knowing(self, known: Mapping[Any, Any]) -> "FloatEvaluation":
        """An evaluation of the same cases, inside the same ranges, that knows just these values."""
        other = FloatEvaluation(self._setting, self._values, known)
        other.axes = self.axes
        return other

    def spend(self, shape: Sequence[int], weight: float = 1) -> None:
        self._setting.work += math.prod(shape) * weight
        if math.prod(shape) > _MOST_ENTRIES:
            raise TooMuchWork

    @contextmanager
    def binding(self, values: Mapping[SomeKey, Floats]) -> Iterator[None]:
        """Lets these indices or random names run along a new first axis, for a while."""
        outer = self.known
        self.known = {
            k: x for k, x in outer.items() if values.keys().isdisjoint(node_of(k).unbound)
        }
        self.known, self.axes = self.known | dict(values), self.axes + 1
        try:
            yield
        finally:
            self.axes -= 1
            self.known = outer | {k: x for k, x in self.known.items() if not node_of(k).unbound}

    def _logic(self, node: Logic) -> Floats:
        slacks = list(map(self.slack, node.operands))
        if node.word == "iff":
            return np.maximum(reduce(np.minimum, slacks), -reduce(np.maximum, slacks))
        if node.word == "or":
            return -reduce(_both, [-each for each in slacks])
        return reduce(_both, slacks) if node.word == "and" else -slacks[0]

    def _of_numbers(self, node: Comparison) -> Floats:
        left, right = map(self.value, node.sides)
        size = self._magnitude(node.left) + self._magnitude(node.right)
        gap = right - left if node.sign[0] == "<" else left - right
        if node.sign in ("==", "!="):
            gap = -np.abs(gap) if node.sign == "==" else np.abs(gap)
        at_tie = 1.0 if node.sign in ("<=", ">=", "==") else -1.0
        if all(map(self._setting.is_whole, node.sides)):
            # Whole numbers move in steps of 1, so a tie is taken as half a step from changing.
            return (gap + at_tie / 2) / (size + 1)
        if self._setting.tracks_errors:
            scale = self._error_scale(node.left) + self._error_scale(node.right)
            gap = np.where(np.abs(gap) < ROUNDING * scale, np.where(np.isinf(gap), gap, 0), gap)
            # Against 0, gap/size would always be ±1, which gives the search no slope to follow.
            size = scale if any(map(is_zero, node.sides)) else size
        slack = gap / size
        if not np.isfinite(slack).all():
            # Sides that are both 0, or infinite, are not near changing.
            slack = np.where(np.isinf(size), np.sign(gap), slack)
            slack = np.where((left == right) & np.isnan(slack), at_tie, slack)
        return np.where(np.abs(slack) < ROUNDING, at_tie * ROUNDING, slack)

    def _of_arrays(self, node: Comparison) -> Floats:
        left, right = map(self.value, node.sides)
        gap = right - left if node.sign == "<<" else left - right
        size = sum(map(self._error_scale, node.sides))
        at_tie = -1.0 if node.sign == "!=" else 1.0
        if node.sign in ("==", "!="):
            slack = -at_tie * float_norm(gap, max(map(_rank, node.sides))) / size
        else:
            self.spend(gap.shape, gap.shape[-1] / _CUBE_A_UNIT)
            slack = least_eigenvalue(gap) / size
        slack = np.where(size == 0, at_tie, slack)
        return np.where(np.abs(slack) < ROUNDING, at_tie * ROUNDING, slack)

    def _magnitude(self, node: Node) -> Floats:
        """The size that a number would have if nothing in it cancelled."""
        if applies(node := unnamed(node), "+", "-", "*", "abs"):
            return np.abs(node.operation.floats(*map(self._magnitude, node.operands)))
        return np.abs(self.value(node))

    def _error_scale(self, node: Node) -> Floats:
        """Rounding has changed the value by about a unit in the last place of this."""
        if (node, "error") not in self.known:
            own = self._size(node)
            self.known[node, "error"] = np.fmax(own, self._inherited_error(node, own))
        return self.known[node, "error"]

    def _size(self, node: Node) -> Floats:
        return float_norm(self.value(node), _rank(node))

    def _inherited_error(self, node: Node, own: Floats) -> Floats:
        if isinstance(node, Choice):
            then, otherwise = self._error_scale(node.then), self._error_scale(node.otherwise)
            return np.where(self.slack(node.condition) > 0, then, otherwise)
        if not isinstance(node, Apply):
            is_named = isinstance(node, Named)
            return (
                self._error_scale(*node.children)
                if is_named
                else self.known.get((node, "error"), own)
            )
        if error := getattr(node.operation, "error", None):
            return error(*map(self.value, node.operands))
        scales = map(self._error_scale, node.operands)
        match node.operation.rounding:
            case Rounding.FIRST:
                return next(scales)
            case Rounding.SUM:
                return reduce(add, scales)
            case Rounding.PRODUCT:
                return reduce(mul, scales)
            case Rounding.RELATIVE:
                return own * sum(self._error_scale(x) / self._size(x) for x in node.operands)
        slopes = partial_derivatives(node)
        return reduce(
            np.fmax, (self._size(slope) * self._error_scale(x) for x, slope in slopes), own
        )

    @contextmanager
    def _opened(self, node: Range) -> Iterator[Terms]:
        lengths = [self._longest_size()]
        arrays = ((x, rank) for x, rank in self._setting.ranks.items() if x in self._values)
        lengths += [max(np.shape(self._values[x])[-rank:]) for x, rank in arrays]
        first, last = self.value(node.first), self.value(node.last)
        terms = Terms(first, last, self.axes, max(lengths))
        self.spend(terms.shape(is_running=node.word in ("sum", "prod") and not node.filters))
        with self.binding({node.index: terms.positions}):
            for condition in node.filters:
                terms.keep(self.slack(condition))
            yield terms

    def _chance(self, node: Chance) -> Floats:
        if (tail := tail_of(node)) and (tail.law or self._is_a_long_binomial(node, tail)):
            parameters, turns = (list(map(self.value, x)) for x in (tail.parameters, tail.turns))
            stretches = (
                partial(float_stretches, tail.law) if tail.law else float_stretches_on_two_atoms
            )
            points, shares = stretches(parameters, turns, self.axes)
            self.spend(shares.shape, _A_TAIL)
            values: Mapping[Any, Floats] = {Q: points}
            body = tail.event
        elif not summing.is_summable(node, lambda length: int(self.value(length))):
            raise TooMuchWork
        elif marginals.is_entry_by_entry(node):
            return self._mean_of_each_entry(node)
        elif (place := marginals.only_place_read(node)) is not None:
            atoms, weights = self._columns(node)
            values, body = {node.randoms[0]: atoms}, node.body
            shares = float_entry(1, weights, self.value(place))
        else:
            if any(map(laws.is_declared, node.randoms)):
                self._spend_on_draws(node)
            (values, shares), body = summing.float_outcomes(node, self.value, self.axes), node.body
        self._require_room(body, shares)
        with self.binding(values):
            terms = np.heaviside(self.slack(body), 0) if node.word == "P" else self.value(body)
        return self._weighted_sum(node, terms, lifted(shares, _rank(node)))

    def _columns(self, node: Chance) -> tuple[Floats, Floats]:
        """Along a new first axis: an atom of each independent entry, and its probability."""
        tables = marginals.table_of_atoms(node), marginals.table_of_weights(node)
        atoms, weights = (np.swapaxes(self.value(each), -1, -2) for each in tables)
        return laws.outcomes_first(atoms, 1, self.axes), laws.outcomes_first(weights, 1, self.axes)

    def _mean_of_each_entry(self, node: Chance) -> Floats:
        atoms, weights = self._columns(node)
        with self.binding({node.randoms[0]: atoms}):
            terms = self.value(node.body)
        return self._weighted_sum(node, terms, weights)

    def _weighted_sum(self, node: Chance, terms: Floats, shares: Floats) -> Floats:
        rank = _rank(node)
        self.spend(np.broadcast_shapes(shares.shape, np.shape(terms)), _A_COMPARISON)
        terms = np.where(shares == 0, 0, shares * terms)
        self.known[node, "error"] = without_unused_axes(float_norm(terms, rank).sum(axis=0), 0)
        return without_unused_axes(terms.sum(axis=0), rank)

    def _is_a_long_binomial(self, node: Chance, tail: Tail) -> bool:
        draws = self.value(tail.parameters[-1])
        is_long = np.ndim(draws) > 0 or draws > _FEW_DRAWS
        return bool(is_long) and summing.is_binomial(node, lambda length: int(self.value(length)))

    def _require_room(self, body: Node, shares: Floats) -> None:
        """Refuses a P or an E whose terms would be too large an array, before they are computed."""
        shape = shares.shape
        for name in variables_in(body):
            value, rank = self._values[name], self._setting.ranks.get(name, 0)
            shape = np.broadcast_shapes(shape, np.shape(value)[: np.ndim(value) - rank])
        if math.prod(shape) > _MOST_ENTRIES:
            self.spend(shape, _A_COMPARISON)

    def _spend_on_draws(self, node: Chance) -> None:
        outcomes = int(summing.count(node, lambda length: int(self.value(length))))
        for random in filter(laws.is_declared, node.randoms):
            cases = self.value(random.parameters[1]).shape[:-1]
            self.spend((outcomes, *cases, *(int(self.value(length)) for length in random.shape)))

    def _term(self, node: Recurrence) -> Floats:
        positions, rank = self.value(node.at) - node.start, _rank(node)
        most = recurrences.MAX_STEPS - node.start
        if np.size(positions) > 1:
            most = min(most, int(max(_VARYING_STEPS, 2 * self._longest_size())))
        last = np.max(positions, where=np.asarray(positions <= most), initial=0)
        key = node.term(node.firsts[0]), "terms"
        terms = self.known.setdefault(key, list(map(self.value, node.firsts)))
        if len(places := np.arange(len(terms), np.rint(last) + 1) + node.start):
            Stepper(self, node).append(terms, places)
        self.spend((len(terms), *np.shape(terms[-1])), 0)
        found = recurrences.float_terms_at(terms, positions, rank)
        self.known[node, "error"] = float_norm(found, rank) * len(terms)
        return found

    def _longest_size(self) -> float:
        sizes = (self._values[name] for name in self._setting.size_names)
        return max((each.max() if np.ndim(each) else each for each in sizes), default=0)

    def _range(self, node: Range) -> Floats:
        with self._opened(node) as terms:
            body, rank = self.value(node.body), _rank(node)
            shape = terms.shape(is_running=node.word in ("sum", "prod")) + (1,) * rank
            self.spend(np.broadcast_shapes(shape, np.shape(body)))
            if node.word == "sum":
                self.known[node, "error"] = terms.folded(np.add, self._error_scale(node.body), 0)
                return terms.folded(np.add, body, rank)
            if node.word == "prod":
                return terms.folded(np.multiply, body, 0)
            sign = 1 if node.word == "min" else -1
            least = terms.joined(np.min, sign * body, np.inf)
            return np.where(terms.joined(np.sum, 1.0, 0.0) > 0, sign * least, np.nan)

    def _applied(self, node: Apply) -> Floats:
        operation = node.operation
        values = list(map(self.value, node.operands))
        if isinstance(operation, Function) and not node.shape:
            return operation.floats(*values)
        self.spend_on(node, values)
        if isinstance(operation, Function):
            pairs = zip(values, map(_rank, node.operands), strict=True)
            values = [lifted(x, len(node.shape) - rank) for x, rank in pairs]
        return operation.floats(*values)

    def spend_on(self, node: Apply, operands: Sequence[Floats], times: int = 1) -> None:
        """Charges for an operation on arrays, before it is applied to these values."""
        pairs = zip(operands, map(_rank, node.operands), strict=True)
        cases = np.broadcast_shapes(*(np.shape(x)[: np.ndim(x) - rank] for x, rank in pairs))
        if work := getattr(node.operation, "work", None):
            if past_its_limit(node.operation, np.shape(operands[0])[-2:]):
                raise TooMuchWork
            each = work(*operands)
            self.spend((*cases, math.ceil(each)), times)
        elif getattr(node.operation, "is_cubic", False):
            sides = np.shape(operands[0])[-2:]
            self.spend((*cases, *sides), times * (1 + min(sides) / _CUBE_A_UNIT))
        else:
            # a - b is a + (-b), and a/b is a*(1/b). Only the sum or the product counts as work.
            lengths = (int(np.max(self.value(length))) for length in node.shape)
            self.spend((*cases, *lengths), 0 if node.name in ("-", "/") else times)

    def _compute(self, node: Node) -> Floats | np.float64:
        match node:
            case Apply():
                return self._applied(node)
            case Number(value):
                return np.float64(nearest_float(value))
            case Variable(name):
                return self._values[name]
            case Named(_, body):
                return self.value(body)
            case Choice(then, condition, otherwise):
                slack = lifted(self.slack(condition), _rank(node))
                chosen = np.where(slack > 0, self.value(then), self.value(otherwise))
                return np.where(np.isnan(slack), np.nan, chosen)
            case Chance():
                return self._chance(node)
            case Range():
                return self._range(node)
            case OverKind():
                return float_quantifiers.value(self, node)
            case Recurrence():
                return self._term(node)
            case Word():
                return self._call(node)
        raise TypeError(f"{type(node).__name__} has no value in floats")

    def _call(self, node: Word) -> Floats:
        definition, numeric = node.definition, node.definition.numeric
        assert numeric is not None
        arguments = [*map(self._values.get, definition.inputs), *map(self.value, node.arguments)]
        if definition.batched:
            return np.asarray(numeric(*arguments), dtype=float)
        ranks = [self._setting.ranks.get(name, 0) for name in definition.inputs]
        cores = [",".join(f"a{i}_{j}" for j in range(rank)) for i, rank in enumerate(ranks)]
        signature = ",".join(f"({core})" for core in cores + [""] * len(node.arguments)) + "->()"

        def one_case(*values: Floats) -> float:
            try:
                return float(numeric(*values))
            except (ArithmeticError, np.linalg.LinAlgError):
                return np.nan

        return np.vectorize(one_case, signature=signature, otypes=[float])(*arguments)


def node_of(key: Key) -> Node:
    """The node that a key of an evaluation's `known` is about."""
    return key[0] if isinstance(key, tuple) else key


def _rank(node: Node) -> int:
    return len(shape_of(node))


def _both(first: Floats, second: Floats) -> Floats:
    """The slack of `and`: if the first operand is false, the second needs no value."""
    return np.where(first < 0, np.fmin(first, second), np.minimum(first, second))
