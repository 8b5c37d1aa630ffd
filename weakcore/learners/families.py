"""The ways of learning that a kind of label can name as its `learner`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from weakcore.labels.kind import Kind
from weakcore.learners import budgets, ensemble
from weakcore.learners.bag_level import learn_bags
from weakcore.learners.bag_pilot import with_clustering
from weakcore.learners.budgets import Budget
from weakcore.learners.callback import Callback
from weakcore.learners.lcforest import growing
from weakcore.learners.problem import Problem
from weakcore.learners.step import Learned, Step
from weakcore.learners.text.joining import join_texts
from weakcore.settings import Settings


class Family(NamedTuple):
    learn: Callable[[Problem, Settings, Callback], Learned]
    steps: Callable[[Problem, Settings], Iterator[Step]]
    """The live learner alone, step by step, for a curve to compare with."""
    budgets: Mapping[str, Budget]
    """By preset."""
    step_name: str
    slow_steps: bool = False
    """A step takes seconds on a long table, and needs every fold."""


def _learn_blend(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    return join_texts(problem, ensemble.learn(problem, settings, callback), settings, callback)


def _learn_cascade(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    return join_texts(problem, growing.learn(problem, settings, callback), settings, callback)


def _learn_with_bag_model(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    learned = _learn_blend(with_clustering(problem, settings, callback), settings, callback)
    bags = learn_bags(replace(problem, labels=learned.labels), learned.held_out_scores, settings)
    return learned._replace(bags=bags)


FAMILIES = {
    "blend": Family(_learn_blend, ensemble.steps, budgets.BLEND, "Round"),
    "blend with a bag model": Family(_learn_with_bag_model, ensemble.steps, budgets.BLEND, "Round"),
    "cascade": Family(_learn_cascade, growing.steps, budgets.CASCADE, "Layer", slow_steps=True),
}


def family_of(kind: Kind) -> Family:
    return FAMILIES[kind.learner]
