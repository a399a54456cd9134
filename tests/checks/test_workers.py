import os
import sys
import time

import joblib

from margincheck.checks.running.workers import workers


def test_replacing_a_worker_that_has_grown_is_silent(recwarn):
    def grow():
        sys.ballast = [*getattr(sys, "ballast", []), b"x" * 400_000_000]
        time.sleep(1.1)  # joblib looks at a worker's memory once a second
        return os.getpid()

    with workers(2):
        pids = joblib.Parallel(batch_size=1)(joblib.delayed(grow)() for _ in range(6))
    assert len(set(pids)) > 2
    assert [str(warning.message) for warning in recwarn] == []
