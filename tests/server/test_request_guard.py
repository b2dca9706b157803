import asyncio
import stat
import threading
from contextlib import asynccontextmanager, closing

import pytest

from psyche.config import Settings
from psyche.server import openai_api, request_guard, web
from psyche.server.chat_request import ChatRequest
from psyche.server.request_guard import MAX_BODY_BYTES, GuardPolicy, RequestGuard
from psyche.server.request_timeout import REQUEST_SECONDS
from psyche.types.errors import ConfigError
from tests.support.minds import Rig, until
from tests.support.serving import Site

PAGE = "http://localhost:3000"


@pytest.mark.parametrize("path", ["/v1/models", "/v1/chat/completions", "/v1/embeddings", "/mcp", "/docs"])
async def test_every_route_checks_the_key_the_host_and_the_origin(site, path):
    for headers, status in (
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {site.key}x"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost@rebound.example"}, 403),
        ({"Origin": PAGE}, 403),
        ({"Origin": "null"}, 403),
    ):
        for method in ("GET", "POST", "OPTIONS"):
            answer = await site.http.request(method, path, headers=headers)
            assert (answer.status_code, "access-control-allow-origin" in answer.headers) == (status, False)


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/mcp"])
async def test_a_body_is_capped_in_size_and_nesting(site, path):
    async def unannounced():
        yield b" " * (MAX_BODY_BYTES + 1)

    assert (await site.http.post(path, content=unannounced())).status_code == 413
    assert "50 deep" in (await site.http.post(path, content=b'{"a": "]]\\"]", "b":' + b"[" * 10**6)).text


async def test_brackets_in_text_are_not_nesting_and_broken_json_is_a_400(site):
    assert (await site.chat('\\"' + "[" * 99)).choices[0].message.content == "Noted."
    for body in (b"{", b"\xff", b"[]", b'{"model": NaN}'):
        assert (await site.http.post("/v1/chat/completions", content=body)).status_code == 400
    assert "/v1/models" in (await site.http.get("/v1/responses")).json()["error"]["message"]


def skip_ahead(seconds):
    """Moves the clock of this test's event loop, so that its timers fire without a real wait."""
    loop = asyncio.get_running_loop()
    clock = loop.time
    loop.time = lambda: clock() + seconds


@asynccontextmanager
async def connection(site):
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    with closing(writer):
        yield reader, writer


def head(site, request_line, *headers):
    lines = [f"{request_line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {site.key}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


async def round_trip(site):
    """Once a new connection is answered, the server has seen what was sent on the earlier ones."""
    assert (await site.http.get("/v1/models", headers={"Connection": "close"})).status_code == 200


async def rest_until_closed(reader):
    return await asyncio.wait_for(reader.read(), 60)  # The limit only keeps a failure from hanging the run.


@pytest.mark.parametrize(
    ("sent", "reused"),
    [("nothing", False), ("headers", False), ("body", False), ("headers", True), ("body", True)],
)
async def test_an_unfinished_request_times_out(site, sent, reused):
    request = head(site, "POST /v1/chat/completions", "Content-Length: 100")
    async with connection(site) as (reader, writer):
        if reused:
            writer.write(head(site, "GET /v1/models"))
            await reader.readuntil(b"}]}")
        writer.write({"nothing": b"", "headers": request[:-10], "body": request + b"{"}[sent])
        await round_trip(site)
        skip_ahead(REQUEST_SECONDS)
        assert await rest_until_closed(reader) == b""


async def test_a_refused_request_cannot_hold_its_connection_with_an_unfinished_body(site):
    async with connection(site) as (reader, writer):
        writer.write(head(site, "POST /mcp", f"Content-Length: {MAX_BODY_BYTES + 1}"))
        assert (await reader.readuntil(b"}}")).startswith(b"HTTP/1.1 413")
        writer.write(b"{")
        await round_trip(site)
        skip_ahead(REQUEST_SECONDS)
        assert await rest_until_closed(reader) == b""


async def outlast_the_request_timeout(site):
    """Returns once a connection that is newer than all the others has timed out."""
    async with connection(site) as (reader, _):
        await round_trip(site)
        skip_ahead(REQUEST_SECONDS)
        await rest_until_closed(reader)


@pytest.mark.parametrize("stream", [False, True])
async def test_a_slow_reply_does_not_time_out(site, stream):
    resume = asyncio.Event()
    site.rig.backend.replies.append(["Slow", resume, " reply."])
    request = {"model": "psyche-plain", "messages": [{"role": "user", "content": "Hi"}], "stream": stream}
    response = asyncio.create_task(site.http.post("/v1/chat/completions", json=request, timeout=None))
    await until(lambda: site.rig.backend.generated)
    await outlast_the_request_timeout(site)
    resume.set()
    assert " reply." in (await response).text


async def test_a_quiet_mcp_event_stream_does_not_time_out(site):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    initialize = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    headers = {"Accept": "application/json, text/event-stream", "Connection": "close"}
    opened = await site.http.post("/mcp", json=initialize, headers=headers)
    headers["Mcp-Session-Id"] = opened.headers["mcp-session-id"]
    async with site.http.stream("GET", "/mcp", headers=headers, timeout=None) as events:
        assert events.status_code == 200
        await outlast_the_request_timeout(site)
        assert (await site.http.delete("/mcp", headers=headers)).status_code == 200
        await events.aread()  # This raises if the stream was cut, rather than ended with its session.


@pytest.mark.parametrize(
    ("owner", "step"), [(request_guard, "too_deep"), (openai_api, "load_json"), (ChatRequest, "completion")]
)
async def test_other_clients_are_served_while_a_body_is_parsed(site, monkeypatch, owner, step):
    parse, begun, served = getattr(owner, step), threading.Event(), threading.Event()

    def parse_slowly(*args, **kwargs):
        begun.set()
        assert served.wait(60)
        return parse(*args, **kwargs)

    monkeypatch.setattr(owner, step, parse_slowly)
    reply = asyncio.create_task(site.chat("Hi"))
    await until(begun.is_set)
    await round_trip(site)
    served.set()
    assert (await reply).choices[0].message.content == "Noted."


async def test_named_hosts_and_pages_are_let_in(home):
    server = {"allowed_hosts": "a, Desk.lan", "allowed_origins": PAGE}
    async with Rig(home, server=server) as rig, Site(rig) as site:
        answer = await site.http.get("/v1/models", headers={"Host": "desk.lan:9000", "Origin": PAGE})
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, PAGE)
        asking = {"Origin": PAGE, "Authorization": "", "Access-Control-Request-Method": "POST"}
        assert (await site.http.options("/mcp", headers=asking)).status_code == 200
        assert (await site.http.post("/mcp", headers=asking)).status_code == 401


def test_the_key_is_kept_private_and_can_be_waived_only_on_loopback(home):
    key = web.api_key(home, Settings())
    assert (web.policy(home, Settings(), "::1").key, stat.S_IMODE(home.api_key.stat().st_mode)) == (
        key,
        0o600,
    )
    waived = Settings.model_validate({"server": {"require_key": False}})
    assert web.policy(home, waived, "127.0.0.1").key is None
    with pytest.raises(ConfigError, match="require_key"):
        web.policy(home, waived, "0.0.0.0")


def test_a_bare_address_is_a_name_of_the_server_only_if_it_listens_beyond_loopback():
    assert [
        RequestGuard(None, GuardPolicy("k", exposed=e))._is_own_host("192.0.2.1:9000") for e in (False, True)
    ] == [
        False,
        True,
    ]
