"""The lessons' drawings. They go into the page itself, so that their text takes the theme's colour."""

from pathlib import Path

import streamlit as st


def picture(name: str, most_width: int = 320) -> None:
    drawing = (Path(__file__).parent / f"{name}.svg").read_text(encoding="utf-8")
    st.markdown(f'<div style="max-width: {most_width}px; margin: 0 auto 1rem">{drawing}</div>', unsafe_allow_html=True)
