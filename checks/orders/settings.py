"""Chooses settings: values for the variables on which a claim's constants may depend."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from operator import itemgetter
from typing import Any

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import variables_in
from margincheck.checks.kinds import Array, Variable
from margincheck.checks.language import existence
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.orders.ratios import explicit
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import GLANCE
from margincheck.checks.search.serving import Reach, admits, shown
from margincheck.checks.search.tally import Tally

_SETTINGS = Reach(5, 10)
_MOST_SETTINGS, _MOST_FAR, _MOST_TRIED = 4, 6, 200
_OF_A_SETTING = [Fraction(each) for each in ("1", "1/2", "2", "1/5", "5")]
_FAR_OUT = [Fraction(each) for each in ("1", "1/100", "100", "99/100", "101/100", "-100", "-1/100")]


def described(setting: Case, claim: Claim) -> str:
    numbers = {n: x for n, x in setting.items() if n.isidentifier() and n not in claim.over.arrays}
    arrays = dict.fromkeys(name.partition(".")[0] for name in setting if name in claim.over.arrays)
    return "at " + " and ".join(filter(None, [shown(numbers), *(f"one {x}" for x in arrays)]))


def moderate_settings(claim: Claim, budget: Budget, seed: int) -> list[Case]:
    """Values of the earlier variables that meet their premises: a plain one, and far ones."""
    names, own = existence.earlier_than_all(claim), _on_earlier_variables(claim)
    domain = own.over
    numbers = {n: x for n, x in domain.variables.items() if not isinstance(x, Array)}
    for reach in (_SETTINGS, Reach()):
        limits = reach.premises(variant(claim, over=domain))
        search = Investigation(
            variant(own, premises=[*limits, *own.premises]),
            replace(GLANCE.budget, deadline=budget.deadline),
            seed,
        )
        if len(numbers) == len(domain.variables):
            options = product(*(_admitted(kind, _OF_A_SETTING) for kind in numbers.values()))
            search.replay(dict(zip(numbers, x, strict=True)) for x in islice(options, _MOST_TRIED))
        plain = list(search.tally.holding)
        if len(plain) < _MOST_SETTINGS - 1:
            search.refute()
            plain += sorted(search.tally.holding[len(plain) :], key=search.tally.complexity)[::3][
                :8
            ]
        if plain:
            break
    cases: list[Case] = [{name: each[name] for name in names} for each in plain]
    far = _extremes(cases, [name for name in names if name in numbers])
    return _distinct([*cases[:1], *far, *cases[::-1]])[:_MOST_SETTINGS]


def far_settings(claim: Claim) -> list[Case]:
    """Settings at the ends of what the premises allow. It is empty unless all are numbers."""
    names = existence.earlier_than_all(claim)
    if not names or claim.over.arrays or claim.is_asymptotic:
        return []
    own = _on_earlier_variables(claim)
    tally, allowed = Tally(own), []
    options = [_admitted(own.over.variables[name], _FAR_OUT) for name in names]
    for values in islice(product(*options), _MOST_TRIED):
        setting = dict(zip(names, values, strict=True))
        if tally.check(setting, if_decidable=True).status is Status.HOLDS:
            allowed.append(setting)
    by_sum = sorted(allowed, key=lambda setting: sum(setting.values()))
    return _distinct([*by_sum[:1], *by_sum[-1:], *_extremes(allowed, names)])[:_MOST_FAR]


def _on_earlier_variables(claim: Claim) -> Claim:
    """A claim that holds wherever the earlier variables meet the premises on them alone."""
    names, own = existence.earlier_than_all(claim), without_limits(claim)
    premises = [each for each in own.premises if variables_in(each) <= {*names, *claim.constants}]
    domain = own.over.without_unread(set(names))
    return variant(
        own, over=domain, premises=premises, conclusion=written("1 > 0"), steps=(), using=()
    )


def _admitted(kind: Variable, values: Iterable[Fraction]) -> list[Any]:
    assert not isinstance(kind, Array)
    return [kind.read(each, "") for each in values if admits(kind, each)]


def _extremes(settings: Sequence[Case], names: Iterable[str]) -> list[Case]:
    """For each name, the first setting in which it is greatest, and the first where it is least."""
    return [end(settings, key=itemgetter(name)) for name in names for end in (max, min) if settings]


def _distinct(settings: Iterable[Case]) -> list[Case]:
    return list({tuple(each.values()): each for each in settings}.values())


def without_limits(claim: Claim) -> Claim:
    """A variable that is large or small gets a fixed threshold."""
    return explicit(claim, 1) if claim.is_asymptotic else claim
