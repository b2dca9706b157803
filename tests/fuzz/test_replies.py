"""Whatever a model or its server writes, it becomes text, a thought, a call or a clear error."""

import json
from contextlib import suppress
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.parsing.dialects import common, gemma, qwen
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.elpis.parsing.thinking import THINK, ThoughtSplitter
from psyche.elpis.remote.openai_stream import ChunkReader
from psyche.types.errors import ModelError
from psyche.types.events import TextDelta, ToolRequested
from tests.support.damage import damaged, spliced
from tests.support.dialects import WRITTEN
from tests.support.server import calls

SCHEMAS = builtin_toolbox().schemas
DIALECTS = {"qwen": qwen.DIALECT, "gemma": gemma.DIALECT, "common": common.DIALECT}
MARKUP = [
    *(tag for dialect in DIALECTS.values() for tag in (dialect.open, dialect.close)),
    *(THINK.open, THINK.close, '<|"|>', "<parameter=start_line>", "</parameter>", "</function>"),
    *("\\ud800", "\\u0000", "1e999", "NaN", "9" * 5000, "[" * 2000, *'{}[]":,\\\n <'),
]
PIECES = st.sampled_from(MARKUP) | st.text(max_size=3)
CHUNKS = [
    *({"choices": [{"delta": delta}]} for delta in ({"reasoning_content": "Hm"}, {"content": "Yes"})),
    *({"choices": [{"delta": delta}]} for delta in calls(("read_file", {"path": "a"}))),
    {"choices": [{"delta": {}, "finish_reason": "stop"}]},
    {
        "choices": [],
        "usage": {"prompt_tokens": 9, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 1}},
    },
]


def read(dialect, pieces):
    thoughts, splitter, events = ThoughtSplitter(THINK, opened=False), CallSplitter(dialect, SCHEMAS), []
    for delta in [delta for piece in pieces for delta in thoughts.feed(piece)] + thoughts.finish():
        events += splitter.feed(delta.text) if isinstance(delta, TextDelta) else []
    return digest(events + splitter.finish())


def digest(events):
    """It must be fit to store and to show."""
    made = [event.call for event in events if isinstance(event, ToolRequested)]
    text = "".join(event.text for event in events if not isinstance(event, ToolRequested))
    found = [text, [(builtin_toolbox().describe(call), asdict(call) | {"id": ""}) for call in made]]
    return json.dumps(found, ensure_ascii=False, allow_nan=False).encode()


@given(st.sampled_from(list(DIALECTS)), st.integers(1, 40), st.data())
def test_a_models_reply_reads_the_same_however_it_is_cut(name, size, data):
    reply = data.draw(spliced(f"<think>Hm</think> Look. {WRITTEN[name]}\n{WRITTEN[name]}", PIECES))
    pieces = [reply[start : start + size] for start in range(0, len(reply), size)]
    assert read(DIALECTS[name], pieces) == read(DIALECTS[name], [reply])


@given(damaged(CHUNKS))
def test_a_servers_stream(chunks):
    reader = ChunkReader()
    with suppress(ModelError):
        assert digest([event for chunk in chunks for event in reader.feed(chunk)] + reader.finish())
        assert reader.usage is None or all(0 <= count < 2**53 for count in asdict(reader.usage).values())
