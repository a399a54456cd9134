"""Terms: the ratios of polynomials in the unknowns, which a formula's values become."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction
from margincheck.theory.errors import Undecided

MAX_UNKNOWNS = 256  # most stand for a method's candidates, and never reach a solver
# The solvers' work grows steeply with each of these, and is hopeless well before the limits.
MAX_DEGREE = 32
_MAX_MONOMIALS = 300
_MAX_BITS = 4000
_RING = fmpq_mpoly_ctx.get(("x", MAX_UNKNOWNS))
_ONE = _RING.constant(1)


class NoMethod(Undecided):
    """The prover cannot express the statement."""


class Term:
    """A ratio of polynomials. Whoever divides must see to it that the divisor is not 0."""

    def __init__(self, above: fmpq_mpoly, below: fmpq_mpoly = _ONE) -> None:
        self.above, self.below = above, below
        if not below.is_one():
            common = above.gcd(below)
            common *= (below / common).leading_coefficient()
            self.above, self.below = above / common, below / common
        for part in [self.above] if below.is_one() else [self.above, self.below]:
            bits = max((x.height_bits() for x in part.coeffs()), default=0)
            if len(part) > _MAX_MONOMIALS or part.total_degree() > MAX_DEGREE or bits > _MAX_BITS:
                raise NoMethod("its polynomials are too large")

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, number: Fraction | int) -> "Term":
        return cls(_RING.constant(to_fmpq(number)))

    @cached_property
    def constant(self) -> Fraction | None:
        is_constant = self.above.is_constant() and self.below.is_constant()
        return to_fraction(self.above.leading_coefficient()) if is_constant else None

    @cached_property
    def key(self) -> str:
        return f"{_text(self.above)} / {_text(self.below)}"

    @cached_property
    def positions(self) -> frozenset[int]:
        """The places of the unknowns that it reads."""
        return frozenset(map(int, re.findall(r"x(\d+)", self.key)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def monomials(self) -> list[tuple[dict[int, int], Fraction]]:
        """The terms of the numerator: each unknown's power by its place, and the coefficient."""
        return [(dict(powers), factor) for powers, factor in _monomials(self)]

    def factors(self) -> tuple[Fraction, list[tuple["Term", int]]]:
        """A constant, and irreducible polynomials with powers, that multiply to the term."""
        (top, above), (bottom, below) = self.above.factor(), self.below.factor()
        found = [(Term(x), int(n)) for x, n in above] + [(Term(x), -int(n)) for x, n in below]
        return to_fraction(top / bottom), found

    @property
    def position(self) -> int:
        """The term's place in the list of unknowns. It must be one of them."""
        return min(self.positions)

    @property
    def place(self) -> int:
        """Its position if it is an unknown, and else −1."""
        return self.position if self.positions and self == monomial({self.position: 1}) else -1

    def at(self, values: Sequence[Fraction]) -> Fraction:
        point = [*map(to_fmpq, values), *[to_fmpq(0)] * (MAX_UNKNOWNS - len(values))]
        return to_fraction(self.above(*point) / self.below(*point))

    def __add__(self, other: "Term") -> "Term":
        if self.below == other.below:
            return Term(self.above + other.above, self.below)
        return Term(self.above * other.below + other.above * self.below, self.below * other.below)

    def __neg__(self) -> "Term":
        return Term(-self.above, self.below)

    def __sub__(self, other: "Term") -> "Term":
        return self + -other

    def __mul__(self, other: "Term") -> "Term":
        return Term(self.above * other.above, self.below * other.below)

    def __pow__(self, exponent: int) -> "Term":
        if self.constant is not None and abs(exponent) <= _MAX_BITS:
            return Term.of(self.constant**exponent)
        if abs(exponent) > MAX_DEGREE:
            raise NoMethod("its polynomials are too large")
        factor = self if exponent >= 0 else Term(self.below, self.above)
        return math.prod([factor] * abs(exponent), start=ONE)


def _text(polynomial: fmpq_mpoly) -> str:
    """What `str` gives, but printed in a ring of just the unknowns that the polynomial has.

    python-flint 0.9 never frees the buffer that it prints into, and in our ring that takes
    kilobytes for each polynomial.
    """
    if polynomial.is_constant():
        return "0" if polynomial.is_zero() else str(polynomial.leading_coefficient())
    used = [place for place, degree in enumerate(polynomial.degrees()) if degree]
    ring = fmpq_mpoly_ctx.get(tuple(f"x{place}" for place in used))
    return str(polynomial.project_to_context(ring, {old: new for new, old in enumerate(used)}))


ZERO, ONE = Term.of(0), Term.of(1)


@lru_cache(maxsize=16_384)
def _monomials(term: Term) -> list[tuple[dict[int, int], Fraction]]:
    places, rows = sorted(term.positions), term.above.terms()
    return [({i: int(row[i]) for i in places if row[i]}, to_fraction(x)) for row, x in rows]


def monomial(powers: Mapping[int, int]) -> Term:
    return Term(math.prod((_RING.gen(i) ** n for i, n in powers.items()), start=_ONE))
