"""From the grammar's tree to a formula: names are looked up, and shapes and limits are checked."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from lark import ParseTree, Token

from margincheck.checks.formula import laws, layouts, learning_words, words
from margincheck.checks.formula.binding import new_index
from margincheck.checks.formula.building import (
    applied,
    are_equal,
    chained,
    compared,
    described,
    joined,
)
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.evaluation import MAX_TERMS, constant
from margincheck.checks.formula.function_calls import FunctionCalls
from margincheck.checks.formula.scope import (
    CONSTANTS,
    FUNCTIONS,
    ORDER_SIGNS,
    ORDERS,
    OTHER_NAMES,
    RANGES,
    Abbreviation,
    BoundKind,
    FunctionVariable,
    Law,
    Meaning,
    Scope,
    Several,
    Terms,
    unknown,
)
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Index,
    Logic,
    Named,
    Node,
    Number,
    Order,
    OverKind,
    Range,
    Word,
    applies,
    name_of,
    number,
    parts,
    shape_of,
    variables_in,
)
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.entry import past_its_limit
from margincheck.checks.operations.exact_spectra import MAX_EXPONENT
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_DEPTH, MAX_DEGREE, MAX_NESTED_RANGES = 40, 1000, 4
# Each walk over a formula takes up to five of Python's 1,000 frames for each level.
MAX_DEPTH_IN_ALL = 150
_TOO_DEEP_IN_ALL = (
    f"with its abbreviations written out, this is nested more than {MAX_DEPTH_IN_ALL} deep, where"
    " each abbreviation and each operation is a level; write a long chain as a recurrence"
)
_SIGNS = {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "⪯": "<<", "≼": "<<", "⪰": ">>"}
_SIGNS |= {"≽": ">>", "−": "-", "–": "-", "⋅": "·", "∙": "·"}
_ONLY_WHOLE = "an order stands only as a whole premise or conclusion, as in A == O(B)"
# The greatest of finitely many numbers is their sup, and papers write either word for both.
_OVER_NUMBERS, _OVER_A_KIND = {"sup": "max", "inf": "min"}, {"max": "sup", "min": "inf"}
# The rules of the grammar that just apply an operation to their one operand.
_OPERATIONS = {"negative": "-", "root": "sqrt", "transposed": ".T", "factorial": "factorial"}
_OPERATIONS |= {"ceil": "ceil", "floor": "floor"}


class Reader:
    """Reads one source. `names` may add a range's index, or an abbreviation's parameters.

    `ranges` has the length of each range that is open, or 1 where that is not yet known. `depth`
    is how deeply it is nested, and `outer_depth` how much of that lies outside its own source.
    """

    def __init__(
        self,
        source: Source,
        scope: Scope,
        names: Mapping[str, Meaning] | None = None,
        ranges: tuple[float, ...] = (),
        depth: int = 0,
        outer_depth: int = 0,
    ) -> None:
        self._source, self._scope, self._ranges, self._depth = source, scope, ranges, depth
        self._outer_depth = outer_depth
        self._names = scope.names if names is None else names

    def condition(self, tree: ParseTree) -> Node:
        if not (found := self.either(tree)).is_condition:
            what = f"{self._source.of(tree)!r} is {described(shape_of(found))}"
            raise self._at(tree, InvalidInput(f"{what}; compare it with something"))
        return found

    def value(self, tree: ParseTree) -> Node:
        if (found := self.either(tree)).is_condition:
            what = f"{self._source.of(tree)!r} is a condition, and not a number"
            raise self._at(tree, InvalidInput(f"{what}; write `1 if CONDITION else 0`"))
        return found

    def either(self, tree: ParseTree) -> Node:
        self._depth += 1
        try:
            self._require_shallow()
            self._scope.count_parts()
            node = self._read(tree.data, tree.children)
            # An argument is read once, and may then stand deep inside an abbreviation.
            is_due = self._depth == 1 or (isinstance(node, Named) and node.arguments)
            if is_due and self._depth - 1 + _height(node) > MAX_DEPTH_IN_ALL:
                raise LimitExceeded(_TOO_DEEP_IN_ALL)
            return node
        except InvalidInput as error:
            raise self._at(tree, error) from None
        finally:
            self._depth -= 1

    def written(self, text: str, **values: Node) -> Node:
        """A formula of our own, with these formulas in the place of its names."""
        source = Source(text)
        return Reader(source, Scope(dict(values))).either(source.tree)

    @property
    def _functions(self) -> FunctionCalls:
        return FunctionCalls(self, self._names, self._scope)

    def _at(self, tree: ParseTree, error: InvalidInput) -> InvalidInput:
        """Adds the position, unless a part further in has done so."""
        if "▸" in str(error):
            return error
        return type(error)(f"{error} (at {self._source.place(tree.meta.start_pos)})")

    def _require_shallow(self, more: int = 0) -> None:
        if self._depth + more - self._outer_depth > MAX_DEPTH + 1:
            raise LimitExceeded(f"an expression may be nested at most {MAX_DEPTH} deep")
        if self._depth + more > MAX_DEPTH_IN_ALL:
            raise LimitExceeded(_TOO_DEEP_IN_ALL)

    def _read(self, rule: str, inner: list[Any]) -> Node:
        match rule:
            case "number":
                return Number(inputs.rational_number(str(inner[0]), "a number"), str(inner[0]))
            case "name":
                return self._name(plain_name(inner[0]))
            case "call":
                return self._call(plain_name(inner[0]), inner[1:])
            case "nabla":
                return self._functions.gradient(str(inner[0]), inner[1:])
            case "and" | "or":
                return joined(str(rule), list(map(self.condition, inner)))
            case "implies" | "iff" | "negation":
                return Logic(rule.replace("negation", "not"), tuple(map(self.condition, inner)))
            case "comparison" if order := self._order(inner):
                return order
            case "comparison":
                sides, signs = list(map(self.value, inner[::2])), map(_sign, inner[1::2])
                return joined("and", list(map(compared, sides, signs, sides[1:])))
            case "choice":
                return _choice(self.value(inner[0]), self.condition(inner[1]), self.value(inner[2]))
            case "sum" | "product":
                return self._chain(inner)
            case "power":
                return self._power(*map(self.value, inner))
            case "raised":
                exponent = int(unicodedata.normalize("NFKC", inner[1]).replace("−", "-"))
                size = number(abs(exponent))
                return self._power(
                    self.value(inner[0]), applied("-", size) if exponent < 0 else size
                )
            case "entry":
                return self._entry(*inner)
            case "part":
                return self._part(*inner)
            case "literal":
                return layouts.literal(list(map(self.value, inner)))
            case "positive":
                return self.value(inner[1])
            case "norm":
                p = [unicodedata.normalize("NFKC", each[-1]) for each in inner[1:]]
                orders = (applied("oo") if each == "∞" else int(each) for each in p)
                return applied("norm", self.value(inner[0]), *orders)
            case "inner":
                left, right = map(self.value, inner)
                of_matrices = len(shape_of(left)) == len(shape_of(right)) == 2
                if not of_matrices and {len(shape_of(x)) for x in (left, right)} != {1}:
                    raise InvalidInput("⟨u, v⟩ takes two vectors, or two matrices")
                return (
                    applied("sum", applied("*", left, right))
                    if of_matrices
                    else applied("@", left, right)
                )
            case "range":
                raise InvalidInput(f"a range stands inside one of {', '.join(RANGES)}")
        return applied(_OPERATIONS[rule], self.value(inner[-1]))

    def _order(self, inner: list[Any]) -> Node | None:
        """The order of growth that a comparison is, if it is one."""
        signs, last = list(map(_sign, inner[1::2])), inner[-1]
        name = plain_name(last.children[0]) if last.data == "call" else ""
        word = next((x for x, own in ORDER_SIGNS.items() if own[0] in signs), None)
        is_called = name in ORDERS and name not in self._names and not word
        if not (word or is_called):
            return None
        if self._depth > 1 or signs[1:]:
            raise InvalidInput(_ONLY_WHOLE)
        word = word or ORDERS[name]
        if signs[0] not in ORDER_SIGNS[word] or (is_called and len(last.children) != 2):
            raise InvalidInput(f"write an order as A == {word}(B)")
        left, right = self.value(inner[0]), self.value(last.children[1] if is_called else last)
        if shape_of(left) or shape_of(right):
            raise InvalidInput("an order compares numbers; for an array, write norm(...)")
        is_tilde = is_called and (name.endswith("tilde") or name == "Õ")
        return Order(
            left, word, right, (self._scope.logarithm or applied("log", 2)) if is_tilde else None
        )

    def _name(self, name: str) -> Node:
        found = self._names.get(name)
        if isinstance(found, Abbreviation) and not found.parameters:
            return self.expanded(name, found, [])
        if isinstance(found, Node):
            return found
        if isinstance(found, Law):
            raise InvalidInput(f"{name} is a law; declare a draw from it, as in 'x ~ {name}'")
        if isinstance(found, Several):
            raise InvalidInput(f"{name} is several matrices; write {name}[t] for one of them")
        if found is None and name in CONSTANTS:
            return applied(name)
        if found is None and name == "inf":
            raise InvalidInput("inf is a function; for infinity, write oo")
        if found is None and name not in FUNCTIONS:
            raise unknown(name, self._names)
        raise InvalidInput(f"{name} is a function; write {name}(...)")

    def _entry(self, array: ParseTree, *places: ParseTree) -> Node:
        name = plain_name(str(array.children[0])) if array.data == "name" else ""
        if not isinstance(several := self._names.get(name), Several):
            return _entry(*map(self.value, (array, *places)))
        which, *within = map(self.value, places)
        if shape_of(which):
            raise InvalidInput(f"{name} is several matrices, and is indexed by a number")
        matrix = layouts.one_of(name, several, which)
        return _entry(matrix, *within) if within else matrix

    def _part(self, array: ParseTree, *ends: ParseTree) -> Node:
        found = layouts.part(self.value(array), *map(self._end, ends))
        if not variables_in(shape_of(found)[0]) <= self._scope.naturals:
            raise InvalidInput("the length of a part may depend on naturals only")
        return found

    def _chain(self, inner: list[Any]) -> Node:
        """Runs of + and -, or of * and /, become one node, however long they are."""
        value, nested = self.value(inner[0]), 0
        is_open = False  # the value so far is such a run, and was not written in brackets
        for token, tree in zip(inner[1::2], inner[2::2], strict=True):
            right, sign = self.value(tree), _sign(token)
            of_arrays = shape_of(value) and shape_of(right)
            if of_arrays and sign == "×":
                raise InvalidInput(
                    "× between arrays has several meanings; write @ for the matrix or inner"
                    " product, and * to multiply entry by entry"
                )
            sign = {"·": "@" if of_arrays else "*", "×": "*"}.get(sign, sign)
            link = chained(value, sign, right)
            if is_open and sign not in "@%":
                assert isinstance(value, Apply)
                link = Apply(link.operation, (*value.operands, link.operands[1]), link.shape)
            else:
                self._require_shallow(nested := nested + 1)
            value, is_open = link, sign not in "@%"
        return value

    def _power(self, base: Node, exponent: Node) -> Node:
        power, known = applied("^", base, exponent), constant(exponent)
        if len(shape_of(base)) == 2:
            self._scope.lengthens(exponent)
            if abs(known or 0) > MAX_EXPONENT:
                raise LimitExceeded(f"a matrix's exponent is limited to {MAX_EXPONENT}")
        elif not shape_of(power):
            if (value := constant(base)) is None:
                is_too_large = _degree(power) > MAX_DEGREE
            else:
                is_too_large = exact_numbers.is_too_long(value, known or 0)
            if is_too_large:
                raise LimitExceeded("this power would be too large to compute")
        return power

    def _call(self, name: str, arguments: Sequence[Any]) -> Node:
        own = self._names.get(name)
        if own is None and name in ORDERS:
            raise InvalidInput(_ONLY_WHOLE)
        if own is None and name not in (*FUNCTIONS, *CONSTANTS):
            raise unknown(name, self._names, is_called=True)
        if isinstance(own, Law | Several):
            return self._name(name)
        has_range = [each.data for each in arguments] == ["range"]
        if own is None and name in ("P", "E", "Var"):
            return self._chance(name, arguments)
        if own is None and name in RANGES and has_range:
            return self._range(name, *arguments[0].children)
        if own is None and name == "grad":
            return self._functions.gradient(next(iter(arguments), ""), arguments[1:])
        if own is None and name in words.CLASSES:
            return self._functions.class_word(name, arguments)
        if own is None and name in learning_words.OF_A_LAW:
            return self._of_a_law(name, arguments)
        values = list(map(self.value, arguments))
        if isinstance(own, FunctionVariable):
            return self._functions.value(name, own, values)
        if isinstance(own, Terms):
            if len(values) != 1 or has_range or shape_of(values[0]) or values[0].is_random:
                raise InvalidInput(f"{name} takes one place, a whole number that is not random")
            self._scope.lengthens(values[0])
            return own.term(values[0])
        if isinstance(own, Abbreviation) and own.parameters:
            return self._functions.abbreviated(name, own, values)
        if own is None and name == "stack":
            return layouts.stack(values)
        if own is None and name in words.WORDS:
            return self._word(name, values)
        # Beside a prelude's word such as `trace`, the function of that name still takes arrays.
        is_hidden = name in self._scope.own_names and own is self._scope.names[name]
        is_function = name in FUNCTIONS and not is_hidden
        has_arrays = any(map(shape_of, values))
        if isinstance(own, Definition) and not has_arrays:
            if len(values) != own.arguments:
                raise InvalidInput(f"{name} takes one argument, not {len(values)}")
            return Word(own, tuple(values))
        if isinstance(own, Definition) and not is_function:
            raise InvalidInput(f"{name} takes a number, and not {described(shape_of(values[0]))}")
        if not is_function or isinstance(own, Index) or (own is not None and not has_arrays):
            raise InvalidInput(f"{name} is not a function; for a product, write {name}*(...)")
        if name in ("all", "any", "sup", "inf") or (name in ("sum", "prod") and not has_arrays):
            raise InvalidInput(f"{name} takes a range, as in {name}(... for i in 1..n)")
        if name == "I" and len(values) == 1 and not has_arrays:
            values = [self._scope.as_size(values[0], self._source.of(arguments[0]), is_side=True)]
        if name == "ramp_complexity" and values:
            values[0] = learning_words.as_rows(values[0])
        found = applied(OTHER_NAMES.get(name, name), *values)
        lengths = [constant(each) or 1 for each in shape_of(values[0])]
        if limit := past_its_limit(found.operation, lengths):
            raise LimitExceeded(f"{limit}, and is given {described(shape_of(values[0]))}")
        return found

    def _of_a_law(self, word: str, arguments: Sequence[ParseTree]) -> Node:
        is_named = bool(arguments) and arguments[0].data == "name"
        name = plain_name(str(arguments[0].children[0])) if is_named else ""
        if not isinstance(law := self._names.get(name), Law):
            raise InvalidInput(
                f"{word} takes the name of a law first, as in {learning_words.usage(word)};"
                " declare it as 'D: distribution(d)' or 'D = law(ATOMS, WEIGHTS)'"
            )
        values = list(map(self.value, arguments[1:]))
        return learning_words.of_a_law(word, name, law.atoms, law.weights, values)

    def _word(self, name: str, values: Sequence[Node]) -> Node:
        form = words.form_of(name, values)
        lengths = [length for each in values for length in shape_of(each)]
        sizes = {"d": lengths[0]} if lengths else {}
        abbreviation = Abbreviation(tuple(form.ranks), Source(form.definition), sizes)
        return self.expanded(name, abbreviation, values)

    def _chance(self, word: str, arguments: Sequence[ParseTree]) -> Node:
        if len(arguments) != 1:
            raise InvalidInput(f"{word} takes one argument; join conditions with `and`")
        body = (self.condition if word == "P" else self.value)(arguments[0])
        if not body.is_random:
            raise InvalidInput(f"nothing in this {word}(...) is random; declare a name with ~")
        if word != "Var":
            return Chance(word, laws.with_totals(body))
        if shape_of(body):
            raise InvalidInput(
                "Var takes a number; for a vector, write E(outer(x - E(x), x - E(x)))"
            )
        mean, square = (Chance("E", laws.with_totals(x)) for x in (body, applied("^", body, 2)))
        return Named(word, chained(square, "-", applied("^", mean, 2)), (body,))

    def expanded(self, name: str, form: Abbreviation, values: Sequence[Node]) -> Named:
        if len(values) != len(form.parameters):
            raise InvalidInput(f"{name} takes {len(form.parameters)} arguments, not {len(values)}")
        names = {**form.names, **dict(zip(form.parameters, values, strict=True))}
        inner = Reader(form.source, self._scope, names, self._ranges, self._depth, self._depth)
        with self._scope.uncounted():
            node = Named(name, inner.either(form.source.tree), tuple(values))
        # An argument is read once, and may be written out many times.
        for _ in parts(node):
            self._scope.count_parts()
        return node

    def _range(self, word: str, body: ParseTree, clause: Any, *further: ParseTree) -> Node:
        name, *rest = clause.children
        if isinstance(rest[0], Token):  # `for x, y in K` is `for x in K for y in K`
            further = ParseTree("clause", rest), *further
        values, *tests = (each for each in rest if not isinstance(each, Token))
        if len(self._ranges) == MAX_NESTED_RANGES:
            raise LimitExceeded(f"ranges may be nested at most {MAX_NESTED_RANGES} deep")
        kind = self._kind(word, values.children[0]) if values.data == "kind" else None
        ends = [] if kind else list(map(self._end, values.children))
        low, high = (
            inputs.nearest_float(constant(x) or Fraction(0)) for x in ends or [number(0)] * 2
        )
        ranges = (*self._ranges, max(1, high - low))
        if math.prod(ranges) > MAX_TERMS:
            raise LimitExceeded(f"ranges are limited to {MAX_TERMS} terms in all")
        in_use = (each for each in self._names.values() if isinstance(each, Node))
        index = new_index(plain_name(name), in_use, kind.shape if kind else ())
        names = {**self._names, index.name: index}
        inner = Reader(self._source, self._scope, names, ranges, self._depth, self._outer_depth)
        filters = () if isinstance(rest[0], Token) else tuple(map(inner.condition, tests))
        if further:
            term = inner._range(word, body, *further)
        else:
            term = inner.condition(body) if word in ("all", "any") else inner.value(body)
        if shape_of(term) and word != "sum":
            raise InvalidInput(f"{word} takes numbers, and not {described(shape_of(term))}")
        if kind is None:
            return Range(_OVER_NUMBERS.get(word, word), index, ends[0], ends[1], filters, term)
        word = _OVER_A_KIND.get(word, word)
        members = kind.members(index)
        return OverKind(word, index, kind.kind, kind.keyword, kind.sizes, filters, term, members)

    def _kind(self, word: str, tree: ParseTree) -> BoundKind:
        def size(tree: ParseTree, source: Source, *, is_side: bool) -> Node:
            return self._scope.as_size(self.value(tree), source.of(tree), is_side=is_side)

        if self._scope.kind_reader is None:
            raise InvalidInput("a range over a kind cannot stand here")
        found = self._scope.kind_reader(tree, self._source, size)
        if word in ("sum", "prod"):
            raise InvalidInput(
                f"{word} runs over 1..n, and over no kind; for a mean over signs, write E(...)"
            )
        return found

    def _end(self, tree: ParseTree) -> Node:
        end, written = self.value(tree), self._source.of(tree)
        if shape_of(end) or (isinstance(end, Number) and end.value.denominator > 1):
            raise InvalidInput(f"a range ends at whole numbers, and not at {written}")
        if end.is_random:
            raise InvalidInput(f"a range cannot end at {written}, which is random; use `if`")
        self._scope.lengthens(end)
        return end


def _height(node: Node) -> int:
    """The number of levels of its tree."""
    height, level = 0, {node}
    while level:
        height, level = height + 1, {child for each in level for child in each.children}
    return height


def _sign(token: str) -> str:
    return _SIGNS.get(token, str(token))


def _choice(then: Node, condition: Node, otherwise: Node) -> Node:
    if not are_equal(*(shapes := (shape_of(then), shape_of(otherwise)))):
        raise InvalidInput(f"the two values are {' and '.join(map(described, shapes))}")
    return Choice(then, condition, otherwise)


def _entry(array: Node, *positions: Node) -> Node:
    node = applied("[]", array, *positions)
    for position, length in zip(positions, map(constant, shape_of(array)), strict=False):
        # Only an index that is typed as a number: a computed one may stand behind a test.
        is_typed = isinstance(
            position.children[0] if name_of(position) == "-" else position, Number
        )
        if is_typed and (
            (at := constant(position)).denominator > 1 or not 1 <= at <= (length or at)
        ):
            raise InvalidInput(f"{described(shape_of(array))} has no entry {at}; count from 1")
    return node


def _degree(node: Node) -> Exact:
    """How many times over an expression can multiply the digits of its names' values."""
    is_number = not shape_of(node)
    if applies(node, "^") and is_number and (exponent := constant(node.operands[1])) is not None:
        return max(abs(exponent), Fraction(1)) * _degree(node.operands[0])
    return max(map(_degree, node.children), default=Fraction(1))
