"""Fitting tools' results into the window."""

from dataclasses import replace

from psyche.elpis.backend import Backend
from psyche.types.calls import CANCELLED, ToolCall


def output(call: ToolCall) -> str:
    return (call.result or CANCELLED).output


def shown(call: ToolCall) -> str:
    """As much of a call's output as the model sees."""
    return output(call) if call.shown is None else cut(output(call), call.shown)


def cut(text: str, kept: int) -> str:
    """Keeps so many characters from the start and the end, which is where a command says how it went."""
    if kept >= len(text):
        return text
    tail = kept // 4
    gap = f"[cut to fit the window: {len(text) - kept:,} of {len(text):,} characters are left out]"
    return f"{text[: kept - tail]}\n{gap}\n{text[len(text) - tail :]}".strip()


async def cut_to(call: ToolCall, room: int, backend: Backend) -> ToolCall:
    kept = len(output(call))
    while True:
        call = replace(call, shown=kept)
        (size,) = await backend.count([shown(call)])
        if size <= room or not kept:
            return call
        kept = kept * room * 19 // (size * 20)
