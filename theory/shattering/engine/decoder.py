"""Runs the sphere decoder on all cores, so that a deadline or Ctrl-C can stop it.

The method is Fincke and Pohst's enumeration (Mathematics of Computation, 1985).
"""

import math
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import config
from numba.core.codegen import get_host_cpu_features

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.shattering.engine import kernels
from margincheck.theory.shattering.engine.interior_point import Sphere

_MOST_PREFIX = 12
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Sweep:
    """Unless `complete`, the search was cut short: by time, by success, or by a crowd of ties."""

    labellings: Floats
    complete: bool
    crowded: bool


class Decoder:
    def __init__(self, sphere: Sphere, threads: int, capacity: int, in_lanes: bool) -> None:
        self._sphere, self._capacity = sphere, capacity
        # The first sign is +1, since y and −y cost the same.
        prefix = int(np.clip(len(sphere.factor) // 8 - 4, 1, _MOST_PREFIX))
        # Neighbouring prefixes are alike, so a shuffle is what shares the work evenly.
        tasks = np.random.default_rng(0).permutation(1 << prefix - 1)
        self._shares = np.array_split(tasks, min(threads, len(tasks)))
        self._tables = _tables(sphere.factor[prefix:, prefix:], 4 if in_lanes else 8)
        # A row's sum is one addition for each table, and three more roundings.
        roundings = self._tables.shape[1] + 4
        sizes = np.abs(sphere.factor).sum(axis=1)
        self._drift = roundings * 2.0**-23 * float(np.linalg.norm(sizes))

    def sweep(self, limit: float, gain: float, cease_below: float, deadline: float) -> Sweep:
        """Every labelling that costs at most `limit`, and at most each other's cost less `gain`."""
        shared = np.array([limit, gain, cease_below, self._drift, 0.0])
        with ThreadPoolExecutor(len(self._shares)) as pool:
            try:
                jobs = [pool.submit(self._search, share, shared) for share in self._shares]
                while wait(jobs, _POLL_SECONDS).not_done:
                    if time.monotonic() >= deadline:
                        shared[kernels.STOP] = 1
                complete = not shared[kernels.STOP]
            finally:
                shared[kernels.STOP] = 1
        leaves, overflows = zip(*(job.result() for job in jobs), strict=True)
        labellings = np.concatenate(leaves)[:, np.argsort(self._sphere.order)]
        return Sweep(labellings, complete, any(overflows))

    def _search(self, tasks: np.ndarray, shared: Floats) -> tuple[Floats, bool]:
        factor, levels = self._sphere.factor, len(self._tables)
        words = _aligned((levels + 1, -(-levels // kernels.WORD), kernels.STACK), np.uint32)
        costs = _aligned((levels + 1, kernels.STACK), np.float32)
        leaves = np.zeros((self._capacity, len(factor) + 1))
        count = kernels.sweep(factor, self._tables, tasks, shared, words, costs, leaves)
        return (leaves[:count], False) if count >= 0 else (leaves[leaves[:, 0] != 0], True)


@cache
def has_wide_vectors() -> bool:
    """Lanes exist only in compiled code."""
    return not config.DISABLE_JIT and "+avx512f" in get_host_cpu_features().split(",")


def _tables(factor: Floats, bits: int) -> Floats:
    """Entry [t, n, v]: what a node's n-th group of bits adds to row t, if those bits are v."""
    levels = len(factor)
    weights = np.zeros((levels, -(-levels // kernels.WORD) * kernels.WORD))
    weights[:, :levels] = np.tril(factor, -1)
    signs = 1.0 - 2.0 * (np.arange(1 << bits) >> np.arange(bits)[:, None] & 1)
    tables = _aligned((levels, weights.shape[1] // bits, 1 << bits), np.float32)
    tables[:] = weights.reshape(levels, -1, bits) @ signs
    return tables


def _aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start at a cache line, so that no load of sixteen straddles two."""
    spare: np.ndarray = np.zeros(math.prod(shape) + 16, dtype)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + math.prod(shape)].reshape(shape)
