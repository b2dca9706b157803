"""From launch until a typed word is on the screen."""

import compileall
import tempfile
import time
from statistics import median

import psyche
from benchmarks import peers, table
from benchmarks.processes import parts, until_quiet
from tests.support.terminal import Terminal

WORD = "zqx"


def time_to_type(terminal: Terminal, began: float) -> float:
    """Keys are sent only once the program has the screen, since until then the terminal would echo them."""
    with terminal:
        terminal.wait(lambda: b"\x1b[?1049h" in terminal.raw)
        while WORD not in terminal.text:
            terminal.press(WORD)
            terminal.drain(0.02)
        seconds = time.monotonic() - began
    while parts():
        time.sleep(0.05)
    until_quiet()
    return seconds


def run(model: str, threads: int, trials: int) -> None:
    elia, theirs, ours = peers.elia(), [], []
    compileall.compile_dir(psyche.__path__[0], quiet=1)  # As pip did for the other.
    with tempfile.TemporaryDirectory() as folder:
        # Else its library would first fetch a price list, which is no part of the comparison.
        offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "XDG_DATA_HOME": folder, "XDG_CONFIG_HOME": folder}
        for _ in range(max(1, trials // 2) + 1):
            began = time.monotonic()
            theirs.append(time_to_type(Terminal(program=[str(elia)], environment=offline), began))
            began = time.monotonic()
            ours.append(time_to_type(Terminal("--model", model), began))
    del theirs[0], ours[0]  # Each one's first launch sets up its files.
    table.heading("Launch until typing is accepted", "median", "p95", "ratio", "at most")
    table.row("elia-chat", *table.times(theirs), 1)
    table.row("Psyche", *table.times(ours), median(ours) / median(theirs), 1)
