"""Which sizes a claim speaks of, by its premises on sizes alone, such as n <= 20."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, lru_cache, partial
from itertools import chain, islice, product
from typing import TypeAlias

from margincheck.checks.formula import summing
from margincheck.checks.formula.building import polynomial
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.laws import DRAW, is_continuous, is_declared
from margincheck.checks.formula.scope import MAX_ENTRIES, MAX_SIDE
from margincheck.checks.formula.tails import tail_of
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Comparison,
    Node,
    Random,
    Variable,
    applies,
    conjuncts,
    definitions_in,
    distinct_parts,
    has,
    number,
    parts_of_type,
    shape_of,
    variables_in,
)
from margincheck.checks.kinds.axes import Size, length_of
from margincheck.checks.kinds.distribution import parts_of
from margincheck.checks.language.counts import only_counted
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.entry import SearchLimit, past_its_limit
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.operations.learning import FEW_ATOMS
from margincheck.theory.errors import Undecided

SizeTest: TypeAlias = Callable[[tuple[tuple[str, int], ...]], bool]
_SMALL, _MOST_TRIED = 10, 2000


def allowed_sizes(claim: Claim, counts: Sequence[str] = ()) -> SizeTest:
    """Returns a test of the premises on sizes alone. It may be given some `counts` too."""
    names = {*claim.over.size_names, *counts, *claim.constants}
    premises = [
        each
        for each in conjuncts(*claim.size_premises, *claim.premises)
        if variables_in(each) <= names and not definitions_in(each) and not has(each, Chance)
    ]
    # A premise on a matrix, such as I(n), costs too much to decide at every size beforehand.
    premises = [each for each in premises if not any(map(shape_of, distinct_parts(each)))]

    @cache
    def allows(pairs: tuple[tuple[str, int], ...]) -> bool:
        sizes: Case = dict(pairs)
        if not all(claim.over.variables[x].admits(sizes[x], sizes) for x in claim.over.size_names):
            return False
        for kind in claim.over.arrays.values():
            most = MAX_ENTRIES if len(kind.axes) == 1 else 2 * MAX_SIDE
            if not all(1 <= length_of(x, sizes) <= most for x in kind.axes if isinstance(x, Size)):
                return False
        try:
            evaluation = Evaluation({**sizes, **claim.constants})
            return evaluation.every(premises).holds
        except (Undefined, Undecided):
            return False

    return allows


def with_two_atoms(claim: Claim) -> Claim | None:
    """The claim for laws on two atoms, if some number of draws then costs no work."""
    if not claim.over.laws:
        return None
    domain = copy(claim.over)
    counts = only_counted(claim.formulas, domain, domain.size_names, on_two_atoms=True)
    if not counts:
        return None
    domain.size_names = tuple(name for name in domain.size_names if name not in counts)
    domain.count_names = (*domain.count_names, *counts)
    atoms = [Comparison(Variable(parts_of(law).count), "==", number(2)) for law in domain.laws]
    return variant(claim, over=domain, premises=[*atoms, *claim.premises])


def has_known_law(chance: Chance) -> bool:
    return bool((tail := tail_of(chance)) and tail.law)


def sampled_chances(claim: Claim) -> list[Chance]:
    """The P and E that need sampling. One over a known law, or over one or two draws, does not."""
    return [
        each for each in claim.chances if not has_known_law(each) and not _is_over_few_draws(each)
    ]


def _is_over_few_draws(chance: Chance) -> bool:
    has_many_atoms = any(applies(x, "joint atoms") for x in distinct_parts(*chance.randoms))
    return [x.law for x in chance.randoms] in ([DRAW], [DRAW] * 2) and not has_many_atoms


@lru_cache(maxsize=64)
def is_sampled(claim: Claim) -> bool:
    """Whether it has a P or an E with no known law, and too many outcomes at every allowed size."""
    return not _can_sum(claim, [each for each in claim.chances if not has_known_law(each)])


def has_continuous_law(claim: Claim) -> bool:
    return any(is_continuous(random) for each in claim.chances for random in each.randoms)


def summable_sizes(claim: Claim) -> SizeTest:
    """Returns a test of whether each P and E can be computed exactly, at given sizes."""
    chances = [each for each in claim.chances if not has_known_law(each)]
    return cache(lambda pairs: _are_summable(chances, dict(pairs)))


def limit_of_a_class(claim: Claim) -> Callable[[Mapping[str, int]], str]:
    """Returns a function that says which limit on a class some sizes are past, if any."""
    measures = [
        x for x in parts_of_type(Apply, *claim.formulas) if getattr(x.operation, "largest", ())
    ]
    past_learning = limit_of_learning(claim)

    def limit(sizes: Mapping[str, int]) -> str:
        if found := past_learning(sizes):
            return found
        for each in measures:
            lengths = [_length(x, sizes) for x in shape_of(each.operands[0])]
            if found := past_its_limit(each.operation, lengths):
                return found
        return ""

    return limit


def limit_of_learning(claim: Claim) -> Callable[[Mapping[str, int]], str]:
    """The same for the sizes to which the search keeps the words of learning."""
    limits: list[tuple[Node, int, str]] = []
    for each in parts_of_type(Apply, *claim.formulas):
        for own in getattr(each.operation, "searched", ()):
            operand = each.operands[own.operand]
            limits.append(_limit_on(operand, own))
            # Each outcome of a sample is a case of its own, so its law has few atoms too.
            draws = (x for x in operand.unbound if isinstance(x, Random) and is_declared(x))
            limits += [_limit_on(x.parameters[0], FEW_ATOMS) for x in draws]
    limits = [each for each in limits if variables_in(each[0])]

    def limit(sizes: Mapping[str, int]) -> str:
        for length, most, what in limits:
            if _length(length, sizes) > most:
                return f"learning is searched on at most {most} {what}"
        return ""

    return limit


def _limit_on(operand: Node, limit: SearchLimit) -> tuple[Node, int, str]:
    """The length that a limit is on, the most that it may be, and what it counts."""
    is_derived = operand.is_random or applies(operand, "joint atoms")
    most = limit.most_if_derived if is_derived else limit.most
    return shape_of(operand)[limit.axis], most, limit.what


def _length(node: Node, sizes: Mapping[str, int]) -> int:
    """A length that moves with a range's index is taken as 1."""
    if node.unbound:
        return 1
    if (terms := polynomial(node)) is None:  # the atoms of a law with independent entries
        return int(Evaluation(sizes).value(node))
    return max(1, length_of(Size("", terms), sizes))


def _are_summable(chances: Sequence[Chance], sizes: Mapping[str, int]) -> bool:
    return all(summing.is_summable(each, partial(_length, sizes=sizes)) for each in chances)


def _can_sum(claim: Claim, chances: Sequence[Chance]) -> bool:
    """Whether some allowed sizes leave so few outcomes that the chances can be summed exactly.

    A declared law is taken to have two atoms, since any chance is summable with just one.
    """
    if not chances:
        return True
    atoms = {parts_of(law).count: 2 for law in (*claim.over.laws, *claim.over.products)}
    # Two atoms allow any number of draws in a tail, so the premises on that number are left aside.
    claim = with_two_atoms(claim) or claim
    counts = () if claim.over.laws else claim.over.count_names
    axes = [x for x in (*claim.over.axes, *counts) if x not in atoms]
    small = islice(product(range(1, _SMALL + 1), repeat=len(axes)), _MOST_TRIED)
    equal = ((size,) * len(axes) for size in range(_SMALL, summing.MAX_OUTCOMES))
    choices = (dict(zip(axes, sizes, strict=True)) | atoms for sizes in chain(small, equal))
    allows = allowed_sizes(claim, counts)
    return any(_are_summable(chances, x) and allows(tuple(x.items())) for x in choices)
