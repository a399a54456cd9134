"""Reads the SMT-LIB text that the solvers are given, and evaluates it at given values."""

import re
from collections.abc import Mapping
from functools import lru_cache, reduce
from operator import add, mul
from typing import TypeAlias

from flint import fmpq

from margincheck.checks.kernel.audit.true_values import Known, compared, joined

Expression: TypeAlias = "str | list[Expression]"


def first_broken(script: str, values: Mapping[str, Known]) -> str | None:
    """The first line that these values certainly do not meet, if there is one."""
    for line in script.splitlines():
        match _parsed(line):
            case ["assert", condition] if _truth(condition, values) is False:
                return line
            case ["declare-const", str(name), "Int"]:
                value = values[name.removesuffix(".n")]
                if isinstance(value, fmpq) and value.q != 1:
                    return line
    return None


@lru_cache(maxsize=1024)
def _parsed(line: str) -> Expression:
    open_lists: list[list[Expression]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", line):
        if token == "(":
            open_lists.append([])
        else:
            finished = open_lists.pop() if token == ")" else token
            open_lists[-1].append(finished)
    return open_lists[0][0]


def _truth(expression: Expression, values: Mapping[str, Known]) -> bool | None:
    match expression:
        case "true" | "false":
            return expression == "true"
        case [("and" | "or") as word, *parts]:
            return joined(word, (_truth(each, values) for each in parts))
        case [("<" | "<=" | "=") as relation, left, right]:
            one, other = _value(left, values), _value(right, values)
            return None if one is None or other is None else compared(one - other, relation)
    raise ValueError(f"the audit cannot read {expression}")


def _value(expression: Expression, values: Mapping[str, Known]) -> Known:
    if isinstance(expression, str):
        return values[expression] if expression in values else fmpq(expression.removesuffix(".0"))
    operator, *parts = expression
    operands = [_value(each, values) for each in parts]
    if any(each is None for each in operands):
        return None
    return reduce({"+": add, "*": mul}[str(operator)], operands)
