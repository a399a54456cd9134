"""How much of a claim is needed: each premise, and the size of each constant."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from margincheck.checks.formula.printing import text
from margincheck.checks.language.description import description
from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, Statement, variant, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.orders.refuting import family_against_every
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.joint_space import Sketch
from margincheck.checks.search.profiles import CI, QUICK, Profile, profile_named
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts.asymptotic_sharpening import AsymptoticSharpener
from margincheck.checks.verdicts.attack import Attack
from margincheck.checks.verdicts.deterministic import judge, why_too_weak, with_lemmas_judged
from margincheck.checks.verdicts.foundations import resolved
from margincheck.checks.verdicts.proofs import require_usable
from margincheck.checks.verdicts.sampled_sharpening import SampledSharpener
from margincheck.checks.verdicts.sharpened import PASSES, ConstantFinding, PremiseFinding, Sharpened
from margincheck.theory.arithmetic.rational import simplest_between
from margincheck.theory.errors import InvalidInput
from margincheck.theory.threads import one_blas_thread

_WIDENINGS = 3  # each by a factor of 4, on both sides of the stated value
_PUSHES = 30
_JUST_BEYOND = Fraction(1, 1000)  # of a proved constant
_RESOLUTION = Fraction(1, 10**4)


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
    names = [constants] if isinstance(constants, str) else list(constants or claim.constants)
    if unknown := [name for name in names if name not in claim.constants]:
        known = ", ".join(claim.constants) or "none"
        raise InvalidInput(f"{claim.id} has no constant {unknown[0]}; its constants: {known}")
    effort, about = profile_named(profile).within(seconds, max_size), description(claim)
    effort = replace(effort, budget=replace(effort.budget, stops_at_proof=True))
    require_usable(claim)
    claim = variant(without_unread(claim), expected=Verdict.HELD)
    with one_blas_thread():
        claim = with_lemmas_judged(claim, effort, seed)
        if claim.is_asymptotic:
            result = replace(judge(claim, effort, seed), about=about)
            sharpener = AsymptoticSharpener(claim, names, steps, effort, seed)
            return sharpener.findings(result, on_progress)
        if is_sampled(claim):
            return SampledSharpener(claim, names, steps, effort, seed).run(about, on_progress)
        result = judge(
            claim, effort, seed, keep=lambda r: on_progress(Sharpened(replace(r, about=about)))
        )
        result = _unless_no_constant(claim, names, result, effort.budget)
        return Sharpener(claim, replace(result, about=about), effort, seed).run(
            names, steps, on_progress
        )


def _unless_no_constant(
    claim: Claim, names: Iterable[str], result: Result, budget: Budget
) -> Result:
    """Takes back a pass if a constant has no value that will do. A bisection would suggest one."""
    deadline = budget.within((budget.deadline - time.monotonic()) / 3).deadline
    for name in (each for each in names if claim.constants[each] > 0 and not result.proof):
        if family := family_against_every(claim, name, deadline):
            note = f"no positive value of {name} will do"
            if result.failure:
                return replace(result, note=note)
            note += ": it fails along this family, as t grows"
            result = replace(result, verdict=Verdict.REFUTED, at_limit=False, note=note)
            return replace(result, counterexample=family.case, failure=family, closest=None)
    return result


class Sharpener:
    """Tests a claim's premises and constants. Each counterexample is tried on all values."""

    def __init__(self, claim: Claim, result: Result, profile: Profile, seed: int) -> None:
        self._claim, self._result = variant(without_unread(claim), expected=Verdict.HELD), result
        self._profile = replace(profile, budget=replace(profile.budget, stops_at_proof=True))
        self._seed = seed
        self._cases: list[Case] = []
        self._premises: list[PremiseFinding] = []
        self._searches: list[_ConstantSearch] = []

    def run(
        self, names: Iterable[str], steps: int, keep: Callable[[Sharpened], object]
    ) -> Sharpened:
        """Tests each premise and each constant. `keep` gets what is known after each search."""
        keep(self._so_far())
        if self._result.verdict not in PASSES:
            return self._so_far()
        for index in range(len(self._claim.premises)):
            self._drop_premise(index)
            keep(self._so_far())
        for name in names:
            search = _ConstantSearch(self._claim, name, self._profile, self._seed, self._cases)
            search.proved |= {self._claim.constants[name]} if self._result.proof else set()
            self._searches.append(search)
            for value in search.values(steps):
                search.probe(value)
                keep(self._so_far())
            search.simplify()
        return self._so_far()

    def _drop_premise(self, index: int) -> None:
        claim = self._claim
        weakened = variant(claim, premises=[*claim.premises[:index], *claim.premises[index + 1 :]])
        investigation = Attack(weakened, self._profile.budget, self._seed)
        failure = investigation.simplified_failure() if _refutes(investigation) else None
        premise = text(claim.premises[index], claim.constants)
        undefined = None if failure else self._newly_undefined(investigation.tally)
        proof = None if undefined else investigation.proof
        self._premises.append(PremiseFinding(premise, failure, proof, undefined))
        if failure and investigation.tally.variables == Tally(claim).variables:
            self._cases.append(investigation.tally.simplest or {})

    def _newly_undefined(self, weakened: Tally) -> Case | None:
        """A case with no value, which the premise that was dropped would have ruled out."""
        whole = Tally(self._claim)
        unread = next(corner_cases(whole), {})
        for case in sorted(weakened.cases_that_are(Status.UNDEFINED), key=weakened.complexity):
            if whole.check({**unread, **case}).status is Status.PREMISE_UNMET:
                return self._claim.over.as_json(case)
        return None

    def _so_far(self) -> Sharpened:
        constants = [search.finding() for search in self._searches]
        result = self._result
        for failure in (found.failure for found in constants if found.held_at is None):
            assert failure is not None
            refuted = {"failure": failure, "counterexample": failure.case, "closest": None}
            result = replace(result, verdict=Verdict.REFUTED, note="", **refuted)  # type: ignore[arg-type]
        unfinished = "the time ran out" if self._profile.budget.expired else ""
        return Sharpened(result, tuple(self._premises), constants, unfinished)


def _refutes(investigation: Investigation) -> bool:
    """Searches, and forgives a crash: a claim's own code may fail outside its premises."""
    try:
        return investigation.refute()
    except Exception as error:
        if error not in investigation.tally.crashes:
            raise
        return False


class _ConstantSearch:
    """Bisection on a constant. Each probe starts from the best cases of those before it."""

    def __init__(
        self, claim: Claim, name: str, profile: Profile, seed: int, cases: list[Case]
    ) -> None:
        self._profile, self._seed, self._name, self._cases = profile, seed, name, cases
        self._at = cache(
            lambda x: variant(claim, constants={**claim.constants, name: x}, proof=None)
        )
        self._tally_at = cache(lambda value: Tally(self._at(value)))
        self._stated = claim.constants[name]
        self._held = [self._stated]
        self.proved: set[Fraction] = set()
        self._refuted: tuple[Fraction, Case] | None = None
        self._elites: list[Sketch] = []
        self._probes = self._absorbed = 0

    def values(self, steps: int) -> Iterator[Fraction]:
        unit = abs(self._stated) or Fraction(1)
        for power in range(1, _WIDENINGS + 1):
            for step in (unit / 4**power - unit, unit * 4**power - unit):
                if self._refuted is None and not self._profile.budget.expired:
                    yield self._stated + (step if self._stated >= 0 else -step)
        for _ in range(steps):
            held = self._nearest_held()
            if self._refuted is None or held is None or self._profile.budget.expired:
                return
            if held in self.proved and _is_just_beyond(self._refuted[0], held):
                return
            yield _inside(self._refuted[0], held)
        yield from self._likely_best()

    def _likely_best(self) -> Iterator[Fraction]:
        """Yields the simplest value that is left, and one just beyond it.

        A best constant is often simple.
        """
        held = self._nearest_held()
        if self._refuted is not None and held is not None and self.proved:
            refuted = self._refuted[0]
            simplest = simplest_between(*sorted([refuted + (held - refuted) / 10**6, held]))
            yield from [simplest] * (simplest != held)
            if simplest in self.proved and not _is_just_beyond(refuted, simplest):
                step = (abs(simplest) or 1) * _JUST_BEYOND
                yield simplest + (step if refuted > simplest else -step)

    def probe(self, value: Fraction) -> None:
        self._probes += 1
        budget = self._profile.budget
        investigation = Attack(self._at(value), budget, self._seed + self._probes)
        if investigation.hunter:
            investigation.hunter.adopt(self._elites)
        investigation.replay(self._cases)
        if _refutes(investigation):
            self._learn_from(investigation.tally, value)
        elif investigation.proof:
            self._held.append(value)
            self.proved.add(value)
        elif not (budget.expired or investigation.doubt) and not why_too_weak(
            investigation.tally, QUICK
        ):
            self._held.append(value)
        if investigation.hunter and investigation.searched > len(self._elites):
            self._elites = investigation.hunter.best_sketches()

    def simplify(self) -> None:
        """A simpler counterexample may refute more, and is then simplified in its turn."""
        shown = None
        while self._refuted is not None and self._refuted is not shown:
            value, case = self._refuted
            investigation = Investigation(self._at(value), self._profile.budget, self._seed)
            investigation.replay([case])
            investigation.shrink()
            self._learn_from(investigation.tally, value)
            if self._refuted[0] == value:
                shown = self._refuted = value, investigation.tally.simplest or case

    def finding(self) -> ConstantFinding:
        self._absorb_new_cases()
        if self._refuted is None:
            return ConstantFinding(self._name, self._stated, self._stated, None, None)
        value, case = self._refuted
        failure = witness(self._at(value), case)
        proved = min(self.proved, key=lambda each: abs(each - value), default=None)
        if not self.proved <= set(self._held):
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
        refuted = self._refuted[0]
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
        known = self._refuted[:1] if self._refuted else ()
        failing = [v for v in (*self._held, *known, *values) if self._fails(v, case)]
        self._held = [held for held in self._held if held not in failing]
        value = min(failing, key=self._distance, default=None)
        if value is None or any(self._distance(value) > self._distance(v) for v in known):
            return
        before, self._refuted = self._refuted, (value, case)
        limit = self._nearest_held()
        for _ in range(_PUSHES):
            if limit is None or abs(limit - value) < abs(value) * _RESOLUTION:
                break
            middle = _inside(value, limit)
            value, limit = (middle, limit) if self._fails(middle, case) else (value, middle)
        self._refuted = before if value in known else (value, case)


def _is_just_beyond(refuted: Fraction, proved: Fraction) -> bool:
    return abs(refuted - proved) <= (abs(proved) or 1) * _JUST_BEYOND


def _inside(one: Fraction, other: Fraction) -> Fraction:
    """The simplest rational in the middle third."""
    low, high = sorted([one, other])
    return simplest_between(low + (high - low) / 3, high - (high - low) / 3)
