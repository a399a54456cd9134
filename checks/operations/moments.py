"""Gives a finite law a chosen second moment, so that the search can meet such a premise."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from margincheck.checks.operations.entry import (
    MATRIX,
    NUMBER,
    VECTOR,
    ArrayOperation,
    lifted,
    unchanged,
)
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats, simplest_near


def _exact_law(
    atoms: Exacts, weights: Exacts, wanted: Exact, *, is_centred: bool
) -> tuple[Exacts, Exacts]:
    """A rational law near the scaled one, whose variance or mean square is exactly as wanted.

    The exact factor is a square root. So the atoms are scaled by a rational near it, and a small
    change of the weights makes up the difference.
    """
    mean = weights @ atoms
    offsets, centre = atoms - mean, mean if is_centred else Fraction(0)
    present = weights @ (atoms - centre) ** 2
    if not isinstance(wanted, Fraction) or wanted <= 0 or not weights @ offsets**2:
        raise Undefined("no scaling gives the law this moment")
    # The fewer digits the law has, the more coarsely it is rounded, so the result is readable too.
    bits = max(
        max(x.numerator.bit_length(), x.denominator.bit_length()) for x in (*atoms, *weights)
    )
    for window in (max(4.0**-bits, 1e-9), 1e-4, 1e-9):
        factor = simplest_near(float(wanted / present) ** 0.5, window)
        middle = mean if is_centred else mean * factor
        variance = wanted if is_centred else wanted - middle**2
        found = _with_variance(offsets * factor, weights, variance) if variance > 0 else None
        if found is not None and min(found[1]) >= 0:
            return found[0] + middle, found[1]
    raise Undefined("no scaling gives the law this moment")


def _with_variance(atoms: Exacts, weights: Exacts, wanted: Fraction) -> tuple[Exacts, Exacts]:
    """Corrects a law of mean 0, whose variance is nearly right."""
    second, third = weights @ atoms**2, weights @ atoms**3
    # This changes neither the total weight nor the mean.
    change = weights * (atoms**2 - atoms * third / second - second)
    if effect := change @ atoms**2:
        return atoms, weights + change * (wanted - second) / effect
    # There are only two values, and the variance is minus their product.
    is_upper, upper = atoms > 0, max(atoms[weights > 0])
    share, before = wanted / (wanted + upper**2), weights[is_upper].sum()
    factors = np.where(is_upper, share / before, (1 - share) / (1 - before))
    return np.where(is_upper, upper, -wanted / upper), weights * factors


def _float_atoms(atoms: Floats, weights: Floats, wanted: Floats, *, is_centred: bool) -> Floats:
    centre = lifted(np.vecdot(weights, atoms), 1) if is_centred else 0.0
    present = np.vecdot(weights, (atoms - centre) ** 2)
    is_spread = present > 1e-12 * np.vecdot(weights, atoms**2)
    return centre + (atoms - centre) * lifted(
        np.where(is_spread, np.sqrt(wanted / present), np.nan), 1
    )


def _gradient_of_atoms(
    operand: int,
    upstream: Floats,
    result: Floats,
    atoms: Floats,
    weights: Floats,
    wanted: Floats,
    *,
    is_centred: bool,
) -> Floats:
    """The gradient of `_float_atoms` by the operand at this position."""
    centre = lifted(np.vecdot(weights, atoms), 1) if is_centred else 0.0
    offsets = atoms - centre
    present = lifted(np.vecdot(weights, offsets**2), 1)
    factor = np.sqrt(lifted(wanted, 1) / present)
    by_log_factor = lifted(np.vecdot(upstream, offsets), 1) * factor
    by_present = -by_log_factor / (2 * present)
    by_centre: Floats | float = 0.0
    if is_centred:
        by_centre = upstream.sum(axis=-1, keepdims=True) * (1 - factor)
        by_centre = by_centre - 2 * by_present * lifted(np.vecdot(weights, offsets), 1)
    by_atoms = upstream * factor + (2 * by_present * offsets + by_centre) * weights
    by_weights = by_present * offsets**2 + by_centre * atoms
    return (by_atoms, by_weights, by_log_factor[..., 0] / (2 * wanted))[operand]


def _exact_laws(
    atoms: Exacts, weights: Exacts, wanted: Exacts, *, is_centred: bool
) -> tuple[Exacts, Exacts]:
    """The same for a law with independent entries, which has a row for each."""
    rows = zip(atoms, weights, wanted, strict=True)
    laws = [_exact_law(*row, is_centred=is_centred) for row in rows]
    return np.stack([own for own, _ in laws]), np.stack([own for _, own in laws])


def _entries(moment: str, *, is_centred: bool, of_rows: bool = False) -> Iterator[ArrayOperation]:
    """Only the search uses these. Their names have spaces, so that a user cannot type them."""
    law = partial(_exact_laws if of_rows else _exact_law, is_centred=is_centred)
    table, wanted = (MATRIX, MATRIX[:1]) if of_rows else (VECTOR, NUMBER)
    entry = partial(ArrayOperation, takes=(table, table, wanted), gives=table)
    yield entry(
        name=f"atoms with {moment}",
        exact=lambda *operands: law(*operands)[0],
        floats=partial(_float_atoms, is_centred=is_centred),
        gradients=tuple(partial(_gradient_of_atoms, x, is_centred=is_centred) for x in range(3)),
    )
    yield entry(
        name=f"weights with {moment}",
        exact=lambda *operands: law(*operands)[1],
        floats=lambda atoms, weights, wanted: weights,
        gradients=(None, unchanged, None),
    )


ENTRIES = [
    *_entries("variance", is_centred=True),
    *_entries("mean square", is_centred=False),
    *_entries("variances", is_centred=True, of_rows=True),
    *_entries("mean squares", is_centred=False, of_rows=True),
]
