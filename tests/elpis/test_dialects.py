import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.parsing.dialects import common, gemma, qwen
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.types.events import TextDelta
from tests.support.dialects import ARGUMENTS, WRITTEN

SCHEMAS = builtin_toolbox().schemas
DIALECTS = {"qwen": qwen.DIALECT, "gemma": gemma.DIALECT, "common": common.DIALECT}


def split(dialect, pieces):
    splitter = CallSplitter(DIALECTS[dialect], SCHEMAS)
    events = [event for piece in pieces for event in splitter.feed(piece)] + splitter.finish()
    calls = [
        (e.call.name, e.call.arguments, bool(e.call.fault)) for e in events if not isinstance(e, TextDelta)
    ]
    return "".join(event.text for event in events if isinstance(event, TextDelta)), calls


@pytest.mark.parametrize("dialect", DIALECTS)
def test_calls_are_read_the_same_at_every_offset_and_no_markup_is_left(dialect):
    reply = f"Let me look.\n\n{WRITTEN[dialect]}\n{WRITTEN[dialect]}\nIt says hello."
    for offset in range(len(reply)):
        assert split(dialect, [reply[:offset], reply[offset:]]) == (
            "Let me look.",
            [("read_file", ARGUMENTS, False)] * 2,
        )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_call_cut_off_anywhere_is_a_fault_and_not_text(dialect):
    written = WRITTEN[dialect]
    for length in range(len(DIALECTS[dialect].open), len(written)):
        assert split(dialect, [written[:length]]) == ("", [("unreadable", {}, True)])


@pytest.mark.parametrize(
    "body",
    ["[1]", '{"name": 3}', '{"name": "f", "arguments": {"n": NaN}}', "[" * 100_000],
    ids=lambda b: b[:20],
)
def test_a_malformed_call_is_a_fault(body):
    assert split("common", [f"<tool_call>{body}</tool_call>"]) == ("", [("unreadable", {}, True)])


def test_qwens_untyped_values_follow_the_schema():
    call = "<tool_call><function=read_file><parameter=path>\n3\n</parameter>"
    call += "<parameter=end_line>\n3\n</parameter>"
    assert split("qwen", [call + "</function></tool_call>"])[1][0][1] == {"path": "3", "end_line": 3}


def test_gemma_nests():
    call = '<|tool_call>call:f{a:[1,{b:<|"|>x,y:z<|"|>}],c:true}<tool_call|>'
    assert split("gemma", [call])[1][0][1] == {"a": [1, {"b": "x,y:z"}], "c": True}


PARTS = [
    "<tool_call>",
    "</tool_call>",
    "<|tool_call>",
    "<tool_call|>",
    "<",
    " ",
    "a",
    "{",
    "}",
    *WRITTEN.values(),
]


@given(st.sampled_from(list(DIALECTS)), st.lists(st.sampled_from(PARTS), max_size=6).map("".join))
def test_no_reply_depends_on_how_it_is_cut(dialect, reply):
    text, calls = split(dialect, [reply])
    assert split(dialect, reply) == (text, calls)
    assert DIALECTS[dialect].open not in text


def test_gemma_goes_on_in_a_model_turn_after_words_and_a_call():
    said = (
        "<|turn>model\n<|tool_call>call:f{}<tool_call|><|tool_response>x<tool_response|>Let me look.<turn|>\n"
    )
    assert gemma.DIALECT.mend_prompt(said) == said + "<|turn>model\n"
    assert gemma.DIALECT.mend_prompt(said + "<|turn>user\n") == said + "<|turn>user\n"
