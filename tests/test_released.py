"""What the manual of a release showed is still there. Nothing else is promised.

After a release, record it with `python tests/test_released.py > tests/released/VERSION.json`.
"""

import contextlib
import inspect
import io
import json
import re
import shlex
import tempfile
import tomllib
from pathlib import Path

from margincheck import checks, theory
from margincheck.cli.main import main

ROOT = Path(__file__).parents[1]
RECORDS = sorted((ROOT / "tests" / "released").glob("*.*.*.json"))
FOR_DEVELOPERS = ("architecture.md", "benchmarks.md")
PACKAGES = {"theory": theory, "checks": checks, "checks.strategies": checks.strategies}
WORDS = {"checks.points": checks.points, "checks.spectra": checks.spectra}
DATA = f"{ROOT / 'examples' / 'synthetic.csv'} --label label --gamma 1"
EXAMPLES = [
    "verify k-as-sum k-strict-tail norm-upper-bound --report out --jobs 1",
    "report out/report.json again",
    "list",
    "show eigenvalue-lemma",
    "try --over spectra --then d<3 --save found.json",
    "prove --over spectra --then d>=1",
    "replay found.json",
    "sharpen --over spectra --if d>1 --then d>c --constant c=1 --profile quick --steps 1",
    f"dimension {DATA}",
    f"shatter {ROOT / 'examples' / 'points.csv'} --gamma 7 --fat",
    f"complexity {DATA} --trials 2 --learner mean --jobs 1",
]

# Each generator below yields entries, each with the patterns that the manual's code must match
# for the entry to count as shown.


def word(name):
    return rf"(?<![\w-]){re.escape(name)}(?![\w-])"


def python_interface():
    for path, package in (PACKAGES | WORDS).items():
        for name in package.__all__:
            yield f"{path}.{name}", [word(name)]
    for package in PACKAGES.values():
        for name in package.__all__:
            value = getattr(package, name)
            if getattr(value, "__module__", "").startswith("margincheck"):
                yield from attributes(name, value)
                yield from parameters(name, value)


def attributes(name, value):
    if inspect.isclass(value):
        for base in value.__mro__:
            if base.__module__.startswith("margincheck"):
                for each in [*vars(base), *inspect.get_annotations(base)]:
                    if not each.startswith("_"):
                        yield f"{name}.{each}", [rf"\.{each}\b"]


def parameters(name, value):
    """What the manual calls keeps its required parameters, and the keywords that are shown."""
    is_called = word(name) if inspect.isfunction(value) else rf"\b{name}\("
    with contextlib.suppress(ValueError):
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            yield f"{name}({each.name}=)", [is_called, rf"\b{each.name}=(?!=)"]
            if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD:
                yield f"{name}({each.name} at {place})", [is_called]


def printed(line):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(shlex.split(line))
    return out.getvalue()


def flags(command):
    usage = printed(f"{command} --help").split("\n\n")[0]
    for flag, choices in re.findall(r"(--[a-z-]+)(?:\s+\{(.*?)\})?", usage):
        yield f"{command} {flag}", [word(flag)]
        for choice in filter(None, choices.split(",")):
            yield f"{command} {flag} {choice}", [word(flag), word(choice)]


def keys(command, found, path=()):
    if isinstance(found, dict):
        for key, value in found.items():
            longer = (*path, key)
            yield ".".join([command, *longer]), [f"`{re.escape(each)}`" for each in longer]
            yield from keys(command, value, longer)
    elif isinstance(found, list):
        for item in found:
            yield from keys(command, item, path)


def offered():
    yield from python_interface()
    for id in checks.catalogue():
        yield f"claim {id}", [word(id)]
    for line in EXAMPLES:
        command = line.split()[0]
        yield from flags(command)
        yield from keys(command, json.loads(printed(f"{line} --json")))


def shown():
    """The entries that the manual has in a block of code, or between backticks."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(x.read_text("utf-8") for x in pages if x.name not in FOR_DEVELOPERS)
    code = "\n".join(re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL))
    return {entry for entry, patterns in offered() if all(re.search(x, code) for x in patterns)}


def test_every_name_flag_id_and_key_that_a_manual_showed_is_still_there(folder):
    released = {entry for record in RECORDS for entry in json.loads(record.read_text())}
    assert len(released) > 300
    assert sorted(released - {entry for entry, _ in offered()}) == []


def test_this_version_is_later_than_that_of_each_release():
    def number(text):
        return tuple(map(int, text.split(".")))

    own = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert all(number(own) > number(record.stem) for record in RECORDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty, contextlib.chdir(empty):
        print(json.dumps(sorted(shown()), indent=0))
