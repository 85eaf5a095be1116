"""Guards that Streamlit does not give its routes: Host, Origin, body size and request rate."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from cachemeter.api.responses import error_response
from cachemeter.common.files import decode_text, refuse_over
from cachemeter.common.validation import parse_json

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


class HostGuard:
    """Stops a web page elsewhere from reaching the server through the user's browser."""

    def __init__(self, app: ASGIApp, allowed_hosts: Callable[[], Sequence[str]]) -> None:
        self._app = app
        self._allowed_hosts = allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app if scope["type"] == "lifespan" else self._refusal(scope) or self._app
        await app(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        origin = headers.get("origin", f"//{host}").lower()
        if not self._is_allowed(host):
            status, message = 400, "This `Host` is not allowed. Name it with --allow-host."
        elif origin.partition("//")[2] != host:
            # Streamlit would look up the machine's external address to judge such an origin.
            status, message = 403, "Requests from another site's `Origin` are refused."
        else:
            return None
        return WebSocketClose() if scope["type"] == "websocket" else error_response(status, message)

    def _is_allowed(self, host: str) -> bool:
        match = _HOST.fullmatch(host)
        names = self._allowed_hosts()
        return bool(match and any(fnmatchcase(match[1] or match[2], n.lower()) for n in names))


class RateLimit:
    """A sliding minute for each client. Used from the event loop only, so it needs no lock."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._calls: dict[str, deque[float]] = {}

    def seconds_to_wait(self, client: str, per_minute: int) -> int:
        """Zero when the call may go ahead, in which case it is counted."""
        now = self._clock()
        self._calls = {name: calls for name, calls in self._calls.items() if now - calls[-1] < 60}
        calls = self._calls.setdefault(client, deque(maxlen=per_minute))
        if len(calls) == per_minute and now - calls[0] < 60:
            return math.ceil(60 - (now - calls[0]))
        calls.append(now)
        return 0


async def read_json(request: Request, max_bytes: int) -> Any:
    source = "The request body"
    refuse_over(int(request.headers.get("content-length", 0)), max_bytes, source)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        refuse_over(len(body), max_bytes, source)
    return parse_json(decode_text(bytes(body), source), source)
