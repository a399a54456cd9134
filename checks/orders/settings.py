"""Chooses settings: values for the variables on which a claim's constants may depend."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from operator import itemgetter

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import variables_in
from margincheck.checks.kinds import Array
from margincheck.checks.language import existence
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.orders.ratios import explicit
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import GLANCE
from margincheck.checks.search.serving import Reach, admits, shown

_SETTINGS = Reach(5, 10)
_MOST_SETTINGS = 4
_OF_A_SETTING = [Fraction(each) for each in ("1", "1/2", "2", "1/5", "5")]


def described(setting: Case, claim: Claim) -> str:
    numbers = {n: x for n, x in setting.items() if n.isidentifier() and n not in claim.over.arrays}
    arrays = dict.fromkeys(name.partition(".")[0] for name in setting if name in claim.over.arrays)
    return " at " + " and ".join(filter(None, [shown(numbers), *(f"one {x}" for x in arrays)]))


def moderate_settings(claim: Claim, budget: Budget, seed: int) -> list[Case]:
    """Values of the earlier variables that meet their premises: a plain one, and far ones."""
    names = existence.earlier_than_all(claim)
    own = without_limits(claim)
    premises = [each for each in own.premises if variables_in(each) <= {*names, *claim.constants}]
    domain = own.over.without_unread(set(names))
    own = variant(
        own, over=domain, premises=premises, conclusion=written("1 > 0"), steps=(), using=()
    )
    numbers = {n: x for n, x in domain.variables.items() if not isinstance(x, Array)}
    for reach in (_SETTINGS, Reach()):
        limits = reach.premises(variant(claim, over=domain))
        search = Investigation(
            variant(own, premises=[*limits, *premises]),
            replace(GLANCE.budget, deadline=budget.deadline),
            seed,
        )
        if len(numbers) == len(domain.variables):
            options = (
                [kind.read(x, "") for x in _OF_A_SETTING if admits(kind, x)]
                for kind in numbers.values()
            )
            search.replay(
                dict(zip(numbers, x, strict=True)) for x in islice(product(*options), 200)
            )
        plain = list(search.tally.holding)
        if len(plain) < _MOST_SETTINGS - 1:
            search.refute()
            plain += sorted(search.tally.holding[len(plain) :], key=search.tally.complexity)[::3][
                :8
            ]
        if plain:
            break
    cases: list[Case] = [{name: each[name] for name in names} for each in plain]
    far = [x(cases, key=itemgetter(n)) for n in names if n in numbers for x in (max, min) if cases]
    return list({tuple(x.values()): x for x in (*cases[:1], *far, *cases[::-1])}.values())[
        :_MOST_SETTINGS
    ]


def without_limits(claim: Claim) -> Claim:
    """A variable that is large or small gets a fixed threshold."""
    return explicit(claim, 1) if claim.is_asymptotic else claim
