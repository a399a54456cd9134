"""Whether Σ pᵢ·exp(aᵢ·u) ≤ exp(uᵀBu/2) for all vectors u, as a sub-Gaussian vector needs.

The mean Σ pᵢaᵢ must be 0. Each of three arguments can then show the bound, and none is complete.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from margincheck.checks.extrema import bisection
from margincheck.checks.extrema.conditions import Test, test
from margincheck.checks.extrema.expressions import Atom, Expression, call, unknown
from margincheck.checks.extrema.quadratics import is_definite, quadratic
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats, simplest_between

_LONGEST_ATOMS = 3  # along which a failure is looked for


class MomentBound(NamedTuple):
    atoms: Exacts
    weights: Exacts
    moments: Exacts  # B

    @property
    def covariance(self) -> Exacts:
        return self.atoms.T * self.weights @ self.atoms

    def is_shown(self) -> bool:
        if (self.weights @ self.atoms).any():
            return False
        return self._bounds_every_tilt() or self._holds_on_the_worst_line()

    def _bounds_every_tilt(self) -> bool:
        """The Hessian of the left side's logarithm is a covariance of the atoms, with some weights.

        That is at most their second moment about any centre. And independent entries stay so under
        those weights, each with a variance of at most half its range, squared.
        """
        low, high = self.atoms.min(axis=0), self.atoms.max(axis=0)
        for centre in (0 * low, (low + high) / 2):
            steps = self.atoms - centre
            if all(arrays.is_semidefinite(self.moments - np.outer(x, x)) for x in steps):
                return True
        widest = arrays.diagonal(((high - low) / 2) ** 2)
        return self._has_independent_entries() and arrays.is_semidefinite(self.moments - widest)

    def _has_independent_entries(self) -> bool:
        shares = [
            [self.weights[column == value].sum() for value in column] for column in self.atoms.T
        ]
        return all(math.prod(own) == x for x, *own in zip(self.weights, *shares, strict=True))

    def _holds_on_the_worst_line(self) -> bool:
        """Where uᵀBu = 1, each u·x has a variance of at most v, and is at most r in size.

        By Bennett's lemma no such number has a larger E exp(tx) than one with two values, of which
        one is r. If it is symmetric, the worst has the values 0 and ±r.
        """
        if not is_definite(self.moments):
            return False
        inverse = arrays.inverse(self.moments)
        reach = _just_above(algebraic.sqrt(max(x @ inverse @ x for x in self.atoms)))
        variance = _just_above(
            max(np.linalg.eigvals((inverse @ self.covariance).astype(float)).real)
        )
        if not (variance > 0 and arrays.is_semidefinite(variance * self.moments - self.covariance)):
            return False
        t, law = (
            Expression.of(unknown(0)),
            dict(zip(map(tuple, self.atoms), self.weights, strict=True)),
        )
        if all(law.get(tuple(-x)) == law[tuple(x)] for x in self.atoms):
            share = variance / reach**2
            worst = (call("exp", t * reach) + call("exp", -t * reach) - 2) * (share / 2) + 1
        else:
            share = variance / (variance + reach**2)
            worst = call("exp", t * reach) * share + call("exp", t * (-variance / reach)) * (
                1 - share
            )
        fails = test(call("exp", t * t * Fraction(1, 2)) - worst, "<")
        return bisection.point_that_meets(fails, unknown(0), is_whole=False) is None

    def doubtful_directions(self) -> Iterator[Floats]:
        """The mean, the direction with the most variance beside B, and the atoms that stand out."""
        atoms, covariance, moments = (
            x.astype(float) for x in (self.atoms, self.covariance, self.moments)
        )
        yield (self.weights @ self.atoms).astype(float)
        yield np.linalg.eigh(covariance - moments)[1][:, -1]
        turned = atoms @ np.linalg.inv(
            moments + 1e-9 * (np.abs(moments).max() or 1) * np.eye(len(moments))
        )
        rarity = 1e-3 - np.log(self.weights.astype(float) + 1e-300)
        yield from turned[np.argsort(-np.vecdot(turned, atoms) / rarity)[:_LONGEST_ATOMS]]


def _just_above(value: float | algebraic.Exact) -> Fraction:
    own = Fraction(float(value))
    return simplest_between(own * Fraction(10**6 + 1, 10**6), own * Fraction(1001, 1000))


def bound_broken_in(condition: Test, unknowns: Sequence[Atom]) -> MomentBound | None:
    """The bound, if the test says that one of this form fails at u."""
    gap = condition.gap
    if condition.relation != "<" or not gap.is_rational:
        return None
    terms = [(atom.arguments[0], x) for atom, x in gap.lone_atoms() if atom.name == "exp"]
    terms += [(Expression.of(0), gap.offset)] if gap.offset else []
    if len(terms) < len(gap.terms) or sum((factor for _, factor in terms), Fraction(0)):
        return None
    if any(own.degree > 2 or not own.is_rational or own.offset for own, _ in terms):
        return None
    bounds = [quadratic(own, unknowns) for own, factor in terms if factor > 0]
    law = [(quadratic(own, unknowns), -factor) for own, factor in terms if factor < 0]
    if len(bounds) != 1 or bounds[0].line.any() or not all(own.is_linear for own, _ in law):
        return None
    atoms, weights = arrays.array([own.line for own, _ in law]), arrays.array([x for _, x in law])
    return MomentBound(atoms, weights / weights.sum(), 2 * bounds[0].square)
