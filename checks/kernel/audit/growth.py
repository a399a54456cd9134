"""Audits a goal's signs and exponents.

Each sequence of cases must give signs and exponents that meet all that the solvers are told. Two
kinds of sequence are tried. One stays at a small case, so every exponent is 0. Along the other,
each number is a power of t, and the exponents of its algebraic formulas are measured at a huge t.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from margincheck.checks import kinds
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.tree import Apply, Node, Number, Order, Variable, name_of
from margincheck.checks.kernel.audit.case import Case, Given, Missing
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.magnitudes import Magnitudes
from margincheck.checks.kernel.growth.sizes import every, real
from margincheck.checks.kernel.solvers import Solvers
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic

_STAYING, _GROWING = 4, 4  # sequences of each kind
_BITS_OF_T = 128, 256
# A formula is measured only if its constants and roots cannot hide its growth at such a t.
_MOST_DELAY = 48
_ALGEBRAIC = {"+", "-", "*", "/", "^", "sqrt", "abs", "min", "max"}
_TOLERANCE = Fraction(1, 50)


def audit_growth(goal: Goal, magnitudes: Magnitudes, cases: Sequence[Case]) -> None:
    seen = {str(case): every(*_at_a_case(magnitudes, case)) for case in cases[:_STAYING]}
    for seed, start in enumerate(cases[1 : 1 + _GROWING]):
        # Along the first, the numbers grow together, so that their differences cancel.
        is_together = seed == 0
        powers = {
            name: _power(kind, None if is_together else f"{seed} {name}")
            for name, kind in goal.numbers.items()
            if name in start.values  # a constant that a rule names may be undecided on this case
        }
        if any(powers.values()):
            ends = [_at_t(start, powers, bits, is_together=is_together) for bits in _BITS_OF_T]
            grown = ", ".join(f"{name} ≍ t^{power}" for name, power in powers.items())
            where = f"along {grown}" + (", with bounded differences" if is_together else "")
            seen[where] = every(*_along(magnitudes, ends), *magnitudes.limits)
    if seen and (places := Solvers(math.inf).impossible(magnitudes.script(), [*seen.values()])):
        where = list(seen)[places[0]]
        raise AuditFailed(f"the orders of magnitude that it assumes rule out what is so {where}")


def _at_a_case(magnitudes: Magnitudes, case: Case) -> Iterator[str]:
    for node, size in magnitudes.sizes.items():
        found = case.find(node)
        if found is Missing.NO_VALUE:
            yield f"(not {size.has_value})"
        elif isinstance(found, Fraction | Algebraic) and (sign := _sign(found)) is not None:
            yield every(size.has_value, f"(= {size.sign} {real(sign)})")
            if sign:
                yield f"(= {size.exponent} 0.0)"
    for node, (holds, fails) in magnitudes.truths.items():
        if isinstance(found := case.find(node), bool):
            yield holds if found else fails


def _along(magnitudes: Magnitudes, ends: Sequence[Case]) -> Iterator[str]:
    measured: dict[Node, tuple[int, Fraction]] = {}
    for node, size in magnitudes.sizes.items():
        is_logarithm = name_of(node) == "log"
        if (growth := _growth(node.children[0] if is_logarithm else node, ends)) is None:
            continue
        sign, exponent = growth
        if not is_logarithm:
            measured[node] = growth
            yield every(size.has_value, f"(= {size.sign} {real(sign)})")
            if sign:
                lowest, highest = real(exponent - _TOLERANCE), real(exponent + _TOLERANCE)
                yield f"(<= {lowest} {size.exponent} {highest})"
        elif sign > 0 and abs(exponent) > _TOLERANCE:
            yield every(size.has_value, size.positive if exponent > 0 else size.negative)
            yield f"(< 0.0 {size.exponent} {real(_TOLERANCE)})"
    for node, (holds, fails) in magnitudes.truths.items():
        if isinstance(node, Order) and {node.left, node.right} <= measured.keys():
            pairs = ((measured[a], measured[b]) for a, b in node.bounds)
            yield holds if all(_is_bounded(*pair) for pair in pairs) else fails


def _is_bounded(small: tuple[int, Fraction], large: tuple[int, Fraction]) -> bool:
    if small[0] == 0:
        return large[0] >= 0
    return large[0] > 0 and small[1] <= large[1]


def _growth(node: Node, ends: Sequence[Case]) -> tuple[int, Fraction] | None:
    """The sign and the exponent of an algebraic formula, if they can be measured."""
    bits, roots = _height(node)
    if bits * roots > _MOST_DELAY:
        return None
    values = [x for case in ends if isinstance(x := case.find(node), Fraction | Algebraic)]
    signs = set(map(_sign, values))
    if len(values) < len(ends) or len(signs) > 1 or (sign := signs.pop()) is None:
        return None
    if sign == 0:
        return 0, Fraction(0)
    first, last = (float(abs(algebraic.accurate_ball(each)).log()) for each in values)
    slope = (last - first) / math.log(2) / (_BITS_OF_T[1] - _BITS_OF_T[0])
    # With these roots, the exponent is a whole multiple of 1/roots.
    return sign, Fraction(round(roots * slope), roots)


def _height(node: Node) -> tuple[float, int]:
    """A bound on the bits of the formula's coefficients, and the product of its roots' degrees."""
    if isinstance(node, Number):
        return max(node.value.numerator.bit_length(), node.value.denominator.bit_length()), 1
    if isinstance(node, Variable) and not node.shape:
        return 3, 1
    if not isinstance(node, Apply) or node.name not in _ALGEBRAIC or node.shape:
        return math.inf, 1
    if node.name in ("^", "sqrt"):
        power = constant(node.operands[1]) if node.name == "^" else Fraction(1, 2)
        if not isinstance(power, Fraction):
            return math.inf, 1
        bits, roots = _height(node.operands[0])
        return bits * max(1.0, float(abs(power))), roots * power.denominator
    heights = list(map(_height, node.operands))
    return sum(bits for bits, _ in heights), math.lcm(*(roots for _, roots in heights))


def _sign(value: Fraction | Algebraic) -> int | None:
    if isinstance(value, Fraction):
        return (value > 0) - (value < 0)
    ball = algebraic.accurate_ball(value)
    if ball.rel_accuracy_bits() < 10:
        return None
    return 1 if ball > 0 else -1


def _power(kind: kinds.Real | kinds.Integer, seed: str | None) -> int:
    """A power of t with which a number of this kind can grow or shrink; 1 if there is no seed."""
    if isinstance(kind, kinds.Large):
        allowed = [1, 2]
    elif isinstance(kind, kinds.Small):
        allowed = [-1, -2]
    else:
        allowed = [0]
        if kind.high is None and kind.low in (None, 0, 1):
            allowed += [1, 1, 2]
        if isinstance(kind, kinds.Real) and kind.low in (None, 0) and kind.high in (None, 1):
            allowed.append(-1)
    if seed is None:
        return 1 if 1 in allowed else allowed[0]
    return random.Random(seed).choice(allowed)


def _at_t(start: Case, powers: Mapping[str, int], bits: int, *, is_together: bool) -> Case:
    values: dict[str, Given] = {}
    for place, (name, power) in enumerate(powers.items()):
        small, size = start.values[name], Fraction(2) ** (bits * power)
        assert isinstance(small, int | Fraction)
        if power == 0:
            values[name] = small
        elif is_together and power > 0:
            values[name] = size - place
        else:
            values[name] = (small or 1) * size
    return Case(values, start.seed)
