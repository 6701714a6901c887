"""ASGI middleware that refuses other hosts, other origins and large bodies."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agents.arena.records import MAX_LINE

HOST = "127.0.0.1"
MAX_BODY = MAX_LINE  # bytes; the largest that the page sends is one record
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}" for name in (HOST, "localhost")}
        self._hosts |= {HOST, "localhost"} if port == 80 else set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def refuse(status: int, reason: str) -> None:
            await JSONResponse({"error": reason}, status)(scope, receive, send_with_headers)

        if reason := self._refusal(scope):
            return await refuse(403, reason)
        body = b""
        more = True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return None
            body = body + message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY:
                return await refuse(413, f"That is over the limit of {MAX_BODY:,} bytes.")
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            return f"This table answers only at http://{min(self._hosts)}/."
        is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
        if scope["path"] != "/":  # a link from another site may open the page, and no more
            is_foreign |= headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        return "Requests from other sites are refused." if is_foreign else None
