"""A formula as conditions on unknowns, with the exact evaluator's own rules.

A value is a list of alternatives, each with the condition under which it is the value. Where no
condition is met the value is undefined, as x/0 is. Infinities are alternatives of their own.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import sympy
from sympy.core.relational import Relational

from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS, AndThen, OrElse
from margincheck.checks.language.nodes import Named, Quantified, Range
from margincheck.checks.language.printing import text
from margincheck.checks.model.quantity import Quantity, QuantityCall
from margincheck.checks.proving import sums
from margincheck.checks.proving.conditions import Condition, every, some
from margincheck.checks.proving.terms import MAX_DEGREE, ONE, ZERO, NoMethod, Term, Unknowns

Number: TypeAlias = Term | float  # the only floats are the two infinities
Alternatives: TypeAlias = Iterable[tuple[Condition, Number]]
_MAX_ALTERNATIVES = 48
_PI = Fraction(3141592653589793, 10**15), Fraction(3141592653589794, 10**15)
_ORDERS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
_ORDERS |= {">": operator.gt, ">=": operator.ge, "!=": operator.ne}
_OPPOSITES = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}


class Truth(NamedTuple):
    """Where neither condition is met, the formula is undefined."""

    holds: Condition
    fails: Condition

    def negated(self) -> "Truth":
        return Truth(self.fails, self.holds)


class Encoding:
    """`call` gives a quantity's value, from its definition and one value of each argument."""

    def __init__(
        self, unknowns: Unknowns, symbols: Mapping[str, Term], call: Callable[..., Alternatives]
    ) -> None:
        self._unknowns, self._symbols, self._call = unknowns, symbols, call

    def truth(self, node: Any) -> Truth:
        if isinstance(node, Relational):
            pairs = list(product(self.value(node.lhs), self.value(node.rhs)))
            return Truth(
                *(
                    some(*(every(p, q, self._compare(a, sign, b)) for (p, a), (q, b) in pairs))
                    for sign in (node.rel_op, _OPPOSITES[node.rel_op])
                )
            )
        if isinstance(node, Quantified) and (short := sums.written_out(node)) is not None:
            return self.truth(short)
        if isinstance(node, sympy.Implies):
            node = OrElse(sympy.Not(node.args[0], evaluate=False), node.args[1])
        if not isinstance(node, (*CONJUNCTIONS, *DISJUNCTIONS, sympy.Not, sympy.Equivalent)):
            raise NoMethod(f"it knows nothing of {text(node)}")
        parts = list(map(self.truth, node.args))
        if isinstance(node, CONJUNCTIONS):
            return all_of(parts, guarded=isinstance(node, AndThen))
        if isinstance(node, DISJUNCTIONS):
            opposites = [part.negated() for part in parts]
            return all_of(opposites, guarded=isinstance(node, OrElse)).negated()
        if isinstance(node, sympy.Not):
            return parts[0].negated()
        holding, failing = zip(*parts, strict=True)
        mixed = every(*(some(*part) for part in parts), some(*holding), some(*failing))
        return Truth(some(every(*holding), every(*failing)), mixed)

    def value(self, node: Any) -> list[tuple[Condition, Number]]:
        if isinstance(node, Quantity | QuantityCall):
            return _applied(partial(self._call, node.definition), *map(self.value, node.args))
        if node.is_Atom:
            return list(self._atom(node))
        if isinstance(node, Named):
            return self.value(node.body)
        if isinstance(node, Range) and not node.shape:
            if (short := sums.written_out(node)) is not None:
                return self.value(short)
            found = sums.SpectralSum(self._unknowns, self._at_level).of(node)
            return [(condition, term) for condition, term in found if condition is not False]
        operations: dict[Any, Callable[..., Alternatives]] = {
            sympy.Add: self._sum,
            sympy.Mul: self._product,
            sympy.Pow: self._power,
            sympy.Mod: self._remainder,
            sympy.Min: partial(self._extreme, "<="),
            sympy.Max: partial(self._extreme, ">="),
            sympy.Abs: lambda x: self._extreme(">=", x, -x),
            sympy.floor: lambda x: [(True, self._floor(x))],
            sympy.ceiling: lambda x: [(True, -self._floor(-x))],
        }
        if node.func not in operations:
            raise NoMethod(f"it knows nothing of {text(node)[:60]}")
        values, apply = list(map(self.value, node.args)), partial(_applied, operations[node.func])
        is_unary = node.func in (sympy.Abs, sympy.floor, sympy.ceiling)
        return apply(*values) if is_unary else reduce(apply, values)

    def _at_level(self, level: Term) -> "Encoding":
        return Encoding(self._unknowns, {**self._symbols, sums.LEVEL.name: level}, self._call)

    def _remainder(self, value: Number, divisor: Number) -> Alternatives:
        if isinstance(value, float) or isinstance(divisor, float):
            raise NoMethod("it knows nothing of % with an infinity")
        if (has_value := self._compare(divisor, "!=")) is False:
            return []
        return [(has_value, value - divisor * self._unknowns.floor(value * divisor**-1))]

    def _atom(self, node: Any) -> Alternatives:
        if node.is_Symbol:
            return [(True, self._symbols[node.name])]
        if node.is_Rational:
            return [(True, Term.of(Fraction(node.p, node.q)))]
        if node is sympy.pi:
            pi, (lower, upper) = self._unknowns.get("pi", None, sign="> 0"), map(Term.of, _PI)
            self._unknowns.define(
                every(self._compare(lower, "<", pi), self._compare(pi, "<", upper))
            )
            return [(True, pi)]
        if node is sympy.oo or node is -sympy.oo:
            return [(True, float(node))]
        raise NoMethod(f"it knows nothing of {node}")

    def _compare(self, left: Number, relation: str, right: Number = ZERO) -> Condition:
        if isinstance(left, Term) and isinstance(right, Term):
            return self._unknowns.compare(left, relation, right)
        return bool(_ORDERS[relation](*(0 if isinstance(x, Term) else x for x in (left, right))))

    def _sum(self, left: Any, right: Any) -> Alternatives:
        infinities = {x for x in (left, right) if isinstance(x, float)}
        return (
            []
            if len(infinities) > 1
            else [(True, infinities.pop() if infinities else left + right)]
        )

    def _product(self, left: Any, right: Any) -> Alternatives:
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


def all_of(parts: list[Truth], *, guarded: bool = False) -> Truth:
    """If `guarded`, a part counts only where all before it hold, as with Python's `and`."""
    holding = [part.holds for part in parts]
    failing = (every(*holding[: i * guarded], part.fails) for i, part in enumerate(parts))
    return Truth(every(*holding), some(*failing))


def _applied(
    operation: Callable[..., Alternatives], *values: Alternatives
) -> list[tuple[Condition, Number]]:
    found: list[tuple[Condition, Number]] = [
        (condition, result)
        for chosen in product(*values)
        for own, result in operation(*(number for _, number in chosen))
        if (condition := every(*(given for given, _ in chosen), own)) is not False
    ]
    if len(found) > _MAX_ALTERNATIVES:
        raise NoMethod("it has too many cases of min, max and abs")
    return found
