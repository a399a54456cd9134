"""Audits the way from a claim as it was typed to the plain formulas of its goal."""

from collections.abc import Sequence

from margincheck.checks.formula.opening import is_opened
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Named,
    Node,
    Order,
    applies,
    distinct_parts,
)
from margincheck.checks.kernel.audit.case import Case, Missing
from margincheck.checks.kernel.audit.comparing import described, differ, shown
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.goal import MATRIX, Goal
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.written_steps import term_of
from margincheck.checks.operations.function_values import MEASURES


def audit_reading(goal: Goal, cases: Sequence[Case]) -> None:
    pairs = _readings(goal)
    for case in cases:
        is_of_its_kind = _is_a_case_of_the_claim(goal, case)
        for condition in goal.implied if is_of_its_kind else ():
            if differ(found := case.find(condition), True):
                raise AuditFailed(
                    f"{shown(condition)} is taken for granted, but {described(found)} {case}"
                )
        for typed, read in pairs:
            # A plain formula may have a value where the typed one has none.
            found = case.find(typed)
            if not isinstance(found, Missing) and differ(found, other := case.find(read)):
                raise AuditFailed(
                    f"{shown(typed)} {described(found)} {case}, but it is read as {shown(read)},"
                    f" which {described(other)}"
                )
        _audit_openings(goal, case)
        if is_of_its_kind:
            _audit_premises(goal, case)


def _is_of_a_class(part: Node) -> bool:
    """Whether it is a piece of a word such as `minimises`, which the goal keeps whole."""
    return any(
        applies(each, "one entry") or (isinstance(each, Apply) and each.operation in MEASURES)
        for each in distinct_parts(part)
    )


def _audit_openings(goal: Goal, case: Case) -> None:
    """One value of a bound name may only make a premise harder to meet, or a conclusion easier."""
    for place, formula in enumerate(goal.typed):
        if is_opened(formula):
            forms = [formula.arguments[0], formula.body]
            stronger, weaker = forms[::-1] if place < len(goal.typed) - 1 else forms
            if case.find(stronger) is True and case.find(weaker) is False:
                raise AuditFailed(f"{shown(stronger)} holds {case}, but not {shown(weaker)}")


def _is_a_case_of_the_claim(goal: Goal, case: Case) -> bool:
    """Where a claim's matrix is read as points or as a spectrum, it need not be of its kind."""
    if not goal.matrix:
        return True
    kind, value = goal.declared[goal.matrix], case.values.get(MATRIX.name) or case.values["points"]
    return kind.admits(value, dict(zip(kind.axes, kind.shape(value), strict=True)))


def _readings(goal: Goal) -> list[tuple[Node, Node]]:
    """Each part that the goal has in another form, with that form. The smallest come first."""
    pairs = []
    for part in distinct_parts(*goal.typed, *goal.typed_steps):
        if part.is_random or is_opened(part) or _is_of_a_class(part):
            continue
        if isinstance(part, Named) and not part.name:
            pairs.append((part.arguments[0], part.body))  # a spelling of a prelude's word
        elif not isinstance(part, Named) and plain(part) is not part.mapped(plain):
            pairs.append((part, plain(part)))
    pairs.reverse()
    for step in goal.typed_steps:
        read = term_of(text(plain(step)), goal)
        if isinstance(step, Comparison | Order) and isinstance(read, Comparison | Order):
            pairs += [(step.left, read.left), (step.right, read.right)]
        pairs.append((step, read))
    return [*pairs, *((each, plain(each)) for each in goal.typed)]


def _audit_premises(goal: Goal, case: Case) -> None:
    """Where the typed premises hold, so do all that the goal has."""
    premises = goal.typed[:-1]
    if not all(case.find(each) is True for each in premises):
        return
    for premise in goal.given[: goal.own_premises]:
        if differ(found := case.find(premise), True):
            raise AuditFailed(f"the goal assumes {shown(premise)}, which {described(found)} {case}")
