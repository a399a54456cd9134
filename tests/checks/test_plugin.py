import subprocess
import sys

CLAIMS = """
from margincheck.checks import conjecture
true = conjecture("true", over="spectra", then="k_gamma(gamma) <= d")
false = conjecture("false", over="spectra", then="k_gamma(gamma) <= 2")
empty = conjecture("empty", over="spectra", given=["d < 0"], then="d > 0")
"""


def pytest_here():
    arguments = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest"]
    return subprocess.run(arguments, capture_output=True, text=True).stdout


def test_each_claim_is_a_test_and_inconclusive_is_no_pass(saved, folder):
    saved(CLAIMS, "claims.py")
    out = pytest_here()
    assert all(
        line in out
        for line in ["PASSED claims.py::true", "FAILED claims.py::false", "FAILED claims.py::empty"]
    )
    assert len(list((folder / "counterexamples").iterdir())) == 1


def test_other_projects_pay_for_no_import(saved):
    saved("raise SystemExit('not ours')", "claims.py")
    saved(
        "import sys\ndef test_light(): assert not {'sympy', 'numpy'} & set(sys.modules)",
        "test_x.py",
    )
    assert "1 passed" in pytest_here()
