"""Keeping slow results at hand."""

import threading
from collections.abc import Callable
from typing import Any


class Memory:
    """The latest value of each of a few slow computations."""

    def __init__(self) -> None:
        self._memory: dict[str, tuple[object, Any]] = {}
        self._computing = threading.RLock()

    def remember[T](self, name: str, depends_on: object, compute: Callable[[], T]) -> T:
        """`compute()`, kept under `name` until `depends_on` differs."""
        with self._computing:
            memory = self._memory
            if name not in memory or memory[name][0] != depends_on:
                memory.pop(name, None)
                memory[name] = depends_on, compute()
            return memory[name][1]

    def forget(self) -> None:
        self._memory = {}
