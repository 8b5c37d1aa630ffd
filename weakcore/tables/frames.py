"""Other libraries' tables, such as Polars' and Arrow's."""

from typing import Any

import narwhals as nw


def as_pandas(data: Any) -> Any:
    """A table or column of any library as pandas', with its names. Anything else comes back as it is."""
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped.to_pandas()
    return data
