import subprocess
import sys

import pytest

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


@pytest.mark.parametrize("package", [checks, theory, strategies], ids=lambda p: p.__name__)
def test_every_public_name_imports_alone(package):
    arguments = [sys.executable, "-c", IMPORT_EACH, package.__name__, *package.__all__]
    assert subprocess.run(arguments).returncode == 0
