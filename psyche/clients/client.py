"""What a mind offers its clients. `MindClient` implements it, and `proxy` carries it to other processes."""

from collections.abc import AsyncGenerator, Sequence
from datetime import date
from pathlib import Path
from typing import Protocol

from psyche.personas import Persona
from psyche.types.agenda import AgendaEntry
from psyche.types.calls import Options, ToolResult
from psyche.types.completions import Completion, Embeddings
from psyche.types.documents import FollowedFolder
from psyche.types.events import (
    AmbientEvent,
    CompletionEvent,
    DocumentProgress,
    DownloadProgress,
    ImportProgress,
    ReplyEvent,
    SteeringTrial,
)
from psyche.types.feelings import Appraisal, MoodEvent, MoodPoint, MoodReport
from psyche.types.knowledge import Entity, LogEntry, Relation, Theme
from psyche.types.messages import (
    DEFAULT_PERSONA,
    EVERYTHING,
    Attachment,
    BeliefReport,
    Dream,
    EpisodeListing,
    ForgetCandidate,
    Greeting,
    Hit,
    Memory,
    MemoryFilter,
    MemoryFindings,
    MemoryRequest,
    Message,
    MessagePage,
    Review,
)
from psyche.types.status import ContextReport, ModelChoice, Status, StoreCounts


class MemoryClient(Protocol):
    """Operations on memories. An id may be shortened to any prefix that only one memory has."""

    async def wait_for_index(self, *, even_if_empty: bool = False) -> None:
        """Waits until the search index holds every memory, or is known to be broken."""

    async def reindex(self) -> None:
        """Throws the index away, to be built again from the store."""

    async def counts(self) -> StoreCounts: ...

    async def search(self, query: str, count: int, wanted: MemoryFilter = EVERYTHING) -> list[Hit]: ...

    async def latest(self, wanted: MemoryFilter, count: int | None = None) -> list[Memory]: ...

    async def these(self, ids: Sequence[str]) -> list[Memory]:
        """The memories with these ids, leaving out any that are gone. Ids cannot be shortened here."""

    async def get(self, memory_id: str) -> Memory: ...

    async def add(self, text: str, *, pinned: bool = False, persona: str = DEFAULT_PERSONA) -> Memory:
        """Stores a fact in the user's own words. Sleep then replaces any facts that it contradicts."""

    async def add_for_agent(self, text: str, importance: float, tags: Sequence[str]) -> Memory:
        """Stores an agent's words. They can be recalled, but are never taken for the user's."""

    async def embed(self, texts: Sequence[str]) -> Embeddings: ...

    async def pin(self, memory_id: str, pinned: bool) -> None: ...

    async def edit(self, memory_id: str, text: str) -> None:
        """Replaces a memory's text. The old text is erased, with whatever was derived from it."""

    async def forget_candidates(self, memory_id: str) -> list[ForgetCandidate]:
        """A memory or dream, then the other records to offer a user who wants to forget it."""

    async def forget_candidates_for_text(self, text: str) -> list[ForgetCandidate]:
        """The records to offer a user who asks to forget this text."""

    async def forget(self, ids: Sequence[str]) -> None:
        """Erases these records, and all derived from them, from every file. Ids cannot be shortened."""

    async def wipe(self) -> None: ...

    def import_file(self, path: Path) -> AsyncGenerator[ImportProgress]: ...

    def export(self) -> AsyncGenerator[str]: ...


class BeliefClient(Protocol):
    """Operations on facts. One that changes a fact returns its id in the log, which `undo` takes."""

    async def report(self, persona: str | None = None) -> BeliefReport: ...

    async def profile(self, persona: str | None = None) -> list[Memory]:
        """The facts that a new episode would open with, in the order that the model sees them."""

    async def set_in_profile(self, fact_id: str, *, shown: bool) -> None:
        """Puts a fact in the profile or keeps it out, for good. Either way it can still be recalled."""

    async def themes(self) -> list[Theme]:
        """The themes, starting with those that come up most often."""

    async def review(self, fact_id: str, *, agreed: bool) -> str:
        """Confirms or rejects a fact."""

    async def correct(self, fact_id: str, text: str) -> str:
        """Rejects a fact, and puts a new fact with this text in its place."""

    async def log(self, count: int) -> list[LogEntry]:
        """The latest operations on memory, newest first."""

    async def undo(self, operation_id: str) -> None: ...


class PeopleClient(Protocol):
    """Corrections to the people and things in `BeliefClient.report`. Later sightings follow each one."""

    async def merge(self, entity_id: str, into_id: str) -> None:
        """Makes two of a kind into one, which has the id and the name of the second."""

    async def split(self, entity_id: str, relations: Sequence[Relation]) -> str:
        """Gives some receipts to someone else, and returns that one's id. What remains also gets a new id.

        Each of `relations` is one of the entity's, with only the receipts that are to move.
        """

    async def rename(self, entity_id: str, name: str) -> None:
        """Sets the name that is shown, until the last receipt is gone. An empty name takes that back."""

    async def set_rejected(self, entity_id: str, *, rejected: bool) -> None:
        """Keeps an entity out of the graph, or lets it back in. The facts that tell of it are unchanged."""

    async def rejected(self) -> list[Entity]: ...


class AgendaClient(Protocol):
    """Events and reminders. Times are given in English words, and an id may be shortened."""

    async def entries(self, since: date | None = None, before: date | None = None) -> list[AgendaEntry]:
        """In order. With no `since` they run from today, and include the reminders that are still due.

        With no `before`, an entry that repeats is given only once.
        """

    async def due(self) -> list[AgendaEntry]:
        """The reminders whose time has come, and that are neither done nor snoozed."""

    async def claim_ring(self, entry_id: str) -> bool:
        """True for just one caller each time that a reminder falls due."""

    async def add(self, text: str) -> AgendaEntry:
        """Sets a reminder. The text says both what and when."""

    async def move(self, entry_id: str, when: str) -> AgendaEntry:
        """A day alone keeps the entry's hour, and an hour alone keeps its day."""

    async def rename(self, entry_id: str, text: str) -> None: ...

    async def set_done(self, entry_id: str, *, done: bool, day: date | None = None) -> AgendaEntry:
        """With no `day`, the occurrence is the one that is due, or else the next."""

    async def snooze(self, entry_id: str, until: str) -> AgendaEntry: ...

    async def remove(self, entry_id: str) -> AgendaEntry: ...

    async def entries_for_call(self, call_id: str) -> list[AgendaEntry]:
        """The entries for a tool call, within what the episode's persona may recall."""

    async def add_for_call(
        self, text: str, when: str, call_id: str, *, confirmed: bool
    ) -> AgendaEntry | None:
        """Sets a reminder for a tool call. In a private conversation it returns None, unless `confirmed`."""

    async def move_for_call(
        self, text: str, when: str, call_id: str, *, confirmed: bool
    ) -> AgendaEntry | None:
        """Moves the entry that is most like the text. Privacy is as for `add_for_call`."""


class DocumentClient(Protocol):
    """The folders, and single files, that Psyche follows. Paths are absolute, on the mind's machine."""

    async def add(self, path: Path, *, diary: bool = False) -> None:
        """Returns before the files have been read. A `diary` is learned from, like the user's messages."""

    async def remove(self, path: Path) -> None:
        """Stops following it, and erases its text from every file that Psyche keeps."""

    async def folders(self) -> list[FollowedFolder]: ...

    def progress(self) -> AsyncGenerator[DocumentProgress]:
        """Ends once every file has been read and embedded. Closing it does not stop that work."""


class ModelClient(Protocol):
    async def choices(self) -> list[ModelChoice]: ...

    async def needs_download(self, name: str) -> bool: ...

    async def load(self) -> None:
        """Loads the chosen model now, rather than on first use."""

    def use(self, name: str, *, keep: bool) -> AsyncGenerator[DownloadProgress]:
        """Downloads the model if need be, and loads it. `keep` makes it the choice for later runs."""


class MoodClient(Protocol):
    """Operations on Psyche's mood, which fail if moods are off. A private episode has its own mood."""

    async def now(self, episode_id: str = "") -> MoodPoint: ...

    async def report(self, episode_id: str = "") -> MoodReport: ...

    async def appraise(self, text: str) -> Appraisal:
        """Reads the emotion in a text, without storing it or moving the mood."""

    async def feel(self, event: MoodEvent, intensity: float) -> MoodPoint: ...

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        """Derives and saves the loaded model's steering."""


class HistoryClient(Protocol):
    async def episode(self, episode_id: str) -> EpisodeListing | None: ...

    async def episodes(self, query: str, count: int) -> list[EpisodeListing]:
        """The latest episodes first. A query keeps those with its words in a message or in the title."""

    async def rename_episode(self, episode_id: str, title: str) -> None: ...

    async def transcript(
        self, episode_id: str, count: int | None = None, before: int | None = None
    ) -> MessagePage:
        """About `count` messages in whole exchanges, ending at position `before` or at the episode's end."""

    async def last_user_message(self, episode_id: str) -> Message: ...

    async def prompts(self, count: int) -> list[str]:
        """What the user has sent, newest first."""


class PersonaClient(Protocol):
    async def choices(self) -> list[str]: ...

    async def get(self, name: str | None) -> Persona:
        """Reads a persona's file afresh. With no name, it reads the persona that the settings name."""

    async def of(self, episode_id: str) -> Persona: ...


class Client(Protocol):
    """All that a mind offers. Failures are `PsycheError`s. To stop a stream, cancel its task or close it."""

    @property
    def memory(self) -> MemoryClient: ...

    @property
    def mood(self) -> MoodClient: ...

    @property
    def beliefs(self) -> BeliefClient: ...

    @property
    def people(self) -> PeopleClient: ...

    @property
    def agenda(self) -> AgendaClient: ...

    @property
    def documents(self) -> DocumentClient: ...

    @property
    def models(self) -> ModelClient: ...

    @property
    def history(self) -> HistoryClient: ...

    @property
    def personas(self) -> PersonaClient: ...

    async def open_private(self, persona: str | None = None) -> str:
        """Starts an episode that may recall memories but is never stored, and returns its id."""

    async def close_private(self, episode_id: str) -> None: ...

    async def open_episode(self, *, new: bool = False, persona: str | None = None) -> str:
        """The id of the persona's latest episode from the last 24 hours, or of a new episode."""

    async def resume_episode(self, episode_id: str) -> None:
        """Takes an episode for this client. Fails if another is in it, who would not see what is added."""

    async def clear_context(self, episode_id: str) -> None:
        """Empties the working context. Its messages can still be recalled."""

    async def context(self, episode_id: str, options: Options) -> ContextReport:
        """The prompt as it stands, before the next message."""

    async def greet(self, episode_id: str) -> Greeting | None:
        """A welcome for a user who has come back, or a question about a doubted fact. None is repeated."""

    async def send(
        self,
        episode_id: str,
        text: str,
        origin: str,
        attachments: Sequence[Attachment] = (),
        pasted: Sequence[str] = (),
    ) -> str:
        """Commits a message, even while an earlier one is being answered, and returns its id.

        Nothing is learned from the parts of it that were `pasted`.
        """

    def respond(
        self, message_id: str, options: Options, *, again: bool = False
    ) -> AsyncGenerator[ReplyEvent]:
        """Writes the message's next reply. If that calls tools, `report` each result and ask again.

        An interrupted reply is kept as far as it got. Background work resumes by itself afterwards.
        With `again`, the reply replaces those that the message has, but only once it has begun.
        """

    def complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        """Answers a transcript that the caller owns. Unless it is plain, its newest turn is stored first."""

    async def report(self, call_id: str, result: ToolResult) -> None:
        """Stores a tool call's result. A call that is never reported counts as cancelled."""

    async def discard_last(self, episode_id: str) -> None:
        """Takes the last exchange out of the prompt and out of recall. Stop its reply first."""

    async def set_active_episode(self, episode_id: str, options: Options) -> None:
        """A user is waiting in this episode: load the models, keep its prompt warm, and dream when idle."""

    async def draft(self, episode_id: str, text: str, options: Options) -> None:
        """Reports what the user is typing, so that a local model can read ahead. It is never stored."""

    async def start_background(self) -> None:
        """Callers may come at any time: load the index, and dream when idle."""

    async def user_active(self) -> None:
        """The user pressed a key, which ends a dream."""

    async def pause_background(self) -> None:
        """Stops background work for now."""

    def watch(self) -> AsyncGenerator[AmbientEvent]: ...

    async def status(self) -> Status: ...

    async def remember_for_call(self, text: str, call_id: str) -> None:
        """Learns a fact for a tool call, if the message that was being answered supports it."""

    async def recall_for_call(self, request: MemoryRequest, call_id: str) -> MemoryFindings:
        """Searches memory for a tool call, within what the episode's persona may recall."""

    async def dream(self) -> Dream | None:
        """Finishes pending summaries and learning, then dreams once. None if there is nothing to dream on."""

    async def dreams(self, count: int) -> list[Dream]:
        """The latest dreams in the journal, newest first."""

    async def review(self, since: date | None = None, before: date | None = None) -> Review:
        """Writes up a period. By default it ends today, and is seven days long."""
