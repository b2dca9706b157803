"""`psyche ask` with nothing running, beside the same in the first release."""

import compileall
import io
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import table
from benchmarks.homes import prompts
from tests.support.commands import psyche

FIRST_RELEASE = "0af80d1"
CHECKOUT = Path(__file__).parents[1]
REPLY_TOKENS = 16


def seconds_to_answer(source: Path, home: Path, model: str, text: str) -> float:
    # A safe path keeps the current folder's package from hiding the one in `source`.
    environment = {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1", "PSYCHE_HOME": str(home)}
    began = time.monotonic()
    done = psyche(
        "ask", text, "--model", model, environment=environment, model__max_reply_tokens=REPLY_TOKENS
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.monotonic() - began


def run(model: str, threads: int, trials: int) -> None:
    pairs = [line.split(" | ") for line in prompts("paraphrases")[: max(1, trials // 8) + 1]]
    before, now = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "psyche"], cwd=CHECKOUT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        for source in (folder, CHECKOUT):
            compileall.compile_dir(source / "psyche", quiet=1)
        for text in (text for pair in pairs for text in pair):
            before.append(seconds_to_answer(folder, folder / "before", model, text))
            now.append(seconds_to_answer(CHECKOUT, folder / "now", model, text))
    del before[:2], now[:2]  # The first has nothing to recall, and the second builds the index.
    table.heading("A cold `psyche ask`, from launch to exit", "median", "p95", "ratio", "at most")
    table.row("The first release", *table.times(before), 1)
    table.row("Psyche", *table.times(now), median(now) / median(before), 1 / 3)
