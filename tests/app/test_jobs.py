import errno
import threading
import weakref

import pytest

from weakcore.errors import Cancelled, InputError
from weakcore.jobs import JobQueue

WAIT = 30


def held(gate):
    return lambda on_event, cancel: gate.wait(WAIT)


def until_cancelled(on_event, cancel):
    cancel.wait(WAIT)
    raise Cancelled


def test_events_and_result_reach_only_the_owner():
    queue = JobQueue()
    job = queue.submit("a", "k", lambda on_event, cancel: on_event("half") or 7)
    assert job.finished.wait(WAIT)
    assert (job.status, job.events, job.result) == ("done", ["half"], 7)
    assert queue.find("a", "k") is job
    assert queue.find("b", "k") is None


def test_owners_take_turns_in_the_order_shown():
    queue, gate, order = JobQueue(slots=1), threading.Event(), []
    queue.submit("a", "a0", held(gate))
    jobs = {
        key: queue.submit(key[0], key, lambda *_, key=key: order.append(key)) for key in ["a1", "a2", "b1", "b2", "c1"]
    }
    shown = sorted(jobs, key=lambda key: queue.place(jobs[key]))
    gate.set()
    assert all(job.finished.wait(WAIT) for job in jobs.values())
    assert order == shown == ["b1", "c1", "a1", "b2", "a2"]


def test_one_owner_never_takes_every_slot():
    queue, gate = JobQueue(slots=2), threading.Event()
    jobs = [queue.submit(owner, key, held(gate)) for owner, key in ["a1", "a2", "b1", "c1"]]
    assert [job.status for job in jobs] == ["running", "waiting", "running", "waiting"]
    gate.set()


def test_cancelling_a_waiting_and_a_running_job():
    queue = JobQueue(slots=1)
    running, waiting = queue.submit("a", "k", until_cancelled), queue.submit("b", "k", lambda *_: 1)
    queue.cancel("b", "k")
    assert (waiting.status, queue.place(waiting)) == ("cancelled", 0)
    replacement = queue.submit("a", "k", lambda *_: 2)
    assert replacement.finished.wait(WAIT)
    assert (running.status, waiting.result, replacement.result) == ("cancelled", None, 2)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("No positives."), "No positives."),
        (MemoryError(), "memory"),
        (KeyError("/secret"), "own"),
        (OSError(errno.ENOSPC, "No space", "/secret"), "not saved. The disk is full"),
    ],
)
def test_a_failed_job_says_why_and_harms_nobody(error, message):
    def fail(on_event, cancel):
        raise error

    queue = JobQueue(slots=1)
    bad, good = queue.submit("a", "k", fail), queue.submit("b", "k", lambda *_: 1)
    assert good.finished.wait(WAIT)
    assert (bad.status, good.status) == ("failed", "done")
    assert message in bad.error
    assert "secret" not in bad.error


def test_memory_is_given_back():
    class Large:
        pass

    queue, table, result = JobQueue(keep=0.01), Large(), Large()
    freed = threading.Semaphore(0)
    for thing in (table, result):
        weakref.finalize(thing, freed.release)
    queue.submit("a", "k", lambda *_, table=table, result=result: result)
    del table, result, thing
    assert freed.acquire(timeout=WAIT)
    assert freed.acquire(timeout=WAIT)
    assert queue.find("a", "k") is None
