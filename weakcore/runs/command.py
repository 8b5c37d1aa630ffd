"""The command line that repeats a run, and the file that carries the rows marked in the app."""

import shlex
from pathlib import Path

import msgspec

from weakcore.errors import InputError
from weakcore.rules.rule import rules_to_json
from weakcore.runs.run import Run
from weakcore.settings import Settings

EDITS_FILE, ANSWERS_FILE = "edits.json", "answers.csv"


def repeat_command(run: Run) -> str:
    """For a POSIX shell, in a folder that holds the table, its second files and any of the two files above."""
    spec, kind, usual = run.spec, run.kind, Settings()
    options: list[tuple[str, object]] = [("method", spec.method)]
    for name in ("label", "positive", "truth", "known", "ignore", "keep"):
        options += [(name, value) for value in getattr(spec, name) if name != "positive" or kind.takes("positive")]
    options += [("bag" if kind.takes("bag") else "ignore", spec.bag)]
    options += [("group", spec.group), ("edits", EDITS_FILE if spec.edits else None)]
    options += [("rule", rules_to_json(rule)) for rule in spec.active_rules]
    options += [("answers", ANSWERS_FILE if run.answers else None)]
    if spec.time != "auto":
        options += [("time", spec.time or "none")]
    if spec.weaken is not None:
        options += [("weaken", spec.weaken.get(name, slider.default)) for name, slider in kind.sliders.items()]
    settings = msgspec.structs.asdict(spec.settings)
    for name in ("preset", *kind.options, "rounds", "seed", "target"):
        if settings[name] != getattr(usual, name):
            options.append((name, settings[name]))
    options += run.source.options.as_arguments()
    options += [pair for join in run.source.joins for pair in join.as_arguments()]

    file = run.source.name or "table.csv"
    words = ["weakcore", "train", f"./{file}" if file.startswith("-") else file]
    for name, value in options:
        if value is not None:
            flag = f"--{name.replace('_', '-')}"
            with_value = [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
            words += [flag] if value is True else with_value
    if not spec.settings.grouping:
        words.append("--no-grouping")
    return shlex.join(words)


def write_edits(run: Run) -> bytes:
    return msgspec.json.encode(run.spec.edits)


def read_edits(path: Path) -> dict[int, tuple[str, ...]]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[int, tuple[str, ...]])
    except ValueError:
        raise InputError(f"{path} is not a file of marked rows. Download {EDITS_FILE} from the run's report.") from None
