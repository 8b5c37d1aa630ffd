"""One lesson, top to bottom: the situation, the idea, a live scene, things to try, and the equations."""

from pathlib import Path

import streamlit as st

from pages.shared.pictures import diagram, picture
from weakcore.teaching.lessons import LESSONS
lazy from pages.shared.player import play
lazy from weakcore.teaching.scene import Scene


def fit_to_screen() -> None:
    """For every teaching page: readable from a phone to a projector."""
    st.html(Path(__file__).with_suffix(".css"))


def show(method: str) -> None:
    fit_to_screen()
    lesson = LESSONS[method]
    st.title(f"{lesson.name} :gray[:small[{lesson.term}]]", anchor=False)
    drawing, situation = st.columns([2, 3], vertical_alignment="center", gap="medium")
    with drawing:
        picture(method)
    situation.markdown(lesson.situation)
    naive, idea = st.columns(2)
    naive.card("Why the naive way fails", icon=":material/close:").markdown(lesson.naive)
    idea.card("The idea", icon=":material/lightbulb:").markdown(lesson.idea)
    if lesson.diagram:
        diagram(lesson.diagram)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Watch it learn", anchor=False, width="content")
        tip, *others = lesson.watch.values()
        if others:
            options = {one.title: one for one in lesson.watch.values()}
            chosen = st.segmented_control(
                "Scene",
                options,
                default=tip.title,
                required=True,
                wrap=True,
                label_visibility="collapsed",
            )
            tip = options[chosen]
    st.markdown(tip.notice)
    screen = st.container()

    st.subheader("Try this in the playground", anchor=False)
    for column, (name, other) in zip(st.columns(len(lesson.tips)), lesson.tips.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall"):
            st.page_link(
                "pages/playground.py",
                label=f":blue[**{other.title}**]",
                icon=":material/play_circle:",
                query_params=other.query | {"tip": name},
            )
            st.markdown(other.notice)
    if lesson.digits:
        label = "See it on handwritten digits"
        st.page_link("pages/digits.py", label=label, icon=":material/pin:", query_params={"method": method})
    st.expander("The equations", icon=":material/function:").markdown(lesson.equations)
    st.caption(lesson.credit)

    # The engine is imported last, so that the text can be read meanwhile.
    with screen:
        play(
            Scene.of(tip.link),
            name=tip.link,
            row=tip.row,
            row_is_described=tip.row is not None,
            metric=tip.metric,
            play_id=tip.link,
        )
