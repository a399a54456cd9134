"""Collects each claim of a test module, of a claims*.py or of a lemmas*.toml, as one pytest test.

pytest loads this in every project, so it imports nothing heavy until it meets a claim.
"""

import ast
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from margincheck.checks.running.stopping import no_sudden_exit
from margincheck.checks.search.profiles import PROFILES, QUICK

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    from margincheck.checks.model.claim import Statement
    from margincheck.checks.running.runner import OneByOne

_RUN = pytest.StashKey["OneByOne"]()
_CLAIM_FILES = ("claims*.py", "*_claims.py")
_LEMMA_FILES = ("lemmas*.toml", "*_lemmas.toml", "claims*.toml", "*_claims.toml")
_THEN = re.compile(rb"""\b(then|let|if|tex)["']?\s*=""")
_CONCLUSION = re.compile(rb"[(,]\s*then\s*=")
_REMARK = "margincheck_remark"
_STANDARD_LIBRARY = Path(ast.__file__).parent


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("margincheck")
    group.addoption("--margincheck-profile", choices=list(PROFILES), default=QUICK.name)
    group.addoption("--margincheck-seed", type=int, default=0)
    parser.addini(
        "margincheck_counterexamples",
        "the folder of saved counterexamples, from the root directory",
        default="counterexamples",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix == ".toml":
        is_named = parent.session.isinitpath(file_path) or any(map(file_path.match, _LEMMA_FILES))
        has_lemmas = is_named and _THEN.search(file_path.read_bytes().replace(b"\0", b""))
        return LemmaFile.from_parent(parent, path=file_path) if has_lemmas else None
    if not any(fnmatch(file_path.name, pattern) for pattern in _CLAIM_FILES):
        return None
    test_files = parent.config.getini("python_files")
    if parent.session.isinitpath(file_path) or any(map(file_path.match, test_files)):
        return None  # pytest collects these itself
    # A project that has a claims.py for its own reasons must not have it imported.
    if not _uses_margincheck(file_path, [parent.config.rootpath, *map(Path, sys.path)], set()):
        return None
    return pytest.Module.from_parent(parent, path=file_path)


def _uses_margincheck(file: Path, roots: list[Path], seen: set[Path]) -> bool:
    """Whether the file, or a module that it imports, mentions margincheck. None is run."""
    if file in seen or not file.is_file():
        return False
    seen.add(file)
    source = file.read_bytes()
    if b"margincheck" in source or (len(seen) == 1 and _CONCLUSION.search(source)):
        return True
    if file.is_relative_to(_STANDARD_LIBRARY) or "site-packages" in file.parts:
        return False
    return any(_uses_margincheck(each, roots, seen) for each in _imported(file, source, roots))


def _imported(file: Path, source: bytes, roots: list[Path]) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for root, alias in product([*file.parents, *roots], node.names):
                for name in f"{package}.{alias.name}".strip(".").split("."):
                    root /= name
                    yield from (root.with_name(f"{name}.py"), root / "__init__.py")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    is_module = isinstance(collector, pytest.Module) and "Doctest" not in type(collector).__name__
    is_claim_file = is_module and any(map(collector.path.match, _CLAIM_FILES))
    loaded = set(sys.modules) if is_claim_file else None
    with no_sudden_exit() if is_claim_file else nullcontext():
        report = yield
    model = sys.modules.get("margincheck.checks.model.claim")
    if is_module and model and report.passed:
        from margincheck.checks.python.creation import claims_of, of_helpers

        claims = claims_of(collector.obj, model.Statement)  # type: ignore[attr-defined]
        imported = [m for name, m in list(sys.modules.items()) if loaded and name not in loaded]
        for claim in [*claims, *of_helpers(imported, claims)[0]]:
            report.result.append(ClaimItem.from_parent(collector, name=claim.id, claim=claim))
    return report


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A claim runs once, and not at all if its only place is among a test's parameters."""
    claims = [item for item in items if isinstance(item, ClaimItem)]
    if not claims:
        return
    from margincheck.checks.model.claim import Statement
    from margincheck.checks.python.creation import held_in, identity, named_by

    parameters = [item.callspec.params for item in items if hasattr(item, "callspec")]
    given_to_tests = set(held_in(parameters, Statement))
    first: dict[object, ClaimItem] = {}
    for item in claims:
        module: Any = getattr(item.parent, "obj", None)
        if item.claim not in given_to_tests or item.claim in named_by(module, Statement):
            first.setdefault(identity(item.claim), item)
    kept = set(first.values())
    items[:] = [item for item in items if item in kept or not isinstance(item, ClaimItem)]


def pytest_terminal_summary(terminalreporter: "TerminalReporter") -> None:
    for report in terminalreporter.stats.get("passed", []):
        if remark := dict(getattr(report, "user_properties", ())).get(_REMARK):
            terminalreporter.write_line(f"{report.nodeid} passed, but {remark}", yellow=True)


def _run_of(config: pytest.Config) -> "OneByOne":
    """All the claims of a pytest session are one run, so that each lemma is judged once."""
    from margincheck.checks.running.runner import OneByOne, Settings

    if _RUN not in config.stash:
        settings = Settings(
            config.getoption("margincheck_profile"),
            config.getoption("margincheck_seed"),
            folder=config.rootpath / config.getini("margincheck_counterexamples"),
        )
        config.stash[_RUN] = OneByOne(settings)
    return config.stash[_RUN]


class LemmaFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """A fault is a failing test, since an error in collection would stop the whole run."""
        from margincheck.checks.stored import lemma_files
        from margincheck.theory.errors import InvalidInput

        try:
            found = lemma_files.read_each(self.path)
        except InvalidInput as error:
            found = {self.path.stem: error}
        for id, each in found.items():
            if isinstance(each, InvalidInput):
                item = FaultyItem.from_parent(self, name=id, fault=str(each))
                if isinstance(each, lemma_files.NotRead) and each.is_expected:
                    item.add_marker(pytest.mark.skip(reason=str(each)))
                yield item
            else:
                yield ClaimItem.from_parent(self, name=id, claim=each)


class FaultyItem(pytest.Item):
    """Stands for a lemma that cannot be read."""

    def __init__(self, *, fault: str, **options: Any) -> None:
        super().__init__(**options)
        self._fault = fault

    def runtest(self) -> None:
        pytest.fail(self._fault, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"


class ClaimItem(pytest.Item):
    """Passes only on the expected verdict. Inconclusive is a failure, never a pass."""

    def __init__(self, *, claim: "Statement", **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim

    def runtest(self) -> None:
        from margincheck.checks.model.wording import refuted_bases
        from margincheck.theory.errors import InvalidInput

        try:
            with no_sudden_exit():
                result = _run_of(self.config).check(self.claim)
        except InvalidInput as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not result.as_expected:
            pytest.fail(str(result), pytrace=False)
        unread = [f"this was not read: {words}" for words in result.unread]
        if remarks := list(filter(None, [refuted_bases(result), *result.empty_bounds, *unread])):
            self.user_properties.append((_REMARK, "; ".join(remarks)))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
