"""How the scores, the flagged share and the verdict move with a setting that the user may have got wrong."""

from contextlib import suppress

import numpy as np
from msgspec import Struct, structs

from weakcore.analysis.batch import each_with_progress
from weakcore.errors import InputError
from weakcore.evaluation.decision import choose_rule
from weakcore.evaluation.evaluate import evaluate_held_out
from weakcore.evaluation.verdict import Evaluation, judge
from weakcore.findings import ContradictedPrior
from weakcore.learners.blend import mix
from weakcore.learners.callback import Callback
from weakcore.runs.inputs import fit_inputs
from weakcore.runs.run import Run
from weakcore.settings import Settings
from weakcore.tables.table import Table
from weakcore.training import Fit, fit

TOO_NEAR = 0.2
"""A value within this share of a step from the run's own is not tried."""


class Outcome(Struct, frozen=True):
    """At one value of the setting."""

    value: float
    evaluation: Evaluation
    flagged: float
    """The share of rows flagged, with at least one tag where there are several."""

    @property
    def contradicted(self) -> bool:
        return any(isinstance(finding, ContradictedPrior) for finding in self.evaluation.findings)


class Sweep(Struct, frozen=True):
    setting: str
    current: float
    outcomes: tuple[Outcome, ...]

    def verdicts(self, run: Run) -> list[str]:
        return [str(judge(outcome.evaluation, run.kind, run.target)) for outcome in self.outcomes]

    def conclusion(self, run: Run) -> str:
        """How far the verdict stays the same, among the values that the data allow."""
        own = next(outcome for outcome in self.outcomes if outcome.value == self.current)
        allowed = structs.replace(self, outcomes=tuple(one for one in self.outcomes if not one.contradicted))
        values = [outcome.value for outcome in allowed.outcomes]
        if len(values) in (0, len(self.outcomes)):
            return self._where_it_holds(run)
        if own.contradicted:
            span = f"{values[0]:.3g} to {values[-1]:.3g}" if len(values) > 1 else f"{values[0]:.3g}"
            words = " or ".join(dict.fromkeys(allowed.verdicts(run)))
            return f"The data speak against this run's value. They allow {span}, where the verdict is {words}."
        if len(values) == 1:
            return f"The verdict is “{allowed.verdicts(run)[0]}”. The data speak against every other value."
        return f"{allowed._where_it_holds(run)} The data speak against the other values."

    def _where_it_holds(self, run: Run) -> str:
        verdicts, values = self.verdicts(run), [outcome.value for outcome in self.outcomes]
        low = high = values.index(self.current)
        word, name = verdicts[low], run.kind.sweepable[self.setting].name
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


def current_value(run: Run, setting: str) -> float:
    return float(run.kind.sweepable[setting].current(run.fit.labels, run.spec.settings))


def trains_again(run: Run, setting: str) -> bool:
    """The sweep trains again, and so needs the table. The published methods have no calibration to redo."""
    return not run.kind.sweepable[setting].only_rescales or run.spec.settings.preset == "published"


def sweep(run: Run, table: Table | None, setting: str, callback: Callback) -> Sweep:
    """The run itself is one of the outcomes. The others take their value as known."""
    sweepable, current = run.kind.sweepable[setting], current_value(run, setting)
    inputs = None
    if trains_again(run, setting):
        if table is None:
            raise InputError(
                f"A sweep of {sweepable.name} trains again, so it needs the table that the run learned from."
            )
        inputs = fit_inputs(table, run.spec)

    def outcome_at(value: float) -> Outcome | None:
        callback.check_cancelled()
        if inputs is None:
            return _outcome(
                _recalibrated(run.as_trained.fit, structs.replace(run.spec.settings, **{setting: value})), value
            )
        labels, settings = run.fit.labels.without_parameters(), structs.replace(inputs.settings, **{setting: value})
        with suppress(InputError):  # the labels rule this value out
            return _outcome(
                fit(
                    inputs.frame,
                    labels,
                    settings,
                    inputs.groups,
                    inputs.keep,
                    callback.silent(),
                    inputs.time,
                    inputs.rules,
                ),
                value,
            )
        return None

    values = sweepable.values(run.fit.labels)
    step = np.diff(values).min(initial=0.1)
    others = values[abs(values - current) > TOO_NEAR * step].tolist()
    own = structs.replace(_outcome(run.fit, current), evaluation=run.evaluation)
    outcomes = [own, *filter(None, each_with_progress(outcome_at, others, callback, "values"))]
    return Sweep(setting, current, tuple(sorted(outcomes, key=lambda outcome: outcome.value)))


def _outcome(fitted: Fit, value: float) -> Outcome:
    predicted = fitted.labels.target.decide(fitted.held_out.probability, fitted.model.threshold)
    flagged = np.average(predicted.any(axis=1), weights=fitted.held_out.weight)
    return Outcome(value, fitted.evaluation, float(flagged))


def _recalibrated(fitted: Fit, settings: Settings) -> Fit:
    """The fit with its stored held-out scores calibrated to other settings, and judged again."""
    held_out, before, target = fitted.held_out, fitted.evaluation, fitted.model.kind.target
    labels = fitted.labels.with_settings(settings).take(held_out.rows, held_out.weight)
    stored = [target.link(held_out.probability)]
    scores = mix(labels, stored).scores(stored)
    rule = choose_rule(labels, scores, settings, before.headline)
    held_out = structs.replace(held_out, probability=rule.probability(scores))
    again = evaluate_held_out(rule.labels, held_out, rule.threshold, settings)
    kept = [finding for finding in before.findings if not isinstance(finding, ContradictedPrior)]
    evaluation = structs.replace(
        before,
        estimates=again.estimates,
        by_bias=again.by_bias,
        baseline=again.baseline,
        findings=(*kept, *(finding for finding in again.findings if isinstance(finding, ContradictedPrior))),
    )
    model = structs.replace(fitted.model, threshold=rule.threshold)
    return structs.replace(fitted, model=model, held_out=held_out, evaluation=evaluation)
