"""Named functions, means and probabilities, and how far the argument of each reaches."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from margincheck.checks.formula.learning_words import OF_A_LAW
from margincheck.checks.formula.printing import Binding, text
from margincheck.checks.formula.scope import FUNCTIONS, ORDERS, Law
from margincheck.checks.formula.tex import dots, factors, large_signs, symbols, terms
from margincheck.checks.formula.tex.cursor import nesting, outermost, split, texts, unbraced
from margincheck.checks.formula.tex.errors import either
from margincheck.checks.formula.tex.names import Symbol, subscript_name, symbol_at
from margincheck.checks.formula.tex.terms import Reach, Term
from margincheck.checks.formula.tex.tokens import Token, argument_end
from margincheck.checks.formula.tree import Random, shape_of
from margincheck.checks.formula.words import CLASSES
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

_OF_EACH_ENTRY = {"log", "log2", "exp", "sin", "cos", "sinh", "cosh", "tanh", "erf", "sign"}
_OF_EACH_ENTRY |= {"sqrt", "abs", "floor", "ceil", "Phi", "Gamma", "lambertw", "factorial"}
_OF_A_MATRIX = {"trace", "det", "rank"}
_WITHOUT_BRACKETS = {*_OF_EACH_ENTRY, *_OF_A_MATRIX, "diag", "tan", "Var"}
_OTHER_NAMES = {"ln": "log", "tr": "trace", "Tr": "trace", "Trace": "trace", "sgn": "sign"}
_OTHER_NAMES |= {"Pr": "P", "Prob": "P", "P_bb": "P", "E_bb": "E", "var": "Var", "V_bb": "Var"}
_OTHER_NAMES |= {"KL": "kl", "Diag": "diag", "Rank": "rank", "rk": "rank"}
_ORDERS = {**{x: x for x in ORDERS}, "O_cal": "O", "O_cal_tilde": "Otilde", "O_tilde_cal": "Otilde"}
_ORDERS |= {f"{word}_tilde": f"{word}tilde" for word in ("O", "Omega", "Theta")}
_NAMES = "log ln exp sin cos tan sinh cosh tanh det max min sup inf Pr tr Tr trace rank diag"
COMMANDS = {f"\\{name}" for name in f"{_NAMES} sign sgn erf E Var KL".split()}


def is_known(word: str) -> bool:
    return word in FUNCTIONS or word in _OTHER_NAMES or word == "tan"


def starts_here(parser: "Parser") -> bool:
    """Whether a named function or a large sign comes next, which ends an argument before it."""
    if parser.next in COMMANDS or parser.next in large_signs.SIGNS:
        return True
    symbol = symbol_at(parser.row, parser.at)
    if symbol is None or parser.vocabulary.declared(symbol._replace(subscript=())):
        return False
    return is_known(symbol.base) and symbol.base != "I"


def passes_over(parser: "Parser", name: str) -> bool:
    """Whether a prelude's word, such as trace, stands here for the function of that name."""
    if not is_known(name) or parser.vocabulary.is_own(name) or parser.next != "(":
        return False
    start, found = parser.at, factors.group(parser)
    parser.at = start
    return any(each.shape for each in found)


def by_its_symbol(parser: "Parser", symbol: Symbol) -> Term | None:
    """The function that an undeclared symbol stands for, applied to what follows."""
    base, subscript = symbol.base, unbraced(symbol.subscript)
    has_bracket = _bracket_follows(parser)
    has_an_event = parser.next in (r"\{", "[") or texts(subscript[:1]) in ([r"\{"], ["["])
    if base in ("1", "1_bb", "I_bb") or (base == "I" and has_an_event):
        return _indicator(parser, subscript, has_bracket=has_bracket)
    if base in _ORDERS and has_bracket and not subscript:
        return terms.called(_ORDERS[base], only(arguments(parser, base), base))
    if base == "D" and subscript_name(symbol.subscript) == "KL" and has_bracket:
        return applied(parser, "kl")
    if not is_known(base) or base == "I":
        return None
    if base in parser.vocabulary.names and parser.vocabulary.is_own(base):
        return None
    # A lone italic letter is a function only before a bracket.
    is_a_letter = base in ("P", "E", "Phi", "Gamma") and not symbol.is_upright
    if is_a_letter and not has_bracket and (base, symbol.style) != ("E", "bold"):
        return None
    if base in ("Phi", "Gamma") and subscript:
        return None
    return applied(parser, base, subscript)


def applied(parser: "Parser", written: str, subscript: list[Token] | None = None) -> Term:
    """Reads the scripts and the argument of the function whose name was just passed."""
    name = _OTHER_NAMES.get(written, written)
    if parser.vocabulary.is_own(name):
        raise InvalidInput(f"{name} is declared, and so hides the function; rename it")
    subscript = subscript or (parser.argument() if parser.accept("_") else [])
    if subscript and name not in ("log", "E", "P", "Var"):
        raise InvalidInput(f"{name} takes no subscript")
    power = factors.exponent_of(parser, parser.argument()) if parser.accept("^") else None
    if power and power.text.startswith("-"):
        raise either(f"1/{name}(…)", f"the inverse function of {name}", "write a fraction")
    found = _without_its_power(parser, name, subscript)
    if power and parser.next == "^":
        raise InvalidInput("this function has two powers; add brackets")
    return terms.raised(found, power) if power else found


def _without_its_power(parser: "Parser", name: str, subscript: list[Token]) -> Term:
    if name == "P":
        condition = terms.logic("and", arguments(parser, name))
        terms.require_conditions(condition)
        return _chance(parser, name, subscript, condition)
    if name == "E":
        return _mean(parser, partial(_chance, parser, name, subscript))
    if name == "Var":
        return _of_what_follows(parser, partial(_chance, parser, name, subscript))
    if name == "log" and subscript:
        return _of_what_follows(parser, partial(_logarithm, parser.value_of(subscript)))
    if name in _WITHOUT_BRACKETS:
        return _of_what_follows(parser, partial(_of_one, parser, name))
    if name in ("max", "min"):
        found = arguments(parser, name, may_have_dots=True)
        found = terms.alike(dots.in_a_list(parser.vocabulary, name, found))
        if len(found) == 1:
            return terms.called(name, *found) if found[0].shape else found[0]
        model = terms.widest(found)
        return terms.called(name, *found, shape=model.shape, is_row=model.is_row)
    if name == "kl":
        return terms.called(name, *_pair_of_laws(parser))
    if name in (*CLASSES, *OF_A_LAW, "grad"):
        return by_the_language(parser, name, _names_and_values(parser))
    return by_the_language(parser, name, arguments(parser, name))


def by_the_language(parser: "Parser", name: str, given: list[Term]) -> Term:
    """A call whose shape is found by reading it."""
    call = terms.called(name, *given)
    formula = parser.vocabulary.read(call.text)
    return replace(call, shape=shape_of(formula), is_condition=formula.is_condition)


def of_each_entry(name: str, argument: Term) -> Term:
    terms.require_values(argument)
    return terms.called(name, argument, shape=argument.shape, is_row=argument.is_row)


def _of_one(parser: "Parser", name: str, argument: Term) -> Term:
    terms.require_values(argument)
    if name == "tan":
        return terms.divided(of_each_entry("sin", argument), of_each_entry("cos", argument))
    if name in ("exp", "log") and argument.is_matrix:
        parser.guesses.append(f"{name} of a matrix is the matrix function, and not by entries.")
        return terms.called(f"{name}m", argument, shape=argument.shape)
    if name == "diag":
        shape = argument.shape * 2 if argument.is_vector else argument.shape[:1]
        if argument.is_matrix:
            parser.guesses.append("diag of a matrix is the vector of its diagonal.")
        return terms.called(name, argument, shape=shape)
    return terms.called(name, argument) if name in _OF_A_MATRIX else of_each_entry(name, argument)


def _logarithm(base: Term, argument: Term) -> Term:
    terms.require_numbers("the base of a logarithm", base)
    if base.text == "2":
        return of_each_entry("log2", argument)
    return terms.divided(of_each_entry("log", argument), terms.called("log", base))


def _bracket_follows(parser: "Parser") -> bool:
    """Whether a bracket comes next. Braces that hold just one pair of brackets are removed."""
    row, at = parser.row, parser.at
    if parser.next == "{" and (end := argument_end(row, at)):
        inner = unbraced(row[at:end])
        if inner and inner[0].text in factors.BRACKETS and len(list(outermost(inner))) == 1:
            row[at:end] = inner
    return parser.next in factors.BRACKETS


def arguments(parser: "Parser", name: str, *, may_have_dots: bool = False) -> list[Term]:
    if not _bracket_follows(parser):
        raise InvalidInput(f"{name} is a function; put its argument in brackets right after it")
    found = factors.group(parser, ";") if name == "P" else factors.group(parser)
    if dots.DOTS in found and not may_have_dots:
        raise InvalidInput(f"dots are not read in the arguments of {name}")
    return found


def only(given: list[Term], name: str) -> Term:
    if len(given) > 1:
        raise InvalidInput(f"{name} takes one argument, and is given {len(given)}")
    return given[0]


def _in_brackets(
    parser: "Parser", apply: Callable[[Term], Term], *, is_a_mean: bool = False
) -> Term:
    """A power after the bracket is that of the value only if one symbol stands inside."""
    is_a_square_mean = is_a_mean and parser.next == "["
    argument = only(arguments(parser, "this function"), "this function")
    found = apply(argument)
    if is_a_square_mean and parser.next == "^" and _is_raised_outside(parser, argument):
        return found
    if parser.next in ("^", "!") and not argument.is_symbol:
        start, inside = parser.at, None
        outside = factors.with_scripts(parser, found)
        try:
            parser.at = start
            inside = apply(factors.with_scripts(parser, terms.in_brackets(argument)))
        except InvalidInput:
            parser.at = start  # Only the value can have this power.
        if inside:
            raise either(outside.text, inside.text)
    return found


def _is_raised_outside(parser: "Parser", argument: Term) -> bool:
    """The brackets are the mean's in E[XY]^2 and E[X + Y]^{1/2}, but may not be in E[X + Y]^2."""
    exponent = unbraced(parser.row[parser.at + 1 : argument_end(parser.row, parser.at + 1)])
    is_a_sum = argument.binding <= Binding.SUM or argument.text.startswith("-")
    is_a_large_sum = argument.reach is not None and argument.reach.word == "sum"
    return bool(split(exponent, "/", r"\frac")[1:]) or not (is_a_sum or is_a_large_sum)


def _of_what_follows(parser: "Parser", apply: Callable[[Term], Term]) -> Term:
    """Without brackets, the argument is one factor, and no other may follow it."""
    if _bracket_follows(parser):
        return _in_brackets(parser, apply)
    end = argument_end(parser.row, parser.at) if parser.next == "{" else None
    if end and texts(parser.row[end : end + 1]) not in (["^"], ["_"], ["!"], ["'"]):
        argument = parser.value_of(parser.argument())
    else:
        argument = factors.factor(parser)
    large_signs.require_a_plain_end(argument)
    found, start = apply(argument), parser.at
    is_divided = parser.accept("/")
    if (is_divided or factors.starts_here(parser)) and not starts_here(parser):
        join, more = terms.divided if is_divided else terms.multiplied, factors.factor(parser)
        raise either(apply(join(argument, more)).text, join(found, more).text)
    parser.at = start
    if parser.next in ("^", "_", "!"):
        raise parser.unexpected()
    return replace(found, reach=argument.reach)


def _mean(parser: "Parser", apply: Callable[[Term], Term]) -> Term:
    """Without brackets, E reaches over a product, up to the next E or P."""
    if not _bracket_follows(parser):
        found = parser.factors(lambda: _starts_a_chance(parser))
        argument = parser.multiplied(found)
        mean, reach = apply(argument), argument.reach
        if found[1:] and not parser.vocabulary.randoms_in(found[-1][2]):
            shorter = f"{apply(parser.multiplied(found[:-1])).text}*…"
            reach = Reach("E", argument.text, "", reach.indices if reach else {}, shorter)
        return replace(mean, reach=reach or Reach("E", argument.text, "", {}))
    is_square, found_mean = parser.next == "[", _in_brackets(parser, apply, is_a_mean=True)
    if not is_square and factors.starts_here(parser) and not _starts_a_chance(parser):
        start, more = parser.at, parser.product()
        parser.at = start
        if parser.vocabulary.randoms_in(more):
            inside = f"E({found_mean.text[1:]}*{more.text})"
            raise either(inside, f"{found_mean.text}*{more.text}", "write square brackets")
    return found_mean


def _starts_a_chance(parser: "Parser") -> bool:
    symbol = symbol_at(parser.row, parser.at)
    name = symbol.base if symbol else parser.next[1:]
    return _OTHER_NAMES.get(name, name) in ("E", "P", "Var") and name not in parser.vocabulary.names


def _chance(parser: "Parser", word: str, subscript: list[Token], body: Term) -> Term:
    randoms = parser.vocabulary.randoms_in(body)
    if word != "P":
        terms.require_values(body)
    if subscript and _drawn_in(parser, subscript) != randoms:
        raise InvalidInput(
            f"{word} is over all the random names inside it, and this subscript says something else"
        )
    found = terms.called(word, body, shape=body.shape, is_row=body.is_row)
    return replace(found, names=found.names - randoms)


def _drawn_in(parser: "Parser", subscript: list[Token]) -> set[str | None]:
    """The names under an E or a P. A law may follow them, as in x \\sim D, if it is theirs."""
    listed, *laws = split(subscript, r"\sim")
    names = {_lone_name(parser, each) for each in split(listed, ",")}
    for row in laws:
        law = parser.vocabulary.names.get(_lone_name(parser, row) or "")
        for draw in (parser.vocabulary.names.get(name or "") for name in names):
            if not (isinstance(law, Law) and isinstance(draw, Random)):
                return {None}
            if law.atoms not in draw.parameters:
                return {None}
    return names


def _lone_name(parser: "Parser", row: list[Token]) -> str | None:
    symbol = symbol_at(row, 0)
    return parser.vocabulary.declared(symbol) if symbol and symbol.end == len(row) else None


def _indicator(parser: "Parser", subscript: list[Token], *, has_bracket: bool) -> Term | None:
    if subscript:
        condition = parser.whole(subscript, parser.expression)
    elif has_bracket:
        condition = terms.logic("and", arguments(parser, "an indicator"))
    else:
        return None
    if subscript and not condition.is_condition:
        return None
    return terms.chosen(terms.numeral(1), condition, terms.numeral(0))


def _inside_brackets(parser: "Parser") -> list[Token]:
    if not _bracket_follows(parser):
        raise InvalidInput("put the arguments of this function in brackets")
    closer, start = factors.BRACKETS[parser.take().text], parser.at
    depth = 0
    while parser.at < len(parser.row) and (depth := depth + nesting(parser.peek())) >= 0:
        parser.take()
    inside = parser.row[start : parser.at]
    parser.expect(closer)
    return inside


def _pair_of_laws(parser: "Parser") -> list[Term]:
    pieces = [
        x for x in split(_inside_brackets(parser), ",", r"\|", "|", r"\parallel", r"\mid") if x
    ]
    if len(pieces) != 2:
        raise InvalidInput(r"write a divergence as \mathrm{KL}(p \| q)")
    return list(map(parser.value_of, pieces))


def _names_and_values(parser: "Parser") -> list[Term]:
    """Arguments among which is the bare name of a function or a law."""
    found = []
    for row in split(_inside_brackets(parser), ","):
        name = _lone_name(parser, row)
        is_bare = name is not None and parser.vocabulary.formula_of(name) is None
        found.append(Term(name) if name and is_bare else parser.value_of(row))
    return found


def of_a_spectrum(parser: "Parser", symbol: Symbol) -> Term | None:
    """An eigenvalue or a singular value, such as \\lambda_{\\max}(A), if that stands here."""
    if symbol.base not in ("lambda", "sigma") or not symbol.subscript:
        return None
    vocabulary, start = parser.vocabulary, parser.at
    whole = vocabulary.declared(symbol)
    if whole and vocabulary.formula_of(whole) is None:
        return None
    power = parser.argument() if parser.accept("^") else None
    matrix, *others = arguments(parser, symbol.base) if parser.next == "(" else [terms.numeral(0)]
    if others or not matrix.is_matrix:
        parser.at = start
        return None
    label, word = subscript_name(symbol.subscript), "eig" if symbol.base == "lambda" else "sv"
    family = vocabulary.declared(symbol._replace(subscript=()))
    is_an_entry = family and symbols.has_entries(parser, family) and label not in ("max", "min")
    if is_an_entry or (whole and vocabulary.is_own(whole)):
        product = f"{whole or f'{family}[…]'}*({matrix.plain})"
        advice = rf"write \operatorname{{{word}}}, or a \cdot"
        raise either(f"{word}({matrix.plain}, …)", product, advice)
    rows, columns = (text(each) for each in matrix.shape)
    if label == "min":
        place = Term(rows if matrix.is_square else f"min({rows}, {columns})")
    elif label == "max":
        place = terms.numeral(1)
    else:
        place = parser.value_of(unbraced(symbol.subscript))
        symbols.note_use(parser, place, matrix.shape[0] if matrix.is_square else None)
        parser.guesses.append("Eigenvalues and singular values are counted from the largest.")
    found = terms.called(word, matrix, place)
    return terms.raised(found, factors.exponent_of(parser, power)) if power else found
