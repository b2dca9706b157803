"""What the user asks of a long text, in the message that brings it or in a later one."""

import tomllib

from psyche.core.conversation import Conversation
from psyche.elpis.backend import Backend, Prompt, Sampling, written
from psyche.mnemosyne.store.store import Store
from psyche.prompt_files import read_prompt
from psyche.text import listed, quoted
from psyche.types.completions import Turn
from psyche.types.messages import Attachment, Message

_PROMPTS = tomllib.loads(read_prompt(__package__, "request.toml"))
_PASTED = "pasted text"
_LONGEST_REQUEST = 1000
_LONGEST_LATER_REQUEST = 300
_END_CHARACTERS = 200
_MESSAGES_IN_MIND = 12
"""For so many messages after a long text, replies included, "it" may still mean that text."""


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


def texts_in(store: Store, message: Message) -> list[Attachment]:
    """The message's attachments, after its own text if that is more than a request."""
    if request_in(store, message) == message.content:
        return [*message.attachments]
    return [Attachment(_PASTED, message.content), *message.attachments]


async def is_about_the_whole(request: str, backend: Backend) -> bool:
    return await _wanted(backend, "with_the_text", request) != "lookup"


async def earlier_text_to_work_through(conversation: Conversation, message: Message) -> Message | None:
    """The message with the long text that this one asks about as a whole, as in "now summarise it"."""
    if len(message.content) > _LONGEST_LATER_REQUEST:
        return None
    store, stop = conversation.store, message.position + 1
    recent = store.messages.between(message.episode_id, stop - _MESSAGES_IN_MIND - 1, stop)
    # Only the newest text is meant. If that one fitted the window, it is no document, and the model sees it.
    source = next(filter(_brings_a_text, reversed(recent)), None)
    if source is None or not store.documents.of_messages([source.id]):
        return None
    names = listed([one.name for one in texts_in(store, source)])
    wanted = await _wanted(conversation.backend, "later", names, message.content)
    return source if wanted == "summary" else None


def _brings_a_text(message: Message) -> bool:
    return message.role == "user" and (bool(message.attachments) or len(message.content) > _LONGEST_REQUEST)


async def _wanted(backend: Backend, question: str, *fields: str) -> str:
    """The model's choice among the answers that the question's examples give. `fields` fill its form."""
    form, examples = _PROMPTS[question]["form"], _PROMPTS[question]["examples"]
    turns = [Turn("system", _PROMPTS[question]["system"])]
    for *example, answer in examples:
        turns += [Turn("user", form.format(*map(quoted, example))), Turn("assistant", answer)]
    prompt = Prompt((*turns, Turn("user", form.format(*map(quoted, fields)))), lane="background")
    answers = sorted({answer for *_, answer in examples})
    sampling = Sampling(8, temperature=0, grammar="root ::= " + " | ".join(map(quoted, answers)))
    reply = (await written(backend, prompt, sampling)).lower()
    return next((answer for answer in answers if answer in reply), "")  # Not every server obeys a grammar.
