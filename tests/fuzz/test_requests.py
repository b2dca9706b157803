"""Whatever is sent, the answer is a reply or a refusal, and never a fault."""

import asyncio
import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from psyche.server.chat_request import ChatRequest
from tests.support.damage import damaged, junk, spliced

CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"n": 1}'}}
SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}, "m": {"$ref": "#/$defs/m"}},
    "required": ["n"],
    "$defs": {"m": {"pattern": "^a$"}},
}
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Hello"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "2"},
    {"role": "assistant", "content": "Two."},
    {"role": "user", "content": "And then?"},
]
TOOLS = [{"type": "function", "function": {"name": "f", "description": "Counts.", "parameters": SCHEMA}}]
CHATS = [
    {"model": "psyche-local", "messages": MESSAGES, "tools": TOOLS, "stream": True, "stop": ["."], "seed": 1},
    {"model": "psyche-plain", "messages": MESSAGES[:4], "tools": TOOLS, "tool_choice": "required"},
    {
        "model": "psyche-local",
        "messages": MESSAGES[:2],
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
    },
]
TOOL_CALLS = [
    ("chat", {"messages": MESSAGES, "tools": TOOLS}),
    ("store_memory", {"content": "Bees", "importance": 0.5, "tags": ["a"]}),
    ("recall_memories", {"query": "bees", "n": 3}),
    ("update_emotion", {"event_type": "success", "intensity": 1.0}),
]
FIELDS = sorted(ChatRequest.model_fields)


@given(
    st.sampled_from(CHATS).flatmap(damaged),
    st.dictionaries(st.sampled_from(FIELDS), junk(*FIELDS), max_size=1),
)
async def test_a_chat_request(site, fields, more):
    answer = await site.http.post("/v1/chat/completions", content=json.dumps(fields | more))
    assert answer.status_code in (200, 400, 404), answer.text
    assert answer.status_code != 200 or '"error"' not in answer.text


@given(st.sampled_from(TOOL_CALLS), st.data())
async def test_an_mcp_call(site, call, data):
    name, arguments = call
    parameters = {"name": name, "arguments": data.draw(damaged(arguments))}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters})
    answer = await site.http.post("/mcp", content=body, headers=headers)
    assert answer.status_code < 500
    assert "unexpected" not in answer.text


@given(st.sampled_from(["/v1/chat/completions", "/v1/embeddings", "/mcp"]), st.data())
async def test_a_request_with_damaged_bytes(site, path, data):
    body = json.dumps(CHATS[1] | {"input": ["Bees"]})
    lines = [
        f"POST {path} HTTP/1.1",
        f"Host: 127.0.0.1:{site.port}",
        f"Origin: {site.url}",
        f"Authorization: Bearer {site.key}",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        "Connection: close",
        "",
        body,
    ]
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    writer.write(data.draw(spliced("\r\n".join(lines).encode(), st.binary(max_size=2))) + b"\r\n" * 1000)
    with suppress(TimeoutError):  # A request that has lost its end is waited for.
        answer = await asyncio.wait_for(reader.read(2**16), 2)
        assert not answer.startswith(b"HTTP/1.1 500"), answer  # This mind has no embedder, which is a 503.
    writer.close()
    assert (await site.http.post("/v1/chat/completions", json=CHATS[0])).status_code == 200
