"""Reading a file, folder or zip as records, a little at a time."""

import codecs
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from pydantic import ValidationError

from psyche.mnemosyne.transfer.chat_exports.formats import read_conversation
from psyche.mnemosyne.transfer.export_rows import TYPES, MessageRow, Row
from psyche.mnemosyne.transfer.history_files import HistoryFiles, reading
from psyche.mnemosyne.transfer.imported_message import ExportedMessage, ImportedMessage
from psyche.mnemosyne.transfer.json_items import items
from psyche.types.errors import InputError
from psyche.types.events import LeftOutReason

MAX_LINE_BYTES = 50_000_000

_EXPORTED_KEYS = {
    field.alias or name for name, field in MessageRow.model_fields.items() if field.is_required()
}


@dataclass(frozen=True)
class Problem:
    place: str
    reason: str


@dataclass(frozen=True)
class LeftOut:
    """How much of a file is not offered to the store at all, by reason."""

    counts: Mapping[LeftOutReason, int]


Entry = tuple[str, ImportedMessage | Row] | Problem
"""A record and its place in the file, or what is wrong there."""


class Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._finished_bytes = 0
        self._file: IO[bytes] | None = None
        self.total_bytes = 0

    @property
    def bytes_read(self) -> int:
        return self._finished_bytes + (self._file.tell() if self._file else 0)

    def __iter__(self) -> Iterator[Entry | LeftOut]:
        with reading(self._path), ExitStack() as stack:
            found = HistoryFiles(self._path, stack)
            self.total_bytes = sum(file.size for file in found.files)
            for name in found.missing_zips:
                yield Problem(
                    name, "the manifest lists it, but it is not there. Download it, and import again"
                )
            if found.unopened_zips:
                yield LeftOut({"other_zip": found.unopened_zips})
            for file in found.files:
                with file.open() as self._file:
                    yield from _with_opening(_entries(file.label, cast(BufferedReader, self._file)))
                self._file, self._finished_bytes = None, self._finished_bytes + file.size


def _with_opening(entries: Iterator[Entry | LeftOut]) -> Iterator[Entry | LeftOut]:
    opening = None
    for entry in entries:
        if isinstance(entry, tuple) and isinstance(message := entry[1], ImportedMessage):
            message.opening = opening = opening or message.for_id().content
        yield entry


def _entries(name: str, file: BufferedReader) -> Iterator[Entry | LeftOut]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    start = file.peek(4096).lstrip()
    if b"\0" in start[:4]:
        raise InputError(f"{name} is not UTF-8 text. Save it again as UTF-8.")
    if name.endswith(".html") and start.startswith(b"<"):
        raise InputError(f"{name} is a web page. Give the export's zip, or its conversations.json.")
    if start.startswith(b"[") or re.match(rb"\{\s*\n", start):  # An array, or pretty-printed objects.
        return _items(name, items(file))
    return _lines(name, file)


def _lines(name: str, file: IO[bytes]) -> Iterator[Entry | LeftOut]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        place = f"{name}, line {number}"
        if len(line) == MAX_LINE_BYTES:
            raise InputError(f"{place} is over {MAX_LINE_BYTES // 10**6} MB. Write one record a line.")
        try:
            if text := line.decode("utf-8-sig").strip():
                yield from _records(place, json.loads(text))
        except UnicodeDecodeError:
            yield Problem(place, "it is not UTF-8 text")
        except (ValueError, RecursionError):
            yield Problem(place, "it is not one whole JSON object")


def _items(name: str, values: Iterator[object]) -> Iterator[Entry | LeftOut]:
    number = 0
    try:
        for number, item in enumerate(values, 1):
            yield from _records(f"{name}, item {number}", item)
    except ValueError as error:
        yield Problem(f"{name}, item {number + 1}", f"{error}, so nothing from there on was read")


def _records(place: str, value: object) -> list[Entry | LeftOut]:
    """The entries in a JSON value, which is one of Psyche's own lines or a whole exported conversation."""
    try:
        conversation = read_conversation(value)
        if conversation is None:
            return [_record(place, value)]
        messages = (_validated(place, ExportedMessage, line) for line in conversation.lines)
        return [*messages, LeftOut(conversation.left_out)]
    except ValueError as error:
        return [Problem(place, str(error))]


def _record(place: str, line: object) -> Entry:
    if not isinstance(line, dict):
        return Problem(place, "it is not a JSON object")
    kind = line.get("type")
    if isinstance(kind, str) and kind in TYPES and kind != "message":
        shape: type[ImportedMessage | Row] = TYPES[kind]
    elif kind is None or "role" in line:
        shape = MessageRow if line.keys() >= _EXPORTED_KEYS else ImportedMessage
    else:
        return Problem(place, "its `type` is unknown, and may be from a newer Psyche")
    return _validated(place, shape, line)


def _validated(place: str, shape: type[ImportedMessage | Row], line: object) -> Entry:
    try:
        return place, shape.model_validate(line)
    except ValidationError as error:
        first = error.errors()[0]
        reason = "write it as 2026-03-14T09:30:00Z" if first["type"].startswith("datetime") else first["msg"]
        return Problem(place, f"`{'.'.join(map(str, first['loc']))}`: {reason}")
