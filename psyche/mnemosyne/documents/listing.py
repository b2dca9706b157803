"""Finding the files to read in a followed folder."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from psyche.mnemosyne.documents.vault import Vault
from psyche.text import well_formed
from psyche.types.documents import Unreadable

SUFFIXES = (".md", ".markdown", ".txt", ".text", ".pdf")
MAX_ENTRIES = 200_000
"""The most files and folders of any kind that are looked through."""

_DRAWINGS = ".excalidraw.md"
_TOO_MANY = f"It holds over {MAX_ENTRIES:,} files. Add the folders inside it that have your notes."

_IgnoreRules = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each .gitignore that applies, with its folder, outermost first."""


@dataclass
class Listing:
    vault: Vault
    stamps: dict[str, str] = field(default_factory=dict)
    """For each file's path, a text that changes whenever the file does."""
    unreadable: list[Unreadable] = field(default_factory=list)
    """What could not be looked into. Its documents are kept, since its disk may only be unplugged."""

    def may_still_have(self, path: str) -> bool:
        return path in self.stamps or any(Path(path).is_relative_to(one.path) for one in self.unreadable)


def list_files(root: Path, others: Collection[str] = ()) -> Listing:
    """`others` are paths that are followed in their own right, and so are left out of this one."""
    listing = Listing(Vault(root))
    try:
        listing.vault = Vault.around(root)
        if not root.is_dir():
            listing.stamps[str(root)] = _stamp(root.stat())
            return listing
    except FileNotFoundError:
        if not (root.name.lower().endswith(SUFFIXES) and root.parent.is_dir()):
            listing.unreadable.append(
                Unreadable(str(root), "It is not there. What was read from it is kept.")
            )
        return listing
    except OSError as error:
        listing.unreadable.append(Unreadable(str(root), f"{error.strerror}."))
        return listing

    pending: list[tuple[str, _IgnoreRules]] = [(str(root), ())]
    seen = 0
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.unreadable.append(Unreadable(folder, f"{error.strerror}."))
            continue
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            return Listing(listing.vault, unreadable=[Unreadable(str(root), _TOO_MANY)])
        rules += tuple(_rules_among(entries, folder))
        for entry in entries:
            if entry.path not in others and _take(entry, rules, listing):
                pending.append((entry.path, rules))
    return listing


def _take(entry: os.DirEntry[str], rules: _IgnoreRules, listing: Listing) -> bool:
    """Lists a file, or returns True for a folder to look in. A link to a folder could lead in a circle."""
    name = entry.name.lower()
    is_folder = entry.is_dir(follow_symlinks=False)
    if name.startswith(".") or name.endswith(_DRAWINGS) or not (is_folder or name.endswith(SUFFIXES)):
        return False
    path = f"{entry.path}/" if is_folder else entry.path
    if _is_ignored(path, rules) or (listing.vault.excluded and listing.vault.excludes(path)):
        return False
    if (shown := well_formed(entry.path)) != entry.path:
        listing.unreadable.append(Unreadable(shown, "Its name is not UTF-8. Rename it."))
        return False
    try:
        if not is_folder:
            listing.stamps[entry.path] = _stamp(entry.stat())
    except OSError as error:
        listing.unreadable.append(Unreadable(entry.path, f"{error.strerror}."))
    return is_folder


def _rules_among(entries: list[os.DirEntry[str]], folder: str) -> Iterator[tuple[str, GitIgnoreSpec]]:
    for entry in entries:
        if entry.name == ".gitignore" and entry.is_file():
            with suppress(OSError):
                lines = Path(entry).read_text(encoding="utf-8-sig", errors="replace").splitlines()
                yield f"{folder}/", GitIgnoreSpec.from_lines(filter(_is_valid, lines))


def _is_valid(line: str) -> bool:
    """Git skips a line that is no pattern, and keeps the rest."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_ignored(path: str, rules: _IgnoreRules) -> bool:
    """The innermost rule that matches decides."""
    for folder, spec in reversed(rules):
        if (ignored := spec.check_file(path.removeprefix(folder)).include) is not None:
            return ignored
    return False


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
