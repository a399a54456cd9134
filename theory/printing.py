"""How results show themselves in a session and in a notebook."""

import html
from dataclasses import fields
from fractions import Fraction
from typing import Any

from margincheck.theory.data.inputs import readable


class Printed:
    """For a dataclass with `repr=False` and a `__str__`. Its long fractions become decimals."""

    def __repr__(self: Any) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self) if field.repr)
        shown = (f"{k}={readable(x) if isinstance(x, Fraction) else repr(x)}" for k, x in values)
        return f"{type(self).__name__}({', '.join(shown)})"

    def _repr_html_(self) -> str:
        lines = html.escape(str(self)).replace("kγ", "<i>k</i><sub>γ</sub>").splitlines()
        return f"<p>{'<br>'.join(lines)}</p>"
