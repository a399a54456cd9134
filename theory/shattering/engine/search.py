"""max yᵀAy in floats, from cheap bounds to the full search. The bracket is valid throughout."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data import inputs
from margincheck.theory.errors import Undecided
from margincheck.theory.shattering import numeric
from margincheck.theory.shattering.engine import interior_point, local_search
from margincheck.theory.shattering.engine.inversion import Form

# Past this only a nearly tight SDP lets the search end, and then it ends at once.
MAX_SEARCHED = 200
_BRIEF_SEARCH_SECONDS = 2.0
_MAX_BRIEFLY_SEARCHED = 1000
_MOST_RIVALS = 64
_SWEEP_GROWTH = 1.14


@dataclass(frozen=True)
class Effort:
    deadline: float
    threads: int
    enumerated_up_to: int = 15  # points, below which trying every labelling is quickest
    swept_at_once_up_to: int = 90  # points, past which a sweep may not end, and so grows by steps
    tabu_rounds: int = 1
    # Called whenever the clock is read, which is between the steps of the work.
    between_steps: Callable[[], object] = lambda: None

    def expired(self) -> bool:
        self.between_steps()
        return time.monotonic() >= self.deadline

    def require_time(self) -> None:
        if self.expired():
            raise Undecided("the time ran out")


class Search:
    """`lower ≤ max ≤ upper`, and `best` attains `lower`. `step` is a grid that values lie on.

    Once `rivals` is set, one of them is the hardest labelling. `crowded` says that too many
    were tied, as far as floats can tell.
    """

    def __init__(self, form: Form, effort: Effort, step: Fraction = Fraction(0)) -> None:
        self._effort = effort
        diagonal = np.diag(form.matrix)
        # The diagonal adds the same to every labelling, and would only blur the rest.
        couplings = form.matrix - np.diag(diagonal)
        error = form.error + 2 * UNIT * np.abs(diagonal).sum()
        power = math.frexp(max(np.abs(couplings).max(), error))[1]
        self._offset = Fraction(math.fsum(diagonal)) * form.scale
        self._unit = Fraction(2) ** power * form.scale
        self._diagonal, self._couplings = np.ldexp(diagonal, -power), np.ldexp(couplings, -power)
        total = float(np.abs(self._couplings).sum())
        self._error = math.ldexp(error, -power) + 4 * (len(diagonal) + 4) * UNIT * total
        self._step = float(step / self._unit) * (1 - 4 * UNIT)
        self._upper = total + 2 * self._error
        self._floor, self._ceiling = -math.inf, math.inf
        self._value = -math.inf
        self.best = np.ones(len(diagonal))
        self._offer(self.best[None])
        self.rivals: Floats | None = None
        self.crowded = False
        self.bounded_by = "the size of G⁻¹"

    @property
    def lower(self) -> Fraction:
        return self._in_full(self._value - self._error)

    @property
    def estimate(self) -> Fraction:
        return self._in_full(self._value)

    @property
    def upper(self) -> Fraction:
        return self._in_full(self._upper)

    @property
    def mean(self) -> Fraction:
        """A lower bound on tr G⁻¹, the average over labellings."""
        return self._in_full(-self._error)

    def run(self, floor: Fraction | None = None, ceiling: Fraction | None = None) -> None:
        """Stops early once the maximum is known to be under `floor`, or over `ceiling`."""
        if floor is not None:
            self._floor = self._in_units(floor) - self._error
        if ceiling is not None:
            self._ceiling = self._in_units(ceiling) + self._error
        if len(self.best) <= self._effort.enumerated_up_to:
            self._enumerate()
            return
        self.crowded = self._upper < 100 * self._error
        if self._is_open():
            self._apply_eigenvalue_lemma()
        if self._is_open():
            dual = self._relax()
            if self._is_open() and len(dual) <= _MAX_BRIEFLY_SEARCHED:
                self._decode(dual)

    def diagonal_bound(self, level: Fraction) -> list[Fraction] | None:
        """A candidate for a diagonal D ⪰ G⁻¹ with trace `level`, if the SDP reaches so low."""
        goal = self._in_units(level)
        duals = (found.dual for found in interior_point.iterates(self._couplings))
        for dual in duals if self._couplings.any() else [0 * self._diagonal]:
            if dual.sum() <= goal:
                entries = [Fraction(x) for x in dual + self._diagonal]
                return [x * level / sum(entries) for x in entries]
        return None

    def _in_full(self, value: float) -> Fraction:
        return self._offset + self._unit * Fraction(value)

    def _in_units(self, value: Fraction) -> float:
        return inputs.nearest_float((value - self._offset) / self._unit)

    def _is_open(self) -> bool:
        settled = self._upper < self._floor or self._value - self._error > self._ceiling
        return not (settled or self.crowded or self.rivals is not None or self._effort.expired())

    def _values(self, labellings: Floats) -> Floats:
        return np.einsum("ij,ij->i", labellings @ self._couplings, labellings)

    def _offer(self, labellings: Floats) -> None:
        if len(labellings):
            leader = labellings[self._values(labellings).argmax()]
            leader = local_search.polished(self._couplings, leader, self._error * 1e-2)
            if (value := float(leader @ self._couplings @ leader)) > self._value:
                self.best, self._value = leader * leader[0], value

    def _bound(self, upper: float, source: str) -> None:
        if upper < self._upper:
            self._upper, self.bounded_by = upper, source

    def _conclude(self, labellings: Floats, source: str) -> None:
        """These and the best so far include a hardest labelling."""
        self._offer(labellings)
        self._upper, self.bounded_by = self._value + self._error, source
        close = labellings[self._values(labellings) >= self._value - 2 * self._error]
        if self._step > 4 * self._error:
            close = close[:0]
        self.crowded = len(close) > _MOST_RIVALS
        if not self.crowded:
            distinct = dict.fromkeys(map(tuple, [self.best, *close * close[:, :1]]))
            self.rivals = np.array(list(distinct))

    def _enumerate(self) -> None:
        self._conclude(numeric.sign_rows(len(self.best))[::2], "enumeration")

    def _verify(self, dual: Floats, source: str) -> None:
        if found := interior_point.sphere(self._couplings, dual, ordered=False):
            self._bound(found.radius + found.error + self._error, source)

    def _apply_eigenvalue_lemma(self) -> None:
        largest = np.linalg.eigvalsh(self._couplings + np.diag(self._diagonal))[-1]
        self._verify(largest * (1 + 1e-11) - self._diagonal, "the eigenvalue lemma")

    def _relax(self) -> Floats:
        """Solves the SDP until what it could still gain is small beside the gap that is left."""
        m, rounded = len(self.best), False
        for found in interior_point.iterates(self._couplings):
            bound = found.dual.sum()
            if m > MAX_SEARCHED or bound < self._floor:
                self._verify(found.dual, "the SDP bound")
            if not rounded and found.gap < 0.02:
                rounded = True
                self._search_locally(found.primal)
            left = bound - self._value - self._step
            converged = found.gap * bound < abs(left) / 20 or found.gap < 1e-11
            if (rounded and (converged or left < -self._step / 2)) or not self._is_open():
                break
        self._verify(found.dual, "the SDP bound")
        return found.dual

    def _search_locally(self, primal: Floats) -> None:
        m, rng = len(primal), np.random.default_rng(0)
        # Missing the optimum costs the full search far more than these steps do.
        steps = m if m <= 64 else 40 * m if 100 < m <= MAX_SEARCHED else 4 * m
        for _ in range(self._effort.tabu_rounds):
            starts, expired = local_search.roundings(primal, rng), self._effort.expired
            self._offer(local_search.tabu_search(self._couplings, starts, steps, rng, expired))

    def _decode(self, dual: Floats) -> None:
        """Sweeps a growing sphere: each sweep costs little beside the next, and lowers `upper`."""
        m = len(dual)
        if not (sphere := interior_point.sphere(self._couplings, dual, ordered=True)):
            self.crowded = True
            return
        doubt = sphere.error + self._error
        gain = (self._step if self._step > 4 * doubt else 0) - 2 * doubt
        if sphere.radius - self._value + doubt < gain:
            self._conclude(self.best[None], "the SDP bound")
            return
        from margincheck.theory.shattering.engine.decoder import Decoder, has_wide_vectors

        decoder = Decoder(sphere, self._effort.threads, _MOST_RIVALS, has_wide_vectors())
        deadline = self._effort.deadline
        if m > MAX_SEARCHED:
            deadline = min(deadline, time.monotonic() + _BRIEF_SEARCH_SECONDS)
        at_once = m <= self._effort.swept_at_once_up_to
        swept, share = -math.inf, 1.0 if at_once else min(0.6, 60 / m)
        while self._is_open():
            whole = sphere.radius - self._value + doubt - gain
            to_floor = sphere.radius - self._floor + 2 * doubt
            goal = min(whole, to_floor) if to_floor > swept else whole
            limit = goal if share * _SWEEP_GROWTH * whole >= goal else share * whole
            sweep = decoder.sweep(limit, gain, sphere.radius - self._ceiling - 3 * doubt, deadline)
            self._offer(sweep.labellings)
            self.crowded = sweep.crowded
            if not sweep.complete:
                return
            if limit >= sphere.radius - self._value + doubt - gain:
                self._conclude(sweep.labellings, "the search")
                return
            outside = sphere.radius - limit + doubt
            self._bound(max(outside, self._value + self._error), "the search")
            swept, share = limit, share * _SWEEP_GROWTH
