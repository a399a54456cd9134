"""Vectors and matrices of every size: the one fact is that a square has no negative trace.

The short words of a goal have a Gram matrix under each semidefinite weight. Where a solution makes
that matrix indefinite, the square that shows so is the next step.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.building import applied, are_equal, chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Node,
    Variable,
    applies,
    is_zero,
    name_of,
    number,
    parts,
    shape_of,
)
from margincheck.checks.kernel.encoding.chains import Chain, key_of
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kinds.arrays import IDEMPOTENT, SEMIDEFINITE, SYMMETRIC
from margincheck.checks.proving.methods.method import Method, Move, Plan, Solution, move
from margincheck.checks.proving.reading import lower_and_upper, stated
from margincheck.theory.errors import InvalidInput

_COMBINING = ("+", "-", "*", "@", ".T", "outer", "I", "")
_MOST_VECTORS, _MOST_MATRICES, _MOST_BETWEEN_TWO, _MOST_WEIGHTS = 14, 9, 3, 7
_MOST_UNREAD = 2  # traces that a square may bring in
_AT_A_TIME = 3
_TIE = Fraction(1, 10**20)


class _Entry(NamedTuple):
    value: Fraction
    unread: frozenset[Chain]


class _Square(NamedTuple):
    """One array to square, or two for Cauchy–Schwarz. Those with less `novelty` come first."""

    novelty: float  # about the number of traces that it brings in, which the solver has not read
    arrays: tuple[Node, ...]


class Squares(Method):
    plans_late = True

    def plans(self) -> Iterator[Plan]:
        """A semidefinite matrix lies below its trace, which may bound the trace of a product."""
        traced = [x.operands[0] for x in self.closed_parts if applies(x, "trace")]
        if any(applies(each, "@", "^") for each in traced):
            for matrix in (each for each in traced if each in self._weights):
                below = applied("*", applied("trace", matrix), applied("I", shape_of(matrix)[0]))
                gap = chained(below, "-", matrix)
                yield [move("every_vector", index=self.new_index("z"), matrix=gap)]

    def attempts(self) -> Iterator[Sequence[Move]]:
        if (gap := semidefinite_gap(self.conclusion)) is not None:
            yield [move("every_vector", index=self.new_index("z"), matrix=gap)]

    def answers(self, solution: Solution, taken: Sequence[Node]) -> Iterator[Move]:
        products = (
            x for x in self.closed_parts if name_of(x) != "[]" and not isinstance(x, Comparison)
        )
        if not any(any(map(shape_of, each.children)) for each in products):
            return
        if not hasattr(self, "_solution"):
            self._expansion = cache(self._expanded)
        self._solution = solution
        found: list[tuple[float, int, int, Move]] = []
        weights = list(
            dict.fromkeys([*filter(None, map(semidefinite_gap, stated(taken))), *self._weights])
        )
        for basis, weight, second in self._grams(weights[:_MOST_WEIGHTS]):
            for novelty, arrays in self._broken(basis, weight, second):
                size = sum(1 for _ in parts(*filter(None, [*arrays, weight, second])))
                arguments = dict(zip(("left", "right"), arrays, strict=False))
                step = move("square", **arguments, weight=weight, second_weight=second)
                found.append((novelty, size, len(found), step))
        yield from (step for *_, step in sorted(found)[: 4 * _AT_A_TIME])

    @cached_property
    def _arrays(self) -> list[Node]:
        return [x for x in self.closed_parts if shape_of(x) and name_of(x) not in ("", "-", "/")]

    @cached_property
    def _letters(self) -> list[Node]:
        """The arrays that are not built from others by sums, products and plain powers."""

        def is_power(node: Node) -> bool:
            return applies(node, "^") and not name_of(node.operands[1])

        return [x for x in self._arrays if name_of(x) not in _COMBINING and not is_power(x)]

    @cached_property
    def _weights(self) -> list[Node]:
        """What is known to be semidefinite."""
        found = [
            gap for each in stated(self.goal.given) if (gap := semidefinite_gap(each)) is not None
        ]
        for letter in (each for each in self._letters if len(shape_of(each)) == 2):
            kind = self.goal.arrays.get(letter.name) if isinstance(letter, Variable) else None
            conditions = set(kind.conditions if kind else ())
            if {SYMMETRIC, IDEMPOTENT} <= conditions or name_of(letter) == "kernel":
                continue  # Q and I − Q are their own squares
            if applies(letter, "inv"):
                found.append(letter.operands[0])
            elif SEMIDEFINITE in conditions or not isinstance(letter, Variable):
                found.append(letter)
            else:
                found.append(written("A.T @ A", A=letter))
        return found

    @cached_property
    def _bases(self) -> list[list[Node]]:
        """For each shape, the arrays whose combinations are squared."""
        letters, candidates = self._letters, [*self._letters, *self._arrays]
        matrices = [each for each in letters if len(shape_of(each)) == 2]
        vectors = [each for each in letters if len(shape_of(each)) == 1]
        entries = (x for x in self.closed_parts if applies(x, "[]") and len(x.operands) == 2)
        candidates += [
            applied("[]", applied("I", shape_of(x.operands[0])[0]), x.operands[1]) for x in entries
        ]
        identities = [applied("I", side) for each in matrices for side in shape_of(each)]
        others = [written("A.T", A=each) for each in matrices]
        for a, b in product([*matrices, *others], [*vectors, *matrices]):
            with suppress(InvalidInput):
                candidates.append(applied("@", a, b))
        outers = [applied("outer", each, each) for each in vectors[:2] if matrices]
        bases: list[dict[Hashable, Node]] = []
        for node in [*identities, *letters, *outers, *candidates, *others]:
            with suppress(NoMethod):
                form = self._solution.problem.encoding.arrays.form(node)[1]
                is_alike = (
                    x for x in bases if are_equal(shape_of(next(iter(x.values()))), shape_of(node))
                )
                if (basis := next(is_alike, None)) is None:
                    bases.append(basis := {})
                # Multiples of one word are one direction.
                basis.setdefault(tuple(form) if len(form) == 1 else key_of(form), node)
        found = [list(each.values()) for each in bases]
        return [x[: _MOST_MATRICES if shape_of(x[0])[1:] else _MOST_VECTORS] for x in found]

    def _grams(
        self, weights: Sequence[Node]
    ) -> Iterator[tuple[list[Node], Node | None, Node | None]]:
        for basis in self._bases:
            rows, *columns = shape_of(basis[0])
            on_left = [each for each in weights if are_equal(shape_of(each)[:1], (rows,))]
            yield from ((basis, weight, None) for weight in (None, *on_left))
            on_right = [x for x in weights if columns and are_equal(shape_of(x)[:1], (*columns,))]
            yield from ((basis[:_MOST_BETWEEN_TWO], *pair) for pair in product(on_left, on_right))

    def _broken(self, basis: list[Node], *weights: Node | None) -> Iterator[_Square]:
        """Yields the squares that the solution breaks."""
        diagonal = {a: x for a in basis if (x := self._entry(a, a, *weights))}
        for a, own in diagonal.items():
            if own.value < -_TIE and len(own.unread) <= _MOST_UNREAD:
                yield _Square(len(own.unread), (a,))
        gram: dict[tuple[Node, Node], Fraction] = {}
        for (a, first), (b, second) in combinations(diagonal.items(), 2):
            unread = first.unread | second.unread
            if len(unread) > _MOST_UNREAD or (entry := self._entry(a, b, *weights)) is None:
                continue
            unread |= entry.unread
            if not unread:
                gram[a, b] = gram[b, a] = entry.value
            is_broken = entry.value**2 > first.value * second.value + _TIE
            if is_broken and len(unread) <= _MOST_UNREAD:
                yield _Square(len(unread), (a, b))
        gram |= {(a, a): entry.value for a, entry in diagonal.items()}
        clique: list[Node] = []
        for a in (each for each in basis if each in diagonal):
            if all((a, b) in gram for b in clique):
                clique.append(a)
        if len(clique) > 2:
            yield from _by_eigenvector(clique, [[gram[a, b] for b in clique] for a in clique])

    def _entry(self, *arguments: Node | None) -> _Entry | None:
        if (expansion := self._expansion(*arguments)) is None:
            return None
        solution, total, unread = self._solution, Fraction(0), set()
        for factor, loops in expansion:
            value = solution.value(factor)
            for loop in loops:
                seen = solution.problem.encoding.shared.chains.seen(loop)
                value *= solution.value(seen) if seen else 0
                unread |= set() if seen and solution.is_read(seen) else {loop}
            total += value
        return _Entry(total, frozenset(unread))

    def _expanded(
        self, a: Node, b: Node, *weights: Node | None
    ) -> list[tuple[Term, list[Chain]]] | None:
        encoding = self._solution.problem.encoding
        words, form = encoding.shared.chains, encoding.arrays.form
        with suppress(NoMethod):
            p, q = ([words.symmetrised(form(x)[1])] if x else [] for x in weights)
            return words.expansion(words.product(words.transposed(form(a)[1]), *p, form(b)[1], *q))
        return None


def semidefinite_gap(condition: Node) -> Node | None:
    """The matrix that a condition says is semidefinite."""
    if not isinstance(condition, Comparison) or condition.sign not in ("<<", ">>"):
        return None
    lower, upper = lower_and_upper(condition)
    if is_zero(lower) or is_zero(upper):
        return upper if is_zero(lower) else applied("-", lower)
    return chained(upper, "-", lower)


def _by_eigenvector(basis: list[Node], gram: list[list[Fraction]]) -> Iterator[_Square]:
    """Rounds the direction in which the matrix is most negative, as coarsely as keeps it so."""
    largest = max(abs(x) for row in gram for x in row) or 1
    matrix = np.array([[float(x / largest) for x in row] for row in gram])
    direction = np.linalg.eigh(matrix)[1][:, 0]
    for steps in (1, 2, 4):
        factors = np.rint(direction / np.abs(direction).max() * steps).astype(int)
        if factors @ matrix @ factors < -1e-9 and np.count_nonzero(factors) > 2:
            terms = (
                applied("*", number(int(x)), a) for x, a in zip(factors, basis, strict=True) if x
            )
            yield _Square(0.5, (applied("+", *terms),))
            return
