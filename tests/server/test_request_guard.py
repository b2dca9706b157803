import stat

import pytest

from psyche.config import Settings
from psyche.server import web
from psyche.server.request_guard import MAX_BODY_BYTES, Policy, RequestGuard
from psyche.types.errors import ConfigError
from tests.support.minds import Rig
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
    assert [RequestGuard(None, Policy("k", exposed=e))._is_own("192.0.2.1:9000") for e in (False, True)] == [
        False,
        True,
    ]
