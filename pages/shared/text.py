"""Wording helpers. For a user's text in a chart, see `weakcore.charts.theme.literal`."""

import re
import time


def plain(text: object) -> str:
    """A user's text, or a message that quotes it, for anything that renders Markdown (labels, alerts, captions).

    Streamlit finds icons, emoji, arrows and links after it has undone the escapes, so an invisible word joiner
    breaks those up.
    """
    joined = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", "\u2060", " ".join(str(text).split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def when(timestamp: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(timestamp)).lstrip("0")
