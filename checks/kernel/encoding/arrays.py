"""From a formula of vectors and matrices to words, and from those to numbers and conditions."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

from margincheck.checks import operations
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.printing import as_written, text
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Comparison,
    Node,
    Random,
    Range,
    Recurrence,
    Variable,
    is_zero,
    shape_of,
)
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation, some
from margincheck.checks.kernel.encoding.numbers import Truth
from margincheck.checks.kernel.encoding.terms import ONE, NoMethod, Term
from margincheck.checks.kernel.encoding.words import Form, Letter, added, key_of, scaled
from margincheck.checks.kinds.arrays import (
    IDEMPOTENT,
    INVERTIBLE,
    OF_SIGNS,
    ORTHOGONAL,
    SEMIDEFINITE,
    SYMMETRIC,
)
from margincheck.checks.operations.entry import EVERYWHERE, Operation, Whole

if TYPE_CHECKING:
    from margincheck.checks.kernel.encoding.abstraction import Abstraction

_HIGHEST_POWER, _SHORT_VECTOR = 8, 4
(_DETERMINANT,) = operations.named("det")
Array = tuple[Condition, Form]  # where it has a value, and that value


class Arrays:
    def __init__(self, encoding: "Abstraction") -> None:
        self._encoding, self._words = encoding, encoding.shared.words
        self._unknowns = encoding.shared.unknowns
        self.form: Callable[[Node], Array] = cache(self._form)

    def truth(self, node: Comparison) -> Truth:
        sides = [(True, {}) if is_zero(x) else self.form(x) for x in node.sides]
        (p, left), (q, right) = sides[:: -1 if node.sign == "<<" else 1]
        gap = added(left, scaled(right, -ONE))
        holds = self._is_zero(gap) if node.sign in ("==", "!=") else self._is_psd(gap)
        found = Truth(every(p, q, holds), every(p, q, negation(holds)))
        return found.negated() if node.sign == "!=" else found

    def number(self, node: Apply) -> tuple[Condition, Term]:
        """The value of an operation that takes arrays and gives a number."""
        words, unknowns, name = self._words, self._unknowns, node.name
        array, *others = map(as_written, node.operands)
        condition, form = self.form(array)
        if name == "[]":
            condition, form = self._row(array, others[0])
            if others[1:]:
                own, unit = self._unit(shape_of(array)[1], others[1])
                condition, form = every(condition, own), words.product(words.transposed(unit), form)
            return condition, words.trace(form)
        if name in ("trace", "@"):
            own, other = self.form(others[0]) if others else (True, {})
            form = words.product(words.transposed(other), form) if others else form
            return every(condition, own), words.trace(form)
        if name == "norm":
            if others:
                raise NoMethod(f"it knows nothing of {text(node)[:60]}")
            root = unknowns.root(square := self._square(form), 2)
            unknowns.define(some(negation(condition), unknowns.compare(root**2, "==", square)))
            return condition, root
        if name == "det" and constant(shape_of(array)[0]) == 2:
            gap = words.trace(form) ** 2 - words.trace(words.product(form, form))
            return condition, gap * Term.of(Fraction(1, 2))
        condition, key, depends = self._operands(node)
        found = self._opaque_number(node.operation, key, form, depends)
        return every(condition, self._domain(node, key, depends)), found

    def _opaque_number(self, operation: Operation, key: Any, form: Form, depends: Any) -> Term:
        words, unknowns, name = self._words, self._unknowns, operation.name
        sign = operation.sign.value
        if name in ("eig", "det") and words.is_psd(form):
            sign = "> 0" if words.is_invertible(form) else ">= 0"
        elif name == "tail":  # of a symmetric matrix, which has a tail only if it is semidefinite
            sign = ">= 0"
        if name == "tail" and form != words.transposed(form):
            found = unknowns.get(f"atom {name}", key, depends=depends)
            unknowns.define(some(negation(self._is_symmetric(form)), unknowns.compare(found, ">=")))
            return found
        is_whole = operation.whole is Whole.ALWAYS
        return unknowns.get(f"atom {name}", key, sign=sign, is_whole=is_whole, depends=depends)

    def _operands(self, node: Apply) -> tuple[Condition, Any, frozenset[Any]]:
        """Where all operands have a value, a key for those values, and what they depend on."""
        conditions, key, depends = [], [], frozenset[Any]()
        for operand in map(as_written, node.operands):
            if shape := shape_of(operand):
                condition, form = self.form(operand)
                key.append((key_of(form), *map(self._length, shape)))
                depends |= self._words.depends(form)
            else:
                condition, term = self._encoding.finite(operand)
                key.append(term)  # type: ignore[arg-type]
            conditions.append(condition)
        return every(*conditions), tuple(key), depends

    def _domain(self, node: Apply, key: Any, depends: frozenset[Any]) -> Condition:
        """Where an operation has a value, given that its operands do."""
        name, unknowns, array = node.name, self._unknowns, as_written(node.operands[0])
        if node.operation.domain == EVERYWHERE:
            return True
        if name not in ("eig", "sv", "tail", "k_gamma"):
            return unknowns.flag(name, key, depends=depends)
        form, sides = self.form(array)[1], list(map(self._length, shape_of(array)))
        if name == "sv":
            return every(*(self._is_place(key[1], side) for side in sides))
        if name == "eig":
            return every(self._if_symmetric(name, form, True), self._is_place(key[1], sides[0]))
        if name == "tail":
            fits = every(self._encoding.is_whole(key[1]), unknowns.compare(key[1], ">="))
        else:
            fits = unknowns.compare(key[1], ">")
        return every(fits, self._if_symmetric(name, form, self._is_psd(form)))

    def _if_symmetric(self, name: str, form: Form, condition: Condition) -> Condition:
        """Where an operation has a value, if on a symmetric matrix that is under this condition.

        On any other matrix it may have one or not, so its value is no sign of symmetry.
        """
        if (is_symmetric := self._is_symmetric(form)) is True:
            return condition
        otherwise = self._unknowns.flag(name, key_of(form), depends=self._words.depends(form))
        if condition is True:
            return some(is_symmetric, otherwise)
        return some(every(is_symmetric, condition), every(negation(is_symmetric), otherwise))

    def _square(self, form: Form) -> Term:
        return self._words.trace(self._words.product(self._words.transposed(form), form))

    def _is_zero(self, form: Form) -> Condition:
        return self._unknowns.compare(self._square(form), "==")

    def _is_symmetric(self, form: Form) -> Condition:
        return self._is_zero(added(form, scaled(self._words.transposed(form), -ONE)))

    def _is_psd(self, form: Form) -> Condition:
        form = self._words.symmetrised(form)
        return self._words.is_psd(form) or self._unknowns.flag(
            "psd", key_of(form), depends=self._words.depends(form)
        )

    def _is_place(self, place: Term, length: Term) -> Condition:
        compare = self._unknowns.compare
        is_whole = self._encoding.is_whole(place)
        return every(is_whole, compare(place, ">=", ONE), compare(place, "<=", length))

    def _length(self, node: Node) -> Term:
        return self._encoding.finite(node)[1]

    def _has_entries(self, array: Node) -> Condition:
        """An array has a value only where each of its sizes, such as n - 1, is 1 or more."""
        return every(*(self._unknowns.compare(self._length(x), ">=", ONE) for x in shape_of(array)))

    def _unit(self, length: Node, place: Node) -> Array:
        (condition, at), size = self._encoding.finite(place), self._length(length)
        return every(condition, self._is_place(at, size)), self._words.unit(size, at)

    def _row(self, array: Node, place: Node) -> Array:
        (p, form), (q, unit) = self.form(array), self._unit(shape_of(array)[0], place)
        return every(p, q), self._words.product(self._words.transposed(form), unit)

    def _letter(self, node: Node, *key: Any, **properties: Any) -> Form:
        sides: Any = map(self._length, shape_of(node))
        return self._words.letter(key, Letter(*sides, **properties))

    def _form(self, node: Any) -> Array:
        match node:
            case Variable():
                return self._has_entries(node), self._variable(node)
            case Random():
                return self._has_entries(node), self._letter(node, node, depends=frozenset([node]))
            case Recurrence():
                if (unfolded := self._encoding.unfolded(node)) is not None:
                    own, form = self.form(unfolded[1])
                    return every(unfolded[0], own), form
                condition, key, depends = self._encoding.term_of_a_sequence(node)
                return condition, self._letter(node, *key, depends=depends)
            case Range(filters=()) | Chance():
                return self._total(node)
            case Apply():
                return self._linear(node) or self._opaque_array(node)
        raise NoMethod(f"it knows nothing of {text(node)[:60]}")

    def _variable(self, node: Variable) -> Form:
        words, kind = self._words, self._encoding.shared.kinds.get(node.name)
        known = (*kind.conditions, *kind.consequences) if kind else ()
        is_nonnegative = kind is not None and kind.low == 0
        found = self._letter(
            node,
            node.name,
            is_symmetric=SYMMETRIC in known,
            is_psd=SYMMETRIC in known and SEMIDEFINITE in known,
            is_invertible=INVERTIBLE in known,
            entries="signs" if OF_SIGNS in known else "nonnegative" * is_nonnegative,
        )
        side = self._length(node.shape[0])
        if IDEMPOTENT in known:
            self._equate(found, words.product(found, found), found)
        if ORTHOGONAL in known:
            for pair in ((found, words.transposed(found)), (words.transposed(found), found)):
                self._equate(found, words.product(*pair), words.identity(side))
        if len(node.shape) > 1 or (side.constant or _SHORT_VECTOR + 1) > _SHORT_VECTOR:
            return found
        units = [words.unit(side, Term.of(i + 1)) for i in range(int(side.constant or 0))]
        entries = (words.trace(words.product(words.transposed(x), found)) for x in units)
        return added(*map(scaled, units, entries))

    def _equate(self, letter: Form, left: Form, right: Form) -> None:
        self._words.vanishes(added(left, scaled(right, -ONE)), letter)

    def _linear(self, node: Apply) -> Array | None:
        """The form of an operation that needs no new letter."""
        words, name, (first, *others) = self._words, node.name, node.operands
        if name == "[]":
            return self._row(first, others[0])
        if name == "I":
            return self._has_entries(node), words.identity(self._length(first))
        arrays = [self.form(x) for x in node.operands if shape_of(x)]
        numbers = [self._encoding.finite(x) for x in node.operands if not shape_of(x)]
        condition, forms = every(*(p for p, _ in (*arrays, *numbers))), [x for _, x in arrays]
        if name == "+":
            ones = (scaled(words.ones(self._length(node.shape[0])), x) for _, x in numbers)
            return condition, added(*forms, *ones)
        if name == "-" or (name == "*" and len(forms) == 1):
            factor = -ONE if name == "-" else ONE
            for _, each in numbers:
                factor *= each
            return condition, scaled(forms[0], factor)
        if name == ".T":
            return condition, words.transposed(forms[0]) if node.shape[1:] else forms[0]
        if name == "outer":
            return condition, words.product(forms[0], words.transposed(forms[1]))
        if name == "@":
            is_row = len(shape_of(first)) == 1
            pair = (words.transposed(forms[1]), forms[0]) if is_row else forms
            return condition, words.product(*pair)
        power = numbers[0][1].constant if name == "^" and node.shape[1:] else -1
        if name in ("^", "inv") and node.shape[1:] and power is not None:
            return self._power(node, (condition, forms[0]), Fraction(power))
        return self._power(node, (condition, forms[0]), Fraction(1, 2)) if name == "sqrtm" else None

    def _power(self, node: Apply, base: Array, power: Fraction) -> Array | None:
        words, side, (condition, form) = self._words, self._length(node.shape[0]), base
        if power.denominator > 2 or abs(power.numerator) > _HIGHEST_POWER:
            return None
        if power.denominator == 2:
            condition = every(condition, self._if_symmetric("sqrtm", form, self._is_psd(form)))
            form = self._root(node, form, side)
        if power < 0:
            key, depends = ((key_of(form), side, side),), words.depends(form)
            if not words.is_invertible(form):
                determinant = self._opaque_number(_DETERMINANT, key, form, depends)
                condition = every(condition, self._unknowns.compare(determinant, "!="))
            known = {"is_symmetric": form == words.transposed(form), "is_psd": words.is_psd(form)}
            inverse = self._letter(node, "inv", key, is_invertible=True, depends=depends, **known)
            for pair in ((inverse, form), (form, inverse)):
                self._equate(inverse, words.product(*pair), words.identity(side))
            form = inverse
        return condition, words.product(words.identity(side), *[form] * abs(power.numerator))

    def _root(self, node: Apply, form: Form, side: Term) -> Form:
        """A square root. It is symmetric and semidefinite only if its square is symmetric."""
        words, is_symmetric = self._words, self._is_symmetric(form)
        root = self._letter(
            node,
            *("root", key_of(form), side),
            is_symmetric=is_symmetric is True,
            is_psd=is_symmetric is True,
            is_invertible=words.is_invertible(form),
            depends=words.depends(form),
        )
        self._equate(root, words.product(root, root), form)
        if is_symmetric is not True:
            is_usual = every(is_symmetric, self._is_psd(form))
            has_trace = self._unknowns.compare(words.trace(root), ">=")
            for each in (has_trace, self._is_symmetric(root), self._is_psd(root)):
                self._unknowns.define(some(negation(is_usual), each))
        return root

    def _opaque_array(self, node: Apply) -> Array:
        words, name, (condition, key, depends) = self._words, node.name, self._operands(node)
        is_kernel, is_diagonal = name == "kernel", name == "diag" and len(node.shape) == 2
        known = {"is_symmetric": is_kernel or is_diagonal, "is_psd": is_kernel}
        found = self._letter(node, name, key, depends=depends, **known)
        if is_kernel:
            self._equate(found, words.product(found, found), found)
            self._equate(found, words.product(self.form(node.operands[0])[1], found), {})
        return every(condition, self._domain(node, key, depends)), found

    def _total(self, node: Range | Chance) -> Array:
        words, totals = self._words, self._encoding.shared.totals
        if isinstance(node, Range) and (terms := self._encoding.written_out(node)) is not None:
            arrays = [each.arrays.form(node.body) for each in terms[1]]
            return every(terms[0], *(p for p, _ in arrays)), added(*(x for _, x in arrays))
        if isinstance(node, Chance) and not self._encoding.is_finite(node):
            raise NoMethod(f"it cannot show that {text(node)[:60]} is finite")
        condition, over, inner = self._encoding.opened(node)
        own, form = inner.arrays.form(node.body)

        def pulled_out(trace: Callable[[Form], Term], beside: frozenset[Any]) -> Term | None:
            if isinstance(node, Chance) and not beside.isdisjoint(node.randoms):
                return None
            _, over, inner = self._encoding.opened(node, beside)
            return totals.total(trace(inner.arrays.form(node.body)[1]), over)

        # It is named by an unknown that depends on just what the total does.
        name = totals.opaque("atom total", key_of(form), over, depends=words.depends(form))
        known = {"is_symmetric": form == words.transposed(form), "is_psd": words.is_psd(form)}
        sides = map(self._length, shape_of(node))
        found = self._letter(node, name, *sides, pulled_out=pulled_out, **known)
        return every(condition, totals.always(own, over)), found
