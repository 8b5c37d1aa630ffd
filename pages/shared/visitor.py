"""Who is visiting. The identity is a secret that the browser makes and keeps: never an address, never in the URL."""

import re
from pathlib import Path

import streamlit as st

COOKIE = "weakcore_visitor"
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def valid_secret(text: object) -> str | None:
    return text if isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) else None


def recognise() -> None:
    """Set `st.session_state.visitor`. On a first visit, stop until the browser has answered."""
    reported = (st.session_state.get("browser") or {}).get("secret")
    candidates = (reported, st.session_state.get("visitor"), st.context.cookies.get(COOKIE))
    secret = next(filter(valid_secret, candidates), None)
    keeper = st.components.v2.component("weakcore_visitor", js=SCRIPT)
    keeper(key="browser", data={"cookie": COOKIE, "secret": secret}, on_secret_change=lambda: None, height=0)
    if secret is None:
        st.stop()
    st.session_state.visitor = secret
