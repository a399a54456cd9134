"""A place in a row of tokens, and the refusals that point at it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from margincheck.checks.formula.syntax import place_in
from margincheck.checks.formula.tex.tokens import Token, argument_end
from margincheck.theory.errors import InvalidInput

OPENERS = {"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"}
CLOSERS = {")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"}
END = "the end"  # the text of the token past the last one
_REASONS = {
    r"\approx \simeq \sim \propto \cong \ll \gg": "this relation has no exact meaning to check",
    r"\pm \mp": "± stands for two formulas; give each by itself",
    r"\int \iint \oint": "integrals are not in the language",
    r"\lim \limsup \liminf \to": "limits and maps are not in the language",
    r"\arg \argmin \argmax": "argmin and argmax are not in the language; see minimises(z, f)",
    r"\partial": "partial derivatives are not in the language",
    r"\mid": "conditioning is not in the language",
    r":= =: \equiv \doteq": "a definition is no condition; give it with --let",
    r"\subset \subseteq \supset \supseteq \cup \cap \bigcup \bigcap \setminus \emptyset \notin": (
        "sets are not in the language"
    ),
    r"\dots": "the pattern of these dots is not plain; write a sum or a product",
    r"\\ \quad & , ;": "several formulas stand here; give each by itself, or join them with \\land",
    END: "it ends too soon; a bracket may be open, or a side missing",
}
_REASON = {
    sign: reason
    for signs, reason in _REASONS.items()
    for sign in ([END] if signs == END else signs.split())
}


def placed(error: InvalidInput, tex: str, at: int) -> InvalidInput:
    """The error with its place, unless a part further in has given it one."""
    if not getattr(error, "is_placed", False):
        error.args = (f"cannot read {place_in(tex, at)}: {error}",)
        error.__dict__["is_placed"] = True
    return error


def nesting(token: Token) -> int:
    """1 for a token that opens a group, -1 for one that closes a group, and otherwise 0."""
    opens = token.text in OPENERS or token.text.startswith(r"\begin{")
    return opens - (token.text in CLOSERS or token.text.startswith(r"\end{"))


def outermost(row: Sequence[Token], start: int = 0) -> Iterator[int]:
    """The places from `start` that are in no further group, until the present group closes."""
    depth = 0
    for place in range(start, len(row)):
        if depth == 0 and nesting(row[place]) >= 0:
            yield place
        if (depth := depth + nesting(row[place])) < 0:
            return


def split(row: Sequence[Token], *signs: str) -> list[list[Token]]:
    """The stretches between these signs, where they stand in no group."""
    cuts = [place for place in outermost(row) if row[place].text in signs]
    return [list(row[a + 1 : b]) for a, b in zip([-1, *cuts], [*cuts, len(row)], strict=True)]


def unbraced(row: Sequence[Token]) -> list[Token]:
    """The tokens without the braces that enclose them all."""
    found = list(row)
    while found and found[0].text == "{" and argument_end(found, 0) == len(found):
        found = found[1:-1]
    return found


def texts(row: Sequence[Token]) -> list[str]:
    return [each.text for each in row]


class Cursor:
    def __init__(self, tex: str, row: list[Token]) -> None:
        self.tex, self.row, self.at = tex, row, 0

    def peek(self, ahead: int = 0) -> Token:
        if 0 <= self.at + ahead < len(self.row):
            return self.row[self.at + ahead]
        end = self.row[-1].end if self.row else len(self.tex)
        return Token(END, end, end)

    @property
    def next(self) -> str:
        return self.row[self.at].text if self.at < len(self.row) else END

    def take(self) -> Token:
        token = self.peek()
        self.at += 1
        return token

    def accept(self, *signs: str) -> bool:
        is_there = self.next in signs
        self.at += is_there
        return is_there

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise self.unexpected()

    def argument(self) -> list[Token]:
        """Takes the argument of a command or a script, and gives it without its braces."""
        if (end := argument_end(self.row, self.at)) is None:
            raise self.refusal("an argument is missing here, or its brace is not closed")
        found, self.at = self.row[self.at : end], end
        if found[0].is_number and len(found[0].text) > 1:
            raise self.refusal("put this number in braces", found[0])
        if not (inner := unbraced(found)):
            raise self.refusal("these braces are empty", found[0])
        return inner

    def typed(self, row: Sequence[Token]) -> str:
        """The LaTeX that these tokens came from."""
        return self.tex[min(x.start for x in row) : max(x.end for x in row)] if row else ""

    @contextmanager
    def within(self, row: list[Token]) -> Iterator[None]:
        """Reads these tokens meanwhile. All of them must be read."""
        if not row:
            raise self.refusal("something is missing before this")
        outer = self.row, self.at
        self.row, self.at = row, 0
        try:
            yield
            self.expect(END)
        finally:
            self.row, self.at = outer

    @contextmanager
    def blaming(self, token: Token) -> Iterator[None]:
        """Gives this token's place to an error that has none."""
        try:
            yield
        except InvalidInput as error:
            raise placed(error, self.tex, token.start) from None

    def refusal(self, reason: str | InvalidInput, token: Token | None = None) -> InvalidInput:
        error = InvalidInput(reason) if isinstance(reason, str) else reason
        return placed(error, self.tex, (token or self.peek()).start)

    def unexpected(self) -> InvalidInput:
        token = self.peek()
        if token.text in _REASON:
            return self.refusal(_REASON[token.text])
        if token.words is not None:
            return self.refusal("words in a formula are not read")
        if token.text[0] == "\\" and token.text[1:].isalpha():
            return self.refusal(f"{token.text} is not known, or cannot stand here")
        return self.refusal("this sign cannot stand here")
