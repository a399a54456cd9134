import gc
import json
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from margincheck.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background jobs inherit an ignored SIGINT, which the tests of Ctrl-C could not send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Marks as slow each claim of the catalogue, and each case of a `sweep` that it does not name.

    The catalogue is left to `margincheck verify`, which .ci/run has at the ci profile.
    """
    unmet = {}
    for item in items:
        if hasattr(item, "claim") and item.claim.group != "own":
            item.add_marker(pytest.mark.slow)
        if sweep := item.get_closest_marker("sweep"):
            is_named = item.callspec.id in sweep.args
            unmet.setdefault(item.function, set(sweep.args)).discard(item.callspec.id)
            if not is_named:
                item.add_marker(pytest.mark.slow)
    # A case that was renamed must not leave the default run unnoticed.
    has_whole_tests = not any("::" in argument for argument in config.args)
    for function, names in unmet.items():
        if names and has_whole_tests:
            raise pytest.UsageError(f"the sweep {function.__name__} has no case {min(names)!r}")


def pytest_collection_finish():
    """What is loaded by now stays, so the garbage collector need not go through it again."""
    gc.collect()
    gc.freeze()


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refuses(self, *words):
        """Exit 2, with one message that has these words and nothing on standard output."""
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("margincheck: error: ")
        assert self.err.count("\n") == 1
        assert [word for word in words if word not in self.err] == []
        return True


@pytest.fixture
def root():
    return Path(__file__).parents[1]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, capsys):
    """The command, in this process and in an empty folder."""

    def call(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def command():
    return [sys.executable, "-m", "margincheck.cli.main"]


@pytest.fixture
def spawn(folder, command):
    """The command, in a process of its own."""

    def call(*arguments, **options):
        done = subprocess.run(
            [*command, *map(str, arguments)], capture_output=True, timeout=600, **options
        )
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    return call


@pytest.fixture
def saved(folder):
    """Writes a file, and gives its name."""

    def write(content, name="data.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
