"""One conversation of a ChatGPT export: a tree of messages, and the node that the user last saw."""

import re
from typing import Any

from psyche.mnemosyne.transfer.chat_exports.chatgpt_markers import without_markers, without_old_citations
from psyche.mnemosyne.transfer.chat_exports.conversation import ExportedConversation, keyword
from psyche.types.events import LeftOutReason

_NOT_PART_OF_AN_ID = re.compile("\ue200cite\ue202[^\ue200\ue201]*\ue201")
"""Ids are made from the text without this one marker. Changing it would change the ids of stored messages."""

_REASON_BY_CONTENT_TYPE: dict[str, LeftOutReason] = {
    "thoughts": "thinking",
    "reasoning_recap": "thinking",
    "code": "tool_use",
    "user_editable_context": "hidden",
    "model_editable_context": "hidden",
}


def read(conversation: Any) -> ExportedConversation:
    mapping = conversation["mapping"]
    branch = _branch_ending_at(conversation.get("current_node"), mapping)
    episode = conversation.get("conversation_id") or conversation.get("id") or next(iter(branch), None)
    found = ExportedConversation(episode, conversation.get("title"))
    if conversation.get("is_do_not_remember"):
        found.left_out["do_not_remember"] += 1
        return found
    found.left_out["abandoned_branch"] += sum(
        1
        for id_, node in mapping.items()
        if id_ not in branch and isinstance(node, dict) and node.get("message")
    )
    time = None
    for node_id, message in branch.items():
        if not message:
            continue
        if (message.get("metadata") or {}).get("is_visually_hidden_from_conversation"):
            found.left_out["hidden"] += 1
            continue
        # A reply's time can be a little before its question's, so times are raised to follow the links.
        time = max(message.get("create_time") or 0, time or 0) or conversation.get("create_time")
        _read_message(found, node_id, message, time)
    return found


def _branch_ending_at(current_node: object, mapping: dict[str, Any]) -> dict[str, Any]:
    """The messages by their nodes' ids, from the first to the current one."""
    node_id: Any = current_node if current_node in mapping else next(reversed(mapping), None)
    branch = {}
    while node_id in mapping and node_id not in branch:
        branch[node_id] = mapping[node_id].get("message")
        node_id = mapping[node_id].get("parent")
    return dict(reversed(branch.items()))


def _read_message(found: ExportedConversation, node_id: str, message: Any, time: object) -> None:
    role, content = keyword(message["author"]["role"]), message.get("content") or {}
    if role == "tool" or message.get("recipient") not in (None, "all"):
        found.left_out["tool_use"] += 1
        return
    if role not in ("user", "assistant"):
        found.left_out["hidden"] += 1
        return
    parts = [part for part in content.get("parts") or () if part]
    texts = [part if isinstance(part, str) else part.get("text") for part in parts]
    written = "\n".join(filter(None, texts))
    text = without_markers(without_old_citations(written) if role == "assistant" else written)
    # An uploaded image is both a part and an attachment.
    attachments = max(texts.count(None), len((message.get("metadata") or {}).get("attachments") or ()))
    found.left_out["attachment"] += attachments
    if text.strip():
        text_for_id = _NOT_PART_OF_AN_ID.sub("", written)
        found.keep(node_id, role, text, time, text_for_id=text_for_id, time_for_id=time)
    elif not attachments:
        found.left_out[_REASON_BY_CONTENT_TYPE.get(content.get("content_type", ""), "empty")] += 1
