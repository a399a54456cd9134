"""Which result each proof belongs to. A proof that may belong to another is left unattached."""

from collections.abc import Sequence
from types import UnionType
from typing import NamedTuple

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
from margincheck.checks.papers.source.pieces import Event, Passage, Sorter
from margincheck.checks.papers.source.tree import Group, Mark, Role

_KINDS = {*names.USUAL_RESULTS, *names.USUAL_RESULTS.values()}
# A title of only these words says nothing about which result is proved.
_NEUTRAL = names.words(
    """proof proofs sketch sketched of the a for idea outline alternative alternate another first
    second short full complete formal informal direct"""
)
_PROVING = names.words("prove proves proving proof show establish")
# A proof that follows one of these may be its solution.
_TASKS = names.words("exercise problem question example homework task solution counterexample")
_MOST_PIECES_OF_TITLE = 12


class _Candidate(NamedTuple):
    """The result that an untitled proof would belong to, and where the text after it begins."""

    result: Passage
    position: int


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
        is_result = passage.group.role is Role.RESULT
        candidate = _Candidate(passage, len(passage.pieces)) if is_result else None
        follows_task = False
        for event in passage.events:
            what = event.what
            if isinstance(what, Passage) and what.group.role is Role.PROOF:
                result = self._attach(what, passage, event, candidate, follows_task)
                candidate = _Candidate(result, event.position) if result else None
            elif isinstance(what, Group) and what.role is Role.ASIDE:
                follows_task = what.kind in _TASKS or candidate is None
                candidate = None if follows_task else candidate
            else:
                result = self._announced(event)
                candidate = _Candidate(result, event.position) if result else None
                follows_task = False
            if isinstance(what, Passage):
                self._attach_within(what)

    def _announced(self, event: Event) -> Passage | None:
        """Returns the result that is stated here, or whose proof a heading announces."""
        what = event.what
        if isinstance(what, Passage):
            return self._by_place[what.group.place] if what.group.is_repeat else what
        if isinstance(what, Mark):
            return self._restatable.get(what.key)
        if "proof" in _words(event.heading):
            return self._named(event.heading, None)
        return None

    def _attach(
        self,
        proof: Passage,
        outer: Passage,
        event: Event,
        candidate: _Candidate | None,
        follows_task: bool,
    ) -> Passage | None:
        place = proof.group.place
        if proof.group.is_repeat and place in self._proved_places:
            return None
        self._proved_places.add(place)
        opening = _title_in_text(proof.pieces)
        title = [*proof.title, *proof.pieces[:opening]]
        between = outer.pieces[candidate.position : event.position] if candidate else []
        is_titled = bool(_telling_words(title)) or _has(title, Reference | Formula | Foreign)
        if is_titled:
            result = self._named(title, candidate.result if candidate else None)
        elif candidate and not self._announces_another(between, candidate.result):
            result = candidate.result
        else:
            result = None
        if result is None:
            has_display = any(isinstance(p, Formula) and p.is_displayed for p in proof.pieces)
            if has_display and (is_titled or not follows_task):
                message = "it is not clear which result this proves, so its lines are not checked"
                self.problems.append(Problem(message, place))
            return None
        warnings = ["another proof of this result"] if result in self.of else []
        if proof.group.doubt:
            warnings.append(proof.group.doubt.message)
        if candidate and candidate.result is result and _has(between, Formula):
            warnings.append("text with formulas stands between the result and its proof")
        if _has(title, Reference) and set(_telling_words(title)) - _KINDS - {result.group.kind}:
            warnings.append(" ".join(_words(title)))
        pieces = self.of.setdefault(result, [])
        pieces += [Foreign(warning, place) for warning in warnings]
        pieces += proof.pieces[opening:]
        return result

    def _named(self, title: Sequence[Piece], nearest: Passage | None) -> Passage | None:
        """Returns the one result that a title such as "Proof of Lemma \\ref{x}" names."""
        references = [each for each in title if isinstance(each, Reference)]
        words = _telling_words(title)
        if not references:
            if _has(title, Formula | Foreign) or not words:
                return None
            if nearest and words in ((nearest.group.kind,), _telling_words(nearest.title)):
                return nearest
            found = [] if set(words) <= _KINDS else self._by_title.get(words, [])
        else:
            before = _words(title[: title.index(references[0])])
            while before and before[-1] in _KINDS:
                before.pop()
            found = self._by_label.get(references[0].key, [])
            if found and before and before[-1] == found[0].group.kind:
                before.pop()
            is_its_subject = not before or before[-1] in ("of", "for", "to", "in", *_NEUTRAL)
            names_another = any(word in _KINDS or word[0].isdigit() for word in before)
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
                    if word != result.group.kind or (following and following[0][0].isdigit()):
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
    return tuple(word for word in _words(title) if word not in _NEUTRAL)


def _title_in_text(pieces: Sequence[Piece]) -> int:
    """Counts the pieces of a title that is typed as the proof's first words: "(of Lemma 2)"."""
    start = pieces[:_MOST_PIECES_OF_TITLE]
    texts = [each.text.lower() if isinstance(each, Word) else "" for each in start]
    is_bracketed = texts[:1] in (["("], ["["])
    for index, piece in enumerate(start):
        if isinstance(piece, Reference) or texts[index][:1].isdigit():
            words = set(_words(start[:index]))
            is_title = bool(words & {"of", "proof"}) and _words(start)[0] in ("of", "proof")
            follows = texts[index + 1 : index + 2]
            stands_alone = follows in ([")"], ["]"], [":"], ["."]) and (
                bool(words) or isinstance(piece, Reference)
            )
            if not words <= _NEUTRAL | _KINDS or not (is_title or stands_alone):
                return 0
            if not (is_title or is_bracketed or words):
                return 0
            end = index + 1
            while texts[end : end + 1] in ([")"], ["]"], [":"], ["."]):
                end += 1
            return end
        if isinstance(piece, Formula | Foreign | Break | Citation):
            break
    return 0
