"""Collects each claim of a test module, or of a claims*.py file, as one pytest test.

pytest loads this in every project, so it imports nothing heavy until it meets a claim.
"""

import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

_CLAIM_FILES = ("claims*.py", "*_claims.py")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("margincheck")
    group.addoption("--margincheck-profile", choices=["quick", "ci", "deep"], default="quick")
    group.addoption("--margincheck-seed", type=int, default=0)
    parser.addini(
        "margincheck_counterexamples",
        "the folder of saved counterexamples, from the root directory",
        default="counterexamples",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if not any(fnmatch(file_path.name, pattern) for pattern in _CLAIM_FILES):
        return None
    test_files = parent.config.getini("python_files")
    if parent.session.isinitpath(file_path) or any(map(file_path.match, test_files)):
        return None  # pytest collects these itself
    # A project that has a claims.py for its own reasons must not have it imported.
    if b"margincheck" not in file_path.read_bytes():
        return None
    return pytest.Module.from_parent(parent, path=file_path)


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: Any) -> Any:
    model = sys.modules.get("margincheck.checks.model.claim")
    if model is None:
        return None
    items = obj if type(obj) in (list, tuple) else [obj]
    # isinstance would wake the lazy proxies that some projects keep at the top level.
    claims = [item for item in items if issubclass(type(item), model.Statement)]
    return list(_new_items(collector, claims)) or None


_COLLECTED = pytest.StashKey[set[int]]()


def _new_items(collector: pytest.Collector, claims: list[Any]) -> Iterator["ClaimItem"]:
    collected = collector.stash.setdefault(_COLLECTED, set())
    for claim in claims:
        if id(claim) not in collected:
            collected.add(id(claim))
            yield ClaimItem.from_parent(collector, name=claim.id, claim=claim)


class ClaimItem(pytest.Item):
    """Passes only on the expected verdict. Inconclusive is a failure, never a pass."""

    def __init__(self, *, claim: Any, **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim

    def runtest(self) -> None:
        from margincheck.checks.render.findings import explanation
        from margincheck.checks.running.runner import check

        result = check(
            self.claim,
            profile=self.config.getoption("margincheck_profile"),
            seed=self.config.getoption("margincheck_seed"),
            counterexamples=self.config.rootpath
            / self.config.getini("margincheck_counterexamples"),
        )
        if not result.as_expected:
            pytest.fail(explanation(self.claim, result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
