"""The axes of an array: a name, a number, or a formula of other sizes."""

import math
from collections.abc import Mapping
from typing import TypeAlias

Sizes: TypeAlias = Mapping[str, int]


class Size(str):
    """An axis whose length is a formula of others, such as 2*n. `terms` has its coefficients."""

    terms: Mapping[tuple[str, ...], int]

    def __new__(cls, text: str, terms: Mapping[tuple[str, ...], int] = {}) -> "Size":
        size = super().__new__(cls, text)
        size.terms = terms
        return size

    @property
    def names(self) -> list[str]:
        return [name for term in self.terms for name in term]


def is_free(axis: str) -> bool:
    """Whether its length is not fixed by a number or by a formula."""
    return not (axis.isdecimal() or isinstance(axis, Size))


def length_of(axis: str, sizes: Sizes) -> int:
    if isinstance(axis, Size) and axis not in sizes:
        return sum(x * math.prod(sizes[name] for name in term) for term, x in axis.terms.items())
    return int(axis) if axis.isdecimal() else sizes[axis]
