"""Whatever is sent, the answer is a reply or a refusal, and never a fault."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from psyche.server.chat_request import ChatRequest

WORDS = [
    *ChatRequest.model_fields,
    "role",
    "content",
    "type",
    "text",
    "function",
    "name",
    "$ref",
    "pattern",
    "schema",
]
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=8)
    | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=8,
)
CALL = st.fixed_dictionaries(
    {
        "id": st.just("a"),
        "function": st.fixed_dictionaries({"name": st.text(max_size=3), "arguments": JUNK.map(json.dumps)}),
    }
)
MESSAGE = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["system", "user", "user", "assistant", "tool"]),
        "content": st.text(st.characters(), max_size=9),
    },
    optional={"tool_call_id": st.just("a"), "tool_calls": st.lists(CALL, max_size=2)},
)
SCHEMA = st.fixed_dictionaries(
    {"type": st.just("json_schema"), "json_schema": st.fixed_dictionaries({"schema": JUNK})}
)
REQUEST = st.fixed_dictionaries(
    {
        "model": st.sampled_from(["psyche-local", "psyche-plain"]),
        "messages": st.lists(MESSAGE, min_size=1, max_size=5),
    },
    optional={"stream": st.booleans(), "response_format": SCHEMA},
)


@settings(suppress_health_check=list(HealthCheck))
@given(REQUEST, st.dictionaries(st.sampled_from(WORDS), JUNK, max_size=1))
async def test_a_chat_request(site, request_, damage):
    answer = await site.http.post("/v1/chat/completions", content=json.dumps(request_ | damage))
    assert answer.status_code in (200, 400, 404), answer.text
    assert answer.status_code != 200 or '"error"' not in answer.text
