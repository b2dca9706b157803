"""Adding to an episode's messages, and finding the last of them."""

from collections.abc import Sequence
from datetime import datetime

from psyche.mnemosyne.importance import asks_to_remember
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.errors import InputError
from psyche.types.messages import MAX_MESSAGE_CHARACTERS, Attachment, Message

_PASTED_WORDS = 4
"""A shorter paste is a name or an address, in a sentence that is the user's own."""


def accept(
    store: Store,
    episode_id: str,
    text: str,
    attachments: Sequence[Attachment],
    origin: str,
    now: datetime,
    pasted: Sequence[str],
) -> Message:
    if not text.strip():
        raise InputError("The message is empty. Write something to send.")
    if len(text) + sum(len(attachment.text) for attachment in attachments) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Send it in parts.")
    position = store.messages.end(store.episodes.get(episode_id).id)
    question = Message(
        episode_id, position, "user", well_formed(text), now, origin, attachments=tuple(attachments)
    )
    with store.transaction():
        store.messages.add(question)
        store.messages.mark_pasted(
            question, (well_formed(t).strip() for t in pasted if len(t.split()) >= _PASTED_WORDS)
        )
        store.memories.pin(question.id, asks_to_remember(text))
    return question


def last_user_message(store: Store, episode_id: str) -> Message:
    """One that can still be changed."""
    episode, question = store.episodes.get(episode_id), store.messages.last_user_message(episode_id)
    if question is None:
        raise InputError("There is no message in this episode yet.")
    if question.position < max(episode.context_start, episode.summarised_to):
        raise InputError("The last message has left the working context, so it can no longer be changed.")
    return question
