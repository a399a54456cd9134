"""Which result each proof belongs to. A proof that may belong to another is left unattached."""

from bisect import bisect_left
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from types import UnionType

from margincheck.checks.papers.document import (
    Break,
    Citation,
    Foreign,
    Formula,
    Piece,
    Place,
    Problem,
    Reference,
    Word,
)
from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.pieces import Passage, Sorter
from margincheck.checks.papers.source.tree import Group, Mark, Role

_KINDS = {*names.USUAL_RESULTS, *names.USUAL_RESULTS.values()}
# A title of only these words says nothing about which result is proved.
_FILLERS = names.words(
    """proof proofs sketch sketched of the a for idea outline beweis preuve démonstration
    demostración"""
)
# Nor do these in "Second proof", but they do in "Proof of the second lemma".
_ADJECTIVES = names.words(
    "alternative alternate another first second short full complete formal informal direct"
)
_NEUTRAL = _FILLERS | _ADJECTIVES
_PROVING = names.words("prove proves proving proof show establish")
# A proof that follows one of these may be its solution.
_TASKS = names.words("exercise problem question example homework task solution counterexample")
_MOST_PIECES_OF_TITLE = 12


@dataclass
class _Context:
    """What has come so far in the prose, or in a proof that has results of its own.

    `nearest` is the result that an untitled proof would belong to, and `since` is where the text
    after it, or after its last proof, begins. `promised` is the result whose proof the last heading
    announced, until that proof comes. `stated` has where each result of this section ends.
    `previous` is the result that was stated before the nearest.
    """

    passage: Passage
    formula_positions: list[int]
    nearest: Passage | None = None
    previous: Passage | None = None
    precedes_proof: bool = False
    since: int = 0
    promised: Passage | None = None
    follows_aside: bool = False
    follows_proof: bool = False
    section_begins: int = 0
    stated: dict[Passage, int] = field(default_factory=dict)

    def has_formula_since(self, result: Passage, position: int) -> bool:
        """Says whether a formula stands after this result, or else earlier in this section."""
        start = self.stated.get(result, self.section_begins)
        positions = self.formula_positions
        return bisect_left(positions, start) < bisect_left(positions, position)


class Proofs:
    def __init__(self, sorter: Sorter) -> None:
        self.of: dict[Passage, list[Piece]] = {}
        self.problems: list[Problem] = []
        self._restatable = sorter.restatable
        self._by_label: dict[str, list[Passage]] = {}
        self._by_title: dict[tuple[str, ...], list[Passage]] = {}
        self._by_place = {each.group.place: each for each in reversed(sorter.results)}
        self._proved_places: set[Place] = set()
        for result in originals(sorter.results):
            for label in dict.fromkeys(result.labels):
                self._by_label.setdefault(label, []).append(result)
            self._by_title.setdefault(_telling_words(result.title), []).append(result)
        self._attach_within(sorter.prose)

    def _attach_within(self, passage: Passage) -> None:
        if not passage.events:
            return
        formulas = [i for i, piece in enumerate(passage.pieces) if isinstance(piece, Formula)]
        context = _Context(passage, formulas)
        if passage.group.role is Role.RESULT:
            context.nearest, context.since = passage, len(passage.pieces)
            context.stated[passage] = context.since
        for index, event in enumerate(passage.events, 1):
            what = event.what
            following = passage.events[index : index + 1]
            context.precedes_proof = any(_is_untitled_proof(each.what) for each in following)
            if isinstance(what, Group) and what.role is Role.ASIDE:
                context.follows_aside = True
                if what.kind in _TASKS or context.nearest in self.of:
                    context.nearest = None
                continue
            if isinstance(what, Group):
                context.nearest = context.promised = self._announced_by(event.heading)
                context.section_begins = event.position
                context.stated.clear()
            elif isinstance(what, Mark) or what.group.role is Role.RESULT:
                context.previous, context.nearest = context.nearest, self._stated_by(what)
                if context.nearest:
                    context.stated[context.nearest] = event.position
            else:
                context.nearest = self._attach(what, event.position, context)
                if context.nearest is context.promised:
                    context.promised = None
            context.since, context.follows_aside = event.position, False
            context.follows_proof = isinstance(what, Passage) and what.group.role is Role.PROOF
            if isinstance(what, Passage):
                self._attach_within(what)

    def _stated_by(self, what: Passage | Mark) -> Passage | None:
        result = self._restatable.get(what.key) if isinstance(what, Mark) else what
        return self._by_place[result.group.place] if result and result.group.is_repeat else result

    def _announced_by(self, heading: Sequence[Piece]) -> Passage | None:
        words = set(_words(heading))
        if "proof" in words or (words <= _KINDS and _has(heading, Reference)):
            return self._named(heading, None)
        return None

    def _attach(self, proof: Passage, position: int, context: _Context) -> Passage | None:
        place = proof.group.place
        if proof.group.is_repeat and place in self._proved_places:
            return None
        self._proved_places.add(place)
        opening = _title_in_text(proof.pieces, self._by_label)
        title = [*proof.title, *proof.pieces[:opening]]
        is_titled = bool(_telling_words(title)) or _has(title, Reference | Formula | Foreign)
        if is_titled:
            result = self._named(title, context.nearest)
        else:
            result = self._followed(proof, position, context)
        if result is None:
            has_display = any(isinstance(p, Formula) and p.is_displayed for p in proof.pieces)
            if has_display and (is_titled or not (context.follows_aside or proof.is_in_aside)):
                message = "it is not clear which result this proves, so its lines are not checked"
                self.problems.append(Problem(message, place, loses_text=False))
            return None
        warnings = ["another proof of this result"] if result in self.of else []
        if self._may_prove_the_previous(title, result, context):
            warnings.append("this may be the proof of the result before")
        if proof.group.doubt:
            warnings.append(proof.group.doubt.message)
        if context.has_formula_since(result, position):
            warnings.append("text with formulas stands between the result and its proof")
        if proof.outer and proof.outer.kind and proof.outer not in (result.group, result.outer):
            warnings.append(f"this proof stands inside a {proof.outer.kind}")
        kinds = _KINDS | set(result.group.kind.split())
        if _has(title, Reference) and (set(_telling_words(title)) - kinds or _has(title, Formula)):
            warnings.append(proof.title_text or " ".join(_words(title)))
        pieces = self.of.setdefault(result, [])
        pieces += [Foreign(warning, place) for warning in warnings]
        pieces += proof.pieces[opening:]
        return result

    def _may_prove_the_previous(
        self, title: Sequence[Piece], result: Passage, context: _Context
    ) -> bool:
        """After two results, "Proof of the lemma" and the first of two proofs fit either."""
        previous = context.previous
        if previous is None or previous is result or previous in self.of or _has(title, Reference):
            return False
        if words := _telling_words(title):
            return words == tuple(previous.group.kind.split())
        return context.precedes_proof

    def _followed(self, proof: Passage, position: int, context: _Context) -> Passage | None:
        """Returns the result that an untitled proof follows, unless it may prove something else."""
        result = context.nearest
        if result is None or (proof.is_in_aside and context.follows_aside):
            return None
        if context.follows_proof and context.promised:
            return None
        between = context.passage.pieces[context.since : position]
        return None if self._announces_another(between, result) else result

    def _named(self, title: Sequence[Piece], nearest: Passage | None) -> Passage | None:
        """Returns the one result that a title such as "Proof of Lemma \\ref{x}" names."""
        references = [each for each in title if isinstance(each, Reference)]
        words = _telling_words(title)
        if not references:
            if _has(title, Formula | Foreign) or not words:
                return None
            if nearest and words in (
                tuple(nearest.group.kind.split()),
                _telling_words(nearest.title),
            ):
                return nearest
            found = [] if set(words) <= _KINDS else self._by_title.get(words, [])
        else:
            before = _words(title[: title.index(references[0])])
            while before and before[-1] in _KINDS:
                before.pop()
            found = self._by_label.get(references[0].key, [])
            while found and before and before[-1] in found[0].group.kind.split():
                before.pop()
            is_its_subject = not before or before[-1] in ("of", "for", "to", "in", *_NEUTRAL)
            names_another = not _KINDS.isdisjoint(before)
            if not is_its_subject or names_another or len({each.key for each in references}) > 1:
                return None
        if len(found) > 1:
            # Several results have this label, as when an appendix states one again.
            return nearest if nearest in found else None
        return found[0] if found else None

    def _announces_another(self, between: Sequence[Piece], result: Passage) -> bool:
        """Says whether the text before a proof has a sentence like "We now prove Theorem 1"."""
        is_proving = False
        for index, piece in enumerate(between):
            if isinstance(piece, Word):
                word = piece.text.lower()
                is_proving = word in _PROVING or (is_proving and word != ".")
                is_referred_to = _has(between[index + 1 : index + 2], Reference)
                if is_proving and word in _KINDS and not is_referred_to:
                    following = _words(between[index + 1 : index + 2])
                    is_numbered = bool(following) and following[0][0].isdigit()
                    if is_numbered or word not in result.group.kind.split():
                        return True
            elif is_proving and isinstance(piece, Reference) and piece.key in self._by_label:
                if result not in self._by_label[piece.key]:
                    return True
                # What the sentence goes on to name are the tools of this proof.
                is_proving = False
        return False


def originals(results: Sequence[Passage]) -> list[Passage]:
    """Leaves out the results that come again because their file is input again."""
    places = set()
    kept = []
    for result in results:
        if not (result.group.is_repeat and result.group.place in places):
            kept.append(result)
            places.add(result.group.place)
    return kept


def _has(pieces: Sequence[Piece], kinds: type | UnionType) -> bool:
    return any(isinstance(piece, kinds) for piece in pieces)


def _words(pieces: Sequence[Piece]) -> list[str]:
    return [p.text.lower() for p in pieces if isinstance(p, Word) and p.text[0].isalnum()]


def _telling_words(title: Sequence[Piece]) -> tuple[str, ...]:
    words = _words(title)
    subject = next((i for i, word in enumerate(words) if word in ("of", "for")), len(words))
    if _NEUTRAL.issuperset(words[:subject]):
        words = words[subject:]
    return tuple(word for word in words if word not in _FILLERS)


def _is_untitled_proof(what: object) -> bool:
    return (
        isinstance(what, Passage)
        and what.group.role is Role.PROOF
        and not (_telling_words(what.title) or _has(what.title, Reference))
    )


def _title_in_text(pieces: Sequence[Piece], labels: Container[str]) -> int:
    """Counts the pieces of a title that is typed as the proof's first words: "(of Lemma 2)"."""
    start = pieces[:_MOST_PIECES_OF_TITLE]
    texts = [each.text if isinstance(each, Word) else "" for each in start]
    for index, piece in enumerate(start):
        if isinstance(piece, Reference) or texts[index][:1].isdigit():
            words = _words(start[:index])
            end = index + 1
            while end < len(texts) and texts[end] in (")", "]", ":", "."):
                end += 1
            names_result = not _KINDS.isdisjoint(words) or (
                isinstance(piece, Reference) and piece.key in labels
            )
            is_set_off = end > index + 1 and (isinstance(piece, Reference) or texts[0] in "([")
            is_title = words[:1] in (["of"], ["proof"]) or is_set_off
            return end if names_result and is_title and set(words) <= _NEUTRAL | _KINDS else 0
        if isinstance(piece, Formula | Foreign | Break | Citation):
            break
    return 0
