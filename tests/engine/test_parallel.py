import threading

import pytest

from weakcore.parallel import each


def test_results_keep_their_order_however_deep_the_calls_go():
    found = each(lambda a: each(lambda b: each(lambda c: (a, b, c), range(7), 7), range(7), 7), range(7), 7)
    assert found == [[[(a, b, c) for c in range(7)] for b in range(7)] for a in range(7)]
    assert each(str, []) == []


@pytest.mark.parametrize("in_caller", [True, False])
def test_a_failure_waits_for_work_under_way_and_drops_the_rest(in_caller):
    caller, together, begun, ended = threading.current_thread(), threading.Barrier(2), [], []

    def work(item):
        begun.append(item)
        if item < 2:
            together.wait(30)
            if (threading.current_thread() is caller) == in_caller:
                raise KeyError(item)
        threading.Event().wait(0.01)
        ended.append(item)

    with pytest.raises(KeyError):
        each(work, range(1000), 2)
    assert len(ended) + 1 == len(begun) < 1000
