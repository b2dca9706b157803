import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.tui.markdown.blocks import LONG_BLOCK_LINES, BlockStream
from psyche.tui.markdown.typesetting import typeset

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


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_streamed_markdown_has_the_same_blocks_as_whole_markdown(text):
    assert shapes(text) == shapes([text])


def test_finished_blocks_are_handed_over_once():
    stream = BlockStream()
    finished, unfinished = stream.feed("One\n\nTwo\n\nThree\n")
    assert [block.source for block in finished] == ["One", "Two"]
    assert stream.feed("more")[0] == []
    assert [block.source for block in unfinished] == ["Three"]


@pytest.mark.parametrize(
    ("head", "row"),
    [("```python\n", "x{n} = 1\n\n"), ("", "- x{n}\n  more\n"), ("| h |\n|---|\n", "| x{n} |\n")],
)
def test_a_long_block_is_finished_in_parts_and_loses_nothing(head, row):
    stream, lines, longest = BlockStream(), [], 0
    for character in head + "".join(row.format(n=n) for n in range(80)):
        finished, unfinished = stream.feed(character)
        lines += [line for block in finished for line in typeset(block, 60)]
        longest = max([longest, *(block.source.count("\n") for block in unfinished)])
    lines += [line for block in unfinished for line in typeset(block, 60)]
    text = "\n".join(line.text.plain for line in lines)
    assert re.findall(r"x(\d+)", text) == [str(n) for n in range(80)]
    assert longest < LONG_BLOCK_LINES + 5
    if lines[0].code:
        assert text == "".join(row.format(n=n) for n in range(80))[:-1]


@pytest.mark.parametrize("indent", ["", "   "])
def test_code_is_copied_as_written_even_inside_a_list(indent):
    code = ["all:", "\techo " + "a long line " * 8, "", "done"]
    source = "\n".join(indent + line for line in ["```make", *code, "```"])
    _, blocks = BlockStream().feed(f"1. Run:\n{source}" if indent else source)
    lines = [line for line in typeset(blocks[-1], 40) if line.code]
    assert {line.margin.plain for line in lines} == {indent}
    assert "".join("\n" * (not line.wrapped) + line.copied(0, None) for line in lines)[1:] == "\n".join(code)


def test_a_table_cell_can_break_its_line():
    _, (table,) = BlockStream().feed("| h |\n|---|\n| one<br>two |")
    assert [line.text.plain.strip() for line in typeset(table, 40)][-2:] == ["one", "two"]
