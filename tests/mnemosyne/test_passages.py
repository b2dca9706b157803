from hypothesis import given
from hypothesis import strategies as st

from psyche.mnemosyne.database.passages import PASSAGE_CHARACTERS, spans


@given(st.lists(st.sampled_from(["word", " ", ". ", "\n\n", "北京。", "x" * 400, " " * 400])).map("".join))
def test_passages_are_short_and_leave_out_only_space(text):
    pieces = [text[start:stop] for start, stop in spans(text)]
    assert all(0 < len(piece) <= PASSAGE_CHARACTERS for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_passage_ends_with_a_sentence():
    text = "The ferry left at dawn, and the gulls followed. " * 20
    assert all(text[start:stop].endswith("followed.") for start, stop in spans(text))
