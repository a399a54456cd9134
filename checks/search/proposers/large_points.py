"""Point sets too large for the optimiser, from families whose quantities have closed forms.

With those forms in place of its quantities, a claim is one about a small set and a count t, which
the optimiser can search. What it finds is built in full, and decided without the closed forms.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

import numpy as np

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Node, Variable, Word, number, rewritten
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.claim import variant
from margincheck.checks.model.domain import Case, Domain
from margincheck.checks.preludes import points
from margincheck.checks.preludes.prelude import read
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.climbing import score
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.joint_space import Sketch
from margincheck.checks.search.scalars import Candidate
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.rational import Large

Seeds: TypeAlias = Callable[[], Sequence[Candidate]]  # the best cases so far of the claim itself
USUAL_SIZE = 256
MAX_SIZE = 1000  # a set is confirmed in full, which takes half a minute at this size
_FORMS, _WINDOWS = 4, 6  # roundings of a set and of its numbers; finer ones are slow to confirm
# A family's parameters. A user's names cannot clash with these, which are no identifiers.
_NAMES = points.PRELUDE.names | {name: Variable(f"[{name}]") for name in "tscj"}
_OFFSET2, _LEAST, _SHIFT = "(s*c/(1 - c))^2", "(s*c)^2", "((1 - c)/t)"


@dataclass(frozen=True)
class Family:
    """A family of point sets.

    `rows` builds a member from a small set X, a count t, a length s and a share c.

    `forms` has a member's quantities in terms of those of X, where they differ. X has up to
    `seed_size` points.
    """

    name: str
    rows: Callable[..., np.ndarray]
    forms: Mapping[str, str]
    seed_size: int = 1
    count: str = "t"  # that is used in the place of t, where n is the limit on the size


def _identity(size: int) -> np.ndarray:
    return np.eye(size, dtype=int).astype(object)


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, dtype=object)


_COPIES = Family(
    "t copies of a small set, in orthogonal subspaces",
    lambda X, t, s, c: np.kron(X, _identity(t)),
    {
        "m": "m*t",
        "d": "d*t",
        "margin": "margin/sqrt(t)",
        "trace": "trace*t",
        "trace_inverse": "trace_inverse*t",
        "tail_radius2": "tail_radius2(floor(j/t))",
    },
    seed_size=8,
    # The best number of copies is often the most that fit, and most values of t then give that.
    count="min(t, floor(n/m))",
)
FAMILIES = [
    _COPIES,
    replace(_COPIES, forms={**_COPIES.forms, "k": "k*t"}),
    Family(
        "a small set, and t orthogonal points of one length",
        lambda X, t, s, c: np.block(
            [[X, _zeros(len(X), t)], [_zeros(t, X.shape[1]), s * _identity(t)]]
        ),
        {
            "m": "m + t",
            "d": "d + t",
            "margin": "margin*s/sqrt(margin^2*t + s^2)",
            "trace": "trace + t*s^2",
            "trace_inverse": "trace_inverse + t/s^2",
            "lambda_min": "min(lambda_min, s^2)",
            "lambda_max": "max(lambda_max, s^2)",
            "radius2": "max(radius2, s^2)",
            "tail_radius2": "max(tail_radius2(j), s^2 if j < d + t else 0)",
        },
        seed_size=3,
    ),
    Family(
        "2t orthogonal points, moved by a common offset",
        lambda X, t, s, c: np.c_[_zeros(2 * t) + s * c / (1 - c), s * _identity(2 * t)],
        {
            "m": "2*t",
            "d": "2*t + 1",
            "margin": "s/sqrt(2*t)",
            "trace": f"2*t*(s^2 + {_OFFSET2})",
            "trace_inverse": f"(2*t - 1)/s^2 + 1/(s^2 + 2*t*{_OFFSET2})",
            "lambda_min": "s^2",
            "lambda_max": f"s^2 + 2*t*{_OFFSET2}",
            "radius2": f"s^2 + {_OFFSET2}",
            "tail_radius2": f"s^2 + {_OFFSET2} if j < 1 else s^2 if j <= 2*t else 0",
        },
    ),
    Family(
        "t orthogonal points, moved towards a regular simplex",
        lambda X, t, s, c: s * (_identity(t) - (1 - c) / t),
        {
            "m": "t",
            "d": "t",
            "margin": "s*c/sqrt(t)",
            "trace": f"(t - 1)*s^2 + {_LEAST}",
            "trace_inverse": f"(t - 1)/s^2 + 1/{_LEAST}",
            "lambda_min": _LEAST,
            "lambda_max": "s^2",
            "radius2": f"((t - 1)*s^2 + {_LEAST})/t",
            "tail_radius2": f"s^2*((1 - {_SHIFT})^2 + (t - j - 1)*{_SHIFT}^2) if j < t else 0",
        },
    ),
    Family(
        "a small set, with each point t times",
        lambda X, t, s, c: np.tile(X, (t, 1)),
        {
            "m": "m*t",
            "margin": "0",
            "trace": "trace*t",
            "trace_inverse": "oo",
            "lambda_min": "0",
            "lambda_max": "lambda_max*t",
        },
        seed_size=3,
    ),
    Family(
        "a small set, with t zero coordinates",
        lambda X, t, s, c: np.c_[X, _zeros(len(X), t)],
        {"d": "d + t"},
        seed_size=3,
    ),
]


class FamilySearch:
    """The optimiser, on the claim as it reads for one family."""

    def __init__(
        self, original: Tally, family: Family, budget: Budget, seed: int, seeds: Seeds = list
    ) -> None:
        self._original, self._seeds, claim = original, seeds, original.claim
        self._adopted: set[object] = set()
        self.family, limit = family, min(budget.max_size or USUAL_SIZE, MAX_SIZE)
        self._count = read(family.count, _NAMES | {"n": number(limit)})
        names = _NAMES | {"t": self._count}
        self._forms = {name: read(form, names) for name, form in family.forms.items()}
        extra: dict[str, Real | Integer] = {
            "[t]": Integer(2, max(limit, 2)),
            "[s]": Real(),
            "[c]": Real(0, 1),
        }
        bounds = [f"m <= {limit}"]
        if "k" in claim.variable_names:
            bounds.append("k <= d")
        formulas = [*claim.premises, *(read(each, _NAMES) for each in bounds), claim.conclusion]
        *premises, conclusion = map(self.in_closed_form, formulas)
        over = Domain(family.name, **claim.over.variables, **extra)
        self.tally = Tally(variant(claim, over=over, premises=premises, conclusion=conclusion))
        self._budget = replace(budget, cases=0, max_points=family.seed_size, max_size=None)
        self.hunter = Hunter(self.tally, self._budget, seed)

    def propose(self, effort: float) -> Iterator[None]:
        if self.tally.simplest is None:
            self.hunter.adopt(self._new_seeds())
        if self.tally.simplest is None:
            self.hunter.hunt(effort * math.sqrt(self.family.seed_size))
        if self.tally.simplest is not None:
            chosen = self._worst() if self._budget.seeks_the_worst else self._simplest()
            self._original.check(chosen, if_decidable=True)
        elif self.tally.closest and not self._original.cases:
            self._original.check(self.in_full(self.tally.closest), if_decidable=True)
        yield

    def _new_seeds(self) -> Iterator[Sketch]:
        """The claim's own best small set of each size, which is often the best here too."""
        best = {x.sketch.size: x.sketch for x in sorted(self._seeds(), key=score)}
        for size, sketch in best.items():
            if 1 < size <= self.family.seed_size and sketch.key not in self._adopted:
                self._adopted.add(sketch.key)
                yield sketch

    def _worst(self) -> Case:
        """Rounds the best candidate in every way, which costs little in closed form."""
        rounder = self.hunter.rounder
        for best in sorted(self.hunter.best_candidates(), key=score)[-1:]:
            for exact in islice(rounder.exact_forms(best.sketch), _FORMS):
                for case in islice(rounder.cases(exact, rounder.refitted(exact, best)), _WINDOWS):
                    self.tally.check(case, if_decidable=True)
        return self.in_full(self.tally.worst or {})

    def _simplest(self) -> Case:
        Shrinker(self.tally, self._budget, self.hunter.rounder).shrink()
        return self.in_full(self.tally.simplest or {})

    def size_of(self, case: Case) -> int:
        return int(Evaluation({"[t]": 2, **case}).value(self.in_closed_form(_NAMES["m"])))

    def in_full(self, case: Case) -> Case:
        count = int(Evaluation({"[t]": 2, **case}).value(self._count))
        length, share = case.get("[s]", 1), case.get("[c]", 0)
        rows = self.family.rows(
            np.array(case["points"], dtype=object), count, length, Fraction(share)
        )
        exact = {value: Fraction(value) for value in set(rows.flat)}
        scaled = {"k": case["k"] * count} if "k" in self._forms else {}
        return {**case, **scaled, "points": Large(tuple(exact[x] for x in row) for row in rows)}

    def in_closed_form(self, formula: Node) -> Node:
        def changed(node: Node) -> Node:
            if isinstance(node, Word) and (form := self._forms.get(node.definition.name)):
                return substituted(form, dict(zip(["[j]"], node.arguments, strict=False)))
            return self._forms.get("k", node) if node is _NAMES["k"] else node

        return rewritten(formula, changed)


def family_searches(tally: Tally, budget: Budget, seed: int, seeds: Seeds) -> list[FamilySearch]:
    """Makes a search for each family, if the claim reads only quantities that have closed forms."""
    claim = tally.claim
    if not (
        points.PRELUDE.says_in_words(claim.over, claim.formulas)
        and set(claim.definitions) <= set(points.BASIC_WORDS)
    ):
        return []
    has_k, has_d = "k" in claim.variable_names, points.d in claim.definitions
    useful = (f for f in FAMILIES if (has_k or "k" not in f.forms) and (has_d or "m" in f.forms))
    return [FamilySearch(tally, family, budget, seed, seeds) for family in useful]
