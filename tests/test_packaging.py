import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions


def test_every_library_that_is_imported_is_declared(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())
    listed = (
        project["project"]["dependencies"] + project["project"]["optional-dependencies"]["dask"]
    )
    declared = {re.match(r"[\w-]+", line)[0] for line in listed}
    imported = set()
    for package in project["tool"]["setuptools"]["package-dir"].values():
        for path in (root / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.split(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.split(".")[0])
    owners = packages_distributions()
    libraries = imported - set(sys.stdlib_module_names) - {"margincheck"}
    assert {owners[name][0].lower().replace("_", "-") for name in libraries} <= declared
