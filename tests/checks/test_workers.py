"""Jobs that wait for others."""

from contextlib import closing
from functools import partial

import pytest

from margincheck.checks.running.jobs import Waiting, Workers
from margincheck.checks.running.processes import Processes


class _Here(Workers):
    """Runs jobs in this process, and so in the waves that a cluster has."""

    count = 1

    def each(self, jobs, on_done, seconds=None):
        for position, job in enumerate(jobs):
            on_done(position, job(lambda draft: None))

    def close(self):
        pass


@pytest.mark.parametrize("new_pool", [_Here, partial(Processes, 2)])
def test_a_job_is_made_from_the_answers_that_it_needs(new_pool):
    needs, answers = [[3, 2], [], [3], [1]], {}

    def job_for(position):
        total = 1 + sum(answers[each] for each in needs[position])
        return lambda keep: total

    jobs = [Waiting(partial(job_for, position), own) for position, own in enumerate(needs)]
    with closing(new_pool()) as pool:
        pool.each_when_ready(jobs, answers.__setitem__)
    assert answers == {1: 1, 3: 2, 2: 3, 0: 6}
