"""The checks alone decide most of these, so only a few tests train."""

import numpy as np
import pandas as pd
import pytest

from weakcore import PUClassifier, Settings, Spec, train
from weakcore.evaluation.preparation import prepare
from weakcore.findings import GiveAway, Predictable
from weakcore.labels import KINDS
from weakcore.learners.callback import Callback
from weakcore.runs.review import Review
from weakcore.tables.table import Table

N = 2000
CLASSES = np.array(list("wxyz"))
WORDS = [first + second for first in ("ka", "lo", "mi", "nu", "pe", "ro") for second in "bdfghjklmn"]


class Columns:
    """Makes the columns of a test from one random stream."""

    def __init__(self, seed=0, n=N):
        self.rng, self.n = np.random.default_rng(seed), n

    def some(self, share):
        return self.rng.random(self.n) < share

    def noise(self):
        return self.rng.normal(size=self.n)

    def one_of(self, *values):
        return self.rng.choice(values, self.n)

    def dates(self, first="2024-01-01", days=300):
        return pd.Series(pd.Timestamp(first) + pd.to_timedelta(self.rng.integers(days, size=self.n), "D"))

    def texts(self):
        return pd.Series([" ".join(words) for words in self.rng.choice(WORDS, (self.n, 5))])

    def table(self, **columns):
        return pd.DataFrame({"a": self.noise(), "b": self.noise(), "c": self.noise()} | columns)


def checked(frame, label, method="pu", keep=(), **settings):
    """What the checks leave out, and find."""
    bag = np.arange(len(frame)) // 5
    spec = Spec(method=method, label=("label",), bag="bag" if method == "mil" else None)
    settings = Settings(preset="quick", **settings)
    labels = KINDS[method].read(Table.from_frame(pd.DataFrame({"label": label, "bag": bag})), spec)
    prepared = prepare(frame, labels.with_settings(settings), settings, None, keep, Callback())
    return prepared.features, [one for one in prepared.findings if isinstance(one, GiveAway | Predictable)]


def accused(*args, **options):
    return {name for finding in checked(*args, **options)[1] for name in finding.columns}


TRACES = {
    "filled": lambda make, marked: make.dates().where(marked),
    "filled on some": lambda make, marked: make.dates().where(marked & make.some(0.2)),
    "filled on others too": lambda make, marked: pd.Series(make.one_of("al", "bo")).where(marked | make.some(0.02)),
    "emptied": lambda make, marked: pd.Series(make.noise()).mask(marked & make.some(0.9)),
    "count": lambda make, marked: (marked & make.some(0.7)) * make.one_of(1, 2, 3),
    "flag with slips": lambda make, marked: np.where(marked & make.some(0.9) | make.some(0.005), "y", "n"),
    "statuses": lambda make, marked: np.where(marked, make.one_of(*WORDS[:12]), make.one_of(*WORDS[12:20])),
    "score": lambda make, marked: make.noise() + 8 * marked,
    "score of half": lambda make, marked: make.noise() + 20 * (marked & make.some(0.5)),
    "value in the middle": lambda make, marked: np.where(marked & make.some(0.8), 0.25, make.noise()),
    "later date": lambda make, marked: make.dates().mask(marked & make.some(0.9), make.dates("2025-01-01", 40)),
    "one day": lambda make, marked: make.dates().mask(marked & make.some(0.6), pd.Timestamp("2024-06-03")),
    "time of day": lambda make, marked: make.dates() + pd.to_timedelta(marked * make.one_of(9, 11, 15), "h"),
}


@pytest.mark.parametrize("trace", TRACES)
def test_a_trace_of_the_marking_is_left_out(trace):
    make = Columns()
    strong = make.noise()
    marked = (strong > 0.5) & make.some(0.4)
    frame = make.table(strong=strong, trace=TRACES[trace](make, marked))
    features, findings = checked(frame, marked)
    assert list(features.left_out) == ["trace"] and [finding.serious for finding in findings] == [False]


def test_traces_that_each_show_part_of_the_marks_are_all_left_out():
    make = Columns()
    marked, desk = make.some(0.15), make.one_of(0, 1, 2, 3)
    desks = {f"desk {k}": (marked & (desk == k)) * 1 for k in range(4)}
    assert accused(make.table(**desks), marked) == set(desks)


@pytest.mark.parametrize("tags", [["[REPORTED]"], ["FW spam", "junk", "phish"], ["通報"]])
def test_of_a_text_only_the_words_are_left_out_and_can_be_put_back(tags):
    make = Columns()
    marked, plain = make.some(0.1), make.table(subject=make.texts())
    frame = plain.assign(subject=np.where(marked & make.some(0.8), make.one_of(*tags), "") + (" " + plain["subject"]))
    features, findings = checked(frame, marked)
    assert "subject" in features.columns and findings[0].columns == ("subject",)
    np.testing.assert_array_equal(features.transform(frame), features.transform(plain))
    features, findings = checked(frame, marked, keep=("subject",))
    assert findings[0].serious and (features.transform(frame) != features.transform(plain)).any()


HONEST = {
    "number": lambda make, positive: make.noise() + 8 * positive,
    "category": lambda make, positive: np.where(positive, make.one_of("p", "q"), make.one_of("r", "s")),
    "word": lambda make, positive: np.where(positive, "prize ", "") + make.texts(),
    "date": lambda make, positive: make.dates().mask(positive, make.dates("1950-01-01")),
}


@pytest.mark.parametrize("column", HONEST)
@pytest.mark.parametrize("frequency", [0.3, 0.8])
def test_a_column_that_decides_the_true_label_stays(column, frequency):
    make = Columns()
    positive = make.some(0.3)
    assert not accused(make.table(honest=HONEST[column](make, positive)), positive & make.some(frequency))


def test_a_few_marks_in_a_long_table_do_not_make_an_honest_column_look_pure():
    for seed in range(3):
        make = Columns(seed, 100_000)
        positive = make.some(0.0008)
        assert not accused(make.table(honest=make.noise() + 8 * positive), positive & make.some(0.6))


def test_marks_that_are_complete_or_made_by_a_rule_may_be_predictable():
    make = Columns()
    marked = make.some(0.3)
    frame = make.table(amount=make.noise() + 8 * marked)
    assert accused(frame, marked) == {"amount"}
    assert not accused(frame, marked, marking="rule") and not accused(frame, marked, prior=marked.mean())
    others = {name: make.noise() + 1.5 * marked for name in "defgh"}
    assert not accused(frame.assign(**others), marked)


def names(chosen):
    return np.array(["|".join(CLASSES[row]) for row in chosen])


def test_a_first_candidate_is_left_out_and_the_true_class_stays():
    make = Columns()
    true = make.rng.choice(4, N, p=[0.6, 0.2, 0.1, 0.1])
    sets = np.eye(4, dtype=bool)[true] | np.eye(4, dtype=bool)[(true + make.one_of(1, 2, 3)) % 4]
    last = np.where(make.some(0.95), 3 - sets[:, ::-1].argmax(axis=1), make.one_of(0, 1, 2, 3))
    frame = make.table(first=CLASSES[sets.argmax(axis=1)], last=last, honest=CLASSES[true])
    for column in ("first", "last"):
        assert accused(frame[["a", "honest", column]], names(sets), "pll") == {column}
    assert accused(frame[["a"]].assign(copy=names(sets)), names(sets), "pll") == {"copy"}


def test_a_recorded_tag_is_left_out_and_a_true_one_stays():
    make = Columns()
    true = make.rng.random((N, 4)) < 0.3
    recorded = true & (make.rng.random((N, 4)) < 0.5)
    first = np.where(recorded.any(axis=1), CLASSES[recorded.argmax(axis=1)], "other")
    assert accused(make.table(first=first, honest=names(true)), names(recorded), "lcforest") == {"first"}


def test_a_trace_of_a_bags_label_is_left_out_and_its_causes_stay():
    make = Columns()
    failed = np.repeat(make.some(0.3)[: N // 5], 5)
    frame = make.table(
        status=np.where(failed, "held", "shipped"),
        witness=make.noise() + 8 * (failed & make.some(0.6)),
        temperature=np.repeat(make.noise()[: N // 5], 5) + 8 * failed,
    )
    assert accused(frame[["a", "b", "c", "status"]], failed, "mil") == {"status"}
    assert not accused(frame.drop(columns="status"), failed, "mil")


def test_columns_that_tell_the_marks_only_together_raise_a_question():
    make = Columns()
    marked, opened = make.some(0.2), make.noise()
    frame = make.table(opened=opened, closed=opened + marked)
    model = PUClassifier(preset="quick").fit(frame, marked)
    [question] = [finding for finding in model.findings_ if isinstance(finding, Predictable)]
    assert set(question.columns) == {"opened", "closed"} and model.verdict_ == "marginal"
    prior = float(question.text.split("'prior' to ")[1].split(";")[0])
    assert PUClassifier(prior, preset="quick").fit(frame, marked).verdict_ == "feasible"


def test_a_measurement_that_may_be_honest_stays_and_raises_a_question():
    make = Columns()
    marked = make.some(0.3)
    features, [question] = checked(make.table(score=make.noise() + 3.7 * marked), marked)
    assert not features.left_out and isinstance(question, Predictable) and question.columns == ("score",)


def test_complete_labels_that_many_columns_tell_raise_none():
    make = Columns()
    marked = make.some(0.3)
    frame = make.table(**{name: make.noise() + 2 * marked for name in "defghijk"})
    assert PUClassifier(preset="quick").fit(frame, marked).verdict_ == "feasible"


def test_no_answer_clears_a_leak_that_was_put_back():
    make = Columns()
    marked = make.some(0.3)
    frame = make.table(reviewer=np.where(marked, "al", None), label=marked)
    run = train(frame, Spec(method="pu", label=("label",), keep=("reviewer",), settings=Settings(preset="quick")))
    rows = Review(run.fit).sample(200)
    assert Review(run.fit).answered(rows, marked[rows]).verdict() == run.verdict() == "marginal"
