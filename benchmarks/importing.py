"""The memory that the host needs to import a small and a large ChatGPT export. See docs/benchmarks.md."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import processes
from benchmarks.homes import prompts

SIZES_MB = (25, 500)
MESSAGES = 20


def conversation(number: int, sentences: list[str]) -> dict:
    """Half of its bytes are text, and half are the metadata that an import passes over."""
    mapping = {}
    for place in range(MESSAGES):
        text = " ".join(random.choices(sentences, k=40 if place % 2 else 4))
        message = {
            "author": {"role": "assistant" if place % 2 else "user"},
            "create_time": 1.7e9 + number * 1000 + place,
            "content": {"parts": [text]},
            "metadata": {"citations": text},
        }
        mapping[f"{number}-{place}"] = {"parent": f"{number}-{place - 1}", "message": message}
    return {"id": str(number), "mapping": mapping, "current_node": f"{number}-{MESSAGES - 1}"}


def measure(megabytes: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path, sentences = Path(folder, "conversations.json"), prompts("unrelated")
        with path.open("w") as file:
            while (size := file.tell()) < megabytes * 10**6:
                file.write(("," if size else "[") + json.dumps(conversation(size // 10_000, sentences)))
            file.write("]")
        began = time.monotonic()
        command = [sys.executable, "-m", "psyche", "import", path]
        peak = 0.0
        with subprocess.Popen(command, env=os.environ | {"PSYCHE_HOME": f"{folder}/home"}) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, processes.megabytes().get("host", 0))
                time.sleep(0.1)
        assert process.returncode == 0
        return peak, time.monotonic() - began


if __name__ == "__main__":
    results = [measure(size) for size in SIZES_MB]
    for size, (peak, seconds) in zip(SIZES_MB, results, strict=True):
        print(f"{size:>4} MB: peak {peak:.0f} MB ({peak / results[0][0]:.2f} of the first), {seconds:.0f} s")
