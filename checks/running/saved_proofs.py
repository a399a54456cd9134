"""Saved proofs. The SMT-LIB text in a file is for readers, and is never trusted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from margincheck.checks.language import printing
from margincheck.checks.model.result import Result
from margincheck.checks.proving.problem import Problem
from margincheck.checks.proving.prover import SEPARATOR, Prover, parts_of
from margincheck.checks.proving.terms import NoMethod
from margincheck.checks.running.attack import Attack
from margincheck.checks.search.profiles import DEEP, timed_profile
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.stored.certificates import Checked
from margincheck.theory.errors import InvalidInput

FORMAT = "proof"
# Raise this whenever a statement's text changes. A file with another is then proved afresh.
ENCODING = 1


def as_text(typed: Mapping[str, Any], result: Result) -> str:
    """`typed` has the statement's `over`, `given` and `then`, as they were typed."""
    assert result.proof is not None
    claim = {"id": result.id, "statement": result.about["statement"], **typed}
    return documents.as_text(
        documents.document(FORMAT, claim=claim, encoding=ENCODING, **vars(result.proof))
    )


def check(found: Mapping[str, Any], seconds: float | None) -> Checked:
    if (claim := counterexamples.own_claim(found)) is None:
        raise InvalidInput('its claim has no "then"')
    statement, budget = printing.statement(claim), timed_profile(seconds).budget
    if documents.field(found, "encoding", int) == ENCODING:
        try:
            prover = Prover(Problem(claim), budget.deadline)
        except NoMethod as error:
            return Checked(False, statement, f"the prover has no method for this: {error}", False)
        if (texts := _derived(found, prover.problem)) is None:
            return Checked(
                False, statement, "its statement gives another text or other facts", False
            )
        if not all(prover.confirms(text, relaxed=relaxed) for relaxed, text in texts):
            reason = "the solvers do not both find that its text has no solution"
            return Checked(None if prover.was_stopped else False, statement, reason, False)
    # A case must meet the premises too, or the text has no solution for want of one.
    attack = Attack(claim, replace(budget, searched=DEEP.budget.searched), 0)
    is_refuted = attack.refute()
    reason = "it has a counterexample" if is_refuted else str(attack.proof or attack.remark)
    confirmed = True if attack.proof else False if is_refuted or attack.is_vacuous else None
    return Checked(confirmed, statement, reason, True)


def _derived(found: Mapping[str, Any], problem: Problem) -> list[tuple[bool, str]] | None:
    """The parts of the text that the statement gives, if they are those of the file."""
    try:
        steps = [
            (relaxed is True, [problem.instances[i] for i in chosen])
            for relaxed, chosen in found["steps"]
        ]
        pairs = zip(parts_of(problem.fails), steps, strict=True)
        texts = [(r, problem.text(goal, chosen, relaxed=r)) for goal, (r, chosen) in pairs]
    except (LookupError, TypeError, ValueError):
        return None
    facts = sorted({each.fact for _, chosen in steps for each in chosen})
    is_same = SEPARATOR.join(text for _, text in texts) == found.get("smtlib")
    return texts if is_same and facts == found.get("facts") else None
