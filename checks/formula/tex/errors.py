"""The two refusals of LaTeX that a caller may want to tell from the others."""

from margincheck.theory.errors import InvalidInput


class UnknownName(InvalidInput):
    """A symbol that is not declared.

    `name` has all its decorations and its subscript, and `base` lacks the subscript. They are
    equal if the subscript is a formula, such as t + 1. `subscript` is LaTeX, without its braces.
    `is_called` says that a round bracket follows.
    """

    def __init__(
        self,
        message: str,
        name: str = "",
        base: str = "",
        subscript: str = "",
        is_called: bool = False,
    ) -> None:
        super().__init__(message)
        self.name, self.base, self.subscript, self.is_called = name, base, subscript, is_called


class Ambiguous(InvalidInput):
    """A formula that can be read in two ways. The message shows both, in the language."""


def either(one: str, other: str, advice: str = "add brackets") -> Ambiguous:
    return Ambiguous(f"this may mean `{one}` or `{other}`; {advice}")
