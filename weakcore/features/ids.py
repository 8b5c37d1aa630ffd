"""Telling ids, which only name a row, from measurements."""

import re

import numpy as np
import pandas as pd

from weakcore.features.blocks import FIT_ROWS

ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|key|index|ref|no|nr|number)\.?$|^id[\W_]|^unnamed)|[a-z](?:Id|ID)$")

MIN_ROWS = 12
"""Fewer values than this are often all different by chance."""
MAX_REPEATED_SHARE = 0.1
"""Ids may repeat a little, as when some rows were exported twice."""
MIN_EXPECTED_REPEATS = 8
"""Where chance would give this many repeats, it gives none only three times in 10,000."""
COUNTER_REPEATED_SHARE = 0.02
COUNTER_SHARE_OF_EXPECTED = 1 / 20
"""A row counter has at most these shares of repeats: of its rows, and of what chance would give."""
LONG_CODE = 1e8
"""Account and card numbers have nine digits or more, and few measurements are that exact."""
HASH = 1e15
"""Beyond this, codes are hashes, which differ in length."""
UNIX_SECONDS = (6e8, 2.2e9)
"""1989 to 2039. Times are long and all different too, but they are measurements."""
TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)

UNIQUE = "Nearly every row has its own code, as ids do."
COUNTER = "It numbers the rows, as ids do."


def mostly_distinct(n_distinct: int, n_filled: int) -> bool:
    return n_filled >= MIN_ROWS and n_distinct > (1 - MAX_REPEATED_SHARE) * n_filled


def whole_number_id(frame: pd.DataFrame, position: int, name: str, sample: np.ndarray) -> str:
    """Why a column of whole numbers is an id, or "" if it is a measurement. `sample` is sorted, without blanks."""
    low, high = sample[0], sample[-1]
    earliest, latest = UNIX_SECONDS
    is_time = any(earliest * ticks < low and high < latest * ticks for ticks in TICKS_PER_SECOND)
    of_one_length = high < 10 * low or high >= HASH
    is_rounded = not (sample % 10 > 0).any()
    is_long_code = low >= LONG_CODE and of_one_length and not is_time and not is_rounded
    is_named_id = bool(ID_NAME.search(name))
    is_crowded = _expected_repeats(len(frame), high - low) > MIN_EXPECTED_REPEATS
    may_be_counter = is_crowded and (np.diff(sample) > 0).mean() > 1 - COUNTER_REPEATED_SHARE and not is_time
    if not (is_named_id or is_long_code or may_be_counter):
        return ""

    cells = frame.iloc[:FIT_ROWS, position].dropna()
    n_repeats = len(cells) - cells.nunique()
    if is_named_id or is_long_code:
        return UNIQUE if n_repeats <= MAX_REPEATED_SHARE * len(cells) else ""
    expected = _expected_repeats(len(cells), float(cells.max()) - float(cells.min()))
    allowed = min(COUNTER_REPEATED_SHARE * len(cells), COUNTER_SHARE_OF_EXPECTED * expected)
    return COUNTER if expected > MIN_EXPECTED_REPEATS and n_repeats <= allowed else ""


def _expected_repeats(n_values: int, span: float) -> float:
    """n² / 2m: the equal pairs among n uniform draws from m whole numbers, as in the birthday problem."""
    return n_values**2 / (2 * (span + 1))
