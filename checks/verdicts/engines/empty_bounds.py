"""Bounds on a probability that say nothing, such as P(...) <= 2*exp(t) for a positive t.

Each P is replaced by any number from 0 to 1, and that statement gets a short search of its own.
If it has no counterexample either, the bound never ruled out any probability.
"""

from collections.abc import Iterator
from copy import copy

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Node,
    Order,
    Range,
    Recurrence,
    Variable,
    conjuncts,
    distinct_parts,
    has,
    number,
    shape_of,
    unnamed,
    variables_in,
)
from margincheck.checks.kinds import Real
from margincheck.checks.language.outcomes import Status
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, variant, without_unread
from margincheck.checks.model.evidence import EmptyBound
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.verdicts.inquiry import Inquiry

_SEARCH = Budget(cases=0, searched=1200)
_SHARE_OF_TIME = 1 / 4
_LEAST_SEARCHED = 300  # cases that the optimiser must have tried, if the clock stops it
_ZERO_AND_ONE = {number(0), number(1)}


def empty_bounds(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[EmptyBound]:
    """A warning for each part of the conclusion that held whatever its probabilities were."""
    claim = inquiry.claim
    if not claim.chances or claim.existing or any(has(each, Order) for each in claim.formulas):
        return
    search = _SEARCH.within(budget.seconds_left * _SHARE_OF_TIME)
    for part in dict.fromkeys(conjuncts(claim.conclusion)):
        general = _for_any_probability(claim, part)
        if general and _survives(general, search, inquiry.seed):
            yield EmptyBound(_sentence(part, claim))


def _is_probability(node: Node) -> bool:
    """Whether it is a P, or the mean of what is either 0 or 1."""
    if not isinstance(node, Chance):
        return False
    body = unnamed(node.body)
    is_indicator = isinstance(body, Choice) and {body.then, body.otherwise} == _ZERO_AND_ONE
    return node.word == "P" or is_indicator


def _for_any_probability(claim: Claim, part: Node) -> Claim | None:
    """The claim that this part holds with any numbers from 0 to 1 in the place of its P's."""
    if any(map(_mixes_probabilities, distinct_parts(part))):
        return None
    names: dict[object, str] = {}

    def changed(node: Node) -> Node:
        if _is_probability(node):
            # A P that reads an index may have another value at each place where it is written.
            name = names.setdefault(object() if node.unbound else node, f"[P{len(names)}]")
            return applied("min", 1, applied("max", 0, Variable(name)))
        return node if isinstance(node, Chance | Recurrence) else node.mapped(changed)

    conclusion = changed(part)
    if not names:
        return None
    domain = copy(claim.over)
    # A Real leaves out its bounds, so these are wider, and the formula cuts them back to 0 and 1.
    domain.variables = domain.variables | dict.fromkeys(names.values(), Real(-1, 2))
    domain.declared = (*domain.declared, *names.values())
    general = variant(claim, over=domain, conclusion=conclusion, steps=(), using=())
    if is_sampled(general):
        general = variant(general, premises=[x for x in claim.premises if not has(x, Chance)])
    return _with_sizes_as_numbers(without_unread(general))


def _mixes_probabilities(node: Node) -> bool:
    """Whether one number cannot stand for all the P's of a range, as in an alternating sum."""
    if not isinstance(node, Range) or node.word == "all" or _is_probability(unnamed(node.body)):
        return False
    return any(_is_probability(x) and node.index in x.unbound for x in distinct_parts(node))


def _with_sizes_as_numbers(claim: Claim) -> Claim:
    """A size that only the P's read is now a plain number, which the search takes much further."""
    working = {
        name
        for kind in claim.over.arrays.values()
        for axis in kind.axes
        for name in getattr(axis, "names", [axis])
    }
    for node in distinct_parts(*claim.formulas):
        working |= variables_in(*shape_of(node))
        if isinstance(node, Range):
            working |= variables_in(node.first, node.last)
        elif isinstance(node, Chance | Recurrence):
            working |= variables_in(node)
    domain = copy(claim.over)
    domain.size_names = tuple(name for name in domain.size_names if name in working)
    return variant(claim, over=domain)


def _survives(claim: Claim, budget: Budget, seed: int) -> bool:
    """Whether a search finds no counterexample, and no sign of one at a larger size."""
    investigation = Investigation(claim, budget, seed)
    if investigation.refute():
        return False
    if budget.expired and investigation.searched < _LEAST_SEARCHED:
        return False
    tally = investigation.tally
    if tally.counts[Status.UNDECIDED] or tally.cases <= tally.counts[Status.TOO_CLOSE]:
        return False
    return not investigation.is_closest_at_limit


def _sentence(part: Node, claim: Claim) -> str:
    if isinstance(part, Comparison) and part.sign in ("<", "<=", ">", ">="):
        lower, upper = part.sides if part.sign in ("<", "<=") else reversed(part.sides)
        for side, bound, reach in ((lower, upper, "below 1"), (upper, lower, "above 0")):
            if _is_probability(unnamed(side)) and not has(bound, Chance):
                return (
                    f"the bound {text(bound, claim.constants)} is never {reach} on the cases that"
                    " were tried, so there it says nothing of a probability"
                )
    return (
        f"{text(part, claim.constants)} holds for any probability from 0 to 1 on the cases that"
        " were tried, so there its bound says nothing"
    )
