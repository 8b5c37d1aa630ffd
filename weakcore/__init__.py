"""Learn from weak labels in tables. The names are imported on first use, so that the command line starts at once."""

lazy from weakcore.analysis.new_rules import suggest_rules
lazy from weakcore.analysis.ranked_list import make_list
lazy from weakcore.errors import Cancelled, ChangedColumnsWarning, InputError
lazy from weakcore.estimators import (
    LCForestClassifier,
    MultiInstanceClassifier,
    NoisyLabelClassifier,
    PartialLabelClassifier,
    PUClassifier,
)
lazy from weakcore.rules.rule import Condition, Rule
lazy from weakcore.runs.scoring import score_table
lazy from weakcore.runs.spec import Spec
lazy from weakcore.runs.train import train
lazy from weakcore.settings import Settings
lazy from weakcore.storage.archive import load_run, save_run
lazy from weakcore.tables.join.match import match_file
lazy from weakcore.tables.reading import read_table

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
