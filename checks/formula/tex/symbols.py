"""What a symbol means: a declared name, an entry, a term of a sequence, a call or a constant."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from margincheck.checks.formula.building import chained, polynomial, simplest_size
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.printing import Binding, text
from margincheck.checks.formula.scope import (
    CONSTANTS,
    Abbreviation,
    FunctionVariable,
    Law,
    Several,
    Terms,
    unknown,
)
from margincheck.checks.formula.tex import factors, functions, prelude_words, terms
from margincheck.checks.formula.tex.cursor import outermost, split, texts, unbraced
from margincheck.checks.formula.tex.errors import UnknownName, either
from margincheck.checks.formula.tex.names import Symbol, symbol_at, with_its_label, with_scripts
from margincheck.checks.formula.tex.terms import OPEN_SIZE, Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tree import Node, distinct_parts, shape_of
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

_KEYWORDS = {"and", "or", "not", "if", "else", "for", "in", "implies", "iff"}
_PLACES = ("i", "j", "k", "m", "n", "r", "s", "t")  # eta(t) = … may be read as \eta_t
_LETTERS, _IDENTIFIER = re.compile("[A-Za-z]+"), re.compile(r"[A-Za-z]\w*", re.ASCII)


def next_symbol(parser: "Parser") -> Symbol | None:
    """The symbol that comes next. Letters in a row are one symbol if they spell a known name."""
    token, names = parser.peek(), parser.vocabulary.names
    is_inside_a_run = parser.peek(-1).is_letter and parser.peek(-1).end == token.start
    for pattern in (_IDENTIFIER, _LETTERS) if token.is_letter and not is_inside_a_run else ():
        word = found[0] if (found := pattern.match(parser.tex, token.start)) else ""
        if len(word) < 2 or re.fullmatch("._.?", word) or (end := _end_of(parser, word)) is None:
            continue
        if word in _KEYWORDS:
            raise InvalidInput(f"`{word}` is a word of the language, which LaTeX cannot hold")
        if word in names or word in CONSTANTS or functions.is_known(word):
            if all(letter in names for letter in word):
                raise either(word, "*".join(word), rf"write \mathrm{{{word}}}, or add spaces")
            return with_scripts(Symbol(word, end, is_upright=True), parser.row)
    return symbol_at(parser.row, parser.at)


def _end_of(parser: "Parser", word: str) -> int | None:
    """The place after the tokens that spell this word from here."""
    spelt = ""
    for place in range(parser.at, len(parser.row)):
        if (spelt := spelt + parser.row[place].text) == word:
            return place + 1
        if not word.startswith(spelt):
            break
    return None


def named(parser: "Parser") -> Term | None:
    """Reads the symbol that comes next, with its arguments, if there is one."""
    if word := prelude_words.word_here(parser):
        return word
    if (symbol := next_symbol(parser)) is None:
        return None
    symbol = _with_a_label_of_its_own(parser, symbol)
    vocabulary, parser.at = parser.vocabulary, symbol.end
    subscript = unbraced(symbol.subscript)
    _require_one_digit(parser, symbol)
    if spectral := functions.of_a_spectrum(parser, symbol):
        return spectral
    whole = vocabulary.declared(symbol)
    base = vocabulary.declared(symbol._replace(subscript=())) if subscript else None
    is_indexed = base is not None and has_entries(parser, base)
    if whole and subscript:
        if any(name in vocabulary.uses for name in _names_in(subscript)):
            if not is_indexed:
                raise InvalidInput(
                    f"{whole} is declared as one name, so it cannot vary with its subscript;"
                    f" declare {symbol.base} as a vector"
                )
            whole = None
        elif is_indexed and subscript[0].is_number:
            raise either(whole, f"{base}[{parser.typed(subscript)}]", f"rename {whole}")
    if whole and not subscript and (label := _raised_place(parser, whole)):
        parser.guesses.append(f"A superscript of {whole} in round brackets picks one of them.")
        return _entry_of(parser, whole, label)
    if whole and not functions.passes_over(parser, whole):
        vocabulary.note_spelling(whole, symbol)
        return _declared(parser, whole)
    if base and (is_indexed or texts(subscript) == ["+"]):
        return _entry_of(parser, base, subscript)
    return _undeclared(parser, symbol)


def _with_a_label_of_its_own(parser: "Parser", symbol: Symbol) -> Symbol:
    """L^{(0)} is a name, if that is declared or L means nothing."""
    vocabulary, labelled = parser.vocabulary, with_its_label(symbol, parser.row)
    if labelled is None or labelled.marks[-1].removeprefix("up_") in vocabulary.uses:
        return symbol
    if vocabulary.declared(labelled):
        return labelled
    is_known = vocabulary.declared(symbol) or vocabulary.declared(symbol._replace(subscript=()))
    return symbol if is_known or symbol.base in CONSTANTS else labelled


def _raised_place(parser: "Parser", name: str) -> list[Token] | None:
    """Reads the t of x^{(t)}, if x is a sequence, or is several vectors or matrices."""
    formula, start = parser.vocabulary.formula_of(name), parser.at
    has_rows = formula is not None and len(shape_of(formula)) == 2 and name[0].islower()
    if not (has_rows or isinstance(parser.vocabulary.names[name], Several | Terms)):
        return None
    if parser.accept("^") and factors.is_a_label(row := parser.argument()) and row[2:]:
        return row[1:-1]
    parser.at = start
    return None


def _require_one_digit(parser: "Parser", symbol: Symbol) -> None:
    last, after = symbol.subscript[-1:], parser.peek()
    if last and last[0].is_number and after.is_number and after.start == last[0].end:
        first = f"{symbol.base}[{last[0].text}"
        raise either(f"{first}{after.text}]", f"{first}]*{after.text}", "add braces")


def _names_in(row: list[Token]) -> list[str]:
    """The single letters of a subscript, unless it is an upright word."""
    if (symbol := symbol_at(row, 0)) and symbol.is_upright:
        return [symbol.letter]
    return [each.text.lstrip("\\") for each in row]


def has_entries(parser: "Parser", name: str) -> bool:
    meaning = parser.vocabulary.names[name]
    if isinstance(meaning, Several | Terms):
        return True
    if isinstance(meaning, Abbreviation) and meaning.parameters:
        return len(meaning.parameters) == 1 and meaning.parameters[0] in _PLACES
    return (formula := parser.vocabulary.formula_of(name)) is not None and bool(shape_of(formula))


def _as_a_term(name: str, formula: Node) -> Term:
    names, shape = frozenset([name]), shape_of(formula)
    return Term(name, Binding.ATOM, shape, names, is_condition=formula.is_condition, is_symbol=True)


def _declared(parser: "Parser", name: str) -> Term:
    meaning = parser.vocabulary.names[name]
    if (formula := parser.vocabulary.formula_of(name)) is not None:
        term = _as_a_term(name, formula)
        _check_what_follows(parser, term)
        return term
    if isinstance(meaning, Law):
        raise InvalidInput(f"{name} is a law; declare a draw from it, as in 'x ~ {name}'")
    if isinstance(meaning, Several):
        raise InvalidInput(f"{name} is several matrices; write {name}_t for one of them")
    if not parser.accept("^"):
        return _call_of(parser, name)
    power = factors.exponent_of(parser, parser.argument())
    if not power.text.isdecimal():
        raise InvalidInput(f"this superscript of {name} may be no power; put it after the argument")
    parser.guesses.append(f"{name}^{power.text} is a power of its value, and no composition.")
    found = terms.raised(_call_of(parser, name), power)
    if parser.next == "^":
        raise InvalidInput("this function has two powers; add brackets")
    return found


def _call_of(parser: "Parser", name: str) -> Term:
    meaning = parser.vocabulary.names[name]
    arguments = functions.arguments(parser, name)
    if isinstance(meaning, Terms):
        return _term_of(parser, name, meaning, arguments)
    if isinstance(meaning, FunctionVariable):
        shape = () if meaning.argument else arguments[0].shape
        is_row = arguments[0].is_row and bool(shape)
        return terms.called(name, *arguments, shape=shape, is_row=is_row)
    if isinstance(meaning, Definition) and not any(each.shape for each in arguments):
        return replace(terms.called(name, *arguments), is_condition=meaning.is_condition)
    return functions.by_the_language(parser, name, arguments)


def _check_what_follows(parser: "Parser", term: Term) -> None:
    """A bracket after a value makes a product, unless it looks like a call or an entry."""
    if parser.next not in ("(", "["):
        return
    inside = [parser.row[place] for place in outermost(parser.row, parser.at + 1)]
    if "," in texts(inside) and parser.next == "(":
        raise parser.refusal(f"{term.text} is {term.described}, and not a function")
    lone = symbol_at(parser.row, parser.at + 1)
    end = lone.end if lone else parser.at + 1 + parser.peek(1).is_number
    is_lone = texts(parser.row[end : end + 1]) in ([")"], ["]"])
    is_lone = is_lone and texts(parser.row[end + 1 : end + 2]) != ["_"]
    if parser.next == "[" and term.shape and (is_lone or term.is_vector or "," in texts(inside)):
        raise parser.refusal(f"write an entry as {term.text}_i, or a product with round brackets")
    if is_lone and term.is_vector:
        inner = parser.typed(parser.row[parser.at + 1 : end])
        raise either(f"{term.text}[{inner}]", f"{term.text}*{inner}", r"write _i or \cdot")
    if is_lone or term.is_number:
        note_a_possible_call(parser, term)


def note_a_possible_call(parser: "Parser", term: Term) -> None:
    """A product needs no brackets in c(n) or T(n/2), so their author may have meant a call."""
    if parser.next != "(":
        return
    inside = list(outermost(parser.row, parser.at + 1))
    after = next((at for at in outermost(parser.row, parser.at) if at > parser.at), len(parser.row))
    has_a_sum = any(parser.row[at].text in ("+", "-") for at in inside[1:])
    has_a_script = texts(parser.row[after : after + 1]) in (["^"], ["_"], ["!"])
    if not has_a_sum and not (has_a_script and inside[1:]):
        bracket = parser.typed(parser.row[parser.at : after])
        parser.guesses.append(f"{term.text}{bracket} is a product, and not a call.")


def _term_of(parser: "Parser", name: str, sequence: Terms, places: list[Term]) -> Term:
    terms.require_numbers(name, *places)
    for place in places:
        note_use(parser, place, None)
    shape = shape_of(sequence.firsts[0]) if sequence.firsts else ()
    return replace(terms.called(name, *places, shape=shape), is_symbol=True)


def note_use(parser: "Parser", place: Term, length: Node | None) -> None:
    for name in place.names & parser.vocabulary.uses.keys():
        uses = parser.vocabulary.uses[name]
        uses.is_in_a_subscript = True
        if place.text == name and length is not None:
            uses.lengths.append(length)
        else:
            uses.is_shifted = True


def _entry_of(parser: "Parser", name: str, row: list[Token]) -> Term:
    meaning = parser.vocabulary.names[name]
    if isinstance(meaning, Terms):
        found = _term_of(parser, name, meaning, _places(parser, row, 1))
    elif isinstance(meaning, Abbreviation) and meaning.parameters:
        places = _places(parser, row, 1)
        note_use(parser, places[0], None)
        found = replace(functions.by_the_language(parser, name, places), is_symbol=True)
    elif isinstance(meaning, Several):
        which, *within = _places(parser, row, 1)
        terms.require_numbers("a subscript", which)
        note_use(parser, which, _count_of(meaning))
        shape = meaning.height, shape_of(meaning.stacked)[1]
        found = Term(f"{name}[{which.plain}]", shape=shape, names=which.names, is_symbol=True)
        found = _entry(parser, found, within) if within else found
    elif (formula := parser.vocabulary.formula_of(name)) is not None:
        found = subscripted(parser, _as_a_term(name, formula), row)
    else:
        raise InvalidInput(f"{name} is no number, and has no positive part")
    _check_what_follows(parser, found)
    return found


def _count_of(several: Several) -> Node | None:
    """How many matrices there are, if that is a name or a number in their joint height."""
    joint = shape_of(several.stacked)[0]
    for count in (each for each in distinct_parts(joint) if not each.children):
        if polynomial(chained(count, "*", several.height)) == polynomial(joint):
            return count
    return None


def subscripted(parser: "Parser", base: Term, row: list[Token]) -> Term:
    """An entry, a row or a part of an array, or the positive part of a number."""
    if texts(row) == ["+"] and not base.is_matrix:
        return terms.called("max", base, terms.numeral(0), shape=base.shape, is_row=base.is_row)
    if not base.shape:
        raise InvalidInput(f"`{base.text}` is {base.described}, and takes no subscript")
    if len(ends := split(row, ":")) == 2 and all(ends):
        first, last = map(parser.value_of, ends)
        length = simplest_size(parser.vocabulary.read(f"{last.text} - ({first.text}) + 1"))
        for end in (first, last):
            note_use(parser, end, None)
        span = f"{first.inside(Binding.SUM)}..{last.inside(Binding.SUM)}"
        found = terms.like(base, f"{base.inside(Binding.ATOM)}[{span}]", Binding.ATOM, first, last)
        return replace(found, shape=(length, *base.shape[1:]))
    pieces = split(row, ",")
    is_whole = [texts(each) in ([":"], [r"\cdot"], ["*"]) for each in pieces]
    if base.is_matrix and is_whole == [False, True]:
        return terms.transposed(_entry(parser, base, [parser.value_of(pieces[0])]))
    if base.is_matrix and is_whole == [True, False]:
        return _entry(parser, terms.transposed(base), [parser.value_of(pieces[1])])
    found = _entry(parser, base, _places(parser, row, len(base.shape)))
    if base.is_matrix and found.is_vector and not (base.is_symbol and base.text[0].islower()):
        parser.guesses.append(f"{found.text} is a row of {base.text}, and not a column.")
    return found


def _entry(parser: "Parser", array: Term, places: list[Term]) -> Term:
    for place, length in zip(places, array.shape, strict=False):
        note_use(parser, place, length)
    return terms.entry(array, places)


def _places(parser: "Parser", row: list[Token], axes: int) -> list[Term]:
    """The indices in a subscript. Those of a matrix need no comma if each is a letter or digit."""
    if row[0].text == "(" and len(list(outermost(row))) == 1:
        raise InvalidInput(
            "a subscript in round brackets may be an order statistic, and is not read"
        )
    if len(pieces := split(row, ",")) > 1:
        return list(map(parser.value_of, pieces))
    if axes == 2 and len(row) == 1 and re.fullmatch("[1-9]{2}", row[0].text):
        return list(map(terms.numeral, row[0].text))
    first = symbol_at(row, 0)
    middle = first.end if first else int(row[0].is_number)
    second = symbol_at(row, middle)
    end = second.end if second else middle + int(middle < len(row) and row[middle].is_number)
    is_a_pair = 0 < middle < end == len(row) and "".join(texts(row)) not in parser.vocabulary.names
    if is_a_pair and (axes == 2 or first):
        pair = [parser.value_of(row[:middle]), parser.value_of(row[middle:])]
        if axes == 2:
            return pair
        raise InvalidInput(r"this takes one index, and is given two; write a product with \cdot")
    place = parser.value_of(row)
    if axes == 2 and 0 < middle < end:
        raise InvalidInput("put a comma between the indices of a matrix")
    return [place]


def _undeclared(parser: "Parser", symbol: Symbol) -> Term:
    base, subscript = symbol.base, unbraced(symbol.subscript)
    is_plain = symbol.style == "plain"
    if base in CONSTANTS and not subscript and is_plain:
        return Term(base, is_symbol=True)
    if base == "0" and not subscript:
        return terms.numeral(0)
    if found := functions.by_its_symbol(parser, symbol):
        return found
    if base in ("I", "Id", "I_bb") and base not in parser.vocabulary.names:
        return _identity(parser, subscript)
    if symbol.marks[-1:] == ("prime",):
        function = parser.vocabulary.declared(symbol._replace(marks=symbol.marks[:-1]))
        if function and _is_a_function(parser, function):
            found = _gradient_of(parser, function)
            terms.require_numbers("a derivative with a prime", found)
            return found
    if base == "1":
        return _ones(parser, subscript)
    if base[0].isdecimal():
        raise InvalidInput(r"write an indicator with its condition, or a vector as \mathbf{1}")
    if base == "e" and subscript and (unit := _unit_vector(parser, symbol)):
        return unit
    name, is_called = symbol.name or base, parser.next == "("
    message = str(unknown(name, parser.vocabulary.names, is_called=is_called))
    if subscript and base in parser.vocabulary.names:
        message = f"unknown name {name}; {base} is declared, but has no entries"
    if symbol.marks[-1:] == ("plus",):
        message += "; this sign is no power, so write a positive part as (x)_+"
    raise UnknownName(message, name, base, parser.typed(subscript), is_called)


def _ones(parser: "Parser", subscript: list[Token]) -> Term:
    size: Node | None = OPEN_SIZE
    if subscript:
        written = parser.value_of(subscript).text
        size = next((x for x in parser.vocabulary.lengths() if text(x) == written), None)
    if size is None:
        raise InvalidInput("the subscript of a vector of ones must be the length of an array")
    return Term(f"diag(I({text(size) if subscript else OPEN_SIZE.name}))", shape=(size,))


def _unit_vector(parser: "Parser", symbol: Symbol) -> Term | None:
    """An undeclared e_i is a unit vector if it is transposed, or follows a row or a matrix."""
    start = parser.row.index(symbol.subscript[0])
    earlier = [x for x in texts(parser.row[:start]) if x not in ("{", "}", r"\mathbf", "e", "_")]
    later = [x for x in texts(parser.row[parser.at : parser.at + 3]) if x != "{"]
    before = parser.vocabulary.formula_of(earlier[-1]) if earlier else None
    follows_an_array = earlier[-1:] == [r"\top"] or (before is not None and shape_of(before)[1:])
    is_transposed = later[:2] in (["^", r"\top"], ["^", "T"])
    if "e" in parser.vocabulary.names or not (follows_an_array or is_transposed):
        return None
    place = parser.value_of(unbraced(symbol.subscript))
    terms.require_numbers("a subscript", place)
    note_use(parser, place, None)
    parser.guesses.append(f"e_{place.inside(Binding.ATOM)} is a unit vector.")
    return Term(f"I({OPEN_SIZE.name})[{place.plain}]", shape=(OPEN_SIZE,), names=place.names)


def _identity(parser: "Parser", subscript: list[Token]) -> Term:
    if not subscript and parser.next == "(":
        start, (inner, *others) = parser.at, factors.group(parser)
        if inner.is_condition and not others:
            return terms.chosen(terms.numeral(1), inner, terms.numeral(0))
        if others or not inner.shape:
            subscript = parser.row[start + 1 : parser.at - 1]  # the language's I(n)
        else:
            parser.at = start
    if not subscript:
        return Term(f"I({OPEN_SIZE.name})", shape=(OPEN_SIZE, OPEN_SIZE), is_symbol=True)
    size, *others = map(parser.value_of, split(subscript, r"\times"))
    terms.require_numbers("the subscript of I", size)
    if any(each.text != size.text for each in others):
        raise InvalidInput("an identity matrix is square")
    side = parser.vocabulary.read(size.text)
    return replace(terms.called("I", size, shape=(side, side)), is_symbol=True)


def _is_a_function(parser: "Parser", name: str) -> bool:
    meaning = parser.vocabulary.names[name]
    is_a_formula = isinstance(meaning, Abbreviation) and len(meaning.parameters) == 1
    return is_a_formula or isinstance(meaning, FunctionVariable)


def gradient(parser: "Parser") -> Term:
    """Reads what follows a ∇."""
    if (symbol := next_symbol(parser)) is None:
        raise InvalidInput(r"of all derivatives, only \nabla f(x) and f'(x) are read")
    parser.at = symbol.end
    if (name := parser.vocabulary.declared(symbol)) is None:
        _undeclared(parser, symbol)
    if name is None or not _is_a_function(parser, name):
        raise InvalidInput(r"\nabla takes a function, which is declared as 'f: function(d)'")
    parser.vocabulary.note_spelling(name, symbol)
    return _gradient_of(parser, name)


def _gradient_of(parser: "Parser", name: str) -> Term:
    point = functions.only(functions.arguments(parser, name), name)
    return terms.called("grad", Term(name), point, shape=point.shape)
