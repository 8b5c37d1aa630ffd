"""What the commands do."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from textwrap import fill
from typing import Any

import msgspec
import pandas as pd
from tqdm import tqdm

from weakcore.analysis.answers import SHEET_ROWS, answer_sheet, read_answers_file
from weakcore.analysis.new_rules import suggest_rules
from weakcore.analysis.ranked_list import make_list
from weakcore.checking.advice import advise
from weakcore.cli.joining import match_as_given, with_second_files
from weakcore.errors import InputError
from weakcore.events import Event, Progress
from weakcore.labels import KINDS
from weakcore.rules.rule import rules_from_json
from weakcore.runs.changes import describe_flagged, difference_table
from weakcore.runs.command import read_edits
from weakcore.runs.run import Run
from weakcore.runs.scoring import compare_file, read_for, score_bags, score_table
from weakcore.runs.spec import Spec
from weakcore.runs.train import train as train_run
from weakcore.settings import Settings
from weakcore.storage.archive import load_run, save_run
from weakcore.storage.files import write_atomically
from weakcore.tables.export import export_file, frame_to_file
from weakcore.tables.options import ReadOptions
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table
from weakcore.tables.text import name_key
from weakcore.wording import count
lazy from weakcore.charts.report import report_html

LINE_WIDTH = 100
MOST_LEFT_OUT = 20
"""The columns that are named as left out. A wide table may have hundreds, which --json lists."""


def train(args: Namespace) -> None:
    inputs = [args.data, args.rules, args.edits, args.answers, *(given.file for given in args.join)]
    _check_outputs([args.out, args.rows_to_check], [path for path in inputs if path])
    spec = _spec(args)
    reserved = set(map(name_key, spec.reserved)) - {name_key(name) for rule in spec.rules for name in rule.columns}
    table = _noted(read_table(args.data, "", _reading(args), lambda column: name_key(column) not in reserved))
    table = with_second_files(table, args.join)
    answers = read_answers_file(args.answers, table, spec) if args.answers else None
    with tqdm(
        total=100, bar_format="{percentage:3.0f}% {bar:30} {elapsed}<{remaining} {desc}", leave=False, disable=None
    ) as bar:

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                bar.set_description_str(event.stage, refresh=False)
                bar.update(100 * event.share - bar.n)

        run = train_run(table, spec, show, answers=answers)
    if args.out:
        save_run(run, args.out)
    if args.rows_to_check:
        sheet = answer_sheet(run, table, run.rows_to_check(SHEET_ROWS).by_row)
        write_atomically(args.rows_to_check, frame_to_file(sheet, table, args.rows_to_check))
    # Both forms survive a terminal that lacks some of the table's characters.
    text = json.dumps(msgspec.json.decode(msgspec.json.encode(run.summary()))) if args.json else _describe(run)
    _print(text)
    if spec.active_rules and not args.json and (suggested := suggest_rules(run, table)):
        words = ", ".join(f"{one.word} ({one.rule.says}, {count(one.new_rows, 'new row')})" for one in suggested)
        _print(fill(f"Words that may make good rules: {words}.", LINE_WIDTH))


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def predict(args: Namespace) -> None:
    _check_outputs([args.out, args.bags_out], [args.run, args.data])
    if args.threshold is not None and not 0 <= args.threshold <= 1:
        raise InputError(f"--threshold is {args.threshold:g}, but must be a probability from 0 to 1.")
    run = load_run(args.run)
    table = _noted(read_for(run, args.data, options=_reading(args)))
    comparison = compare_file(run, table)
    if comparison.changed and not args.accept_changes:
        raise InputError(f"{comparison.describe_changed()}\nCorrect the file, or add --accept-changes to go on anyway.")
    scores = score_table(run, table, args.threshold, accept_changes=True)
    if args.bags_out:
        write_atomically(args.bags_out, frame_to_file(score_bags(run, table), table, args.bags_out))
    write_atomically(args.out, export_file(table, scores, args.out))
    print(f"Scored {count(len(table.frame), 'row')} into {args.out}.", file=sys.stderr)
    print(describe_flagged(run, scores, args.threshold), file=sys.stderr)
    if differences := comparison.changed + comparison.drifted:
        print(f"{count(len(differences), 'column')} unlike in training, most influential first:", file=sys.stderr)
        print(difference_table(run, differences).to_string(index=False), file=sys.stderr)


def write_list(args: Namespace) -> None:
    run = load_run(args.run)
    _check_outputs([args.out], [args.run, args.data, *(args.data.parent / join.file for join in run.source.joins)])
    found = make_list(run, args.data, args.top, args.precision)
    write_atomically(args.out, found.to_file(args.out))
    summary = {"rows": len(found), "hits": msgspec.to_builtins(found.hits), "warning": found.warning}
    _print(json.dumps(summary) if args.json else fill(" ".join([*found.describe(), found.warning]), LINE_WIDTH))


def match(args: Namespace) -> None:
    if not args.join:
        raise InputError("Name the second file with --join FILE.")
    _check_outputs([args.out], [args.data, *(given.file for given in args.join)])
    table = _noted(read_table(args.data, "", _reading(args), lambda column: False))
    found = match_as_given(with_second_files(table, args.join[:-1]), args.join[-1])
    _print("\n".join(found.describe()))
    if args.out:
        write_atomically(args.out, frame_to_file(found.keys, table, args.out))
    _print("\n".join(found.joined.joins[-1].describe()))


def report(args: Namespace) -> None:
    _check_outputs([args.out], [args.run])
    write_atomically(args.out, report_html(load_run(args.run)).encode())


COMMANDS = {"train": train, "predict": predict, "list": write_list, "match": match, "report": report}


def _spec(args: Namespace) -> Spec:
    kind = KINDS[args.method]
    given = {name: value for name in Settings.__struct_fields__ if (value := getattr(args, name)) is not None}
    for other in KINDS.values():
        if stray := [name for name in other.options if name in given and name not in kind.options]:
            raise InputError(f"--{stray[0]} is for --method {other.method}, not {kind.method}. Leave it out.")
    if args.bag is not None and not kind.takes("bag"):
        raise InputError(f"--bag is not for --method {kind.method}. To keep rows together in every split, use --group.")
    if args.positive and not kind.takes("positive"):
        raise InputError(f"--positive is not for --method {kind.method}, whose labels are not yes or no. Leave it out.")
    written = [*([args.rules.read_bytes()] if args.rules else []), *args.rule]
    rules = tuple(rule for text in written for rule in rules_from_json(text))
    if not args.label and not rules and args.weaken is None and args.edits is None:
        raise InputError("Name the column of weak labels with --label.")
    columns: dict[str, Any] = {
        name: tuple(getattr(args, name)) for name in ("label", "positive", "truth", "known", "ignore", "keep")
    }
    weaken = None if args.weaken is None else dict.fromkeys(kind.sliders, args.weaken)
    return Spec(
        method=args.method,
        bag=args.bag,
        group=args.group,
        time=False if args.time == "none" else args.time,
        weaken=weaken,
        rules=rules,
        edits=read_edits(args.edits) if args.edits else {},
        settings=Settings(**given),
        **columns,
    )


def _reading(args: Namespace) -> ReadOptions:
    types = {}
    for given in args.type:
        column, equals_sign, column_type = given.rpartition("=")
        if not equals_sign:
            raise InputError(f"--type is '{given}', but must be a column and a type, as in --type postcode=category.")
        types[column] = column_type.strip().lower()
    return ReadOptions(types=types, **{name: getattr(args, name) for name in ReadOptions.HELP})


def _noted(table: Table) -> Table:
    print(*table.notes, sep="\n", file=sys.stderr)
    return table


def _check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Fail before the work, and never write over an input."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(
                f"{path} is also one of this command's other files, and would be lost. Choose another name."
            )
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"{path} can't be written. Name a file in a folder that exists.")
        is_device = path.exists() and not path.is_file()  # it is written to, and any other file is replaced
        if not is_device and not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"{path} can't be written: its folder or disk is read-only. Choose another place.")
        taken.add(path.resolve())


def _describe(run: Run) -> str:
    verdict, features = run.verdict(), run.model.features
    lines = [
        f"Verdict: {verdict}",
        fill(verdict.text, LINE_WIDTH),
        "",
        f"Labels: {run.kind.summarise(run.fit.labels).text}",
        "",
    ]
    if run.answers:
        lines += [advise(run.fit.evaluation, len(run.true_labels.rows), run.target).text, ""]
    lines.append(f"{'':20}estimate  90% interval" + ("     true" if run.true_scores else ""))
    for name, found in run.estimates.items():
        true = f"   {run.true_scores[name]:.3f}" if name in run.true_scores else ""
        lines.append(f"{run.kind.scores.metrics[name]:20}{found.value:8.3f}  {found.low:.3f} to {found.high:.3f}{true}")
    if breakdown := run.kind.breakdown(run.fit.labels):
        lines += ["", pd.DataFrame(breakdown.rows()).to_string(index=False), fill(breakdown.text, LINE_WIDTH)]
    lines += ["", f"Learned from {count(len(features.columns), 'column')}."]
    lines += [
        fill(f"Left out {name!r}: {why}", LINE_WIDTH) for name, why in list(features.left_out.items())[:MOST_LEFT_OUT]
    ]
    lines += [
        fill(finding.text, LINE_WIDTH)
        for finding in run.evaluation.findings
        if finding.serious or not features.left_out.keys() & finding.columns  # those are listed above
    ]
    return "\n".join(lines)
