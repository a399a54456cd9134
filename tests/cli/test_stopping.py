"""Signals, time limits, lost workers and lost output."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest
from hypothesis.internal.conjecture import providers

from margincheck.checks import check
from margincheck.checks.running import processes, stopping
from margincheck.checks.running.workers import workers
from margincheck.theory.shattering import convex

HEADER = """
import os, pathlib, time
from margincheck.checks import Claim, Domain, Integer
numbers = Domain("numbers", n=Integer(1, 500))
"""
FULL = "/dev/full"
needs_a_full_disk = pytest.mark.skipif(not os.path.exists(FULL), reason="Linux alone has one")


def mine(saved, then):
    return saved(f"{HEADER}c = Claim('c', over=numbers, then={then})", "mine.py")


def started(command, *arguments):
    """Once it has a worker. It has a process group of its own, as in a terminal."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = psutil.Popen([*command, *map(str, arguments)], start_new_session=True, **pipes)
    while not process.children():
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.sweep("try-SIGTERM")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(
    "arguments",
    [
        # A proof would end the search. This rests on π being irrational, so none is found.
        "try --over spectra --then sin(d)!=0 --seconds 600",
        "sharpen --over points --then margin^2<=c*trace --constant c=2 --profile deep",
        "verify offsets-agree k-as-sum --jobs 2 --profile deep",
        "complexity --distribution flat --k 200 --jobs 2",
    ],
    ids=lambda arguments: arguments.split()[0],
)
def test_an_interrupted_command_exits_3_and_leaves_no_process(folder, command, arguments, number):
    process = started(command, *arguments.split())
    time.sleep(0.5)
    children = process.children(recursive=True)
    assert process.poll() is None, "the command ended before the signal, so it needs more work"
    os.killpg(process.pid, number) if number == signal.SIGINT else process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, psutil.wait_procs(children, 10)[1]) == (3, [])
    assert b"No counterexample" not in out
    assert b"Traceback" not in err


def test_an_interrupt_in_a_collection_callback_is_not_lost():
    def interrupt(*_):
        gc.callbacks.remove(interrupt)
        signal.raise_signal(signal.SIGINT)

    def work():
        gc.callbacks.append(interrupt)
        gc.collect()
        for _ in range(3000):
            time.sleep(0.01)

    with stopping.interruptible(3, until_exit=False), pytest.raises(KeyboardInterrupt):
        work()


def test_workers_end_with_a_parent_that_is_killed(saved, command):
    process = started(command, "verify", mine(saved, "lambda n: time.sleep(600)"))
    children = process.children()
    process.kill()
    process.communicate(timeout=60)
    alive = psutil.wait_procs(children, 5)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_claim_that_ends_its_process_is_no_pass(spawn, saved):
    ran = spawn("verify", mine(saved, "lambda n: os._exit(0)"), "--jobs", 1, "--json")
    assert (ran.status, ran.json["claims"][0]["verdict"]) == (4, "inconclusive")
    assert spawn("verify", saved("import os; os._exit(0)", "quits.py")).refuses("os._exit")


def test_the_work_of_a_killed_worker_is_run_again(run, saved):
    once = "os.path.exists('died') or pathlib.Path('died').touch() or os.kill(os.getpid(), 9)"
    ran = run("verify", mine(saved, f"lambda n: {once}"), "k-as-sum", "--json")
    assert (ran.status, os.path.exists("died")) == (0, True)


@pytest.mark.parametrize("forever", ["time.sleep(10**6)", "sum(iter(int, 1))"])
def test_a_claim_that_never_returns_is_inconclusive(run, saved, forever):
    ran = run("verify", mine(saved, f"lambda n: {forever}"), "--seconds", 0.1, "--json")
    assert (ran.status, ran.json["claims"][0]["verdict"]) == (3, "inconclusive")


def test_a_counterexample_outlives_a_search_that_hangs(run, saved):
    hangs = "failed = []\ndef f(n): time.sleep(99 * any(x != n for x in failed)); "
    hangs += "return n < 9 or bool(failed.append(n))\n"
    file = saved(f"{HEADER}{hangs}c = Claim('c', over=numbers, then=f)", "mine.py")
    assert run("verify", file, "--seconds", 2, "--json").json["claims"][0]["verdict"] == "refuted"


@pytest.mark.slow
def test_workers_that_start_afresh_give_the_same_results(run, monkeypatch):
    arguments = "verify", "k-as-sum", "--json"
    forked = run(*arguments).json
    monkeypatch.setattr(processes, "START_METHOD", "spawn")
    assert run(*arguments).json == forked


def test_an_error_in_a_worker_reaches_the_parent():
    with closing(processes.Processes(2)) as pool:
        assert pool.map([lambda: 1, lambda: 2, lambda: 3]) == [1, 2, 3]
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            pool.map([lambda: 1 / 0])


def test_a_solvers_failure_is_no_counterexample(monkeypatch):
    monkeypatch.setattr(convex, "propose", lambda problem: False)
    assert check("small-points-agree").verdict == "inconclusive"


@pytest.mark.sweep("short")
@pytest.mark.parametrize(
    "pair",
    [["tail-falls", "k-spike-example"], ["k-as-sum", "gram-criterion"]],
    ids=["short", "long"],
)
def test_checks_in_several_threads_agree_and_leave_hypothesis_as_it_was(pair):
    before, ids = providers._get_local_constants, pair * 2
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(check, ids))
    assert results == [check(id) for id in ids[:2]] * 2
    assert providers._get_local_constants is before


def test_a_check_goes_on_without_hypothesiss_private_names(monkeypatch):
    monkeypatch.setattr("margincheck.checks.search.drawing._PROVIDERS", "hypothesis.gone")
    assert check("k-as-sum")


@pytest.mark.slow
def test_a_reader_that_leaves_costs_no_report(folder, command):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*command, "verify", "k-strict-tail", "--report", "out"]
    assert subprocess.run(arguments, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert (folder / "out" / "report.html").exists()


@pytest.mark.slow
@needs_a_full_disk
def test_a_full_disk_is_one_message_and_the_counterexample_is_shown(run, command):
    ran = run("try", "--over", "spectra", "--then", "d < 3", "--save", FULL)
    assert (ran.status, "Counterexample" in ran.out, "No space" in ran.err) == (2, True, True)
    with open(FULL, "w") as full:
        done = subprocess.run([*command, "list"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


def slow_points(kind):
    rng = np.random.default_rng(0)
    if kind == "pairs":
        half = rng.normal(size=(95, 400))
        return np.r_[half, half + 1e-13 * rng.normal(size=half.shape)]
    return rng.normal(size=(150, 200)) * 10.0 ** rng.uniform(-140, 140, 200)


@pytest.mark.parametrize("kind", ["pairs", "scales"])
def test_shatter_gives_the_bracket_so_far_when_time_runs_out(run, kind):
    np.save("x.npy", slow_points(kind))
    ran = run("shatter", "x.npy", "--seconds", 0.01, "--json")
    assert (ran.status, ran.json["reason"]) == (3, "the time ran out")
    assert ran.json["margin_lower"] < ran.json["margin_upper"]


@pytest.mark.slow
def test_shatter_stops_a_step_that_cannot_stop_itself(run, saved, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only a forked worker sees the patch")
    monkeypatch.setattr(
        "margincheck.theory.shattering.fat._Finder.exhaust", lambda _: sum(iter(int, 1))
    )
    ran = run("shatter", saved("3,0\n0,3\n"), "--gamma", 1, "--fat", "--seconds", 1, "--json")
    assert (ran.json["shattered"], ran.json["fat"]["upper"]) == (True, 2)


def test_shatter_gives_the_bracket_so_far_after_ctrl_c(folder, command):
    np.save("x.npy", slow_points("scales"))
    process = started(command, "shatter", "x.npy", "--json")
    (worker,) = process.children()
    while worker.cpu_times().user < 1.5:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    found = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, found["reason"]) == (3, "it was interrupted")


def test_a_pool_that_another_thread_has_closed_starts_no_worker():
    """`complexity` works in a thread. A worker that began after Ctrl-C would hold up the exit."""
    before = psutil.Process().children()
    with workers(2) as pool:
        pass
    with pytest.raises(KeyboardInterrupt):
        pool.map([int])
    assert psutil.Process().children() == before
