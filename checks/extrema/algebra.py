"""Asks Z3 whether a condition of polynomials, roots and choices can be met. It works exactly."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from margincheck.checks.extrema.conditions import (
    Condition,
    Exists,
    Junction,
    Point,
    Semidefinite,
)
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown, total
from margincheck.checks.extrema.line import between
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, to_fraction

_WORK, _MILLISECONDS = 300_000, 400
_MOST_UNKNOWNS, _LONGEST_TEXT, _HIGHEST_ROOT, _LARGEST_MATRIX = 12, 30_000, 6, 3
_LONGEST_NUMBER = 600  # characters; on longer ones Z3 may not look at its time limit for seconds
_RELATIONS = {"==": "=", "!=": "distinct"}


def solution(
    condition: Condition, unknowns: Sequence[Atom], wholes: frozenset[Atom]
) -> Point | None:
    """A point that meets it, or None if there is none. The point is empty if it is not rational."""
    scope = _Scope(unknowns, wholes, "")
    text = scope.with_definitions(condition)
    if len(unknowns) > _MOST_UNKNOWNS or len(text) > _LONGEST_TEXT:
        raise Unshown("it is too large for Z3")
    import z3  # few statements need it

    declared = "".join(f"(declare-const {name} {sort})" for name, sort in scope.sorts.items())
    context = z3.Context()
    is_plain = not wholes and "exists" not in text and "to_int" not in text
    solver = z3.Tactic("qfnra-nlsat", context).solver() if is_plain else z3.Solver(ctx=context)
    solver.set(rlimit=_WORK, timeout=_MILLISECONDS, ctrl_c=False)
    solver.add(z3.parse_smt2_string(f"{declared}(assert {text})", ctx=context))
    if (answer := solver.check()) != z3.sat:
        if answer == z3.unsat:
            return None
        raise Unshown("Z3 does not settle it")
    symbols = ((z3.Int if x in wholes else z3.Real)(f"x{x.number}", context) for x in unknowns)
    values = [solver.model().eval(each, True) for each in symbols]
    if any(map(z3.is_algebraic_value, values)):
        return {}
    return {x: Fraction(each.as_string()) for x, each in zip(unknowns, values, strict=True)}


def determinant(matrix: np.ndarray) -> Expression:
    if len(matrix) == 1:
        return Expression.of(matrix[0, 0])
    minors = (np.delete(matrix[1:], place, axis=1) for place in range(len(matrix)))
    return total(determinant(each) * matrix[0, i] * (-1) ** i for i, each in enumerate(minors))


class _Scope:
    """Writes SMT-LIB. A root or a reciprocal is a further unknown, which a definition pins down.

    Each definition can be met whatever the other unknowns are, so none rules out a point.
    """

    def __init__(self, unknowns: Sequence[Atom], wholes: frozenset[Atom], prefix: str) -> None:
        self.sorts = {f"x{x.number}": "Int" if x in wholes else "Real" for x in unknowns}
        self._wholes, self._prefix = wholes, prefix
        self._definitions: list[str] = []
        self._known: dict[Atom | int, str] = {}

    def with_definitions(self, condition: Condition) -> str:
        text = self._condition(condition)
        return f"(and {' '.join(self._definitions)} {text})"

    def _new(self, definition: str) -> str:
        """A further unknown. Its definition has a {0} for it."""
        name = f"y{self._prefix}_{len(self._definitions)}"
        self.sorts[name] = "Real"
        self._definitions.append(definition.format(name))
        return name

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, bool):
            return str(condition).lower()
        if isinstance(condition, Junction):
            parts = " ".join(map(self._condition, condition.parts))
            return f"({'and' if condition.is_all else 'or'} {parts})"
        if isinstance(condition, Exists | Semidefinite):
            own = (
                self._exists(condition)
                if isinstance(condition, Exists)
                else self._minors(condition)
            )
            return own if condition.holds else f"(not {own})"
        relation = _RELATIONS.get(condition.relation, condition.relation)
        return f"({relation} {self._value(condition.gap)} 0.0)"

    def _exists(self, condition: Exists) -> str:
        prefix = f"{self._prefix}_{condition.unknowns[0].number}"
        inner = _Scope(condition.unknowns, self._wholes | condition.wholes, prefix)
        text = inner.with_definitions(condition.condition)
        return f"(exists ({''.join(f'({x} {sort})' for x, sort in inner.sorts.items())}) {text})"

    def _minors(self, condition: Semidefinite) -> str:
        if len(matrix := np.array(condition.rows, dtype=object)) > _LARGEST_MATRIX:
            raise Unshown("it is too large for Z3")
        places = range(len(matrix))
        chosen = (own for size in places for own in combinations(places, size + 1))
        minors = (self._value(determinant(matrix[np.ix_(own, own)])) for own in chosen)
        return f"(and {' '.join(f'(>= {each} 0.0)' for each in minors)})"

    def _value(self, expression: Expression) -> str:
        terms = ["0.0"]
        for monomial, factor in expression.terms.items():
            factors = [self._atom(atom) for atom, power in monomial for _ in range(power)]
            terms.append(f"(* 1.0 {self._number(factor)} {' '.join(factors)})")
        return f"(+ 0.0 {' '.join(terms)})"

    def _number(self, value: Exact) -> str:
        if not isinstance(value, Algebraic):
            text = f"(/ {algebraic.to_fmpq(abs(value)).p}.0 {algebraic.to_fmpq(value).q}.0)"
            if len(text) > _LONGEST_NUMBER:
                raise Unshown("it is too large for Z3")
            return text if value >= 0 else f"(- {text})"
        if id(value) not in self._known:
            self._known[id(value)] = self._root(value)
        return self._known[id(value)]

    def _root(self, value: Algebraic) -> str:
        polynomial = value.minimal_polynomial
        if polynomial.degree() > _HIGHEST_ROOT:
            raise Unshown("it is too large for Z3")
        terms = (
            f"(* 1.0 {self._number(to_fraction(factor))}{' {0}' * power})"
            for power, factor in enumerate(polynomial.coeffs())
        )
        parts = [f"(= (+ {' '.join(terms)}) 0.0)"]
        for other in (each for each in algebraic.real_roots(polynomial) if each != value):
            middle = self._number(between(*sorted([other, value])))
            parts.append(f"({'<' if value < other else '>'} {{0}} {middle})")
        return self._new(f"(and {' '.join(parts)})")

    def _atom(self, atom: Atom) -> str:
        if atom not in self._known:
            self._known[atom] = self._new_atom(atom)
        return self._known[atom]

    def _new_atom(self, atom: Atom) -> str:
        if atom.is_unknown:
            return f"(to_real x{atom.number})" if atom in self._wholes else f"x{atom.number}"
        first, *others = map(self._value, atom.arguments)
        exponent = atom.arguments[-1].offset if atom.name == "^" else Fraction(1, 2)
        match atom.name:
            case "if":
                return f"(ite {self._condition(atom.condition)} {first} {others[0]})"
            case "abs" | "max":
                options = [first, *(others or [f"(- {first})"])]
                above, equal = (" ".join(f"({x} {{0}} {y})" for y in options) for x in (">=", "="))
                return self._new(f"(and {above} (or {equal}))")
            case "sign":
                return f"(ite (> {first} 0.0) 1.0 (ite (< {first} 0.0) (- 1.0) 0.0))"
            case "floor":
                return f"(to_real (to_int {first}))"
            case "ceil":
                return f"(- (to_real (to_int (- {first}))))"
            case "/":
                return self._new(f"(or (= {first} 0.0) (= (* {{0}} {first}) 1.0))")
            case "sqrt" | "^" if isinstance(exponent, Fraction) and exponent > 0:
                if max(exponent.denominator, exponent.numerator) <= _HIGHEST_ROOT:
                    power = f"(* 1.0{' {0}' * exponent.denominator})"
                    root = self._new(
                        f"(and (>= {{0}} 0.0) (or (< {first} 0.0) (= {power} {first})))"
                    )
                    return f"(* 1.0{f' {root}' * exponent.numerator})"
        raise Unshown(f"Z3 knows nothing of {atom.name}")
