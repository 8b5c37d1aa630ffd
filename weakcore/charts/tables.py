"""Small tables and sentences of plain text, shared by the pages and the report."""

from collections.abc import Mapping

from msgspec import structs

from weakcore.analysis.sweeps import Sweep
from weakcore.evaluation.intervals import Estimate
from weakcore.runs.run import Run
from weakcore.storage.sweeps import SweepOfCells
from weakcore.wording import number

Rows = list[dict[str, str]]

MEANINGS = {
    "accuracy": "The share of rows that it gets right. Rare classes hardly count.",
    "f1": "Precision and recall in one number.",
    "precision": "Of what it flags, the share that is right.",
    "recall": "Of what is there to find, the share that it flags.",
    "auc": "How often a positive row outranks a negative one. 0.5 is chance.",
    "prior": "The share of all rows that are truly positive (the prior).",
    "covering_rate": "How often its answer is a candidate. Accuracy can't be higher.",
    "agreement": "How often its answer has the most votes. This is not accuracy: the votes may be wrong.",
    "bag_accuracy": "The share of bags that it gets right.",
    "bag_auc": "How often a positive bag outranks a negative one. 0.5 is chance.",
    "micro_f1": "Precision and recall in one number, over all tags together.",
    "macro_f1": "The mean F1 of the tags, so that rare ones count as much.",
    "hamming_loss": "The share of row-and-tag pairs that are wrong. Lower is better.",
}
SETTINGS = {
    "method": "Method",
    "label": "Weak labels",
    "positive": "Values that mean positive",
    "truth": "True labels",
    "edits": "Rows marked in the app",
    "edits_by_rule": "Some marked by a rule or lasso",
    "ignore": "Columns left out",
    "keep": "Columns learned from anyway",
    "known": "Trusted labels",
    "time": "Time column",
    "group": "Column of groups",
    "grouping": "Related rows kept together",
    "bag": "Column of bag ids",
    "rounds": "Limit on rounds or layers",
    "target": "Score that you need",
    "metric": "Headline score",
    "weaken": "Labels made from true ones",
    "theta": "θ",
    "missing": "Share of tags missing",
}


def span(estimate: Estimate) -> str:
    return f"{number(estimate.low)} to {number(estimate.high)}"


def with_span(estimate: Estimate) -> str:
    """Such as "0.80 (0.75 to 0.86)". A value that was given has no interval."""
    return number(estimate.value) + f" ({span(estimate)})" * (estimate.low < estimate.high)


def score_rows(run: Run) -> Rows:
    """The headline score comes first."""
    rows = []
    for name, found in sorted(run.estimates.items(), key=lambda item: item[0] != run.evaluation.headline):
        row = {"Score": run.kind.scores.metrics[name], "Estimate": number(found.value), "90% interval": span(found)}
        if run.update.counts:
            row["Before the true labels"] = span(run.as_trained.fit.evaluation.estimates[name])
        if run.true_scores:
            row["True"] = number(run.true_scores[name]) if name in run.true_scores else ""
        rows.append(row | {"Meaning": MEANINGS.get(name, "")})
    return rows


def learner_rows(run: Run) -> Rows:
    *members, final = run.fit.learners
    return [
        {
            "Learner": one.name.capitalize(),
            run.headline_title: f"{one.score:.3f}",
            "Loss": f"{one.loss:.4f}",
            "Share of the blend": f"{one.weight:.0%}" if one is not final else "",
        }
        for one in (*members, final)
    ]


def needed_title(run: Run) -> str:
    return "Our default bar" if run.target is None else "You need"


def flagged_title(sweep: Sweep) -> str:
    return "Row-and-tag pairs flagged" if isinstance(sweep, SweepOfCells) else "Rows flagged"


def sweep_rows(sweep: Sweep, run: Run) -> Rows:
    kind, rows = run.kind, []
    for outcome, verdict in zip(sweep.outcomes, sweep.verdicts(run), strict=True):
        scores = {name: outcome.evaluation.estimates[name] for name in (run.evaluation.headline, "precision", "recall")}
        value = f"{outcome.value:.3g}" + " (this run)" * (outcome.value == sweep.current)
        row = {kind.sweepable[sweep.setting].short_title: value}
        row |= {kind.scores.metrics[name]: number(found.value) for name, found in scores.items()}
        row[flagged_title(sweep)] = f"{outcome.flagged:.1%}"
        row["Verdict"] = verdict + " †" * outcome.contradicted
        rows.append(row)
    return rows


def answers_text(run: Run) -> str:
    """What the answers say about the assumptions, once there are enough."""
    update = run.update
    if update.objections:
        return " ".join(
            ["The answers contradict the assumptions, so the verdict rests on them alone.", *update.objections]
        )
    if update.rests_on_answers_alone:
        return "The weak estimate was in doubt, so the verdict rests on the answers alone."
    return "The answers agree with the weak labels, so the estimates use both. A small bias could still go unnoticed."


def threshold_text(run: Run) -> str:
    """Where the model's own threshold comes from, and what a threshold applies to."""
    if not run.kind.target.cut_in_force(run.model.threshold):
        return "Rows under the threshold get a blank prediction. The verdict is about each row's likeliest class."
    text = f"The estimates and the verdict are about the model's own threshold, {run.model.threshold:.2f}."
    if run.bag_probability is not None:
        text += " It applies to rows. Bags keep their own cut, and are flagged above 0.5."
    return text


def sweep_caveat(run: Run) -> str:
    """What to say ahead of any sweep."""
    if run.update.objections:
        return "This goes by the weak labels, which your true labels contradict. Trust those. "
    return "This goes by the weak labels alone, without your true labels. " * run.update.counts


def differing_settings(runs: Mapping[str, Run]) -> Rows:
    """A row for each setting on which the runs differ."""
    values = {name: _settings(one) for name, one in runs.items()}
    rows = []
    for setting, first in next(iter(values.values()), {}).items():
        if any(own[setting] != first for own in values.values()):
            title = SETTINGS.get(setting, setting.capitalize())
            rows.append({"": title} | {name: _written(setting, own[setting]) for name, own in values.items()})
    return rows


def _settings(run: Run) -> dict[str, object]:
    spec = structs.asdict(run.spec)
    rules = tuple(f"{rule.says} where {rule}" + " (not hidden)" * (not rule.hide) for rule in run.spec.active_rules)
    added = {"rules": rules, "method": run.kind.wording.title, "threshold": run.user_threshold}
    return structs.asdict(spec.pop("settings")) | spec | added


def _written(setting: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict) and setting == "edits":
        return f"{len(value):,}"
    if isinstance(value, dict):
        return ", ".join(f"{name} {slider:g}" for name, slider in value.items()) or "yes"
    if isinstance(value, tuple):
        return ", ".join(value[:8]) + " …" * (len(value) > 8) or "none"
    return "not set" if value is None else str(value)
