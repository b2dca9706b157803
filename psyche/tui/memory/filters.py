"""The browser's row of filters."""

from datetime import UTC, datetime, timedelta

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Select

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
    "Over a year ago": (None, 365),
}
_PINS = {"Pinned or not": False, "Pinned": True}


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
            for labels in (_KINDS, _DAYS_AGO, _PINS)
        ]

    def compose(self) -> ComposeResult:
        yield from self._menus

    @property
    def wanted(self) -> MemoryFilter:
        kind, period, pin = (str(menu.value) for menu in self._menus)
        since, before = (datetime.now(UTC) - timedelta(days) if days else None for days in _DAYS_AGO[period])
        return MemoryFilter(_KINDS[kind], since or EVERYTHING.since, before or EVERYTHING.before, _PINS[pin])
