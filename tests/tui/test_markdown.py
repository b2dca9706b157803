from hypothesis import given
from hypothesis import strategies as st

from psyche.tui.markdown import BlockStream

PARTS = [
    "\n",
    "\n\n",
    "word",
    "# ",
    "- ",
    "1. ",
    "2",
    "```",
    "> ",
    "    ",
    "| a | b |",
    "|---|---|",
    "---",
    "**",
]


def shapes(pieces):
    stream, blocks, unfinished = BlockStream(), [], []
    for piece in pieces:
        finished, unfinished = stream.feed(piece)
        blocks += finished
    return [[(token.type, token.content) for token in block.tokens] for block in blocks + unfinished]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_streamed_markdown_has_the_same_blocks_as_whole_markdown(text):
    assert shapes(text) == shapes([text])


def test_finished_blocks_are_handed_over_once():
    stream = BlockStream()
    finished, unfinished = stream.feed("One\n\nTwo\n\nThree\n")
    assert [block.source for block in finished] == ["One", "Two"]
    assert stream.feed("more")[0] == []
    assert [block.source for block in unfinished] == ["Three"]
