"""Where a prompt's tokens go."""

from dataclasses import replace

from psyche.core import system_turn, tool_results
from psyche.core.context import attached
from psyche.core.conversation import Conversation
from psyche.core.system_turn import summary_line
from psyche.phrases import memory_line
from psyche.types.status import ContextReport


async def describe(conversation: Conversation) -> ContextReport:
    backend, context = conversation.backend, await conversation.context()
    prompt, messages = await conversation.prompt(context), context.messages
    whole = [message for message in messages if not message.abridgement]
    texts = {
        "Persona": [context.instructions],
        "Profile": [system_turn.profile(context.profile)],
        "Summaries": [summary_line(summary) for summary in (*context.recent, *context.recap)],
        "Recalled memories": [memory_line(excerpt) for message in messages for excerpt in message.recalled],
        "Your messages": [message.content for message in whole if message.role == "user"],
        "Attached files": [attached(file) for message in whole for file in message.attachments],
        "Long texts, abridged": [message.abridgement.text for message in messages if message.abridgement],
        "Replies": [message.content for message in messages if message.role == "assistant"],
        "Tool results": [tool_results.shown(call) for message in messages for call in message.calls],
    }
    total = await backend.measure(prompt)
    tokens = {part: sum(await backend.count(pieces)) for part, pieces in texts.items()}
    tokens["Tool descriptions"] = total - await backend.measure(replace(prompt, tools=()))
    tokens["Template, times and calls"] = total - sum(tokens.values())
    window = (await conversation.budget()).window
    return ContextReport(await backend.render(prompt), {part: n for part, n in tokens.items() if n}, window)
