"""A finite learning problem: the weights of the atoms, and what each hypothesis does on them.

A set of atoms is a whole number, whose bit i is set if it holds atom i.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple


class Pattern(NamedTuple):
    """The atoms that one hypothesis keeps past the margin, and those on which it errs."""

    kept: int
    erred: int


@dataclass(frozen=True)
class Problem:
    """`shares` are whole numbers, in proportion to the atoms' weights. None of them is 0.

    `points` has a set for each unlabelled point: the atoms that are that point with some label.
    """

    shares: tuple[int, ...]
    patterns: tuple[Pattern, ...]
    points: tuple[int, ...] = ()

    @cached_property
    def whole(self) -> int:
        return sum(self.shares)

    @cached_property
    def _known_shares(self) -> dict[int, int]:
        return {}

    def share(self, atoms: int) -> int:
        if atoms not in self._known_shares:
            self._known_shares[atoms] = sum(self.shares[i] for i in members(atoms))
        return self._known_shares[atoms]

    def chance(self, atoms: int) -> Fraction:
        return Fraction(self.share(atoms), self.whole)

    @cached_property
    def largest_kept(self) -> list[int]:
        """The kept sets that lie in no other. Some minimiser always keeps one of these."""
        return largest_sets(each.kept for each in self.patterns)

    @cached_property
    def least_margin_loss(self) -> Fraction:
        return 1 - self.chance(max(self.largest_kept, key=self.share))

    def may_minimise(self, kept: int) -> bool:
        """Whether it does on some sample. It then does at every size, on one atom repeated."""
        return bool(kept) or reduce(or_, self.largest_kept).bit_count() < len(self.shares)


def members(atoms: int) -> list[int]:
    return [i for i in range(atoms.bit_length()) if atoms >> i & 1]


def set_of(flags: Iterable[object]) -> int:
    """The set of the places at which a flag is true."""
    return sum(1 << i for i, flag in enumerate(flags) if flag)


def is_within(part: int, whole: int) -> bool:
    return part & whole == part


def largest_sets(sets: Iterable[int]) -> list[int]:
    """Those that lie in no other, each once."""
    found: list[int] = []
    for each in sorted(set(sets), reverse=True):
        # A set is a larger number than any of its subsets, so it is seen before them.
        if not any(each & other == each for other in found):
            found.append(each)
    return found


def worst_patterns(patterns: Iterable[Pattern], count: int) -> tuple[Pattern, ...]:
    """Leaves out a pattern if another keeps all that it keeps, and errs wherever it errs.

    That other one is a minimiser whenever this one is, and is no better.
    """
    joined = largest_sets(kept << count | erred for kept, erred in patterns)
    return tuple(Pattern(*divmod(each, 1 << count)) for each in joined)


def shares_of(weights: Sequence[Fraction]) -> tuple[int, ...]:
    denominator = math.lcm(*(weight.denominator for weight in weights))
    return tuple(int(weight * denominator) for weight in weights)
