from textual.events import Paste

from psyche.tui.terminal.keyboard import Keyboard

PASTE = "log:\r\x1b[31mERROR\x1b[0m\r/clear\r"


def heard(*pieces):
    keyboard = Keyboard()
    events = [event for piece in pieces for event in keyboard.feed(piece)] + list(keyboard.tick())
    return [event.text if isinstance(event, Paste) else event.key for event in events]


def test_a_paste_with_escapes_in_it_stays_one_paste_however_it_arrives():
    typed = f"a\x1b[A\x1b[200~{PASTE}\x1b[201~b"
    for offset in range(len(typed)):
        assert heard(typed[:offset], typed[offset:]) == ["a", "up", PASTE, "b"]


def test_a_lone_escape_is_the_key():
    assert heard("a\x1b") == ["a", "escape"]
