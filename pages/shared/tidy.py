"""Giving memory back to the system after a visitor has left."""

import ctypes
import gc
import os
import sys
import threading
from contextlib import suppress

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

# Arrow's own allocator keeps what finished threads have freed, and every click is a thread.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _after_leaving(context: ScriptRunContext | None) -> None:
    timer = threading.Timer(st.get_option("server.disconnectedSessionTTL"), _tidy, [context])
    timer.daemon = True
    timer.start()


@st.cache_resource(scope="session", on_release=_after_leaving, show_spinner=False)
def watch_for_leaving() -> ScriptRunContext | None:
    """Tidy up once this tab has gone and Streamlit has stopped waiting for it to reconnect."""
    return get_script_run_ctx()


def drop_callbacks(context: ScriptRunContext) -> None:
    """Streamlit keeps a closed session until other visitors displace it, and its callbacks hold their page's table."""
    with suppress(AttributeError):  # there is no public way to drop them
        context.session_state._state.clear()
        context.session_state._state._new_widget_state.widget_metadata.clear()
    context.fragment_storage.clear()


def _tidy(context: ScriptRunContext | None) -> None:
    if context is None or not runtime.exists() or runtime.get_instance().is_active_session(context.session_id):
        return
    drop_callbacks(context)
    downloads = runtime.get_instance().media_file_mgr
    downloads.clear_session_refs(context.session_id)
    downloads.remove_orphaned_files()
    gc.collect()
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc has it, and only glibc needs it
            ctypes.CDLL(None).malloc_trim(0)
