"""The route by which a player fetches its snapshots.

They don't go through Streamlit, whose every request carries all the controls' values and the address as the browser
last knew them. Sent just after a click, that would undo the click.
"""

import asyncio
import time
from weakref import WeakValueDictionary

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from weakcore.jobs import Job
lazy from weakcore.teaching.animation import Animation

PATH = "snapshots"
BATCH_SECONDS = 0.4
"""How long a request is held, so that snapshots travel in batches."""
POLL_SECONDS = 0.02
"""About one frame of the screen."""


class Recording:
    """One tab's job of recording an animation. It is served for as long as that tab's session holds it."""

    def __init__(self, animation: Animation, job: Job) -> None:  # a dataclass would import the engine at start-up
        self.animation, self.job = animation, job
        _served[job.owner] = self

    @property
    def url(self) -> str:
        """Relative to any page."""
        return f"{PATH}/{self.job.owner}"


_served: WeakValueDictionary[str, Recording] = WeakValueDictionary()


async def send(request: Request) -> Response:
    """The snapshots from number `start` on, whether they are the last, and why training failed if it did."""
    recording, start = _served.get(request.path_params["owner"]), request.path_params["start"]
    if recording is None:
        return Response(status_code=404)
    job, snapshots = recording.job, recording.animation.snapshots
    deadline = time.monotonic() + BATCH_SECONDS
    while job.active and time.monotonic() < deadline:
        if start == 0 and snapshots:  # the first picture goes at once
            break
        await asyncio.sleep(POLL_SECONDS)
    if job.cancel.is_set():  # the tab has gone on to another scene
        return Response(status_code=404)
    done = job.finished.is_set()  # read first, so that no snapshot can come after the last
    batch = {"snapshots": snapshots[start:], "done": done, "error": job.error}
    return Response(msgspec.json.encode(batch), media_type="application/json", headers={"Cache-Control": "no-store"})
