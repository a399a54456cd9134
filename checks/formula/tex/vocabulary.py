"""What the names in a formula stand for: those of the scope, and the indices that are bound."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Abbreviation, FunctionVariable, Meaning, Scope, Several
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.tex.names import Symbol, subscript_name
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import GREEK
from margincheck.checks.formula.tree import Index, Node, Word, shape_of
from margincheck.theory.errors import InvalidInput

# The names that one Greek letter may have been declared with.
_FAMILIES = [("epsilon", "varepsilon", "eps", "ε"), ("phi", "varphi", "φ")]
_FAMILIES += [("theta", "vartheta", "θ"), ("rho", "varrho", "ρ")]
_SAME_LETTER: dict[str, tuple[str, ...]] = {
    name[1:]: (name[1:], plain_name(character)) for name, character in GREEK.items()
}
_SAME_LETTER |= {name: family for family in _FAMILIES for name in family[:2]}
# The formula of each abbreviation without parameters, so that it is read only once.
_FORMULAS: "WeakKeyDictionary[Source, Node]" = WeakKeyDictionary()


@dataclass
class Uses:
    """How the body of a large sign uses an index, which may settle the values that it takes."""

    lengths: list[Node] = field(default_factory=list)  # of the axes that it alone indexes
    is_in_a_subscript: bool = False
    is_shifted: bool = False  # as in x_{i+1}


class Vocabulary:
    def __init__(self, scope: Scope, bound: Mapping[str, Meaning]) -> None:
        self._scope = scope
        self.names: ChainMap[str, Meaning] = ChainMap(dict(bound), scope.names)
        self.uses: dict[str, Uses] = {}  # by the name of each index that is bound at present
        self.spellings: dict[str, set[str]] = {}
        # The prelude's words that have a notation of their own.
        self.words: dict[str, Definition] = {}
        for name, meaning in scope.names.items():
            word = meaning.definition if isinstance(meaning, Word) else meaning
            if isinstance(word, Definition) and word.latex not in ("", name):
                self.words[name] = word

    @contextmanager
    def binding(self, indices: Mapping[str, Index]) -> Iterator[dict[str, Uses]]:
        outer, own = (self.names, self.uses), {name: Uses() for name in indices}
        self.names, self.uses = self.names.new_child(dict(indices)), self.uses | own
        try:
            yield own
        finally:
            self.names, self.uses = outer

    def is_natural(self, name: str) -> bool:
        return name in self._scope.naturals

    def is_own(self, name: str) -> bool:
        """Whether the statement itself gives this name, and not its prelude."""
        return name in self._scope.own_names or any(name in x for x in self.names.maps[:-1])

    def declared(self, symbol: Symbol) -> str | None:
        """The declared name that this whole symbol is, with its subscript if it has one."""
        if (whole := symbol.name) is None or whole in self.names:
            return whole
        ending = whole.removeprefix(symbol.letter)
        endings = [ending]
        if symbol.subscript and (digits := subscript_name(symbol.subscript) or "").isdecimal():
            endings.append(ending.removesuffix(f"_{digits}") + digits)
        letters = _SAME_LETTER.get(symbol.letter, [plain_name(symbol.letter)])
        found = {x + end for x in letters for end in endings if x + end in self.names}
        if len(found) > 1:
            raise InvalidInput(f"this may be {' or '.join(sorted(found))}; rename one of them")
        return next(iter(found), None)

    def note_spelling(self, name: str, symbol: Symbol) -> None:
        if name not in self.uses:
            self.spellings.setdefault(name, set()).add(spelling_of(symbol))

    def formula_of(self, name: str) -> Node | None:
        """What a name stands for, if that is a value or a condition by itself."""
        meaning = self.names.get(name)
        if isinstance(meaning, Abbreviation) and not meaning.parameters:
            if meaning.source not in _FORMULAS:
                _FORMULAS[meaning.source] = self._read(meaning.source, meaning.names)
            return _FORMULAS[meaning.source]
        return meaning if isinstance(meaning, Node) else None

    def randoms_in(self, term: Term) -> frozenset[str]:
        formulas = ((name, self.formula_of(name)) for name in term.names)
        return frozenset(name for name, formula in formulas if formula and formula.is_random)

    def read(self, text: str) -> Node:
        """The formula of a piece of the translation. It is slow, and so for rare pieces only."""
        try:
            return self._read(Source(text), self.names)
        except InvalidInput as error:
            raise type(error)(str(error).partition(" (at character")[0]) from None

    def lengths(self) -> list[Node]:
        """The lengths of the axes of all that is declared."""
        found: list[Node] = []
        for meaning in self.names.values():
            if isinstance(meaning, Node):
                found += shape_of(meaning)
            elif isinstance(meaning, FunctionVariable):
                found += meaning.argument
            elif isinstance(meaning, Several):
                found.append(meaning.height)
        return list(dict.fromkeys(found))

    def _read(self, source: Source, names: Mapping[str, Meaning]) -> Node:
        scope = replace(self._scope, size_names=[], parts_read=0)
        return Reader(source, scope, names).either(source.tree)


def spelling_of(symbol: Symbol) -> str:
    """How it is set, as in "bold", or "plain variant" for \\varepsilon."""
    is_variant = f"\\{symbol.letter}" in GREEK and symbol.letter.startswith("var")
    return f"{symbol.style} variant" if is_variant else symbol.style
