"""The command line's options. It imports nothing heavy until a command runs, so that --help answers at once."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from weakcore.cli.join_options import add_join_options
from weakcore.errors import InputError, explain_os_error
from weakcore.labels import KINDS
from weakcore.rules.rule import EXAMPLE
from weakcore.settings import MARKINGS, METRICS, PRESETS, RISKS
from weakcore.tables.options import COLUMN_TYPES, ReadOptions, flag
lazy from weakcore.cli.commands import COMMANDS
lazy from weakcore.cli.launch import open_app


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "weakcore", description="Learn from weak labels in tables. With no command, open the app."
    )
    top.add_argument("--port", type=int, metavar="N", help="the app's port (default: the first free one from 8501)")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    _add_train_options(commands.add_parser("train", help="train on a table, and say whether the task is feasible"))
    _add_predict_options(commands.add_parser("predict", help="score a table with a saved run"))
    _add_list_options(commands.add_parser("list", help="write a run's likeliest new finds, with reasons"))
    _add_report_options(
        commands.add_parser("report", help="write a saved run's report, one HTML file that opens offline")
    )
    _add_match_options(
        commands.add_parser("match", help="show how the keys of a second file match a table's, and change nothing")
    )
    return top


def _add_train_options(train: argparse.ArgumentParser) -> None:
    train.add_argument("data", type=Path, metavar="DATA", help="a .csv, .tsv, .txt, .gz, .xlsx or Parquet file")
    train.add_argument(
        "--method",
        required=True,
        choices=list(KINDS),
        help="positive and unlabelled, candidate sets, bags, incomplete tags, or labels that may be wrong",
    )
    for name, metavar, text in (
        (
            "label",
            "COLUMN",
            "the weak labels; for pll and lcforest, one column of sets such as cat|dog or several of 0/1; "
            "for noisy, a column of class names for each rule, person or model",
        ),
        ("positive", "VALUE", "pu, mil: a value that means positive (default: the usual spellings of yes)"),
        ("truth", "COLUMN", "true labels, for display only"),
        ("known", "COLUMN", "true labels to learn from, blank where there is none"),
        ("ignore", "COLUMN", "a column not to learn from"),
        ("keep", "COLUMN", "a column to learn from though it looks like an id or gives the label away"),
    ):
        train.add_argument(
            f"--{name}", action="extend", nargs=1, default=[], metavar=metavar, help=f"{text}; may be repeated"
        )
    train.add_argument("--edits", type=Path, metavar="FILE", help="rows marked in the app, as its report offers them")
    train.add_argument(
        "--rule", action="append", default=[], metavar="JSON", help=f"pu, noisy: such as {EXAMPLE}; may be repeated"
    )
    train.add_argument(
        "--rules", type=Path, metavar="FILE", help="pu, noisy: a JSON list of rules, as the app saves it"
    )
    train.add_argument(
        "--answers",
        type=Path,
        metavar="FILE",
        help="true labels of rows that Weakcore drew, to learn from and measure by",
    )
    train.add_argument(
        "--rows-to-check", type=Path, metavar="FILE", help="write any answers and the next 100 rows, to be filled in"
    )
    train.add_argument("--bag", metavar="COLUMN", help="mil: the bag ids")
    train.add_argument(
        "--group", metavar="COLUMN", help="ids, such as the customer's, whose rows no split may separate"
    )
    train.add_argument(
        "--time",
        default="auto",
        metavar="COLUMN",
        help="when each row arose, or none (default: a date along which the marks vary, if there is one)",
    )
    train.add_argument(
        "--no-grouping", dest="grouping", action="store_false", help="don't look for repeated entities and copies"
    )
    train.add_argument(
        "--weaken",
        type=float,
        metavar="X",
        help=(
            "make weak labels from --truth: the share marked (pu), the chance that a wrong class joins (pll), "
            "the bag size (mil), the share missing (lcforest) or the chance that a vote is wrong (noisy)"
        ),
    )
    train.add_argument(
        "--prior", type=float, metavar="P", help="pu: the share of positives among all rows (default: estimated)"
    )
    train.add_argument(
        "--theta", type=float, metavar="T", help="lcforest: the vote at which a tag is added (default: 0.4)"
    )
    train.add_argument(
        "--missing", type=float, metavar="M", help="lcforest: the share of tags not recorded (default: estimated)"
    )
    train.add_argument(
        "--marking",
        choices=MARKINGS,
        help="pu, lcforest: how positives came to be marked; random vouches for no bias (default: unknown)",
    )
    train.add_argument("--metric", choices=METRICS, help="pu, mil: the headline score (default: f1)")
    train.add_argument("--preset", choices=PRESETS, help="default: best")
    train.add_argument("--risk", choices=RISKS, help="pu with the published preset (default: unbiased)")
    train.add_argument("--rounds", type=int, metavar="N", help="the most boosting rounds, or layers")
    train.add_argument("--trees", type=int, metavar="N", help="lcforest: the trees in each forest")
    train.add_argument(
        "--target", type=float, metavar="SCORE", help="the score that you need, for the verdict to answer to"
    )
    train.add_argument("--seed", type=int, metavar="N", help="default: 0")
    train.add_argument("--out", type=Path, metavar="RUN", help="save the run to this file")
    train.add_argument("--json", action="store_true", help="print the result as one JSON object")
    add_join_options(train)
    _add_reading_options(train)


def _add_predict_options(predict: argparse.ArgumentParser) -> None:
    predict.add_argument("run", type=Path, metavar="RUN", help="a saved run's file")
    predict.add_argument("data", type=Path, metavar="DATA", help="the table to score")
    predict.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="SCORED.csv",
        help="every input row and column, with the predictions; may end in .xlsx or .parquet",
    )
    predict.add_argument("--bags-out", type=Path, metavar="BAGS.csv", help="mil: also write one row for each bag")
    predict.add_argument(
        "--threshold", type=float, metavar="T", help="flag rows above this probability (default: the run's)"
    )
    predict.add_argument(
        "--accept-changes", action="store_true", help="score the file though columns have changed their meaning"
    )
    _add_reading_options(predict)


def _add_list_options(listing: argparse.ArgumentParser) -> None:
    listing.add_argument("run", type=Path, metavar="RUN", help="a saved run's file")
    listing.add_argument("data", type=Path, metavar="DATA", help="the table that the run was trained on")
    listing.add_argument("--out", type=Path, required=True, metavar="LIST.xlsx", help="may also end in .csv")
    length = listing.add_mutually_exclusive_group()
    length.add_argument("--top", type=int, metavar="N", help="list so many (default: 100)")
    length.add_argument("--precision", type=float, metavar="P", help="list as many as keep this share right")
    listing.add_argument("--json", action="store_true", help="print the length and the expected hits as JSON")


def _add_report_options(report: argparse.ArgumentParser) -> None:
    report.add_argument("run", type=Path, metavar="RUN", help="a saved run's file")
    report.add_argument("--out", type=Path, required=True, metavar="REPORT.html")


def _add_match_options(match: argparse.ArgumentParser) -> None:
    match.add_argument("data", type=Path, metavar="DATA")
    match.add_argument("--out", type=Path, metavar="KEYS.csv", help="write each key, and how it matched")
    add_join_options(match)
    _add_reading_options(match)


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    reading = command.add_argument_group("reading the file (default: worked out)")
    for name, text in ReadOptions.HELP.items():
        reading.add_argument(flag(name), help=text)
    reading.add_argument(
        "--type",
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help=f"a column's type: {', '.join(COLUMN_TYPES)}; may be repeated, and holds for files that a run scores",
    )


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    try:
        if args.port is not None and not 0 < args.port < 2**16:
            raise InputError(f"--port is {args.port}, but must be from 1 to 65535.")
        if args.command is None:
            open_app(args.port)
        else:
            COMMANDS[args.command](args)
    except InputError as error:
        print(f"weakcore: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"weakcore: Can't use {error.filename or 'the output'}. {explain_os_error(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
