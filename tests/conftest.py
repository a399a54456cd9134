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
