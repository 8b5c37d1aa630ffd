"""Synthetic business-like tables of any shape, made afresh for timing."""

import numpy as np
import pandas as pd

from weakcore.labels import KINDS
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.reading import Truth
from weakcore.labels.targets import MULTICLASS
from weakcore.runs.spec import Spec


def make_table(
    method: str,
    rows: int,
    seed: int = 0,
    *,
    columns: int = 30,
    classes: int = 6,
    levels: int = 40,
    positives: float = 0.15,
    largest_bag: int | None = None,
) -> tuple[pd.DataFrame, Spec]:
    """An id, numbers with blanks, six categories, a date, a weak label and its truth. One seed gives one population."""
    rules, rng, kind = np.random.default_rng(seed), np.random.default_rng([seed, rows]), KINDS[method]
    width = classes if kind.target.has_names else 1
    X = rng.standard_normal((rows, columns - 8), np.float32)
    counts = (2, 3, 5, 8, 12, levels)
    codes = [(rng.random(rows) ** 2 * count).astype(int) for count in counts]
    drivers = np.c_[X[:, :8], X[:, 0] * X[:, 1], abs(X[:, 2]) * 2 - 1.6]
    score = drivers @ rules.standard_normal((10, width), np.float32) + 0.5 * rng.standard_normal(
        (rows, width), np.float32
    )
    score += sum(
        rules.standard_normal((count, width), np.float32)[code] / 2 for count, code in zip(counts, codes, strict=True)
    )
    cut = score.max(1, keepdims=True)
    if kind.target is not MULTICLASS:
        cut = np.quantile(score, 1 - min(positives, 3 / width), axis=0)
    truth = Truth(score >= cut, np.ones(rows, bool), tuple(f"class {k}" for k in range(width)))
    sliders = {name: slider.default for name, slider in kind.sliders.items()} | {"extra": 1.5 / width}
    labels = kind.weaken(truth, sliders, rng)
    if largest_bag:
        sizes = np.exp(rng.uniform(0, np.log(largest_bag), rows // 100)).astype(int)
        bag = np.repeat(np.arange(len(sizes)), sizes)[:rows]
        labels = Bags.from_rows(truth.values, bag)

    frame = pd.DataFrame(X.astype(float).round(3)).add_prefix("measure_")
    frame["measure_3"] = (100 * np.exp(frame["measure_3"])).round(2)
    frame["measure_4"] = frame["measure_4"].where(rng.random(rows) > 0.1)
    other: dict[str, pd.Series] = {
        f"kind_{j}": pd.Series(code).astype("str").radd("type ") for j, code in enumerate(codes)
    }
    other["opened"] = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D"))
    other["id"] = pd.Series(np.arange(rows)).astype("str").radd("C-")
    frame = pd.concat([frame, pd.DataFrame(other), kind.as_columns(labels)], axis=1).assign(
        truth=kind.target.spell(truth.values, truth.classes)
    )
    marks = kind.as_marks(labels)
    return frame, Spec(method=method, label=marks.label, truth=("truth",), bag=marks.bag)
