"""Start: from the labels that you have to the method for them. It imports nothing heavy, so that it opens at once."""

import streamlit as st

from pages.shared import samples
from pages.shared.pictures import picture
from weakcore.teaching.lessons import LESSONS

st.title("Learn from the labels you have", anchor=False)
st.markdown(
    "Full labels are costly. Weakcore trains on incomplete or inexact ones, and "
    "tells you whether that is feasible for your table."
)
with st.container(horizontal=True):
    if st.button("Open your own table", type="primary", icon=":material/upload:"):
        st.switch_page("pages/data.py")
    if st.button("Watch it learn", icon=":material/play_arrow:"):
        st.switch_page("pages/playground.py")

st.subheader("What labels do you have?", anchor=False)
cards = st.grid(3, min_column_width=210)
for method, lesson in LESSONS.items():
    name, sample = next(item for item in samples.SAMPLES.items() if item[1].spec.method == method)
    with cards.card(lesson.answer, caption=lesson.term, key=f"start-{method}"):
        picture(method)
        st.markdown(lesson.example)
        st.space("stretch")
        if st.button(f"Try “{sample.title}”", width="stretch", help=f"A synthetic sample. {sample.story}"):
            samples.open_sample(name)
            st.switch_page("pages/train.py")
        with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
            st.page_link(f"pages/lesson_{method}.py", label="Lesson", icon=":material/school:")
            st.page_link(
                "pages/playground.py",
                label="Playground",
                icon=":material/bubble_chart:",
                query_params={"method": method},
            )
st.caption(
    "Not sure? Open your table, and Weakcore suggests the kind from its columns. "
    "If you have full labels, it can weaken them to show what cheaper ones would cost."
)
