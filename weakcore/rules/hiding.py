"""What rules keep from the learner. Shown a rule's own words, a model learns the rule back and finds nothing new."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd
import regex

from weakcore.features.encoding import Features
from weakcore.features.text import UNSPACED_CLASS, VOCABULARY_ROWS, TextEncoder, find_words, tokenize
from weakcore.findings import Finding, HiddenByRules, RestsOnRules
from weakcore.rules.matching import is_ordered, tested_cells
from weakcore.rules.rule import PATTERN, WITHOUT_VALUE, Condition, Rule
from weakcore.rules.searching import Search, Span
from weakcore.tables.table import Table
from weakcore.tables.text import as_text, distinct, spread
from weakcore.wording import count

TESTED = "A rule tests it, and the model would only learn that rule back."
PATTERNS_OWN = 0.5
"""A word belongs to a pattern if at least this share of the texts that have it have it inside a match.

So `free.*call` hides "free", and not the "to" or "you" that happen to stand between.
"""
_UNSPACED = regex.compile(UNSPACED_CLASS)


class RulesUsed(NamedTuple):
    """What training must know of the rules that made some of its labels."""

    n_rules: int
    hidden: dict[str, frozenset[str] | None]
    """For each column that they test and hide: the terms that they look for, or None if they test the whole cell."""

    def hide(self, features: Features, keep: Collection[str]) -> tuple[Features, list[Finding]]:
        """A free text loses only the rules' terms. Any other column is left out, unless it is in `keep`."""
        texts = features.encoders_of(TextEncoder)
        findings: list[Finding] = []
        for column, terms in self.hidden.items():
            if column in texts and terms is not None:
                features = features.without_terms(column, terms)
                text = (
                    f"The rules' own words in {column!r} ({len(terms):,}) were hidden, so the model learned from the "
                    "rest of the text."
                )
                findings += [HiddenByRules(text)] if terms else []
            elif column in features.columns and column not in keep:
                features = features.without({column: TESTED})
                findings.append(HiddenByRules(f"{column!r} was left out. {TESTED}", columns=(column,)))
        return features, findings

    @property
    def doubt(self) -> Finding:
        return RestsOnRules(
            f"Labels came from {count(self.n_rules, 'rule')}. Agreement with rules is not accuracy: the model shares "
            "their mistakes, and misses what is unlike all that they match. Only true labels can show how good it is.",
            serious=True,
        )


def rules_used(table: Table, rules: Sequence[Rule]) -> RulesUsed | None:
    """`rules` are those that are on."""
    hidden: dict[str, frozenset[str] | None] = {}
    for condition in (condition for rule in rules if rule.hide for condition in rule.when):
        cells = tested_cells(table, condition)
        terms, so_far = own_terms(cells, condition), hidden.get(str(cells.name), frozenset())
        hidden[str(cells.name)] = None if terms is None or so_far is None else so_far | terms
    return RulesUsed(len(rules), hidden) if rules else None


def own_terms(cells: pd.Series, condition: Condition) -> frozenset[str] | None:
    """The terms that the condition's matches touch: "contains free" has "free" and "freephone"."""
    if is_ordered(cells) or condition.test in WITHOUT_VALUE:
        return None
    texts = distinct(as_text(cells))[1]
    touched = {position: _terms_at(text, spans) for position, text, spans in Search(condition).matches(texts)}
    inside = Counter(term for terms in touched.values() for term in terms)
    if condition.test != PATTERN or not inside:
        return frozenset(inside)

    sampled = spread(len(texts), VOCABULARY_ROWS).tolist()
    outside = Counter(term for at in sampled for term in set(tokenize(texts[at].as_py())) - touched.get(at, set()))
    texts_per_sampled = len(texts) / len(sampled)
    share_inside = {term: n / (n + outside[term] * texts_per_sampled) for term, n in inside.items()}
    return frozenset(term for term, share in share_inside.items() if share >= PATTERNS_OWN)


def _terms_at(text: str, spans: list[Span]) -> set[str]:
    """A match is widened to whole words, in the scripts that have them."""
    words = [word for word in find_words(text) if not _UNSPACED.match(word[0])]
    terms: set[str] = set()
    first = 0
    for start, end in spans:
        while first < len(words) and words[first].end() <= start:
            first += 1
        last = first
        while last < len(words) and words[last].start() < end:
            last += 1
        if last > first:
            start, end = min(start, words[first].start()), max(end, words[last - 1].end())
        terms.update(tokenize(text[start:end]))
    return terms
