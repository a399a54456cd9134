"""The quantities of points and spectra, as unknowns. All are non-negative; facts say the rest."""

import math

from margincheck.checks.formula.definition import Definition
from margincheck.checks.kernel.encoding.conditions import every, some
from margincheck.checks.kernel.encoding.numbers import Alternatives, Number
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term, Unknowns
from margincheck.checks.preludes import points, spectra

_AT_ZERO = {
    spectra.trace: spectra.tail,
    points.radius2: points.tail_radius2,
}
_BY_DEFINITION = {points.margin_by_definition, points.sdp_value}
_SIZES = {spectra.d, points.d, points.m}
_FINITE = {points.margin, points.trace, points.set_k, points.lambda_min, points.lambda_max}


class Vocabulary:
    """Makes the unknowns for the words, and notes where the goal reads them.

    A place is an index j at which tail(j), eigenvalue(j + 1) or tail_radius2(j) is read. `margins`
    has the arguments of kγ. The facts are then stated at just those.
    """

    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns = unknowns
        self.places: dict[str, Term] = {}
        self.margins: dict[str, Term] = {}

    def size(self, axis: str) -> Term:
        return self._unknowns.get(axis, "size", is_whole=True, sign="> 0")

    def at(self, definition: Definition, place: Term) -> Term:
        """The unknown for a word at a place.

        An eigenvalue's place is the number of those before it.
        """
        if not self._unknowns.depends(place):
            self.places.setdefault(place.key, place)
        return self._unknowns.get(definition.name, place, sign=">= 0")

    def call(self, definition: Definition, *arguments: Number) -> Alternatives:
        unknowns, name = self._unknowns, definition.name
        if definition in _SIZES:
            return [(True, self.size(name))]
        if definition in _FINITE:
            return [(True, unknowns.get(name, None, is_whole=definition.integer, sign=">= 0"))]
        if definition in _AT_ZERO:
            return [(True, self.at(_AT_ZERO[definition], ZERO))]
        if definition in (points.trace_inverse, points.hardest_form):
            flag = unknowns.get("dependent", None, is_whole=True)
            no, yes = (unknowns.compare(flag, "==", value) for value in (ZERO, ONE))
            unknowns.define(some(no, yes))
            infinite = [(yes, math.inf)] * (definition is points.trace_inverse)
            return [(no, unknowns.get(name, None, sign=">= 0")), *infinite]
        if definition in (*_AT_ZERO.values(), spectra.eigenvalue):
            return self._indexed(definition, *arguments)
        if definition in _BY_DEFINITION:
            has_value = definition is points.margin_by_definition or unknowns.flag(name)
            return [(has_value, unknowns.get(f"atom {name}"))]
        if definition is not spectra.k_gamma:
            raise NoMethod(f"it knows nothing of {name}")
        if isinstance(margin := arguments[0], float):
            return []
        if not unknowns.depends(margin):
            self.margins.setdefault(margin.key, margin)
        found = unknowns.get(name, margin, is_whole=True, sign="> 0")
        return [(every(unknowns.has_value(margin), unknowns.compare(margin, ">")), found)]

    def _indexed(self, definition: Definition, index: Number) -> Alternatives:
        if isinstance(index, float):
            return []
        whole = self._unknowns.floor(index)
        place = whole - ONE if definition is spectra.eigenvalue else whole
        compare = self._unknowns.compare
        is_index = every(compare(whole, "==", index), compare(place, ">="))
        return [(is_index, self.at(definition, place))] if is_index else []
