"""A claim with a constant that exists, and the ordinary claims that are derived from it.

A premise that reads a constant, and no variable declared after it, says which values it may take.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from fractions import Fraction

from margincheck.checks.formula import quantifiers
from margincheck.checks.formula.binding import new_index, substituted
from margincheck.checks.formula.building import joined
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.layouts import of_value
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Logic,
    Named,
    Node,
    OverKind,
    Variable,
    conjuncts,
    definitions_in,
    parts_of_type,
    unnamed,
    variables_in,
)
from margincheck.checks.kinds import NUMBERS, Real
from margincheck.checks.kinds.distribution import parts_of
from margincheck.checks.language.kind_names import members_of
from margincheck.checks.model.claim import Claim, variant, without_unread
from margincheck.checks.model.domain import Case, Existing
from margincheck.checks.model.result import Verdict
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.data import inputs
from margincheck.theory.errors import Undecided

Values = Mapping[str, Fraction]


def earlier_than_all(claim: Claim) -> list[str]:
    """The variables that are read, and on which every constant may depend."""
    first = next(iter(claim.existing.values()))
    return [name for name in first.earlier if name in claim.variable_names]


def earlier_than_some(claim: Claim) -> list[str]:
    *_, last = claim.existing.values()
    return [name for name in last.earlier if name in claim.variable_names]


def has_later_variables(claim: Claim) -> bool:
    return bool(claim.variable_names - set(earlier_than_all(claim)))


def limits_a_constant(premise: Node, claim: Claim) -> bool:
    read = variables_in(premise)
    own = [each for name, each in claim.existing.items() if name in read]
    if not own or definitions_in(premise):
        return False
    return read <= {*own[-1].earlier, *claim.existing, *claim.constants}


def with_values(claim: Claim, values: Values) -> Claim:
    """The claim for these values. It fails where they are past their limits."""
    premises = list(claim.premises)
    limits = [each for each in conjuncts(*premises) if limits_a_constant(each, claim)]
    if limits:
        premises = [each for each in conjuncts(*premises) if each not in limits]
    conclusion = joined("and", [*limits, claim.conclusion]) if limits else claim.conclusion
    constants = {**claim.constants, **values}
    return variant(claim, premises=premises, conclusion=conclusion, constants=constants)


def with_formulas(claim: Claim, formulas: Mapping[str, Node]) -> Claim:
    """The claim with a formula in the place of each constant."""
    *premises, conclusion = (substituted(each, formulas) for each in claim.formulas)
    return variant(claim, premises=premises, conclusion=conclusion, expected=Verdict.HELD)


def on_each_case(claim: Claim) -> Claim:
    """Says that each case has some values that serve for it. The claim implies that."""
    premises = list(conjuncts(*claim.premises))
    reading = [each for each in premises if not variables_in(each).isdisjoint(claim.existing)]
    limits = [each for each in reading if limits_a_constant(each, claim)]
    said = claim.conclusion
    if others := [each for each in reading if each not in limits]:
        said = Logic("implies", (joined("and", others), said))
    said = joined("and", [*limits, said])
    for name, (kind, _) in reversed(claim.existing.items()):
        index, keyword = new_index(name, [said]), next(x for x in NUMBERS if NUMBERS[x] == kind)
        members = members_of(kind, index)
        said = OverKind(
            "any", index, kind, keyword, (), (), substituted(said, {name: index}), members
        )
    # A premise that reads no constant keeps its name, by which the search knows a function's class.
    kept = [x for x in claim.premises if variables_in(x).isdisjoint(claim.existing)]
    kept += [x for x in premises if x not in reading and x not in conjuncts(*kept)]
    plain = {"steps": (), "using": (), "expected": Verdict.HELD}
    return variant(claim, premises=kept, conclusion=said, **plain)


def values_for(claim: Claim, case: Case) -> Values:
    """Rational values that serve on this one case. It is empty if none are found."""
    said = on_each_case(claim).conclusion
    assert isinstance(said, OverKind)
    try:
        chosen = quantifiers.settled(Evaluation({**case, **claim.constants}), said).witness or {}
    except (Undefined, Undecided):
        return {}
    pairs = zip(claim.existing, chosen.values(), strict=False)
    return {name: inputs.rational_number(value, name) for name, value in pairs}


def for_some_value(claim: Claim, name: str) -> Claim:
    """The claim that some positive value of a named constant serves."""
    domain = copy(claim.over)
    domain.existing = {name: Existing(Real(), ())}
    constants = {each: value for each, value in claim.constants.items() if each != name}
    return variant(claim, over=domain, constants=constants)


def as_variables(claim: Claim) -> Claim:
    """The claim with each constant as one more variable."""
    domain = copy(claim.over)
    domain.variables = {**domain.variables, **{n: x.kind for n, x in claim.existing.items()}}
    domain.existing = {}
    return variant(claim, over=domain, steps=(), using=())


def at_setting(claim: Claim, setting: Case) -> Claim:
    """The claim for these values of some of its variables. A size stays one, and has a premise."""
    sizes = {name: value for name, value in setting.items() if name in claim.over.size_names}
    fixed = {
        each.name: _in_place_of(each, setting[each.name])
        for each in parts_of_type(Variable, *claim.formulas)
        if each.name in setting and each.name not in sizes
    }
    *premises, conclusion = (substituted(each, fixed) for each in claim.formulas)
    # These come first, since an array that is written out fits no other size.
    premises[:0] = [written("n == k", n=Variable(name), k=value) for name, value in sizes.items()]
    domain = copy(claim.over)
    domain.variables = {n: kind for n, kind in domain.variables.items() if n not in fixed}
    domain.declared = tuple(name for name in domain.declared if name not in fixed)
    domain.count_names = tuple(name for name in domain.count_names if name not in fixed)
    domain.laws = tuple(x for x in domain.laws if parts_of(x).atoms not in fixed)
    domain.products = tuple(x for x in domain.products if parts_of(x).atoms not in fixed)
    own = variant(claim, over=domain, premises=premises, conclusion=conclusion, steps=(), using=())
    return without_unread(own)


def _in_place_of(variable: Variable, value: object) -> Node:
    """The value, with the variable's own shape and name."""
    found = unnamed(of_value(value))
    return Named(
        variable.name, replace(found, shape=variable.shape) if isinstance(found, Apply) else found
    )
