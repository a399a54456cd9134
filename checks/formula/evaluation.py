"""A formula on one case, decided in exact arithmetic."""

import math
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, chain, islice, pairwise, product
from operator import add
from typing import Any, NamedTuple, TypeVar

import numpy as np

from margincheck.checks.extrema.expressions import Unshown
from margincheck.checks.formula import laws, marginals, quantifiers, recurrences, summing, tail_sums
from margincheck.checks.formula.known_laws import BINOMIAL
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tails import Q, Tail, tail_of
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Earlier,
    Index,
    Logic,
    Named,
    Node,
    Number,
    OverKind,
    Random,
    Range,
    Recurrence,
    Variable,
    Word,
    parts,
    shape_of,
    unnamed,
    without_implies,
)
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.arrays import exact_norm
from margincheck.checks.operations.entry import Function, past_its_limit
from margincheck.checks.operations.exact_numbers import FromFloat, Undefined, Value
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, folded
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.runs import Runs
from margincheck.theory.errors import InvalidInput, LimitExceeded, TooClose, Undecided

MAX_TERMS = 100_000  # of all ranges in one case
_ENTRIES_A_TERM = 25  # an array's entries that cost about as much as a term
_BITS_A_TERM = 8192  # of a fraction that does; a longer one costs as the square of its length
_TERMS_A_TAIL = 100  # that cost about as much as a tail of a binomial, or of squared Gaussians
_BITS_OF_A_SHORT_SUM = 2**15  # of the weights of a sum of draws that is written as a fraction
_STEPS_A_LOOK = 16  # of a recurrence, between looks at the width of its balls
Result = TypeVar("Result")


class Truth(NamedTuple):
    """Whether a condition holds, and how far it is from changing, from 0 to 1."""

    holds: bool
    room: float

    def negated(self) -> "Truth":
        return Truth(not self.holds, self.room)


class Explained(NamedTuple):
    """A condition's answer, with pairs of a formula and its value to show beside it."""

    holds: bool
    sides: Sequence[tuple[Node | str, Any]]


class Evaluation:
    """The values of formulas, given those of the variables and estimates of any sampled P or E."""

    most_terms = MAX_TERMS
    most_steps = recurrences.MAX_STEPS

    def __init__(
        self, values: Mapping[str, Any], estimates: Mapping[Any, Value] | None = None
    ) -> None:
        self.values = values
        self.known: dict[Any, Any] = dict(estimates or {})
        self.compared: dict[Node, Explained] = {}  # each condition that was looked at
        self._bound: dict[Any, Any] = {}  # the indices and random names that have a value just now
        self._terms = 0.0
        self._comparisons = self._forgotten = 0
        self.has_lost_digits = False  # whether the balls of a recurrence grew too wide to be of use
        self._measures = True  # whether the room of a comparison is wanted, as a filter's is not

    @property
    def parts(self) -> int:
        """How many values and comparisons it has worked out, which measures its work."""
        return len(self.known) + self._forgotten + self._comparisons

    def value(self, node: Node) -> Any:
        key = (node, *map(self._bound.get, node.unbound)) if node.unbound else node
        if key not in self.known:
            self.known[key] = found = self._compute(node)
            if (bits := exact_numbers.bits_of(found)) > _BITS_A_TERM and isinstance(
                node, Apply | Range
            ):
                self.spend((bits / _BITS_A_TERM) ** 2)
        return self.known[key]

    def truth(self, node: Node) -> Truth:
        match node:
            case Comparison():
                return self._of_arrays(node) if node.of_arrays else self._of_numbers(node)
            case Logic():
                return self._logic(without_implies(node))
            case Range():
                return self._quantified(node)
            case OverKind():
                return self._over_a_kind(node)
            case Named():
                return self._abbreviated(node)
        if not isinstance(node, Word):
            raise TypeError(f"{type(node).__name__} cannot be decided on one case")
        answer = self._call(node)
        if not isinstance(answer, Explained):
            if str(answer) not in ("True", "False") or isinstance(answer, str):
                raise InvalidInput(
                    f"{text(node)} returned {answer!r:.60}; it must be True or False"
                )
            answer = Explained(bool(answer), [])
        self.compared[node] = answer
        return Truth(answer.holds, 1.0)

    def every(self, nodes: Iterable[Node], wanted: bool = True, *, in_order: bool = False) -> Truth:
        """Whether each condition is `wanted`. One that is not settles it, whatever is unknown.

        If `in_order`, as with Python's `and`, one that has no value ends the evaluation.
        """
        room, obstacles = 1.0, list[Undefined | Undecided]()
        for node in nodes:
            try:
                truth = self.truth(node)
            except (Undefined, Undecided) as error:
                obstacles.append(error)
                if in_order and isinstance(error, Undefined):
                    break
                continue
            if truth.holds != wanted:
                return Truth(False, truth.room)
            room = min(room, truth.room)
        if obstacles:
            raise _prevailing(obstacles)
        return Truth(True, room)

    def orders(self, left: Value, right: Value) -> range:
        """The signs that left − right may have."""
        return exact_numbers.possible_orders(left, right)

    def ends(self, node: Range) -> range:
        what = "a range whose end"
        first, last = (
            exact_numbers.whole_number(self.value(x), None, what) for x in (node.first, node.last)
        )
        return range(first, last + 1)

    def lengths(self, node: Node) -> list[int]:
        return list(map(self._length, shape_of(node)))

    def _length(self, size: Node) -> int:
        return int(self.value(size))

    def _logic(self, node: Logic) -> Truth:
        if node.word == "not":
            return self.truth(node.operands[0]).negated()
        if node.word == "iff":
            holds, rooms = zip(*map(self.truth, node.operands), strict=True)
            return Truth(len(set(holds)) == 1, min(rooms))
        found = self.every(node.operands, node.word == "and", in_order=node.in_order)
        return found if node.word == "and" else found.negated()

    def _of_numbers(self, node: Comparison) -> Truth:
        left, right = map(self.value, node.sides)
        orders = self.orders(left, right)
        answers = {sign in exact_numbers.SATISFIED_BY[node.sign] for sign in orders}
        if len(answers) > 1:
            raise TooClose("a bracket is too wide to decide a comparison")
        holds = answers.pop()
        self.compared[node] = Explained(holds, [(node.left, left), (node.right, right)])
        self._comparisons += 1
        return Truth(holds, self._room(left, right) if self._measures and 0 not in orders else 0.0)

    def _room(self, left: Value, right: Value) -> float:
        return exact_numbers.relative_gap(left, right)

    def _of_arrays(self, node: Comparison) -> Truth:
        left, right = map(self._plain, node.sides)
        if node.sign == "<<":
            left, right = right, left
        if node.sign in ("==", "!="):
            is_equal = 0 in self.orders(exact_norm(left - right), Fraction(0))
            return self._measured(node, is_equal == (node.sign == "=="), left, right)
        return self._measured(node, arrays.is_semidefinite(left - right), left, right)

    def _measured(self, node: Comparison, holds: bool, left: Exacts, right: Exacts) -> Truth:
        """Notes how far a comparison of arrays is from changing."""
        size = exact_norm(np.atleast_1d(left)) + exact_norm(np.atleast_1d(right))
        if node.sign in ("==", "!="):
            name, measure = "the norm of the difference", exact_norm(left - right)
        else:
            name, measure = "the least eigenvalue of the gap", arrays.eigenvalues(left - right)[-1]
        self.compared[node] = Explained(holds, [(name, measure)])
        return Truth(holds, exact_numbers.share(measure, size))

    def _quantified(self, node: Range) -> Truth:
        """Decides an `all` or an `any`, and shows only the index that settles it."""
        before, wanted = dict(self.compared), node.word == "all"
        obstacles: list[Undefined | Undecided] = []
        with closing(self._each(node, obstacles=obstacles)) as positions:
            try:
                truth = self.every((node.body for _ in positions), wanted)
            except Undefined as error:
                raise _prevailing([*obstacles, error]) from None
            at = [] if truth.holds else [(node.index, Fraction(self._bound[node.index]))]
        if truth.holds and obstacles:
            raise _prevailing(obstacles)
        inner = {key: x for key, x in self.compared.items() if at and key not in before}
        self.compared = {**before, node: Explained(truth.holds == wanted, at), **inner}
        return truth if wanted else truth.negated()

    def _over_a_kind(self, node: OverKind) -> Truth:
        """Decides an `all` or an `any`, and shows the value that settles it, if one is in hand."""
        key = node, "settled", *map(self._bound.get, node.unbound)
        if key not in self.known:
            self.known[key] = quantifiers.settled(self, node)
        if (found := self.known[key]).is_settled is None:
            return self._unshown(node)
        holds, chosen = found.is_settled == (node.word == "any"), found.witness or {}
        self.compared[node] = Explained(holds, [(x, _as_shown(own)) for x, own in chosen.items()])
        if not chosen:
            return Truth(holds, 1.0)
        with self.binding(chosen):
            return Truth(holds, self.truth(found.body).room)

    def _unshown(self, node: OverKind) -> Truth:
        raise Unshown(f"neither a witness nor a certificate settles {text(node)[:80]}")

    @contextmanager
    def binding(self, values: Mapping[Any, object]) -> Iterator[None]:
        outer, self._bound = self._bound, {**self._bound, **values}
        try:
            yield
        finally:
            self._bound = outer

    def positions(self, node: Range) -> Generator[int, None, None]:
        """Gives a range's index each of its values in turn, whatever the filters say."""
        for position in self.ends(node):
            with self.binding({node.index: position}):
                yield position

    def _abbreviated(self, node: Named) -> Truth:
        """Decides an abbreviation.

        One with arguments is shown without its body, in which an argument's index could be mistaken
        for the body's own.
        """
        before, truth = dict(self.compared), self.truth(node.body)
        if node.arguments and node.name:
            self.compared = {**before, node: Explained(truth.holds, [])}
        return truth

    def decides(self, conditions: Sequence[Node]) -> bool:
        """Whether all the conditions of a filter or a choice hold. They are not shown."""
        before, measures, self._measures = dict(self.compared), self._measures, False
        try:
            holds, self.compared = self.every(conditions, in_order=True).holds, before
        finally:
            self._measures = measures
        return holds

    def _each(
        self,
        node: Range,
        part: range | None = None,
        obstacles: list[Undefined | Undecided] | None = None,
    ) -> Generator[int, None, None]:
        """Gives the index each value that passes the filters, and yields how many it stands for.

        With a `part` of the range, it keeps to that.
        With a list of `obstacles`, a filter that has no answer is noted there, and ends nothing.
        """
        whole = self.ends(node) if part is None else part
        first, last = whole.start, whole.stop - 1
        starts: Sequence[int] = range(first, last + 1)
        spectrum = self.values.get("spectrum")
        if isinstance(spectrum, Runs) and starts and reads_eigenvalues_only(node):
            changes = accumulate((count for _, count in spectrum.runs), initial=1)
            starts = [first, *(each for each in changes if first < each <= last)]
        self.spend(starts[-1] - starts[0] if isinstance(starts, range) and starts else 0)
        outer = dict(self._bound)
        try:
            for start, end in pairwise(chain(starts, [last + 1])):
                self._bound[node.index] = start
                try:
                    passes = not node.filters or self.decides(node.filters)
                except (Undefined, Undecided) as error:
                    if obstacles is None:
                        raise
                    obstacles.append(error)
                    continue
                if passes:
                    yield end - start
        finally:
            self._bound = outer

    def _key_of_terms(self, node: Range) -> tuple[object, ...]:
        """It is the same for ranges that differ only in their ends."""
        read = [each for part in (node.body, *node.filters) for each in part.unbound]
        outer = [self._bound[each] for each in read if each is not node.index]
        return node.body, "so far", node.word, node.filters, node.index, *outer

    def _range(self, node: Range) -> Value:
        """A sum or a product whose ends move goes on from the last of the same terms, if it can."""
        if node.word not in ("sum", "prod") or not (node.first.unbound or node.last.unbound):
            return self._afresh(node)
        whole, key = self.ends(node), self._key_of_terms(node)
        before, found = self.known.get(key, (range(0), None))
        dropped, added = range(before.start, whole.start), range(before.stop, whole.stop)
        moves_on = before.start <= whole.start < before.stop <= whole.stop
        if not moves_on or (dropped and (node.word == "prod" or len(dropped) >= len(whole))):
            found = self._afresh(node)
        elif node.word == "prod":
            found = exact_numbers.product([found, self._afresh(node, added)])
        else:
            lost = exact_numbers.product([Fraction(-1), self._afresh(node, dropped)])
            found = exact_numbers.total([found, lost, self._afresh(node, added)])
        # Other numbers would nest ever more deeply, and an infinity cannot be taken away again.
        self.known[key] = (whole if isinstance(found, Fraction) else range(0)), found
        return found

    def _afresh(self, node: Range, part: range | None = None) -> Value:
        with closing(self._each(node, part)) as counts:
            terms = [(self.value(node.body), Fraction(count)) for count in counts]
        if node.word == "sum":
            scaled = (x if count == 1 else exact_numbers.product([x, count]) for x, count in terms)
            return exact_numbers.total([Fraction(0), *scaled])
        if node.word == "prod":
            return exact_numbers.product([Fraction(1), *(exact_numbers.power(*x) for x in terms)])
        if not terms:
            raise Undefined(f"the {node.word} of an empty range")
        extreme = exact_numbers.least if node.word == "min" else exact_numbers.greatest
        return extreme(*(x for x, _ in terms))

    def _sum_of_arrays(self, node: Range) -> Exacts:
        """Goes on from the last sum of the same terms, as a running total's next value can."""
        whole = self.ends(node)
        key = *self._key_of_terms(node), whole.start
        reached, total = self.known.get(key, (math.inf, None))
        if reached >= whole.stop:
            reached, total = whole.start - 1, arrays.zeros(self.lengths(node))
        with closing(self._each(node, range(reached + 1, whole.stop))) as counts:
            for count in counts:
                term = self.value(node.body)
                total = total + (term * count if count > 1 else term)
                self.spend(total.size / _ENTRIES_A_TERM)
        self.known[key] = max(reached, whole.stop - 1), total
        return total

    def _term(self, node: Recurrence) -> Value | Exacts:
        """Goes on from the last known term, or begins again with more bits if the balls widen."""
        at = exact_numbers.whole_number(self.value(node.at), node.start, "a term whose place")
        if at > self.most_steps:
            raise Undecided(f"a recurrence is limited to {self.most_steps} steps")
        whole = node.term(node.firsts[0])
        name = whole, *map(self._bound.get, whole.unbound)
        while True:
            bits = self.known.setdefault((*name, "bits"), recurrences.BALL_BITS)
            if (lost_at := self._continue(node, (*name, bits), at, bits)) is None:
                return self.known[*name, bits, "term", at]
            share = (lost_at - node.start) / (at - node.start)
            if more := recurrences.more_bits(node.rule, bits, share):
                self.known[*name, "bits"] = more
            else:
                self.known[*name, bits, "is wide"] = self.has_lost_digits = True

    def _continue(
        self, node: Recurrence, sequence: tuple[object, ...], at: int, bits: int
    ) -> int | None:
        """Works out the terms up to this one. It stops at the first that is losing its digits."""
        outer = self._bound
        if (*sequence, "next") not in self.known:
            firsts = enumerate(map(self.value, node.firsts), node.start)
            self.known |= {(*sequence, "term", place): value for place, value in firsts}
            self.known[*sequence, "next"] = node.start + len(node.firsts)
        is_watched = (*sequence, "is wide") not in self.known
        try:
            for place in range(self.known[*sequence, "next"], at + 1):
                self.spend(1)
                earlier = {each: (*sequence, "term", place - each.lag) for each in node.earlier}
                self._bound, count = {**outer, node.index: place, **earlier}, len(self.known)
                term = recurrences.shortened(self.value(node.rule), place, bits)
                self._forget(len(self.known) - count, node.earlier)
                self.known[*sequence, "term", place], self.known[*sequence, "next"] = (
                    term,
                    place + 1,
                )
                if is_watched and place % _STEPS_A_LOOK == 0 and recurrences.is_losing_digits(term):
                    return place
        finally:
            self._bound = outer
        return None

    def _forget(self, latest: int, names: Sequence[Node]) -> None:
        """Drops those of the latest values that read these names, and so are not needed again."""
        for key in list(islice(reversed(self.known), latest)):
            if (
                isinstance(key, tuple)
                and isinstance(key[0], Apply | Named)
                and not set(names).isdisjoint(key[0].unbound)
            ):
                del self.known[key]
                self._forgotten += 1

    def _chance(self, node: Chance) -> Value | Exacts:
        tail, count = tail_of(node), summing.count(node, self._length)
        # A short sum is rational, and so settles the ties that a ball cannot.
        if tail and tail.law and (count > summing.MAX_OUTCOMES or self._is_costly(tail, count)):
            parameters = list(map(self._plain, tail.parameters))
            self.spend(_TERMS_A_TAIL if parameters else 1)
            return tail_sums.exact_probability(tail.law, parameters, *self._in_q(tail))
        if tail and summing.is_binomial(node, self._length):
            atoms, weights, draws = map(self.value, tail.parameters)
            bits = draws * max(map(exact_numbers.bits_of, weights))
            if draws >= summing.MAX_OUTCOMES or bits > _BITS_OF_A_SHORT_SUM:
                self.spend(_TERMS_A_TAIL)
                return tail_sums.on_two_atoms(atoms, weights, draws, *self._in_q(tail))
        if not summing.is_summable(node, self._length):
            raise Undecided(f"{text(node)} has too many outcomes to sum")
        if tail and not tail.law:
            atoms, weights, draws = map(self.value, tail.parameters)
            return tail_sums.listed_probability(
                *summing.totals(atoms, weights, int(draws)), *self._in_q(tail)
            )
        if marginals.is_entry_by_entry(node) and (table := self._weights_of(node)) is not None:
            return self._mean_of_each_entry(node, table)
        terms, (whole, outcomes) = [], self._weighted_outcomes(node)
        with closing(outcomes):
            for share in outcomes:
                if node.word == "E":
                    terms.append(exact_numbers.product([self.value(node.body), share]))
                elif self.decides([node.body]):
                    terms.append(share)
        total = folded(add, terms) if shape_of(node) else exact_numbers.total([Fraction(0), *terms])
        return exact_numbers.product([total, Fraction(1, whole)])

    def _weights_of(self, node: Chance) -> Exacts | None:
        """A row of probabilities for each independent entry of its draw, if those are rational."""
        table = self._plain(marginals.table_of_weights(node))
        return table / table.sum(axis=1, keepdims=True) if arrays.is_rational(table) else None

    def _mean_of_each_entry(self, node: Chance, weights: Exacts) -> Exacts:
        (entries, atoms), terms = weights.shape, []
        for choice in range(atoms):
            position = marginals.joint_position([choice] * entries, atoms)
            with self.binding({node.randoms[0]: (position,)}):
                terms.append(self.value(node.body) * weights[:, choice])
        return folded(add, terms)

    def _outcomes_of_one_entry(self, node: Chance) -> list[summing.Weighted] | None:
        """Enough outcomes for a P or an E that reads just one of several independent entries."""
        place = marginals.only_place_read(node)
        # A place has no value here if it is the unknown of an `all` over a kind.
        if place is None or not self._bound.keys() >= set(place.unbound):
            return None
        if (weights := self._weights_of(node)) is None:
            return None
        with suppress(Undefined):
            if (entry := exact_numbers.whole_number(self.value(place), 1)) <= len(weights):
                return [((at,), x) for at, x in marginals.outcomes_of_entry(weights, entry - 1)]
        return None

    def outcomes(self, node: Chance) -> Generator[Exact, None, None]:
        """Gives the random names each of their outcomes in turn, and yields its probability."""
        if summing.count(node, self._length) > summing.MAX_OUTCOMES:
            raise Unshown(f"{text(node)} has too many outcomes to sum")
        whole, outcomes = self._weighted_outcomes(node)
        with closing(outcomes):
            for share in outcomes:
                yield share / whole

    def _weighted_outcomes(self, node: Chance) -> tuple[int, Generator[Exact, None, None]]:
        """The sum of the outcomes' weights, and a generator that binds each and yields its own."""
        if (few := self._outcomes_of_one_entry(node)) is not None:
            each = [(few, 1)]
        else:
            each = [summing.exact_outcomes(node, random, self._plain) for random in node.randoms]
        outcomes, wholes = zip(*each, strict=True)

        def bound() -> Generator[Exact, None, None]:
            with self.binding({}):
                for outcome in product(*outcomes):
                    self.spend(1)
                    self._bound |= zip(node.randoms, (own for own, _ in outcome), strict=True)
                    yield math.prod((chance for _, chance in outcome), start=Fraction(1))

        return math.prod(wholes), bound()

    def _is_costly(self, tail: Tail, outcomes: float) -> bool:
        """Whether the terms of a binomial's sum would be long fractions, or many irrationals."""
        if tail.law is not BINOMIAL:
            return False
        if isinstance(chance := self._plain(tail.parameters[1]), Algebraic):
            return outcomes > summing.FEW_IRRATIONALS
        return outcomes * exact_numbers.bits_of(chance) > _BITS_A_TERM

    def _in_q(self, tail: Tail) -> tuple[list[Exact], Callable[[Fraction], bool]]:
        """The values at which a tail's event may change, and the event as a function of Q."""
        turns = []
        for turn in tail.turns:
            with suppress(Undefined):
                turns.append(self._plain(turn))

        def holds(point: Fraction) -> bool:
            with self.binding({Q: point}):
                return self.decides([tail.event])

        return turns, holds

    def _random(self, node: Random) -> Any:
        outcome = self._bound[node]
        if node.law == laws.TOTAL:
            return outcome
        if laws.is_declared(node):
            chosen = self.value(node.parameters[0])[list(outcome)]
            return chosen if node.law == laws.DRAWS else chosen[0]
        entries = [Fraction(laws.from_counts(node, count)) for count in outcome]
        return arrays.array(entries).reshape(self.lengths(node))[()]

    def _applied(self, node: Apply) -> Value | Exacts:
        operation = node.operation
        if isinstance(operation, Function) and not node.shape:
            return operation.exact(*map(self.value, node.operands))
        allows_infinity = getattr(operation, "allows_infinity", False)
        operands, exact = [self._plain(x, allows_infinity) for x in node.operands], operation.exact
        if isinstance(operation, Function) and not operation.exact_takes_arrays:
            exact = np.frompyfunc(exact, len(operands), 1)
        if limit := past_its_limit(operation, np.shape(operands[0])):
            raise Undecided(limit)
        found = _guarded(exact, *operands)
        self.spend(np.size(found) / _ENTRIES_A_TERM)
        return Fraction(found) if isinstance(found, int) else found

    def _plain(self, node: Node, allows_infinity: bool = False) -> Any:
        """A value that can stand in or beside an array."""
        if isinstance(value := self.value(node), float) and not allows_infinity:
            raise Undefined("an infinity beside an array")
        if isinstance(value, Bracket):
            raise Undecided("a number beside an array is only known to within a bracket")
        return value

    def spend(self, terms: float) -> None:
        self._terms += min(terms, self.most_terms + 1)  # a count may be too large for a float
        if self._terms > self.most_terms:
            raise Undecided(
                f"one case is limited to {self.most_terms} terms,"
                " or as much work on arrays or digits"
            )

    def _call(self, node: Word) -> object:
        definition, arguments = node.definition, list(map(self.value, node.arguments))
        if any(isinstance(argument, Bracket) for argument in arguments):
            raise Undecided(f"an argument of {definition.name} is only known to within a bracket")
        return _guarded(definition.call, *(self.values[n] for n in definition.inputs), *arguments)

    def _variable(self, name: str) -> Value | Exacts:
        if isinstance(value := self.values[name], tuple | Runs):
            # Runs are short as they are stored, and may be long once they are written out.
            self.spend(len(value) if isinstance(value, Runs) else 0)
            return arrays.array(tuple(value))
        if isinstance(value, FromFloat):
            return exact_numbers.within_rounding(value, name)
        return value if isinstance(value, Algebraic) else Fraction(value)

    def _compute(self, node: Node) -> Any:
        match node:
            case Apply():
                return self._applied(node)
            case Number(value):
                return value
            case Variable(name):
                return self._variable(name)
            case Index():
                return (arrays.array if node.shape else Fraction)(self._bound[node])
            case Named(_, body):
                return self.value(body)
            case Choice(then, condition, otherwise):
                return self.value(then if self.decides([condition]) else otherwise)
            case Random():
                return self._random(node)
            case Recurrence():
                return self._term(node)
            case Earlier():
                return self.known[self._bound[node]]
            case Chance():
                return self._chance(node)
            case OverKind():
                return quantifiers.extremum(self, node)
            case Range():
                return self._sum_of_arrays(node) if shape_of(node) else self._range(node)
        if not isinstance(node, Word):
            raise TypeError(f"{type(node).__name__} is no number or array")
        returned, definition = self._call(node), node.definition
        is_rounded = definition.in_floats and not definition.tests_floats
        read = exact_numbers.within_rounding if is_rounded else exact_numbers.as_value
        return read(returned, definition.name)


class Unmeasured(Evaluation):
    """Decides conditions without measuring their slack, which may take far longer."""

    def _room(self, left: Value, right: Value) -> float:
        return 1.0

    def _measured(self, node: Comparison, holds: bool, left: Exacts, right: Exacts) -> Truth:
        return Truth(holds, 1.0)


def _as_shown(value: Hashable) -> object:
    """An array is shown as its text."""
    if not isinstance(value, tuple):
        return value
    return f"[{', '.join(str(_as_shown(each)) for each in value)}]"


def _prevailing(obstacles: Sequence[Undefined | Undecided]) -> Undefined | Undecided:
    """An undecided condition may settle the whole, which is then not known to lack a value."""
    undecided = [each for each in obstacles if isinstance(each, Undecided)]
    return (undecided or obstacles)[-1]


def _guarded(function: Callable[..., Result], *arguments: object) -> Result:
    try:
        return function(*arguments)
    except ZeroDivisionError:
        raise Undefined("division by zero") from None
    except (LimitExceeded, OverflowError) as error:
        raise Undecided(str(error)) from None


def is_eigenvalue_at(node: Node, index: Index) -> bool:
    is_word = isinstance(node, Word) and node.definition.is_eigenvalue
    return is_word and unnamed(node.children[0]) is index


@lru_cache(maxsize=256)
def reads_eigenvalues_only(node: Range) -> bool:
    """Whether a range's terms depend on its index through `eigenvalue` alone."""

    def is_so(part: Node) -> bool:
        is_inner = part is not node.index and all(map(is_so, part.children))
        return is_inner or is_eigenvalue_at(part, node.index)

    return all(map(is_so, (node.body, *node.filters)))


def constant(node: Node) -> Any:
    """The value of a formula without names, or None if it has names or no value."""
    has_names = node.unbound or any(isinstance(x, Variable | Word | Chance) for x in parts(node))
    with suppress(Undefined, Undecided):
        return None if has_names else Evaluation({}).value(node)
    return None
