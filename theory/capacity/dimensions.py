"""The most columns that a class shatters, in each of three senses.

Only the order of the entries matters, so these take exact numbers and floats alike. A set of rows
is a whole number, with a bit for each.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import le, lt
from typing import Any, TypeAlias

from margincheck.theory.errors import Undecided

Table: TypeAlias = Sequence[Sequence[Any]]
Split: TypeAlias = tuple[int, int]  # the rows that lie below, and those that lie above
MOST_STEPS = 200_000


def vc_dimension(values: Table) -> int:
    """By the sign: a function labels a point 1 where its value there is above 0."""
    return _most_shattered(values, lambda column: [_split(column, 0, lambda x: x > 0)])


def pseudo_dimension(values: Table) -> int:
    """With a threshold for each column. One of the column's own values always serves."""
    return _most_shattered(
        values, lambda column: (_split(column, low, partial(lt, low)) for low in column)
    )


def fat_dimension(values: Table, margin: Any) -> int:
    """Each function is at least the margin above a column's threshold, or as far below it."""
    return _most_shattered(
        values, lambda column: (_split(column, x, partial(le, x + 2 * margin)) for x in column)
    )


def _split(column: Sequence[Any], low: Any, is_above: Callable[[Any], bool]) -> Split:
    below = sum(1 << row for row, x in enumerate(column) if x <= low)
    return below, sum(1 << row for row, x in enumerate(column) if is_above(x))


def _most_shattered(values: Table, splits_of: Callable[[Sequence[Any]], Iterable[Split]]) -> int:
    splits = [set(filter(all, splits_of(column))) for column in zip(*values, strict=True)]
    steps = 0

    def can_shatter(groups: list[int], first: int, more: int) -> bool:
        """Whether so many more columns, from the first on, split every group in all ways."""
        nonlocal steps
        if more == 0:
            return True
        if any(group.bit_count() < 2**more for group in groups):
            return False
        for column in range(first, len(splits) - more + 1):
            for sides in splits[column]:
                if (steps := steps + 1) > MOST_STEPS:
                    raise Undecided(f"a dimension is limited to {MOST_STEPS} steps of search")
                halves = [group & side for group in groups for side in sides]
                if all(halves) and can_shatter(halves, column + 1, more - 1):
                    return True
        return False

    count = 0
    while can_shatter([2 ** len(values) - 1], 0, count + 1):
        count += 1
    return count
