"""From text to Python's syntax tree. Nothing is ever executed."""

import ast
import re
import unicodedata
import warnings
from typing import Any

from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_LENGTH = 2000
MAX_DEPTH = 40
_RESPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*"}
_RESPELLINGS |= {"γ": "gamma", "α": "alpha", "²": "**2", "π": "pi", "⪯": "<<", "⪰": ">>"}
_RESPELLINGS |= {"≼": "<<", "≽": ">>", "…": ".."}


class Source:
    """Python reads a copy of equal length, in which `..` is `|` and `lambda` is no keyword."""

    def __init__(self, typed: Any) -> None:
        self._text = respelt(typed)
        copy = re.sub(r"\blambda\b", "_ambda", self._text)
        copy = re.sub(r"\.{2,3}", lambda dots: "|".ljust(len(dots[0])), copy)
        try:
            if stray := re.search("[#|]", self._text):
                raise SyntaxError(f"{stray[0]} is not part of the language")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.tree = ast.parse(copy, mode="eval").body
        except (RecursionError, MemoryError):
            raise LimitExceeded(f"an expression may be nested at most {MAX_DEPTH} deep") from None
        except (SyntaxError, ValueError) as error:
            raise InvalidInput(
                f"cannot read {typed[:80]!r}: {getattr(error, 'msg', error)}. {self._hint()}"
            ) from None

    def of(self, node: ast.AST) -> str:
        return ast.get_source_segment(self._text, node) or ""

    def _hint(self) -> str:
        if re.search(r"->|=>|[→⇒⟹]|\b(implies|then)\b|^if\b", self._text):
            return "Give each premise with --if (`given` in Python), and the conclusion with --then"
        if "|" in self._text:
            return "Write abs(x), norm(v), and `or`"
        return "Write products with *, and equality with =="


def respelt(typed: Any) -> str:
    if not isinstance(typed, str):
        raise InvalidInput(f"{typed!r:.60} must be text")
    if len(typed) > MAX_LENGTH:
        raise LimitExceeded(f"an expression is limited to {MAX_LENGTH} characters")
    text = typed.translate(str.maketrans(_RESPELLINGS))
    # Python compares names in this form.
    return " ".join(
        re.sub(
            r"[^\W\d]",
            lambda x: unicodedata.normalize("NFKC", x[0]) if x[0].isalpha() else x[0],
            text,
        ).split()
    )


def require_shallow(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"an expression may be nested at most {MAX_DEPTH} deep")
