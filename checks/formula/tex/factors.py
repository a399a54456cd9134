"""One factor of a product: a number, a symbol, a group or a fraction, with its scripts."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from margincheck.checks.formula.printing import Binding, text
from margincheck.checks.formula.tex import environments, functions, large_signs, symbols, terms
from margincheck.checks.formula.tex.cursor import CLOSERS, END, OPENERS, outermost, split, texts
from margincheck.checks.formula.tex.dots import DOTS
from margincheck.checks.formula.tex.errors import either
from margincheck.checks.formula.tex.layout import CONNECTIVES, RELATIONS
from margincheck.checks.formula.tex.names import subscript_name, symbol_at
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import (
    CLOSING,
    GREEK,
    MIDDLE,
    OPENING,
    RAISED_FIRST,
    Token,
)
from margincheck.checks.formula.tree import shape_of
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

BRACKETS = {"(": ")", "[": "]", r"\{": r"\}"}
_ROUNDINGS = {r"\lfloor": ("floor", r"\rfloor"), r"\lceil": ("ceil", r"\rceil")}
_COMMANDS = {r"\frac", r"\sqrt", r"\binom", r"\infty", r"\nabla"}
_BETWEEN_TERMS = {*RELATIONS, *CONNECTIVES, END, ",", "+", "&", "\\\\"}
_MATRIX_NORMS = {"F": "norm", "Fro": "norm", "fro": "norm", "2": "opnorm", "op": "opnorm"}
_SCIENTIFIC = re.compile(r"[eE][-+]?[0-9]+")


def starts_here(parser: "Parser") -> bool:
    """Whether the next token begins a factor."""
    token = parser.peek()
    if token.text in ("|", r"\|"):
        return token.side == OPENING or not (token.side or token.text == parser.open_bar)
    return (
        token.is_number
        or token.text in OPENERS
        or token.text in _COMMANDS
        or token.text in functions.COMMANDS
        or token.text in large_signs.SIGNS
        or token.text.startswith(r"\begin{")
        or symbol_at(parser.row, parser.at) is not None
    )


def factor(parser: "Parser") -> Term:
    with parser.deeper(), parser.blaming(parser.peek()):
        return with_scripts(parser, primary(parser))


def primary(parser: "Parser") -> Term:
    """A factor without the powers that follow it."""
    token = parser.peek()
    if found := symbols.named(parser):
        return found
    if token.is_number:
        if re.match(r"0\d", token.text):
            raise InvalidInput("write a long number without commas or spaces")
        return terms.numeral(parser.take().text)
    if token.text in BRACKETS:
        return _bracketed(parser)
    if token.text in ("|", r"\|") and token.side not in (CLOSING, MIDDLE):
        return _between_bars(parser)
    if token.text in large_signs.SIGNS and large_signs.starts_here(parser):
        return large_signs.large_sign(parser)
    if token.text in functions.COMMANDS:
        return functions.applied(parser, parser.take().text[1:])
    if token.text.startswith(r"\begin{"):
        return environments.environment(parser)
    if token.text == "{":
        return _braced(parser)
    if token.text not in (*_COMMANDS, *_ROUNDINGS, r"\langle"):
        raise parser.unexpected()
    return _command(parser, parser.take().text)


def _command(parser: "Parser", command: str) -> Term:
    match command:
        case r"\infty":
            return Term("oo", is_symbol=True)
        case r"\nabla":
            return symbols.gradient(parser)
        case r"\frac" | r"\binom":
            rows = [parser.argument(), parser.argument()]
            if command == r"\frac" and all(map(_is_a_differential, rows)) and rows[1][1:]:
                raise InvalidInput(r"this may be a derivative; write f'(x), or d \cdot x below")
            above, below = map(parser.value_of, rows)
            if command == r"\binom":
                return terms.called("binom", above, below, shape=terms.widest([above, below]).shape)
            if parser.next in ("^", "!"):
                raise InvalidInput("put a fraction in brackets before a power or a factorial")
            return terms.divided(above, below)
        case r"\sqrt":
            return _root(parser)
        case r"\langle":
            with parser.in_a_group():
                pair = parser.listed()
            parser.expect(r"\rangle")
            if len(pair) == 2 and parser.accept("_"):
                return _weighted(pair[0], pair[1], parser.value_of(parser.argument()))
            if len(pair) != 2:
                raise InvalidInput(r"write an inner product as \langle u, v \rangle")
            if all(each.is_number for each in pair):
                raise InvalidInput("an inner product takes two vectors, or two matrices")
            return terms.inner_product(*pair)
    name, closer = _ROUNDINGS[command]
    with parser.in_a_group():
        inner = parser.expression()
    parser.expect(closer)
    return functions.of_each_entry(name, inner)


def _weighted(left: Term, right: Term, weights: Term) -> Term:
    """uᵀAv, for an inner product or a norm that has the matrix A as its subscript."""
    if not (left.is_vector and right.is_vector and weights.is_matrix):
        raise InvalidInput("the subscript of an inner product of two vectors is a matrix")
    row = terms.transposed(replace(left, is_row=False))
    return terms.multiplied(terms.multiplied(row, weights), replace(right, is_row=False))


def _is_a_differential(row: list[Token]) -> bool:
    """Whether it is a d, alone or before a symbol."""
    first = symbol_at(row, 0)
    if first is None or first.name != "d":
        return False
    return first.end == len(row) or symbol_at(row, first.end) is not None


def _root(parser: "Parser") -> Term:
    degree = None
    if parser.accept("["):
        with parser.in_a_group():
            degree = parser.sum()
        parser.expect("]")
    inner = parser.value_of(row := parser.argument())
    _require_all_of_it(parser, row, "sqrt({})")
    if degree is not None:
        exponent = terms.divided(terms.numeral(1), degree)
        if not (degree.is_numeral and degree.text[-1] in "02468"):
            parser.guesses.append("A root of a negative number is taken to have no value.")
        return terms.raised(inner, exponent)
    if inner.is_matrix:
        return terms.called("sqrtm", inner, shape=inner.shape)
    return functions.of_each_entry("sqrt", inner)


def _require_all_of_it(parser: "Parser", row: list[Token], form: str) -> None:
    """Without braces an argument is one character, as in x^10, which is seldom what was meant."""
    last, after = row[-1], parser.peek()
    rest = re.match(r"\.?[0-9]+", parser.tex[last.end :])
    if last.is_number and after.start == last.end and rest and parser.peek(1).text != "^":
        whole, cut = form.format(last.text + rest[0]), f"{form.format(last.text)}*{rest[0]}"
        raise either(whole, cut, "add braces")
    word = re.match(r"[A-Za-z]{2,}", parser.tex[last.start :])
    if word and after.start == last.end and word[0] in parser.vocabulary.names:
        raise either(form.format(word[0]), f"{form.format(last.text)}*…", "add braces")


def require_no_compound_number(parser: "Parser", before: Term) -> None:
    """Refuses a numeral that goes on as 2½ or as 1e-3 does."""
    if not before.is_numeral:
        return
    token = parser.peek()
    if token.start == parser.peek(-1).end and (rest := _SCIENTIFIC.match(parser.tex, token.start)):
        readings = before.text + rest[0], f"{before.text}*{rest[0][0]} {rest[0][1:]}"
        raise parser.refusal(either(*readings, "write 10^{-3}, or add a space"))
    if token.text == r"\frac":
        start = parser.at
        parser.take()
        parts, parser.at = [texts(parser.argument()) for _ in range(2)], start
        if all(len(each) == 1 and each[0].isdecimal() for each in parts):
            fraction = f"{parts[0][0]}/{parts[1][0]}"
            readings = f"{before.text} + {fraction}", f"{before.text}*{fraction}"
            raise parser.refusal(either(*readings, r"write + or \cdot"))


def group(parser: "Parser", *separators: str) -> list[Term]:
    """What stands between the brackets that open here, with commas between."""
    closer = BRACKETS[parser.take().text]
    with parser.in_a_group():
        found = parser.listed(*separators)
    parser.expect(closer)
    return found


def _bracketed(parser: "Parser") -> Term:
    opener = parser.next
    if parser.peek(1).text in environments.BARE_TABLES:
        return environments.bracketed_table(parser)
    found = group(parser)
    if len(found) == 1 and found[0] is not DOTS:
        is_lone = found[0].is_symbol and found[0].names.isdisjoint(parser.vocabulary.uses)
        if opener != "(" and is_lone and parser.next not in ("_", "^"):
            raise InvalidInput("these brackets may mean a set, a part of a number or an entry")
        return terms.in_brackets(found[0])
    if opener != "[" or DOTS in found:
        raise InvalidInput(r"a tuple or a set is not read; write a vector with \begin{pmatrix}")
    terms.require_numbers("a list", *found)
    return terms.transposed(environments.literal(found))


def _braced(parser: "Parser") -> Term:
    """Braces are not printed, so what they group must be what a reader sees as one."""
    before, row = parser.peek(-1).text, parser.argument()
    for sign in (r"\over", r"\choose"):
        if len(halves := split(row, sign)) == 2:
            above, below = map(parser.value_of, halves)
            if sign == r"\choose":
                return terms.called("binom", above, below)
            return terms.divided(above, below)
    inner, after = parser.whole(row, parser.expression), parser.next
    outer = [row[place].text for place in outermost(row)]
    is_a_whole_term = before in (*_BETWEEN_TERMS, *OPENERS) and (
        after in (*_BETWEEN_TERMS, *CLOSERS, "-")
    )
    is_a_sum = inner.binding <= Binding.SUM or outer[0] in ("+", "-")
    is_hidden = inner.binding != Binding.CHOICE and is_a_sum and not is_a_whole_term
    is_raised = after in ("^", "_", "!") and inner.binding == Binding.PRODUCT
    if is_hidden or is_raised:
        raise either(f"({inner.text})", inner.text, "braces are not printed, so write brackets")
    if "/" in outer and starts_here(parser):
        raise InvalidInput(r"it is not plain where this quotient ends; write \frac")
    return inner


def _between_bars(parser: "Parser") -> Term:
    if _is_a_doubled_bar(parser):
        parser.at += 2
        with parser.in_a_group("|"):
            inner = parser.expression()
        parser.expect("|")
        parser.expect("|")
        if inner.is_number:
            raise InvalidInput(r"|| around a number is not read; write \left| and \right|")
        return _norm(parser, inner)
    opener = parser.take()
    if not any(parser.row[at].text == opener.text for at in outermost(parser.row, parser.at)):
        raise InvalidInput("this bar is not closed; conditioning is not in the language")
    with parser.in_a_group(opener.text):
        inner = parser.expression()
    parser.expect(opener.text)
    terms.require_values(inner)
    if opener.text == r"\|":
        return _norm(parser, inner)
    if inner.shape:
        other = "det" if inner.is_square else "norm"
        advice = rf"write \operatorname{{abs}}, or \operatorname{{{other}}}"
        raise either(f"abs({inner.plain})", f"{other}({inner.plain})", advice)
    return terms.called("abs", inner)


def _is_a_doubled_bar(parser: "Parser") -> bool:
    """Whether || opens a norm here, which is so if the next bars are a pair too."""
    row, at = parser.row, parser.at
    if texts(row[at : at + 2]) != ["|", "|"]:
        return False
    closer = next((x for x in outermost(row, at + 2) if row[x].text == "|"), len(row))
    is_nested = row[at + 1].side == OPENING and texts(row[closer + 2 : closer + 3]) != ["_"]
    return texts(row[closer : closer + 2]) == ["|", "|"] and closer > at + 2 and not is_nested


def _norm(parser: "Parser", inner: Term) -> Term:
    if inner.is_number and parser.vocabulary.randoms_in(inner):
        if parser.next == "_":
            raise InvalidInput(r"write a norm of a random number as a mean, with \mathbb{E}")
        parser.guesses.append(f"The norm of the random number {inner.plain} is its absolute value.")
    if not parser.accept("_"):
        if inner.is_matrix:
            parser.guesses.append(f"The norm of the matrix {inner.plain} is its operator norm.")
        return terms.called("opnorm" if inner.is_matrix else "norm", inner)
    row = parser.argument()
    if texts(row[:2]) == [r"\ell", "_"]:
        row = [each for each in row[2:] if each.text not in ("{", "}")]
    label = subscript_name(tuple(row))
    if inner.is_matrix:
        if label not in _MATRIX_NORMS:
            raise InvalidInput("of the norms of a matrix, only those with F, 2 and op are read")
        return terms.called(_MATRIX_NORMS[label], inner)
    if texts(row) == ["2"]:
        return terms.called("norm", inner)
    is_a_word = row[1:] and all(each.is_letter for each in row)
    if is_a_word and row[0].end == row[1].start and label not in parser.vocabulary.names:
        raise InvalidInput(f"the norm {label} is not known")
    order = parser.value_of(row)
    if order.is_matrix and inner.is_vector:
        return terms.called("sqrt", _weighted(inner, inner, order))
    terms.require_numbers("a norm's subscript", order)
    if inner.is_vector and not order.is_numeral and order.text == text(inner.shape[0]):
        parser.guesses.append(f"The subscript {order.text} gives a p-norm, and no empirical norm.")
    return terms.called("norm", inner, order)


def with_scripts(parser: "Parser", base: Term) -> Term:
    """The term with the subscript, the power and the factorial that follow it."""
    if parser.next == "_":
        with parser.blaming(parser.take()):
            base = symbols.subscripted(parser, base, parser.argument())
    if parser.next == "^":
        with parser.blaming(sign := parser.take()):
            base = _with_superscript(parser, base, parser.argument(), sign.side == RAISED_FIRST)
    if parser.next == "!":
        mark, after = parser.take(), parser.peek()
        if after.text == "=" and after.start == mark.end:
            readings = f"{base.text} != …", f"factorial({base.plain}) == …"
            raise parser.refusal(either(*readings, r"write \ne, or add a space"), mark)
        base = functions.of_each_entry("factorial", base)
    return base


def is_a_label(row: list[Token]) -> bool:
    """Whether a superscript is all in round brackets, as that of x^{(t)} is."""
    return row[0].text == "(" and len(list(outermost(row))) == 1


def exponent_of(parser: "Parser", row: list[Token]) -> Term:
    is_arithmetic = any(x.text in ("/", r"\frac") or x.text in GREEK for x in row[2:-1])
    if is_a_label(row) and not is_arithmetic:
        raise InvalidInput("a superscript in round brackets is a label, and not a power")
    return parser.value_of(row)


def _with_superscript(parser: "Parser", base: Term, row: list[Token], is_first: bool) -> Term:
    signs = [each.words or each.text for each in row if each.text not in ("{", "}")]
    is_upright = signs[-2:-1] in ([r"\mathrm"], [r"\mathsf"], [r"\rm"], [r"\sf"])
    if is_upright or row[-1].words:
        signs = [r"\top" if x == "T" else x for x in signs if x in ("T", "-") or len(signs) > 3]
    if signs in (["T"], ["-", "T"]) and base.shape:
        meaning = parser.vocabulary.formula_of("T")
        if base.is_square and meaning is not None and not shape_of(meaning):
            power = f"{base.inside(Binding.ATOM)}^{''.join(signs)}"
            raise either(terms.transposed(base).text, power, r"write ^\top, or ^{+T}")
        signs[-1] = r"\top"
    match signs:
        case [r"\top"]:
            return terms.transposed(base)
        case ["-", r"\top"] if base.is_matrix:
            return terms.transposed(terms.called("inv", base, shape=base.shape))
        case [r"\dagger"] if base.is_matrix:
            return terms.called("pinv", base, shape=base.shape[::-1])
        case [r"\dagger" | "+", "/", "2"] if base.is_square:
            inverse = terms.called("pinv", base, shape=base.shape)
            return terms.called("sqrtm", inverse, shape=base.shape)
        case ["0"]:
            parser.guesses.append(f"The superscript 0 of {base.text} is a power, and no label.")
        case ["+"] if base.bracketed and base.is_number:
            return terms.called("max", base, terms.numeral(0))
        case [r"\circ" | r"\odot", _, *_] if base.is_vector:
            return terms.to_the_power(base, parser.value_of(row[1:]))
        case ["+"] | ["-"]:
            raise InvalidInput("this sign is no power; write a positive part as (x)_+")
    is_e = base.text == "e" and "e" not in parser.vocabulary.names
    takes_no_label = is_e or base.is_numeral or (base.bracketed and len(row) > 3)
    exponent = parser.value_of(row) if takes_no_label else exponent_of(parser, row)
    _require_all_of_it(parser, row, f"{base.inside(Binding.ATOM)}^{{}}")
    if is_e and exponent.is_matrix:
        return terms.called("expm", exponent, shape=exponent.shape)
    if base.matrix and (exponent.text.startswith("-") or (is_first and base.matrix.is_square)):
        power, matrix = f"^{exponent.inside(Binding.NEGATIVE)}", base.matrix.inside(Binding.ATOM)
        raise either(base.text + power, f"({matrix}{power}){base.text.removeprefix(matrix)}")
    found = terms.raised(base, exponent)
    if base.is_symbol and base.names and base.is_number:
        symbols.note_a_possible_call(parser, found)
    return found
