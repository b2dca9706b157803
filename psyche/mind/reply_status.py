"""Turns a reply's events into the status that watchers see."""

import logging
import time

from psyche.event_bus import EventBus
from psyche.types.events import PartStarted, PromptProgress, ReplyEnded, ReplyEvent, TextDelta, ThoughtDelta

_REFRESH_SECONDS = 0.5

_logger = logging.getLogger(__name__)


class ReplyStatus:
    def __init__(self, bus: EventBus, episode_id: str, *, logged: bool) -> None:
        self._episode_id = episode_id
        self._logged = logged
        self._bus = bus
        self._deltas = 0
        self._began = self._speed_shown_at = time.monotonic()

    def observe(self, event: ReplyEvent) -> None:
        now = time.monotonic()
        match event:
            case PartStarted(number, total):
                self._bus.set_activity("reading", (number - 1) / total)
            case PromptProgress(read, total):
                self._bus.set_activity("reading", read / max(total, 1))
                self._began = self._speed_shown_at = now
            case ThoughtDelta() | TextDelta():
                self._bus.set_activity("thinking" if isinstance(event, ThoughtDelta) else "replying")
                self._deltas += 1  # A delta is nearly always one token. The exact count comes at the end.
                if now - self._speed_shown_at >= _REFRESH_SECONDS:
                    self._bus.update(tokens_per_second=self._deltas / (now - self._began))
                    self._speed_shown_at = now
            case ReplyEnded(_, usage, seconds):
                if self._logged:
                    _logger.info(
                        "prompt=%d cached=%d reply=%d tokens in %.2f s",
                        usage.prompt_tokens,
                        usage.cached_tokens,
                        usage.completion_tokens,
                        seconds,
                    )
                self._bus.update(
                    tokens_per_second=usage.completion_tokens / seconds if seconds else None,
                    context_used=usage.prompt_tokens + usage.completion_tokens,
                    context_episode=self._episode_id,
                )
