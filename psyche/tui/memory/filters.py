"""The browser's row of filters."""

from datetime import UTC, datetime, timedelta

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Select

from psyche.feelings import ADJECTIVES, TIERS, Emotion, Tier
from psyche.messages import EVERYTHING, MemoryFilter, MemoryKind

_KINDS: dict[str, MemoryKind | None] = {
    "Any kind": None,
    "Messages": "message",
    "Facts": "fact",
    "Summaries": "summary",
}
_DAYS_AGO = {
    "Any time": (None, None),
    "Past day": (1, None),
    "Past week": (7, None),
    "Past month": (31, None),
    "Past year": (365, None),
    "Older": (None, 365),
}
_PINS = {"Any pin": False, "Pinned": True}
_EMOTIONS: dict[str, Emotion | None] = {"Any emotion": None, **{e.capitalize(): e for e in ADJECTIVES}}
_SALIENCES: dict[str, tuple[Tier | None, float]] = {
    "Any salience": (None, 0),
    **{tier.capitalize(): (tier, 0) for tier in TIERS},
    **{f"From {least}": (None, least) for least in (0.35, 0.45, 0.55, 0.65)},
}


class Filters(HorizontalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._menus = [
            Select(
                [(label, label) for label in labels],
                value=next(iter(labels)),
                allow_blank=False,
                compact=True,
            )
            for labels in (_KINDS, _DAYS_AGO, _PINS, _EMOTIONS, _SALIENCES)
        ]

    def compose(self) -> ComposeResult:
        yield from self._menus

    @property
    def wanted(self) -> MemoryFilter:
        kind, period, pin, emotion, salience = (str(menu.value) for menu in self._menus)
        since, before = (datetime.now(UTC) - timedelta(days) if days else None for days in _DAYS_AGO[period])
        return MemoryFilter(
            _KINDS[kind],
            since or EVERYTHING.since,
            before or EVERYTHING.before,
            _PINS[pin],
            _EMOTIONS[emotion],
            *_SALIENCES[salience],
        )
