"""What a claim stands on: the lemmas that it is `using`, and those that it `rests_on`.

No proof uses `rests_on`, so only a remark can say that one of those is refuted.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from margincheck.checks import claims
from margincheck.checks.kernel.library import Fact, facts
from margincheck.checks.kernel.rules.lemmas import blanks_of
from margincheck.checks.language.description import as_typed
from margincheck.checks.model.claim import Claim, Statement, Using
from margincheck.checks.model.origin import Source
from margincheck.checks.model.result import Result, Verdict
from margincheck.theory.errors import InvalidInput


def resolved(claim: Statement | str) -> Statement:
    """A claim that a program is about to check, or the catalogue's claim with that id."""
    claim = claims.find(claim) if isinstance(claim, str) else claim
    if not isinstance(claim, Statement):
        raise InvalidInput(f"{claim!r:.60} is neither a claim nor an id")
    claim.creation.used = True
    return claim


def is_in_catalogue(claim: Statement) -> bool:
    # The catalogue is slow to load, and holds nothing whose origin is a user's own.
    return claim.origin.source is not Source.USER and claims.catalogue().get(claim.id) is claim


def with_refuted_bases(
    result: Result, claim: Statement, results: Mapping[str, Result], others: Mapping[str, Statement]
) -> Result:
    """Follows `rests_on` through `others`, the claim's own file, and then the catalogue.

    A claim that has no verdict among the `results` counts as refuted if it is expected to be.
    """
    waiting, seen, refuted = [(claim, id) for id in claim.rests_on], {claim.id}, []
    for source, id in waiting:
        if id in seen:
            continue
        seen.add(id)
        base = others.get(id) or source.creation.sibling(id) or claims.catalogue().get(id)
        if base is not None:
            is_open = id not in results or results[id].verdict is Verdict.INCONCLUSIVE
            verdict = base.expected if is_open else results[id].verdict
            if verdict is Verdict.REFUTED:
                refuted.append(id)
            waiting += [(base, further) for further in base.rests_on]
    return replace(result, rests_on_refuted=tuple(refuted))


def lemmas_of(claim: Claim) -> dict[str, Claim | Fact]:
    """What a claim is `using`, by id. It refuses an unknown id, or a value for no variable."""
    found = {use.id: _lemma(claim, use) for use in claim.using}
    for use in claim.using:
        lemma = found[use.id]
        blanks = blanks_of(
            lemma if isinstance(lemma, Fact) else Fact("", lemma.over, lemma.formulas, {})
        )
        for name, _ in use.values:
            if name not in blanks:
                raise InvalidInput(f"{use.id} has no variable {name}; it has {', '.join(blanks)}")
    return found


def used_claims(claim: Statement) -> dict[str, Claim]:
    """Those of its lemmas that are claims, and so get a verdict. The rest are library facts."""
    if not isinstance(claim, Claim):
        return {}
    found = {use.id: use.lemma or _beside(claim, use.id) for use in claim.using}
    return {id: lemma for id, lemma in found.items() if isinstance(lemma, Claim)}


def require_no_circle(claim: Claim) -> None:
    """Refuses a claim that uses a lemma which leads back to it."""
    waiting: list[tuple[Statement, str]] = [(x, id) for id, x in used_claims(claim).items()]
    seen = {base for base, _ in waiting}
    for base, first in waiting:
        if base.id == claim.id:
            raise InvalidInput(f"{claim.id} cannot use {first}, which rests on {claim.id} itself")
        further = [*(_beside(base, id) for id in base.rests_on), *used_claims(base).values()]
        for each in further:
            if each is not None and each not in seen:
                seen.add(each)
                waiting.append((each, first))


def _beside(claim: Statement, id: str) -> Statement | None:
    """The claim with this id, in the same file or in the catalogue. None if it is a fact."""
    fact = next((each for each in facts() if each.id == id and not each.is_proved), None)
    sibling = claim.creation.sibling(id)
    if sibling is None:
        return None if fact else claims.catalogue().get(id)
    # An unchanged copy stands as its original does, and needs no proof of its own.
    if isinstance(sibling, Claim) and (fact or id in _shipped_ids()):
        original = claims.catalogue().get(id)
        if isinstance(original, Claim) and as_typed(original) == as_typed(sibling):
            return None if fact else original
    return sibling


@cache
def _shipped_ids() -> set[str]:
    return {path.stem for path in claims.SHIPPED_PROOFS.iterdir()}


def _lemma(claim: Claim, use: Using) -> Claim | Fact:
    id = use.id
    found = use.lemma or _beside(claim, id) or next((x for x in facts() if x.id == id), None)
    if found is None:
        others = {each.id: each for each in claim.creation.siblings}
        claims.find(id, claims.catalogue() | others)
    if isinstance(found, Fact) or (isinstance(found, Claim) and as_typed(found)):
        return found
    raise InvalidInput(f"{id} cannot be used in a proof, since the language cannot say it")
