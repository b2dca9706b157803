"""The help, status and other reports shown in the transcript. Outside text enters only as plain `Content`."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from textual.content import Content

from psyche.config import Settings
from psyche.phrases import byline
from psyche.text import counted, day, one_line, printable
from psyche.tui.launch import Launch
from psyche.types.calls import SMALLEST_WINDOW_FOR_TOOLS
from psyche.types.messages import Dream
from psyche.types.status import Status, StoreCounts

_KEYS = (
    ("Ctrl+J", "Add a line"),
    ("Ctrl+C, Esc", "Stop"),
    ("Up, PgUp", "History, scroll"),
    ("@path", "Attach a file"),
    ("Ctrl+G, Ctrl+P", "Editor, palette"),
    ("Ctrl+O, Ctrl+T", "Output, recalls"),
    ("Ctrl+R", "Toggle thinking"),
)
_RECALL_BY_INDEX_STATE = {
    "off": "by keyword",
    "starting": "by keyword, until the index is ready",
    "ready": "by meaning and keyword",
    "broken": "by keyword, because the index is broken",
}
_NEWLINE = Content("\n")


def help_text(commands: Sequence[tuple[str, str]]) -> Content:
    entries = [*commands, *_KEYS]
    half = (len(entries) + 1) // 2
    left, right = _table(entries[:half]).split("\n"), _table(entries[half:]).split("\n")
    width = max(map(len, left)) + 3
    rows = zip_longest(left, right, fillvalue=Content())
    return _NEWLINE.join([command + " " * (width - len(command)) + key for command, key in rows])


def welcome(launch: Launch) -> Content:
    model = launch.settings.model
    return Content.assemble(
        ("Say anything.", "bold"),
        " Every message, reply and dream is kept on this machine, in ",
        (short_path(launch.home.data), "$secondary"),
        ". /private keeps one conversation out, /settings can keep all out, /documents adds your notes, "
        "and /help lists the rest.",
        "" if model.on_this_machine else printable(f" Each prompt, memories included, goes to {model.url}."),
    )


def status(current: Status, counts: StoreCounts, launch: Launch, *, thinking: bool) -> Content:
    where = f"{counted(current.gpu_layers, 'layer')} on the GPU" if current.gpu_layers else "on the CPU"
    if launch.settings.model.url:
        where = f"at {launch.settings.model.url}"
    if not launch.settings.tools.enabled:
        tools = "off"
    elif 0 < current.context_size < SMALLEST_WINDOW_FOR_TOOLS:
        tools = f"off, because the window is under {SMALLEST_WINDOW_FOR_TOOLS:,} tokens"
    else:
        tools = f"in {short_path(launch.workspace.root)}"
    stored = (
        counted(counts.messages, "message"),
        counted(counts.episodes, "episode"),
        counted(counts.summaries, "summary", "summaries"),
        counted(counts.facts, "fact"),
        counted(counts.dreams, "dream"),
    )
    recall = _RECALL_BY_INDEX_STATE[current.index]
    if current.unindexed:
        recall += f", with {current.unindexed:,} passages to go"
    rows = [
        (
            "Model",
            f"{current.model}, {where}" if current.context_size else f"{current.model or 'none'}, not loaded",
        ),
        ("Thinking", "on" if thinking else "off"),
        ("Tools", tools),
        ("Context", f"{current.context_used:,} of {current.context_size:,} tokens"),
        ("Memory", ", ".join(stored) if launch.settings.memory.enabled else "off: nothing is saved"),
        ("Recall", recall),
        (
            "Learning",
            f"{counted(counts.unread, 'message')} to read in sleep" if counts.unread else "up to date",
        ),
        ("Server", launch.server) if launch.server else ("Home", short_path(launch.home.data)),
    ]
    return _table(rows)


def personas(keys: Sequence[str], current: str, launch: Launch) -> Content:
    names = [
        Content.styled(f"{printable(key)} (speaking)", "bold $primary")
        if key == current
        else Content(printable(key))
        for key in keys
    ]
    folder = (short_path(launch.home.personas), "$secondary")
    return Content.assemble(
        Content(", ").join(names), "\n/persona NAME switches. Your own go in ", folder, "."
    )


def journal(dreams: Sequence[Dream], settings: Settings) -> Content:
    if not settings.dreams.enabled and not dreams:
        return Content("There are no dreams, because `dreams.enabled` is off.")
    if not dreams:
        return Content(
            f"No dreams yet. Say something, then leave Psyche for {settings.dreams.idle_seconds:g} seconds."
        )
    return Content("\n\n").join([_dream(dream) for dream in reversed(dreams)])


def _dream(dream: Dream) -> Content:
    heading = f"☾ {day(dream.created_at)}, {dream.created_at.astimezone():%H:%M}"
    if dream.interrupted:
        heading += " (woken)"
    if dream.reflection:
        heading += ", the week's reflection"
    sources = (
        f"↺ {byline(source)}: {one_line(source.text, 52)}" for source in dream.sources if not dream.reflection
    )
    return _NEWLINE.join(
        [
            Content.styled(heading, "$accent"),
            Content.styled(printable(dream.text), "italic"),
            *(Content.styled(printable(source), "dim") for source in sources),
        ]
    )


def _table(rows: Sequence[tuple[str, str]]) -> Content:
    width = max(len(name) for name, _ in rows) + 2
    return _NEWLINE.join(
        [Content.assemble((name.ljust(width), "$primary"), printable(text)) for name, text in rows]
    )


def short_path(path: Path) -> str:
    return printable(f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path))
