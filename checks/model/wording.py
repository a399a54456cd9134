"""A result as plain text, as the terminal shows it, and as JSON."""

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np

from margincheck.checks.model import pasting
from margincheck.checks.model.result import (
    Evidence,
    Proof,
    Result,
    ShownCase,
    Side,
    Statistics,
    Test,
    Verdict,
    Witness,
)
from margincheck.theory.learning.intervals import Estimate

_LONGEST_VALUE = 40
# A matrix with more entries than this, or a vector that takes more items, is shown in part.
_MOST_ENTRIES, _MOST_ITEMS = 200, 48
_CORNER = 6  # rows, columns or items that are then shown
APPROXIMATE = (
    "the mean of an unbounded variable has no exact test, so the error rate is approximate"
)
_IN_THE_JSON = "the JSON has"
REPRODUCE = "to reproduce it"
GAP = "left minus right"
AT_LIMIT = "it came closest at the limit of the search, so a larger case may fail."


def as_json(result: Result) -> dict[str, object]:
    """The result as JSON. The time is left out, so that one seed always gives one document."""
    found = asdict(replace(result, proof=None, about={}))
    fields = {name: x for name, x in found.items() if name not in ("seconds", "about")}
    constants = {**result.about.get("constants", {}), **result.constants}
    return {**fields, **result.about, "constants": constants, "proof": proof_json(result.proof)}


def proof_json(proof: Proof | None) -> dict[str, object] | None:
    keys = "facts", "solvers", "may_be_undefined", "lines", "assumed", "certificates"
    return None if proof is None else {key: getattr(proof, key) for key in keys}


def headline(result: Result) -> str:
    expected = "" if result.as_expected else f" (expected {result.expected})"
    return f"{result.id}: {result.verdict}{expected}"


def explanation(result: Result) -> str:
    about = [result.about.get("statement"), *map(": ".join, method(result.about).items())]
    origin = result.about.get("origin", {})
    if origin.get("source") == "user" and origin["reference"]:
        about.append(f"from {origin['reference']}")
    return "\n".join([headline(result), *(f"  {x}" for x in about if x), *details(result)])


def summary(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def label(result: Result) -> str:
    if result.unexpected:
        return f"{result.verdict}, UNEXPECTED"
    return "refuted, as expected" if result.verdict is Verdict.REFUTED else str(result.verdict)


def false_alarm(results: Sequence[Result]) -> float:
    """A bound on the chance that any true statistical claim of a run was rejected."""
    tested = (result.statistics or result.sampling for result in results)
    return math.fsum(each.false_alarm for each in tested if each)


def method(about: Mapping[str, Any]) -> dict[str, str]:
    """How a statistical claim is tested, from its description."""
    if "tested" not in about:
        return {}
    tested = "stand-in" if about["order_of_growth"] else "tested"
    twin = "true twin" if about["expected"] == Verdict.REFUTED else "false twin"
    return {tested: about["tested"], twin: about["twin"]}


def details(result: Result) -> list[str]:
    # The note on a proof in steps says which step is at fault, so it comes first.
    heading = (result.note, effort(result)) if result.steps else (effort(result), result.note)
    lines = [f"  {line}" for line in heading if line]
    lines += [f"  Not read: {words}" for words in result.unread]
    lines += [f"  {line}" for line in step_lines(result)]
    lines += [f"    {line}" for line in (result.proof.lines if result.proof else ())]
    if found := result.statistics:
        lines += [f"  {name}: {text}" for name, text in evidence(found).items()]
        lines += [f"    {name}: {estimate(value)}" for name, value in found.measurements.items()]
    lines += [f"  {line}" for line in sampling_lines(result)]
    if result.undefined_example is not None:
        lines += ["  Undefined, for example, on:", *case_lines(result.undefined_example)]
    if result.failure:
        saved = " (saved earlier)" if result.replayed else ""
        lines += [f"  Counterexample{saved}, {confirmation(result.evidence)}:"]
        lines += witness_lines(result.failure)
        is_typed = str(result.about.get("statement")).startswith("let ")
        if is_typed and (flags := pasting.flags(result.failure.case)):
            lines.append(f"    To paste it back: {flags}")
    if result.suspect:
        lines += ["  Suspect case:", *witness_lines(result.suspect, is_decided=False)]
    if result.largest_violation and result.largest_violation != result.failure:
        lines += ["  Largest violation seen:", *comparison_lines(result.largest_violation)]
    if result.closest and result.verdict in (Verdict.HELD, Verdict.CONSISTENT) and not result.proof:
        lines += ["  Closest case:", *witness_lines(result.closest)]
    lines += [f"  Warning: {each}" for each in warnings(result)]
    if result.saved_as:
        lines.append(f"  Saved as {result.saved_as}")
    return lines


def step_lines(result: Result) -> list[str]:
    """A line for each step, with how it was proved or with its counterexample under it."""
    lines = []
    for number, step in enumerate(result.steps, 1):
        verdict = (
            step.verdict
            if step.verdict in (Verdict.PROVED, Verdict.REFUTED)
            else f"open, {step.verdict}"
        )
        lines += [f"step {number}, {verdict}: {step.statement}", *(f"  {x}" for x in step.lines)]
        lines += witness_lines(step.failure) if step.failure else []
    if lines and result.proof:
        lines.append("the conclusion, proved from those")
    return lines


def warnings(result: Result) -> list[str]:
    found = [f"{each}." for each in result.empty_bounds]
    if result.at_limit:
        found.append(AT_LIMIT)
    if result.size_limit:
        found.append(f"larger cases were not tried, because {result.size_limit}.")
    if result.rests_on_refuted:
        found.append(f"{refuted_bases(result)}.")
    return found


def refuted_bases(result: Result) -> str:
    ids = result.rests_on_refuted
    if not ids:
        return ""
    return f"it rests on {' and '.join(ids)}, which {'are' if len(ids) > 1 else 'is'} refuted"


def counted(count: int, noun: str) -> str:
    """Gives "1 case", or "2 cases"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def sampling_lines(result: Result) -> list[str]:
    if (found := result.sampling) is None:
        return []
    if not found.draws:
        return ["Its means were computed exactly, where it came nearest to failing."]
    lines = [
        f"It was tested where it came nearest to failing, on {found.draws} fresh draws.",
        f"A true claim is refuted with probability at most {found.false_alarm:.2g}.",
        f"The least probability that the draws could see is {found.least_probability:.2g}.",
    ]
    if found.is_approximate:
        lines.append(f"Warning: {APPROXIMATE}.")
    return lines


def confirmation(evidence: Evidence) -> str:
    words = {Evidence.FLOAT: "which failed in floating point", Evidence.STATISTICAL: "by that test"}
    return words.get(evidence, "confirmed exactly")


def evidence(found: Statistics) -> dict[str, str]:
    lines = {
        name: f"{test.hypothesis}; {_observation(test)},"
        f" {'rejected' if test.p_value <= found.level else 'not rejected'}"
        for name, test in (("most doubted", found.closest), ("its twin", found.twin))
    }
    for heading, wanted in (("told apart from", True), ("not told apart from", False)):
        if names := [name for name, was in found.near_twins.items() if was is wanted]:
            lines[heading] = "; ".join(names)
    return lines


def _observation(test: Test) -> str:
    if not test.trials:
        return f"an exact sum gives {test.observed:.4g}"
    return f"observed {test.observed:.4g} in {test.trials} trials, p = {test.p_value:.2g}"


def estimate(found: Estimate) -> str:
    """Writes an estimate with its 95% interval, where the trials give one."""
    unbounded = math.isinf(found.lower) and math.isinf(found.upper)
    ends = "" if unbounded else f" ({found.lower:.4g} to {found.upper:.4g})"
    return f"{found.value:.4g}{ends}"


def effort(result: Result) -> str:
    if found := result.statistics:
        tests = counted(found.tests, "test")
        return f"{result.cases} trials in {tests}, each at level {found.level:.2g}"
    if not (result.cases or result.undecided or result.undefined or result.searched):
        return ""
    kind = {Evidence.FLOAT: "floating-point", Evidence.STATISTICAL: "sampled"}.get(
        result.evidence, "exact"
    )
    parts = [counted(result.cases, f"{kind} case")]
    counts = {
        "non-trivial": result.nontrivial,
        "undecided": result.undecided,
        "undefined": result.undefined,
        "searched": result.searched,
    }
    parts += [f"{count} {what}" for what, count in counts.items() if count]
    is_open = result.verdict is Verdict.HELD and not result.proof
    if is_open and not result.searched:
        parts.append("no optimiser ran")
    return ", ".join(parts) + (f"; {sizes(result)}" if result.sizes else "")


def sizes(result: Result) -> str:
    return ", ".join(f"{axis} ≤ {size}" for axis, size in result.sizes.items())


def witness_lines(found: Witness, *, is_decided: bool = True) -> list[str]:
    return [*case_lines(found.case), *comparison_lines(found, is_decided=is_decided)]


def case_lines(case: ShownCase) -> list[str]:
    lines = []
    for name, value in case.items():
        if name == "spectrum_runs" and isinstance(value, list):
            lines.append(f"    spectrum = {_runs(value)}")
        elif isinstance(value, Mapping) and "formula" in value:
            lines.append(f"    {name}(x) = {value['formula']}")
        elif isinstance(value, Mapping) and isinstance(value["weights"][0], list):
            laws = zip(value["atoms"], value["weights"], strict=True)
            for place, (atoms, weights) in enumerate(laws, 1):
                lines += _law_lines(f"{name}[{place}]", {"atoms": atoms, "weights": weights})
        elif isinstance(value, Mapping):
            lines += _law_lines(name, value)
        elif isinstance(value, list) and np.ndim(value) == 3:
            lines += case_lines({f"{name}[{place}]": x for place, x in enumerate(value, 1)})
        elif isinstance(value, list) and value and isinstance(value[0], list):
            if len(value) * len(value[0]) > _MOST_ENTRIES:
                lines.append(f"    {name} is {len(value)} × {len(value[0])}; {_IN_THE_JSON} it all")
                more = ["…"] if len(value[0]) > _CORNER else []
                value = [[*row[:_CORNER], *more] for row in value[:_CORNER]]
            widths = [max(len(str(x)) for x in column) for column in zip(*value, strict=True)]
            rows = ["  ".join(map(str.rjust, map(str, row), widths)) for row in value]
            labels = [f"{name} =", *[" " * (len(name) + 2)] * (len(rows) - 1)]
            lines += [f"    {label} [{row}]" for label, row in zip(labels, rows, strict=True)]
        else:
            runs = isinstance(value, list) and [(x, len(list(run))) for x, run in groupby(value)]
            lines.append(f"    {name} = {_runs(runs) if runs else value}")
    return lines


def is_shown_in_brief(case: ShownCase) -> bool:
    return any(_IN_THE_JSON in line for line in case_lines(case))


def _law_lines(name: str, law: Mapping[str, Any]) -> list[str]:
    atoms = [f"[{', '.join(x)}]" if isinstance(x, list) else x for x in law["atoms"]]
    rows = [("atom", "weight"), *zip(atoms, law["weights"], strict=True)]
    width = max(len(atom) for atom, _ in rows)
    labels = [f"{name} =", *[" " * (len(name) + 2)] * len(atoms)]
    return [
        f"    {x} {atom:>{width}}  {weight}" for x, (atom, weight) in zip(labels, rows, strict=True)
    ]


def comparison_lines(found: Witness, *, is_decided: bool = True) -> list[str]:
    lines = []
    for comparison in found.comparisons:
        sides = [
            f"{s.formula} = {_readable(s)}"
            for s in comparison.sides
            if s.formula not in (s.value, REPRODUCE)
        ]
        answer = ("true" if comparison.holds else "false") if is_decided else "in doubt"
        truth = f"    {comparison.relation} is {answer}"
        lines.append(f"{truth}: {', '.join(sides)}" if sides else truth)
        lines += [
            f"    To reproduce it: {s.value}" for s in comparison.sides if s.formula == REPRODUCE
        ]
    return lines


def _runs(runs: Sequence[tuple[object, int]]) -> str:
    parts = []
    for value, count in runs:
        parts += [f"{value} ({count} times)"] if count > 3 else [str(value)] * count
    if len(parts) > _MOST_ITEMS:
        parts[_CORNER:] = [f"…; {_IN_THE_JSON} all {sum(count for _, count in runs)}"]
    return f"[{', '.join(parts)}]"


def is_rounded(side: Side) -> bool:
    """Whether the text shows only the first digits of its value."""
    return _readable(side).endswith("...")


def _readable(side: Side) -> str:
    """An exact value with its decimal beside it, or in its place if it is too long to read."""
    radicand = side.value.removeprefix("sqrt(").removesuffix(")")
    try:
        exact = Fraction(radicand)
    except ValueError:
        return side.value
    is_root, is_long = radicand != side.value, len(side.value) > _LONGEST_VALUE
    if not (is_long or is_root or "/" in side.value):
        return side.value
    # A float would turn a probability of 10⁻⁴⁰⁰ into 0.
    number = Decimal(exact.numerator) / exact.denominator
    number, digits = number.sqrt() if is_root else number, 15 if is_long else 7
    fits = abs(number.adjusted()) < sys.float_info.max_10_exp
    decimal = f"{float(number) if fits else number:.{digits}g}"
    return f"{decimal}..." if is_long else f"{side.value} ≈ {decimal}"
