"""Everything that one mind keeps."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from psyche.mnemosyne import importance
from psyche.mnemosyne.agenda.agenda import Agenda
from psyche.mnemosyne.database.appraisals import Appraisals
from psyche.mnemosyne.database.connection import Access, Database
from psyche.mnemosyne.database.document_index import DocumentIndex
from psyche.mnemosyne.database.documents import Documents
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.database.statements import Statements
from psyche.mnemosyne.database.vectors import Vectors
from psyche.mnemosyne.facts.entities import Entities
from psyche.mnemosyne.facts.entity_edits import EntityEdits
from psyche.mnemosyne.facts.facts import Facts, Outdated
from psyche.mnemosyne.facts.profile import Profile
from psyche.mnemosyne.facts.topics import Topics
from psyche.mnemosyne.store import clock_jump
from psyche.mnemosyne.store.dream_journal import DreamJournal
from psyche.mnemosyne.store.episodes import Episodes
from psyche.mnemosyne.store.exams import Exams
from psyche.mnemosyne.store.folders import Folders
from psyche.mnemosyne.store.greetings import Greetings
from psyche.mnemosyne.store.messages import Messages
from psyche.mnemosyne.store.moods import Moods
from psyche.mnemosyne.store.notes import Notes
from psyche.mnemosyne.store.operation_log import OperationLog
from psyche.mnemosyne.store.sleep_backlog import SleepBacklog
from psyche.mnemosyne.store.summaries import Summaries
from psyche.mnemosyne.store.tool_calls import ToolCalls
from psyche.mnemosyne.store.unfinished_erasures import UnfinishedErasures
from psyche.types.agenda import AgendaEntry
from psyche.types.messages import MemoryFilter, Message
from psyche.types.status import StoreCounts


class Store:
    def __init__(
        self, path: Path | None, recalling: "Store | None" = None, *, access: Access = "write"
    ) -> None:
        """A private conversation's store has no path, and cites the memories of the one it is `recalling`."""
        database = self.database = Database(path, access=access)
        self.transaction = database.transaction
        records = self.records = Records(database)
        self.appraisals = Appraisals(database)
        self.document_index = DocumentIndex(database)
        self.documents = Documents(database, self.document_index)
        self.folders = Folders(database)
        self.memories = Memories(database, records, self.appraisals, self.documents)
        self.passages = Passages(database)
        self.vectors = Vectors(database)
        self.statements = Statements(database)
        self.facts = Facts(database, records, self.memories, self.passages)
        self.entities = Entities(database)
        self.entity_edits = EntityEdits(database)
        self.topics = Topics(database, records)
        self.dream_journal = DreamJournal(database, records, self.memories)
        lasting = recalling or self
        self.profile = Profile(database, records, lasting.facts, lasting.memories)
        self.episodes = Episodes(database)
        self.calls = ToolCalls(database)
        self.notes = Notes(database, records, (lasting.memories, self.memories), lasting.dream_journal)
        self.messages = Messages(database, records, self.passages, self.calls, self.notes)
        self.summaries = Summaries(database, records, self.passages)
        self.moods = Moods(database)
        self.operation_log = OperationLog(database)
        self.backlog = SleepBacklog(database)
        self.exams = Exams(database)
        self.agenda = Agenda(database, records)
        self.greetings = Greetings(database)
        self.unfinished_erasures = UnfinishedErasures(database)
        self.messages.finish_abandoned()

    def weigh(self, user_message: Message, threshold: float) -> None:
        """Works out the importance of a message's exchange, and gives it to every message in the exchange."""
        messages = self.messages.exchange(user_message)
        appraisal, mood = self.appraisals.get(user_message.id)
        weight = importance.weigh(user_message, messages[1:], appraisal, mood)
        self.messages.mark(messages, weight, important=weight >= threshold)

    def catch_up(self, now: datetime) -> None:
        """Makes the changes that the passing of time calls for."""
        clock_jump.mend(self.database, now)
        self.facts.end_passing_states(now.astimezone().date())

    def outdated(self, memory_ids: list[str]) -> list[Outdated]:
        """The words in these memories that no longer hold, since a fact has changed or an event has."""
        moved = (
            Outdated(id_, words, None, hidden=False) for id_, words in self.agenda.superseded(memory_ids)
        )
        return [*self.facts.outdated(memory_ids), *moved]

    def entries_within(self, wanted: MemoryFilter, entries: Sequence[AgendaEntry]) -> list[AgendaEntry]:
        """A persona that keeps to its own memories knows only of the entries that were told to it."""
        if not wanted.persona:
            return list(entries)
        cited = (receipt.message_id for entry in entries for receipt in entry.receipts)
        own = set(self.memories.passing(wanted, among=cited))
        return [entry for entry in entries if any(receipt.message_id in own for receipt in entry.receipts)]

    def counts(self) -> StoreCounts:
        (row,) = self.database.run(
            """SELECT (SELECT count(DISTINCT episode_id) FROM messages) AS episodes,
                      (SELECT count(*) FROM messages) AS messages,
                      (SELECT count(*) FROM summaries) AS summaries,
                      (SELECT count(*) FROM dreams) AS dreams,
                      (SELECT count(*) FROM facts) AS facts,
                      (SELECT count(*) FROM messages WHERE unread AND role = 'user') AS unread"""
        )
        return StoreCounts(**dict(row))

    def close(self) -> None:
        self.database.close()
