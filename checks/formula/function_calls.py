"""Reads what is said of a function: its value, its gradient, and the classes that it is in.

The function is a variable, or an abbreviation with one parameter.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from lark import ParseTree

from margincheck.checks.formula.binding import bound_to, new_index
from margincheck.checks.formula.building import applied, are_equal, described
from margincheck.checks.formula.differentiation import gradient
from margincheck.checks.formula.scope import Abbreviation, FunctionVariable, Meaning, Scope
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.tree import (
    Index,
    Named,
    Node,
    Range,
    Shape,
    number,
    shape_of,
)
from margincheck.checks.formula.words import CLASSES
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.reader import Reader


class FunctionCalls:
    def __init__(self, reader: "Reader", names: Mapping[str, Meaning], scope: Scope) -> None:
        self._reader, self._names, self._scope = reader, names, scope

    def value(self, name: str, function: FunctionVariable, values: Sequence[Node]) -> Node:
        x = _one_argument(name, function.argument, values)
        operation = "value at" if function.argument else "value at each"
        return Named(name, applied(operation, function.table, x), (x,))

    def abbreviated(self, name: str, form: Abbreviation, values: Sequence[Node]) -> Node:
        """One that is of a number applies to each entry of an array. So does a choice on it."""
        if form.argument is not None:
            x = _one_argument(name, form.argument, values)
            if not form.argument and shape_of(x):
                return Named(name, self._on_each_entry(name, form, x, is_a_slope=False), (x,))
        try:
            return self._reader.expanded(name, form, values)
        except InvalidInput:
            if form.source.tree.data == "choice" and len(values) == 1 and shape_of(values[0]):
                with suppress(InvalidInput):
                    each = self._on_each_entry(name, form, values[0], is_a_slope=False)
                    return Named(name, each, tuple(values))
            raise

    def gradient(self, function: ParseTree | str, points: Sequence[ParseTree]) -> Node:
        name, meaning = self._function("grad", function, "grad(f, x)")
        values = list(map(self._reader.value, points))
        if isinstance(meaning, FunctionVariable):
            x = _one_argument(name, meaning.argument, values)
            found: Node = applied(
                "gradient at" if meaning.argument else "slope at each", meaning.table, x
            )
        else:
            if len(values) != 1:
                raise InvalidInput("write grad(f, x), with a function and one point")
            x = (
                values[0]
                if meaning.argument is None
                else _one_argument(name, meaning.argument, values)
            )
            if meaning.argument == () and shape_of(x):
                found = self._on_each_entry(name, meaning, x, is_a_slope=True)
            else:
                found = self._gradient_of_a_formula(name, meaning, x)
        return Named("grad", found, (_as_printed(name, meaning), x))

    def class_word(self, word: str, arguments: Sequence[ParseTree]) -> Node:
        own = CLASSES[word]
        usage = f"{word}({', '.join(own.parameters)})"
        if len(arguments) != len(own.parameters):
            raise InvalidInput(f"write {usage}")
        trees = dict(zip(own.parameters, arguments, strict=True))
        name, meaning = self._function(word, trees.pop("f"), usage)
        values = {key: self._reader.value(tree) for key, tree in trees.items()}
        shape = self._argument_of(name, meaning, values.get("z"))
        for key, value in values.items():
            if not are_equal(shape_of(value), wanted := shape if key == "z" else ()):
                given = described(shape_of(value))
                raise InvalidInput(f"in {usage}, {key} must be {described(wanted)}, not {given}")
        if word == "increasing" and shape:
            raise InvalidInput(f"{word} takes a function of a number, and {name} is of a vector")
        if isinstance(meaning, FunctionVariable):
            body = own.measured(meaning.table, **values)
        else:
            source = Source(own.definition.replace("K", "vector(d)" if shape else "real"))
            sizes = {"d": shape[0]} if shape else {}
            form = Abbreviation(tuple(values), source, {"f": meaning, **sizes})
            body = self._reader.expanded(word, form, list(values.values())).body
        printed = {"f": _as_printed(name, meaning), **values}
        return Named(word, body, tuple(printed[key] for key in own.parameters))

    def _function(
        self, word: str, tree: ParseTree | str, usage: str
    ) -> tuple[str, FunctionVariable | Abbreviation]:
        if not isinstance(tree, str):
            tree = str(tree.children[0]) if tree.data == "name" else ""
        meaning = self._names.get(name := plain_name(tree))
        if isinstance(meaning, FunctionVariable):
            return name, meaning
        if isinstance(meaning, Abbreviation) and len(meaning.parameters) == 1:
            return name, meaning
        raise InvalidInput(
            f"{word} takes the name of a function, as in {usage}; declare it as 'f: function',"
            " 'f: function(d)' or 'f(x) = ...'"
        )

    def _argument_of(
        self, name: str, function: FunctionVariable | Abbreviation, point: Node | None
    ) -> Shape:
        """The shape that it takes. An abbreviation may give a number for just one shape."""
        if function.argument is not None:
            return function.argument
        if point is not None:
            return shape_of(point)
        assert isinstance(function, Abbreviation)
        fitting: list[Shape] = []
        for shape in dict.fromkeys([(), *self._shapes_of_vectors()]):
            with self._scope.uncounted(), suppress(InvalidInput):
                value = self._reader.expanded(name, function, [Index("x", shape=shape)])
                if not (shape_of(value) or any(are_equal(shape, each) for each in fitting)):
                    fitting.append(shape)
        if len(fitting) != 1:
            x = function.parameters[0]
            raise InvalidInput(
                f"say what {name} takes, as in '{name}({x}: real) = ...' or"
                f" '{name}({x}: vector(d)) = ...'; it must give a number"
            )
        return fitting[0]

    def _shapes_of_vectors(self) -> Iterator[Shape]:
        for meaning in self._scope.names.values():
            shape: Shape = ()
            if isinstance(meaning, Node):
                shape = shape_of(meaning)
            elif isinstance(meaning, FunctionVariable):
                shape = meaning.argument
            elif isinstance(meaning, Abbreviation) and not meaning.parameters:
                with self._scope.uncounted():
                    shape = shape_of(self._reader.expanded("", meaning, []))
            yield from ((length,) for length in shape)

    def _gradient_of_a_formula(self, name: str, form: Abbreviation, point: Node) -> Node:
        in_use = [point, *(each for each in self._names.values() if isinstance(each, Node))]
        x = new_index(form.parameters[0], in_use, shape_of(point))
        value = self._reader.expanded(name, form, [x])
        if shape_of(value) or value.is_condition or len(x.shape) == 2:
            raise InvalidInput(
                f"for grad, {name} must take a number or a vector, and give a number"
            )
        return bound_to(gradient(value, x, self._reader.written), {x: point})

    def _on_each_entry(
        self, name: str, form: Abbreviation, array: Node, *, is_a_slope: bool
    ) -> Node:
        """A sum, over the places, of the function there times the array with a 1 in that place."""
        places: list[Index] = []
        for _ in (shape := shape_of(array)):
            places.append(new_index("[place]", [array, *places]))
        entry = applied("[]", array, *places)
        if is_a_slope:
            value = self._gradient_of_a_formula(name, form, entry)
        else:
            value = self._reader.expanded(name, form, [entry])
        if shape_of(value) or value.is_condition:
            raise InvalidInput(f"{name} must give a number, to apply to each entry")
        pairs = list(zip(places, shape, strict=True))
        units = [applied("[]", applied("I", length), place) for place, length in pairs]
        found: Node = applied("*", value, applied("outer", *units) if units[1:] else units[0])
        for place, length in reversed(pairs):
            found = Range("sum", place, number(1), length, (), found)
        return found


def _one_argument(name: str, wanted: Shape, values: Sequence[Node]) -> Node:
    if len(values) == 1 and (not wanted or are_equal(wanted, shape_of(values[0]))):
        return values[0]
    given = " and ".join(described(shape_of(each)) for each in values) or "nothing"
    if wanted:
        raise InvalidInput(
            f"{name} takes {described(wanted)}, and is given {given}; a function of a number is"
            f" declared as '{name}: function'"
        )
    raise InvalidInput(
        f"{name} takes one number, or one array for each of its entries, and is given {given}; a"
        f" function of several numbers is declared as '{name}: function(2)', and read as"
        f" {name}([a, b])"
    )


def _as_printed(name: str, function: FunctionVariable | Abbreviation) -> Node:
    return function.table if isinstance(function, FunctionVariable) else Named(name, number(0))
