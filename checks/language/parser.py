"""Statements in the language of `margincheck try`. Text is parsed, and never executed."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from margincheck.checks.language import shapes
from margincheck.checks.language.declarations import KINDS, LAWS, declare
from margincheck.checks.language.nodes import Named, free_indices
from margincheck.checks.language.reader import GRAMMAR, Reader
from margincheck.checks.language.scope import FUNCTIONS, Scope
from margincheck.checks.language.shapes import Shaped
from margincheck.checks.language.source import Source
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.quantities import points, spectra
from margincheck.checks.strategies.generic import cases_of
from margincheck.theory.errors import InvalidInput, LimitExceeded

LANGUAGES = {"points": points, "spectra": spectra}
MAX_LINES = 100


def vocabulary(over: str) -> dict[str, Any]:
    if not isinstance(over, str) or over not in LANGUAGES:
        raise InvalidInput(f"cannot range over {over!r}; choose {' or '.join(LANGUAGES)}")
    module = LANGUAGES[over]
    return {name: getattr(module, name) for name in module.__all__ if name != "domain"}


def summary() -> str:
    lists = (f"Over {over}: {', '.join(vocabulary(over))}." for over in LANGUAGES)
    return (
        f"--let takes 'NAMES: KIND', 'NAMES ~ LAW' or 'NAME = EXPR'. The kinds:"
        f" {', '.join(KINDS)}. The laws: {', '.join(LAWS)}. EXPR has"
        f" {GRAMMAR}, sum(EXPR for i in 1..n), pi, {', '.join(FUNCTIONS)}. {' '.join(lists)}"
    )


def conjecture(
    id: str,
    *,
    over: str | None = None,
    let: Sequence[str] = (),
    then: str,
    given: Sequence[str] = (),
    constants: Mapping[str, Any] | None = None,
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
    scope = _built_in(over)
    for name in constants or {}:
        if not name.isidentifier() or name in (vocabulary(over) if over else ()):
            raise InvalidInput(f"{name!r} cannot name a constant; choose a new name, such as c")
        scope.names[name] = Shaped(sympy.Symbol(name))
        scope.own_names.add(name)
    let, given = _lines(let), _lines(given)
    for line in let:
        declare(line, scope)
    *premises, conclusion = (
        Reader(source, scope).condition(source.tree) for source in map(Source, (*given, then))
    )
    for stray in (x for part in (*premises, conclusion) for x in free_indices(part)):
        raise InvalidInput(f"{stray.label} is random; use it inside P(...) or E(...)")
    domain = _domain(over, let, scope)
    return Claim(
        id, over=domain, given=premises, then=conclusion, constants=constants or {}, **details
    )


def is_value(text: str, over: str | None, let: Sequence[str]) -> bool:
    """Whether an expression is a number or an array, and not a condition."""
    scope, source = _built_in(over), Source(text)
    for line in _lines(let):
        declare(line, scope)
    return isinstance(Reader(source, scope).either(source.tree), Shaped)


def _lines(typed: Sequence[str]) -> list[str]:
    lines = [typed] if isinstance(typed, str) else list(typed)
    if len(lines) > MAX_LINES:
        raise LimitExceeded(
            f"a statement is limited to {MAX_LINES} declarations, and as many premises"
        )
    return lines


def _built_in(over: str | None) -> Scope:
    if over is None:
        return Scope()
    words, domain = vocabulary(over), LANGUAGES[over].domain
    names = {name: Shaped(x) if isinstance(x, sympy.Basic) else x for name, x in words.items()}
    scope = Scope(names, dict(domain.variables), axes={axis: words[axis] for axis in domain.axes})
    if over == "points":
        rows = Shaped(Named.of("X", sympy.Symbol("points")), (points.m, points.d))
        gram = shapes.applied("@", rows, shapes.applied(".T", rows))
        names |= {"X": rows, "G": Shaped(Named.of("G", gram.node), gram.shape)}
    return scope


def _domain(over: str | None, let: Sequence[str], scope: Scope) -> Domain:
    if over and not let and not scope.size_names:
        return LANGUAGES[over].domain
    start = LANGUAGES[over].domain.strategy if over else None
    strategy = cases_of(scope.variables, start, scope.size_names)
    domain = Domain(over or "the declared variables", strategy, **scope.variables)
    domain.over, domain.let, domain.admits_all = over, tuple(" ".join(x.split()) for x in let), True
    domain.declared, domain.size_names = tuple(scope.declared), tuple(scope.size_names)
    domain.lengths = scope.axes
    return domain
