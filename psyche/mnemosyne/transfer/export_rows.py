"""The lines of an export. Each is a row of a table, under the same names.

A table is exported and imported as soon as it has a class here. Lines are written in the order of the
classes, which puts each row after those that it refers to.
"""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from psyche.mnemosyne.transfer.fields import (
    Count,
    Day,
    JsonObject,
    JsonTexts,
    LocalTime,
    Share,
    Signed,
    Text,
    Time,
)
from psyche.types.agenda import EntryKind, Repeat
from psyche.types.calls import Outcome
from psyche.types.feelings import Emotion
from psyche.types.knowledge import Action, Author, Category, EntityKind, FactKind, Stage, Subject, Trust
from psyche.types.messages import Annotation, MessageStatus, Role

TYPES: dict[str, type["Row"]] = {}
"""Each kind of line, by the value of its `type` key."""


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    table: ClassVar[str]

    def __init_subclass__(cls, *, line_type: str, table: str) -> None:
        super().__init_subclass__()
        cls.table = table
        TYPES[line_type] = cls


class EpisodeRow(Row, line_type="episode", table="episodes"):
    id: Text
    title: Text | None
    persona: Text
    created_at: Time
    active_at: Time
    imported: bool
    relayed: bool
    opened: bool
    context_start: Count
    summarised_to: Count
    recapped_to: Count
    digested_to: Count


class MessageRow(Row, line_type="message", table="messages"):
    """A message is written without a `type`, so that it is also the simplest kind of imported line."""

    id: Text
    episode_id: Text = Field(alias="episode")
    position: Count
    role: Role
    name: Text | None
    content: Text
    thought: Text
    status: MessageStatus
    origin: Text
    source_id: Text | None
    created_at: Time
    importance: Share | None
    important: bool = False
    remark: Text = ""
    unread: bool = True
    trust: Trust = Trust.UNREAD


class AttachmentRow(Row, line_type="attachment", table="attachments"):
    message_id: Text
    name: Text
    text: Text


class FingerprintRow(Row, line_type="fingerprint", table="fingerprints"):
    hash: Text
    message_id: Text


class PasteRow(Row, line_type="paste", table="pastes"):
    message_id: Text
    start: Count
    stop: Count


class CallRow(Row, line_type="tool_call", table="tool_calls"):
    id: Text
    message_id: Text
    name: Text
    arguments: JsonObject
    fault: Text
    outcome: Outcome | None
    summary: Text | None
    output: Text | None
    seconds: float | None
    shown: Count | None

    @model_validator(mode="after")
    def _result_is_whole(self) -> "CallRow":
        if self.outcome and None in (self.summary, self.output, self.seconds):
            raise ValueError("an outcome needs a summary, an output and seconds")
        return self


class AbridgementRow(Row, line_type="abridgement", table="abridgements"):
    message_id: Text
    method: Literal["parts", "whole"]
    text: Text
    source_id: Text


class FolderRow(Row, line_type="folder", table="folders"):
    id: Text
    path: Text
    diary: bool
    created_at: Time


class DocumentRow(Row, line_type="document", table="documents"):
    id: Text
    folder_id: Text | None
    message_id: Text | None
    path: Text
    name: Text
    title: Text
    labels: Text
    digest: Text
    created_at: Time
    dated: bool


class DocumentPassageRow(Row, line_type="document_passage", table="document_passages"):
    id: Text
    document_id: Text
    position: Count
    heading: Text
    line: Count | None
    page: Count | None
    text: Text


class FactRow(Row, line_type="fact", table="facts"):
    id: Text
    text: Text
    created_at: Time
    kind: FactKind
    aspects: Text
    author: Author
    persona: Text
    importance: Share
    tags: JsonTexts
    successor_id: Text | None
    unclear: bool
    subject: Subject | None = None
    trust: Trust = Trust.UNREAD
    ends_on: Day | None = None


class EvidenceRow(Row, line_type="evidence", table="evidence"):
    fact_id: Text
    source_id: Text
    quote: Text
    log_odds: float


class AnswerRow(Row, line_type="answer", table="answers"):
    id: Text
    fact_id: Text
    agreed: bool
    forecast: Share
    successor_id: Text | None


class ProfileChoiceRow(Row, line_type="profile_choice", table="profile_choices"):
    fact_id: Text
    shown: bool


class EntityRow(Row, line_type="entity", table="entities"):
    id: Text
    kind: EntityKind


class RelationRow(Row, line_type="relation", table="relations"):
    entity_id: Text
    label: Text
    subject_id: Text | None
    source_id: Text
    quote: Text


class AliasRow(Row, line_type="alias", table="aliases"):
    entity_id: Text
    name: Text
    source_id: Text


class MentionRow(Row, line_type="mention", table="mentions"):
    entity_id: Text
    message_id: Text
    stage: Stage | None


class TypedNameRow(Row, line_type="typed_name", table="typed_names"):
    entity_id: Text
    name: Annotated[Text, Field(pattern=r"[^\s\x1c-\x1f]")]


class RejectedEntityRow(Row, line_type="rejected_entity", table="rejected_entities"):
    entity_id: Text


class EventRow(Row, line_type="event", table="events"):
    id: Text
    kind: EntryKind
    text: Text
    created_at: Time
    done_through: Day | None
    rung_at: Time | None
    snoozed_until: Time | None


class EventTimeRow(Row, line_type="event_time", table="event_times"):
    id: Text
    event_id: Text
    source_id: Text | None
    quote: Text
    starts_at: LocalTime
    all_day: bool
    days: Annotated[int, Field(ge=1, le=40_000)]
    repeat: Repeat | None
    unsure: bool
    cancelled: bool
    created_at: Time


class AgendaLineRow(Row, line_type="agenda_line", table="agenda_lines"):
    message_id: Text
    about_id: Text
    text: Text


class TopicRow(Row, line_type="topic", table="topics"):
    id: Text
    episode_id: Text = Field(alias="episode")
    name: Text
    category: Category
    mentions: Count
    sentiment: Signed
    context: Text
    theme: Text | None


class SummaryRow(Row, line_type="summary", table="summaries"):
    id: Text
    text: Text
    created_at: Time
    episode_id: Text = Field(alias="episode")
    stop: Count
    title: Text | None


class OwedSummaryRow(Row, line_type="owed_summary", table="owed_summaries"):
    episode_id: Text = Field(alias="episode")
    start: Count
    stop: Count
    in_prompt: bool
    created_at: Time


class DreamRow(Row, line_type="dream", table="dreams"):
    id: Text
    text: Text
    created_at: Time
    interrupted: bool
    reflection: bool


class ContextSummaryRow(Row, line_type="context_summary", table="context_summaries"):
    episode_id: Text = Field(alias="episode")
    summary_id: Text
    outdated: bool = False


class ContextFactRow(Row, line_type="context_fact", table="context_facts"):
    episode_id: Text = Field(alias="episode")
    memory_id: Text


class NoteRow(Row, line_type="note", table="notes"):
    message_id: Text
    memory_id: Text
    start: Count
    stop: Count
    felt: Emotion | None
    aside: Annotation | None


class SourceRow(Row, line_type="source", table="sources"):
    derived_id: Text
    source_id: Text


class PinRow(Row, line_type="pin", table="pins"):
    memory_id: Text


class AppraisalRow(Row, line_type="appraisal", table="appraisals"):
    memory_id: Text
    valence: Signed
    arousal: Share
    dominance: Share
    novelty: Share
    self_relevance: Share
    emotion: Emotion
    second_emotion: Emotion
    confidence: Share
    salience: Share
    provisional: bool
    mood_valence: Signed | None
    mood_arousal: Signed | None


class MoodRow(Row, line_type="mood", table="moods"):
    id: Text
    valence: Signed
    arousal: Signed
    cause: Text
    source_id: Text | None
    created_at: Time


class OperationRow(Row, line_type="operation", table="operations"):
    id: Text
    action: Action
    subjects: JsonTexts
    cause: Text
    tokens: Count
    seconds: Annotated[float, Field(ge=0)]
    created_at: Time
    undone: bool


class TombstoneRow(Row, line_type="tombstone", table="tombstones"):
    id: Text
