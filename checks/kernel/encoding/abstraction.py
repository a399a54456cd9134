"""The encoding of any formula. What polynomials cannot say becomes an unknown, called an atom.

On every case, the atoms' true values make each encoded condition what the formula is there. So if
no values at all meet a goal's conditions, no case does. The converse fails, since the solvers know
next to nothing of an atom: the rules of a proof tell them more.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from margincheck.checks.formula import tree
from margincheck.checks.formula.binding import Captured, bound_to
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.laws import is_continuous, is_declared, trials_of
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Index,
    Logic,
    Node,
    Order,
    OverKind,
    Random,
    Range,
    Recurrence,
    Variable,
    Word,
    name_of,
    number,
    shape_of,
)
from margincheck.checks.kernel.encoding import functions, meanings, quantified, sums
from margincheck.checks.kernel.encoding.arrays import Arrays
from margincheck.checks.kernel.encoding.chains import Chains
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    either,
    every,
    negation,
    pieces,
    some,
)
from margincheck.checks.kernel.encoding.finite_means import has_finite_mean
from margincheck.checks.kernel.encoding.logarithms import Logarithms
from margincheck.checks.kernel.encoding.numbers import Alternatives, Encoding, Number, Truth, all_of
from margincheck.checks.kernel.encoding.terms import MAX_DEGREE, ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.totals import Over, Totals
from margincheck.checks.kernel.encoding.unknowns import Depends, Unknowns
from margincheck.checks.kernel.encoding.vocabulary import Vocabulary
from margincheck.checks.kernel.plain import Holds, InClass, opposite
from margincheck.checks.kernel.plain import has_value as defined
from margincheck.checks.kinds import Array
from margincheck.checks.operations.entry import EVERYWHERE, Operation, Whole
from margincheck.checks.operations.exact_numbers import bits_of
from margincheck.checks.preludes import points

UNFOLDED_TERMS = 8  # of a sequence, after its first ones
_MOST_TERMS = 12  # of a range that is written out
_LONGEST_CONSTANT = 512  # bits of a function's value; a longer one gets an unknown


class Shared:
    """What all the encodings of one problem have in common."""

    def __init__(self, unknowns: Unknowns, vocabulary: Vocabulary, kinds: Mapping[str, Array]):
        self.unknowns, self.vocabulary, self.kinds = unknowns, vocabulary, kinds
        self.logarithms, self.chains = Logarithms(unknowns), Chains(unknowns)
        self.totals = Totals(unknowns, self.chains, self.logarithms)


class SequenceTerm(NamedTuple):
    """A term of a sequence that is not written out."""

    has_value: Condition
    key: tuple[Recurrence, Term]
    depends: Depends
    means: meanings.Meaning


class Abstraction(Encoding):
    """`bound` has the values of open indices. Inside a sum or a mean, `outside` is the outermost
    encoding, and each value is one polynomial in the unknowns that vary there.
    """

    def __init__(
        self,
        shared: Shared,
        symbols: Mapping[str, Term],
        bound: Mapping[Node, Term] = {},
        outside: "Abstraction | None" = None,
    ) -> None:
        super().__init__(shared.unknowns, symbols, shared.vocabulary.call)
        self.shared, self._bound, self._outside = shared, bound, outside
        self.values: dict[Node, list[tuple[Condition, Number]]] = {}
        self.truths: dict[Node, Truth] = {}
        self._inner: dict[Hashable, Abstraction] = {}

    @cached_property
    def arrays(self) -> Arrays:
        return Arrays(self)

    def truth(self, node: Node) -> Truth:
        if node not in self.truths:
            self.truths[node] = self._truth(node)
        return self.truths[node]

    def _truth(self, node: Node) -> Truth:
        match node:
            case Holds(condition):
                return Truth(holds := self.truth(condition).holds, negation(holds))
            case Comparison() if node.of_arrays:
                return self.arrays.truth(node)
            case Range():
                return self._quantified(node)
            case OverKind():
                return quantified.truth(self._unknowns, node, self._bound)
            case InClass():
                return functions.truth(self, node)
            case Order():
                holds = self._unknowns.flag("order", node, means=lambda: node)
                has_value = self._unknowns.flag("sides", node, means=lambda: defined(node))
                return Truth(every(has_value, holds), every(has_value, negation(holds)))
            case Word(definition) if definition in points.PRELUDE.words:
                holds = self._unknowns.flag(definition.name, means=lambda: node)
                return Truth(holds, negation(holds))
        found = super().truth(node)
        return Truth(*(either(*_options(each)) for each in found)) if self._outside else found

    def value(self, node: Node) -> list[tuple[Condition, Number]]:
        if node not in self.values:
            if self._outside and not node.unbound:
                found = self._outside.value(node)
            else:
                found = list(self._value(node))
            found = [each for each in found if each[0] is not False]
            self.values[node] = self._as_one(node, found) if self._outside else found
        return self.values[node]

    def finite(self, node: Node) -> tuple[Condition, Term]:
        """Where the value is a finite number, and one term for it."""
        found = [(p, x) for p, x in self._as_one(node, self.value(node)) if isinstance(x, Term)]
        return found[0] if found else (False, ONE)

    def is_whole(self, term: Term) -> Condition:
        return self._unknowns.compare(self._unknowns.floor(term), "==", term)

    def is_finite(self, mean: Chance) -> bool:
        """Whether a P or an E is shown to be finite, and so are the means of its parts."""
        return has_finite_mean(mean, self._plain_sign)

    def _plain_sign(self, node: Node) -> str:
        if shape_of(node) or not set(node.unbound) <= self._bound.keys():
            return ""
        if not all(isinstance(each, Term) for _, each in self.value(node)):
            return ""
        return self._unknowns.sign_of(self.finite(node)[1])

    def opened(
        self, node: Range | Chance, beside: Depends = frozenset()
    ) -> tuple[Condition, Over, "Abstraction"]:
        """Where the ends or the laws exist, what the total is over, and its body's encoding."""
        outside = self._outside or self

        def inner(bound: Mapping[Node, Term]) -> Abstraction:
            fresh = Abstraction(self.shared, self._symbols, bound, outside)
            return self._inner.setdefault(tuple(bound.items()), fresh)

        if isinstance(node, Chance):
            body = inner(self._bound)
            has_laws = every(*map(body._has_a_law, node.randoms))
            return self.shared.totals.always(has_laws, node.randoms), node.randoms, body
        condition, first, last = self._ends(node)
        outer = self._unknowns.depends(*map(self._bound.get, node.unbound))
        run = self.shared.totals.run(first, last, outer | beside)
        return condition, run, inner({**self._bound, node.index: run.index})

    def _has_a_law(self, random: Random) -> Condition:
        if is_declared(random) or is_continuous(random):
            return True
        return self.truth(written("0 <= p <= 1", p=trials_of(random)[1])).holds

    def written_out(self, node: Range) -> tuple[Condition, list["Abstraction"]] | None:
        """For a short range: where its ends have values, and an encoding for each index."""
        condition, first, last = self._ends(node)
        if (length := (last - first).constant) is None or length >= _MOST_TERMS:
            return None
        places = (first + Term.of(i) for i in range(math.floor(length) + 1))
        bounds = ({**self._bound, node.index: place} for place in places)
        return condition, [
            Abstraction(self.shared, self._symbols, x, self._outside) for x in bounds
        ]

    def unfolded(self, node: Recurrence) -> tuple[Condition, Node] | None:
        """For one of the earliest terms: where those before it have values, and its formula."""
        condition, place = self.finite(node.at)
        if condition is not True or (at := place.constant) is None:
            return None
        if (offset := at - node.start) not in range(len(node.firsts) + UNFOLDED_TERMS):
            return None
        if offset < len(node.firsts):
            return every(*map(self._has_a_value, node.firsts)), node.firsts[int(offset)]
        return self._has_a_value(node.term(number(at - 1))), by_its_rule(node)

    def _has_a_value(self, node: Node) -> Condition:
        if shape_of(node):
            return self.arrays.form(node)[0]
        return either(*(condition for condition, _ in self.value(node)))

    def term_of_a_sequence(self, node: Recurrence) -> SequenceTerm:
        (condition, place), whole = self.finite(node.at), node.term(number(0))
        key, depends = (whole, place), Depends(whole.unbound)

        def means() -> Node:
            return node.term(self._unknowns.formula(place))

        exists = self._unknowns.flag("term", *key, depends=depends, means=lambda: defined(means()))
        return SequenceTerm(every(condition, exists), key, depends, means)

    def _value(self, node: Node) -> Alternatives:
        unknowns = self._unknowns
        match node:
            case Index():
                return [(True, self._bound[node])]
            case Random():
                found = unknowns.get("atom draw", node, depends=[node], means=lambda: node)
                self.shared.totals.moments.add(node, found, self.finite)
                return [(True, found)]
            case Recurrence():
                if (unfolded := self.unfolded(node)) is not None:
                    condition, formula = unfolded
                    return [(every(condition, own), x) for own, x in self.value(formula)]
                if any(map(self._may_be_infinite, tree.distinct_parts(*node.firsts, node.rule))):
                    raise NoMethod("it knows nothing of a sequence whose terms may be infinite")
                condition, key, depends, means = self.term_of_a_sequence(node)
                return [(condition, unknowns.get("atom term", *key, depends=depends, means=means))]
            case OverKind():
                return quantified.value(self._unknowns, node, self._bound)
            case Chance("P", body):
                return self._total(Chance("E", Choice(number(1), body, number(0))))
            case Range("sum") if not node.unbound and tree.has(node, Word):
                with suppress(NoMethod):
                    return list(sums.SpectralSum(unknowns, self._at_level).of(node))
            case Apply(_, operands) if any(map(shape_of, operands)):
                return [self.arrays.number(node)]
        if isinstance(node, Range) and node.filters and node.word in ("sum", "prod"):
            test = Logic("and", node.filters)
            body = Choice(node.body, test, number(node.word == "prod"))
            return self.value(Range(node.word, node.index, node.first, node.last, (), body))
        return self._total(node) if isinstance(node, Range | Chance) else super().value(node)

    def _may_be_infinite(self, part: Node) -> bool:
        """Whether a part may be infinite where all of its own parts are finite."""
        if isinstance(part, Chance):
            return not self.is_finite(part)
        is_extremum = isinstance(part, OverKind) and not part.is_condition
        return is_extremum or name_of(part) == "oo" or part is Word(points.trace_inverse)

    def _ends(self, node: Range) -> tuple[Condition, Term, Term]:
        (p, first), (q, last) = self.finite(node.first), self.finite(node.last)
        condition = every(p, q, self.is_whole(first), self.is_whole(last))
        # What is said of a range must be true even where a divisor in one of its ends is 0.
        first, last = (x if x.below.is_one() else self._unknowns.floor(x) for x in (first, last))
        return condition, first, last

    def _total(self, node: Range | Chance) -> Alternatives:
        if isinstance(node, Range) and not node.filters and (short := self.written_out(node)):
            return self._joined(node, *short)
        totals, (condition, over, inner) = self.shared.totals, self.opened(node)
        is_finite, term = inner.finite(node.body)
        infinite = [(p, x) for p, x in inner.value(node.body) if isinstance(x, float)]
        if isinstance(node, Range) and node.word != "sum":
            if infinite:
                raise NoMethod(f"it knows nothing of a {node.word} of what may be infinite")
            return self._extreme_or_product(node, condition, over, inner)
        if isinstance(node, Chance) and not self.is_finite(node):
            means = self._unbounded_mean(node, term, is_finite, may_be_infinite=bool(infinite))
            return [(every(condition, own), x) for own, x in means]
        found: list[tuple[Condition, Number]] = [
            (
                every(condition, all_finite := totals.always(is_finite, over)),
                totals.total(term, over),
            )
        ]
        if len({x for _, x in infinite}) > 1:
            raise NoMethod("it knows nothing of a sum that may have both infinities")
        if infinite:
            has_value = totals.always(either(is_finite, *(p for p, _ in infinite)), over)
            found.append((every(condition, has_value, negation(all_finite)), infinite[0][1]))
        return found

    def _unbounded_mean(
        self, node: Chance, term: Term, has_value: Condition, *, may_be_infinite: bool
    ) -> Alternatives:
        """A mean that is not shown to be finite. It is not linear, and may be ±∞ or nothing."""
        if may_be_infinite:
            raise NoMethod(f"it cannot show that {text(node)[:60]} is finite")
        totals, sign = self.shared.totals, self._unknowns.sign_of(term)

        def mean() -> Node:
            return Chance("E", self._unknowns.formula(term))

        def flag(name: str, condition: str) -> Condition:
            def means() -> Node:
                return meanings.indicator(written(condition, x=mean()))

            return self._unknowns.compare(totals.opaque(name, term, node.randoms, means), ">")

        is_finite = flag("flag finite", "-oo < x < oo")
        is_above, is_below = flag("flag above", "x == oo"), flag("flag below", "x == -oo")
        exists = totals.always(has_value, node.randoms)
        diverges = every(exists, negation(is_finite))
        found = every(exists, is_finite), totals.opaque("atom wild", term, node.randoms, mean, sign)
        if sign:
            return [found, (diverges, math.inf)]
        is_below = every(negation(is_above), is_below)
        return [
            found,
            (every(diverges, is_above), math.inf),
            (every(diverges, is_below), -math.inf),
        ]

    def _extreme_or_product(
        self, node: Range, condition: Condition, run: Over, inner: "Abstraction"
    ) -> Alternatives:
        totals, (is_finite, term) = self.shared.totals, inner.finite(node.body)
        test = all_of(list(map(inner.truth, node.filters)), in_order=True)
        has_value = totals.always(either(test.fails, every(test.holds, is_finite)), run)
        has_terms = node.word == "prod" or negation(totals.always(test.fails, run))

        def means() -> Node:
            body, passes = self._unknowns.formula(term), self._unknowns.statement(test.holds)
            return totals.formula(node.word, body, run, passes)

        sign = self._unknowns.sign_of(term)
        found = totals.opaque(f"atom {node.word}", (term, test.holds), run, means, sign)
        return [(every(condition, has_value, has_terms), found)]

    def _joined(
        self, node: Range, condition: Condition, terms: list["Abstraction"]
    ) -> Alternatives:
        name = {"sum": "+", "prod": "*"}.get(node.word, node.word)
        if not terms:
            return {"+": [(condition, ZERO)], "*": [(condition, ONE)]}.get(name, [])
        operation = applied(name, 0, 0).operation
        found = self._folded(operation, [each.value(node.body) for each in terms])
        return [(every(condition, own), x) for own, x in found]

    def _quantified(self, node: Range) -> Truth:
        body = node.body if node.word == "all" else opposite(node.body)
        if node.filters:
            body = Logic("implies", (Logic("and", node.filters), body))
        if short := self.written_out(node):
            condition, found = short[0], all_of([each.truth(body) for each in short[1]])
        else:
            (condition, over, inner), always = self.opened(node), self.shared.totals.always
            holds, fails = inner.truth(body)
            # Where the index does not decide if the body has a value, one flag serves for both.
            shared = [each for each in pieces(holds) if each in pieces(fails)]
            fixed = [each for each in shared if not self._unknowns.depends(each)]
            settled = fixed + [each for each in shared if always(each, over) is True]
            rests = (every(*(x for x in pieces(own) if x not in settled)) for own in (holds, fails))
            found = Truth(always(holds, over), every(*fixed, negation(always(holds, over))))
            if either(*(each for rest in rests for each in _options(rest))) is not True:
                found = Truth(found.holds, negation(always(negation(fails), over)))
            self._unknowns.define(negation(every(*found)))
        found = Truth(*(every(condition, each) for each in found))
        return found if node.word == "all" else found.negated()

    def _as_one(
        self, node: Node, alternatives: list[tuple[Condition, Number]]
    ) -> list[tuple[Condition, Number]]:
        """Makes one polynomial of the finite alternatives."""
        unknowns, shared = self._unknowns, self.shared
        finite = tuple((p, self._as_polynomial(x)) for p, x in alternatives if isinstance(x, Term))
        infinite = [(p, x) for p, x in alternatives if isinstance(x, float)]
        if len(finite) < 2:
            return [*finite, *infinite]
        is_size = name_of(node) == "abs"
        has_no_minus = is_size or all(unknowns.sign_of(x) for _, x in finite)
        is_whole = all(unknowns.is_whole(x) for _, x in finite)

        def means() -> Node:
            chosen: Node = meanings.NO_VALUE
            for condition, term in finite:
                chosen = Choice(unknowns.formula(term), unknowns.statement(condition), chosen)
            return chosen

        sign = ">= 0" if has_no_minus else ""
        found = unknowns.get(
            "atom choice", finite, is_size, sign=sign, is_whole=is_whole, means=means
        )
        for condition, term in finite:
            unknowns.define(some(negation(condition), unknowns.compare(found, "==", term)))
        if {x for _, x in finite} == {ZERO, ONE}:
            shared.totals.squares[found.position] = found
        elif is_size and len({x * x for _, x in finite}) == 1:
            shared.totals.squares[found.position] = finite[0][1] ** 2
            shared.logarithms.of_unknown[found.position] = partial(
                shared.logarithms.log, finite[0][1]
            )
        return [(either(*(p for p, _ in finite)), found), *infinite]

    def _as_polynomial(self, term: Term) -> Term:
        """Gives the reciprocal of each divisor that varies in a sum or a mean its own unknown."""
        unknowns, logarithms = self._unknowns, self.shared.logarithms
        if not unknowns.depends(below := Term(term.below)):
            return term
        for factor, power in below.factors()[1]:
            if unknowns.depends(factor):
                inverse = unknowns.get(
                    "atom inverse",
                    factor,
                    sign=unknowns.sign_of(factor),
                    means=partial(unknowns.formula, factor**-1),
                )
                logarithms.of_unknown[inverse.position] = partial(logarithms.log, factor**-1)
                self.shared.totals.inverses[inverse.position] = factor
                term *= (factor * inverse) ** power
        return term

    def _meaning(self, operation: Operation) -> Callable[..., Alternatives]:
        own: dict[str, Callable[..., Alternatives]] = {
            "e": partial(self._exp, ONE),
            "exp": self._exp,
            "log": self._log,
            "binom": partial(self._binomial, operation),
        }
        found = own.get(operation.name) or super()._meaning(operation)
        return found or partial(self._by_its_entry, operation)

    def _exp(self, x: Number) -> Alternatives:
        return self.shared.logarithms.exp(x) if isinstance(x, Term) else [(True, max(x, 0) or ZERO)]

    def _log(self, x: Number) -> Alternatives:
        if (has_value := self._compare(x, ">")) is False:
            return []
        return [(has_value, self.shared.logarithms.log(x) if isinstance(x, Term) else x)]

    def _power(self, base: Number, power: Number) -> Iterator[tuple[Condition, Number]]:
        exponent = power.constant if isinstance(power, Term) else Fraction(0)
        if exponent is not None and exponent.denominator <= MAX_DEGREE:
            place = base.place if isinstance(base, Term) else -1
            radicand, degree = self._unknowns.radicands.get(place, (base, 1))
            if degree > 1 and exponent % degree == 0:  # the square of a root needs no unknown
                base, power = radicand, Term.of(exponent / degree)
            yield from super()._power(base, power)
            return
        (base, power), compare = _finite(base, power), self._compare
        if (is_positive := compare(base, ">")) is not False:
            for condition, x in self._exp(power * self.shared.logarithms.log(base)):
                yield every(is_positive, condition), x
        for relation, value in ((">", ZERO), ("==", ONE)):
            yield every(compare(base, "=="), compare(power, relation)), value
        if (is_negative := compare(base, "<")) is not False and exponent is None:
            # A whole number in the exponent comes out as a factor, so x^(n + 1) is x^n*x.
            offsets = (x for own, x in power.monomials() if not own and power.below.is_one())
            offset = next((int(x) for x in offsets if x in range(-_MOST_TERMS, _MOST_TERMS)), 0)
            rest = power - Term.of(offset)
            found = self._unknowns.get(
                "atom power", base, rest, means=self._call_of("^", base, rest)
            )
            yield every(is_negative, self.is_whole(power)), found * base**offset

    def _by_its_entry(self, operation: Operation, *operands: Number) -> Alternatives:
        """A function of which only what its entry says is known."""
        terms, name = _finite(*operands), operation.name
        if None not in (constants := [each.constant for each in terms]):
            known = constant(applied(name, *(each or 0 for each in constants)))
            if isinstance(known, Fraction) and bits_of(known) <= _LONGEST_CONSTANT:
                return [(True, Term.of(known))]
        found = self._unknowns.get(
            f"atom {name}",
            *terms,
            is_whole=operation.whole is Whole.ALWAYS,
            sign=operation.sign.value,
            means=self._call_of(name, *terms),
        )
        return [(self._domain(operation, terms), found)]

    def _call_of(self, name: str, *terms: Term) -> meanings.Meaning:
        return lambda: applied(name, *map(self._unknowns.formula, terms))

    def _domain(self, operation: Operation, terms: Sequence[Term]) -> Condition:
        if operation.domain is None:
            call = self._call_of(operation.name, *terms)
            return self._unknowns.flag(operation.name, *terms, means=lambda: defined(call()))
        if operation.domain == EVERYWHERE:
            return True
        at_the_terms = Abstraction(self.shared, dict(zip("xy", terms, strict=False)))
        return at_the_terms.truth(written(operation.domain, x=Variable("x"), y=Variable("y"))).holds

    def _binomial(self, operation: Operation, above: Number, below: Number) -> Alternatives:
        """With a small number below, it is a polynomial."""
        n, k = _finite(above, below)
        if k.constant not in range(_MOST_TERMS):
            return self._by_its_entry(operation, n, k)
        steps = range(int(k.constant or 0))
        factors = ((n - Term.of(i)) * Term.of(Fraction(1, i + 1)) for i in steps)
        return [(self._domain(operation, [n, k]), math.prod(factors, start=ONE))]


def by_its_rule(node: Recurrence) -> Node:
    """A term of a sequence as its rule gives it. That is right only past the first terms."""
    values: dict[Node, Node] = {node.index: node.at}
    values |= {each: node.term(chained(node.at, "-", each.lag)) for each in node.earlier}
    try:
        return bound_to(node.rule, values)
    except Captured:
        raise NoMethod(
            "it knows nothing of a random sequence that reads itself inside a P or an E"
        ) from None


def _options(condition: Condition) -> Sequence[Condition]:
    return pieces(condition, "or")


def _finite(*values: Number) -> list[Term]:
    terms = [each for each in values if isinstance(each, Term)]
    if len(terms) < len(values):
        raise NoMethod("it knows nothing of this function of an infinity")
    return terms
