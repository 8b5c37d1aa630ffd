"""The player: decision surfaces, beliefs and curves, animated in the browser as the engine makes them."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from uuid import uuid4

import msgspec
import numpy as np
import streamlit as st

from pages.shared.snapshots import Recording
from weakcore.charts import theme
from weakcore.jobs import JobQueue
from weakcore.teaching.animation import Animation
from weakcore.teaching.scene import Experiment

HERE = Path(__file__).parent
MARKUP, STYLE, *SCRIPTS = (
    (HERE / name).read_text(encoding="utf-8")
    for name in ("player.html", "player.css", "paint.js", "kinds.js", "pictures.js", "player.js")
)
COLOURS = {
    "roles": {name: role._asdict() for name, role in theme.ROLES.items()},
    "classes": theme.CLASSES[4:] + theme.CLASSES[:4],  # the first few are the models' colours
    "grey": theme.GREY,
}
KEPT_ANIMATIONS = 64
QUEUE = JobQueue(slots=KEPT_ANIMATIONS, keep=60)
"""Scenes are small, so they all train at once, and apart from the queue for uploaded tables."""


class ExperimentSource(Hashable, Protocol):
    def experiment(self) -> Experiment: ...


@lru_cache(maxsize=KEPT_ANIMATIONS)
def animation_of(source: ExperimentSource) -> Animation:
    return Animation(source.experiment())


def change_scene(query: Mapping[str, str]) -> None:
    """For the callback of a control beside a player: go to this address."""
    st.session_state.next_scene = query


def address() -> Mapping[str, str]:
    """The page's query.

    A change is kept until `play` has sent its scene, since a run that is cut short starts again with the old address.
    """
    if (query := st.session_state.get("next_scene")) is not None:
        st.query_params.from_dict(query)
    return st.query_params


def play(
    source: ExperimentSource,
    *,
    name: str = "",
    row: int | None = None,
    row_is_described: bool = False,
    metric: str = "",
    play_id: str = "",
    linked: bool = False,
) -> None:
    """Play the experiment, following `row` and showing `metric` at first. A page has one player.

    If the page's text describes that row, only a click leaves it, and a button leads back.
    A visitor's pause and score carry over to the next experiment, but a new `play_id` plays from the start.
    With `linked`, the player keeps its step, row and score in the address. In a browser test it is `.player`, whose
    `data-scene` is `name`, and which also has `data-step` and `data-done`.
    """
    st.html("<style>.stMainBlockContainer { padding-bottom: 0.5rem !important }</style>")
    animation = animation_of(source)
    recording = _record(animation)
    if row is None:
        misleading = (animation.labels.naive_labels != animation.truth).any(axis=1)
        row = int(np.argmax(misleading))
    data = {
        "id": animation.id,
        "url": recording.url,
        "setupJson": msgspec.json.encode(animation.setup()).decode(),
        "colours": COLOURS,
        "scene": name,
        "row": row,
        "rowIsDescribed": row_is_described,
        "metric": metric,
        "playId": play_id,
        "linked": linked,
    }
    mount = st.components.v2.component("weakcore_player", html=MARKUP, css=STYLE, js="\n".join(SCRIPTS))
    mount(key="player", data=data)
    st.session_state.pop("next_scene", None)


def _record(animation: Animation) -> Recording:
    """This tab's recording of the animation. That of the one before is cancelled."""
    recording = st.session_state.get("recording")
    if recording is None or recording.animation is not animation:
        if recording is not None:
            QUEUE.cancel(recording.job.owner, recording.job.key)
        job = QUEUE.submit(uuid4().hex, "animation", lambda _, cancel: animation.record(cancel))
        recording = st.session_state.recording = Recording(animation, job)
    return recording
