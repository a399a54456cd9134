"""Finds which premises and hints close a goal by arithmetic.

Z3 starts with few, and gets those that its solutions break. That keeps each problem small.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import prod

from margincheck.checks.formula.tree import Comparison, Index, Node, distinct_parts
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    SignTest,
    every,
    is_met,
    unknowns_in,
)
from margincheck.checks.kernel.encoding.problem import Instance, Problem, weight
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.solvers import Solvers
from margincheck.checks.proving.methods.method import Method, Move, Plan, move
from margincheck.checks.proving.methods.plans import applied
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.methods.squares import semidefinite_gap
from margincheck.theory.errors import InvalidInput

_MOST_QUESTIONS = 700  # to Z3, for one proof; a count keeps a verdict free of the machine's load
_MOST_ROUNDS, _ROUNDS_AFTER_A_PLAN, _AT_A_TIME = 24, 8, 3
_LAST = 10  # a strict form of a hint waits as if it had so many unread unknowns
_OF_A_FACT = 1  # facts are few, and must not wait behind squares, which never run out
_MOST_SETBACKS = 2  # times that hints are taken back, because Z3 has no answer with them
_EARLY = 4  # rounds in which a hint that has goals of its own waits for all the others
_TIE = Fraction(1, 10**24)  # an irrational value of a solution comes to 30 digits


class Work:
    def __init__(self, deadline: float) -> None:
        self.solvers, self.questions = Solvers(deadline), 0

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.solvers.deadline

    @property
    def is_spent(self) -> bool:
        return self.questions >= _MOST_QUESTIONS or self.is_late


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A premise by its `place`, or what some `moves` add, or else a prelude's fact."""

    condition: Condition
    place: int | None = None
    moves: tuple[Move, ...] = ()
    added: tuple[Node, ...] = ()
    has_sides: bool = False

    def delay(self, solution: "_Solution") -> int:
        """How long it waits for others: the more unknowns it brings in, the longer."""
        unread = solution.unread_in(self.condition)
        if any(each.rule == "fact" for each in self.moves):
            return min(unread, _OF_A_FACT)
        is_strict = any(dict(each.arguments).get("strictly") for each in self.moves)
        return unread + _LAST if is_strict else unread


class _Solution:
    def __init__(self, problem: Problem, values: Mapping[int, Fraction], is_exact: bool) -> None:
        self.problem, self._values, self._is_exact = problem, values, is_exact

    def value(self, term: Term) -> Fraction:
        above, below = (
            sum(
                x * prod(self._at(i) ** n for i, n in powers.items())
                for powers, x in part.monomials()
            )
            for part in (Term(term.above), Term(term.below))
        )
        return Fraction(above) / (below or 1)

    def is_read(self, term: Term) -> bool:
        return term.positions <= self._values.keys()

    def unread_in(self, condition: Condition) -> int:
        return len(unknowns_in(condition) - self._values.keys())

    def breaks(self, condition: Condition, *, is_premise: bool) -> bool:
        def at(found: SignTest) -> Fraction:
            terms = [x * prod(map(self._at, places)) for places, x in found.polynomial]
            total = Fraction(sum(terms))
            if not self._is_exact and abs(total) <= _TIE * (1 + sum(max(x, -x) for x in terms)):
                return Fraction(0)  # the solution's rounding may be all that keeps it from 0
            return total

        # A root that the solver has not met yet may only seem to have no value.
        roots = unknowns_in(condition) & self.problem.unknowns.radicands.keys()
        return not is_met(condition, at) or (is_premise and bool(roots - self._values.keys()))

    def _at(self, place: int) -> Fraction:
        usual = Fraction(1 if self.problem.unknowns.all[place].sign == "> 0" else 0)
        return self._values.get(place, usual)


def is_hopeless(side: Goal, step: Move, is_thorough: bool) -> bool:
    """Whether samples are against a goal that a step asks for."""
    samples = Samples(side)
    is_of_terms = step.rule in ("termwise", "cauchy_schwarz") and not is_thorough
    return samples.looks_unlikely if is_of_terms else samples.looks_false


class Closing:
    def __init__(
        self,
        goal: Goal,
        methods: Sequence[Method],
        library: Mapping[str, Fact],
        work: Work,
        is_thorough: bool,
        plan: Plan = (),
    ) -> None:
        self._is_thorough, self._rounds = (
            is_thorough,
            _ROUNDS_AFTER_A_PLAN if plan else _MOST_ROUNDS,
        )
        self._has_a_plan = bool(plan)
        self._goal, self._methods, self._library, self._work = goal, methods, library, work
        self._problem = problem = Problem(goal.using(()), (), is_open=True)
        self._candidates: list[_Candidate] = []
        self._chosen: list[_Candidate] = []  # those that Z3 has been given
        for place, premise in enumerate(goal.given):
            with suppress(NoMethod):
                self._candidates.append(
                    own := _Candidate(problem.encoding.truth(premise).holds, place)
                )
                if isinstance(premise, Comparison):
                    self._chosen.append(own)
        self._tried: set[tuple[Move, ...]] = set()
        self._conditions = {each.condition for each in self._candidates}
        self._has_hints = False
        for hint in plan:
            count = len(self._candidates)
            self._candidate(hint)
            self._chosen += self._candidates[count:]
        problem.goal = goal
        self._add_instances()

    def sufficient(self, *, with_sides: bool) -> tuple[list[int], list[tuple[Move, ...]]] | None:
        """The places of some premises, and some hints, that Z3 finds to imply the conclusion."""
        broken: list[_Candidate] = []
        setbacks = 0
        for turn in range(self._rounds):
            if self._work.is_spent:
                return None
            answer, solution = self._asked(self._chosen)
            if answer == "unsat":
                return self._fewest()
            if solution is None:
                latest = [each for each in broken if each.moves]
                if not latest:  # Z3 has no answer, but a certificate may yet be found
                    return (
                        None if any(x.moves for x in self._chosen) else self._as_found(self._chosen)
                    )
                if (setbacks := setbacks + 1) > _MOST_SETBACKS or self._has_a_plan:
                    return None
                self.give_up(latest[-1].moves)
                broken = latest[:-1]
                continue
            if not (broken := self._broken(solution, with_sides, turn)):
                return None
            self._chosen += broken
        return None

    def give_up(self, moves: tuple[Move, ...]) -> None:
        """Leaves out a hint whose own goals could not be proved."""
        self._candidates = [each for each in self._candidates if each.moves != moves]
        self._chosen = [each for each in self._chosen if each.moves != moves]

    def _broken(self, solution: _Solution, with_sides: bool, turn: int) -> list[_Candidate]:
        def lightest(
            candidates: Iterable[_Candidate], count: int, spread: int = 1
        ) -> list[_Candidate]:
            found = [
                x
                for x in candidates
                if x not in self._chosen
                and solution.breaks(x.condition, is_premise=x.place is not None)
            ]
            ranks = {x: (x.delay(solution), weight(x.condition)) for x in found}
            found.sort(key=ranks.__getitem__)
            return [
                x
                for x in found[:count]
                if ranks[x][0] <= ranks[found[0]][0] + spread or not x.moves
            ]

        if premises := lightest((x for x in self._candidates if not x.moves), 2 * _AT_A_TIME):
            return premises
        if not self._has_hints:
            self._has_hints = True
            self._add(hint for method in self._methods for hint in method.hints())
            self._add_instances()
        found = lightest((x for x in self._candidates if not x.has_sides), _AT_A_TIME)
        if not any(solution.unread_in(each.condition) == 0 for each in found):
            taken = [node for each in self._chosen for node in each.added]
            for method in self._methods:
                self._add(method.answers(solution, taken))
            found = lightest((x for x in self._candidates if not x.has_sides), _AT_A_TIME)
        is_stuck = not found or (
            turn > _EARLY and all(solution.unread_in(x.condition) for x in found)
        )
        if with_sides and is_stuck:
            broken = lightest(
                (x for x in self._candidates if x.has_sides), len(self._candidates), 9
            )
            found += islice(filter(self._is_hopeful, broken), 1 if found else 2)
        return found

    def _is_hopeful(self, candidate: _Candidate) -> bool:
        (hint,) = candidate.moves
        sides = applied(hint, self._goal, self._library).sides
        if not (is_hopeful := not any(is_hopeless(x, hint, self._is_thorough) for x in sides)):
            self.give_up(candidate.moves)
        return is_hopeful

    def _add(self, hints: Iterable[Move]) -> None:
        for hint in hints:
            if (added := self._candidate(hint)) and hint.rule == "fact" and self._may_wait(hint):
                # A fact may wait on a matrix being semidefinite, which needs a proof of its own.
                for premise in distinct_parts(*added):
                    if (gap := semidefinite_gap(premise)) is not None:
                        index = Index(self._goal.new_name("z"))
                        self._candidate(move("every_vector", index=index, matrix=gap))

    def _may_wait(self, hint: Move) -> bool:
        """Whether the user named a fact, or it is filled in with a side of the goal."""
        arguments, sides = dict(hint.arguments), getattr(self._goal.then, "sides", ())
        is_named = any(
            x.is_named and x.lemma.id == arguments["lemma"] for x in self._methods[0].uses
        )
        values = arguments["values"]
        assert isinstance(values, tuple)
        return is_named or any(value in sides for _, value in values)

    def _candidate(self, hint: Move) -> tuple[Node, ...]:
        """Notes what the hint would add, and returns it."""
        if (hint,) in self._tried or self._work.is_late:
            return ()
        self._tried.add((hint,))
        with suppress(NoMethod, InvalidInput):
            goal, sides, *_ = applied(hint, self._goal.using(()), self._library)
            condition = every(*(self._problem.encoding.truth(x).holds for x in goal.given))
            if condition is not True and condition not in self._conditions:
                self._conditions.add(condition)
                self._candidates.append(
                    _Candidate(condition, None, (hint,), goal.given, bool(sides))
                )
                return goal.given
        return ()

    def _add_instances(self) -> None:
        for instance in self._problem.instances_of(list(self._library.values())):
            if instance.condition not in self._conditions:
                self._conditions.add(instance.condition)
                self._candidates.append(_Candidate(instance.condition))

    def _asked(self, chosen: Sequence[_Candidate], ways: int = 2) -> tuple[str, _Solution | None]:
        problem, conditions = self._problem, [each.condition for each in chosen]
        instances = [Instance("", each) for each in conditions]
        used = [problem.fails, *conditions, *problem.conditions(problem.fails, instances)]
        places = sorted(unknowns_in(*used))
        names = [problem.unknowns.all[i].name for i in places]
        text = problem.text(problem.fails, instances, relaxed=True)
        self._work.questions += 1
        reply = self._work.solvers.z3(text, True, (), names, ways)
        if reply.answer != "sat":
            return reply.answer, None
        values = dict(zip(places, reply.values, strict=True))
        return reply.answer, _Solution(problem, values, not reply.roots)

    def _fewest(self) -> tuple[list[int], list[tuple[Move, ...]]]:
        """Drops what is not needed, beginning with the hints that have goals of their own."""
        chosen = list(self._chosen)
        for spare in sorted(chosen, key=lambda each: (each.has_sides, bool(each.moves)))[::-1]:
            rest = [each for each in chosen if each is not spare]
            if (spare.moves or spare.place is not None) and self._asked(rest, ways=1)[0] == "unsat":
                chosen = rest
        return self._as_found(chosen)

    def _as_found(self, chosen: Sequence[_Candidate]) -> tuple[list[int], list[tuple[Move, ...]]]:
        places = sorted(each.place for each in chosen if each.place is not None)
        return places, [each.moves for each in chosen if each.moves]
