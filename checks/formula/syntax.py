"""From text to the grammar's own tree, or to a refusal with a position. Nothing is ever run."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate

from lark import Lark, ParseTree, Token, UnexpectedInput

from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_LENGTH, MAX_BRACKETS = 2000, 200
_GREEK = str.maketrans({"γ": "gamma", "α": "alpha", "π": "pi", "∞": "oo"})
_QUOTED = 60  # characters on each side of the place
# The first row that fits gives the advice. ▸ marks the place where reading stopped.
_ADVICE = [
    (r"▸\\|▸[{}$]", "that is LaTeX, which cannot stand here; write it in the language"),
    (r"-▸>|▸(=>|[→⇒⟹])|▸then\b|^▸?if\b", "write `implies`, or give each premise with --if"),
    (r"▸\||\|.*▸", "write abs(x), norm(v), and `or`"),
    (r"▸&", "write `and`"),
    (r"\[[^\]]*▸:", "write a part as v[i..j], with both ends and counting from 1"),
    (r"▸=", "write equality with ==, and an order with <= or >="),
    (r"[⁰¹²³⁴-⁹]▸[\w.]", "there is no sign after the power; write a product with *"),
    (r"\b(log2?|ln|exp|sqrt|abs|sinh?|cosh?|tanh|norm|det)\s+▸", "put its argument in brackets"),
    (r"\bin\b[^(]*▸|▸for\b", "write a range as sum(... for i in 1..n), with both ends"),
    (r"▸[∀∃∈]", "write all(CONDITION for t in real), or any(...)"),
    (r"\bif\b(?!.*\belse\b).*▸($|[),])", "write a choice as `a if CONDITION else b`"),
    (r"▸\.", "that is not in the language, in which only .T follows a dot"),
    (r"▸!", "write `not`, or factorial(n)"),
    (r"[\w)\]⌉⌋⟩‖]\s*▸[\w(√⌈⌊⟨]", "write a product with *"),
    (r"▸$", "it ends too soon; a bracket may be open, or a side missing"),
]


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", propagate_positions=True)


@lru_cache(256)
def _parsed(text: str) -> ParseTree:
    """The lines of a proof share their declarations, so one text is often read many times."""
    return _parser().parse(text)


class Source:
    """An expression as it was typed, with the grammar's tree of it."""

    def __init__(self, typed: object) -> None:
        self.text = checked_text(typed)
        depths = accumulate((c in "([") - (c in ")]") for c in self.text)
        if max(depths, default=0) > MAX_BRACKETS:
            raise LimitExceeded(f"brackets may be nested at most {MAX_BRACKETS} deep")
        try:
            self.tree = _parsed(self.text)
        except UnexpectedInput as error:
            is_end = getattr(getattr(error, "token", None), "type", "") == "$END"
            at = len(self.text) if is_end else error.pos_in_stream or 0
            marked = f"{self.text[:at]}▸{self.text[at:]}"
            rows = (advice for pattern, advice in _ADVICE if re.search(pattern, marked))
            advice = next(rows, "this sign cannot stand here")
            raise InvalidInput(f"cannot read {self.place(at)}: {advice}") from None

    def of(self, tree: ParseTree) -> str:
        return self.text[tree.meta.start_pos : tree.meta.end_pos]

    def names(self, *rules: str) -> list[str]:
        return names_in(self.tree, *rules)

    def place(self, at: int) -> str:
        return place_in(self.text, at)


def place_in(text: str, at: int) -> str:
    shown = f"{text[max(0, at - _QUOTED) : at]}▸{text[at : at + _QUOTED]}"
    return f"character {at + 1} of '{shown}'"


def is_latex(text: str) -> bool:
    """Whether it has a sign that only LaTeX has: a backslash, a brace or a dollar."""
    return any(sign in text for sign in "\\{}$")


def names_in(tree: ParseTree, *rules: str) -> list[str]:
    """The names that these rules of the grammar begin with, in order."""
    found: list[str] = []
    pending = [tree]
    while pending:
        if (each := pending.pop()).data.replace("nabla", "call") in rules:
            found += (plain_name(x) for x in each.children if isinstance(x, Token))
        below = [x for x in each.children if not isinstance(x, Token)]
        if each.data == "kind":  # its keyword is no name, but its sizes may have names
            below = [x for x in below[0].children if not isinstance(x, Token)]
        pending += reversed(below)
    return found


def checked_text(typed: object) -> str:
    if not isinstance(typed, str):
        raise InvalidInput(f"{typed!r:.60} must be text")
    if len(typed) > MAX_LENGTH:
        raise LimitExceeded(f"an expression is limited to {MAX_LENGTH} characters")
    return " ".join(typed.split())


def plain_name(typed: str) -> str:
    """One spelling for the ways to type a name, so that γ is gamma and an italic 𝑥 is x."""
    letters = (unicodedata.normalize("NFKC", c) if c.isalpha() else c for c in typed.strip())
    return "".join(letters).translate(_GREEK)
