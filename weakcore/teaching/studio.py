"""Films for a whole class: each is shot once, however many watch it, and a new one goes ahead of older ones."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import NamedTuple, Protocol

from weakcore.jobs import Job, JobQueue
from weakcore.teaching.film import Film
from weakcore.teaching.scene import Experiment


class Script(Hashable, Protocol):
    def experiment(self) -> Experiment: ...


class Showing(NamedTuple):
    film: Film
    job: Job
    viewers: set[str]


class Studio:
    """Keeps the `keep` films that were asked for last. Of those being shot, the one with the fewest stills runs."""

    def __init__(self, keep: int = 64) -> None:
        self._keep, self._queue = keep, JobQueue(slots=keep, keep=1)
        self._turn = threading.Condition()
        self._showings: dict[Script, Showing] = {}
        self._shooting: list[Film] = []

    def watch(self, viewer: str, script: Script) -> Showing:
        """Find or start the script's film. The viewer's last one is cancelled, unless it is done or others watch it."""
        with self._turn:
            showing = self._showings.pop(script, None) or self._start(Film(script.experiment()))
            for other, (film, job, viewers) in list(self._showings.items()):
                viewers.discard(viewer)
                if len(self._showings) >= self._keep or (job.active and not viewers):
                    self._queue.cancel(film.id, "film")
                    del self._showings[other]
            showing.viewers.add(viewer)
            self._showings[script] = showing
            self._turn.notify_all()
            return showing

    def _start(self, film: Film) -> Showing:
        def work(_: object, cancel: threading.Event) -> None:
            def my_turn() -> bool:
                return cancel.is_set() or film is min(self._shooting, key=lambda other: len(other.stills))

            def pause() -> None:
                with self._turn:
                    self._turn.notify_all()
                    self._turn.wait_for(my_turn)

            with self._turn:
                self._shooting.append(film)
            try:
                film.shoot(pause, cancel)
            finally:
                with self._turn:
                    self._shooting.remove(film)
                    self._turn.notify_all()

        return Showing(film, self._queue.submit(film.id, "film", work), set())
