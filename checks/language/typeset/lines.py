"""Declarations that a user gives in a paper's own style, such as x \\in \\mathbb{R}^d."""

import re
from collections.abc import Sequence

from margincheck.checks.formula.syntax import is_latex, plain_name
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.typeset.context import Context
from margincheck.checks.language.typeset.cutting import RELATIONS, cut, has, listed, symbol
from margincheck.checks.language.typeset.formulas import clauses_in, hypotheses_in
from margincheck.checks.language.typeset.model import Hypothesis
from margincheck.theory.errors import InvalidInput


def is_a_hypothesis(line: str) -> bool:
    """Whether it is LaTeX that supposes something, and no line of the language with LaTeX in it."""
    if not is_latex(line) or "~" in line.partition("\\")[0]:
        return False
    tex = line.replace("$", " ")
    sign = next((each.text for each in cut(tex, {*RELATIONS, ":"}).signs), "=")
    if sign == r"\sim":
        return not any(each.unread for each in _hypotheses_of(line))
    return has(tex, {r"\to"}) if sign == ":" else sign not in ("=", ":=")


def suppose(line: str, declarations: Declarations) -> list[str]:
    """Declares the names of such a line, and returns its premises. Nothing may be left over."""
    earlier = set(declarations.scope.own_names)
    hypotheses = _hypotheses_of(line)
    kinds = {x.name for each in hypotheses if each.traits for x in each.introduced}
    if again := kinds & earlier:
        raise InvalidInput(
            f"{min(again)} already names something in this statement; choose another"
        )
    context = Context(hypotheses, earlier=declarations)
    if left := [*context.unread, *context.variables.guesses]:
        raise InvalidInput(
            f"cannot read the declaration '{line[:80]}': {left[0]}; write it as 'x: real' or"
            " 'x \\in \\mathbb{R}^d', and give a premise with --if"
        )
    return context.premises


def supplied_lines(lines: Sequence[str]) -> tuple[dict[str, list[str]], list[Hypothesis]]:
    """The lines of the language, each with the names that it declares, and the others' meaning."""
    plain, hypotheses = dict[str, list[str]](), list[Hypothesis]()
    for line in lines:
        if is_a_hypothesis(line):
            hypotheses += _hypotheses_of(line)
        else:
            names = listed(re.split(r"[:=~(]|\\sim", line, maxsplit=1)[0])
            plain[line] = [(is_latex(x) and symbol(x)) or plain_name(x) for x in names]
    return plain, hypotheses


def _hypotheses_of(line: str) -> list[Hypothesis]:
    clauses = clauses_in(line.replace("$", " "))
    return [each for _, clause in clauses for each in hypotheses_in(clause.strip())]
