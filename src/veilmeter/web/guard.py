"""What every request passes before an application sees it."""

import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # The footage is unprotected: keep it out of caches, and the link out of referrers and indexes.
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-robots-tag": "noindex",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
}
#: With any port, since a tunnel may change it.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


def new_key() -> str:
    """The secret part of a link."""
    return secrets.token_hex(16)


def not_found() -> Response:
    """A plain page for a link that was cut short, or gained something on its way."""
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        "<title>Not found</title><h1>Not found</h1>"
        "<p>Use the whole link that you were given, with nothing added to it.</p>",
        404,
    )


@dataclass(frozen=True)
class Guard:
    """Passes on only small requests under `/<key>/`, and hardens every response."""

    app: ASGIApp
    key: str
    #: In bytes.
    max_body: int
    #: Refuse requests for any host but this machine, and those that another site's page makes.
    local_only: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = Headers(raw=list(message["headers"]))
                added = Headers({name: v for name, v in _HEADERS.items() if name not in own})
                message["headers"] = [*own.raw, *added.raw]
            await send(message)

        inner = self._refusal(scope) or self.app
        await inner(scope | {"root_path": f"/{self.key}"}, receive, send_hardened)  # type: ignore[operator]

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self.local_only and not _is_local(headers):
            return PlainTextResponse("Only this machine's own page may ask.", 403)
        key, slash, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(key.encode(errors="replace"), self.key.encode()):
            return not_found()
        # A body of unstated length could be endless.
        if "transfer-encoding" in headers:
            return PlainTextResponse("State the request's length.", 411, {"connection": "close"})
        if int(headers.get("content-length", 0)) > self.max_body:
            return PlainTextResponse("The request is too large.", 413, {"connection": "close"})
        if not slash:
            return RedirectResponse(f"{key}/?{scope['query_string'].decode('latin-1')}")
        return None


def _is_local(headers: Headers) -> bool:
    """A site can point its own name at this machine, but cannot forge `Host` or `Origin`."""
    host = headers.get("host", "")
    return bool(_LOOPBACK.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}")
