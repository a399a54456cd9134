"""The quantities of points and spectra, as unknowns. All are non-negative; facts say the rest."""

import math

from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, Variable, Word
from margincheck.checks.kernel.encoding import meanings
from margincheck.checks.kernel.encoding.conditions import every, some
from margincheck.checks.kernel.encoding.numbers import Alternatives, Number
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.plain import has_value
from margincheck.checks.preludes import points, spectra

_AT_ZERO = {
    spectra.trace: spectra.tail,
    points.radius2: points.tail_radius2,
}
_SIZES = {spectra.d, points.d, points.m}
_FINITE = {points.margin, points.trace, points.set_k, points.lambda_min, points.lambda_max}


class Vocabulary:
    """Makes the unknowns for the words, and notes where the goal reads them.

    A place is an index j at which tail(j), eigenvalue(j + 1) or tail_radius2(j) is read. `margins`
    has the arguments of kγ. The facts are then stated at just those.
    """

    def __init__(self, unknowns: Unknowns, array: str | None) -> None:
        self._unknowns = unknowns
        self._sizes = {"d": spectra.d} if array == "spectrum" else {"m": points.m, "d": points.d}
        self.places: dict[str, Term] = {}
        self.margins: dict[str, Term] = {}

    def size(self, axis: str) -> Term:
        def means() -> Node:
            return Word(self._sizes[axis]) if axis in self._sizes else Variable(axis)

        return self._unknowns.get(axis, "size", is_whole=True, sign="> 0", means=means)

    def at(self, definition: Definition, place: Term) -> Term:
        """The unknown for a word at a place.

        An eigenvalue's place is the number of those before it.
        """
        if not self._unknowns.depends(place):
            self.places.setdefault(place.key, place)
        argument = place + ONE if definition is spectra.eigenvalue else place
        means = self._word(definition, argument)
        return self._unknowns.get(definition.name, place, sign=">= 0", means=means)

    def call(self, definition: Definition, *arguments: Number) -> Alternatives:
        unknowns, name, means = self._unknowns, definition.name, self._word(definition)
        if definition in _SIZES:
            return [(True, self.size(name))]
        if definition in _FINITE:
            is_whole = definition.integer
            return [(True, unknowns.get(name, None, is_whole=is_whole, sign=">= 0", means=means))]
        if definition in _AT_ZERO:
            return [(True, self.at(_AT_ZERO[definition], ZERO))]
        if definition in (points.trace_inverse, points.hardest_form):
            return self._of_the_inverse(definition)
        if definition in (*_AT_ZERO.values(), spectra.eigenvalue):
            return self._indexed(definition, *arguments)
        if definition is points.margin_by_definition:
            return [(True, unknowns.get(f"atom {name}", means=means))]
        if definition is points.sdp_value:
            exists = unknowns.flag(name, means=lambda: has_value(means()))
            return [(exists, unknowns.get(f"atom {name}", means=means))]
        if definition is spectra.k_gamma:
            return self._adapted_dimension(*arguments)
        raise NoMethod(f"it knows nothing of {name}")

    def _word(self, definition: Definition, *arguments: Term) -> meanings.Meaning:
        return lambda: Word(definition, tuple(map(self._unknowns.formula, arguments)))

    def _of_the_inverse(self, definition: Definition) -> Alternatives:
        """For dependent points, the trace of G⁻¹ is infinite and its hardest form has no value."""

        def is_dependent() -> Node:
            return meanings.indicator(written("x == oo", x=Word(points.trace_inverse)))

        unknowns, means = self._unknowns, self._word(definition)
        flag = unknowns.get("dependent", None, is_whole=True, means=is_dependent)
        no, yes = (unknowns.compare(flag, "==", value) for value in (ZERO, ONE))
        unknowns.define(some(no, yes))
        yield no, unknowns.get(definition.name, None, sign=">= 0", means=means)
        if definition is points.trace_inverse:
            yield yes, math.inf

    def _adapted_dimension(self, margin: Number) -> Alternatives:
        if isinstance(margin, float):
            return []
        unknowns, means = self._unknowns, self._word(spectra.k_gamma, margin)
        if not unknowns.depends(margin):
            self.margins.setdefault(margin.key, margin)
        found = unknowns.get("k_gamma", margin, is_whole=True, sign="> 0", means=means)
        return [(every(unknowns.has_value(margin), unknowns.compare(margin, ">")), found)]

    def _indexed(self, definition: Definition, index: Number) -> Alternatives:
        if isinstance(index, float):
            return []
        whole = self._unknowns.floor(index)
        place = whole - ONE if definition is spectra.eigenvalue else whole
        compare = self._unknowns.compare
        is_index = every(compare(whole, "==", index), compare(place, ">="))
        return [(is_index, self.at(definition, place))] if is_index else []
