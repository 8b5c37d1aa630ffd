"""What a page says when it can't go on. Streamlit's own error box is never shown."""

import logging

import streamlit as st

from pages.shared.text import message
from weakcore.errors import InputError, explain_os_error

OWN_FAULT = (
    "Weakcore met a fault of its own. Your saved work is safe: reload the page. The server's log has the details."
)


def show(error: Exception) -> bool:
    """Put any error of a page, fragment or callback into words. True tells Streamlit that it has been shown."""
    if isinstance(error, InputError):
        text = str(error)
    elif isinstance(error, OSError):
        text = f"This was not saved. {explain_os_error(error)}"
    elif isinstance(error, MemoryError):
        text = "There was not enough memory. Close other tables, or try fewer rows or columns."
    else:
        logging.getLogger(__name__).error("A page failed", exc_info=error)
        text = OWN_FAULT
    st.error(message(text), icon=":material/error:")
    return True
