"""Chooses settings: values for the variables on which a claim's constants may depend."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, product
from operator import itemgetter
from typing import Any

import numpy as np

from margincheck.checks.formula import tree
from margincheck.checks.formula.building import joined
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import parts_of_type, variables_in
from margincheck.checks.kinds import Array, Variable
from margincheck.checks.kinds.distribution import is_certain
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.language import existence
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import NONTRIVIAL_SIZE, Case, Domain
from margincheck.checks.model.result import Witness
from margincheck.checks.orders.ratios import explicit
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import GLANCE
from margincheck.checks.search.serving import Reach, admits, shown
from margincheck.checks.search.tally import Tally, digits

_SETTINGS = Reach(5, 10)
_MOST_SETTINGS, _MOST_FAR, _MOST_TRIED = 4, 10, 200
_DRAWN = 40
_OF_A_SETTING = [Fraction(each) for each in ("1", "1/2", "2", "1/5", "5")]
_FAR_OUT = [Fraction(each) for each in ("1", "1/100", "100", "99/100", "101/100", "-100", "-1/100")]


def described(setting: Case, claim: Claim) -> str:
    numbers = {n: x for n, x in setting.items() if n.isidentifier() and n not in claim.over.arrays}
    arrays = dict.fromkeys(name.partition(".")[0] for name in setting if name in claim.over.arrays)
    return "at " + " and ".join(filter(None, [shown(numbers), *(f"one {x}" for x in arrays)]))


def with_the_setting(witness: Witness, setting: Case, claim: Claim) -> Witness:
    """A case of the claim at that setting, as one of the claim itself."""
    shown_setting = claim.over.without_unread(set(setting)).as_json(setting)
    rest = {name: value for name, value in witness.case.items() if name not in setting}
    return replace(witness, case={**shown_setting, **rest})


def moderate_settings(claim: Claim, budget: Budget, seed: int) -> list[Case]:
    """Values of the earlier variables that meet their premises: a plain one, and far ones."""
    names, own = existence.earlier_than_all(claim), _on_earlier_variables(claim)
    numbers = [name for name in names if name not in claim.over.arrays]
    for reach in (_SETTINGS, Reach()):
        limits = reach.premises(variant(claim, over=own.over))
        limited = variant(own, premises=[*limits, *own.premises])
        found = _listed(limited, names, _OF_A_SETTING)
        if len(found) < _MOST_SETTINGS - 1:
            found += _drawn(limited, names, budget, seed)
        if found:
            break
    return _distinct([*found[:1], *_extremes(found, numbers), *found[::-1]])[:_MOST_SETTINGS]


def far_settings(claim: Claim) -> list[Case]:
    """Settings at the ends of what the premises allow. It is empty unless all are numbers."""
    names = existence.earlier_than_all(claim)
    if not names or claim.over.arrays or claim.is_asymptotic:
        return []
    found = _listed(_on_earlier_variables(claim), names, _FAR_OUT)
    return _distinct(_extremes(found, names))[:_MOST_FAR]


def _on_earlier_variables(claim: Claim) -> Claim:
    """A claim that holds wherever the earlier variables meet the premises on them alone."""
    names, own = existence.earlier_than_all(claim), without_limits(claim)
    premises = [each for each in own.premises if variables_in(each) <= {*names, *claim.constants}]
    # A search moves only the variables that a claim reads.
    read = [each for each in parts_of_type(tree.Variable, *claim.formulas) if each.name in names]
    always = joined("and", [written("norm(x) >= 0", x=each) for each in read] or [written("1 > 0")])
    domain = own.over.without_unread(set(names))
    return variant(own, over=domain, premises=premises, conclusion=always, steps=(), using=())


def _listed(claim: Claim, names: Sequence[str], values: Sequence[Fraction]) -> list[Case]:
    """The settings, made of these values, that meet the claim's premises."""
    tally = Tally(claim)
    options = [_admitted(claim.over.variables[name], values) for name in names]
    settings = (dict(zip(names, each, strict=True)) for each in _choices(options))
    return [
        each
        for each in _distinct(islice(settings, _MOST_TRIED))
        if tally.check(each, if_decidable=True).status is Status.HOLDS
    ]


def _choices(options: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    """One of each list. All move together first; then one leaves its first value, then two do."""
    if not all(options):
        return
    for place in range(max(map(len, options))):
        yield tuple(each[place] if place < len(each) else each[0] for each in options)
    for count in range(1, len(options) + 1):
        for moved in combinations(range(len(options)), count):
            yield from product(*(x[1:] if i in moved else x[:1] for i, x in enumerate(options)))


def _drawn(claim: Claim, names: Sequence[str], budget: Budget, seed: int) -> list[Case]:
    """Settings with few digits, from a short search. Others may need extreme constants."""
    search = Investigation(
        claim, replace(GLANCE.budget, cases=_DRAWN, deadline=budget.deadline), seed
    )
    search.refute()
    found: list[Case] = [{name: each[name] for name in names} for each in search.tally.holding]
    found = [each for each in found if not _is_trivial(each, claim.over)] or found
    simplest = sorted(found, key=lambda setting: sum(map(digits, setting.values())))
    # A pass needs cases of some size, and a setting may fix the size of them all.
    lengths = [name for name in names if name in claim.over.size_names and name.isidentifier()]
    large = [x for x in simplest if all(x[name] >= NONTRIVIAL_SIZE for name in lengths)]
    return _distinct([*large[:1], *simplest[::2]])[:_MOST_SETTINGS]


def _is_trivial(setting: Case, domain: Domain) -> bool:
    """Whether an array is 0, a function is constant or a law has one value."""
    return any(is_certain(setting, law) for law in (*domain.laws, *domain.products)) or any(
        kind.is_trivial(setting[name]) or not np.any(setting[name])
        for name, kind in domain.arrays.items()
        if name in setting
    )


def _admitted(kind: Variable, values: Iterable[Fraction]) -> list[Any]:
    """The values that the kind admits. Arrays have none to list, but for a function of a number."""
    if isinstance(kind, Array):
        return kind.plain_ones() if isinstance(kind, FunctionTable) else []
    return [kind.read(each, "") for each in values if admits(kind, each)]


def _extremes(settings: Sequence[Case], names: Sequence[str]) -> list[Case]:
    """The settings in which the sum of these variables is greatest and least, and then each one."""
    keys: list[Callable[[Case], Any]] = [lambda setting: sum(setting[name] for name in names)]
    keys += map(itemgetter, names)
    return [end(settings, key=key) for key in keys for end in (max, min) if settings and names]


def _distinct(settings: Iterable[Case]) -> list[Case]:
    return list({tuple(each.values()): each for each in settings}.values())


def without_limits(claim: Claim) -> Claim:
    """A variable that is large or small gets a fixed threshold."""
    return explicit(claim, 1) if claim.is_asymptotic else claim
