"""A number as a sign and an exponent, written in SMT-LIB, with its sums and products."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Magnitude:
    """SMT-LIB for a number's sign, its exponent if it is not 0, and whether it has a value."""

    sign: str
    exponent: str
    has_value: str = "true"

    @property
    def positive(self) -> str:
        return f"(> {self.sign} 0.0)"

    @property
    def negative(self) -> str:
        return f"(< {self.sign} 0.0)"

    @property
    def zero(self) -> str:
        return f"(= {self.sign} 0.0)"

    @property
    def huge(self) -> str:
        """Whether its size grows past every bound."""
        return f"(and (not {self.zero}) (> {self.exponent} 0.0))"

    def like(self, other: "Magnitude") -> str:
        same = f"(= {self.exponent} {other.exponent})"
        return f"(and (= {self.sign} {other.sign}) (or {self.zero} {same}))"


def real(value: Fraction | int) -> str:
    size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


def every(*parts: str) -> str:
    return f"(and true true {' '.join(parts)})"


def some(*parts: str) -> str:
    return f"(or false false {' '.join(parts)})"


class Sizes:
    """The declarations and assertions of one problem of linear arithmetic."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def script(self, *conditions: str, logic: str = "QF_LRA") -> str:
        asked = (f"(assert {each})" for each in conditions)
        return "\n".join([f"(set-logic {logic})", *self.lines, *asked, "(check-sat)", ""])

    def new(self, sort: str = "Real") -> str:
        self.lines.append(f"(declare-const {(name := f'm{len(self.lines)}')} {sort})")
        return name

    def state(self, *conditions: str) -> None:
        """The last holds wherever the others do."""
        self.lines.append(f"(assert (=> {every(*conditions[:-1])} {conditions[-1]}))")

    def _free(self, has_value: str = "true") -> Magnitude:
        found = Magnitude(self.new(), self.new(), self._named(has_value, "Bool"))
        self.state(some(*(f"(= {found.sign} {real(x)})" for x in (-1, 0, 1))))
        return found

    def _named(self, text: str, sort: str = "Real") -> str:
        if " " not in text:
            return text
        self.lines.append(f"(define-fun {(name := f'm{len(self.lines)}')} () {sort} {text})")
        return name

    def _all(self, parts: Sequence[tuple[str, str]], *, in_order: bool) -> tuple[str, str]:
        holding = [holds for holds, _ in parts]
        failing = [fails for _, fails in parts]
        if in_order:
            failing = [every(*holding[:i], fails) for i, fails in enumerate(failing)]
        return self._named(every(*holding), "Bool"), self._named(some(*failing), "Bool")

    def _added(self, a: Magnitude, b: Magnitude) -> Magnitude:
        found = self._free(every(a.has_value, b.has_value))
        may_cancel = f"(and (= {a.exponent} {b.exponent}) (distinct {a.sign} {b.sign}))"
        usual = f"(ite (> {a.exponent} {b.exponent}) {found.like(a)} {found.like(b)})"
        mixed = f"(ite {may_cancel} (<= {found.exponent} {a.exponent}) {usual})"
        self.state(
            found.has_value,
            f"(ite {a.zero} {found.like(b)} (ite {b.zero} {found.like(a)} {mixed}))",
        )
        return found

    def _multiplied(self, a: Magnitude, b: Magnitude) -> Magnitude:
        sign = self._named(f"(ite {a.positive} {b.sign} (ite {a.zero} 0.0 (- {b.sign})))")
        exponent = self._named(f"(+ {a.exponent} {b.exponent})")
        return Magnitude(sign, exponent, self._named(every(a.has_value, b.has_value), "Bool"))
