"""Builds a mind from settings, and owns its start, its stop and the home's lock."""

import functools
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager

from filelock import FileLock, Timeout

from psyche import log
from psyche.config import Settings
from psyche.config_writer import save_settings
from psyche.elpis.llama.backend import LocalBackend
from psyche.elpis.llama.build import usable_vram
from psyche.elpis.llama.requests import Steering
from psyche.elpis.models.model_store import ModelStore
from psyche.elpis.remote.backend import RemoteBackend
from psyche.event_bus import EventBus
from psyche.home import Home
from psyche.learning.checker.checker import Checker
from psyche.mind.client import MindClient
from psyche.mind.mind import Mind
from psyche.mind.safekeeper import Safekeeper
from psyche.mnemosyne.recovery import replacing, salvage
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.personas import PersonaFiles
from psyche.types.errors import DamageError, HomeInUseError
from psyche.types.events import Notice
from psyche.types.messages import now


def open_model_store(home: Home, settings: Settings) -> ModelStore:
    home.create()
    return _model_store(home, settings)


def _model_store(home: Home, settings: Settings) -> ModelStore:
    return ModelStore(settings.model.download_folder, home.log, functools.partial(usable_vram, home.log))


@asynccontextmanager
async def open_mind(home: Home, settings: Settings, *, read_only: bool = False) -> AsyncIterator[Mind]:
    """No worker is started until it is needed. A `read_only` mind has a copy of the store, and no index."""
    on_disk = settings.memory.enabled and not read_only
    async with AsyncExitStack() as stack:
        bus = EventBus()
        if not read_only:
            home.create()
            stack.callback(log.stop, log.start(home.log))
        if on_disk:
            stack.enter_context(locked(home))
            _look_before_opening(home, bus)
        store = Store(
            home.database if settings.memory.enabled else None, access="write" if on_disk else "copy"
        )
        stack.callback(store.close)
        model_store = _model_store(home, settings)
        index = statement_index = safekeeper = None
        if on_disk:
            safekeeper = Safekeeper(home, settings.backups, store, bus, now)
            stack.push_async_callback(safekeeper.close)
            await safekeeper.start()
            index = Index(store.vectors, settings.memory.embedder, home.index, bus, home.log)
            stack.push_async_callback(index.close)
            statement_index = StatementIndex(store, settings.memory.association_embedder, bus, home.log)
            stack.push_async_callback(statement_index.close)
        checker = Checker(bus, home.log)
        stack.push_async_callback(checker.close)
        remote = RemoteBackend(settings.model, bus) if settings.model.url else None
        steering = Steering(home.steering, on=settings.mood.enabled and settings.mood.steering)
        saved_prompt = home.saved_prompt if on_disk else None
        backend = remote or LocalBackend(settings.model, model_store, bus, home.log, steering, saved_prompt)
        stack.push_async_callback(backend.close)
        mind = Mind(
            settings,
            store=store,
            index=index,
            statement_index=statement_index,
            safekeeper=safekeeper,
            checker=checker,
            backend=backend,
            model_source=remote or model_store,
            bus=bus,
            keep_model=lambda name: save_settings(home.config, {"model.name": name}),
            drop_saved_prompt=functools.partial(shutil.rmtree, home.saved_prompt, ignore_errors=True),
            personas=PersonaFiles(home.personas),
            log_file=home.log,
            clock=now,
        )
        stack.push_async_callback(mind.close)
        await mind.erasing.finish_interrupted()
        yield mind


@asynccontextmanager
async def open_sole_client(home: Home, settings: Settings) -> AsyncIterator[MindClient]:
    """A mind in this process, for one client."""
    async with open_mind(home, settings) as mind, aclosing(MindClient(mind)) as client:
        yield client


@asynccontextmanager
async def open_reader(home: Home, settings: Settings, reason: str) -> AsyncIterator[MindClient]:
    """A mind in this process, for a home that cannot be written. Any change fails, and gives the `reason`."""
    async with open_mind(home, settings, read_only=True) as mind, aclosing(MindClient(mind)) as client:
        mind.stores.lasting.database.refuse_writes(reason)
        yield client


def _look_before_opening(home: Home, bus: EventBus) -> None:
    """Left to itself, SQLite would start a new store in place of a missing one, and apply a stale log."""
    if salvage.is_missing(home):
        raise DamageError(
            f"{home.database} is missing. Run `psyche salvage` to bring the mind back from its last backup. "
            "To start afresh, do that and then run `psyche memory wipe`."
        )
    if folder := replacing.set_stale_log_aside(home, now()):
        bus.publish(
            Notice(
                f"{home.database} has been replaced by another copy, which is now in use. The old one's "
                f"latest changes did not belong to it, and were moved to {folder}.",
                "warning",
            )
        )


@contextmanager
def locked(home: Home) -> Iterator[None]:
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
