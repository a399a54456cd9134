"""The small cases on which a proof is audited. They need not meet its premises."""

import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import islice, repeat

from margincheck.checks import kinds
from margincheck.checks.formula.small_numbers import small_numbers
from margincheck.checks.formula.tree import variables_in
from margincheck.checks.kernel.audit.case import MOST_ENTRIES, Case, Given
from margincheck.checks.kernel.goal import MATRIX, Goal
from margincheck.checks.kinds.axes import Size, length_of
from margincheck.checks.preludes import PRELUDES
from margincheck.theory.arithmetic import rational

_USUAL, _MEETING, _MOST = 12, 3, 36
_ALIKE = 8  # in the first so many, all arrays take their entries from one pool
_VALUES = [
    Fraction(x) for x in ["-2", "-1", "-1/2", "0", "1/10", "1/2", "2/3", "1", "3/2", "2", "3", "7"]
]
_ALL_EQUAL = {2: Fraction(0), 4: Fraction(1)}  # by the seed, as the arrays' entries are there
_THOROUGH = (1, 3)
_LARGEST_SIZE = 3
_TRIES = 40  # at sizes with which each array has entries, where some are such as n - 5


def cases_for(goal: Goal) -> list[Case]:
    """First every size is 1, then every size is 2, and then they vary.

    If few of those meet the goal's premises, some more are looked for that do.
    """
    cases = list(small_cases(goal))

    def meets_premises(case: Case) -> bool:
        return all(case.find(each) is True for each in goal.given)

    wanted = max(0, _MEETING - sum(map(meets_premises, cases)))
    return [*cases, *islice(filter(meets_premises, _cases(goal, range(_USUAL, _MOST))), wanted)]


def small_cases(goal: Goal) -> Iterator[Case]:
    return _cases(goal, range(_USUAL))


def _cases(goal: Goal, seeds: range) -> Iterator[Case]:
    seen: list[Mapping[str, Given]] = []
    for seed in seeds:
        if (case := _case(goal, seed)) and case.values not in seen:
            seen.append(case.values)
            yield case


def with_new_variables(case: Case, goal: Goal) -> Case:
    """The case with a value for each variable that a rule has added."""
    values: dict[str, Given] = {}
    for name in (each for each in goal.introduced if each not in case.values):
        if name in goal.arrays:
            values |= _array(name, goal, case)
        else:
            kind = goal.numbers[name]
            if isinstance(kind, kinds.Integer):
                kind = replace(kind, high=2)  # so that it is often an index of the small arrays
            values[name] = kind.small_value((), _for_a_number(case.seed, name))
    return case.with_values(values) if values else case


def _case(goal: Goal, seed: int) -> Case | None:
    prelude = next((each for each in PRELUDES.values() if each.array.name == goal.array), None)
    own = prelude.domain.arrays if prelude else {}
    axes = [axis for kind in own.values() for axis in kind.axes]
    if (sizes := _sizes(goal, axes, seed)) is None:
        return None
    values: dict[str, Given] = {}
    for name, kind in own.items():
        values[name] = array = kind.small_value(kind.shape_at(sizes), _numbers(seed, name))
        if goal.matrix and name == "spectrum":
            values[MATRIX.name] = _with_spectrum(array, seed)
    for name, number in goal.numbers.items():
        if isinstance(number, kinds.Integer) and isinstance(number.high, str):
            number = replace(number, high=sizes.get(number.high, number.low))
            if not number.admits(number.small_value((), small_numbers(seed)), {}):
                return None  # the axis is shorter than the number's least value
        is_size = name in sizes and name not in axes
        values[name] = sizes[name] if is_size else number.small_value((), _for_a_number(seed, name))
    case = Case(values, seed, is_thorough=seed in _THOROUGH)
    for name in goal.arrays.keys() - values.keys():
        values |= _array(name, goal, case)
    return Case(dict(sorted(values.items())), seed, is_thorough=seed in _THOROUGH)


def _sizes(goal: Goal, axes: list[str], seed: int) -> dict[str, int] | None:
    """Values for the prelude's axes, and for the whole numbers that are some array's size."""
    shapes = map(goal.shape, goal.names)
    formulas = [x for kind in goal.declared.values() for x in kind.axes if isinstance(x, Size)]
    used = variables_in(*(size for shape in shapes for size in shape))
    used |= {name for each in formulas for name in each.names}
    names = [*axes, *sorted(used & goal.numbers.keys())]
    chance = random.Random(seed)
    for turn in range(_TRIES):
        sizes = dict.fromkeys(used, 1 + turn)
        for name in names:
            if seed < 2 and turn % 2 == 0:
                sizes[name] = 1 + seed + turn // 2
            else:
                sizes[name] = chance.randint(1, _LARGEST_SIZE + turn // 2)
        for name in used & goal.numbers.keys():
            kind = goal.numbers[name]
            if isinstance(kind, kinds.Integer) and (highest := kind.highest(sizes)) is not None:
                sizes[name] = min(sizes[name], highest)
        if all(length_of(each, sizes) >= 1 for each in formulas):
            return {name: sizes[name] for name in names}
    return None


def _array(name: str, goal: Goal, case: Case) -> Mapping[str, Given]:
    """The array's value by its name, or nothing if it is too large."""
    found = [case.find(size) for size in goal.shape(name)]
    lengths = [int(each) for each in found if isinstance(each, Fraction)]
    if len(lengths) < len(found) or math.prod(lengths) > MOST_ENTRIES:
        return {}
    if min(lengths) < 1:
        return {name: ()}
    return {name: goal.arrays[name].small_value(lengths, _numbers(case.seed, name))}


def _numbers(seed: int, name: str) -> Iterator[Fraction]:
    if seed >= _ALIKE:
        seed = random.Random(f"{seed} {name}").randrange(1000)
    return small_numbers(seed, name)


def _for_a_number(seed: int, name: str) -> Iterator[Fraction]:
    """In twelve cases, each number takes nearly all twelve values, in its own order."""
    if seed in _ALL_EQUAL:
        return repeat(_ALL_EQUAL[seed])
    turn, place = divmod(seed, len(_VALUES))
    return repeat(random.Random(f"{turn} {name}").sample(_VALUES, len(_VALUES))[place])


def _with_spectrum(spectrum: rational.Vector, seed: int) -> rational.Matrix:
    """A matrix that has these eigenvalues, and is not just diagonal."""
    turn = kinds.Orthogonal().small_value([len(spectrum)] * 2, small_numbers(seed))
    return rational.multiply(
        rational.multiply(turn, rational.diagonal(spectrum)), rational.transpose(turn)
    )
