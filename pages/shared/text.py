"""Wording helpers. For a user's text in a chart, see `weakcore.charts.theme.literal`."""

import re
import time

PRESET_TITLES = {"best": "Best", "quick": "Quick", "published": "As in the paper"}
CONTROLS = {
    "--quotes literal": "“literal” under “Quotes”",
    "--sheet": "“Sheet”",
    "--encoding": "“Encoding”",
    "--header-row": "“Header row”",
    " (--key and --file-key)": "",
    " (--bag)": "",
    " (--method noisy)": "",
    "(--positive)": "under “Values that mean positive”",
}
"""The command-line options that the engine's messages name, and what stands for each in the app."""


def plain(text: object) -> str:
    """A user's text, or a message that quotes it, for anything that renders Markdown (labels, alerts, captions).

    Streamlit finds icons, emoji, arrows and links after it has undone the escapes, so an invisible word joiner
    breaks those up.
    """
    joined = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", "\u2060", " ".join(str(text).split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def message(error: object) -> str:
    """An engine's message as `plain` text, with the app's controls in place of command-line options."""
    text = str(error)
    for option, control in CONTROLS.items():
        text = text.replace(option, control)
    return plain(text)


def when(timestamp: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(timestamp)).lstrip("0")
