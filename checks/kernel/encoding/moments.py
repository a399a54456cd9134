"""The means of what is linear or quadratic in a draw, from the first two moments of its law.

A random array is its mean plus an array Z. Z[i, j] and Z[k, l] have the covariance R[i, k]·C[j, l],
for a matrix R between its rows and a matrix C between its columns. A vector has one column.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from margincheck.checks.formula import laws
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Chance, Node, Random
from margincheck.checks.kernel.encoding.chains import Chain, Chains, Form, Letter, added, scaled
from margincheck.checks.kernel.encoding.conditions import Condition
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, Term, monomial
from margincheck.checks.kernel.encoding.unknowns import Unknowns

Encode: TypeAlias = Callable[[Node], tuple[Condition, Term]]
_VARIANCES = {"gaussian": ONE, "rademacher": ONE, "uniform": Term.of(Fraction(1, 3))}
_NOTHING: Form = {(): ONE}  # a product of no letters


class _Spread(NamedTuple):
    """`columns` is None for a vector."""

    rows: Form
    columns: Form | None = None


class Moments:
    def __init__(self, unknowns: Unknowns, chains: Chains) -> None:
        self._unknowns, self._chains = unknowns, chains
        self._numbers: dict[int, Random] = {}  # by the place of the unknown that is the draw
        self._arrays: dict[int, Random] = {}  # by the place of its letter
        self._encoders: dict[Node, Encode] = {}

    def add(self, draw: Random, value: Term | Form, encode: Encode) -> None:
        """Notes the unknown or the letter of a draw, and how to encode its sizes and parameters."""
        for each in (draw, single := laws.one_entry(draw), single and laws.one_entry(single)):
            self._encoders[each or draw] = encode
        if isinstance(value, Term):
            self._numbers[value.position] = draw
        else:
            (((place, _),),) = value
            self._arrays[place] = draw

    def of_monomial(self, powers: Mapping[int, int]) -> Term | None:
        """A polynomial with the same mean, which no longer reads one of the draws."""
        if len(powers) == 1 and (draw := self._numbers.get(min(powers))):
            return self._of_power(draw, sum(powers.values()))
        known, chains = self._unknowns.all, self._chains
        for letter, draw in self._arrays.items():
            own = {place: n for place, n in powers.items() if draw in known[place].depends}
            loops = [chains.of_unknown.get(place, ()) for place in Counter(own).elements()]
            varying = [i for loop in loops for i, _ in loop if draw in chains.letters[i].depends]
            if all(loops) and varying in ([letter], [letter, letter]):
                rest = monomial({place: n for place, n in powers.items() if place not in own})
                return rest * self._of_traces(letter, [self._from(letter, x) for x in loops])
        return None

    def of_form(self, form: Form) -> Form | None:
        """The mean of an array, if each chain has each draw once, or once beside its transpose."""
        found: Form = {}
        for chain, factor in form.items():
            is_random = any(isinstance(x, Random) for x in self._unknowns.depends(factor))
            if is_random or (mean := self._of_chain(chain)) is None:
                return None
            found = added(found, scaled(mean, factor))
        return found

    def _of_chain(self, chain: Chain) -> Form | None:
        chains, factors, seen, rest = self._chains, list[Form](), set[int](), list(chain)
        while rest:
            letter, is_turned = first = rest.pop(0)
            if not any(isinstance(each, Random) for each in chains.letters[letter].depends):
                factors.append({(first,): ONE})
                continue
            if letter not in self._arrays or letter in seen:
                return None
            seen.add(letter)
            mean = self._mean(draw := self._arrays[letter])
            mean = chains.transposed(mean) if is_turned else mean
            if rest[:1] == [(letter, not is_turned)]:
                outer, inner = self._spread(draw)[:: -1 if is_turned else 1]
                size = ONE if inner is None else chains.trace(inner)
                spread = scaled(_NOTHING if outer is None else outer, size)
                mean, rest = added(chains.product(mean, chains.transposed(mean)), spread), rest[1:]
            factors.append(mean)
        return chains.product(*factors)

    def _from(self, letter: int, loop: Chain) -> Chain:
        """The rest of a loop, once that is turned and flipped so as to begin with the letter."""
        loop = loop if (letter, False) in loop else self._chains.flipped(loop)
        start = loop.index((letter, False))
        return loop[start + 1 :] + loop[:start]

    def _of_traces(self, letter: int, rests: list[Chain]) -> Term:
        """The mean of trace(X·rest), or of a product of two such traces."""
        chains, draw = self._chains, self._arrays[letter]
        mean, (rest, *others) = self._mean(draw), rests

        def trace(*factors: Form | Chain | None) -> Term:
            forms = [{x: ONE} if isinstance(x, tuple) else x for x in factors if x is not None]
            return chains.trace(chains.product(*forms))

        places = [at for at, (each, _) in enumerate(rest) if each == letter]
        if not (others or places):
            return trace(mean, rest)
        rows, columns = self._spread(draw)
        if others:
            spread = trace(rest, rows, chains.flipped(others[0]), columns)
            return trace(mean, rest) * trace(mean, others[0]) + spread
        between, (_, is_turned), after = rest[: places[0]], rest[places[0]], rest[places[0] + 1 :]
        if not is_turned:
            spread = trace(rows, chains.flipped(between), columns, after)
            return trace(mean, between, mean, after) + spread
        spread = trace(after, rows) * (ONE if columns is None else trace(between, columns))
        return trace(mean, between, chains.transposed(mean), after) + spread

    def _of_power(self, draw: Random, power: int) -> Term | None:
        """A moment of a number. A declared law has one unknown for it, whichever draw is meant."""
        if laws.is_declared(draw):
            return self._unknowns.get(
                "atom moment",
                draw.parameters[0],
                power,
                sign="" if power % 2 else ">= 0",
                means=lambda: Chance("E", applied("^", draw, power)),
            )
        if laws.is_symmetric(draw):
            is_known = power == 2 or draw.law == "rademacher"
            return ZERO if power % 2 else _VARIANCES[draw.law] if is_known else None
        trials, chance = (self._encoders[draw](each)[1] for each in laws.trials_of(draw))
        if power == 1 or trials == ONE:
            return trials * chance
        return trials * chance * (ONE - chance + trials * chance) if power == 2 else None

    def _of_an_entry(self, entry: Random) -> tuple[Term, Term]:
        """The mean and the variance of a number."""
        mean, square = (self._of_power(entry, power) for power in (1, 2))
        assert mean is not None
        assert square is not None
        return mean, square - mean**2

    def _lengths(self, draw: Random) -> list[Term]:
        return [self._encoders[draw](each)[1] for each in draw.shape]

    def _mean(self, draw: Random) -> Form:
        chains, (length, *_) = self._chains, self._lengths(draw)
        if (entry := laws.one_entry(draw)) is None:
            letter = Letter(lambda: Chance("E", draw), length)
            return chains.letter(("mean", draw.parameters[0]), letter)
        if entry.shape:
            return chains.product(chains.ones(length), chains.transposed(self._mean(entry)))
        return scaled(chains.ones(length), self._of_an_entry(entry)[0])

    def _spread(self, draw: Random) -> _Spread:
        chains, (length, *_) = self._chains, self._lengths(draw)
        if (entry := laws.one_entry(draw)) is None:
            square = Letter(
                lambda: Chance("E", applied("outer", draw, draw)),
                length,
                length,
                is_symmetric=True,
                is_psd=True,
            )
            mean = self._mean(draw)
            outer = scaled(chains.product(mean, chains.transposed(mean)), -ONE)
            return _Spread(added(chains.letter(("moment", draw.parameters[0]), square), outer))
        if entry.shape:
            return _Spread(chains.identity(length), self._spread(entry).rows)
        return _Spread(scaled(chains.identity(length), self._of_an_entry(entry)[1]))
