"""A claim written out: as one line, as the fields that `conjecture` reads, and as JSON."""

import re
from contextlib import suppress
from typing import Any

from margincheck.checks.formula.latex import latex
from margincheck.checks.formula.printing import Binding, inside, text, with_values
from margincheck.checks.formula.syntax import plain_name
from margincheck.checks.formula.tree import Logic
from margincheck.checks.language.declarations import NUMBERS, is_a_choice
from margincheck.checks.language.statements import read_statement
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.domain import as_json
from margincheck.checks.preludes import PRELUDES
from margincheck.theory.errors import InvalidInput


def statement(claim: Claim, *, has_values: bool = True) -> str:
    constants = claim.constants if has_values else {}
    premises = [inside(with_values(each, constants), Binding.AND) for each in claim.premises]
    conclusion = text(claim.conclusion, constants)
    formula = f"if {' and '.join(premises)}, then {conclusion}" if premises else conclusion
    words = set(map(plain_name, re.findall(r"\w+", " ".join(claim.over.let))))
    values = [f"{name} = {value}" for name, value in constants.items() if name in words]
    lines = [line for line in claim.over.let if line not in lines_of_the_proof(claim)]
    return "; ".join([*(f"let {line}" for line in (*values, *lines)), formula])


def lines_of_the_proof(claim: Claim) -> list[str]:
    """The declarations with `some`, and the abbreviations and draws that only its proof reads."""
    if not (claim.steps or claim.using):
        return []
    found, read = list[str](), set(re.findall(r"\w+", " ".join(map(text, claim.formulas))))
    for line in reversed(claim.over.let):
        name, *words = map(plain_name, re.findall(r"\w+", line))
        if is_a_choice(line) or (re.match(r"\w+ ?[=~]", line) and name not in read):
            found.insert(0, line)
        else:
            read |= set(words)
    return found


def as_typed(claim: Claim) -> dict[str, Any]:
    """The arguments of `conjecture` that give this claim, or none if the language cannot say it."""
    domain = claim.over
    alike = (over for over, x in PRELUDES.items() if x.domain.variables == domain.variables)
    over, let = domain.over or next(alike, None), list(domain.let)
    if not set(claim.definitions) <= set(PRELUDES[over].words if over else ()):
        return {}
    if not (over or let):
        words = {kind: word for word, kind in NUMBERS.items()}
        let = [f"{name}: {words.get(kind)}" for name, kind in domain.variables.items()]
    typed = {
        "over": over,
        **({"let": let} if let else {}),
        "given": list(map(text, claim.premises)),
        "then": text(claim.conclusion),
        "constants": as_json(claim.constants),
    }
    # A Domain can have other kinds and names than the language has.
    with suppress(InvalidInput):
        if read_statement(**typed)[0].variables.keys() == domain.variables.keys():
            optional = {
                "steps": list(map(text, claim.steps)),
                "using": list(map(str, claim.using)),
                "unread": list(claim.unread),
            }
            return typed | {key: value for key, value in optional.items() if value}
    return {}


def description(claim: Statement) -> dict[str, Any]:
    about = {
        "id": claim.id,
        "group": claim.group,
        "title": claim.title,
        "says": claim.says,
        "origin": claim.origin.as_json(),
        "expected": claim.expected,
        "rests_on": list(claim.rests_on),
    }
    if not isinstance(claim, Claim):
        method = {name: getattr(claim, name) for name in ("tested", "twin", "order_of_growth")}
        lines = {"given": [], "then": list(filter(None, [vars(claim)["latex"]]))}
        formula = {"statement": claim.says, "constants": {}, "latex": lines, "quantities": {}}
        return about | formula | method
    *given, then = (with_values(each, claim.constants) for each in claim.formulas)
    # A page gives each part of the conclusion a line.
    conclusions = then.operands if isinstance(then, Logic) and then.word == "and" else [then]
    return about | {
        "statement": statement(claim),
        "cited": claim.cited,
        "unread": list(claim.unread),
        "named_statement": statement(claim, has_values=False),
        "constants": as_json(claim.constants),
        "latex": {"given": list(map(latex, given)), "then": list(map(latex, conclusions))},
        "quantities": _meanings(claim),
    }


def _meanings(claim: Claim) -> dict[str, str]:
    """What each word stands for, and each abbreviation that has no arguments."""
    lines = (line for line in claim.over.let if line not in lines_of_the_proof(claim))
    found = (re.fullmatch(r"(\w+) ?= ?(.*)", line) for line in lines)
    words = {each.name: each.meaning for each in claim.definitions if each.meaning}
    return words | {each[1]: each[2] for each in found if each}
