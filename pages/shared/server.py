"""What the server does apart from drawing pages: starting, serving Plotly, and giving memory back."""

import ctypes
import gc
import os
import platform
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from pages.shared import launch_link, snapshots
from weakcore.storage.workspace import clear_unfinished_files, data_home

PLOTLY_URL = "plotly.min.js"
"""Relative to any page. Inline, the library's 5 MB would go with every update of a chart."""
RELEASE_SECONDS = 5
"""How long a closed tab's script is given to end, before its memory is collected."""

# Arrow's own allocator keeps what finished threads have freed, and every click is a thread.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _plotly(_: Request) -> FileResponse:
    return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))


ROUTES = [
    Route("/{base:path}" + PLOTLY_URL, _plotly),
    Route("/{base:path}" + launch_link.PATH, launch_link.follow),
    Route("/{base:path}" + snapshots.PATH + "/{owner}/{start:int}", snapshots.send),
]
"""They also answer under a `server.baseUrlPath`."""


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    clear_unfinished_files(data_home())
    address = f"http://{st.get_option('server.address') or 'localhost'}:{st.get_option('server.port')}"
    url = f"{address}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    if launch_link.is_offered():
        url = launch_link.link(url)
        print(f"\n  Your work, in any browser on this machine (keep this link to yourself):\n  {url}", flush=True)
    if not st.get_option("server.headless"):  # Streamlit opens the browser only for a plain script
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield


def _release_memory() -> None:
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # the one allocator that keeps freed memory from the system until asked
        ctypes.CDLL(None).malloc_trim(0)


def _release_memory_soon(_: None) -> None:
    timer = threading.Timer(RELEASE_SECONDS, _release_memory)
    timer.daemon = True
    timer.start()


@st.cache_resource(scope="session", on_release=_release_memory_soon, show_spinner=False)
def release_memory_on_leaving() -> None:
    """Streamlit clears this cache as the tab closes."""
