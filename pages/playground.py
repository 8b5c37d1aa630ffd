"""Playground: toy data, three models side by side, and controls that all live in the address."""

from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

from pages.shared import state
from pages.shared.player import address, change_scene, play
from pages.shared.text import plain
from weakcore.settings import PRESETS
from weakcore.teaching.lessons import LESSONS
from weakcore.teaching.scene import SEEDS, Scene, choices
from weakcore.teaching.toys import TOYS

TITLES = {"random": "At random", "unknown": "Allow for bias"}

scene, wrong = Scene.read(address())
lesson, controls, offered = LESSONS[scene.method], dict(scene.controls), choices(scene.method)
tips = {Scene.of(tip.link): tip for tip in (*lesson.watch.values(), *lesson.tips.values())}
tip, usual = tips.get(scene), Scene.of(f"method={scene.method}")


def move(_: object) -> None:
    """All controls are read again, as the address may lag behind two quick moves."""
    moved = {name: st.session_state.get(f"{scene.method}-{name}", value) for name, value in controls.items()}
    change_scene(Scene.read({"method": scene.method} | moved)[0].query)


def try_this(query: dict[str, str]) -> None:
    st.session_state.play_id = uuid4().hex
    change_scene(query)


def control(name: str) -> dict[str, Any]:
    return state.bound(f"{scene.method}-{name}", controls[name], move)


def pick(name: str, label: str, **options: Any) -> None:
    st.selectbox(
        label,
        list(dict.fromkeys(offered[name])),
        format_func=lambda value: TITLES.get(value, value.capitalize()),
        filter_mode=None,
        **control(name),
        **options,
    )


with st.container(horizontal=True, vertical_alignment="center"):
    st.header("Playground", anchor=False, width=200)
    st.segmented_control(
        "Kind of weak label",
        list(LESSONS),
        format_func=lambda method: LESSONS[method].name,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **state.bound("playground-method", scene.method, lambda new: change_scene({"method": new})),
    )
    st.space("stretch")
    menu = {one.title: one.query for other, one in tips.items() if other != usual}
    st.menu_button(
        "Try this",
        list(menu),
        key="tip",
        on_click=lambda: try_this(menu[st.session_state.tip]),
        icon=":material/lightbulb:",
    )
    st.page_link(f"pages/lesson_{scene.method}.py", label="Lesson", icon=":material/school:")

# Where the columns stack, as on a phone, the scene comes first.
st.html("<style>@media (max-width: 640px) { .stColumn:has(.st-key-controls) { order: 1 } }</style>")
controls_column, screen = st.columns([21, 79])
with controls_column.container(gap="xsmall", key="controls"):
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        pick("shape", "Shape")
        st.number_input("Seed", SEEDS[0], SEEDS[-1], width=64, **control("seed"))
    for name, slider in TOYS[scene.method].sliders.items():
        st.slider(slider.title, slider.low, slider.high, step=slider.step, help=slider.help, **control(name))
    pick("preset", "Preset", help="\n\n".join(f"**{name.capitalize()}**: {text}" for name, text in PRESETS.items()))
    published = controls["preset"] == "published"
    if "risk" in controls and published:
        pick("risk", "Risk", help="What the published preset minimises. The other presets follow a likelihood instead.")
    if "marking" in controls and not published:
        pick("marking", "Marking", help="What the model is told about how the labels came to be recorded.")

with screen.container(gap="xsmall"):
    with st.container():
        if wrong:
            names = ", ".join(plain(name[:30]) for name in wrong[:6])
            st.warning(f"Part of this link was not understood ({names}), so it uses the defaults there.")
        else:
            st.markdown(tip.notice if tip and scene != usual else lesson.scene)
    play(
        scene,
        name=urlencode(scene.query),
        row=tip.row if tip else None,
        metric=tip.metric if tip and scene != usual else "",
        play_id=st.session_state.get("play_id", ""),
        linked=True,
    )
