"""Decides whether a text is in the language or in LaTeX. The translator loads only on demand."""

import re
from collections.abc import Callable
from contextlib import suppress

from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source, checked_text, is_latex
from margincheck.checks.formula.tree import Node
from margincheck.theory.errors import InvalidInput, LimitExceeded

# The star of x^* is no product.
_OF_THE_LANGUAGE = re.compile(r"[<>=]=|(?<![\^_])\*")


def has_a_sign_of_the_language(text: str) -> bool:
    return bool(_OF_THE_LANGUAGE.search(text))


def deserves_a_second_reading(text: str, refusal: InvalidInput) -> bool:
    """Whether a text that the language has refused may be LaTeX without a backslash, as |x| is."""
    return not (isinstance(refusal, LimitExceeded) or has_a_sign_of_the_language(text))


def read_either_way(typed: str, scope: Scope, read: Callable[[Source], Node]) -> Node:
    """Reads a formula. Text that the language can read keeps that meaning."""
    text = checked_text(typed)
    if is_latex(text):
        return _read_latex(text, scope, read)
    parts_read, size_names = scope.parts_read, list(scope.size_names)
    try:
        return read(Source(text))
    except InvalidInput as refusal:
        if deserves_a_second_reading(text, refusal):
            scope.parts_read, scope.size_names[:] = parts_read, size_names
            with suppress(InvalidInput):
                return _read_latex(text, scope, read, may_guess=False)
        raise


def _read_latex(
    tex: str, scope: Scope, read: Callable[[Source], Node], *, may_guess: bool = True
) -> Node:
    from margincheck.checks.formula.tex.translation import translated

    translation = translated(tex, scope)
    if translation.guesses and not may_guess:
        raise InvalidInput(translation.guesses[0])
    try:
        return read(Source(translation.text))
    except InvalidInput as error:
        raise type(error)(f"{error}; that is how the LaTeX '{tex[:80]}' was read") from None
