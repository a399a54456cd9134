"""Making a confirmed counterexample simpler. Each step is confirmed exactly as well."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, product, takewhile

import numpy as np

from margincheck.checks.kinds import Array, Integer, PointSet, Spectrum
from margincheck.checks.kinds.space import nested
from margincheck.checks.language.sizes import allowed_sizes
from margincheck.checks.model.domain import Case
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.exact_formula import ExactFormula
from margincheck.checks.search.joint_space import JointSpace, stacked
from margincheck.checks.search.rounding import Rounder
from margincheck.checks.search.scalars import TIE_BAND, Candidate
from margincheck.checks.search.tally import Tally, digits
from margincheck.checks.strategies.thresholds import margin_near
from margincheck.theory.arithmetic.algebraic import approximation
from margincheck.theory.arithmetic.rational import Matrix, Vector, simplest_between
from margincheck.theory.arithmetic.roots import Root
from margincheck.theory.arithmetic.runs import Runs, from_runs
from margincheck.theory.dimension.symbolic import tail

_CHECKS = 1500
_LARGEST = 18, 48  # points and coordinates, as in the optimiser
_NUDGE = Fraction(1, 10**4)
_REFITS_PER_STEP = 4
_LONG = 1000  # eigenvalues, past which all counts are cut together first
_MOST_ENTRIES = 100  # that are worth simplifying one at a time
_PLAIN = Fraction(0), Fraction(1), Fraction(2)
_MOST_TOGETHER = 3  # magnitudes, for which every choice of plain ones is tried
_WINDOWS = [Fraction(1, n) for n in (2, 8, 50, 500, 10**4, 10**6, 10**9, 10**12)]


class Shrinker:
    """Simplifies the tally's simplest counterexample step by step. The tally keeps each success."""

    def __init__(
        self, tally: Tally, budget: Budget, rounder: Rounder | None, most_work: float = math.inf
    ) -> None:
        self._tally = tally
        self._budget = budget
        self._rounder = rounder
        self._arrays = {n: v for n, v in tally.variables.items() if isinstance(v, Array)}
        axes = [axis for kind in self._arrays.values() for axis in kind.axes]
        named = {name for axis in axes for name in getattr(axis, "names", [axis])}
        self._axes = named & set(tally.domain.size_names)
        self._spaces = JointSpace(tally.claim, tally.variables, np.random.default_rng(0)).spaces
        self._allows = allowed_sizes(tally.claim)
        self._stop = 0
        self._most_work = self._work + most_work

    @property
    def _case(self) -> Case:
        assert self._tally.simplest is not None
        return self._tally.simplest

    def drop_entries(self) -> None:
        self._stop = self._tally.checked + _CHECKS
        self._drop_entries()

    def is_large(self) -> bool:
        """Whether the case is too large for floats, and is shrunk as runs or in its family."""
        return any(
            isinstance(self._case[name], Runs)
            or (
                isinstance(kind, PointSet)
                and np.any(np.greater(kind.shape(self._case[name]), _LARGEST))
            )
            for name, kind in self._arrays.items()
        )

    def shrink(self) -> None:
        self._stop = self._tally.checked + _CHECKS
        before = None
        while before is not self._case and not self._spent():
            before = self._case
            self._bisect_counts()
            self._drop_entries()
            self._simplify_scalars()
            for name in self._arrays:
                if isinstance(self._case[name], Runs):
                    self._any_fails(self._with_simpler_runs(name))
            if self._arrays and not self.is_large():
                self._attempt(self._rescaled())
                self._attempt(self._negated())
                for name in self._arrays:
                    while self._attempt(self._plainer(name)):
                        pass
                for name in self._arrays:
                    self._simplify_array(name)
                    self._attempt(self._with_plain_entries(name))

    def _any_fails(self, cases: Iterable[Case]) -> bool:
        check, known = self._tally.check, self._case
        return any(
            self._spent() or (check(c, if_decidable=True) and self._case is not known)
            for c in cases
        )

    def _with_simpler_runs(self, name: str) -> Iterator[Case]:
        case = self._case
        runs = list(case[name].runs)
        # Levels go first, while the counts still leave them room.
        changes = [
            (index, (other, count))
            for index, (level, count) in enumerate(runs)
            for other in (*dict(runs), *_simpler(level))
        ]
        changes += [
            (index, (level, count - (count >> halvings)))
            for index, (level, count) in enumerate(runs)
            for halvings in range(1 if len(runs) == 1 else 0, count.bit_length())
        ]
        # All counts together keep the thresholds nearly where they are.
        most = max(count for _, count in runs).bit_length()
        others = [[(x, -(-n >> h)) for x, n in runs] for h in range(most - 1, 0, -1)]
        singly = [[*runs[:index], run, *runs[index + 1 :]] for index, run in changes]
        others = [*others, *singly] if len(case[name]) > _LONG else singly
        for other in others:
            spectrum = from_runs(other)
            yield from (
                {**case, **numbers, name: spectrum} for numbers in self._at_ends(other, spectrum)
            )

    def _at_ends(
        self, runs: Sequence[tuple[Fraction, int]], spectrum: Sequence[Fraction]
    ) -> Iterator[Case]:
        """Yields no change of the numbers, and then k and γ at the end of each level."""
        yield {}
        for end in list(accumulate(count for _, count in runs if count))[:-1]:
            if threshold := tail(spectrum, end) / end:
                yield from (
                    {"gamma": margin_near(threshold, x), "k": end}
                    for x in (Fraction(0), _NUDGE, -_NUDGE)
                )

    def _drop_entries(self) -> None:
        for axis in self._tally.domain.sizes(self._case) if self._arrays else ():
            while not self.is_large() and self._attempt(self._without_entries(axis)):
                pass

    def _spent(self) -> bool:
        if self._tally.checked > self._stop or self._work > self._most_work:
            return True
        return self._budget.expires_within(self._tally.seconds_of_a_failure)

    @property
    def _work(self) -> float:
        """In floats and exactly, counted in ordinary cases."""
        return self._tally.work + (self._rounder.solver.spent if self._rounder else 0)

    def _attempt(self, cases: Iterable[Case], *, is_slight: bool = False) -> bool:
        """Tries changed arrays, with the same numbers or refitted ones. Returns whether one won.

        Where the work is limited, a change that `is_slight` keeps its numbers.
        """
        known = self._tally.complexity(self._case)
        refits = not is_slight or math.isinf(self._most_work)
        if refits and self._rounder and not isinstance(self._rounder.solver.formula, ExactFormula):
            cases = self._refitted(cases, self._rounder)
        for case in cases:
            if self._spent():
                break
            if self._tally.complexity(case) < known and self._tally.fails(case):
                return True
        return False

    def _refitted(self, cases: Iterable[Case], rounder: Rounder) -> Iterator[Case]:
        space, domain = rounder.space, self._tally.domain
        names = [*space.size_names, *space.kinds]
        # The cases by their sizes, and then by their arrays. Those differ only in their numbers.
        by_shape: dict[tuple[int, ...], dict[tuple, list[Case]]]
        by_shape = defaultdict(lambda: defaultdict(list))
        for case in cases:
            if not self._allows(tuple(domain.sizes(case).items())):
                continue  # an array that the claim writes out may not even fit these sizes
            shape = tuple(domain.sizes(case).values())
            by_shape[shape][tuple(case[name] for name in names)].append(case)
        for _, group in takewhile(lambda _: not self._spent(), sorted(by_shape.items())):
            found = rounder.solver.solve(stacked([space.of_case(x[0]) for x in group.values()]))
            # A fresh search of the numbers may miss where the old ones still do.
            found = list(map(self._better, found, (x[0] for x in group.values())))
            hopeful = [(a, c) for a, c in zip(group, found, strict=True) if c.score > TIE_BAND]
            hopeful.sort(key=lambda pair: (pair[1].score <= 0, digits(pair[0])))
            for form, candidate in hopeful[:_REFITS_PER_STEP]:
                yield from group[form]
                yield from rounder.cases(dict(zip(names, form, strict=True)), candidate)

    def _better(self, found: Candidate, case: Case) -> Candidate:
        assert self._rounder is not None
        solver = self._rounder.solver
        kept = [self._rounder.candidate_for(case)] if solver.reals or solver.integers else []
        return max([*kept, found], key=lambda candidate: candidate.score)

    def _without_entries(self, axis: str) -> Iterator[Case]:
        """Runs of points, coordinates or eigenvalues left out; integers may follow them down."""
        case = self._case
        length = self._tally.domain.sizes(case)[axis]
        counters = [n for n, kind in self._tally.variables.items() if isinstance(kind, Integer)]
        counters = [name for name in counters if name not in self._tally.domain.size_names]
        is_long = length > 2 * _MOST_ENTRIES
        halvings = range(1, length.bit_length()) if is_long else (1, 2, length.bit_length() - 1)
        for run in sorted({length >> each for each in halvings} - {0, length}, reverse=True):
            for start in (length - run, 0) if is_long else range(0, length - run + 1, run):
                cut = {
                    **case,
                    **({axis: length - run} if axis in self._tally.domain.size_names else {}),
                }
                for name, kind in self._arrays.items():
                    array = np.array(case[name], dtype=object)
                    for position in np.flatnonzero(np.array(kind.axes) == axis):
                        array = np.delete(array, slice(start, start + run), axis=position)
                    shape = kind.shape_at({**self._tally.domain.sizes(case), axis: length - run})
                    if array.shape < shape:  # a size such as 9 - n has grown
                        return
                    array = array[tuple(map(slice, shape))]
                    cut[name] = self._repaired(name, _frozen(array.tolist()))
                yield cut
                yield from ({**cut, name: cut[name] - run} for name in counters)

    def _bisect_counts(self) -> None:
        """Looks for the least value of each large size that is no array's length."""
        for name in self._tally.domain.size_names:
            holds_at = 0
            while name not in self._axes and not self._spent():
                if (count := self._case[name]) <= max(holds_at + 1, _MOST_ENTRIES):
                    break
                middle, known = (holds_at + count) // 2, self._case
                self._tally.check({**known, name: middle}, if_decidable=True)
                holds_at = middle if self._case is known else holds_at

    def _plainer(self, name: str) -> Iterator[Case]:
        case = self._case
        others = self._spaces[name].plainer(case[name])
        return ({**case, name: each} for each in others if each != case[name])

    def _negated(self) -> Iterator[Case]:
        """Yields the case with all its arrays negated, and with each alone."""
        case = self._case
        turned = {name: _frozen((-np.array(case[name])).tolist()) for name in self._arrays}
        for names in dict.fromkeys([tuple(turned), *((name,) for name in turned)]):
            other = {**case, **{name: turned[name] for name in names}}
            if not self._tally.domain.misfit(other):
                yield other

    def _rescaled(self) -> Iterator[Case]:
        if self._rounder is not None:
            for form in self._rounder.simplest_first(self._rounder.space.of_case(self._case)):
                yield {**self._case, **form}

    def _repaired(self, name: str, exact: Vector | Matrix) -> Vector | Matrix:
        return self._spaces[name].repaired(exact)

    def _simplify_scalars(self) -> None:
        for name, kind in self._tally.variables.items():
            if not isinstance(kind, Array) and name not in self._axes:
                value = self._case[name]
                values = _simpler(
                    approximation(value, 64) if isinstance(value, Root) else Fraction(value)
                )
                if isinstance(kind, Integer):  # a count matters more than its digits
                    values += [value - Fraction(value >> n) for n in range(1, value.bit_length())]
                cases = ({**self._case, name: kind.read(x, name)} for x in values)
                self._any_fails(cases)

    def _simplify_array(self, name: str) -> None:
        """Changes all entries of one magnitude together, and then one entry at a time."""
        kind = self._arrays[name]

        def changed(chosen: set[int], value: Fraction) -> Case:
            return self._with_magnitudes(name, dict.fromkeys(chosen, value))

        magnitudes = sorted({abs(x) for x in kind.flat(self._case[name])}, reverse=True)
        if len(magnitudes) > _MOST_ENTRIES:
            everywhere = partial(changed, set(range(len(kind.flat(self._case[name])))))
            self._attempt(
                map(everywhere, _simpler(magnitudes[len(magnitudes) // 2])[:_REFITS_PER_STEP])
            )
            return
        for magnitude in takewhile(lambda _: not self._spent(), magnitudes[:_MOST_ENTRIES]):
            alike = {i for i, x in enumerate(kind.flat(self._case[name])) if abs(x) == magnitude}
            self._attempt(map(partial(changed, alike), _simpler(magnitude)), is_slight=True)
        count = len(kind.flat(self._case[name]))
        if count > _MOST_ENTRIES and not isinstance(kind, PointSet | Spectrum):
            return
        for position in takewhile(lambda _: not self._spent(), range(count)):
            entry = kind.flat(self._case[name])[position]
            at_position = partial(changed, {position})
            magnitudes = _simpler(abs(entry))
            if entry < 0:
                magnitudes.append(entry)  # a negative magnitude turns the entry's sign
            self._attempt(map(at_position, magnitudes), is_slight=True)

    def _with_plain_entries(self, name: str) -> Iterator[Case]:
        """The last few magnitudes at once, since a tight premise may let none move alone."""
        flat = [abs(x) for x in self._arrays[name].flat(self._case[name])]
        left = sorted(set(flat) - set(_PLAIN))
        if 1 < len(left) <= _MOST_TOGETHER and len(flat) <= _MOST_ENTRIES:
            for values in product(_PLAIN, repeat=len(left)):
                changes = {i: values[left.index(x)] for i, x in enumerate(flat) if x in left}
                yield self._with_magnitudes(name, changes)

    def _with_magnitudes(self, name: str, by_position: Mapping[int, Fraction]) -> Case:
        kind = self._arrays[name]
        flat = kind.flat(self._case[name])
        for position, value in by_position.items():
            flat[position] = value if flat[position] > 0 else -value
        array = nested(flat, kind.shape(self._case[name]))
        return {**self._case, name: self._repaired(name, array)}


def _simpler(value: Fraction) -> list[Fraction]:
    """Simpler numbers, from 0 and 1 to the simplest just below and just above."""
    options = {Fraction(0), Fraction(1), Fraction(2), Fraction(1, 2), abs(value), value - 1}
    options |= {value * factor for factor in (10, Fraction(1, 10), 2, Fraction(1, 2))}
    for window in _WINDOWS:
        for end in (value * (1 - window), value * (1 + window)):
            options.add(simplest_between(*sorted([value, end])))
    return sorted((x for x in options if digits(x) < digits(value)), key=lambda x: (digits(x), x))


def _frozen(rows: list) -> tuple:
    return tuple(_frozen(each) if isinstance(each, list) else each for each in rows)
