"""Counts how much of some real papers is read, and lists all that is refuted in them.

Usage: python benchmarks/papers.py [--seconds S] [--formulas FILE] PAPER.tex ...

A formula here is one equation or inequality of a result or of its proof. Most real ones read names
that the paper brought in earlier, so each is tried with every kind of declaration that a user
might supply, and is parsed if the language accepts it under one of them. `--formulas` writes each
with its reading or its refusal, to be checked by eye. With `--seconds` the papers are refereed too.
"""

import argparse
import heapq
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from margincheck.checks import referee
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex.translation import UnknownName, translated
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.typeset.cutting import COMPARISONS, has
from margincheck.checks.papers.displays import Math, links_of, taken_apart
from margincheck.checks.papers.document import Formula, Paper
from margincheck.checks.papers.results import read_results
from margincheck.checks.papers.source.paper import read_paper
from margincheck.theory.errors import InvalidInput

_TRIES = 100  # sets of declarations, for one formula
_VALUES = (": natural", ": vector(dim)", ": pd(dim)", " ~ gaussian", " ~ gaussian(dim)")
_FUNCTIONS = (": function", ": function(dim)")
_SEVERAL = (": vector(dim)", ": matrix(dim, dim)", ": pd(dim)[dim]", " ~ gaussian(dim)")


def formulas_in(paper: Paper) -> Iterator[str]:
    for theorem in paper.theorems:
        for piece in (*theorem.body, *theorem.proof):
            for each in taken_apart(piece) if isinstance(piece, Formula) else ():
                links = links_of(each) if isinstance(each, Math) else ()
                yield from (link.tex for link in links if has(link.tex, COMPARISONS))


def choices_for(unknown: UnknownName) -> list[str]:
    found = [unknown.name + kind for kind in _FUNCTIONS if unknown.is_called]
    found += [unknown.base + kind for kind in _SEVERAL if unknown.subscript]
    if unknown.name != unknown.base or not unknown.subscript:
        found += [unknown.name + kind for kind in _VALUES]
    return found


def attempt(tex: str, lines: Sequence[str]) -> str:
    declarations = Declarations(None)
    declarations.add_all(["dim: natural", *lines])
    source = Source(translated(tex, declarations.scope).text)
    Reader(source, declarations.scope).condition(source.tree)
    return source.text


def parsed(tex: str, usual: set[str]) -> tuple[bool, str]:
    """Whether some declarations make it a formula; and then its reading, or else a refusal.

    The search changes one declaration at a time, and goes on from those that read the furthest.
    `usual` are the declarations that have served in this paper, which are tried first.
    """
    waiting: list[tuple[int, int, tuple[str, ...]]] = [(0, 0, ())]
    seen, rivals = set[tuple[str, ...]](), dict[str, list[str]]()
    refusal, furthest = "", -1
    while waiting and len(seen) < _TRIES:
        *_, lines = heapq.heappop(waiting)
        seen.add(lines)
        try:
            text = attempt(tex, lines)
        except InvalidInput as error:
            place = re.match(r"cannot read character (\d+)", str(error))
            reached = 100 * len(lines) + (int(place[1]) if place else 0)
            if isinstance(error, UnknownName):
                choices = sorted(choices_for(error), key=lambda each: each not in usual)
                rivals |= dict.fromkeys(choices, choices)
                following, reached = [(*lines, each) for each in choices[:1]], reached + 100
            else:
                following = [
                    (*lines[:at], rival, *lines[at + 1 :])
                    for at in reversed(range(len(lines)))
                    for rival in rivals[lines[at]]
                ]
                if reached > furthest:
                    refusal, furthest = str(error), reached
            for each in (x for x in following if x not in seen):
                seen_before = len(seen) + len(waiting)
                heapq.heappush(waiting, (-reached, seen_before, each))
        else:
            usual.update(lines)
            return True, "; ".join([*lines, text])
        while waiting and waiting[0][-1] in seen:
            heapq.heappop(waiting)
    return False, refusal


def counts_of(path: Path, formulas: list[dict[str, object]]) -> Counter[str]:
    paper, counts, usual = read_paper(path), Counter[str](), set[str]()
    for result in read_results(paper):
        counts["results"] += 1
        counts["read at all"] += any(each.then for each in result.parts)
        counts["read unaided"] += all(each.then and not each.unread for each in result.parts)
        counts["lines"] += len(result.steps)
        counts["lines read"] += sum(bool(each.then) for each in result.steps)
    for tex in dict.fromkeys(formulas_in(paper)):
        is_parsed, text = parsed(tex, usual)
        counts.update({"formulas": 1, "parsed": is_parsed})
        formulas.append({"paper": str(path), "tex": tex, "parsed": is_parsed, "text": text})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--formulas", type=Path)
    options, total = parser.parse_args(), Counter[str]()
    formulas: list[dict[str, object]] = []
    for path in options.papers:
        counts = counts_of(path, formulas)
        if options.seconds:
            counts += verdicts_of(path, options.seconds)
        print(path, dict(counts), flush=True)
        total += counts
    print("in all", dict(total))
    if options.formulas:
        options.formulas.write_text(json.dumps(formulas, indent=1), encoding="utf-8")


def verdicts_of(path: Path, seconds: float) -> Counter[str]:
    counts = Counter[str]()
    for result in referee(path, seconds=seconds).results:
        counts[f"results {result.verdict}"] += 1
        for each in (*result.parts, *result.steps):
            if each.verdict == "refuted":
                print(f"refuted: {each.reading.place}: {each.reading.printed}")
        counts.update(f"lines {each.verdict}" for each in result.steps)
    return counts


if __name__ == "__main__":
    main()
