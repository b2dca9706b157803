"""Generating one dream from a few of the user's messages."""

import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from psyche.core import note
from psyche.dreams import noticing, seeds, worries
from psyche.elpis.backend import Backend, Prompt, Sampling, SamplingBias
from psyche.event_bus import EventBus
from psyche.mnemosyne.database.passages import spans
from psyche.mnemosyne.store.operation_log import BY_SLEEP
from psyche.mnemosyne.store.store import Store
from psyche.phrases import memory_line
from psyche.prompt_files import read_prompt
from psyche.types.completions import Turn
from psyche.types.events import DreamDelta, DreamEnded, DreamStarted, ReplyEnded, TextDelta
from psyche.types.feelings import Mood, MoodEvent, speaks_of_self_harm
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Dream, Excerpt, Memory

_SEED_TOKENS = 300
_DREAM_TOKENS = 160
_TEMPERATURE = 0.9
_LATELY = 6
"""How many dreams must pass before a message is likely to feed another."""
_BETWEEN_PATTERNS = timedelta(weeks=1)


class Feelings(Protocol):
    def mood(self) -> Mood | None: ...

    def bias(self) -> SamplingBias: ...

    def feel(self, event: MoodEvent) -> None: ...


@dataclass(frozen=True)
class Dreamer:
    backend: Backend
    store: Store
    feelings: Feelings
    bus: EventBus
    clock: Clock

    async def dream(self) -> Dream | None:
        """Writes and stores a dream. Returns None if there is nothing to dream on.

        An interrupted dream is stored as far as it got.
        """
        mood = self.feelings.mood()
        pattern = self._new_pattern()
        chosen = pattern.sources if pattern else self._seeds(mood)
        openings = [Excerpt(seed, *next(spans(seed.text))) for seed in chosen]
        if not openings:
            return None
        window = (await self.backend.load()).window
        excerpts = await note.choose(openings, self.backend, room=min(_SEED_TOKENS, window // 3))
        feeling = [f"You feel {mood.word}."] if mood else []
        request = "\n".join(
            [*map(memory_line, excerpts), "", *feeling, read_prompt(__package__, "dream.txt")]
        )
        prompt = Prompt(
            (Turn("system", read_prompt(__package__, "dreamer.txt")), Turn("user", request)),
            lane="background",
        )
        sampling = Sampling(
            _DREAM_TOKENS, _TEMPERATURE, read_prompt(__package__, "dream.gbnf"), self.feelings.bias()
        )
        sources = tuple(excerpt.memory for excerpt in excerpts)

        text, tokens, finished, began = "", 0, False, time.monotonic()
        self.bus.set_activity("dreaming")
        self.bus.publish(DreamStarted(sources))
        try:
            async with aclosing(self.backend.generate(prompt, sampling)) as events:
                async for event in events:
                    if isinstance(event, TextDelta):
                        text += event.text
                        self.bus.publish(DreamDelta(event.text))
                    elif isinstance(event, ReplyEnded):
                        finished, tokens = True, event.usage.spent
                        text += "…" if event.finish_reason == "length" else ""
        finally:
            dream = Dream(text, self.clock(), sources, interrupted=not finished)
            self.bus.publish(DreamEnded(dream))
            if text and self.store.memories.all_exist(source.id for source in sources):
                self.store.dream_journal.add(dream)
                cost = Cost(tokens, time.monotonic() - began)
                self.store.operation_log.record("dream", [dream.id], BY_SLEEP, dream.created_at, cost)
                if pattern and finished:
                    self.store.operation_log.record("notice", [chosen[0].id], BY_SLEEP, dream.created_at)
        self.feelings.feel("dream")
        return dream

    def _new_pattern(self) -> noticing.Pattern | None:
        log, now = self.store.operation_log, self.clock()
        if (last := log.last("notice")) and now - last < _BETWEEN_PATTERNS:
            return None
        patterns = noticing.patterns(self.store, now)
        return next((one for one in patterns if not log.last("notice", about=one.sources[0].id)), None)

    def _seeds(self, mood: Mood | None) -> Sequence[Memory]:
        """A worry that is over is left alone, and so is talk of self-harm."""
        journal = self.store.dream_journal
        undreamt, others = (
            [
                one
                for one in some
                if not (speaks_of_self_harm(one.text) or worries.is_resolved(self.store, one))
            ]
            for some in journal.material()
        )
        lately = [
            source for dream in journal.latest(_LATELY) if not dream.reflection for source in dream.sources
        ]
        return seeds.choose(undreamt[:1], others, mood, self.clock(), lately)
