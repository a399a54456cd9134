"""Orders of growth that exponents alone do not settle: a round constant is tried in their place."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Index, Node, Order, Variable, distinct_parts, number
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.kinds import Large, Small
from margincheck.checks.proving.methods.method import Method, Move, move

_THRESHOLDS = 100, 10**6  # from which a number is tried as large


class Orders(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        then = self.conclusion
        if not self.constants:
            return
        if isinstance(then, Order) and then.word == "Theta":
            both = (Order(then.left, x, then.right, then.logarithm) for x in ("O", "Omega"))
            yield [move("have", statement=each) for each in both]
        elif isinstance(then, Order):
            ((small, large),), (named, names) = then.bounds, self._constants_of_premises()
            factors: list[Node] = [applied("^", each, 2) for each in names]
            if then.logarithm is not None:
                factors.append(then.logarithm)
            for constant in self.constants:
                bound = applied("*", number(constant), *factors, large)
                explicit = move("have", statement=written("abs(a) <= b", a=small, b=bound))
                yield [*named, explicit]
        else:
            for limits in filter(None, map(self._limits, _THRESHOLDS)):
                moves = [move("have", statement=each, surely=True) for each in limits]
                yield [*moves, move("have", statement=then)]

    def _constants_of_premises(self) -> tuple[list[Move], list[Node]]:
        orders = [
            x for x in distinct_parts(*self.goal.given) if isinstance(x, Order) and not x.is_tilde
        ]
        names = [self.goal.new_name(f"C{place + 1}_") for place in range(len(orders))]
        pairs = zip(orders, names, strict=True)
        return [move("constant_of", index=Index(n), statement=x) for x, n in pairs], list(
            map(Variable, names)
        )

    def _limits(self, threshold: int) -> list[Node]:
        """Each large or small variable past the threshold, unless a step has said so already."""
        texts: dict[type, tuple[str, Fraction | int]] = {
            Large: ("x >= n", threshold),
            Small: ("x <= n", Fraction(1, threshold)),
        }
        kinds = (
            (Variable(name), texts.get(type(kind))) for name, kind in self.goal.numbers.items()
        )
        found = [written(own[0], x=x, n=number(own[1])) for x, own in kinds if own]
        bounded = {
            x.condition.left
            for x in self.goal.given
            if isinstance(x, Holds) and hasattr(x.condition, "left")
        }
        new = (each for each in found if each.children[0] not in bounded)
        return [each for each in new if each is not self.conclusion]
