"""How many faults in theory/ the gate catches, by mutation testing with cosmic-ray's operators.

A seeded sample of mutants is tried on copies of the package. Each faces the claims that execute
its line, at the quick profile, and if it survives those, the tests that do, the quickest first.
Leaving out the rest can only lower the figures. Needs a system that can fork.
"""

import argparse
import ast
import hashlib
import importlib
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import tomllib
from bisect import bisect
from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import coverage
import pytest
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
COMPILED = {f"theory/shattering/engine/{name}.py" for name in ("kernels", "lanes")}
TESTS = [
    *sorted(ROOT.glob("tests/theory/**/test_*.py")),
    *(ROOT / "tests" / "cli" / f"test_{name}.py" for name in ("tables", "shatter", "complexity")),
    ROOT / "tests" / "checks" / "test_language.py",
]
MOST_SECONDS = 75  # of claims for one mutant, and as many of tests
LIBRARIES = [
    "cvxpy",
    "hypothesis.strategies",
    "joblib",
    "numba",
    "scipy.optimize",
    "sklearn.svm",
    "sympy",
]


Checks = list[tuple[str, float]]  # claims or tests, each with its usual seconds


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


def forked(work: Callable[[], Any], output: Path | str = os.devnull) -> Any:
    """What `work` returns in a child process; None if it crashed or hung."""
    with tempfile.TemporaryFile("w+") as answer:
        if child := os.fork():
            os.waitpid(child, 0)
            answer.seek(0)
            return json.loads(answer.read() or "null")
        try:
            resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
            os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            os.dup2(1, 2)
            answer.write(json.dumps(work()))
            answer.flush()
        finally:
            sys.stdout.flush()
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


def limit_work(seconds: float) -> None:
    """By the processor's clock, so that a busy machine does not pass for a hang."""
    signal.setitimer(signal.ITIMER_PROF, 3 * seconds + 30)
    signal.alarm(round(20 * seconds) + 300)


@contextmanager
def tracing(traces: dict[str, Any], name: str) -> Iterator[None]:
    tracer = coverage.Coverage(data_file=None, include=[f"{PACKAGE}/theory/*"])
    started = time.process_time()
    with tracer.collect():
        yield
    data = tracer.get_data()
    lines = {os.path.relpath(file, PACKAGE): data.lines(file) for file in data.measured_files()}
    traces[name] = {"seconds": time.process_time() - started, "lines": lines}


def claim_trace(id: str) -> dict[str, Any]:
    """The lines that a claim executes, or with no id those that importing the catalogue does."""
    traces: dict[str, Any] = {}
    if id:
        claim_ids()
    with tracing(traces, id):
        assert first_amiss([(id, 600)] if id else []) == ""
    return traces


def first_amiss(claims: Checks) -> str:
    limit_work(10)
    checks = importlib.import_module("margincheck.checks")
    checks.catalogue()
    for id, seconds in claims:
        limit_work(seconds)
        if not checks.check(id).as_expected:
            return id
    return ""


class Session:
    """A pytest plugin that runs the chosen tests in their order, or else traces all."""

    def __init__(self, chosen: Checks | None = None) -> None:
        self.seconds = None if chosen is None else dict(chosen)
        self.traces: dict[str, Any] = {}
        self.failed = ""

    def run(self, files: Iterable[Path]) -> "Session":
        limit_work(600 if self.seconds is None else 10)
        # A mutant's counterexamples stay out of the checkout, and away from the next mutant.
        with tempfile.TemporaryDirectory() as kept:
            options = ["-x", "-p", "no:cacheprovider", "-o", f"margincheck_counterexamples={kept}"]
            status = pytest.main([*options, *map(str, files)], plugins=[self])
        if status:
            self.failed = self.failed or "collecting the tests"
        return self

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if (seconds := self.seconds) is not None:
            chosen = (item for item in items if item.nodeid in seconds)
            items[:] = sorted(chosen, key=lambda item: seconds[item.nodeid])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Any:
        limit_work(600 if self.seconds is None else self.seconds[item.nodeid])
        with tracing(self.traces, item.nodeid) if self.seconds is None else nullcontext():
            return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed = report.nodeid


def file_trace(file: Path) -> dict[str, Any]:
    session = Session().run([file])
    assert not session.failed
    return session.traces


def first_failing(tests: Checks) -> str:
    files = {ROOT / id.partition("::")[0] for id, _ in tests}
    return Session(tests).run(sorted(files)).failed if tests else ""


def reaching(mutant: Mutant, traces: dict[str, Any]) -> Checks:
    path, source = Path(mutant.file), (ROOT / mutant.file).read_text(encoding="utf-8")
    # Compiled code leaves no trace, and a constant serves whatever uses its file.
    file = str(path.with_stem("decoder") if mutant.file in COMPILED else path)
    bodies = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef))
    within = [n for n in bodies if n.body[0].lineno <= mutant.line <= (n.end_lineno or 0)]
    on_line = bool(within) and mutant.file not in COMPILED
    statements = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.stmt))
    start = max(n.lineno for n in statements if n.lineno <= mutant.line)

    def reaches(trace: dict[str, Any]) -> bool:
        lines = set(trace["lines"].get(file) or ())
        return bool(lines & {start, mutant.line} if on_line else lines)

    everywhere = on_line and "" in traces and reaches(traces[""])
    chosen = [(id, t["seconds"]) for id, t in traces.items() if id and (everywhere or reaches(t))]
    chosen.sort(key=lambda check: check[1])
    return chosen[: bisect(list(accumulate(seconds for _, seconds in chosen)), MOST_SECONDS)]


def explained() -> dict[str, str]:
    """The kind of each recorded survivor."""
    recorded = tomllib.loads(EXPLAINED.read_text(encoding="utf-8"))
    return {name: kind for kind, reasons in recorded.items() for name in reasons}


def try_mutant(task: tuple[Mutant, Checks, Checks]) -> dict[str, Any]:
    mutant, claims, tests = task
    path, backup = PACKAGE / mutant.file, PACKAGE.parent / "original"
    source = path.read_text(encoding="utf-8")
    changed = mutate_code(source, plugins.get_operator(mutant.operator)(), mutant.occurrence)
    before, after = (text.splitlines()[mutant.line - 1].strip() for text in (source, changed))
    path.rename(backup)
    path.write_text(changed, encoding="utf-8")
    with tempfile.TemporaryDirectory() as cache:
        numba = importlib.import_module("numba")
        numba.config.CACHE_DIR = cache if mutant.file in COMPILED else ""
        outcome, by = "verify", forked(lambda: first_amiss(claims))
        if by == "":
            by = forked(lambda: first_failing(tests))
            outcome = "survived" if by == "" else "tests"
    backup.replace(path)
    return {**mutant._asdict(), "outcome": outcome, "by": by, "before": before, "after": after}


def start_worker(folder: Path) -> None:
    global PACKAGE
    PACKAGE = copy_package(folder)


def traced(folder: Path, check: str | Path) -> dict[str, Any]:
    """A check that fails anyway would seem to catch every mutant."""
    kept, output = folder / f"{Path(check).name}.json", PACKAGE.parent / "output"
    if not kept.exists():
        trace = file_trace if isinstance(check, Path) else claim_trace
        traces = forked(partial(trace, check), output)
        assert traces, f"{check} fails before any mutation\n{output.read_text()}"
        kept.write_text(json.dumps(traces))
    return json.loads(kept.read_text())


def summarise(results: list[dict[str, Any]], total: int, *, with_tests: bool) -> None:
    kinds, missed = explained(), Counter()
    for found in sorted(results, key=lambda found: (found["file"], found["line"])):
        if found["outcome"] == "survived":
            missed[kind := kinds.get("{file}: {after}".format(**found), "unexplained")] += 1
            if kind == "unexplained":
                print("{file}:{line}\n  - {before}\n  + {after}".format(**found))
    size, caught = len(results), sum(found["outcome"] == "verify" for found in results)
    if with_tests:
        by_gate = size - missed.total()
        print(f"The gate, verify and the tests, caught {by_gate} of {size} ({by_gate / size:.0%}).")
    print(f"verify alone caught {caught} ({caught / size:.0%}). There are {total} mutants in all.")
    print("Survivors:", dict(missed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-tests", action="store_true", help="measure verify alone")
    parser.add_argument("--log", type=Path, help="keep results here, and resume from them")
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
        # Its workers, unlike a Pool's, may start processes, as `shatter` does.
        ProcessPoolExecutor(None, get_context("fork"), start_worker, (Path(folder),)) as pool,
    ):
        kept = Path(f"{options.log}.traces" if options.log else folder)
        kept.mkdir(exist_ok=True)
        tests, claims = (
            dict(ChainMap(*pool.map(partial(traced, kept), checks)))
            for checks in ([] if options.no_tests else TESTS, ["", *forked(claim_ids)])
        )
        left = [mutant for mutant in sample if mutant.key not in results]
        tasks = [(mutant, reaching(mutant, claims), reaching(mutant, tests)) for mutant in left]
        for done in as_completed(pool.submit(try_mutant, task) for task in tasks):
            found = done.result()
            results[found["key"]] = found
            print(json.dumps(found), file=log, flush=True)
    summarise(
        [results[mutant.key] for mutant in sample], len(everything), with_tests=not options.no_tests
    )


PACKAGE = ROOT
if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    main()
