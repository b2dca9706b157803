"""Answering one message, through as many rounds of tools as it takes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from psyche import log
from psyche.agent.approval import Approver, DeniedError
from psyche.agent.tool import ToolContext, ToolError, truncate_output
from psyche.agent.toolbox import Toolbox
from psyche.agent.workspace import Workspace
from psyche.clients.client import Client
from psyche.config import ToolSettings
from psyche.types.calls import CANCELLED, Options, ToolCall, ToolResult
from psyche.types.events import AgentEvent, Notice, ToolEnded, ToolRequested, ToolStarted

Listener = Callable[[AgentEvent], None]
OfferToForget = Callable[[str, str], Awaitable[None]]
"""Takes the id of the message being answered, and the words to forget. Raises if nothing matches."""

_ASKED_AGAIN = "Stopped, since the model asked again for what was not allowed. /tools can turn a tool off."
_ROUNDS_IN_A_LOOP = 3
"""A model is stuck once so many rounds in a row have had the same calls and the same results."""
_STUCK = "Stopped, since the model kept making the same call. Ask again, or turn the tool off in /tools."
_REFUSED_ALREADY = ToolResult("denied", "not allowed", "This was already refused.")


class Agent:
    def __init__(
        self,
        client: Client,
        toolbox: Toolbox,
        settings: ToolSettings,
        workspace: Workspace,
        approver: Approver,
        offer_to_forget: OfferToForget | None = None,
        is_private: Callable[[], bool] = lambda: False,
    ) -> None:
        self._client = client
        self._toolbox = toolbox
        self._settings = settings
        self._workspace = workspace
        self._approver = approver
        self._offer_to_forget = offer_to_forget
        self._is_private = is_private

    def options(self, *, thinking: bool) -> Options:
        if not self._settings.enabled:
            return Options(thinking)
        return Options(thinking, self._toolbox.schemas, self._toolbox.extra_tools)

    async def run(self, message_id: str, listener: Listener, *, thinking: bool, again: bool = False) -> None:
        """Answers a stored message. `again` replaces the replies that the message already has.

        Events go to a listener, because a generator could not report the end of a cancelled tool.
        """
        options = self.options(thinking=thinking)
        refused: list[ToolCall] = []
        rounds = []
        for step in range(self._settings.max_steps):
            calls = []
            reply = self._client.respond(message_id, options, again=again and step == 0)
            async with aclosing(reply) as events:
                async for event in events:
                    listener(event)
                    if isinstance(event, ToolRequested):
                        calls.append(event.call)
            if not calls:
                return
            only_repeats = all(_is_among(call, refused) for call in calls)
            this_round = []
            for call in calls:
                result = await self._run_and_report(call, message_id, listener, refused_already=only_repeats)
                this_round.append((call.name, call.arguments, result.output))
                if result.outcome == "denied":
                    refused.append(call)
            if only_repeats:
                listener(Notice(_ASKED_AGAIN, "warning"))
                return
            rounds.append(this_round)
            if rounds[-_ROUNDS_IN_A_LOOP:].count(this_round) == _ROUNDS_IN_A_LOOP:
                listener(Notice(_STUCK, "warning"))
                return
        steps = self._settings.max_steps
        listener(
            Notice(f"Stopped after {steps} rounds of tools (`tools.max_steps`). Ask to go on.", "warning")
        )

    async def _run_and_report(
        self, call: ToolCall, message_id: str, listener: Listener, *, refused_already: bool
    ) -> ToolResult:
        context = ToolContext(
            call_id=call.id,
            client=self._client,
            workspace=self._workspace,
            approver=self._approver,
            timeout_seconds=self._settings.timeout_seconds,
            offer_to_forget=partial(self._offer_to_forget, message_id) if self._offer_to_forget else None,
            private=self._is_private(),
        )
        listener(ToolStarted(call))
        began, result = time.monotonic(), CANCELLED
        try:
            result = _REFUSED_ALREADY if refused_already else await self._run_tool(call, context)
        except asyncio.CancelledError:
            result = replace(CANCELLED, output=f"{context.partial_output()}\n{CANCELLED.output}".strip())
            raise
        finally:
            result = replace(
                truncate_output(result), seconds=time.monotonic() - began - context.approval_seconds
            )
            await self._client.report(call.id, result)
            listener(ToolEnded(call, result))
        return result

    async def _run_tool(self, call: ToolCall, context: ToolContext) -> ToolResult:
        """Runs a tool. Every failure becomes a result, so that the model can correct itself."""
        try:
            if not self._settings.enabled:
                raise ToolError("Tools are turned off.")
            tool, arguments = self._toolbox.resolve(call)
            async with context.deadline:
                return await tool.run(context, arguments)
        except DeniedError as denial:
            return ToolResult("denied", "not allowed", str(denial))
        except TimeoutError:
            summary = f"timed out after {self._settings.timeout_seconds:g} s"
            return ToolResult("failed", summary, f"{context.partial_output()}\nError: {summary}.".strip())
        except OSError as error:
            reason = error.strerror or type(error).__name__
        except ToolError as error:
            reason = str(error)
        except Exception as error:
            reason = log.explain(error)
        return ToolResult("failed", reason, f"Error: {reason}")


def _is_among(call: ToolCall, others: list[ToolCall]) -> bool:
    return any((call.name, call.arguments) == (other.name, other.arguments) for other in others)
