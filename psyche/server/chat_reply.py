"""Turns a completion's events into a reply in OpenAI's format."""

import json
import time
import uuid
from typing import Any

from psyche.types import events
from psyche.types.calls import ToolCall
from psyche.types.messages import Excerpt


class ChatReply:
    """Makes a streaming chunk of each event, and also collects the events into one whole reply."""

    def __init__(self, model: str) -> None:
        self._common_fields = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model,
        }
        self.text = self.thought = self.episode_id = ""
        self.calls: list[dict[str, Any]] = []
        self.recalled: tuple[Excerpt, ...] = ()
        self.finish_reason = ""
        self.usage: dict[str, Any] = {}

    def add_event(self, event: events.CompletionEvent) -> dict[str, Any] | None:
        """Records an event, and returns its streaming chunk if it has one."""
        match event:
            case events.Recalled(excerpts):
                self.recalled = excerpts
                return self._chunk({"role": "assistant", "content": ""})
            case events.ThoughtDelta(text):
                self.thought += text
                return self._chunk({"reasoning_content": text})
            case events.TextDelta(text):
                self.text += text
                return self._chunk({"content": text})
            case events.ToolRequested(call) if not call.fault:
                self.calls.append(_call(call))
                return self._chunk({"tool_calls": [{"index": len(self.calls) - 1, **self.calls[-1]}]})
            case events.EpisodeUsed(episode_id):
                self.episode_id = episode_id
            case events.ReplyEnded(reason, usage):
                self.finish_reason = "tool_calls" if self.calls and reason == "stop" else reason
                self.usage = _usage(usage)
                return self._chunk({})
        return None

    @property
    def usage_chunk(self) -> dict[str, Any]:
        return self._chunk({}) | {"choices": [], "usage": self.usage}

    @property
    def body(self) -> dict[str, Any]:
        message: dict[str, Any] = {
            "role": "assistant",
            "content": self.text or (None if self.calls else ""),
            "refusal": None,
        }
        message |= {
            key: value
            for key, value in (("reasoning_content", self.thought), ("tool_calls", self.calls))
            if value
        }
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self.finish_reason}
        return {**self._common_fields, "object": "chat.completion", "choices": [choice], "usage": self.usage}

    def _chunk(self, delta: dict[str, Any]) -> dict[str, Any]:
        choice = {"index": 0, "delta": delta, "finish_reason": self.finish_reason or None}
        return {**self._common_fields, "object": "chat.completion.chunk", "choices": [choice]}


def _call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function}


def _usage(usage: events.Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
