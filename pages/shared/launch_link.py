"""The secret link with which whoever started the app finds their work in any browser on this machine."""

import secrets

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from pages.shared import visitor
from weakcore.errors import explain_os_error
from weakcore.storage.owner import become_owner
from weakcore.storage.workspace import data_home

PATH = "launch"
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
REFUSED = "This link does not work here. Use the one that Weakcore printed when it last started, on that machine."
_KEY = secrets.token_urlsafe(32)
"""New at each start, so a link in an old log or a browser's history is worth nothing."""


def is_offered() -> bool:
    """Not if others are served. Behind a proxy the address is loopback, but the hosts are not."""
    hosts = set(st.get_option("server.allowedHosts"))
    return st.get_option("server.address") in LOOPBACK and bool(hosts) and hosts <= LOOPBACK


def link(app_url: str) -> str:
    return f"{app_url}/{PATH}?key={_KEY}"


async def follow(request: Request) -> Response:
    """Give the browser the owner's cookie, and send it on, so that the key leaves the address bar.

    It is a coroutine so that two requests can't interleave.
    """
    is_local = request.client is not None and {request.client.host, request.url.hostname} <= LOOPBACK
    has_key = secrets.compare_digest(request.query_params.get("key", "").encode(), _KEY.encode())
    if not (is_offered() and is_local and has_key):
        return PlainTextResponse(REFUSED, status_code=403)
    try:
        owner = become_owner(data_home(), visitor.valid_secret(request.cookies.get(visitor.COOKIE)))
    except OSError as error:
        advice = f"{explain_os_error(error)} You can still open {request.base_url} as this browser's own visitor."
        return PlainTextResponse(f"Weakcore can't write to its data folder. {advice}", status_code=500)
    response = RedirectResponse("./", status_code=303, headers={"Cache-Control": "no-store"})
    response.set_cookie(visitor.COOKIE, owner, samesite="strict")  # the page's script makes it last
    return response
