"""Dreaming once."""

import time
from contextlib import aclosing
from dataclasses import dataclass

from psyche.bulletin import Bulletin
from psyche.core import note
from psyche.dreams import prompts
from psyche.elpis.backend import Backend, Prompt, Sampling, Turn
from psyche.events import DreamDelta, DreamEnded, DreamStarted, ReplyEnded, TextDelta
from psyche.messages import Clock, Dream, Excerpt, Hit
from psyche.mnemosyne.journal import Journal
from psyche.mnemosyne.passages import spans
from psyche.text import remembered

_SEED_TOKENS = 300
_DREAM_TOKENS = 160
_TEMPERATURE = 0.9


@dataclass(frozen=True)
class Dreamer:
    backend: Backend
    journal: Journal
    bulletin: Bulletin
    clock: Clock

    async def dream(self) -> Dream | None:
        """None if there is nothing to dream on. An interrupted dream is kept as far as it got."""
        seeds = [Hit(Excerpt(seed, *next(spans(seed.text))), 1, True) for seed in self.journal.seeds()]
        if not seeds:
            return None
        window = (await self.backend.load()).window
        excerpts = await note.choose(seeds, min(_SEED_TOKENS, window // 3), self.backend)
        request = "\n".join([*map(remembered, excerpts), "", prompts.read("dream.txt")])
        prompt = Prompt((Turn("system", prompts.read("dreamer.txt")), Turn("user", request)), lane="aside")
        sampling = Sampling(_DREAM_TOKENS, _TEMPERATURE, grammar=prompts.read("dream.gbnf"))
        sources = tuple(excerpt.memory for excerpt in excerpts)

        text, finished, began = "", False, time.monotonic()
        self.bulletin.doing("dreaming")
        self.bulletin.post(DreamStarted(sources))
        try:
            async with aclosing(self.backend.generate(prompt, sampling)) as events:
                async for event in events:
                    if isinstance(event, TextDelta):
                        text += event.text
                        self.bulletin.post(DreamDelta(event.text))
                    elif isinstance(event, ReplyEnded):
                        finished = True
                        text += "…" if event.finish_reason == "length" else ""
        finally:
            dream = Dream(text, self.clock(), sources, interrupted=not finished)
            self.bulletin.post(DreamEnded(dream))
            if text:
                self.journal.add(dream, time.monotonic() - began)
        return dream
