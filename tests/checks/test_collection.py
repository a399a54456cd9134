"""Every claim that a file makes is run, once, by `verify` and by pytest alike."""

import re
import subprocess
import sys

import pytest

HEADER = """
from margincheck.checks import conjecture
def false(id): return conjecture(id, over="spectra", then="d < 2")
"""
HIDDEN = """
table = {"x": false("in-a-dict")}
nested = [[false("in-a-list")]]
class Lemmas:
    one = false("in-a-class")
for i in range(2):
    claim = false(f"rebound-{i}")
false("unnamed")
import forgotten
"""
IDS = ["in-a-class", "in-a-dict", "in-a-helper", "in-a-list", "rebound-0", "rebound-1", "unnamed"]


@pytest.fixture(params=["verify", "pytest"])
def gate(request, spawn):
    """The ids that a gate ran, and whether it passed."""

    def by_verify(*files):
        ran = spawn("verify", *files, "--json")
        return sorted(claim["id"] for claim in ran.json["claims"]), ran.status == 0

    def by_pytest(*files):
        arguments = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest"]
        done = subprocess.run(arguments, capture_output=True, text=True)
        ids = re.findall(r"^(?:PASSED|FAILED) \S+::(\S+)", done.stdout, re.MULTILINE)
        return sorted(ids), done.returncode == 0

    return by_verify if request.param == "verify" else by_pytest


def test_claims_are_found_wherever_they_went(gate, saved):
    saved(f"{HEADER}lemma = false('in-a-helper')", "forgotten.py")
    assert gate(saved(HEADER + HIDDEN, "claims.py")) == (IDS, False)


def test_a_file_may_get_margincheck_through_another(gate, saved):
    saved(HEADER, "common.py")
    assert gate(saved("from common import false\nc = false('c')", "claims_x.py")) == (["c"], False)


def test_an_imported_claim_runs_once(gate, saved):
    first = saved(f"{HEADER}a = false('a')", "claims_a.py")
    second = saved("from claims_a import a, false\nb = false('b')", "claims_b.py")
    assert gate(first, second) == (["a", "b"], False)


@pytest.mark.sweep("verify")
def test_a_claim_that_ends_the_process_fails_the_gate(gate, saved):
    text = "import os\nfrom margincheck.checks import Claim, spectra\n"
    text += "c = Claim('c', over=spectra.domain, then=lambda gamma: os._exit(0))"
    assert gate(saved(text, "claims.py")) == (["c"], False)


def test_a_claim_that_is_passed_over_is_named(spawn, saved):
    saved(f"{HEADER}a, b = false('picked'), false('passed-over')", "library.py")
    ran = spawn("list", "--json", saved("from library import a", "claims.py"))
    assert [claim["id"] for claim in ran.json["claims"]] == ["picked"]
    assert "passed-over" in spawn("verify", "claims.py").err


@pytest.mark.parametrize("gate", ["pytest"], indirect=True)
def test_a_tests_own_parameter_is_left_to_it(gate, saved):
    test = "@pytest.mark.parametrize('c', [false('c')], ids=['x'])\ndef test_it(c): assert c.id"
    saved(f"import pytest\n{HEADER}{test}", "test_mine.py")
    assert gate() == (["test_it[x]"], True)
