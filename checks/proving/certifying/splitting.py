"""From conditions to a certificate: cases are split, and each is brought to its smallest form."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from margincheck.checks.kernel.certificates import (
    cases_of,
    flattened,
    is_positive,
    refutes,
)
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    Junction,
    Polynomial,
    SignTest,
    sign_test,
    unknowns_in,
)
from margincheck.checks.proving.certifying.gram import Side, Sum, contradiction

_MOST_UNKNOWNS, _MOST_ORDERED = 9, 4
_MOST_CASES = 120
Search = Callable[[dict[int, Side]], Sum | None]


class Certifier:
    def __init__(self, conditions: Sequence[Condition], effort: int, deadline: float) -> None:
        """An inequality is multiplied by a positive polynomial up to `effort` − 1 times."""
        self._effort = effort
        self._conditions, self._deadline = flattened(conditions), deadline
        self._cases_left = _MOST_CASES

    def certificate(self) -> dict[str, object] | None:
        if len(unknowns_in(*self._conditions)) > _MOST_UNKNOWNS:
            return None
        found = self._refuted(self._conditions, 0, True)
        return found if found and refutes(found, self._conditions) else None

    def _refuted(
        self, conditions: list[Condition], start: int, is_whole: bool
    ) -> dict[str, object] | None:
        """A certificate that the conditions cannot all hold.

        The `or`s before `start` have been split already. `is_whole` says that this case does not
        come from a split by the order of two unknowns.
        """
        if False in conditions:
            return {"squares": [], "multiples": []}
        self._cases_left -= 1
        if self._cases_left < 0 or time.monotonic() > self._deadline:
            return None
        if found := self._at_once(conditions, 0):
            return found
        for place in range(start, len(conditions)):
            if isinstance(conditions[place], Junction):
                return self._by_cases({"cases": place}, conditions, place + 1, is_whole)
        unordered = next(_unordered(conditions), None)
        has_roots = sum(getattr(each, "relation", "") == "=" for each in conditions) > 1
        # Where a split by order is still possible, little effort is spent before it.
        if not unordered:
            most_effort = self._effort
        elif is_whole:
            most_effort = 2 if has_roots else 1
        else:
            most_effort = 0
        for effort in range(1, most_effort + 1):
            if found := self._at_once(conditions, effort):
                return found
        ratios = list(_as_ratios(conditions))
        for powers in ratios:
            if found := self._by_cases({"powers": powers}, conditions, len(conditions), True):
                return found
        if unordered and not ratios:
            return self._by_cases({"sign": unordered}, conditions, len(conditions), False)
        return None

    def _by_cases(
        self, split: dict[str, object], conditions: list[Condition], start: int, is_whole: bool
    ) -> dict[str, object] | None:
        each = []
        for case in cases_of(split, conditions):
            if (found := self._refuted(case, start, is_whole)) is None:
                return None
            each.append(found)
        return {**split, "each": each}

    def _at_once(self, conditions: list[Condition], effort: int) -> dict[str, object] | None:
        places = sorted(unknowns_in(*conditions))
        ring, sides = fmpq_mpoly_ctx.get(("x", len(places) or 1)), {}
        unknowns = dict(zip(places, ring.gens(), strict=False))
        atoms = {place: each for place, each in enumerate(conditions) if isinstance(each, SignTest)}
        for place, each in atoms.items():
            terms = (math.prod((unknowns[i] for i in m), start=-x) for m, x in each.polynomial)
            sides[place] = Side(sum(terms, ring.constant(0)), each.relation)
        # The conclusion comes late, and reads the most unknowns.
        inequalities = [
            i for i, each in atoms.items() if each.relation != "=" and not _is_an_order(each)
        ]
        ranks = {i: (len(atoms[i].unknowns), len(atoms[i].polynomial), i) for i in inequalities}
        search = partial(
            contradiction,
            target=max(ranks, key=ranks.__getitem__, default=-1),
            effort=effort,
            deadline=self._deadline,
        )
        if (
            time.monotonic() > self._deadline
            or not sides
            or not (found := _without_equations(sides, search))
        ):
            return None

        def as_json(polynomial: fmpq_mpoly) -> list[list[list[int] | str]]:
            return [
                [[place for place, n in zip(places, row, strict=False) for _ in range(n)], str(x)]
                for row, x in polynomial.terms()
            ]

        return {
            "squares": [
                {"of": list(of), "times": str(c), "root": as_json(x)} for of, c, x in found.squares
            ],
            "multiples": [{"of": of, "times": as_json(-x)} for of, x in found.multiples],
        }


def _is_an_order(found: SignTest) -> bool:
    is_linear = [len(places) for places, _ in found.polynomial] == [1, 1]
    return is_linear and found.relation == "<=" and sum(x for _, x in found.polynomial) == 0


def _equations(conditions: list[Condition]) -> list[Polynomial]:
    return [x.polynomial for x in conditions if isinstance(x, SignTest) and x.relation == "="]


def _unordered(conditions: list[Condition]) -> Iterator[list[list[list[int] | int]]]:
    """Yields x − y for positive unknowns whose order is open. Ties then lie on the boundary."""
    positive = [i for i in sorted(unknowns_in(*conditions)) if is_positive(i) in conditions]
    if len(positive) > 3:
        # An unknown that is a constant, or the square of its root, is not there for long.
        pairs = (each for each in _equations(conditions) if len(each) == 2)
        given = {
            m[0]
            for each in pairs
            for m, _ in each
            if len(m) == 1 and (m[0] == positive[-1] or all(x for x, _ in each))
        }
        positive = [each for each in positive if each not in given]
    below = {
        (a, b)
        for a, b in permutations(positive, 2)
        if sign_test([((a,), 1), ((b,), -1)], "<=", False) in conditions
    }
    for _ in positive:
        below |= {(a, d) for a, b in below for c, d in below if b == c}
    for a, b in combinations(positive if len(positive) <= _MOST_ORDERED else (), 2):
        if below.isdisjoint({(a, b), (b, a)}):
            yield [[[a], 1], [[b], -1]]


def _as_ratios(conditions: list[Condition]) -> Iterator[list[list[int | list[list[int]]]]]:
    """Where a product is 1, writes its factors as x/y, y/z, z/x, or as x²/(yz) and the like."""
    for (first, _), (places, _) in (each for each in _equations(conditions) if len(each) == 2):
        count = len(places)
        if (
            not first
            and count == len(set(places)) > 2
            and all(is_positive(i) in conditions for i in places)
        ):
            scale, following = max(unknowns_in(*conditions)) + 1, (*places[1:], places[0])
            cyclic = [[[a, 1], [b, -1]] for a, b in zip(places, following, strict=True)]
            symmetric = [[[b, (count if a == b else 0) - 1] for b in places] for a in places]
            for rows in (cyclic, symmetric):
                yield [
                    [a, [*row, [scale, 1]] if a == places[0] else row]
                    for a, row in zip(places, rows, strict=True)
                ]


def _without_equations(sides: dict[int, Side], search: Search) -> Sum | None:
    """Uses an equation to make all homogeneous, or to remove an unknown, and adds its multiple."""
    for way in (_last_is_constant, _substituted, _homogeneous, _solved):
        for place, (equation, relation) in sides.items():
            others = {i: side for i, side in sides.items() if i != place}
            if relation != "=" or (changed := way(equation, others)) is None:
                continue
            if (found := _without_equations(changed, search)) is None:
                return None
            multiple, rest = divmod(found.total(sides), equation)
            return None if rest else Sum(found.squares, [*found.multiples, (place, -multiple)])
    return _in_corner_coordinates(sides, search)


def _last_is_constant(equation: fmpq_mpoly, others: dict[int, Side]) -> dict[int, Side] | None:
    is_of_last = (
        equation.degrees()[-1] == sum(equation.degrees()) == 1 and len(equation.degrees()) > 1
    )
    return _solved(equation, others) if is_of_last else None


def _substituted(equation: fmpq_mpoly, others: dict[int, Side]) -> dict[int, Side] | None:
    """Replaces an unknown by the square of its root, or the like."""
    degrees = {sum(row) for row in equation.monoms()}
    return _solved(equation, others) if len(degrees - {0}) > 1 or 0 not in degrees else None


def _solved(equation: fmpq_mpoly, others: dict[int, Side]) -> dict[int, Side] | None:
    unknowns = equation.context().gens()
    for place, unknown in enumerate(unknowns):
        if (slope := equation.derivative(place)).is_constant() and slope:
            values = [*unknowns[:place], unknown - equation / slope, *unknowns[place + 1 :]]
            return {i: Side(side.compose(*values), sign) for i, (side, sign) in others.items()}
    return None


def _homogeneous(equation: fmpq_mpoly, others: dict[int, Side]) -> dict[int, Side] | None:
    """With h = 1 for a form h, multiplies each term of a low degree by a power of h."""
    ring, degree = equation.context(), equation.total_degree()
    constant = equation[(0,) * ring.nvars()]
    if not constant or {sum(row) for row in equation.monoms()} != {0, degree}:
        return None
    one, changed = 1 - equation / constant, {}
    for place, (side, relation) in others.items():
        terms = [(ring.term(x, row), side.total_degree() - sum(row)) for row, x in side.terms()]
        if any(gap % degree for _, gap in terms):
            return None
        lifted = (term * one ** (gap // degree) for term, gap in terms)
        changed[place] = Side(sum(lifted, ring.constant(0)), relation)
    return changed


def _in_corner_coordinates(sides: dict[int, Side], search: Search) -> Sum | None:
    """Makes linear conditions the coordinates, the latest first. Most terms then have one sign."""
    ring = next(iter(sides.values())).polynomial.context()
    unknowns, chosen = ring.gens(), []
    rows: list[list[fmpq]] = []
    linear = [side for side, sign in sides.values() if side.total_degree() == 1 and sign != "="]
    for form in [*sorted(linear, key=len)[::-1], *unknowns]:
        row = [form.derivative(i).leading_coefficient() for i in range(len(unknowns))]
        if fmpq_mat([*rows, row]).rank() > len(rows):
            rows.append(row)
            chosen.append(form)
    best = _best_corner(linear, chosen, ring)
    old = _inverse(best, ring)
    changed = {i: Side(side.compose(*old), sign) for i, (side, sign) in sides.items()}
    if (found := search(changed)) is None:
        return None
    squares = [(of, times, root.compose(*best)) for of, times, root in found.squares]
    return Sum(squares, [(of, times.compose(*best)) for of, times in found.multiples])


def _best_corner(
    linear: list[fmpq_mpoly], usual: list[fmpq_mpoly], ring: fmpq_mpoly_ctx
) -> list[fmpq_mpoly]:
    """Prefers coordinates whose signs imply all the other linear conditions."""
    free = [each for each in usual if each not in linear]
    for chosen in combinations(linear[::-1][:10], len(usual) - len(free)):
        if (old := _inverse([*chosen, *free], ring)) and all(
            x > 0 for each in linear for x in each.compose(*old).coeffs()
        ):
            return [*chosen, *free]
    return usual


def _inverse(forms: list[fmpq_mpoly], ring: fmpq_mpoly_ctx) -> list[fmpq_mpoly]:
    """The old unknowns in terms of the new, which are these forms. It is empty if they depend."""
    count, origin = ring.nvars(), (0,) * ring.nvars()
    matrix = fmpq_mat([[x.derivative(i)[origin] for i in range(count)] for x in forms])
    shifted = [new - form[origin] for new, form in zip(ring.gens(), forms, strict=True)]
    rows = matrix.inv().tolist() if matrix.det() else []
    return [
        sum((x * y for x, y in zip(row, shifted, strict=True)), ring.constant(0)) for row in rows
    ]
