"""Orders of growth as linear arithmetic.

If no constant will do, some sequence of cases shows it. Along it each number has a sign, and an
exponent: its order of magnitude, up to constant factors. A product adds exponents, a sum takes the
largest unless it cancels, and a logarithm is below every positive power. So if no signs and
exponents meet a goal's conditions, some constant will do.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Logic,
    Node,
    Order,
    Range,
    Variable,
    name_of,
    number,
    variables_in,
    without_implies,
)
from margincheck.checks.formula.wholes import Wholes
from margincheck.checks.kernel.encoding.conditions import Condition
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.algebra import Algebra, is_function_of_numbers
from margincheck.checks.kernel.growth.sizes import Magnitude, Sizes, every, real, some
from margincheck.checks.kernel.plain import Holds, plain
from margincheck.checks.kinds import Array, Integer, Large, Real, Small
from margincheck.checks.operations.entry import EVERYWHERE, Function
from margincheck.theory.errors import Undecided

# What is so for every constant is stated for these.
_ANY_POWER, _A_SMALL_POWER, _A_POWER_OF_LOGS = 10**6, Fraction(1, 100), 100
_MOST_SIZES, _MOST_RELATED = 900, 14
_SIGNS = {"<": "<", "<=": "<=", "==": "=", "!=": "distinct", ">=": ">=", ">": ">"}


def ways_to_fail(goal: Goal, *, opens_sums: bool = True) -> str:
    """SMT-LIB that has no solution only if some constants will do."""
    return encoded(goal, opens_sums=opens_sums)[1]


def encoded(goal: Goal, *, opens_sums: bool) -> tuple["Magnitudes", str]:
    """The signs and exponents of a goal's parts, with the text of `ways_to_fail`."""
    kinds = tuple(goal.numbers.items()), tuple(goal.arrays.items())
    return _encoded(goal.formulas, *kinds, goal.array, opens_sums)


@lru_cache(maxsize=16)
def _encoded(
    formulas: tuple[Node, ...],
    numbers: tuple[tuple[str, Real | Integer], ...],
    arrays: tuple[tuple[str, Array], ...],
    array: str | None,
    opens_sums: bool,
) -> tuple["Magnitudes", str]:
    goal = Goal(formulas, dict(numbers), dict(arrays), {}, array)
    conditions = (magnitudes := Magnitudes(goal, opens_sums=opens_sums)).fails(goal)
    return magnitudes, magnitudes.text(*conditions)


class Magnitudes(Sizes):
    def __init__(self, goal: Goal, *, opens_sums: bool = True) -> None:
        """Unless it `opens_sums`, a sum is just some number, which keeps the problem small."""
        self._opens_sums = opens_sums
        super().__init__()
        self.sizes: dict[Node, Magnitude] = {}
        self.truths: dict[Node, tuple[str, str]] = {}
        self.limits: list[str] = []  # that each large variable grows, and each small one shrinks
        self.logarithms: list[
            tuple[Magnitude, Node]
        ] = []  # each positive number, and its logarithm
        self.slacks: dict[Node, str] = {}  # for Õ: the exponent of some power of each logarithm
        self.algebra, self.polynomials = Algebra(), list[Term]()
        self._own = set(goal.numbers)  # which leaves out the places that sums bring
        self._kinds = dict(goal.numbers)
        # What is the same for equal things gets one name in the text.
        self._unknown_truths: dict[Node, tuple[str, str]] = {}
        self._flags: dict[Condition, str] = {}
        self._of_terms: dict[Term | tuple[str, Term], Magnitude] = {}
        self._pairs: dict[tuple[Magnitude, Node], tuple[str, str]] = {}
        self._problem = Problem(goal.using(()).asking(written("1 > 0")), (), is_open=True)
        self._wholes = {name for name, kind in self._kinds.items() if isinstance(kind, Integer)}
        self._is_whole = Wholes(self._wholes).is_whole

    def fails(self, goal: Goal) -> list[str]:
        return [*(self.truth(each)[0] for each in goal.given), self.truth(goal.then)[1]]

    def text(self, *conditions: str, logic: str = "QF_LRA") -> str:
        return self.script(*self.limits, *conditions, logic=logic)

    def truth(self, node: Node) -> tuple[str, str]:
        """Where a condition holds, and where it fails."""
        if node not in self.truths:
            self.truths[node] = self._truth(node)
        return self.truths[node]

    def _truth(self, node: Node) -> tuple[str, str]:
        if isinstance(node, Holds):
            return (holds := self.truth(node.condition)[0]), f"(not {holds})"
        if isinstance(node, Logic):
            return self._logic(without_implies(node))
        if isinstance(node, Order):
            return self._all([self._bounded(*pair, node) for pair in node.bounds], in_order=False)
        with suppress(NoMethod):
            if True in (known := self._problem.encoding.truth(node)):
                return "true" if known.holds is True else "false", str(known.fails is True).lower()
        with suppress(NoMethod):
            if isinstance(node, Comparison) and not node.of_arrays:
                return self._compared(node)
        holds, fails = self._unknown_truths.setdefault(node, (self.new("Bool"), self.new("Bool")))
        self.state(f"(not (and {holds} {fails}))")
        return holds, fails

    def size(self, node: Node) -> Magnitude:
        if node not in self.sizes:
            if len(self.sizes) > _MOST_SIZES:
                raise NoMethod("it has too many parts")
            self.sizes[node] = found = self._size(node)
            if self._is_whole(node):
                self.state(found.has_value, f"(not {found.zero})", f"(>= {found.exponent} 0.0)")
            if name_of(node) == "+":
                self._as_a_product(node, found)
        return self.sizes[node]

    def _logic(self, node: Logic) -> tuple[str, str]:
        parts = list(map(self.truth, node.operands))
        if node.word == "iff":
            holding, failing = zip(*parts, strict=True)
            mixed = every(*(some(*part) for part in parts), some(*holding), some(*failing))
            return some(every(*holding), every(*failing)), mixed
        if node.word == "and":
            return self._all(parts, in_order=node.in_order)
        if node.word == "not":
            return parts[0][::-1]
        return self._all([part[::-1] for part in parts], in_order=node.in_order)[::-1]

    def _compared(self, node: Comparison) -> tuple[str, str]:
        ends: dict[Node, int] = {applied("oo"): 1, applied("-", applied("oo")): -1}
        if (left := ends.get(node.left, 0)) != (right := ends.get(node.right, 0)):
            finite = [self.size(each).has_value for each in node.sides if each not in ends]
            gap = Magnitude(real(left - right), "0.0", every(*finite))
        else:
            gap = self.size(chained(node.left, "-", node.right))
        holds = f"({_SIGNS[node.sign]} {gap.sign} 0.0)"
        return every(gap.has_value, holds), every(gap.has_value, f"(not {holds})")

    def _bounded(self, small: Node, large: Node, order: Order) -> tuple[str, str]:
        a, b = self.size(small), self.size(large)
        slack = self._slack(order.logarithm) if order.logarithm else "0.0"

        def within(room: str) -> str:
            is_below = f"(<= {a.exponent} (+ {b.exponent} {room}))"
            return some(every(a.zero, f"(not {b.negative})"), every(b.positive, is_below))

        beyond = f"(not {within(f'(* {real(_A_POWER_OF_LOGS)} {slack})')})"
        return every(a.has_value, b.has_value, within(slack)), every(
            a.has_value, b.has_value, beyond
        )

    def _slack(self, logarithm: Node) -> str:
        """One power of the logarithms serves for all the orders that hold."""
        if logarithm not in self.slacks:
            own, inner, slack = self.size(logarithm), self.size(logarithm.children[0]), self.new()
            is_usual = every(own.has_value, inner.positive, f"(>= {own.exponent} 0.0)")
            self.state(
                is_usual, f"(<= {own.exponent} {slack} (/ {inner.exponent} {real(_ANY_POWER)}))"
            )
            for other, theirs in self.slacks.items():
                exponents = own.exponent, self.size(other).exponent
                for sign in ("<=", ">="):
                    self.state(f"({sign} {' '.join(exponents)})", f"({sign} {slack} {theirs})")
            self.slacks[logarithm] = slack
        return self.slacks[logarithm]

    def _size(self, node: Node) -> Magnitude:
        if (value := constant(node)) is not None and not isinstance(value, float):
            with suppress(Undecided):
                return Magnitude(real((value > 0) - (value < 0)), "0.0")
        if isinstance(node, Choice):
            (holds, fails), a, b = self.truth(node.condition), *map(self.size, node.children[::2])
            found = self._free(some(every(holds, a.has_value), every(fails, b.has_value)))
            self.state(found.has_value, f"(ite {holds} {found.like(a)} {found.like(b)})")
            return found
        if isinstance(node, Range) and node.word == "sum" and self._opens_sums:
            return self._sum(node)
        if not is_function_of_numbers(node):
            return self._leaf(node)
        if not node.operands:
            return self._leaf(node)
        name, (x, *others) = node.name, node.operands
        if name in ("min", "max"):
            rest = applied(name, *others) if others[1:] else others[0]
            return self.size(
                written(
                    "a if a <= b else b" if name == "min" else "a if a >= b else b", a=x, b=rest
                )
            )
        if name in ("+", "*"):
            return reduce(
                self._added if name == "+" else self._multiplied, map(self.size, node.operands)
            )
        if name in ("/", "sqrt", "^"):
            return self._power(
                x, others[0] if others else number({"/": -1}.get(name, Fraction(1, 2)))
            )
        if name in ("-", "abs", "sign"):
            a = self.size(x)
            sign = {"-": f"(- {a.sign})", "abs": f"(ite {a.zero} 0.0 1.0)"}.get(name, a.sign)
            return Magnitude(
                self._named(sign), "0.0" if name == "sign" else a.exponent, a.has_value
            )
        if name in ("log", "exp") or _estimates(node):
            return self._function(node)
        return self._leaf(node)

    def _power(self, base: Node, exponent: Node) -> Magnitude:
        a, power = self.size(base), constant(exponent)
        if not isinstance(power, Fraction):
            usual, y = self.size(written("exp(y*log(x))", x=base, y=exponent)), self.size(exponent)
            found = self._free(every(a.has_value, y.has_value, some(a.positive, self.new("Bool"))))
            self.state(found.has_value, a.positive, found.like(usual))
            return found
        domain = []
        if power.denominator > 1:
            domain.append(f"(not {a.negative})")
        if power < 0:
            domain.append(f"(not {a.zero})")
        sign = a.sign if power.numerator % 2 else f"(ite {a.zero} {real(power == 0)} 1.0)"
        exponent_text = self._named(f"(* {real(power)} {a.exponent})")
        return Magnitude(
            self._named(sign), exponent_text, self._named(every(a.has_value, *domain), "Bool")
        )

    def _function(self, node: Apply) -> Magnitude:
        name, x = node.name, node.operands[0]
        a, key = self.size(x), (name, self.algebra.term(x))
        has_value = every(a.has_value, a.positive if name == "log" else self._domain(node))
        if known := self._of_terms.get(key):
            found = self.sizes[node] = self._free(has_value)
            self.state(found.has_value, known.has_value, found.like(known))
        else:
            found = self.sizes[node] = self._of_terms[key] = self._free(has_value)
        if name in ("log", "exp"):
            value, logarithm = (x, node) if name == "log" else (node, x)
            self._pair(value, logarithm, found.has_value)
        for text in _estimates(node):
            self.state(found.has_value, self.truth(plain(written(text, f=node, x=x)))[0])
        return found

    def _domain(self, node: Apply) -> str:
        """Where a function of one number has a value, given that its operand does."""
        if node.operation.domain is None:
            return self.new("Bool")
        if node.operation.domain == EVERYWHERE:
            return "true"
        return self.truth(written(node.operation.domain, x=node.operands[0]))[0]

    def _pair(self, value: Node, logarithm: Node, has_value: str) -> None:
        """States how a number and its logarithm stand to each other, and to other such pairs."""
        u, log, near = self.size(value), self.size(logarithm), self.size(chained(value, "-", 1))
        distance = f"(ite (> {u.exponent} 0.0) {u.exponent} (- {u.exponent}))"
        is_slight = f"(< 0.0 (* {real(_ANY_POWER)} {log.exponent}) {distance})"
        self.state(has_value, every(u.positive, f"(= {log.sign} {near.sign})"))
        self.state(has_value, f"(ite (= {u.exponent} 0.0) {log.like(near)} {is_slight})")
        others, self.logarithms = self.logarithms, [*self.logarithms, (u, logarithm)]
        self._pairs[u, logarithm] = has_value, distance
        for v, other in others[-_MOST_RELATED:]:
            their_value, their_distance = self._pairs[v, other]
            both = every(has_value, their_value)
            theirs = self.size(other)
            ends = (distance, log.exponent), (their_distance, theirs.exponent)
            for (a, x), (b, y) in (ends, ends[::-1]):
                self.state(both, f"(< 0.0 {a} (* {real(_ANY_POWER)} {b}))", f"(<= {x} {y})")
            places = variables_in(logarithm) - self._own, variables_in(other) - self._own
            if (name_of(logarithm), name_of(other)) != ("log", "log") and not all(places):
                self._relate(both, (u, logarithm), (v, other))

    def _relate(self, both: str, *pairs: tuple[Magnitude, Node]) -> None:
        (u, one), (v, other) = pairs
        gap, term = self.size(chained(one, "-", other)), self.algebra.term(other)
        self.state(both, f"(= (> {u.exponent} {v.exponent}) (and {gap.positive} {gap.huge}))")
        self.state(both, f"(= (< {u.exponent} {v.exponent}) (and {gap.negative} {gap.huge}))")
        if term.constant is None and (ratio := (self.algebra.term(one) * term**-1).constant):
            self.state(both, f"(= {u.exponent} (* {real(ratio)} {v.exponent}))")

    def _as_a_product(self, node: Node, found: Magnitude) -> None:
        """A sum is also a product of irreducible factors, in which all that cancels is gone."""
        with suppress(NoMethod):
            factor, factors = self.algebra.term(node).factors()
            sizes = [self._polynomial(each, power) for each, power in factors]
            whole = reduce(self._multiplied, sizes, self.size(number(factor)))
            self.state(found.has_value, every(whole.has_value, found.like(whole)))

    def _polynomial(self, term: Term, power: int) -> Magnitude:
        formula = self.algebra.formula
        if term not in self.polynomials and len(term.monomials()) > 1:
            others, self.polynomials = self.polynomials, [*self.polynomials, term]
            # From x − 2 >= 0 it follows that x − 1 is not small, since they differ by 1.
            for other in others[-_MOST_RELATED:]:
                shared = (
                    (x, y) for a, x in term.monomials() for b, y in other.monomials() if a == b
                )
                for ratio in {x / y for x, y in shared}:
                    if len((rest := term - other * Term.of(ratio)).monomials()) == 1:
                        multiple = self.size(applied("*", ratio, formula(other)))
                        whole, own = (
                            self._added(multiple, self.size(formula(rest))),
                            self.size(formula(term)),
                        )
                        self.state(whole.has_value, own.has_value, own.like(whole))
            self._as_a_difference(term)
        return self._power(formula(term), number(power))

    def _as_a_difference(self, term: Term) -> None:
        """Two roots or two logarithms that nearly cancel leave what their derivative says."""
        atoms = self.algebra.atoms_in(term)
        if len(atoms) != 2 or term != self.algebra.term(chained(atoms[0], "-", atoms[1])):
            return
        first, second = atoms
        if not (is_function_of_numbers(first) and is_function_of_numbers(second)):
            return
        if first.operation is not second.operation or not first.operands:
            return
        (u, *power), (v, *other) = first.operands, second.operands
        is_alike = power == other and all((constant(x) or 0) > 0 for x in power)
        if first.name in ("log", "sqrt", "^") and is_alike:
            text = "log(u/v)" if first.name == "log" else "(u - v)*max(a, b)/max(u, v)"
            same, own = (
                self.size(written(text, u=u, v=v, a=first, b=second)),
                self.size(self.algebra.formula(term)),
            )
            self.state(own.has_value, self.size(u).positive, self.size(v).positive, own.like(same))

    def _leaf(self, node: Node) -> Magnitude:
        """A variable, or something of which only its sign may be known."""
        encoding, unknowns = self._problem.encoding, self._problem.unknowns
        if any(isinstance(value, float) for _, value in encoding.value(node)):
            raise NoMethod("an order has a part that may be infinite")
        condition, term = encoding.finite(node)
        has_value = (
            "true" if condition is True else self._flags.setdefault(condition, self.new("Bool"))
        )
        found = replace(self._of_terms.setdefault(term, self._free()), has_value=has_value)
        if sign := unknowns.sign_of(term):
            self.state(found.positive if sign == "> 0" else f"(not {found.negative})")
        if unknowns.is_whole(term):
            self.state(f"(not {found.zero})", f"(>= {found.exponent} 0.0)")
        kind = self._kinds.get(node.name) if isinstance(node, Variable) else None
        self.sizes[node] = found
        if isinstance(kind, Large | Small):
            self.limits.append(f"({'>' if isinstance(kind, Large) else '<'} {found.exponent} 0.0)")
        is_whole = isinstance(kind, Integer) or unknowns.is_whole(term)
        low, high = (kind.low, kind.high) if kind else (None, None)
        if not kind and is_whole and sign == "> 0":
            low = 1
        for end, relation in zip((low, high), (">=", "<=") if is_whole else "><", strict=True):
            if isinstance(end, int | Fraction):
                gap = self.size(chained(node, "-", number(end)))
                self.state(has_value, f"({relation} {gap.sign} 0.0)")
        return found

    def _sum(self, node: Range) -> Magnitude:
        """A sum is bounded by its term at the worst place, whichever that is.

        With t for the place and n for the count: Σ 1/t is about 1 + log n, and Σ t^(±ε)/t about its
        last or its first term times t. A sum with no negative term is also bounded from below:
        by its ends, by its second half, and by its terms from √n on.
        """
        found = self.sizes[node] = self._leaf(node)
        length = written("b - a + 1", a=node.first, b=node.last)
        count, log = self.size(length), self.size(written("1 + log(n)", n=length))
        is_used = every(found.has_value, count.positive)
        self.state(found.has_value, f"(not {count.positive})", found.zero)
        body = reduce(lambda x, test: Choice(x, test, number(0)), node.filters[::-1], node.body)

        def term_at(place: Node) -> Magnitude:
            index = self.algebra.simplified(written("a + t - 1", a=node.first, t=place))
            own = self.size(plain(bound_to(body, {node.index: index})))
            self.state(is_used, own.has_value)
            return own

        def somewhere() -> tuple[str, Magnitude]:
            place = self._new_place()
            self.state(is_used, self.truth(written("t <= n", t=place, n=length))[0])
            return self.size(place).exponent, term_at(place)

        small, n = real(_A_SMALL_POWER), count.exponent
        for room in (log.exponent, f"(* {small} {{t}})", f"(* {small} (- {n} {{t}}))"):
            t, term = somewhere()
            bound = f"(<= {found.exponent} (+ {t} {term.exponent} {room.format(t=t)}))"
            self.state(is_used, f"(not {found.zero})", every(f"(not {term.zero})", bound))
        has_no_minus = every(is_used, f"(not {somewhere()[1].negative})")
        (t, lowest), (late, in_second_half) = somewhere(), somewhere()
        self.state(is_used, f"(and (= {late} {n}) (>= (* 2.0 {t}) {n}))")
        self.state(has_no_minus, f"(not {found.negative})")
        for term, factor in (
            *((term_at(place), "0.0") for place in (number(1), length)),
            (lowest, f"(+ {t} {log.exponent})"),
            (in_second_half, n),
        ):
            bound = f"(>= {found.exponent} (+ {term.exponent} {factor}))"
            self.state(has_no_minus, term.positive, every(found.positive, bound))
        return found

    def _new_place(self) -> Variable:
        name = f"place {len(self._kinds)}"
        self._kinds[name] = Integer(1, None)
        self._wholes.add(name)
        self._problem.scalars[name] = self._problem.unknowns.get(
            name, is_whole=True, sign="> 0", means=lambda: Variable(name)
        )
        return Variable(name)


def _estimates(node: Apply) -> tuple[str, ...]:
    return node.operation.estimates if isinstance(node.operation, Function) else ()
