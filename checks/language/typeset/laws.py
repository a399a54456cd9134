"""What it says of a name that it is drawn from a law, as in Z \\sim N(0, 1)."""

import re
from collections.abc import Sequence

from margincheck.checks.language.typeset.cutting import (
    bracketed,
    listed,
    outermost,
    scripted,
    spelt,
    symbol,
)
from margincheck.checks.language.typeset.cutting import tokens_of as tokens
from margincheck.checks.language.typeset.model import (
    NATURAL,
    POSITIVE,
    Hypothesis,
    Law,
    Relation,
    Sort,
    Subject,
    Trait,
)
from margincheck.checks.language.typeset.sets import membership
from margincheck.checks.language.typeset.subjects import in_passing, subjects_in

_NAMES = {
    "gaussian": ("n", "normal", "gaussian"),
    "bernoulli": ("ber", "bern", "bernoulli"),
    "binomial": ("bin", "binom", "binomial"),
    "uniform": ("u", "unif", "uniform"),
    "rademacher": ("rad", "rademacher"),
}
_FONTS = re.compile(r"\\(?:math[a-z]+|text[a-z]*|operatorname|cal|rm|mbox)|[{} ]")
_SET_IDENTITY = re.compile(r"\\(?:math[a-z]+|bm|boldsymbol) ?(?:\{I\}|I\b)|\{I\}")


def drawn_from(subjects: Sequence[Subject], tex: str) -> list[Hypothesis] | None:
    """What it means to have that law, or None if it is no law that we know."""
    subjects, call = tuple(subjects), bracketed(tex)
    if call and spelt(call.after):
        return None
    head = call.before if call else tex
    given = listed(call.inside) if call else ()
    if (power := scripted(head)) and (spelt(power.base), spelt(power.above)) == (r"\chi", "2"):
        degrees = (*given, *filter(None, [power.below]))
        return _drawn(subjects, "chi2", degrees, [NATURAL]) if len(degrees) == 1 else None
    word = _FONTS.sub("", head).replace(r"\left", "").lower()
    law = next((law for law, names in _NAMES.items() if word in names), None)
    match law, len(given):
        case "gaussian", 2:
            return _gaussian(subjects, *given)
        case "bernoulli", 1:
            return [*_probability(given[0]), *_drawn(subjects, law, given, [])]
        case "binomial", 2:
            return [*_probability(given[1]), *_drawn(subjects, law, given, [NATURAL])]
        case "rademacher", 0:
            return _drawn(subjects, law, (), [])
        case "uniform", _:
            return _uniform(subjects, tex[len(head) :], given)
    return None


def base_of_square(tex: str) -> str | None:
    """σ, if the formula is σ²."""
    texts = [each.text for each in tokens(tex)]
    for ending in (["^", "2"], ["^", "{", "2", "}"]):
        if texts[-len(ending) :] == ending and symbol(
            base := tex[: tokens(tex)[-len(ending)].start]
        ):
            return base
    return None


def _drawn(
    subjects: tuple[Subject, ...], law: str, given: Sequence[str], traits: Sequence[Trait]
) -> list[Hypothesis]:
    pairs = zip(given, traits, strict=False)
    parameters = [in_passing(tex, trait) for tex, trait in pairs]
    drawn = Trait(kinds=("random",), law=Law(law, tuple(given)))
    return [*parameters, Hypothesis(subjects, (drawn,))]


def _probability(tex: str) -> list[Hypothesis]:
    if not symbol(tex):
        return []
    return [in_passing(tex, POSITIVE), Hypothesis(relation=Relation(tex, r"\le", "1"))]


def _gaussian(subjects: tuple[Subject, ...], mean: str, spread: str) -> list[Hypothesis]:
    """The second parameter is a variance, a covariance, or a variance times the identity."""
    spread = _SET_IDENTITY.sub("I", spread)
    identity = next((each for each in outermost(spread) if each.text == "I"), None)
    of_entries, shape = spread, list[Hypothesis]()
    if identity:
        factor = spread[: identity.start].strip().removesuffix(r"\cdot")
        size = scripted(spread[identity.start :])
        if size is None or size.above or spelt(size.base) != "I":
            return [Hypothesis(subjects, unread=f"the covariance {spread}")]
        of_entries = factor or "1"
        sizes = (size.below.partition(r"\times")[0],) if size.below else None
        shape = [Hypothesis(subjects, (Trait(Sort.VECTOR, sizes=sizes),))]
    deviation = base_of_square(of_entries)
    found = _drawn(subjects, "gaussian", (mean, of_entries), [])
    if deviation:
        found.insert(0, in_passing(deviation, POSITIVE))
    elif symbol(spread) == "sigma":
        found.append(Hypothesis(unread=f"{spread} was read as a variance, not as a deviation"))
    if not shape and symbol(spread) != "Sigma":
        found.insert(0, in_passing(mean, Trait(kinds=("real",))))
    return [*shape, *found]


def _uniform(
    subjects: tuple[Subject, ...], tex: str, given: Sequence[str]
) -> list[Hypothesis] | None:
    if len(given) == 1 and bracketed(given[0]):
        tex = given[0]
    signs = membership([Subject("s", "s", "1")], tex) or membership([Subject("s", "s")], tex)
    if signs and any("signs" in trait.kinds for trait in signs[0].traits):
        power = scripted(tex)
        sized = Trait(Sort.VECTOR, sizes=(power.above,)) if power and power.above else Trait()
        return [Hypothesis(subjects, (sized,)), *_drawn(subjects, "rademacher", (), [])]
    interval = bracketed(tex, ["(", "["])
    if not interval or spelt(interval.before + interval.after):
        return None
    if len(ends := listed(interval.inside)) != 2:
        return None
    real = Trait(kinds=("real",))
    ordered = Hypothesis(relation=Relation(ends[0], "<", ends[1]))
    has_names = any(map(subjects_in, ends))
    return [*_drawn(subjects, "uniform", ends, [real, real]), *([ordered] if has_names else [])]
