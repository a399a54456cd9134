"""Audits one use of a fact or a lemma: it is used on its own cases only, and is true there."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from margincheck.checks import kinds
from margincheck.checks.formula import laws
from margincheck.checks.formula.tree import Node, Random, distinct_parts
from margincheck.checks.kernel.audit.case import Case, Found, Given, Missing
from margincheck.checks.kernel.audit.comparing import described, differ, shown
from margincheck.checks.kernel.audit.failure import AuditFailed, LemmaFails
from margincheck.checks.kernel.derivation import Step
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kinds.axes import Size, length_of
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Algebraic


def audit_use(lemma: Fact, step: Step, cases: Sequence[Case]) -> None:
    added = step.applied.goal.given[-1]
    # No case has an array that a lemma says exists.
    can_be_evaluated = not (lemma.chosen or needs_a_continuous_law(step))
    for case in cases:
        if not all(case.find(each) is True for each in step.applied.guards):
            continue
        values = _values_on(case, step.applied.values)
        if name := _misfit(lemma, values):
            raise AuditFailed(f"{lemma.id} is used where {name} is not of its kind, {case}")
        if not can_be_evaluated:
            continue
        is_whole = values.keys() == step.applied.values.keys()
        own = Case({**case.values, **values}, case.seed, is_thorough=case.is_thorough)
        typed = list(map(own.find, lemma.formulas)) if is_whole else []
        for formula, found, assumed in zip(lemma.formulas, typed, lemma.assumed, strict=False):
            if differ(found, other := own.find(assumed)) and other is not Missing.NO_VALUE:
                raise AuditFailed(
                    f"{shown(formula)} of {lemma.id} {described(found)} {own}, but it is read as"
                    f" {shown(assumed)}, which {described(other)}"
                )
        if not differ(found := case.find(added), True):
            continue
        if lemma.is_in_the_library or (typed and not _may_fail(typed)):
            raise AuditFailed(f"{lemma.id} adds {shown(added)}, which {described(found)} {case}")
        raise LemmaFails(f"what the prover takes from {lemma.id} is false {case}")


def needs_a_continuous_law(step: Step) -> bool:
    """Whether it rests on what a lemma says of such a law, which its stand-in need not meet."""
    if step.lemma and _has_a_continuous_law(*step.lemma.formulas):
        return _has_a_continuous_law(step.applied.goal.given[-1])
    return any(needs_a_continuous_law(each) for proof in step.proofs for each in proof.steps)


def may_be_of_kind(kind: kinds.Real | kinds.Integer, value: Given | None) -> bool:
    if isinstance(kind, kinds.Integer):
        if isinstance(value, int):
            return isinstance(kind.high, str) or kind.admits(value, {})
        return not isinstance(value, Fraction)
    return not isinstance(value, int | Fraction) or kind.admits(Fraction(value), {})


def _has_a_continuous_law(*formulas: Node) -> bool:
    parts = distinct_parts(*formulas)
    return any(isinstance(each, Random) and laws.is_continuous(each) for each in parts)


def _may_fail(found: Sequence[Found]) -> bool:
    *premises, conclusion = found
    return not (differ(conclusion, False) or any(differ(each, True) for each in premises))


def _misfit(lemma: Fact, values: Mapping[str, Given]) -> str | None:
    """A variable of the lemma that certainly has no value of its kind, if there is one."""
    sizes = {name: x for name, x in values.items() if isinstance(x, int)}
    for name, kind in lemma.domain.variables.items():
        value = values.get(name)
        if not isinstance(kind, kinds.Array):
            if not may_be_of_kind(kind, value):
                return name
            continue
        formulas = (x for x in kind.axes if isinstance(x, Size) and {*x.names} <= sizes.keys())
        if any(length_of(each, sizes) < 1 for each in formulas):
            return name
        if isinstance(value, tuple):
            lengths = dict(zip(kind.axes, kind.shape(value), strict=True))
            if not kind.admits(value, lengths | sizes):
                return name
    return None


def _values_on(case: Case, formulas: Mapping[str, Node]) -> dict[str, Given]:
    """The values that a case can hold. A draw has none, and nor has an irrational array."""
    values: dict[str, Given] = {}
    for name, found in zip(formulas, map(case.find, formulas.values()), strict=True):
        if isinstance(found, Fraction):
            values[name] = int(found) if found.denominator == 1 else found
        elif isinstance(found, Algebraic):
            values[name] = found
        elif isinstance(found, np.ndarray) and arrays.is_rational(found):
            values[name] = arrays.rows(found) if found.ndim == 2 else tuple(found)
    return values
