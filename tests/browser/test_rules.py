"""From a file without labels, through three rules and Check, to predictions."""

import re

import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import f1_score

from tests.rules.messages import SPAM_WORDS, messages

ANSWERS = 40


def file(name, frame):
    return {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}


def test_from_three_rules_and_check_to_predictions(visitor):
    frame, is_spam = messages()
    visitor.open("data").upload(file("messages.csv", frame)).sees("900 rows").go("Labels")

    def found(pattern):
        return frame.text.str.contains(pattern, case=False).sum()

    visitor.fill("Words", "prize, claim").sees(f"{found('prize|claim')} rows found").click("Add the rule")
    visitor.choose("Test", "matches the pattern").fill("Value", "fre+").click("Add the rule")
    visitor.sees(f"{found('prize|claim|free')} positive,").settle()
    visitor.fill("Words", "lunch, sorry").choose("The rule says", "no").click("Add the rule")
    visitor.click("Switch to labels that may be wrong").sees("3 sources voted")

    visitor.go("Train").train().sees("Training finished: marginal").sees("Agreement with rules is not accuracy")
    suggested = visitor.main.locator(".st-key-new-rules").get_by_role("button", name=": yes").first
    assert any(word in suggested.inner_text() for word in SPAM_WORDS)

    card = visitor.go("Check").main.get_by_role("region", name="The row to check")
    truth = dict(zip(frame.text, is_spam, strict=True))
    for _ in range(ANSWERS):
        text = card.locator("dd").first.inner_text()
        card.get_by_role("button", name=re.compile(r"^yes" if truth[text] else r"^no\s*\d")).click()
        expect(card.locator("dd").first).not_to_have_text(text)
    visitor.sees(f"as of {ANSWERS} answers").settle().go("Results").sees("Feasible, going by true labels")

    new, new_is_spam = messages(300, seed=1)
    visitor.go("Score a file").upload(file("new.csv", new), "new-rows").sees("Download the scored rows")
    scored = pd.read_csv(visitor.download("Download the scored rows"))
    assert f1_score(new_is_spam, scored.prediction == "yes") > 0.9

    visitor.go("Labels").main.locator(".st-key-new-rules").get_by_role("button").filter(visible=True).first.click()
    visitor.sees("4 sources voted")
