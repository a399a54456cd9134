"""The grammar of conditions, sums and products, loosest first. Shapes decide what a sign means."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from margincheck.checks.formula.printing import Binding
from margincheck.checks.formula.tex import dots, factors, large_signs, prelude_words, sets, terms
from margincheck.checks.formula.tex.cursor import Cursor, outermost, split
from margincheck.checks.formula.tex.errors import either
from margincheck.checks.formula.tex.layout import CONNECTIVES, RELATIONS
from margincheck.checks.formula.tex.terms import Reach, Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tex.vocabulary import Vocabulary
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_DEPTH, MAX_STEPS = 40, 10_000
_LATTICE = {r"\vee": ("max", "or"), r"\wedge": ("min", "and")}
_ENTRYWISE = {r"\circ": "*", r"\odot": "*", r"\oslash": "/"}
_TIMES = {r"\cdot", r"\times", "*", "/", r"\div", r"\bmod", *_ENTRYWISE}
_MEMBERSHIP = (r"\in", r"\notin")
_Read = TypeVar("_Read")


class Parser(Cursor):
    """`open_names` are parameters with no declared shape, which are read as numbers."""

    def __init__(
        self, tex: str, row: list[Token], vocabulary: Vocabulary, open_names: Collection[str]
    ) -> None:
        super().__init__(tex, row)
        self.vocabulary, self._open_names = vocabulary, frozenset(open_names)
        self.guesses: list[str] = []
        self.open_bar = ""  # the bar that would close the innermost group
        self._depth = self._steps = 0

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self._depth, self._steps = self._depth + 1, self._steps + 1
        try:
            if self._depth > MAX_DEPTH:
                raise self.refusal(LimitExceeded(f"LaTeX may be nested at most {MAX_DEPTH} deep"))
            if self._steps > MAX_STEPS:
                raise self.refusal(LimitExceeded("this formula has too many readings to try"))
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def in_a_group(self, bar: str = "") -> Iterator[None]:
        outer, self.open_bar = self.open_bar, bar
        try:
            yield
        finally:
            self.open_bar = outer

    def whole(self, row: list[Token], read: Callable[[], _Read]) -> _Read:
        with self.in_a_group(), self.within(row):
            return read()

    def value_of(self, row: list[Token]) -> Term:
        found = self.whole(row, self.expression)
        terms.require_values(found)
        return found

    def listed(self, *separators: str) -> list[Term]:
        """Expressions with commas between them. Dots stand in the list as `dots.DOTS`."""
        found: list[Term] = []
        while not found or self.accept(",", *separators):
            found.append(dots.DOTS if self.accept(r"\dots") else self.expression())
        return found

    def expression(self) -> Term:
        sides = [self._implication()]
        while self.accept(r"\iff"):
            sides.append(self._implication())
        return terms.logic("iff", sides)

    def _implication(self) -> Term:
        sides = [self._joined("or")]
        while self.accept(r"\implies"):
            sides.append(self._joined("or"))
        if sides[2:]:
            terms.require_conditions(*sides)
            a, b, c = (each.inside(Binding.OR) for each in sides[:3])
            raise either(
                f"{a} implies ({b} implies {c})", f"({a} implies {b}) and ({b} implies {c})"
            )
        return terms.logic("implies", sides)

    def _joined(self, word: str) -> Term:
        signs = (r"\lor", r"\vee") if word == "or" else (r"\land", r"\wedge")
        operands: list[Term] = []
        while not operands or self.accept(*signs):
            operands.append(self._joined("and") if word == "or" else self._negation())
        return terms.logic(word, operands)

    def _negation(self) -> Term:
        if self.next in (r"\forall", r"\exists"):
            if word := prelude_words.word_here(self):
                return word
            with self.deeper(), self.blaming(self.peek()):
                return large_signs.quantified(self)
        if not self.accept(r"\neg"):
            return self._comparison()
        with self.deeper():
            operand = self._negation()
        return _denied(operand)

    def _comparison(self) -> Term:
        sides, signs = [self._side(None)], list[Token]()
        if self.next in _MEMBERSHIP:
            with self.blaming(sign := self.take()):
                found = sets.membership(self, sides[0])
            return found if sign.text == r"\in" else _denied(found)
        while self.next in RELATIONS:
            signs.append(self.take())
            start = self.at
            sides.append(self._side((sides[-1], RELATIONS[signs[-1].text])))
            has_a_modulus = split(self.row[start : self.at], r"\bmod")[1:]
            if has_a_modulus and signs[-1].text in ("=", r"\ne") and "%" not in sides[-2].text:
                self.guesses.append(f"{sides[-1].text} is a remainder, and this is no congruence.")
        if not signs:
            return sides[0]
        with self.blaming(signs[0]):
            return terms.compared(sides, [RELATIONS[each.text] for each in signs])

    def _side(self, before: tuple[Term, str] | None) -> Term:
        """A sum, or the greatest or least of some numbers. `before` is compared with it."""
        operands, sign = [self.sum()], self.peek()
        if sign.text not in _LATTICE or operands[0].is_condition:
            return operands[0]
        with self.blaming(sign):
            if before and self._joins_conditions(*before, operands[0]):
                return operands[0]
            while self.accept(sign.text):
                operands.append(self.sum())
            terms.require_numbers(sign.text, *operands)
            has_a_sum = any(each.binding == Binding.SUM for each in operands)
            if self.next in _LATTICE or has_a_sum or any(each.reach for each in operands[:-1]):
                raise InvalidInput(f"it is not plain how far {sign.text} reaches; add brackets")
            return terms.called(_LATTICE[sign.text][0], *operands)

    def _joins_conditions(self, first: Term, relation: str, second: Term) -> bool:
        """Whether the ∨ or ∧ that comes next, after a comparison, begins another condition."""
        start, (of_numbers, of_conditions) = self.at, _LATTICE[self.take().text]
        try:
            if self.next in (r"\neg", r"\forall", r"\exists"):
                return True
            third = self.sum()
            later = (self.row[place].text for place in outermost(self.row, self.at))
            ends = (*RELATIONS, *CONNECTIVES, *_MEMBERSHIP, ",")
            sign = next((each for each in later if each in ends), "")
        finally:
            self.at = start
        if third.is_condition or sign not in RELATIONS:
            return third.is_condition or sign in _MEMBERSHIP
        could_be_a_chain = {relation[0], RELATIONS[sign][0]} != {"<", ">"}
        if could_be_a_chain and second.is_number and third.is_number:
            left, right = f"{first.text} {relation} ", f" {RELATIONS[sign]} …"
            as_logic = f"{left}{second.text} {of_conditions} {third.text}{right}"
            if first.is_numeral or not second.is_numeral:
                as_a_chain = f"{left}{of_numbers}({second.text}, {third.text}){right}"
                raise either(as_logic, as_a_chain, r"write \land or \lor, or add brackets")
            self.guesses.append(f"∧ or ∨ joins two conditions, as in {as_logic}.")
        return True

    def sum(self) -> Term:
        first, start = self.peek(), self.at
        found, signs = [self._signed()], list[str]()
        while self.next in ("+", "-"):
            sign = self.take()
            with self.blaming(sign):
                if self.next == sign.text:
                    raise InvalidInput("this sign may be repeated after a line break; add brackets")
                signs.append(sign.text)
                reaches = [each.reach for each in found if each.reach]
                found.append(self._term_after(sign.text, reaches))
        with self.blaming(first):
            if found[1:] and split(self.row[start : self.at], r"\bmod")[1:]:
                raise InvalidInput(r"it is not plain how far \bmod reaches; add brackets")
            return terms.added(*dots.in_a_sum(self.vocabulary, signs, found))

    def _term_after(self, sign: str, reaches: list[Reach]) -> Term:
        """A large sign ends at + or -, so a later term may not read its index."""
        if self.accept(r"\dots"):
            return dots.DOTS
        if not reaches:
            return self._signed()
        indices = {name: index for each in reaches for name, index in each.indices.items()}
        with self.vocabulary.binding(indices):
            term = self._signed()
        for reach in reaches:
            if not term.names.isdisjoint(reach.indices):
                raise either(
                    f"{reach.word}({reach.body} {sign} {term.text} {reach.clauses})",
                    f"{reach.word}({reach.body} {reach.clauses}) {sign} {term.text}",
                )
        return term

    def _signed(self) -> Term:
        if self.accept("-"):
            return terms.negated(self.product())
        self.accept("+")
        return self.product()

    def product(self) -> Term:
        return self.multiplied(self.factors())

    def factors(self, ends_here: Callable[[], bool] = bool) -> list[tuple[Token, str, Term]]:
        """Each factor of a product, with its place and the sign before it, which may be ""."""
        found = [(self.peek(), "", factors.factor(self))]
        while self.next in (*_TIMES, r"\dots") or factors.starts_here(self):
            start, token = self.at, self.peek()
            sign = self.take().text if token.text in _TIMES else ""
            is_in_a_denominator = found[-1][1] == "/" and not sign
            if not is_in_a_denominator and ends_here():
                self.at = start
                break
            if self.accept(r"\dots"):
                found.append((token, sign, dots.DOTS))
            elif sign and self.accept("-"):
                found.append((token, sign, terms.negated(factors.factor(self))))
            else:
                self._require_apart(found[-1][2], sign)
                found.append((token, sign, factors.factor(self)))
        return dots.in_a_product(self, found)

    def _require_apart(self, before: Term, sign: str) -> None:
        """Refuses a number that may belong to what stands just before it."""
        last, token = self.peek(-1), self.peek()
        if sign or not (token.is_number or before.is_numeral):
            return
        if before.is_numeral and token.is_number:
            raise self.refusal(r"two numbers stand side by side; join them, or write \cdot")
        is_attached = last.end == token.start and self.peek(1).text != "^"
        if token.is_number and last.is_letter and is_attached:
            raise self.refusal(r"a digit follows a letter; write a subscript with _, or a \cdot")
        factors.require_no_compound_number(self, before)

    def multiplied(self, found: list[tuple[Token, str, Term]]) -> Term:
        found = _with_outer_products(found)
        product, earlier = found[0][2], found[0][2]
        last_sign, ways = "", set[bool]()
        for token, sign, factor in found[1:]:
            with self.blaming(token):
                if last_sign in ("/", r"\div") and not sign:
                    below = terms.multiplied(earlier, factor)
                    above = product.text.removesuffix(f"/{earlier.inside(Binding.POWER)}")
                    other = terms.multiplied(product, factor)
                    raise either(f"{above}/({below.text})", other.text, r"write \frac or \cdot")
                if last_sign == r"\bmod":
                    raise InvalidInput(r"it is not plain how far \bmod reaches; add brackets")
                if product.shape and factor.shape:
                    ways.add(sign in _ENTRYWISE or sign == "/")
                if len(ways) > 1:
                    raise InvalidInput("a matrix product meets one by entries; add brackets")
                product = self._times(product, sign, factor)
            last_sign, earlier = sign, factor
        return replace(product, reach=earlier.reach) if earlier.reach else product

    def _times(self, left: Term, sign: str, right: Term) -> Term:
        of_arrays = bool(left.shape and right.shape)
        if sign in ("/", r"\div"):
            large_signs.require_a_plain_end(right)
            return terms.divided(left, right)
        if sign == r"\bmod":
            terms.require_values(left, right)
            written = f"{left.inside(Binding.PRODUCT)} % {right.inside(Binding.POWER)}"
            return terms.like(terms.widest([left, right]), written, Binding.PRODUCT, left, right)
        if sign in _ENTRYWISE:
            if not (of_arrays or sign == r"\oslash"):
                raise InvalidInput(f"{sign} is read only between two arrays, entry by entry")
            return terms.scaled(left, _ENTRYWISE[sign], right)
        if of_arrays and sign in (r"\times", "*"):
            raise InvalidInput(
                rf"{sign} between arrays has several meanings; leave it out, or write \circ"
            )
        if sign and left.is_vector and right.is_vector and not (left.is_row or right.is_row):
            return terms.contracted(left, right)
        if not of_arrays and all(x.shape or x.names & self._open_names for x in (left, right)):
            # The language's · is right for numbers, and for the arrays that may be given instead.
            return terms.scaled(left, "·", right)
        return terms.multiplied(left, right)


def _denied(condition: Term) -> Term:
    terms.require_conditions(condition)
    written = f"not {condition.inside(Binding.NOT)}"
    return terms.made(written, Binding.NOT, condition, is_condition=True)


def _with_outer_products(found: list[tuple[Token, str, Term]]) -> list[tuple[Token, str, Term]]:
    """In c u vᵀ, the number multiplies the matrix u vᵀ, as one would type it in the language."""
    at = next((place for place, (_, _, each) in enumerate(found) if each.shape), len(found))
    if not 0 < at < len(found) - 1:
        return found
    (token, sign, column), (_, between, row) = found[at : at + 2]
    is_a_pair = column.is_vector and not column.is_row and row.is_row and not between
    if not is_a_pair or sign not in ("", r"\cdot"):
        return found
    outer = replace(terms.multiplied(column, row), reach=row.reach)
    return [*found[:at], (token, sign, outer), *found[at + 2 :]]
