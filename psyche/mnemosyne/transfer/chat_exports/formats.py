"""Telling the two kinds of export apart."""

from psyche.mnemosyne.transfer.chat_exports import chatgpt, claude
from psyche.mnemosyne.transfer.chat_exports.conversation import ExportedConversation


def read_conversation(value: object) -> ExportedConversation | None:
    """Reads a conversation, recognised by its keys, or gives None for any other value. Raises ValueError."""
    try:
        match value:
            case {"mapping": dict()}:
                conversation = chatgpt.read(value)
            case {"chat_messages": list()}:
                conversation = claude.read(value)
            case _:
                return None
    except KeyError as error:
        raise ValueError(f"a message has no `{error.args[0]}`. Export it again") from None
    except (AttributeError, TypeError):
        raise ValueError("a value is not of the type that an export has there. Export it again") from None
    if not conversation.lines and not conversation.left_out.total():
        conversation.left_out["empty_conversation"] += 1
    return conversation
