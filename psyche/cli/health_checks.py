"""The checks behind `psyche doctor`. They change no memory, and work while Psyche is running."""

import asyncio
import platform
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta

from psyche import __version__
from psyche.agent.tool_manager import ToolManager
from psyche.agent.toolbox import builtin_toolbox
from psyche.config import Settings
from psyche.elpis.llama import requests
from psyche.elpis.models.found_files import label
from psyche.elpis.models.gpu import find_gpu, unused_gpu_advice
from psyche.elpis.remote.backend import RemoteBackend
from psyche.event_bus import EventBus
from psyche.home import Home
from psyche.learning import exam
from psyche.mnemosyne.backups.folders import BackupFolders
from psyche.mnemosyne.database import faults, integrity
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.recovery import salvage
from psyche.mnemosyne.search.index_worker.seal import Seal
from psyche.text import counted, file_size
from psyche.types.errors import PsycheError, StoreError
from psyche.types.knowledge import Trust
from psyche.types.messages import now
from psyche.wiring import open_model_store
from psyche.workers.process import Process

WAYS_OF_LEARNING = {
    None: "not known yet. The model sits a short exam the first time that Psyche sleeps.",
    Trust.WEAK: "your own sentences stand as the facts, in English only, since the model is too weak to read",
    Trust.CHECKED: "the model reads your messages, under strict checks. It asks before it replaces a fact.",
    Trust.FULL: "the model reads your messages and compares facts, and code checks its receipts",
}


@dataclass(frozen=True)
class Finding:
    topic: str
    detail: str
    ok: bool = True

    @property
    def line(self) -> str:
        detail = self.detail.replace("\n", "\n" + " " * 12)
        return f"{' ' if self.ok else '!'} {self.topic:<9} {detail}"


def findings_json(findings: Iterable[Finding]) -> dict[str, object]:
    return {finding.topic: {"ok": finding.ok, "detail": finding.detail} for finding in findings}


def versions() -> str:
    return f"{__version__}, on Python {platform.python_version()}, {platform.system()} {platform.machine()}"


async def run_checks(home: Home, settings: Settings) -> list[Finding]:
    return [
        Finding("psyche", versions()),
        *await (_check_server(settings) if settings.model.url else _check_local_inference(home, settings)),
        *_check_memory(home, settings),
        _check_backups(home, settings),
        await _check_tools(home, settings),
        Finding(
            "learning", WAYS_OF_LEARNING[known_trust(home, settings)] if settings.memory.enabled else "off"
        ),
        Finding(
            "config", f"{home.config}{'' if home.config.exists() else ' (not there, so the defaults apply)'}"
        ),
        Finding("data", str(home.data)),
        Finding("log", str(home.log)),
        Finding("models", str(settings.model.download_folder)),
    ]


async def _check_server(settings: Settings) -> list[Finding]:
    bus = EventBus()
    backend = RemoteBackend(settings.model, bus)
    try:
        window = (await backend.load()).window
    except PsycheError as error:
        return [Finding("model", str(error), ok=False)]
    finally:
        await backend.close()
    return [
        Finding("model", f"{bus.status.model} at {settings.model.url}, with a window of {window:,} tokens")
    ]


async def _check_local_inference(home: Home, settings: Settings) -> list[Finding]:
    if home.why_unwritable():
        return [
            Finding(topic, "not checked, since the log cannot be written")
            for topic in ("model", "build", "gpu")
        ]
    home.create()
    process = await Process.start("model", requests.MODULE, home.log)
    try:
        build = await process.call(requests.Describe())
        model = await _check_model(process, home, settings)
    except PsycheError as error:
        return [Finding("build", str(error), ok=False)]
    finally:
        await process.stop()
    if build.cards:
        gpu = Finding("gpu", ", ".join(f"{card.name} ({file_size(card.free)} free)" for card in build.cards))
    elif card := await asyncio.to_thread(find_gpu):
        gpu = Finding("gpu", unused_gpu_advice(card), ok=settings.model.gpu_layers == 0)
    else:
        gpu = Finding("gpu", "none found, so the model runs on the CPU")
    flags = build.flags.replace(" = 1", "").replace(" |", "").replace(" :", ":")
    return [model, Finding("build", f"llama-cpp-python {build.version}\n{flags}"), gpu]


async def _check_model(process: Process, home: Home, settings: Settings) -> Finding:
    name = settings.model.name
    if not name:
        return Finding("model", "none chosen yet. Run `psyche` to choose one.")
    try:
        path = open_model_store(home, settings).require(name)
        info = await process.call(requests.Load(path, settings.model))
    except PsycheError as error:
        return Finding("model", str(error), ok=False)
    loaded = (
        f"loads with a window of {info.window:,} tokens and {counted(info.gpu_layers, 'layer')} on the GPU"
    )
    return Finding("model", f"{name} {loaded}\n{path} ({file_size(path.stat().st_size)})")


def known_trust(home: Home, settings: Settings) -> Trust | None:
    """The result of the chosen model's exam or, with none chosen, of the last model's."""
    name = settings.model.name if settings.model.url else label(settings.model.name)
    with (
        suppress(sqlite3.DatabaseError, StoreError),  # The store is missing, old or damaged.
        closing(Database(home.database, access="read")) as database,
    ):
        for (trust,) in database.run(
            "SELECT trust FROM exams WHERE ?1 IN (model, '') AND version = ?2 ORDER BY rowid DESC",
            name,
            exam.version(),
        ):
            return Trust(trust)
    return None


def _check_memory(home: Home, settings: Settings) -> list[Finding]:
    embedder = settings.memory.embedder
    if not settings.memory.enabled:
        return [Finding("store", "off (`memory.enabled`)"), Finding("index", "off")]
    if salvage.is_missing(home):
        return [Finding("store", f"{home.database} is missing. Run `psyche salvage`.", ok=False)]
    if not home.database.exists():
        return [Finding("store", "empty"), Finding("index", f"empty; {embedder}")]
    try:
        if symptom := integrity.symptom(home.database, thorough=True):
            raise faults.damage(home.database, symptom)
        with closing(Database(home.database, access="read")) as database:
            version = database.format
            messages = database.value("SELECT count(*) FROM messages")
            passages = database.value("SELECT count(*) FROM passages")
    except StoreError as error:
        return [Finding("store", str(error), ok=False)]
    trouble = home.why_unwritable()
    extent = Seal(home.index, embedder).read()
    indexed = f"{extent.count if extent else 0:,} of {counted(passages, 'passage')}"
    catching_up = "" if extent and extent.count >= passages else ". The rest are added when Psyche next runs"
    return [
        Finding(
            "store",
            f"{counted(messages, 'message')}, format {version}{f'. {trouble}' if trouble else ''}",
            ok=not trouble,
        ),
        Finding("index", f"{indexed}, by {embedder}{catching_up if passages else ''}"),
    ]


def _check_backups(home: Home, settings: Settings) -> Finding:
    if not (settings.memory.enabled and settings.backups.enabled):
        return Finding("backups", "off (`backups.enabled`)" if settings.memory.enabled else "off")
    folders = BackupFolders(home)
    if reason := folders.why_out_of_reach(settings.backups.chosen_folder):
        return Finding("backups", reason, ok=False)
    backups = folders.latest_first()
    if not backups:
        return Finding("backups", "none yet. Psyche makes one each day that you use it.")
    hours = max(0, (now() - backups[0].made_at) // timedelta(hours=1))
    age = counted(hours // 24, "day") if hours >= 48 else counted(hours, "hour") if hours else "under an hour"
    return Finding("backups", f"{len(backups)} kept, and the last is {age} old\n{backups[0].path}")


async def _check_tools(home: Home, settings: Settings) -> Finding:
    """Starts each MCP server that is turned on, and stops it again."""
    if not settings.tools.enabled:
        return Finding("tools", "off (`tools.enabled`)")
    async with ToolManager(builtin_toolbox(), home, settings) as manager:
        servers = list(filter(manager.is_on, manager.servers))
        await asyncio.gather(*(server.start() for server in servers))
        problems = [server.failure for server in servers if server.failure] + manager.misnamed()
        working = [
            f"{len(server.tools or ())} from {server.name}" for server in servers if not server.failure
        ]
    offered = ", ".join([f"{len(manager.toolbox.schemas)} of Psyche's own", *working])
    return Finding("tools", "\n".join([offered, *problems]), ok=not problems)
