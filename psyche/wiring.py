"""Builds a mind from settings, and owns its start, its stop and the home's lock."""

import functools
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager

from filelock import FileLock, Timeout

from psyche import log
from psyche.config import Settings, save_model_name
from psyche.elpis.llama.backend import LocalBackend
from psyche.elpis.llama.requests import Steering
from psyche.elpis.models.model_store import ModelStore
from psyche.elpis.remote.backend import RemoteBackend
from psyche.event_bus import EventBus
from psyche.home import Home
from psyche.learning.checker.checker import Checker
from psyche.mind.client import MindClient
from psyche.mind.mind import Mind
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.personas import PersonaFiles
from psyche.types.errors import HomeInUseError
from psyche.types.messages import now


def open_model_store(home: Home, settings: Settings) -> ModelStore:
    home.create()
    return ModelStore(settings.model.download_folder, home.log)


@asynccontextmanager
async def open_mind(home: Home, settings: Settings) -> AsyncIterator[Mind]:
    """No worker is started until it is needed."""
    model_store = open_model_store(home, settings)
    async with AsyncExitStack() as stack:
        if settings.memory.enabled:
            stack.enter_context(_locked(home))
        stack.callback(log.stop, log.start(home.log))
        bus = EventBus()
        store = Store(home.database if settings.memory.enabled else None)
        stack.callback(store.close)
        index = statement_index = None
        if settings.memory.enabled:
            index = Index(store.vectors, settings.memory.embedder, home.index, bus, home.log)
            stack.push_async_callback(index.close)
            statement_index = StatementIndex(store, settings.memory.association_embedder, bus, home.log)
            stack.push_async_callback(statement_index.close)
        checker = Checker(bus, home.log)
        stack.push_async_callback(checker.close)
        remote = RemoteBackend(settings.model, bus) if settings.model.url else None
        steering = Steering(home.steering, on=settings.mood.enabled and settings.mood.steering)
        saved_prompt = home.saved_prompt if settings.memory.enabled else None
        backend = remote or LocalBackend(settings.model, model_store, bus, home.log, steering, saved_prompt)
        stack.push_async_callback(backend.close)
        mind = Mind(
            settings,
            store=store,
            index=index,
            statement_index=statement_index,
            checker=checker,
            backend=backend,
            model_source=remote or model_store,
            bus=bus,
            keep_model=functools.partial(save_model_name, home.config),
            drop_saved_prompt=functools.partial(shutil.rmtree, home.saved_prompt, ignore_errors=True),
            personas=PersonaFiles(home.personas),
            clock=now,
        )
        stack.push_async_callback(mind.close)
        yield mind


@asynccontextmanager
async def open_sole_client(home: Home, settings: Settings) -> AsyncIterator[MindClient]:
    """A mind in this process, for one client."""
    async with open_mind(home, settings) as mind, aclosing(MindClient(mind)) as client:
        yield client


@contextmanager
def _locked(home: Home) -> Iterator[None]:
    """The system releases the lock when its holder dies, so it is never stale."""
    lock = FileLock(home.lock, blocking=False, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise HomeInUseError(
            f"Another Psyche is already using {home.data}. Quit that one first, "
            "or set PSYCHE_HOME to another folder for a separate mind."
        ) from None
    try:
        yield
    finally:
        lock.release()
