import numpy as np
import pandas as pd
from playwright.sync_api import expect

RNG = np.random.default_rng(0)
KILOGRAMS = RNG.normal(2, 0.5, 600).round(2)


def file(name, **columns):
    return {"name": name, "mimeType": "text/csv", "buffer": pd.DataFrame(columns).to_csv(index=False).encode()}


def test_a_question_about_the_marks_is_answered_and_a_changed_file_is_stopped(visitor):
    reported = np.where(KILOGRAMS > 2.3, "yes", "")
    visitor.open("data").upload(file("parcels.csv", weight=[f"{kg} kg" for kg in KILOGRAMS], reported=reported))
    visitor.sees("600 rows").go("Train").train().go("Results").sees("can be told from the others too well")
    visitor.click("No mark is missing").sees("Share of positives").train()
    visitor.sees("Training finished: feasible")

    download = visitor.main.get_by_role("button", name="Download the scored rows")
    visitor.go("Score a file").upload(file("a.csv", weight=[f"{kg * 1000:.0f} g" for kg in KILOGRAMS]), "new-rows")
    visitor.sees("Its unit has changed")
    expect(download).to_have_count(0)
    visitor.click("Score it anyway").sees("600 of them predicted positive")
    visitor.upload(file("b.csv", weight=[f"{kg * 2.2:.1f} lb" for kg in KILOGRAMS]), "new-rows").sees("Score it anyway")
    expect(download).to_have_count(0)
    visitor.upload(file("c.csv", weight=(KILOGRAMS + 0.3).round(2)), "new-rows").sees("1 column unlike in training")
    expect(download).to_have_count(1)
