from threading import Event

import pytest

from surrogate_core.domain.errors import WorkerError
from surrogate_core.ui.state.jobs import OUT_OF_MEMORY, UNEXPECTED, Jobs, Work


def test_outcomes_arrive_one_by_one_while_the_job_runs(finish):
    jobs, accepted, first_out, go_on = Jobs(), [], Event(), Event()

    def produce(progress):
        yield 1
        first_out.set()
        go_on.wait(300)
        yield 2

    jobs.start(Work.SWEEP, produce, accepted.append)
    assert first_out.wait(300)
    jobs.collect()
    assert (accepted, list(jobs.running)) == ([1], [Work.SWEEP])
    go_on.set()
    finish(jobs)
    assert accepted == [1, 2]


def test_a_new_job_stops_the_earlier_one_of_its_kind(finish):
    jobs, accepted = Jobs(), []

    def endless(progress):
        while True:
            progress(0.5, "Working")

    jobs.start(Work.ANALYSIS, endless, accepted.append)
    earlier = jobs.running[Work.ANALYSIS]
    jobs.start(Work.ANALYSIS, lambda progress: ["new"], accepted.append)
    finish(jobs)
    earlier.wait(300)
    assert earlier.finished
    assert (accepted, jobs.endings) == (["new"], {})


def test_a_cancelled_job_delivers_nothing_even_if_it_had_finished():
    jobs, accepted = Jobs(), []
    jobs.start(Work.ANALYSIS, lambda progress: ["late"], accepted.append)
    jobs.running[Work.ANALYSIS].wait(300)
    jobs.cancel(Work.ANALYSIS)
    jobs.collect()
    assert accepted == []
    assert jobs.endings[Work.ANALYSIS].cancelled


@pytest.mark.parametrize(
    ("error", "message"),
    [(WorkerError("It died."), "It died."), (MemoryError(), OUT_OF_MEMORY), (KeyError("secret"), UNEXPECTED)],
)
def test_a_failure_becomes_a_message(finish, error, message):
    def produce(progress):
        raise error

    jobs = Jobs()
    jobs.start(Work.ANALYSIS, produce, print)
    finish(jobs)
    assert jobs.endings[Work.ANALYSIS].message == message
