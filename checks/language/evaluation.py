"""A claim's formula on one case, decided in exact arithmetic."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import accumulate, chain, pairwise, product
from operator import add
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from margincheck.checks.language import exact_arrays, extended, laws
from margincheck.checks.language.extended import Value
from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS, AndThen, OrElse
from margincheck.checks.language.nodes import (
    Applied,
    Chance,
    Index,
    Log2,
    Named,
    Ordered,
    Quantified,
    Random,
    Range,
    free_indices,
    parts,
)
from margincheck.checks.language.operations import OPERATIONS
from margincheck.checks.language.printing import text
from margincheck.checks.model.decimals import FromFloat
from margincheck.checks.model.domain import Case
from margincheck.checks.model.quantity import Quantity, QuantityCall, Undefined
from margincheck.checks.quantities import spectra
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.runs import Runs
from margincheck.theory.errors import InvalidInput, LimitExceeded, TooClose, Undecided

_SATISFIED_BY = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
MAX_TERMS = 100_000  # of all ranges in one case
_ENTRIES_A_TERM = 25  # an array's entries that cost about as much as a term
_OF_NUMBERS: dict[Any, Callable[..., Value]] = {
    sympy.Add: lambda *terms: extended.total(list(terms)),
    sympy.Mul: lambda *factors: extended.product(list(factors)),
    sympy.Pow: extended.power,
    sympy.Abs: extended.absolute,
    sympy.Min: extended.least,
    sympy.Max: extended.greatest,
    sympy.ceiling: extended.ceiling,
    sympy.floor: extended.floor,
    sympy.Mod: extended.remainder,
    sympy.exp: extended.exponential,
    sympy.log: extended.logarithm,
    Log2: partial(extended.logarithm, binary=True),
}


class Truth(NamedTuple):
    """Whether a condition holds, and how far it is from changing, from 0 to 1."""

    holds: bool
    room: float

    def negated(self) -> "Truth":
        return Truth(not self.holds, self.room)


class Explained(NamedTuple):
    """A predicate's answer, with pairs of a formula and a text that a witness shows."""

    holds: bool
    sides: list[tuple[Any, Any]]


class Evaluation:
    """The values of formulas, given the values of their plain symbols and of sampled chances."""

    def __init__(self, values: Case, estimates: Mapping[Any, Value] | None = None) -> None:
        self._values = values
        self._known: dict[Any, Any] = dict(estimates or {})
        self._indices: dict[Index | Random, Any] = {}
        self._terms = 0.0
        # Each relation that was looked at, with its answer and the values that explain it.
        self.compared: dict[sympy.Basic, tuple[bool, list[tuple[Any, Any]]]] = {}

    def value(self, node: sympy.Basic) -> Any:
        key = self._key(node) if self._indices else node
        if key not in self._known:
            self._known[key] = self._compute(node)
        return self._known[key]

    def truth(self, node: sympy.Basic) -> Truth:
        if isinstance(node, Relational):
            return self._relation(node)
        if isinstance(node, Ordered):
            return self._order(node)
        if isinstance(node, Quantified):
            return self._quantified(node)
        if isinstance(node, CONJUNCTIONS):
            return self.every(node.args, True, guarded=isinstance(node, AndThen))
        if isinstance(node, DISJUNCTIONS):
            return self.every(node.args, False, guarded=isinstance(node, OrElse)).negated()
        if isinstance(node, sympy.Not):
            return self.truth(node.args[0]).negated()
        if isinstance(node, sympy.Implies):
            return self.truth(OrElse(sympy.Not(node.args[0], evaluate=False), node.args[1]))
        if isinstance(node, sympy.Equivalent):
            holds, rooms = zip(*map(self.truth, node.args), strict=True)
            return Truth(len(set(holds)) == 1, min(rooms))
        if isinstance(node, BooleanAtom):
            return Truth(bool(node), 1.0)
        if not isinstance(node, Quantity):
            raise InvalidInput(f"{text(node)} is not a condition")
        answer = self._call(node)
        if isinstance(answer, Explained):
            self.compared[node] = answer
            return Truth(answer.holds, 1.0)
        if not isinstance(answer, bool | np.bool_ | BooleanAtom):
            raise InvalidInput(f"{text(node)} returned {answer!r:.60}; it must be True or False")
        self.compared[node] = bool(answer), []
        return Truth(bool(answer), 1.0)

    def every(self, nodes: Iterable[sympy.Basic], wanted: bool, *, guarded: bool) -> Truth:
        """Whether each condition is `wanted`. One that is not settles it, whatever is unknown.

        If `guarded`, the order is Python's: an undefined operand ends the evaluation.
        """
        room, obstacle = 1.0, None
        for node in nodes:
            try:
                truth = self.truth(node)
            except (Undefined, Undecided) as error:
                if guarded and isinstance(error, Undefined):
                    raise
                obstacle = error
                continue
            if truth.holds != wanted:
                return Truth(False, truth.room)
            room = min(room, truth.room)
        if obstacle:
            raise obstacle
        return Truth(True, room)

    def _relation(self, node: Relational) -> Truth:
        left, right = self.value(node.lhs), self.value(node.rhs)
        orders = extended.possible_orders(left, right)
        answers = {sign in _SATISFIED_BY[node.rel_op] for sign in orders}
        if len(answers) > 1:
            raise TooClose(f"the sides of {text(node)} are within rounding, or a bracket, of a tie")
        holds = answers.pop()
        self.compared[node] = holds, [(node.lhs, left), (node.rhs, right)]
        return Truth(holds, 0.0 if 0 in orders else extended.relative_gap(left, right))

    def _order(self, node: Ordered) -> Truth:
        left, right = (self._operand(side) for side in node.sides)
        gap = right - left if node.label == "<<" else left - right
        size = exact_arrays.norm(np.atleast_1d(left)) + exact_arrays.norm(np.atleast_1d(right))
        if node.label in ("==", "!="):
            name, measure = "the norm of the difference", exact_arrays.norm(gap)
            holds = (measure == 0) == (node.label == "==")
        else:
            holds = arrays.is_semidefinite(gap)
            name, measure = "the least eigenvalue of the gap", arrays.eigenvalues(gap)[-1]
        self.compared[node] = holds, [(name, measure)]
        return Truth(holds, extended.share(measure, size))

    def _quantified(self, node: Quantified) -> Truth:
        """Only the case that settles it is kept among the comparisons."""
        before, wanted = dict(self.compared), node.label == "all"
        with closing(self._each(node)) as positions:
            truth = self.every((node.body for _ in positions), wanted, guarded=False)
            at = [] if truth.holds else [(node.index, Fraction(self._indices[node.index]))]
        inner = {key: x for key, x in self.compared.items() if at and key not in before}
        self.compared = {**before, node: (truth.holds == wanted, at), **inner}
        return truth if wanted else truth.negated()

    def _each(self, node: Any, after: int | None = None) -> Generator[int, None, None]:
        """Gives the index each value that passes the filters, and yields how many it stands for."""
        first, last = (_whole(self.value(end)) for end in node.ends)
        first = first if after is None else after + 1
        starts: Sequence[int] = range(first, last + 1)
        spectrum = self._values.get("spectrum")
        if isinstance(spectrum, Runs) and starts and reads_levels_only(node):
            changes = accumulate((count for _, count in spectrum.runs), initial=1)
            starts = [first, *(each for each in changes if first < each <= last)]
        self._spend(starts[-1] - starts[0] if isinstance(starts, range) and starts else 0)
        outer = dict(self._indices)
        try:
            for start, end in pairwise(chain(starts, [last + 1])):
                self._indices[node.index] = start
                if not node.filters or self._passes(node.filters):
                    yield end - start
        finally:
            self._indices = outer

    def _passes(self, filters: Sequence[sympy.Basic]) -> bool:
        before = dict(self.compared)
        holds, self.compared = self.every(filters, True, guarded=True).holds, before
        return holds

    def _range(self, node: Range) -> Any:
        if node.shape:
            return self._sum_of_arrays(node)
        with closing(self._each(node)) as counts:
            terms = [(self.value(node.body), Fraction(count)) for count in counts]
        if node.label == "sum":
            scaled = (x if count == 1 else extended.product([x, count]) for x, count in terms)
            return extended.total([Fraction(0), *scaled])
        if node.label == "prod":
            return extended.product([Fraction(1), *(extended.power(*term) for term in terms)])
        if not terms:
            raise Undefined(f"the {node.label} of an empty range")
        return (extended.least if node.label == "min" else extended.greatest)(
            *(x for x, _ in terms)
        )

    def _sum_of_arrays(self, node: Range) -> Any:
        """Goes on from the last sum of the same terms, as a running total's next value can."""
        first, last = (_whole(self.value(end)) for end in node.ends)
        read = [each for part in (node.body, *node.filters) for each in free_indices(part)]
        outer = [self._indices[each] for each in read if each != node.index]
        key = "so far", node.body, node.filters, node.index, first, *outer
        reached, total = self._known.get(key, (math.inf, None))
        if reached > last:
            reached, total = first - 1, arrays.zeros([int(self.value(x)) for x in node.shape])
        with closing(self._each(node, after=reached)) as counts:
            for count in counts:
                total = total + (
                    self.value(node.body) * count if count > 1 else self.value(node.body)
                )
                self._spend(total.size / _ENTRIES_A_TERM)
        self._known[key] = max(reached, last), total
        return total

    def _chance(self, node: Chance) -> Any:
        if laws.outcomes(node, lambda length: int(self.value(length))) > laws.MAX_OUTCOMES:
            raise Undecided(f"{text(node)} is no sum of at most {laws.MAX_OUTCOMES} terms")
        outer, before, terms = dict(self._indices), dict(self.compared), []
        try:
            for outcome in product(*map(self._outcomes, node.randoms)):
                self._spend(1)
                self._indices |= zip(node.randoms, (counts for counts, _ in outcome), strict=True)
                share = math.prod((chance for _, chance in outcome), start=Fraction(1))
                if node.label == "P":
                    terms += [share] * self.truth(node.body).holds
                else:
                    value = self.value(node.body)
                    terms.append(value * share if node.shape else extended.product([value, share]))
        finally:
            self._indices, self.compared = outer, before
        return reduce(add, terms) if node.shape else extended.total([Fraction(0), *terms])

    def _outcomes(self, node: Random) -> Iterator[tuple[Any, Any]]:
        trials, chance = map(self._operand, laws.trials_of(node))
        if not 0 <= chance <= 1:
            raise Undefined("a probability that is not from 0 to 1")
        entries = math.prod(int(self.value(length)) for length in node.shape)
        return laws.exact_outcomes(int(trials), chance, entries)

    def _random(self, node: Random) -> Any:
        entries = [Fraction(laws.from_counts(node, count)) for count in self._indices[node]]
        return arrays.array(entries).reshape([int(self.value(x)) for x in node.shape])[()]

    def _applied(self, node: Applied) -> Any:
        operands = list(map(self._operand, node.operands))
        found = _guarded(OPERATIONS[node.label].exact, *operands)
        self._spend(np.size(found) / _ENTRIES_A_TERM)
        return Fraction(found) if isinstance(found, int) else found

    def _operand(self, node: sympy.Basic) -> Any:
        if isinstance(value := self.value(node), float):
            raise Undefined("an infinity beside an array")
        if isinstance(value, Bracket):
            raise Undecided("a number beside an array is only known to within a bracket")
        return value

    def _key(self, node: sympy.Basic) -> Any:
        indices = free_indices(node)
        return (node, *(self._indices[each] for each in indices)) if indices else node

    def _spend(self, terms: float) -> None:
        self._terms += terms
        if self._terms > MAX_TERMS:
            raise Undecided(f"one case is limited to {MAX_TERMS} terms, or as much work on arrays")

    def _call(self, node: Any) -> Any:
        definition = node.definition
        arguments = [self.value(argument) for argument in node.args]
        if any(isinstance(argument, Bracket) for argument in arguments):
            raise Undecided(f"an argument of {definition.name} is only known to within a bracket")
        return _guarded(definition.call, *(self._values[n] for n in definition.inputs), *arguments)

    def _compute(self, node: Any) -> Any:
        if isinstance(node, Quantity | QuantityCall):
            returned, definition = self._call(node), node.definition
            rounded = definition.in_floats and not definition.tests_floats
            read = extended.within_rounding if rounded else extended.as_value
            return read(returned, definition.name)
        if node.is_Symbol:
            value = self._values[node.name]
            if isinstance(value, tuple):
                return arrays.array(value)
            rounded = isinstance(value, FromFloat)
            return extended.within_rounding(value, node.name) if rounded else Fraction(value)
        if node is sympy.zoo or node is sympy.nan:
            raise Undefined("division by zero")
        if node.is_Atom:
            return extended.as_value(node, "a constant")
        match node:
            case Index():
                return Fraction(self._indices[node])
            case Named():
                return self.value(node.body)
            case Random():
                return self._random(node)
            case Chance():
                return self._chance(node)
            case Applied():
                return self._applied(node)
            case Range():
                return self._range(node)
        if node.func not in _OF_NUMBERS:
            raise InvalidInput(
                f"{type(node).__name__} cannot be used in a formula; define a quantity"
            )
        return _OF_NUMBERS[node.func](*map(self.value, node.args))


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except ZeroDivisionError:
        raise Undefined("division by zero") from None
    except (LimitExceeded, OverflowError) as error:
        raise Undecided(str(error)) from None


def _whole(end: Any) -> int:
    if isinstance(end, Bracket):
        raise Undecided("the end of a range is only known to within a bracket")
    if isinstance(end, float) or end != (whole := math.floor(end)):
        raise Undefined("a range whose end is not a whole number")
    return int(whole)


@lru_cache(maxsize=256)
def reads_levels_only(node: Any) -> bool:
    """Whether a range's terms depend on its index through `eigenvalue` alone."""

    def is_so(part: Any) -> bool:
        is_level = isinstance(part, spectra.eigenvalue) and part.args[0] == node.index
        inner = [part.body] if isinstance(part, Named) else part.args
        return is_level or (part != node.index and all(map(is_so, inner)))

    return all(map(is_so, (node.body, *node.filters)))


def constant(node: Any) -> Any:
    """The value of an expression without names, or None if it has names or no value."""
    has_names = any(x.is_Symbol or isinstance(x, QuantityCall | Chance) for x in parts(node))
    with suppress(Undefined, Undecided):
        return None if has_names or free_indices(node) else Evaluation({}).value(node)
    return None
