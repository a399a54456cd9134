"""What `sharpen` found, as text and as JSON."""

from dataclasses import asdict
from fractions import Fraction
from typing import Any

from margincheck.checks.model.result import Evidence, Witness
from margincheck.checks.running.sharpening import ConstantFinding, PremiseFinding, Sharpened
from margincheck.cli.text.findings import witness_lines


def premise_json(found: PremiseFinding) -> dict[str, Any]:
    return {"premise": found.premise, "needed": bool(found.failure) or None, **_json(found.failure)}


def constant_json(found: ConstantFinding) -> dict[str, Any]:
    ends = {"stated": found.stated, "held_at": found.held_at, "refuted_at": found.refuted_at}
    texts = {key: None if value is None else str(value) for key, value in ends.items()}
    return {"name": found.name, **texts, **_json(found.failure)}


def lines(found: Sharpened) -> list[str]:
    premises, constants, text = found.premises, found.constants, []
    if found.result.evidence is Evidence.FLOAT:
        text.append("  It passes through floats, so each failure is one in floating point.")
    if found.unfinished:
        text.append(f"  Not all was searched: {found.unfinished}.")
    elif not (premises or constants):
        text.append("  It has no premise and no named constant.")
    for premise in premises:
        if premise.failure:
            text += [f"  {premise.premise} is needed. Without it:", *witness_lines(premise.failure)]
        else:
            text.append(f"  {premise.premise} may be unneeded: nothing failed without it.")
    for constant in constants:
        text.append(f"  {constant.name} is stated as {constant.stated}: {bracket(constant)}.")
        if constant.failure:
            text += witness_lines(constant.failure)
    return text


def bracket(found: ConstantFinding) -> str:
    if found.refuted_at is None:
        return "no value that was tried, between a 64th of it and 64 times it, was refuted"
    held = "the stated value fails too" if found.held_at is None else _at("held", found.held_at)
    return f"{_at('refuted', found.refuted_at)}, {held}"


def _at(verdict: str, value: Fraction) -> str:
    return f"{verdict} at {value}" + (f" ≈ {float(value):.5g}" if value.denominator > 1 else "")


def _json(failure: Witness | None) -> dict[str, Any]:
    return {
        "counterexample": failure and failure.case,
        "comparisons": asdict(failure)["comparisons"] if failure else [],
    }
