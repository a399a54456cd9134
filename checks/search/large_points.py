"""Point sets too large for the optimiser, from families whose quantities have closed forms.

With those forms in place of its quantities, a claim is one about a small set and a count t, which
the optimiser can search. What it finds is built in full, and decided without the closed forms.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from sympy import Max, Min, floor, oo, sqrt

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.decimals import rewritten
from margincheck.checks.model.domain import Case, Domain
from margincheck.checks.model.quantity import symbols_in
from margincheck.checks.model.written import symbols
from margincheck.checks.quantities import points
from margincheck.checks.quantities.points import (
    d,
    k,
    lambda_max,
    lambda_min,
    m,
    margin,
    radius2,
    tail_radius2,
    trace,
    trace_inverse,
)
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally
from margincheck.checks.variables import Integer, Real
from margincheck.theory.arithmetic.rational import Large

USUAL_SIZE = 256
MAX_SIZE = 1000  # a set is confirmed in full, which takes half a minute at this size
# Their names cannot be a user's, since they are no identifiers.
t, s, c = symbols("[t] [s] [c]")


@dataclass(frozen=True)
class Family:
    """`rows` builds a member from a small set X of up to `seed_size` points, t, s and c."""

    name: str
    forms: Mapping[Any, Any]
    rows: Callable[..., Any]
    tail_radius2: Callable[[Any], Any] = tail_radius2
    seed_size: int = 1


def _identity(size: int) -> np.ndarray:
    return np.eye(size, dtype=int).astype(object)


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, dtype=object)


def _below(j: Any, end: Any) -> Any:
    """1 if the whole number j is below `end`, and otherwise 0."""
    return Min(1, Max(0, end - j, evaluate=False), evaluate=False)


def _families() -> Iterator[Family]:
    copies = Family(
        "t copies of a small set, in orthogonal subspaces",
        {
            m: m * t,
            d: d * t,
            margin: margin / sqrt(t),
            trace: trace * t,
            trace_inverse: trace_inverse * t,
        },
        lambda X, t, s, c: np.kron(X, _identity(t)),
        lambda j: tail_radius2(floor(j / t, evaluate=False)),
        seed_size=8,
    )
    yield copies
    yield replace(copies, forms={**copies.forms, k: k * t})
    yield Family(
        "a small set, and t orthogonal points of one length",
        {
            **{m: m + t, d: d + t, margin: margin * s / sqrt(margin**2 * t + s**2)},
            **{trace: trace + t * s**2, trace_inverse: trace_inverse + t / s**2},
            **{x: Max(x, s**2, evaluate=False) for x in (lambda_max, radius2)},
            lambda_min: Min(lambda_min, s**2, evaluate=False),
        },
        lambda X, t, s, c: np.block(
            [[X, _zeros(len(X), t)], [_zeros(t, X.shape[1]), s * _identity(t)]]
        ),
        lambda j: Max(tail_radius2(j), s**2 * _below(j, d + t), evaluate=False),
        seed_size=3,
    )
    offset2 = s**2 * c**2 / (1 - c) ** 2
    yield Family(
        "2t orthogonal points, moved by a common offset",
        {
            **{m: 2 * t, d: 2 * t + 1, margin: s / sqrt(2 * t), radius2: s**2 + offset2},
            **{
                lambda_min: s**2,
                lambda_max: s**2 + 2 * t * offset2,
                trace: 2 * t * (s**2 + offset2),
            },
            trace_inverse: (2 * t - 1) / s**2 + 1 / (s**2 + 2 * t * offset2),
        },
        lambda X, t, s, c: np.c_[_zeros(2 * t) + s * c / (1 - c), s * _identity(2 * t)],
        lambda j: s**2 * _below(j, 2 * t + 1) + offset2 * _below(j, 1),
    )
    shift, least = (1 - c) / t, s**2 * c**2
    yield Family(
        "t orthogonal points, moved towards a regular simplex",
        {
            **{m: t, d: t, margin: s * c / sqrt(t), lambda_min: least, lambda_max: s**2},
            **{trace: (t - 1) * s**2 + least, radius2: ((t - 1) * s**2 + least) / t},
            trace_inverse: (t - 1) / s**2 + 1 / least,
        },
        lambda X, t, s, c: s * (_identity(t) - (1 - c) / t),
        lambda j: s**2 * _below(j, t) * ((1 - shift) ** 2 + (t - j - 1) * shift**2),
    )
    yield Family(
        "a small set, with each point t times",
        {
            m: m * t,
            trace: trace * t,
            lambda_max: lambda_max * t,
            margin: 0,
            lambda_min: 0,
            trace_inverse: oo,
        },
        lambda X, t, s, c: np.tile(X, (t, 1)),
        seed_size=3,
    )
    yield Family(
        "a small set, with t zero coordinates",
        {d: d + t},
        lambda X, t, s, c: np.c_[X, _zeros(len(X), t)],
        seed_size=3,
    )


class FamilySearch:
    """The optimiser, on the claim as it reads for one family."""

    def __init__(self, claim: Claim, family: Family, budget: Budget, seed: int) -> None:
        self.family, limit = family, min(budget.max_size or USUAL_SIZE, MAX_SIZE)
        self._forms = {word: sympy.sympify(form) for word, form in family.forms.items()}
        extra: dict[str, Any] = {
            t.name: Integer(2, max(limit, 2)),
            s.name: Real(),
            c.name: Real(0, 1),
        }
        given = [*claim.given, m <= limit, *[k <= d] * ("k" in claim.variable_names)]
        *given, then = (rewritten(part, self._in_closed_form) for part in (*given, claim.then))
        over = Domain(family.name, **claim.over.variables, **extra)
        self.tally = Tally(
            Claim(claim.id, over=over, given=given, then=then, constants=claim.constants)
        )
        self._budget = replace(budget, cases=0, max_points=family.seed_size, max_size=None)
        self.hunter = Hunter(self.tally, self._budget, seed)

    def simplest(self) -> Case:
        Shrinker(self.tally, self._budget, self.hunter.rounder).shrink()
        return self.in_full(self.tally.simplest or {})

    def size_of(self, case: Case) -> int:
        values = {m: len(case["points"]), t: case.get(t.name, 2)}
        return int(self._forms.get(m, m).doit().xreplace(values))

    def in_full(self, case: Case) -> Case:
        count, length, share = case.get(t.name, 2), case.get(s.name, 1), case.get(c.name, 0)
        rows = self.family.rows(
            np.array(case["points"], dtype=object), count, length, Fraction(share)
        )
        exact = {value: Fraction(value) for value in set(rows.flat)}
        scaled = {"k": case["k"] * count} if k in self._forms else {}
        return {**case, **scaled, "points": Large(tuple(exact[x] for x in row) for row in rows)}

    def _in_closed_form(self, node: Any) -> Any:
        if isinstance(node, tail_radius2):
            return self.family.tail_radius2(*node.args)
        return self._forms.get(node, node) if node.is_Symbol else node


def family_searches(claim: Claim, budget: Budget, seed: int) -> list[FamilySearch]:
    """For a claim in the language of points; otherwise none."""
    words = [getattr(getattr(points, name), "definition", None) for name in points.__all__]
    is_in_language = all(definition in words for definition in claim.definitions)
    kinds = claim.over.variables
    # The closed forms are of the quantities, and not of the rows or of other arrays.
    is_in_language &= len(claim.over.arrays) == 1 and not claim.over.size_names
    is_in_language &= not any("points" in symbols_in(x) for x in (*claim.given, claim.then))
    if not is_in_language or any(kinds.get(n) != x for n, x in points.domain.variables.items()):
        return []
    has_k, has_d = "k" in claim.variable_names, d.definition in claim.definitions
    useful = (f for f in _families() if (has_k or k not in f.forms) and (has_d or m in f.forms))
    return [FamilySearch(claim, family, budget, seed) for family in useful]
