"""Finds which inequalities, with which squares, add up to a goal's conclusion."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Node,
    Recurrence,
    Variable,
    number,
    parts_of_type,
    rewritten,
)
from margincheck.checks.kernel.encoding.meanings import OrOne
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, Term, monomial
from margincheck.checks.kernel.plain import InClass
from margincheck.checks.proving.certifying.multipliers import Program
from margincheck.checks.proving.certifying.parameters import Coefficients, squares_for
from margincheck.checks.proving.linear import times, total
from margincheck.checks.proving.methods.inner_products import (
    NO_UNKNOWN,
    InnerProducts,
    Known,
    gap_in_squares,
)
from margincheck.checks.proving.methods.method import Move, Plan, Sufficient, move
from margincheck.checks.proving.reading import asserted
from margincheck.checks.proving.solving import simplified
from margincheck.theory.arithmetic.rational import simplest_near

_FLAT = 3e-3  # an entry of a form that a solver finds, and that is taken to be 0


class Edge(NamedTuple):
    """A claim seems to hold from this value on: upwards if the `side` is 1, and downwards if −1."""

    value: float
    side: int


class Combination(InnerProducts):
    is_ruled_out = False  # whether the program says all that is known, and has no solution

    def plan(self) -> Plan:
        wanted = [x for x in asserted([self._goal.then]) if isinstance(x, Comparison)]
        if len(wanted) != 1 or wanted[0].of_arrays or wanted[0].sign in ("==", "!="):
            return ()
        if (found := self._program(target := self._term(gap_in_squares(wanted[0])))) is None:
            return ()
        program, known = found
        if not (places := program.support(range(len(known)))):
            self.is_ruled_out = self._says_everything()
            return ()
        if self._has_other_numbers([target, *(known[i].term for i in places)]):
            places = program.fewest(places)
            last = self._for_all_values(target, [known[i] for i in places], program, places)
        elif exact := program.certificate(places) or program.certificate(range(len(known))):
            places = sorted(exact.multipliers)
            last = [self._square(each.weights) for each in exact.squares]
        else:
            last = []
        steps = dict.fromkeys(step for place in places for step in known[place].steps)
        return Sufficient([*steps, *last])

    def edge(self, conclusions: Sequence[Comparison]) -> Edge | None:
        """Where the conclusion begins to follow, given it at the values 1, 2 and 3 of a factor."""
        if any(each.of_arrays or each.sign in ("==", "!=") for each in conclusions):
            return None
        first, second, third = (self._term(gap_in_squares(each)) for each in conclusions)
        power = 1 if third - second == second - first else 2  # as in a bound on a norm
        step = (second - first) * Term.of(Fraction(1, 2**power - 1))
        if third - first != step * Term.of(3**power - 1) or step == ZERO:
            return None
        if (found := self._program(first - step, first)) is None:
            return None
        if self._has_other_numbers([first, step, *(each.term for each in found[1])]):
            return None
        for sign in (1, -1):
            extra = self._row(step * Term.of(sign))
            if extra and (solution := found[0].solution(range(len(found[1])), extra)):
                value = sign * solution.multiple
                return Edge(value if power == 1 else math.sqrt(max(value, 0)), sign)
        return None

    def _says_everything(self) -> bool:
        """Whether each premise is a row, and each unknown an inner product or a value of f."""
        is_linear = all(self._row(each.term) for each in self._known)
        names = (self._unknowns.all[each].name for each in self._linear[1:])
        premises = (x for x in self._goal.given if not isinstance(x, InClass | Comparison))
        is_plain = not any(premises) and all(each.startswith("atomvalue") for each in names)
        terms = parts_of_type(Recurrence, *self._goal.formulas)
        return is_linear and is_plain and all(constant(each.at) is not None for each in terms)

    def _for_all_values(
        self, target: Term, used: list[Known], program: Program, places: list[int]
    ) -> list[Move]:
        """Solves for the same rows' multipliers again, now as formulas in the other numbers."""
        if (solution := program.solution(places)) is None:
            return []
        pairs = zip(self._letters, solution.form, strict=True)
        flat = {letter for letter, row in pairs if abs(row).max() < _FLAT}
        guesses = [
            Term.of(simplest_near(x, _FLAT)) * self._scale_of(target) * self._scale_of(y.term) ** -1
            for x, y in zip(solution.multipliers, used, strict=True)
        ]
        rows = [self._coefficients(each.term) for each in used]
        return [
            move(
                "square",
                left=total([times(self._formula(x), self._formulas[i]) for i, x in own.items()]),
            )
            for own in squares_for(self._coefficients(target), rows, flat, guesses)
        ]

    def _coefficients(self, term: Term) -> Coefficients:
        found: Coefficients = {}
        for powers, factor in term.monomials():
            (rest,) = [each for each in powers if each not in self._numbers] or [NO_UNKNOWN]
            own = monomial({i: n for i, n in powers.items() if i != rest}) * Term.of(factor)
            key = tuple(sorted(self._products[rest])) if rest in self._products else (rest,)
            found[key] = found.get(key, ZERO) + own * Term(term.below) ** -1
        return found

    def _formula(self, term: Term) -> Node:
        """A formula that can be typed, for a term in the fixed numbers."""
        own = self._unknowns.formula(term)
        return simplified(rewritten(own, lambda x: x.formula if isinstance(x, OrOne) else x))

    def _scale_of(self, term: Term) -> Term:
        """The product of the scales that a term goes with."""
        found = ONE
        for name, weights in self._scales.items():
            above, below = (
                sum(weights[i] * n for i, n in self._degrees(Term(x).monomials()[0][0]).items())
                for x in (term.above, term.below)
            )
            found *= self._problem.scalars[name] ** int(above - below)
        return found

    def _square(self, weights: Sequence[Fraction]) -> Move:
        own = {x: weight for x, weight in zip(self._letters, weights, strict=True) if weight}
        terms = []
        for letter, weight in own.items():
            factor: Node = number(weight)
            for name, powers in self._scales.items():
                if power := max(powers[~each] for each in own) - powers[~letter]:
                    factor = times(factor, written("x^p", x=Variable(name), p=number(power)))
            terms.append(times(factor, self._formulas[letter]))
        return move("square", left=total(terms))
