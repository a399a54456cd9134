import doctest
import enum
import inspect
import subprocess
import sys

import pytest
from numpydoc.docscrape import NumpyDocString

from margincheck import checks, theory
from margincheck.checks import strategies

# One import in each of several forks, since an interpreter that has loaded one name hides the rest.
IMPORT_EACH = """
import os, sys
import flint, hypothesis.strategies, numpy, sympy
for name in sys.argv[2:]:
    if not (child := os.fork()):
        exec(f"from {sys.argv[1]} import {name}")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, name
"""


@pytest.mark.sweep("margincheck.checks.strategies")
@pytest.mark.parametrize("package", [checks, theory, strategies], ids=lambda p: p.__name__)
def test_every_public_name_imports_alone(package):
    arguments = [sys.executable, "-c", IMPORT_EACH, package.__name__, *package.__all__]
    assert subprocess.run(arguments).returncode == 0


PUBLIC = {
    f"{package.__name__.removeprefix('margincheck.')}.{name}": getattr(package, name)
    for package in (theory, checks, strategies)
    for name in package.__all__
}
CALLABLE = {name: value for name, value in PUBLIC.items() if callable(value)}


@pytest.mark.parametrize("name", CALLABLE)
def test_a_docstring_has_every_parameter_and_an_example_that_runs(name):
    value = CALLABLE[name]
    sections = NumpyDocString(inspect.getdoc(value))
    entries = [*sections["Parameters"], *sections["Attributes"]]
    documented = {word.strip("* ") for entry in entries for word in entry.name.split(",")}
    if not (inspect.isclass(value) and issubclass(value, BaseException | enum.Enum)):
        assert set(inspect.signature(value).parameters) <= documented
    assert inspect.isclass(value) or sections["Returns"]
    names = dict(vars(sys.modules[value.__module__]))
    example = doctest.DocTestParser().get_doctest(value.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_the_manual_lists_every_public_name(root):
    page = (root / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in PUBLIC if f"`{name.split('.')[-1]}`" not in page] == []


def test_a_result_prints_as_the_terminal_shows_it_and_is_typeset(run):
    result = checks.check("k-strict-tail")
    assert str(result) in run("verify", "k-strict-tail").out
    assert ("<math" in result._repr_html_(), len(repr(result)) < 80) == (True, True)
    own = checks.conjecture("<b>", over="spectra", then="d < 2")
    assert "&lt;b&gt;: refuted" in checks.check(own)._repr_html_()


def test_a_float_margin_prints_as_it_was_typed():
    found = [theory.adapted_dimension([[1, 2]], 0.3), theory.shattering_margin([[1, 2]], 0.3)]
    assert all("gamma=0.3," in repr(each) and "γ = 0.3" in each._repr_html_() for each in found)
