"""Statements in the language of `margincheck try`. Text is parsed, and never executed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

from margincheck.checks import kinds
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.patterns import recognised
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import CONSTANTS, FUNCTIONS
from margincheck.checks.formula.syntax import Source, checked_text, plain_name
from margincheck.checks.formula.tails import tail_of
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Node,
    Order,
    Random,
    Range,
    Recurrence,
    Variable,
    definitions_in,
    number,
    shape_of,
    variables_in,
)
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.language.declarations import KINDS, LAWS, Declarations
from margincheck.checks.model.claim import Claim, Using, as_using, one_or_many
from margincheck.checks.model.domain import Domain
from margincheck.checks.preludes import PRELUDES, prelude_named
from margincheck.theory.errors import InvalidInput, LimitExceeded, for_each

MAX_LINES = 100
_Line = TypeVar("_Line")


def summary() -> str:
    """The whole language in one paragraph, for --help."""
    lists = (f"Over {over}: {', '.join(each.names)}." for over, each in PRELUDES.items())
    return (
        f"--let takes 'NAMES: KIND', 'NAMES ~ LAW' or 'NAME = EXPR'. The kinds:"
        f" {', '.join(KINDS)}. The laws: {', '.join(LAWS)}. EXPR has numbers, + - * / ^ % @,"
        " comparisons, << >>, and, or, not, implies, iff, 'a if CONDITION else b', v[i], A.T, n!,"
        " 'A == O(B)' (or Omega, Theta, Otilde),"
        f" sum(EXPR for i in 1..n), {', '.join([*CONSTANTS, *FUNCTIONS])}. {' '.join(lists)}"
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
    **details: Any,
) -> Claim:
    """A claim written in the language of `margincheck try`. The text is checked as it is typed.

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
    typed: dict[str, Any] = {"over": over, "let": _lines(let), "given": _lines(given), "then": then}
    typed |= {"steps": _lines(steps), "using": _lines(using)}
    claim = Claim(
        id, **read_claim(**typed, constants=constants or {}), constants=constants or {}, **details
    )
    claim.creation.again = partial(conjecture, id, **typed, constants=claim.constants, **details)
    return claim


def read_claim(
    *, steps: Sequence[str] = (), using: Sequence[str | Claim] = (), **typed: Any
) -> dict[str, Any]:
    """The arguments of `Claim` that these texts give."""
    steps, uses = _lines(steps), list(map(_use, _lines(using)))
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
    """Takes `ID(u = EXPR, v = EXPR)` apart. A lone = stands nowhere inside an expression."""
    if not isinstance(line, str):
        return as_using(line), {}
    if not (found := re.fullmatch(r"([^(]*)\((\s*\w+\s*=(?!=).*)\)\s*", line, re.DOTALL)):
        return Using(line.strip()), {}
    _, *pieces = re.split(r"(?:^|,)\s*(\w+)\s*=(?!=)", found[2])
    values = dict(zip(map(plain_name, pieces[::2]), pieces[1::2], strict=True))
    return Using(found[1].strip()), values


def read_statement(
    *,
    over: str | None,
    let: Sequence[str] = (),
    given: Sequence[str] = (),
    then: str,
    constants: Iterable[str] = (),
    may_be_a_value: bool = False,
    steps: Sequence[str] = (),
    values: Sequence[str] = (),
) -> tuple[Domain, list[Node]]:
    """Returns the domain, and the trees of the premises, of `then`, and of any steps and values."""
    prelude = None if over is None else prelude_named(over)
    declarations, let, given = Declarations(prelude), _lines(let), _lines(given)
    for name in constants:
        try:
            declarations.name(name, Variable(name))
        except InvalidInput:
            raise InvalidInput(
                f"{name!r} cannot name a constant; choose a new name, such as c"
            ) from None
    for line in let:
        declarations.add(line)
    for first_terms in declarations.unfinished.values():
        first_terms.refuse()

    def read(numbered: tuple[int, str]) -> Node:
        reader = Reader(source := Source(numbered[1]), scope)
        is_free = may_be_a_value and numbered[0] == len(given)
        is_value = numbered[0] > len(given) + len(steps)
        formula = (reader.either if is_free or is_value else reader.condition)(source.tree)
        if formula.unbound and not is_value:
            stray = text(formula.unbound[0])
            raise InvalidInput(f"{stray} is random; use it inside P(...) or E(...)")
        is_spelt_out = prelude and prelude.array.name in variables_in(formula)
        return recognised(formula, prelude.rules) if prelude and is_spelt_out else formula

    scope = declarations.scope
    formulas = for_each(read, list(enumerate([*given, then, *steps, *values])))
    formulas = _with_logarithm(formulas, declarations.variables)
    if prelude and not let and not scope.size_names:
        return prelude.domain, formulas
    domain = copy(prelude.domain) if prelude else Domain("the declared variables")
    domain.variables, domain.let = declarations.variables, tuple(map(checked_text, let))
    domain.declared, domain.laws = tuple(scope.declared), tuple(declarations.laws)
    domain.chosen = declarations.chosen
    domain.count_names = counts = _only_counted(formulas, domain, scope.size_names)
    domain.size_names = tuple(name for name in scope.size_names if name not in counts)
    return domain, formulas


def _with_logarithm(formulas: list[Node], variables: Mapping[str, kinds.Variable]) -> list[Node]:
    """Gives each order with a tilde its log(2 + Σ(|x| + 1/|x|)), over the numbers that are read."""
    if not any(getattr(each, "is_tilde", False) for each in formulas):
        return formulas
    inputs = {name for each in definitions_in(*formulas) for name in each.inputs}
    read = {*variables_in(*formulas), *inputs}
    terms = [
        _extremity(Variable(name), kind)
        for name, kind in variables.items()
        if name in read and name.isidentifier() and isinstance(kind, Real | Integer)
    ]
    for prelude in PRELUDES.values():
        if prelude.array.name in read:
            terms += [_extremity(size, Integer(1, None)) for size in prelude.array.shape]
    logarithm = applied("log", applied("+", 2, 0, *terms))
    return [
        replace(x, logarithm=logarithm) if isinstance(x, Order) and x.is_tilde else x
        for x in formulas
    ]


def _extremity(x: Node, kind: Real | Integer) -> Node:
    """A number that is large where x is huge, or tiny but not 0. It has a value for every x."""
    if isinstance(kind, Integer):
        is_positive = kind.low is not None and kind.low >= 1
    else:
        is_positive = kind.low is not None and kind.low >= 0
    if is_positive:
        return chained(x, "+", chained(1, "/", x))
    size = applied("abs", x)
    if isinstance(kind, Integer):
        return size
    inverse = Choice(chained(1, "/", size), Comparison(x, "!=", number(0)), number(0))
    return chained(size, "+", inverse)


def _only_counted(formulas: list[Node], domain: Domain, sizes: list[str]) -> tuple[str, ...]:
    """The sizes that only a known law reads. They cost no work, and are searched as numbers are."""
    pending, counted = list(formulas), set[str]()
    working = {
        x
        for kind in domain.arrays.values()
        for axis in kind.axes
        for x in getattr(axis, "names", [axis])
    }
    while pending:
        node = pending.pop()
        if isinstance(node, Chance) and (tail := tail_of(node)) and tail.law:
            counted |= variables_in(node)
            pending += tail.formulas
            continue
        if isinstance(node, Range):
            working |= variables_in(node.first, node.last)
        elif isinstance(node, Random) or shape_of(node):
            working |= variables_in(node)
        if isinstance(node, Recurrence):
            working |= variables_in(node.at)
        pending += node.children
    return tuple(name for name in sizes if name in counted - working and name in domain.declared)


def _lines(typed: Sequence[_Line]) -> list[_Line]:
    lines = one_or_many(typed)
    if len(lines) > MAX_LINES:
        raise LimitExceeded(
            f"a statement is limited to {MAX_LINES} declarations, and as many premises"
        )
    return lines
