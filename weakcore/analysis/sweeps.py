"""How the scores, the flagged share and the verdict move with a setting that the user may have got wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple, TypeVar, cast

import numpy as np
from msgspec import Struct, structs

from weakcore.errors import InputError
from weakcore.evaluation.intervals import DRAWS, intervals, scores_of
from weakcore.evaluation.verdict import Assessment, judge, needed
from weakcore.labels.draws import Draws
from weakcore.labels.recorded import Recorded
from weakcore.learners.blend import mix
from weakcore.parallel import cores, each
from weakcore.runs.run import Run
from weakcore.runs.train import fit_inputs
from weakcore.settings import Settings
from weakcore.tables.table import Table
from weakcore.training import Fit, Follower, fit

T = TypeVar("T")
R = TypeVar("R")
CONTRADICTED = "contradicted prior"


class Stop(Struct, frozen=True):
    """The outcome at one value of the setting."""

    value: float
    assessment: Assessment
    flagged: float
    """The share of rows flagged; of row-and-tag cells, where there are several tags."""

    @property
    def contradicted(self) -> bool:
        return any(finding.check == CONTRADICTED for finding in self.assessment.findings)


class Sweep(Struct, frozen=True, tag="setting"):
    setting: str
    current: float
    stops: tuple[Stop, ...]

    def verdicts(self, run: Run, target: float | None) -> list[str]:
        return [str(judge(stop.assessment, run.kind, target)) for stop in self.stops]

    def needs(self, target: float | None) -> list[float]:
        return [needed(stop.assessment, target) for stop in self.stops]

    def conclusion(self, run: Run, target: float | None) -> str:
        """How far the verdict stays the same, among the values that the data allow."""
        own = next(stop for stop in self.stops if stop.value == self.current)
        allowed = tuple(stop for stop in self.stops if not stop.contradicted)
        if len(allowed) == len(self.stops) or (own.contradicted and not allowed):
            return self._holds(run, target)
        span = f"{allowed[0].value:.3g}" + f" to {allowed[-1].value:.3g}" * (len(allowed) > 1)
        if own.contradicted:
            words = " or ".join(dict.fromkeys(structs.replace(self, stops=allowed).verdicts(run, target)))
            return f"The data speak against this run's value. They allow {span}, where the verdict is {words}."
        if len(allowed) == 1:
            return (
                f"The verdict is “{judge(own.assessment, run.kind, target)}”. The data speak against every other value."
            )
        return f"{structs.replace(self, stops=allowed)._holds(run, target)} The data speak against the other values."

    def _holds(self, run: Run, target: float | None) -> str:
        verdicts, values = self.verdicts(run, target), [stop.value for stop in self.stops]
        low = high = values.index(self.current)
        word, name = verdicts[low], DIALS[self.setting].name
        while low > 0 and verdicts[low - 1] == word:
            low -= 1
        while high < len(values) - 1 and verdicts[high + 1] == word:
            high += 1
        span = f"from {values[low]:.3g} to {values[high]:.3g}"
        if high - low == len(values) - 1:
            return f"The verdict holds: it is “{word}” with {name} anywhere {span}."
        where = f"with {name} {span}" if high > low else f"only with {name} near {self.current:.3g}"
        changes = [f"“{verdicts[k]}” at {values[k]:.3g}" for k in (low - 1, high + 1) if 0 <= k < len(values)]
        return f"The verdict is “{word}” {where}. It turns to {' and to '.join(changes)}."


class Dial(NamedTuple):
    """A setting that can be swept."""

    name: str
    title: str
    short: str
    current: Callable[[Run], float]
    values: Callable[[Run], np.ndarray]
    rescales: bool
    """It changes how probabilities are scaled but hardly how rows are ranked, so nothing need be trained again."""


def _recorded(run: Run) -> Recorded:
    return cast(Recorded, run.fit.labels)


def _priors(run: Run) -> np.ndarray:
    """From a third of the odds to three times them, and never under the share that is marked."""
    labels = _recorded(run)
    priors = labels.probability(
        labels.link(labels.prior) + np.r_[-1.1, -0.7, -0.4, -0.2, -0.1, 0.1, 0.2, 0.4, 0.7, 1.1]
    )
    return np.unique([prior for p in priors if labels.share[0] <= (prior := float(f"{p:.2g}")) < 1])


def _missing(run: Run) -> float:
    return float(1 - _recorded(run).share.sum() / _recorded(run).prior.sum())


DIALS = {
    "prior": Dial(
        "the prior", "Share of positives (prior)", "Prior", lambda run: _recorded(run).prior[0], _priors, True
    ),
    "theta": Dial(
        "θ",
        "Confidence to add a tag (θ)",
        "θ",
        lambda run: run.spec.settings.theta,
        lambda _: np.arange(2, 9, 2) / 10,
        False,
    ),
    "missing": Dial(
        "the missing share", "Share of tags missing", "Missing", _missing, lambda _: np.arange(9) / 10, True
    ),
}


def dials(run: Run) -> dict[str, Dial]:
    return {name: DIALS[name] for name in run.kind.options if name in DIALS}


def trains(run: Run, setting: str) -> bool:
    """The sweep trains again, and so needs the table. The published methods have no calibration to redo."""
    return not DIALS[setting].rescales or run.spec.settings.preset == "published"


def in_parallel(work: Callable[[T], R], items: Sequence[T], follower: Follower, noun: str) -> list[R]:
    """Independent pieces of work on threads, with progress. The work sees to cancelling, and uses two cores itself."""
    finished = count(1)

    def report(done: int) -> None:
        follower.progress(done / max(len(items), 1), f"{done} of {len(items)} {noun} done")

    def reported(item: T) -> R:
        result = work(item)
        report(next(finished))
        return result

    report(0)
    return each(reported, items, max(2, cores() // 2))


def sweep(run: Run, table: Table | None, setting: str, follower: Follower) -> Sweep:
    """The run's own value is one of the stops."""
    dial = DIALS[setting]
    current, values = float(dial.current(run)), dial.values(run)
    if trains(run, setting):
        if table is None:
            raise InputError(f"A sweep of {dial.name} trains again, so it needs the table that the run learned from.")
        frame, groups, keep = fit_inputs(table, run.spec)

    def visit(value: float) -> Stop | None:
        follower.pulse()
        settings = structs.replace(run.spec.settings, **{setting: value})
        if not trains(run, setting):
            return _rescaled(run, settings, value)
        labels = replace(_recorded(run), frequencies=np.empty((3, 0)))
        with suppress(InputError):
            return _stop(fit(frame, labels, settings, groups, keep, Follower(cancel=follower.cancel)), value)
        return None

    others = values[abs(values - current) > 0.2 * np.diff(values).min(initial=0.1)].tolist()
    # The other stops take their value as known. An estimated one would look worse beside them for its doubt alone.
    as_known = not trains(run, setting) and getattr(run.spec.settings, setting) is None
    own = (visit(min(current, 0.999)) if as_known else None) or _stop(run.fit, current)
    stops = [structs.replace(own, value=current), *filter(None, in_parallel(visit, others, follower, "values"))]
    return Sweep(setting, current, tuple(sorted(stops, key=lambda stop: stop.value)))


def _stop(found: Fit, value: float) -> Stop:
    predicted = found.labels.decide(found.held.probability, found.model.threshold)
    return Stop(value, found.assessment, float(np.average(predicted.mean(1), weights=found.held.weight)))


def _rescaled(run: Run, settings: Settings, value: float) -> Stop:
    """Calibrate the stored held-out scores to other settings, and judge them again."""
    held, before = run.fit.held, run.fit.assessment
    labels = _recorded(run).configure(settings).take(held.rows, held.weight)
    scores = [labels.link(held.probability)]
    probability = labels.probability(mix(labels, scores).scores(scores))
    drawn = scores_of(labels, probability, run.model.threshold, Draws(held.weight, held.groups, DRAWS, settings.seed))
    findings = [finding for finding in before.findings if finding.check != CONTRADICTED]
    assessment = structs.replace(
        before,
        estimates=intervals(drawn, unseen=held.unseen),
        guess=labels.guess(probability),
        findings=(*findings, *labels.contradiction(held.probability, f"A value of {value:g}")),
    )
    found = structs.replace(run.fit, held=structs.replace(held, probability=probability), assessment=assessment)
    return _stop(found, value)
