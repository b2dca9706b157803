"""The checks on every request, whatever its route: Host, Origin, key, and the body's size and nesting."""

import asyncio
import hmac
import ipaddress
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from psyche.config import is_loopback
from psyche.json_values import MAX_NESTING, too_deep
from psyche.server.api_errors import ApiError

MAX_BODY_BYTES = 8_000_000


@dataclass(frozen=True)
class GuardPolicy:
    key: str | None
    hosts: Collection[str] = ()
    origins: Collection[str] = ()
    exposed: bool = False
    """Whether the server listens beyond loopback, and so may be reached by any address of this machine."""


@dataclass(frozen=True)
class RequestGuard:
    app: ASGIApp
    policy: GuardPolicy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        try:
            self._check_headers(scope["method"], Headers(scope=scope))
            body = await _read_body(Headers(scope=scope), receive)
        except ApiError as refusal:
            await refusal.response(scope, receive, send)
            return
        if body is not None:
            await self._run_app(scope, body, receive, send)

    def _check_headers(self, method: str, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_own_host(host):
            raise ApiError(403, "That is not a name of this server. Add it to `server.allowed_hosts`.")
        if origin is not None and origin not in (*self.policy.origins, f"http://{host}"):
            raise ApiError(403, "That page may not call this server. Add it to `server.allowed_origins`.")
        # A browser's CORS preflight request carries no key.
        preflight = (
            method == "OPTIONS"
            and origin in self.policy.origins
            and "access-control-request-method" in headers
        )
        if not preflight and not self._is_authorised(headers):
            raise ApiError(
                401,
                "The key is missing or wrong. `psyche serve --print-key` prints it.",
                code="invalid_api_key",
            )

    def _is_authorised(self, headers: Headers) -> bool:
        if not self.policy.key:
            return True
        scheme, _, key = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            key.strip().encode(), self.policy.key.encode()
        )

    def _is_own_host(self, host: str) -> bool:
        """Whether a Host header names this server.

        A hostile page can point its own domain at this machine (DNS rebinding), but cannot send a bare IP
        address as its Host. So an exposed server accepts any IP address.
        """
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            known = is_loopback(name) or name in self.policy.hosts
            return "@" not in host and (known or (self.policy.exposed and bool(ipaddress.ip_address(name))))
        return False

    async def _run_app(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Runs the application on a body that has already been read.

        A disconnect cancels a request under /v1. MCP has its own rules for disconnects, which its SDK
        follows.
        """
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]
        disconnect = asyncio.ensure_future(receive())
        finished = False

        async def replay_body() -> Message:
            return unread.pop() if unread else await asyncio.shield(disconnect)

        async def send_and_track(message: Message) -> None:
            nonlocal finished
            finished = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        handling = asyncio.ensure_future(self.app(scope, replay_body, send_and_track))
        if scope["path"].startswith("/v1/"):
            disconnect.add_done_callback(lambda _: finished or handling.cancel())
        try:
            await asyncio.wait([handling])
        finally:
            disconnect.cancel()
            handling.cancel()
        if not handling.cancelled():
            handling.result()


async def _read_body(headers: Headers, receive: Receive) -> bytes | None:
    """Returns the whole body, or None if the caller disconnected before sending it all."""
    too_large = ApiError(413, f"The request is over {MAX_BODY_BYTES // 10**6} MB. Send less.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body, more = bytearray(), True
    while more:
        if (message := await receive())["type"] == "http.disconnect":
            return None
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    if len(body) > 0 and await asyncio.to_thread(too_deep, body):
        raise ApiError(400, f"The request is nested more than {MAX_NESTING} deep. Flatten it.")
    return bytes(body)
