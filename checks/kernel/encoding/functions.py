"""The classes of a function that is a variable, as flags. Only facts say what they mean."""

from typing import TYPE_CHECKING

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Node, shape_of
from margincheck.checks.formula.words import WITH_A_GRADIENT
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation, some
from margincheck.checks.kernel.encoding.numbers import Truth
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.plain import InClass

if TYPE_CHECKING:
    from margincheck.checks.kernel.encoding.abstraction import Abstraction


def truth(encoding: "Abstraction", node: InClass) -> Truth:
    unknowns = encoding.shared.unknowns
    numbers = [each for each in node.arguments if not shape_of(each)]
    if any(isinstance(x, float) for each in numbers for _, x in encoding.value(each)):
        raise NoMethod(f"it knows nothing of {node.word} with an infinity")
    has_value, key, depends, arguments = encoding.arrays.key_of(node.arguments)
    # This flag is made first, so that the solvers hear of it whenever they hear of the class.
    is_differentiable = has_a_gradient(unknowns, node.named["f"])
    holds = unknowns.flag(
        node.word, key, depends=depends, means=lambda: InClass(node.word, tuple(arguments))
    )
    if node.word in WITH_A_GRADIENT:
        # With a negative μ, a function may have a kink and be neither convex nor concave.
        mu = node.named.get("mu")
        is_enough = encoding.truth(written("mu >= 0", mu=mu)).holds if mu else True
        cause = every(has_value, holds, is_enough)
        unknowns.define(some(negation(cause), is_differentiable))
    return Truth(every(has_value, holds), every(has_value, negation(holds)))


def has_a_gradient(unknowns: Unknowns, table: Node) -> Condition:
    """That the function is convex, concave or smooth, so that `grad` has a value everywhere."""

    def means() -> Node:
        low, high = (applied(f"{end} curvature", table) for end in ("least", "greatest"))
        return written("a >= 0 or b <= 0 or -oo < a and b < oo", a=low, b=high)

    return unknowns.flag("gradient", table, means=means)
