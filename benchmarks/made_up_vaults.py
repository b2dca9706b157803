"""Obsidian vaults that models wrote, with questions that one note each answers."""

import json
import random
import re
from datetime import datetime
from pathlib import Path

ASKED_AT = datetime(2026, 12, 28, 18).astimezone()

_FOLDER = Path(__file__).with_name("vaults")


def _lines(name: str) -> list[dict]:
    return list(map(json.loads, (_FOLDER / f"{name}.jsonl").read_bytes().splitlines()))


def notes(name: str) -> dict[str, str]:
    return {line["path"]: line["text"] for line in _lines(name)}


def questions(name: str) -> list[tuple[str, str]]:
    """Each question, and the path of the note that answers it."""
    return [(line["question"], line["path"]) for line in _lines(f"{name}_questions")]


def many_notes(count: int) -> dict[str, str]:
    """The notes of both vaults, and then new ones that are each made of lines from three in one folder."""
    written, chance = notes("tuning") | notes("held_out"), random.Random(0)
    made, paths = dict(list(written.items())[:count]), sorted(written)
    while len(made) < count:
        first = chance.randrange(len(paths) - 3)
        lines = [
            line for path in paths[first : first + 3] for line in re.split(r"\n|(?<=\.) ", written[path])
        ]
        body = "\n".join(chance.sample(lines, len(lines) // 3))
        made[f"Archive/{len(made) // 200}/{Path(paths[first]).stem} ({len(made)}).md"] = body
    return made


def write(folder: Path, texts: dict[str, str]) -> Path:
    (folder / ".obsidian").mkdir(parents=True)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
