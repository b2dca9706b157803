"""What benchmarks start from: a model, lists of prompts, and a home that has imported some lines."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from pathlib import Path

from psyche.config import MemorySettings
from psyche.event_bus import EventBus
from psyche.home import Home
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer import transfer
from psyche.types.messages import now
from tests.support.commands import psyche


def pulled(model: str) -> str:
    """The path of its file."""
    done = psyche("models", "pull", model)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout.strip()


def prompts(name: str) -> list[str]:
    return Path(__file__).with_name("prompts").joinpath(f"{name}.txt").read_text().splitlines()


@asynccontextmanager
async def remembering(folder: Path, lines: Iterable[dict]) -> AsyncIterator[tuple[Store, Index]]:
    (home := Home.at(folder)).create()
    (file := folder / "history.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with closing(Store(home.database)) as store:
        async for batch in transfer.import_file(store, file, now()):
            assert not batch.problems
        bus = EventBus()
        index = Index(store.vectors, MemorySettings().embedder, home.index, bus, home.log)
        try:
            await index.wait_until_current()
            assert bus.status.index == "ready"
            yield store, index
        finally:
            await index.close()
