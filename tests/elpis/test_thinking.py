import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.elpis.parsing.thinking import PROMPTED, Tags, ThoughtSplitter, tags_for
from psyche.types.events import TextDelta, ThoughtDelta

THINK = Tags("<think>", "</think>")
GEMMA = Tags("<|channel>thought", "<channel|>", strays=("<|channel>", "<channel|>"))


def split(pieces, tags=THINK, opened=False):
    splitter = ThoughtSplitter(tags, opened=opened)
    deltas = [delta for piece in pieces for delta in splitter.feed(piece)] + splitter.finish()
    return tuple("".join(d.text for d in deltas if isinstance(d, kind)) for kind in (ThoughtDelta, TextDelta))


@pytest.mark.parametrize(
    ("tags", "opened", "reply", "thought", "answer"),
    [
        (THINK, False, "<think>\na < b\n</think>\n\nYes.", "a < b", "Yes."),
        (THINK, False, "<think>never closed </thi", "never closed </thi", ""),
        (THINK, True, "close only\n</think>\n\nYes.", "close only", "Yes."),
        (THINK, True, "<think>opened twice</think>Yes.", "opened twice", "Yes."),
        (THINK, False, "</think>\nYes.", "", "Yes."),
        (THINK, True, "</think>", "", ""),
        (THINK, False, "Write <think> and </think> tags.", "", "Write <think> and </think> tags."),
        (THINK, False, "<thin ice", "", "<thin ice"),
        (THINK, False, "<th", "", "<th"),
        (PROMPTED, False, " <thinking>a</thinking> b\n\nc", "a", "b\n\nc"),
        (GEMMA, False, "<|channel>thought\nhm\n<channel|>Yes.", "hm", "Yes."),
        (GEMMA, False, "Yes.<channel|>", "", "Yes."),
        (GEMMA, False, "<|channel>thought\n<channel|>Yes.\n<channel|>", "", "Yes."),
        (GEMMA, False, "Yes,<|channel>thought hm<channel|> really.", "hm", "Yes, really."),
    ],
)
def test_a_reply_splits_the_same_at_every_offset(tags, opened, reply, thought, answer):
    cuts = [[reply[:offset], reply[offset:]] for offset in range(len(reply) + 1)] + [list(reply)]
    assert {split(pieces, tags, opened) for pieces in cuts} == {(thought, answer)}


@given(st.lists(st.sampled_from(["<think>", "</think>", "</", "<", "think>", " ", "\n", "a"])), st.booleans())
def test_no_reply_depends_on_how_it_is_cut(parts, opened):
    reply = "".join(parts)
    assert split([reply], opened=opened) == split(parts, opened=opened) == split(list(reply), opened=opened)


def test_the_tags_come_from_the_template():
    assert [tags_for(source) for source in ("'</think>'", "'<channel|>'", "plain")] == [
        THINK,
        GEMMA,
        PROMPTED,
    ]
