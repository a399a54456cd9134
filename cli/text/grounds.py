"""What `show` prints of a claim's proof: what it rests on, and its steps."""

from collections.abc import Iterator

from margincheck.checks import claims
from margincheck.checks.claims.journal import record
from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.library import Fact
from margincheck.checks.language.description import lines_of_the_proof
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.verdicts import grounds


def lines_of(claim: Statement) -> Iterator[str]:
    """A user's own claim has no proof before it is run, and so shows its steps alone."""
    if claim.group in claims.OF_THE_PAPER:
        ground = grounds.of_id(claim.id)
        yield f"  {'standing:':12}{ground.standing}. {grounds.MEANINGS[ground.standing]}"
        if ground.missing:
            yield f"  {'missing:':12}{ground.missing}"
        if ground.rests_on:
            yield "  rests on"
        yield from _below(ground, 2, set())
    if claim.group == "journal":
        yield from _from_the_record(claim.id)
    if deduction := grounds.deduction_of(claim):
        yield f"  {grounds.following(deduction)}"
        yield from (f"    if {each}" for each in deduction.premises)
        yield from (f"    where {each}" for each in deduction.definitions)
        yield from (f"    {id}: {formula}" for id, formula in deduction.sources.items())
        yield f"    and so {text(deduction.claim.conclusion)}"
        yield from (f"      {name} is {meaning}" for name, meaning in deduction.numbers.items())
    if isinstance(claim, Claim) and (claim.steps or claim.using):
        yield "  its proof"
        yield from (f"    let {line}" for line in lines_of_the_proof(claim))
        yield from (f"    using {use}" for use in claim.using)
        yield from (f"    step {n}: {text(each)}" for n, each in enumerate(claim.steps, 1))


def _from_the_record(id: str) -> Iterator[str]:
    """How a claim of the journal differs from its page, and its erratum if it is a slip."""
    for result in record.numbered_results():
        if result.form and id == (result.corrected or result.claim):
            yield f"  {'its form:':12}{result.form}"
    for erratum in record.errata():
        if id in erratum.claims:
            yield f"  {'erratum:':12}page {erratum.page}, {erratum.place}: {erratum.printed}"
            yield f"  {'fails on:':12}{erratum.counterexample}"
            yield f"  {'correction:':12}{erratum.correction} See {', '.join(erratum.corrected)}."
            yield f"  {'effect:':12}{erratum.effect}"


def fact_lines(fact: Fact) -> Iterator[str]:
    """A fact that is no claim: a definition, or one that says that something exists."""
    *premises, conclusion = map(text, fact.formulas)
    parts = [f"let {line}" for line in fact.domain.let] + [f"if {each}" for each in premises]
    parts.append(f"then {conclusion}" if premises else conclusion)
    yield f"  {'says:':12}{fact.says}"
    yield f"  {'stated as:':12}{'; '.join(parts)}"
    if fact.domain.over:
        yield f"  {'over:':12}{fact.domain.over}"
    yield f"  {'standing:':12}{grounds.of_id(fact.id).standing}"


def _below(ground: grounds.Ground, depth: int, seen: set[str]) -> Iterator[str]:
    for id in ground.rests_on:
        own, is_new = grounds.of_id(id), id not in seen
        seen.add(id)
        found = claims.catalogue().get(id)
        place = found.origin.place if found else ""
        again = ", as above" if own.rests_on and not is_new else ""
        name = f"{id} ({place})" if place else id
        yield f"{'  ' * depth}{name}: {own.standing}{again}"
        if is_new:
            yield from _below(own, depth + 1, seen)
