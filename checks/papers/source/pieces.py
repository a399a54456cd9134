"""The tree as words, formulas and other pieces, sorted into prose, results and proofs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from margincheck.checks.papers.document import (
    Break,
    Citation,
    Foreign,
    Formula,
    Layout,
    Piece,
    Place,
    Problem,
    Reference,
    Word,
)
from margincheck.checks.papers.source import limits, names
from margincheck.checks.papers.source.formulas import Writer
from margincheck.checks.papers.source.rows import arranged, is_only_a_label
from margincheck.checks.papers.source.tokens import PARAGRAPH
from margincheck.checks.papers.source.tree import Flaw, Group, Mark, Marking, Node, Role

_ACCENTS = {
    "\\'": "\u0301", "\\`": "\u0300", "\\^": "\u0302", '\\"': "\u0308", "\\~": "\u0303",
    "\\=": "\u0304", "\\.": "\u0307", "\\u": "\u0306", "\\v": "\u030c", "\\H": "\u030b",
    "\\c": "\u0327", "\\k": "\u0328", "\\r": "\u030a",
}  # fmt: skip
_PRINTED = {
    "\\ss": "ß", "\\o": "ø", "\\O": "Ø", "\\l": "ł", "\\L": "Ł", "\\ae": "æ", "\\oe": "œ",
    "\\aa": "å", "\\AA": "Å", "\\i": "i", "\\j": "j", "\\%": "%", "\\&": "&", "\\#": "#",
    "\\_": "_", "\\$": "$", "\\{": "{", "\\}": "}", "\\S": "§", "\\dots": "…", "\\ldots": "…",
    "\\textendash": "-", "\\textemdash": "-", "\\LaTeX": "LaTeX", "\\TeX": "TeX", "–": "-",
    "—": "-", "’": "'", "‘": "`", "“": '"', "”": '"',
}  # fmt: skip
_LONGEST_FOREIGN = 300
_ITEM_MARK = re.compile(r"\W*(?:[A-Za-z]|[ivx]+|[IVX]+)?\.?[0-9]*\W*")
_MARK_IN_MATH = re.compile(r"\(\w{1,4}\)|\w{1,4}[.)]|-|\*|\\(bullet|circ|star|ast|diamond|cdot)")


@dataclass(eq=False)
class Passage:
    """A result, a proof or the prose. `events` has what bears on whose proof a proof is."""

    group: Group
    outer: Group | None = None
    pieces: list[Piece] = field(default_factory=list)
    title: list[Piece] = field(default_factory=list)
    title_text: str = ""
    labels: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    events: list["Event"] = field(default_factory=list)
    prose_before: int = 0
    is_in_aside: bool = False


@dataclass
class Event:
    """`position` counts the pieces of its passage that come before it, or before its end."""

    what: Passage | Mark | Group
    position: int
    heading: Sequence[Piece] = ()


class Sorter:
    """Walks the tree once. References get their kinds later, when all labels are known."""

    def __init__(self, root: Group) -> None:
        self.prose = Passage(root)
        self.results: list[Passage] = []
        self.problems: list[Problem] = []
        self.restatable: dict[str, Passage] = {}
        self.label_kinds: dict[str, str] = {}
        self.other_environments: Counter[str] = Counter()
        self._passage = self.prose
        self._pieces = self.prose.pieces
        # A label is on the innermost of these: a result, an item, a figure and so on.
        self._labelled = ""
        self._aside = ""
        self._takes_label = False
        self._unknown_command: Foreign | None = None
        # These say that no space has come since the last piece, and that none came before it.
        self._joins_word = False
        self._joins_mark = False
        self._read(root.children)

    def _read(self, nodes: Sequence[Node]) -> None:
        index = 0
        while index < len(nodes):
            node = nodes[index]
            index += 1
            if isinstance(node, tuple):
                text = node[0]
                if text == " ":
                    self._joins_word = False
                elif text[0] == "\\":
                    index = self._read_command(text, node[1], nodes, index)
                else:
                    self._read_characters(text, node[1])
            elif isinstance(node, Group):
                self._read_group(node)
            elif isinstance(node, Mark):
                self._read_mark(node)
            else:
                self._note_flaw(node)
                self._add(Foreign(node.text, node.place))

    def _add(self, piece: Piece) -> None:
        self._pieces.append(piece)
        self._joins_word = False

    def _add_paragraph(self, place: Place) -> None:
        if self._pieces and not isinstance(self._pieces[-1], Break):
            self._add(Break(Layout.PARAGRAPH, place))
        self._joins_word = False

    def _note_flaw(self, flaw: Flaw) -> None:
        if flaw.problem:
            self._passage.problems.append(flaw.problem)

    def _read_characters(self, text: str, place: Place) -> None:
        pieces = self._pieces
        if text == "~":
            self._joins_word = False
            return
        text = _PRINTED.get(text, text)
        if self._joins_word and pieces and isinstance(last := pieces[-1], Word):
            before = pieces[-2] if len(pieces) > 1 else None
            if joined := _joined(last.text, text):
                pieces[-1] = Word(joined, last.place)
                return
            if (
                self._joins_mark
                and isinstance(before, Word)
                and _spans(before.text, last.text, text)
            ):
                pieces[-2:] = [Word(before.text + last.text + text, before.place)]
                return
        self._joins_mark = self._joins_word
        pieces.append(Word(text, place))
        self._joins_word = True

    def _read_command(self, name: str, place: Place, nodes: Sequence[Node], index: int) -> int:
        """Reads a command and any arguments. Returns the index of the node after them."""
        if name == PARAGRAPH:
            self._add_paragraph(place)
        elif name in names.PLAIN:
            pass
        elif name in names.SPACES:
            self._joins_word = False
            if name == "\\\\":
                return _past_brackets(nodes, index)
        elif name in _PRINTED:
            self._read_characters(_PRINTED[name], place)
        elif name in _ACCENTS and index < len(nodes):
            letters = Writer([nodes[index]], longest=_LONGEST_FOREIGN).text.strip("{}")
            letters = _PRINTED.get(letters, letters)
            if not letters.isalpha() or len(letters) > _LONGEST_FOREIGN:
                self._add(Foreign(name, place))
                return index
            accented = letters[0] + _ACCENTS[name] + letters[1:]
            self._read_characters(unicodedata.normalize("NFC", accented), place)
            return index + 1
        elif name == "\\item":
            return self._read_item(place, nodes, index)
        else:
            return self._read_unknown(name, place, nodes, index)
        return index

    def _read_item(self, place: Place, nodes: Sequence[Node], index: int) -> int:
        self._add(Break(Layout.ITEM, place))
        end = _past_brackets(nodes, index)
        if end > index:
            # The item's own mark, such as (a), is dropped. Any more than that may be a condition.
            mark = self._apart(nodes[index + 1 : end - 1])
            if not _is_a_counter(mark):
                self._add(Foreign(_shortened(f"\\item[{_title_text(mark)}]"), place))
        return end

    def _read_unknown(self, name: str, place: Place, nodes: Sequence[Node], index: int) -> int:
        end = _past_brackets(nodes, index)
        while end < len(nodes) and isinstance(node := nodes[end], Group):
            if node.role is not Role.BRACES:
                break
            end += 1
        arguments = nodes[index:end]
        self._add(Foreign(_shortened(name + _beginning_of(arguments)), place))
        outer, self._unknown_command = self._unknown_command, Foreign(name, place)
        self._apart(arguments)
        self._unknown_command = outer
        return end

    def _apart(self, nodes: Sequence[Node]) -> list[Piece]:
        """Reads nodes for their labels and results, and keeps their pieces out of the text."""
        outer = self._pieces
        pieces: list[Piece] = []
        self._pieces, self._joins_word = pieces, False
        self._read(nodes)
        self._pieces, self._joins_word = outer, False
        return pieces

    def _read_mark(self, mark: Mark) -> None:
        if mark.marking is Marking.LABEL:
            self.label_kinds.setdefault(mark.key, self._labelled)
            if self._takes_label:
                self._passage.labels.append(mark.key)
        elif mark.marking is Marking.REFERENCE:
            self._add(Reference(mark.key, "", mark.place))
        elif mark.marking is Marking.CITATION:
            self._add(Citation(mark.key, mark.place))
        elif mark.marking is Marking.RESTATABLE:
            if self._takes_label:
                self.restatable[mark.key] = self._passage
        else:
            self._add_paragraph(mark.place)
            self._note(mark)

    def _note(self, what: Passage | Mark | Group, heading: Sequence[Piece] = ()) -> None:
        self._passage.events.append(Event(what, len(self._passage.pieces), heading))

    def _read_group(self, group: Group) -> None:
        role = group.role
        if role is Role.INLINE or role is Role.DISPLAY:
            self._read_formula(group)
        elif role is Role.RESULT or role is Role.PROOF:
            self._read_passage(group)
        elif role is Role.ASIDE:
            self._read_aside(group)
        elif role is Role.ENVIRONMENT:
            self._read_environment(group)
        elif role is Role.TITLE:
            self._read_title(group)
        elif role is Role.HEADING:
            self._labelled = "section" if self._passage is self.prose else self._labelled
            heading = self._apart(group.children)
            self._add_paragraph(group.place)
            self._pieces += heading
            self._add_paragraph(group.place)
            self._note(group, heading)
        elif role is Role.FOOTNOTE:
            self._add(Foreign(_shortened(_beginning_of([group])), group.place))
            self._read_labelled(group, "footnote", is_apart=True)
        else:
            self._read(group.children)

    def _read_labelled(self, group: Group, kind: str, is_apart: bool = False) -> None:
        outer = self._labelled, self._takes_label
        self._labelled, self._takes_label = kind, False
        if is_apart:
            self._apart(group.children)
        else:
            self._read(group.children)
        self._labelled, self._takes_label = outer

    def _read_title(self, group: Group) -> None:
        pieces = self._apart(group.children)
        if any(node is group for node in self._passage.group.children[:2]):
            self._passage.title = pieces
            self._passage.title_text = _title_text(pieces)
        else:
            self._pieces += pieces
            self._add_paragraph(group.place)

    def _read_formula(self, group: Group) -> None:
        for part in _split_at_intertext(group.children):
            if isinstance(part, Group):
                self._read(part.children)
                continue
            writer = Writer(arranged(part), keeps_footnotes=False)
            if _depth_of_brackets(writer.text) > limits.MOST_NESTING:
                self.problems.append(problem := Problem(limits.TOO_DEEP_MESSAGE, group.place))
                writer.flaws.append(Flaw("(", group.place, problem))
            for label in writer.labels:
                self.label_kinds.setdefault(label, self._aside or "equation")
            for flaw in writer.flaws:
                self._note_flaw(flaw)
            if writer.flaws:
                self._add(Foreign(_shortened(f"${writer.text}$"), group.place))
            elif formula := writer.formula(group.role is Role.DISPLAY):
                self._add(formula)
            self._read(writer.footnotes)

    def _read_aside(self, group: Group) -> None:
        name = group.declared_as or group.name.removesuffix("@box")
        self.other_environments[name] += not group.is_repeat
        is_nested = self._passage is not self.prose
        self._add_paragraph(group.place)
        if is_nested:
            self._add(Foreign(f"\\begin{{{group.name}}}", group.place))
        self._note(group)
        outer, self._aside = self._aside, group.kind
        self._read_labelled(group, group.kind)
        self._aside = outer
        self._add_paragraph(group.end or group.place)

    def _read_environment(self, group: Group) -> None:
        name, end = group.name.rstrip("*"), group.end or group.place
        self._joins_word = False
        if name in names.LISTS:
            self._add(Break(Layout.LIST_BEGINS, group.place))
            self._read_labelled(group, self._aside or "item")
            self._add(Break(Layout.LIST_ENDS, end))
        elif name == "subequations":
            self._read_labelled(group, self._aside or "equation")
        elif name in names.PLAIN_ENVIRONMENTS:
            self._read(group.children)
        else:
            self._add(Foreign(f"\\begin{{{group.name}}}", group.place))
            if name in names.FLOATS:
                self._read_labelled(group, name, is_apart=True)
            else:
                self._read_labelled(group, self._aside or name)
        self._joins_word = False

    def _read_passage(self, group: Group) -> None:
        outer = self._passage
        passage = Passage(group, outer.group, is_in_aside=bool(self._aside))
        is_result = group.role is Role.RESULT
        if outer is self.prose:
            self._add_paragraph(group.place)
        elif is_result or outer.group.role is Role.PROOF:
            self._add(Foreign(f"\\begin{{{group.name}}}", group.place))
        passage.prose_before = len(self.prose.pieces)
        self._note(passage)
        if is_result:
            self.results.append(passage)
            passage.problems += self._doubts_about(group)
        state = self._pieces, self._labelled, self._takes_label, self._aside
        self._passage, self._pieces, self._aside = passage, passage.pieces, ""
        self._labelled, self._takes_label = group.kind, is_result
        self._read(group.children)
        self._passage = outer
        self._pieces, self._labelled, self._takes_label, self._aside = state
        self._joins_word = False
        while passage.pieces and _is_paragraph(passage.pieces[-1]):
            passage.pieces.pop()

    def _doubts_about(self, result: Group) -> Iterator[Problem]:
        if result.doubt:
            yield result.doubt
        if names.RESULT_WORDS.isdisjoint(result.kind.split()):
            message = f'"{result.kind}" is no known kind of result, so this may assert nothing'
            yield Problem(message, result.place, loses_text=False)
        around = "" if self._passage is self.prose else self._passage.group.kind
        if around := around or self._aside:
            article = "an" if around[0] in "aeiou" else "a"
            yield Problem(
                f"this {result.kind} stands inside {article} {around}, "
                "whose assumptions it may use",
                result.place,
            )
        if command := self._unknown_command:
            message = f"this {result.kind} stands inside {command.text}, which is not known"
            yield Problem(message, command.place)


def _is_a_counter(mark: Sequence[Piece]) -> bool:
    if len(mark) == 1 and isinstance(mark[0], Formula):
        return bool(_MARK_IN_MATH.fullmatch(mark[0].tex)) and is_only_a_label(mark[0].tex)
    words = [each.text for each in mark if isinstance(each, Word)]
    text = "".join(words)
    is_short = len(words) == len(mark) and len(text) <= 20
    return is_short and bool(_ITEM_MARK.fullmatch(text)) and set(text).isdisjoint("<>=")


def _depth_of_brackets(tex: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[][()]|\\[{}]", tex):
        depth = depth + 1 if bracket[-1] in "([{" else max(depth - 1, 0)
        deepest = max(deepest, depth)
    return deepest


def _is_paragraph(piece: Piece) -> bool:
    return isinstance(piece, Break) and piece.layout is Layout.PARAGRAPH


def _joined(first: str, second: str) -> str | None:
    """Returns the one word or mark that two make when no space is between them."""
    if len(first) > _LONGEST_FOREIGN:
        return None
    if first[-1].isalpha() and (second.isalpha() or unicodedata.combining(second[0])):
        return unicodedata.normalize("NFC", first + second)
    if first.isdigit() and second.isdigit():
        return first + second
    if first == second:
        return {"-": "-", "`": '"', "'": '"'}.get(first)
    return None


def _spans(before: str, mark: str, after: str) -> bool:
    """Says whether a mark is inside a word or a number, as in Jensen's and 0.5."""
    if mark == "'":
        return len(before) < _LONGEST_FOREIGN and before[-1].isalpha() and after.isalpha()
    return mark == "." and before.isdigit() and after.isdigit()


def _past_brackets(nodes: Sequence[Node], index: int) -> int:
    """Returns the index after an optional argument that begins here, or else this index."""
    if index < len(nodes) and isinstance(first := nodes[index], tuple) and first[0] == "[":
        for end in range(index, min(index + 100, len(nodes))):
            if isinstance(node := nodes[end], tuple) and node[0] == "]":
                return end + 1
    return index


def _split_at_intertext(nodes: list[Node]) -> Iterator[list[Node] | Group]:
    start = 0
    for index, node in enumerate(nodes):
        if isinstance(node, Group) and node.role is Role.INTERTEXT:
            yield nodes[start:index]
            yield node
            start = index + 1
    yield nodes[start:] if start else nodes


def _beginning_of(nodes: Sequence[Node]) -> str:
    return Writer(nodes, longest=_LONGEST_FOREIGN).text


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_FOREIGN else text[:_LONGEST_FOREIGN] + "…"


def _title_text(pieces: Sequence[Piece]) -> str:
    text = ""
    for piece in pieces:
        if isinstance(piece, Word | Foreign):
            part = piece.text
        elif isinstance(piece, Reference):
            part = piece.key
        elif isinstance(piece, Citation):
            part = f"[{piece.keys}]"
        elif isinstance(piece, Break):
            continue
        else:
            part = f"${piece.tex}$"
        is_close = not text or text[-1] in "(-/" or part in tuple(",.;:)-/'")
        text += part if is_close else " " + part
    return text
