"""The options that join second files. Each but --join belongs to the --join before it. Imports nothing heavy."""

import argparse
from pathlib import Path
from typing import Any


class _Join(argparse.Action):
    def __call__(self, parser: Any, args: argparse.Namespace, value: Any, option: str | None = None) -> None:
        join = argparse.Namespace(file=value, key=None, file_key=None, exact_keys=False, append=False, file_option=[])
        args.join = [*args.join, join]


class _OfLastJoin(argparse.Action):
    def __call__(self, parser: Any, args: argparse.Namespace, value: Any, option: str | None = None) -> None:
        if not args.join:
            parser.error(f"{option} describes a second file. Put --join FILE before it.")
        before = getattr(args.join[-1], self.dest)
        setattr(args.join[-1], self.dest, [*before, value] if isinstance(before, list) else self.const or value)


def add_join_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("a second file (the options follow their --join)")
    text = "a file of known positives, bag labels, tags or true labels; adds its columns and in_FILE; may be repeated"
    group.add_argument("--join", action=_Join, type=Path, default=[], metavar="FILE", help=text)
    for name, metavar, text in (
        ("--key", "COLUMN", "the table's column of ids (default: suggested)"),
        ("--file-key", "COLUMN", "the second file's column of ids (default: suggested)"),
        ("--file-option", "NAME=VALUE", "how to read the second file, as in sheet=Cases; may be repeated"),
    ):
        group.add_argument(name, action=_OfLastJoin, metavar=metavar, help=text)
    for name, text in (
        ("--exact-keys", "don't match keys that differ in case, padding or leading zeros"),
        ("--append", "add the second file's rows that the table lacks"),
    ):
        group.add_argument(name, action=_OfLastJoin, nargs=0, const=True, help=text)
