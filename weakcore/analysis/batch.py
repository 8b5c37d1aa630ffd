"""Several fits side by side, with progress."""

from collections.abc import Callable, Sequence
from itertools import count

from weakcore.learners.callback import Callback
from weakcore.parallel import cores, each


def each_with_progress[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], callback: Callback, noun: str
) -> list[Result]:
    """`work` on every item. It sees to cancelling, and uses two cores itself."""
    finished = count(1)

    def report(n_done: int) -> None:
        callback.on_progress(n_done / max(len(items), 1), f"{n_done} of {len(items)} {noun} done")

    def reported(item: Item) -> Result:
        result = work(item)
        report(next(finished))
        return result

    report(0)
    return each(reported, items, max(2, cores() // 2))
