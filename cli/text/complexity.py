"""Sample complexity, measured or exact, for the terminal and as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction
from typing import Any

from margincheck.cli.text import terminal
from margincheck.theory.dimension.estimation.sampling import Range
from margincheck.theory.learning.advice import Advisor
from margincheck.theory.learning.assessment import Assessment, largest_size
from margincheck.theory.learning.curves import Complexity
from margincheck.theory.learning.finite.answers import ExactComplexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.trade import Margin

STOPPED = "the run was stopped early, and this is what was finished"


def as_json(advisor: Advisor, found: Assessment) -> dict[str, Any]:
    return {
        "gamma": str(found.gamma),
        "epsilon": found.excess,
        "target_error": found.target,
        "commonest_class_error": advisor.subject.commonest_error,
        "trade": _trade(advisor),
        "least_margin_loss": found.least_loss,
        "least_margin_loss_is_exact": found.loss_is_exact,
        "lower_bound_applies": found.lower_bound_applies,
        "eigenvalue_threshold": found.threshold and asdict(found.threshold),
        "shattering": list(map(asdict, found.shattering)),
        "largest_size": found.largest,
        "learners": [
            {"learner": name, **asdict(each)} for name, each in found.complexities.items()
        ],
        "worst_minimiser": None,
    }


def exact_as_json(found: ExactComplexity, commonest_error: float) -> dict[str, Any]:
    """It has the keys of a measurement too, with the worst minimiser as the one learner."""
    target = found.least_margin_loss + found.epsilon
    size = Estimate(found.upper, found.lower, found.upper)
    return {
        "gamma": str(found.gamma),
        "epsilon": float(found.epsilon),
        "delta": None if found.delta is None else float(found.delta),
        "target_error": float(target),
        "commonest_class_error": commonest_error,
        "trade": [],
        "least_margin_loss": float(found.least_margin_loss),
        "least_margin_loss_is_exact": True,
        "lower_bound_applies": target < 1 / 4,
        "eigenvalue_threshold": None,
        "shattering": [],
        "largest_size": None,
        "learners": [{"learner": "worst", "size": asdict(size), "curve": []}],
        "worst_minimiser": {
            "sample_complexity": found.upper if found.is_exact else None,
            "is_exact": found.is_exact,
            "lower": found.lower,
            "upper": found.upper,
            "least_margin_loss": str(found.least_margin_loss),
            "atoms": found.atoms,
        },
    }


def show_exact(found: ExactComplexity, about: Mapping[str, Any]) -> None:
    terminal.say(about["source"], _at_the_margin(found.gamma, about), *str(found).splitlines())
    terminal.say(
        "",
        f"Examples are drawn with replacement from the rows. Distinct signed rows: {found.atoms}.",
        "There is no size from which on every margin-error minimiser meets the aim."
        if math.isinf(found.lower)
        else "From that size on, every margin-error minimiser meets the aim.",
    )


def _at_the_margin(gamma: Fraction, about: Mapping[str, Any]) -> str:
    k = Range(about["k_lower"], about["k_upper"])
    sizes = f"kγ = {k}, d = {about['d']}, norm bound {about['norm_bound']}"
    return f"at γ = {float(gamma):.12g}: {sizes}"


def _trade(advisor: Advisor) -> list[dict[str, Any]]:
    return [{**asdict(each), "gamma": str(each.gamma)} for each in advisor.trade]


def unfinished(advisor: Advisor) -> dict[str, Any]:
    """The JSON of a run that stopped before a margin was chosen."""
    return {
        "gamma": None,
        "target_error": advisor.target_error,
        "margin_losses": {str(gamma): loss for gamma, loss in advisor.losses.items()},
        "trade": _trade(advisor),
        "learners": [],
    }


def show_unfinished(advisor: Advisor, about: Mapping[str, Any]) -> None:
    terminal.say(about["source"], "no margin was chosen: " + STOPPED)
    target = advisor.target_error
    largest = largest_size(advisor.subject.task, advisor.largest, advisor.learners, target)
    sizes = {each.gamma: _size(each.size, largest) for each in advisor.trade}
    rows = [
        [f"{float(gamma):.3g}", f"{loss:.3g}", sizes.get(gamma, "not measured")]
        for gamma, loss in advisor.losses.items()
    ]
    if rows:
        terminal.table([">γ", ">least margin loss", "examples"], rows)


def show(found: Assessment, about: Mapping[str, Any], trade: Sequence[Margin]) -> None:
    terminal.say(about["source"])
    if trade:
        _show_trade(found, trade)
    terminal.say(_at_the_margin(found.gamma, about))
    if found.least_loss is None:
        return
    kind = "least margin loss" if found.loss_is_exact else "least margin loss found on the sample"
    terminal.say(f"{kind}: {found.least_loss:.3g}")
    if found.threshold:
        threshold = _size(found.threshold, min(found.largest, found.k_gamma + 4))
        terminal.say(f"eigenvalue threshold mγ: {threshold}", "")
    if found.shattering:
        rows = [[str(each.size), _chance(each.probability)] for each in found.shattering]
        terminal.table([">points", "chance of being shattered"], rows)
    if found.complexities:
        terminal.say("")
        target = f"examples for error {found.target:.3g}"
        rows = [
            [
                name,
                _size(each.size, found.largest),
                _minimisers(each),
                found.chosen[name].description,
            ]
            for name, each in found.complexities.items()
        ]
        terminal.table(["learner", target, ">minimisers", "which is"], rows)
    terminal.say(
        "",
        "Intervals are at 95%. Each figure is one learner's. Where its outputs were checked to be",
        "margin-error minimisers, it is a lower estimate of the paper's worst case.",
    )
    if not found.lower_bound_applies:
        terminal.say("The lower bound says nothing here: it needs ε + the least margin loss < 1/4.")


def _show_trade(found: Assessment, trade: Sequence[Margin]) -> None:
    headings = [">γ", ">least margin loss", ">kγ", f"examples for error {found.target:.3g}", ""]
    rows = [
        [
            f"{float(x.gamma):.3g}",
            f"{x.least_margin_loss:.3g}",
            str(x.k_gamma),
            _size(x.size, found.largest),
            "recommended" if x.gamma == found.gamma else "",
        ]
        for x in trade
    ]
    terminal.say("")
    terminal.table(headings, rows)
    terminal.say("")


def _size(size: Estimate, largest: int) -> str:
    value, lower, upper = (
        f"over {largest}"
        if math.isinf(x)
        else f"{x:.1f}".removesuffix(".0")
        if x < 20
        else f"{x:.0f}"
        for x in (size.value, size.lower, size.upper)
    )
    return value if value == lower == upper else f"{value} ({lower} to {upper})"


def _chance(chance: Estimate) -> str:
    return f"{chance.value:.2f} ({chance.lower:.2f} to {chance.upper:.2f})"


def _minimisers(found: Complexity) -> str:
    nearest = min(found.curve, key=lambda point: abs(point.size - min(found.size.value, 1e9)))
    return f"{nearest.minimisers:.0%}"
