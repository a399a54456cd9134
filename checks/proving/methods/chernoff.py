"""Chernoff's method: a moment-generating function bounds a tail, or the mean of a maximum.

The bound is proved for any positive rate, and then used at the best one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained, compared, joined
from margincheck.checks.formula.derivatives import derivative
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Logic,
    Node,
    Range,
    Variable,
    applies,
    conjuncts,
    distinct_parts,
    is_zero,
    number,
    parts_of_type,
)
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.kernel.growth.algebra import Algebra, is_transcendental, leaves, replaced
from margincheck.checks.kernel.plain import opposite, plain
from margincheck.checks.proving.linear import linear_in, times, total
from margincheck.checks.proving.methods.cumulants import (
    RATE,
    Cumulant,
    Cumulants,
    Lemma,
    generating,
)
from margincheck.checks.proving.methods.method import Method, Move, Plan, by_logarithms, fact, move
from margincheck.checks.proving.methods.plans import with_value
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.reading import bound_on, gap_of, indicator, squared
from margincheck.checks.proving.solving import at, roots, simplified, stationary_points

_MOST_TAILS, _MOST_RATES = 2, 2


class Chernoff(Method):
    def plans(self) -> Iterator[Plan]:
        then = self.conclusion
        if not isinstance(then, Comparison) or then.of_arrays:
            return
        inequality = compared(then.left, "<=", then.right) if then.sign == "==" else then
        sides = (leaf for side in then.sides for leaf in leaves(side))
        for mean in dict.fromkeys(each for each in sides if isinstance(each, Chance)):
            found = bound_on(mean, inequality)
            if mean.word == "P" and found and self._reads_an_exponential:
                event = mean.body if found.is_upper else opposite(mean.body)
                bound = found.bound if found.is_upper else chained(1, "-", found.bound)
                yield from self._for_a_tail(mean, event, simplified(bound))
            elif applies(mean.body, "exp") and (not found or found.is_upper or then.sign == "=="):
                yield from self._for_an_exponential(mean, found.bound if found else None)
            elif isinstance(mean.body, Range) and found and found.is_upper:
                yield self._for_a_maximum(mean, mean.body, found.bound)

    @property
    def _reads_an_exponential(self) -> bool:
        return any(map(is_transcendental, self.closed_parts))

    def _cumulants(self, values: Sequence[Node]) -> Iterator[list[Cumulant]]:
        """A bound for each value, by one lemma after another."""
        is_exact = getattr(self.conclusion, "sign", "") == "=="
        for lemma in self._lemmas():
            cumulants = Cumulants(self.goal, lemma, is_exact=is_exact)
            found = [each for each in map(cumulants.of, values) if each is not None]
            if len(found) == len(values):
                yield found
                if not cumulants.has_used_the_lemma:
                    return

    def _lemmas(self) -> list[Lemma]:
        means = (each.body for each in self.closed_parts if isinstance(each, Chance))
        if not any(applies(each, "^") for each in means):
            return [Lemma.HOEFFDING, Lemma.CHORD]
        if any(applies(each, "log") for each in distinct_parts(self.conclusion)):
            return [Lemma.BENNETT, Lemma.BERNSTEIN, Lemma.HOEFFDING]
        return [Lemma.BERNSTEIN, Lemma.BENNETT, Lemma.HOEFFDING]

    def _for_an_exponential(self, mean: Chance, target: Node | None) -> Iterator[Plan]:
        for (own,) in self._cumulants([mean.body.children[0]]):
            bound = applied("exp", at(own.bound, RATE, number(1)))
            yield [*with_value(own.plan, RATE, number(1)), by_logarithms(bound, target or mean)]

    def _for_a_tail(self, chance: Chance, event: Node, target: Node) -> Iterator[Plan]:
        tails = list(map(as_a_tail, gaps_of(event)))
        if not 0 < len(tails) <= _MOST_TAILS:
            return
        events = [compared(value, ">=", level) for value, level in tails]
        own = (
            indicator(chance.body)
            if event is chance.body
            else chained(1, "-", indicator(chance.body))
        )
        covering = chained(total(list(map(indicator, events))), "-", own)
        start = [move("termwise", term=each) for each in (covering, chained(1, "-", own))]
        share = simplified(chained(target, "/", len(tails)))
        if all(known := [_of_chi_squared(*each, share) for each in tails]):
            yield [*start, *(step for each in known for step in each)]
        for cumulants in self._cumulants([value for value, _ in tails]):
            plan, exponents = list(start), list[Node]()
            for (value, level), cumulant in zip(tails, cumulants, strict=True):
                exponent = simplified(written("c - r*u", c=cumulant.bound, r=RATE, u=level))
                rates = _rates(exponent, cumulant.limits)
                plan += (
                    [self._at_any_rate(value, level, cumulant, exponent, rates)] if rates else []
                )
                for rate in rates:
                    exponents.append(at(exponent, RATE, rate))
                    plan.append(
                        by_logarithms(applied("exp", bound_to(exponent, {RATE: rate})), share)
                    )
            if not any(self._may_hold(compared(x, "<=", applied("log", share))) for x in exponents):
                continue
            yield [*plan, by_logarithms(number(1), target)]
            if any(applies(x, "log") for x in distinct_parts(*exponents)) and applies(share, "exp"):
                # What is left is an inequality of numbers, which may need a derivative.
                wanted = (compared(x, "<=", share.operands[0]) for x in exponents)
                yield [*plan, *(move("have", statement=each) for each in wanted)]

    def _may_hold(self, condition: Comparison) -> bool:
        """Samples can speak against a condition only if it reads nothing but variables."""
        is_plain = all(isinstance(x, Variable) for side in condition.sides for x in leaves(side))
        return not is_plain or Samples(self.goal).may_hold(condition)

    def _at_any_rate(
        self, value: Node, level: Node, cumulant: Cumulant, exponent: Node, rates: list[Node]
    ) -> Move:
        """Markov's inequality for exp(rate*value)."""
        index = self.new_index("rate")
        event = compared(value, ">=", level)
        scale = written("exp(-r*u)", r=RATE, u=level)
        above = applied("*", scale, generating(value).children[0])
        steps = [
            move(
                "termwise",
                [by_logarithms(number(1), above)],
                term=chained(above, "-", indicator(event)),
            ),
            *cumulant.plan,
            by_logarithms(written("s*exp(c)", s=scale, c=cumulant.bound), applied("exp", exponent)),
        ]
        said: Node = compared(Chance("P", event), "<=", applied("exp", exponent))
        if cumulant.limits:
            said = Logic("implies", (joined("and", cumulant.limits), said))
        steps, said = with_value(steps, RATE, Variable(index.name)), bound_to(said, {RATE: index})
        return move(
            "any_positive",
            steps,
            index=index,
            statement=said,
            at=rates[0],
            also=rates[1] if rates[1:] else None,
        )

    def _for_a_maximum(self, mean: Chance, largest: Range, target: Node) -> Plan:
        """The target, as σ·√(2·log N), says how sub-Gaussian each term must be shown to be."""
        logarithms = [x for x in distinct_parts(target) if applies(x, "log") and not x.unbound]
        if largest.word != "max" or largest.filters or not logarithms:
            return ()
        spread = simplified(written("s/(2*l)", s=squared(target), l=logarithms[0]))
        place, index = self.new_index("k"), self.new_index("rate")
        rate, term = Variable(index.name), bound_to(largest.body, {largest.index: place})
        terms = (
            [term.operands[0], applied("-", term.operands[0])] if applies(term, "abs") else [term]
        )
        count = simplified(written("c*(b - a + 1)", c=len(terms), a=largest.first, b=largest.last))
        names = {"r": rate, "m": mean, "M": largest, "v": spread, "N": count}
        each_bound = written("exp(r^2*v/2)", **names)
        summand = total([applied("exp", applied("*", rate, each)) for each in terms])
        whole = replace(largest, word="sum", index=place, body=summand)
        at_place = (bound_to(generating(x, rate), {place: Variable(place.name)}) for x in terms)
        steps = [
            move(
                "termwise",
                [move("tangent", at=written("exp(r*M)/exp(r*m)", **names))],
                term=written("exp(r*M) - exp(r*m)*(1 + r*M - r*m)", **names),
            ),
            move("termwise", term=chained(whole, "-", written("exp(r*M)", **names))),
            move("exchange", mean=Chance("E", whole)),
            move(
                "termwise",
                [move("have", statement=compared(each, "<=", each_bound)) for each in at_place],
                term=written("c*b - w", c=len(terms), b=each_bound, w=Chance("E", summand)),
                index=place,
                first=largest.first,
                last=largest.last,
            ),
            by_logarithms(applied("*", count, each_bound), written("exp(r*m)", **names)),
        ]
        said = written("r*m <= log(N) + r^2*v/2", **{**names, "r": index})
        # The first rate is the best if the claim is tight. The second is for a spread of 0.
        best, other = (written(text, **names) for text in ("m/v", "(log(N) + 1)/m"))
        use = move("any_positive", steps, index=index, statement=said, at=best, also=other)
        return [
            use,
            by_logarithms(count, number(1)),
            by_logarithms(logarithms[0].children[0], count),
        ]


def gaps_of(event: Node) -> list[Node]:
    """Numbers, of which one is not negative wherever the event happens. None, if it has a range."""
    match event:
        case Logic("not", [Logic("not", [inner])]):
            return gaps_of(inner)
        case Logic("or", operands):
            return [gap for each in operands for gap in gaps_of(each)]
        case Logic("not", [Logic("and", operands)]):
            return [gap for each in operands for gap in gaps_of(opposite(each))]
    if (gap := gap_of(event)) is None:
        return []
    if any(each.word in ("min", "max") and each.is_random for each in parts_of_type(Range, gap)):
        return []
    for size in (each for each in linear_in(gap).coefficients if applies(each, "abs")):
        inner = size.operands[0]
        return [replaced(simplified(gap), size, x) for x in (inner, applied("-", inner))]
    return [gap]


def as_a_tail(gap: Node) -> tuple[Node, Node]:
    """A random value and a level. The gap is their difference, times a positive number."""
    algebra = Algebra()
    divisor = Term(algebra.term(linear_in(gap).varying).below)
    if len(divisor.monomials()) == 1:
        gap = times(algebra.formula(divisor), gap)
    linear = linear_in(gap)
    return linear.varying, simplified(applied("-", linear.constant))


def _of_chi_squared(value: Node, level: Node, target: Node) -> Plan:
    """The library has the tails of χ², whose exponential has no finite mean at some rates."""
    (part, factor), *others = linear_in(value).coefficients.items()
    (draw, *further), sign = Chance("E", part).randoms, constant(factor)
    if others or further or sign not in (1, -1) or (draw.law, len(draw.shape)) != ("gaussian", 1):
        return ()
    if part not in (plain(written(each, g=draw)) for each in ("g @ g", "norm(g)^2", "sum(g^2)")):
        return ()
    names = {"u": simplified(applied("*", factor, level)), "k": draw.shape[0]}
    bound = written(f"exp(-(u - k)^2/(4*{'u' if sign == 1 else 'k'}))", **names)
    return [fact("chi-squared-tails", g=draw, u=names["u"]), by_logarithms(bound, target)]


def _rates(exponent: Node, limits: Sequence[Node]) -> list[Node]:
    """The rates at which the exponent may be least."""
    found = stationary_points(exponent, RATE)
    if limits and len(found) != 1:
        # At this rate, the exponent is half of what its tangent at 0 gives.
        slope = at(derivative(exponent, RATE), RATE, number(0))
        found = roots(written("2*x - r*s", x=exponent, r=RATE, s=slope), RATE)
    for limit in conjuncts(*limits):
        # A rate that is past its limit gives way to the limit, or to half of a strict one.
        share = Fraction(1, 2) if getattr(limit, "sign", "") in ("<", ">") else 1
        ends = (x for x in roots(gap_of(limit) or number(1), RATE) if not applies(x, "-"))
        found += [simplified(applied("*", share, each)) for each in ends]
    return [each for each in found if not is_zero(each)][:_MOST_RATES]
