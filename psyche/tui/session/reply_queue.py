"""Messages being answered, one at a time and in the order they were sent."""

import asyncio
from collections.abc import Callable
from typing import assert_never

from psyche.agent.loop import Agent
from psyche.tui.panels.thought_panel import ThoughtPanel
from psyche.tui.transcript.exchange import Ending, ExchangeView
from psyche.tui.transcript.tool_view import ToolView
from psyche.types import events
from psyche.types.errors import InputError
from psyche.types.messages import MessageStatus


class ReplyQueue:
    def __init__(self, agent: Agent, thoughts: ThoughtPanel, notify: Callable[[events.Notice], None]) -> None:
        self._agent = agent
        self._thoughts = thoughts
        self._notify = notify
        self._tasks: dict[asyncio.Task[object], ExchangeView] = {}
        self._one_at_a_time = asyncio.Lock()
        self._last_reply_status: MessageStatus = "interrupted"
        self.running_tool: ToolView | None = None

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    @property
    def queued(self) -> bool:
        return len(self._tasks) > 1

    async def run(self, message_id: str, view: ExchangeView, *, thinking: bool, again: bool) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._tasks[task] = view
        status: Ending = "interrupted"
        try:
            async with self._one_at_a_time:
                self._thoughts.begin("thinking")
                view.show_waiting()
                await self._agent.run(
                    message_id, lambda event: self._show_event(event, view), thinking=thinking, again=again
                )
                status = self._last_reply_status
        except Exception as error:
            status = "discarded" if isinstance(error, InputError) else "failed"
            raise
        finally:
            view.end(status)
            del self._tasks[task]

    def stop_current(self) -> None:
        """Stops the reply that is being written. The next message in the queue is then answered."""
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
                return

    async def stop_last(self) -> ExchangeView | None:
        """Stops answering the newest message, and returns its view. Earlier messages are still answered."""
        if not self._tasks:
            return None
        task, view = next(reversed(self._tasks.items()))
        task.cancel()
        await asyncio.wait([task])
        return view

    async def stop_all(self) -> None:
        tasks = list(self._tasks)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _show_event(self, event: events.AgentEvent, view: ExchangeView) -> None:
        match event:
            case events.Recalled(excerpts):
                view.badge.show(excerpts)
                view.show_waiting()
            case events.LongTextStarted():
                view.show_waiting("looking through a long text")
            case events.PartStarted(number, total):
                view.show_waiting(f"reading part {number} of {total} · Ctrl+C stops")
            case events.PromptProgress() | events.ToolRequested():
                pass  # The status line shows prompt progress, and a tool is shown once it starts.
            case events.ThoughtDelta(text):
                self._thoughts.append(text)
            case events.TextDelta(text):
                view.append(text)
            case events.ReplyEnded(finish_reason):
                self._last_reply_status = "cut" if finish_reason == "length" else "complete"
            case events.ToolStarted(call):
                self.running_tool = view.add_tool_call(call)
            case events.ToolEnded(_, result):
                assert self.running_tool is not None
                self.running_tool.end(result)
                self.running_tool = None
                view.show_waiting()
            case events.Notice():
                self._notify(event)
            case _:
                assert_never(event)
