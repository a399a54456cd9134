"""What `sharpen` found, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction

from margincheck.checks.model.result import PASSES, Evidence, Proof, Result, ShownCase, Witness
from margincheck.checks.model.wording import case_lines, proof_json, witness_lines


@dataclass(frozen=True)
class PremiseFinding:
    """Whether a claim needs one of its premises.

    Attributes
    ----------
    premise : str
        The premise.
    failure : Witness or None
        A case that fails without it, if the search found one.
    proof : Proof or None
        Of the claim without it.
    undefined_example : dict or None
        If nothing fails without it, a case that it rules out and on which the claim has no value.
    doubt : str
        Why the claim is inconclusive without it, if it is.

    Examples
    --------
    >>> PremiseFinding("m >= 2", None).failure is None
    True
    """

    premise: str
    failure: Witness | None
    proof: Proof | None = None
    undefined_example: ShownCase | None = None
    doubt: str = ""


@dataclass(frozen=True)
class ConstantFinding:
    """How far one of a claim's constants can move.

    Attributes
    ----------
    name : str
        The constant's.
    stated : Fraction
        Its value in the claim.
    held_at : Fraction or None
        The furthest value at which no search found anything.
    refuted_at : Fraction or None
        The nearest value at which `failure` is a counterexample.
    failure : Witness or None
        That case.
    proved_at : Fraction or None
        The furthest value at which the claim was proved.
    best_possible : bool
        Whether it is refuted within a thousandth of that value.
    where : str
        For a constant that depends on earlier variables, the values of those, as in "at p = 1".

    Examples
    --------
    >>> bracket(ConstantFinding("c", Fraction(3), Fraction(2), Fraction(1), None))
    'refuted at 1, held at 2'
    """

    name: str
    stated: Fraction
    held_at: Fraction | None
    refuted_at: Fraction | None
    failure: Witness | None
    proved_at: Fraction | None = None
    best_possible: bool = False
    where: str = ""


@dataclass(frozen=True)
class Sharpened:
    """What `sharpen` found.

    Attributes
    ----------
    result : Result
        The verdict on the claim as stated.
    premises : sequence of PremiseFinding
        One for each premise.
    constants : sequence of ConstantFinding
        One for each constant that was moved.
    unfinished : str
        Why some premise or value was not searched in full, if so.

    Examples
    --------
    >>> from margincheck.checks import sharpen
    >>> sharpen("k-strict-tail", profile="quick").premises
    ()
    """

    result: Result
    premises: Sequence[PremiseFinding] = ()
    constants: Sequence[ConstantFinding] = ()
    unfinished: str = ""  # why some premise or value was not searched in full

    def __str__(self) -> str:
        result = self.result
        if result.verdict not in PASSES:
            return f"{result}\nOnly a claim that holds is sharpened."
        return "\n".join(
            [f"{result.id}: {result.verdict}: {result.about['statement']}", *_lines(self)]
        )


def premise_json(found: PremiseFinding) -> dict[str, object]:
    about: dict[str, object] = {"premise": found.premise, "needed": bool(found.failure) or None}
    about |= {"undefined_example": found.undefined_example, "doubt": found.doubt}
    return {**about, **_json(found.failure), "proof": proof_json(found.proof)}


def constant_json(found: ConstantFinding) -> dict[str, object]:
    ends = {name: getattr(found, name) for name in ("stated", "held_at", "refuted_at", "proved_at")}
    texts = {key: None if value is None else str(value) for key, value in ends.items()}
    return {
        "name": found.name,
        **texts,
        "best_possible": found.best_possible,
        "where": found.where,
        **_json(found.failure),
    }


def _lines(found: Sharpened) -> list[str]:
    premises, constants, text = found.premises, found.constants, []
    if found.result.proof:
        text.append(f"  {found.result.note}")
    if found.result.evidence is Evidence.FLOAT:
        text.append("  It passes through floats, so each failure is one in floating point.")
    if found.result.sampling:
        chance = f"1 in {1 / found.result.sampling.false_alarm:,.0f}"
        text.append(
            f"  It is sampled. The chance that any refutation below is wrong is at most {chance}."
        )
    if found.unfinished:
        text.append(f"  Not all was searched: {found.unfinished}.")
    elif found.result.constants and not constants:
        text.append("  A constant that may differ on each case has no one value to move.")
    elif not (premises or constants):
        text.append("  It has no premise and no named constant.")
    for premise in premises:
        if premise.failure:
            text += [f"  {premise.premise} is needed. Without it:", *witness_lines(premise.failure)]
        elif premise.undefined_example is not None:
            text.append(f"  {premise.premise} keeps the formula defined. It has no value on:")
            text += case_lines(premise.undefined_example)
        elif premise.proof:
            text.append(
                f"  {premise.premise} is not needed. Without it the claim is {premise.proof}."
            )
        elif premise.doubt:
            text.append(
                f"  {premise.premise} may be needed. Without it the claim is inconclusive:"
                f" {premise.doubt}."
            )
        else:
            text.append(f"  {premise.premise} may be unneeded: nothing failed without it.")
    for constant in constants:
        start = f"served {constant.where} as" if constant.where else "is stated as"
        text.append(f"  {constant.name} {start} {constant.stated}: {bracket(constant)}.")
        if constant.failure:
            text += witness_lines(constant.failure)
    return text


def bracket(found: ConstantFinding) -> str:
    if found.refuted_at is None:
        return "no value that was tried, between a 64th of it and 64 times it, was refuted"
    held = "the stated value fails too" if found.held_at is None else _at("held", found.held_at)
    ends = [_at("refuted", found.refuted_at)]
    if found.proved_at is None or found.held_at != found.proved_at:
        ends.append(held)
    if found.proved_at is not None:
        ends.append(_at("proved", found.proved_at))
    if found.best_possible:
        ends.append("which is best possible, to a thousandth")
    return ", ".join(ends)


def _at(verdict: str, value: Fraction) -> str:
    return f"{verdict} at {value}" + (f" ≈ {float(value):.5g}" if value.denominator > 1 else "")


def _json(failure: Witness | None) -> dict[str, object]:
    return {
        "counterexample": failure and failure.case,
        "comparisons": asdict(failure)["comparisons"] if failure else [],
    }
