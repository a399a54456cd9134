"""Part of the tree, written as LaTeX again, with the line that each part of it comes from."""

import math
from collections.abc import Iterable

from margincheck.checks.papers.document import Formula, Place
from margincheck.checks.papers.source.tokens import PARAGRAPH, is_command_word
from margincheck.checks.papers.source.tree import Flaw, Group, Mark, Marking, Node, Role

_SIGNS_AROUND = {
    Role.BRACES: ("{", "}"),
    Role.SCOPE: ("", ""),
    Role.INLINE: ("$", "$"),
    Role.TITLE: ("[", "]"),
    Role.HEADING: ("{", "}"),
    Role.FOOTNOTE: ("\\footnote{", "}"),
    Role.TAG: ("\\quad \\text{", "}"),
    Role.INTERTEXT: ("\\intertext{", "}"),
}
_CLINGING = frozenset("^_{}'),.]")


class Writer:
    """Collects the text of some nodes, and the labels, flaws and footnotes among them.

    It stops soon after the text has grown past the `longest` that is wanted.
    """

    def __init__(
        self, nodes: Iterable[Node], keeps_footnotes: bool = True, longest: float = math.inf
    ) -> None:
        self.labels: list[str] = []
        self.flaws: list[Flaw] = []
        self.footnotes: list[Group] = []
        self._keeps_footnotes = keeps_footnotes
        self._longest = longest
        self._parts: list[str] = []
        self._length = 0
        self._first: Place | None = None
        self._place: Place | None = None
        self._lines: list[tuple[int, int]] = []
        self._write_all(nodes)
        self.text = "".join(self._parts)
        if not self.text.endswith("\\ "):
            self.text = self.text.rstrip()

    def formula(self, is_displayed: bool) -> Formula | None:
        if self._first is None:
            return None
        return Formula(self.text, self._first, is_displayed, tuple(self._lines))

    def _write_all(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if self._length > self._longest:
                return
            if isinstance(node, tuple):
                self._write(node[0], node[1])
            elif isinstance(node, Group):
                self._write_group(node)
            elif isinstance(node, Mark):
                if node.marking is Marking.LABEL:
                    self.labels.append(node.key)
                else:
                    command = "\\cite" if node.marking is Marking.CITATION else "\\ref"
                    self._write(f"{command}{{{node.key}}}", node.place)
            else:
                self.flaws.append(node)
                self._write(node.text, node.place)

    def _write_group(self, group: Group) -> None:
        if group.role is Role.FOOTNOTE and not self._keeps_footnotes:
            self.footnotes.append(group)
            return
        if self._parts[-1:] in (["\\mbox"], ["\\hbox"]) and (inner := _only_formula(group)):
            # A box around a formula only moves or scales it.
            self._length -= len(self._parts.pop())
            group = Group("{", Role.BRACES, group.place, children=inner.children, end=group.end)
        opening, closing = _SIGNS_AROUND.get(group.role) or (
            ("\\[", "\\]")
            if group.name in ("\\[", "$$")
            else (f"\\begin{{{group.name}}}", f"\\end{{{group.name}}}")
        )
        if opening:
            self._write(opening, group.place)
        self._write_all(group.children)
        if closing:
            self._write(closing, group.end or group.place)

    def _write(self, text: str, place: Place) -> None:
        parts = self._parts
        if text == " " or text == PARAGRAPH:
            if parts and parts[-1] != " ":
                parts.append(" ")
                self._length += 1
            return
        if self._first is None:
            self._first = self._place = place
        elif parts and parts[-1][0] == "\\" and is_command_word(parts[-1]):
            # A letter must not join the command's name. Other spaces are only easier to read.
            is_spaced = len(parts) > 1 and parts[-2] == " " and text not in _CLINGING
            if text[0].isalnum() or (is_spaced and parts[-1] not in ("\\left", "\\right")):
                parts.append(" ")
                self._length += 1
        if place is not self._place:
            if place != self._place and self._first and place.file == self._first.file:
                self._lines.append((self._length, place.line))
            self._place = place
        parts.append(text)
        self._length += len(text)


def _only_formula(box: Group) -> Group | None:
    content = [node for node in box.children if not isinstance(node, tuple) or node[0] != " "]
    if len(content) == 1 and isinstance(content[0], Group) and content[0].role is Role.INLINE:
        return content[0]
    return None
