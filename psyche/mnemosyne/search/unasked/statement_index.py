"""The index of the user's statements, seen from the parent."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from psyche.event_bus import EventBus
from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.statements import NewStatement, UnreadPassage
from psyche.mnemosyne.search.background_index import BackgroundIndex
from psyche.mnemosyne.search.unasked.statement_worker import requests
from psyche.mnemosyne.store.store import Store
from psyche.text import sentence_spans
from psyche.types.events import Notice
from psyche.workers.process import Process
from psyche.workers.worker import Worker

MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ADD_BATCH = 4096
_READ_BATCH = 8
"""The passages read at a time. The batch is small because a search may have to wait behind one."""
_BACKFILL_WAITED_FOR = 256
"""A command waits for only this many of an older home's passages, since all of them can take minutes."""
_LEAST_WEIGHT = 0.15
_SURELY_UNREADABLE = 0.9
_WORDS_TO_TELL_A_LANGUAGE = 4


class StatementIndex(BackgroundIndex[str]):
    _while_broken = "For now, Psyche recalls only what you ask about."

    def __init__(self, store: Store, embedder: str, bus: EventBus, log_file: Path) -> None:
        super().__init__(bus)
        self._store = store
        self._worker = Worker(
            "statement",
            requests.MODULE,
            requests.LoadEmbedder(embedder),
            log_file,
            self._fail,
            background=True,
        )
        self._last_id = 0
        self._backfilled = 0

    async def bearing_on(self, message: str, count: int) -> dict[int, float]:
        """The scores of the statements that bear most on a message, by id and best first."""
        return await self._search(requests.BearingOn(message, count)) or {}

    async def _open(self, *, after_failure: bool) -> Process:
        process, identity = await self._worker.ready()
        self._store.statements.use_embedder(identity)
        self._last_id = 0
        while await self._add_stored(process):
            pass
        return process

    async def _empty(self, process: Process) -> None:
        await process.call(requests.Clear())

    async def _add_stored(self, process: Process) -> bool:
        if stored := self._store.statements.after(self._last_id, _ADD_BATCH):
            await process.call(requests.Add(stored))
            self._last_id = stored[-1][0]
        return bool(stored)

    async def _catch_up_a_little(self, process: Process) -> bool:
        statements = self._store.statements
        if await self._add_stored(process):
            return True
        if passages := statements.backlog(_READ_BATCH):
            await self._read(process, passages)
        elif passages := statements.backfill(_READ_BATCH):
            if self._backfilled >= _BACKFILL_WAITED_FOR:
                self._settled.set()
            await self._read(process, passages)
            self._backfilled += len(passages)
        else:
            return False
        return True

    async def _read(self, process: Process, passages: Sequence[UnreadPassage]) -> None:
        await self._bus.until_model_is_idle()
        sentences = [(passage, span) for passage in passages for span in self._typed_sentences(passage)]
        texts = tuple(passage.text[start:stop] for passage, (start, stop) in sentences)
        readings = await process.call(requests.Read(texts)) if texts else []
        found = []
        for (passage, (start, stop)), text, reading in zip(sentences, texts, readings, strict=True):
            weight = (reading.weight + 1) / 2 if passage.is_users_fact else reading.weight
            if reading.unreadable >= _SURELY_UNREADABLE:
                self._warn_once_of_language(text)
            elif weight >= _LEAST_WEIGHT:
                offset = passage.start
                found.append(NewStatement(passage.id, offset + start, offset + stop, weight, reading.vector))
        self._store.statements.save(passages, found)

    def _typed_sentences(self, passage: UnreadPassage) -> Iterator[tuple[int, int]]:
        """The "I" in pasted text is seldom the user."""
        pasted = self._store.messages.pasted(passage.memory_id)
        for start, stop in sentence_spans(passage.text):
            if not any(passage.start + (start + stop) // 2 in paste for paste in pasted):
                yield start, stop

    def _warn_once_of_language(self, sentence: str) -> None:
        if (
            len(keywords.spelled(sentence)) >= _WORDS_TO_TELL_A_LANGUAGE
            and self._store.statements.first_warning()
        ):
            self._bus.publish(
                Notice(
                    "What you write in languages other than English is found only by its exact words. To "
                    "find it by meaning, and across languages, put this under [memory] in config.toml: "
                    f'association_embedder = "{MULTILINGUAL_EMBEDDER}"'
                )
            )
