"""The quantities of points and spectra, as unknowns. All are non-negative; facts say the rest."""

import math

from margincheck.checks.model.quantity import Definition
from margincheck.checks.proving.conditions import every, some
from margincheck.checks.proving.encoding import Alternatives, Number
from margincheck.checks.proving.terms import ONE, ZERO, NoMethod, Term, Unknowns
from margincheck.checks.quantities import auxiliary, points, spectra

_AT_ZERO = {
    spectra.trace.definition: spectra.tail.definition,
    points.radius2.definition: points.tail_radius2.definition,
}
_SIZES = {each.definition for each in (spectra.d, points.d, points.m)}
_FINITE = {each.definition for each in (points.margin, points.trace, *auxiliary.FINITE)}
_FINITE |= {points.lambda_min.definition, points.lambda_max.definition}


class Vocabulary:
    """`places` are the indices at which a quantity was read, and `margins` those of kγ."""

    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns = unknowns
        self.places: dict[str, Term] = {}
        self.margins: dict[str, Term] = {}

    def size(self, axis: str) -> Term:
        return self._unknowns.get(axis, "size", is_whole=True, sign="> 0")

    def at(self, definition: Definition, place: Term) -> Term:
        """An eigenvalue's place is the number of those before it."""
        self.places.setdefault(place.key, place)
        return self._unknowns.get(definition.name, place.key, sign=">= 0")

    def call(self, definition: Definition, *arguments: Number) -> Alternatives:
        unknowns, name = self._unknowns, definition.name
        if definition in _SIZES:
            return [(True, self.size(name))]
        if definition in _FINITE:
            return [(True, unknowns.get(name, None, is_whole=definition.integer, sign=">= 0"))]
        if definition in _AT_ZERO:
            return [(True, self.at(_AT_ZERO[definition], ZERO))]
        if definition in (points.trace_inverse.definition, auxiliary.hardest_form.definition):
            flag = unknowns.get("dependent", None, is_whole=True)
            no, yes = (unknowns.compare(flag, "==", value) for value in (ZERO, ONE))
            unknowns.define(some(no, yes))
            infinite = [(yes, math.inf)] * (definition is points.trace_inverse.definition)
            return [(no, unknowns.get(name, None, sign=">= 0")), *infinite]
        if definition in (*_AT_ZERO.values(), spectra.eigenvalue.definition):
            return self._indexed(definition, *arguments)
        if definition is not spectra.k_gamma.definition:
            raise NoMethod(f"it knows nothing of {name}")
        if isinstance(margin := arguments[0], float):
            return []
        self.margins.setdefault(margin.key, margin)
        found = unknowns.get(name, margin.key, is_whole=True, sign="> 0")
        return [(every(unknowns.has_value(margin), unknowns.compare(margin, ">")), found)]

    def _indexed(self, definition: Definition, index: Number) -> Alternatives:
        if isinstance(index, float):
            return []
        whole = self._unknowns.floor(index)
        place = whole - ONE if definition is spectra.eigenvalue.definition else whole
        compare = self._unknowns.compare
        is_index = every(compare(whole, "==", index), compare(place, ">="))
        return [(is_index, self.at(definition, place))] if is_index else []
