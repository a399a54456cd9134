"""The test of one case. Each P and E gets an interval, and the formula is decided with those.

So a case fails only if it does for every value that the draws leave open.
"""

import math
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Chance, Comparison, Recurrence, has, parts, shape_of
from margincheck.checks.language.outcomes import Outcome, Status, decide
from margincheck.checks.language.sizes import sampled_chances
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.sampling import confidence
from margincheck.checks.sampling.estimates import Estimate, estimate
from margincheck.checks.sampling.moments import exact_mean
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.data.inputs import nearest_float
from margincheck.theory.errors import Undecided

MAX_CHANCES = 3  # each doubles the corners at which the search evaluates a formula
_MOST_TERMS = 300_000  # of a polynomial whose mean is computed exactly
# Sides that the draws cannot tell apart are a tie, if they are known to within this share of their
# size.
_TIE = 0.1
# If the estimate itself breaks the claim, the sides must be known to within this smaller share.
_TIE_ON_THE_WRONG_SIDE = 0.01
# An event is too rare to test if its interval is no wider than so many times the least probability
# that the draws can tell from 0.
_RARE = 20
TOO_RARE = "a bound was too near 0 or 1 for the draws to test"


@dataclass(frozen=True)
class Tested:
    """The test of one case. `brackets` hold each P and E at the stated error rate."""

    outcome: Outcome
    draws: int = 0
    brackets: Mapping[Chance, Value] = field(default_factory=dict)
    means: Mapping[Chance, Value] = field(default_factory=dict)
    least_probability: float = 0.0
    was_cut_short: bool = False


def obstacle(claim: Claim) -> str:
    """Says why the claim cannot be tested by sampling. It is empty if it can."""
    chances = sampled_chances(claim)
    inner = {x for each in claim.chances for x in parts(each.body)}
    if any(shape_of(each) or each.unbound or each in inner for each in chances):
        return "a sampled P or E must be one number, outside any range and any other P or E"
    if any(isinstance(each, Recurrence) and each.is_random for each in inner):
        return "a recurrence with random terms cannot be sampled"
    if len(chances) > MAX_CHANCES:
        return f"at most {MAX_CHANCES} of P and E can be sampled"
    return ""


def run_test(
    claim: Claim, case: Case, level: float, share: float = 1.0, deadline: float = math.inf
) -> Tested:
    """Tests a case, on draws that it seeds. A true one is rejected with chance at most `level`."""
    if unmet := unmet_without_draws(claim, case):
        return Tested(unmet)
    chances, values = sampled_chances(claim), {**case, **claim.constants}
    tail, found = level / (2 * len(chances)), {}
    for number, chance in enumerate(chances):
        stop = time.monotonic() + (deadline - time.monotonic()) / (len(chances) - number)
        if (mean := exact_mean(chance, values, _MOST_TERMS * share)) is not None:
            found[chance] = Estimate(mean, mean, mean)
            continue
        try:
            found[chance] = estimate(
                chance, values, tail, [seed_of(claim, case), number], share, stop
            )
        except (Undefined, Undecided) as error:
            status = Status.UNDEFINED if isinstance(error, Undefined) else Status.UNDECIDED
            return Tested(Outcome(status, reason=str(error)))
    draws = min((each.draws for each in found.values() if each.draws), default=0)
    least = confidence.least_probability(draws, tail) if draws else 0.0
    sure, means, likely = (
        {chance: getattr(each, name) for chance, each in found.items()}
        for name in ("sure", "value", "likely")
    )
    outcome = (
        _outcome(claim, case, sure, means, likely, least) if draws else decide(claim, case, sure)
    )
    return Tested(outcome, draws, sure, means, least, any(x.was_cut_short for x in found.values()))


def seed_of(claim: Claim, case: Case) -> int:
    return zlib.crc32(repr(sorted(claim.over.as_json(case).items())).encode())


def unmet_without_draws(claim: Claim, case: Case) -> Outcome | None:
    """Checks the premises that need no draws.

    They come first, since one may be what gives the draws a value, as m ≤ n does for sv(Z, m).
    """
    certain = [premise for premise in claim.premises if not has(premise, Chance)]
    with suppress(Undefined, Undecided):  # `decide` reports these
        met = Evaluation({**case, **claim.constants}).every([*claim.size_premises, *certain])
        return None if met.holds else Outcome(Status.PREMISE_UNMET, -met.room)
    return None


def _outcome(
    claim: Claim,
    case: Case,
    sure: Mapping[Chance, Value],
    means: Mapping[Chance, Value],
    likely: Mapping[Chance, Value],
    least: float,
) -> Outcome:
    """Judges a case. One that is left open is suspect, unless it is a tie or its event too rare."""
    certain, estimated = decide(claim, case, sure), decide(claim, case, means)
    if certain.status in (Status.HOLDS, Status.FAILS):
        return Outcome(certain.status, estimated.slack)
    if certain.status is Status.PREMISE_UNMET:
        return certain
    with suppress(Undefined, Undecided):
        if Evaluation({**case, **claim.constants}, sure).truth(claim.conclusion).holds:
            return Outcome(Status.TOO_CLOSE, reason="the draws could not decide a premise")
    fails = estimated.status is Status.FAILS
    reason = "its estimate fails, but no valid test rejects it"
    if decide(claim, case, likely).status is not Status.FAILS:
        doubts = _doubts(claim, case, sure)
        is_of_events = all(chance.word == "P" for chance in sure)
        if is_of_events and all(width <= _RARE * least for width, _ in doubts):
            return Outcome(Status.TOO_CLOSE, reason=TOO_RARE)
        is_near = not fails or _is_within(_TIE_ON_THE_WRONG_SIDE, _doubts(claim, case, likely))
        if is_near and _is_within(_TIE, doubts):
            return Outcome(Status.TOO_CLOSE, reason="its sides were within sampling error of a tie")
        reason = reason if fails else "its interval is too wide to tell"
    return Outcome(Status.TOO_CLOSE, estimated.slack, reason, is_suspect=True)


def _is_within(share: float, doubts: list[tuple[float, float]]) -> bool:
    return all(width <= share * size < math.inf for width, size in doubts)


def _doubts(claim: Claim, case: Case, sure: Mapping[Chance, Value]) -> list[tuple[float, float]]:
    """Gives the width and the size of the sides, for each comparison that is left open."""
    evaluation, found = Evaluation({**case, **claim.constants}, sure), []
    for node in parts(claim.conclusion):
        if isinstance(node, Comparison) and has(node, Chance):
            try:
                if node.unbound or node.of_arrays:
                    raise Undecided("it has no one value")
                sides = [Bracket.of(evaluation.value(side)) for side in node.sides]
                is_open = len(evaluation.orders(*sides)) > 1
            except (Undefined, Undecided):
                return [(math.inf, math.inf)]
            ends = [(nearest_float(side.lower), nearest_float(side.upper)) for side in sides]
            width = sum(upper - lower for lower, upper in ends)
            if is_open:
                found.append((width, sum(max(map(abs, each)) for each in ends)))
    return found or [(math.inf, math.inf)]
