"""A real mind on real SQLite, with a scripted model, a clock that tests move, and a vector index if asked."""

import asyncio
import json
import zipfile
from datetime import UTC, datetime, timedelta

from psyche.config import Settings
from psyche.elpis.models.model_store import ModelStore
from psyche.event_bus import EventBus
from psyche.mind.client import MindClient
from psyche.mind.mind import Mind
from psyche.mind.safekeeper import Safekeeper
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.personas import PersonaFiles
from psyche.types.calls import Options
from psyche.types.events import Notice
from psyche.types.messages import MemoryFilter
from tests.support.scripted import ScriptedBackend
from tests.support.scripted_learning import ScriptedChecker


async def until(condition, seconds=60):
    """The limit only keeps a failure from hanging the run."""
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


class Rig:
    """`mind` is one client of the mind, and `shared` is what further clients connect to."""

    def __init__(self, home, window=8192, indexed=False, **sections):
        self.home = home
        model = {"local_servers": ""} | sections.get("model", {"name": "scripted"})
        self.settings = Settings.model_validate(sections | {"model": model})
        self.now = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
        self.bus = EventBus()
        self.bus.update(model=self.settings.model.name)
        self.bus.set_activity("loading" if self.settings.model.name else "no model")
        self.backend = self.make_backend(window)
        self.store = Store(home.database)
        self.model_store = ModelStore(home.data.parent / "downloads", home.log)
        self.kept_models = []
        self.events = []
        self.options = Options()
        memory = self.settings.memory
        self.index = self.statement_index = None
        if indexed:
            self.index = Index(self.store.vectors, memory.embedder, home.index, self.bus, home.log)
            self.statement_index = StatementIndex(self.store, memory.association_embedder, self.bus, home.log)
        self.safekeeper = Safekeeper(home, self.settings.backups, self.store, self.bus, lambda: self.clock())
        self.checker = self.make_checker()
        self.shared = Mind(
            self.settings,
            store=self.store,
            index=self.index,
            statement_index=self.statement_index,
            safekeeper=self.safekeeper,
            checker=self.checker,
            backend=self.backend,
            model_source=self.make_model_source(),
            bus=self.bus,
            keep_model=self.kept_models.append,
            drop_saved_prompt=lambda: setattr(self.backend, "saved", None),
            personas=PersonaFiles(home.personas),
            log_file=home.log,
            clock=lambda: self.clock(),
        )
        self.mind = MindClient(self.shared)

    def clock(self):
        return self.now

    def make_backend(self, window):
        return ScriptedBackend(self.bus, window)

    def make_checker(self):
        return ScriptedChecker()

    def make_model_source(self):
        return self.model_store

    async def __aenter__(self):
        self.episode = await self.mind.open_episode()
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_):
        self._watcher.cancel()
        await self.shared.close()
        await self.checker.close()
        if self.index:
            await asyncio.gather(self.index.close(), self.statement_index.close())
        self.store.close()

    async def _watch(self):
        async for event in self.mind.watch():
            self.events.append(event)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def notices(self):
        return [notice.text for notice in self.seen(Notice)]

    @property
    def messages(self):
        return self.store.messages.between(self.episode, 0)

    def pass_time(self, **amount):
        self.now += timedelta(**amount)

    async def respond(self, text):
        self.pass_time(seconds=1)
        return self.mind.respond(await self.mind.send(self.episode, text, "test"), self.options)

    async def say(self, text):
        return [event async for event in await self.respond(text)]

    async def import_file(self, path):
        """Returns how many records were added and skipped, and the problems."""
        batches = [batch async for batch in self.mind.memory.import_file(path)]
        problems = [problem for batch in batches for problem in batch.problems]
        return sum(b.added for b in batches), sum(b.skipped for b in batches), problems

    async def follow(self, path, *, diary=False):
        """Adds documents, and waits until they have been read and embedded."""
        await self.mind.documents.add(path, diary=diary)
        await self.read_documents()

    async def read_documents(self):
        async for _ in self.mind.documents.progress():
            pass

    async def live(self, *episodes, sleep=True, name="life"):
        """Imports the user's messages, an episode a day up to now, and sleeps on them."""
        lines = [
            {
                "episode": f"{name} {number}",
                "role": "user",
                "content": text,
                "created_at": (self.now - timedelta(days=len(episodes) - number, minutes=-turn)).isoformat(),
            }
            for number, texts in enumerate(episodes)
            for turn, text in enumerate(texts)
        ]
        (path := self.home.data.parent / "life.jsonl").write_text("\n".join(map(json.dumps, lines)))
        await self.import_file(path)
        if sleep:
            await self.mind.dream()

    async def tell(self, *texts):
        """Says each in an episode of its own, and sleeps on them."""
        for text in texts:
            await self.say(text)
            await self.new_episode()
        await self.mind.dream()

    async def facts(self):
        return {fact.text: fact.belief.status for fact in await self.mind.memory.latest(MemoryFilter("fact"))}

    async def fact(self, word):
        """The newest that has it."""
        return next(fact for fact in await self.mind.memory.latest(MemoryFilter("fact")) if word in fact.text)

    async def exported(self):
        return [line async for line in self.mind.memory.export()]

    async def new_episode(self):
        self.pass_time(seconds=1)
        self.episode = await self.mind.open_episode(new=True)

    async def attend(self):
        await self.mind.set_active_episode(self.episode, self.options)

    async def settle(self):
        """Waits until every other task has done all that it can, and is waiting for time or for the test."""
        loop = asyncio.get_running_loop()
        await asyncio.sleep(0)
        while loop._ready:  # noqa: ASYNC110
            await asyncio.sleep(0)


def files_holding(home, text):
    return files_with(home.data, text)


def files_with(folder, text):
    """It looks inside backups too."""
    return [file.name for file in folder.rglob("*") if file.is_file() and text.encode() in _unzipped(file)]


def _unzipped(file):
    if not zipfile.is_zipfile(file):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist()))
