import numpy as np
import pandas as pd
import pytest

from weakcore import PUClassifier, load_run, save_run, score_table


def test_few_marks_get_a_kernel_model_that_follows_a_curved_boundary(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    inside = np.hypot(*X.T) < 1
    marked = inside & (rng.random(2000) < 0.2)
    model = PUClassifier(marking="random", metric="accuracy").fit(X[:1000], marked[:1000])
    shares = {learner.name: learner.weight for learner in model.learners_}
    assert shares["kernel model"] > 0.1 and "linear model" not in shares
    assert (model.predict(X[1000:]) == inside[1000:]).mean() > 0.93

    save_run(model, tmp_path / "run")
    scored = score_table(load_run(tmp_path / "run"), pd.DataFrame(X, columns=model.features_))
    assert scored["probability"].to_numpy() == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-5)
