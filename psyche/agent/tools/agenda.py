"""`set_reminder`, `move_event` and `list_agenda`"""

from collections.abc import Awaitable, Callable
from functools import partial

from psyche.agent.approval import ApprovalRequest
from psyche.agent.tool import ToolContext, builtin_tool
from psyche.dates.wording import when_in_words
from psyche.text import counted, quoted
from psyche.types.agenda import AgendaEntry
from psyche.types.calls import ToolResult

_MOST_LISTED = 40


async def _set_reminder(context: ToolContext, text: str, when: str) -> ToolResult:
    return await _change(context, context.client.agenda.add_for_call, text, when)


async def _move_event(context: ToolContext, text: str, when: str) -> ToolResult:
    return await _change(context, context.client.agenda.move_for_call, text, when)


async def _change(
    context: ToolContext, operation: Callable[..., Awaitable[AgendaEntry | None]], text: str, when: str
) -> ToolResult:
    attempt = partial(operation, text, when, context.call_id)
    if (entry := await attempt(confirmed=False)) is None:
        title = "Store this on the agenda, though the conversation is private?"
        await context.require_approval(ApprovalRequest(title, f"{text}\n{when}", "text", scope=None))
        entry = await attempt(confirmed=True)
    assert entry is not None
    return ToolResult("ok", when_in_words(entry.when), f"Done. {_line(entry)}")


async def _list_agenda(context: ToolContext) -> ToolResult:
    entries = await context.client.agenda.entries_for_call(context.call_id)
    lines = "\n".join(map(_line, entries[:_MOST_LISTED]))
    return ToolResult("ok", counted(len(entries), "entry", "entries"), lines or "The agenda is empty.")


def _line(entry: AgendaEntry) -> str:
    return f"{when_in_words(entry.when)}, {'done' if entry.done else entry.kind}: {quoted(entry.text)}"


SET_REMINDER = builtin_tool(
    "set_reminder",
    'Set a reminder, unless you are told one was just set. `when` is English, as in "Friday at 3pm".',
    required={"text": "string", "when": "string"},
    title=lambda text, when: f"Reminder: {text}",
    run=_set_reminder,
)
MOVE_EVENT = builtin_tool(
    "move_event",
    "Move an event or reminder.",
    required={"text": "string", "when": "string"},
    title=lambda text, when: f"Moving: {text}",
    run=_move_event,
)
LIST_AGENDA = builtin_tool(
    "list_agenda", "List coming events and reminders.", title=lambda: "Reading the agenda", run=_list_agenda
)
