"""A whole mind with both real embedders, from which the prompt for any message can be read."""

import json
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from psyche.elpis.backend import Prompt
from psyche.elpis.llama.backend import LocalBackend
from psyche.elpis.llama.requests import Steering
from psyche.elpis.models.catalogue import CATALOGUE
from psyche.home import Home
from psyche.learning.checker.checker import Checker
from psyche.types.events import Recalled, ReplyEnded, TextDelta, Usage
from psyche.types.knowledge import Trust
from psyche.types.messages import Excerpt, Memory, now
from psyche.wiring import open_model_store
from tests.support.minds import Rig
from tests.support.scripted import ScriptedBackend


class NoModel(ScriptedBackend):
    """A fake chat model, whose replies say nothing. It counts tokens as `small` does."""

    def __init__(self, bus, window: int) -> None:
        super().__init__(bus, window)
        self.trust = Trust.WEAK
        self._tokenizer = Tokenizer.from_file(hf_hub_download(CATALOGUE["small"].repo, "tokenizer.json"))

    async def count(self, texts: list[str]) -> list[int]:
        return [len(self._tokenizer.encode(text)) for text in texts]


class Intercepting:
    """Stands before a backend. While `prompts` is a list, it keeps what is sent and answers nothing."""

    def __init__(self, backend) -> None:
        self._backend = backend
        self.prompts: list[Prompt] | None = None

    def __getattr__(self, name: str):
        return getattr(self._backend, name)

    def generate(self, prompt: Prompt, sampling):
        if self.prompts is None:
            return self._backend.generate(prompt, sampling)
        self.prompts.append(prompt)
        return self._nothing()

    async def _nothing(self):
        yield TextDelta("")
        yield ReplyEnded("stop", Usage(0, 0, 0), 0.0)


@dataclass(frozen=True)
class Sent:
    prompt: Prompt
    note: str
    note_tokens: int
    recalled: tuple[Excerpt, ...]
    cited: list[Memory]
    """The messages that the note holds, or that a fact in it quotes."""


class Listener(Rig):
    def __init__(self, folder: Path, model: str = "", **memory) -> None:
        """With no `model` the chat model is a fake, so the user's own sentences stand as the facts."""
        (home := Home.at(folder)).create()
        self._model = model
        settings = {"name": model or "none", "max_reply_tokens": 80}
        super().__init__(home, indexed=True, model=settings, memory=memory)
        self.now = now()

    def make_backend(self, window: int) -> Intercepting:
        if not self._model:
            return Intercepting(NoModel(self.bus, window))
        models, steering = open_model_store(self.home, self.settings), Steering(self.home.steering, on=False)
        return Intercepting(
            LocalBackend(self.settings.model, models, self.bus, self.home.log, steering, None)
        )

    def make_checker(self) -> Checker:
        return Checker(self.bus, self.home.log)

    async def read_everything(self) -> None:
        """Sleep's reading for facts, with no digests and no dream."""
        self.store.database.run(
            """UPDATE episodes SET digested_to = (
                   SELECT coalesce(max(position), 0) + 1 FROM messages WHERE episode_id = episodes.id)"""
        )
        while await self.shared.sleep.step(active=()):
            pass

    async def import_lines(self, lines: Iterable[dict]) -> None:
        (file := self.home.data / "history.jsonl").write_text(
            "".join(json.dumps(line) + "\n" for line in lines)
        )
        _, _, problems = await self.import_file(file)
        assert not problems

    async def until_indexed(self) -> None:
        self.mind.memory.refresh_index()
        await self.mind.memory.wait_for_index(even_if_empty=True)
        assert not any(notice.startswith(("Recall is", "For now")) for notice in self.notices), self.notices

    async def sent_for(self, text: str, *, private: bool = True, typed: bool = False) -> Sent:
        """What the model would be sent for this message, at the start of an episode. Nothing of it is kept.

        A private episode is quicker, but has no recent days. A `typed` message follows a draft for each word.
        """
        mind = self.mind
        episode = await (mind.open_private() if private else mind.open_episode(new=True))
        for word in re.finditer(r"\S+", text) if typed else ():
            await self.shared.replies.read_ahead(episode, self.options, text[: word.end()], ())
        self.backend.prompts = prompts = []
        async with aclosing(
            mind.respond(await mind.send(episode, text, "benchmark"), self.options)
        ) as events:
            (recalled,) = [event.excerpts async for event in events if isinstance(event, Recalled)]
        self.backend.prompts = None
        await (mind.close_private(episode) if private else mind.discard_last(episode))
        note = prompts[0].turns[-1].content.removesuffix(text).strip()
        quoted = (
            receipt.message_id
            for excerpt in recalled
            if excerpt.memory.kind != "summary"
            for receipt in excerpt.memory.receipts
        )
        (tokens,) = await self.backend.count([note])
        return Sent(prompts[0], note, tokens, recalled, list(self.store.memories.get(quoted).values()))


@asynccontextmanager
async def listening(
    folder: Path, lines: Iterable[dict], model: str = "", **memory
) -> AsyncIterator[Listener]:
    listener = Listener(folder, model, **memory)
    try:
        async with listener:
            await listener.import_lines(lines)
            await listener.until_indexed()
            yield listener
    finally:
        await listener.backend.close()
