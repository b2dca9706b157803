"""Keeping a long text as documents, and giving the model something shorter in its place.

The model chooses how. For a question, the passages that bear on it go in the note. For a request about the
whole, the model lists the main points of one part after another, and then answers from those.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from psyche.core.conversation import Conversation
from psyche.core.long_text.main_points import PartReader
from psyche.core.long_text.request import is_about_the_whole, request_in, texts_in
from psyche.mnemosyne.database.documents import Document
from psyche.mnemosyne.documents import cutting, writing
from psyche.mnemosyne.store.store import Store
from psyche.text import counted, fenced, listed, quoted
from psyche.types.documents import Abridgement
from psyche.types.events import LongTextStarted, PartStarted
from psyche.types.messages import Attachment, Message


async def abridge(
    conversation: Conversation, message: Message, source: Message
) -> AsyncGenerator[LongTextStarted | PartStarted]:
    """Stores the message's abridgement. `source` brought the text: the message itself, or an earlier one."""
    yield LongTextStarted()
    store, backend, budget = conversation.store, conversation.backend, await conversation.budget()
    request, texts = request_in(store, message), texts_in(store, source)
    names = listed([quoted(one.name) for one in texts])
    if source.id == message.id:
        await _keep_as_documents(store, message, texts)
        if not await is_about_the_whole(request, backend):
            text = f"The passages above were picked from {names} for this question.\n\n{request}"
            store.messages.abridge(message.id, Abridgement("parts", text, source.id))
            return

    reader = PartReader(backend, budget, request)
    text = "\n\n".join(one.text if len(texts) == 1 else f"{one.name}:\n{one.text}" for one in texts)
    while True:
        parts, points = await reader.cut(text), []
        for number, part in enumerate(parts, 1):
            yield PartStarted(number, len(parts))
            points.append(await reader.main_points(part, len(parts)))
        text = "\n\n".join(points)
        if len(parts) == 1 or (await backend.count([text]))[0] <= budget.long_text:
            break
    text = f"The main points of all of {names}, in order:\n{fenced(text)}\n\n{request}"
    store.messages.abridge(message.id, Abridgement("whole", text, source.id))


def what_was_done(message: Message) -> str:
    """For the screen, once an abridged message has its note."""
    if message.abridgement and message.abridgement.method == "whole":
        done = "It read all of it in parts, and answers from the main points."
    else:
        passages = counted(sum(excerpt.is_material for excerpt in message.recalled), "passage")
        done = f"All of it is kept, and the model sees the {passages} closest to your question."
    return f"The text is too long for the model's window. {done}"


async def _keep_as_documents(store: Store, message: Message, texts: Sequence[Attachment]) -> None:
    for document_id in store.documents.of_messages([message.id]):  # A stopped attempt may have left some.
        await writing.remove(store, document_id)
    for one in texts:
        contents = await asyncio.to_thread(cutting.of_file, one.name, one.text)
        document = Document(
            path=one.name,
            name=one.name,
            title=contents.title,
            labels=contents.labels,
            digest="",
            created_at=message.created_at,
            dated=False,
            message_id=message.id,
        )
        await writing.write(store, document, contents.passages)
