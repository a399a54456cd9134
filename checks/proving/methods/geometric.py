"""Geometric sums: a polynomial times a power has a closed form, which an induction confirms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained, compared
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, Range, applies, is_zero, number, shape_of
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.growth.algebra import Algebra, replaced
from margincheck.checks.proving.linear import linear_in, total
from margincheck.checks.proving.methods.method import Method, Move, move
from margincheck.checks.proving.solving import at, simplified

_HIGHEST_DEGREE = 2


class Geometric(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        index, steps = self.new_index("k"), list[Move]()
        sums = (x for x in self.closed_parts if isinstance(x, Range) and x.word == "sum")
        for whole in () if self.goal.introduced else sums:
            with suppress(NoMethod):
                if statement := _closed_form(replace(whole, last=index)):
                    ends = {"index": index, "first": whole.first, "last": whole.last}
                    steps += [move("induction", statement=statement, **ends)]
                    steps += [move("instance", at=whole.last)]
        yield from [steps] if steps else ()


def _closed_form(whole: Range) -> Node | None:
    """An equation for the sum, multiplied through so that it is true of a ratio of 1 too."""
    index, algebra = whole.index, Algebra()
    if whole.filters or shape_of(whole):
        return None
    term = algebra.term(whole.body)
    varying = [x for x in algebra.atoms_in(term) if index in x.unbound and x is not index]
    if len(varying) != 1 or not applies(power := varying[0], "^", "exp"):
        return None
    slopes = linear_in(power.operands[-1], index).coefficients
    if list(slopes) != [index] or any(index in each.unbound for each in power.operands[:-1]):
        return None
    ratio = applied(power.name, *power.operands[:-1], slopes[index])
    polynomial = replaced(simplified(whole.body), power, number(1))
    if simplified(written("b/(p*x)", b=whole.body, p=polynomial, x=power)) is not number(1):
        ratio, power = applied("/", ratio), applied("/", power)
    # Write Δ for the forward difference. The term is Δ of the power times Σ (−r)ʲ·Δʲp/(r − 1)ʲ⁺¹.
    differences = [simplified(polynomial)]
    while not is_zero(last := differences[-1]):
        if len(differences) > _HIGHEST_DEGREE + 1:
            return None
        differences.append(simplified(chained(at(last, index, chained(index, "+", 1)), "-", last)))
    count = len(differences) - 1
    parts = [
        written("(-r)^j*p*(r - 1)^n", r=ratio, j=j, p=each, n=count - j - 1)
        for j, each in enumerate(differences[:-1])
    ]
    primitive = applied("*", simplified(total(parts)), power)
    end, start = (
        bound_to(primitive, {index: x}) for x in (chained(whole.last, "+", 1), whole.first)
    )
    return compared(
        written("(r - 1)^n*s", r=ratio, n=count, s=whole), "==", chained(end, "-", start)
    )
