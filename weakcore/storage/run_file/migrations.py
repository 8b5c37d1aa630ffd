"""Run files of released versions, brought to today's one version at a time. Nothing here touches the engine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from weakcore.storage.run_file.evaluation import (
    evaluation_from_version_2,
    measured_from_version_2,
)
from weakcore.storage.run_file.labels import labels_from_version_2
from weakcore.storage.run_file.record import Document
from weakcore.storage.run_file.spec import options_from_version_1, options_from_version_2


def migrate(run: Document, version: int, read_entry: Callable[[str], bytes]) -> Document:
    """The `run` of a file of version 1 or 2, laid out as `RunRecord` is."""
    run = _with_arrays(run, read_entry)
    if version == 1:
        run = _from_version_1(run)
    return _from_version_2(run)


def _with_arrays(node: Any, read_entry: Callable[[str], bytes]) -> Any:
    """Versions 1 and 2 kept an array's raw bytes in an entry, and {"file", "dtype", "shape", "order"} in its place."""
    if isinstance(node, list):
        return [_with_arrays(item, read_entry) for item in node]
    if not isinstance(node, dict):
        return node
    if not isinstance(node.get("shape"), list):  # where the keys are a user's column names, no value is a list
        return {key: _with_arrays(value, read_entry) for key, value in node.items()}
    dtype = np.dtype(node["dtype"])
    if dtype.kind not in "biuf":
        raise ValueError("not an array of numbers")
    flat = np.frombuffer(bytearray(read_entry(node["file"])), dtype)
    return flat.reshape(node["shape"], order=node["order"])


def _from_version_1(run: Document) -> Document:
    source = run["source"] | {"options": options_from_version_1(run["source"]["options"])}
    return run | {"source": source}


def _marked_at_random(spec: Document) -> Document:
    """Version 2 took the marks of PU and LCForest to be random, so that is what its runs were trained with."""
    if spec["method"] not in ("pu", "lcforest"):
        return spec
    return spec | {"settings": spec["settings"] | {"marking": "random"}}


def _from_version_2(run: Document) -> Document:
    fit = run["fit"]
    model = fit["model"]
    return {
        "spec": _marked_at_random(run["spec"]),
        "source": run["source"] | {"options": options_from_version_2(run["source"]["options"])},
        "labels": labels_from_version_2(fit),
        "features": model["features"],
        "scorer": model["scorer"],
        "bag_scorer": model["bags"],
        "threshold": model["threshold"],
        "user_threshold": run.get("threshold"),
        "held_out": fit["held"],
        "evaluation": evaluation_from_version_2(run),
        "rows_used": fit["rows_used"],
        "measured": measured_from_version_2(run),
        "points": run["points"],
        "learners": fit["tried"],
        "layers": fit["layers"],
        "probability": run["probability"],
        "bag_probability": run["bag_probability"],
        "influence": run["influence"],
    }
