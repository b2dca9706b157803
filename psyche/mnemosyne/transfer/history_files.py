"""Finding the files to import in a folder or a zip, and in the zips inside those."""

import errno
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from psyche.mnemosyne.transfer.chat_exports import claude_manifest
from psyche.types.errors import InputError

MAX_ZIP_DEPTH = 3
MAX_ZIPS = 100
MAX_UNPACKED_BYTES = 10 * 10**9
"""The limit on all the zips inside zips. Each is unpacked to a temporary file, since reading one seeks."""
MAX_EXPANSION = 100
"""How many times its packed size a zip inside a zip may be. A real one is compressed already."""

_ALWAYS_UNPACKED_BYTES = 10**7
_HISTORY = re.compile(r"conversations(-\d+)?\.json|[^.].*\.jsonl")
_ZIP = re.compile(r"[^.].*\.zip", re.IGNORECASE)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeDecodeError)
_UNZIP_IT = "Unzip it yourself, and import the folder that holds the conversations."


@dataclass(frozen=True)
class FoundFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    inside: str = ""
    """The zips that were opened to reach the file, each followed by a slash."""
    packed_size: int | None = None
    """The file's size in its zip, or None if it is not in one."""

    @property
    def label(self) -> str:
        return self.inside + self.name


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Turns a failure to read a file or a zip into an error that names it."""
    try:
        yield
    except (OSError, *_ZIP_FAULTS) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise InputError(f"{tempfile.gettempdir()} has no room to unpack {what}. {_UNZIP_IT}") from None
        reason = getattr(error, "strerror", None) or str(error) or "it ends too soon"
        raise InputError(f"{what} cannot be read: {reason}. Check the path, or download it again.") from None


class HistoryFiles:
    """What there is to import at a path. The files can be opened until `stack` is closed."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._opened_zips = self._unpacked_bytes = 0
        self.files: list[FoundFile] = []
        self.missing_zips: list[str] = []
        """The zips of conversations that a manifest lists, and that are not there."""
        self.unopened_zips = 0
        self._search_path()
        if not self.files and self.missing_zips:
            raise InputError(
                f"The manifest only lists the export's files. Download {', '.join(self.missing_zips[:3])} "
                "from the link in it, put that beside the manifest, and import again."
            )
        if not self.files:
            raise InputError(
                f"{path} holds no conversations.json and no .jsonl file. Give an export, or one of those. "
                "A backup is read by `psyche restore`."
            )

    def _search_path(self) -> None:
        path = self._path
        if path.is_dir():
            paths = sorted([*path.glob("*"), *path.glob("*/*")])
            self._search(
                [_on_disk(file) for file in paths if _is_of_use(file.name) and file.is_file()], depth=0
            )
        elif path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Save it to a file, and import that.")
        elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
            self._search(_members(self._stack.enter_context(zipfile.ZipFile(path)), inside=""), depth=1)
        elif listed := _listed_by([_on_disk(path)]):
            beside = [file for file in sorted(path.parent.glob("*.zip")) if _is_among(file.name, listed)]
            self._search([_on_disk(file) for file in (path, *beside)], depth=0)
        else:
            self.files.append(_on_disk(path))

    def _search(self, files: Sequence[FoundFile], depth: int) -> None:
        """Searches the files of one folder or zip, which lie inside `depth` zips.

        An export also holds zips that the user once uploaded, which are no history of theirs. So a zip is
        opened only if it is named for conversations, or if nothing else could hold them.
        """
        histories = [file for file in files if _HISTORY.fullmatch(file.name)]
        zips = [file for file in files if _ZIP.fullmatch(file.name)]
        listed = _listed_by(files)
        chosen = [file for file in zips if _is_among(file.name, ["conversations", *listed])]
        if not (chosen or histories or listed):
            chosen = zips
        if not histories:  # Or the listed zips may have been unzipped, and deleted.
            self.missing_zips += [name for name in listed if not any(_is_among(z.name, [name]) for z in zips)]
        self.files += histories
        self.unopened_zips += len(zips) - len(chosen)
        self._check_limits(chosen, depth + 1)
        for file in chosen:
            with reading(f"{file.label} in {self._path}"):
                members = _members(self._open_zip(file), inside=f"{file.label}/")
            self._search(members, depth + 1)

    def _check_limits(self, zips: Sequence[FoundFile], depth: int) -> None:
        """Goes by the stated sizes, before anything is unpacked. `zipfile` reads no more than those."""
        packed = [(file.size, file.packed_size) for file in zips if file.packed_size is not None]
        self._opened_zips += len(zips)
        self._unpacked_bytes += sum(size for size, _ in packed)
        if zips and depth > MAX_ZIP_DEPTH:
            fault = f"zips nested more than {MAX_ZIP_DEPTH} deep"
        elif self._opened_zips > MAX_ZIPS:
            fault = f"more than {MAX_ZIPS} zips"
        elif self._unpacked_bytes > MAX_UNPACKED_BYTES:
            fault = f"more than {MAX_UNPACKED_BYTES // 10**9} GB of zips inside zips"
        elif any(size > max(_ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * small) for size, small in packed):
            fault = f"a zip that unpacks to more than {MAX_EXPANSION} times its size"
        else:
            return
        raise InputError(f"{self._path} holds {fault}. {_UNZIP_IT}")

    def _open_zip(self, file: FoundFile) -> zipfile.ZipFile:
        source = self._stack.enter_context(file.open())
        if file.packed_size is not None:
            packed, source = source, self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(packed, source)
        return self._stack.enter_context(zipfile.ZipFile(source))


def _on_disk(path: Path) -> FoundFile:
    return FoundFile(path.name, path.stat().st_size, lambda: path.open("rb"))


def _members(archive: zipfile.ZipFile, inside: str) -> list[FoundFile]:
    return [
        FoundFile(name, member.file_size, partial(archive.open, member), inside, member.compress_size)
        for member in archive.infolist()
        if _is_of_use(name := PurePosixPath(member.filename).name) and not member.is_dir()
    ]


def _is_of_use(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_HISTORY, _ZIP, claude_manifest.FILE_NAME))


def _listed_by(files: Sequence[FoundFile]) -> list[str]:
    """The zips of conversations that any manifests among these files list."""
    names: set[str] = set()
    for file in files:
        if claude_manifest.FILE_NAME.fullmatch(file.name):
            with file.open() as manifest:
                names.update(claude_manifest.conversation_zips(manifest))
    return sorted(names)


def _is_among(name: str, zip_names: Sequence[str]) -> bool:
    """Only the start of a name is compared, because a browser adds " (1)" to a second download."""
    return name.lower().startswith(tuple(known.lower().removesuffix(".zip") for known in zip_names))
