"""Independent pieces of work side by side, one thread each.

Arrow, LightGBM, BLAS and scikit-learn's trees all release the GIL. Giving each piece a single thread keeps every core
busy without oversubscribing any, and makes the result the same on any number of cores.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_lock, _limit, _users = threading.Lock(), ExitStack(), 0
_libraries = cache(ThreadpoolController)
cores = cache(cpu_count)
_helpers = ThreadPoolExecutor(256, "weakcore-helper")
"""Threads start only when none is idle, and then stay: a round of boosting can take less time than starting one."""


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit belongs to the whole process, so it is lifted only when the last of several jobs ends."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def each[T, R](work: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> list[R]:
    """`work` on every item, in order. If one fails, those not yet started are dropped.

    The caller works too, and never waits for a helper that has not begun, so `work` may itself call `each`.
    """
    left, found = deque(enumerate(items)), {}

    def take_turns() -> None:
        try:
            while True:
                try:
                    place, item = left.popleft()
                except IndexError:
                    return
                found[place] = work(item)
        finally:
            left.clear()

    helpers = [_helpers.submit(take_turns) for _ in range(min(len(left), threads or cores()) - 1)]
    try:
        take_turns()
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()
    return [found[place] for place in range(len(found))]
