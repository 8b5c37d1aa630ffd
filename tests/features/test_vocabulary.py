"""The sparse features of free text, and what every kind of label learns from them."""

import zipfile
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from weakcore import NoisyLabelClassifier, Settings, Spec, train
from weakcore.features.text import TextEncoder, tokenize
from weakcore.features.vocabulary import Vocabulary
from weakcore.labels import KINDS
from weakcore.labels.reading import Truth
from weakcore.storage.archive import dumps, loads
from weakcore.training import fit

ALPHABETS = {
    "latin": "abcdefghiklmnoprstu",
    "cyrillic": "абвгдежзиклмнопрсту",
    "arabic": "ابتثجحخدذرزسشصضطظعغ",
    "devanagari": "कखगघचछजझटठडढणतथदधनप",
}


def fitted(texts, hidden=(), max_terms=10**6, budget=10**9):
    encoder = TextEncoder("note", False, (), np.empty(0)).without(hidden)
    return Vocabulary.fit_transform(encoder, pd.Series(texts), max_terms, budget)


def dense(terms):
    return (terms.by_row @ terms.by_part).toarray()


def word(letters, length, rng):
    return "".join(rng.choice(list(letters), length))


def inflected(truth, letters, rng):
    """Texts whose class shows only in the stem of a word, whose ending is hardly ever the same twice."""
    stems = [word(letters, 5, rng) for _ in range(truth.shape[1])]
    filler = [word(letters, 4, rng) for _ in range(40)]
    rows = [[*rng.choice(filler, 5), *(stems[k] + word(letters, 4, rng) for k in np.flatnonzero(row))] for row in truth]
    return pd.DataFrame({"note": [" ".join(rng.permutation([*row, word(letters, 9, rng)])) for row in rows]})


def test_a_row_gets_the_same_features_alone_as_among_others():
    texts = ["Win £500 now!!", "win a car", None, "", "午饭吃什么", "吃什么 now", "ÉTÉ 🌞", "ete 🌞 ", "win a car"]
    vocabulary, terms = fitted(texts)
    alone = [dense(vocabulary.transform(pd.Series([text], dtype="str")))[0] for text in texts]
    np.testing.assert_allclose(alone, dense(terms), rtol=1e-5)
    assert dense(terms).any(axis=1).tolist() == [bool(text) for text in texts]
    weights = np.random.default_rng(0).normal(size=(len(texts), 2))
    np.testing.assert_allclose(terms.transposed_times(weights), dense(terms).T @ weights, atol=1e-5)


def test_the_order_of_words_counts_and_their_case_does_not():
    vocabulary, _ = fitted(["not good at all", "not good today", "good not bad", "good not great"])
    first, shouted, swapped = dense(vocabulary.transform(pd.Series(["not good", "NOT  Good", "good not"])))
    assert (first == shouted).all() and (first != swapped).any()


@pytest.mark.parametrize(
    ("hidden", "marked", "plain"),
    [
        ("reported", "[REPORTED] lunch at noon", "lunch at noon"),
        ("reported", "lunch reported, at noon", "lunch at noon"),
        ("größe", "lunch at GRÖSSE noon", "lunch at noon"),
        ("免费", "今天免费午饭", "今天午饭"),
        ("無料です", "今日は無料です昼", "今日は昼"),
        ("spam", "今天SPAM午饭", "今天午饭"),
    ],
)
def test_a_hidden_word_leaves_no_trace(hidden, marked, plain):
    texts = [marked, plain, f"{marked} soon", f"{plain} later", "a report (or two)", "[no] reports"]
    assert not np.allclose(*dense(fitted(texts)[1])[:2])
    with_word, without_word = dense(fitted(texts, tokenize(hidden))[1])[:2]
    assert with_word.any()
    np.testing.assert_allclose(with_word, without_word, rtol=1e-5)


def test_the_vocabulary_and_the_characters_read_stay_within_their_budgets():
    rng = np.random.default_rng(0)
    texts = [" ".join(word("abcdefgh", 4, rng) for _ in range(40)) for _ in range(50)]
    vocabulary, terms = fitted(texts, max_terms=300, budget=1000)
    assert terms.n_terms <= 300
    np.testing.assert_allclose(dense(vocabulary.transform(pd.Series(texts).str[:20])), dense(terms), rtol=1e-5)


@pytest.mark.parametrize(("method", "script"), list(zip(KINDS, [*ALPHABETS] * 2, strict=False)))
def test_every_kind_learns_from_parts_of_words_in_any_script(method, script):
    rng, kind = np.random.default_rng(0), KINDS[method]
    classes = ("a", "b", "c") if kind.target.has_names else ("1",)
    truth = kind.target.decide(rng.random((1000, len(classes))), 0.82)
    frame = inflected(truth, ALPHABETS[script], rng)
    sliders = {name: slider.default for name, slider in kind.sliders.items()}
    labels = kind.weaken(Truth(truth[:700], np.ones(700, bool), classes), sliders, rng)
    model = fit(frame[:700], labels, Settings(preset="quick", rounds=2, marking="random")).model
    predicted = kind.target.decide(model.probability(frame[700:]), model.threshold)
    assert 2 * (predicted & truth[700:]).sum() / (predicted.sum() + truth[700:].sum()) > 0.85


def test_a_run_file_predicts_alike_and_holds_no_rare_word():
    rng = np.random.default_rng(0)
    truth = rng.random((500, 1)) < 0.3
    frame = inflected(truth, ALPHABETS["latin"], rng).assign(marked=truth[:, 0] & (rng.random(500) < 0.5))
    frame["title"] = inflected(np.zeros_like(truth), ALPHABETS["cyrillic"], rng)["note"]
    run = train(frame, Spec(method="pu", label=("marked",), settings=Settings(preset="quick", rounds=2)))
    assert run.influence["note"] > 3 * run.influence["title"]
    saved = dumps(run)
    np.testing.assert_array_equal(loads(saved).model.probability(frame), run.model.probability(frame))
    with zipfile.ZipFile(BytesIO(saved)) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    rare = frame["note"].str.split().explode().drop_duplicates(keep=False)
    assert len(rare) > 500 and not any(one.encode() in contents for one in rare if len(one) == 9)


def test_keyword_rules_teach_the_words_that_go_with_them():
    rng = np.random.default_rng(0)
    topics = np.array([[word(ALPHABETS["latin"], 6, rng) for _ in range(40)] for _ in range(2)])
    truth = rng.integers(2, size=1200)
    notes = pd.Series([" ".join(rng.choice(topics[k], 6)) for k in truth])
    rules = {one: np.where(notes.str.contains(one), k, np.nan) for k in range(2) for one in topics[k, :3]}
    votes = pd.DataFrame(rules)
    model = NoisyLabelClassifier(preset="quick").fit(notes[:900].to_frame("note"), votes[:900])
    missed = np.flatnonzero(votes.isna().all(axis=1) & (votes.index >= 900))
    assert (model.predict(notes[missed].to_frame("note")) == truth[missed]).mean() > 0.97


def test_a_table_without_text_and_a_published_method_get_no_text_model():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 1)) < 0.3
    labels = KINDS["pu"].weaken(Truth(truth, np.ones(200, bool)), {"labelled": 0.5}, rng)
    numbers, notes = pd.DataFrame({"x": truth[:, 0] + rng.normal(size=200)}), inflected(truth, "abcdefgh", rng)
    for frame, preset in ((numbers, "quick"), (notes, "published")):
        assert fit(frame, labels, Settings(preset=preset, rounds=2)).model.text is None
