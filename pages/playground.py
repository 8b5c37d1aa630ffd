"""Playground: toy data, three models side by side, and controls that all live in the address."""

from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

from pages.shared import state
from pages.shared.lesson import fit_to_screen
from pages.shared.player import address, change_scene, play
from pages.shared.text import PRESET_TITLES, plain
from weakcore.settings import PRESETS
from weakcore.teaching.lessons import LESSONS, Tip
from weakcore.teaching.scene import SEEDS, Scene, choices
from weakcore.teaching.toys import TOYS

TITLES = {"random": "At random", "unknown": "Allow for bias"} | PRESET_TITLES

query = dict(address())
tip_name = query.pop("tip", "")
scene, wrong = Scene.read(query)
lesson, controls, offered = LESSONS[scene.method], dict(scene.controls), choices(scene.method)
toy, usual = TOYS[scene.method], Scene.of(f"method={scene.method}")
tip = lesson.all_tips.get(tip_name)
if tip_name and not tip:
    wrong.append("tip")


def move(_: object) -> None:
    """All controls are read again, as the address may lag behind two quick moves. The tip stays, to be checked."""
    moved = {name: st.session_state.get(f"{scene.method}-{name}", value) for name, value in controls.items()}
    change_scene(Scene.read({"method": scene.method} | moved)[0].query | ({"tip": tip_name} if tip else {}))


def try_this(name: str) -> None:
    st.session_state.play_id = uuid4().hex
    change_scene(lesson.all_tips[name].query | {"tip": name})


def changes_since(tip: Tip) -> str:
    """Such as "Rows in a bag from 1 to 6"."""
    titles = {name: slider.title for name, slider in toy.sliders.items()}
    was, now = Scene.of(tip.link).query, scene.query
    return ", ".join(
        f"{titles.get(name, name.capitalize())} from {TITLES.get(was[name], was[name])} to {TITLES.get(value, value)}"
        for name, value in now.items()
        if value != was[name]
    )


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


fit_to_screen()
with st.container(horizontal=True, vertical_alignment="center"):
    st.header("Playground", anchor=False, width="content")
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
    menu = {one.title: name for name, one in lesson.all_tips.items() if Scene.of(one.link) != usual}
    st.menu_button(
        "Try this",
        list(menu),
        key="tip",
        on_click=lambda: try_this(menu[st.session_state.tip]),
        icon=":material/lightbulb:",
    )
    st.page_link(f"pages/lesson_{scene.method}.py", label="Lesson", icon=":material/school:")

controls_column, screen = st.columns([21, 79])
with controls_column.container(gap="xsmall", key="scene-controls"):
    pick("shape", "Shape")
    for name, slider in toy.sliders.items():
        st.slider(slider.title, slider.low, slider.high, step=slider.step, help=slider.help, **control(name))
    pick("preset", "Preset", help="\n\n".join(f"**{TITLES[name]}**: {text}" for name, text in PRESETS.items()))
    published = controls["preset"] == "published"
    if "risk" in controls and published:
        pick("risk", "Risk", help="What the paper's method minimises. The other presets follow a likelihood instead.")
    if "marking" in controls and not published:
        pick("marking", "Marking", help="What the model is told about how the labels came to be recorded.")
    st.number_input("Seed", SEEDS[0], SEEDS[-1], **control("seed"))

with screen.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        if wrong:
            names = ", ".join(plain(name[:30]) for name in wrong[:6])
            st.warning(f"Part of this link was not understood ({names}), so it uses the defaults there.")
        st.markdown(f"**{tip.title}.** {tip.notice}" if tip else lesson.scene)
        if tip and (changes := changes_since(tip)):
            with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
                st.markdown(f":blue[You have since changed {changes}.]", width="content")
                st.button(
                    "Back to the tip", type="tertiary", icon=":material/undo:", on_click=try_this, args=[tip_name]
                )
        if conflict := toy.conflict(controls):
            st.markdown(f":orange[:material/info:] {conflict}")
    play(
        scene,
        name=urlencode(scene.query),
        row=next((one.row for one in lesson.all_tips.values() if Scene.of(one.link) == scene), None),
        metric=tip.metric if tip else "",
        play_id=tip_name + st.session_state.get("play_id", ""),
        linked=True,
    )
