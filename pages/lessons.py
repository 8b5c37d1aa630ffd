"""Lessons: one for each kind of weak label, and the experiments on handwritten digits."""

import streamlit as st

from pages.shared.pictures import picture
from weakcore.teaching.lessons import LESSONS

st.title("Lessons", anchor=False)
cards = st.grid(3, min_column_width=210)
for method, lesson in LESSONS.items():
    with cards.card(lesson.name, caption=lesson.term):
        picture(method)
        st.markdown(lesson.example)
        st.space("stretch")
        st.page_link(f"pages/lesson_{method}.py", label="Open the lesson", icon=":material/school:")
with cards.card("Digits", caption="Three experiments"):
    st.markdown("Watch the published methods learn to read handwritten digits from weak labels.")
    st.space("stretch")
    st.page_link("pages/digits.py", label="Open the experiments", icon=":material/pin:")
