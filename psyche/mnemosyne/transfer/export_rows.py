"""The lines of an export. Each is a row of a table, under the same names."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from psyche.mnemosyne.transfer.fields import Count, JsonObject, JsonTexts, Share, Signed, Text, Time
from psyche.types.calls import Outcome
from psyche.types.feelings import Emotion
from psyche.types.knowledge import Action, Author, Category, EntityKind, FactKind, Stage
from psyche.types.messages import Annotation, MessageStatus, Role


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    table: ClassVar[str]


class EpisodeRow(Row):
    table = "episodes"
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


class MessageRow(Row):
    """Written without a `type`, so that it is also the simplest kind of line."""

    table = "messages"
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


class AttachmentRow(Row):
    table = "attachments"
    message_id: Text
    name: Text
    text: Text


class FingerprintRow(Row):
    table = "fingerprints"
    hash: Text
    message_id: Text


class PasteRow(Row):
    table = "pastes"
    message_id: Text
    start: Count
    stop: Count


class CallRow(Row):
    table = "tool_calls"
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


class _Written(Row):
    id: Text
    text: Text
    created_at: Time


class FactRow(_Written):
    table = "facts"
    kind: FactKind
    aspects: Text
    author: Author
    persona: Text
    importance: Share
    tags: JsonTexts
    successor_id: Text | None
    unclear: bool


class EvidenceRow(Row):
    table = "evidence"
    fact_id: Text
    source_id: Text
    quote: Text
    log_odds: float


class AnswerRow(Row):
    table = "answers"
    id: Text
    fact_id: Text
    agreed: bool
    forecast: Share
    successor_id: Text | None


class EntityRow(Row):
    table = "entities"
    id: Text
    kind: EntityKind


class AliasRow(Row):
    table = "aliases"
    entity_id: Text
    name: Text
    source_id: Text


class RelationRow(Row):
    table = "relations"
    entity_id: Text
    label: Text
    subject_id: Text | None
    source_id: Text
    quote: Text


class MentionRow(Row):
    table = "mentions"
    entity_id: Text
    message_id: Text
    stage: Stage | None


class TopicRow(Row):
    table = "topics"
    id: Text
    episode_id: Text = Field(alias="episode")
    name: Text
    category: Category
    mentions: Count
    sentiment: Signed
    context: Text
    theme: Text | None


class OperationRow(Row):
    table = "operations"
    id: Text
    action: Action
    subjects: JsonTexts
    cause: Text
    tokens: Count
    seconds: Annotated[float, Field(ge=0)]
    created_at: Time
    undone: bool


class SummaryRow(_Written):
    table = "summaries"
    episode_id: Text = Field(alias="episode")
    stop: Count
    title: Text | None


class DreamRow(_Written):
    table = "dreams"
    interrupted: bool
    reflection: bool


class ContextSummaryRow(Row):
    table = "context_summaries"
    episode_id: Text = Field(alias="episode")
    summary_id: Text


class ContextFactRow(Row):
    table = "context_facts"
    episode_id: Text = Field(alias="episode")
    memory_id: Text


class NoteRow(Row):
    table = "notes"
    message_id: Text
    memory_id: Text
    start: Count
    stop: Count
    felt: Emotion | None
    aside: Annotation | None


class AppraisalRow(Row):
    table = "appraisals"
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


class MoodRow(Row):
    table = "moods"
    id: Text
    valence: Signed
    arousal: Signed
    cause: Text
    source_id: Text | None
    created_at: Time


class SourceRow(Row):
    table = "sources"
    derived_id: Text
    source_id: Text


class PinRow(Row):
    table = "pins"
    memory_id: Text


class TombstoneRow(Row):
    table = "tombstones"
    id: Text


TYPES: dict[str, type[Row]] = {
    "episode": EpisodeRow,
    "message": MessageRow,
    "attachment": AttachmentRow,
    "fingerprint": FingerprintRow,
    "paste": PasteRow,
    "tool_call": CallRow,
    "fact": FactRow,
    "evidence": EvidenceRow,
    "answer": AnswerRow,
    "entity": EntityRow,
    "relation": RelationRow,
    "alias": AliasRow,
    "mention": MentionRow,
    "topic": TopicRow,
    "summary": SummaryRow,
    "dream": DreamRow,
    "context_summary": ContextSummaryRow,
    "context_fact": ContextFactRow,
    "note": NoteRow,
    "source": SourceRow,
    "pin": PinRow,
    "appraisal": AppraisalRow,
    "mood": MoodRow,
    "operation": OperationRow,
    "tombstone": TombstoneRow,
}
"""In the order they are written, which puts each after what it refers to."""
