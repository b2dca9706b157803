"""The web application, which serves the OpenAI API and MCP on one port."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from fastapi import FastAPI, Request
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp

from psyche.clients.client import Client
from psyche.config import Settings, is_loopback
from psyche.home import Home
from psyche.server import mcp_server, openai_api
from psyche.server.api_errors import ApiError
from psyche.server.remote_sessions import RemoteSessions
from psyche.server.request_guard import MAX_BODY_BYTES, GuardPolicy, RequestGuard
from psyche.server.request_timeout import RequestTimeoutProtocol
from psyche.types.errors import ConfigError, PsycheError

_SHUTDOWN_SECONDS = 1


def api_key(home: Home, settings: Settings) -> str:
    if settings.server.api_key:
        return settings.server.api_key
    home.create()
    home.api_key.touch(0o600)
    home.api_key.chmod(0o600)
    if not home.api_key.read_text().strip():
        home.api_key.write_text(f"psyche-{secrets.token_urlsafe(32)}\n")
    return home.api_key.read_text().strip()


def policy(home: Home, settings: Settings, host: str) -> GuardPolicy:
    server, exposed = settings.server, not is_loopback(host)
    if exposed and not server.require_key:
        raise ConfigError(
            f"Without a key, anyone who can reach {host} could read your memories. "
            "Set `server.require_key` to true, or leave out --host."
        )
    hosts, origins = (
        text.lower().replace(",", " ").split() for text in (server.allowed_hosts, server.allowed_origins)
    )
    key = api_key(home, settings) if server.require_key else None
    return GuardPolicy(
        key=key,
        hosts=[host.lower(), *hosts],
        origins=[origin.rstrip("/") for origin in origins if origin != "*"],
        exposed=exposed,
    )


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "no such address"
        raise ConfigError(
            f"Psyche cannot listen on {host}, port {port}: {reason}. "
            "Choose another with --host or --http-port."
        ) from None
    # Connections inherit this. Without it, a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(
    client: Client, sessions: RemoteSessions, settings: Settings, guard_policy: GuardPolicy
) -> ASGIApp:
    mcp = mcp_server.build(client, sessions, settings)
    # RequestGuard checks Host and Origin on every route. The MCP SDK's own check covers only /mcp.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_app = mcp.streamable_http_app(transport_security=unchecked, max_request_body_size=MAX_BODY_BYTES)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.session_manager.run():
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    app.include_router(openai_api.routes(client, settings))
    app.add_route("/mcp", mcp_app)  # type: ignore[arg-type]
    for kind in (ApiError, PsycheError, HTTPException, Exception):
        app.add_exception_handler(kind, _error_response)
    if guard_policy.origins:
        everything = ["*"]
        app.add_middleware(
            CORSMiddleware,
            allow_origins=list(guard_policy.origins),
            allow_methods=everything,
            allow_headers=everything,
            expose_headers=["Mcp-Session-Id"],
        )
    return RequestGuard(app, guard_policy)


async def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serves the application until this task is cancelled."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http=RequestTimeoutProtocol,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = _ServerWithoutSignals(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


class _ServerWithoutSignals(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the `serve` command, which has its own handlers."""
        yield


async def _error_response(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        routes = "/v1/chat/completions, /v1/embeddings, /v1/models and /mcp"
        return ApiError(error.status_code, f"{error.detail}. The routes are {routes}.").response
    return ApiError.of(error).response
