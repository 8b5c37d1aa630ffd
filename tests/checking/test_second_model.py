"""A model of the true labels alone, on texts whose marks came from one keyword."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from pages.check_sections.relearning import is_due
from weakcore.analysis.answers import from_values
from weakcore.learners.callback import Callback
from weakcore.runs.spec import Spec
from weakcore.runs.train import train, train_on_true_labels
from weakcore.settings import Settings
from weakcore.storage.archive import dumps, loads
from weakcore.tables.table import Table


def messages(n_rows, seed):
    """Half of the spam is about prizes, and is marked. The rest shares only a stem, in words that never repeat."""
    rng = np.random.default_rng(seed)
    topic = rng.choice(["prize", "loan", "mail"], n_rows, p=[0.15, 0.15, 0.7])

    def text(stem):
        everyday = [f"word{number}" for number in rng.integers(60, size=6)]
        ending = "".join(rng.choice(list("bcdfghkmnprstvz"), 4)) * (stem != "prize")
        return " ".join(rng.permutation([*everyday, stem + ending]))

    is_marked = (topic == "prize") & (rng.random(n_rows) < 0.6)
    return pd.DataFrame({"text": list(map(text, topic)), "spam": np.where(is_marked, "yes", "")}), topic != "mail"


def test_true_labels_teach_the_full_vocabulary_and_it_travels_in_the_run_file():
    (frame, is_spam), (new, new_is_spam) = messages(900, 0), messages(500, 1)
    table = Table.from_frame(frame)
    run = train(table, Spec(method="pu", label=("spam",), settings=Settings(preset="quick")))
    rows = run.rows_to_check(150).order
    checked = run.with_answers(from_values(run.model.classes, rows, is_spam[rows, None]))
    taught = train_on_true_labels(checked, table, Callback())

    def f1(one):
        return f1_score(new_is_spam, one.model.probability(new)[:, 0] > one.threshold)

    assert f1(run) < 0.75 and f1(taught) > 0.95
    assert taught.second.text is not None
    assert np.array_equal(loads(dumps(taught)).model.probability(new), taught.model.probability(new))

    assert is_due(run, checked) and not is_due(taught, taught)
    assert is_due(taught, taught.with_answers({})), "a model of answers that were taken back must go"
