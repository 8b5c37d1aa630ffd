"""The player: decision surfaces, beliefs and curves, animated in the browser as the engine makes them."""

import time
from collections.abc import Hashable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from uuid import uuid4

import msgspec
import numpy as np
import streamlit as st

from pages.shared.text import plain
from weakcore.charts import theme
from weakcore.jobs import Job, JobQueue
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
BATCH_SECONDS = 0.4
"""How long a request for snapshots is held, so that they travel in batches."""


class ExperimentSource(Hashable, Protocol):
    def experiment(self) -> Experiment: ...


@lru_cache(maxsize=KEPT_ANIMATIONS)
def animation_of(source: ExperimentSource) -> Animation:
    return Animation(source.experiment())


def change_scene(query: Mapping[str, str]) -> None:
    """For the callback of a control beside a player: go to this address, and run the whole page.

    The browser may send a change together with the player's request for snapshots, which alone reruns only the player.
    """
    st.session_state.next_scene = query
    st.rerun()


def address() -> Mapping[str, str]:
    """The page's query. A change is made only now, as the player's next request would bring back the old address.

    It is kept until `play` has sent its scene, since a run that is cut short starts again with the old address too.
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
    job = _record(animation)
    if row is None:
        misleading = (animation.labels.naive_labels != animation.truth).any(axis=1)
        row = int(np.argmax(misleading))
    fixed = {
        "id": animation.id,
        "setupJson": msgspec.json.encode(animation.setup()).decode(),
        "colours": COLOURS,
        "scene": name,
        "row": row,
        "rowIsDescribed": row_is_described,
        "metric": metric,
        "playId": play_id,
        "linked": linked,
    }
    _send_snapshots(animation, job, fixed)
    st.session_state.pop("next_scene", None)


def _record(animation: Animation) -> Job:
    """This tab's job of recording the animation. Its job for the one before is cancelled."""
    animation_id, job = st.session_state.get("recording", (None, None))
    if animation_id != animation.id:
        if job is not None:
            QUEUE.cancel(job.owner, job.key)
        job = QUEUE.submit(uuid4().hex, "animation", lambda _, cancel: animation.record(cancel))
        st.session_state.recording = animation.id, job
    return job


@st.fragment
def _send_snapshots(animation: Animation, job: Job, fixed: dict[str, object]) -> None:
    """Runs again whenever the player says which snapshots it has, and answers with the rest."""
    have = (st.session_state.get("player") or {}).get("have") or {}
    start = have["count"] if have.get("id") == animation.id else 0
    deadline = time.monotonic() + BATCH_SECONDS
    while not job.finished.wait(0.01) and time.monotonic() < deadline:
        if start == 0 and animation.snapshots:  # the first picture goes at once
            break
    done = job.finished.is_set()
    with st.container():
        if job.error:
            st.warning(plain(job.error), icon=":material/block:")
    snapshots = msgspec.json.encode(animation.snapshots[start:]).decode()
    data = fixed | {"start": start, "snapshots": snapshots, "done": done, "asked": have}
    mount = st.components.v2.component("weakcore_player", html=MARKUP, css=STYLE, js="\n".join(SCRIPTS))
    mount(key="player", data=data, on_have_change=lambda: None)
