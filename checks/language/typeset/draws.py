"""The declarations of random names."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from margincheck.checks.language.typeset.cutting import spelt
from margincheck.checks.language.typeset.descriptions import Description
from margincheck.checks.language.typeset.laws import base_of_square
from margincheck.checks.language.typeset.model import Law
from margincheck.theory.errors import InvalidInput

KINDS = {"random", "independent", "identical", "gaussian"}


class Shape(NamedTuple):
    """The sizes of one member, and the number of members if there are several."""

    sizes: Sequence[str]
    length: str | None

    @property
    def axes(self) -> list[str]:
        return [*filter(None, [self.length]), *self.sizes]


def law_of(own: Description) -> Law | None:
    laws = {trait.law for trait in (*own.traits, *own.of_each) if trait.law}
    if len({(law.name, *map(spelt, law.parameters)) for law in laws}) > 1:
        raise InvalidInput(f"{own.name} is given two laws")
    return next(iter(laws), None)


def with_a_named_law(
    name: str, law: Law, shape: Shape, translate: Callable[[str], str], *, is_a_covariance: bool
) -> list[str]:
    """A law with a place or a scale is a formula in a standard draw."""
    given, axes, standard = list(map(translate, law.parameters)), shape.axes, f"{name}_standard"
    if law.name == "gaussian" and given != ["0", "1"]:
        mean, spread = given
        if is_a_covariance:
            term = f"{standard} @ sqrtm({spread})" if axes[1:] else f"sqrtm({spread}) @ {standard}"
        elif deviation := base_of_square(law.parameters[1]):
            term = f"{translate(deviation)}*{standard}"
        else:
            term = standard if spread == "1" else f"sqrt({spread})*{standard}"
        formula = term if mean == "0" else f"{mean} + {term}"
        return [f"{standard} ~ {_call('gaussian', axes)}", f"{name} = {formula}"]
    if law.name == "uniform" and given != ["-1", "1"]:
        low, high = given
        formula = f"{low} + ({high} - ({low}))*({standard} + 1)/2"
        return [f"{standard} ~ {_call('uniform', axes)}", f"{name} = {formula}"]
    parameters = [] if law.name in ("gaussian", "uniform") else given
    return [f"{name} ~ {_call(law.name, [*parameters, *axes])}"]


def with_any_law(own: Description, shape: Shape) -> list[str]:
    name, law = own.name, f"{own.name}_law"
    if len(shape.axes) > 1 and (shape.sizes[1:] or not own.kinds >= {"independent", "identical"}):
        raise InvalidInput(f"the language has no unknown law for an array such as {name}")
    if shape.length and own.kinds >= {"independent", "identical"}:
        return [f"{law}: {_call('distribution', shape.sizes)}", f"{name} ~ {law}({shape.length})"]
    if shape.length and "identical" in own.kinds:
        raise InvalidInput(f"the members of {name} have one law, but need not be independent")
    word = "product" if shape.length and "independent" in own.kinds else "distribution"
    return [f"{law}: {_call(word, shape.axes)}", f"{name} ~ {law}"]


def together(numbers: Sequence[Description]) -> list[str]:
    """Several random numbers of unknown laws. They depend on each other, unless it says not."""
    names = [each.name for each in numbers]
    law, joint = f"{'_'.join(names)}_law", "_".join(names)
    if all(each.kinds >= {"independent", "identical"} for each in numbers):
        return [f"{law}: distribution", f"{', '.join(names)} ~ {law}"]
    if any("identical" in each.kinds for each in numbers):
        raise InvalidInput(f"it is not clear which of {', '.join(names)} have one law")
    if any("independent" in each.kinds for each in numbers):
        return [line for each in numbers for line in with_any_law(each, Shape((), None))]
    entries = (f"{name} = {joint}[{place}]" for place, name in enumerate(names, 1))
    return [f"{law}: distribution({len(names)})", f"{joint} ~ {law}", *entries]


def _call(word: str, arguments: Sequence[str]) -> str:
    return f"{word}({', '.join(arguments)})" if arguments else word
