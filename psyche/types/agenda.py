"""Events and reminders, as plain values."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from psyche.types.messages import Receipt

EntryKind = Literal["event", "reminder"]
Repeat = Literal["daily", "weekdays", "weekly", "fortnightly", "monthly", "yearly"]

LONGEST_ENTRY = 500
"""In characters."""


@dataclass(frozen=True)
class When:
    starts_at: datetime
    """With the offset of the place where it was said. It is midnight for something that takes all day."""
    all_day: bool
    days: int = 1
    repeat: Repeat | None = None
    unsure: bool = False
    """Whether the words could have meant another day or hour."""
    counted_from: date | None = None
    """On an occurrence of a repeat: the first day of all, which may be a 31st though this one is not."""

    @property
    def follows_the_user(self) -> bool:
        """Whether it keeps its day and hour in a new time zone. A single appointment keeps its instant."""
        return self.all_day or self.repeat is not None

    @property
    def first_day(self) -> date:
        return (self.starts_at if self.follows_the_user else self.starts_at.astimezone()).date()

    @property
    def last_day(self) -> date:
        return self.first_day + timedelta(self.days - 1)


@dataclass(frozen=True)
class AgendaEntry:
    """One occurrence of an event or a reminder. All of a repeating one's occurrences have the same id."""

    id: str
    kind: EntryKind
    text: str
    when: When
    done: bool
    receipts: tuple[Receipt, ...]
    """The user's words for it, oldest first. There are none if it was added by hand."""
    snoozed_until: datetime | None = None
