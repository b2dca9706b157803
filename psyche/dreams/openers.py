"""What a friend would raise when the user comes back, in order, and the plain words for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from psyche.dates.recurrence import local
from psyche.dates.wording import hour_in_words
from psyche.dreams import noticing, worries
from psyche.learning.batch import Batch
from psyche.learning.grounding import holds_secret
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.english.names import relatives, tier_of
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts.entities import terms_for
from psyche.mnemosyne.store.store import Store
from psyche.text import listed, one_line, quoted
from psyche.types.agenda import AgendaEntry
from psyche.types.feelings import ADJECTIVES, TIERS
from psyche.types.messages import Excerpt, Memory, MemoryFilter

_RECENT = timedelta(days=3)
_OVER_AFTER = timedelta(hours=2)
"""How long after its start a timed event is taken to be over."""
_MOST_TODAY, _MAX_CANDIDATES = 3, 20
_QUOTED_CHARACTERS = 200
_CLOSENESS_RANKS: dict[str | None, int] = {"primary": 2, "secondary": 1}


@dataclass(frozen=True)
class Opener:
    source_ids: tuple[str, ...]
    """The events or the message that it raises."""
    template: str
    excerpts: tuple[Excerpt, ...]
    brief: str = ""
    """What the model is told, to word it from. Empty if the template has to stand."""
    discreet: bool = False
    """Whether the user's words are too painful to show unasked."""
    fact_if_agreed: str = ""


@dataclass(frozen=True)
class Openers:
    store: Store
    wanted: MemoryFilter
    now: datetime

    def in_order(self) -> Iterator[Opener]:
        """None has been raised before."""
        yield from self._today()
        yield from self._how_it_went()
        yield from self._open_worries()
        yield from self._noticed()

    @property
    def _date(self) -> date:
        return self.now.astimezone().date()

    def _today(self) -> Iterator[Opener]:
        midnight = local(self._date, time())
        entries = [
            entry
            for entry in self._entries(self._date, self._date)
            if entry.when.first_day == self._date
            and (entry.when.all_day or entry.when.starts_at > self.now)
            and not self._was_raised(entry.id, since=midnight)
            and not any(excerpt.memory.created_at >= midnight for excerpt in self._excerpts([entry]))
        ][:_MOST_TODAY]
        if not entries:
            return
        ids, excerpts = tuple(entry.id for entry in entries), self._excerpts(entries)
        if self._are_painful(excerpts):
            yield Opener(ids, "Welcome back. I know what today is. How are you?", excerpts, discreet=True)
            return
        items = [f"“{entry.text}”{_at(entry)}" for entry in entries]
        brief = f"Later today: {quoted(entries[0].text)}{_at(entries[0])}" if len(entries) == 1 else ""
        yield Opener(ids, f"Welcome back. On your agenda today: {listed(items)}.", excerpts, brief)

    def _how_it_went(self) -> Iterator[Opener]:
        for entry in reversed(self._entries(self._date - _RECENT, self._date)):
            when = entry.when
            ended = (
                local(when.last_day + timedelta(1), time()) if when.all_day else when.starts_at + _OVER_AFTER
            )
            if (
                entry.kind == "reminder"
                or when.repeat in ("weekly", "fortnightly")
                or ended > self.now
                or self._was_raised(entry.id, since=ended)
                or worries.mentions_since(self.store, entry.text, when.starts_at)
            ):
                continue
            excerpts, day = self._excerpts([entry]), self._day_in_words(when.last_day)
            if self._are_painful(excerpts):
                template = f"Welcome back. {day} you had something on that weighed on you. How did it go?"
                yield Opener((entry.id,), template, excerpts, discreet=True)
            else:
                template = f"Welcome back. {day} you had this on your agenda: “{entry.text}”. How did it go?"
                yield Opener((entry.id,), template, excerpts, f"Just over: {quoted(entry.text)}")

    def _open_worries(self) -> Iterator[Opener]:
        """Whatever else mattered to the user counts too. The closest people come first."""
        store, recent = self.store, self.now - _RECENT
        since = max(recent, store.operation_log.last("greet") or recent)
        ids = store.memories.passing(self.wanted, among=store.appraisals.salient(since, TIERS["high"]))
        candidates = [memory for memory in store.memories.get(ids).values() if memory.appraisal]
        candidates.sort(key=lambda memory: memory.appraisal.salience if memory.appraisal else 0, reverse=True)
        for memory in sorted(candidates[:_MAX_CANDIDATES], key=self._closeness_rank, reverse=True):
            excerpt = _gist(store, memory)
            if not excerpt or worries.is_resolved(store, memory) or self._waits_for_its_day(memory):
                continue
            day = self._day_in_words(memory.created_at.astimezone().date())
            if worries.is_painful(store, memory):
                template = f"Welcome back. {day} you were having a hard time. How are you now?"
                yield Opener((memory.id,), template, (excerpt,), discreet=True)
                continue
            emotion = memory.appraisal.primary if memory.appraisal else "neutral"
            feeling = f" You sounded {ADJECTIVES[emotion]}." if emotion != "neutral" else ""
            words = one_line(excerpt.text, 2 * _QUOTED_CHARACTERS)
            template = f"Welcome back. {day} you said “{words}”{feeling} How is it going?"
            yield Opener((memory.id,), template, (excerpt,), f"Said last time: {quoted(words)}")

    def _waits_for_its_day(self, message: Memory) -> bool:
        """What is on the agenda is raised on its day, unless it is a worry and that day is far off."""
        days = [change.entry.when.first_day for change in self.store.agenda.changed_by(message.id, self.now)]
        return bool(days) and not (worries.is_worried(message) and min(days) > self._date + _RECENT)

    def _noticed(self) -> Iterator[Opener]:
        """Dreams are made of every persona's memories, so one that keeps to its own offers none."""
        log = self.store.operation_log
        if self.wanted.persona or not log.last("notice"):
            return
        for pattern in noticing.patterns(self.store, self.now):
            first = pattern.sources[0].id
            if (noticed_at := log.last("notice", about=first)) and not self._was_raised(
                first, since=noticed_at
            ):
                excerpts = tuple(Excerpt(source, 0, len(source.text)) for source in pattern.sources)
                yield Opener((first,), pattern.question, excerpts, fact_if_agreed=pattern.fact)

    def _entries(self, first: date, last: date) -> list[AgendaEntry]:
        return [
            entry
            for entry in self.store.entries_within(self.wanted, self.store.agenda.between(first, last))
            if not (entry.done or entry.when.repeat in ("daily", "weekdays"))
            and not (entry.when.unsure and entry.when.days > 1)
        ]

    def _excerpts(self, entries: Sequence[AgendaEntry]) -> tuple[Excerpt, ...]:
        """The latest words for each, since earlier ones may give a time that has changed."""
        receipts = [receipt for entry in entries for receipt in entry.receipts[-1:]]
        ids = self.store.memories.passing(self.wanted, among=(receipt.message_id for receipt in receipts))
        memories = self.store.memories.get(ids)
        return tuple(
            Excerpt(memory, start := max(0, memory.text.find(receipt.quote)), start + len(receipt.quote))
            for receipt in receipts
            if (memory := memories.get(receipt.message_id))
        )

    def _are_painful(self, excerpts: Sequence[Excerpt]) -> bool:
        return any(worries.is_painful(self.store, excerpt.memory) for excerpt in excerpts)

    def _was_raised(self, source_id: str, since: datetime) -> bool:
        last = self.store.operation_log.last("greet", about=source_id)
        return last is not None and last >= since

    def _day_in_words(self, day: date) -> str:
        return {0: "Earlier today", 1: "Yesterday"}.get((self._date - day).days, f"On {day:%A}")

    def _closeness_rank(self, memory: Memory) -> int:
        """Ranks a message by how close the user is to anyone in it, even before it is read for facts."""
        text = memory.text[:2000]
        words, entities = subjects.spelled(text), self.store.entities.followed()
        tiers = [tier_of(relative.label) for relative in relatives(text)]
        tiers += [entity.closeness for entity in entities if words & set(map(stem, terms_for(entity)))]
        return max((_CLOSENESS_RANKS.get(tier, 0) for tier in tiers), default=0)


def _at(entry: AgendaEntry) -> str:
    return "" if entry.when.all_day else f" at {hour_in_words(entry.when.starts_at)}"


def _gist(store: Store, memory: Memory) -> Excerpt | None:
    """A short run of the sentences that the user typed and meant, other than questions."""
    batch = Batch.of(store, [memory.id])
    statements = [
        span
        for message in batch.messages
        if not holds_secret(message.text)
        for span in message.sentences()
        if not message.words(span).endswith("?") and batch.is_meant(message, span)
    ]
    if not statements:
        return None
    start = (statements[0] if statements[-1].stop <= _QUOTED_CHARACTERS else max(statements, key=len)).start
    stop = max(one.stop for one in statements if one.start == start or one.stop - start <= _QUOTED_CHARACTERS)
    return Excerpt(memory, start, stop)
