"""Claims that are written in the language of `margincheck try`."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any

from margincheck.checks.formula.scope import CONSTANTS, FUNCTIONS
from margincheck.checks.formula.syntax import is_latex, plain_name
from margincheck.checks.language.declarations import LAWS
from margincheck.checks.language.kind_names import KINDS
from margincheck.checks.language.statements import as_lines, read_statement
from margincheck.checks.model.claim import Claim, Using, as_using, one_or_many
from margincheck.checks.preludes import PRELUDES

_NAME = r"(?:\\[A-Za-z]+ )?[\w\\{}]+"  # of a lemma's variable, as in u or \hat{x}_0


def summary() -> str:
    """The whole language in one paragraph, for --help."""
    lists = (f"Over {over}: {', '.join(each.names)}." for over, each in PRELUDES.items())
    return (
        f"--let takes 'NAMES: KIND', 'NAMES ~ LAW' or 'NAME = EXPR'. The kinds:"
        f" {', '.join(KINDS)}. The laws: {', '.join(LAWS)}. EXPR has numbers, + - * / ^ % @,"
        " comparisons, << >>, and, or, not, implies, iff, 'a if CONDITION else b', v[i], A.T, n!,"
        " 'A == O(B)' (or Omega, Theta, Otilde),"
        " [1, 2], v[i..j], sum(EXPR for i in 1..n), all(CONDITION for t in real) (or any, sup,"
        f" inf), {', '.join([*CONSTANTS, *FUNCTIONS])}. 'c: some positive' is a constant that"
        f" exists. {' '.join(lists)} A name or an EXPR may also be LaTeX."
    )


def conjecture(
    id: str,
    *,
    over: str | None = None,
    let: Sequence[str] = (),
    then: str,
    given: Sequence[str] = (),
    constants: Mapping[str, float | Fraction | str] | None = None,
    steps: Sequence[str] = (),
    using: Sequence[str | Claim] = (),
    unread: Sequence[str] = (),
    **details: Any,
) -> Claim:
    """A claim written in the language of `margincheck try`. The text is checked as it is typed.

    Any formula may also be LaTeX, in a raw string.

    Parameters
    ----------
    id : str
        One line of text that names it.
    over : {"points", "spectra"}, optional
        Built-in cases, with the names that come with them.
    let : sequence of str
        Declarations, such as "A, B: psd(n)", and abbreviations, such as "r = trace(A)".
    then : str
        The conclusion.
    given : sequence of str
        The premises.
    constants : dict, optional
        Named numbers, which `sharpen` may move.
    steps : sequence of str
        Intermediate statements, in order. Each may use the premises and the steps before it.
    using : sequence of str or Claim
        The lemmas that a proof may use, or their ids. "ID(u = EXPR)" says how to fill one in.
    unread : sequence of str
        Words of its source that were not read. A counterexample is then only a suspect case.
    **details
        Any other argument of `Claim`, such as `expected`.

    Returns
    -------
    Claim
        For `check`, `sharpen` or a file of claims.

    Examples
    --------
    >>> conjecture("mine", over="points", given=["m >= 2"], then="margin^2 <= lambda_min")
    <Claim 'mine'>
    """
    typed: dict[str, Any] = {
        "over": over,
        "let": as_lines(let),
        "given": as_lines(given),
        "then": then,
    }
    typed |= {"steps": as_lines(steps), "using": _uses(using)}
    details["unread"] = tuple(one_or_many(unread))
    claim = Claim(
        id, **read_claim(**typed, constants=constants or {}), constants=constants or {}, **details
    )
    claim.creation.again = partial(conjecture, id, **typed, constants=claim.constants, **details)
    return claim


def read_claim(
    *, steps: Sequence[str] = (), using: Sequence[str | Claim] = (), **typed: Any
) -> dict[str, Any]:
    """The arguments of `Claim` that these texts give."""
    steps, uses = as_lines(steps), list(map(_use, _uses(using)))
    values = [text for _, own in uses for text in own.values()]
    domain, formulas = read_statement(**typed, steps=steps, values=values)
    count = len(formulas) - len(steps) - len(values)
    (*given, then), rest = formulas[:count], iter(formulas[count:])
    return {
        "over": domain,
        "given": given,
        "then": then,
        "steps": [next(rest) for _ in steps],
        "using": [
            use._replace(values=tuple((name, next(rest)) for name in own)) for use, own in uses
        ],
    }


def _use(line: str | Claim) -> tuple[Using, dict[str, str]]:
    """Takes `ID(u = EXPR, v = EXPR)` apart. A name or a value may be LaTeX."""
    if not isinstance(line, str):
        return as_using(line), {}
    if not (found := re.fullmatch(rf"([^(]*)\((\s*{_NAME}\s*=(?!=).*)\)\s*", line, re.DOTALL)):
        return Using(line.strip()), {}
    inside = found[2]
    # Only LaTeX has a lone = inside an expression, and there it stands in some bracket.
    depths = [0, *accumulate((c in "([{") - (c in ")]}") for c in inside)]
    heads = re.finditer(rf"(?:^|,)\s*({_NAME})\s*=(?!=)", inside)
    outermost = [head for head in heads if depths[head.start()] <= 0]
    ends = [*(head.start() for head in outermost[1:]), len(inside)]
    values = {_name(x[1]): inside[x.end() : end] for x, end in zip(outermost, ends, strict=True)}
    return Using(found[1].strip()), values


def _name(typed: str) -> str:
    if not is_latex(typed):
        return plain_name(typed)
    from margincheck.checks.language.latex_lines import declared_name

    return declared_name(typed)


def _uses(using: Sequence[str | Claim]) -> list[str | Claim]:
    return as_lines(one_or_many(using))
