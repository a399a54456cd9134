"""What `try` shows of a long search, and how it shares its time with the prover."""

import json
import os
import re
import sys

import pytest

from margincheck.checks.verdicts import turns

HARDY = "sum((sum(a[s] for s in 1..t)/t)^2 for t in 1..T) <= {}*norm(a)^2"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there does the prover fork")


def test_a_long_counterexample_is_printed_in_brief_and_saved_whole(run, folder):
    statement = "try", "--let", "a: vector(T)", "--then", HARDY.format(2.7), "--seconds", 60
    assert "add --save FILE or --json" in run(*statement).out
    ran = run(*statement, "--save", "found.json")
    (line,) = (each for each in ran.out.splitlines() if each.startswith("    a = "))
    assert (len(line) < 100, "add --save" in ran.out) == (True, False)
    assert len(json.loads((folder / "found.json").read_text())["counterexample"]["a"]) == 123
    assert run("replay", "found.json").status == 0


def test_a_terminal_shows_the_size_reached_and_the_closest_ratio(spawn):
    statement = "try", "--let", "a: vector(T)", "--then", HARDY.format(4), "--seconds", 4
    ran = spawn(
        *statement, env=os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "120"}
    )
    shown = re.findall(r"searching: size (\d+) reached, closest ratio (0\.\d{4})", ran.err)
    size, ratio = int(shown[-1][0]), float(shown[-1][1])
    assert size >= 128
    assert 2.7 / 4 < ratio < 1


def test_a_log_gets_no_such_line(run):
    assert run("try", "--let", "a: vector(T)", "--then", HARDY.format(4), "--seconds", 1).err == ""


@on_linux
def test_a_counterexample_ends_a_prover_that_never_answers(run, monkeypatch):
    monkeypatch.setattr(turns._Turns, "_short_turn", lambda self: os.read(os.pipe()[0], 1))
    ran = run("try", "--let", "a: vector(T)", "--then", HARDY.format(2), "--seconds", 600)
    assert (ran.status, "time limit" in ran.out) == (1, False)


@on_linux
def test_a_proof_ends_the_search_on_one_core_too(spawn):
    def on_one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    statement = "--let", "u, v: vector(n)", "--then", "2*u @ v <= u @ u + v @ v"
    ran = spawn("try", *statement, "--seconds", 10_000, "--json", preexec_fn=on_one_core)
    assert ran.json["proof"]
    assert ran.json["searched"] > 0
