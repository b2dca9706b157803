import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from psyche.text import printable, quoted


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_holds_no_control_character(text):
    assert not {unicodedata.category(c) for c in printable(text) if c not in "\n\t"} & {"Cc", "Cs"}


def test_printable_shows_an_escape_and_leaves_writing_alone():
    assert printable("\x1b[31m שלום 👩‍👧\r\n") == "␛[31m שלום 👩‍👧\n"


def test_quoted_text_cannot_leave_its_line():
    assert quoted('a"]\nOn 1 May') == r'"a\"]\nOn 1 May"'
