"""Which sizes a claim speaks of, by its premises on sizes alone, such as n <= 20."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, islice, product
from typing import Any, TypeAlias

from margincheck.checks.language import laws
from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.logic import conjuncts
from margincheck.checks.language.nodes import Chance
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.quantity import Undefined, definitions_in, symbols_in
from margincheck.theory.errors import Undecided

SizeTest: TypeAlias = Callable[[tuple[tuple[str, int], ...]], bool]
_SMALL, _MOST_TRIED = 10, 2000


def allowed_sizes(claim: Claim) -> SizeTest:
    names = {*claim.over.size_names, *claim.constants}
    premises = [
        each
        for each in conjuncts(*claim.given)
        if symbols_in(each) <= names and not definitions_in(each) and not each.has(Chance)
    ]

    @cache
    def allows(pairs: tuple[tuple[str, int], ...]) -> bool:
        sizes: dict[str, Any] = dict(pairs)
        if not all(claim.over.variables[x].admits(sizes[x], sizes) for x in claim.over.size_names):
            return False
        try:
            evaluation = Evaluation({**sizes, **claim.constants})
            return evaluation.every(premises, True, guarded=False).holds
        except (Undefined, Undecided):
            return False

    return allows


@lru_cache(maxsize=64)
def is_sampled(claim: Claim) -> bool:
    """Whether it has a P or an E that is no short sum at any size that it allows."""
    if not laws.chances_in(claim):
        return False
    allows, fits, axes = allowed_sizes(claim), summable_sizes(claim), claim.over.axes
    small = islice(product(range(1, _SMALL + 1), repeat=len(axes)), _MOST_TRIED)
    equal = ((size,) * len(axes) for size in range(_SMALL, laws.MAX_OUTCOMES))
    choices = (tuple(zip(axes, sizes, strict=True)) for sizes in chain(small, equal))
    return not any(fits(pairs) and allows(pairs) for pairs in choices)


def summable_sizes(claim: Claim) -> SizeTest:
    """Those at which each P and E has few enough outcomes to sum."""
    chances = laws.chances_in(claim)

    @cache
    def fits(pairs: tuple[tuple[str, int], ...]) -> bool:
        sizes = dict(pairs)

        def length(node: Any) -> int:
            return int(node) if node.is_Integer else sizes[node.name]

        return all(laws.outcomes(each, length) <= laws.MAX_OUTCOMES for each in chances)

    return fits
