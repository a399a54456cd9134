"""Which claims to run: ids of the catalogue, and users' own Python and TOML files."""

import contextlib
import importlib.util
import re
import sys
import traceback
import uuid
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from margincheck.checks import claims
from margincheck.checks.model.claim import Statement
from margincheck.checks.python.creation import claims_of, identity, of_helpers
from margincheck.checks.running.stopping import no_sudden_exit
from margincheck.checks.stored import lemma_files
from margincheck.checks.stored.lemma_files import NotRead
from margincheck.checks.verdicts.foundations import used_claims
from margincheck.theory.errors import InvalidInput, for_each


@dataclass(frozen=True)
class Reference:
    """Says where a claim is. Workers load it from there, since formulas hold functions."""

    id: str
    path: Path | None = None
    through: tuple[str, ...] = ()  # ids that lead from that claim to a lemma under it
    # A lemma file is read once for each of these. Each selection has a new one, so a worker that
    # outlives a run still sees a change to the file, or to a paper that it points into.
    load: str = field(default="", compare=False)

    @property
    def claim(self) -> Statement:
        if self.path and _is_a_lemma_file(self.path):
            found = _lemma(self.id, _lemmas_of_file(self.path, self.load))
        else:
            found = claims.find(self.id, claims_of_file(self.path) if self.path else None)
        for id in self.through:
            found = used_claims(found)[id]
        return found


def select(
    targets: Sequence[str],
    on_passed_over: Callable[[Statement], object] = lambda claim: None,
    on_not_read: Callable[[NotRead], object] | None = None,
) -> list[Reference]:
    """The claims that ids, FILE.py and FILE.py::ID name; the whole catalogue if none is named.

    A whole file brings those of the modules that it imports, if it picks none of them. With
    `on_not_read`, a paper's result that cannot be read does not keep the others from being chosen.
    """
    chosen: dict[str, Reference] = {}
    load = uuid.uuid4().hex

    def add(target: str) -> None:
        for reference in _named_by(target, load, on_not_read):
            first = chosen.setdefault(reference.id, reference)
            if first is not reference and identity(first.claim) != identity(reference.claim):
                raise InvalidInput(f"two claims have the id {reference.id!r}; rename one")

    loaded = set(sys.modules)
    for_each(add, targets or claims.catalogue())
    if any(target.endswith(".py") for target in targets):
        imported = [module for name, module in list(sys.modules.items()) if name not in loaded]
        forgotten, passed_over = of_helpers(imported, (r.claim for r in chosen.values()))
        for claim in forgotten:
            add(f"{claim.creation.place[0]}::{claim.id}")
        for claim in passed_over:
            on_passed_over(claim)
    return list(chosen.values())


def in_groups(references: Sequence[Reference], groups: Sequence[str]) -> list[Reference]:
    chosen = [each for each in references if not groups or each.claim.group in groups]
    if not chosen:
        raise InvalidInput(f"none of these claims is in the group {' or '.join(groups)}")
    return chosen


def referred_to(reference: str) -> list[Statement]:
    """The catalogue's claims from a place in the paper, such as "Theorem 14" or "thm 4.2"."""
    place = re.fullmatch(r"\s*([A-Za-z§]*)\.?\s*(\d+(?:\.\d+)?)\s*", reference)
    if not place:
        return []
    kind = place[1].replace("§", "s")[:1]
    pattern = re.compile(rf"\b{kind}[a-z]* {re.escape(place[2])}(?!\.?\d)", re.IGNORECASE)
    found = [
        claim
        for claim in claims.catalogue().values()
        if pattern.search(f"{claim.origin.reference}; {claim.origin.journal}")
    ]
    # The result itself comes first, and then the lines of its proof.
    return sorted(found, key=lambda claim: claim.origin.is_inside_a_proof)


def select_one(target: str) -> Reference:
    first, *others = select([target])
    if others:
        raise InvalidInput(f"{target} has several claims; name one, as in {target}::{first.id}")
    return first


def _named_by(
    target: str, load: str, on_not_read: Callable[[NotRead], object] | None
) -> list[Reference]:
    file, _, id = target.partition("::")
    if not file.lower().endswith((".py", ".toml")):
        return [Reference(claims.find(target).id)]
    path = Path(file).absolute()
    if _is_a_lemma_file(path):
        lemmas = _lemmas_of_file(path, load)
        parts = [name for name in lemmas if re.fullmatch(rf"{re.escape(id)}-\d+", name)]
        names = (parts if parts and id not in lemmas else [id]) if id else list(lemmas)
        unread = {name: x for name in names if isinstance(x := lemmas.get(name), NotRead)}
        if on_not_read and len(unread) < len(names):
            names = [name for name in names if name not in unread]
            for each in unread.values():
                on_not_read(each)
        named = for_each(lambda name: _lemma(name, lemmas), names)
        return [Reference(claim.id, path, load=load) for claim in named]
    found = claims_of_file(path)
    return [Reference(claims.find(name, found).id, path) for name in ([id] if id else found)]


def _is_a_lemma_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


@cache
def _lemmas_of_file(path: Path, load: str) -> dict[str, Statement | InvalidInput]:
    _require_file(path)
    return lemma_files.read_each(path)


def _lemma(id: str, lemmas: Mapping[str, Statement | InvalidInput]) -> Statement:
    """The lemma with this id. A fault in another table of its file does not matter."""
    if isinstance(fault := lemmas.get(id), InvalidInput):
        raise fault
    return claims.find(id, {name: x for name, x in lemmas.items() if isinstance(x, Statement)})


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise InvalidInput(f"cannot read {path}: there is no such file")


@cache
def claims_of_file(path: Path) -> dict[str, Statement]:
    """Python is run as pytest would run it: its folder is importable, and its output kept apart."""
    _require_file(path)
    name = f"margincheck_claims_{zlib.crc32(bytes(path)):08x}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        with contextlib.redirect_stdout(sys.stderr), no_sudden_exit():
            spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = path.name + "".join(lines[-1:])
        raise InvalidInput(f"{place}: {type(error).__name__}: {error}") from None
    found: dict[str, Statement] = {}
    for claim in claims_of(module, Statement):
        if identity(found.setdefault(claim.id, claim)) != identity(claim):
            raise InvalidInput(f"{path.name}: two claims have the id {claim.id!r}; rename one")
    if not found:
        raise InvalidInput(f"{path.name} has no claims; make them at the top level of the file")
    return found
