"""An estimator's `X` and parameters, in the forms that training takes. `validation` does the same for labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from weakcore.errors import InputError
from weakcore.estimators.validation import as_input_error
from weakcore.settings import Settings
from weakcore.tables.frames import as_pandas
from weakcore.tables.names import find_columns
from weakcore.tables.text import unique_names
from weakcore.wording import count


def settings_of(params: Mapping[str, Any]) -> Settings:
    """From `get_params()`. A grid search may give NumPy's numbers, and `random_state` may be a generator."""
    seed = params["random_state"]
    if seed is None or isinstance(seed, np.random.RandomState | np.random.Generator):
        seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
    given = {name: params[name] for name in Settings.__struct_fields__ if name in params} | {"seed": seed}
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
    return Settings(**plain)


def kept_columns(frame: pd.DataFrame, keep: Any) -> tuple[str, ...]:
    """The frame's own names for `keep`, which is one name or several."""
    wanted = keep if is_list_like(keep) else [keep]
    positions = find_columns(frame, [str(name) for name in wanted if name is not None]).values()
    names = unique_names(frame.columns)
    return tuple(names[at] for at in positions)


def array_as_frame(X: Any, estimator: BaseEstimator, least_rows: int = 0) -> pd.DataFrame:
    """Its columns are called x0, x1 and so on."""
    X = X.toarray() if sparse.issparse(X) else X
    with as_input_error():
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows, estimator=estimator)
    return pd.DataFrame(X).add_prefix("x").infer_objects()


def named_as_fitted(X: Any, estimator: BaseEstimator) -> pd.DataFrame:
    """Rows to predict. Frames are matched by column name, and arrays by position."""
    X, names = as_pandas(X), getattr(estimator, "feature_names_in_", None)
    if isinstance(X, pd.DataFrame) and names is not None:
        return X
    frame = array_as_frame(X.to_numpy() if isinstance(X, pd.DataFrame) else X, estimator)
    if frame.shape[1] != estimator.n_features_in_:
        raise InputError(
            f"X has {frame.shape[1]} features, but {type(estimator).__name__} is expecting {estimator.n_features_in_} "
            "features as input. Give the columns that it was fitted on, in the same order."
        )
    return frame if names is None else frame.set_axis(names, axis=1)


def check_length(frame: pd.DataFrame, name: str, length: int) -> None:
    if length != len(frame):
        raise InputError(f"X has {count(len(frame), 'row')} but the {name} have {length:,}. Give one for each row.")
