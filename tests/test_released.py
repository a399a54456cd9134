"""What a release offered is still there. Run this file under a release to record it."""

import contextlib
import inspect
import io
import json
import re
import shlex
import sys
import tomllib
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
RECORDS = sorted((ROOT / "tests" / "released").glob("*.json"))
# The second release reported 0.1.0 too, so its number was never used.
VERSIONS = {"9d7be23": "0.1.0", "7fefedb": "0.2.0", "b848fca": "0.3.0"}
PACKAGES = ["theory", "checks", "checks.strategies", "checks.points", "checks.spectra"]
DATA = f"{ROOT / 'examples' / 'synthetic.csv'} --label label --gamma 1"
EXAMPLES = [
    "verify k-as-sum k-strict-tail sub-gaussian-tail --report out",
    "report out/report.json again",
    "list",
    "show eigenvalue-lemma",
    "try --over spectra --then d<3 --save found.json",
    "replay found.json",
    "sharpen --over spectra --if d>1 --then d>c --constant c=1 --profile quick --steps 1",
    f"dimension {DATA}",
    f"shatter {ROOT / 'examples' / 'points.csv'} --gamma 7 --fat",
    f"complexity {DATA} --trials 2 --learner mean --jobs 1",
]


def printed(main, line):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(shlex.split(line))
    return out.getvalue()


def keys(found, path):
    if isinstance(found, dict):
        for key, value in found.items():
            yield from [f"{path}.{key}", *keys(value, f"{path}.{key}")]
    elif isinstance(found, list):
        yield from (key for item in found for key in keys(item, path))


def python_interface():
    for path in PACKAGES:
        package = import_module(f"margincheck.{path.split('.')[0]}")
        package = getattr(package, path.split(".")[1]) if "." in path else package
        for name in package.__all__:
            value = getattr(package, name)
            yield f"{path}.{name}"
            if getattr(value, "__module__", "").startswith("margincheck") and path in PACKAGES[:3]:
                if inspect.isclass(value):
                    own = (c for c in value.__mro__ if c.__module__.startswith("margincheck"))
                    yield from (f"{name}.{x}" for c in own for x in vars(c) if x[0] != "_")
                with contextlib.suppress(ValueError):
                    for place, each in enumerate(inspect.signature(value).parameters.values()):
                        by_name = each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD)
                        yield f"{name}({each.name}{'=' if by_name else f' at {place}'})"


def offered(main):
    found = set(python_interface())
    for line in EXAMPLES:
        command = line.split()[0]
        usage = printed(main, f"{command} --help").split("\n\n")[0]
        for flag, choices in re.findall(r"(--[a-z-]+)(?:\s+\{(.*?)\})?", usage):
            found |= {f"{command} {flag} {choice}".strip() for choice in ["", *choices.split(",")]}
        document = json.loads(printed(main, f"{line} --json"))
        found |= set(keys(document, command))
        if command == "list":
            found |= {f"claim {claim['id']}" for claim in document["claims"]}
    return found


def test_every_released_name_flag_id_and_key_is_still_there(folder):
    from margincheck.cli.main import main

    released = {entry for record in RECORDS for entry in json.loads(record.read_text())}
    assert len(released) > 500
    assert sorted(released - offered(main)) == []


def test_this_version_is_later_than_that_of_each_release():
    def number(text):
        return tuple(map(int, text.split(".")))

    own = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert all(number(own) > number(VERSIONS[record.stem]) for record in RECORDS)


if __name__ == "__main__":
    print(json.dumps(sorted(offered(import_module(sys.argv[1]).main)), indent=0, ensure_ascii=True))
