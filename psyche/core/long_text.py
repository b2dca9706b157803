"""A message that is too long for the window: keeping it as documents, and abridging it for the model.

The model chooses how. For a question, the passages that bear on it go in the note. For a request about the
whole, the model takes notes on one part after another, and then answers from those.
"""

import asyncio
import tomllib
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from psyche.core.budget import Budget, how_many_fit
from psyche.core.conversation import Conversation
from psyche.elpis.backend import Backend, Prompt, Sampling
from psyche.mnemosyne.database.documents import Document
from psyche.mnemosyne.database.passages import spans
from psyche.mnemosyne.documents import cutting, writing
from psyche.mnemosyne.store.store import Store
from psyche.prompt_files import read_prompt
from psyche.text import counted, fenced, listed, quoted
from psyche.types.completions import Turn
from psyche.types.documents import Abridgement
from psyche.types.events import LongTextStarted, PartStarted, TextDelta
from psyche.types.messages import Attachment, Message

_PROMPTS = tomllib.loads(read_prompt(__package__, "long_text.toml"))
_PASTED = "pasted text"
_LONGEST_REQUEST = 1000
_END_CHARACTERS = 200
_LONGEST_PART = 8000
"""In tokens. Models miss more in a longer part, even if their window would hold it."""
_SHORTEST_NOTES, _LONGEST_NOTES = 100, 400
_FRAME_TOKENS = 20


def request_in(store: Store, message: Message) -> str:
    """What the user typed around the long text or, if that is unknown, its first and last lines."""
    text, pieces, start = message.content, [], 0
    if len(text) <= _LONGEST_REQUEST:
        return text
    for paste in sorted(store.messages.pasted(message.id), key=lambda span: span.start):
        pieces.append(text[start : paste.start])
        start = max(start, paste.stop)
    typed = " ".join(filter(None, map(str.strip, [*pieces, text[start:]])))
    if 0 < len(typed) <= _LONGEST_REQUEST:
        return typed
    lines = (typed or text).strip().splitlines()
    return f"{lines[0][:_END_CHARACTERS]} […] {lines[-1][-_END_CHARACTERS:]}"


async def abridge(
    conversation: Conversation, message: Message
) -> AsyncGenerator[LongTextStarted | PartStarted]:
    """Stores the message's texts as documents, and then its abridgement."""
    yield LongTextStarted()
    store, backend, budget = conversation.store, conversation.backend, await conversation.budget()
    request, texts = request_in(store, message), list(message.attachments)
    if request != message.content:
        texts.insert(0, Attachment(_PASTED, message.content))
    await _keep_as_documents(store, message, texts)
    names = listed([quoted(one.name) for one in texts])

    if not await _is_about_the_whole(request, backend):
        text = f"The passages above were picked from {names} for this question.\n\n{request}"
        store.messages.abridge(message.id, Abridgement("parts", text))
        return
    taker = _NoteTaker(backend, budget, request)
    notes = "\n\n".join(one.text if len(texts) == 1 else f"{one.name}:\n{one.text}" for one in texts)
    while True:
        parts, taken = await taker.cut(notes), []
        for number, part in enumerate(parts, 1):
            yield PartStarted(number, len(parts))
            taken.append(await taker.notes_on(part, len(parts)))
        notes = "\n\n".join(taken)
        if len(parts) == 1 or (await backend.count([notes]))[0] <= budget.long_text:
            break
    text = f"The main points of all of {names}, in order:\n{fenced(notes)}\n\n{request}"
    store.messages.abridge(message.id, Abridgement("whole", text))


def what_was_done(message: Message) -> str:
    """For the screen, once an abridged message has its note."""
    if message.abridgement and message.abridgement.method == "whole":
        return (
            "That is too long for the model's window. It read all of it in parts, and answers from its notes."
        )
    passages = counted(sum(excerpt.is_material for excerpt in message.recalled), "passage")
    return (
        f"That is too long for the model's window. All of it is kept, and the model sees the {passages} "
        "closest to your question."
    )


@dataclass(frozen=True)
class _NoteTaker:
    backend: Backend
    budget: Budget
    request: str

    async def cut(self, text: str) -> list[str]:
        """The text in parts that each fit the window, with room for notes on them."""
        frame = await self.backend.measure(self._prompt("", 1)) + _FRAME_TOKENS
        room = max(min(self.budget.window - self._notes_tokens(1) - frame, _LONGEST_PART), _SHORTEST_NOTES)
        # A character is at most four tokens, so each piece fits in a part.
        starts = [start for start, _ in spans(text, size=room // 4)]
        pieces = [text[start:stop] for start, stop in zip(starts, [*starts[1:], len(text)], strict=False)]
        sizes, parts = await self.backend.count(pieces), []
        while pieces:
            count = max(1, how_many_fit(sizes, room))
            parts.append("".join(pieces[:count]))
            pieces, sizes = pieces[count:], sizes[count:]
        return parts or [""]

    async def notes_on(self, part: str, total: int) -> str:
        sampling = Sampling(self._notes_tokens(total), temperature=0.2)
        return await _written(self.backend, self._prompt(part, total), sampling)

    def _notes_tokens(self, parts: int) -> int:
        """Far fewer than a part has, so that notes which are still too long shrink when they are noted."""
        share = min(max(self.budget.long_text // parts, _SHORTEST_NOTES), _LONGEST_NOTES)
        return min(share, self.budget.window // 10)

    def _prompt(self, part: str, total: int) -> Prompt:
        words = self._notes_tokens(total) // 2
        request = _PROMPTS["noting"]["request"].format(
            part=fenced(part), request=quoted(self.request), words=words
        )
        return Prompt(
            (Turn("system", _PROMPTS["noting"]["system"]), Turn("user", request)), lane="background"
        )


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


async def _is_about_the_whole(request: str, backend: Backend) -> bool:
    turns = [Turn("system", _PROMPTS["choosing"]["system"])]
    for example, answer in _PROMPTS["choosing"]["examples"]:
        turns += [Turn("user", quoted(example)), Turn("assistant", answer)]
    prompt = Prompt((*turns, Turn("user", quoted(request))), lane="background")
    sampling = Sampling(8, temperature=0, grammar='root ::= "summary" | "lookup"')
    return "lookup" not in (await _written(backend, prompt, sampling)).lower()


async def _written(backend: Backend, prompt: Prompt, sampling: Sampling) -> str:
    async with aclosing(backend.generate(prompt, sampling)) as events:
        return "".join([event.text async for event in events if isinstance(event, TextDelta)]).strip()
