"""`offer_to_forget`, which erases nothing itself: the user confirms on the screen, after the reply."""

from psyche.agent.tool import ToolContext, builtin_tool
from psyche.types.calls import ToolCall, ToolResult

_OFFERED = ToolResult(
    "ok",
    "for you to confirm",
    "Nothing is erased until the user confirms, in a dialog that opens after your reply. "
    "Say so briefly, without repeating the words.",
)
_NO_SCREEN = ToolResult(
    "failed",
    "nothing was erased: use /forget TEXT in the chat",
    "Nothing was erased, because the user cannot confirm here. Tell them to use /forget TEXT in the chat.",
)


async def _offer_to_forget(context: ToolContext, words: str = "") -> ToolResult:
    if context.offer_to_forget is None:
        return _NO_SCREEN
    await context.offer_to_forget(words.strip())
    return _OFFERED


OFFER_TO_FORGET = builtin_tool(
    "offer_to_forget",
    "Offer to erase an unwanted or wrong memory. Quote its words, or give none for the previous exchange. "
    "A correction that the user states is learned without this.",
    optional={"words": "string"},
    title=lambda words="": f"Offering to forget: {words.strip() or 'the exchange before'}",
    run=_offer_to_forget,
)


def offered_words(call: ToolCall) -> str | None:
    """The words that a call offered to forget: empty for the previous exchange, and None for another tool."""
    if call.name != OFFER_TO_FORGET.schema.name:
        return None
    return str(call.arguments.get("words") or "").strip()
