"""One conversation of a ChatGPT or Claude export, as Psyche's own lines."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Line = dict[str, Any]

_CITATION = re.compile("\ue200cite\ue202[^\ue200\ue201]*\ue201")


def lines(conversation: object) -> Sequence[object]:
    """Converts a ChatGPT or Claude conversation, recognised by its keys, to lines. Raises ValueError.

    Any other value is taken to be one of Psyche's own lines already.
    """
    try:
        match conversation:
            case {"mapping": dict()}:
                return list(_chatgpt(conversation))
            case {"chat_messages": list()}:
                return list(_claude(conversation))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"it is not laid out as an export should be ({type(error).__name__})") from None
    return [conversation]


def _chatgpt(conversation: Any) -> Iterator[Line]:
    if conversation.get("is_do_not_remember"):
        return
    mapping, branch = conversation["mapping"], {}
    node_id = conversation.get("current_node") or next(reversed(mapping), None)
    # Follows only the branch that ends at the current node. Other branches are edits that the user discarded.
    while node_id in mapping and node_id not in branch:
        branch[node_id] = mapping[node_id].get("message")
        node_id = mapping[node_id].get("parent")
    time = None
    for node_id, message in reversed(branch.items()):
        if not message or (message.get("metadata") or {}).get("is_visually_hidden_from_conversation"):
            continue
        # A reply's time can be a little before its question's, so times are raised to follow the links.
        role, time = message["author"]["role"], max(message.get("create_time") or 0, time or 0)
        time = time or conversation.get("create_time")
        parts = (message.get("content") or {}).get("parts") or ()
        texts = (part if isinstance(part, str) else (part or {}).get("text") for part in parts)
        text = _CITATION.sub("", "\n".join(filter(None, texts)))
        if role in ("user", "assistant") and message.get("recipient") in (None, "all") and text.strip():
            episode = conversation.get("conversation_id") or conversation.get("id") or next(reversed(branch))
            yield _line(node_id, episode, conversation.get("title"), role, text, time)


def _claude(conversation: Any) -> Iterator[Line]:
    time = conversation.get("created_at")
    for message in conversation["chat_messages"]:
        blocks = [block.get("text") for block in message.get("content") or () if block.get("type") == "text"]
        text = "\n".join(filter(None, blocks)) or message.get("text") or ""
        time = message.get("created_at") or time
        if text.strip():
            role = "user" if message["sender"] == "human" else message["sender"]
            yield _line(
                message.get("uuid"), conversation.get("uuid"), conversation.get("name"), role, text, time
            )


def _line(id_: object, episode: object, title: object, role: str, text: str, time: object) -> Line:
    return {"id": id_, "episode": episode, "title": title, "role": role, "content": text, "created_at": time}
