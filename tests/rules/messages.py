"""Synthetic messages. Spam shares a vocabulary, and about half of it has one of the `KEYWORDS`."""

import numpy as np
import pandas as pd

KEYWORDS = ["prize", "claim", "free"]
SPAM_WORDS = ["urgent", "winner", "cash", "mobile", "offer", "voucher", "award", "txt"]
HAM_WORDS = ["lunch", "sorry", "home", "later", "mum", "meeting", "tonight", "train"]
FILLERS = [a + b + c for a in "bdklmnpst" for b in "aeiou" for c in ("la", "mo", "ri", "den", "tus")]


def messages(n_rows=900, seed=0):
    """The table, with one column, and which rows are spam."""
    rng = np.random.default_rng(seed)
    is_spam = rng.random(n_rows) < 0.25
    texts = []
    for spam in is_spam:
        words = [*rng.choice(FILLERS, 5), *rng.choice(SPAM_WORDS if spam else HAM_WORDS, 3)]
        if spam and rng.random() < 0.45:
            words.append(rng.choice(KEYWORDS))
        texts.append(" ".join(rng.permutation(words)).capitalize() + ".")
    return pd.DataFrame({"text": texts}), is_spam
