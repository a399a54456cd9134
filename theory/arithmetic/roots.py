"""Irrational numbers that can be written down and read back: real roots of polynomials."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq_poly

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import MAX_DEGREE, Algebraic, Exact, to_fmpq
from margincheck.theory.errors import InvalidInput, LimitExceeded

_RATIO = r"\d{1,4000}(?:/[1-9]\d{0,4000})?"
_OF_A_SQUARE = re.compile(rf"(?:(-?{_RATIO})(?=[-+]))?([-+]?)sqrt\(({_RATIO})\)", re.ASCII)
_TERM = re.compile(r"([-+])(?:(\d{1,4000})\*?)?(x(?:\^(\d{1,9}))?)?", re.ASCII)


class Root(Algebraic):
    """A real root of an irreducible polynomial, by its position among those in ascending order.

    >>> nth_root([-1, -1, 1], 2), nth_root([-2, 0, 0, 1], 1)
    (1/2 + sqrt(5/4), root(x^3 - 2, 1))
    """

    def __init__(self, coefficients: Sequence[int], position: int) -> None:
        """The coefficients start at the constant, and the position at 1."""
        self._key = tuple(coefficients), position
        polynomial = fmpq_poly(list(coefficients))
        number: Any = algebraic.real_roots(polynomial)[position - 1]
        super().__init__(number.ball, lambda: polynomial, irrational=True)

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> Any:
        return Root, self._key

    def __repr__(self) -> str:
        coefficients, position = self._key
        if len(coefficients) > 3:
            return f"root({_as_text(coefficients)}, {position})"
        constant, linear, leading = coefficients
        centre = Fraction(-linear, 2 * leading)
        root = f"sqrt({to_fmpq(centre**2 - Fraction(constant, leading))})"
        sign = "-+"[position - 1]
        return f"{to_fmpq(centre)} {sign} {root}" if centre else f"{sign}{root}".lstrip("+")


def _as_text(coefficients: Sequence[int]) -> str:
    text = ""
    for power, x in reversed(list(enumerate(coefficients))):
        factors = [str(to_fmpq(abs(x)))] if abs(x) != 1 or not power else []
        factors += [f"x^{power}" if power > 1 else "x"] * bool(power)
        text += f" {'-' if x < 0 else '+'} {'*'.join(factors)}" * bool(x)
    return text.removeprefix(" + ")


def nth_root(coefficients: Sequence[Fraction | int], position: int) -> Exact:
    """The real root of any polynomial at this position, from 1, in ascending order."""
    if len(coefficients) > MAX_DEGREE + 1:
        raise LimitExceeded(f"an irrational number is limited to degree {MAX_DEGREE}")
    roots: list[Exact] = []
    for factor, _ in fmpq_poly(list(map(to_fmpq, coefficients))).factor()[1]:
        whole = list(map(int, (factor / factor.leading_coefficient()).numer().coeffs()))
        for place, root in enumerate(algebraic.real_roots(factor), 1):
            roots.append(root if isinstance(root, Fraction) else Root(whole, place))
    if not 1 <= position <= len(roots):
        raise InvalidInput(f"a polynomial with {len(roots)} real roots has no root {position}")
    return sorted(roots)[position - 1]


def from_text(text: str) -> Exact | None:
    """The number that a Root prints as, or None for text of any other form.

    >>> from_text("-sqrt(2)") ** 2 == 2, from_text("root(x^3 - 8, 1)"), from_text("2")
    (True, Fraction(2, 1), None)
    """
    text = text.replace(" ", "")
    if found := _OF_A_SQUARE.fullmatch(text):
        centre, square = Fraction(found[1] or 0), Fraction(found[3])
        return nth_root([centre**2 - square, -2 * centre, 1], 2 - (found[2] == "-" or not square))
    if not (found := re.fullmatch(r"root\(\+?(.*),(\d{1,9})\)", text, re.ASCII)):
        return None
    terms = found[1] if found[1].startswith("-") else f"+{found[1]}"
    if _TERM.sub("", terms):
        return None
    coefficients = [0] * (MAX_DEGREE + 2)
    for sign, factor, unknown, power in _TERM.findall(terms):
        place = min(int(power or bool(unknown)), MAX_DEGREE + 1)
        coefficients[place] += int(sign + (factor or "1"))
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    return nth_root(coefficients, int(found[2]))
