"""Something that Psyche says unasked, with the badge of what it remembered."""

from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from psyche.text import printable
from psyche.tui.transcript.recall_badge import RecallBadge
from psyche.types.messages import Greeting


class GreetingView(VerticalGroup):
    def __init__(self, greeting: Greeting) -> None:
        badge = RecallBadge()
        badge.show(greeting.excerpts, discreet=greeting.discreet)
        super().__init__(Static(Content(printable(greeting.text))), badge)
