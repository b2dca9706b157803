"""Storing what the user sent: before the model sees it, and only once if it is sent again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from psyche.batches import in_batches
from psyche.core.transcripts.caller_history import CallerHistory, Exchange
from psyche.mnemosyne.importance import asks_to_remember
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.errors import InputError
from psyche.types.messages import MAX_MESSAGE_CHARACTERS, Attachment, Message

RESENT_WITHIN = timedelta(hours=1)
"""After this long, the same words are a new message and not another attempt at the old one."""

_PASTED_WORDS = 4
"""A shorter paste is a name or an address, in a sentence that is the user's own."""


def store_from_chat(
    store: Store,
    episode_id: str,
    text: str,
    *,
    origin: str,
    now: datetime,
    attachments: Sequence[Attachment] = (),
    pasted: Sequence[str] = (),
) -> Message:
    """Adds a message to an episode, unless it repeats the last one and that one's reply never came."""
    if not text.strip():
        raise InputError("The message is empty. Write something to send.")
    if len(text) + sum(len(attachment.text) for attachment in attachments) > MAX_MESSAGE_CHARACTERS:
        raise InputError(
            f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Send it in parts, or save it as a "
            "file and use `psyche documents add`."
        )
    episode = store.episodes.get(episode_id)
    position = store.messages.end(episode_id)
    message = Message(
        episode_id, position, "user", well_formed(text), now, origin, attachments=tuple(attachments)
    )
    match store.messages.last_exchange(episode_id):
        case [last, *replies] if (
            (last.content, last.attachments) == (message.content, message.attachments)
            and now - last.created_at < RESENT_WITHIN
            and last.position >= max(episode.context_start, episode.summarised_to)
            and _failed(store, replies)
        ):
            return _restored(store, last)
    _add(store, message, pasted)
    return message


async def store_from_caller(
    store: Store, history: CallerHistory, *, origin: str, now: datetime, persona: str
) -> tuple[str, str | None]:
    """Stores the newest turn of a caller's transcript, unless it is stored already.

    Returns the ids of the episode and the message. A turn with no words of the user's own has no message.
    """
    *earlier, newest = history.exchanges
    previous = next(filter(None, reversed(await stored_messages_of(store, earlier))), None)
    known = store.messages.with_fingerprints([*newest.hashes, *history.words_after])
    same = next((known[hash_] for hash_ in newest.hashes if hash_ in known), None)
    # A first message whose episode has moved on belongs to another conversation, which began alike.
    if same and (
        newest.replies or (now - same.created_at < RESENT_WITHIN and (previous or _is_last(store, same)))
    ):
        return same.episode_id, _restored(store, same).id

    text = history.own_words
    for place, words in history.words_after.items():
        unanswered = known.get(place)
        if unanswered and now - unanswered.created_at < RESENT_WITHIN and _is_last(store, unanswered):
            previous, text = unanswered, words
            break
    with store.transaction():
        if previous and _is_last(store, previous):
            episode_id = previous.episode_id
        else:  # A new conversation, or a branch from the middle of an old one.
            episode_id = store.episodes.start(now, persona, relayed=True)
        if not text:
            return episode_id, None
        message = Message(episode_id, store.messages.end(episode_id), "user", text, now, origin)
        _add(store, message, pasted=())
        store.messages.fingerprint(message.id, newest.hashes)
    return episode_id, message.id


async def stored_messages_of(store: Store, exchanges: Sequence[Exchange]) -> list[Message | None]:
    """For each of a caller's exchanges, the message that it was stored as, unless that was discarded."""
    messages: list[Message | None] = []
    async for some in in_batches(exchanges, 100):
        hashes = [exchange.hashes for exchange in some]
        known = store.messages.with_fingerprints(hash_ for each in hashes for hash_ in each)
        for each in hashes:
            found = [known[hash_] for hash_ in each if hash_ in known]
            found = [message for message in found if message.status != "discarded"]
            # A model can give one reply twice in a conversation, and then only the place tells them apart.
            in_that_episode = [message for message in found if message.episode_id == found[0].episode_id]
            messages.append(in_that_episode[-1] if found else None)
    return messages


def last_changeable(store: Store, episode_id: str) -> Message:
    """The user's last message, provided that it can still be retried, edited or taken back."""
    episode, message = store.episodes.get(episode_id), store.messages.last_user_message(episode_id)
    if message is None:
        raise InputError("There is no message in this episode yet.")
    if message.position < max(episode.context_start, episode.summarised_to):
        raise InputError("The last message has left the working context, so it can no longer be changed.")
    return message


def _add(store: Store, message: Message, pasted: Sequence[str]) -> None:
    long_pastes = (well_formed(text).strip() for text in pasted if len(text.split()) >= _PASTED_WORDS)
    with store.transaction():
        store.messages.add(message)
        store.messages.mark_pasted(message, long_pastes)
        store.memories.pin(message.id, asks_to_remember(message.content))


def _failed(store: Store, replies: Sequence[Message]) -> bool:
    """Whether a message had its turn and got nothing. With no reply at all, it may still be queued."""
    return bool(replies) and not any(
        reply.content or reply.calls or store.messages.is_streaming(reply.id) for reply in replies
    )


def _restored(store: Store, message: Message) -> Message:
    """Brings back a message that was refused or taken back, now that it has been sent again."""
    if message.status == "discarded":
        message = replace(message, status="complete")
        store.messages.save(message)
        store.backlog.mark_unread(message.id)
    return message


def _is_last(store: Store, message: Message) -> bool:
    """Whether the user has said nothing since in that episode, not counting what was discarded."""
    last = store.messages.last_user_message(message.episode_id)
    return last is None or last.position <= message.position
