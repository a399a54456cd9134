"""What the layout of a formula's rows says: tags that are more than labels, and wide gaps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.tree import Group, Node, Role, place_of

_RELATIONS = {"<", ">", "=", "≤", "≥", "≠", "∈"} | names.commands(
    """le leq leqslant leqq ge geq geqslant geqq ne neq lt gt in notin prec preceq succ succeq
    preccurlyeq succcurlyeq lesssim gtrsim asymp sim approx equiv coloneqq triangleq nleq ngeq
    nless ngtr subset subseteq ll gg overset stackrel"""
)
_JOINING = _RELATIONS | set("+-*/,;:&^_")
_JOINING |= names.commands("cdot times div pm mp circ odot vee wedge land lor quad qquad")
_WIDTHS = {" ": 0, "~": 1, "\\ ": 1, "\\,": 1, "\\:": 1, "\\>": 1, "\\;": 2}
_WIDTHS |= {"\\thinspace": 1, "\\medspace": 1, "\\space": 1, "\\thickspace": 2, "\\enspace": 4}
_WIDE = 4
_DECORATION = re.compile(
    r"\\(?:eq|c|C|auto)?ref ?\{[^{}]*\}|[_^](?:\{[^{}<>=\\]*\}|\\?\w+)"
    r"|\\(?:the[a-z]+|text[a-z]*|math[a-z]+|ensuremath|bf|rm|it|sc|(?:big)?star|ast|d?dag(?:ger)?"
    r"|[a-z]+suit|bullet|circ|diamond|square|triangle|sharp|flat|prime|[#,;! ])(?![A-Za-z])"
)
_SHORT_NAME = re.compile(r"[\W\d]*(\\?[^\W\d_]+(?:-+[^\W\d_]+)*)?[\W\d]*")
_QUALIFIERS = names.words(
    """whp as ae iid eventually asymptotically approximately otherwise else even odd false wrong
    conjecture conjectured assumption assumed hypothesis wlog \\forall \\exists \\to"""
)


def is_only_a_label(tex: str) -> bool:
    """Says whether a tag or an item's mark is a number, a symbol or one short name."""
    bare = _DECORATION.sub("", tex)
    if len(bare) > 40 or "?" in bare or not _RELATIONS.isdisjoint(re.findall(r"\\\w+|.", bare)):
        return False
    found = _SHORT_NAME.fullmatch(bare)
    if found is None or re.search(r"\\(?:n?[lg]eq?|n?in|neq?)\d", bare):
        return False
    return (found[1] or "").lower() not in _QUALIFIERS


def arranged(nodes: Sequence[Node]) -> list[Node]:
    """Moves each tag to the end of its row, and turns a gap that parts two formulas into \\quad."""
    result: list[Node] = []
    for is_break, run in groupby(nodes, lambda node: _text(node) == "\\\\"):
        row = list(map(_arranged_within, run))
        tags = [node for node in row if _is_tag(node)]
        result += row if is_break else [*_with_quads([x for x in row if not _is_tag(x)]), *tags]
    return result


def _arranged_within(node: Node) -> Node:
    if isinstance(node, Group) and node.is_math:
        return replace(node, children=arranged(node.children))
    return node


def _with_quads(row: list[Node]) -> Iterator[Node]:
    relations = [index for index, node in enumerate(row) if _is_relation(node)]
    end = 0
    for is_gap, run in groupby(row, lambda node: _text(node) in _WIDTHS):
        nodes = list(run)
        start, end = end, end + len(nodes)
        if (
            is_gap
            and relations
            and relations[0] < start < relations[-1]
            and sum(_WIDTHS[_text(node)] for node in nodes) >= _WIDE
            and not any(_text(x) in _JOINING or _is_relation(x) for x in (row[start - 1], row[end]))
        ):
            yield from ((text, place_of(nodes[0]), None) for text in (" ", "\\quad", " "))
        else:
            yield from nodes


def _text(node: Node) -> str:
    return node[0] if isinstance(node, tuple) else ""


def _is_tag(node: Node) -> bool:
    return isinstance(node, Group) and node.role is Role.TAG


def _is_relation(node: Node) -> bool:
    if isinstance(node, Group) and node.children:
        return _text(node.children[-1]) in _RELATIONS
    return _text(node) in _RELATIONS
