"""Good labellings quickly: rounding by random hyperplanes, and tabu search from each."""

from collections.abc import Callable

import numpy as np

from margincheck.theory.arithmetic.rational import Floats

_CHAINS = 32


def roundings(primal: Floats, rng: np.random.Generator) -> Floats:
    """Any matrix near the SDP's solution will do: its columns span the directions to cut."""
    return np.where(rng.normal(size=(_CHAINS, len(primal))) @ primal < 0, -1.0, 1.0)


def tabu_search(
    couplings: Floats,
    starts: Floats,
    steps: int,
    rng: np.random.Generator,
    expired: Callable[[], bool],
) -> Floats:
    """The best labelling that each chain met. A flipped sign must rest for a few steps."""
    signs, best = starts.copy(), starts.copy()
    chains, m = np.arange(len(signs)), len(couplings)
    fields = signs @ couplings
    values = np.einsum("ij,ij->i", signs, fields)
    best_values = values.copy()
    resting_until = np.zeros(signs.shape, dtype=int)
    rests = rng.integers(1, min(m - 1, 8 + m // 8) + 1, size=(steps, len(signs)))
    for step in range(steps):
        losses = np.where(resting_until > step, np.inf, signs * fields)
        flipped = losses.argmin(axis=1)
        values -= 4 * losses[chains, flipped]
        signs[chains, flipped] *= -1
        fields += 2 * signs[chains, flipped, None] * couplings[flipped]
        resting_until[chains, flipped] = step + 1 + rests[step]
        if (better := values > best_values).any():
            best[better], best_values[better] = signs[better], values[better]
        if not step % 64 and expired():
            break
    return best


def polished(couplings: Floats, signs: Floats, tolerance: float) -> Floats:
    """Flips signs until no single flip gains more than the tolerance."""
    signs, fields = signs.copy(), couplings @ signs
    while (losses := signs * fields).min() < -tolerance:
        flipped = losses.argmin()
        signs[flipped] *= -1
        fields += 2 * signs[flipped] * couplings[flipped]
    return signs
