"""One conversation of a Claude export: the messages of every branch, with no word of which is current."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, groupby
from typing import Any

from pydantic import TypeAdapter, ValidationError

from psyche.mnemosyne.transfer.chat_exports.conversation import ExportedConversation, keyword
from psyche.mnemosyne.transfer.fields import Time
from psyche.types.events import LeftOutReason

_TIME = TypeAdapter[datetime](Time)
_PARENT = "parent_message_uuid"
_SPEECH = ("text", "voice_note")
_REASON_BY_BLOCK_TYPE: dict[str, LeftOutReason] = {
    "thinking": "thinking",
    "redacted_thinking": "thinking",
    "tool_use": "tool_use",
    "tool_result": "tool_use",
    "image": "attachment",
    "document": "attachment",
}


@dataclass(frozen=True, eq=False)
class _Message:
    fields: Any
    stated_time: object
    """The message's time as it is written or, if it has none, that of the message before it in the file."""
    moment: datetime
    is_readable_time: bool

    @property
    def is_question(self) -> bool:
        return keyword(self.fields.get("sender") or "") in ("human", "user")


def read(conversation: Any) -> ExportedConversation:
    found = ExportedConversation(conversation.get("uuid"), conversation.get("name"))
    messages = _in_order_of_time(_timed(conversation))
    branch = _newest_branch(messages)
    found.left_out["abandoned_branch"] += len(messages) - len(branch)
    latest = None
    for message in branch:
        # A reply's time can be a little before its question's, so times are raised to follow the links.
        if latest and message.is_readable_time and message.moment < latest.moment:
            _read_message(found, message, latest.stated_time)
        else:
            _read_message(found, message, message.stated_time)
            latest = message if message.is_readable_time else latest
    return found


def _timed(conversation: Any) -> list[_Message]:
    messages = []
    stated, moment = conversation.get("created_at"), datetime.min.replace(tzinfo=UTC)
    for fields in conversation["chat_messages"]:
        stated = fields.get("created_at") or stated
        try:
            moment = _TIME.validate_python(stated)
            messages.append(_Message(fields, stated, moment, is_readable_time=True))
        except ValidationError:  # A bad time is reported when the message itself is validated.
            messages.append(_Message(fields, stated, moment, is_readable_time=False))
    return messages


def _in_order_of_time(messages: Sequence[_Message]) -> list[_Message]:
    """In older exports a question and its reply share a time, and either may come first in the file."""
    by_time = sorted(messages, key=lambda message: message.moment)
    ties = [list(tie) for _, tie in groupby(by_time, key=lambda message: message.moment)]
    for number, tie in enumerate(ties):
        questions = [message for message in tie if message.is_question]
        replies = [message for message in tie if not message.is_question]
        if len(questions) != len(replies) or not all(message.fields.get("created_at") for message in tie):
            continue
        # Between an unanswered question and a reply, the tie is of a reply and the question after it.
        reply_leads = (
            0 < number < len(ties) - 1
            and ties[number - 1][-1].is_question
            and not any(message.is_question for message in ties[number + 1])
        )
        first, second = (replies, questions) if reply_leads else (questions, replies)
        ties[number] = list(chain.from_iterable(zip(first, second, strict=True)))
    return list(chain.from_iterable(ties))


def _newest_branch(messages: Sequence[_Message]) -> list[_Message]:
    """The path from the first message to the newest that nothing follows."""
    parents = _parents(messages)
    followed = set(parents.values())
    ends = [message for message in messages if message not in followed] or messages
    branch: dict[_Message, None] = {}
    message = ends[-1] if ends else None
    while message and message not in branch:
        branch[message] = None
        message = parents[message]
    return list(reversed(branch))


def _parents(messages: Sequence[_Message]) -> dict[_Message, _Message | None]:
    """The message that each one follows. Where a link is missing, that is the one before it in time.

    Messages that name the same absent parent are edits of each other, as a first message's are. That holds
    only if the replies are linked, since otherwise it would cut off all but the last exchange.
    """
    by_id = {message.fields["uuid"]: message for message in messages if message.fields.get("uuid")}
    replies = [message for message in messages if not message.is_question]
    absent_in_replies = {message.fields.get(_PARENT) for message in replies} - by_id.keys()
    is_linked = any(message.fields.get(_PARENT) for message in messages)
    stand_ins: dict[object, _Message | None] = {}
    parents: dict[_Message, _Message | None] = {}
    for previous, message in zip([None, *messages], messages, strict=False):
        parent_id = message.fields.get(_PARENT)
        if parent_id in by_id:
            parents[message] = by_id[parent_id]
        elif is_linked and _PARENT in message.fields and parent_id not in absent_in_replies:
            parents[message] = stand_ins.setdefault(parent_id, previous)
        else:
            parents[message] = previous
    return parents


def _read_message(found: ExportedConversation, message: _Message, time: object) -> None:
    fields, blocks = message.fields, message.fields.get("content") or ()
    kinds = [keyword(block.get("type") or "") for block in blocks]
    text = _text_of(block for block, kind in zip(blocks, kinds, strict=True) if kind in _SPEECH)
    others = [kind for kind in kinds if kind not in _SPEECH]
    if not text and not others:  # Beside other blocks, `text` holds thinking and placeholders for them.
        text = fields.get("text") or ""
    attachments = len(fields.get("attachments") or ()) + len(fields.get("files") or ())
    found.left_out["attachment"] += attachments
    found.left_out.update(_REASON_BY_BLOCK_TYPE.get(kind, "hidden") for kind in others)
    if text.strip():
        role = "user" if message.is_question else fields["sender"]
        # The ids of stored messages were made by this rule, so it must not change.
        for_id = _text_of(b for b in blocks if b.get("type") == "text") or fields.get("text") or ""
        found.keep(fields.get("uuid"), role, text, time, text_for_id=for_id, time_for_id=message.stated_time)
    elif not others and not attachments:
        found.left_out["empty"] += 1


def _text_of(blocks: Iterable[Any]) -> str:
    return "\n".join(block["text"] for block in blocks if block.get("text"))
