"""The stage: a film's decision surfaces, beliefs and curves, played in the browser as the engine makes them."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np
import streamlit as st

from pages.shared.text import plain
from weakcore.charts import theme
from weakcore.teaching.studio import Script, Showing, Studio

HERE = Path(__file__).parent
MARKUP, STYLE, *SCRIPTS = (
    (HERE / name).read_text(encoding="utf-8")
    for name in ("stage.html", "stage.css", "paint.js", "kinds.js", "pictures.js", "player.js")
)
COLOURS = {
    "roles": {name: role._asdict() for name, role in theme.ROLES.items()},
    "classes": theme.CLASSES[4:] + theme.CLASSES[:4],  # the first few are the models' colours
    "grey": theme.GREY,
}
STUDIO = Studio()
PATIENCE = 0.4
"""How many seconds a request for stills is held, so that they travel in batches."""


def change_scene(query: Mapping[str, str]) -> None:
    """For the callback of a control beside a stage: go to this address, and run the whole page.

    The browser may send a change together with the player's request for stills, which alone would rerun only the stage.
    """
    st.session_state.next_scene = query
    st.rerun()


def address() -> Mapping[str, str]:
    """The page's query. A change is made only now, as the player's next request would bring back the old address."""
    if (query := st.session_state.pop("next_scene", None)) is not None:
        st.query_params.from_dict(query)
    return st.query_params


def stage(
    script: Script, *, name: str = "", row: int | None = None, metric: str = "", take: str = "", linked: bool = False
) -> None:
    """Play the script, following `row` and showing `metric` at first. A page has one stage.

    A visitor's pause carries over to the next script, but a new `take` plays from the start.
    With `linked`, the player keeps its step, row and score in the address. In a browser test it is `.stage`, whose
    `data-scene` is `name`, and which also has `data-step` and `data-done`.
    """
    st.html("<style>.stMainBlockContainer { padding-bottom: 0.5rem !important }</style>")
    showing = STUDIO.watch(st.session_state.setdefault("viewer", uuid4().hex), script)
    film = showing.film
    if row is None:
        row = int(np.argmax((film.labels.naive_labels != film.truth).any(1)))
    opening = msgspec.json.encode(film.opening()).decode()
    fixed = {"id": film.id, "opening": opening, "colours": COLOURS, "scene": name}
    _reel(showing, fixed | {"row": row, "metric": metric, "take": take, "linked": linked})


@st.fragment
def _reel(showing: Showing, fixed: dict[str, object]) -> None:
    """Runs again whenever the player says which stills it has, and answers with the rest."""
    film, job, _ = showing
    have = (st.session_state.get("stage") or {}).get("have") or {}
    start, deadline = have["count"] if have.get("id") == film.id else 0, time.monotonic() + PATIENCE
    while not job.finished.wait(0.01) and time.monotonic() < deadline and (start or not film.stills):
        pass
    done = job.finished.is_set()
    with st.container():
        if job.error:
            st.warning(plain(job.error), icon=":material/block:")
    data = {"start": start, "stills": msgspec.json.encode(film.stills[start:]).decode(), "done": done, "asked": have}
    mount = st.components.v2.component("weakcore_stage", html=MARKUP, css=STYLE, js="\n".join(SCRIPTS))
    mount(key="stage", data=fixed | data, on_have_change=lambda: None)
