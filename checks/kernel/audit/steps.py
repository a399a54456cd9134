"""Audits a whole proof: how its claim was read, what each step adds, and each goal's encoding."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from margincheck.checks import kinds
from margincheck.checks.formula import laws
from margincheck.checks.formula.tree import Node, Random, distinct_parts
from margincheck.checks.kernel.audit.case import Case, Given, Missing
from margincheck.checks.kernel.audit.cases import cases_for, with_new_variables
from margincheck.checks.kernel.audit.comparing import described, differ, shown
from margincheck.checks.kernel.audit.encoding import audit_encoding
from margincheck.checks.kernel.audit.failure import AuditFailed, LemmaFails
from margincheck.checks.kernel.audit.growth import audit_growth
from margincheck.checks.kernel.audit.reading import audit_reading
from margincheck.checks.kernel.derivation import ByOrders, Derivation, Step
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kinds.axes import Size, length_of
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Algebraic


def audit(derivation: Derivation, audited: Sequence[Derivation] = ()) -> None:
    """Raises AuditFailed or LemmaFails, unless the evaluator agrees wherever it can tell."""
    cases = cases_for(derivation.goal)
    audit_reading(derivation.goal, cases)
    _audit_derivation(derivation, cases, audited)


def _audit_derivation(
    derivation: Derivation, cases: Sequence[Case], audited: Sequence[Derivation]
) -> None:
    for step in derivation.steps:
        for proof in (each for each in step.proofs if each not in audited):
            wider = [with_new_variables(case, proof.goal) for case in cases]
            _audit_derivation(proof, wider, audited)
        cases = [_with_witness(case, step) for case in cases]
        _audit_step(step, cases)
    closing = derivation.closing
    if isinstance(closing, ByOrders):
        audit_growth(closing.goal, closing.magnitudes, cases)
    else:
        audit_encoding(closing.problem, closing.instances, cases)
    if not derivation.holds_only_far_out:
        _require_no_counterexample(closing.goal, cases)


def _require_no_counterexample(goal: Goal, cases: Sequence[Case]) -> None:
    for case in cases:
        if case.find(goal.then) is False and all(case.find(x) is True for x in goal.given):
            raise AuditFailed(f"{shown(goal.then)} is said to follow, but fails {case}")


def _with_witness(case: Case, step: Step) -> Case:
    """The case with a value for the variable that the step says exists, if it names one."""
    goal, witness = step.applied.goal, step.applied.witness
    if witness is None:
        return case
    name = goal.introduced[-1]
    if not isinstance(found := case.find(witness), Fraction):
        return case if found is Missing.UNDECIDED else with_new_variables(case, goal)
    value = int(found) if found.denominator == 1 else found
    if not _may_be_admitted(goal.numbers[name], value):
        raise AuditFailed(f"`{step.rule}` names a number that is not of its kind {case}")
    return case.with_values({name: value})


def _audit_step(step: Step, cases: Sequence[Case]) -> None:
    """What a step adds is true wherever the premises are that its own goals were proved from."""
    if any(proof.holds_only_far_out for proof in step.proofs):
        return
    if step.lemma and (step.lemma.chosen or _has_a_continuous_law(step.lemma)):
        return  # no case has the array that it says exists, or the law that it speaks of
    given = step.before.given
    needed = [given[i] for proof in step.proofs for i in proof.premises_used if i < len(given)]
    for case in cases:
        if not all(case.find(each) is True for each in needed):
            continue
        for added in step.applied.goal.given[len(given) :]:
            if not differ(found := case.find(added), True):
                continue
            if step.lemma and not step.lemma.details and _may_fail(step.lemma, step, case):
                raise LemmaFails(f"{step.lemma.id} is false where it is used, {case}")
            raise AuditFailed(f"`{step.rule}` adds {shown(added)}, which {described(found)} {case}")


def _has_a_continuous_law(lemma: Fact) -> bool:
    parts = distinct_parts(*lemma.formulas)
    return any(isinstance(each, Random) and laws.is_continuous(each) for each in parts)


def _may_fail(lemma: Fact, step: Step, case: Case) -> bool:
    """Whether the lemma itself, as it was typed, may be false at the values that it is used at."""
    values = _lemmas_case(step.applied.values, case)
    if values is None:
        return True
    own = Case({**case.values, **values}, case.seed, is_thorough=case.is_thorough)
    sizes = {name: x for name, x in values.items() if isinstance(x, int)}
    for name, kind in lemma.domain.variables.items():
        if isinstance(kind, kinds.Array):
            formulas = (x for x in kind.axes if isinstance(x, Size) and {*x.names} <= sizes.keys())
            if any(length_of(each, sizes) < 1 for each in formulas):
                return False
            if name in values and not kind.meets_conditions(values[name]):
                return False
        elif not _may_be_admitted(kind, values.get(name)):
            return False
    *premises, conclusion = map(own.find, lemma.formulas)
    return not (differ(conclusion, False) or any(differ(each, True) for each in premises))


def _may_be_admitted(kind: kinds.Real | kinds.Integer, value: Given | None) -> bool:
    if isinstance(kind, kinds.Integer):
        if isinstance(value, int):
            return isinstance(kind.high, str) or kind.admits(value, {})
        return not isinstance(value, Fraction)
    return not isinstance(value, int | Fraction) or kind.admits(Fraction(value), {})


def _lemmas_case(formulas: Mapping[str, Node], case: Case) -> dict[str, Given] | None:
    values: dict[str, Given] = {}
    for name, found in zip(formulas, map(case.find, formulas.values()), strict=True):
        if isinstance(found, Fraction):
            values[name] = int(found) if found.denominator == 1 else found
        elif isinstance(found, Algebraic):
            values[name] = found
        elif isinstance(found, np.ndarray) and arrays.is_rational(found):
            values[name] = arrays.rows(found) if found.ndim == 2 else tuple(found)
        else:
            return None
    return values
