"""Finds where the two sides meet, and proves the sign of the derivative on either side of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, compared
from margincheck.checks.formula.derivatives import derivative
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Node,
    applies,
    distinct_parts,
    number,
    parts_of_type,
)
from margincheck.checks.kernel.encoding.terms import ZERO, NoMethod, Term
from margincheck.checks.kernel.growth.algebra import Algebra, is_transcendental, leaves, replaced
from margincheck.checks.proving.methods.method import Method, Move, move
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.reading import gap_of, lower_and_upper, stated
from margincheck.theory.errors import InvalidInput

_MOST_ATTEMPTS = 5
_MOST_LEAVES = 3
# Whether the function is other than 0 at the start, and then the numbers of transcendental atoms
# and of terms in its slope. The least is tried first.
_Rank = tuple[bool, int, int]


class Derivatives(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        gap = gap_of(self.conclusion)
        if gap is None or not any(map(is_transcendental, distinct_parts(gap))):
            return
        self._algebra, self._index = Algebra(), self.new_index("s")
        found = []
        for form in self._forms(gap):
            for function, end, starts in self._in_one_variable(form):
                for start in dict.fromkeys(starts):
                    with suppress(NoMethod, InvalidInput):
                        found += self._from(function, start, end)
        # A derivative with fewer logarithms and exponentials is nearer to a polynomial.
        ranked = (moves for _, moves in sorted(found, key=lambda pair: pair[0]))
        yield from islice(dict.fromkeys(ranked), _MOST_ATTEMPTS)

    @cached_property
    def _samples(self) -> Samples:
        return Samples(self.goal)

    def _forms(self, gap: Node) -> Iterator[Node]:
        """Yields formulas that have the gap's sign, if the samples are to be believed."""
        algebra, forms = self._algebra, [gap]
        with suppress(NoMethod):
            above = Term(algebra.term(gap).above)
            terms = [above]
            for atom in filter(is_transcendental, algebra.atoms_in(above)):
                # A logarithm that stands alone is gone after one derivative.
                factor = algebra.coefficients(above, atom)[-1]
                if applies(atom, "exp"):
                    terms.append(above * algebra.term(atom) ** -1)
                else:
                    terms.append(above * factor**-1)
            forms += [algebra.formula(x) for term in terms for x in (term, -term)]
        then = self.conclusion
        has_powers = any(
            is_transcendental(x) and x.name != "log" for x in parts_of_type(Apply, gap)
        )
        if (
            has_powers
            and isinstance(then, Comparison)
            and all(np.all(self._samples.of(side) > 0) for side in then.sides)
        ):
            lower, upper = lower_and_upper(then)
            forms.append(written("log(b) - log(a)", a=lower, b=upper))
        for form in dict.fromkeys(forms):
            if self._samples.may_hold(compared(form, ">=", number(0))):
                yield form

    def _in_one_variable(self, form: Node) -> Iterator[tuple[Node, Node, list[Node]]]:
        """Yields the form as a function of the index, its value, and points to start from."""
        algebra, index = self._algebra, self._index
        inner = [each for each in parts_of_type(Apply, form) if is_transcendental(each)]
        varying = list(dict.fromkeys(leaf for each in inner for leaf in leaves(each)))
        for leaf in varying[::-1][:_MOST_LEAVES]:
            sides = (x.sides for x in stated(self.goal.given) if leaf in x.sides)
            bounds = [x for pair in sides for x in pair if leaf not in leaves(x)]
            others = [each for each in dict.fromkeys(leaves(form)) if each is not leaf]
            yield replaced(form, leaf, index), leaf, [number(0), number(1), *bounds, *others]
            for atom in (
                x for x in inner if x.name in ("log", "exp") and x.operands[0] is not leaf
            ):
                with suppress(NoMethod):
                    argument = atom.operands[0]
                    equation = algebra.term(argument) - algebra.term(index)
                    if len(line := algebra.coefficients(equation, leaf)) == 2:
                        solved = algebra.formula(-line[0] * line[1] ** -1)
                        if leaf not in leaves(solved):
                            function = algebra.simplified(replaced(form, leaf, solved))
                            yield function, argument, [number(1 if atom.name == "log" else 0)]

    def _from(self, function: Node, start: Node, end: Node) -> list[tuple[_Rank, Sequence[Move]]]:
        """The steps from `start` to `end`, with their rank, unless a sample is against them."""
        algebra, index, samples = self._algebra, self._index, self._samples
        at_start = algebra.term(first := bound_to(function, {index: start}))
        slope = algebra.term(derivative(function, index))
        values = {"d": bound_to(algebra.formula(slope), {index: end}), "x": end, "c": start}
        is_plausible = samples.may_hold(written("(x - c)*d >= 0", **values))
        has_value = len(samples.of(first)) or not len(samples.of(end))
        if not (is_plausible and has_value and samples.may_hold(compared(first, ">=", number(0)))):
            return []
        offsets = samples.of(written("x - c", **values))
        is_strict = "=" not in getattr(self.conclusion, "sign", "=")
        moves = []
        if at_start.constant is None:
            moves.append(move("have", statement=compared(first, ">=", number(0))))
        for own, low, high, is_met in (
            (function, start, end, offsets > 0),
            (applied("-", function), end, start, offsets < 0),
        ):
            arguments = {"index": index, "function": own, "low": low, "high": high}
            if np.any(is_met) or not len(offsets):
                moves.append(move("rises", **arguments, strictly=is_strict and at_start == ZERO))
        atoms = [x for x in algebra.atoms_in(slope) if _varies(x, index)]
        return [((at_start != ZERO, len(atoms), len(slope.above) + len(slope.below)), tuple(moves))]


def _varies(atom: Node, index: Index) -> bool:
    return is_transcendental(atom) and index in atom.unbound
