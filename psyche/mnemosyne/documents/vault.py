"""What an Obsidian vault's own settings say: which files are excluded, and how daily notes are named."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path, PurePath
from typing import Any, Self

import regex

_YEAR_FIRST = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>[-_./ ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?!\d)"
)
_DIRECTIVES = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "DD": "%d",
    "Do": "%d",
    "D": "%d",
    "dddd": "%A",
    "ddd": "%a",
}
"""Obsidian writes a date's format in the tokens of Moment.js. These are strptime's for them."""
_TOKEN = re.compile("|".join([r"\[([^]]*)\]", *_DIRECTIVES]))
_ORDINAL_ENDING = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_PATTERN_SECONDS = 0.1
_TEMPLATE_SETTINGS = (
    ("templates.json", "folder"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
)


@dataclass(frozen=True)
class Vault:
    """A folder that is in no vault is treated as one that has no settings."""

    root: Path
    excluded: tuple[str, ...] = ()
    daily_format: str = ""

    @classmethod
    def around(cls, path: Path) -> Self:
        root = next((folder for folder in (path, *path.parents) if (folder / ".obsidian").is_dir()), None)
        if root is None:
            return cls(path)
        excluded = _setting(root / ".obsidian" / "app.json", "userIgnoreFilters", list)
        for file, key in _TEMPLATE_SETTINGS:
            if templates := _setting(root / ".obsidian" / file, key, str).strip("/"):
                excluded.append(f"{templates}/")
        return cls(
            root=root,
            excluded=tuple(one for one in excluded if one and isinstance(one, str)),
            daily_format=_setting(root / ".obsidian" / "daily-notes.json", "format", str),
        )

    def excludes(self, path: str) -> bool:
        """Each of the vault's filters is the start of a path, or a pattern between slashes."""
        within = path.removeprefix(f"{self.root}/")
        for wanted in self.excluded:
            if len(wanted) > 2 and wanted[0] == wanted[-1] == "/":
                with suppress(regex.error, TimeoutError):
                    if regex.search(wanted[1:-1], within, regex.IGNORECASE, timeout=_PATTERN_SECONDS):
                        return True
            elif within.casefold().startswith(wanted.casefold()):
                return True
        return False

    def day_of(self, path: PurePath) -> date | None:
        """The day that a file is named for: in the vault's format, or with the year first."""
        own_format = _TOKEN.sub(lambda token: _DIRECTIVES.get(token[0], token[1]), self.daily_format)
        if "%d" in (name_format := own_format.rpartition("/")[2]):
            # A format may name folders too, and needs them only if the year is not in the file's name.
            wanted = name_format if "%y" in name_format.lower() else own_format
            name = "/".join(path.with_suffix("").parts[-1 - wanted.count("/") :])
            with suppress(ValueError, re.error):
                return datetime.strptime(_ORDINAL_ENDING.sub("", name), wanted).date()  # noqa: DTZ007
        return day_in(path.stem) or day_in("/".join(path.with_suffix("").parts[-3:]), whole=True)


def day_in(text: str, *, whole: bool = False) -> date | None:
    """A date that has its year first. Any other order could be read in two ways."""
    if found := (_YEAR_FIRST.fullmatch if whole else _YEAR_FIRST.search)(text):
        with suppress(ValueError):
            return date(int(found["year"]), int(found["month"]), int(found["day"]))
    return None


def _setting(file: Path, key: str, kind: type) -> Any:
    """Obsidian itself falls back on its defaults if it cannot read a file of settings."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if isinstance(value := json.loads(file.read_bytes())[key], kind):
            return value
    return kind()
