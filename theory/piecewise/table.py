"""The table of numbers that gives such a function. Every table gives one.

With y = Q(x − centre), the function is Σ φᵢ(yᵢ) + max(0, g₁·y + o₁, …, g₄·y + o₄). Q reflects along
the vector `turn`, and is the identity if that is 0 or has one entry. There is a row for each φᵢ:

- φᵢ(0) is its `value`, and its `slope` is the one just to the right of 0;
- its five `knots`, in ascending order, part six stretches, each with one of the `curvatures`;
- at each knot its slope rises by one of the `jumps`.

Row i also has entry i of each g as its `planes`, and a share of each o as its `offsets`. The table
of a function of one number ends before `turn`.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

KNOTS, PLANES = 5, 4
WIDTHS = {"knots": KNOTS, "curvatures": KNOTS + 1, "jumps": KNOTS, "slope": 1, "value": 1}
WIDTHS |= {"centre": 1, "turn": 1, "planes": PLANES, "offsets": PLANES}
COLUMNS = {
    name: slice(end - width, end)
    for (name, width), end in zip(WIDTHS.items(), accumulate(WIDTHS.values()), strict=True)
}
OF_A_NUMBER, OF_A_VECTOR = COLUMNS["centre"].stop, COLUMNS["offsets"].stop


class Parts(NamedTuple):
    """Each keeps the table's last axis, which is empty for a part that the table lacks."""

    knots: np.ndarray
    curvatures: np.ndarray
    jumps: np.ndarray
    slope: np.ndarray
    value: np.ndarray
    centre: np.ndarray
    turn: np.ndarray
    planes: np.ndarray
    offsets: np.ndarray

    def joined(self) -> np.ndarray:
        rows = np.broadcast_shapes(*(np.shape(each)[:-1] for each in self))
        return np.concatenate([np.broadcast_to(x, (*rows, x.shape[-1])) for x in self], axis=-1)


def parts_of(table: np.ndarray) -> Parts:
    found = Parts(*(table[..., columns] for columns in COLUMNS.values()))
    return found._replace(knots=np.sort(found.knots, axis=-1))
