"""Every example in the docstrings and in the manual runs."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = [
    path.relative_to(ROOT)
    for part in ("theory", "checks", "cli")
    for path in sorted((ROOT / part).rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


def blocks(language, slow=()):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        pytest.param(block, id=id, marks=[pytest.mark.slow] if id in slow else [])
        for page in PAGES
        for number, block in enumerate(pattern.findall(page.read_text(encoding="utf-8")))
        for id in [f"{page.name}-{number}"]
    ]


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_docstrings(path):
    name = ".".join(["margincheck", *path.with_suffix("").parts]).removesuffix(".__init__")
    module = importlib.import_module(name)
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("block", blocks("pycon"))
def test_python_examples(block, folder):
    example = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("block", blocks("console", slow=["proving.md-0", "proving.md-1"]))
def test_command_examples(block, folder, run):
    """In an example's output, ... stands for anything."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for example in block.replace("\\\n", "").split("$ margincheck ")[1:]:
        line, _, shown = example.partition("\n")
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        ran = run(*shlex.split(line))
        is_refusal = shown.startswith("margincheck: error")
        statuses = (2,) if is_refusal else (3,) if shown.startswith("not proved") else (0, 1)
        assert ran.status in statuses, ran.err
        printed = ran.err if is_refusal else ran.out
        assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
