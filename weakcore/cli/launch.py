"""Opening the app from the command line."""

import runpy
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def open_app(port: int | None = None) -> None:
    """Serve the app until interrupted. Without a port, Streamlit takes the first free one from 8501."""
    installed = PACKAGE / "app" / "app.py"
    script = installed if installed.exists() else PACKAGE.parent / "app.py"
    options = [] if port is None else ["--server.port", str(port)]
    sys.argv = ["streamlit", "run", str(script), *options]
    runpy.run_module("streamlit", run_name="__main__")
