"""Reading a file, folder or zip as records, a little at a time."""

import codecs
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import IO, cast

from pydantic import ValidationError

from psyche.mnemosyne.transfer import chat_exports
from psyche.mnemosyne.transfer.export_rows import TYPES, MessageRow, Row
from psyche.mnemosyne.transfer.imported_message import ImportedMessage
from psyche.mnemosyne.transfer.json_items import items
from psyche.types.errors import InputError

MAX_LINE_BYTES = 50_000_000

_EXPORTED_KEYS = {
    field.alias or name for name, field in MessageRow.model_fields.items() if field.is_required()
}
_EXPORT_FILE = re.compile(r"conversations(-\d+)?\.json|[^.].*\.jsonl")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeDecodeError)


@dataclass(frozen=True)
class Problem:
    place: str
    reason: str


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

    def __iter__(self) -> Iterator[Entry]:
        try:
            with ExitStack() as stack:
                files = self._files(stack)
                self.total_bytes = sum(size for _, size in files)
                for file, size in files:
                    with file.open("rb") as self._file:
                        yield from _with_opening(_entries(file.name, cast(BufferedReader, self._file)))
                    self._file, self._finished_bytes = None, self._finished_bytes + size
        except (OSError, *_ZIP_FAULTS) as error:
            reason = getattr(error, "strerror", None) or str(error) or "it ends too soon"
            raise InputError(
                f"{self._path} cannot be read: {reason}. Check the path, or download it again."
            ) from None

    def _files(self, stack: ExitStack) -> list[tuple[Path | zipfile.Path, int]]:
        path = self._path
        found: list[tuple[Path | zipfile.Path, int]]
        if path.is_dir():
            paths = sorted([*path.glob("*"), *path.glob("*/*")])
            found = [(file, file.stat().st_size) for file in paths if _EXPORT_FILE.fullmatch(file.name)]
        elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            members = (
                member
                for member in archive.infolist()
                if _EXPORT_FILE.fullmatch(PurePosixPath(member.filename).name)
            )
            found = [(zipfile.Path(archive, member.filename), member.file_size) for member in members]
        elif path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Save it to a file, and import that.")
        else:
            found = [(path, path.stat().st_size)]
        if not found:
            raise InputError(
                f"{path} holds no conversations.json and no .jsonl file. Give an export, or one of those. "
                "A backup is read by `psyche restore`."
            )
        return found


def _with_opening(entries: Iterator[Entry]) -> Iterator[Entry]:
    opening = None
    for entry in entries:
        if not isinstance(entry, Problem) and isinstance(message := entry[1], ImportedMessage):
            message.opening = opening = opening or message.content
        yield entry


def _entries(name: str, file: BufferedReader) -> Iterator[Entry]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    start = file.peek(4096).lstrip()
    if b"\0" in start[:4]:
        raise InputError(f"{name} is not UTF-8 text. Save it again as UTF-8.")
    if start.startswith(b"[") or re.match(rb"\{\s*\n", start):  # An array, or pretty-printed objects.
        return _items(name, items(file))
    return _lines(name, file)


def _lines(name: str, file: IO[bytes]) -> Iterator[Entry]:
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


def _items(name: str, values: Iterator[object]) -> Iterator[Entry]:
    number = 0
    try:
        for number, item in enumerate(values, 1):
            yield from _records(f"{name}, item {number}", item)
    except ValueError as error:
        yield Problem(f"{name}, item {number + 1}", f"{error}, so nothing from there on was read")


def _records(place: str, value: object) -> list[Entry]:
    """The entries in a JSON value, which is one of Psyche's own lines or a whole exported conversation."""
    try:
        return [_record(place, line) for line in chat_exports.lines(value)]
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
    try:
        return place, shape.model_validate(line)
    except ValidationError as error:
        first = error.errors()[0]
        reason = "write it as 2026-03-14T09:30:00Z" if first["type"].startswith("datetime") else first["msg"]
        return Problem(place, f"`{'.'.join(map(str, first['loc']))}`: {reason}")
