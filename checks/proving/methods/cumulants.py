"""Bounds on the logarithm of a moment-generating function, each with the plan that proves it.

Over independent parts such logarithms add up. One part gets its bound from a premise "for all t",
from its built-in law, or from the range that it lies in.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from margincheck.checks.formula import laws
from margincheck.checks.formula.binding import bound_to, substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Index,
    Node,
    OverKind,
    Random,
    Range,
    Variable,
    applies,
    conjuncts,
    distinct_parts,
    is_zero,
    number,
    shape_of,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import plain
from margincheck.checks.proving.linear import along, coefficient_of, linear_in, times, total
from margincheck.checks.proving.methods.method import Move, by_logarithms, fact, move
from margincheck.checks.proving.reading import (
    asserted,
    bound_on,
    indicator,
    lower_and_upper,
    premises_of,
    with_part,
)
from margincheck.checks.proving.solving import roots, simplified
from margincheck.theory.errors import InvalidInput

RATE = Index("[rate]")
_RANGES = {"rademacher": (-1, 1), "uniform": (-1, 1), "bernoulli": (0, 1)}


class Lemma(Enum):
    """The library's fact that is used for a bounded part, with the bound that it gives."""

    HOEFFDING = "hoeffding-lemma", "t*m + t^2*(b - a)^2/8"
    CHORD = "chord-lemma", "m*(exp(t) - 1)"
    BERNSTEIN = "bernstein-lemma", "t*m + v*t^2/(2*(1 - t*b/3))"
    BENNETT = "bennett-lemma", "t*m + v*(exp(t*b) - 1 - t*b)/b^2"


class Cumulant(NamedTuple):
    """The plan shows that E(exp(RATE*value)) ≤ exp(bound), where the RATE meets the `limits`."""

    bound: Node
    plan: list[Move]
    limits: tuple[Node, ...] = ()


def generating(value: Node, rate: Node = RATE) -> Node:
    return Chance("E", applied("exp", times(rate, value)))


class Cumulants:
    """With `is_exact`, each plan also shows the opposite inequality, where that is true."""

    def __init__(
        self, goal: Goal, lemma: Lemma, further: Sequence[Node] = (), *, is_exact: bool = False
    ) -> None:
        """`further` has what the premises say at the index of a sum that has been opened."""
        self._goal, self._lemma, self._is_exact = goal, lemma, is_exact
        self._premises = [*asserted(further), *premises_of(goal)]
        self.has_used_the_lemma = False

    def of(self, value: Node) -> Cumulant | None:
        linear = linear_in(value)
        found: list[Cumulant | None] = [self._by_a_premise(linear.varying)]
        if found == [None]:
            found = list(map(self._of_a_group, _independent_groups(linear.coefficients)))
        own = [each for each in found if each is not None]
        if len(own) < len(found) or not own:
            return None
        bounds = [each.bound for each in own]
        bounds += [] if is_zero(linear.constant) else [applied("*", RATE, linear.constant)]
        bound, plan = simplified(total(bounds)), [x for each in own for x in each.plan]
        if bounds[1:]:
            plan += self._compared(applied("*", *(applied("exp", x) for x in bounds)), bound)
        return Cumulant(bound, plan, tuple(x for each in own for x in each.limits))

    def _compared(self, value: Node, exponent: Node) -> list[Move]:
        other = applied("exp", exponent)
        return [] if plain(value) is plain(other) else [by_logarithms(value, other)]

    def _of_a_group(self, coefficients: dict[Node, Node]) -> Cumulant | None:
        value = total([times(factor, part) for part, factor in coefficients.items()])
        if found := self._by_a_premise(value):
            return found
        (part, factor), *others = coefficients.items()
        if not others and (found := self._of_one_part(part, simplified(times(factor, RATE)))):
            return found
        with suppress(InvalidInput):
            return self._by_entries(coefficients)
        return self._of_one_part(value, RATE)

    def _by_a_premise(self, value: Node) -> Cumulant | None:
        for premise in self._premises:
            if not (isinstance(premise, OverKind) and isinstance(premise.body, Comparison)):
                continue
            mean, bound = lower_and_upper(premise.body)
            if applies(mean, "log"):
                mean, bound = mean.operands[0], applied("exp", bound)
            if premise.word == "all" and isinstance(mean, Chance) and applies(mean.body, "exp"):
                exponent = bound.operands[0] if applies(bound, "exp") else applied("log", bound)
                alike, steps = _on_the_same_draw(value, mean)
                with suppress(InvalidInput):
                    found = self._at_its_value(premise, mean.body.operands[0], exponent, alike)
                    return found._replace(plan=[*steps, *found.plan])
        return None

    def _at_its_value(self, premise: OverKind, own: Node, exponent: Node, value: Node) -> Cumulant:
        """The premise bounds E(exp(own)) by exp(exponent). Its name gets the value that fits."""
        index, linear = premise.index, linear_in(own)
        exponent = chained(exponent, "-", linear.constant)
        if index.shape:
            draws = Chance("E", value).randoms
            if len(draws) != 1 or coefficient_of(own, draws[0]) is not index:
                raise InvalidInput("the premise is about other draws")
            direction = coefficient_of(value, draws[0])
            chosen: Node = applied("*", RATE, direction)
            bound = simplified(along(exponent, index, direction, RATE))
        else:
            ratio = simplified(written("a/(r*b)", a=linear.varying, r=RATE, b=value))
            if ratio.is_random or not (found := roots(chained(ratio, "-", 1), index)):
                raise InvalidInput("the premise is about other draws")
            bound = simplified(bound_to(exponent, {index: (chosen := found[0])}))
        limits = tuple(bound_to(each, {index: chosen}) for each in premise.filters)
        return Cumulant(bound, [move("at_value", extreme=premise, at=chosen)], limits)

    def _of_one_part(self, part: Node, rate: Node) -> Cumulant | None:
        draw = part if isinstance(part, Random) else laws.drawn_array_of(part)
        if draw and draw.law == "gaussian":
            step = fact("gaussian-generating", z=part, t=rate)
            return Cumulant(written("t^2/2", t=rate), [step])
        if draw and draw.law == "binomial" and self._lemma in (Lemma.HOEFFDING, Lemma.CHORD):
            self.has_used_the_lemma, (trials, chance) = True, draw.parameters
            bound = written(self._lemma.value[1], t=rate, m=chance, a=0, b=1)
            step = fact("binomial-generating", x=part, n=trials, p=chance, t=rate)
            return Cumulant(applied("*", trials, bound), [step])
        low, high = self._range_of(part, draw)
        if self._lemma in (Lemma.BERNSTEIN, Lemma.BENNETT):
            return self._by_its_variance(part, rate, low, high)
        if low is None or high is None:
            return None
        if self._lemma is Lemma.CHORD and (constant(low), constant(high)) != (0, 1):
            return None
        self.has_used_the_lemma, (id, text) = True, self._lemma.value
        ends = {"a": low, "b": high} if self._lemma is Lemma.HOEFFDING else {}
        event = written("a <= x <= b" if ends else "0 <= x <= 1", x=part, **ends)
        plan = [_almost_surely(event), fact(id, x=part, t=rate, **ends)]
        means = Chance("E", part), self._mean_of(part, draw)
        stated, bound = (written(text, t=rate, m=each, **ends) for each in means)
        return Cumulant(bound, [*plan, *self._compared(applied("exp", stated), bound)])

    def _by_its_variance(
        self, part: Node, rate: Node, low: Node | None, high: Node | None
    ) -> Cumulant | None:
        """The lemma is used on the part less its mean, or on the negative of that."""
        mean, slope = self._mean_of(part), constant(simplified(chained(rate, "/", RATE)))
        sign = -1 if isinstance(slope, Fraction) and slope < 0 else 1
        if (end := high if sign > 0 else low) is None:
            return None
        self.has_used_the_lemma, (id, text) = True, self._lemma.value
        centred, reach, rate = (
            simplified(applied("*", sign, each))
            for each in (chained(part, "-", mean), chained(end, "-", mean), rate)
        )
        square = Chance("E", applied("^", centred, 2))
        own = {"t": rate, "b": reach}
        stated = written(text, m=Chance("E", centred), v=square, **own)
        bound = written(text, m=0, v=self._variance_of(part) or square, **own)
        plan = [_almost_surely(written("x <= b", x=centred, b=reach)), fact(id, x=centred, **own)]
        plan += [by_logarithms(applied("exp", stated), applied("exp", bound))]
        if self._lemma is Lemma.BENNETT:
            plan += [move("tangent", at=written("exp(t*b)", **own))]
        limits = (written("t*b < 3", **own),) if self._lemma is Lemma.BERNSTEIN else ()
        shift = applied("*", sign, rate, mean)
        product = written("exp(a)*exp(b)", a=bound, b=shift)
        bound = chained(bound, "+", shift)
        return Cumulant(bound, [*plan, *self._compared(product, bound)], limits)

    def _mean_of(self, part: Node, draw: Random | None = None) -> Node:
        if draw and draw.law in _RANGES:
            return draw.parameters[0] if draw.parameters else number(0)
        mean = plain(Chance("E", part))
        equations = (x for x in self._premises if isinstance(x, Comparison) and x.sign == "==")
        return next((x.right for x in equations if x.left is mean), mean)

    def _variance_of(self, part: Node) -> Node | None:
        """What a premise gives as the variance, or as a bound on it."""
        variance, square = (plain(written(x, x=part)) for x in ("Var(x)", "E(x^2)"))
        for each in (x for x in self._premises if isinstance(x, Comparison)):
            lower, upper = each.sides if each.sign == "==" else lower_and_upper(each)
            if lower in (variance, square):
                return upper
        return None

    def _range_of(self, part: Node, draw: Random | None) -> tuple[Node | None, Node | None]:
        if draw and draw.law in _RANGES:
            low, high = _RANGES[draw.law]
            return number(low), number(high)
        if isinstance(part, Choice) and (part.then, part.otherwise) == (number(1), number(0)):
            return number(0), number(1)
        ends: dict[bool, Node] = {}
        for event in self._sure_events():
            found = bound_on(part, event)
            if found and not found.bound.is_random:
                ends.setdefault(found.is_upper, found.bound)
        return ends.get(False), ends.get(True)

    def _sure_events(self) -> Iterator[Node]:
        """The comparisons that the premises give probability 1, with each `abs` taken apart."""
        for each in (x for x in self._premises if isinstance(x, Comparison)):
            if isinstance(chance := each.left, Chance) and each.right is number(1):
                for event in conjuncts(chance.body) if chance.word == "P" else ():
                    yield event
                    for size in (x for x in distinct_parts(event) if applies(x, "abs")):
                        for inner in (size.operands[0], applied("-", size.operands[0])):
                            yield with_part(event, size, inner)

    def _by_entries(self, coefficients: dict[Node, Node]) -> Cumulant | None:
        index = Index(self._goal.new_name("k"))
        sums = [_as_a_sum(part, index) for part in coefficients]
        if len({(each.first, each.last) for each in sums}) > 1:
            return None
        pairs = zip(sums, coefficients.values(), strict=True)
        term = plain(total([times(factor, each.body) for each, factor in pairs]))
        mean = Chance("E", applied("exp", replace(sums[0], body=applied("*", RATE, term))))
        if draw := single_draw_for(mean, self._goal):
            term = with_part(term, applied("[]", mean.randoms[0], index), draw)
        place = Variable(index.name)
        opened = (x for x in self._premises if isinstance(x, Range) and x.word == "all")
        further = [plain(bound_to(x.body, {x.index: place})) for x in opened if not x.filters]
        goal = replace(self._goal, names={**self._goal.names, place.name: place})
        inner = Cumulants(goal, self._lemma, further, is_exact=self._is_exact)
        if (own := inner.of(at_place := plain(bound_to(term, {index: place})))) is None:
            return None
        self.has_used_the_lemma |= inner.has_used_the_lemma
        each_bound = substituted(own.bound, {place.name: index})
        logarithm = applied("log", generating(term))
        over = {"index": index, "first": sums[0].first, "last": sums[0].last}
        exponential = applied("exp", own.bound)
        steps = [*own.plan, by_logarithms(exponential, generating(at_place))]
        plan = [move("independent", mean=mean, draw=draw)]
        plan += [move("termwise", steps, term=chained(each_bound, "-", logarithm), **over)]
        if self._is_exact:
            plan += [move("termwise", steps, term=chained(logarithm, "-", each_bound), **over)]
        bound = _summed(each_bound, sums[0])
        plan += self._compared(applied("exp", replace(sums[0], body=logarithm)), bound)
        limits = tuple(x for x in own.limits if place not in distinct_parts(x))
        return Cumulant(bound, plan, limits)


def single_draw_for(mean: Chance, goal: Goal) -> Random | None:
    """A draw of the goal that has the law of each entry of the mean's one vector."""
    if len(mean.randoms) != 1 or (entry := laws.one_entry(mean.randoms[0])) is None:
        return None
    draws = (each for each in goal.names.values() if isinstance(each, Random))
    return next((each for each in draws if each.contents[1:] == entry.contents[1:]), None)


def _on_the_same_draw(value: Node, mean: Chance) -> tuple[Node, list[Move]]:
    """The value at the draw that a premise reads, if its own draw has the same law."""
    match Chance("E", value).randoms, mean.randoms:
        case [own], [other] if own is not other and own.contents[1:] == other.contents[1:]:
            step = move("same_law", mean=generating(value), draw=own, other=other)
            return bound_to(value, {own: other}), [step]
    return value, []


def _almost_surely(event: Node) -> Move:
    return move("termwise", term=chained(indicator(event), "-", 1))


def _independent_groups(coefficients: dict[Node, Node]) -> list[dict[Node, Node]]:
    groups: list[dict[Node, Node]] = []
    for part, factor in coefficients.items():
        draws = set(Chance("E", part).randoms)
        sharing = [x for x in groups if any(draws & set(each.unbound) for each in x)]
        groups = [each for each in groups if each not in sharing]
        groups.append({**{k: x for each in sharing for k, x in each.items()}, part: factor})
    return groups


def _as_a_sum(part: Node, index: Index) -> Range:
    """The part as a sum, each of whose terms reads its own entries of the draws."""
    draws = Chance("E", part).randoms
    if not all(map(laws.has_independent_entries, draws)):
        raise InvalidInput("its entries may depend on each other")
    if isinstance(part, Range) and part.word == "sum" and not part.filters:
        return replace(part, index=index, body=bound_to(part.body, {part.index: index}))
    if len(draws) != 1 or len(shape_of(draws[0])) != 1 or laws.drawn_array_of(part):
        raise InvalidInput("it is no sum over entries")
    term = written("c[i]*x[i]", c=coefficient_of(part, draws[0]), x=draws[0], i=index)
    return Range("sum", index, number(1), draws[0].shape[0], (), term)


def _summed(term: Node, over: Range) -> Node:
    """The sum of a term, with the RATE outside it."""

    def of(each: Node) -> Node:
        if over.index in each.unbound:
            return replace(over, body=each)
        return written("(b - a + 1)*x", a=over.first, b=over.last, x=each)

    fixed, coefficients = linear_in(term, RATE)
    if any(over.index in each.unbound for each in coefficients):
        return of(term)
    return simplified(total([of(fixed), *(times(of(x), y) for y, x in coefficients.items())]))
