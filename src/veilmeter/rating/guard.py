"""What every request passes before the study sees it."""

import secrets
from pathlib import Path

from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from veilmeter.core.errors import InputError

KEY_FILE = "link.key"
#: Well above the longest comment, in any script.
MAX_BODY = 32_768
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    # The footage is unprotected: keep it out of caches, and the link out of referrers and indexes.
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-robots-tag", b"noindex"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def link_key(folder: Path) -> str:
    """The secret part of the study's link. Deleting its file makes a new one."""
    file = folder / KEY_FILE
    if not file.exists():
        file.touch(0o600)
        file.write_text(secrets.token_hex(16), encoding="ascii")
    key = file.read_bytes().strip()
    if len(key) < 32 or not key.isalnum():
        raise InputError("is too easy to guess, or damaged. Delete it to get a new link.", file)
    return key.decode()


class Guard:
    """Passes on only small requests under `/<key>/`, and hardens every response."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self.app, self.key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        inner = self._refusal(scope) or self.app
        await inner(scope | {"root_path": f"/{self.key}"}, receive, send_hardened)  # type: ignore[operator]

    def _refusal(self, scope: Scope) -> Response | None:
        key, slash, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(key.encode(errors="replace"), self.key.encode()):
            return PlainTextResponse("Not found. Use the whole link that you were given.", 404)
        headers = dict(scope["headers"])
        # A body of unstated length could be endless.
        if b"transfer-encoding" in headers:
            return PlainTextResponse("State the request's length.", 411, {"connection": "close"})
        if int(headers.get(b"content-length", 0)) > MAX_BODY:
            return PlainTextResponse("The request is too large.", 413, {"connection": "close"})
        if not slash:
            return RedirectResponse(f"{key}/?{scope['query_string'].decode('latin-1')}")
        return None
