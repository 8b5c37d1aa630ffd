"""Learn from weak labels in tables. The names are imported on first use, so that the command line starts at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weakcore.analysis.new_rules import suggest_rules
    from weakcore.analysis.ranked_list import make_list
    from weakcore.errors import Cancelled, ChangedColumnsWarning, InputError
    from weakcore.estimators import (
        LCForestClassifier,
        MultiInstanceClassifier,
        NoisyLabelClassifier,
        PartialLabelClassifier,
        PUClassifier,
    )
    from weakcore.rules.rule import Condition, Rule
    from weakcore.runs.scoring import score_table
    from weakcore.runs.spec import Spec
    from weakcore.runs.train import train
    from weakcore.settings import Settings
    from weakcore.storage.archive import load_run, save_run
    from weakcore.tables.join.match import match_file
    from weakcore.tables.reading import read_table

__all__ = [
    "Cancelled",
    "ChangedColumnsWarning",
    "Condition",
    "InputError",
    "LCForestClassifier",
    "MultiInstanceClassifier",
    "NoisyLabelClassifier",
    "PUClassifier",
    "PartialLabelClassifier",
    "Rule",
    "Settings",
    "Spec",
    "load_run",
    "make_list",
    "match_file",
    "read_table",
    "save_run",
    "score_table",
    "suggest_rules",
    "train",
]
_HOMES = {
    "Cancelled": "errors",
    "ChangedColumnsWarning": "errors",
    "Condition": "rules.rule",
    "InputError": "errors",
    "Rule": "rules.rule",
    "Settings": "settings",
    "Spec": "runs.spec",
    "load_run": "storage.archive",
    "make_list": "analysis.ranked_list",
    "match_file": "tables.join.match",
    "read_table": "tables.reading",
    "save_run": "storage.archive",
    "score_table": "runs.scoring",
    "suggest_rules": "analysis.new_rules",
    "train": "runs.train",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'weakcore' has no attribute {name!r}")
    return getattr(import_module(f"weakcore.{_HOMES.get(name, 'estimators')}"), name)
