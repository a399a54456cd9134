"""A column of classes as ±1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from margincheck.cli.tables import cells
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import InvalidInput

_SHOWN_CLASSES = 6


def as_signs(
    labels: Sequence[Any], positive: str | None, *, allows_one_class: bool = False
) -> tuple[Floats, str]:
    """The signs, and the class that is +1: the one named, or else the later of two."""
    names = [_name(label) for label in labels]
    if "" in names:
        raise InvalidInput(f"row {names.index('') + 1} has no label")
    classes = sorted(set(names))
    shown = ", ".join(name[:20] for name in classes[:_SHOWN_CLASSES])
    if len(classes) > _SHOWN_CLASSES:
        shown += ", …"
    if len(classes) == 1 and not allows_one_class:
        raise InvalidInput(f"every row has the label {shown}; two classes are needed")
    if positive is None and len(classes) > 2:
        raise InvalidInput(
            f"there are {len(classes)} classes ({shown}); name one to set against the rest"
            " with --positive"
        )
    chosen = classes[-1] if positive is None else _name(positive)
    if chosen not in classes:
        raise InvalidInput(f"no row has the label {positive!r}; the classes are {shown}")
    return np.where(np.array(names, dtype=object) == chosen, 1.0, -1.0), chosen


def _name(label: Any) -> str:
    """One spelling for a number, so that 1, 1.0 and +1 are one class. Empty if it is missing."""
    text = "" if label is None else str(label).strip()
    try:
        return str(cells.as_fraction(text, "," if "," in text else "."))
    except InvalidInput:
        return "" if text.lower() in ("nan", "na", "#n/a") else text
