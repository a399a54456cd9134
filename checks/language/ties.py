"""Cases on which two numbers agree to every digit, though no rule shows that they are equal.

Such a tie is harmless under <=. Under < or != the case is a counterexample if the tie is real, and
so it must not be passed over.
"""

from collections.abc import Iterator

import numpy as np

from margincheck.checks.formula.evaluation import Evaluation, Explained, Truth
from margincheck.checks.formula.tree import OverKind, has
from margincheck.checks.model.claim import Claim
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import PRECISIONS, Operand
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import TooClose, Undecided

_LEAST_BITS = 1024
# Sides that differ mostly do so by a low power of their parts, as cosh(x) and exp(x²/2) do by x⁴.
_HIGHEST_CONTACT = 8


class WithTies(Evaluation):
    """Takes two numbers for equal where balls cannot tell them apart.

    If `looks_closer`, that is only at a precision that suits the sizes in the case. So
    1 - exp(-x) and 1 are no tie at x = 1000, although they agree to 1,400 bits.
    """

    looks_closer = False

    def orders(self, left: Value, right: Value) -> range:
        try:
            return super().orders(left, right)
        except TooClose:
            if not (isinstance(left, Operand) and isinstance(right, Operand)):
                raise
        sign = self._closer_order(left, right) if self.looks_closer else 0
        return range(sign, sign + 1)

    def _closer_order(self, left: Operand, right: Operand) -> int:
        spread = max(self._binary_exponents(), default=0)
        if (bits := _LEAST_BITS + _HIGHEST_CONTACT * spread) <= PRECISIONS[-1]:
            with algebraic.at_precision(int(bits)):
                gap = algebraic.ball(left) - algebraic.ball(right)
                if not gap.contains(0):
                    return 1 if gap > 0 else -1
                if gap.rad() * 2 ** int(_LEAST_BITS // 2 + spread) < 1:
                    return 0
        raise TooClose("its numbers are too extreme to show whether this is a tie")

    def _binary_exponents(self) -> Iterator[float]:
        for value in self.known.values():
            for entry in np.ravel(np.array(value, dtype=object)):
                if isinstance(entry, Operand):
                    size = algebraic.accurate_ball(entry, 4)
                    if not size.is_finite():
                        yield np.inf
                    elif not size.contains(0):
                        yield abs(float(abs(size).log_base(2)))


def _finite_end(value: Value) -> Value:
    """Of a bracket that is open on one side, the other end."""
    own = Bracket.of(value)
    finite = [end for end in (own.lower, own.upper) if not isinstance(end, float)]
    return finite[0] if len(finite) == 1 else value


def with_ties(claim: Claim) -> type[WithTies]:
    return _WithGuesses if any(has(each, OverKind) for each in claim.formulas) else WithTies


class _WithGuesses(WithTies):
    """Also takes what the search found for all there is: no other witness, and no higher value."""

    def orders(self, left: Value, right: Value) -> range:
        found = super().orders(_finite_end(left), _finite_end(right))
        return found if len(found) == 1 else range(1)

    def _room(self, left: Value, right: Value) -> float:
        return 0.0

    def _unshown(self, node: OverKind) -> Truth:
        self.compared[node] = Explained(node.word == "all", [])
        return Truth(node.word == "all", 0.0)


def fails_if_tied(claim: Claim, stuck: Evaluation) -> bool:
    """Whether the claim fails, if the comparison that `stuck` could not decide is a true tie."""
    # A first look is cheap, and clears the usual tie under <= or ==.
    for looks_closer in (False, True):
        evaluation = with_ties(claim)(stuck.values, stuck.known)
        evaluation.looks_closer = looks_closer
        try:
            meets_premises = evaluation.every(claim.premises).holds
            if not meets_premises or evaluation.truth(claim.conclusion).holds:
                return False
        except (Undefined, Undecided):
            return False
    return True
