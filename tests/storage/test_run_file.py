import io
import json
from pathlib import Path

import msgspec.inspect
import numpy as np
import pandas as pd
import pytest
from msgspec import Struct

from tests.engine.test_runs import entries, packed
from weakcore import InputError, load_run
from weakcore.storage.archive import VERSION, dumps, loads
from weakcore.storage.run_file.run import RunRecord

RELEASED = sorted((Path(__file__).parents[1] / "engine" / "run_files").glob("*.weakcore"))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_file_saved_in_todays_version_predicts_the_same(path):
    old, rows = load_run(path), pd.read_csv(path.with_suffix(".csv"))
    data = dumps(old)
    assert json.loads(entries(data)["run.json"])["version"] == VERSION
    again = loads(data)
    np.testing.assert_array_equal(again.model.probability(rows), old.model.probability(rows))
    assert again.summary() == old.summary()


def test_the_stored_records_hold_no_class_of_the_engine():
    def classes(node):
        if isinstance(node, tuple):
            return {found for item in node for found in classes(item)}
        if not isinstance(node, Struct):
            return set()
        own = {node.cls} if hasattr(node, "cls") else set()
        return own | classes(msgspec.structs.astuple(node))

    modules = {cls.__module__ for cls in classes(msgspec.inspect.type_info(RunRecord))}
    assert {module for module in modules if not module.startswith("weakcore.storage.run_file.")} == {"numpy"}


@pytest.mark.parametrize("array", [np.array([{"a": 1}], object), np.array(["text"])], ids=["pickle", "text"])
def test_an_array_of_anything_but_numbers_is_refused(array):
    files = entries(dumps(load_run(RELEASED[0])))
    np.save(saved := io.BytesIO(), array, allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        loads(packed(files | {"arrays/0.npy": saved.getvalue()}))
