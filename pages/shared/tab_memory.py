"""Memory for what belongs to one tab and to no table. Unlike the session state, it is emptied as the tab closes."""

from typing import Any

import streamlit as st

from weakcore.storage.memory import Memory


@st.cache_resource(scope="session", show_spinner=False)
def scratch() -> dict[str, Any]:
    """Room for large things that belong to no project."""
    return {}


def memory() -> Memory:
    """Like `project.remember`, for what belongs to this tab alone."""
    return scratch().setdefault("memory", Memory())
