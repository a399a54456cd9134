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


def tight_entries(count: int, moment: Fraction) -> dict[str, object]:
    """The product law D, whose entries are −1, 0 or 1, and have the square of `moment` as variance.

    From a variance of ⅓ up, that is also their least sub-Gaussian moment.
    """
    parts, variance = parts_of("D"), moment**2
    return {
        parts.atoms: ((Fraction(-1), Fraction(0), Fraction(1)),) * count,
        parts.weights: ((variance / 2, 1 - variance, variance / 2),) * count,
    }


TIGHT_MOMENTS = Fraction(1), Fraction(4, 5), Fraction(2, 3), Fraction(3, 5)
