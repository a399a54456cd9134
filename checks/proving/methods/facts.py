"""Facts of the library and the lemmas that a user names, matched by pattern to a goal's parts."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.patterns import Rule
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Node,
    Random,
    Range,
    Variable,
    Word,
    distinct_parts,
    number,
    parts,
    shape_of,
    variables_in,
)
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.lemmas import blanks_of
from margincheck.checks.proving.methods.method import Method, Move, Plan, Use, move
from margincheck.checks.proving.methods.plans import after_all
from margincheck.checks.proving.reading import stated

# The operations of which the other methods know enough. A fact is matched by any other.
_KNOWN = {"+", "-", "*", "/", "^", "@", ".T", "[]", "", "I", "outer", "inv", "trace", "norm"}
_KNOWN |= {"abs", "min", "max", "sqrt", "exp", "log", "floor", "ceil"}
_MOST_INSTANCES, _MOST_NAMED, _MOST_MATCHES = 10, 24, 200
_MOST_AT_ONCE = 6
Values = dict[str, Node]


class Facts(Method):
    plans_late = True

    def plans(self) -> Iterator[Plan]:
        """A named theorem that fits is given at once, so that the other methods see its terms."""
        theorems = [x for x in self.uses if x.lemma.patterns and not x.is_named]
        steps = list(Facts(self.goal, theorems)._of_lemmas())
        if 0 < len(steps) <= _MOST_AT_ONCE:
            # One theorem may bring in the terms of another.
            own = {each.lemma.id: each.lemma for each in theorems}
            wider = after_all(steps, self.goal, own)
            steps = list(dict.fromkeys([*steps, *Facts(wider, theorems)._of_lemmas()]))
            yield steps[: 2 * _MOST_AT_ONCE]

    def hints(self) -> Iterator[Move]:
        if self.goal.array in variables_in(*self.goal.formulas):
            words = (x for x in self.closed_parts if isinstance(x, Word) and not x.is_condition)
            yield from (move("meaning", word=each) for each in words)
        yield from self._of_lemmas()

    def _of_lemmas(self) -> Iterator[Move]:
        for use in self.uses:
            instances = dict.fromkeys(
                tuple(sorted(x.items())) for x in islice(self._instances(use), _MOST_MATCHES)
            )
            for values in islice(instances, _MOST_NAMED if use.is_named else _MOST_INSTANCES):
                yield move("fact", lemma=use.lemma.id, values=values)

    def _instances(self, use: Use) -> Iterator[Values]:
        blanks, found = blanks_of(use.lemma), [dict(use.values)]
        sizes = {x.name for y in blanks.values() for x in shape_of(y) if isinstance(x, Variable)}
        is_filled_in = blanks.keys() <= {*use.values, *sizes}
        for pattern in () if is_filled_in else self._patterns(use):
            rule = Rule(pattern, pattern, tuple(blanks))
            matches = [
                _with_sizes(x) for node in self.closed_parts if (x := rule.match(node)) is not None
            ]
            joined = [a | b for a in found for b in matches if b is not None and _agree(a, b)]
            found += [each for each in joined if each not in found][: _MOST_MATCHES - len(found)]
        found = sorted(found, key=len, reverse=True)
        whole = [x for x in found if not any(x.items() < other.items() for other in found)]
        has_draws = any(isinstance(each, Random) for each in blanks.values())
        has_draws &= not use.lemma.patterns
        for values in whole if use.is_named or has_draws else filter(None, whole):
            missing = [name for name in blanks if name not in {*values, *sizes}]
            choices = product(*(self._candidates(blanks[name], use, values) for name in missing))
            for chosen in islice(choices, _MOST_NAMED // len(whole) + 1):
                yield values | dict(zip(missing, chosen, strict=True))

    def _patterns(self, use: Use) -> list[Node]:
        """The lemma's parts that are looked for in the goal, the largest first."""
        if use.lemma.patterns and not use.is_named:
            return list(map(plain, use.lemma.patterns))
        found: list[Node] = []
        for node in distinct_parts(*reversed(use.lemma.plain)):
            if not isinstance(node, Apply | Word | Chance | Range):
                continue
            is_common = isinstance(node, Apply) and node.name in _KNOWN
            if node.children and not node.unbound and (use.is_named or not is_common):
                found.append(node)
        return sorted(found, key=lambda node: -sum(1 for _ in parts(node)))

    def _candidates(self, blank: Variable | Random, use: Use, values: Values) -> list[Node]:
        """Values for a variable that no pattern fixed: its namesake, or what was matched."""
        rank = len(shape_of(blank))
        names = [self.goal.names.get(blank.name), *self.goal.names.values()]
        options: list[Node] = [x for x in names if isinstance(x, type(blank))]
        if isinstance(blank, Random):
            return [
                x for x in dict.fromkeys(options) if isinstance(x, Random) and x.law == blank.law
            ]
        if use.lemma.patterns and not use.is_named:
            # A variable that no pattern gave is the plainest of its kind.
            shape = [substituted(each, values) for each in blank.shape]
            return [applied("I", shape[0])] if rank == 2 else [] if rank else [number(1)]
        patterns = [] if use.is_named else self._patterns(use)
        matched = [x for each in patterns if (x := substituted(each, values)) in self.closed_parts]
        # What the conclusion compares with the matched part may bound it.
        compared = (x.sides for x in stated([self.goal.then]))
        sides = [x for pair in compared if use.is_named or {*pair} & {*matched} for x in pair]
        found = dict.fromkeys([*options, *matched, *sides] if use.is_named else [*matched, *sides])
        return [each for each in found if len(shape_of(each)) == rank]


def _with_sizes(match: Mapping[Node, Node]) -> Values | None:
    """The match by names, with the sizes that its arrays imply. None if it cannot be right."""
    values = {blank.name: x for blank, x in match.items() if isinstance(blank, Variable | Random)}
    for blank, value in match.items():
        if len(shape_of(blank)) != len(shape_of(value)):
            return None
        if isinstance(blank, Variable) and value.unbound:
            return None
        for size, length in zip(shape_of(blank), shape_of(value), strict=True):
            if isinstance(size, Variable) and values.setdefault(size.name, length) is not length:
                return None
    return values


def _agree(one: Values, other: Values) -> bool:
    return all(one[name] is other[name] for name in one.keys() & other.keys())
