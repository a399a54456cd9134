"""The catalogue: a folder a group, in the order of the paper."""

import difflib
from functools import cache, partial
from importlib import import_module
from itertools import chain
from pathlib import Path

from margincheck.checks.model.claim import Statement
from margincheck.checks.python.creation import claims_of
from margincheck.theory.errors import InvalidInput

SHIPPED_COUNTEREXAMPLES = Path(__file__).parent / "counterexamples"
SHIPPED_PROOFS = Path(__file__).parent / "proofs"
# A topic's title, its group, its section of the paper, and its files.
_TOPICS = [
    ("Sub-Gaussian families", "paper", 2, "sub_gaussian"),
    ("Adapted dimension", "paper", 3, "dimension"),
    ("Upper bounds", "paper", 4, "fat_shattering upper_bounds"),
    ("Shattering", "paper", 5, "shattering"),
    ("Lower bounds", "paper", 6, "smallest_eigenvalue hardness"),
    ("The characterisation, and its gaps", "paper", 7, "characterisation gaps"),
    ("Lemmas on the Gram matrix", "paper", None, "gram_matrix"),
    ("Textbook facts", "paper", None, "textbook"),
    ("The journal: definitions", "journal", None, "preliminaries"),
    ("The journal: the upper bound", "journal", None, "covering upper_bound"),
    ("The journal: shattering and hardness", "journal", None, "shattering hardness"),
    ("The journal: the lower bound", "journal", None, "sub_gaussian eigenvalue lower_bound"),
    ("The journal: limitations and examples", "journal", None, "limitations"),
    ("False variants", "false", None, "variants premises"),
    ("Cross-checks", "agreement", None, "dimension shattering losses float_routes"),
    ("Cross-checks", "agreement", None, "distributions tasks learning"),
]
GROUPS = list(dict.fromkeys(group for _, group, _, _ in _TOPICS))
OF_THE_PAPER = "paper", "journal"  # the groups of its two versions
SECTIONS = {title: section for title, _, section, _ in _TOPICS if section}


@cache
def topics() -> dict[str, list[Statement]]:
    found: dict[str, list[Statement]] = {}
    for title, group, _, files in _TOPICS:
        for file in files.split():
            module = import_module(f"{__name__}.{group}.{file}")
            found.setdefault(title, []).extend(claims_of(module, Statement))
    for claim in chain(*found.values()):
        claim.creation.again = partial(find, claim.id)
    return found


def catalogue() -> dict[str, Statement]:
    """Every claim that margincheck ships.

    Returns
    -------
    dict
        The claims by id, in the order of the paper.

    Examples
    --------
    >>> print(catalogue()["eigenvalue-lemma"].origin)
    confirmed by the journal (Corollary 17, page 2133); Lemma 5.4 of the paper
    """
    return {claim.id: claim for claims in topics().values() for claim in claims}


def find(id: str, claims: dict[str, Statement] | None = None) -> Statement:
    claims = catalogue() if claims is None else claims
    if id not in claims:
        nearest = difflib.get_close_matches(id, claims, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "`margincheck list` shows them all"
        raise InvalidInput(f"no claim has the id {id!r}; {hint}")
    return claims[id]
