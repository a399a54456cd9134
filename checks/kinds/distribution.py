"""Any law of a number or a vector. The search draws laws with a few atoms.

A law D is held as three variables: its atoms, their weights, and how many there are. So all that
moves, rounds and shrinks an array does so for a law. Only files and output see it as one value.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.space import Space
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.errors import InvalidInput

USUAL_ATOMS = 16  # the most that the search gives a law, unless it is asked for another size


class Atoms(Array):
    """The values that a law takes: numbers, or the rows of a matrix."""


class AtomsOfEntries(Array):
    """For a law with independent entries, a row with the values of each."""


class Parts(NamedTuple):
    """The names of a law's three variables. No name that a user declares can clash with them."""

    count: str  # type: ignore[assignment]
    atoms: str
    weights: str


def parts_of(law: str) -> Parts:
    return Parts(f"atoms of {law}", f"{law}.atoms", f"{law}.weights")


def packed(case: Mapping[str, Any], laws: Sequence[str]) -> dict[str, Any]:
    """The case with each law as one value, in the place of its atoms."""
    own = {name: (law, part) for law in laws for part, name in parts_of(law)._asdict().items()}
    found: dict[str, Any] = {}
    for name, value in case.items():
        if name not in own:
            found[name] = value
        elif (part := own[name][1]) != "count":
            found.setdefault(own[name][0], {})[part] = value
    return found | {law: _merged(found[law]) for law in laws if law in found}


def _merged(law: Mapping[str, Any]) -> Mapping[str, Any]:
    """The same law with each atom once. The search and stored files may repeat one."""
    atoms, weights = law.get("atoms", ()), law.get("weights", ())
    if len(atoms) != len(weights) or len(set(atoms)) == len(atoms) or _has_rows(weights):
        return law
    total: dict[Fraction | Vector, Fraction] = {}
    for atom, weight in zip(atoms, weights, strict=True):
        total[atom] = total.get(atom, Fraction(0)) + weight
    return {"atoms": tuple(total), "weights": tuple(total.values())}


def unpacked(values: Mapping[str, object], laws: Iterable[str]) -> dict[str, Any]:
    found = dict(values)
    for law in (each for each in laws if each in values):
        value = found.pop(law)
        parts = [
            value.get(key) if isinstance(value, Mapping) else None for key in Parts._fields[1:]
        ]
        if not all(isinstance(each, list | tuple) for each in parts):
            raise InvalidInput(
                f'the law {law} must be given as {{"atoms": [...], "weights": [...]}}'
            )
        atoms, weights = (list(each or ()) for each in parts)
        count = len(weights[0]) if _has_rows(weights) else len(atoms)
        found |= zip(parts_of(law), (count, *parts), strict=True)
    return found


def _has_rows(weights: Sequence[object]) -> bool:
    """Whether these are the weights of a law with independent entries."""
    return any(isinstance(each, list | tuple) for each in weights[:1])


def usual_law(space: Space, count: int, width: int | None) -> tuple[Floats, Floats]:
    """Draws a law of a form that often breaks a bound. `width` is None for a law of numbers."""
    places, rng = np.arange(count, dtype=float), space.rng
    rare = space.pick([1 / space.ratio(), 10 ** -rng.uniform(0, 7)])
    weights = np.ones(count)
    match rng.integers(5):
        case 0:  # equal spacing
            atoms = places - space.pick([0, places[-1] / 2])
            weights = space.pick([weights, weights, rare**places, rng.integers(1, 5, count)])
        case 1:  # a rare large atom
            atoms, weights[-1] = places / space.pick([count, np.inf]), rare
            atoms[-1] = rare ** -space.pick([0, 0.25, 0.5, 1])
        case 2:  # rare atoms on both sides
            atoms = np.ceil(places / 2) * (-1) ** places * rare ** -space.pick([0, 0.5, 1])
            weights[1:] = rare
        case 3:  # the unit interval, with its ends
            atoms = places / max(count - 1, 1)
            weights = space.pick([weights, rng.dirichlet(weights)])
        case _:  # geometric spacing
            powers = places * min(1, USUAL_ATOMS / count)  # so that many atoms do not overflow
            atoms = space.pick([2, 1 + rng.random(), space.ratio()]) ** powers
            weights = atoms ** -space.pick([0, 1, 2])
    if width is not None:
        units = np.eye(width)[np.arange(count) // space.pick([1, 2]) % width]
        signs = rng.choice([-1.0, 1.0], (count, width))
        # Unit vectors, signed or scaled; signs; and entries that are all alike.
        options = [units, units * (-1) ** places[:, None], units * atoms[:, None], signs, signs > 0]
        atoms = 1.0 * space.pick([*options, np.outer(atoms, np.ones(width))])
    scale = space.pick([1, 1, 1, -1, 1 + rng.random(), space.ratio(), 1 / space.ratio()])
    return atoms * scale + 0.0, weights / weights.sum()


def is_certain(case: Mapping[str, Any], law: str) -> bool:
    """Whether the law takes just one value."""
    _, atoms, weights = parts_of(law)
    own = case.get(atoms, ()), case.get(weights, ())
    rows = zip(*own, strict=True) if _has_rows(own[1]) else [own]
    return all(len({x for x, weight in zip(*row, strict=True) if weight}) == 1 for row in rows)
