"""The processes that a benchmark started: what they use, and what they leave behind."""

import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from psyche.home import Home
from tests.support.terminal import gone

PARTS = {
    "psyche": "chat",
    "serve": "server",
    "psyche.host": "host",
    "psyche.elpis.llama.worker": "model worker",
    "psyche.mnemosyne.search.index_worker.worker": "index worker",
    "psyche.mnemosyne.search.unasked.statement_worker.worker": "statement worker",
    "psyche.learning.checker.worker": "checker",
}
_QUIET_SECONDS, _QUIET_SHARE = 0.3, 0.1


def parts() -> dict[str, psutil.Process]:
    found = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if words := [word for word in process.cmdline() if word in PARTS]:
                found.setdefault(PARTS[words[-1]], process)
    return found


def megabytes() -> dict[str, float]:
    return {name: process.memory_info().rss / 1e6 for name, process in parts().items()}


def cpu_seconds() -> float:
    spent = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            spent += sum(process.cpu_times()[:2])
    return spent


def until_quiet() -> None:
    while True:
        before = cpu_seconds()
        time.sleep(_QUIET_SECONDS)
        if cpu_seconds() - before < _QUIET_SECONDS * _QUIET_SHARE:
            return


def orphans(processes: Collection[psutil.Process], seconds: float = 60) -> list[str]:
    """Those that are still running once they have had time to end."""
    deadline = time.monotonic() + seconds
    while (left := [process for process in processes if not gone(process)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return [f"left running: {' '.join(process.cmdline())}" for process in left]


def exceptions(home: Home) -> list[str]:
    return [
        f"logged: {line}"
        for line in home.log.read_text().splitlines()
        if " ERROR " in line or "Traceback" in line
    ]
