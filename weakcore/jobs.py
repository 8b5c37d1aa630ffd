"""Background work for many visitors: a few threads, taken in turns, with progress and cancelling."""

import logging
import threading
import time
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, Literal

from weakcore.errors import Cancelled, InputError, explain_os_error

Work = Callable[[Callable[[Any], None], threading.Event], Any]
"""Called as `work(on_event, cancel)`. It reports through the first and raises Cancelled once the second is set."""

Status = Literal["waiting", "running", "done", "failed", "cancelled"]

# Before this much is done and this long has passed, start-up costs would dominate an estimate of the time left.
MIN_SHARE_FOR_ESTIMATE = 0.03
MIN_SECONDS_FOR_ESTIMATE = 1


class Job:
    """One piece of work and all that is known about it. Any thread may read it."""

    def __init__(self, owner: str, key: str, work: Work) -> None:
        self.owner, self.key = owner, key
        self.status: Status = "waiting"
        self.events: list[Any] = []
        self.result: Any = None
        self.error = ""
        self.started = self.ended = 0.0
        self.cancel = threading.Event()
        self.finished = threading.Event()
        self._work: Work | None = work

    @property
    def active(self) -> bool:
        """Waiting or running, and not told to stop."""
        return not (self.finished.is_set() or self.cancel.is_set())

    def seconds_left(self, share_done: float) -> float | None:
        """The time left at the pace so far, or None while it is too early to say."""
        elapsed = time.monotonic() - self.started
        if self.status != "running" or share_done < MIN_SHARE_FOR_ESTIMATE or elapsed < MIN_SECONDS_FOR_ESTIMATE:
            return None
        return elapsed * (1 - share_done) / share_done

    def _run(self) -> Status:
        assert self._work is not None
        try:
            self.result = self._work(self.events.append, self.cancel)
        except Cancelled:
            return "cancelled"
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "There was not enough memory. Try fewer rows or columns, or the quick preset."
        except OSError as error:
            self.error = f"The result was not saved. {explain_os_error(error)}"
        except Exception:
            logging.getLogger(__name__).exception("A job failed")
            self.error = "Weakcore met a fault of its own. The server's log has the details."
        else:
            return "done"
        return "failed"

    def _end(self, status: Status) -> None:
        self._work = None  # the work holds its table in memory
        self.status, self.ended = status, time.monotonic()
        self.finished.set()


class JobQueue:
    """Runs at most `slots` jobs at once and one per owner. Owners take turns, so a long list delays nobody else.

    A job is found again by its owner and key until `keep` seconds after it ends.
    """

    def __init__(self, slots: int = 2, keep: float = 900) -> None:
        self._slots, self._keep = slots, keep
        self._lock = threading.RLock()
        self._jobs: dict[tuple[str, str], Job] = {}
        self._turns: dict[str, list[Job]] = {}  # waiting jobs by owner, in the order of the owners' turns
        self._busy: set[str] = set()

    def submit(self, owner: str, key: str, work: Work) -> Job:
        """Queue the work, cancelling the owner's earlier job with this key."""
        with self._lock:
            self.cancel(owner, key)
            job = self._jobs[owner, key] = Job(owner, key, work)
            self._turns.setdefault(owner, []).append(job)
            self._start_next()
            return job

    def find(self, owner: str, key: str) -> Job | None:
        return self._jobs.get((owner, key))

    def cancel(self, owner: str, key: str) -> None:
        with self._lock:
            if (job := self.find(owner, key)) is None or not job.active:
                return
            job.cancel.set()
            if job.status == "waiting":
                self._leave_queue(job)
                self._finish(job, "cancelled")

    def place(self, job: Job) -> int:
        """1 for the job that starts next, and 0 for one that is not waiting."""
        with self._lock:
            owners = sorted(self._turns, key=lambda owner: owner in self._busy)  # a busy owner goes after the others
            rounds = zip_longest(*(self._turns[owner] for owner in owners))  # in each, every owner gets one turn
            order = [waiting for turns in rounds for waiting in turns if waiting is not None]
            return order.index(job) + 1 if job in order else 0

    def _leave_queue(self, job: Job) -> None:
        self._turns[job.owner].remove(job)
        if not self._turns[job.owner]:
            del self._turns[job.owner]

    def _start_next(self) -> None:
        idle_owners = [owner for owner in self._turns if owner not in self._busy]
        free_slots = self._slots - len(self._busy)
        for owner in idle_owners[:free_slots]:
            job = self._turns[owner][0]
            self._leave_queue(job)
            self._busy.add(owner)
            job.status, job.started = "running", time.monotonic()
            threading.Thread(target=self._serve, args=(job,), name="weakcore-job", daemon=True).start()

    def _serve(self, job: Job) -> None:
        status = job._run()
        with self._lock:
            self._busy.remove(job.owner)
            if job.owner in self._turns:  # to the back of the line
                self._turns[job.owner] = self._turns.pop(job.owner)
            self._finish(job, status)
            self._start_next()

    def _finish(self, job: Job, status: Status) -> None:
        job._end(status)
        timer = threading.Timer(self._keep, self._forget, [job.owner, job.key, job.ended])
        timer.daemon = True
        timer.start()

    def _forget(self, owner: str, key: str, ended: float) -> None:
        with self._lock:
            job = self.find(owner, key)
            if job is not None and job.ended == ended:  # and not a later job with the same key
                del self._jobs[owner, key]
