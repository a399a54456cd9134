"""How a kind is declared in the language."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from margincheck.checks.kinds.arrays import Array


class Declared(NamedTuple):
    """`make` builds the kind from its axes. `sizes` says which declared size each axis has.

    So matrix(m, n) has the sizes (0, 1), and psd(n) has (0, 0).
    """

    keyword: str
    make: Callable[[tuple[str, ...]], "Array"]
    sizes: tuple[int, ...]


VECTOR, MATRIX, SQUARE = (0,), (0, 1), (0, 0)
