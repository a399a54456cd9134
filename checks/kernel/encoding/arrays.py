"""From a formula of vectors and matrices to chains, and from those to numbers and conditions."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from margincheck.checks import operations
from margincheck.checks.formula.building import applied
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
    Shape,
    Variable,
    is_zero,
    number,
    shape_of,
)
from margincheck.checks.kernel.encoding import functions
from margincheck.checks.kernel.encoding.chains import Form, Letter, added, key_of, scaled
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation, some
from margincheck.checks.kernel.encoding.meanings import Meaning
from margincheck.checks.kernel.encoding.numbers import Truth
from margincheck.checks.kernel.encoding.terms import ONE, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Depends
from margincheck.checks.kernel.plain import has_value
from margincheck.checks.kinds.arrays import (
    IDEMPOTENT,
    INVERTIBLE,
    OF_SIGNS,
    ORTHOGONAL,
    SEMIDEFINITE,
    SYMMETRIC,
)
from margincheck.checks.operations.entry import EVERYWHERE, Operation, Whole
from margincheck.checks.operations.function_values import GRADIENTS, MEASURES

if TYPE_CHECKING:
    from margincheck.checks.kernel.encoding.abstraction import Abstraction

_HIGHEST_POWER, _SHORT_VECTOR = 8, 4
(_DETERMINANT,), (_INVERSE,) = operations.named("det"), operations.named("inv")


class Array(NamedTuple):
    """An array's value, and the condition under which it has one."""

    has_value: Condition
    form: Form


class Shaped(NamedTuple):
    """A form with its shape, which the form of zeros does not show."""

    form: Form
    shape: Shape


class Call(NamedTuple):
    """An operation at some values. `key` is the same wherever those are."""

    operation: Operation
    operands: Sequence[Shaped | Term]
    key: Hashable
    depends: Depends
    means: Meaning


class Arrays:
    def __init__(self, encoding: "Abstraction") -> None:
        self._encoding, self._chains = encoding, encoding.shared.chains
        self._unknowns = encoding.shared.unknowns
        self.forms: dict[Node, Array] = {}

    def form(self, node: Node) -> Array:
        if node not in self.forms:
            self.forms[node] = Array(*self._form(node))
        return self.forms[node]

    def truth(self, node: Comparison) -> Truth:
        (p, left), (q, right) = (
            Array(True, {}) if is_zero(x) else self.form(x) for x in node.sides
        )
        if node.sign == "<<":
            (p, left), (q, right) = (q, right), (p, left)
        gap = added(left, scaled(right, -ONE))
        if node.sign in ("==", "!="):
            holds = self._is_zero(gap)
        else:
            holds = self._is_psd(Shaped(gap, shape_of(node.left) or shape_of(node.right)))
        found = Truth(every(p, q, holds), every(p, q, negation(holds)))
        return found.negated() if node.sign == "!=" else found

    def number(self, node: Apply) -> tuple[Condition, Term]:
        """The value of an operation that takes arrays and gives a number."""
        chains, unknowns, name = self._chains, self._unknowns, node.name
        if node.operation in MEASURES:
            raise NoMethod("it knows a function's class only by its word")
        array, *others = map(as_written, node.operands)
        condition, form = self.form(array)
        if name == "[]":
            condition, form = self._row(array, others[0])
            if others[1:]:
                own, unit = self._unit(shape_of(array)[1], others[1])
                condition, form = (
                    every(condition, own),
                    chains.product(chains.transposed(unit), form),
                )
            return condition, chains.trace(form)
        if name in ("trace", "@"):
            own, other = self.form(others[0]) if others else (True, {})
            form = chains.product(chains.transposed(other), form) if others else form
            return every(condition, own), chains.trace(form)
        if name == "norm":
            if others:
                raise NoMethod(f"it knows nothing of {text(node)[:60]}")
            root = unknowns.root(square := self._square(form), 2)
            unknowns.define(some(negation(condition), unknowns.compare(root**2, "==", square)))
            return condition, root
        if name == "det" and constant(shape_of(array)[0]) == 2:
            gap = chains.trace(form) ** 2 - chains.trace(chains.product(form, form))
            return condition, gap * Term.of(Fraction(1, 2))
        if name == "det" and self._is_identity(form):
            return condition, ONE
        condition, call = self._call_in(node)
        found = self._opaque_number(call, form)
        return every(condition, self._domain(call)), found

    def _opaque_number(self, call: Call, form: Form) -> Term:
        """The unknown for a call that gives a number. `form` is its first operand."""
        chains, unknowns, name = self._chains, self._unknowns, call.operation.name
        sign = call.operation.sign.value
        if name in ("eig", "det") and chains.is_psd(form):
            sign = "> 0" if chains.is_invertible(form) else ">= 0"
        # A symmetric matrix has a tail only if it is semidefinite.
        if name == "tail" and form == chains.transposed(form):
            sign = ">= 0"
        found = unknowns.get(
            f"atom {name}",
            call.key,
            sign=sign,
            is_whole=call.operation.whole is Whole.ALWAYS,
            depends=call.depends,
            means=call.means,
        )
        if name == "tail" and not sign:
            unknowns.define(some(negation(self._is_symmetric(form)), unknowns.compare(found, ">=")))
        return found

    def _call_in(self, node: Apply) -> tuple[Condition, Call]:
        """Where all of a node's operands have a value, and the call at those values."""
        condition, operands = self._values_of(node.operands)
        return condition, self._call(node.operation, *operands)

    def key_of(self, nodes: Sequence[Node]) -> tuple[Condition, Hashable, Depends, list[Node]]:
        """Where these all have a finite value, a key for the values, and formulas for them."""
        condition, values = self._values_of(nodes)
        return condition, *self._keyed(values), list(map(self._formula, values))

    def _values_of(self, nodes: Sequence[Node]) -> tuple[Condition, list[Shaped | Term]]:
        conditions, operands = [], list[Shaped | Term]()
        for operand in map(as_written, nodes):
            if shape := shape_of(operand):
                condition, form = self.form(operand)
                operands.append(Shaped(form, shape))
            else:
                condition, term = self._encoding.finite(operand)
                operands.append(term)
            conditions.append(condition)
        return every(*conditions), operands

    def _keyed(self, operands: Sequence[Shaped | Term]) -> tuple[Hashable, Depends]:
        keys, depends = list[Hashable](), Depends()
        for each in operands:
            if isinstance(each, Term):
                keys.append(each)
            else:
                keys.append((key_of(each.form), *map(self._length, each.shape)))
                depends |= self._chains.depends(each.form)
        return tuple(keys), depends

    def _call(self, operation: Operation, *operands: Shaped | Term) -> Call:
        def means() -> Node:
            return applied(operation.name, *map(self._formula, operands))

        return Call(operation, operands, *self._keyed(operands), means)

    def _formula(self, value: Shaped | Term) -> Node:
        if isinstance(value, Term):
            return self._unknowns.formula(value)
        return self._chains.formula(*value)

    def _domain(self, call: Call) -> Condition:
        """Where an operation has a value, given that its operands do."""
        name, compare = call.operation.name, self._unknowns.compare
        if call.operation.domain == EVERYWHERE:
            return True
        match name, call.operands:
            case "sv", [Shaped() as matrix, Term() as place]:
                return every(*(self._is_place(place, self._length(x)) for x in matrix.shape))
            case "eig", [Shaped() as matrix, Term() as place]:
                exists = self._if_symmetric(name, matrix, True)
                return every(exists, self._is_place(place, self._length(matrix.shape[0])))
            case "tail", [Shaped() as matrix, Term() as place]:
                fits = every(self._encoding.is_whole(place), compare(place, ">="))
                return every(fits, self._if_symmetric(name, matrix, self._is_psd(matrix)))
            case "k_gamma", [Shaped() as matrix, Term() as margin]:
                fits = compare(margin, ">")
                return every(fits, self._if_symmetric(name, matrix, self._is_psd(matrix)))
        exists = self._unknowns.flag(
            name, call.key, depends=call.depends, means=lambda: has_value(call.means())
        )
        if name in GRADIENTS:
            (((letter, _),),) = cast(Shaped, call.operands[0]).form
            table = self._chains.letters[letter].formula
            return some(functions.has_a_gradient(self._unknowns, table), exists)
        return exists

    def _if_symmetric(self, name: str, matrix: Shaped, condition: Condition) -> Condition:
        """Where an operation has a value, if on a symmetric matrix that is under this condition.

        On any other matrix it may have one or not, so its value is no sign of symmetry.
        """
        if (is_symmetric := self._is_symmetric(matrix.form)) is True:
            return condition

        def means() -> Node:
            others = [] if name == "sqrtm" else [1]
            return has_value(applied(name, self._formula(matrix), *others))

        depends = self._chains.depends(matrix.form)
        otherwise = self._unknowns.flag(name, key_of(matrix.form), depends=depends, means=means)
        if condition is True:
            return some(is_symmetric, otherwise)
        return some(every(is_symmetric, condition), every(negation(is_symmetric), otherwise))

    def _is_identity(self, form: Form) -> bool:
        letters = [self._chains.letters[place] for chain in form for place, _ in chain]
        return list(form.values()) == [ONE] and all(each.is_identity for each in letters)

    def _square(self, form: Form) -> Term:
        return self._chains.trace(self._chains.product(self._chains.transposed(form), form))

    def _is_zero(self, form: Form) -> Condition:
        return self._unknowns.compare(self._square(form), "==")

    def _is_symmetric(self, form: Form) -> Condition:
        return self._is_zero(added(form, scaled(self._chains.transposed(form), -ONE)))

    def _is_psd(self, matrix: Shaped) -> Condition:
        chains = self._chains
        if chains.is_psd(form := chains.symmetrised(matrix.form)):
            return True

        def means() -> Node:
            return Comparison(chains.formula(form, matrix.shape), ">>", number(0))

        return self._unknowns.flag("psd", key_of(form), depends=chains.depends(form), means=means)

    def _is_place(self, place: Term, length: Term) -> Condition:
        compare = self._unknowns.compare
        is_whole = self._encoding.is_whole(place)
        return every(is_whole, compare(place, ">=", ONE), compare(place, "<=", length))

    def _length(self, node: Node) -> Term:
        return self._encoding.finite(node)[1]

    def _has_entries(self, array: Node) -> Condition:
        """An array has a value only where each of its sizes, such as n - 1, is 1 or more."""
        return every(*(self._unknowns.compare(self._length(x), ">=", ONE) for x in shape_of(array)))

    def _unit(self, length: Node, place: Node) -> tuple[Condition, Form]:
        (condition, at), size = self._encoding.finite(place), self._length(length)
        return every(condition, self._is_place(at, size)), self._chains.unit(size, at)

    def _row(self, array: Node, place: Node) -> tuple[Condition, Form]:
        (p, form), (q, unit) = self.form(array), self._unit(shape_of(array)[0], place)
        return every(p, q), self._chains.product(self._chains.transposed(form), unit)

    def _letter(self, node: Node, means: Meaning, *key: Hashable, **properties: Any) -> Form:
        rows, *columns = map(self._length, shape_of(node))
        letter = Letter(means, rows, columns[0] if columns else None, **properties)
        return self._chains.letter(key, letter)

    def _form(self, node: Node) -> tuple[Condition, Form]:
        match node:
            case Variable():
                return self._has_entries(node), self._variable(node)
            case Random():
                has_entries, depends = self._has_entries(node), frozenset([node])
                letter = self._letter(node, lambda: node, node, depends=depends)
                self._encoding.shared.totals.moments.add(node, letter, self._encoding.finite)
                return has_entries, letter
            case Recurrence():
                if (unfolded := self._encoding.unfolded(node)) is not None:
                    own, form = self.form(unfolded[1])
                    return every(unfolded[0], own), form
                term = self._encoding.term_of_a_sequence(node)
                letter = self._letter(node, term.means, *term.key, depends=term.depends)
                return term.has_value, letter
            case Range(filters=()) | Chance():
                return self._total(node)
            case Apply():
                return self._linear(node) or self._opaque_array(node)
        raise NoMethod(f"it knows nothing of {text(node)[:60]}")

    def _variable(self, node: Variable) -> Form:
        chains, kind = self._chains, self._encoding.shared.kinds.get(node.name)
        known = (*kind.conditions, *kind.consequences) if kind else ()
        entries = "nonnegative" if kind is not None and kind.low == 0 else ""
        found = self._letter(
            node,
            lambda: node,
            node.name,
            is_symmetric=SYMMETRIC in known,
            is_psd=SYMMETRIC in known and SEMIDEFINITE in known,
            is_invertible=INVERTIBLE in known,
            entries="signs" if OF_SIGNS in known else entries,
        )
        side = self._length(node.shape[0])
        if IDEMPOTENT in known:
            self._equate(found, chains.product(found, found), found)
        if ORTHOGONAL in known:
            for pair in ((found, chains.transposed(found)), (chains.transposed(found), found)):
                self._equate(found, chains.product(*pair), chains.identity(side))
        if len(node.shape) > 1 or (side.constant or _SHORT_VECTOR + 1) > _SHORT_VECTOR:
            return found
        units = [chains.unit(side, Term.of(i + 1)) for i in range(int(side.constant or 0))]
        values = (chains.trace(chains.product(chains.transposed(x), found)) for x in units)
        return added(*map(scaled, units, values))

    def _equate(self, letter: Form, left: Form, right: Form) -> None:
        self._chains.vanishes(added(left, scaled(right, -ONE)), letter)

    def _linear(self, node: Apply) -> tuple[Condition, Form] | None:
        """The form of an operation that needs no new letter."""
        chains, name, (first, *others) = self._chains, node.name, node.operands
        if name == "[]":
            return self._row(first, others[0])
        if name == "I":
            return self._has_entries(node), chains.identity(self._length(first))
        arrays = [self.form(x) for x in node.operands if shape_of(x)]
        numbers = [self._encoding.finite(x) for x in node.operands if not shape_of(x)]
        condition, forms = every(*(p for p, _ in (*arrays, *numbers))), [x for _, x in arrays]
        if name == "+":
            ones = (scaled(chains.ones(self._length(node.shape[0])), x) for _, x in numbers)
            return condition, added(*forms, *ones)
        if name == "-" or (name == "*" and len(forms) == 1):
            factor = -ONE if name == "-" else ONE
            for _, each in numbers:
                factor *= each
            return condition, scaled(forms[0], factor)
        if name == ".T":
            return condition, chains.transposed(forms[0]) if node.shape[1:] else forms[0]
        if name == "outer":
            return condition, chains.product(forms[0], chains.transposed(forms[1]))
        if name == "@":
            is_row = len(shape_of(first)) == 1
            pair = (chains.transposed(forms[1]), forms[0]) if is_row else forms
            return condition, chains.product(*pair)
        power = numbers[0][1].constant if name == "^" and node.shape[1:] else -1
        if name in ("^", "inv") and node.shape[1:] and power is not None:
            return self._power(node, (condition, forms[0]), Fraction(power))
        return self._power(node, (condition, forms[0]), Fraction(1, 2)) if name == "sqrtm" else None

    def _power(
        self, node: Apply, base: tuple[Condition, Form], power: Fraction
    ) -> tuple[Condition, Form] | None:
        chains, side, (condition, form) = self._chains, self._length(node.shape[0]), base
        if power.denominator > 2 or abs(power.numerator) > _HIGHEST_POWER:
            return None
        if power.denominator == 2:
            matrix = Shaped(form, node.shape)
            condition = every(condition, self._if_symmetric("sqrtm", matrix, self._is_psd(matrix)))
            form = self._root(node, matrix, side)
        if power < 0:
            is_invertible, form = self._inverse(node, Shaped(form, node.shape), side)
            condition = every(condition, is_invertible)
        return condition, chains.product(chains.identity(side), *[form] * abs(power.numerator))

    def _inverse(self, node: Apply, matrix: Shaped, side: Term) -> Array:
        chains, form, call = self._chains, matrix.form, self._call(_INVERSE, matrix)
        if self._is_identity(form):
            return Array(True, form)
        exists: Condition = True
        if not chains.is_invertible(form):
            determinant = self._opaque_number(self._call(_DETERMINANT, matrix), form)
            exists = self._unknowns.compare(determinant, "!=")
        inverse = self._letter(
            node,
            call.means,
            *("inv", call.key),
            is_symmetric=form == chains.transposed(form),
            is_psd=chains.is_psd(form),
            is_invertible=True,
            depends=call.depends,
        )
        for pair in ((inverse, form), (form, inverse)):
            self._equate(inverse, chains.product(*pair), chains.identity(side))
        return Array(exists, inverse)

    def _root(self, node: Apply, matrix: Shaped, side: Term) -> Form:
        """A square root. It is symmetric and semidefinite only if its square is symmetric."""
        chains, form, is_symmetric = self._chains, matrix.form, self._is_symmetric(matrix.form)
        root = self._letter(
            node,
            lambda: applied("sqrtm", self._formula(matrix)),
            *("root", key_of(form), side),
            is_symmetric=is_symmetric is True,
            is_psd=is_symmetric is True,
            is_invertible=chains.is_invertible(form),
            depends=chains.depends(form),
        )
        self._equate(root, chains.product(root, root), form)
        if is_symmetric is not True:
            is_usual = every(is_symmetric, self._is_psd(matrix))
            has_trace = self._unknowns.compare(chains.trace(root), ">=")
            is_psd = self._is_symmetric(root), self._is_psd(Shaped(root, matrix.shape))
            for each in (has_trace, *is_psd):
                self._unknowns.define(some(negation(is_usual), each))
        return root

    def _opaque_array(self, node: Apply) -> Array:
        chains, name, (condition, call) = self._chains, node.name, self._call_in(node)
        is_kernel, is_diagonal = name == "kernel", name == "diag" and len(node.shape) == 2
        known = {"is_symmetric": is_kernel or is_diagonal, "is_psd": is_kernel}
        found = self._letter(node, call.means, name, call.key, depends=call.depends, **known)
        if is_kernel:
            self._equate(found, chains.product(found, found), found)
            self._equate(found, chains.product(self.form(node.operands[0]).form, found), {})
        return Array(every(condition, self._domain(call)), found)

    def _total(self, node: Range | Chance) -> tuple[Condition, Form]:
        chains, totals = self._chains, self._encoding.shared.totals
        if isinstance(node, Range) and (terms := self._encoding.written_out(node)) is not None:
            arrays = [each.arrays.form(node.body) for each in terms[1]]
            return every(terms[0], *(p for p, _ in arrays)), added(*(x for _, x in arrays))
        if isinstance(node, Chance) and not self._encoding.is_finite(node):
            raise NoMethod(f"it cannot show that {text(node)[:60]} is finite")
        condition, over, inner = self._encoding.opened(node)
        own, form = inner.arrays.form(node.body)
        if not form:
            return every(condition, totals.always(own, over)), {}

        if (closed := totals.of_form(form, over)) is not None:
            return every(condition, totals.always(own, over)), closed

        def pulled_out(trace: Callable[[Form], Term], beside: Depends) -> Term | None:
            if isinstance(node, Chance) and not beside.isdisjoint(node.randoms):
                return None
            _, over, inner = self._encoding.opened(node, beside)
            return totals.total(trace(inner.arrays.form(node.body)[1]), over)

        def means() -> Node:
            return totals.formula(node.word, chains.formula(form, shape_of(node)), over)

        # It is named by an unknown that depends on just what the total does, and is never read.
        depends = chains.depends(form)
        name = totals.opaque("atom total", key_of(form), over, lambda: number(1), depends=depends)
        known = {"is_symmetric": form == chains.transposed(form), "is_psd": chains.is_psd(form)}
        sides = map(self._length, shape_of(node))
        found = self._letter(node, means, name, *sides, pulled_out=pulled_out, **known)
        return every(condition, totals.always(own, over)), found
