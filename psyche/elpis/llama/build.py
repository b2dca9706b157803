"""What this build of llama.cpp can use."""

import asyncio
from pathlib import Path

from psyche.elpis.llama import requests
from psyche.elpis.models.gpu import find_gpu
from psyche.types.errors import PsycheError
from psyche.workers.process import Process


async def usable_vram(log: Path) -> int:
    """The bytes on the cards that llama.cpp sees, which a build for the CPU does not."""
    if await asyncio.to_thread(find_gpu) is None:
        return 0  # Asking llama.cpp takes a process, which most machines can be spared.
    process = await Process.start("model", requests.MODULE, log)
    try:
        return sum(
            card.total for card in (await process.call(requests.Describe())).cards if not card.integrated
        )
    except PsycheError:
        return 0
    finally:
        await process.stop()
