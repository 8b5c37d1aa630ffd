"""The default model without each of its parts in turn.

`scores_without_each` takes any function that fits an estimator and scores it, so it serves any set of tasks.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

from weakcore.labels.recorded import marking, propensity
from weakcore.learners import bag_level, ensemble, families
from weakcore.learners.lcforest import growing
from weakcore.learners.stopping import BestStage, best_stage

LEARNERS = ("boosted trees", "linear model", "kernel model", "neural network")


def without_learner(name: str) -> AbstractContextManager[Any]:
    """It is left out of the blend. The boosted trees still give the first estimate of the prior."""
    blend = ensemble.blend

    def blend_the_others(problem: Any, trained: list[BestStage]) -> Any:
        return blend(problem, [one for one in trained if not one.learner.name.startswith(name)])

    return patch.object(ensemble, "blend", blend_the_others)


def without_cascade_member(place: int) -> AbstractContextManager[Any]:
    """Its weight is held at 0. Members are the earlier layers, two forests, the kernel ridge and the linear ridge."""
    least_squares = growing._least_squares

    def with_zero_weight(moments: Any) -> Any:
        moments = moments.copy()
        moments[place] = moments[:, place] = 0
        return least_squares(moments)

    return patch.object(growing, "_least_squares", with_zero_weight)


PARTS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    **{name: lambda name=name: without_learner(name) for name in LEARNERS},  # type: ignore[misc]
    "allowing for bias": lambda: patch.object(marking, "prior_over_curves", lambda *_: {propensity.AT_RANDOM: 1.0}),
    "text model": lambda: patch.object(families, "join_texts", lambda _, learned, *__: learned),
    "learners of bags' ranges": lambda: patch.object(bag_level, "MOST_BAGS", 0),
    "deeper layers": lambda: patch.object(growing, "_improves", lambda *_: False),
    "random forest": lambda: without_cascade_member(1),
    "extra trees": lambda: without_cascade_member(2),
    "kernel ridge": lambda: without_cascade_member(3),
    "linear ridge": lambda: without_cascade_member(4),
}


def scores_without_each(fit_and_score: Callable[[], tuple[Any, float]], parts: list[str]) -> dict[str, float]:
    """The score with "nothing" removed, and without each of these parts. The blend's learners are trained only once."""
    trained: dict[int, BestStage] = {}
    n_calls = 0

    def train_once(*args: Any, **options: Any) -> BestStage:
        nonlocal n_calls
        n_calls += 1
        if n_calls not in trained:
            trained[n_calls] = best_stage(*args, **options)
        return trained[n_calls]

    with patch.object(ensemble, "best_stage", train_once):
        model, whole = fit_and_score()
        scores = {"nothing": whole}
        for part in parts:
            shares = [learner.weight for learner in model.learners_ if learner.name.startswith(part)]
            if part in LEARNERS and not any(shares):
                scores |= {part: whole} if shares else {}
                continue
            n_calls = 0
            with PARTS[part]():
                scores[part] = fit_and_score()[1]
    return scores
