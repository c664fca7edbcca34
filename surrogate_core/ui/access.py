"""Who may connect, and the cookie by which a browser finds its own campaigns again."""

import re
from secrets import token_hex

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from surrogate_core.project.store import configured_store
from surrogate_core.ui import owner_link

COOKIE = "surrogate_browser"
# The longest that browsers allow. Each visit renews it.
COOKIE_SECONDS = 400 * 86_400


def browser_in(cookie: object) -> str | None:
    return cookie if isinstance(cookie, str) and re.fullmatch("[0-9a-f]{64}", cookie) else None


class Access:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and _is_foreign(HTTPConnection(scope)):
            # Streamlit would ask a host on the internet for this computer's address, to compare it.
            await send({"type": "websocket.close", "code": 1008})
        elif scope["type"] == "http" and scope["path"].endswith(f"/{owner_link.PATH}"):
            await _admit_owner(HTTPConnection(scope), receive, send)
        elif scope["type"] == "http" and _opens_a_page(request := HTTPConnection(scope)):
            browser = browser_in(request.cookies.get(COOKIE)) or token_hex(32)
            await self.app(scope, receive, _with_cookie(request, browser, send))
        else:
            await self.app(scope, receive, send)


async def _admit_owner(request: HTTPConnection, receive: Receive, send: Send) -> None:
    """Serve the page of the owner's link, and then give the cookie for the secret that it posts."""
    store, secret = configured_store(), browser_in(request.headers.get(owner_link.HEADER))
    if request.scope["method"] != "POST":
        await HTMLResponse(owner_link.PAGE)(request.scope, receive, send)
    elif store and secret and store.is_owner(secret):
        await Response(status_code=204)(request.scope, receive, _with_cookie(request, secret, send))
    else:
        await Response(status_code=403)(request.scope, receive, send)


def _is_foreign(request: HTTPConnection) -> bool:
    """Another port of this computer is foreign too: a page there would be sent the cookie's campaigns."""
    host, named = request.headers.get("host"), st.get_option("server.corsAllowedOrigins")
    return request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}", *named)


def _opens_a_page(request: HTTPConnection) -> bool:
    # A form posted from another site comes without the cookie, and must not replace it.
    return request.scope["method"] == "GET" and "text/html" in request.headers.get("accept", "")


def _with_cookie(request: HTTPConnection, browser: str, send: Send) -> Send:
    cookie = f"{COOKIE}={browser}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("Set-Cookie", cookie + "; Secure" * (request.scope["scheme"] == "https"))
            # A cache must not hand one browser's cookie to the next.
            headers["Cache-Control"] = "private, no-cache"
        await send(message)

    return sending
