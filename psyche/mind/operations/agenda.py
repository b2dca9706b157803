"""Operations on events and reminders."""

import time
from dataclasses import dataclass, replace
from datetime import date, timedelta

from psyche.dates.reading import when_of
from psyche.learning import events
from psyche.mind.personas import PersonaResolver
from psyche.mind.stores import Stores
from psyche.mnemosyne.agenda import corrections, reminder_requests
from psyche.mnemosyne.agenda.agenda import Agenda, Change
from psyche.mnemosyne.agenda.spotting import is_ahead
from psyche.phrases import describe_entry, reminder_set
from psyche.text import one_line
from psyche.types.agenda import LONGEST_ENTRY, AgendaEntry, When
from psyche.types.errors import InputError
from psyche.types.events import Notice
from psyche.types.messages import Clock, Message, Receipt

_LONGEST_PERIOD = timedelta(days=3660)
_EXAMPLES = "such as “tomorrow at 3pm”, “on 14 March”, “in 20 minutes” or “every Monday”"


@dataclass(frozen=True)
class AgendaOperations:
    stores: Stores
    personas: PersonaResolver
    clock: Clock
    enabled: bool
    """False if memory is off, when nothing that was set would outlast the process."""

    async def entries(self, since: date | None = None, before: date | None = None) -> list[AgendaEntry]:
        due, first = [] if since else await self.due(), since or self._today()
        if before is None:
            coming = [
                entry for entry in self._agenda.upcoming(first) if all(entry.id != one.id for one in due)
            ]
        elif before - first > _LONGEST_PERIOD:
            raise InputError("That period is over ten years. Ask for a shorter one.")
        else:
            coming = [
                entry for entry in self._agenda.between(first, before - timedelta(1)) if entry not in due
            ]
        return sorted([*due, *coming], key=lambda entry: entry.when.starts_at)

    async def due(self) -> list[AgendaEntry]:
        time.tzset()  # A laptop may have changed zone since the process began.
        return self._agenda.due(self.clock())

    async def claim_ring(self, entry_id: str) -> bool:
        due = (entry for entry in await self.due() if entry.id == entry_id)
        return any(self._agenda.claim_ring(entry, self.clock()) for entry in due)

    async def add(self, text: str) -> AgendaEntry:
        return self._add(reminder_requests.task_in(_within_limit(text), self.clock()), text, receipt=None)

    async def move(self, entry_id: str, when: str) -> AgendaEntry:
        return self._move(self._get(entry_id), when, receipt=None)

    async def rename(self, entry_id: str, text: str) -> None:
        if not text.strip():
            raise InputError("An entry needs some text. To take it off the agenda, remove it.")
        entry = self._get(entry_id)
        self._agenda.describe(entry.id, entry.kind, _within_limit(text))

    async def set_done(self, entry_id: str, *, done: bool, day: date | None = None) -> AgendaEntry:
        entry = self._get(entry_id)
        on_that_day = self._agenda.between(day, day) if day else []
        entry = next((other for other in on_that_day if other.id == entry.id), entry)
        self._agenda.set_done(entry, done=done)
        return replace(entry, done=done)

    async def snooze(self, entry_id: str, until: str) -> AgendaEntry:
        entry, now = self._get(entry_id), self.clock()
        if entry not in await self.due():
            raise InputError("Only a reminder that is due can be snoozed. Move this one instead.")
        when = reminder_requests.with_an_hour(self._future(until), until, now)
        self._agenda.snooze(entry.id, when.starts_at)
        return self._get(entry.id)

    async def remove(self, entry_id: str) -> AgendaEntry:
        entry = self._get(entry_id)
        self._agenda.cancel(entry.id, None, self.clock())
        return entry

    async def entries_for_call(self, call_id: str) -> list[AgendaEntry]:
        store = self.stores.of_call(call_id)
        reply = store.messages.get(store.calls.message_of(call_id) or "")
        wanted = self.personas.for_episode(reply.episode_id).recalls
        return self.stores.lasting.entries_within(wanted, await self.entries())

    async def add_for_call(
        self, text: str, when: str, call_id: str, *, confirmed: bool
    ) -> AgendaEntry | None:
        receipt = self._receipt_for(call_id)
        if not (receipt or confirmed):
            return None
        changes = self._agenda.changed_by(receipt.message_id, self.clock()) if receipt else []
        already = [change.entry for change in changes if change.entry.kind == "reminder"]
        return corrections.best_match(text, already) or self._add(_within_limit(text), when, receipt)

    async def move_for_call(
        self, text: str, when: str, call_id: str, *, confirmed: bool
    ) -> AgendaEntry | None:
        entry, receipt = (
            corrections.best_match(text, await self.entries_for_call(call_id)),
            self._receipt_for(call_id),
        )
        if entry is None:
            raise InputError("Those words name no one entry. List the agenda, and use an entry's own words.")
        return self._move(entry, when, receipt) if receipt or confirmed else None

    def read(self, message: Message) -> None:
        """Puts whatever a new message plainly says is coming on the agenda, unless nothing is to be kept."""
        if self.enabled and not self.stores.is_private(message.episode_id):
            events.record_at_once(self.stores.lasting, message.id, self.clock())

    def notices_for(self, message: Message) -> list[Notice]:
        """What a message has really done to the agenda, for the screen."""
        changes = self._agenda.changed_by(message.id, self.clock())
        if changes or not reminder_requests.asks_to_be_reminded(message.content):
            return [
                Notice(self._describe(one)) for one in changes if one.is_new or one.moved or one.cancelled
            ]
        if not self.enabled:
            reason = "since memory is off."
        elif self.stores.is_private(message.episode_id):
            reason = "since this conversation is private. /remind TEXT sets one, and stores that text."
        else:
            reason = f"since it has no time that is still to come. Give one, {_EXAMPLES}."
        return [Notice(f"No reminder is set yet, {reason}", "warning")]

    @property
    def _agenda(self) -> Agenda:
        return self.stores.lasting.agenda

    def _today(self) -> date:
        return self.clock().astimezone().date()

    def _get(self, entry_id: str) -> AgendaEntry:
        return self._agenda.get(entry_id, self.clock())

    def _add(self, task: str, when_words: str, receipt: Receipt | None) -> AgendaEntry:
        if not self.enabled:
            raise InputError("Memory is off. Set `memory.enabled` to true to use the agenda.")
        now, when = self.clock(), self._future(when_words)
        if not task:
            raise InputError("Say what the reminder is for, as in “call mum on Sunday at 6pm”.")
        when = reminder_requests.with_an_hour(
            reminder_requests.yearly_if_a_birthday(when, task), when_words, now
        )
        return self._get(self._agenda.add("reminder", task, when, receipt, now))

    def _move(self, entry: AgendaEntry, when_words: str, receipt: Receipt | None) -> AgendaEntry:
        self._agenda.reschedule(entry.id, self._future(when_words, keeping=entry.when), receipt, self.clock())
        return self._get(entry.id)

    def _future(self, words: str, keeping: When | None = None) -> When:
        now = self.clock()
        when = when_of(words, now, keeping=keeping)
        if when and keeping and not is_ahead(when, now):  # The entry's own day is over.
            when = when_of(words, now)
        if when is None:
            raise InputError(f"Psyche finds no real day or time in that. Give one in English, {_EXAMPLES}.")
        if not (is_ahead(when, now) or when.repeat):
            raise InputError("That time has passed. Give one that is still to come.")
        return when

    def _receipt_for(self, call_id: str) -> Receipt | None:
        """The message that a tool call answers. None if the conversation is private."""
        store = self.stores.lasting
        if not (reply_id := store.calls.message_of(call_id)):
            return None
        reply = store.messages.get(reply_id)
        message = store.messages.last_user_message(reply.episode_id, reply.position) or reply
        return Receipt(message.id, message.content[:LONGEST_ENTRY])

    def _describe(self, change: Change) -> str:
        entry, today = change.entry, self._today()
        if change.cancelled:
            return f"◷ Taken off the agenda: {entry.text}"
        if change.is_new and entry.kind == "reminder":
            return f"◷ {reminder_set(entry, today)}"
        return f"◷ {'Moved' if change.moved else 'On the agenda'}: {describe_entry(entry, today)}"


def _within_limit(text: str) -> str:
    if len(text) > LONGEST_ENTRY:
        raise InputError(f"An entry may have {LONGEST_ENTRY} characters. Shorten it.")
    return one_line(text, LONGEST_ENTRY)
