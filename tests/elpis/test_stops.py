from hypothesis import given
from hypothesis import strategies as st

from psyche.elpis.parsing.stops import StopSplitter

TEXT = st.text("ab ", max_size=4)


@given(st.lists(TEXT), st.lists(TEXT, max_size=3))
def test_the_text_ends_before_the_first_sequence_to_finish_however_it_is_cut(pieces, sequences):
    text, splitter = "".join(pieces), StopSplitter(sequences)
    ends = [(text.index(s) + len(s), text.index(s)) for s in sequences if s and s in text]
    assert "".join(map(splitter.feed, pieces)) + splitter.finish() == (text[: min(ends)[1]] if ends else text)
    assert splitter.stopped == bool(ends)
