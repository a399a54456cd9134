"""A goal as a semidefinite program, if it is linear in the inner products of some vectors.

Its other numbers are fixed for that. One that only sets a scale, such as a smoothness L, is taken
to be 1, and comes back as a factor of each vector. Any other gets a value that meets the premises.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from margincheck.checks.formula.binding import bound_to, substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Index,
    Node,
    Range,
    Variable,
    applies,
    distinct_parts,
    name_of,
    number,
    shape_of,
)
from margincheck.checks.kernel.audit.case import Case, Missing
from margincheck.checks.kernel.encoding.chains import added, scaled
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import facts
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.lemmas import with_sizes
from margincheck.checks.kinds import Integer
from margincheck.checks.proving.certifying.multipliers import Program, Row
from margincheck.checks.proving.letters import formulas_of_letters
from margincheck.checks.proving.methods.equations import with_shapes
from margincheck.checks.proving.methods.method import Move, move
from margincheck.checks.proving.reading import asserted, lower_and_upper, premises_of, squared
from margincheck.theory.arithmetic.algebraic import to_fmpq

_REALS = [Fraction(each) for each in ("1/3", "1/7", "1", "3", "1/20", "0")]
_WHOLES = [3, 5, 1, 2, 4, 6, 7, 8, 11]
_MOST_SETTINGS = 300
_LONGEST = 12  # range whose terms are gone through
NO_UNKNOWN = -1  # in the place of an unknown, for the terms that have none


class Known(NamedTuple):
    """A number that is not negative, or is 0, with the steps that show so."""

    term: Term
    is_equation: bool
    steps: tuple[Move, ...] = ()


class InnerProducts:
    """Has a row for each premise, and for what each of the steps says."""

    def __init__(self, goal: Goal, steps: Sequence[Move], parts: Sequence[Node]) -> None:
        self._goal, self._steps, self._parts = goal, steps, parts
        self._problem = Problem(goal.using(()), (), is_open=True)
        self._encoding, self._unknowns = self._problem.encoding, self._problem.unknowns
        self._spare: list[int] = []  # the letters that an equation gives
        self._terms: list[Term] = []  # the conclusion, at one or more values of a constant
        self._known: list[Known] = []

    def _term(self, formula: Node) -> Term:
        return self._encoding.finite(formula)[1]

    def _program(self, target: Term, *further: Term) -> tuple[Program, list[Known]] | None:
        """The program for a target. `further` has other terms that are to be made into rows."""
        self._terms = [target, *further]
        self._known = list(self._inequalities())
        self._known += list(self._of_equations())
        if self._values is None or (first := self._row(target)) is None:
            return None
        pairs = [(self._row(x.term, is_equation=x.is_equation), x) for x in self._known]
        # A premise on the fixed numbers alone says no more than 1 ≥ 0 does.
        usable = [
            (row, known)
            for row, known in pairs
            if row is not None and (known.term == ONE or known.term.positions - {*self._numbers})
        ]
        spare = [self._letters.index(each) for each in self._spare if each in self._letters]
        return Program(first, [row for row, _ in usable], spare), [x for _, x in usable]

    def _statements(self) -> Iterator[tuple[Node, tuple[Move, ...]]]:
        """The premises, and what each step says, whether or not under further conditions."""
        yield from ((each, ()) for each in premises_of(self._goal))
        library = {each.id: each for each in facts()}
        for step in self._steps:
            own = dict(step.arguments)
            lemma = library[str(own["lemma"])]
            said = substituted(lemma.plain[-1], with_sizes(lemma, dict(own["values"])))  # type: ignore[arg-type]
            yield from ((each, (step,)) for each in asserted([plain(said)]))

    @cached_property
    def _comparisons(self) -> list[tuple[Comparison, tuple[Move, ...]]]:
        found = [(x, own) for x, own in self._statements() if isinstance(x, Comparison)]
        return [(x, own) for x, own in found if x.sign != "!=" and x.left is not x.right]

    def _inequalities(self) -> Iterator[Known]:
        yield Known(ONE, False)
        for each, steps in [*self._comparisons, *((x, ()) for x in _of_extremes(self._parts))]:
            if not each.of_arrays:
                with suppress(NoMethod):
                    gap = gap_in_squares(each)
                    yield Known(self._term(gap), each.sign == "==", steps)

    def _of_equations(self) -> Iterator[Known]:
        """An equation of vectors is multiplied by each vector."""
        formulas = self._formulas
        for each, steps in self._comparisons:
            if each.sign != "==" or len(shape_of(with_shapes(each)[0])) != 1:
                continue
            left, right = with_shapes(each)
            forms = [self._encoding.arrays.form(x).form for x in (left, right)]
            chains = [x for x in added(forms[0], scaled(forms[1], -ONE)) if len(x) == 1]
            self._spare += [x[0][0] for x in chains if x[0][0] not in self._spare][:1]
            blank = Index(self._goal.new_name("Z"), shape=shape_of(left))
            for vector in (x for x in formulas.values() if shape_of(x) == blank.shape):
                inside = applied("@", blank, vector)
                step = move("equal", index=blank, left=left, right=right, inside=inside)
                gap = written("(a - b) @ v", a=left, b=right, v=vector)
                yield Known(self._term(gap), True, (*steps, step))

    @cached_property
    def _formulas(self) -> dict[int, Node]:
        sides = (x for each, _ in self._comparisons for x in each.sides if shape_of(x))
        return formulas_of_letters(self._encoding, sides)

    @cached_property
    def _all_terms(self) -> list[Term]:
        return [*self._terms, *(each.term for each in self._known)]

    @cached_property
    def _products(self) -> dict[int, tuple[int, int]]:
        """For each unknown that is an inner product of two letters, those letters."""
        chains, read = (
            self._encoding.shared.chains,
            {i for x in self._all_terms for i in x.positions},
        )
        return {
            place: (chain[0][0], chain[1][0])
            for place, chain in chains.of_unknown.items()
            if place in read and len(chain) == 2
            if all(i in self._formulas and chains.letters[i].columns is None for i, _ in chain)
        }

    @cached_property
    def _letters(self) -> list[int]:
        return sorted({letter for pair in self._products.values() for letter in pair})

    @cached_property
    def _numbers(self) -> list[int]:
        """The unknowns that are fixed: those that are functions of the goal's numbers alone."""
        read = sorted({i for each in self._all_terms for i in each.positions} - {*self._products})
        case = Case(dict.fromkeys(self._goal.numbers, 2), 0)
        return [
            i for i in read if case.find(self._unknowns.all[i].means()) is not Missing.UNDECIDED
        ]

    @cached_property
    def _linear(self) -> list[int]:
        read = {i for each in self._all_terms for i in each.positions}
        return [NO_UNKNOWN, *sorted(read - {*self._products, *self._numbers})]

    @cached_property
    def _scales(self) -> dict[str, dict[int, Fraction]]:
        """For each number that only sets a scale, the power of it that each unknown goes with.

        A letter is listed under the complement of its place, ~place.
        """
        columns = [*self._numbers, *self._linear[1:], *(~each for each in self._letters)]
        rows = []
        for term in (each for each in self._all_terms if each != ZERO):
            first, *others = (self._degrees(powers) for powers, _ in term.monomials())
            rows += [[*(first[i] - row[i] for i in columns), 0] for row in others]
        scalars = {name: x.position for name, x in self._problem.scalars.items()}
        chosen: list[str] = []

        def scaling(name: str) -> dict[int, Fraction]:
            fixed = [
                [*(int(i == scalars[x]) for i in columns), int(x == name)] for x in {*chosen, name}
            ]
            return dict(zip(columns, _solution([*rows, *fixed]), strict=False))

        for name, place in reversed(scalars.items()):
            own = self._unknowns.all[place]
            if place in self._numbers and own.sign == "> 0" and not own.is_whole and scaling(name):
                chosen.append(name)
        return {name: scaling(name) for name in chosen}

    def _degrees(self, powers: Mapping[int, int]) -> Counter[int]:
        found = Counter[int]()
        for place, power in powers.items():
            for each in [~x for x in self._products.get(place, ())] or [place]:
                found[each] += power
        return found

    @cached_property
    def _other_numbers(self) -> list[str]:
        read = {
            x.name
            for i in self._numbers
            for x in distinct_parts(self._unknowns.all[i].means())
            if isinstance(x, Variable)
        }
        return [name for name in self._goal.numbers if name in read and name not in self._scales]

    def _has_other_numbers(self, terms: Sequence[Term]) -> bool:
        """Whether these terms read a fixed number that does more than set a scale."""
        scales = {self._problem.scalars[name].position for name in self._scales}
        return any(each.positions & {*self._numbers} - scales for each in terms)

    @cached_property
    def _values(self) -> dict[int, Fraction] | None:
        """A value for each fixed unknown, from the first setting that no premise is against."""
        kinds = [self._goal.numbers[name] for name in self._other_numbers]
        options: list[Sequence[Any]] = [
            _WHOLES if isinstance(x, Integer) else _REALS for x in kinds
        ]
        choices = product(*options)
        for chosen in islice(choices, _MOST_SETTINGS):
            setting = dict(zip(self._other_numbers, chosen, strict=True))
            case = Case({**dict.fromkeys(self._scales, 1), **setting}, 0)
            if all(x.admits(y, {}) for x, y in zip(kinds, chosen, strict=True)) and not any(
                case.find(each) is False for each, _ in self._comparisons
            ):
                found = (case.find(self._unknowns.stands_for(i)) for i in self._numbers)
                values = (x if isinstance(x, Fraction) else Fraction(float(x)) for x in found)  # type: ignore[arg-type]
                return dict(zip(self._numbers, values, strict=True))
        return None

    def _row(self, term: Term, *, is_equation: bool = False) -> Row | None:
        """The term at the fixed values, or None if it is not linear in the other unknowns."""
        values, side = self._values or {}, len(self._letters)
        point = [values.get(i, Fraction(0)) for i in range(len(self._unknowns.all))]
        if not Term(term.below).positions <= values.keys() or not (
            below := Term(term.below).at(point)
        ):
            return None
        form, linear = fmpq_mat(side, side), dict.fromkeys(self._linear, fmpq(0))
        for powers, factor in term.monomials():
            rest = [i for i, n in powers.items() if i not in values for _ in range(n)] or [
                NO_UNKNOWN
            ]
            if rest[1:]:
                return None
            for place in powers.keys() & values.keys():
                factor *= values[place] ** powers[place]
            if rest[0] in self._products:
                i, j = map(self._letters.index, self._products[rest[0]])
                form[i, j] += to_fmpq(factor / below / 2)
                form[j, i] += to_fmpq(factor / below / 2)
            else:
                linear[rest[0]] += to_fmpq(factor / below)
        return Row(form, list(linear.values()), is_equation)


def _solution(rows: list[list[int]]) -> list[Fraction]:
    """Some solution of linear equations, each with its right side last. It is empty if none is."""
    reduced, rank = fmpq_mat([list(map(int, row)) for row in rows]).rref()
    found = [Fraction(0)] * (reduced.ncols() - 1)
    for row in reduced.tolist()[:rank]:
        if (pivot := next(i for i, x in enumerate(row) if x)) == len(found):
            return []
        found[pivot] = Fraction(int(row[-1].p), int(row[-1].q))
    return found


def gap_in_squares(inequality: Comparison) -> Node:
    """What is not negative if it holds. A bound on a norm is read as one on its square."""
    lower, upper = inequality.sides if inequality.sign == "==" else lower_and_upper(inequality)
    if any(applies(x, "norm") for x in (lower.operands if applies(lower, "*") else [lower])):
        lower, upper = map(squared, (lower, upper))
    return chained(upper, "-", lower)


def _of_extremes(parts: Sequence[Node]) -> Iterator[Comparison]:
    """A least or a greatest value is at most, or at least, each that it is taken over."""
    for part in parts:
        terms: Sequence[Node] = part.operands if applies(part, "min", "max") else ()
        if isinstance(part, Range) and part.word in ("min", "max"):
            terms = terms_of(part)
        word = part.word if isinstance(part, Range) else name_of(part)
        yield from (Comparison(part, "<=" if word == "min" else ">=", x) for x in terms)


def terms_of(node: Range) -> list[Node]:
    """The terms of a short range with fixed ends. Any other has none that can be listed."""
    first, last = map(constant, (node.first, node.last))
    if node.filters or not (isinstance(first, Fraction) and isinstance(last, Fraction)):
        return []
    places = range(int(first), int(last) + 1) if last - first < _LONGEST else ()
    return [plain(bound_to(node.body, {node.index: number(each)})) for each in places]
