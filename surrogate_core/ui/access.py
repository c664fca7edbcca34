"""Who may connect, and the cookie by which a browser finds its own campaigns again."""

import re
from secrets import token_hex

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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
        elif scope["type"] == "http" and _opens_a_page(request := HTTPConnection(scope)):
            await self.app(scope, receive, _with_cookie(request, send))
        else:
            await self.app(scope, receive, send)


def _is_foreign(request: HTTPConnection) -> bool:
    """Another port of this computer is foreign too: a page there would be sent the cookie's campaigns."""
    host, named = request.headers.get("host"), st.get_option("server.corsAllowedOrigins")
    return request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}", *named)


def _opens_a_page(request: HTTPConnection) -> bool:
    # A form posted from another site comes without the cookie, and must not replace it.
    return request.scope["method"] == "GET" and "text/html" in request.headers.get("accept", "")


def _with_cookie(request: HTTPConnection, send: Send) -> Send:
    browser = browser_in(request.cookies.get(COOKIE)) or token_hex(32)
    cookie = f"{COOKIE}={browser}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("Set-Cookie", cookie + "; Secure" * (request.scope["scheme"] == "https"))
            # A cache must not hand one browser's cookie to the next.
            headers["Cache-Control"] = "private, no-cache"
        await send(message)

    return sending
