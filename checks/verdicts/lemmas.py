"""A lemma in use gets its own verdict first. This says what that verdict means to its user."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

from margincheck.checks.model.claim import Claim, Statement, variant
from margincheck.checks.model.result import Proof, Result, Verdict
from margincheck.checks.search.profiles import Profile
from margincheck.checks.verdicts.foundations import is_in_catalogue, used_claims


@dataclass(frozen=True)
class Lemma:
    """A claim as a proof may use it.

    One of a user's own comes with its `proof`, and passes on what that assumes. One with a
    `source` is assumed, for that reason. One with an `obstacle` may not be used at all.
    """

    claim: Claim
    proof: Proof | None = None
    source: str = ""
    obstacle: str = ""
    is_doubted: bool = False  # it is refuted, or may well be false


def in_waves(claims: Iterable[Statement]) -> list[list[Statement]]:
    """The claims and all the lemmas under them. Each comes in a later wave than its lemmas."""
    graph: dict[Statement, list[Claim]] = {}
    waiting = list(claims)
    for claim in waiting:
        if claim not in graph:
            graph[claim] = list(used_claims(claim).values())
            waiting += graph[claim]
    sorter, waves = TopologicalSorter[Statement](graph), []
    sorter.prepare()
    while ready := sorter.get_ready():
        waves.append([claim for claim in graph if claim in ready])
        sorter.done(*ready)
    return waves


def lemmas_under(claim: Statement) -> list[Statement]:
    """The lemmas that it uses, directly or through others. Each comes after its own."""
    return [each for wave in in_waves(used_claims(claim).values()) for each in wave]


def verdicts_for(claim: Statement, results: Mapping[Statement, Result]) -> dict[str, Result]:
    return {id: results[lemma] for id, lemma in used_claims(claim).items()}


def with_verdicts(claim: Claim, verdicts: Mapping[str, Result]) -> Claim:
    """The claim, with the verdict on each lemma beside its use."""
    if not verdicts:
        return claim
    return variant(claim, using=tuple(x._replace(verdict=verdicts.get(x.id)) for x in claim.using))


def lacks_verdicts(claim: Claim) -> bool:
    return bool(used_claims(claim).keys() - {x.id for x in claim.using if x.verdict is not None})


def is_used(claim: Statement) -> bool:
    """Whether another claim of its file uses it."""
    uses = (x for other in claim.creation.siblings for x in getattr(other, "using", ()))
    return any(use.id == claim.id for use in uses)


def for_a_lemma(profile: Profile, lemma: Claim) -> Profile:
    """A lemma that is not cited needs a proof, whether or not it asks for one itself."""
    if lemma.cited:
        return profile
    return replace(profile, budget=replace(profile.budget, tries_methods=True))


def lemmas_in(claim: Claim) -> dict[str, Lemma]:
    """The claims that it uses, by id, each as its verdict leaves it."""
    verdicts = {use.id: use.verdict for use in claim.using}
    return {id: _as_judged(lemma, verdicts[id]) for id, lemma in used_claims(claim).items()}


def as_expected(lemma: Claim) -> Lemma:
    """A lemma of the catalogue, if its verdict is the expected one."""
    if lemma.expected is Verdict.PROVED:
        return Lemma(lemma)
    return Lemma(lemma, source=lemma.cited or "only tested")


def _as_judged(lemma: Claim, result: Result | None) -> Lemma:
    uses = f"it uses {lemma.id}, which"
    if lemma.existing:
        return Lemma(lemma, obstacle=f"{uses} has a constant that the prover cannot use")
    if result is None:
        return Lemma(lemma, obstacle=f"{uses} has no verdict")
    if Verdict.REFUTED in (result.verdict, lemma.expected):
        return Lemma(lemma, obstacle=f"{uses} is refuted", is_doubted=True)
    if result.is_doubted:
        # The reason of a lemma further down is left out, so that a long chain reads well.
        reason = result.note.partition(", which is in doubt")[0]
        return Lemma(lemma, obstacle=f"{uses} is in doubt: {reason}", is_doubted=True)
    if lemma.unread and not (result.proof or result.verdict is Verdict.PROVED):
        # Its source vouches for it only together with the words that were left out.
        return Lemma(lemma, obstacle=f"{uses} has no proof, and has words that were not read")
    # A proof lists a lemma of the catalogue by its id, since `show` can state it for anyone.
    is_ours = is_in_catalogue(lemma)
    if lemma.cited or (is_ours and lemma.expected is not Verdict.PROVED):
        return Lemma(lemma, source=lemma.cited or "only tested")
    if result.proof:
        return Lemma(lemma, None if is_ours else result.proof)
    if result.verdict is Verdict.PROVED:
        return Lemma(lemma, source="" if is_ours else "proved without the checker")
    if is_ours:
        return Lemma(lemma, obstacle=f"{uses} was not confirmed: {result.note}")
    return Lemma(lemma, obstacle=f"{uses} has no proof; prove that, or mark it as cited")
