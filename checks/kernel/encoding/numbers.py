"""A formula as conditions on unknowns, with the exact evaluator's own rules.

A value is a list of alternatives, each with the condition under which it is the value. Where no
condition is met the value is undefined, as x/0 is. Infinities are alternatives of their own.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

from margincheck.checks.formula import tree
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Logic,
    Named,
    Node,
    Variable,
    Word,
    without_implies,
)
from margincheck.checks.kernel.encoding import sums
from margincheck.checks.kernel.encoding.conditions import Condition, every, simplified, some
from margincheck.checks.kernel.encoding.terms import MAX_DEGREE, ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.operations.entry import Operation

Number: TypeAlias = Term | float  # the only floats are the two infinities
Alternatives: TypeAlias = Iterable[tuple[Condition, Number]]
_MAX_ALTERNATIVES = 48
_PI = Fraction(3141592653589793, 10**15)  # all that the solvers know of it
_SIGNS = {"<": -1, "==": 0, ">": 1}
_ORDERS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
_ORDERS |= {">": operator.gt, ">=": operator.ge, "!=": operator.ne}
_OPPOSITES = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}


class Truth(NamedTuple):
    """The conditions under which a formula holds and fails. Under neither, it has no value."""

    holds: Condition
    fails: Condition

    def negated(self) -> "Truth":
        return Truth(self.fails, self.holds)


class Encoding:
    """Encodes formulas. `call` gives a word's value, from its definition and its arguments."""

    def __init__(
        self, unknowns: Unknowns, symbols: Mapping[str, Term], call: Callable[..., Alternatives]
    ) -> None:
        self._unknowns, self._symbols, self._call = unknowns, symbols, call

    def truth(self, node: Node) -> Truth:
        match node:
            case Comparison(left, sign, right) if not node.of_arrays:
                pairs = list(product(self.value(left), self.value(right)))
                return Truth(
                    *(
                        some(*(every(p, q, self._compare(a, each, b)) for (p, a), (q, b) in pairs))
                        for each in (sign, _OPPOSITES[sign])
                    )
                )
            case Logic():
                return self._logic(without_implies(node))
            case Named(_, body):
                return self.truth(body)
        raise NoMethod(f"it knows nothing of {text(node)[:60]}")

    def value(self, node: Node) -> list[tuple[Condition, Number]]:
        match node:
            case _ if tree.shape_of(node):
                raise NoMethod("it knows nothing of vectors and matrices")
            case tree.Number(value):
                return [(True, Term.of(value))]
            case Variable(name):
                return [(True, self._symbols[name])]
            case Word(definition, arguments):
                return combined(partial(self._call, definition), *map(self.value, arguments))
            case Named(_, body):
                return self.value(body)
            case Choice(then, condition, otherwise):
                branches = zip(self.truth(condition), (then, otherwise), strict=True)
                found = [(every(own, p), x) for own, each in branches for p, x in self.value(each)]
            case Apply(operation, operands) if self._meaning(operation):
                return self._folded(operation, list(map(self.value, operands)))
            case _:
                raise NoMethod(f"it knows nothing of {text(node)[:60]}")
        return [(condition, x) for condition, x in found if condition is not False]

    def _folded(
        self, operation: Operation, values: Sequence[Alternatives]
    ) -> list[tuple[Condition, Number]]:
        meaning = self._meaning(operation)
        assert meaning is not None
        if operation.name not in ("+", "*", "min", "max"):
            return combined(meaning, *values)
        found = list(values[0])
        for each in values[1:]:
            found = combined(meaning, found, each)
        return found

    def _logic(self, node: Logic) -> Truth:
        parts = list(map(self.truth, node.operands))
        if node.word == "and":
            return all_of(parts, in_order=node.in_order)
        if node.word == "or":
            return all_of([part.negated() for part in parts], in_order=node.in_order).negated()
        if node.word == "not":
            return parts[0].negated()
        holding, failing = zip(*parts, strict=True)
        mixed = every(*(some(*part) for part in parts), some(*holding), some(*failing))
        return Truth(some(every(*holding), every(*failing)), mixed)

    def _meaning(self, operation: Operation) -> Callable[..., Alternatives] | None:
        """The operations that polynomials can express."""
        meanings: dict[str, Callable[..., Alternatives]] = {
            "+": self._sum,
            "-": lambda x: [(True, -x)],
            "*": self._product,
            "/": lambda x: self._power(x, -ONE),
            "^": self._power,
            "%": self._remainder,
            "sqrt": lambda x: self._power(x, Term.of(Fraction(1, 2))),
            "min": partial(self._extreme, "<="),
            "max": partial(self._extreme, ">="),
            "abs": lambda x: self._extreme(">=", x, -x),
            "sign": lambda x: [(self._compare(x, s), Term.of(n)) for s, n in _SIGNS.items()],
            "floor": lambda x: [(True, self._floor(x))],
            "ceil": lambda x: [(True, -self._floor(-x))],
            "oo": lambda: [(True, math.inf)],
            "pi": self._pi,
        }
        return meanings.get(operation.name)

    def _at_level(self, level: Term) -> "Encoding":
        return Encoding(self._unknowns, {**self._symbols, sums.LEVEL.name: level}, self._call)

    def _remainder(self, value: Number, divisor: Number) -> Alternatives:
        if isinstance(value, float) or isinstance(divisor, float):
            raise NoMethod("it knows nothing of % with an infinity")
        if (has_value := self._compare(divisor, "!=")) is False:
            return []
        return [(has_value, value - divisor * self._unknowns.floor(value * divisor**-1))]

    def _pi(self) -> Alternatives:
        found = self._unknowns.get("pi", None, sign="> 0", means=lambda: applied("pi"))
        lower, upper = (Term.of(_PI + Fraction(x, 10**15)) for x in (0, 1))
        self._unknowns.define(
            every(self._compare(lower, "<", found), self._compare(found, "<", upper))
        )
        return [(True, found)]

    def _compare(self, left: Number, relation: str, right: Number = ZERO) -> Condition:
        if isinstance(left, Term) and isinstance(right, Term):
            return self._unknowns.compare(left, relation, right)
        return bool(_ORDERS[relation](*(0 if isinstance(x, Term) else x for x in (left, right))))

    def _sum(self, left: Number, right: Number) -> Alternatives:
        if isinstance(left, Term) and isinstance(right, Term):
            return [(True, left + right)]
        infinities = {x for x in (left, right) if isinstance(x, float)}
        return [(True, infinities.pop())] if len(infinities) == 1 else []

    def _product(self, left: Number, right: Number) -> Alternatives:
        if isinstance(left, Term) and isinstance(right, Term):
            return [(True, left * right)]
        infinity, other = (left, right) if isinstance(left, float) else (right, left)
        return [(self._compare(other, ">"), infinity), (self._compare(other, "<"), -infinity)]

    def _extreme(self, relation: str, left: Number, right: Number) -> Alternatives:
        yield self._compare(left, relation, right), left
        yield self._compare(left, _OPPOSITES[relation], right), right

    def _floor(self, value: Number) -> Number:
        return self._unknowns.floor(value) if isinstance(value, Term) else value

    def _power(self, base: Number, power: Number) -> Iterator[tuple[Condition, Number]]:
        if isinstance(power, float):
            return
        if (exponent := power.constant) is None or exponent.denominator > MAX_DEGREE:
            raise NoMethod("an exponent is not a simple fraction")
        is_whole = exponent.denominator == 1
        has_value = every(
            is_whole or self._compare(base, ">="), exponent >= 0 or self._compare(base, "!=")
        )
        if has_value is False:
            return
        if isinstance(base, Term):
            root = base if is_whole else self._unknowns.root(base, exponent.denominator)
            yield has_value, root**exponent.numerator
        elif exponent > 0:
            yield True, base if exponent.numerator % 2 else math.inf
        else:
            yield True, ZERO if exponent else ONE


def all_of(parts: list[Truth], *, in_order: bool = False) -> Truth:
    """The truth of an `and`. If `in_order`, a part counts only where all before it hold."""
    holding = [part.holds for part in parts]
    failing = [part.fails for part in parts]
    if in_order:
        failing = [every(*holding[:i], fails) for i, fails in enumerate(failing)]
    return Truth(every(*holding), some(*failing))


def combined(
    operation: Callable[..., Alternatives], *values: Alternatives
) -> list[tuple[Condition, Number]]:
    found: list[tuple[Condition, Number]] = [
        (condition, result)
        for chosen in product(*values)
        for own, result in operation(*(number for _, number in chosen))
        if (condition := every(*(given for given, _ in chosen), own)) is not False
    ]
    if len(found) > _MAX_ALTERNATIVES:
        found = [each for each in found if simplified([each[0]]) != [False]]
    if len(found) > _MAX_ALTERNATIVES:
        raise NoMethod(
            f"one of its values splits into more than {_MAX_ALTERNATIVES} cases, by the signs of"
            " its parts or the terms of its ranges"
        )
    return found
