"""Audits a whole proof: how its claim was read, what each step adds, and each goal's encoding."""

from collections.abc import Sequence
from fractions import Fraction

from margincheck.checks.formula.templates import written
from margincheck.checks.kernel.audit.case import Case, Missing
from margincheck.checks.kernel.audit.cases import cases_for, with_new_variables
from margincheck.checks.kernel.audit.comparing import described, differ, shown
from margincheck.checks.kernel.audit.encoding import audit_encoding
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.audit.growth import audit_growth
from margincheck.checks.kernel.audit.lemmas import audit_use, may_be_of_kind, needs_a_continuous_law
from margincheck.checks.kernel.audit.reading import audit_reading
from margincheck.checks.kernel.derivation import ByOrders, Derivation, Step
from margincheck.checks.kernel.goal import Goal


def audit(derivation: Derivation, audited: Sequence[Derivation] = ()) -> None:
    """Raises AuditFailed or LemmaFails, unless the evaluator agrees wherever it can tell."""
    cases = cases_for(derivation.goal)
    audit_reading(derivation.goal, cases)
    _audit_derivation(derivation, cases, audited)


def _has_entries(case: Case, goal: Goal) -> bool:
    """Whether each array that a rule has added exists. A goal speaks of no other case."""
    sizes = (size for name in goal.introduced for size in goal.shape(name))
    return not any(case.find(written("n < 1", n=size)) is True for size in sizes)


def _audit_derivation(
    derivation: Derivation, cases: Sequence[Case], audited: Sequence[Derivation]
) -> None:
    for step in derivation.steps:
        for proof in (each for each in step.proofs if each not in audited):
            wider = [with_new_variables(case, proof.goal) for case in cases]
            _audit_derivation(proof, [x for x in wider if _has_entries(x, proof.goal)], audited)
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
    if not may_be_of_kind(goal.numbers[name], value):
        raise AuditFailed(f"`{step.rule}` names a number that is not of its kind {case}")
    return case.with_values({name: value})


def _audit_step(step: Step, cases: Sequence[Case]) -> None:
    """What a step adds must hold on each case that meets the premises its side goals used."""
    if any(proof.holds_only_far_out for proof in step.proofs):
        return
    if step.lemma:
        audit_use(step.lemma, step, cases)
        return
    if needs_a_continuous_law(step):
        return
    given = step.before.given
    needed = [given[i] for proof in step.proofs for i in proof.premises_used if i < len(given)]
    for case in cases:
        if not all(case.find(each) is True for each in needed):
            continue
        for added in step.applied.goal.given[len(given) :]:
            if differ(found := case.find(added), True):
                what = f"`{step.rule}` adds {shown(added)}"
                raise AuditFailed(f"{what}, which {described(found)} {case}")
