"""Which learners each preset blends, and how much work they get. Work is counted in rows, rounds and steps."""

from functools import partial
from typing import NamedTuple

from weakcore.learners.basis import Basis
from weakcore.learners.boosting import Boosting, PublishedBoosting
from weakcore.learners.budgets import PLENTY, effort
from weakcore.learners.learner import Learner
from weakcore.learners.linear import Linear
from weakcore.learners.network import Network, NetworkSettings
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.scaling import Scaler
from weakcore.learners.screening import screen, screened
from weakcore.settings import Settings


class Range(NamedTuple):
    least: float
    most: float

    def clip(self, value: float) -> float:
        return min(max(value, self.least), self.most)


class TreeBudget(NamedTuple):
    trees: int
    """In one fold. A round has a tree for each output, so many classes get fewer rounds."""
    rounds: Range
    cell_visits: float
    """Over all trees and folds. It sets the rows that a fold learns from."""
    least_rows: int
    leaves_with_plenty: int
    """In a tree, where labels are plentiful."""
    binning_rows: Range
    """The sample from which the bins' edges are read."""


class NetworkBudget(NamedTuple):
    hidden_units: int
    """In each of two layers."""
    learning_rate: float
    batch_rows: int
    n_checkpoints: int
    most_steps: int
    noise: float
    """As in `NetworkSettings`. Much would blur a small class into the large one round it, but it keeps a long training
    on scarce labels of several classes from memorising."""
    effort_power: float = 1
    """A long table multiplies the most steps by its `effort` to this power."""
    most_epochs: int = 60
    multiplications: float | None = None
    """Over all steps and folds, so that wide tables get fewer steps."""


class Preset(NamedTuple):
    trees: TreeBudget
    networks: dict[tuple[str, str], NetworkBudget]
    """By whether there are "one" or "several" outputs, and whether labels are "few marks", "scarce" or "plentiful"."""
    plentiful_rows: int
    """Labels count as plentiful only in a table of more rows than this."""
    linear: bool


# These were tuned on public benchmarks, for the best score within the preset's wait.
PRESETS = {
    "best": Preset(
        TreeBudget(600, Range(8, 200), 7.5e8, 12_000, 31, Range(1000, 4000)),
        {
            ("one", "few marks"): NetworkBudget(64, 0.01, 128, 8, 1500, 0.3, most_epochs=30, multiplications=2e11),
            ("one", "scarce"): NetworkBudget(128, 0.006, 128, 8, 3000, 0.3, multiplications=2e11),
            ("one", "plentiful"): NetworkBudget(128, 0.008, 256, 8, 1600, 0.3, multiplications=3e11),
            ("several", "scarce"): NetworkBudget(128, 0.006, 128, 8, 6000, 0.8, effort_power=0.5, multiplications=2e11),
            ("several", "plentiful"): NetworkBudget(
                256, 0.0045, 256, 8, 3300, 0.5, effort_power=0.5, multiplications=3e11
            ),
        },
        plentiful_rows=12_000,
        linear=True,
    ),
    "quick": Preset(
        TreeBudget(150, Range(8, 24), 2.5e7, 5000, 15, Range(1000, 1000)),
        {
            ("one", "few marks"): NetworkBudget(64, 0.015, 128, 2, 200, 0.5),
            ("one", "scarce"): NetworkBudget(64, 0.015, 128, 2, 200, 0.5),
            ("one", "plentiful"): NetworkBudget(64, 0.015, 256, 2, 200, 0.5),
            ("several", "scarce"): NetworkBudget(128, 0.015, 128, 2, 600, 0.5),
            ("several", "plentiful"): NetworkBudget(128, 0.015, 256, 2, 600, 0.5),
        },
        plentiful_rows=0,
        linear=False,
    ),
}
PUBLISHED_ROUNDS = 100
"""LightGBM's default."""

TREE_PARAMS = {"max_bin": 63, "min_data_in_bin": 1, "lambda_l2": 1, "max_delta_step": 2}
"""Few bins are quick. A weak likelihood's curvature can be tiny, so a leaf's step is both penalised and capped."""
LEAVES = 15
TOTAL_STEP, LEARNING_RATE = 12, Range(0.12, 0.4)
"""The learning rate is the total over the rounds, so fewer rounds take longer steps."""
LEAST_LEAVES, LEAF_ROWS = 20, Range(1, 10)
"""A leaf holds ten rows, or fewer where the table would otherwise not fill this many."""
COLUMNS_A_TREE, COLUMN_SHARE, FEW_COLUMNS = 150, Range(0.15, 0.4), 8
"""A tree sees a random share of the columns, which is quicker and varies the trees, unless there are few."""
ROW_UPKEEP = 30
"""A row's gradient and bookkeeping cost as much as visiting so many of its cells."""
BINNING_CELLS = 2e6
PILOT_ROUNDS, PILOT_ROWS = 16, 12_000
"""At the highest learning rate, these give a ranking that is good enough to read a prior from."""

LINEAR_CELLS, LINEAR_ROWS = 100_000, Range(4000, 12_500)
"""The linear model learns from so many label cells. It has few parameters, and more rows would hardly move them."""

FEW_MARKS = 800
"""With no more, the smoothest boundary is often the best. A kernel model finds it, and a small network is enough."""
N_LANDMARKS = 200
"""Of that kernel: about as many numbers as so few marks can settle. It takes the linear model's place, unless there
are more features than this, which it could not span."""

LEAST_STEPS = 200
NOISE_WITH_HIDDEN_POSITIVES = 0.7
"""In place of the budget's: a few marked rows among their like are easy to memorise."""
SHARE_BESIDE_TEXT = 0.4
"""Of the network's work on a long table with free text. The rest pays for the text models, which gain more."""
OPTIMISER_COST = 60
"""Updating a weight costs as much as passing so many rows through it."""


def boosting(problem: Problem, settings: Settings) -> Learner:
    """The learner whose curve is live."""
    if settings.preset == "published":
        return PublishedBoosting(problem, settings.rounds or PUBLISHED_ROUNDS, settings)
    return screened(problem, partial(_trees, budget=PRESETS[settings.preset].trees, n_rounds=settings.rounds))


def pilot(problem: Problem, settings: Settings) -> Learner:
    """A first ranking to read the prior from. Only the published method, which never revises it, needs a good one."""
    if settings.preset == "published":
        return boosting(problem, Settings())

    def hasty_trees(problem: Problem) -> Boosting:
        usual = _trees(problem, PRESETS[settings.preset].trees)
        params = usual.params | {"learning_rate": LEARNING_RATE.most}
        learner = Boosting(problem, PILOT_ROUNDS, min(usual.most_rows, PILOT_ROWS), params)
        learner.judged_every = PILOT_ROUNDS
        return learner

    return screened(problem, hasty_trees)


def others(problem: Problem, settings: Settings) -> list[Learner]:
    """The learners that may join the boosted trees."""
    preset = PRESETS[settings.preset]
    smooth = _kernel if _has_few_marks(problem) and problem.X.shape[1] <= N_LANDMARKS else _linear
    learners = [screened(problem, smooth)] if preset.linear else []
    learners.append(screened(problem, partial(_network, preset=preset)))
    if screen(problem):  # it can't see interactions or a signal spread thin, so cheap learners get every column too
        learners.append(_trees(problem, PRESETS["quick"].trees, settings.rounds))
        if preset.linear:
            learners.append(_linear(problem))
    return learners


def _trees(problem: Problem, budget: TreeBudget, n_rounds: int | None = None) -> Boosting:
    """The user's `n_rounds` limits the rounds, and leaves the learning rate and the rows as they would be."""
    labels, (n_rows, n_features) = problem.labels, problem.X.shape
    usual_rounds = int(budget.rounds.clip(budget.trees / labels.n_outputs))
    visits_a_row = usual_rounds * labels.n_outputs * len(problem.folds) * (n_features + ROW_UPKEEP)
    most_rows = max(int(budget.cell_visits / visits_a_row), budget.least_rows)
    params = TREE_PARAMS | {
        "learning_rate": LEARNING_RATE.clip(TOTAL_STEP / usual_rounds),
        "num_leaves": LEAVES if labels.n_labels < PLENTY else budget.leaves_with_plenty,
        "min_data_in_leaf": int(LEAF_ROWS.clip(n_rows // LEAST_LEAVES)),
        "bin_construct_sample_cnt": int(budget.binning_rows.clip(BINNING_CELLS / n_features)),
        "feature_fraction": COLUMN_SHARE.clip(COLUMNS_A_TREE / n_features) if n_features > FEW_COLUMNS else 1,
    }
    return Boosting(problem, n_rounds or usual_rounds, int(most_rows * effort(labels)), params)


def _has_few_marks(problem: Problem) -> bool:
    return problem.labels.hides_positives and problem.labels.n_labels <= FEW_MARKS


def _linear(problem: Problem, basis: Basis | None = None) -> Learner:
    most_rows = int(LINEAR_ROWS.clip(LINEAR_CELLS // problem.labels.n_outputs))
    return Linear(problem, basis or Basis(_scaler(problem)), most_rows)


def _kernel(problem: Problem) -> Learner:
    return _linear(problem, Basis.kernel(_scaler(problem), problem.X, N_LANDMARKS, problem.rng(Stream.LANDMARKS)))


def _network(problem: Problem, preset: Preset) -> Learner:
    labels, (n_rows, n_features) = problem.labels, problem.X.shape
    outputs = "one" if labels.n_outputs == 1 else "several"
    plentiful = labels.n_labels > PLENTY and n_rows > preset.plentiful_rows
    supply = "few marks" if _has_few_marks(problem) else "plentiful" if plentiful else "scarce"
    budget = preset.networks[outputs, supply]
    units, batch_rows = budget.hidden_units, budget.batch_rows
    most_steps = budget.most_steps * effort(labels) ** budget.effort_power
    n_steps = budget.most_epochs * n_rows / batch_rows
    if budget.multiplications:
        hidden_weights = units * (n_features + units)
        step_cost = batch_rows * (hidden_weights + units * labels.n_outputs) + OPTIMISER_COST * hidden_weights
        affordable = budget.multiplications * effort(labels) / step_cost / len(problem.folds)
        if plentiful and problem.texts:
            affordable *= SHARE_BESIDE_TEXT
        n_steps = min(n_steps, affordable)
    n_steps = Range(LEAST_STEPS, most_steps).clip(n_steps)
    noise = NOISE_WITH_HIDDEN_POSITIVES if labels.hides_positives else budget.noise
    settings = NetworkSettings(
        (units, units), int(n_steps), batch_rows, budget.n_checkpoints, budget.learning_rate, noise
    )
    return Network(problem, _scaler(problem), settings)


def _scaler(problem: Problem) -> Scaler:
    if "scaler" not in problem.cache:
        problem.cache["scaler"] = Scaler.fit(problem.X, problem.rng(Stream.SCALER))
    return problem.cache["scaler"]
