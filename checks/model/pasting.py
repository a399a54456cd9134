"""A case as declarations, which can stand in the place of those of its variables."""

import shlex
from collections.abc import Mapping

from margincheck.checks.formula.syntax import MAX_LENGTH
from margincheck.checks.model.result import ShownCase

_OF_A_PRELUDE = {"points", "spectrum", "spectrum_runs"}


def declarations(case: ShownCase) -> list[str]:
    """It is empty if the language cannot say the case, or a line would be past its limit."""
    lines = [_declaration(name, value) for name, value in case.items()]
    can_be_read = all(len(line) <= MAX_LENGTH and "root(" not in line for line in lines)
    return lines if can_be_read and _OF_A_PRELUDE.isdisjoint(case) else []


def flags(case: ShownCase) -> str:
    """The flags for a case with an array, a law or a function. Numbers need no help."""
    if not any(isinstance(value, list | Mapping) for value in case.values()):
        return ""
    return " ".join(f"--let {shlex.quote(line)}" for line in declarations(case))


def _declaration(name: str, value: object) -> str:
    if not isinstance(value, Mapping):
        return f"{name} = {_literal(value)}"
    if "formula" in value:
        return f"{name}(x: {value['of']}) = {value['formula']}"
    return f"{name} = law({_literal(value['atoms'])}, {_literal(value['weights'])})"


def _literal(value: object) -> str:
    return f"[{', '.join(map(_literal, value))}]" if isinstance(value, list) else str(value)
