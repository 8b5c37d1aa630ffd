"""The lessons' drawings. They go into the page itself, so that their text takes the theme's colour."""

from pathlib import Path

import streamlit as st


def picture(name: str) -> None:
    st.markdown(_drawing(name, most_rem=21), unsafe_allow_html=True)


def diagram(name: str) -> None:
    """One with too much text to shrink. It is drawn twice, and lesson.css shows the one that fits."""
    wide = _drawing(name, most_rem=68, css_class="wide")
    upright = _drawing(f"{name}-upright", most_rem=25, css_class="upright")
    st.markdown(f'<div class="diagram">{wide}{upright}</div>', unsafe_allow_html=True)


def _drawing(name: str, most_rem: int, css_class: str = "") -> str:
    svg = (Path(__file__).parent / f"{name}.svg").read_text(encoding="utf-8").strip()
    return f'<div class="{css_class}" style="max-width: {most_rem}rem; margin: 0 auto 1rem">{svg}</div>'
