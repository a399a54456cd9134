"""A run as one versioned JSON document, from which every other form of the report is made."""

import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from margincheck.checks import claims
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.result import (
    Comparison,
    Evidence,
    Proof,
    Result,
    Sampling,
    Side,
    Statistics,
    Step,
    Test,
    Verdict,
    Witness,
)
from margincheck.checks.preludes import points
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.selection import Reference
from margincheck.checks.stored import documents
from margincheck.checks.verdicts import sharpened
from margincheck.checks.verdicts.sharpened import Sharpened
from margincheck.theory.learning.intervals import Estimate

FORMAT = "report"
OWN_TOPIC = "Your claims"
_LIBRARIES = (
    "margincheck",
    "hypothesis",
    "numpy",
    "scipy",
    "sympy",
    "cvxpy",
    "python-flint",
    "numba",
)


def of(
    references: Sequence[Reference],
    results: Sequence[Result],
    probes: Mapping[str, Sharpened],
    settings: Settings,
) -> dict[str, Any]:
    places = {
        claim.id: (title, number, index)
        for number, (title, listed) in enumerate(claims.topics().items())
        for index, claim in enumerate(listed)
    }
    placed: list[tuple[Any, dict[str, Any]]] = []
    for reference, result in zip(references, results, strict=True):
        topic, *place = (OWN_TOPIC, -1, len(placed)) if reference.path else places[reference.id]
        found = probes.get(reference.id, Sharpened(result))
        about = {
            **wording.as_json(result),
            "topic": topic,
            "seconds": round(result.seconds, 3),
            "command": _command(reference, settings),
            "over_points": _is_over_points(reference.claim),
            "premise_findings": list(map(sharpened.premise_json, found.premises)),
            "constant_findings": list(map(sharpened.constant_json, found.constants)),
        }
        placed.append((place, about))
    return documents.document(
        FORMAT,
        profile=settings.profile,
        seed=settings.seed,
        false_alarm=wording.false_alarm(results),
        versions={
            "Python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
        claims=[about for _, about in sorted(placed, key=lambda entry: entry[0])],
    )


def results_in(report: Mapping[str, Any]) -> list[Result]:
    """From a document as `documents.read` gives it, with its decimals as text."""
    return list(map(_result, report["claims"]))


def _is_over_points(claim: Statement | None) -> bool:
    """Whether `points` and `gamma` are the prelude's, and not a user's variables of those names."""
    return isinstance(claim, Claim) and points.PRELUDE.is_part_of(claim.over)


def _command(reference: Reference, settings: Settings) -> str:
    target = f"{_shown(reference.path)}::{reference.id}" if reference.path else reference.id
    target = f"./{target}" if target.startswith("-") else target
    words = [
        "margincheck",
        "verify",
        target,
        "--profile",
        settings.profile,
        "--seed",
        str(settings.seed),
    ]
    if settings.max_size:
        words += ["--max-size", str(settings.max_size)]
    if not settings.use_saved:
        words.append("--no-saved")
    return shlex.join(words)


def _shown(path: Path) -> str:
    # On Windows no relative path leads to another drive.
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)


def _result(about: Mapping[str, Any]) -> Result:
    about = about if "group" in about else {**about, "group": _group_of(about)}
    if "over_points" not in about:  # an earlier release wrote it
        claim = None if about["group"] == "own" else claims.catalogue().get(about["id"])
        about = {**about, "over_points": _is_over_points(claim)}
    values = {field.name: about[field.name] for field in fields(Result) if field.name in about}
    values |= {name: Verdict(about[name]) for name in ("verdict", "expected")}
    if (values["verdict"], values["expected"]) == (Verdict.CONSISTENT, Verdict.HELD):
        # The file has what the claim asked for. A pass by sampling has this word, and meets that.
        values["expected"] = Verdict.CONSISTENT
    values |= {name: _witness(about[name]) for name in ("failure", "largest_violation", "closest")}
    values |= {
        "suspect": _witness(about.get("suspect")),
        "evidence": Evidence(about["evidence"]),
        "statistics": _statistics(about["statistics"]),
        "proof": Proof(**about["proof"]) if about.get("proof") else None,
        "sampling": _sampling(about.get("sampling")),
        "steps": [
            Step(
                **{
                    **each,
                    "verdict": Verdict(each["verdict"]),
                    "failure": _witness(each["failure"]),
                }
            )
            for each in about.get("steps", ())
        ],
        "seconds": float(about.get("seconds", 0)),
    }
    return Result(**values, about=about)


def _group_of(about: Mapping[str, Any]) -> str:
    """The first release's reports do not say."""
    if about["topic"] == OWN_TOPIC:
        return "own"
    if about["topic"] == "Self-tests":  # these have since left the catalogue
        return "selftests"
    return getattr(claims.catalogue().get(about["id"]), "group", "own")


def _witness(found: Mapping[str, Any] | None) -> Witness | None:
    if found is None:
        return None
    comparisons = tuple(
        Comparison(each["relation"], each["holds"], tuple(Side(**side) for side in each["sides"]))
        for each in found["comparisons"]
    )
    return Witness(found["case"], _number(found["slack"]), comparisons)


def _sampling(found: Mapping[str, Any] | None) -> Sampling | None:
    if found is None:
        return None
    rates = (_number(found[name]) for name in ("false_alarm", "least_probability"))
    return Sampling(
        found["tests"], found["draws"], next(rates), next(rates), found["is_approximate"]
    )


def _statistics(found: Mapping[str, Any] | None) -> Statistics | None:
    if found is None:
        return None
    closest, twin = (
        Test(
            test["hypothesis"], _number(test["observed"]), test["trials"], _number(test["p_value"])
        )
        for test in (found["closest"], found["twin"])
    )
    measurements = {
        name: Estimate(**{end: _number(x) for end, x in ends.items()})
        for name, ends in found["measurements"].items()
    }
    levels = _number(found["false_alarm"]), _number(found["level"])
    near = found.get("near_twins", {})
    return Statistics(found["tests"], *levels, closest, twin, measurements, found["series"], near)


def _number(value: Any) -> float:
    return float("nan" if value is None else value)
