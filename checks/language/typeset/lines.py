"""Declarations that a user gives in a paper's own style, such as x \\in \\mathbb{R}^d."""

import re
from collections.abc import Sequence

from margincheck.checks.formula.syntax import is_latex, plain_name
from margincheck.checks.language.typeset.cutting import RELATIONS, cut, has, listed, symbol
from margincheck.checks.language.typeset.formulas import clauses_in, hypotheses_in
from margincheck.checks.language.typeset.model import Hypothesis


def is_a_hypothesis(line: str) -> bool:
    """Whether it is LaTeX that supposes something, and is no NAME: KIND or NAME = VALUE."""
    if not is_latex(line):
        return False
    tex = line.replace("$", " ")
    signs = [each.text for each in cut(tex, {*RELATIONS, ":"}).signs]
    return has(tex, {r"\to"}) or (bool(signs) and signs[0] not in (":", "=", ":=", r"\to"))


def supplied_lines(lines: Sequence[str]) -> tuple[dict[str, list[str]], list[Hypothesis]]:
    """The lines of the language, each with the names that it declares, and the others' meaning."""
    plain, hypotheses = dict[str, list[str]](), list[Hypothesis]()
    for line in lines:
        if is_a_hypothesis(line):
            for _, clause in clauses_in(line.replace("$", " ")):
                hypotheses += hypotheses_in(clause.strip())
        else:
            names = listed(re.split(r"[:=~(]", line, maxsplit=1)[0])
            plain[line] = [(is_latex(x) and symbol(x)) or plain_name(x) for x in names]
    return plain, hypotheses
