"""Accuracy on public tables outside the scoreboards, beside rivals and fully labelled models.

    python -m benchmarks.accuracy [--half report] [--only SETTING ...]

The gap is Σ (full labels − ours) / Σ (full labels − best rival) over a setting's tasks. Below 1 is ahead.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import accuracy_score, f1_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.public_tasks import HALVES, PublicTask, Split
from weakcore import MultiInstanceClassifier, PartialLabelClassifier, PUClassifier

N_BAGGED = 10
"""Models in the bagging rival for PU."""


def given_prior(setting: str, split: Split) -> float | None:
    return float(split.truth.mean()) if setting == "pu" and split.truth is not None else None


def predict(setting: str, split: Split, preset: str) -> np.ndarray:
    if setting == "pll":
        return PartialLabelClassifier(preset=preset).fit(split.X, split.weak).predict(split.test_X)
    if setting in ("mil", "bags"):
        bag_model = MultiInstanceClassifier(preset=preset).fit(split.X, split.weak, bags=split.bags)
        if setting == "mil":
            return bag_model.predict(split.test_X)
        return bag_model.predict_bags(split.test_X, split.test_bags).sort_index().to_numpy() > 0.5
    model = PUClassifier(given_prior(setting, split), marking="random", metric="accuracy", preset=preset)
    return model.fit(split.X, split.weak).predict(split.test_X)


def matrices(split: Split) -> list[np.ndarray]:
    """The training and the test features as standardised numbers."""
    both = StandardScaler().fit_transform(pd.get_dummies(pd.concat([split.X, split.test_X]), dtype=float))
    return np.split(both, [len(split.X)])


def trees() -> Any:
    return LGBMClassifier(verbose=-1, n_jobs=1)


def rivals(setting: str, split: Split) -> Iterator[np.ndarray]:
    """The published method, and the best-known plain alternative."""
    yield predict(setting, split, "published")
    X, test_X = matrices(split)
    if setting.startswith("pu"):  # bagging (Mordelet and Vert, 2014)
        marked, rng = np.flatnonzero(split.weak), np.random.default_rng(0)
        samples = (np.r_[marked, rng.choice(np.flatnonzero(split.weak == 0), len(marked))] for _ in range(N_BAGGED))
        vote = np.mean([trees().fit(X[rows], split.weak[rows]).predict_proba(test_X)[:, 1] for rows in samples], axis=0)
        prior = given_prior(setting, split)
        yield vote > (0.5 if prior is None else np.quantile(vote, 1 - prior))
    elif setting == "pll":  # a network that takes every candidate as a label
        yield MLPClassifier(128, max_iter=60, random_state=0).fit(X, split.weak).predict_proba(test_X).argmax(axis=1)
    elif setting == "mil":  # trees that take each bag's label for its rows'
        yield trees().fit(X, split.weak).predict_proba(test_X)[:, 1] > (1 + split.weak.mean()) / 2
    else:  # a kernel on each bag's range of values (Gärtner and others, ICML 2002)
        ranges, test_ranges = (
            pd.DataFrame(rows).groupby(bags).agg(["min", "max"]).to_numpy()
            for rows, bags in ((X, split.bags), (test_X, split.test_bags))
        )
        label = pd.Series(split.weak, split.bags).groupby(level=0).max()
        yield make_pipeline(StandardScaler(), SVC(C=10)).fit(ranges, label).predict(test_ranges)


def fully_labelled(split: Split) -> Iterator[np.ndarray]:
    """Real bags have no true labels of rows, so a perfect answer stands in."""
    if split.truth is None:
        yield split.test_truth
        return
    X, test_X = matrices(split)
    for model in (trees(), SVC(C=10)):
        yield model.fit(X, split.truth).predict(test_X)


def measure(task: PublicTask, setting: str) -> dict[str, float]:
    """Means over the task's splits. The best rival and fully labelled model are chosen on those means."""
    metric = f1_score if setting == "mil" else accuracy_score
    scores: dict[str, list[list[float]]] = {"Weakcore": [], "Rival": [], "Full labels": []}
    for split in task.splits():
        by_role = ([predict(setting, split, "best")], rivals(setting, split), fully_labelled(split))
        for found, predictions in zip(scores.values(), by_role, strict=True):
            found.append([metric(split.test_truth, predicted.astype(int)) for predicted in predictions])
    return {role: np.mean(found, axis=0).max() for role, found in scores.items()}


def main() -> None:
    settings = ("pu", "pu-auto", "pll", "mil", "bags")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--only", nargs="+", choices=settings, default=settings)
    args = parser.parse_args()
    for setting in args.only:
        tasks = [task for task in HALVES[args.half] if task.setting == setting.removesuffix("-auto")]
        table = pd.DataFrame({task.table: measure(task, setting) for task in tasks}).T
        ours, rival, full = table.sum()
        print(f"{setting}: gap {(full - ours) / (full - rival):.2f}\n{table.round(3)}\n", flush=True)


if __name__ == "__main__":
    main()
