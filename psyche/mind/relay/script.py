"""Turning a caller's exchanges into a prompt that fits."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from psyche.core.budget import SHORTEST_REPLY, Budget
from psyche.core.note import with_note
from psyche.elpis.backend import Backend, Prompt
from psyche.mind.relay import history
from psyche.mind.relay.history import Exchange
from psyche.types.calls import Options
from psyche.types.completions import Turn
from psyche.types.errors import WindowError
from psyche.types.messages import Message

_FRAME_TOKENS = 8


@dataclass(frozen=True)
class Script:
    system: str
    exchanges: Sequence[tuple[Exchange, Message | None]]
    """Each with the message that holds its note, if it has one."""
    options: Options
    conversation: str

    @property
    def prompt(self) -> Prompt:
        said = (
            turn
            for (exchange, _), text in zip(self.exchanges, self._noted(), strict=True)
            for turn in (Turn("user", text), *exchange.rest)
        )
        turns = history.in_alternation([Turn("system", self.system), *said])
        return Prompt(turns, self.options.thinking, tools=self.options.tools, conversation=self.conversation)

    async def shortened(self, backend: Backend, budget: Budget) -> Self:
        """By a reckoning that gives the same cut on the next request."""
        fixed = [self.system, *(json.dumps(tool.as_openai()) for tool in self.options.tools)]
        texts = [
            text
            for (exchange, _), noted in zip(self.exchanges, self._noted(), strict=True)
            for text in (
                exchange.question,
                noted.replace(exchange.question, "", 1) + "".join(map(_spelled, exchange.rest)),
            )
        ]
        counts = await backend.count([*fixed, *texts])
        room, counts = budget.prompt - sum(counts[: len(fixed)]), counts[len(fixed) :]
        sizes = [
            (question + _FRAME_TOKENS, rest + _FRAME_TOKENS)
            for question, rest in zip(counts[::2], counts[1::2], strict=True)
        ]
        return replace(self, exchanges=self.exchanges[history.first_kept(sizes, room) :])

    async def fitted(self, backend: Backend, budget: Budget) -> Self:
        """By exact measure."""
        script = self
        while (size := await backend.measure(script.prompt)) > budget.prompt and len(script.exchanges) > 1:
            script = replace(script, exchanges=script.exchanges[len(script.exchanges) // 2 :])
        if size > budget.window - min(SHORTEST_REPLY, budget.max_reply):
            raise WindowError(
                f"This model's maximum context length is {budget.window} tokens. However, your "
                f"instructions, tools and newest turn have {size} tokens, which leaves no room for a reply. "
                "Send less, or raise `model.context_tokens`."
            )
        return script

    def _noted(self) -> Iterator[str]:
        previous = None
        for exchange, message in self.exchanges:
            yield (
                with_note(replace(message, content=exchange.question), previous)
                if message
                else exchange.question
            )
            previous = message or previous


def _spelled(turn: Turn) -> str:
    return turn.content + "".join(
        json.dumps([call.name, call.arguments]) for call in turn.calls if turn.role != "tool"
    )
