"""Constants that are said to exist, and the names that each may depend on."""

from collections.abc import Collection, Iterator, Sequence

from margincheck.checks.language.typeset.cutting import RELATIONS, cut, letters_in
from margincheck.checks.language.typeset.model import Binding, Hypothesis, Trait, introduced_by
from margincheck.checks.papers.meaning import Assertion, Supposed
from margincheck.checks.papers.noun_phrases import Described
from margincheck.checks.papers.phrases import Role
from margincheck.checks.papers.stretches import Stretch

_USUALLY_WITNESSES = ("c", "C", "xi", "zeta")


def asserts_existence(stretch: Stretch, hypotheses: Sequence[Hypothesis]) -> bool:
    kinds = _kinds_in(hypotheses)
    if "absolute" in kinds:
        return True
    if stretch.role is Role.EXISTS:
        return not stretch.is_supposed
    is_defined = any(each.is_an_equation for each in hypotheses)
    return "constant" in kinds and stretch.role in (Role.WHERE, Role.FOR) and not is_defined


def existing(stretch: Stretch, found: Described, *, trails: bool) -> tuple[list[Supposed], str]:
    """What it supposes, and any guess. It `trails` if its formula has come already."""
    hypotheses, names = found.hypotheses, introduced_by(found.hypotheses)

    def kinds_of(name: str) -> set[str]:
        return _kinds_in([each for each in hypotheses if name in each.names])

    if stretch.role is not Role.EXISTS:
        names = {name for name in names if kinds_of(name) & {"constant", "absolute"}}
    is_settled = bool(found.depends_on) or any("absolute" in kinds_of(name) for name in names)
    is_in_its_place = stretch.role is Role.EXISTS and not trails
    comes_first, supposed = is_settled or not is_in_its_place, []
    if found.depends_on:
        mention = Hypothesis(found.depends_on, binding=Binding.MENTIONED)
        supposed.append(Supposed(mention, Role.ASSUME, comes_first=True))
    for hypothesis in hypotheses:
        if constants := tuple(each for each in hypothesis.introduced if each.name in names):
            traits = (Trait(kinds=("absolute",)),) if comes_first else ()
            exists = Hypothesis(constants, traits, binding=Binding.SOME)
            supposed.append(Supposed(exists, Role.ASSUME, comes_first))
        supposed.append(Supposed(hypothesis, Role.ASSUME))
    if is_settled or is_in_its_place:
        return supposed, ""
    return supposed, f"{', '.join(sorted(names))} was taken to depend on no other name"


def possible_witnesses(
    hypotheses: Sequence[Hypothesis],
    known: Collection[str],
    assertions: Sequence[Assertion],
    *,
    in_a_proof: bool,
) -> Iterator[str]:
    """The new names of a trailing "where" that may mean some value, and not every one.

    In "A = BBᵀ, where B is a matrix", such a name stands on one side only.
    """
    defined = {name for each in hypotheses if each.is_an_equation for name in each.names}
    for name in sorted(introduced_by(hypotheses).difference(known, defined)):
        letter = name.partition("_")[0]
        for link in (link for each in assertions for link in each.links):
            sides, signs = cut(link.tex, RELATIONS)
            is_on_one_side = sum(letter in letters_in(each) for each in sides) == 1
            is_an_equation = any(sign.text == "=" for sign in signs)
            if is_on_one_side and (in_a_proof or is_an_equation or letter in _USUALLY_WITNESSES):
                yield name
                break


def _kinds_in(hypotheses: Sequence[Hypothesis]) -> set[str]:
    return {kind for each in hypotheses for trait in each.traits for kind in trait.kinds}
