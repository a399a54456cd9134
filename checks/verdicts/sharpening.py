"""How much of a claim is needed: each premise, and the size of each constant.

Each variant of the claim is a probe, and is examined and decided as any claim is.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Named, parts_of_type
from margincheck.checks.formula.words import class_in
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.library import facts
from margincheck.checks.language import existence
from margincheck.checks.language.description import description
from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, Statement, variant, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Dossier
from margincheck.checks.model.result import PASSES, Result, ShownCase, Verdict, Witness
from margincheck.checks.orders.refuting import NegativeBound
from margincheck.checks.orders.settings import described, with_the_setting
from margincheck.checks.proving.best_constant import best_constant
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.joint_space import Sketch
from margincheck.checks.search.profiles import CI, QUICK, Profile, profile_named
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts import judging
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.engines import orders
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.checks.verdicts.foundations import resolved
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.proofs import require_usable
from margincheck.checks.verdicts.schedule import examine_statement
from margincheck.checks.verdicts.sharpened import ConstantFinding, PremiseFinding, Sharpened
from margincheck.theory.arithmetic.rational import simplest_between, simplest_near
from margincheck.theory.errors import InvalidInput
from margincheck.theory.threads import one_blas_thread

_FACTORS = 4, 16, 64  # by which a constant is first moved, down and up
_LAST_PROBES = 2  # of the simplest value that is left, and of one just beyond it
_PUSHES = 30  # bisections with one counterexample, to find the last value that it refutes
_JUST_BEYOND = Fraction(1, 1000)  # of a proved constant
_SOLVER_ERROR, _SIMPLE = (
    1e-5,
    1000,
)  # of a best constant; and the largest denominator of a simple one
_RESOLUTION = Fraction(1, 10**4)
_LEAST_SECONDS = 0.01  # for a probe
_HAS_UNREAD_WORDS = "some words of its source were not read, so no variant of it can be refuted"


def sharpen(
    claim: Statement | str,
    constants: Iterable[str] | None = None,
    *,
    profile: str = CI.name,
    seed: int = 0,
    steps: int = 8,
    seconds: float | None = None,
    max_size: int | None = None,
    on_progress: Callable[[Sharpened], object] = lambda found: None,
) -> Sharpened:
    """Drop each premise of a claim in turn, and move its constants until it fails.

    Parameters
    ----------
    claim : Claim or str
        A claim, or the id of one in the catalogue.
    constants : sequence of str, optional
        The constants to move. By default, all.
    profile : {"quick", "ci", "deep"}
        How hard to try.
    seed : int
        It determines the run.
    steps : int
        Bisections of each constant.
    seconds : float, optional
        A limit on the whole search.
    max_size : int, optional
        The most points or eigenvalues that the search tries.
    on_progress : callable
        Is given what is known so far, now and then.

    Returns
    -------
    Sharpened
        The verdict on the claim as stated and, if it holds, the findings.

    Examples
    --------
    >>> from margincheck.checks import conjecture
    >>> claim = conjecture("mine", over="spectra", then="d >= c", constants={"c": "0.5"})
    >>> (found,) = sharpen(claim, profile="quick", steps=2).constants
    >>> found.held_at <= 1 < found.refuted_at
    True
    """
    claim = resolved(claim)
    if not isinstance(claim, Claim):
        raise InvalidInput(f"{claim.id} is a study with no formula, so it cannot be sharpened")
    own = [*claim.constants, *claim.existing]
    names = [constants] if isinstance(constants, str) else list(constants or own)
    if unknown := [name for name in names if name not in own]:
        known = ", ".join(own) or "none"
        raise InvalidInput(f"{claim.id} has no constant {unknown[0]}; its constants: {known}")
    effort = profile_named(profile).within(seconds, max_size)
    require_usable(claim)
    with one_blas_thread():
        sharpener = Sharpener(claim, names, steps, effort, seed)
        return sharpener.run(sharpener.as_stated(on_progress), on_progress)


class Sharpener:
    """Drops each premise of a claim, and moves each of the constants with these `names`."""

    def __init__(
        self, claim: Claim, names: Iterable[str], steps: int, profile: Profile, seed: int
    ) -> None:
        self._names, self._steps, self._seed = list(names), steps, seed
        self._about = description(claim)
        # On a class of functions, the prover is far quicker than a search that finds nothing.
        is_quick = any(class_in(each) for each in parts_of_type(Named, *claim.premises))
        budget = replace(profile.budget, stops_at_proof=True, proves_first=is_quick)
        profile = replace(profile, budget=replace(budget, tries_methods=is_quick))
        claim = variant(without_unread(claim), expected=Verdict.HELD)
        self._stated = judging.with_lemmas_judged(claim, profile, seed)
        # The steps were written for the claim as stated, and one that fails would hide the answer.
        self._claim = variant(self._stated, steps=(), proof=None)
        most = 1 + len(claim.premises)
        most += len(self._names) * (2 * len(_FACTORS) + steps + _LAST_PROBES)
        self._most_probes = most
        self._profile, self._prober = profile, _Prober(self._stated, profile, seed, most)
        self._cases: list[Case] = []  # every counterexample so far, to try on each later probe
        self._premises: list[PremiseFinding] = []
        self._searches: list[_ConstantSearch] = []
        self._served: evidence.Served | None = None

    def as_stated(self, keep: Callable[[Sharpened], object]) -> Result:
        """The verdict on the claim itself. A sampled claim counts as the first of its probes."""
        claim, prober = self._stated, self._prober
        is_a_probe = is_sampled(claim) and not claim.is_asymptotic
        is_a_probe |= bool(claim.existing)  # its verdict would take all the time
        inquiry = judging.examined(
            claim,
            prober.next_profile() if is_a_probe else self._profile,
            self._seed,
            keep=lambda draft: keep(Sharpened(replace(draft, about=self._about))),
            false_alarm=prober.false_alarm,
        )
        if _is_exact(claim) and not inquiry.found.has(evidence.Proved):
            # If no value of a constant will do, a bisection would wrongly suggest one.
            engine = partial(orders.family_for_any_value, self._names)
            inquiry.consult(engine, self._profile.budget.share(1 / 3))
        self._served = inquiry.found.latest(evidence.Served)
        result = replace(decide(inquiry.claim, inquiry.found), about=self._about)
        if result.sampling:
            of_all_probes = replace(result.sampling, false_alarm=false_alarm_of_each(1))
            return replace(result, sampling=of_all_probes)
        return result

    def run(self, result: Result, keep: Callable[[Sharpened], object]) -> Sharpened:
        """`result` is the verdict on the claim as stated. `keep` gets what is known so far."""
        keep(self._so_far(result))
        if result.verdict not in PASSES:
            return self._so_far(result)
        if self._claim.unread:
            return Sharpened(result, unfinished=_HAS_UNREAD_WORDS)
        for index in range(len(self._claim.premises)):
            self._premises.append(self._without_premise(index))
            keep(self._so_far(result))
        for name in self._names:
            if (search := self._search_for(name, is_proved=result.proof is not None)) is None:
                continue
            self._searches.append(search)
            for value in search.values(self._steps):
                search.probe(value)
                keep(self._so_far(result))
            search.simplify()
        return self._so_far(result)

    def _search_for(self, name: str, *, is_proved: bool) -> "_ConstantSearch | None":
        """A constant that exists starts from the value that served, at that value's setting."""
        claim, served = self._claim, self._served
        if name not in claim.existing:
            return _ConstantSearch(claim, name, self._prober, self._cases, is_proved)
        if served is None or (existence.earlier_than_all(claim) and served.setting is None):
            return None  # each case has a value of its own
        cases = self._cases
        if served.setting:
            claim, cases = existence.at_setting(claim, served.setting), []
        claim = existence.with_values(claim, {n: Fraction(x) for n, x in served.values.items()})
        prober = _Prober(claim, self._profile, self._seed, self._most_probes)
        is_whole = self._claim.existing[name].kind.is_whole
        return _ConstantSearch(claim, name, prober, cases, is_proved, is_whole=is_whole)

    def _at_its_setting(self, found: ConstantFinding) -> ConstantFinding:
        setting = self._served.setting if self._served else None
        if not setting or found.name not in self._claim.existing:
            return found
        failure = found.failure and with_the_setting(found.failure, setting, self._claim)
        return replace(found, failure=failure, where=described(setting, self._claim))

    def _without_premise(self, index: int) -> PremiseFinding:
        claim = self._claim
        rest = [*claim.premises[:index], *claim.premises[index + 1 :]]
        result, search = self._prober.probe(variant(claim, premises=rest))
        premise = text(claim.premises[index], claim.constants)
        if result.failure:
            if search and search.tally.variables == Tally(claim).variables:
                self._cases.append(search.tally.simplest or {})
            return PremiseFinding(premise, result.failure)
        if search and (undefined := self._newly_undefined(search.tally)) is not None:
            return PremiseFinding(premise, None, undefined_example=undefined)
        if result.verdict in PASSES:
            return PremiseFinding(premise, None, result.proof)
        return PremiseFinding(premise, None, doubt=result.note)

    def _newly_undefined(self, weakened: Tally) -> ShownCase | None:
        """A case with no value, which the premise that was dropped would have ruled out."""
        whole = Tally(self._claim)
        unread = next(corner_cases(whole), {})
        for case in sorted(weakened.cases_that_are(Status.UNDEFINED), key=weakened.complexity):
            if whole.check({**unread, **case}).status is Status.PREMISE_UNMET:
                return self._claim.over.as_json(case)
        return None

    def _so_far(self, result: Result) -> Sharpened:
        constants = [self._at_its_setting(search.finding()) for search in self._searches]
        for found in constants:
            if found.held_at is None and found.failure and found.name in self._claim.existing:
                note = f"the value that served for {found.name} was refuted by a longer search"
                result = replace(result, verdict=Verdict.INCONCLUSIVE, note=note, constants={})
            elif found.held_at is None and found.failure:
                result = self._overturned(result, found.failure)
        unfinished = "the time ran out" if self._profile.budget.expired else ""
        return Sharpened(result, tuple(self._premises), constants, unfinished)

    def _overturned(self, old: Result, failure: Witness) -> Result:
        """The verdict once a counterexample to another value has refuted the stated one too."""
        coverage = evidence.Coverage(
            old.cases, old.nontrivial, old.undecided, old.undefined, old.searched, old.sizes
        )
        new = decide(self._claim, Dossier([coverage, evidence.Counterexample(failure)]))
        return replace(new, expected=old.expected, about=old.about, seconds=old.seconds)


def _is_exact(claim: Claim) -> bool:
    """Whether one case, decided exactly, is what refutes it."""
    return not (claim.existing or claim.is_asymptotic or is_sampled(claim))


class _Probe(NamedTuple):
    """The verdict on a variant, and the search of its exact cases if it has any."""

    result: Result
    search: Investigation | None = None


class _Prober:
    """Judges at `most` so many variants of one claim, which share its time and its error rate."""

    def __init__(self, claim: Claim, profile: Profile, seed: int, most: int) -> None:
        self.budget, self.seed = profile.budget, seed
        self.false_alarm = false_alarm_of_each(1) / most
        self._claim, self._left = claim, most

    def next_profile(self) -> Profile:
        """The effort for the next probe. Its pass needs only as many cases as a quick one."""
        budget = self.budget
        if not _is_exact(self._claim):
            # Such a probe uses all the time that it gets. Most runs need far fewer probes than they
            # may, so each gets more than an equal share.
            seconds = max(budget.seconds_left / math.sqrt(self._left), _LEAST_SECONDS)
            budget = replace(QUICK.within(seconds, budget.max_size).budget, stops_at_proof=True)
            self._left = max(self._left - 1, 1)
        # A claim that came with steps asked for a proof, and so do its variants.
        tries_methods = bool(self._claim.steps) or self.budget.proves_first
        return replace(QUICK, budget=replace(budget, tries_methods=tries_methods))

    def probe(
        self,
        claim: Claim,
        number: int = 0,
        first: Sequence[Case] = (),
        starts: Sequence[Sketch] = (),
        *,
        simplifies: bool = True,
    ) -> _Probe:
        """The `first` cases are tried before any search, and the optimiser begins at `starts`."""
        is_exact = _is_exact(self._claim) and _is_exact(claim)
        # The exact variants all keep the same variables, so that they can share their cases.
        claim = claim if is_exact else without_unread(claim)
        profile, seed = self.next_profile(), self.seed + number
        inquiry = Inquiry(claim, profile, seed, first, self.false_alarm, simplifies=simplifies)
        search = inquiry.search if is_exact else None
        if search and search.hunter:
            search.hunter.adopt(list(starts))
        try:
            examine_statement(inquiry)
        except NegativeBound as error:
            # Nothing is at most a constant times a negative bound.
            inquiry.found.add(evidence.Counterexample(error.shown))
        except Exception as error:
            # A claim's own code may well fail outside its premises.
            if search is None or error not in search.tally.crashes:
                raise
            inquiry.found.add(evidence.Doubt(f"crashed with {type(error).__name__}: {error}"))
        return _Probe(decide(claim, inquiry.found), search)


class _Refutation(NamedTuple):
    """A value of a constant, and an exact `case` or else a `failure` that was only shown there."""

    value: Fraction
    case: Case | None = None
    failure: Witness | None = None


class _ConstantSearch:
    """Bisection on a constant. Each probe starts from the best cases of those before it.

    An exact counterexample is tried on every value. A family or a test speaks only of its own.
    """

    def __init__(
        self,
        claim: Claim,
        name: str,
        prober: _Prober,
        cases: list[Case],
        is_proved: bool,
        *,
        is_whole: bool = False,
    ) -> None:
        self._is_whole = is_whole
        self._claim, self._name, self._prober, self._cases = claim, name, prober, cases
        self._at = cache(lambda x: variant(claim, constants={**claim.constants, name: x}))
        self._tally_at = cache(lambda value: Tally(self._at(value)))
        self._stated = claim.constants[name]
        self._held = [self._stated]
        self._proved = {self._stated} if is_proved else set()
        self._open: list[Fraction] = []  # values whose probes were inconclusive
        self._refuted: _Refutation | None = None
        self._elites: list[Sketch] = []
        self._probes = self._absorbed = 0

    def values(self, steps: int) -> Iterator[Fraction]:
        """Yields the values to probe, each in view of the probes so far."""
        tried = {self._stated}
        for value in self._values(steps):
            if self._prober.budget.expired:
                return
            if not self._is_whole:
                yield value
            elif (whole := Fraction(max(round(value), 1))) not in tried:
                tried.add(whole)
                yield whole

    def _values(self, steps: int) -> Iterator[Fraction]:
        yield from self._by_its_program()
        if self._refuted and any(_is_just_beyond(self._refuted.value, x) for x in self._proved):
            return
        unit = self._stated or Fraction(1)
        for factor in _FACTORS:
            for scale in (Fraction(1, factor), factor):
                if self._refuted is None:
                    yield self._stated + unit * (scale - 1)
        for _ in range(steps):
            held = self._nearest_held()
            if self._refuted is None or held is None:
                return
            if held in self._proved and _is_just_beyond(self._refuted.value, held):
                return
            yield self._between(self._refuted.value, held)
        yield from self._likely_best()

    def _by_its_program(self) -> Iterator[Fraction]:
        """On a class of functions, a semidefinite program gives the best value as a float.

        That value is tried if it is simple, and else a short decimal on its safe side. Then comes
        one just beyond.
        """
        if not self._prober.budget.proves_first:
            return
        found = best_constant(lambda x: goals_of(self._at(x))[-1], {each.id for each in facts()})
        if found is None:
            return
        best, side = found
        simple = simplest_near(best, _SOLVER_ERROR)
        room = side * abs(Fraction(best)) * _JUST_BEYOND
        safe = simplest_between(*sorted(Fraction(best) + room / each for each in (100, 20)))
        for value in (simple, safe) if simple.denominator <= _SIMPLE else (safe,):
            if value not in self._proved:
                yield value
            if value in self._proved:
                yield simplest_between(*sorted(value - room * Fraction(x, 10) for x in (8, 9)))
                return

    def _between(self, refuted: Fraction, held: Fraction) -> Fraction:
        """Near the best constant the probes may decide nothing, so each end moves up to there."""
        low, high = sorted([refuted, held])
        marks = sorted([low, high, *(value for value in self._open if low < value < high)])
        return _inside(*max(marks[:2], marks[-2:], key=lambda gap: gap[1] - gap[0]))

    def _likely_best(self) -> Iterator[Fraction]:
        """Yields the simplest value that is left, and one just beyond it.

        A best constant is often simple.
        """
        held = self._nearest_held()
        if self._refuted is None or held is None or not self._proved:
            return
        refuted = self._refuted.value
        simplest = simplest_between(*sorted([refuted + (held - refuted) / 10**6, held]))
        if simplest != held:
            yield simplest
        if simplest in self._proved and not _is_just_beyond(refuted, simplest):
            step = (abs(simplest) or 1) * _JUST_BEYOND
            yield simplest + (step if refuted > simplest else -step)

    def probe(self, value: Fraction) -> None:
        self._probes += 1
        result, search = self._prober.probe(
            self._at(value), self._probes, self._first_cases(), self._elites, simplifies=False
        )
        if result.failure and search:
            self._learn_from(search.tally, value)
        elif result.failure:
            self._refuted = _Refutation(value, failure=result.failure)
        elif result.proof and result.verdict in PASSES:
            self._held.append(value)
            self._proved.add(value)
        elif result.verdict in PASSES and not self._prober.budget.expired:
            self._held.append(value)
        else:
            self._open.append(value)
        if search and search.hunter and search.searched > len(self._elites):
            self._elites = [each.sketch for each in search.hunter.best_candidates()]

    def _first_cases(self) -> Sequence[Case]:
        """The counterexamples so far. Of a sampled claim that is the last, and no family is one."""
        claim, failure = self._claim, self._refuted.failure if self._refuted else None
        if failure is None or claim.is_asymptotic or claim.existing:
            return self._cases
        return [*self._cases, claim.over.read(failure.case, claim.variable_names)]

    def simplify(self) -> None:
        """A simpler counterexample may refute more, and is then simplified in its turn."""
        shown = None
        while self._refuted and self._refuted.case is not None and self._refuted is not shown:
            value, case = self._refuted.value, self._refuted.case
            search = Investigation(self._at(value), self._prober.budget, self._prober.seed)
            search.replay([case])
            search.shrink()
            self._learn_from(search.tally, value)
            if self._refuted.value == value:
                shown = self._refuted = _Refutation(value, search.tally.simplest or case)

    def finding(self) -> ConstantFinding:
        self._absorb_new_cases()
        if self._refuted is None:
            proved = self._stated if self._stated in self._proved else None
            return ConstantFinding(self._name, self._stated, self._stated, None, None, proved)
        value, case, failure = self._refuted
        if case is not None:
            failure = witness(self._at(value), case)
        proved = min(self._proved, key=lambda each: abs(each - value), default=None)
        if not self._proved <= set(self._held):
            raise AssertionError(f"{self._name} = {proved} is both proved and refuted")
        is_best = proved is not None and _is_just_beyond(value, proved)
        held = self._nearest_held()
        return ConstantFinding(self._name, self._stated, held, value, failure, proved, is_best)

    def _fails(self, value: Fraction, case: Case) -> bool:
        return self._tally_at(value).fails(case)

    def _distance(self, value: Fraction) -> Fraction:
        return abs(value - self._stated)

    def _nearest_held(self) -> Fraction | None:
        """The held value nearest the refuted one, on the side of the stated value."""
        if self._refuted is None:
            return self._stated
        refuted = self._refuted.value
        beyond = [v for v in self._held if (v - refuted) * (self._stated - refuted) > 0]
        return min(beyond, key=lambda value: abs(value - refuted), default=None)

    def _learn_from(self, tally: Tally, value: Fraction) -> None:
        """Takes in the cases that fail when the constant has this value."""
        assert tally.worst is not None
        assert tally.simplest is not None
        self._absorb(tally.worst, value)
        held = self._nearest_held()
        overturning = [c for c in tally.failures if held is not None and self._fails(held, c)]
        for case in (tally.worst, tally.simplest, *overturning):
            if case not in self._cases:
                self._cases.append(case)
        self._absorb_new_cases()

    def _absorb_new_cases(self) -> None:
        for case in self._cases[self._absorbed :]:
            self._absorb(case)
        self._absorbed = len(self._cases)

    def _absorb(self, case: Case, *values: Fraction) -> None:
        """Moves the refuted end as far as this case goes, which may overturn values that held."""
        before = self._refuted
        known = [before.value] if before else []
        failing = [v for v in (*self._held, *known, *values) if self._fails(v, case)]
        self._held = [held for held in self._held if held not in failing]
        value = min(failing, key=self._distance, default=None)
        if value is None or (before and self._distance(value) > self._distance(before.value)):
            return
        self._refuted = _Refutation(value, case)
        limit = self._nearest_held()
        for _ in range(_PUSHES):
            if limit is None or abs(limit - value) < abs(value) * _RESOLUTION:
                break
            if self._prober.budget.expired:
                break
            middle = _inside(value, limit)
            if self._is_whole and (middle := Fraction(round(middle))) in (value, limit):
                break
            if self._fails(middle, case):
                value = middle
            else:
                limit = middle
        self._refuted = before if value in known else _Refutation(value, case)


def _is_just_beyond(refuted: Fraction, proved: Fraction) -> bool:
    return abs(refuted - proved) <= (abs(proved) or 1) * _JUST_BEYOND


def _inside(one: Fraction, other: Fraction) -> Fraction:
    """The simplest rational in the middle third."""
    low, high = sorted([one, other])
    return simplest_between(low + (high - low) / 3, high - (high - low) / 3)
