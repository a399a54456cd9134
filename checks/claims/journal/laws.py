"""Finite laws as the part of a case that a strategy draws."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from margincheck.checks.kinds.distribution import parts_of


def law_of(atoms: Iterable[Sequence[Fraction | int]], shares: Sequence[int]) -> dict[str, object]:
    """The law D with these vectors as its atoms, and with weights in proportion to the shares."""
    parts = parts_of("D")
    return {
        parts.atoms: tuple(tuple(map(Fraction, atom)) for atom in atoms),
        parts.weights: tuple(Fraction(each, sum(shares)) for each in shares),
    }
