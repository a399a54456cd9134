"""The tokens that are still to be read, and the ways to take an argument from them."""

from collections.abc import Sequence

from margincheck.checks.papers.document import Place
from margincheck.checks.papers.source.tokens import END_OF_FILE, PARAGRAPH, UNCLOSED_BRACE, Token


class Stream:
    """`waiting` has the next token last. No argument reaches past the end of a file."""

    def __init__(self) -> None:
        self.waiting: list[Token] = []
        # The caller charges for searches that failed, so that many of them cannot take long.
        self.searched_in_vain = 0
        self.unclosed_braces: list[Place] = []

    def push(self, tokens: Sequence[Token]) -> None:
        self.waiting += tokens[::-1]

    def peek(self) -> str:
        return self.waiting[-1][0] if self.waiting else END_OF_FILE

    def peek_past_spaces(self) -> str:
        self.skip_spaces()
        return self.peek()

    def skip_spaces(self) -> None:
        while self.waiting and self.waiting[-1][0] == " ":
            self.waiting.pop()

    def take(self, text: str) -> bool:
        """Takes this token if it is next but for spaces. Otherwise the spaces stay."""
        waiting = self.waiting
        index = len(waiting) - 1
        while index >= 0 and waiting[index][0] == " ":
            index -= 1
        if index < 0 or waiting[index][0] != text:
            return False
        del waiting[index:]
        return True

    def single(self) -> list[Token]:
        """Takes what TeX counts as one token, which is only the first of a run of letters."""
        if self.peek() == END_OF_FILE:
            return []
        text, place, use = token = self.waiting.pop()
        if text[0] != "\\" and len(text) > 1:
            # A long run is split once and for all, and not again for each of its letters.
            self.waiting += [(letter, place, use) for letter in text[:0:-1]]
            return [(text[0], place, use)]
        if text == UNCLOSED_BRACE:
            self.unclosed_braces.append(place)
        return [token]

    def argument(self) -> list[Token]:
        """Takes a group without its braces, or else one token."""
        first = self.peek_past_spaces()
        if first != "{":
            return [] if first in ("}", PARAGRAPH) else self.single()
        waiting = self.waiting
        waiting.pop()
        taken = []
        depth = 1
        while waiting:
            token = waiting.pop()
            text = token[0]
            if text == "}":
                depth -= 1
                if not depth:
                    break
            elif text == "{":
                depth += 1
            elif text == END_OF_FILE:
                waiting.append(token)
                break
            taken.append(token)
        return taken

    def optional(
        self, opening: str = "[", closing: str = "]", nests: bool = False
    ) -> list[Token] | None:
        """Takes an argument in brackets, if one is next and is closed within its paragraph."""
        place = self.waiting[-1][1] if self.waiting else None
        if place is None or not self.take(opening):
            return None
        taken = self.until([closing], nested=opening if nests else "")
        if taken is None:
            self.waiting.append((opening, place, None))
        return taken

    def until(
        self, delimiter: Sequence[str], is_long: bool = False, nested: str = ""
    ) -> list[Token] | None:
        """Takes all up to a delimiter outside braces, and drops that. None if it never comes."""
        waiting = self.waiting
        splits_runs = any(text.isalnum() for text in delimiter)
        wanted = list(delimiter)
        taken: list[Token] = []
        depth = inner = 0
        while waiting:
            text = waiting[-1][0]
            if text == END_OF_FILE or (text == "}" and not depth):
                break
            if text == PARAGRAPH and not (is_long or depth or PARAGRAPH in wanted):
                break
            taken.append(self.single()[0] if splits_runs else waiting.pop())
            depth += (text == "{") - (text == "}")
            if depth:
                continue
            if text == nested:
                inner += 1
            elif taken[-1][0] == wanted[-1] and [t[0] for t in taken[-len(wanted) :]] == wanted:
                if not inner:
                    return _without_outer_braces(taken[: -len(wanted)])
                inner -= 1
        self.searched_in_vain += len(taken)
        self.push(taken)
        return None

    def environment_body(self, name: str) -> list[Token] | None:
        """Takes all up to \\end{name}, unexpanded, and drops that. None if it never comes."""
        waiting = self.waiting
        taken: list[Token] = []
        depth = 1
        while self.peek() != END_OF_FILE:
            token = waiting.pop()
            if token[0] in ("\\begin", "\\end"):
                ahead = "".join([each[0] for each in waiting[:-13:-1]])
                if ahead.startswith(f"{{{name}}}"):
                    depth += 1 if token[0] == "\\begin" else -1
                    if not depth:
                        self.argument()
                        return taken
            taken.append(token)
        self.searched_in_vain += len(taken)
        self.push(taken)
        return None


def _without_outer_braces(tokens: list[Token]) -> list[Token]:
    if not tokens or tokens[0][0] != "{":
        return tokens
    depth = 0
    for token in tokens[:-1]:
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return tokens
    return tokens[1:-1]
