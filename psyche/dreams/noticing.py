"""Real patterns for a dream to notice. Code finds them, and only the user's yes makes one a fact."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from psyche.dreams import worries
from psyche.mnemosyne.store.store import Store
from psyche.text import day, listed
from psyche.types.messages import Memory, MemoryFilter

_QUIET_FOR = timedelta(days=21)
_LEAST_MESSAGES_SINCE = 20
"""A goal has gone quiet only if the user has been talking of other things."""
_LEAST_DAYS, _MOST_SOURCES = 3, 3
_CLEAR_SENTIMENT = 0.3
_THEMES = 30


@dataclass(frozen=True)
class Pattern:
    sources: tuple[Memory, ...]
    """The user's messages that show it. The first stays the same as more are found, and so identifies it."""
    question: str
    fact: str
    """What is learned if the user agrees."""


def patterns(store: Store, now: datetime) -> Iterator[Pattern]:
    yield from _quiet_goals(store, now)
    yield from _feelings_that_follow(store)


def _quiet_goals(store: Store, now: datetime) -> Iterator[Pattern]:
    recently = MemoryFilter("message", since=now - _QUIET_FOR, role="user")
    if len(store.memories.passing(recently, _LEAST_MESSAGES_SINCE)) < _LEAST_MESSAGES_SINCE:
        return
    for goal in store.memories.get(store.facts.goals()).values():
        sources = tuple(store.memories.get(receipt.message_id for receipt in goal.receipts[:1]).values())
        is_old = goal.created_at < now - _QUIET_FOR
        if sources and is_old and not worries.mentions_since(store, goal.text, now - _QUIET_FOR):
            yield Pattern(
                sources,
                f"I dreamt of something that you told me on {day(goal.created_at)}: “{goal.text}” It hasn't "
                "come up for weeks. Have you put it aside?",
                f"I have put this aside for now: “{goal.text}”",
            )


def _feelings_that_follow(store: Store) -> Iterator[Pattern]:
    for theme in store.topics.themes(_THEMES):
        sentiments = [topic.sentiment for _, topic in theme.topics]
        is_glad, is_low = min(sentiments) >= _CLEAR_SENTIMENT, max(sentiments) <= -_CLEAR_SENTIMENT
        if len(sentiments) < _LEAST_DAYS or not (is_glad or is_low):
            continue
        mentions = store.memories.latest(MemoryFilter("message", topic=theme.name, role="user"), None)
        by_day = {day(one.created_at): one for one in mentions if not worries.is_painful(store, one)}
        if len(by_day) >= _LEAST_DAYS:
            days, feeling = list(reversed(by_day))[:_MOST_SOURCES], "good" if is_glad else "low"
            yield Pattern(
                tuple(by_day[one] for one in days),
                f"I noticed something in a dream. You sound {'glad' if is_glad else 'low'} whenever "
                f"“{theme.name}” comes up, as on {listed(days)}. Does it make you feel {feeling}?",
                f"“{theme.name}” tends to make me feel {feeling}.",
            )
