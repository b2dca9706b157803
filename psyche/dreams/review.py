"""Writing up a period in Markdown. It is put together from the store, so each line can cite its days."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from statistics import fmean

from psyche.batches import in_batches
from psyche.dates.recurrence import local
from psyche.dates.wording import day_in_words, when_in_words
from psyche.learning.grounding import holds_secret
from psyche.mnemosyne.agenda.corrections import subject_words
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts.entities import terms_for
from psyche.mnemosyne.keywords import is_small_talk
from psyche.mnemosyne.store.store import Store
from psyche.text import counted, listed, markdown_escaped, one_line
from psyche.types.agenda import AgendaEntry
from psyche.types.feelings import ADJECTIVES, Appraisal, Emotion
from psyche.types.messages import Memory, MemoryFilter, Review

_AHEAD = timedelta(days=14)
_QUOTED_CHARACTERS, _READ_CHARACTERS = 200, 2000
_QUOTES_A_DAY, _MOST_EMOTIONS, _MOST_PEOPLE, _MOST_DAYS_LISTED = 2, 4, 8, 5
_NOTABLE_VALENCE_SHIFT = 0.2


async def write(store: Store, first: date, last: date, now: datetime) -> tuple[Review, list[str]]:
    """Returns the review, and the ids of every record whose words it has."""
    period = MemoryFilter(since=local(first, time()), before=local(last + timedelta(1), time()))
    memories: list[Memory] = []
    for wanted in (
        replace(period, kind="summary"),
        replace(period, kind="fact"),
        replace(period, role="user"),
    ):
        async for ids in in_batches(reversed(store.memories.passing(wanted))):
            memories += (one for one in store.memories.get(ids).values() if _is_worth_showing(one))
    writer = _Writer(store, first, last, now.astimezone().date(), memories)
    sections = {
        "What happened": list(writer.happenings()),
        "How you felt": list(writer.feelings()),
        "People": list(writer.people()),
        "Goals": list(writer.goals()),
        "What changed": list(writer.changes()),
        "Ahead": list(writer.ahead()),
    }
    parts = [
        f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines)
        for title, lines in sections.items()
        if lines
    ]
    heading = f"# {day_in_words(first, last)} to {day_in_words(last)}"
    text = "\n\n".join([heading, *(parts or ["Nothing was said in these days."])])
    return Review(text, tuple(writer.cited.values())), [*writer.cited, *writer.other_sources]


@dataclass
class _Writer:
    store: Store
    first: date
    last: date
    today: date
    memories: Sequence[Memory]
    """The period's summaries, facts and messages of the user's. Each kind is oldest first."""
    cited: dict[str, Memory] = field(default_factory=dict)
    other_sources: list[str] = field(default_factory=list)

    def happenings(self) -> Iterator[str]:
        """Each day's events and digests. An episode that has no digest yet is quoted."""
        parts: dict[date, list[str]] = defaultdict(list)
        for entry in self.store.agenda.between(self.first, min(self.last, self.today - timedelta(1))):
            if entry.kind == "event" and entry.when.repeat in (None, "yearly"):
                parts[entry.when.first_day].append(f"On the agenda: {self._entry_text(entry)}.")
        summaries = self._of_kind("summary")
        for summary in summaries:
            self.cited[summary.id] = summary
            text = re.sub("^The user said (?=“)", "You said ", one_line(summary.text, 1000))
            parts[_day(summary)].append(markdown_escaped(text))
        digested = {summary.episode_id for summary in summaries}
        undigested: dict[date, list[Memory]] = defaultdict(list)
        for message in self._of_kind("message"):
            if message.episode_id not in digested:
                undigested[_day(message)].append(message)
        for day, messages in undigested.items():
            best = sorted(messages, key=_salience, reverse=True)[:_QUOTES_A_DAY]
            parts[day].append(f"You said {listed([self._quote(one) for one in messages if one in best])}")
        for day in sorted(parts):
            yield f"**{day_in_words(day, self.last)}.** {' '.join(parts[day])}"

    def feelings(self) -> Iterator[str]:
        charged = [
            (one, one.appraisal)
            for one in self._of_kind("message")
            if one.appraisal and one.appraisal.charged
        ]
        by_emotion: dict[Emotion, list[Memory]] = defaultdict(list)
        for message, appraisal in charged:
            by_emotion[appraisal.primary].append(message)
        for emotion, messages in sorted(by_emotion.items(), key=lambda item: -len(item[1]))[:_MOST_EMOTIONS]:
            strongest = max(messages, key=_salience)
            yield (
                f"You sounded **{ADJECTIVES[emotion]}** in {counted(len(messages), 'message')} "
                f"({self._days(messages)}), most of all when you said {self._quote(strongest)}"
            )
        if shift := _shift([appraisal for _, appraisal in charged]):
            ends = [charged[0][0], charged[-1][0]]
            yield f"The time ended {shift} than it began ({self._days(ends)})."

    def people(self) -> Iterator[str]:
        found = [
            (entity, self._mentioning(terms_for(entity)))
            for entity in self.store.entities.followed()
            if entity.kind in ("person", "pet")
        ]
        for entity, messages in sorted(found, key=lambda pair: -len(pair[1]))[:_MOST_PEOPLE]:
            if messages:
                self.other_sources += self.store.entities.sources_of(entity.id)
                name = markdown_escaped(entity.name[:1].upper() + entity.name[1:])
                yield f"**{name}** ({self._days(messages)}): {self._quote(max(messages, key=_salience))}"

    def goals(self) -> Iterator[str]:
        for fact in self._of_kind("fact"):
            if fact.belief and fact.belief.held and fact.belief.kind in ("goal", "achievement"):
                lead = "You set a goal" if fact.belief.kind == "goal" else "You got there"
                yield f"{lead} ({self._days([fact])}): {self._quote(fact)}"
        for goal in self.store.memories.get(self.store.facts.goals()).values():
            words = subject_words(goal.text)
            later = self._mentioning(words, least=min(2, len(words))) if _day(goal) < self.first else []
            if later:
                yield f"On {self._quote(goal)} ({self._days(later)}): {self._quote(later[-1])}"

    def changes(self) -> Iterator[str]:
        facts = {fact.id: fact for fact in self._of_kind("fact") if fact.belief and fact.belief.held}
        for old in self.store.memories.get(self.store.facts.contradicted_by(facts)).values():
            new = facts[(old.belief and old.belief.successor) or ""]
            yield f"{self._quote(new)} ({self._days([new])}), where it had been {self._quote(old)}"

    def ahead(self) -> Iterator[str]:
        start = min(self.last + timedelta(1), self.today)
        for entry in self.store.agenda.upcoming(start):
            if entry.when.first_day < start + _AHEAD and not entry.done:
                yield f"**{when_in_words(entry.when)}.** {self._entry_text(entry)}"

    def _of_kind(self, kind: str) -> list[Memory]:
        return [memory for memory in self.memories if memory.kind == kind]

    def _mentioning(self, terms: Iterable[str], least: int = 1) -> list[Memory]:
        stems = set(map(stem, terms))
        return [message for message, words in self._stems if len(stems & words) >= max(least, 1)]

    @cached_property
    def _stems(self) -> list[tuple[Memory, set[str]]]:
        return [(one, subjects.spelled(one.text[:_READ_CHARACTERS])) for one in self._of_kind("message")]

    def _quote(self, memory: Memory) -> str:
        self.cited[memory.id] = memory
        return f"“{markdown_escaped(one_line(memory.text[:_READ_CHARACTERS], _QUOTED_CHARACTERS))}”"

    def _entry_text(self, entry: AgendaEntry) -> str:
        self.other_sources.append(entry.id)
        self.cited |= self.store.memories.get(receipt.message_id for receipt in entry.receipts)
        return markdown_escaped(entry.text)

    def _days(self, memories: Iterable[Memory]) -> str:
        days = [f"{day.day} {day:%b}" for day in sorted(set(map(_day, memories)))]
        return (
            listed(days) if len(days) <= _MOST_DAYS_LISTED else f"{len(days)} days, {days[0]} to {days[-1]}"
        )


def _is_worth_showing(memory: Memory) -> bool:
    opening = memory.text[:_READ_CHARACTERS]
    is_an_agents = memory.belief is not None and memory.belief.author == "agent"
    return not (is_an_agents or is_small_talk(opening) or holds_secret(opening))


def _day(memory: Memory) -> date:
    return memory.created_at.astimezone().date()


def _salience(memory: Memory) -> float:
    return memory.appraisal.salience if memory.appraisal else 0


def _shift(appraisals: Sequence[Appraisal]) -> str:
    half, valences = len(appraisals) // 2, [appraisal.valence for appraisal in appraisals]
    change = fmean(valences[half:]) - fmean(valences[:half]) if half > 1 else 0
    return "" if abs(change) < _NOTABLE_VALENCE_SHIFT else "brighter" if change > 0 else "heavier"
