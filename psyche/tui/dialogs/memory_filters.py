"""The memory browser's row of filters."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import get_args

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Select

from psyche.text import printable
from psyche.types.feelings import ADJECTIVES, TIERS, Emotion, Tier
from psyche.types.knowledge import Category
from psyche.types.messages import EVERYTHING, MemoryFilter, MemoryKind

_KINDS: dict[str, MemoryKind | None] = {
    "Any kind": None,
    "Messages": "message",
    "Facts": "fact",
    "Summaries": "summary",
    "Documents": "document",
}
_DAYS_AGO = {
    "Any time": (None, None),
    "Past day": (1, None),
    "Past week": (7, None),
    "Past month": (31, None),
    "Past year": (365, None),
    "Older": (None, 365),
}
_ANY_TOPIC = "Any topic"
_PINS = {"Any pin": False, "Pinned": True}
_EMOTIONS: dict[str, Emotion | None] = {
    "Any emotion": None,
    **{emotion.capitalize(): emotion for emotion in ADJECTIVES},
}
_SALIENCES: dict[str, tuple[Tier | None, float]] = {
    "Any salience": (None, 0),
    **{tier.capitalize(): (tier, 0) for tier in TIERS},
    **{f"From {least}": (None, least) for least in (0.35, 0.45, 0.55, 0.65)},
}


class Filters(HorizontalGroup):
    def __init__(self, topics: Sequence[str], topic: str | None) -> None:
        super().__init__()
        subjects = dict.fromkeys([_ANY_TOPIC, *get_args(Category), *topics])
        self._menus = [_menu(list(labels)) for labels in (_KINDS, _DAYS_AGO, _PINS, _EMOTIONS, _SALIENCES)]
        self._menus.append(_menu(list(subjects), chosen=topic))

    def compose(self) -> ComposeResult:
        yield from self._menus

    @property
    def wanted(self) -> MemoryFilter:
        kind, period, pin, emotion, salience, topic = (str(menu.value) for menu in self._menus)
        since, before = (datetime.now(UTC) - timedelta(days) if days else None for days in _DAYS_AGO[period])
        tier, min_salience = _SALIENCES[salience]
        return MemoryFilter(
            kind=_KINDS[kind],
            since=since or EVERYTHING.since,
            before=before or EVERYTHING.before,
            pinned=_PINS[pin],
            emotion=_EMOTIONS[emotion],
            tier=tier,
            min_salience=min_salience,
            topic=None if topic == _ANY_TOPIC else topic,
        )


def _menu(labels: list[str], chosen: str | None = None) -> Select[str]:
    options = [(Content(printable(label)), label) for label in labels]
    menu = Select(options, value=chosen or labels[0], allow_blank=False, compact=True)
    menu.styles.width = f"{len(labels[0]) + 3}fr"
    return menu
