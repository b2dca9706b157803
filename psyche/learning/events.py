"""Putting what a message says is coming on the agenda: at once by code, and in sleep by a trusted model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from psyche.dates.reading import when_of
from psyche.learning import grounding
from psyche.learning.batch import Batch
from psyche.learning.extract import ProposedEvent
from psyche.learning.typed_message import TypedMessage
from psyche.learning.verify import is_fit_to_keep
from psyche.mnemosyne.agenda import corrections, reminder_requests, spotting
from psyche.mnemosyne.agenda.spotting import Spotted
from psyche.mnemosyne.store.store import Store
from psyche.text import one_line, well_formed
from psyche.types.agenda import AgendaEntry, When
from psyche.types.messages import Receipt

_STALE_AFTER = timedelta(days=60)
"""A weekly class in an older message has probably ended. A birthday has not."""
_LONGEST_TEXT = 120


@dataclass(frozen=True)
class EventRecorder:
    """Records the events in one message."""

    store: Store
    batch: Batch
    message: TypedMessage
    now: datetime

    def record_plain(self) -> None:
        """Reads plain English by code. A message that has had its say on the agenda is not read again."""
        message, said_at = self.message, self.message.memory.created_at
        if self._already_noted():
            return
        planned = self._upcoming()
        corrected = [span for span in message.sentences() if self._is_meant(span) and self._correct(span)]
        for typed in message.spans:
            for one in spotting.spot(message.words(typed), said_at):
                span = range(typed.start + one.span.start, typed.start + one.span.stop)
                if self._is_meant(span) and not any(span.stop - 1 in other for other in corrected):
                    self._record_or_move(replace(one, span=span), planned)
        if not self._already_noted():
            self._complete_request()

    def record_proposed(self, proposal: ProposedEvent) -> str | None:
        """Checks a fully trusted model's event, and returns the id of the entry that it added or changed."""
        message, said_at = self.message, self.message.memory.created_at
        text, span = one_line(well_formed(proposal.what), _LONGEST_TEXT), message.find(proposal.quote)
        noted = [change.entry for change in self.store.agenda.changed_by(message.memory.id, self.now)]
        sources = "\n".join(
            [*(turn.text for turn in self.batch.turns), *(one.text for one in self._upcoming())]
        )
        if not (
            span
            and text
            and is_fit_to_keep(message.words(span))
            and grounding.has_names_and_numbers(sources, f"{text} {proposal.when.lower()}")
        ):
            return None
        if proposal.change != "new":
            entry = corrections.best_match(text, self._upcoming())
            if not entry or (proposal.change == "moved" and entry.id in {one.id for one in noted}):
                return None
            if proposal.change == "cancelled":
                self.store.agenda.cancel(entry.id, self._receipt(span), said_at)
            elif when := when_of(proposal.when, said_at, keeping=entry.when):
                self.store.agenda.reschedule(entry.id, when, self._receipt(span), said_at)
            return entry.id
        when = when_of(proposal.when, said_at)
        if not when or corrections.best_match(f"{text} {proposal.quote}", noted):
            return None  # The user was shown that entry when they said it, and may have changed it since.
        if proposal.remind:
            return self.record(
                Spotted("reminder", text, reminder_requests.with_an_hour(when, "", said_at), span)
            )
        return self.record(Spotted("event", text, when, span))

    def record(self, spotted: Spotted) -> str | None:
        """Adds an entry, or a receipt to the one that says the same. Returns the id of a new one."""
        agenda, said_at, when = self.store.agenda, self.message.memory.created_at, spotted.when
        receipt = self._receipt(spotted.span)
        has_passed = spotted.kind == "reminder" and not when.repeat and when.starts_at <= self.now
        is_stale = when.repeat not in (None, "yearly") and self.now - said_at > _STALE_AFTER
        if has_passed or is_stale or not is_fit_to_keep(receipt.quote):
            return None
        same_day = agenda.between(when.first_day, when.first_day)
        known = corrections.best_match(spotted.text, [one for one in same_day if _may_be(one, spotted)])
        if known is None:
            return agenda.add(spotted.kind, spotted.text, when, receipt, said_at)
        stored = agenda.first_time(known.id)
        is_more_exact = (stored.all_day and not when.all_day) or (stored.unsure and not when.unsure)
        agenda.reschedule(known.id, _filled_in(when, stored) if is_more_exact else stored, receipt, said_at)
        return None

    def _record_or_move(self, spotted: Spotted, planned: Sequence[AgendaEntry]) -> None:
        said_at = self.message.memory.created_at
        if entry := corrections.replaced_by(spotted, self.message.text, planned):
            when = when_of(self.message.words(spotted.span), said_at, keeping=entry.when) or spotted.when
            self.store.agenda.reschedule(entry.id, when, self._receipt(spotted.span), said_at)
        else:
            self.record(spotted)

    def _correct(self, span: range) -> bool:
        said_at, agenda = self.message.memory.created_at, self.store.agenda
        previous = self._previous()
        changes = agenda.changed_by(previous.memory.id, said_at) if previous else []
        just_noted = changes[-1].entry if changes else None
        found = corrections.find(self.message.words(span), said_at, self._upcoming(), just_noted)
        if found and found.when:
            agenda.reschedule(found.entry.id, found.when, self._receipt(span), said_at)
        elif found:
            agenda.cancel(found.entry.id, self._receipt(span), said_at)
        return found is not None

    def _complete_request(self) -> None:
        """Sets the reminder that the last message asked for, if this one gives the time that it lacked."""
        previous, said_at = self._previous(), self.message.memory.created_at
        if not (previous and reminder_requests.asks_to_be_reminded(previous.text)):
            return
        when = when_of(self.message.text, said_at)
        if when and not self.store.agenda.changed_by(previous.memory.id, said_at):
            task = one_line(reminder_requests.task_in(previous.text, said_at), _LONGEST_TEXT)
            when = reminder_requests.with_an_hour(when, self.message.text, said_at)
            if is_fit_to_keep(task) and (
                id_ := self.record(Spotted("reminder", task, when, self.message.spans[0]))
            ):
                self.store.records.link(id_, [previous.memory.id])

    def _already_noted(self) -> bool:
        return bool(self.store.agenda.changed_by(self.message.memory.id, self.now))

    def _upcoming(self) -> Sequence[AgendaEntry]:
        return self.store.agenda.upcoming(self.message.memory.created_at.astimezone().date())

    def _previous(self) -> TypedMessage | None:
        return next((turn for turn in reversed(self.batch.before(self.message)) if turn.spans), None)

    def _is_meant(self, span: range) -> bool:
        """A request is meant even with an "if" in it."""
        is_request = reminder_requests.REQUEST.search(self.message.words(span))
        return bool(is_request) or self.batch.is_meant(self.message, span)

    def _receipt(self, span: range) -> Receipt:
        return Receipt(self.message.memory.id, self.message.words(span).strip(" ,;"))


def record_at_once(store: Store, message_id: str, now: datetime) -> None:
    batch = Batch.of(store, [message_id])
    with store.transaction():
        for message in batch.messages:
            EventRecorder(store, batch, message, now).record_plain()


def _may_be(entry: AgendaEntry, spotted: Spotted) -> bool:
    """A reminder about an event is an entry of its own, and so is another event at another hour."""
    is_same_hour = entry.when.starts_at == spotted.when.starts_at
    if spotted.kind == "reminder":
        return entry.kind == "reminder" and is_same_hour
    return is_same_hour or entry.when.all_day or spotted.when.all_day


def _filled_in(when: When, stored: When) -> When:
    """The more exact time, with whatever it leaves out taken from the stored one."""
    if stored.repeat or (when.all_day and not stored.all_day):
        return replace(stored, unsure=False)
    return when
