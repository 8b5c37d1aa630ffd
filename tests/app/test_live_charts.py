import numpy as np
import pytest
from msgspec import structs

from weakcore.charts import complement
from weakcore.charts.curves import MOST_POINTS, curve_chart
from weakcore.charts.labels import map_chart, summary_chart
from weakcore.events import Layer, Point
from weakcore.labels.kind import Summary


def layer(number, cells, flagged):
    two = np.array([1, 1])
    return Layer(number, two, two + 1, two * 3.0, np.array(flagged), two, two * 0, np.array(cells))


def test_a_long_curve_is_thinned_but_ends_at_its_last_point():
    points = [Point("weak", step, {"f1": step / 5000}, {}) for step in range(1, 5001)]
    [trace] = curve_chart(points, "f1", "F1").data
    assert len(trace.x) <= MOST_POINTS
    assert (trace.x[-1], trace.y[-1]) == (5000, 1)


def test_the_map_of_a_large_table_is_bounded_and_keeps_rare_positives():
    positive = np.arange(200_000) % 10_000 == 0
    unlabelled, marked = map_chart(lambda rows: np.zeros((len(rows), 2)), positive).data
    assert len(unlabelled.x) <= 3000
    assert len(marked.x) == 20


def test_cells_are_recorded_added_or_withdrawn_and_flags_are_dated():
    recorded = np.array([[1, 0], [0, 1], [0, 0]], bool)
    layers = [layer(1, [[0, 1], [2, 0]], [False, False]), layer(2, [[2, 0], [2, 1]], [True, False])]
    assert complement.cell_states(layers, recorded, np.arange(3)).tolist() == [[1, 3], [0, 1], [2, 2]]
    assert complement.bounds_chart(layers, "ab").layout.yaxis2.ticktext == (
        "2 of 3, flag at layer 2",
        "2 of 3, no flag",
    )


def test_users_text_stays_text_in_a_chart():
    assert summary_chart(Summary("", "", {"<b>x</b>": 1})).data[0].x == ("&lt;b&gt;x&lt;/b&gt;",)


@pytest.mark.parametrize(
    ("helps", "words"),
    [([True, False], "No further layer helped"), ([True, True, False], "Layer 3 did not"), ([True, True], "uses 2")],
)
def test_the_page_says_which_layers_are_used(helps, words):
    untested = [layer(number, [[0, 1]], [False, False]) for number in range(1, len(helps) + 1)]
    tested = [structs.replace(one, helps=verdict) for one, verdict in zip(untested, helps, strict=True)]
    assert words in complement.layers_used(tested)
    assert complement.layers_used(untested) == ""
