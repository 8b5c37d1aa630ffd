"""Digits: the three experiments of ABEJA's article, live on the handwritten digits in sample_data/."""

import streamlit as st

from pages.shared import samples, state
from pages.shared.lesson import fit_to_screen
from pages.shared.player import address, change_scene, play
from weakcore.teaching.digits import Digits
from weakcore.teaching.lessons import LESSONS

SAMPLES = {method: samples.SAMPLES[f"{method}_digits"] for method, lesson in LESSONS.items() if lesson.digits}
asked = address().get("method", "")
method = asked if asked in SAMPLES else next(iter(SAMPLES))

fit_to_screen()
with st.container(horizontal=True, vertical_alignment="center"):
    st.header("Digits", anchor=False, width="content")
    st.segmented_control(
        "Experiment",
        list(SAMPLES),
        required=True,
        wrap=True,
        format_func=lambda method: SAMPLES[method].title,
        label_visibility="collapsed",
        **state.bound("experiment", method, lambda new: change_scene({"method": new})),
    )
    st.space("stretch")
    st.page_link(f"pages/lesson_{method}.py", label="Lesson", icon=":material/school:")

with st.container(gap="xsmall"):
    st.markdown(LESSONS[method].digits)
    play(Digits(samples.FOLDER / f"{method}_digits.csv", SAMPLES[method].spec), name=method)
    st.caption(
        "After the MNIST experiments in ABEJA's tech blog, with the published methods. "
        "Images by Alpaydin and Kaynak (CC BY 4.0), with synthetic weak labels."
    )
