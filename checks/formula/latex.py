"""A formula as LaTeX."""

import re
from collections.abc import Sequence

from margincheck.checks.formula.printing import Binding, as_written, binding
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Earlier,
    Index,
    Logic,
    Named,
    Node,
    Notation,
    Number,
    Order,
    OverKind,
    Random,
    Range,
    Recurrence,
    Variable,
    Word,
    applies,
    name_of,
    shape_of,
)

_SIGNS = {"<": "<", ">": ">", "<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq"}
_SIGNS |= {"<<": r"\preceq", ">>": r"\succeq", "and": r"\wedge", "or": r"\vee"}
_SIGNS |= {"implies": r"\Rightarrow", "iff": r"\Leftrightarrow"}
_SIGNS |= {"all": r"\forall", "any": r"\exists"}
_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i"
    "|[pP]i|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega|ell"
)


def latex(node: Node) -> str:
    match node := _as_shown(node):
        case Number(value, written):
            fraction = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", written.replace("_", ""))
            return re.sub(r"[eE]\+?(.*)", r" \\cdot 10^{\1}", fraction) if value else "0"
        case Apply():
            return _applied(node)
        case Word(definition, arguments) if definition.latex:
            printed = map(latex, arguments)
            return re.sub("%s", lambda _: next(printed, ""), definition.latex)
        case Word(definition, arguments):
            return _call(upright(definition.name), arguments)
        case Notation():
            return _notation(node)
        case Named(name, _, arguments):
            return _call(_symbol(name), arguments)
        case Recurrence():
            return _call(_symbol(node.name), [node.at])
        case Chance(word, body):
            return rf"\mathbb{{{word}}}\left[{latex(body)}\right]"
        case Choice():
            then, condition, otherwise = (_inside(each, Binding.IFF) for each in node.children)
            return rf"{then} \text{{ if }} {condition} \text{{, else }} {otherwise}"
        case Range(_, index, first, last):
            return _under_a_sign(node, rf"{latex(first)} \le {latex(index)} \le {latex(last)}")
        case OverKind(_, index, _, keyword, sizes):
            return _under_a_sign(node, rf"{latex(index)} \in {_call(upright(keyword), sizes)}")
        case Order(left, word, right):
            sign = word if word == "O" else f"\\{word}"
            return f"{latex(left)} = " + _call(
                rf"\tilde{{{sign}}}" if node.is_tilde else sign, [right]
            )
        case Comparison(_, sign):
            return f" {_SIGNS[sign]} ".join(_inside(side, Binding.SUM) for side in node.sides)
        case Logic("not", [operand]):
            return rf"\neg {_inside(operand, Binding.ATOM)}"
        case Logic(word, operands):
            return f" {_SIGNS[word]} ".join(_inside(each, Binding.NOT) for each in operands)
        case Variable() | Index() | Random() | Earlier():
            return _symbol(node.name)
    raise TypeError(f"{type(node).__name__} has no LaTeX")


def _under_a_sign(node: Range | OverKind, values: str) -> str:
    """A large sign, with the index's values and the filters below it."""
    sign = _SIGNS.get(node.word, f"\\{node.word}")
    below = r",\; ".join([values, *map(latex, node.filters)])
    return f"{sign}_{{{below}}} {_inside(node.body, Binding.PRODUCT)}"


def _notation(node: Notation) -> str:
    """A literal is in brackets, and a part or one of several has a subscript."""
    name, first, *others = node.name.partition("[")[0], *node.arguments
    if not name:
        return rf"\left[{', '.join(map(latex, node.arguments))}\right]"
    if others:
        return f"{{{_inside(first, Binding.ATOM)}}}_{{{':'.join(map(latex, others))}}}"
    return f"{{{_symbol(name)}}}_{{{latex(first)}}}"


def _as_shown(node: Node) -> Node:
    """An abbreviation whose name is several words is written out, since it is no symbol."""
    if isinstance(node := as_written(node), Named) and not node.arguments:
        first, *others = re.split(r"_(?!\d+$)", node.name)
        if others[1:] or (others and len(first) > 1 and not _GREEK.fullmatch(first)):
            return _as_shown(node.body)
    return node


def upright(name: str) -> str:
    return r"\mathrm{" + "".join(c if c.isalnum() else r"\_" for c in name) + "}"


def _symbol(name: str) -> str:
    """A word is upright, since italic letters in a row read as a product. x1 has a subscript."""
    if found := re.fullmatch(r"([^\W_]+?)(?:_(\w+)|(\d+))", name):
        return f"{_symbol(found[1])}_{{{_symbol(found[2] or found[3])}}}"
    if _GREEK.fullmatch(name):
        return f"\\{name}"
    return name if name.isdecimal() or (len(name) == 1 and name != "_") else upright(name)


def _call(name: str, arguments: Sequence[Node]) -> str:
    if not arguments:
        return name
    return rf"{name}\left({', '.join(map(latex, arguments))}\right)"


def _inside(node: Node, least: int) -> str:
    # A large sign reaches as far to the right as it can, like a product.
    is_open = isinstance(node := _as_shown(node), Range | OverKind) or name_of(node) in (
        "sum",
        "prod",
    )
    own = Binding.PRODUCT if is_open else binding(node)
    return latex(node) if own >= least else rf"\left({latex(node)}\right)"


def _applied(node: Apply) -> str:
    operands = node.operands
    if node.name == "+":
        signed = (
            f" - {_inside(x.operands[0], Binding.PRODUCT)}"
            if applies(x, "-")
            else f" + {_inside(x, Binding.PRODUCT)}"
            for x in operands[1:]
        )
        return _inside(operands[0], Binding.SUM) + "".join(signed)
    if node.name == "-":
        return f"-{_inside(operands[0], Binding.PRODUCT)}"
    if node.name in ("*", "/"):
        factors: Sequence[Node] = operands if node.name == "*" else [node]
        above = _product([x for x in factors if name_of(x) != "/"])
        below = [x.operands[0] for x in factors if applies(x, "/")]
        return rf"\frac{{{above}}}{{{_product(below)}}}" if below else above
    if not node.operation.latex:
        return _call(upright(node.name), operands)
    least = {"#": Binding.CHOICE, "&": Binding.ATOM}
    return re.sub(
        r"([#&])(\d)", lambda x: _inside(operands[int(x[2]) - 1], least[x[1]]), node.operation.latex
    )


def _product(factors: Sequence[Node]) -> str:
    if len(factors) < 2:
        return latex(factors[0]) if factors else "1"
    first, *others = factors
    printed = _inside(first, Binding.PRODUCT if isinstance(first, Number) else Binding.NEGATIVE)
    has_array = bool(shape_of(first))
    for each in others:
        factor = _inside(each, Binding.POWER)
        is_entrywise, has_array = has_array and shape_of(each), has_array or bool(shape_of(each))
        is_digit = factor.lstrip("{")[0].isdigit()
        printed += (r" \circ " if is_entrywise else r" \cdot " if is_digit else " ") + factor
    return printed
