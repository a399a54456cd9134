"""A formula as LaTeX. Reading that LaTeX gives the same tree again; see docs/latex.md."""

import re
from collections.abc import Sequence
from decimal import Decimal

from margincheck.checks.formula.learning_words import OF_A_LAW
from margincheck.checks.formula.printing import (
    Binding,
    as_written,
    binding,
    hiding_nothing,
    named_parts,
)
from margincheck.checks.formula.scope import FUNCTIONS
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
    rewritten,
    shape_of,
)
from margincheck.checks.formula.words import CLASSES

_SIGNS = {"<": "<", ">": ">", "<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq"}
_SIGNS |= {"<<": r"\preceq", ">>": r"\succeq", "and": r"\land", "or": r"\lor"}
_SIGNS |= {"implies": r"\Rightarrow", "iff": r"\Leftrightarrow"}
_SIGNS |= {"all": r"\forall", "any": r"\exists"}
_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i"
    "|[pP]i|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega|ell|var(epsilon|phi|theta|rho)"
)
_WITH_A_SUBSCRIPT = re.compile(r"([^\W_]+?)(?:_(\w+)|(\d+))")
_ACCENTS = ("hat", "bar", "tilde", "star")
_COMMANDS = {"log", "exp", "sin", "cos", "sinh", "cosh", "tanh", "det", "max", "min"}
_NUMBER_SETS = {"real": r"\mathbb{R}", "integer": r"\mathbb{Z}"}
_LIKE_A_FUNCTION = re.compile(r"(\\lambda|\\sigma|\bk)_\{.*\}$|\bS$")
_MAX_DIGITS = 12  # of a number such as 1e-3, when it is written out
# These are printed with a mark at each end, so that a power plainly belongs to the whole.
_ENCLOSED = ("abs", "norm", "opnorm", "floor", "ceil", "sqrt", "binom", "[]", "I", "eig", "sv")


def latex(formula: Node) -> str:
    names = dict(named_parts(formula))

    def told_apart(node: Node) -> Node:
        """A name such as u1 is upright as a whole, if u with a subscript could mean another."""
        if not isinstance(node, Variable | Random | Named) or names.get(node.name) is not node:
            return node
        found = _WITH_A_SUBSCRIPT.fullmatch(node.name)
        stem = found and names.get(found[1])
        has_entries = stem is not None and (shape_of(stem) or isinstance(stem, Recurrence))
        has_a_twin = found and found[3] and f"{found[1]}_{found[3]}" in names
        is_a_clash = found and found[2] not in _ACCENTS and (has_entries or has_a_twin)
        return Notation(upright(node.name), node) if is_a_clash and _is_a_name(node) else node

    clashes = {node: own for node in names.values() if (own := told_apart(node)) is not node}
    return _printed(rewritten(formula, lambda x: clashes.get(x, x)) if clashes else formula)


def _printed(node: Node) -> str:
    match node := _as_shown(node):
        case Number():
            return _numeral(node)
        case Apply():
            return _applied(node)
        case Word(definition, arguments) if definition.latex:
            printed = map(_printed, arguments)
            return re.sub("%s", lambda _: next(printed, ""), definition.latex)
        case Word(definition, arguments):
            return _call(upright(definition.name), arguments)
        case Notation(spelling, _, arguments):
            return _notation(node) if arguments else spelling
        case Named():
            return _named(node)
        case Recurrence():
            return _call(_symbol(node.name), [node.at])
        case Chance(word, body):
            return rf"\mathbb{{{word}}}\left[{_printed(body)}\right]"
        case Choice():
            return _cases(node)
        case Range() | OverKind():
            return _under_a_sign(hiding_nothing(node))
        case Order(left, word, right):
            sign = word if word == "O" else f"\\{word}"
            order = _call(rf"\tilde{{{sign}}}" if node.is_tilde else sign, [right])
            return f"{_printed(left)} = {order}"
        case Comparison(_, sign):
            return f" {_SIGNS[sign]} ".join(_inside(side, Binding.SUM) for side in node.sides)
        case Logic("not", [operand]):
            return rf"\neg {_inside(operand, Binding.ATOM)}"
        case Logic(word, operands):
            return f" {_SIGNS[word]} ".join(_inside(each, Binding.NOT) for each in operands)
        case Variable() | Index() | Random() | Earlier():
            return _symbol(node.name)
    raise TypeError(f"{type(node).__name__} has no LaTeX")


def _as_shown(node: Node) -> Node:
    """An abbreviation whose name is several words is written out, since it is no symbol.

    The .T of a vector is left out, since it changes nothing.
    """
    node = as_written(node)
    if applies(node, ".T") and len(node.shape) == 1:
        return _as_shown(node.operands[0])
    if isinstance(node, Named) and not (node.arguments or isinstance(node, Notation)):
        first, *others = re.split(r"_(?!\d+$)", node.name)
        if others[1:] or (others and len(first) > 1 and not _GREEK.fullmatch(first)):
            return _as_shown(node.body)
    return node


def _numeral(node: Number) -> str:
    written = node.text.replace("_", "")
    if "/" in written:
        return re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", written)
    if not node.value:
        return "0"
    if not _is_long(node):
        return f"{Decimal(written):f}"
    return re.sub(r"[eE]\+?(.*)", r" \\cdot 10^{\1}", written)


def _is_long(node: Number) -> bool:
    """Whether it has an exponent, and would have too many digits without one."""
    exponent = node.text.lower().partition("e")[2]
    return bool(exponent and node.value) and abs(int(exponent)) > _MAX_DIGITS


def upright(name: str) -> str:
    return r"\mathrm{" + "".join(c if c.isalnum() else r"\_" for c in name) + "}"


def _symbol(name: str) -> str:
    """A word is upright, since italic letters in a row read as a product. x1 has a subscript."""
    if not (found := _WITH_A_SUBSCRIPT.fullmatch(name)):
        return _word(name)
    letter, ending = _word(found[1]), found[2] or found[3]
    if ending not in _ACCENTS:
        return f"{letter}_{{{_word(ending)}}}"
    return f"{{{letter}^*}}" if ending == "star" else f"\\{ending}{{{letter}}}"


def _word(name: str) -> str:
    if _GREEK.fullmatch(name):
        return f"\\{name}"
    return name if name.isdecimal() or (len(name) == 1 and name != "_") else upright(name)


def _bracketed(printed: str) -> str:
    return rf"\left({printed}\right)"


def _call(name: str, arguments: Sequence[Node]) -> str:
    return name + _bracketed(", ".join(map(_printed, arguments))) if arguments else name


def _named(node: Named) -> str:
    if node.name not in FUNCTIONS or not node.arguments:
        return _call(_symbol(node.name), node.arguments)
    printed = list(map(_printed, node.arguments))
    if node.name in (*CLASSES, *OF_A_LAW, "grad"):
        # A function or a law stands here by its name alone, and is never written out.
        place = CLASSES[node.name].parameters.index("f") if node.name in CLASSES else 0
        own = node.arguments[place] if place < len(printed) else None
        if isinstance(own, Named) and not own.arguments:
            printed[place] = _symbol(own.name)
    if node.name == "grad" and len(printed) == 2:
        return rf"\nabla {printed[0]}{_bracketed(printed[1])}"
    return upright(node.name) + _bracketed(", ".join(printed))


def _binding(node: Node) -> Binding:
    """How tightly its LaTeX holds together."""
    match node := _as_shown(node):
        case Range() | OverKind():
            return Binding.CHOICE if node.is_condition else Binding.PRODUCT
        case Word(definition) if node.is_condition:
            is_quantified = definition.latex.startswith((r"\forall", r"\exists"))
            return Binding.CHOICE if is_quantified else Binding.NOT
        case Word(definition) if _is_open(node):
            return Binding.PRODUCT
        case Word(definition) if re.search(r"\^(\w|\{[^{}]*\})$", definition.latex):
            return Binding.POWER
        case Number() if _is_long(node):
            return Binding.PRODUCT
        case Choice():
            return Binding.SUM
        case Apply():
            if _is_an_inner_product(node):
                return Binding.ATOM
            if node.name in ("inv", ".T", "factorial") or _is_a_row(node):
                return Binding.POWER
            return {"%": Binding.SUM, "outer": Binding.PRODUCT}.get(node.name, binding(node))
    return binding(node)


def _inside(node: Node, least: int) -> str:
    return _printed(node) if _binding(node) >= least else _bracketed(_printed(node))


def _is_open(node: Node) -> bool:
    """Whether it reaches as far to the right as it can, as a large sign does."""
    if isinstance(node := _as_shown(node), Word):
        return node.definition.latex.startswith((r"\mathrm{tr}\,", r"\max_", r"\min_"))
    return isinstance(node, Range | OverKind)


def _open_indices(node: Node) -> set[str]:
    """The indices of the large signs that it may end with."""
    if isinstance(node := _as_shown(node), Range | OverKind):
        node = hiding_nothing(node)
        return {node.index.name} | _open_indices(node.body)
    return _open_indices(node.operands[-1]) if applies(node, "*", "-") else set()


def _names(*nodes: Node) -> set[str]:
    return {name for node in nodes for name, _ in named_parts(node)}


def _base(node: Node) -> str:
    """An operand before a script. A call is in brackets, or its argument might seem to have it."""
    node = _as_shown(node)
    if isinstance(node, Apply) and node.name not in _ENCLOSED and not _is_an_inner_product(node):
        arguments = node.operands
    elif isinstance(node, Chance):
        arguments = (node.body,)
    else:
        is_a_word = isinstance(node, Named) and node.name in FUNCTIONS
        arguments = node.arguments if isinstance(node, Named) and is_a_word else ()
    if applies(node, "abs") and node.shape:
        arguments = node.operands
    if len(arguments) == 1 and not _is_a_name(arguments[0]):
        return _bracketed(_printed(node))
    return _inside(node, Binding.ATOM)


def _is_a_name(node: Node) -> bool:
    if isinstance(node := _as_shown(node), Named):
        return not node.arguments
    return isinstance(node, Variable | Index | Random)


def _under_a_sign(node: Range | OverKind) -> str:
    """A large sign, with the index's values and the filters below it."""
    sign, index = _SIGNS.get(node.word, f"\\{node.word}"), _printed(node.index)
    if isinstance(node, Range) and node.word in ("sum", "prod") and not node.filters:
        scripts = f"_{{{index}={_printed(node.first)}}}^{{{_printed(node.last)}}}"
    else:
        below = r",\; ".join([rf"{index} \in {_values(node)}", *map(_printed, node.filters)])
        scripts = f"_{{{below}}}"
    body = _as_shown(node.body)
    if node.is_condition:
        return f"{sign}{scripts} {_inside(body, Binding.COMPARISON)}"
    # A last factor without the index would seem to stand outside.
    is_loose = _last_factor(body) is not body and node.index not in _last_factor(body).unbound
    is_rebound = applies(body, "*", "-") and node.index.name in _open_indices(body)
    if (is_loose and node.word != "sum") or is_rebound:
        return f"{sign}{scripts} {_bracketed(_printed(body))}"
    return f"{sign}{scripts} {_inside(body, Binding.PRODUCT)}"


def _last_factor(node: Node) -> Node:
    if applies(node, "*", "-", "@", "outer") and _binding(node) < Binding.POWER:
        return _last_factor(node.operands[-1])
    return node


def _values(node: Range | OverKind) -> str:
    if isinstance(node, Range):
        first, last = _printed(node.first), _printed(node.last)
        return f"[{last}]" if first == "1" else rf"\{{{first}, \dots, {last}\}}"
    if node.keyword in ("vector", "matrix"):
        return r"\mathbb{R}^{" + r" \times ".join(map(_printed, node.sizes)) + "}"
    return _NUMBER_SETS.get(node.keyword) or _call(upright(node.keyword), node.sizes)


def _table(name: str, lines: Sequence[Sequence[str]]) -> str:
    body = r" \\ ".join(" & ".join(line) for line in lines)
    return rf"\begin{{{name}}} {body} \end{{{name}}}"


def _cases(node: Node) -> str:
    lines = []
    while isinstance(node, Choice):
        lines.append([_printed(node.then), rf"\text{{if }} {_printed(node.condition)}"])
        node = _as_shown(node.otherwise)
    return _table("cases", [*lines, [_printed(node), r"\text{otherwise}"]])


def _notation(node: Notation) -> str:
    """A literal is a table, and a part or one of several has a subscript."""
    name, first, *others = node.name.partition("[")[0], *node.arguments
    if not name:
        return _literal(node.arguments)
    if others:
        return f"{_before_a_subscript(first)}_{{{':'.join(map(_printed, others))}}}"
    return f"{_braced_if_needed(_symbol(name))}_{{{_place(first)}}}"


def _literal(entries: Sequence[Node]) -> str:
    if not shape_of(entries[0]):
        return _table("pmatrix", [[_printed(each)] for each in entries])
    rows = [x.arguments for x in entries if isinstance(x, Notation) and x.name.startswith("[")]
    # A table with one row or one column is read as a vector.
    if len(rows) == len(entries) > 1 and len(rows[0]) > 1:
        return _table("pmatrix", [list(map(_printed, row)) for row in rows])
    return _table("pmatrix", [[rf"{_base(each)}^\top"] for each in entries])


def _braced_if_needed(symbol: str) -> str:
    return f"{{{symbol}}}" if "_" in symbol else symbol


def _before_a_subscript(array: Node) -> str:
    return _braced_if_needed(_printed(array)) if _is_a_name(array) else _bracketed(_printed(array))


def _place(node: Node) -> str:
    """In a subscript, two letters side by side would be two indices."""
    if applies(node := _as_shown(node), "*") and all(map(_is_a_name, node.operands)):
        return r" \cdot ".join(map(_printed, node.operands))
    return _printed(node)


def _entry(array: Node, *places: Node) -> str:
    base, printed = _before_a_subscript(array), ",".join(map(_place, places))
    is_a_row = len(places) < len(shape_of(array))
    if is_a_row and not re.fullmatch(r"(\w|\\[a-z]+)( [-+] .*)?", printed):
        return _bracketed(rf"{base}_{{{printed},:}}^\top")  # A_{12} would be an entry
    return f"{base}_{{{printed}}}"


def _applied(node: Apply) -> str:
    operands = node.operands
    match node.name:
        case "+":
            return _sum(operands)
        case "-":
            return f"-{_printed(operands[0]) if _is_open(operands[0]) else _factor(operands[0])}"
        case "*" | "/":
            return _quotients(operands if node.name == "*" else [node])
        case "@":
            return _matrix_product(node)
        case "%":
            return r" \bmod ".join(map(_factor, operands))
        case "outer":
            return rf"{_factor(operands[0])}\,{_base(operands[1])}^\top"
        case "^":
            return _power(*operands)
        case "[]":
            return _entry(*operands)
        case "abs" if node.shape:
            return _call(upright("abs"), operands)
    if not node.operation.latex:
        return _call(f"\\{node.name}" if node.name in _COMMANDS else upright(node.name), operands)
    ways = {"#": _printed, "&": _base}
    return re.sub(
        r"([#&])(\d)", lambda x: ways[x[1]](operands[int(x[2]) - 1]), node.operation.latex
    )


def _factor(node: Node) -> str:
    return _inside(node, Binding.POWER)


def _sum(terms: Sequence[Node]) -> str:
    printed = ""
    for place, term in enumerate(terms):
        sign = " + " if place else ""
        if place and applies(term, "-"):
            sign, term = " - ", term.operands[0]
        own = _inside(term, Binding.PRODUCT)
        # A later term that reads a large sign's index would seem to stand under that sign.
        indices = _open_indices(term)
        seems_to_go_on = indices and not indices.isdisjoint(_names(*terms[place + 1 :]))
        is_unclear = seems_to_go_on or (place and own.startswith("-"))
        printed += sign + (_bracketed(own) if is_unclear else own)
    return printed


def _power(base: Node, exponent: Node) -> str:
    below, above, axes = _base(base), _printed(exponent), len(shape_of(base))
    if axes == 1:
        above = rf"\circ {_inside(exponent, Binding.POWER)}"
    elif axes == 2 and above in ("T", "-T"):
        above = {"T": "+T", "-T": "-(T)"}[above]  # A^T would be a transpose
    elif applies(_as_shown(base), "[]") and above.startswith(("-", r"\frac{-")):
        below = _bracketed(below)  # or it might be an entry of the inverse
    return f"{below}^{{{above}}}"


def _is_a_row(node: Node) -> bool:
    """Whether it is a vector times a matrix, which LaTeX writes as a row."""
    node = _as_shown(node)
    return applies(node, "@") and [len(shape_of(each)) for each in node.operands] == [1, 2]


def _is_an_inner_product(node: Apply) -> bool:
    return node.name == "@" and not node.shape and not _is_a_row(node.operands[0])


def _as_a_row(node: Node) -> str:
    if _is_a_row(node := _as_shown(node)):
        return f"{_as_a_row(node.children[0])} {_factor(node.children[1])}"
    return rf"{_base(node)}^\top"


def _matrix_product(node: Apply) -> str:
    left, right = map(_as_shown, node.operands)
    if _is_an_inner_product(node):
        return rf"\left\langle {_printed(left)}, {_printed(right)}\right\rangle"
    if _is_a_row(node):
        return rf"{_bracketed(_as_a_row(node))}^\top"
    if _is_a_row(left):
        return f"{_as_a_row(left)} {_factor(right)}"
    return rf"{_printed(left) if name_of(left) == '@' else _factor(left)}\,{_factor(right)}"


def _quotients(operands: Sequence[Node]) -> str:
    """The factors keep their order, so a/b*c is a fraction times c."""
    pieces: list[tuple[str, bool]] = []  # the LaTeX of each, and whether it is an array
    run: list[Node] = []  # the factors since the last fraction
    for each in operands:
        if not applies(each, "/"):
            run.append(each)
            continue
        below, is_first = each.operands[0], not pieces
        is_array = any(map(shape_of, run)) or (not run and any(x for _, x in pieces))
        if len(shape_of(below)) == 2:
            left = _side_by_side([*pieces, *_factors(run, is_first=is_first)]) or "1"
            pieces = [(rf"{left} \oslash {_factor(below)}", True)]
        else:
            if run:
                above = _numerator(run, is_first=is_first)
            else:
                above, pieces = _side_by_side(pieces) or "1", []
            pieces.append(
                (rf"\frac{{{above}}}{{{_printed(below)}}}", is_array or bool(shape_of(below)))
            )
        run = []
    return _side_by_side([*pieces, *_factors(run, is_first=not pieces, is_last=True)])


def _numerator(run: Sequence[Node], *, is_first: bool) -> str:
    if len(run) == 1:
        own = _binding(run[0])
        joins_the_product = name_of(_as_shown(run[0])) == "*"
        is_enclosed = own > Binding.NEGATIVE or _is_open(run[0]) or applies(run[0], "+")
        if is_enclosed or (is_first and not joins_the_product):
            return _printed(run[0])
    return _side_by_side(_factors(run, is_first=is_first, is_last=True))


def _factors(
    run: Sequence[Node], *, is_first: bool, is_last: bool = False
) -> list[tuple[str, bool]]:
    """`is_first` and `is_last` say whether these factors begin and end the whole product."""
    found = []
    for place, each in enumerate(run):
        printed = _factor(each)
        if is_first and not place and (isinstance(each, Number) or applies(each, "-")):
            printed = printed if _is_open(_last_factor(each)) else _printed(each)
        elif is_last and place == len(run) - 1 and _is_open(each):
            printed = _printed(each)
        found.append((printed, bool(shape_of(each))))
    return found


def _side_by_side(pieces: Sequence[tuple[str, bool]]) -> str:
    printed, has_array = "", False
    for piece, is_array in pieces:
        # A bracket after a subscript would seem to hold an argument, as in λ₁(A).
        seems_called = piece.startswith(r"\left(") and _LIKE_A_FUNCTION.search(printed)
        needs_a_dot = piece.lstrip("{")[0].isdigit() or seems_called
        if printed:
            printed += r" \circ " if has_array and is_array else r" \cdot " if needs_a_dot else " "
        printed, has_array = printed + piece, has_array or is_array
    return printed
