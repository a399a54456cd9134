"""How many faults in theory/ the gate catches, by mutation testing with cosmic-ray's operators.

A seeded sample of mutants is tried on copies of the package. Each faces the claims that execute
its line, at the quick profile, and if it survives those, the unit
tests of its topic. Leaving out the rest can only lower the figures. Needs a system that can fork.
"""

import argparse
import ast
import hashlib
import importlib
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import coverage
from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code

ROOT = Path(__file__).parents[1]
EXPLAINED = ROOT / "benchmarks" / "survivors.toml"
# Reading and validating input, and running things: not mathematics.
PLUMBING = {"__init__", "errors", "inputs", "rows", "estimator", "solving", "trials"}
PLUMBING |= {"printing", "threads"}
MESSAGES = ("__str__", "__repr__", "reason", "require_")
REFUSALS = ("raise InvalidInput", "raise LimitExceeded")
COMPILED = {"kernels", "lanes"}
TESTS = {
    "dimension": [
        "theory/test_noisy.py",
        "theory/test_dimension.py",
        "theory/test_dimension_properties.py",
        "cli/test_tables.py",
    ],
    "shattering": [
        "theory/test_certificates.py",
        "theory/test_shattering.py",
        "theory/test_shattering_properties.py",
        "cli/test_shatter.py",
    ],
    "learning": [
        "theory/test_noisy.py",
        "theory/test_learning.py",
        "theory/test_learning_properties.py",
        "cli/test_complexity.py",
    ],
    "distributions": [
        "theory/test_noisy.py",
        "theory/test_learning.py",
        "theory/test_learning_properties.py",
        "cli/test_complexity.py",
    ],
}
_OTHER_TESTS = [
    "theory/test_algebraic.py",
    "theory/test_arithmetic_properties.py",
    "theory/test_spectral_balls.py",
    "checks/test_language.py",
    *TESTS["dimension"],
    "cli/test_complexity.py",
]
LIBRARIES = [
    "cvxpy",
    "hypothesis.strategies",
    "joblib",
    "numba",
    "scipy.optimize",
    "sklearn.svm",
    "sympy",
]


class Mutant(NamedTuple):
    key: str
    file: str
    line: int
    operator: str
    occurrence: int


def outside_the_mathematics(source: str) -> Iterator[Any]:
    """Annotations, decorators, refusals with their conditions, and message texts."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr):
            yield node
        elif isinstance(node, ast.If) and ast.unparse(node.body[-1]).startswith(REFUSALS):
            yield node.test
        elif (isinstance(node, ast.FunctionDef) and node.name.startswith(MESSAGES)) or (
            isinstance(node, ast.AnnAssign) and "TypeAlias" in ast.dump(node.annotation)
        ):
            yield node
        yield from filter(None, [getattr(node, name, None) for name in ("annotation", "returns")])
        yield from getattr(node, "decorator_list", [])


def mutants(seed: int) -> Iterator[Mutant]:
    """A key depends on a line's text and not its number, so a sample outlasts other edits."""
    kinds = {name: plugins.get_operator(name) for name in plugins.operator_names()}
    operators = {name: kind() for name, kind in kinds.items() if not kind.arguments()}
    for path in sorted((ROOT / "theory").rglob("*.py")):
        if path.stem in PLUMBING:
            continue
        source, file = path.read_text(encoding="utf-8"), str(path.relative_to(ROOT))
        lines, nodes = source.splitlines(), list(ast_nodes(get_ast(source)))
        spans = [
            ((n.lineno, n.col_offset), (n.end_lineno, n.end_col_offset))
            for n in outside_the_mathematics(source)
        ]
        for name, operator in operators.items():
            starts = (start for node in nodes for start, _ in operator.mutation_positions(node))
            for occurrence, (line, column) in enumerate(starts):
                if "Decorator" not in name and not any(a <= (line, column) <= b for a, b in spans):
                    variant = occurrence % 2 if "Number" in name else 0
                    place = f"{seed} {file} {lines[line - 1]} {column} {name} {variant}"
                    key = hashlib.sha256(place.encode()).hexdigest()[:8]
                    yield Mutant(key, file, line, name, occurrence)


def forked(work: Callable[[], Any]) -> Any:
    """What `work` returns in a child process; None if it crashed or hung."""
    with tempfile.TemporaryFile("w+") as answer:
        if child := os.fork():
            os.waitpid(child, 0)
            answer.seek(0)
            return json.loads(answer.read() or "null")
        try:
            resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            answer.write(json.dumps(work()))
            answer.flush()
        finally:
            os._exit(0)


def copy_package(folder: Path) -> Path:
    package = Path(tempfile.mkdtemp(dir=folder)) / "margincheck"
    for part in ("theory", "checks", "cli"):
        shutil.copytree(ROOT / part, package / part)
    (package / "__init__.py").touch()
    sys.path.insert(0, str(package.parent))
    return package


def claim_ids() -> list[str]:
    return list(importlib.import_module("margincheck.checks").catalogue())


def covered_by(id: str | None) -> dict[str, Any]:
    """The lines that a claim executes, or with None those that importing the catalogue does."""
    if id:
        claim_ids()
    tracer = coverage.Coverage(data_file=None, include=[f"{PACKAGE}/theory/*"])
    started = time.monotonic()
    with tracer.collect():
        assert first_amiss([(id, 600)] if id else []) == ""
    data = tracer.get_data()
    lines = {os.path.relpath(file, PACKAGE): data.lines(file) for file in data.measured_files()}
    return {"seconds": time.monotonic() - started, "lines": lines}


def first_amiss(claims: list[tuple[str, float]]) -> str:
    checks = importlib.import_module("margincheck.checks")
    signal.alarm(60)
    checks.catalogue()
    for id, seconds in claims:
        signal.alarm(round(3 * seconds) + 15)
        if not checks.check(id).as_expected:
            return id
    return ""


def tests_pass(file: str) -> bool:
    import pytest

    signal.alarm(300)
    names = TESTS.get(file.split("/")[1], _OTHER_TESTS)
    return (
        pytest.main(["-x", "-p", "no:cacheprovider", *(str(ROOT / "tests" / n) for n in names)])
        == 0
    )


def claims_for(mutant: Mutant, traces: dict[str, Any]) -> list[tuple[str, float]]:
    path, source = Path(mutant.file), (ROOT / mutant.file).read_text(encoding="utf-8")
    # Compiled code leaves no trace, and a constant serves whatever uses its file.
    file = str(path.with_stem("decoder") if path.stem in COMPILED else path)
    bodies = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef))
    within = [n for n in bodies if n.body[0].lineno <= mutant.line <= (n.end_lineno or 0)]
    on_line = bool(within) and path.stem not in COMPILED
    statements = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.stmt))
    start = max(n.lineno for n in statements if n.lineno <= mutant.line)

    def reaches(trace: dict[str, Any]) -> bool:
        lines = set(trace["lines"].get(file) or ())
        return bool(lines & {start, mutant.line} if on_line else lines)

    everywhere = on_line and reaches(traces[""])
    chosen = [(id, t["seconds"]) for id, t in traces.items() if id and (everywhere or reaches(t))]
    return sorted(chosen, key=lambda claim: claim[1])


def explained() -> dict[str, str]:
    """The kind of each recorded survivor."""
    recorded = tomllib.loads(EXPLAINED.read_text(encoding="utf-8"))
    return {name: kind for kind, reasons in recorded.items() for name in reasons}


def try_mutant(task: tuple[Mutant, list[tuple[str, float]], bool]) -> dict[str, Any]:
    mutant, claims, with_tests = task
    path, backup = PACKAGE / mutant.file, PACKAGE.parent / "original"
    source = path.read_text(encoding="utf-8")
    changed = mutate_code(source, plugins.get_operator(mutant.operator)(), mutant.occurrence)
    before, after = (text.splitlines()[mutant.line - 1].strip() for text in (source, changed))
    path.rename(backup)
    path.write_text(changed, encoding="utf-8")
    with tempfile.TemporaryDirectory() as cache:
        numba = importlib.import_module("numba")
        numba.config.CACHE_DIR = cache if path.stem in COMPILED else ""
        amiss = forked(lambda: first_amiss(claims))
        outcome = "verify" if amiss != "" else "survived"
        if outcome == "survived" and with_tests and not forked(lambda: tests_pass(mutant.file)):
            outcome = "tests"
    backup.replace(path)
    return {**mutant._asdict(), "outcome": outcome, "by": amiss, "before": before, "after": after}


def start_worker(folder: Path) -> None:
    global PACKAGE
    PACKAGE = copy_package(folder)


def traced(id: str) -> tuple[str, Any]:
    trace = forked(lambda: covered_by(id or None))
    assert trace, f"{id} is not as expected before any mutation"
    return id, trace


def passes_unmutated(topic: str) -> None:
    """A test that fails anyway would seem to catch every mutant."""
    assert forked(lambda: tests_pass(f"theory/{topic}")), f"tests fail before any mutation: {topic}"


def summarise(results: list[dict[str, Any]], total: int, *, with_tests: bool) -> None:
    kinds = explained()
    missed = [
        {**f, "name": "{file}: {after}".format(**f)} for f in results if f["outcome"] != "verify"
    ]
    for found in sorted(missed, key=lambda found: (found["file"], found["line"])):
        if found["name"] not in kinds:
            print("{outcome} {file}:{line}\n  - {before}\n  + {after}".format(**found))
    counts, size = Counter(found["outcome"] for found in results), len(results)
    caught = counts["verify"]
    if with_tests:
        by_gate = size - counts["survived"]
        print(f"The gate, verify and the tests, caught {by_gate} of {size} ({by_gate / size:.0%}).")
    print(f"verify alone caught {caught} ({caught / size:.0%}). There are {total} mutants in all.")
    print("Missed by verify:", dict(Counter(kinds.get(f["name"], "unexplained") for f in missed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-tests", action="store_true", help="measure verify alone")
    parser.add_argument("--log", type=Path, help="add results here, and skip mutants already in it")
    options = parser.parse_args()
    for library in LIBRARIES:
        importlib.import_module(library)
    everything = sorted({mutant.key: mutant for mutant in mutants(options.seed)}.values())
    logged = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    results = {found["key"]: found for found in map(json.loads, logged)}
    sample = everything[: options.sample]
    with (
        tempfile.TemporaryDirectory() as folder,
        open(options.log or os.devnull, "a") as log,
        multiprocessing.get_context("fork").Pool(None, start_worker, [Path(folder)]) as pool,
    ):
        traces = dict(pool.imap_unordered(traced, ["", *forked(claim_ids)]))
        if not options.no_tests:
            pool.map(passes_unmutated, ["", *TESTS], chunksize=1)
        tasks = [
            (m, claims_for(m, traces), not options.no_tests) for m in sample if m.key not in results
        ]
        for found in pool.imap_unordered(try_mutant, tasks):
            results[found["key"]] = found
            print(json.dumps(found), file=log, flush=True)
    summarise(
        [results[mutant.key] for mutant in sample], len(everything), with_tests=not options.no_tests
    )


PACKAGE = ROOT
if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    main()
