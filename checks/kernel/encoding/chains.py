"""Vectors and matrices as combinations of chains, and the trace of each chain as an unknown.

A chain is a product of letters, and a letter is an array that is not taken apart.

A vector is a matrix of one column, so an inner product is a trace too. An entry is an inner product
with a unit vector. Chains are reduced by what is known of their letters, such as A·A⁻¹ = I.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.tree import Node, Shape
from margincheck.checks.kernel.encoding import meanings
from margincheck.checks.kernel.encoding.meanings import Meaning
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term
from margincheck.checks.kernel.encoding.unknowns import Depends, Unknowns

Chain: TypeAlias = tuple[tuple[int, bool], ...]  # each letter's place, and whether it is transposed
Form: TypeAlias = dict[Chain, Term]
_MOST_CHAINS, _LONGEST_CHAIN = 200, 16


@dataclass
class Letter:
    """`columns` is None for a vector. A sum or a mean has `pulled_out`, which moves it outside."""

    means: Meaning
    rows: Term
    columns: Term | None = None
    is_symmetric: bool = False
    is_psd: bool = False
    is_invertible: bool = False
    is_identity: bool = False
    entries: str = ""  # "nonnegative", "signs" or "ones", if all are so
    place: Term | None = None  # of a unit vector's 1
    depends: Depends = field(default_factory=frozenset)
    pulled_out: Callable[[Callable[[Form], Term], Depends], Term | None] | None = None

    @cached_property
    def formula(self) -> Node:
        return self.means()


def key_of(form: Form) -> tuple[tuple[Chain, Term], ...]:
    return tuple(sorted(form.items(), key=lambda pair: pair[0]))


def added(*forms: Form) -> Form:
    found: Form = {}
    for chain, factor in (pair for form in forms for pair in form.items()):
        found[chain] = found[chain] + factor if chain in found else factor
    if len(found) > _MOST_CHAINS:
        raise NoMethod("its products of matrices are too large")
    return {chain: factor for chain, factor in found.items() if factor.constant != 0}


def scaled(form: Form, factor: Term) -> Form:
    return added({chain: own * factor for chain, own in form.items()})


class Chains:
    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns = unknowns
        self.letters: list[Letter] = []
        self.of_unknown: dict[int, Chain] = {}  # the chain whose trace each unknown is
        self._places: dict[Hashable, int] = {}
        self._rules: dict[Chain, Form] = {}
        self._traces: dict[Chain, Term] = {}

    def letter(self, key: Hashable, letter: Letter) -> Form:
        """The form of one letter, which is made once for its key."""
        if key not in self._places:
            letter.depends |= self._unknowns.depends(key)
            self._places[key] = len(self.letters)
            self.letters.append(letter)
        return {((self._places[key], False),): ONE}

    def identity(self, side: Term) -> Form:
        letter = Letter(
            lambda: applied("I", self._unknowns.formula(side)),
            side,
            side,
            is_symmetric=True,
            is_psd=True,
            is_invertible=True,
            is_identity=True,
        )
        return self.letter(("I", side), letter)

    def unit(self, length: Term, place: Term) -> Form:
        def means() -> Node:
            return meanings.unit(*map(self._unknowns.formula, (length, place)))

        return self.letter(("unit", length, place), Letter(means, length, place=place))

    def ones(self, length: Term) -> Form:
        def means() -> Node:
            return meanings.ones(self._unknowns.formula(length))

        return self.letter(("ones", length), Letter(means, length, entries="ones"))

    def formula(self, form: Form, shape: Shape) -> Node:
        """A formula for the value of a form."""
        terms = [(self._unknowns.formula(x), self._product_of(chain)) for chain, x in form.items()]
        return meanings.combination(terms, shape)

    def _product_of(self, chain: Chain) -> Node:
        return meanings.product([(self.letters[place].formula, was) for place, was in chain])

    def depends(self, form: Form) -> Depends:
        own = (self.letters[place].depends for chain in form for place, _ in chain)
        return self._unknowns.depends(*form.values()).union(*own)

    def vanishes(self, form: Form, letter: Form) -> None:
        """Uses `form == 0` from now on, to rewrite its longest chain as the others.

        That chain must have the letter, since the equation may fail where the letter has no value.
        """
        (((place, _),),) = letter
        for own in (form, self.transposed(form)):
            longest = max(own, key=lambda chain: (self._length(chain), chain), default=())
            if self._length(longest) > 1 and own[longest].constant and place in dict(longest):
                rest = {chain: factor for chain, factor in own.items() if chain != longest}
                self._rules.setdefault(longest, scaled(rest, -(own[longest] ** -1)))

    def transposed(self, form: Form) -> Form:
        return added(*(scaled(self._reduced(self.flipped(w)), x) for w, x in form.items()))

    def product(self, first: Form, *others: Form) -> Form:
        for other in others:
            pairs = [(a + b, x * y) for a, x in first.items() for b, y in other.items()]
            first = added(*(scaled(self._reduced(chain), factor) for chain, factor in pairs))
        return first

    def symmetrised(self, form: Form) -> Form:
        return scaled(added(form, self.transposed(form)), Term.of(2) ** -1)

    def is_psd(self, form: Form) -> bool:
        """Whether it is plainly a sum of terms wᵀ·p·w, each p being known to be semidefinite."""
        return all(self._unknowns.sign_of(x) and self._is_square(w) for w, x in form.items())

    def is_invertible(self, form: Form) -> bool:
        """Whether it plainly is."""

        def is_so(chain: Chain, factor: Term) -> bool:
            letters = (self.letters[place] for place, _ in chain)
            return all(x.is_invertible for x in letters) and self._unknowns.sign_of(factor) == "> 0"

        return any(is_so(*each) for each in form.items()) and (len(form) == 1 or self.is_psd(form))

    def trace(self, form: Form) -> Term:
        products = (math.prod(map(self._trace, x), start=own) for own, x in self.expansion(form))
        return sum(products, ZERO)

    def expansion(self, form: Form) -> list[tuple[Term, list[Chain]]]:
        """The trace as a sum of products of traces that cannot be reduced."""
        return [(x * own, loops) for chain, x in form.items() for own, loops in self._loops(chain)]

    def seen(self, chain: Chain) -> Term | None:
        """The trace of such a chain, unless that would be a new unknown."""
        return self._traces.get(chain) or self._known(chain)

    def is_a_sign(self, chain: Chain) -> bool:
        """Whether it is an entry of a vector of signs."""
        letters = (self.letters[place] for place, _ in chain)
        return len(chain) == 2 and {x.entries or bool(x.place) for x in letters} == {"signs", True}

    def flipped(self, chain: Chain) -> Chain:
        return tuple((i, not (was or self.letters[i].is_symmetric)) for i, was in reversed(chain))

    def _length(self, chain: Chain) -> int:
        return sum(not self.letters[place].is_identity for place, _ in chain)

    def _is_square(self, chain: Chain) -> bool:
        has_middle = len(chain) % 2 == 0 or self.letters[chain[len(chain) // 2][0]].is_psd
        return has_middle and chain == self.flipped(chain)

    def _reduced(self, chain: Chain) -> Form:
        chain = tuple(x for x in chain if not self.letters[x[0]].is_identity) or chain[:1]
        if len(chain) > _LONGEST_CHAIN:
            raise NoMethod("its products of matrices are too large")
        for pattern, form in self._rules.items():
            for start in range(len(chain) - len(pattern) + 1):
                if chain[start : (end := start + len(pattern))] == pattern:
                    pairs = ((chain[:start] + own + chain[end:], x) for own, x in form.items())
                    return added(*(scaled(self._reduced(own), x) for own, x in pairs))
        return {chain: ONE}

    def _loops(self, chain: Chain) -> Iterator[tuple[Term, list[Chain]]]:
        turns = [chain[i:] + chain[:i] for i in range(len(chain))]
        for turn in turns:
            if turn not in (reduced := self._reduced(turn)):
                for own, factor in reduced.items():
                    yield from ((factor * x, loops) for x, loops in self._loops(own))
                return
        rows = [i for i, (x, was) in enumerate(chain) if was and self.letters[x].columns is None]
        if not rows:
            flipped = self.flipped(chain)
            yield ONE, [min(*turns, *(flipped[i:] + flipped[:i] for i in range(len(chain))))]
            return
        # From a row to the next column is a number.
        ends = [*rows[1:], rows[0] + len(chain)]
        numbers = ((chain * 2)[start:end] for start, end in zip(rows, ends, strict=True))
        yield ONE, [min(each, self.flipped(each)) for each in numbers]

    def _known(self, chain: Chain) -> Term | None:
        first, *rest = letters = [self.letters[place] for place, _ in chain]
        is_a_count = rest == [first] and first.entries in ("ones", "signs")
        if first.is_identity or (is_a_count and chain[0][0] == chain[1][0]):
            return first.rows
        places = [each.place for each in letters if each.place]
        if len(rest) == 1 and len(places) == 2 and (places[0] - places[1]).constant is not None:
            return ONE if places[0] == places[1] else ZERO
        is_entry = len(rest) == 1 and places
        return ONE if is_entry and "ones" in (first.entries, rest[0].entries) else None

    def _trace(self, chain: Chain) -> Term:
        if (known := self.seen(chain) or self._pulled_out(chain)) is not None:
            return self._traces.setdefault(chain, known)
        letters = [self.letters[place] for place, _ in chain]
        turns = (
            [chain]
            if letters[0].columns is None
            else [chain[i:] + chain[:i] for i in range(len(chain))]
        )
        has_no_minus = all(
            each.place or each.entries in ("nonnegative", "ones") for each in letters
        )
        sign = ">= 0" if has_no_minus or any(map(self._is_square, turns)) else ""
        if len(chain) == 1 and letters[0].is_psd and letters[0].is_invertible:
            sign = "> 0"
        depends = self.depends({chain: ONE})
        found = self._unknowns.get(
            "atom trace",
            chain,
            sign=sign,
            depends=depends,
            means=lambda: meanings.trace(self._product_of(chain)),
        )
        self.of_unknown[found.position], self._traces[chain] = chain, found
        if self.is_a_sign(chain):
            self._unknowns.define(self._unknowns.compare(found**2, "==", ONE))
        return found

    def _pulled_out(self, chain: Chain) -> Term | None:
        """A trace is linear, so that of a sum or a mean is the sum or the mean of the traces."""
        totals = [i for i, (place, _) in enumerate(chain) if self.letters[place].pulled_out]
        if len(totals) != 1:
            return None
        (place, is_transposed), at = chain[totals[0]], totals[0]
        rest = chain[at + 1 :] + chain[:at]

        def trace(form: Form) -> Term:
            form = self.transposed(form) if is_transposed else form
            return self.trace(self.product(form, {rest: ONE}) if rest else form)

        pull_out = self.letters[place].pulled_out
        return pull_out(trace, self.depends({rest: ONE})) if pull_out else None
