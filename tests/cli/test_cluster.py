import asyncio
import json
import subprocess
import time

import pytest
from distributed import Client, LocalCluster


@pytest.fixture
def cluster(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as started,
        Client(started) as client,
    ):
        yield started, client


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "upper-bound", "k-as-sum", "l1-l2-gap", "eigenvalue-lemma", "set-upper-bound"],
        ["complexity", "--distribution", "flat", "--k", "24"],
    ],
    ids=["verify", "complexity"],
)
def test_losing_a_worker_midway_changes_nothing(cluster, command, spawn, arguments):
    started, client = cluster
    remote = [*command, *arguments, "--json", "--scheduler", started.scheduler_address]
    with subprocess.Popen(remote, stdout=subprocess.PIPE) as process:
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert process.poll() is None
            time.sleep(0.01)
        (nanny,) = (each for each in started.workers.values() if each.worker_address == busy[0])
        nanny.status = nanny.status.closing_gracefully  # so that it starts no replacement
        asyncio.run_coroutine_threadsafe(kill(nanny), started.loop.asyncio_loop).result(60)
        found = json.loads(process.communicate(timeout=600)[0])
    assert (process.returncode, len(client.nthreads())) == (0, 1)
    assert found == spawn(*arguments, "--json", "--jobs", 1).json


@pytest.mark.slow
def test_a_paper_is_refereed_on_a_cluster(cluster, run, saved):
    lemma = r"\begin{{lemma}} Let $x > 0$. Then $x + 1/x \ge {}$. \end{{lemma}}".format
    paper = saved(lemma(2) + lemma(3), "paper.tex")
    ran = run("referee", paper, "--json", "--scheduler", cluster[0].scheduler_address)
    assert [result["verdict"] for result in ran.json["results"]] == ["held", "refuted"]


async def kill(nanny):
    await nanny.process.process.kill()
