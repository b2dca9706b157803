import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.events import Key, Paste

from psyche.tui.terminal.keyboard import Keyboard

PASTE = "log:\r\x1b[31mERROR\x1b[0m\r/clear\r"


def heard(*pieces):
    keyboard = Keyboard()
    events = [event for piece in pieces for event in keyboard.feed(piece)] + list(keyboard.tick())
    return [
        event.text if isinstance(event, Paste) else event.key
        for event in events
        if isinstance(event, Key | Paste)
    ]


def test_a_paste_with_escapes_in_it_stays_one_paste_however_it_arrives():
    typed = f"a\x1b[A\x1b[200~{PASTE}\x1b[201~b"
    for offset in range(len(typed)):
        assert heard(typed[:offset], typed[offset:]) == ["a", "up", PASTE, "b"]


def test_a_lone_escape_is_the_key():
    assert heard("a\x1b") == ["a", "escape"]


def typed(*pieces):
    keyboard = Keyboard()
    events = [event for piece in pieces for event in (*keyboard.feed(piece), *keyboard.tick())]
    return "".join(event.character for event in events if event.is_printable)


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("\x1b[32;;25105:24819:21917:32511:33590u", "我想喝绿茶"),
        ("\x1b[0;;" + ":".join(["33590"] * 200) + "u", "茶" * 200),
        ("\x1b[101;1;233u", "é"),
        ("\x1b[113;3;64u", "@"),
        ("\x1b[1089:1057:99;2u\x1b[1089u", "Сс"),
        ("\x1b[97;1:1;97u\x1b[97;1:3u", "a"),
        ("привет 你好 é", "привет 你好 é"),
        ("a\x1b[?62;4c\x1b[99999999999u\x1b[;;;::u\x1b[1:2:3:4A\x1b[0;;55296ub", "ab"),
    ],
    ids=["input method", "a long one", "dead key", "AltGr", "shifted", "release", "no protocol", "nonsense"],
)
def test_text_arrives_as_text_even_if_the_line_is_slow(sent, text):
    assert typed(sent) == typed(sent[:4], sent[4:]) == text


@pytest.mark.parametrize(
    ("sent", "key"),
    [
        ("\x1b[1089;5u", "ctrl+c"),
        ("\x1b[1089::99;5u", "ctrl+c"),
        ("\x1b[968::99;133u", "ctrl+c"),
        ("\x1b[106::99;5u", "ctrl+j"),
        ("\x1b[13;2u", "shift+enter"),
        ("\x1b[27u", "escape"),
        ("\x1b[1;5D", "ctrl+left"),
    ],
    ids=["Russian", "with its place", "Greek and Num Lock", "Dvorak", "new line", "escape", "arrow"],
)
def test_a_shortcut_works_in_any_layout(sent, key):
    assert heard(sent) == [key]


_NUMBERS = st.sampled_from(
    ["", "0", "1", "2", "13", "48", "99", "200", "55296", "57441", "1114112", "9" * 12]
)
_SEQUENCES = st.builds(
    lambda lead, parameters, final: f"\x1b[{lead}{';'.join(map(':'.join, parameters))}{final}",
    st.sampled_from(["", "", "<", "?", "48;"]),
    st.lists(st.lists(_NUMBERS, min_size=1, max_size=3), max_size=5),
    st.sampled_from(["u", "u", "~", "A", "R", "M", "m", "t", "$y", ""]),
)
TERMINAL_NOISE = st.lists(_SEQUENCES | st.text(max_size=3) | st.just("\x1b"), max_size=12)


@given(TERMINAL_NOISE)
def test_nothing_that_a_terminal_sends_stops_the_keys_after_it(pieces):
    assert heard(*pieces, "\x1b[201~", "\x03")[-1] == "ctrl+c"
